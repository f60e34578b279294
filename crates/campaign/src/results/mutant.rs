//! The lines of `mutants.jsonl` and of `mutants --json`.

use std::io::{self, Write};
use std::sync::Arc;

use mutagrid_formalism::{Edit, Mutation};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{ByCriterion, Criterion, Kills, Resolution};

/// The id of the mutant with this `Mutation::identity`.
pub fn mutant_id(identity: &str) -> String {
    Sha256::digest(identity).iter().take(6).map(|byte| format!("{byte:02x}")).collect()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mutant {
    pub model: String,
    pub id: String,
    pub name: String,
    pub generator: String,
    pub operator: String,
    pub location: String,
    pub old: String,
    pub new: String,
}

impl Mutant {
    pub fn new(model: &str, generator: &str, name: String, mutation: &Mutation) -> Self {
        Mutant {
            model: model.into(),
            id: mutant_id(&mutation.identity),
            name,
            generator: generator.into(),
            operator: mutation.operator.clone(),
            location: mutation.location.clone(),
            old: mutation.old.clone(),
            new: mutation.new.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Killed,
    Survived,
    Equivalent,
    Invalid,
    Ignored,
    Unjudged,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::Killed => "killed",
            Status::Survived => "survived",
            Status::Equivalent => "equivalent",
            Status::Invalid => "invalid",
            Status::Ignored => "ignored",
            Status::Unjudged => "unjudged",
        }
    }
}

/// A line of `mutants.jsonl`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MutantResult {
    #[serde(flatten)]
    pub mutant: Mutant,
    pub status: Status,
    /// Names of tests, in the order of the suite. Shared, since they would be most of a large campaign's memory.
    pub killed_by: ByCriterion<Vec<Arc<str>>>,
    pub errored: Vec<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The id of a mutant of the same model entry, from any generator, that has the same program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duplicate_of: Option<String>,
    /// What the language model gave the new value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probability: Option<f64>,
    /// What `improve` made of it, if it had survived.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub improve: Option<Box<Resolution>>,
}

impl MutantResult {
    /// A mutant that ran against `tests`, and so is killed or survived.
    pub fn judged(mutant: Mutant, kills: &Kills, tests: &[Arc<str>], criterion: Criterion) -> Self {
        let names = |positions: &[usize]| {
            let mut names = Vec::with_capacity(positions.len());
            names.extend(positions.iter().filter_map(|&test| tests.get(test).cloned()));
            names
        };
        MutantResult {
            mutant,
            status: if kills.killed_by[criterion].is_empty() { Status::Survived } else { Status::Killed },
            killed_by: ByCriterion::from_fn(|criterion| names(&kills.killed_by[criterion])),
            errored: names(&kills.errored),
            reason: None,
            duplicate_of: None,
            probability: None,
            improve: None,
        }
    }

    /// A mutant that is equivalent, invalid, ignored or unjudged.
    pub fn set_aside(mutant: Mutant, status: Status, reason: String) -> Self {
        let (killed_by, errored, duplicate_of, probability, improve) = Default::default();
        MutantResult { mutant, status, killed_by, errored, reason: Some(reason), duplicate_of, probability, improve }
    }
}

/// A line of `mutants --json`, which a mutant list accepts as an entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MutantListing {
    #[serde(flatten)]
    pub mutant: Mutant,
    /// Only if it is known without running a test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duplicate_of: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probability: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit: Option<Edit>,
    /// In place of `edit`, for a whole mutated model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

pub fn write_json_lines<T: Serialize>(mut out: impl Write, lines: impl IntoIterator<Item = T>) -> io::Result<()> {
    for line in lines {
        serde_json::to_writer(&mut out, &line)?;
        out.write_all(b"\n")?;
    }
    out.flush()
}
