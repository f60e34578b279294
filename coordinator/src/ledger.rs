//! The verdicts of one model, pieced together from judgements of some mutants on some tests: earlier ones and its own.

use std::collections::{BTreeMap, HashMap};
use std::io;

use mutagrid_campaign::{Excerpt, KeepTraces, Kills, Reading, Status};
use mutagrid_proto::payload::{Fingerprint, Judged, ReuseKeys, Verdicts};
use mutagrid_proto::{Blob, Blobs, Memo, required};

use crate::memory::Context;
use crate::roster::State;

/// What the runs of a mutant showed, besides its kills.
#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    /// By test.
    pub readings: Vec<Vec<Reading>>,
    /// With the position of its test.
    pub excerpt: Option<(usize, Excerpt)>,
}

/// The output of a judge task.
struct Part {
    output: Blob,
    /// For each of its mutants, the line that it counts for.
    lines: Vec<Option<usize>>,
    /// For each of its tests, the positions in the suite of the tests that equal it.
    positions: Vec<Vec<usize>>,
}

#[derive(Default)]
pub(crate) struct Ledger {
    parts: Vec<Part>,
    /// By line, until all its tests are in.
    kills: HashMap<usize, Kills>,
    /// By line, until it is closed: why an earlier campaign came to no verdict on these tests.
    inconclusive: HashMap<usize, String>,
    /// By line and test.
    pub traces: BTreeMap<(usize, usize), Blob>,
}

/// Lines, by the tests that they have yet to be judged on.
pub(crate) type Open = BTreeMap<Vec<usize>, Vec<usize>>;

impl Ledger {
    /// Takes in what earlier campaigns found for these lines and their programs.
    pub(crate) fn recall(
        &mut self,
        programs: &[(usize, Fingerprint)],
        keys: &ReuseKeys,
        keep_traces: KeepTraces,
        context: Context,
    ) -> io::Result<Open> {
        let lines: HashMap<&[u8], usize> = programs.iter().map(|(line, program)| (&program[..], *line)).collect();
        let mut suite: HashMap<&[u8], Vec<usize>> = HashMap::new();
        keys.tests.iter().enumerate().for_each(|(at, test)| suite.entry(test.as_bytes()).or_default().push(at));
        let mut known: HashMap<usize, Vec<bool>> = HashMap::new();
        for recalled in context.recall(Some(&keys.oracle))? {
            let Memo { mutants, tests, output, .. } = &recalled.memo;
            let positions = Vec::from_iter(tests.iter().map(|test| suite.get(&test[..]).cloned().unwrap_or_default()));
            let is_news = |line: &usize| {
                positions.iter().flatten().any(|&test| known.get(line).is_none_or(|is_known| !is_known[test]))
            };
            let mut lines = Vec::from_iter(mutants.iter().map(|one| lines.get(&one[..]).copied().filter(is_news)));
            if lines.iter().all(Option::is_none) {
                continue;
            }
            let Some(verdicts) = context.output::<Vec<Verdicts>>(&keys.oracle, &recalled)? else { continue };
            for (line, verdicts) in lines.iter_mut().zip(&verdicts) {
                if let Some(reason) = &verdicts.inconclusive {
                    // In another suite, another test may be the first that comes to no verdict, or none.
                    let is_same_suite = tests.iter().map(|test| &test[..]).eq(keys.tests.iter().map(String::as_bytes));
                    self.inconclusive.extend(line.take().filter(|_| is_same_suite).map(|line| (line, reason.clone())));
                }
                if let Some(line) = *line {
                    self.absorb(line, verdicts, &positions);
                    let is_known = known.entry(line).or_insert_with(|| vec![false; keys.tests.len()]);
                    positions.iter().flatten().for_each(|&test| is_known[test] = true);
                }
            }
            self.parts.push(Part { output: required(output)?.clone(), lines, positions });
        }
        let mut open = Open::new();
        for &(line, _) in programs {
            if self.inconclusive.contains_key(&line) {
                open.entry(Vec::new()).or_default().push(line);
                continue;
            }
            // The test that killed first may have left the suite, or moved.
            let first = self.kills.get(&line).and_then(Kills::first).filter(|_| keep_traces == KeepTraces::FirstKill);
            let untraced = first.filter(|&test| !self.traces.contains_key(&(line, test)));
            let is_open = |&test: &usize| known.get(&line).is_none_or(|all| !all[test]) || untraced == Some(test);
            open.entry((0..keys.tests.len()).filter(is_open).collect()).or_default().push(line);
        }
        Ok(open)
    }

    /// Takes in the output of a task of this campaign.
    pub(crate) fn add(&mut self, output: &Blob, lines: &[usize], tests: &[u32], verdicts: &[Verdicts]) {
        let positions = Vec::from_iter(tests.iter().map(|&test| vec![test as usize]));
        lines.iter().zip(verdicts).for_each(|(&line, verdicts)| self.absorb(line, verdicts, &positions));
        self.parts.push(Part { output: output.clone(), lines: lines.iter().copied().map(Some).collect(), positions });
    }

    fn absorb(&mut self, line: usize, verdicts: &Verdicts, positions: &[Vec<usize>]) {
        self.kills.entry(line).or_default().absorb(&verdicts.kills, positions);
        for (test, trace) in &verdicts.traces {
            self.traces.extend(positions.get(*test).into_iter().flatten().map(|&at| ((line, at), trace.clone())));
        }
    }

    /// For a line that has more tests to come.
    pub(crate) fn reopen(&mut self, line: usize, kills: Kills) {
        self.kills.insert(line, kills);
    }

    /// Once the line has been judged on all tests.
    pub(crate) fn close(&mut self, line: usize) -> State {
        let kills = self.kills.remove(&line).unwrap_or_default();
        self.inconclusive.remove(&line).map_or(State::Judged(kills), |reason| State::SetAside(Status::Unjudged, reason))
    }

    /// By line. It is read only now, since a whole campaign's would not fit in memory.
    pub(crate) fn evidence(&self, tests: usize, blobs: &dyn Blobs) -> io::Result<HashMap<usize, Evidence>> {
        let mut all: HashMap<usize, Evidence> = HashMap::new();
        for Part { output, lines, positions } in &self.parts {
            let first_place = |test: &usize| positions.get(*test)?.first().copied();
            for (line, judged) in lines.iter().zip(blobs.get_json::<Vec<Judged>>(output)?) {
                let Some(line) = line else { continue };
                let evidence = all.entry(*line).or_default();
                evidence.readings.resize(tests, Vec::new());
                for (places, readings) in positions.iter().zip(judged.readings) {
                    places.iter().for_each(|&test| evidence.readings[test].clone_from(&readings));
                }
                let excerpt = judged.kills.killed_by.output.first().and_then(first_place).zip(judged.excerpt);
                evidence.excerpt = evidence.excerpt.take().into_iter().chain(excerpt).min_by_key(|(test, _)| *test);
            }
        }
        Ok(all)
    }
}
