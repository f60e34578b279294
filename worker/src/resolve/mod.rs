//! The resolve task: prove each survivor equivalent, find a test that kills it, or say why neither worked.

mod hunt;
mod words;

use std::io;

use mutagrid_campaign::{Criterion, Finding, Freedom, Resolution, Suite, Test};
use mutagrid_engine::{Contrast, Exhaustion, Fate, Guard, Guide, Program, Prover, Stimulus};
use mutagrid_formalism::{Edit, Environment, Settings};
use mutagrid_proto::mutant::Change;
use mutagrid_proto::payload::{Effort, Resolved};
use mutagrid_proto::{Blobs, Mutant, Shard, required};

use crate::judge::rebuild;
use crate::subject::Bench;
use hunt::Hunt;

/// What a method of proof may execute, for each test of the budget.
const STATEMENTS_PER_TEST: u64 = 600_000;

struct Resolver<'a> {
    bench: &'a Bench,
    blobs: &'a dyn Blobs,
    effort: Effort,
    /// With labels.
    original: &'a Program,
    freedom: &'a Freedom<'a>,
    environment: Option<&'a Environment>,
    /// For the declared domains, and for all values if those are more.
    provers: (Prover<'a>, Option<Prover<'a>>),
    /// What the search has found for earlier mutants, which are neighbours in the model.
    found: Vec<Stimulus>,
}

pub(crate) fn run(bench: &Bench, shard: &Shard, blobs: &dyn Blobs) -> io::Result<Vec<Resolved>> {
    let (original, effort) = (&bench.original, serde_json::from_str::<Effort>(&shard.effort)?);
    let settings = Settings { is_labelled: true, ..original.settings.clone() };
    let lost = || io::Error::other("a prepared model no longer compiles");
    let compiled = original.model.compile(&settings).map_err(|_| lost())?;
    let program = original.entry.requirements.monitor(compiled.program.clone()).map_err(|_| lost())?;
    let (plan, suite) = (&original.entry.tests, blobs.get_json::<Suite>(required(&shard.suite)?)?);
    let environment = original.model.environment(&settings, &plan.premises()).map_err(|_| lost())?;
    let freedom = match plan.freedom(&compiled, &suite, environment.as_ref()) {
        Ok(freedom) => freedom,
        Err(error) => return Ok(vec![open(Finding::Unexplained.into(), error.to_string()); shard.mutants.len()]),
    };
    let prover = |domains| Prover::new(&program, domains, u64::from(effort.budget) * STATEMENTS_PER_TEST);
    let provers =
        (prover(freedom.declared.clone()), (freedom.typed != freedom.declared).then(|| prover(freedom.typed.clone())));
    let environment = environment.as_ref().filter(|environment| !environment.constraints.is_empty());
    let mut resolver = Resolver {
        bench,
        blobs,
        effort,
        original: &program,
        freedom: &freedom,
        environment,
        provers,
        found: Vec::new(),
    };
    shard.mutants.iter().map(|mutant| resolver.resolve(mutant, &rebuild(bench, mutant, &settings, blobs)?)).collect()
}

fn open(resolution: Resolution, reason: String) -> Resolved {
    Resolved { resolution, reason, test: None }
}

impl Resolver<'_> {
    fn resolve(&mut self, mutant: &Mutant, program: &Program) -> io::Result<Resolved> {
        let (declared, typed) = &self.provers;
        let hunt = Hunt { bench: self.bench, blobs: self.blobs, criterion: self.effort.criterion, mutant, program };
        let proved = |reason| Ok(open(Finding::Proved.into(), reason));
        if let Some(proof) = declared.prove(program) {
            let general = typed.as_ref().map_or(Some(proof), |typed| typed.prove(program));
            return proved(words::proved(general.unwrap_or(proof), general.is_none()));
        }
        let exhaustion = self.exhaust(program);
        match &exhaustion {
            Exhaustion::Alike { states } => {
                return proved(words::exhausted(*states, typed.is_some(), self.environment.is_some()));
            }
            Exhaustion::Differs(test) => {
                if let Some(whole) = self.freedom.obedient(test.clone(), self.bench.original.settings.seed)
                    && whole.rows.starts_with(&test.rows)
                    && hunt.first_kill(std::slice::from_ref(&whole))?.is_some()
                {
                    let steps = test.times.len();
                    let resolution = Resolution { steps: Some(steps), ..Finding::ShortestTest.into() };
                    return Ok(Resolved { resolution, reason: words::shortest(steps), test: Some(whole.into()) });
                }
            }
            Exhaustion::Unkillable | Exhaustion::Unknown => {}
        }
        let examined = self.examine(mutant, program)?;
        let is_hopeless = exhaustion == Exhaustion::Unkillable && self.effort.criterion == Criterion::Output;
        let (fate, guide) = examined.unzip();
        if !is_hopeless {
            let test = match hunt.first_kill(&self.found)? {
                Some(position) => Some(self.found[position].clone()),
                None => hunt
                    .search(self.freedom, guide, self.effort.budget as usize)?
                    .inspect(|test| self.found.push(test.clone())),
            };
            if let Some(test) = test {
                return Ok(Resolved {
                    test: Some(Test::from(test)),
                    ..open(Finding::SearchedTest.into(), words::SEARCHED.into())
                });
            }
        }
        let (resolution, reason) = words::explain(fate, is_hopeless);
        Ok(open(resolution, reason))
    }

    fn exhaust(&self, program: &Program) -> Exhaustion {
        let exhaust = |guard| self.provers.0.exhaust(program, self.bench.tolerance(), guard);
        let Some(environment) = self.environment else { return exhaust(None) };
        let step = |state: &[f64], row: &[f64]| {
            Some(environment.step(state, row)).filter(|step| step.broken.is_empty()).map(|step| step.next)
        };
        // Setting up its run costs more than the run.
        let size = 100 + 4 * environment.transition.size();
        self.provers.0.exhaust(
            program,
            self.bench.tolerance(),
            Some(&Guard { initial: &environment.initial, step: &step, size }),
        )
    }

    fn examine(&self, mutant: &Mutant, program: &Program) -> io::Result<Option<(Fate, Guide)>> {
        let original = &self.bench.original;
        let edit = match required(&mutant.change)? {
            Change::Edit(json) => Some(serde_json::from_str::<Edit>(json)?),
            Change::File(_) => None,
        };
        let location = edit.filter(Edit::is_within_its_block).and_then(|edit| original.model.describe(&edit).ok());
        // A chart's elements are located below it.
        let is_edited = |label: &str| {
            let rest = location.as_ref().and_then(|mutation| mutation.location.strip_prefix(label));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        Ok(Contrast::new(self.original, program, original.engine)
            .map(|pair| pair.examine(&self.bench.tests, &is_edited)))
    }
}
