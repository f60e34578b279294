//! Mends generated tests, step by step, until they obey what a model assumes of its inputs.

use mutagrid_engine::Type;
use mutagrid_formalism::{Environment, Premises, Step};
use serde::{Deserialize, Serialize};

use super::domain::Space;
use super::{Test, TestPlan};
use crate::error::suggest;
use crate::random::Random;

/// So many draws of all the inputs of a broken constraint come first, since they bend the probabilities least.
const WHOLE_DRAWS: usize = 32;
const DRAWS_PER_STEP: usize = 2000;
/// Of the draws for one test, beyond those of its steps.
const SPARE_DRAWS: usize = 100_000;

/// An expression in the model's own language.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Premise {
    pub place: String,
    pub text: String,
}

/// How likely a Boolean input is to be true. Of several for one input, the first that applies counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chance {
    pub input: String,
    pub probability: f64,
    pub when: Option<Premise>,
}

impl TestPlan {
    /// For `Model::environment`.
    pub fn premises(&self) -> Premises {
        let pair = |premise: &Premise| (premise.place.clone(), premise.text.clone());
        let conditions = self.probabilities.iter().filter_map(|chance| chance.when.as_ref()).map(pair).collect();
        Premises { assumed: self.assume.iter().map(pair).collect(), conditions }
    }
}

/// A probability, and the position of its condition.
type Rule = (f64, Option<usize>);

pub(super) struct Mender<'a> {
    space: &'a Space,
    environment: &'a Environment,
    /// By input.
    rules: Vec<Vec<Rule>>,
    steps: usize,
}

/// The work on one test.
struct Search<'a> {
    mender: &'a Mender<'a>,
    random: Random,
    draws: usize,
}

impl<'a> Mender<'a> {
    pub(super) fn new(
        plan: &TestPlan,
        inputs: &[mutagrid_engine::Input],
        space: &'a Space,
        environment: &'a Environment,
        steps: usize,
    ) -> Result<Self, String> {
        let (mut rules, mut conditions) = (vec![Vec::new(); inputs.len()], 0..);
        let flags = || inputs.iter().enumerate().filter(|(_, input)| input.ty == Type::Boolean);
        for Chance { input: name, probability, when } in &plan.probabilities {
            let Some((position, _)) = flags().find(|(_, input)| input.name == *name) else {
                let remedy = suggest(name, flags().map(|(_, input)| input.name.as_str()));
                return Err(format!("there is a probability for `{name}`, but no such Boolean input; {remedy}"));
            };
            if plan.inputs.iter().any(|domain| domain.name == *name) {
                return Err(format!("`{name}` has both a probability and a domain; remove one"));
            }
            rules[position].push((*probability, when.as_ref().and_then(|_| conditions.next())));
        }
        Ok(Mender { space, environment, rules, steps })
    }

    /// A test that keeps each row of `wish` which can be kept. Time counts steps.
    pub(super) fn mend(&self, wish: Test, random: Random) -> Result<Test, String> {
        if self.environment.constraints.is_empty() && self.rules.iter().all(Vec::is_empty) || self.rules.is_empty() {
            return Ok(wish);
        }
        let (width, mut search) = (self.rules.len(), Search { mender: self, random, draws: 0 });
        let (mut rows, mut states) = (Vec::<Vec<f64>>::new(), vec![self.environment.initial.clone()]);
        // The latest step that was a dead end, how often the search has failed to pass it, and for what.
        let (mut frontier, mut failures, mut obstacle) = (0, 0, 0);
        while rows.len() < self.steps {
            let step = rows.len();
            let wished = &wish.rows[(wish.times.partition_point(|&time| time <= step as f64) - 1) * width..][..width];
            let start = if step < frontier { None } else { Some(wished) };
            match search.row(&states[step], start, rows.last().map_or(wished, |row| row)) {
                Ok((row, next)) => {
                    rows.push(row);
                    states.push(next);
                }
                Err(broken) => {
                    if step > frontier || failures == 0 {
                        (frontier, failures, obstacle) = (step, 0, broken);
                    }
                    failures += 1;
                    rows.truncate(step.saturating_sub(1 + search.random.below(failures)));
                    states.truncate(rows.len() + 1);
                    if search.draws > SPARE_DRAWS + DRAWS_PER_STEP * frontier {
                        let name = &self.environment.constraints[obstacle].name;
                        let remedy = "give the inputs domains in which it can hold, or give tests as a table";
                        return Err(format!("no generated test gets past step {frontier} and obeys {name}; {remedy}"));
                    }
                }
            }
        }
        Ok(Test { times: (0..self.steps).map(|step| step as f64).collect(), rows: rows.concat(), ..wish })
    }
}

impl Search<'_> {
    fn step(&mut self, state: &[f64], row: &[f64]) -> Step {
        self.draws += 1;
        self.mender.environment.step(state, row)
    }

    fn draw(&mut self, input: usize, chances: &[Option<f64>]) -> f64 {
        let unit = self.random.unit();
        chances[input].map_or_else(|| self.mender.space.inputs[input].at(unit).0, |chance| f64::from(unit < chance))
    }

    /// The inputs of one step and the state after it, or else a constraint that stays broken.
    fn row(&mut self, state: &[f64], wished: Option<&[f64]>, before: &[f64]) -> Result<(Vec<f64>, Vec<f64>), usize> {
        let Mender { space, environment, rules, .. } = self.mender;
        let conditions = environment.step(state, before).conditions;
        let applies = |(_, condition): &&Rule| condition.is_none_or(|position| conditions[position]);
        let chances = Vec::from_iter(rules.iter().map(|own| own.iter().find(applies).map(|rule| rule.0)));
        let kept = |input: usize| wished.filter(|_| chances[input].is_none()).map(|row| row[input]);
        let mut row = Vec::from_iter((0..rules.len()).map(|at| kept(at).unwrap_or_else(|| self.draw(at, &chances))));
        let mut outcome = self.step(state, &row);
        for draw in 0..DRAWS_PER_STEP {
            let Some(&broken) = outcome.broken.get(self.random.below(outcome.broken.len())) else { break };
            let (read, mut other) = (&environment.constraints[broken].inputs, row.clone());
            if read.is_empty() {
                return Err(broken);
            }
            if draw < WHOLE_DRAWS || draw % 4 == 0 {
                read.iter().for_each(|&input| other[input] = self.draw(input, &chances));
            } else {
                // No draw hits a real that must equal another, or stay as it was.
                let [input, twin] = [(); 2].map(|()| read[self.random.below(read.len())]);
                let copy = [None, Some(before[input]), Some(row[twin]), None][draw % 4];
                let copy = copy.filter(|&value| chances[input].is_none() && space.inputs[input].has(value));
                other[input] = copy.unwrap_or_else(|| self.draw(input, &chances));
            }
            let tried = self.step(state, &other);
            if tried.broken.len() <= outcome.broken.len() + usize::from(draw % WHOLE_DRAWS == 0) {
                (row, outcome) = (other, tried);
            }
        }
        outcome.broken.first().copied().map_or(Ok((row, outcome.next)), Err)
    }
}
