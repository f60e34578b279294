//! The outputs of tasks, which travel as blobs of JSON.

use std::collections::BTreeMap;

use mutagrid_campaign::{Change, Criterion, Excerpt, Kills, Mutant, Reading, Resolution, Test};
use mutagrid_formalism::{Mutation, PropertyText};
use serde::{Deserialize, Serialize};

use crate::Blob;

/// Files by name.
pub type Listing = BTreeMap<String, Blob>;

/// Where the worker of a cluster finds a language model.
#[derive(Debug, Serialize, Deserialize)]
pub enum CheckpointSource {
    /// As the campaign names it. The worker's operator decides which names are allowed.
    Named { model: Option<String>, revision: Option<String> },
    /// The [`Listing`] of a folder.
    Uploaded(Blob),
}

/// Equal for programs that behave alike on every test.
pub type Fingerprint = [u8; 32];

/// A model that is ready for its mutants, or all the reasons why it cannot run.
pub type Preparation = Result<Prepared, Vec<String>>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Prepared {
    pub suite: Blob,
    /// Of the original, for the report.
    pub drawing: Blob,
    /// The names of the suite's tests.
    pub tests: Vec<String>,
    /// The number of inputs and test parameters.
    pub test_variables: usize,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
    /// Of the original, with its monitor.
    pub fingerprint: Fingerprint,
    /// What the original took on all tests.
    pub seconds: f64,
    /// What it took to compile, unless that says nothing of an assemble task.
    pub compile_seconds: Option<f64>,
    /// The original's, by test.
    pub readings: Vec<Vec<Reading>>,
    /// The original's traces as CSV, for as many of the first tests as there was room for.
    pub traces: Vec<Blob>,
    /// By generator of the entry. A language model's has no candidates yet.
    pub generated: Vec<Generated>,
    /// Empty unless a generator is a language model.
    pub texts: Vec<PropertyText>,
    /// The name and the formula of each that the model states itself. They follow those of its entry.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<(String, String)>,
    /// None where results may not outlast their campaign, as with an outside simulator, which can change unseen.
    pub reuse: Option<ReuseKeys>,
}

impl Prepared {
    /// All that it names.
    pub fn blobs(&self) -> Vec<Blob> {
        [&self.suite, &self.drawing].into_iter().chain(&self.traces).cloned().collect()
    }
}

/// Hashes of all that results depend on, besides the mutant and the release.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReuseKeys {
    /// Of describing and compiling a change: the model's files but for their layout, its settings and requirements.
    pub compilation: String,
    /// Of judging a program: the original's program with its monitor, the tolerances, the executor and what is kept.
    pub oracle: String,
    /// By test, of what it feeds the model.
    pub tests: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Generated {
    pub seconds: f64,
    pub candidates: Vec<Candidate>,
}

/// A mutant that has not been compiled.
#[derive(Debug, Serialize, Deserialize)]
pub struct Candidate {
    pub mutant: Mutant,
    pub change: Change,
    /// The id that its entry in a list asks for.
    pub listed_id: Option<String>,
    /// What a language model gave the new value.
    pub probability: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Predicted {
    pub seconds: f64,
    /// By property: values with their probabilities, best first.
    pub proposals: Vec<Vec<(String, f64)>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assembled {
    /// The description of an edit of a parameter or a label, which a language model's proposal lacks until now.
    pub mutation: Option<Mutation>,
    pub program: Result<Fingerprint, Refusal>,
}

/// Why a mutant has no program to judge.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Refusal {
    /// The model's own tool would reject it.
    Invalid(String),
    /// It needs what mutagrid lacks.
    Unjudged(String),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Judged {
    /// Why a run came to no verdict. The rest then means nothing.
    #[serde(default)]
    pub inconclusive: Option<String>,
    pub kills: Kills,
    /// By test.
    #[serde(with = "crate::readings")]
    pub readings: Vec<Vec<Reading>>,
    /// Of the first test that kills by output.
    pub excerpt: Option<Excerpt>,
    /// Tests with the mutant's trace as CSV, as `keep_traces` asks.
    pub traces: Vec<(usize, Blob)>,
}

/// What the coordinator keeps in memory of a [`Judged`]. It reads the rest when it writes the results.
#[derive(Debug, Deserialize)]
pub struct Verdicts {
    #[serde(default)]
    pub inconclusive: Option<String>,
    pub kills: Kills,
    pub traces: Vec<(usize, Blob)>,
}

/// What to do about survivors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effort {
    /// What counts as a kill.
    pub criterion: Criterion,
    /// The tests that a search may try on each.
    pub budget: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resolved {
    pub resolution: Resolution,
    pub reason: String,
    /// One that kills it. It has no name yet.
    pub test: Option<Test>,
}

/// What [`Prepared`] lacks of some new tests.
#[derive(Debug, Serialize, Deserialize)]
pub struct Extension {
    pub readings: Vec<Vec<Reading>>,
    pub traces: Vec<Blob>,
    pub keys: Vec<String>,
    pub warnings: Vec<String>,
}
