//! Writes the files of a finished campaign.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use mutagrid_campaign::{
    Change, FitnessWriter, ModelResults, MutantResult, Suite, Summary, write_json_lines, write_junit,
};
use mutagrid_proto::{Blob, Blobs};
use serde::Serialize;

use crate::ModelRun;
use crate::ledger::Evidence;
use crate::report::{PAGE, Reporter, SMALLEST_SUITES};

pub const MUTANTS: &str = "mutants.jsonl";
pub const SUMMARY: &str = "summary.json";
const FITNESS: &str = "fitness.csv";
pub const BASELINE: &str = "baseline.jsonl";
/// The command writes it, once the others are in place.
pub const GATES: &str = "gates.json";
const JUNIT: &str = "junit.xml";
const TESTS: &str = "tests";
/// Only `improve` replaces it, since users take tests from there.
pub const NEW_TESTS: &str = "new-tests";
const TRACES: &str = "traces";
/// The summary is last, so that where it is present, the others belong to it.
pub(crate) const ALL: [&str; 11] =
    [GATES, TESTS, NEW_TESTS, SMALLEST_SUITES, TRACES, FITNESS, BASELINE, JUNIT, PAGE, MUTANTS, SUMMARY];
const LONGEST_NAME: usize = 60;
const BUFFER: usize = 256 << 10;

/// Fills an empty folder. A file that is a blob already goes to `place`, with its relative path.
pub(crate) fn write(
    folder: &Path,
    models: &[ModelRun],
    results: &[ModelResults],
    summary: &Summary,
    blobs: &dyn Blobs,
    place: &mut dyn FnMut(&str, &Blob) -> io::Result<()>,
) -> io::Result<()> {
    let create = |name: &str| File::create(folder.join(name)).map(|file| BufWriter::with_capacity(BUFFER, file));
    write_json_lines(create(MUTANTS)?, models.iter().zip(results).flat_map(|(model, its)| lines(model, its)))?;
    if models.iter().any(|model| model.retried.is_some()) {
        write_json_lines(create(BASELINE)?, models.iter().flat_map(|model| model.retried.iter().flatten()))?;
    }
    write_junit(create(JUNIT)?, summary, results)?;
    summary.write(create(SUMMARY)?)?;
    fs::create_dir(folder.join(TESTS))?;
    fs::create_dir(folder.join(TRACES))?;
    let mut fitness = FitnessWriter::new(create(FITNESS)?)?;
    let mut model_names = FileNames::default();
    let mut reporter = Reporter::begin(folder, summary, results, blobs)?;
    for (position, model) in models.iter().enumerate() {
        let Some(prepared) = &model.prepared else { continue };
        let (evidence, suite) = (model.evidence(blobs)?, blobs.get_json::<Suite>(&prepared.suite)?);
        write_fitness(&mut fitness, model, &evidence)?;
        let name = model_names.claim(&model.entry.name);
        suite.write_csv(create(&format!("{TESTS}/{name}.csv"))?)?;
        if let Some(improving) = &model.improving {
            let tests = suite.tests[improving.own_tests..].to_vec();
            let new = Suite { inputs: suite.inputs.clone(), parameters: suite.parameters.clone(), tests };
            fs::create_dir_all(folder.join(NEW_TESTS))?;
            if !new.tests.is_empty() {
                new.write_csv(create(&format!("{NEW_TESTS}/{name}.csv"))?)?;
            }
        }
        reporter.add(position, model, &name, suite, &evidence)?;
        fs::create_dir(folder.join(TRACES).join(&name))?;
        let (mut names, mut ids) = (FileNames::default(), FileNames::default());
        let tests: Vec<String> = prepared.tests.iter().map(|test| names.claim(test)).collect();
        for (test, trace) in tests.iter().zip(&prepared.traces) {
            place(&format!("{TRACES}/{name}/{test}.csv"), trace)?;
        }
        for (line, mutant) in
            model.roster.mutants().enumerate().filter(|(line, _)| model.traces(*line).next().is_some())
        {
            let own = format!("{TRACES}/{name}/mutants/{}", ids.claim(&mutant.id));
            fs::create_dir_all(folder.join(&own))?;
            model.traces(line).try_for_each(|(test, trace)| place(&format!("{own}/{}.csv", tests[test]), trace))?;
        }
    }
    reporter.finish()?;
    fitness.finish()
}

/// With its change, so that a later run can judge the same mutant again.
#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    result: &'a MutantResult,
    #[serde(flatten)]
    change: &'a Change,
}

fn lines<'a>(model: &'a ModelRun, results: &'a ModelResults) -> impl Iterator<Item = Line<'a>> {
    results
        .mutants
        .iter()
        .zip(&model.roster.lines)
        .map(|(result, line)| Line { result, change: &line.candidate.change })
}

fn write_fitness(
    out: &mut FitnessWriter<impl Write>,
    model: &ModelRun,
    evidence: &[Option<Evidence>],
) -> io::Result<()> {
    let ModelRun { entry, prepared: Some(prepared), roster, .. } = model else { return Ok(()) };
    let mutants = roster.mutants().zip(evidence).filter_map(|(one, seen)| Some((Some(one), &seen.as_ref()?.readings)));
    let runs = [(None, &prepared.readings)].into_iter().chain(mutants);
    out.write(&entry.name, &prepared.tests, &entry.requirements, runs)
}

/// Turns users' names into the names of distinct files in one folder, also where case is ignored.
#[derive(Default)]
struct FileNames(HashSet<String>);

impl FileNames {
    fn claim(&mut self, name: &str) -> String {
        let is_safe = |at, letter: char| letter.is_alphanumeric() || at > 0 && "-.".contains(letter);
        let letters = name.chars().take(LONGEST_NAME).enumerate();
        let plain: String = letters.map(|(at, letter)| if is_safe(at, letter) { letter } else { '_' }).collect();
        let (mut claimed, mut repeat) = (plain.clone(), 1);
        while claimed.is_empty() || !self.0.insert(claimed.to_lowercase()) {
            repeat += 1;
            claimed = format!("{plain}~{repeat}");
        }
        claimed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_in_their_folder_and_apart() {
        let mut names = FileNames::default();
        let claimed = ["v1.2-a", "../x", "a/b", "A_B", "", ".."].map(|name| names.claim(name));
        assert_eq!(claimed, ["v1.2-a", "_._x", "a_b", "A_B~2", "~2", "_."]);
    }
}
