//! The output folder of a local campaign: its results, and the state from which it resumes.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use mutagrid_campaign::{ModelResults, Summary};
use mutagrid_proto::Blobs;

use crate::{ModelRun, export};

/// Also marks the folder as ours.
const STATE: &str = ".mutagrid";

pub struct OutputFolder {
    path: PathBuf,
    /// The system releases it however the process ends.
    _lock: File,
}

impl OutputFolder {
    /// Takes a folder that is new, empty or ours, unless another run has it.
    pub fn claim(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        let state = path.join(STATE);
        if fs::read_dir(path)?.next().is_some() && !state.is_dir() {
            return Err(io::Error::other("it has files that mutagrid did not write"));
        }
        fs::create_dir_all(&state)?;
        let lock = File::create(state.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(OutputFolder { path: path.into(), _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(io::Error::other("another run is using it")),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// The folder for the database and the blobs.
    pub fn state(&self) -> PathBuf {
        OutputFolder::state_of(&self.path)
    }

    pub fn state_of(path: &Path) -> PathBuf {
        path.join(STATE)
    }

    pub fn has_mutants(&self) -> bool {
        fs::metadata(self.path.join(export::MUTANTS)).is_ok_and(|file| file.len() > 0)
    }

    /// Replaces the results.
    pub fn publish(
        &self,
        models: &[ModelRun],
        results: &[ModelResults],
        summary: &Summary,
        blobs: &dyn Blobs,
    ) -> io::Result<()> {
        let new = self.stage()?;
        export::write(&new, models, results, summary, blobs, &mut |path, blob| {
            fs::write(new.join(path), blobs.get(blob)?)
        })?;
        self.commit()
    }

    /// An empty folder for new results. All are written aside first, so that none is ever seen in part.
    pub fn stage(&self) -> io::Result<PathBuf> {
        self.empty("new")
    }

    fn empty(&self, name: &str) -> io::Result<PathBuf> {
        let folder = self.state().join(name);
        if_present(fs::remove_dir_all(&folder))?;
        fs::create_dir(&folder).map(|()| folder)
    }

    /// Puts what was staged in the place of the results.
    pub fn commit(&self) -> io::Result<()> {
        let (new, old) = (self.state().join("new"), self.empty("old")?);
        for name in export::ALL.iter().rev().filter(|&&name| name != export::NEW_TESTS || new.join(name).exists()) {
            if_present(fs::rename(self.path.join(name), old.join(name)))?;
        }
        for name in export::ALL {
            if_present(fs::rename(new.join(name), self.path.join(name)))?;
        }
        [new, old].iter().try_for_each(fs::remove_dir_all)
    }
}

fn if_present(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
