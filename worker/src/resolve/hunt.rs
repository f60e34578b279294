//! Search-based generation of a test that kills one mutant.

use std::{io, slice};

use mutagrid_campaign::{Criterion, Freedom, Kills, Reading, Search};
use mutagrid_engine::{Guide, Program, Stimulus, compare};
use mutagrid_proto::{Blobs, Mutant};

use crate::judge::{can_afford, trials};
use crate::subject::Bench;

/// The tests of one round of the search.
const GENERATION: usize = 32;

pub(super) struct Hunt<'a> {
    pub bench: &'a Bench,
    pub blobs: &'a dyn Blobs,
    pub criterion: Criterion,
    pub mutant: &'a Mutant,
    pub program: &'a Program,
}

impl Hunt<'_> {
    /// The first test that kills it, and on which the original runs to its end.
    pub(super) fn first_kill(&self, tests: &[Stimulus]) -> io::Result<Option<usize>> {
        Ok(self.attempt(tests)?.0)
    }

    /// Also gives costs for each test: the mutant's fitness, where a requirement holds on the original and moves.
    fn attempt(&self, tests: &[Stimulus]) -> io::Result<(Option<usize>, Vec<Vec<f64>>)> {
        let Hunt { bench, criterion, program, .. } = *self;
        if tests.is_empty() || !can_afford(&bench.program, program) {
            return Ok((None, vec![Vec::new(); tests.len()]));
        }
        let runs = compare(&bench.program, &[program], tests, bench.tolerance(), bench.original.engine);
        let kills = Kills::of(&runs.original, &runs.mutants[0], bench.tolerance());
        for &test in kills.killed_by[criterion].iter().filter(|&&test| runs.original[test].is_ok()) {
            let (mutants, programs) = (slice::from_ref(self.mutant), slice::from_ref(program));
            let again = trials(bench, mutants, programs, &tests[test..=test], self.blobs)?;
            if again.iter().all(|trial| trial.inconclusive.is_empty() && !trial.kills.killed_by[criterion].is_empty()) {
                return Ok((Some(test), Vec::new()));
            }
        }
        let costs = runs.original.iter().zip(&runs.mutants[0]).map(|(original, verdict)| {
            let (before, after) = (Reading::all(original), Reading::all(&verdict.outcome));
            let cost = |position: usize| match before.get(position).zip(after.get(position)) {
                Some((a, b)) if criterion == Criterion::Fitness => -f64::abs(a.fitness - b.fitness),
                Some((&Reading { holds: true, fitness }, b)) if fitness != b.fitness => b.fitness,
                _ => f64::INFINITY,
            };
            (0..bench.original.entry.requirements.names().len()).map(cost).collect()
        });
        Ok((None, costs.collect()))
    }

    pub(super) fn search(
        &self,
        freedom: &Freedom,
        guide: Option<Guide>,
        budget: usize,
    ) -> io::Result<Option<Stimulus>> {
        let thresholds = guide.as_ref().map(|guide| guide.thresholds.clone()).unwrap_or_default();
        let label = format!("{:?}", self.program.fingerprint());
        let Some(mut search) = Search::new(freedom, thresholds, self.bench.original.settings.seed, &label) else {
            return Ok(None);
        };
        for spent in (0..budget).step_by(GENERATION) {
            let tests = search.propose(GENERATION.min(budget - spent));
            let nearness = guide.as_ref().map(|guide| guide.measure(&tests));
            // The guide has seen whether outputs differ, so only such tests need an ordinary run.
            let sieve = nearness.as_ref().filter(|_| self.criterion == Criterion::Output);
            let may_kill = |&test: &usize| sieve.is_none_or(|all| all[test].may_kill);
            let mut promising = Vec::from_iter((0..tests.len()).filter(may_kill).map(|test| tests[test].clone()));
            let (kill, fitness) = self.attempt(&promising)?;
            if let Some(position) = kill {
                return Ok(Some(promising.swap_remove(position)));
            }
            let fitness = if sieve.is_some() { vec![Vec::new(); tests.len()] } else { fitness };
            let mut nearness = nearness.into_iter().flatten().map(|one| one.costs);
            search.learn(fitness.into_iter().map(|costs| [costs, nearness.next().unwrap_or_default()].concat()));
        }
        Ok(None)
    }
}
