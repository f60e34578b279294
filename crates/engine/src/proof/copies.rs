//! Which registers now hold a copy of a variable, or the result of a comparison.

use super::range::Orders;
use crate::program::Register;
use crate::{Reg, Value};

/// The orders in which it is true, and the operands with their versions.
type Comparison = (Orders, [(Value, u64); 2]);

pub(super) struct Copies<'a> {
    registers: &'a [Register],
    /// By register: how often it has changed.
    versions: Vec<u64>,
    /// By register: the variable that it was last set from, with the version of that.
    sources: Vec<Option<(Reg, u64)>>,
    /// By register.
    comparisons: Vec<Option<Comparison>>,
}

impl<'a> Copies<'a> {
    pub(super) fn new(registers: &'a [Register]) -> Self {
        let count = registers.len();
        Copies { registers, versions: vec![0; count], sources: vec![None; count], comparisons: vec![None; count] }
    }

    fn version(&self, value: Value) -> u64 {
        value.reg().map_or(0, |reg| self.versions[reg.index()])
    }

    /// If the value tells whether two others, as they are now, are in one of these orders.
    pub(super) fn comparison(&self, value: Value) -> Option<(Orders, [Value; 2])> {
        let (orders, operands) = self.comparisons[value.reg()?.index()]?;
        let is_current = operands.iter().all(|&(operand, version)| self.version(operand) == version);
        is_current.then(|| (orders, operands.map(|(operand, _)| operand)))
    }

    /// Once `target` has changed.
    pub(super) fn compare(&mut self, target: Reg, orders: Orders, operands: [Value; 2]) {
        let is_sound = !operands.contains(&target.into());
        self.comparisons[target.index()] = is_sound.then(|| (orders, operands.map(|one| (one, self.version(one)))));
    }

    /// The earliest variable that surely has this value.
    pub(super) fn source(&self, value: Value) -> Option<Reg> {
        let reg = value.reg()?;
        let source = self.sources[reg.index()].filter(|(source, version)| self.versions[source.index()] == *version);
        source.map(|(source, _)| source).or((!self.registers[reg.index()].scratch).then_some(reg))
    }

    /// Cells beyond the registers are left out.
    pub(super) fn change(&mut self, cell: usize, source: Option<Reg>) {
        if cell < self.registers.len() {
            self.sources[cell] = source.map(|source| (source, self.versions[source.index()]));
            (self.versions[cell], self.comparisons[cell]) = (self.versions[cell] + 1, None);
        }
    }
}
