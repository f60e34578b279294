//! What `mutagrid improve` adds to the results.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Finding {
    Proved,
    /// No test tells it from the original sooner.
    ShortestTest,
    SearchedTest,
    /// A test that was made for another mutant kills it.
    OtherTest,
    NeverExecuted,
    NoChange,
    Masked,
    /// The change reaches an output or a requirement's signal, and does not count as a kill.
    Unnoticed,
    Unexplained,
}

/// What became of one survivor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resolution {
    pub finding: Finding,
    /// The one that is never executed, or that masks the change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub block: Option<String>,
    /// The new test that kills it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// The steps of a shortest test, up to and including the first difference.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<usize>,
}

impl From<Finding> for Resolution {
    fn from(finding: Finding) -> Self {
        Resolution { finding, block: None, test: None, steps: None }
    }
}

/// What became of one model's survivors. Duplicates count once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Improvement {
    /// The tests that the search could try on each.
    pub budget: u32,
    pub survivors: usize,
    pub proved: usize,
    pub killed: usize,
    pub new_tests: usize,
    /// Of the campaign's own tests, with the proved mutants left out.
    pub score_without_new_tests: Option<f64>,
}
