//! Scores, test selection and overlap.

mod estimate;
mod matrix;
mod metrics;
mod overlap;
mod pool;
mod sampling;
mod smallest;
#[cfg(test)]
mod tests;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Criterion, Improvement, ModelStatus, MutantResult, Stratum, Summary, Work};
pub use smallest::SmallestSuite;

/// How often the random test selection is repeated.
const DRAWS: usize = 1000;

/// All that is known of one model entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelResults {
    pub name: String,
    pub subject: String,
    pub status: ModelStatus,
    pub problems: Vec<String>,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
    /// The names of the suite's tests.
    pub tests: Vec<String>,
    /// The number of the model's inputs and test parameters. With none, it stays out of the overlap.
    pub test_variables: usize,
    pub requirements: usize,
    /// In the order of the entry: each generator's name, and the seconds that it took.
    pub generators: Vec<(String, f64)>,
    /// Empty unless the mutants are a sample.
    pub strata: Vec<Stratum>,
    pub work: Work,
    pub improvement: Option<Improvement>,
    /// In any order.
    pub mutants: Vec<MutantResult>,
}

impl ModelResults {
    fn can_judge(&self, criterion: Criterion) -> bool {
        criterion == Criterion::Output || self.requirements > 0
    }
}

impl Summary {
    pub fn new(name: &str, seed: u64, criterion: Criterion, models: &[ModelResults]) -> Summary {
        Summary {
            version: Summary::VERSION,
            name: name.into(),
            seed,
            criterion,
            complete: models.iter().all(|model| model.status == ModelStatus::Complete),
            models: models.par_iter().map(|model| metrics::summarise(model, criterion, seed)).collect(),
            overlap: overlap::all(models, seed),
        }
    }
}
