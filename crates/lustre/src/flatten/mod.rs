//! Inlines the nodes that a main node calls into one graph, and checks names, types, clocks and causality on the way.

mod arithmetic;
mod declaration;
mod expression;
mod node;
mod structure;
mod temporal;

use mutagrid_formalism::Code;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::clocks::{BASE, Clock, ClockId, Clocks};
use crate::graph::{Flow, Graph, Id, Reach};
use crate::problem::{Problem, Result, Span, fail};
use crate::program::{Names, Program};
use crate::syntax::{Expr, Name, Node};
use crate::types::Type;

/// Flows, and scalars that expressions hand on.
const MAX_WORK: usize = 4_000_000;
/// Of expressions, through all the nodes and constants that they name.
const MAX_DEPTH: usize = 4000;
const MAX_PROBLEMS: usize = 100;

/// A value over time. A tuple is a list of these.
#[derive(Clone, Debug)]
pub(crate) struct Stream {
    pub ty: Type,
    pub clock: ClockId,
    pub scalars: Vec<Id>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Constant,
    Input,
    Equation,
}

/// The names of one instance of a node.
#[derive(Default)]
struct Scope<'a> {
    is_function: bool,
    base: ClockId,
    names: FxHashMap<&'a str, (Stream, Origin)>,
}

/// An assertion or a property of one instance.
pub(crate) struct Claim {
    pub name: String,
    pub holds: Id,
    /// Whether its clock ticks.
    pub applies: Id,
}

/// A variable of the main node.
pub(crate) struct Signal {
    pub name: String,
    pub stream: Stream,
    pub is_present: Id,
}

#[derive(Default)]
pub(crate) struct Flat {
    pub graph: Graph,
    /// The inputs first, whose scalars are numbered in this order.
    pub signals: Vec<Signal>,
    /// Each is named by a phrase.
    pub assertions: Vec<Claim>,
    /// Each is named by its location.
    pub properties: Vec<Claim>,
    /// For each further expression that was given.
    pub premises: Vec<Id>,
    /// Of each expression that is no tuple, and of each variable by the span of its declared name.
    pub types: FxHashMap<Span, Type>,
    /// What it does on which dialects differ, in a sentence each.
    pub choices: Vec<&'static str>,
}

struct Flattener<'a> {
    names: &'a Names<'a>,
    flat: Flat,
    clocks: Clocks,
    /// None while it is being worked out.
    constants: FxHashMap<&'a str, Option<Result<Stream>>>,
    types: FxHashMap<&'a str, Option<Result<Type>>>,
    /// The nodes whose bodies are being read, outermost first.
    calls: Vec<&'a str>,
    checked: FxHashSet<&'a str>,
    /// The left side that defines each scalar.
    definitions: FxHashMap<Id, &'a Expr>,
    problems: Vec<Problem>,
    depth: usize,
    work: usize,
}

/// `premises` are Boolean expressions over the variables of `main`.
pub(crate) fn flatten<'a>(
    program: &'a Program,
    names: &'a Names<'a>,
    main: &'a Node,
    premises: &'a [Expr],
) -> Result<Flat, Vec<Problem>> {
    let mut used = Flattener::new(names);
    used.main(main, premises);
    used.conclude();
    let mut unused = Flattener { checked: std::mem::take(&mut used.checked), ..Flattener::new(names) };
    for node in program.nodes().rev() {
        if !unused.checked.contains(&*node.name.text) {
            unused.main(node, &[]);
        }
    }
    unused.conclude();
    // What mutagrid lacks is no obstacle in a node that does not run.
    let mut problems = used.problems;
    problems.extend(unused.problems.into_iter().filter(|problem| problem.code.is_rejection()));
    problems.sort_by_key(|problem| problem.span);
    problems.dedup();
    used.flat.types.extend(unused.flat.types);
    if problems.is_empty() { Ok(used.flat) } else { Err(problems) }
}

impl<'a> Flattener<'a> {
    fn new(names: &'a Names<'a>) -> Self {
        let (flat, clocks, constants, types, calls, checked, definitions, problems) = Default::default();
        Flattener { names, flat, clocks, constants, types, calls, checked, definitions, problems, depth: 0, work: 0 }
    }

    fn is_spent(&self) -> bool {
        self.work + self.flat.graph.flows.len() > MAX_WORK
    }

    fn note(&mut self, outcome: Result<()>) {
        let is_new = |problem: &Problem| self.problems.iter().all(|known| known.span != problem.span);
        let is_wanted = self.problems.len() < MAX_PROBLEMS && (self.problems.is_empty() || !self.is_spent());
        let problem = outcome.err().filter(|problem| is_wanted && is_new(problem));
        self.problems.extend(problem);
    }

    fn spend(&mut self, work: usize, span: Span) -> Result<()> {
        self.work = self.work.saturating_add(work).min(2 * MAX_WORK);
        let message =
            "with its calls and arrays expanded, the program is too large for mutagrid; choose a smaller `node`";
        if self.is_spent() { fail(Code::UnsupportedFeature, span, message) } else { Ok(()) }
    }

    fn nested<T>(&mut self, span: Span, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            let message = format!("expressions, calls and definitions are over {MAX_DEPTH} deep here; flatten them");
            return fail(Code::UnsupportedFeature, span, message);
        }
        self.spend(1, span)?;
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    /// A value that has whichever clock it needs.
    fn timeless(&mut self, scope: &Scope, ty: Type, scalars: Vec<Id>) -> Stream {
        Stream { ty, clock: self.clocks.add(Clock::Unknown { fallback: scope.base }), scalars }
    }

    fn synchronise(&mut self, a: ClockId, b: ClockId, span: Span) -> Result<()> {
        if self.clocks.unify(a, b, span) { Ok(()) } else { Err(clock_conflict(span)) }
    }

    /// Requires that `found` can stand where `wanted` does.
    fn fit(&mut self, wanted: &Stream, found: &Stream, span: Span) -> Result<()> {
        require(&wanted.ty, &found.ty, span)?;
        self.synchronise(wanted.clock, found.clock, span)
    }

    fn fit_all(&mut self, wanted: &[Stream], found: &[Stream], span: Span) -> Result<()> {
        count(wanted.len(), found.len(), span)?;
        wanted.iter().zip(found).try_for_each(|(wanted, found)| self.fit(wanted, found, span))
    }

    fn ticks(&mut self, clock: ClockId) -> Id {
        self.clocks.timed(&mut self.flat.graph, Flow::Open, clock)
    }

    /// The checks that need the whole graph.
    fn conclude(&mut self) {
        if !self.problems.is_empty() {
            return;
        }
        self.clocks.settle(&mut self.flat.graph);
        let graph = &self.flat.graph;
        if let Err(cycle) = graph.order(0..graph.flows.len(), Reach::Present) {
            let mut targets = Vec::from_iter(cycle.iter().filter_map(|id| self.definitions.get(id)));
            targets.dedup_by_key(|target| target.span);
            let names = Vec::from_iter(targets.iter().filter_map(|target| target.root()));
            let (own, others) = names.split_first().unwrap_or((&"a clock", &[]));
            let others = Vec::from_iter(others.iter().take(8).map(|name| format!("`{name}`"))).join(", ");
            let way = if others.is_empty() { others } else { format!(" (through {others})") };
            let message = format!("`{own}` depends on its own present value{way}; put a `pre` in the cycle");
            let span = targets.first().map_or_else(Span::default, |target| target.span);
            return self.problems.push(Problem { code: Code::InvalidStructure, span, message });
        }
        let mismatch = self.clocks.pairs.iter().find(|(a, b, _)| a != b && graph.source(*a) != graph.source(*b));
        self.problems.extend(mismatch.map(|(.., span)| clock_conflict(*span)));
    }
}

impl Scope<'_> {
    /// That of the declarations outside all nodes.
    fn global() -> Self {
        Scope { is_function: true, base: BASE, names: FxHashMap::default() }
    }
}

fn clock_conflict(span: Span) -> Problem {
    let message = "this is on another clock than its context; sample with `when`, or hold with `current`".into();
    Problem { code: Code::SampleTimeConflict, span, message }
}

fn require(wanted: &Type, found: &Type, span: Span) -> Result<()> {
    if wanted == found {
        return Ok(());
    }
    let remedy = if wanted.is_number() && found.is_number() { "convert it with `real` or `int`" } else { "correct it" };
    fail(Code::TypeConflict, span, format!("this is of type `{found}` where `{wanted}` is needed; {remedy}"))
}

fn count(wanted: usize, found: usize, span: Span) -> Result<()> {
    let message = || format!("the number of values is {found} where it must be {wanted}; make the two agree");
    if wanted == found { Ok(()) } else { fail(Code::DimensionConflict, span, message()) }
}

fn undefined<'n, T>(what: &str, name: &Name, known: impl IntoIterator<Item = &'n str>) -> Result<T> {
    let remedy = crate::problem::suggest(&name.text, known, "declare it");
    fail(Code::UndefinedVariable, name.span, format!("there is no {what} `{}`; {remedy}", name.text))
}
