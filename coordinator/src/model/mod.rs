//! One model on its way through a campaign.

mod improve;
mod results;

use std::collections::HashMap;
use std::{io, mem};

use mutagrid_campaign::{
    Change, Criterion, IgnoreRule, ModelEntry, Mutant, MutantListing, MutantResult, Status, Work, mutant_id,
};
use mutagrid_formalism::{Mutation, Property, PropertyText, Target};
use mutagrid_proto::payload::{
    Assembled, Candidate, Fingerprint, Predicted, Preparation, Prepared, Refusal, ReuseKeys, Verdicts,
};
use mutagrid_proto::task::Kind;
use mutagrid_proto::{self as wire, Blob, Memo, Prepare, Shard, Task, required};

use crate::baseline::Retrial;
use crate::choice::Choice;
use crate::ledger::{Ledger, Open};
use crate::memory::Context;
use crate::plan::{Goal, Output};
use crate::roster::{Roster, State};
use crate::shards::{self, DESCRIBED_PER_TASK};
use improve::Improving;

/// A predict task, and what its proposals are for.
pub(crate) struct Question {
    pub generator: usize,
    pub top_k: usize,
    pub task: String,
    pub properties: Vec<Property>,
}

pub struct ModelRun {
    pub(crate) entry: ModelEntry,
    pub(crate) inputs: Option<Prepare>,
    pub(crate) prepared: Option<Prepared>,
    pub(crate) questions: Vec<Question>,
    /// The predictions, and later the mutants of a stage, that are still to come.
    pub(crate) awaited: usize,
    pub(crate) roster: Roster,
    pub(crate) work: Work,
    /// The baseline's mutants, until they join the roster.
    pub(crate) earlier: Option<Vec<MutantListing>>,
    /// Those of the baseline's that still apply, once the campaign has ended.
    pub(crate) retried: Option<Vec<MutantResult>>,
    pub(crate) idle_rules: Vec<IgnoreRule>,
    /// How many the campaign has.
    models: usize,
    retrial: Option<Retrial>,
    /// The lines that are being judged, if their survivors are to be resolved.
    programs: Vec<(usize, Fingerprint)>,
    pub(crate) improving: Option<Improving>,
    ledger: Ledger,
    choice: Choice,
    problems: Vec<String>,
}

impl ModelRun {
    pub(crate) fn new(entry: ModelEntry, inputs: Result<Prepare, Vec<String>>, models: usize) -> Self {
        let (inputs, problems) = inputs.map_or_else(|problems| (None, problems), |task| (Some(task), Vec::new()));
        ModelRun {
            entry,
            inputs,
            prepared: None,
            questions: Vec::new(),
            awaited: 0,
            roster: Roster::default(),
            work: Work::default(),
            earlier: None,
            retried: None,
            idle_rules: Vec::new(),
            models,
            retrial: None,
            programs: Vec::new(),
            improving: None,
            ledger: Ledger::default(),
            choice: Choice::default(),
            problems,
        }
    }

    /// Gives the texts for language models, unless the model cannot run.
    pub(crate) fn prepared(&mut self, output: Output<Preparation>) -> Option<Vec<PropertyText>> {
        match output.unwrap_or_else(|crash| Err(vec![format!("{}: {crash}", self.entry.path.display())])) {
            Ok(prepared) => match self.entry.requirements.add(&prepared.requirements) {
                Ok(()) => return Some(mem::take(&mut self.prepared.insert(prepared).texts)),
                Err(error) => self.problems = vec![error.to_string()],
            },
            Err(problems) => self.problems = problems,
        }
        None
    }

    /// Lines up the mutants of all generators, and gives the tasks that describe or compile them.
    pub(crate) fn assemble(
        &mut self,
        answers: &HashMap<String, Output<Predicted>>,
        context: Context,
    ) -> io::Result<Vec<Task>> {
        let Some(prepared) = &mut self.prepared else { return Ok(Vec::new()) };
        for Question { generator, top_k, task, properties } in mem::take(&mut self.questions) {
            let name = &self.entry.generators[generator].name;
            match (answers.get(&task), prepared.generated.get_mut(generator)) {
                (Some(Ok(Predicted { seconds, proposals })), Some(generated)) => {
                    generated.seconds += seconds;
                    for (property, best) in properties.iter().zip(proposals) {
                        for (rank, (value, probability)) in best.iter().enumerate() {
                            let number = generated.candidates.len() + 1;
                            let operator = if rank < top_k { &property.operator } else { &property.rare_operator };
                            let mutant = Mutant {
                                model: self.entry.name.clone(),
                                name: format!("{name}-{number}"),
                                generator: name.clone(),
                                operator: operator.clone().unwrap_or_default(),
                                ..Mutant::default()
                            };
                            generated.candidates.push(proposed(mutant, property, value, *probability));
                        }
                    }
                }
                (Some(Err(crash)), _) => {
                    self.problems
                        .push(format!("`{name}` has no proposals for {} properties: {crash}", properties.len()));
                }
                _ => return Err(io::Error::new(io::ErrorKind::InvalidData, "a prediction is missing")),
            }
        }
        self.roster = Roster::new(prepared.generated.iter_mut().flat_map(|one| mem::take(&mut one.candidates)));
        let is_proposal = |&index: &usize| self.roster.lines[index].candidate.probability.is_some();
        let proposals: Vec<usize> = (0..self.roster.lines.len()).filter(is_proposal).collect();
        if proposals.is_empty() || !Choice::is_needed(&self.entry) {
            return self.choose(context);
        }
        self.awaited = proposals.len();
        let mut mutants = self.on_the_wire(&proposals)?;
        let (lines, known) = shards::recall(&mut mutants, self.key("describe").as_deref(), context)?;
        let mut tasks = self.take_descriptions(&lines, Ok(known), context)?;
        for some in mutants.chunks(DESCRIBED_PER_TASK) {
            tasks.push(Task { kind: Some(Kind::Describe(self.shard(some.into())?)) });
        }
        Ok(tasks)
    }

    pub(crate) fn described(
        &mut self,
        shard: &Shard,
        output: Output<&Blob>,
        context: Context,
    ) -> io::Result<Vec<Task>> {
        let output = self.read_and_keep("describe", shard, output, context)?;
        self.take_descriptions(&lines_of(shard), output, context)
    }

    fn take_descriptions(
        &mut self,
        lines: &[usize],
        output: Output<Vec<Option<Mutation>>>,
        context: Context,
    ) -> io::Result<Vec<Task>> {
        self.roster.update(lines, output, |_, candidate, mutation| {
            take_description(candidate, mutation);
            State::Proposed
        })?;
        self.awaited -= lines.len();
        if self.awaited > 0 { Ok(Vec::new()) } else { self.choose(context) }
    }

    /// Gives the tasks that compile the chosen mutants.
    fn choose(&mut self, context: Context) -> io::Result<Vec<Task>> {
        let seed = required(&required(&self.inputs)?.subject)?.seed;
        self.choice = Choice::make(&mut self.roster, &self.entry, seed);
        if let Some(problem) = Choice::excess(&self.roster, &self.entry) {
            (self.prepared, self.roster, self.problems) = (None, Roster::default(), vec![problem]);
            return Ok(Vec::new());
        }
        self.retrial = self.earlier.take().map(|earlier| Retrial::join(earlier, &mut self.roster)).transpose()?;
        self.awaited = self.roster.lines.len();
        let mut mutants = self.on_the_wire(&Vec::from_iter(0..self.awaited))?;
        let (lines, known) = shards::recall(&mut mutants, self.key("assemble").as_deref(), context)?;
        self.work.compiled = mutants.len();
        let mut tasks = self.take_programs(&lines, Ok(known), context)?;
        let seconds = required(&self.prepared)?.compile_seconds;
        for some in mutants.chunks(shards::of_assembling(mutants.len(), seconds, self.models)) {
            tasks.push(Task { kind: Some(Kind::Assemble(self.shard(some.into())?)) });
        }
        Ok(tasks)
    }

    pub(crate) fn assembled(
        &mut self,
        shard: &Shard,
        output: Output<&Blob>,
        context: Context,
    ) -> io::Result<Vec<Task>> {
        let output = self.read_and_keep("assemble", shard, output, context)?;
        self.take_programs(&lines_of(shard), output, context)
    }

    /// Gives the judge tasks once all mutants are compiled, since only then are the duplicates known.
    fn take_programs(
        &mut self,
        lines: &[usize],
        output: Output<Vec<Assembled>>,
        context: Context,
    ) -> io::Result<Vec<Task>> {
        let (original, own) = (required(&self.prepared)?.fingerprint, self.roster.own().len());
        self.roster.update(lines, output, |line, candidate, Assembled { mutation, program }| {
            match mutation {
                Some(mutation) if line >= own => candidate.mutant.old = mutation.old,
                mutation => take_description(candidate, mutation),
            }
            match program {
                Ok(fingerprint) if fingerprint == original => {
                    State::SetAside(Status::Equivalent, "it compiles to the original's program".into())
                }
                Ok(fingerprint) => State::Compiled(fingerprint),
                Err(Refusal::Invalid(reason)) => State::SetAside(Status::Invalid, reason),
                Err(Refusal::Unjudged(reason)) => State::SetAside(Status::Unjudged, reason),
            }
        })?;
        self.awaited -= lines.len();
        if self.awaited > 0 {
            return Ok(Vec::new());
        }
        self.roster.settle();
        self.idle_rules = self.roster.ignore(&self.entry.ignore);
        let programs = self.roster.distinct_by_place();
        match context.goal {
            Goal::Mutants => return Ok(Vec::new()),
            Goal::Verdicts => {}
            Goal::Improvement(_) => self.programs.clone_from(&programs),
        }
        self.judge(&programs, 0, context)
    }

    /// Gives the tasks for the pairs of a program and a test, from `first` on, that no earlier campaign has judged.
    fn judge(&mut self, programs: &[(usize, Fingerprint)], first: usize, context: Context) -> io::Result<Vec<Task>> {
        let Prepared { seconds, tests, reuse, .. } = required(&self.prepared)?;
        let (seconds, suite) = (*seconds, tests.len());
        let open = match reuse {
            Some(keys) => self.ledger.recall(programs, keys, self.entry.keep_traces, context)?,
            None => Open::from([((0..suite).collect(), programs.iter().map(|(line, _)| *line).collect())]),
        };
        let mut tasks = Vec::new();
        for (mut tests, lines) in open {
            tests.retain(|&test| test >= first);
            self.work.simulated += lines.len() * tests.len();
            self.work.reused += lines.len() * (suite - first - tests.len());
            if tests.is_empty() {
                lines.into_iter().for_each(|line| self.roster.set(line, self.ledger.close(line)));
                continue;
            }
            self.awaited += lines.len();
            for some in
                shards::of_judging(&lines, seconds * tests.len() as f64 / suite as f64, tests.len(), self.models)
            {
                let tests = tests.iter().map(|&test| test as u32).collect();
                tasks.push(Task { kind: Some(Kind::Judge(Shard { tests, ..self.shard(self.on_the_wire(some)?)? })) });
            }
        }
        if tasks.is_empty() { self.after_judging(context) } else { Ok(tasks) }
    }

    fn after_judging(&mut self, context: Context) -> io::Result<Vec<Task>> {
        match context.goal {
            Goal::Improvement(effort) if self.awaited == 0 && self.improving.is_none() => self.improve(effort, context),
            _ => Ok(Vec::new()),
        }
    }

    pub(crate) fn judged(&mut self, shard: &Shard, output: Output<&Blob>, context: Context) -> io::Result<Vec<Task>> {
        let lines = lines_of(shard);
        let verdicts = match output {
            Ok(blob) => {
                let verdicts: Vec<Verdicts> = context.blobs.get_json(blob)?;
                if let Some(ReuseKeys { oracle, tests, .. }) = &required(&self.prepared)?.reuse {
                    let memo = Memo {
                        mutants: lines.iter().map(|&line| self.roster.program(line).to_vec().into()).collect(),
                        tests: shard.tests.iter().map(|&test| tests[test as usize].clone().into()).collect(),
                        output: Some(blob.clone()),
                        attached: verdicts.iter().flat_map(|one| &one.traces).map(|(_, blob)| blob.clone()).collect(),
                    };
                    context.memory.keep(oracle, memo)?;
                }
                self.ledger.add(blob, &lines, &shard.tests, &verdicts);
                Ok(verdicts)
            }
            Err(crash) => Err(crash),
        };
        self.roster.update(&lines, verdicts, |line, _, verdicts| match verdicts.inconclusive {
            Some(reason) => State::SetAside(Status::Unjudged, reason),
            None => self.ledger.close(line),
        })?;
        self.awaited -= lines.len();
        self.after_judging(context)
    }

    /// Once all tasks are done.
    pub(crate) fn finish(&mut self, criterion: Criterion) {
        if let Some((retrial, prepared)) = self.retrial.take().zip(self.prepared.as_ref()) {
            let results = self.roster.results(&prepared.tests, criterion);
            self.retried = Some(retrial.results(&self.roster, &results, &self.entry.ignore));
        }
        self.problems.extend(self.roster.losses());
        self.roster.dismiss_guests();
    }

    /// Of the memos of the describe or the assemble tasks.
    fn key(&self, stage: &str) -> Option<String> {
        Some(format!("{stage} {}", self.prepared.as_ref()?.reuse.as_ref()?.compilation))
    }

    fn read_and_keep<T: serde::de::DeserializeOwned>(
        &self,
        stage: &str,
        shard: &Shard,
        output: Output<&Blob>,
        context: Context,
    ) -> io::Result<Output<T>> {
        if let (Ok(blob), Some(key)) = (&output, self.key(stage)) {
            context.memory.keep(&key, shards::memo(&shard.mutants, blob))?;
        }
        output.map_or_else(|crash| Ok(Err(crash)), |blob| context.blobs.get_json(blob).map(Ok))
    }

    /// In the order of [`ModelRun::listings`].
    pub fn all_mutants(&self) -> io::Result<Shard> {
        self.shard(self.on_the_wire(&Vec::from_iter(0..self.roster.lines.len()))?)
    }

    fn on_the_wire(&self, lines: &[usize]) -> io::Result<Vec<wire::Mutant>> {
        let inputs = required(&self.inputs)?;
        let mutant = |&index: &usize| {
            let change = match &self.roster.lines[index].candidate.change {
                Change::Edit(edit) => Some(wire::mutant::Change::Edit(serde_json::to_string(edit)?)),
                Change::File(name) => {
                    inputs.listed_models.iter().find(|file| file.name == *name).cloned().map(wire::mutant::Change::File)
                }
            };
            Ok(wire::Mutant { index: index as u32, change })
        };
        lines.iter().map(mutant).collect()
    }

    fn shard(&self, mutants: Vec<wire::Mutant>) -> io::Result<Shard> {
        let (subject, suite) = (required(&self.inputs)?.subject.clone(), required(&self.prepared)?.suite.clone());
        Ok(Shard { subject, suite: Some(suite), mutants, ..Shard::default() })
    }
}

fn lines_of(shard: &Shard) -> Vec<usize> {
    shard.mutants.iter().map(|mutant| mutant.index as usize).collect()
}

fn take_description(candidate: &mut Candidate, mutation: Option<Mutation>) {
    // Only a proposal of a language model has not been described yet.
    if let Some(mutation) = mutation.filter(|_| candidate.probability.is_some()) {
        let Mutant { model, generator, name, operator, .. } = mem::take(&mut candidate.mutant);
        candidate.mutant = Mutant::new(&model, &generator, name, &mutation);
        // An edit does not tell which part of a value it changes.
        if !operator.is_empty() {
            candidate.mutant.operator = operator;
        }
    }
}

/// Described as far as it can be without the model. Its assemble task describes it in full, unless that crashes.
fn proposed(named: Mutant, property: &Property, value: &str, probability: f64) -> Candidate {
    let edit = property.edit(value);
    let (Target::Sid(place) | Target::Path(place)) = edit.block();
    let mutant = Mutant { id: mutant_id(&format!("{edit:?}")), location: place.clone(), new: value.into(), ..named };
    Candidate { mutant, change: Change::Edit(edit), listed_id: None, probability: Some(probability) }
}
