//! What a new test may feed a model, and what a proof has to cover.

use mutagrid_engine::{Allowed, Clock, Domains, Input, Stimulus, Type};
use mutagrid_formalism::{Compiled, Environment};

use super::domain::{Space, Variable};
use super::obey::Mender;
use super::{Domain, Shape, Suite, Test, TestPlan, Values};
use crate::Error;
use crate::random::Random;

/// A range of whole numbers up to this size is finite enough to try them all.
const MOST_LISTED: f64 = 256.0;

pub struct Freedom<'a> {
    pub(super) space: Space,
    pub(super) clock: Clock,
    environment: Option<&'a Environment>,
    inputs: &'a [Input],
    /// What the campaign and the model declare. Nothing that was only assumed narrows it.
    pub declared: Domains,
    /// What the types alone allow.
    pub typed: Domains,
}

impl TestPlan {
    /// Where it has tables and no domain, new tests keep within the values that `suite` has.
    pub fn freedom<'a>(
        &self,
        compiled: &'a Compiled,
        suite: &Suite,
        environment: Option<&'a Environment>,
    ) -> Result<Freedom<'a>, Error> {
        let (program, mut plan) = (&compiled.program, self.clone());
        let is_declared = |domains: &[Domain], name: &str| domains.iter().any(|domain| domain.covers(name));
        let limits = |position: usize| compiled.input_limits.get(position).and_then(|(low, high)| low.zip(*high));
        for (at, input) in program.inputs().iter().enumerate().filter(|_| !self.files.is_empty()) {
            if !is_declared(&self.inputs, &input.name) && limits(at).is_none() && input.ty != Type::Boolean {
                let values = suite.tests.iter().flat_map(|test| test.rows.iter().skip(at).step_by(suite.inputs.len()));
                plan.inputs.extend(spanned(input, values));
            }
        }
        for (at, parameter) in program.parameters().iter().enumerate() {
            if !is_declared(&self.parameters, &parameter.name) {
                plan.parameters.extend(spanned(parameter, suite.tests.iter().map(|test| &test.parameters[at])));
            }
        }
        let steps = environment.map(|_| program.clock().samples() as usize);
        let space =
            Space::new(&plan, compiled, steps, &mut Vec::new()).map_err(|message| Error::new("tests", message))?;

        let by_type =
            |input: &Input| if input.ty == Type::Boolean { Allowed::OneOf(vec![0.0, 1.0]) } else { Allowed::Any };
        let allowed = |input, variable, is_declared| if is_declared { listed(input, variable) } else { by_type(input) };
        let inputs = program.inputs().iter().zip(&space.inputs).enumerate().map(|(at, (input, variable))| {
            let has_limits = limits(at).is_some_and(|(low, high)| low.is_finite() && high.is_finite());
            allowed(input, variable, has_limits || is_declared(&self.inputs, &input.name))
        });
        let parameters = program.parameters().iter().zip(&space.parameters);
        let parameters =
            parameters.map(|(one, variable)| allowed(one, variable, is_declared(&self.parameters, &one.name)));
        let declared = Domains { inputs: inputs.collect(), parameters: parameters.collect() };
        let [inputs, parameters] =
            [program.inputs(), program.parameters()].map(|all| all.iter().map(by_type).collect());
        let (clock, typed) = (program.clock(), Domains { inputs, parameters });
        Ok(Freedom { space, clock, environment, inputs: program.inputs(), declared, typed })
    }
}

fn spanned<'a>(input: &Input, values: impl Iterator<Item = &'a f64>) -> Option<Domain> {
    let mut values = Vec::from_iter(values.copied().filter(|value| value.is_finite()));
    values.sort_by(f64::total_cmp);
    values.dedup();
    let (least, greatest) = input.ty.range();
    let values = match values[..] {
        [0.0, 1.0] => Values::Set(values),
        _ => Values::Range(values.first()?.clamp(least, greatest), values.last()?.clamp(least, greatest)),
    };
    Some(Domain { name: input.name.clone(), values, points: Domain::DEFAULT_POINTS, shape: Shape::Constant })
}

fn listed(input: &Input, variable: &Variable) -> Allowed {
    match (&variable.domain.values, input.ty.resolution()) {
        (Values::Set(values), _) => Allowed::OneOf(values.iter().map(|&value| variable.fit(value)).collect()),
        (&Values::Range(low, high), _) if low == high => Allowed::OneOf(vec![variable.fit(low)]),
        (&Values::Range(low, high), Some(step)) if (high - low) / step < MOST_LISTED => {
            Allowed::OneOf((0..=((high - low) / step) as u32).map(|n| low + f64::from(n) * step).collect())
        }
        (&Values::Range(low, high), _) => Allowed::Between(variable.fit(low).min(low), variable.fit(high).max(high)),
    }
}

impl Freedom<'_> {
    /// The test, changed as little as it takes to obey the model's environment up to the end of a run.
    pub fn obedient(&self, test: Stimulus, seed: u64) -> Option<Stimulus> {
        let Some(environment) = self.environment.filter(|one| !one.constraints.is_empty()) else { return Some(test) };
        let steps = self.clock.samples() as usize;
        let mender = Mender::new(&TestPlan::default(), self.inputs, &self.space, environment, steps).ok()?;
        mender.mend(test.into(), Random::new(seed, &["obey"])).ok().map(Stimulus::from)
    }
}

impl From<Test> for Stimulus {
    fn from(Test { times, rows, parameters, .. }: Test) -> Self {
        Stimulus { times, rows, parameters }
    }
}

/// It has no name, and no row that repeats the one before.
impl From<Stimulus> for Test {
    fn from(Stimulus { times, rows, parameters }: Stimulus) -> Self {
        let width = rows.len().checked_div(times.len()).unwrap_or(0);
        let mut timed = Vec::from_iter(times.into_iter().zip(rows.chunks(width.max(1))));
        timed.dedup_by(|(_, row), (_, before)| row.iter().map(|n| n.to_bits()).eq(before.iter().map(|n| n.to_bits())));
        let (times, rows): (_, Vec<_>) = timed.into_iter().unzip();
        Test { name: String::new(), times, rows: rows.concat(), parameters }
    }
}
