//! Adaptive random testing: of a few random candidates, keep the one farthest from the tests so far.

use std::array::from_fn;
use std::collections::BTreeSet;

use mutagrid_engine::Clock;

use super::domain::{Space, Variable};
use super::{Shape, Test, Values};
use crate::random::Random;

const CANDIDATES: usize = 10;
/// A candidate is compared with this many of the latest tests, which keeps a long suite quick.
const NEIGHBOURS: usize = 500;
/// In all the generated tests of one model.
const MAX_VALUES: u64 = 100_000_000;

/// For each point of one variable, its value and its coordinate.
type Points = Vec<(f64, f64)>;
/// By variable, inputs first.
pub(super) type Candidate = Vec<Points>;

pub(super) fn tests(space: &Space, clock: Clock, count: usize, mut random: Random) -> Result<Vec<Test>, String> {
    let variables: Vec<&Variable> = space.inputs.iter().chain(&space.parameters).collect();
    let samples = clock.samples();
    let points = |variable: &Variable| (variable.domain.points as u64).clamp(1, samples);
    let most_rows = MAX_VALUES / (count as u64).saturating_mul(variables.len() as u64).max(1);
    let changes = changes(space, samples, points, most_rows).ok_or(
        "the generated tests would hold over 100,000,000 values; use fewer tests or points, or no linear shape",
    )?;
    let mut chosen: Vec<Candidate> = Vec::new();
    for _ in 0..count {
        let draw = |v: &&Variable, random: &mut Random| (0..points(v)).map(|_| v.at(random.unit())).collect();
        let mut candidates: [Candidate; CANDIDATES] =
            from_fn(|_| variables.iter().map(|v| draw(v, &mut random)).collect());
        let nearest = nearest(&variables, &candidates, &chosen[chosen.len().saturating_sub(NEIGHBOURS)..]);
        let best = (1..CANDIDATES).fold(0, |best, other| if nearest[other] > nearest[best] { other } else { best });
        chosen.push(std::mem::take(&mut candidates[best]));
    }
    let test = |(candidate, number): (&Candidate, usize)| Test {
        name: format!("generated-{number}"),
        ..assemble(space, clock, &changes, candidate)
    };
    Ok(chosen.iter().zip(1..).map(test).collect())
}

/// A test with no name, and a row for each of `changes`.
pub(super) fn assemble(space: &Space, clock: Clock, changes: &[u64], candidate: &Candidate) -> Test {
    let ((inputs, parameters), samples) = (candidate.split_at(space.inputs.len()), clock.samples());
    let row = |&sample| space.inputs.iter().zip(inputs).map(move |(v, points)| value(v, points, sample, samples));
    Test {
        name: String::new(),
        times: changes.iter().map(|sample| clock.time(sample * clock.stride)).collect(),
        rows: changes.iter().flat_map(row).collect(),
        parameters: parameters.iter().flatten().map(|point| point.0).collect(),
    }
}

/// For tests that have a row at every step.
pub(super) fn check_size(count: usize, inputs: usize, steps: usize) -> Result<(), String> {
    let values = count.saturating_mul(inputs).saturating_mul(steps) as u64;
    let message = "the generated tests would hold over 100,000,000 values; use fewer tests, or an earlier stop time";
    if values <= MAX_VALUES { Ok(()) } else { Err(message.into()) }
}

/// The samples at which an input can change, unless there are more than `most`.
pub(super) fn changes(space: &Space, samples: u64, points: impl Fn(&Variable) -> u64, most: u64) -> Option<Vec<u64>> {
    if space.inputs.iter().any(|input| input.domain.shape == Shape::Linear && points(input) > 1) {
        return (samples <= most).then(|| (0..samples).collect());
    }
    let starts = |pieces: u64| (0..pieces).map(move |k| (u128::from(k) * u128::from(samples)).div_ceil(pieces.into()));
    let changes: BTreeSet<u128> = space.inputs.iter().map(points).flat_map(starts).collect();
    (changes.len() as u64 <= most).then(|| changes.into_iter().map(|sample| sample as u64).collect())
}

fn value(variable: &Variable, points: &[(f64, f64)], sample: u64, samples: u64) -> f64 {
    if variable.domain.shape == Shape::Constant || points.len() == 1 {
        return points[(u128::from(sample) * points.len() as u128 / u128::from(samples)) as usize].0;
    }
    let position = sample as f64 * (points.len() - 1) as f64 / (samples - 1) as f64;
    let segment = (position as usize).min(points.len() - 2);
    variable.between(points[segment].0, points[segment + 1].0, position - segment as f64)
}

/// The least squared distance from each candidate to a test. Each variable adds at most 1, whatever its range and
/// number of points. The candidates lie side by side, for vector instructions.
fn nearest(variables: &[&Variable], candidates: &[Candidate; CANDIDATES], tests: &[Candidate]) -> [f64; CANDIDATES] {
    let coordinates = |variable: usize| {
        let points = 0..candidates[0][variable].len();
        Vec::<[f64; CANDIDATES]>::from_iter(points.map(|point| from_fn(|one| candidates[one][variable][point].1)))
    };
    let (coordinates, mut nearest) =
        (Vec::from_iter((0..variables.len()).map(coordinates)), [f64::INFINITY; CANDIDATES]);
    for test in tests {
        let mut distances = [0.0; CANDIDATES];
        for ((variable, coordinates), points) in variables.iter().zip(&coordinates).zip(test) {
            let sums = match variable.domain.values {
                Values::Set(_) => sums(coordinates, points, |a, b| f64::from(a != b)),
                Values::Range(..) => sums(coordinates, points, |a, b| (a - b) * (a - b)),
            };
            distances.iter_mut().zip(sums).for_each(|(distance, sum)| *distance += sum / points.len() as f64);
        }
        nearest.iter_mut().zip(distances).for_each(|(nearest, distance)| *nearest = nearest.min(distance));
    }
    nearest
}

fn sums(coordinates: &[[f64; CANDIDATES]], points: &Points, gap: impl Fn(f64, f64) -> f64) -> [f64; CANDIDATES] {
    let mut sums = [0.0; CANDIDATES];
    for (coordinates, &(_, other)) in coordinates.iter().zip(points) {
        for one in 0..CANDIDATES {
            sums[one] += gap(coordinates[one], other);
        }
    }
    sums
}
