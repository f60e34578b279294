//! What holds of a program's statements in every run.

use super::range::Range;
use crate::{Reg, Value};

/// Whether something has always had one value.
#[derive(Clone, Copy, Default)]
pub(super) enum Seen {
    #[default]
    Never,
    Always(Value),
    Varying,
}

impl Seen {
    pub(super) fn note(&mut self, value: Option<Value>) {
        *self = match (*self, value) {
            (Seen::Never, Some(value)) => Seen::Always(value),
            (Seen::Always(before), Some(value)) if before == value => *self,
            _ => Seen::Varying,
        }
    }

    pub(super) fn value(self) -> Option<Value> {
        if let Seen::Always(value) = self { Some(value) } else { None }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Operand {
    number: Seen,
    /// The variable that it is a copy of.
    source: Seen,
}

impl Operand {
    pub(super) fn note(&mut self, range: Range, source: Option<Reg>) {
        self.number.note(range.constant().map(Value::from));
        self.source.note(source.map(Value::from));
    }

    /// What can stand for `value`. Anything can, where it is never read.
    pub(super) fn simplest(self, value: Value) -> Value {
        match self.number {
            Seen::Never => Value::ZERO,
            number => number.value().or(self.source.value()).unwrap_or(value),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Fact {
    pub is_reached: bool,
    pub operands: [Operand; 3],
    /// Of an `If`, the truth of its condition.
    pub result: Seen,
    /// A bit for each operand that may not be the result.
    pub unpicked: u8,
}

pub(super) struct Facts {
    /// By the statement's name, which must be its number.
    pub statements: Vec<Fact>,
    pub columns: Vec<Operand>,
    /// No step can spend its budget of loop iterations and calls.
    pub ends_in_time: bool,
}
