//! Where the difference between a mutant and its original arises and is lost, and how near a test takes it to an output.

mod align;
mod graph;
mod joint;

use std::sync::Arc;

use crate::program::{Action, Name, Stmt};
use crate::{Engine, Op, Program, Role, Stimulus, Tolerance, compare};
use align::{Alignment, Likeness};
use graph::Direction;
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

impl Contrast {
    /// None unless the two have one clock and the same columns.
    pub fn new(original: &Program, mutant: &Program, engine: Engine) -> Option<Self> {
        original.has_the_frame_of(mutant).then(|| Contrast {
            original: original.unmonitored(),
            mutant: mutant.unmonitored(),
            engine,
        })
    }

    /// `is_edited` tells the labels of the block that the edit is in. Also gives a guide that starts where the
    /// difference is lost.
    pub fn examine(&self, tests: &[Stimulus], is_edited: &dyn Fn(&str) -> bool) -> (Fate, Guide) {
        let Alignment { graph, likeness, edited, runs } = Alignment::of(&self.original, &self.mutant);
        let is_changed = |&node: &usize| edited.contains(&graph.statements[node].name);
        let changed =
            Vec::from_iter((0..likeness.len()).filter(|&node| likeness[node] != Likeness::Same).filter(is_changed));
        let observed = self.mutant.observed().filter_map(|column| Some(graph.register(column.value.reg()?)));
        let ends =
            (0..likeness.len()).filter(|&node| matches!(graph.statements[node].action, Action::Fail(_) | Action::Stop));
        let mut by_nearness = graph.reach(observed, Direction::Backward);
        by_nearness.extend(graph.reach(ends, Direction::Backward));
        let operands = |node: usize| {
            let count =
                if likeness[node].pairs_operands() { graph.statements[node].action.operands().len() } else { 0 };
            (0..count).map(move |at| (node, at))
        };
        let mut is_open = vec![changed.is_empty(); likeness.len()];
        graph.reach(changed.clone(), Direction::Forward).into_iter().for_each(|node| is_open[node] = true);
        by_nearness.retain(|&node| std::mem::take(&mut is_open[node]));
        let can_differ = |&(node, at): &(usize, usize)| {
            likeness[node] != Likeness::Same || graph.statements[node].action.operands()[at].reg().is_some()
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
            is_variable && likeness[node] == Likeness::Same || label(*name).is_some_and(|label| !is_edited(&label))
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
