//! The mutants of one model in their stable order, and what is known of each.

use std::collections::{HashMap, HashSet};
use std::io;

use mutagrid_campaign::{Change, Criterion, IgnoreRule, Kills, Mutant, MutantListing, MutantResult, Status, mutant_id};
use mutagrid_proto::payload::{Candidate, Fingerprint};

use crate::plan::Output;

pub(crate) enum State {
    Proposed,
    Compiled(Fingerprint),
    Judged(Kills),
    SetAside(Status, String),
    /// Its task crashed, even with no other mutant in it.
    Lost(String),
}

pub(crate) struct Line {
    pub candidate: Candidate,
    state: State,
    /// The earlier line that stands for this one.
    pub duplicate_of: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Roster {
    pub lines: Vec<Line>,
    /// So many lines at the end are judged for a baseline. They change nothing about the others.
    guests: usize,
}

/// What makes two lines one mutant.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Program(Fingerprint),
    Id(String),
}

impl Line {
    fn new(candidate: Candidate) -> Self {
        Line { candidate, state: State::Proposed, duplicate_of: None }
    }
}

impl Roster {
    pub(crate) fn new(candidates: impl Iterator<Item = Candidate>) -> Self {
        Roster { lines: candidates.map(Line::new).collect(), guests: 0 }
    }

    pub(crate) fn own(&self) -> &[Line] {
        &self.lines[..self.lines.len() - self.guests]
    }

    /// Gives its line.
    pub(crate) fn add_guest(&mut self, location: &str, change: Change) -> usize {
        self.guests += 1;
        let name = format!("{} of the baseline", self.guests);
        let mutant = Mutant { id: name.clone(), name, location: location.into(), ..Mutant::default() };
        self.lines.push(Line::new(Candidate { mutant, change, listed_id: None, probability: None }));
        self.lines.len() - 1
    }

    pub(crate) fn dismiss_guests(&mut self) {
        self.lines.truncate(self.own().len());
        self.guests = 0;
    }

    pub(crate) fn mutants(&self) -> impl Iterator<Item = &Mutant> {
        self.lines.iter().map(|line| &line.candidate.mutant)
    }

    /// How many lines can be neither killed nor survive.
    pub(crate) fn unscored(&self) -> usize {
        self.lines.iter().filter(|line| self.state(line).set_aside().is_some()).count()
    }

    /// Takes in the output of a shard.
    pub(crate) fn update<T>(
        &mut self,
        lines: &[usize],
        output: Output<Vec<T>>,
        mut state: impl FnMut(usize, &mut Candidate, T) -> State,
    ) -> io::Result<()> {
        let misfit = || io::Error::new(io::ErrorKind::InvalidData, "a result does not fit its task");
        let mut output = output.map(Vec::into_iter);
        for &index in lines {
            let line = self.lines.get_mut(index).ok_or_else(misfit)?;
            line.state = match &mut output {
                Ok(items) => state(index, &mut line.candidate, items.next().ok_or_else(misfit)?),
                Err(crash) => State::Lost(crash.clone()),
            };
        }
        Ok(())
    }

    /// Once all are assembled: finds the duplicates, and gives each line of a generator an id of its own.
    pub(crate) fn settle(&mut self) {
        self.grant_listed_ids();
        let mut firsts = HashMap::new();
        let mut uses = HashMap::new();
        for (index, line) in self.lines.iter_mut().enumerate() {
            let mutant = &mut line.candidate.mutant;
            let likeness = match line.state {
                State::Compiled(fingerprint) => Likeness::Program(fingerprint),
                _ => Likeness::Id(mutant.id.clone()),
            };
            line.duplicate_of = Some(*firsts.entry(likeness).or_insert(index)).filter(|&first| first != index);
            let count = uses.entry((mutant.generator.clone(), mutant.id.clone())).and_modify(|n| *n += 1).or_insert(1);
            if *count > 1 {
                mutant.id = mutant_id(&format!("{} repeat {count}", mutant.id));
            }
        }
    }

    /// The analysis takes lines with one id for one mutant, so an id that another edit has is not granted.
    fn grant_listed_ids(&mut self) {
        let candidates = || self.lines.iter().map(|line| &line.candidate);
        let asked: HashSet<&String> = candidates().filter_map(|one| one.listed_id.as_ref()).collect();
        let holders = candidates().filter(|one| asked.contains(&one.mutant.id));
        let mut owners: HashMap<_, _> = holders.map(|one| (one.mutant.id.clone(), one.change.clone())).collect();
        for Line { candidate, .. } in &mut self.lines {
            if let Some(id) = candidate.listed_id.take()
                && *owners.entry(id.clone()).or_insert_with(|| candidate.change.clone()) == candidate.change
            {
                candidate.mutant.id = id;
            }
        }
    }

    /// Once settled: sets aside the mutants that a rule names, and gives the rules that name none.
    pub(crate) fn ignore(&mut self, rules: &[IgnoreRule]) -> Vec<IgnoreRule> {
        let (mut reasons, mut idle) = (HashMap::new(), Vec::new());
        let first = |index: usize| self.lines[index].duplicate_of.unwrap_or(index);
        let is_compiled = |&index: &usize| matches!(self.lines[first(index)].state, State::Compiled(_));
        for rule in rules {
            let matches = rule.matcher();
            let mut named =
                Vec::from_iter((0..self.own().len()).filter(|&at| matches(&self.lines[at].candidate.mutant)));
            idle.extend(named.is_empty().then(|| rule.clone()));
            if rule.covers_duplicates() {
                let programs: HashSet<usize> = named.into_iter().map(first).collect();
                named = (0..self.lines.len()).filter(|&index| programs.contains(&first(index))).collect();
            }
            for index in named.into_iter().filter(is_compiled) {
                reasons.entry(index).or_insert(&rule.reason);
            }
        }
        // A program's ignored lines and its other lines each need a first of their own.
        let (programs, mut firsts) = (Vec::from_iter((0..self.lines.len()).map(first)), HashMap::new());
        for (index, &program) in programs.iter().enumerate().filter(|_| !reasons.is_empty()) {
            let first = *firsts.entry((program, reasons.get(&index))).or_insert(index);
            self.lines[index].duplicate_of = Some(first).filter(|&first| first != index);
            if let Some(reason) = reasons.get(&index) {
                self.lines[index].state = State::SetAside(Status::Ignored, reason.to_string());
            }
        }
        idle
    }

    pub(crate) fn kills(&self, line: usize) -> Option<&Kills> {
        if let State::Judged(kills) = &self.lines[line].state { Some(kills) } else { None }
    }

    pub(crate) fn set(&mut self, line: usize, state: State) {
        self.lines[line].state = state;
    }

    /// The fingerprint of a line that waits to be judged.
    pub(crate) fn program(&self, line: usize) -> &[u8] {
        match self.lines.get(line).map(|line| &line.state) {
            Some(State::Compiled(fingerprint)) => fingerprint,
            _ => &[],
        }
    }

    /// The lines to judge. Neighbours in the model are together, since their programs share the most.
    pub(crate) fn distinct_by_place(&self) -> Vec<(usize, Fingerprint)> {
        let program = |(index, line): (usize, &Line)| match line.state {
            State::Compiled(fingerprint) if line.duplicate_of.is_none() => Some((index, fingerprint)),
            _ => None,
        };
        let mut distinct: Vec<_> = self.lines.iter().enumerate().filter_map(program).collect();
        distinct.sort_by_key(|(index, _)| &self.lines[*index].candidate.mutant.location);
        distinct
    }

    /// A duplicate has the state of the line that stands for it.
    pub(crate) fn state<'a>(&'a self, line: &'a Line) -> &'a State {
        line.duplicate_of.map_or(&line.state, |first| &self.lines[first].state)
    }

    fn duplicate_id(&self, line: &Line) -> Option<String> {
        line.duplicate_of.map(|first| self.lines[first].candidate.mutant.id.clone())
    }

    pub(crate) fn losses(&self) -> impl Iterator<Item = String> {
        self.lines.iter().filter_map(|line| match &line.state {
            State::Lost(crash) => Some(format!("mutant `{}` is unjudged: {crash}", line.candidate.mutant.name)),
            _ => None,
        })
    }

    pub(crate) fn results(&self, tests: &[String], criterion: Criterion) -> Vec<MutantResult> {
        let tests: Vec<_> = tests.iter().map(|name| name.as_str().into()).collect();
        let result = |line: &Line| {
            let (mutant, state) = (line.candidate.mutant.clone(), self.state(line));
            let result = if let State::Judged(kills) = state {
                MutantResult::judged(mutant, kills, &tests, criterion)
            } else {
                let (status, reason) = state.set_aside().unwrap_or((Status::Unjudged, "it was not run".into()));
                MutantResult::set_aside(mutant, status, reason)
            };
            MutantResult { duplicate_of: self.duplicate_id(line), probability: line.candidate.probability, ..result }
        };
        self.lines.iter().map(result).collect()
    }

    pub(crate) fn listings(&self) -> impl Iterator<Item = MutantListing> {
        self.lines.iter().map(|line| {
            let Candidate { mutant, change, probability, .. } = &line.candidate;
            let (status, reason) = self.state(line).set_aside().unzip();
            let (edit, file) = match change.clone() {
                Change::Edit(edit) => (Some(edit), None),
                Change::File(file) => (None, Some(file)),
            };
            let (mutant, duplicate_of) = (mutant.clone(), self.duplicate_id(line));
            MutantListing { mutant, status, reason, duplicate_of, probability: *probability, edit, file }
        })
    }
}

impl State {
    fn set_aside(&self) -> Option<(Status, String)> {
        match self {
            State::SetAside(status, reason) => Some((*status, reason.clone())),
            State::Lost(crash) => Some((Status::Unjudged, crash.clone())),
            State::Proposed | State::Compiled(_) | State::Judged(_) => None,
        }
    }
}
