//! Proofs that a mutant behaves as its original on every test, and the shortest tests on which it does not.
//!
//! To behave alike is to give the same columns at the same times, those of requirements too, and to end alike.

mod copies;
mod exhaust;
mod explore;
mod facts;
mod path;
mod range;
mod simplify;
mod state;
mod survey;
mod terms;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use exhaust::Question;
pub use exhaust::{Exhaustion, Guard};
use explore::explore;
use range::Range;
use simplify::simplified;

use crate::program::{Action, walk};
use crate::{Op, Program, Tolerance};

/// For each statement on ranges, exhaustive search may run so many on numbers. They are cheap and exact.
const PLAIN_STATEMENTS: u64 = 16;

/// The values that tests may give an input or a parameter.
#[derive(Clone, Debug, PartialEq)]
pub enum Allowed {
    Any,
    Between(f64, f64),
    /// Not empty.
    OneOf(Vec<f64>),
}

impl Allowed {
    fn range(&self) -> Range {
        match self {
            Allowed::Any => Range::ANY,
            Allowed::Between(low, high) => Range::between(*low, *high),
            Allowed::OneOf(values) => {
                values.iter().map(|&value| Range::of(value)).reduce(Range::join).unwrap_or(Range::ANY)
            }
        }
    }
}

/// In the order of a program's inputs and parameters. An input may take another value at each step.
#[derive(Clone, Debug, PartialEq)]
pub struct Domains {
    pub inputs: Vec<Allowed>,
    pub parameters: Vec<Allowed>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Proof {
    /// The programs are the same, once what holds in every run is put in.
    Simplification,
    /// No difference shows in so many joint states, which stand for all that can be reached.
    Exploration { states: usize },
}

pub struct Prover<'a> {
    original: &'a Program,
    domains: Domains,
    simplified: OnceCell<Program>,
    effort: u64,
}

impl<'a> Prover<'a> {
    /// Each method of proof gives up after about `effort` statements.
    pub fn new(original: &'a Program, mut domains: Domains, effort: u64) -> Self {
        // Inputs are 0 before a test's first row.
        if original.clock.start < 0.0 {
            domains.inputs.fill(Allowed::Any);
        }
        Prover { original, domains, simplified: OnceCell::new(), effort }
    }

    /// For finite domains. Only the sequences of inputs that `guard` accepts count.
    pub fn exhaust(&self, mutant: &Program, tolerance: Tolerance, guard: Option<&Guard>) -> Exhaustion {
        let (domains, minds_zero_signs) = (&self.domains, self.minds_zero_signs(mutant));
        let is_finite = domains.inputs.iter().chain(&domains.parameters).all(|one| matches!(one, Allowed::OneOf(_)));
        let answer = is_finite.then(|| self.simplify(mutant)).flatten().and_then(|(original, mutant)| {
            let question = Question { programs: [original, &mutant], domains, guard, tolerance, minds_zero_signs };
            question.answer(self.effort.saturating_mul(PLAIN_STATEMENTS))
        });
        answer.unwrap_or(Exhaustion::Unknown)
    }

    pub fn prove(&self, mutant: &Program) -> Option<Proof> {
        let (original, simplified) = self.simplify(mutant)?;
        if original.fingerprint() == simplified.fingerprint() {
            return Some(Proof::Simplification);
        }
        let states = explore([original, &simplified], &self.domains, self.minds_zero_signs(mutant), self.effort);
        states.map(|states| Proof::Exploration { states })
    }

    /// The original and the mutant, if they can be compared.
    fn simplify(&self, mutant: &Program) -> Option<(&Program, Program)> {
        let simplify = |program: &Program| simplified(&program.unmonitored(), &self.domains, self.effort);
        let original = || self.simplified.get_or_init(|| simplify(self.original));
        self.original.has_the_frame_of(mutant).then(|| (original(), simplify(mutant)))
    }

    /// Whether a requirement may divide by a column, and so tell -0 from 0.
    fn minds_zero_signs(&self, mutant: &Program) -> bool {
        let mut divides = false;
        for body in [self.original, mutant].into_iter().flat_map(|program| [&program.monitor, &program.finish]) {
            walk(body, &mut |action| {
                divides |= matches!(action, Action::Assign { op: Op::Div, args, .. } if args[1].constant().is_none_or(|n| n == 0.0));
            });
        }
        divides
    }
}

impl Program {
    /// Without the code of its requirements.
    pub(crate) fn unmonitored(&self) -> Program {
        let mut bare = Program { monitor: Vec::new(), finish: Vec::new(), results: Vec::new(), ..self.clone() };
        crate::optimize::optimize(&mut bare);
        bare
    }
}
