//! The assertions of a program and the premises of a campaign, as one step of a state machine.

use mutagrid_engine::{Builder, Clock, Op, Phases, Role, Solver, Type};
use mutagrid_formalism::{Code, Constraint, Diagnostic, Environment, Premises, Settings};
use rustc_hash::FxHashSet;

use crate::compile::inputs;
use crate::flatten::{Flat, flatten};
use crate::graph::{Flow, Graph, Id, Reach};
use crate::lower::lower;
use crate::parser;
use crate::problem::Problem;
use crate::program::{Names, Program, located};

pub(crate) fn environment(
    program: &Program,
    settings: &Settings,
    premises: &Premises,
) -> Result<Environment, Vec<Diagnostic>> {
    let names = Names::of(program).map_err(|problem| vec![problem])?;
    let main = program.main_node(settings.node.as_deref()).map_err(|problem| vec![problem])?;
    // Each premise counts as a further file.
    let texts = Vec::from_iter(premises.assumed.iter().chain(&premises.conditions));
    let diagnose = |problem: Problem| match problem.span.file.checked_sub(program.files.len()) {
        Some(position) => {
            let (place, text) = texts[position];
            Diagnostic { code: Code::BadRequest, ..located(place, text, problem) }
        }
        None => program.diagnose(problem),
    };
    let parsed = texts.iter().zip(program.files.len()..).map(|((_, text), file)| parser::expression(text, file));
    let parsed: Vec<_> = parsed.collect::<Result<_, _>>().map_err(|problem| vec![diagnose(problem)])?;
    let flat = flatten(program, &names, main, &parsed).map_err(|all| Vec::from_iter(all.into_iter().map(diagnose)))?;
    let Flat { mut graph, signals, assertions, premises: flows, .. } = flat;
    let (assumed, conditions) = flows.split_at(premises.assumed.len());
    if let Some((_, (place, _))) =
        conditions.iter().zip(&premises.conditions).find(|(id, _)| !read_by(&graph, **id).is_empty())
    {
        let message = "this reads an input's present value, which is yet to be drawn; put it under a `pre`";
        return Err(vec![Diagnostic::new(Code::BadRequest, message).at(place)]);
    }

    let mut claims = Vec::from_iter(assertions.iter().map(|claim| (claim.name.clone(), claim.implied(&mut graph))));
    claims
        .extend(premises.assumed.iter().zip(assumed).map(|((_, text), &id)| (format!("the assumption `{text}`"), id)));
    let (mut constraints, mut parts) = (Vec::new(), Vec::new());
    for (name, whole) in claims {
        for part in conjuncts(&graph, whole) {
            constraints.push(Constraint { name: name.clone(), inputs: read_by(&graph, part) });
            parts.push(part);
        }
    }

    let (mut b, mut initial) = (Builder::default(), Vec::new());
    let supplied = Vec::from_iter(inputs(&signals, main).into_iter().map(|(name, _)| b.input(name, Type::Double)));
    let remember = |b: &mut Builder, value: f64| {
        initial.push(value);
        b.input(format!("state {}", initial.len()), Type::Double)
    };
    let lowered = lower(&graph, parts.iter().chain(conditions).copied(), &supplied, &mut b, remember);
    let mut columns = Vec::from_iter(parts.iter().map(|&part| lowered.is_broken(&mut b, part)));
    columns.extend(conditions.iter().map(|&id| lowered.sample(id)).map(|holds| b.select(holds.flaw, 0.0, holds.value)));
    for (number, &value) in columns.iter().chain(&lowered.next).enumerate() {
        b.column(number.to_string(), Role::Observed, value);
    }
    let output = b.suspend();
    b.schedule(Phases { output, ..Phases::default() }, Solver::Ode1, Clock::default());
    Ok(Environment { constraints, initial, transition: b.finish() })
}

/// A search can mend these one at a time.
fn conjuncts(graph: &Graph, whole: Id) -> Vec<Id> {
    let (mut parts, mut pending, mut seen) = (Vec::new(), vec![whole], FxHashSet::default());
    while let Some(id) = pending.pop().map(|id| graph.source(id)) {
        match graph.flows[id] {
            _ if !seen.insert(id) => {}
            Flow::Junction(Op::And, a, b) => pending.extend([b, a]),
            _ => parts.push(id),
        }
    }
    parts
}

/// The inputs whose present values a flow depends on.
fn read_by(graph: &Graph, id: Id) -> Vec<usize> {
    let read = graph.order([id], Reach::Present).expect("causality has been checked").into_iter();
    read.filter_map(|id| if let Flow::Input(position) = graph.flows[id] { Some(position) } else { None }).collect()
}
