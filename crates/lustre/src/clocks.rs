//! Infers the clock of each flow by unification, and then turns clocks into conditions.
//!
//! A constant has whichever clock its context needs. Sampling leaves a flow as it is: only memories mind their clock.

use mutagrid_engine::Op;
use rustc_hash::FxHashMap;

use crate::graph::{Flow, Graph, Id};
use crate::problem::Span;

pub(crate) type ClockId = usize;

pub(crate) const BASE: ClockId = 0;
const MAX_SAMPLINGS: usize = 100;

#[derive(Clone, Copy)]
pub(crate) enum Clock {
    /// The main node's, or that of a node whose body is being read.
    Fixed,
    /// It is `fallback` if nothing says otherwise.
    Unknown {
        fallback: ClockId,
    },
    Same(ClockId),
    /// The steps of `parent` at which `variable` is `value`.
    On {
        parent: ClockId,
        variable: Id,
        value: f64,
    },
}

pub(crate) struct Clocks {
    all: Vec<Clock>,
    /// Variables that must turn out to be one, since clocks on them were unified at that place.
    pub pairs: Vec<(Id, Id, Span)>,
    /// The flows that wait for their clock: a `Pre`, an `Arrow`, or an `Open` one that tells when the clock ticks.
    waiting: Vec<(Id, ClockId)>,
}

impl Default for Clocks {
    fn default() -> Self {
        Clocks { all: vec![Clock::Fixed], pairs: Vec::new(), waiting: Vec::new() }
    }
}

impl Clocks {
    pub(crate) fn add(&mut self, clock: Clock) -> ClockId {
        self.all.push(clock);
        self.all.len() - 1
    }

    pub(crate) fn find(&self, mut id: ClockId) -> ClockId {
        while let Clock::Same(other) = self.all[id] {
            id = other;
        }
        id
    }

    /// The clock that it samples.
    pub(crate) fn parent(&self, id: ClockId) -> Option<ClockId> {
        if let Clock::On { parent, .. } = self.all[self.find(id)] { Some(self.find(parent)) } else { None }
    }

    /// The clock itself, and then the ever faster ones that it samples.
    fn chain(&self, id: ClockId) -> impl Iterator<Item = ClockId> {
        std::iter::successors(Some(self.find(id)), |&id| self.parent(id)).take(MAX_SAMPLINGS)
    }

    fn root(&self, id: ClockId) -> Option<ClockId> {
        self.chain(id).find(|&id| self.parent(id).is_none())
    }

    /// Whether `fast` is known to tick whenever `slow` does.
    pub(crate) fn covers(&self, fast: ClockId, slow: ClockId) -> bool {
        self.chain(slow).any(|id| id == self.find(fast))
    }

    /// Keeps the body of a node from deciding what its own clock is, until [`Clocks::release`].
    pub(crate) fn hold(&mut self, base: ClockId) -> Option<(ClockId, Clock)> {
        self.root(base).map(|root| (root, std::mem::replace(&mut self.all[root], Clock::Fixed)))
    }

    pub(crate) fn release(&mut self, held: Option<(ClockId, Clock)>) {
        held.into_iter().for_each(|(root, clock)| self.all[root] = clock);
    }

    /// Whether the two can be one clock, which they then are.
    pub(crate) fn unify(&mut self, a: ClockId, b: ClockId, span: Span) -> bool {
        let (a, b) = (self.find(a), self.find(b));
        let (older, newer) = (a.min(b), a.max(b));
        let (unknown, known) = match (self.all[older], self.all[newer]) {
            _ if a == b => return true,
            (_, Clock::Unknown { .. }) => (newer, older),
            (Clock::Unknown { .. }, _) => (older, newer),
            (Clock::On { parent, variable, value }, Clock::On { parent: other, variable: twin, value: same }) => {
                self.pairs.push((variable, twin, span));
                return value == same && self.root(a).is_some() && self.unify(parent, other, span);
            }
            _ => return false,
        };
        let is_sound = self.root(known).is_some_and(|root| root != unknown);
        if is_sound {
            self.all[unknown] = Clock::Same(known);
        }
        is_sound
    }

    /// Adds a flow that is to run on `clock`. [`Flow::Open`] gives whether that ticks.
    pub(crate) fn timed(&mut self, graph: &mut Graph, flow: Flow, clock: ClockId) -> Id {
        let id = graph.add(flow);
        self.waiting.push((id, clock));
        id
    }

    /// Once all clocks are unified.
    pub(crate) fn settle(&mut self, graph: &mut Graph) {
        let (mut ticks, mut firsts) = (FxHashMap::default(), FxHashMap::default());
        for (id, clock) in std::mem::take(&mut self.waiting) {
            graph.flows[id] = match (graph.flows[id], self.tick(graph, clock, &mut ticks)) {
                (Flow::Open, None) => Flow::Const(1.0),
                (flow, None) => flow,
                (Flow::Pre { next, initial }, Some(tick)) => {
                    Flow::Pre { next: graph.add(Flow::If(tick, next, id)), initial }
                }
                (Flow::Arrow(start, then), Some(tick)) => {
                    Flow::If(*firsts.entry(tick).or_insert_with(|| before_any(graph, tick)), start, then)
                }
                (_, Some(tick)) => Flow::Alias(tick),
            };
        }
    }

    /// None for a clock that always ticks.
    fn tick(&self, graph: &mut Graph, clock: ClockId, known: &mut FxHashMap<ClockId, Id>) -> Option<Id> {
        match self.all[clock] {
            Clock::Fixed => None,
            Clock::Same(other) | Clock::Unknown { fallback: other } => self.tick(graph, other, known),
            Clock::On { parent, variable, value } => known.get(&clock).copied().or_else(|| {
                let own = graph.with_number(Op::Eq, variable, value);
                let tick = self.tick(graph, parent, known).map_or(own, |outer| graph.apply(Op::And, outer, own));
                known.insert(clock, tick);
                Some(tick)
            }),
        }
    }
}

/// Whether `tick` has been false at all earlier steps.
fn before_any(graph: &mut Graph, tick: Id) -> Id {
    let (memory, is_idle) = (graph.add(Flow::Open), graph.not(tick));
    graph.flows[memory] = Flow::Pre { next: graph.apply(Op::And, memory, is_idle), initial: Some(1.0) };
    memory
}
