//! The tasks over some mutants of a model: their sizes, and what of them is known already.

use std::collections::HashMap;
use std::io;

use mutagrid_proto::{self as wire, Blob, Memo};
use prost::Message;
use prost::bytes::Bytes;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::memory::Context;

pub(crate) const DESCRIBED_PER_TASK: usize = 1024;
const FEWEST_ASSEMBLED: usize = 64;
/// Enough to fill the fast executor's lanes even with one test.
const FEWEST_JUDGED: usize = 64;
const MOST: usize = 1024;
/// As many runs of the original would take. Mutants that share lanes take less.
const SHARD_SECONDS: f64 = 32.0;
const BRIEF_SECONDS: f64 = 1.0;
/// So many shards, where the mutants suffice, keep a machine's cores busy. Fixed, so that tasks do not depend on jobs.
const WANTED_SHARDS: usize = 32;

fn change_key(mutant: &wire::Mutant) -> Bytes {
    Sha256::digest(wire::Mutant { index: 0, ..mutant.clone() }.encode_to_vec()).to_vec().into()
}

/// The memo of a describe or an assemble task.
pub(crate) fn memo(mutants: &[wire::Mutant], output: &Blob) -> Memo {
    Memo { mutants: mutants.iter().map(change_key).collect(), output: Some(output.clone()), ..Memo::default() }
}

/// Takes out of `mutants` those for which such a memo has an item, and gives their lines with the items.
pub(crate) fn recall<T: Clone + DeserializeOwned>(
    mutants: &mut Vec<wire::Mutant>,
    key: Option<&str>,
    context: Context,
) -> io::Result<(Vec<usize>, Vec<T>)> {
    let (all, mut found) = (context.recall(key)?, (Vec::new(), Vec::new()));
    let Some(key) = key.filter(|_| !all.is_empty()) else { return Ok(found) };
    let mut wanted: HashMap<Bytes, Vec<usize>> = HashMap::new();
    mutants.iter().for_each(|mutant| wanted.entry(change_key(mutant)).or_default().push(mutant.index as usize));
    for recalled in all {
        if !recalled.memo.mutants.iter().any(|change| wanted.contains_key(change)) {
            continue;
        }
        for (change, item) in
            recalled.memo.mutants.iter().zip(context.output(key, &recalled)?.unwrap_or(Vec::<T>::new()))
        {
            found.extend(wanted.remove(change).into_iter().flatten().map(|line| (line, item.clone())));
        }
    }
    mutants.retain(|mutant| wanted.contains_key(&change_key(mutant)));
    Ok(found)
}

/// How many mutants to assemble in a task, given the `seconds` that the original took to compile.
pub(crate) fn of_assembling(mutants: usize, seconds: Option<f64>, models: usize) -> usize {
    seconds.map_or(0, |seconds| worth_a_task(mutants, seconds, models)).max(FEWEST_ASSEMBLED)
}

/// A task has a cost of its own, so cheap mutants go in few, where other models keep the workers busy.
fn worth_a_task(mutants: usize, seconds: f64, models: usize) -> usize {
    within(BRIEF_SECONDS, seconds).min(mutants / WANTED_SHARDS.div_ceil(models.max(1)))
}

/// A power of two, so that the noise of the clock seldom changes the tasks.
fn within(allowed: f64, seconds: f64) -> usize {
    ((allowed / seconds) as usize).clamp(1, MOST).next_power_of_two()
}

/// Cuts mutants into shards of even size, given the `seconds` that the original took on all `tests`.
pub(crate) fn of_judging(
    mutants: &[usize],
    seconds: f64,
    tests: usize,
    models: usize,
) -> impl Iterator<Item = &[usize]> {
    let (affordable, filling_lanes) = (within(SHARD_SECONDS, seconds), FEWEST_JUDGED.div_ceil(tests.max(1)));
    let size = (mutants.len() / WANTED_SHARDS).max(FEWEST_JUDGED).min(affordable.max(filling_lanes));
    let size = size.max(worth_a_task(mutants.len(), seconds, models));
    let (total, count) = (mutants.len(), (mutants.len() / size).max(1));
    (0..count).map(move |n| &mutants[n * total / count..(n + 1) * total / count]).filter(|some| !some.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_fill_the_lanes_and_shrink_with_the_cost() {
        let sizes =
            |count, seconds, tests| Vec::from_iter(of_judging(&vec![0; count], seconds, tests, 1).map(<[usize]>::len));
        assert_eq!(sizes(0, 0.0, 1), [0; 0]);
        assert_eq!(sizes(5, 100.0, 1), [5]);
        assert_eq!(sizes(129, 100.0, 1), [64, 65]);
        assert_eq!(sizes(6400, 0.0, 20), [200; 32]);
        assert_eq!(sizes(6400, 0.3, 20), [128; 50]);
        assert_eq!(sizes(6400, 2.0, 20), [16; 400]);
        assert_eq!(sizes(6400, 100.0, 20), [4; 1600]);
    }

    #[test]
    fn cheap_mutants_of_many_models_share_tasks() {
        let judging = |seconds, models| of_judging(&[0; 256], seconds, 20, models).count();
        assert_eq!([judging(0.001, 1), judging(0.001, 16), judging(0.001, 500), judging(0.1, 500)], [4, 2, 1, 4]);
        let cases = [(Some(0.001), 1), (Some(0.001), 500), (Some(0.1), 500), (None, 500)];
        assert_eq!(cases.map(|(seconds, models)| of_assembling(256, seconds, models)), [64, 256, 64, 64]);
    }
}
