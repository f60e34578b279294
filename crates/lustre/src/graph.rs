//! A program without nodes, clocks or structured values: a graph of scalar flows.

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use mutagrid_engine::{Op, Type};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) type Id = usize;

/// Why a flow has no value at a step. That is an error only where it is observed, since Lustre computes both branches
/// of an `if`. Of two, the later one counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flaw {
    Nil = 1,
    DivisionByZero,
    BadIndex,
    /// The program gives it a value, which a double cannot hold.
    TooLarge,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Flow {
    Const(f64),
    Input(usize),
    /// A variable that has no equation yet.
    Open,
    Alias(Id),
    Apply(Op, Id, Id),
    /// `And` or `Or`, where an operand that decides the result makes up for a flaw of the other.
    Junction(Op, Id, Id),
    If(Id, Id, Id),
    /// The one at the first step, and then the other.
    Arrow(Id, Id),
    /// What `next` was at the step before. At the first step it is `initial`, or nil.
    Pre {
        next: Id,
        initial: Option<f64>,
    },
    /// `value`, unless `is_flawed`.
    Guard {
        value: Id,
        is_flawed: Id,
        flaw: Flaw,
    },
}

impl Flow {
    /// Those whose present values it reads.
    pub(crate) fn operands(self) -> impl Iterator<Item = Id> {
        let all = match self {
            Flow::Const(_) | Flow::Input(_) | Flow::Open | Flow::Pre { .. } => [None; 3],
            Flow::Alias(a) => [Some(a), None, None],
            Flow::Apply(_, a, b) | Flow::Junction(_, a, b) | Flow::Arrow(a, b) => [Some(a), Some(b), None],
            Flow::Guard { value, is_flawed, .. } => [Some(value), Some(is_flawed), None],
            Flow::If(a, b, c) => [Some(a), Some(b), Some(c)],
        };
        all.into_iter().flatten()
    }
}

/// How far a search of the graph goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Present,
    Past,
}

#[derive(Default)]
pub(crate) struct Graph {
    pub flows: Vec<Flow>,
    /// By flow: a name that an edit of another equation leaves alone, by which the engine aligns mutants.
    pub keys: Vec<u64>,
    key: u64,
    /// By flow: the equation that it is for.
    pub locations: Vec<Option<Rc<str>>>,
    /// That of the flows that follow.
    pub location: Option<Rc<str>>,
}

impl Graph {
    /// Names the flows that follow after `place`, within the present place. Gives that, for [`Graph::leave`].
    pub(crate) fn enter(&mut self, place: impl Hash) -> u64 {
        let key = FxBuildHasher.hash_one((self.key, place));
        std::mem::replace(&mut self.key, key)
    }

    pub(crate) fn leave(&mut self, outer: u64) {
        self.key = outer;
    }

    pub(crate) fn add(&mut self, flow: Flow) -> Id {
        self.key = self.key.wrapping_add(1);
        self.keys.push(self.key);
        self.locations.push(self.location.clone());
        self.flows.push(flow);
        self.flows.len() - 1
    }

    pub(crate) fn number(&mut self, value: f64) -> Id {
        self.add(Flow::Const(value))
    }

    pub(crate) fn constant(&self, id: Id) -> Option<f64> {
        if let Flow::Const(value) = self.flows[id] { Some(value) } else { None }
    }

    /// Only operations on constants alone are folded, so no dependency is lost before causality is checked.
    pub(crate) fn apply(&mut self, op: Op, a: Id, b: Id) -> Id {
        self.add(match (self.constant(a), self.constant(b)) {
            (Some(a), Some(b)) => Flow::Const(op.eval(a, b, 0.0)),
            _ if matches!(op, Op::And | Op::Or) => Flow::Junction(op, a, b),
            _ => Flow::Apply(op, a, b),
        })
    }

    pub(crate) fn with_number(&mut self, op: Op, a: Id, b: f64) -> Id {
        let b = self.number(b);
        self.apply(op, a, b)
    }

    pub(crate) fn unary(&mut self, op: Op, a: Id) -> Id {
        self.with_number(op, a, 0.0)
    }

    pub(crate) fn not(&mut self, a: Id) -> Id {
        self.with_number(Op::Eq, a, 0.0)
    }

    /// `empty` if there are none.
    pub(crate) fn fold(&mut self, op: Op, all: Vec<Id>, empty: f64) -> Id {
        all.into_iter().reduce(|a, b| self.apply(op, a, b)).unwrap_or_else(|| self.number(empty))
    }

    pub(crate) fn choose(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        match [condition, then, otherwise].map(|id| self.constant(id)) {
            [Some(condition), Some(_), Some(_)] => [then, otherwise][usize::from(condition == 0.0)],
            _ => self.add(Flow::If(condition, then, otherwise)),
        }
    }

    pub(crate) fn guard(&mut self, value: Id, is_flawed: Id, flaw: Flaw) -> Id {
        if self.constant(is_flawed) == Some(0.0) { value } else { self.add(Flow::Guard { value, is_flawed, flaw }) }
    }

    /// A whole number, unless it is too large to be exact.
    pub(crate) fn exact(&mut self, whole: Id) -> Id {
        let size = self.unary(Op::Abs, whole);
        let fits = self.with_number(Op::Le, size, Type::WIDE_LIMIT);
        let is_lost = self.not(fits);
        self.guard(whole, is_lost, Flaw::TooLarge)
    }

    /// The flow that `id` is another name for. The graph must have no cycle.
    pub(crate) fn source(&self, mut id: Id) -> Id {
        while let Flow::Alias(other) = self.flows[id] {
            id = other;
        }
        id
    }

    /// All that `roots` read, each after the flows whose present values it needs; or else a cycle.
    pub(crate) fn order(&self, roots: impl IntoIterator<Item = Id>, reach: Reach) -> Result<Vec<Id>, Vec<Id>> {
        let mut roots = Vec::from_iter(roots);
        let (mut order, mut is_done, mut path) = (Vec::new(), FxHashMap::default(), Vec::new());
        let mut position = 0;
        while let Some(&root) = roots.get(position) {
            position += 1;
            let mut next = Some(root);
            loop {
                match next.map(|id| (id, is_done.get(&id))) {
                    Some((id, None)) => {
                        is_done.insert(id, false);
                        path.push((id, self.flows[id].operands()));
                    }
                    Some((id, Some(false))) => {
                        return Err(path.iter().map(|step| step.0).skip_while(|&on| on != id).collect());
                    }
                    Some((_, Some(true))) => {}
                    None => {
                        let Some((id, _)) = path.pop() else { break };
                        is_done.insert(id, true);
                        order.push(id);
                        if let (Flow::Pre { next, .. }, Reach::Past) = (self.flows[id], reach) {
                            roots.push(next);
                        }
                    }
                }
                next = path.last_mut().and_then(|(_, operands)| operands.next());
            }
        }
        Ok(order)
    }
}
