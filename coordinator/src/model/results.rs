//! What a model's run has come to.

use std::io;

use mutagrid_campaign::{Criterion, IgnoreRule, KeepTraces, ModelResults, ModelStatus, MutantListing, Status};
use mutagrid_proto::{Blob, Blobs};

use super::ModelRun;
use crate::ledger::Evidence;
use crate::roster::State;

impl ModelRun {
    /// For each line of the roster that was judged, or is equivalent and so has the original's readings.
    pub(crate) fn evidence(&self, blobs: &dyn Blobs) -> io::Result<Vec<Option<Evidence>>> {
        let Some(prepared) = &self.prepared else { return Ok(Vec::new()) };
        let judged = self.ledger.evidence(prepared.tests.len(), blobs)?;
        let evidence = self.roster.lines.iter().enumerate().map(|(index, line)| match self.roster.state(line) {
            State::Judged(_) => judged.get(&line.duplicate_of.unwrap_or(index)).cloned(),
            State::SetAside(Status::Equivalent, _) => {
                Some(Evidence { readings: prepared.readings.clone(), excerpt: None })
            }
            _ => None,
        });
        Ok(evidence.collect())
    }

    /// The traces that `keep_traces` asks for, with their tests. A duplicate has none of its own.
    pub(crate) fn traces(&self, line: usize) -> impl Iterator<Item = (usize, &Blob)> {
        let wanted = match (self.roster.state(&self.roster.lines[line]), self.entry.keep_traces) {
            (State::Judged(_), KeepTraces::All) => 0..usize::MAX,
            (State::Judged(kills), KeepTraces::FirstKill) => kills.first().map_or(0..0, |test| test..test + 1),
            _ => 0..0,
        };
        self.ledger.traces.range((line, wanted.start)..(line, wanted.end)).map(|((_, test), blob)| (*test, blob))
    }

    /// The lines of `mutants --json`.
    pub fn listings(&self) -> impl Iterator<Item = MutantListing> {
        self.roster.listings()
    }

    /// All that is known of the model but its mutants.
    pub fn outline(&self) -> ModelResults {
        let entry = &self.entry;
        let known = ModelResults {
            name: entry.name.clone(),
            subject: entry.subject.clone(),
            status: ModelStatus::Unrunnable,
            requirements: entry.requirements.names().len(),
            problems: self.problems.clone(),
            work: self.work,
            assumptions: entry.assumptions.clone(),
            ..ModelResults::default()
        };
        let Some(prepared) = &self.prepared else { return known };
        let seconds = prepared.generated.iter().map(|generated| generated.seconds);
        let idle =
            |rule: &IgnoreRule| format!("`{}` in `ignore` matches no mutant; correct or remove it", rule.subject());
        let warnings = self.choice.warnings(&self.roster).chain(self.idle_rules.iter().map(idle));
        ModelResults {
            status: if known.problems.is_empty() { ModelStatus::Complete } else { ModelStatus::Incomplete },
            assumptions: [&entry.assumptions[..], &prepared.assumptions].concat(),
            warnings: warnings.chain(prepared.warnings.iter().cloned()).collect(),
            strata: self.choice.strata.clone(),
            tests: prepared.tests.clone(),
            test_variables: prepared.test_variables,
            generators: entry.generators.iter().map(|generator| generator.name.clone()).zip(seconds).collect(),
            ..known
        }
    }

    pub fn results(&self, criterion: Criterion) -> ModelResults {
        let outline = self.outline();
        let mut mutants = self.roster.results(&outline.tests, criterion);
        let improvement = self.improving.as_ref().map(|improving| {
            improving.annotate(&mut mutants, |line| self.roster.lines[line].duplicate_of.unwrap_or(line), criterion);
            improving.tally(&mutants, outline.tests.len())
        });
        ModelResults { mutants, improvement, ..outline }
    }
}
