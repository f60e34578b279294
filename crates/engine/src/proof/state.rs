//! What a program carries from one step to the next.

use crate::program::{Action, Stmt};
use crate::{Function, Program, Reg, Value};

/// Beyond so many statements, with calls written out, every variable counts as carried.
const LONGEST_STEP: usize = 1_000_000;

pub(super) struct Carried {
    /// Those that a step may read before it writes them, but for the time and the inputs.
    pub registers: Vec<usize>,
    /// Those that are written.
    pub arrays: Vec<usize>,
    pub reads_time: bool,
}

struct Scan<'a> {
    program: &'a Program,
    is_carried: Vec<bool>,
    is_set: Vec<bool>,
    /// The registers that are set, in that order.
    settings: Vec<usize>,
    calls: Vec<Function>,
    length: usize,
}

impl Carried {
    pub(super) fn of(program: &Program) -> Self {
        let none = vec![false; program.registers.len()];
        let (settings, calls, length) = Default::default();
        let mut scan = Scan { program, is_carried: none.clone(), is_set: none, settings, calls, length };
        scan.body(&program.output);
        program.columns.iter().for_each(|column| scan.read(column.value));
        scan.body(&program.update);
        let mut is_carried = scan.is_carried;
        if scan.length > LONGEST_STEP {
            is_carried = program.registers.iter().map(|register| !register.scratch).collect();
        }
        let reads_time = std::mem::take(&mut is_carried[Reg::TIME.index()]);
        program.inputs.iter().for_each(|input| is_carried[input.reg.index()] = false);
        let positions = |flags: Vec<bool>| (0..flags.len()).filter(|&index| flags[index]).collect();
        Carried { registers: positions(is_carried), arrays: positions(program.written_arrays()), reads_time }
    }
}

impl Scan<'_> {
    fn read(&mut self, value: Value) {
        value.reg().into_iter().for_each(|reg| self.is_carried[reg.index()] |= !self.is_set[reg.index()]);
    }

    fn body(&mut self, body: &[Stmt]) {
        self.length += body.len();
        for Stmt { action, .. } in body {
            action.operands().iter().for_each(|&value| self.read(value));
            for inner in action.bodies() {
                let before = self.settings.len();
                self.body(inner);
                self.settings.drain(before..).for_each(|register| self.is_set[register] = false);
            }
            if let Action::Call(function) = *action
                && !self.calls.contains(&function)
                && self.length <= LONGEST_STEP
            {
                self.calls.push(function);
                self.body(&self.program.functions[function.0 as usize].body);
                self.calls.pop();
            }
            if let Some(target) = action.target()
                && !std::mem::replace(&mut self.is_set[target.index()], true)
            {
                self.settings.push(target.index());
            }
        }
    }
}
