//! What a campaign is, apart from running it: its file, tests, requirements, kill criteria, results and analysis.

mod analysis;
mod error;
mod excerpt;
mod file;
mod gates;
mod kills;
mod number;
mod random;
mod requirement;
mod results;
mod sample;
mod spreadsheet;
mod suite;

pub use analysis::{ModelResults, SmallestSuite};
pub use error::{Error, decode};
pub use excerpt::Excerpt;
pub use file::{
    Backend, Campaign, Generator, GeneratorKind, IgnoreRule, KeepTraces, LmOptions, ModelEntry, Overrides, Scope,
    Tolerance, find_models, has_model_extension,
};
pub use gates::{Changes, Gates, Regression, Retried};
pub use kills::{ByCriterion, Criterion, Kills};
pub use number::append_number;
pub use requirement::{Reading, Requirements};
pub use results::{Cause, Finding, Improvement, Resolution, gist};
pub use results::{
    Change, Counts, Estimate, Figures, FitnessWriter, GeneratorSummary, ListEntry, ModelStatus, ModelSummary, Mutant,
    MutantListing, MutantResult, Overlap, Part, Score, SelfOverlap, Split, Status, Summary, Work, mutant_id,
    parse_mutant_list, write_json_lines, write_junit,
};
pub use sample::{Stratum, sample};
pub use suite::{
    AssumedDomain, Chance, Domain, Freedom, Premise, Search, Shape, Suite, Test, TestPlan, Values, check_steps,
};
