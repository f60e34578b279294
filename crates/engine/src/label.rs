//! The part of the model that a statement was written for.

use std::sync::Arc;

use crate::builder::NAME_STEP;
use crate::program::Name;
use crate::{Builder, Program};

/// Of [`NAME_STEP`], modulo 2^64.
const INVERSE_STEP: Name = 0xf1de_83e1_9937_733d;
const _: () = assert!(NAME_STEP.wrapping_mul(INVERSE_STEP) == 1);
/// That one place gives out.
const MOST_NAMES: Name = 1 << 24;

/// A place, and what users call it.
pub(crate) type LabelledPlace = (Name, Arc<str>);

impl Builder {
    /// One whose program can say which part of the model a statement is for, if `is_wanted`.
    pub fn labelling(is_wanted: bool) -> Self {
        let mut builder = Builder::default();
        builder.program.labels = is_wanted.then(Arc::default);
        builder
    }

    /// Tells users the place that was just entered.
    pub fn label(&mut self, text: impl FnOnce() -> String) {
        if let Some(labels) = &mut self.program.labels {
            Arc::make_mut(labels).push((self.place.0, text().into()));
        }
    }
}

impl Program {
    pub(crate) fn label(&self, name: Name) -> Option<Arc<str>> {
        self.place_of(name).map(|(_, text)| text.clone())
    }

    /// The names of a place are its own plus multiples of [`NAME_STEP`]. A guard has the complement of one.
    pub(crate) fn place_of(&self, name: Name) -> Option<&LabelledPlace> {
        let is_from = |place: Name, name: Name| name.wrapping_sub(place).wrapping_mul(INVERSE_STEP) < MOST_NAMES;
        self.labels.as_ref()?.iter().find(|(place, _)| is_from(*place, name) || is_from(*place, !name))
    }
}
