//! Which registers now hold a copy of a variable.

use crate::program::Register;
use crate::{Reg, Value};

pub(super) struct Copies<'a> {
    registers: &'a [Register],
    /// By register: how often it has changed.
    versions: Vec<u64>,
    /// By register: the variable that it was last set from, with the version of that.
    sources: Vec<Option<(Reg, u64)>>,
}

impl<'a> Copies<'a> {
    pub(super) fn new(registers: &'a [Register]) -> Self {
        Copies { registers, versions: vec![0; registers.len()], sources: vec![None; registers.len()] }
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
            self.versions[cell] += 1;
        }
    }
}
