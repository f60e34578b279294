//! What generated tests vary: the domains, fitted to a model's inputs and parameters.

use mutagrid_engine::Type;
use mutagrid_formalism::Compiled;

use super::{Domain, Shape, TestPlan, Values};
use crate::error::suggest;

/// An assumed range reaches this far from 0, or this many times a coarser type's resolution.
const ASSUMED_REACH: f64 = 10.0;

impl Domain {
    pub const DEFAULT_POINTS: usize = 5;
    pub const MOST_POINTS: usize = 10_000;

    pub(super) fn covers(&self, input: &str) -> bool {
        input.strip_prefix(&self.name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.']))
    }
}

/// The name of the vector that an element belongs to.
fn base(input: &str) -> &str {
    input.rsplit_once('[').filter(|_| input.ends_with(']')).map_or(input, |(base, _)| base)
}

pub(super) fn check_names(domains: &[Domain], inputs: &[String]) -> Result<(), String> {
    let Some(Domain { name, .. }) = domains.iter().find(|domain| !inputs.iter().any(|input| domain.covers(input)))
    else {
        return Ok(());
    };
    let mut ports: Vec<&str> = inputs.iter().map(|input| base(input)).collect();
    ports.dedup();
    Err(format!("there is a domain for `{name}`, but no such input; {}", suggest(name, ports)))
}

/// A domain whose values are all of its type.
pub(super) struct Variable {
    pub domain: Domain,
    ty: Type,
}

pub(super) struct Space {
    pub inputs: Vec<Variable>,
    pub parameters: Vec<Variable>,
}

impl Space {
    /// Given the number of `steps`, an input with no domain gets a value at each.
    pub(super) fn new(
        plan: &TestPlan,
        compiled: &Compiled,
        steps: Option<usize>,
        assumptions: &mut Vec<String>,
    ) -> Result<Space, String> {
        let (mut inputs, points) =
            (Vec::new(), steps.map_or(Domain::DEFAULT_POINTS, |all| all.min(Domain::MOST_POINTS)));
        let mut assumed: Vec<(Vec<&str>, Values)> = Vec::new();
        for (position, input) in compiled.program.inputs().iter().enumerate() {
            let declared = plan.inputs.iter().filter(|domain| domain.covers(&input.name)).max_by_key(|d| d.name.len());
            let limits = compiled.input_limits.get(position).copied().unwrap_or_default();
            let domain =
                declared.cloned().unwrap_or_else(|| Domain { points, ..assume(&input.name, input.ty, limits) });
            // A step-by-step input that may take all the values of its type leaves nothing to assume.
            let is_exact = steps.is_some() && limits.0.and(limits.1).is_some();
            let variable = Variable::new(domain, input.ty)?;
            let values = &variable.domain.values;
            match assumed.last_mut() {
                _ if declared.is_some() || is_exact => {}
                Some((names, same)) if same == values && base(names[0]) == base(&input.name) => names.push(&input.name),
                _ => assumed.push((vec![&input.name], values.clone())),
            }
            inputs.push(variable);
        }
        assumptions.extend(assumed.iter().map(|(names, values)| describe(names, values, points)));
        let parameters = compiled.program.parameters().iter().map(|parameter| {
            let declared = plan.parameters.iter().find(|domain| domain.name == parameter.name);
            let missing = || format!("`{}` has no domain; give it one under [models.parameters]", parameter.name);
            Variable::new(Domain { points: 1, ..declared.ok_or_else(missing)?.clone() }, parameter.ty)
        });
        Ok(Space { inputs, parameters: parameters.collect::<Result<_, _>>()? })
    }
}

/// What generated tests give an input that has no domain.
pub struct AssumedDomain {
    pub domain: Domain,
    pub ty: Type,
    /// How many of its two ends the model declares.
    pub declared_limits: usize,
}

impl AssumedDomain {
    /// For all the inputs. The elements of a vector share one where they are alike.
    pub fn all(compiled: &Compiled) -> Vec<AssumedDomain> {
        let each = compiled.program.inputs().iter().enumerate().map(|(position, input)| {
            let limits = compiled.input_limits.get(position).copied().unwrap_or_default();
            let declared_limits = [limits.0, limits.1].iter().flatten().filter(|limit| limit.is_finite()).count();
            AssumedDomain { domain: assume(&input.name, input.ty, limits), ty: input.ty, declared_limits }
        });
        let mut all = Vec::new();
        for port in Vec::from_iter(each).chunk_by(|a, b| base(&a.domain.name) == base(&b.domain.name)) {
            let is_uniform = port.len() > 1 && port.iter().all(|one| one.domain.values == port[0].domain.values);
            for one in if is_uniform { &port[..1] } else { port } {
                let name = if is_uniform { base(&one.domain.name) } else { &one.domain.name };
                all.push(AssumedDomain { domain: Domain { name: name.into(), ..one.domain.clone() }, ..*one });
            }
        }
        all
    }
}

fn assume(name: &str, ty: Type, (least, greatest): (Option<f64>, Option<f64>)) -> Domain {
    let reach = ASSUMED_REACH * ty.resolution().unwrap_or(1.0).max(1.0);
    let (low, high) = match (least.filter(|limit| limit.is_finite()), greatest.filter(|limit| limit.is_finite())) {
        (Some(low), Some(high)) => (low, high),
        (Some(low), None) => (low, low.max(0.0) + reach.max(low)),
        (None, Some(high)) => (high.min(0.0) - reach.max(-high), high),
        (None, None) => (-reach, reach),
    };
    let values = Values::Range(low.max(ty.range().0), high.min(ty.range().1));
    Domain { name: name.into(), values, points: Domain::DEFAULT_POINTS, shape: Shape::Constant }
}

fn describe(names: &[&str], values: &Values, points: usize) -> String {
    let subject = match names {
        [first, .., last] => format!("The inputs `{first}` to `{last}` have"),
        _ => format!("The input `{}` has", names.concat()),
    };
    let values = match values {
        Values::Range(low, high) => format!("range = [{low}, {high}]"),
        Values::Set(values) => format!("values = {values:?}"),
    };
    format!("{subject} no domain under [models.inputs]; assumed {{ {values}, points = {points} }}.")
}

impl Variable {
    fn new(mut domain: Domain, ty: Type) -> Result<Self, String> {
        let (name, (least, greatest)) = (&domain.name, ty.range());
        let misfit = |what: String| Err(format!("`{name}` is of type {ty}, which has no {what}; change its domain"));
        let named = match &domain.values {
            Values::Range(low, high) => &[*low, *high][..],
            Values::Set(values) => values,
        };
        let is_off_grid = |value: f64| ty.resolution().is_some_and(|step| (value / step).fract() != 0.0);
        let is_set = matches!(domain.values, Values::Set(_));
        if let Some(value) = named.iter().find(|&&v| v < least || v > greatest || is_set && is_off_grid(v)) {
            return misfit(format!("value {value}"));
        }
        if let Values::Range(low, high) = domain.values {
            // Adding 0 turns -0 into 0.
            let inward = |step: f64| ((low / step).ceil() * step + 0.0, (high / step).floor() * step + 0.0);
            let (first, last) = ty.resolution().map_or((low, high), inward);
            if first > last {
                return misfit(format!("value from {low} to {high}"));
            }
            domain.values = Values::Range(first, last);
        }
        Ok(Variable { domain, ty })
    }

    /// The value at `unit`, from 0 up to 1; and its coordinate, which for a set is its position.
    pub(super) fn at(&self, unit: f64) -> (f64, f64) {
        match self.domain.values {
            Values::Set(ref values) => {
                let position = (unit * values.len() as f64).floor();
                (self.fit(values.get(position as usize).copied().unwrap_or_default()), position)
            }
            Values::Range(low, high) if low == high => (self.fit(low), 0.0),
            Values::Range(low, high) => match self.ty.resolution() {
                None => (self.between(low, high, unit), unit),
                Some(step) => {
                    let steps = (high - low) / step;
                    let taken = (unit * (steps + 1.0)).floor().min(steps);
                    (low + taken * step, taken / steps)
                }
            },
        }
    }

    pub(super) fn has(&self, value: f64) -> bool {
        match &self.domain.values {
            Values::Range(low, high) => (*low..=*high).contains(&value) && self.fit(value) == value,
            Values::Set(values) => values.contains(&value),
        }
    }

    pub(super) fn between(&self, from: f64, to: f64, fraction: f64) -> f64 {
        self.fit((from * (1.0 - fraction) + to * fraction).max(from.min(to)).min(from.max(to)))
    }

    pub(super) fn fit(&self, value: f64) -> f64 {
        match self.ty.resolution() {
            Some(step) => (value / step).round() * step + 0.0,
            None if self.ty == Type::Single => f64::from(value as f32),
            None => value,
        }
    }
}
