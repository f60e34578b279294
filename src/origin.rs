//! How the results in a folder came about, so that `improve` can take up their campaign.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use mutagrid_coordinator::OutputFolder;
use serde::{Deserialize, Serialize};

use crate::exit::Failure;
use crate::local::CampaignArgs;

const FILE: &str = "origin.json";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Origin {
    Run {
        /// Where `run` was started. It is relative to the results if they lie below it, so that both can move.
        folder: PathBuf,
        files: Vec<PathBuf>,
        generators: Vec<String>,
        seed: Option<u64>,
    },
    /// The id of a cluster's campaign.
    Download(String),
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    origin: T,
}

impl Origin {
    pub(crate) fn of_run(args: &CampaignArgs, out: &Path) -> io::Result<Origin> {
        let here = fs::canonicalize(env::current_dir()?)?;
        let way_up = fs::canonicalize(out)?.strip_prefix(&here).ok().map(|down| down.iter().map(|_| "..").collect());
        let (files, generators) = (args.files.clone(), args.generator.clone());
        Ok(Origin::Run { folder: way_up.unwrap_or(here), files, generators, seed: args.seed })
    }

    pub(crate) fn write(&self, folder: &OutputFolder) -> io::Result<()> {
        let path = folder.state().join(FILE);
        // A path that is no Unicode costs `improve`, and not the run.
        fs::write(path, serde_json::to_vec(&Versioned { version: VERSION, origin: self }).unwrap_or_default())
    }

    pub(crate) fn read(out: &Path) -> Result<Origin, Failure> {
        let read = fs::read(OutputFolder::state_of(out).join(FILE));
        let stored = read.ok().and_then(|bytes| serde_json::from_slice::<Versioned<Origin>>(&bytes).ok());
        stored.filter(|stored| stored.version == VERSION).map(|stored| stored.origin).ok_or_else(|| {
            let out = out.display();
            Failure::bad_input(format!(
                "{out}: it does not say which campaign it is of; first do `mutagrid run --out {out}`"
            ))
        })
    }
}
