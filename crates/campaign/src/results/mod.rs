//! The files that a campaign writes, and the mutant lists that it reads.

mod cause;
mod fitness;
mod improvement;
mod junit;
mod list;
mod mutant;
mod summary;
#[cfg(test)]
mod tests;

pub use cause::{Cause, gist};
pub use fitness::FitnessWriter;
pub use improvement::{Finding, Improvement, Resolution};
pub use junit::write_junit;
pub use list::{Change, ListEntry, parse_mutant_list};
pub use mutant::{Mutant, MutantListing, MutantResult, Status, mutant_id, write_json_lines};
pub use summary::{
    Counts, Estimate, Figures, GeneratorSummary, ModelStatus, ModelSummary, Overlap, Part, Score, SelfOverlap, Split,
    Summary, Work,
};
