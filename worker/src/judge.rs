//! The judge task. What it says of a mutant and a test must not depend on what else is in the shard.

use std::io;
use std::sync::Arc;

use mutagrid_campaign::{Kills, Reading};
use mutagrid_engine::{Failure, Program, Stimulus, Verdict, compare};
use mutagrid_formalism::{Accuracy, Settings};
use mutagrid_proto::payload::Judged;
use mutagrid_proto::{Blobs, Mutant, Shard};

use crate::evidence::{TRACE_NUMBERS, add_excerpts, trace, traced_tests};
use crate::mutants::build;
use crate::programs::Programs;
use crate::subject::Bench;

/// A mutant may take this many times the original's steps, and always [`FREE_STEPS`]. An edit of a sample time could
/// otherwise make a run endless.
const STEP_FACTOR: u64 = 1000;
const FREE_STEPS: u64 = 1_000_000;
/// The programs that a task holds at once, unless it takes more to fill the lanes with [`FEWEST_PAIRS`].
const PROGRAM_BYTES: usize = 24 << 20;
const FEWEST_PAIRS: usize = 64;
pub(crate) const TOO_MANY_STEPS: &str = "too many steps";

pub(crate) fn can_afford(original: &Program, mutant: &Program) -> bool {
    mutant.clock().last <= original.clock().last.saturating_mul(STEP_FACTOR).max(FREE_STEPS)
}

/// One mutant on the tests of a shard.
pub(crate) struct Trial {
    pub kills: Kills,
    readings: Vec<Vec<Reading>>,
    /// The tests that came to no verdict, and why.
    pub inconclusive: Vec<(usize, String)>,
}

pub(crate) fn run(bench: &Arc<Bench>, shard: &Shard, kept: &Programs, blobs: &dyn Blobs) -> io::Result<Vec<Judged>> {
    let (tests, settings) = (bench.tests_of(shard)?, &bench.original.settings);
    let most = (PROGRAM_BYTES / bench.program.memory().max(1)).max(FEWEST_PAIRS.div_ceil(tests.len().max(1)));
    let mut judged = Vec::new();
    for mutants in shard.mutants.chunks(most) {
        let recall = |mutant| kept.take(bench, mutant).map_or_else(|| rebuild(bench, mutant, settings, blobs), Ok);
        let programs = mutants.iter().map(recall).collect::<io::Result<Vec<_>>>()?;
        judged.extend(judge(bench, mutants, &programs, &tests, blobs)?);
    }
    Ok(judged)
}

fn judge(
    bench: &Bench,
    mutants: &[Mutant],
    programs: &[Program],
    tests: &[Stimulus],
    blobs: &dyn Blobs,
) -> io::Result<Vec<Judged>> {
    let (Bench { original, program, .. }, trials) = (bench, trials(bench, mutants, programs, tests, blobs)?);
    let mut judged = Vec::new();
    for (Trial { kills, readings, inconclusive }, mutant) in trials.into_iter().zip(programs) {
        let inconclusive = inconclusive.into_iter().next().map(|(_, reason)| reason);
        let mut traces = Vec::new();
        if inconclusive.is_none() {
            for test in traced_tests(original.entry.keep_traces, &kills, tests.len()) {
                traces.push((test, blobs.put(&trace(mutant, &tests[test], original.engine, &mut { TRACE_NUMBERS })?)?));
            }
        }
        judged.push(Judged { inconclusive, kills, readings, excerpt: None, traces });
    }
    add_excerpts(&mut judged, program, programs, tests, bench.tolerance());
    Ok(judged)
}

/// `programs` are those of `mutants`.
pub(crate) fn trials(
    bench: &Bench,
    mutants: &[Mutant],
    programs: &[Program],
    tests: &[Stimulus],
    blobs: &dyn Blobs,
) -> io::Result<Vec<Trial>> {
    let mut trials = try_all(bench, &bench.program, programs, tests)?;
    if bench.solver_tolerance != Default::default() {
        confirm(&mut trials, bench, mutants, tests, blobs)?;
    }
    Ok(trials)
}

/// The solver's error alone must not kill, so a kill stands only if a far more accurate run finds it too.
fn confirm(
    trials: &mut [Trial],
    bench: &Bench,
    mutants: &[Mutant],
    tests: &[Stimulus],
    blobs: &dyn Blobs,
) -> io::Result<()> {
    let killed: Vec<usize> = (0..trials.len()).filter(|&index| !trials[index].kills.is_empty()).collect();
    if killed.is_empty() {
        return Ok(());
    }
    let original = &bench.original;
    let settings = Settings { accuracy: Accuracy::Confirming, ..original.settings.clone() };
    let accurate = original.model.compile(&settings).ok();
    let accurate = accurate.and_then(|compiled| original.entry.requirements.monitor(compiled.program).ok());
    let accurate = accurate.ok_or_else(|| io::Error::other("a prepared model no longer compiles"))?;
    let programs = killed.iter().map(|&index| rebuild(bench, &mutants[index], &settings, blobs));
    let programs = programs.collect::<io::Result<Vec<_>>>()?;
    for (index, again) in killed.into_iter().zip(try_all(bench, &accurate, &programs, tests)?) {
        let Trial { kills, inconclusive, .. } = &mut trials[index];
        inconclusive.extend(again.inconclusive.into_iter().filter(|(test, _)| kills.has(*test)));
        kills.confirm(&again.kills);
    }
    Ok(())
}

pub(crate) fn rebuild(bench: &Bench, mutant: &Mutant, settings: &Settings, blobs: &dyn Blobs) -> io::Result<Program> {
    let lost = |refusal| io::Error::other(format!("an assembled mutant no longer compiles: {refusal:?}"));
    build(bench, mutant, settings, blobs)?.map_err(lost)
}

fn try_all(bench: &Bench, original: &Program, mutants: &[Program], tests: &[Stimulus]) -> io::Result<Vec<Trial>> {
    let is_affordable = |program: &&Program| can_afford(original, program);
    let affordable: Vec<&Program> = mutants.iter().filter(is_affordable).collect();
    let comparison = compare(original, &affordable, tests, bench.tolerance(), bench.original.engine);

    let spent = Verdict { differs: true, outcome: Err(Failure { time: 0.0, message: TOO_MANY_STEPS.into() }) };
    let mut rows = comparison.mutants.into_iter();
    let trial = |program| {
        let verdicts = if is_affordable(&program) { rows.next()? } else { vec![spent.clone(); tests.len()] };
        let inconclusive = verdicts.iter().zip(&comparison.original).enumerate().filter_map(|(test, (own, other))| {
            let mut ends = [&own.outcome, other].into_iter().filter_map(|outcome| outcome.as_ref().err());
            ends.find(|end| end.is_inconclusive()).map(|end| (test, format!("at time {}: {}", end.time, end.message)))
        });
        Some(Trial {
            kills: Kills::of(&comparison.original, &verdicts, bench.tolerance()),
            readings: verdicts.iter().map(|verdict| Reading::all(&verdict.outcome)).collect(),
            inconclusive: inconclusive.collect(),
        })
    };
    mutants.iter().map(trial).collect::<Option<_>>().ok_or_else(|| io::Error::other("a mutant got no verdicts"))
}
