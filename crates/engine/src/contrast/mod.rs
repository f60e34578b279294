//! Where the difference between a mutant and its original arises and is lost, and how near a test takes it to an output.

mod graph;
mod joint;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::{Action, Name, Stmt};
use crate::{Engine, Op, Program, Role, Stimulus, Tolerance, Value, compare};
use graph::{Direction, Graph};
use joint::{Gauge, join};

/// The statements that a search watches after the place where the difference is lost, and the comparisons before them.
const WATCHED: usize = 24;
const GAPS: usize = 16;

/// What some tests do with a mutant's edit. A place is known if the programs were built with labels.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    NeverExecuted(Option<Arc<str>>),
    ChangesNoValue,
    /// Of the places that got another value, the nearest to an output.
    Masked(Option<Arc<str>>),
    /// The name of the column, and whether it is observed.
    ReachesColumn(String, bool),
}

pub struct Contrast {
    original: Program,
    mutant: Program,
    engine: Engine,
}

/// Says how near tests come to killing one mutant.
pub struct Guide {
    joint: Program,
    gauges: Vec<Gauge>,
    engine: Engine,
    /// What the comparisons near the edit compare with.
    pub thresholds: Vec<f64>,
}

/// How one test did.
pub struct Nearness {
    /// An observed column differed, or a run failed.
    pub may_kill: bool,
    /// Lower is nearer. The first are about the statements nearest to the edit.
    pub costs: Vec<f64>,
}

/// What a statement does, in terms that are the same in both programs.
fn signature(program: &Program, action: &Action) -> Vec<u64> {
    let value = |value: &Value| match value {
        Value::Const(number) => [0, number.to_bits()],
        Value::Reg(reg) => [program.registers[reg.index()].name, program.registers[reg.index()].initial.to_bits()],
    };
    let mut words = Vec::from_iter(action.operands().iter().chain(&action.target().map(Value::from)).flat_map(value));
    match action {
        Action::Assign { op, .. } => words.push(*op as u64),
        Action::Load { array, .. } => {
            words.extend(program.arrays[array.0 as usize].initial.iter().map(|n| n.to_bits()))
        }
        Action::Call(function) => words.push(program.functions[function.0 as usize].name),
        Action::Exit(depth) => words.push((*depth).into()),
        _ => {}
    }
    words
}

/// How the statements of the two programs correspond.
struct Alignment<'a> {
    graph: Graph<'a>,
    /// By statement of the mutant: whether the original has one of its name, and if so, whether that does the same.
    is_same: Vec<Option<bool>>,
    /// The names of those that the edit changed, or failing those, added or removed.
    edited: Vec<Name>,
    /// Whether the first of those in each place has run. Later ones may differ only because their names have moved.
    runs: Vec<Gauge>,
}

impl Contrast {
    /// None unless the two have one clock and the same columns.
    pub fn new(original: &Program, mutant: &Program, engine: Engine) -> Option<Self> {
        original.has_the_frame_of(mutant).then(|| Contrast {
            original: original.unmonitored(),
            mutant: mutant.unmonitored(),
            engine,
        })
    }

    fn align(&self) -> Alignment<'_> {
        let (graph, originals) = (Graph::of(&self.mutant), Graph::of(&self.original).statements);
        let mut by_name: FxHashMap<Name, (&Stmt, bool)> =
            originals.iter().rev().map(|stmt| (stmt.name, (*stmt, false))).collect();
        let is_same = Vec::from_iter(graph.statements.iter().map(|own| {
            let (other, is_matched) = by_name.get_mut(&own.name)?;
            *is_matched = true;
            let is_alike = other.action.operands().len() == own.action.operands().len();
            is_alike.then(|| signature(&self.original, &other.action) == signature(&self.mutant, &own.action))
        }));
        let named = |wanted| {
            graph.statements.iter().zip(&is_same).filter(move |(_, is)| **is == wanted).map(|(stmt, _)| stmt.name)
        };
        let mut edited = Vec::from_iter(named(Some(false)));
        if edited.is_empty() {
            edited.extend(named(None).chain(originals.iter().map(|stmt| stmt.name).filter(|name| !by_name[name].1)));
        }
        let mut places = FxHashSet::default();
        let place =
            |name: Name| self.mutant.place_of(name).or(self.original.place_of(name)).map_or(name, |(place, _)| *place);
        let run = |&name: &Name| {
            Gauge::Run(name, by_name.get(&name).map_or([false, true], |(_, is_matched)| [true, *is_matched]))
        };
        let runs = edited.iter().filter(|&&name| places.insert(place(name))).map(run).collect();
        Alignment { graph, is_same, edited, runs }
    }

    /// `is_edited` tells the labels of the block that the edit is in. Also gives a guide that starts where the
    /// difference is lost.
    pub fn examine(&self, tests: &[Stimulus], is_edited: &dyn Fn(&str) -> bool) -> (Fate, Guide) {
        let Alignment { graph, is_same, edited, runs } = self.align();
        let is_changed = |&node: &usize| edited.contains(&graph.statements[node].name);
        let changed = Vec::from_iter((0..is_same.len()).filter(|&node| is_same[node] != Some(true)).filter(is_changed));
        let observed = self.mutant.observed().filter_map(|column| Some(graph.register(column.value.reg()?)));
        let ends =
            (0..is_same.len()).filter(|&node| matches!(graph.statements[node].action, Action::Fail(_) | Action::Stop));
        let mut by_nearness = graph.reach(observed, Direction::Backward);
        by_nearness.extend(graph.reach(ends, Direction::Backward));
        let operands = |node: usize| {
            (0..is_same[node].map_or(0, |_| graph.statements[node].action.operands().len())).map(move |at| (node, at))
        };
        let mut is_open = vec![changed.is_empty(); is_same.len()];
        graph.reach(changed.clone(), Direction::Forward).into_iter().for_each(|node| is_open[node] = true);
        by_nearness.retain(|&node| std::mem::take(&mut is_open[node]));
        let can_differ = |&(node, at): &(usize, usize)| {
            is_same[node] == Some(false) || graph.statements[node].action.operands()[at].reg().is_some()
        };
        let watched = Vec::from_iter(by_nearness.into_iter().flat_map(operands).filter(can_differ));

        let gauge = |&(node, at): &(usize, usize)| Gauge::Operand(graph.statements[node].name, at);
        let columns = || (0..self.mutant.columns.len()).map(Gauge::Column);
        let gauges = Vec::from_iter(columns().chain(watched.iter().map(gauge)).chain(runs));
        let outcomes =
            compare(&join(&self.original, &self.mutant, &gauges), &[], tests, Tolerance::default(), self.engine)
                .original;
        let shows =
            Vec::from_iter((0..gauges.len()).map(|at| outcomes.iter().flatten().any(|results| results[at] > 0.0)));
        let (in_columns, rest) = shows.split_at(self.mutant.columns.len());
        let (in_operands, runs) = rest.split_at(watched.len());
        let label = |name: Name| self.mutant.label(name).or_else(|| self.original.label(name));
        // Within the edited block, operands differ by the edit itself. There, only a variable counts.
        let counts = |&(node, at): &(usize, usize)| {
            let Stmt { name, action } = graph.statements[node];
            let is_variable =
                action.operands()[at].reg().is_some_and(|reg| !self.mutant.registers[reg.index()].scratch);
            is_variable && is_same[node] == Some(true) || label(*name).is_some_and(|label| !is_edited(&label))
        };
        let differing = || watched.iter().zip(in_operands).filter(|(_, shows)| **shows).map(|(watch, _)| watch);
        let reached = self.mutant.columns.iter().zip(in_columns).filter(|(_, shows)| **shows).map(|(column, _)| column);
        let fate =
            match (reached.min_by_key(|column| column.role != Role::Observed), differing().find(|watch| counts(watch)))
            {
                (Some(column), _) => Fate::ReachesColumn(column.name.clone(), column.role == Role::Observed),
                (None, Some(&(node, _))) => Fate::Masked(label(graph.statements[node].name)),
                (None, None) if !runs.is_empty() && !runs.contains(&true) => {
                    Fate::NeverExecuted(edited.iter().find_map(|&name| label(name)))
                }
                (None, None) => Fate::ChangesNoValue,
            };

        let frontier =
            differing().map(|(node, _)| *node).take(WATCHED / 4).chain(changed.iter().copied().take(WATCHED / 4));
        let mut ahead = graph.reach(frontier, Direction::Forward);
        ahead.truncate(WATCHED);
        let is_comparison = |stmt: &&Stmt| {
            matches!(stmt.action, Action::Assign { op: Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Min | Op::Max, .. })
        };
        let behind =
            graph.reach(ahead.iter().copied(), Direction::Backward).into_iter().map(|node| graph.statements[node]);
        let comparisons = Vec::from_iter(behind.filter(is_comparison).take(GAPS));
        let mut gauges =
            Vec::from_iter(ahead.into_iter().flat_map(operands).filter(can_differ).map(|watch| gauge(&watch)));
        gauges.extend(
            columns().zip(&self.mutant.columns).filter(|(_, one)| one.role == Role::Observed).map(|(gauge, _)| gauge),
        );
        gauges.extend(comparisons.iter().flat_map(|stmt| [Gauge::GapApart(stmt.name), Gauge::Gap(stmt.name)]));
        let thresholds =
            comparisons.iter().flat_map(|stmt| stmt.action.operands()).filter_map(|value| value.constant()).collect();
        (fate, Guide { joint: join(&self.original, &self.mutant, &gauges), gauges, engine: self.engine, thresholds })
    }
}

impl Guide {
    pub fn measure(&self, tests: &[Stimulus]) -> Vec<Nearness> {
        let outcomes = compare(&self.joint, &[], tests, Tolerance::default(), self.engine).original;
        let nearness = |results: Vec<f64>| {
            let readings = || self.gauges.iter().zip(&results);
            let cost = |(gauge, &result): (&Gauge, &f64)| {
                if matches!(gauge, Gauge::Gap(_) | Gauge::GapApart(_)) { result } else { -result }
            };
            let may_kill = readings().any(|(gauge, &result)| matches!(gauge, Gauge::Column(_)) && result > 0.0);
            Nearness { may_kill, costs: readings().map(cost).collect() }
        };
        let failed = |_| Nearness { may_kill: true, costs: vec![f64::INFINITY; self.gauges.len()] };
        outcomes.into_iter().map(|outcome| outcome.map_or_else(failed, nearness)).collect()
    }
}
