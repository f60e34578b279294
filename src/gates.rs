//! `--fail-under` and `--baseline`. They read only result files, so they work alike after a local run and a download.

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use mutagrid_campaign::{Changes, Gates, Mutant, MutantResult, Retried, Summary};
use mutagrid_coordinator::{BASELINE, Baseline, GATES, MUTANTS, SUMMARY};

use crate::exit::{Exit, Failure, written};
use crate::table::table;
use crate::terminal::note;

const SHOWN: usize = 10;
const LONGEST_CELL: usize = 48;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Gates")]
pub(crate) struct GateArgs {
    /// Exit 3 if a model's score is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under: Option<f64>,
    /// Exit 3 if a mutant that was killed in these earlier results now survives
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).trim().parse().ok();
    match number.filter(|number| (0.0..=100.0).contains(number)) {
        Some(share) if share > 0.0 && share < 1.0 && !text.ends_with('%') => {
            Err("this is a percentage, so write 80 for 80%; if under 1% is meant, add the % sign")
        }
        number => number.ok_or("give a percentage from 0 to 100"),
    }
}

impl GateArgs {
    pub(crate) fn are_set(&self) -> bool {
        self.fail_under.is_some() || self.baseline.is_some()
    }

    /// The baseline's `mutants.jsonl`, with what it holds. Called before any work is done, and before `out` is touched.
    pub(crate) fn baseline(&self, out: &Path) -> Result<Option<(PathBuf, Baseline)>, Failure> {
        let Some(folder) = &self.baseline else { return Ok(None) };
        if fs::canonicalize(out).is_ok_and(|out| fs::canonicalize(folder).is_ok_and(|folder| folder == out)) {
            let message = "the results would replace their own baseline; give `--out` another folder";
            return Err(Failure::bad_input(format!("{}: {message}", folder.display())));
        }
        let unusable = |name: &str, error: io::Error| {
            let remedy = "give `--baseline` the results of a finished run";
            Failure::bad_input(format!("{}: cannot read it ({error}); {remedy}", folder.join(name).display()))
        };
        let summary = read_summary(folder).map_err(|error| unusable(SUMMARY, error))?;
        let lines = read_lines(&folder.join(MUTANTS)).map_err(|error| unusable(MUTANTS, error))?;
        if summary.version > Summary::VERSION {
            return Err(unusable(SUMMARY, io::Error::other("it is from a newer mutagrid")));
        }
        if lines.len() != summary.models.iter().map(|model| model.counts.mutants).sum::<usize>() {
            return Err(unusable(MUTANTS, io::Error::other("it has not as many mutants as its summary counts")));
        }
        if !summary.complete {
            note("warning", &format!("{}: the baseline is incomplete, and guards only what it has", folder.display()));
        }
        let path = folder.join(MUTANTS);
        let baseline = File::open(&path).and_then(|file| Baseline::read(BufReader::new(file)));
        Ok(Some((path, baseline.map_err(|error| unusable(MUTANTS, error))?)))
    }

    /// Holds the results in `out` to the gates, and gives the exit code of a run that would otherwise end with `exit`.
    pub(crate) fn apply(&self, out: &Path, exit: Exit) -> Result<Exit, Failure> {
        if !self.are_set() || exit == Exit::BadInput {
            return Ok(exit);
        }
        let lines = match &self.baseline {
            Some(folder) => {
                let [earlier, again, own] = [folder.join(MUTANTS), out.join(BASELINE), out.join(MUTANTS)];
                Some((read_lines(&earlier)?, read_lines(&again)?, read_lines(&own)?))
            }
            None => None,
        };
        let retried = lines.as_ref().map(|(earlier, again, own)| Retried { earlier, again, own });
        let gates = Gates::apply(&read_summary(out)?, self.fail_under, retried);
        fs::write(out.join(GATES), serde_json::to_string_pretty(&gates).map_err(io::Error::from)? + "\n")?;
        let changes = gates.baseline.as_ref().map(describe).unwrap_or_default();
        let verdict = if gates.passed { "passed" } else { "failed" };
        written(writeln!(io::stdout(), "{changes}\nThe gates {verdict}."), "stdout")?;
        gates.failures.iter().for_each(|failure| note("error", &format!("gate: {failure}")));
        Ok(if gates.passed { exit } else { Exit::GateFailed })
    }
}

fn read_summary(folder: &Path) -> io::Result<Summary> {
    Ok(serde_json::from_slice(&fs::read(folder.join(SUMMARY))?)?)
}

fn read_lines(path: &Path) -> io::Result<Vec<MutantResult>> {
    Ok(serde_json::Deserializer::from_reader(BufReader::new(File::open(path)?))
        .into_iter()
        .collect::<Result<_, _>>()?)
}

fn describe(changes: &Changes) -> String {
    let Changes { regressions, new_survivors, newly_killed, unjudged, inapplicable, missing_models } = changes;
    for model in missing_models {
        note("warning", &format!("the baseline's model `{model}` is not in this run"));
    }
    let killers = regressions.iter().map(|one| (&one.mutant, one.was_killed_by.join(", ")));
    let sections = [
        listing("Killed in the baseline, and surviving now", "was killed by", killers),
        listing("New survivors, which fail no gate", "generator", new_survivors.iter().map(with_generator)),
        listing("Killed in the baseline, and unjudged now", "generator", unjudged.iter().map(with_generator)),
    ];
    format!(
        "{}\nOf the baseline's mutants, {newly_killed} more are killed and {inapplicable} no longer apply.",
        sections.concat()
    )
}

fn with_generator(mutant: &Mutant) -> (&Mutant, String) {
    (mutant, mutant.generator.clone())
}

fn listing<'a>(title: &str, last: &str, all: impl ExactSizeIterator<Item = (&'a Mutant, String)>) -> String {
    let count = all.len();
    let rows = all.take(SHOWN).map(|(Mutant { model, id, location, old, new, .. }, last)| {
        [model, id, location, old, new, &last].map(|cell| console::truncate_str(cell, LONGEST_CELL, "...").into_owned())
    });
    let rest = if count > SHOWN { format!("All are in {GATES}.\n") } else { String::new() };
    let rows = table(["model", "id", "location", "old", "new", last], 0..0, rows);
    if count == 0 { String::new() } else { format!("\n{title}: {count}\n{rows}{rest}") }
}
