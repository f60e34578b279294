//! The describe and assemble tasks.

use std::io;
use std::sync::Arc;

use mutagrid_engine::{Input, Program};
use mutagrid_formalism::{Diagnostic, Edit, Model, Mutation, Settings};
use mutagrid_proto::mutant::Change;
use mutagrid_proto::payload::{Assembled, Refusal};
use mutagrid_proto::{Blobs, Mutant, required};

use crate::programs::Programs;
use crate::subject::{Bench, Original, fetch};

pub(crate) fn describe_all(original: &Original, mutants: &[Mutant]) -> io::Result<Vec<Option<Mutation>>> {
    mutants.iter().map(|mutant| describe(original, mutant)).collect()
}

pub(crate) fn assemble(
    bench: &Arc<Bench>,
    mutants: &[Mutant],
    kept: &Programs,
    blobs: &dyn Blobs,
) -> io::Result<Vec<Assembled>> {
    let assemble = |mutant| {
        let program = build(bench, mutant, &bench.original.settings, blobs)?.map(|program| {
            let fingerprint = program.fingerprint();
            kept.keep(bench, mutant, program);
            fingerprint
        });
        Ok(Assembled { mutation: describe(&bench.original, mutant)?, program })
    };
    mutants.iter().map(assemble).collect()
}

pub(crate) fn describe(original: &Original, mutant: &Mutant) -> io::Result<Option<Mutation>> {
    let Change::Edit(json) = required(&mutant.change)? else { return Ok(None) };
    let edit = serde_json::from_str(json)?;
    Ok(matches!(edit, Edit::Parameter { .. } | Edit::Label { .. })
        .then(|| original.model.describe(&edit).ok())
        .flatten())
}

/// The mutant's program, with the monitor.
pub(crate) fn build(
    bench: &Bench,
    mutant: &Mutant,
    settings: &Settings,
    blobs: &dyn Blobs,
) -> io::Result<Result<Program, Refusal>> {
    Ok(program(bench, mutated(&bench.original, mutant, blobs)?, settings))
}

pub(crate) type Mutated = Result<Box<dyn Model>, Vec<Diagnostic>>;

pub(crate) fn mutated(original: &Original, mutant: &Mutant, blobs: &dyn Blobs) -> io::Result<Mutated> {
    Ok(match required(&mutant.change)? {
        Change::Edit(json) => original.model.apply(&serde_json::from_str(json)?).map_err(|problem| vec![problem]),
        Change::File(file) => {
            original.surroundings.read(&fetch(file, blobs)?, blobs, |sources| original.model.read_mutant(sources))?
        }
    })
}

pub(crate) fn program(bench: &Bench, model: Mutated, settings: &Settings) -> Result<Program, Refusal> {
    let compiled = model.and_then(|model| model.compile(settings));
    compiled.map_err(|problems| refusal(&problems)).and_then(|compiled| {
        let program = compiled.program;
        same_variables("inputs", bench.program.inputs(), program.inputs())?;
        same_variables("test parameters", bench.program.parameters(), program.parameters())?;
        bench.original.entry.requirements.monitor(program).map_err(|error| Refusal::Unjudged(error.to_string()))
    })
}

pub(crate) fn refusal(problems: &[Diagnostic]) -> Refusal {
    match problems.iter().find(|problem| problem.code.is_rejection()) {
        Some(rejection) => Refusal::Invalid(rejection.to_string()),
        None => Refusal::Unjudged(problems.first().map(ToString::to_string).unwrap_or_default()),
    }
}

pub(crate) fn same_variables(what: &str, original: &[Input], mutant: &[Input]) -> Result<(), Refusal> {
    let [before, after] = [original, mutant].map(|all| all.iter().map(|one| one.name.as_str()).collect::<Vec<_>>());
    if before == after {
        return Ok(());
    }
    let (before, after) = (before.join(", "), after.join(", "));
    Err(Refusal::Unjudged(format!("the tests do not fit: its {what} are ({after}), and the original's ({before})")))
}
