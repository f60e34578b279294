//! The inputs of a tile of tests, as rows.

use super::kernel::Row;
use super::machine::Machine;
use crate::stimulus::Cursor;
use crate::{Clock, Program, Stimulus};

pub(super) struct Feed<'a, const G: usize> {
    clock: Clock,
    cursors: Vec<Cursor<'a>>,
    /// The tests are repeated across so many.
    lanes: usize,
    /// No test has a new row before this time.
    next_change: f64,
    rows: Vec<Row<G>>,
    parameters: Vec<Row<G>>,
}

impl<'a, const G: usize> Feed<'a, G> {
    pub(super) fn new(program: &Program, tile: &'a [Stimulus], lanes: usize) -> Self {
        let parameter =
            |index: usize| Row::from_fn(|lane| tile[lane % tile.len()].parameters.get(index).copied().unwrap_or(0.0));
        Feed {
            clock: program.clock,
            cursors: tile.iter().map(Cursor::new).collect(),
            lanes,
            next_change: if program.inputs.is_empty() { f64::INFINITY } else { f64::NEG_INFINITY },
            rows: vec![Row::from_fn(|_| 0.0); program.inputs.len()],
            parameters: (0..program.parameters.len()).map(parameter).collect(),
        }
    }

    #[inline(always)]
    pub(super) fn start(&self, machine: &mut Machine<'_, G>) {
        machine.start(self.rows.len(), &self.parameters);
    }

    /// The input rows, if any has changed.
    #[inline(always)]
    pub(super) fn advance(&mut self, step: u64) -> Option<&[Row<G>]> {
        let (time, width) = (self.clock.time(step), self.cursors.len());
        if time + self.clock.step < self.next_change {
            return None;
        }
        let mut has_changed = false;
        for (test, cursor) in self.cursors.iter_mut().enumerate() {
            for (row, &value) in self.rows.iter().zip(cursor.advance(time, self.clock.step).unwrap_or_default()) {
                (test..self.lanes).step_by(width).for_each(|lane| row.lane(lane).set(value));
                has_changed = true;
            }
        }
        self.next_change = self.cursors.iter().map(Cursor::next_time).fold(f64::INFINITY, f64::min);
        has_changed.then_some(&self.rows)
    }
}
