//! What a model assumes of its inputs, in a form that a search can step through.

use std::ops::ControlFlow;

use mutagrid_engine::{Engine, Program, Stimulus, simulate};

/// Expressions in the model's own language, each with its place for messages.
#[derive(Clone, Debug, Default)]
pub struct Premises {
    /// They must hold at every step, as the model's own assertions must.
    pub assumed: Vec<(String, String)>,
    /// They are only evaluated, and may read only the past.
    pub conditions: Vec<(String, String)>,
}

/// Something that must hold at every step.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// Such as "the assertion `top/assert 1`".
    pub name: String,
    /// The positions of the inputs whose present values it reads.
    pub inputs: Vec<usize>,
}

/// A state machine that accepts the input sequences which a model allows. The types of the compiled program's inputs
/// and [`Compiled::input_limits`](crate::Compiled::input_limits) tell which of their domains are finite.
#[derive(Clone, Debug)]
pub struct Environment {
    pub constraints: Vec<Constraint>,
    /// The state before the first step.
    pub initial: Vec<f64>,
    /// One step without memory. Its inputs are the model's and then the state. Its columns tell whether each
    /// constraint is broken, whether each condition holds, and the next state.
    pub transition: Program,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The positions of the constraints that do not hold.
    pub broken: Vec<usize>,
    /// For each of [`Premises::conditions`].
    pub conditions: Vec<bool>,
    pub next: Vec<f64>,
}

impl Environment {
    pub fn step(&self, state: &[f64], inputs: &[f64]) -> Step {
        let stimulus = Stimulus { times: vec![0.0], rows: [inputs, state].concat(), parameters: Vec::new() };
        let mut columns = Vec::new();
        let mut keep = |_, row: &[f64]| {
            columns = row.to_vec();
            ControlFlow::Break(())
        };
        simulate(&self.transition, &stimulus, Engine::Reference, &mut keep).expect("a transition cannot fail");
        let next = columns.split_off(columns.len() - self.initial.len());
        let (broken, conditions) = columns.split_at(self.constraints.len());
        Step {
            broken: (0..broken.len()).filter(|&position| broken[position] != 0.0).collect(),
            conditions: conditions.iter().map(|&holds| holds != 0.0).collect(),
            next,
        }
    }
}
