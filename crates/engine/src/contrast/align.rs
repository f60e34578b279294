//! Which statements of a mutant are its original's, and which the edit has changed.

use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::Graph;
use super::joint::Gauge;
use crate::program::{Action, Name};
use crate::{Program, Value};

/// Of a statement to the original's of the same name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    Same,
    /// It reads or writes other registers.
    Rewired,
    /// It has another operation or constant.
    Changed,
    /// It is of another kind.
    Unlike,
    Added,
}

impl Likeness {
    pub(super) fn pairs_operands(self) -> bool {
        matches!(self, Likeness::Same | Likeness::Rewired | Likeness::Changed)
    }

    fn of([original, mutant]: [&Program; 2], before: &Action, after: &Action) -> Likeness {
        if discriminant(before) != discriminant(after) || before.operands().len() != after.operands().len() {
            return Likeness::Unlike;
        }
        let cells = |program: &Program, array: &crate::Array| {
            Vec::from_iter(program.arrays[array.0 as usize].initial.iter().map(|n| n.to_bits()))
        };
        let does_the_same = match (before, after) {
            (Action::Assign { op: a, .. }, Action::Assign { op: b, .. }) => a == b,
            (Action::Load { array: a, .. }, Action::Load { array: b, .. }) => cells(original, a) == cells(mutant, b),
            (Action::Exit(a), Action::Exit(b)) => a == b,
            _ => true,
        };
        let values =
            |action: &Action| Vec::from_iter(action.operands().iter().copied().chain(action.target().map(Value::from)));
        let mut likeness = if does_the_same { Likeness::Same } else { Likeness::Changed };
        for (a, b) in values(before).into_iter().zip(values(after)) {
            match a.reg().zip(b.reg()).map(|(a, b)| (&original.registers[a.index()], &mutant.registers[b.index()])) {
                Some((a, b)) if a.name == b.name && a.initial.to_bits() == b.initial.to_bits() => {}
                Some(_) if likeness == Likeness::Same => likeness = Likeness::Rewired,
                None if a != b => likeness = Likeness::Changed,
                _ => {}
            }
        }
        likeness
    }
}

pub(super) struct Alignment<'a> {
    /// Of the mutant.
    pub graph: Graph<'a>,
    /// By statement of the mutant.
    pub likeness: Vec<Likeness>,
    /// The names of the statements that the edit changed, or failing those, added or removed.
    pub edited: Vec<Name>,
    /// Whether the first of those in each place has run. Later ones may differ only because their names have moved.
    pub runs: Vec<Gauge>,
}

impl<'a> Alignment<'a> {
    pub(super) fn of(original: &Program, mutant: &'a Program) -> Self {
        let (graph, originals) = (Graph::of(mutant), Graph::of(original).statements);
        let mut by_name = FxHashMap::from_iter(originals.iter().rev().map(|stmt| (stmt.name, (&stmt.action, false))));
        let likeness = Vec::from_iter(graph.statements.iter().map(|own| {
            by_name.get_mut(&own.name).map_or(Likeness::Added, |(other, is_matched)| {
                *is_matched = true;
                Likeness::of([original, mutant], other, &own.action)
            })
        }));
        let named = |wanted: &'static [Likeness]| {
            graph.statements.iter().zip(&likeness).filter(|(_, is)| wanted.contains(is)).map(|(stmt, _)| stmt.name)
        };
        let place = |name: Name| mutant.place_of(name).or(original.place_of(name)).map_or(name, |(place, _)| *place);
        // Where code has changed, the names of variables move, so code elsewhere only seems to be rewired.
        let changed = FxHashSet::from_iter(named(&[Likeness::Changed, Likeness::Unlike]).map(place));
        let mut edited = Vec::from_iter(named(&[Likeness::Rewired, Likeness::Changed, Likeness::Unlike]));
        edited.retain(|&name| changed.is_empty() || changed.contains(&place(name)));
        if edited.is_empty() {
            edited.extend(
                named(&[Likeness::Added]).chain(originals.iter().map(|stmt| stmt.name).filter(|name| !by_name[name].1)),
            );
        }
        let mut places = FxHashSet::default();
        let run = |&name: &Name| {
            Gauge::Run(name, by_name.get(&name).map_or([false, true], |(_, is_matched)| [true, *is_matched]))
        };
        let runs = edited.iter().filter(|&&name| places.insert(place(name))).map(run).collect();
        Alignment { graph, likeness, edited, runs }
    }
}
