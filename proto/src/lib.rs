//! The messages between clients, the coordinator and its workers, and the blobs that they name.

pub mod broker;
pub mod link;
pub mod payload;
mod readings;

use std::sync::Arc;
use std::{fmt, io};

use prost::Message;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

mod generated {
    /// The public service.
    pub mod v1 {
        tonic::include_proto!("mutagrid.v1");
    }

    pub(crate) mod tasks {
        pub(crate) mod v1 {
            tonic::include_proto!("mutagrid.tasks.v1");
        }
    }
}

pub use generated::tasks::v1::*;
pub use generated::v1 as api;

/// The public service, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");
pub const INFERENCE: &str = "inference";
pub const SIMULATION: &str = "simulation";
/// The back end that every worker has.
pub const BUILT_IN: &str = "builtin";

/// Keeps bytes under their hash.
pub trait Blobs: Send + Sync {
    fn put(&self, bytes: &[u8]) -> io::Result<Blob>;
    fn get(&self, blob: &Blob) -> io::Result<Vec<u8>>;
}

impl dyn Blobs + '_ {
    pub fn put_json(&self, value: &impl Serialize) -> io::Result<Blob> {
        self.put(&serde_json::to_vec(value)?)
    }

    pub fn get_json<T: DeserializeOwned>(&self, blob: &Blob) -> io::Result<T> {
        Ok(serde_json::from_slice(&self.get(blob)?)?)
    }
}

/// Protobuf lets every field be absent, also those that each task must have.
pub fn required<T>(field: &Option<T>) -> io::Result<&T> {
    field.as_ref().ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "a task lacks one of its fields"))
}

pub struct Delivery {
    pub id: String,
    pub task: Arc<Task>,
}

/// A worker's end of a queue.
pub trait TaskSource: Sync {
    /// Blocks until there is a task, or the coordinator has gone.
    fn take(&self) -> Option<Delivery>;
    fn answer(&self, id: &str, result: TaskResult);
    /// Says that this worker cannot go on, so that nobody waits for its answers.
    fn abandon(&self);
}

impl Blob {
    pub fn of(bytes: &[u8]) -> Self {
        Blob { hash: format!("{:x}", Sha256::digest(bytes)) }
    }

    /// Whether the text is well formed, and so safe as a file's name.
    pub fn is_hash(text: &str) -> bool {
        text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    }
}

impl fmt::Display for api::Pool {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.role, self.backend)
    }
}

impl Task {
    /// Equal tasks have one id, so planning a task twice runs it once.
    pub fn id(&self) -> String {
        Blob::of(&self.encode_to_vec()).hash
    }

    /// The workers that can do it.
    pub fn pool(&self) -> api::Pool {
        let (role, subject) = match &self.kind {
            Some(task::Kind::Prepare(prepare)) => (SIMULATION, &prepare.subject),
            Some(task::Kind::Describe(shard) | task::Kind::Assemble(shard) | task::Kind::Judge(shard)) => {
                (SIMULATION, &shard.subject)
            }
            Some(task::Kind::Resolve(shard) | task::Kind::Extend(shard)) => (SIMULATION, &shard.subject),
            Some(task::Kind::Predict(_)) | None => (INFERENCE, &None),
        };
        api::Pool { role: role.into(), backend: subject.as_ref().map_or(BUILT_IN, |subject| &subject.backend).into() }
    }

    /// Two tasks that together do this one's work, if it has several mutants.
    pub fn halves(&self) -> Option<[Task; 2]> {
        let (shard, kind): (_, fn(Shard) -> task::Kind) = match self.kind.as_ref()? {
            task::Kind::Assemble(shard) => (shard, task::Kind::Assemble),
            task::Kind::Judge(shard) => (shard, task::Kind::Judge),
            task::Kind::Describe(shard) => (shard, task::Kind::Describe),
            task::Kind::Resolve(shard) => (shard, task::Kind::Resolve),
            task::Kind::Prepare(_) | task::Kind::Predict(_) | task::Kind::Extend(_) => return None,
        };
        let (first, second) = shard.mutants.split_at(shard.mutants.len() / 2);
        let half = |mutants: &[Mutant]| Task { kind: Some(kind(Shard { mutants: mutants.to_vec(), ..shard.clone() })) };
        (!first.is_empty()).then(|| [half(first), half(second)])
    }
}
