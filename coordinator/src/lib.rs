//! Plans the tasks of a campaign, hands them out and stores their results. Never parses or runs a model.

mod baseline;
mod blobs;
mod cache;
mod choice;
pub mod cluster;
mod export;
mod folder;
mod intake;
mod ledger;
mod memory;
mod model;
mod plan;
mod queue;
mod report;
mod roster;
mod scheduler;
mod shards;
mod store;
mod unaffected;

use std::io::ErrorKind;

pub use baseline::Baseline;
pub use blobs::BlobFolder;
pub use cache::ResultCache;
pub use export::{BASELINE, GATES, MUTANTS, NEW_TESTS, SUMMARY};
pub use folder::OutputFolder;
pub use intake::{Intake, listed_model, mutant_list, own_lines};
pub use memory::{Context, Memory, NoMemory, Reuse};
pub use model::ModelRun;
pub use plan::{CampaignPlan, Goal};
pub use queue::{Queue, Work, queue};
pub use scheduler::{Plan, Progress, schedule};
pub use store::{Results, Store};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database failed: {0}")]
    Database(#[from] sqlx::Error),
    #[error("the database is of another version of mutagrid: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("a stored result is damaged: {0}")]
    Damaged(#[from] prost::DecodeError),
    #[error("the blob store failed: {0}")]
    Blobs(#[from] std::io::Error),
    #[error("all workers stopped with work left")]
    NoWorkers,
    /// Something that a user or an operator has to correct.
    #[error("{0}")]
    Setting(String),
    #[error("{0}")]
    Fault(String),
}

impl Error {
    /// Whether a service is away, as opposed to something stored being lost or wrong.
    pub(crate) fn is_passing(&self) -> bool {
        match self {
            Error::Database(_) => true,
            Error::Blobs(error) => {
                !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidData | ErrorKind::UnexpectedEof)
            }
            _ => false,
        }
    }
}
