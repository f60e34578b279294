//! `summary.json`. [`Summary::new`] computes it.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::{ByCriterion, Criterion, Improvement, Stratum};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub version: u32,
    pub name: String,
    pub seed: u64,
    pub criterion: Criterion,
    /// Every model's status is `complete`.
    pub complete: bool,
    /// In the order of the campaign.
    pub models: Vec<ModelSummary>,
    pub overlap: Vec<Overlap>,
}

impl Summary {
    pub const VERSION: u32 = 1;

    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut out, self)?;
        out.write_all(b"\n")?;
        out.flush()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModelStatus {
    #[default]
    Complete,
    /// Some of its work is not done, or was lost for good.
    Incomplete,
    Unrunnable,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelSummary {
    pub name: String,
    pub subject: String,
    pub status: ModelStatus,
    /// Why it is not complete.
    pub problems: Vec<String>,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
    pub tests: usize,
    pub requirements: usize,
    pub counts: Counts,
    pub scores: ByCriterion<Score>,
    /// Empty unless the mutants are a sample.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub strata: Vec<Stratum>,
    pub generators: Vec<GeneratorSummary>,
    #[serde(default)]
    pub work: Work,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub improvement: Option<Improvement>,
}

/// What a run had to compute for a model, because no earlier run had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    /// The model was read and the original was run.
    pub prepared: bool,
    /// Properties that went to a language model.
    pub predicted: usize,
    /// Mutants.
    pub compiled: usize,
    /// Pairs of a mutant and a test.
    pub simulated: usize,
    /// Pairs whose verdicts were known.
    pub reused: usize,
}

/// `mutants` counts lines of `mutants.jsonl`, and is the sum of `duplicates` and the six statuses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub mutants: usize,
    pub duplicates: usize,
    /// Killed, survived and equivalent.
    pub compiled: usize,
    pub killed: usize,
    pub survived: usize,
    pub equivalent: usize,
    pub invalid: usize,
    pub ignored: usize,
    pub unjudged: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub killed: usize,
    pub survived: usize,
    /// From 0 to 1. None with no mutant to score, or no requirement for a criterion that needs one.
    pub score: Option<f64>,
    /// If the mutants are a sample: the score of all that it was drawn from, where each duplicate counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GeneratorSummary {
    pub name: String,
    pub generation_seconds: f64,
    pub counts: Counts,
    pub scores: ByCriterion<Figures>,
}

/// One generator's metrics on one model, under one criterion.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    #[serde(flatten)]
    pub score: Score,
    /// The share of compiled mutants that no test kills.
    pub observation_effort: Option<f64>,
    /// How many tests are selected to kill this generator's mutants.
    pub selected_tests: Estimate,
    /// By other generator: the score of the selected tests on its mutants.
    pub score_on: BTreeMap<String, Estimate>,
}

/// A figure over the draws of the random test selection, or from a sample of mutants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub mean: f64,
    /// Of 95%.
    pub interval: [f64; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overlap {
    pub criterion: Criterion,
    pub a: String,
    pub b: String,
    pub draws: usize,
    /// The subjects that are summed over.
    pub subjects: Vec<String>,
    /// Selected tests, each subject's divided by the size of its suite.
    #[serde(flatten)]
    pub tests: Split,
    /// Mutants killed by the tests of each of those three parts. One mutant can count in two.
    pub mutants: Split,
    /// Mutants that the other generator's selected tests miss, and those that both selections kill.
    pub exclusive_mutants: Split,
    pub self_overlap: SelfOverlap,
}

/// The control: the test overlap of two independent draws for one generator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SelfOverlap {
    pub a: Split,
    pub b: Split,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Split {
    pub only_a: Part,
    pub only_b: Part,
    pub both: Part,
}

/// Means over the draws, each with its 2.5th and 97.5th percentiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub sum: f64,
    /// Of the three sums together, from 0 to 1.
    pub share: f64,
    /// Of `share`.
    pub interval: [f64; 2],
    pub sum_interval: [f64; 2],
}
