//! One phase of a program on formulas, along one path.

use super::range::Range;
use super::terms::{Cases, Id, Terms, ZERO};
use crate::program::{Action, Stmt};
use crate::reference::cell_index;
use crate::run::{MAX_CALL_DEPTH, STEP_BUDGET};
use crate::{Cause, Function, Program, Value};

/// A statement on formulas costs as much as so many on numbers.
const COST: u64 = 16;

/// Why a body was left before its end.
pub(super) enum Halt {
    Exit(u32),
    Fail {
        is_model_error: bool,
    },
    /// The path has to be split.
    Ask(Cases),
    GiveUp,
}

pub(super) fn ask(cases: Option<Cases>) -> Halt {
    cases.map_or(Halt::GiveUp, Halt::Ask)
}

/// An array that nothing writes.
#[derive(Clone, Copy)]
pub(super) struct Table {
    /// The same for equal ones.
    pub number: usize,
    pub range: Range,
}

pub(super) struct Path<'a> {
    pub program: &'a Program,
    pub registers: Vec<Id>,
    /// Empty for a table.
    pub arrays: Vec<Vec<Id>>,
    pub tables: Vec<Option<Table>>,
    pub is_stopping: bool,
    /// The loop iterations and calls of this step.
    pub spent: u32,
    pub calls: Vec<Function>,
}

/// What the paths of both programs share.
pub(super) struct Bench {
    pub terms: Terms,
    pub effort: u64,
}

impl Bench {
    pub(super) fn spend(&mut self, work: usize) -> Result<(), Halt> {
        self.effort = self.effort.checked_sub(work as u64).ok_or(Halt::GiveUp)?;
        Ok(())
    }
}

impl Path<'_> {
    pub(super) fn read(&self, value: Value, terms: &mut Terms) -> Id {
        match value {
            Value::Const(number) => terms.constant(number),
            Value::Reg(reg) => self.registers[reg.index()],
        }
    }

    pub(super) fn execute(&mut self, body: &[Stmt], bench: &mut Bench) -> Result<(), Halt> {
        bench.spend(body.len() * COST as usize)?;
        for Stmt { action, .. } in body {
            let (terms, mut args) = (&mut bench.terms, [ZERO; 3]);
            args.iter_mut().zip(action.operands()).for_each(|(arg, &value)| *arg = self.read(value, terms));
            let index = |terms: &Terms| {
                let cases = || terms.cases_of(args[0]).filter(|_| terms.is_undecided(args[0]));
                terms.number(args[0]).map(cell_index).ok_or_else(|| ask(cases()))
            };
            match action {
                Action::Assign { target, op, .. } => self.registers[target.index()] = terms.apply(*op, args),
                Action::Load { target, array, .. } => {
                    let array = array.0 as usize;
                    self.registers[target.index()] = match (self.tables[array], terms.number(args[0])) {
                        (Some(_), Some(index)) => {
                            terms.constant(*self.program.arrays[array].initial.get(cell_index(index)).unwrap_or(&0.0))
                        }
                        (Some(table), None) => terms.cell(table.number, args[0], table.range),
                        (None, _) => *self.arrays[array].get(index(terms)?).unwrap_or(&ZERO),
                    };
                }
                Action::Store { array, .. } => {
                    self.arrays[array.0 as usize].get_mut(index(terms)?).into_iter().for_each(|cell| *cell = args[1]);
                }
                Action::If { branches, .. } => {
                    let truth = terms.truth(args[0]).ok_or_else(|| ask(terms.cases_of_truth(args[0])))?;
                    self.execute(&branches[usize::from(!truth)], bench)?;
                }
                Action::Scope(inner) => self.execute(inner, bench).or_else(catch_exit)?,
                Action::Loop(inner) => self.repeat(inner, bench).or_else(catch_exit)?,
                Action::Exit(depth) => return Err(Halt::Exit(*depth)),
                Action::Call(function) => self.call(*function, bench)?,
                Action::Fail(cause) => return Err(Halt::Fail { is_model_error: matches!(cause, Cause::Model(_)) }),
                Action::Stop => self.is_stopping = true,
                Action::Print { .. } => {}
            }
        }
        Ok(())
    }

    fn count(&mut self) -> Result<(), Halt> {
        self.spent += 1;
        if self.spent < STEP_BUDGET && self.calls.len() < MAX_CALL_DEPTH { Ok(()) } else { Err(Halt::GiveUp) }
    }

    fn repeat(&mut self, body: &[Stmt], bench: &mut Bench) -> Result<(), Halt> {
        loop {
            self.count()?;
            self.execute(body, bench)?;
        }
    }

    fn call(&mut self, function: Function, bench: &mut Bench) -> Result<(), Halt> {
        self.count()?;
        let (program, mut saved) = (self.program, Vec::new());
        let body = &program.functions[function.0 as usize].body;
        if self.calls.contains(&function) {
            saved.extend(program.temporaries(function).iter().map(|reg| (reg.index(), self.registers[reg.index()])));
        }
        self.calls.push(function);
        let outcome = self.execute(body, bench);
        self.calls.pop();
        saved.into_iter().for_each(|(register, id)| self.registers[register] = id);
        outcome
    }
}

fn catch_exit(halt: Halt) -> Result<(), Halt> {
    match halt {
        Halt::Exit(0) => Ok(()),
        Halt::Exit(depth) => Err(Halt::Exit(depth - 1)),
        other => Err(other),
    }
}
