//! Requirements in signal temporal logic, and their monitors.

mod formula;
mod lexer;
mod monitor;
mod parser;
mod pointwise;
#[cfg(test)]
mod property;
#[cfg(test)]
mod tests;
mod window;

use std::sync::Arc;

use mutagrid_engine::{Outcome, Program};
use serde::{Deserialize, Serialize};

use crate::Error;
use formula::Formulas;

/// A model's requirements and definitions, parsed. They travel as their text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "Texts", try_from = "Texts")]
pub struct Requirements {
    texts: Texts,
    formulas: Arc<Formulas>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Texts {
    pub definitions: Vec<Named>,
    pub requirements: Vec<Named>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Named {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Definition(String),
    Requirement(String),
}

#[derive(Debug)]
pub(crate) struct Problem {
    pub origin: Origin,
    /// In characters, from 1.
    column: usize,
    message: String,
}

impl From<Problem> for Error {
    fn from(Problem { origin, column, message }: Problem) -> Error {
        match origin {
            Origin::Definition(name) => Error::new(format!("definition `{name}`, column {column}"), message),
            Origin::Requirement(name) => Error::new(format!("requirement `{name}`, column {column}"), message),
        }
    }
}

/// What one run says of one requirement.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    #[serde(with = "crate::number")]
    pub fitness: f64,
    pub holds: bool,
}

impl Reading {
    /// By requirement, from the run of a monitored program. A failed run has none.
    pub fn all(outcome: &Outcome) -> Vec<Reading> {
        let pairs = outcome.as_deref().unwrap_or_default().as_chunks().0;
        pairs.iter().map(|&[fitness, verdict]| Reading { fitness, holds: verdict != 0.0 }).collect()
    }
}

impl Requirements {
    pub(crate) fn parse(texts: Texts) -> Result<Self, Problem> {
        Ok(Requirements { formulas: Arc::new(parser::parse(&texts)?), texts })
    }

    /// Adds those that a model states itself, each as its name and its formula.
    pub fn add(&mut self, stated: &[(String, String)]) -> Result<(), Error> {
        if let Some((name, _)) = stated.iter().find(|(name, _)| self.names().any(|own| own == name)) {
            return Err(Error::new(
                format!("requirement `{name}`"),
                "the model has a property of this name; rename one",
            ));
        }
        let mut texts = self.texts.clone();
        texts.requirements.extend(stated.iter().cloned().map(|(name, text)| Named { name, text }));
        *self = Requirements::parse(texts)?;
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.texts.requirements.is_empty()
    }

    /// In the order of the file, which is that of the readings.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.texts.requirements.iter().map(|requirement| requirement.name.as_str())
    }

    /// The name and the formula of each.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.texts.requirements.iter().map(|requirement| (requirement.name.as_str(), requirement.text.as_str()))
    }

    /// The paths in backticks, for `Settings::probes`.
    pub fn probes(&self) -> Vec<String> {
        self.formulas.probes.clone()
    }

    /// Adds two results for each requirement, which [`Reading::all`] reads.
    pub fn monitor(&self, program: Program) -> Result<Program, Error> {
        if self.is_empty() { Ok(program) } else { monitor::add(&self.formulas, self.names(), program) }
    }
}

impl PartialEq for Requirements {
    fn eq(&self, other: &Self) -> bool {
        self.texts == other.texts
    }
}

impl From<Requirements> for Texts {
    fn from(requirements: Requirements) -> Texts {
        requirements.texts
    }
}

impl TryFrom<Texts> for Requirements {
    type Error = Error;

    fn try_from(texts: Texts) -> Result<Self, Error> {
        Ok(Requirements::parse(texts)?)
    }
}
