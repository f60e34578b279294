//! Resolving a model's survivors: proofs and new tests, on which all its mutants are then judged.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;

use mutagrid_campaign::{Criterion, Finding, Improvement, MutantResult, Resolution, Status, Suite};
use mutagrid_proto::payload::{Effort, Extension, Fingerprint, Resolved};
use mutagrid_proto::task::Kind;
use mutagrid_proto::{Blob, Shard, Task, required};

use super::{ModelRun, lines_of};
use crate::memory::Context;
use crate::plan::Output;
use crate::roster::State;

/// Neighbours share the tests that are found. Fixed, so that the results do not depend on the clock.
const SURVIVORS_PER_TASK: usize = 16;

pub(crate) struct Improving {
    effort: Effort,
    /// The lines that were judged.
    programs: Vec<(usize, Fingerprint)>,
    /// By line.
    survivors: BTreeMap<usize, Option<Resolved>>,
    killed_before: usize,
    /// The tests that the campaign had.
    pub own_tests: usize,
}

impl ModelRun {
    /// Once its mutants are judged on its own tests.
    pub(super) fn improve(&mut self, effort: Effort, context: Context) -> io::Result<Vec<Task>> {
        let (programs, own_tests) = (std::mem::take(&mut self.programs), required(&self.prepared)?.tests.len());
        if self.entry.backend.is_some() {
            let warning = "`improve` needs the built-in simulator, so the survivors on this back end stay as they are";
            self.prepared.iter_mut().for_each(|prepared| prepared.warnings.insert(0, warning.into()));
            return Ok(Vec::new());
        }
        let is_killed = |line: usize| {
            Some(
                !self.roster.kills(line).filter(|_| line < self.roster.own().len())?.killed_by[effort.criterion]
                    .is_empty(),
            )
        };
        let survivors =
            Vec::from_iter(programs.iter().map(|(line, _)| *line).filter(|&line| is_killed(line) == Some(false)));
        let killed_before = programs.iter().filter(|(line, _)| is_killed(*line) == Some(true)).count();
        let open = survivors.iter().map(|&line| (line, None)).collect();
        self.improving = Some(Improving { effort, programs, survivors: open, killed_before, own_tests });
        self.awaited = survivors.len();
        let mut tasks = Vec::new();
        for lines in survivors.chunks(SURVIVORS_PER_TASK) {
            let shard = Shard { effort: serde_json::to_string(&effort)?, ..self.shard(self.on_the_wire(lines)?)? };
            let task = Task { kind: Some(Kind::Resolve(shard)) };
            match context.whole(&task.id())? {
                Some(resolved) => tasks.extend(self.take_findings(lines, Ok(resolved), context)?),
                None => tasks.push(task),
            }
        }
        Ok(tasks)
    }

    pub(crate) fn resolved(
        &mut self,
        shard: &Shard,
        output: Output<Vec<Resolved>>,
        context: Context,
    ) -> io::Result<Vec<Task>> {
        self.take_findings(&lines_of(shard), output, context)
    }

    fn take_findings(
        &mut self,
        lines: &[usize],
        output: Output<Vec<Resolved>>,
        context: Context,
    ) -> io::Result<Vec<Task>> {
        let findings = output.unwrap_or_else(|crash| {
            let names = lines.iter().map(|&line| &self.roster.lines[line].candidate.mutant.name);
            self.problems.extend(names.map(|name| format!("the survivor `{name}` was not examined: {crash}")));
            self.problems.sort();
            vec![Resolved { resolution: Finding::Unexplained.into(), reason: crash, test: None }; lines.len()]
        });
        let Some(improving) = &mut self.improving else { return Ok(Vec::new()) };
        for (&line, mut found) in lines.iter().zip(findings) {
            if found.resolution.finding == Finding::Proved {
                if self.roster.kills(line).is_some_and(|kills| kills.is_empty()) {
                    self.roster.set(line, State::SetAside(Status::Equivalent, found.reason.clone()));
                } else {
                    found.resolution = Finding::Unnoticed.into();
                    found.reason = "it differs only on tests that leave the declared domains".into();
                }
            }
            improving.survivors.insert(line, Some(found));
        }
        self.awaited -= lines.len();
        if self.awaited > 0 { Ok(Vec::new()) } else { self.extend(context) }
    }

    /// Gives the task that runs the original on the new tests.
    fn extend(&mut self, context: Context) -> io::Result<Vec<Task>> {
        let (Some(improving), Some(prepared)) = (&mut self.improving, &self.prepared) else { return Ok(Vec::new()) };
        let mut suite: Suite = context.blobs.get_json(&prepared.suite)?;
        let (taken, mut names) = (HashSet::<&String>::from_iter(&prepared.tests), HashMap::new());
        let mut free = (1..).map(|number| format!("improved-{number}")).filter(|name| !taken.contains(name));
        for found in improving.survivors.values_mut().flatten() {
            let Some(mut test) = found.test.take() else { continue };
            let name = names.entry(serde_json::to_string(&test)?).or_insert_with(|| {
                test.name = free.next().unwrap_or_default();
                suite.tests.push(test.clone());
                test.name
            });
            found.resolution.test = Some(name.clone());
        }
        let tests = Vec::from_iter(improving.own_tests as u32..suite.tests.len() as u32);
        if tests.is_empty() {
            return Ok(Vec::new());
        }
        let shard = Shard { suite: Some(context.blobs.put_json(&suite)?), tests, ..self.shard(Vec::new())? };
        Ok(vec![Task { kind: Some(Kind::Extend(shard)) }])
    }

    /// Gives the tasks that judge all mutants on the new tests.
    pub(crate) fn extended(
        &mut self,
        shard: &Shard,
        output: Output<Extension>,
        context: Context,
    ) -> io::Result<Vec<Task>> {
        let (Some(improving), Some(prepared)) = (&self.improving, &mut self.prepared) else { return Ok(Vec::new()) };
        let Extension { readings, traces, keys, warnings } = match output {
            Ok(extension) => extension,
            Err(crash) => {
                self.problems.push(format!("the new tests were not run: {crash}"));
                return Ok(Vec::new());
            }
        };
        let (suite, first): (&Blob, _) = (required(&shard.suite)?, improving.own_tests);
        (prepared.tests, prepared.suite) = (context.blobs.get_json::<Suite>(suite)?.names(), suite.clone());
        prepared.seconds *= prepared.tests.len() as f64 / first as f64;
        prepared.readings.extend(readings);
        prepared.traces.extend(if prepared.traces.len() == first { traces } else { Vec::new() });
        prepared.reuse.iter_mut().for_each(|reuse| reuse.tests.extend(keys.clone()));
        prepared.warnings.extend(warnings);
        let mut programs = Vec::new();
        for &(line, fingerprint) in &improving.programs {
            if let Some(kills) = self.roster.kills(line) {
                self.ledger.reopen(line, kills.clone());
                self.roster.set(line, State::Compiled(fingerprint));
                programs.push((line, fingerprint));
            }
        }
        self.judge(&programs, first, context)
    }
}

impl Improving {
    /// Adds what was found to the results of the roster's lines. `first` gives the line that stands for one.
    pub(super) fn annotate(&self, results: &mut [MutantResult], first: impl Fn(usize) -> usize, criterion: Criterion) {
        for (line, result) in results.iter_mut().enumerate() {
            let Some(Some(Resolved { resolution, reason, .. })) = self.survivors.get(&first(line)) else { continue };
            let killers = &result.killed_by[criterion];
            let (resolution, reason) = match (&resolution.test, killers.first()) {
                (Some(own), _) if killers.iter().any(|test| **test == **own) => (resolution.clone(), reason.clone()),
                (_, Some(other)) => {
                    let resolution = Resolution { test: Some(other.to_string()), ..Finding::OtherTest.into() };
                    (resolution, "a test that was made for another mutant kills it".into())
                }
                (Some(_), None) => (Finding::Unexplained.into(), "an ordinary run did not confirm its test".into()),
                (None, None) => (resolution.clone(), reason.clone()),
            };
            result.reason.get_or_insert(reason);
            result.improve = Some(Box::new(resolution));
        }
    }

    pub(super) fn tally(&self, results: &[MutantResult], tests: usize) -> Improvement {
        let count = |status| self.survivors.keys().filter(|&&line| results[line].status == status).count();
        let (survivors, proved) = (self.survivors.len(), count(Status::Equivalent));
        let scored = self.killed_before + survivors - proved;
        Improvement {
            budget: self.effort.budget,
            survivors,
            proved,
            killed: count(Status::Killed),
            new_tests: tests - self.own_tests,
            score_without_new_tests: (scored > 0).then(|| self.killed_before as f64 / scored as f64),
        }
    }
}
