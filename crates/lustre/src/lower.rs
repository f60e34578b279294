//! Writes the flows of a graph as step-program code. Beside its value each has a flaw, which is 0 if it has none.

use mutagrid_engine::{Builder, Op, Value};

use crate::graph::{Flaw, Flow, Graph, Id, Reach};

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub value: Value,
    pub flaw: Value,
}

const SOUND: Sample = Sample { value: Value::ZERO, flaw: Value::ZERO };

/// The flaws that a flow can have, a bit each.
#[derive(Clone, Copy, Default, PartialEq)]
struct Risk {
    at_first: u8,
    later: u8,
}

impl Flaw {
    fn bit(self) -> u8 {
        1 << self as u8
    }

    pub(crate) fn code(self) -> f64 {
        f64::from(self as u8)
    }
}

pub(crate) struct Lowered {
    samples: Vec<Sample>,
    risks: Vec<Risk>,
    /// For each memory, in the order in which they were made: its value at the next step.
    pub next: Vec<Value>,
}

impl Lowered {
    pub(crate) fn sample(&self, id: Id) -> Sample {
        self.samples[id]
    }

    pub(crate) fn has(&self, b: &mut Builder, id: Id, flaw: Flaw) -> Value {
        let Risk { at_first, later } = self.risks[id];
        if (at_first | later) & flaw.bit() == 0 { Value::ZERO } else { b.eq(self.samples[id].flaw, flaw.code()) }
    }

    /// Whether an assertion is broken. Nil breaks none, since it says nothing of the inputs.
    pub(crate) fn is_broken(&self, b: &mut Builder, id: Id) -> Value {
        let Sample { value, flaw } = self.samples[id];
        let (is_false, is_undefined) = (b.not(value), b.gt(flaw, Flaw::Nil.code()));
        b.select(flaw, is_undefined, is_false)
    }
}

/// What a memory takes for the next step.
enum Source {
    Value(Id),
    Flaw(Id),
    False,
}

/// Writes all that `roots` need. `remember` makes a memory with an initial value, and gives its present one.
pub(crate) fn lower(
    graph: &Graph,
    roots: impl IntoIterator<Item = Id>,
    inputs: &[Value],
    b: &mut Builder,
    mut remember: impl FnMut(&mut Builder, f64) -> Value,
) -> Lowered {
    let order = graph.order(roots, Reach::Past).expect("causality has been checked");
    let (risks, mut samples) = (risks(graph, &order), vec![SOUND; graph.flows.len()]);
    let (is_first, mut sources) = (remember(b, 1.0), vec![Source::False]);
    for &id in &order {
        b.enter(graph.keys[id]);
        graph.locations[id].iter().for_each(|location| b.label(|| location.to_string()));
        let Sample { value, flaw } = match graph.flows[id] {
            Flow::Input(position) => Sample { value: inputs[position], ..SOUND },
            Flow::Pre { next, initial } => {
                sources.push(Source::Value(next));
                let value = remember(b, initial.unwrap_or(0.0));
                if risks[id].later == 0 {
                    // The code of nil is 1.
                    Sample { value, flaw: is_first }
                } else {
                    sources.push(Source::Flaw(next));
                    Sample { value, flaw: remember(b, if initial.is_some() { 0.0 } else { Flaw::Nil.code() }) }
                }
            }
            Flow::Arrow(start, then) => {
                let flaw = |id: Id, risk: u8| if risk == 0 { Value::ZERO } else { samples[id].flaw };
                let flaw = b.select(is_first, flaw(start, risks[start].at_first), flaw(then, risks[then].later));
                Sample { value: b.select(is_first, samples[start].value, samples[then].value), flaw }
            }
            flow => compute(b, flow, &samples),
        };
        samples[id] = Sample { value, flaw: if risks[id] == Risk::default() { Value::ZERO } else { flaw } };
    }
    let next = sources.into_iter().map(|source| match source {
        Source::Value(id) => samples[id].value,
        Source::Flaw(id) => samples[id].flaw,
        Source::False => Value::ZERO,
    });
    Lowered { next: next.collect(), samples, risks }
}

fn worse(b: &mut Builder, one: Value, other: Value) -> Value {
    match (one, other) {
        _ if other == Value::ZERO || one == other => one,
        _ if one == Value::ZERO => other,
        _ => b.max(one, other),
    }
}

/// `flaw` if there is one, and else `otherwise`.
fn first_of(b: &mut Builder, flaw: Value, otherwise: Value) -> Value {
    if otherwise == Value::ZERO { flaw } else { b.select(flaw, flaw, otherwise) }
}

/// A flow that needs no memory.
fn compute(b: &mut Builder, flow: Flow, samples: &[Sample]) -> Sample {
    match flow {
        Flow::Const(number) => Sample { value: number.into(), ..SOUND },
        Flow::Alias(other) => samples[other],
        Flow::Apply(op, x, y) => {
            let (x, y) = (samples[x], samples[y]);
            Sample { value: b.binary(op, x.value, y.value), flaw: worse(b, x.flaw, y.flaw) }
        }
        Flow::Junction(op, x, y) => {
            let (x, y) = (samples[x], samples[y]);
            let mut flaw = worse(b, x.flaw, y.flaw);
            for (side, other) in [(x, y), (y, x)] {
                if other.flaw != Value::ZERO {
                    let is_decisive = b.eq(side.value, op == Op::Or);
                    let decides = b.select(side.flaw, 0.0, is_decisive);
                    flaw = b.select(decides, 0.0, flaw);
                }
            }
            Sample { value: b.binary(op, x.value, y.value), flaw }
        }
        Flow::If(test, then, otherwise) => {
            let (test, then, otherwise) = (samples[test], samples[then], samples[otherwise]);
            let of_branch = b.select(test.value, then.flaw, otherwise.flaw);
            Sample { value: b.select(test.value, then.value, otherwise.value), flaw: first_of(b, test.flaw, of_branch) }
        }
        Flow::Guard { value, is_flawed, flaw } => {
            let (value, test) = (samples[value], samples[is_flawed]);
            let (inherited, own) = (worse(b, value.flaw, test.flaw), b.select(test.value, flaw.code(), 0.0));
            Sample { value: value.value, flaw: first_of(b, inherited, own) }
        }
        Flow::Input(_) | Flow::Open | Flow::Arrow(..) | Flow::Pre { .. } => unreachable!("{flow:?} is not computed"),
    }
}

/// By flow. Most flows of most programs can have no flaw, and so need no code for one.
fn risks(graph: &Graph, order: &[Id]) -> Vec<Risk> {
    let mut readers = vec![Vec::new(); graph.flows.len()];
    for &id in order {
        let remembered = if let Flow::Pre { next, .. } = graph.flows[id] { Some(next) } else { None };
        graph.flows[id].operands().chain(remembered).for_each(|operand| readers[operand].push(id));
    }
    let (mut risks, mut pending) =
        (vec![Risk::default(); graph.flows.len()], Vec::from_iter(order.iter().rev().copied()));
    while let Some(id) = pending.pop() {
        let risk = match graph.flows[id] {
            Flow::Arrow(start, then) => Risk { at_first: risks[start].at_first, later: risks[then].later },
            Flow::Pre { next, initial } => Risk {
                at_first: initial.map_or(Flaw::Nil.bit(), |_| 0),
                later: risks[next].at_first | risks[next].later,
            },
            flow => {
                let own = if let Flow::Guard { flaw, .. } = flow { flaw.bit() } else { 0 };
                flow.operands().fold(Risk { at_first: own, later: own }, |risk, operand| Risk {
                    at_first: risk.at_first | risks[operand].at_first,
                    later: risk.later | risks[operand].later,
                })
            }
        };
        if std::mem::replace(&mut risks[id], risk) != risk {
            pending.extend(&readers[id]);
        }
    }
    risks
}
