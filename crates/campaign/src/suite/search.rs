//! A search for tests with low costs. It keeps the best test for each cost, and varies those.

use mutagrid_engine::Stimulus;

use super::domain::Variable;
use super::freedom::Freedom;
use super::generate::{self, Candidate};
use super::{Shape, Values};
use crate::random::Random;

/// An input has at least so many points, so that a search can change it where a generated test would not.
const FEWEST_POINTS: u64 = 12;
/// Of one test.
const MOST_VALUES: u64 = 1_000_000;
/// The share of tests that start afresh.
const FRESH: f64 = 0.15;

/// The best so far for one cost.
struct Record {
    cost: f64,
    candidate: Candidate,
    /// Some test had another cost.
    varies: bool,
}

pub struct Search<'a> {
    freedom: &'a Freedom<'a>,
    variables: Vec<&'a Variable>,
    changes: Vec<u64>,
    thresholds: Vec<f64>,
    random: Random,
    records: Vec<Record>,
    proposed: Vec<Candidate>,
}

fn points(variable: &Variable, samples: u64) -> u64 {
    let declared = (variable.domain.points as u64).clamp(1, samples);
    if variable.domain.shape == Shape::Linear {
        declared
    } else {
        (declared * FEWEST_POINTS.div_ceil(declared)).min(samples)
    }
}

impl<'a> Search<'a> {
    /// `thresholds` are values worth trying. None if tests can differ in nothing, or would be too large.
    pub fn new(freedom: &'a Freedom<'a>, thresholds: Vec<f64>, seed: u64, label: &str) -> Option<Self> {
        let (space, samples) = (&freedom.space, freedom.clock.samples());
        let variables = Vec::from_iter(space.inputs.iter().chain(&space.parameters));
        let most_rows = MOST_VALUES.checked_div(variables.len() as u64)?;
        let changes = generate::changes(space, samples, |variable| points(variable, samples), most_rows)?;
        let (random, records, proposed) = (Random::new(seed, &["search", label]), Vec::new(), Vec::new());
        Some(Search { freedom, variables, changes, thresholds, random, records, proposed })
    }

    pub fn propose(&mut self, count: usize) -> Vec<Stimulus> {
        let mut tests = Vec::new();
        self.proposed.clear();
        for _ in 0..count {
            let mut candidate = self.parent().unwrap_or_else(|| self.fresh());
            for _ in 0..=self.random.below(3) {
                self.vary(&mut candidate);
            }
            let test = generate::assemble(&self.freedom.space, self.freedom.clock, &self.changes, &candidate);
            if let Some(test) = self.freedom.obedient(test.into(), self.random.below(usize::MAX) as u64) {
                tests.push(test);
                self.proposed.push(candidate);
            }
        }
        tests
    }

    /// For each of the tests last proposed, its costs. The earlier ones matter more.
    pub fn learn(&mut self, costs: impl Iterator<Item = Vec<f64>>) {
        for (candidate, costs) in self.proposed.iter().zip(costs) {
            for (position, cost) in costs.into_iter().enumerate() {
                let Some(record) = self.records.get_mut(position) else {
                    self.records.push(Record { cost, candidate: candidate.clone(), varies: false });
                    continue;
                };
                record.varies |= cost != record.cost;
                if cost < record.cost || record.cost.is_nan() {
                    (record.cost, record.candidate) = (cost, candidate.clone());
                }
            }
        }
    }

    fn parent(&mut self) -> Option<Candidate> {
        let telling = Vec::from_iter(self.records.iter().filter(|record| record.varies));
        let position = self.random.below(telling.len()).min(self.random.below(2 * telling.len()));
        Some(telling.get(position).filter(|_| self.random.unit() >= FRESH)?.candidate.clone())
    }

    /// As a generated test could be.
    fn fresh(&mut self) -> Candidate {
        let (samples, inputs) = (self.freedom.clock.samples(), self.freedom.space.inputs.len());
        let draw = |(position, variable): (usize, &&Variable)| {
            let count = if position < inputs { points(variable, samples) as usize } else { 1 };
            let drawn =
                Vec::from_iter((0..variable.domain.points.clamp(1, count)).map(|_| variable.at(self.random.unit())));
            (0..count).map(|point| drawn[point * drawn.len() / count]).collect()
        };
        self.variables.iter().enumerate().map(draw).collect()
    }

    /// Changes some neighbouring points of one variable.
    fn vary(&mut self, candidate: &mut Candidate) {
        let random = &mut self.random;
        let [own, other] = [(); 2].map(|()| random.below(self.variables.len()));
        let (variable, count) = (self.variables[own], candidate[own].len());
        let [a, b] = [(); 2].map(|()| random.below(count));
        let span = [0..count, a..count, 0..a + 1, a.min(b)..a.max(b) + 1, a..a + 1][random.below(5)].clone();
        let (low, high) = match &variable.domain.values {
            Values::Range(low, high) => (*low, *high),
            Values::Set(values) => (values[0], values[values.len() - 1]),
        };
        let (way, drawn) = (random.below(9), variable.at(random.unit()).0);
        let special = match way {
            0 => [low, high][random.below(2)],
            1 => *self.thresholds.get(random.below(self.thresholds.len() + 1)).unwrap_or(&0.0),
            _ => drawn,
        };
        let (nudge, digits) =
            ((high - low) * (random.unit() - 0.5) / f64::from(1 << random.below(12)), random.below(3));
        let (source, unit) = (candidate[other].clone(), f64::from(10u8.pow(digits as u32)));
        for point in span {
            let now = candidate[own][point].0;
            let wished = match way {
                3 => source[point * source.len() / count].0,
                4 => (now * unit).round() / unit + 0.0,
                5 => variable.at(random.unit()).0,
                6 | 7 if matches!(variable.domain.values, Values::Range(..)) => {
                    variable.fit((now + nudge).clamp(low, high))
                }
                _ => special,
            };
            candidate[own][point].0 = if variable.has(wished) { wished } else { drawn };
        }
    }
}
