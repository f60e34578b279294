//! The arrays that lanes write, or that differ between them.

use super::compile::LaneArray;
use super::kernel::{Lanes, Row, each_lane};
use crate::reference::cell_index;

pub(super) enum Cells<const G: usize> {
    /// For an array that most lanes have.
    Rows(Vec<Row<G>>),
    /// Cell after cell, each with a value for the `lanes` lanes from the `first`.
    Packed { first: usize, lanes: usize, values: Vec<f64> },
}

impl<const G: usize> Cells<G> {
    pub(super) fn new(array: &LaneArray) -> Self {
        let (first, lanes) = (array.lanes.start, array.lanes.len());
        if 2 * lanes >= Row::<G>::LANES {
            return Cells::Rows(vec![Row::from_fn(|_| 0.0); array.length]);
        }
        Cells::Packed { first, lanes, values: vec![0.0; array.length * lanes] }
    }

    #[inline(always)]
    pub(super) fn reset(&mut self, array: &LaneArray) {
        if let (Cells::Rows(rows), [(initial, _)]) = (&*self, &array.initial[..]) {
            return rows.iter().zip(&**initial).for_each(|(row, &value)| row.fill(value));
        }
        for (initial, lanes) in &array.initial {
            for (cell, &value) in initial.iter().enumerate() {
                each_lane(*lanes).for_each(|lane| self.set(cell, lane, value));
            }
        }
    }

    /// May overwrite the other lanes of `target`.
    #[inline(always)]
    pub(super) fn load(&self, target: &Row<G>, index: &Row<G>, lanes: Lanes) {
        if let Some(row) = self.common_row(index, lanes) {
            return target.copy(row);
        }
        for lane in each_lane(lanes) {
            target.lane(lane).set(self.get(cell_index(index.lane(lane).get()), lane).unwrap_or(0.0));
        }
    }

    #[inline(always)]
    pub(super) fn store(&mut self, index: &Row<G>, value: &Row<G>, lanes: Lanes) {
        if let Some(row) = self.common_row(index, lanes) {
            return row.overlay(value, lanes, 0..G);
        }
        each_lane(lanes).for_each(|lane| self.set(cell_index(index.lane(lane).get()), lane, value.lane(lane).get()));
    }

    /// Delays and windows have all lanes at one cell.
    #[inline(always)]
    fn common_row(&self, index: &Row<G>, lanes: Lanes) -> Option<&Row<G>> {
        let Cells::Rows(rows) = self else { return None };
        let first = index.lane(each_lane(lanes).next()?).get();
        rows.get(cell_index(first)).filter(|_| lanes & index.lanes_where(|other| other != first) == 0)
    }

    fn get(&self, cell: usize, lane: usize) -> Option<f64> {
        match self {
            Cells::Rows(rows) => Some(rows.get(cell)?.lane(lane).get()),
            Cells::Packed { first, lanes, values } => values.chunks(*lanes).nth(cell).map(|all| all[lane - first]),
        }
    }

    fn set(&mut self, cell: usize, lane: usize, value: f64) {
        match self {
            Cells::Rows(rows) => rows.get(cell).into_iter().for_each(|row| row.lane(lane).set(value)),
            Cells::Packed { first, lanes, values } => {
                values.chunks_mut(*lanes).nth(cell).into_iter().for_each(|all| all[lane - *first] = value)
            }
        }
    }
}
