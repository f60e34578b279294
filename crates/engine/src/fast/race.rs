//! Batches of mutants against the original, on one tile of tests after another.
//!
//! The original runs a stretch of steps ahead, so its trace is never stored whole.

use std::ops::Range;

use super::Judge;
use super::compile::LaneProgram;
use super::feed::Feed;
use super::kernel::{Lanes, Row, differences};
use super::machine::Machine;
use crate::{Comparison, Tolerance, Verdict};

/// For a stretch of the original's inputs and outputs, which should stay in the cache.
const STRETCH_BYTES: usize = 256 << 10;
const LONGEST_STRETCH: usize = 256;

/// Mutants that are merged into one lane program.
pub(super) struct Batch<'a> {
    pub code: LaneProgram,
    /// Their indices.
    pub mutants: &'a [usize],
    /// The lanes that have nothing more to tell once they differ.
    pub settled_by_a_difference: Lanes,
}

pub(super) struct Race<'a, const G: usize> {
    judge: Judge<'a>,
    leader: Machine<'a, G>,
    followers: Vec<Follower<'a, G>>,
    stretch: Stretch<G>,
    /// Whether the original's run matters after all mutants have differed.
    has_own_outcome: bool,
}

struct Follower<'a, const G: usize> {
    batch: &'a Batch<'a>,
    machine: Machine<'a, G>,
    differing: Lanes,
}

/// Some steps of the original.
struct Stretch<const G: usize> {
    steps: Vec<Record>,
    /// For each step, its inputs and then its outputs.
    rows: Vec<Row<G>>,
    inputs: usize,
    /// By output.
    tolerances: Vec<Tolerance>,
}

struct Record {
    step: u64,
    time: f64,
    is_sample: bool,
    has_new_inputs: bool,
    /// The lanes that have a row.
    sampled: Lanes,
}

impl<'a, const G: usize> Race<'a, G> {
    pub(super) fn new(judge: Judge<'a>, original: &'a LaneProgram, batches: &'a [Batch<'a>]) -> Self {
        let machine = |code| Machine::new(code, judge.isa, judge.original.clock);
        let (inputs, tolerances) = (judge.original.inputs.len(), judge.original.tolerances(judge.tolerance));
        Race {
            judge,
            leader: machine(original),
            followers: batches
                .iter()
                .map(|batch| Follower { batch, machine: machine(&batch.code), differing: 0 })
                .collect(),
            stretch: Stretch { steps: Vec::new(), rows: Vec::new(), inputs, tolerances },
            has_own_outcome: !judge.original.is_settled_by_a_difference(),
        }
    }

    pub(super) fn run(&mut self, tile: Range<usize>, comparison: &mut Comparison) {
        let Judge { original, tests, isa, .. } = self.judge;
        let mut feed = Feed::new(original, &tests[tile.clone()], self.leader.code.width);
        isa.run(
            #[inline(always)]
            || self.run_to_the_end(&mut feed),
        );
        comparison.original[tile.clone()].swap_with_slice(&mut self.leader.outcomes[..tile.len()]);
        for Follower { batch, machine, differing } in &mut self.followers {
            for (&mutant, first) in batch.mutants.iter().zip((0..).step_by(batch.code.width)) {
                for (verdict, lane) in comparison.mutants[mutant][tile.clone()].iter_mut().zip(first..) {
                    let outcome = std::mem::replace(&mut machine.outcomes[lane], Ok(Vec::new()));
                    *verdict = Verdict { differs: *differing >> lane & 1 == 1, outcome };
                }
            }
        }
    }

    #[inline(always)]
    fn run_to_the_end(&mut self, feed: &mut Feed<'_, G>) {
        let Race { judge: Judge { original, horizon, .. }, leader, followers, stretch, has_own_outcome } = self;
        feed.start(leader);
        for follower in &mut *followers {
            feed.start(&mut follower.machine);
            follower.differing = 0;
        }
        let width = stretch.inputs + stretch.tolerances.len();
        let length = (STRETCH_BYTES / size_of::<Row<G>>() / width.max(1)).clamp(1, LONGEST_STRETCH);
        stretch.rows.resize_with(length.min(*horizon as usize + 1) * width, || Row::from_fn(|_| 0.0));
        let mut open = Vec::from_iter(followers);
        for first in (0..=*horizon).step_by(length) {
            stretch.steps.clear();
            for (at, step) in (first..=*horizon).take(length).enumerate() {
                let (time, is_sample) = (original.clock.time(step), step.is_multiple_of(original.clock.stride));
                let (inputs, rows) = (feed.advance(step), &stretch.rows[at * width..][..width]);
                let sampled = leader.output(time, inputs);
                rows.iter().zip(inputs.unwrap_or_default()).for_each(|(row, input)| row.copy(input));
                rows[stretch.inputs..].iter().zip(leader.observed()).for_each(|(row, output)| row.copy(output));
                stretch.steps.push(Record { step, time, is_sample, has_new_inputs: inputs.is_some(), sampled });
                leader.advance(step, is_sample);
            }
            let mut at = 0;
            while at < open.len() {
                if open[at].follow(stretch) { at += 1 } else { _ = open.swap_remove(at) }
            }
            if open.is_empty() && !(*has_own_outcome && leader.alive != 0) {
                break;
            }
        }
    }
}

impl<const G: usize> Follower<'_, G> {
    /// Returns whether later steps can tell more.
    #[inline(always)]
    fn follow(&mut self, Stretch { steps, rows, inputs, tolerances }: &Stretch<G>) -> bool {
        let Follower { batch: Batch { code, settled_by_a_difference, .. }, machine, differing } = self;
        let mut rows = &rows[..];
        for record in steps {
            let (given, expected);
            (given, rows) = rows.split_at(*inputs);
            (expected, rows) = rows.split_at(tolerances.len());
            let sampled = machine.output(record.time, record.has_new_inputs.then_some(given));
            if record.is_sample {
                let parted = *differing | sampled ^ record.sampled;
                let found =
                    parted | differences(expected, &machine.rows, &code.observed, sampled & !parted, tolerances);
                // A branch, so that the next step need not wait for the comparison.
                if found != *differing {
                    std::hint::cold_path();
                    *differing = found;
                    machine.alive &= !(found & settled_by_a_difference);
                }
            }
            machine.advance(record.step, record.is_sample);
            if machine.alive == 0 && record.sampled & code.lanes & !*differing == 0 {
                return false;
            }
        }
        true
    }
}
