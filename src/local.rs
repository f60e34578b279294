//! A campaign in one process: the coordinator on this thread, and the workers on others.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use bytesize::ByteSize;
use mutagrid_campaign::{Backend, Campaign, Overrides};
use mutagrid_coordinator::{
    Baseline, BlobFolder, CampaignPlan, Context, Goal, Intake, ModelRun, ResultCache, Reuse, Store, queue, schedule,
};
use mutagrid_lm::Assets;
use mutagrid_proto::Executor;
use mutagrid_worker::{Located, Locator, Worker, serve};
use tokio::runtime::Runtime;

use crate::exit::Failure;
use crate::lm::{Checkpoints, DeviceArg, cache_folder};
use crate::machine::MachineArgs;
use crate::progress::TaskProgress;
use crate::submit::Bundle;
use crate::terminal::note;
use crate::{RELEASE, discover};

const CACHE_SIZE: (&str, ByteSize) = ("MUTAGRID_CACHE_SIZE", ByteSize::gib(2));

/// The arguments that say which mutants there are.
#[derive(clap::Args)]
pub(crate) struct CampaignArgs {
    /// A campaign file, or models, folders and globs to run with default settings
    #[arg(required = true, value_name = "CAMPAIGN.toml | MODEL")]
    pub files: Vec<PathBuf>,
    /// A generator to use instead of the campaign's: lm, fim, hazop, list or one that the campaign names
    #[arg(long, value_name = "G")]
    pub generator: Vec<String>,
    /// The seed of generated tests and of all else that is random [default: the campaign's]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// How many tasks to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub jobs: Option<u16>,
    #[command(flatten)]
    pub machine: MachineArgs,
}

impl CampaignArgs {
    pub(crate) fn read(&self) -> Result<Campaign, Failure> {
        let overrides = Overrides { generators: self.generator.clone(), seed: self.seed };
        let campaign = match self.campaign_file() {
            None => Ok(Campaign::of_models(&discover::models(&self.files)?, &overrides)?),
            Some(path) if self.files.len() == 1 => discover::read_campaign(path, &overrides),
            Some(path) => Err(Failure::bad_input(format!(
                "{}: a campaign file comes alone; list the other models in it, or run them apart",
                path.display()
            ))),
        };
        discover::with_data(campaign?, Some(self.jobs()))
    }

    pub(crate) fn campaign_file(&self) -> Option<&PathBuf> {
        self.files.iter().find(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")))
    }

    pub(crate) fn jobs(&self) -> NonZeroUsize {
        let chosen = self.jobs.and_then(|jobs| NonZeroUsize::new(jobs.into()));
        chosen.or_else(|| thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }
}

/// The stored results in one folder.
pub(crate) struct Local {
    pub blobs: BlobFolder,
    store: Store,
    runtime: Runtime,
    /// The release, and the size of the executable, which tells builds with other dependencies apart.
    build: String,
    backends: Vec<Backend>,
    /// A task's id covers all its inputs, so with the build and the back ends that run it, it tells when a result holds.
    key: String,
    /// The ids of the tasks of the last run.
    tasks: HashSet<String>,
    reuse: Reuse,
    /// Stands in for the cache folder of a user who has none.
    spare: PathBuf,
    /// Its mutants are judged again in the next run.
    pub baseline: Option<Baseline>,
}

impl Local {
    pub(crate) fn open(folder: &Path, backends: Vec<Backend>) -> Result<Self, Failure> {
        let build = env::current_exe().and_then(fs::metadata).map(|file| format!("{RELEASE} {}", file.len()));
        let build = build.map_err(|error| Failure::fault(format!("cannot read mutagrid's own executable: {error}")))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
        let store = runtime.block_on(Store::open(&folder.join("results.db")));
        let store = store.map_err(|error| damaged(folder, &error))?;
        let blobs = BlobFolder::open(folder.join("blobs"))?;
        Ok(Local {
            blobs,
            store,
            runtime,
            key: format!("{build} {backends:?}"),
            build,
            backends,
            tasks: HashSet::new(),
            reuse: Reuse::Earlier,
            spare: folder.join("results"),
            baseline: None,
        })
    }

    pub(crate) fn forget(&mut self) -> Result<(), Failure> {
        self.reuse = Reuse::Nothing;
        Ok(self.runtime.block_on(self.store.forget(&self.key))?)
    }

    /// Drops what the last run did not use. Results go first, so that none is left without its blobs.
    pub(crate) fn tidy(&self) -> Result<(), Failure> {
        self.runtime.block_on(self.store.keep_only(&self.key, &self.tasks))?;
        Ok(self.blobs.remove_unused()?)
    }

    pub(crate) fn run(
        &mut self,
        campaign: &Campaign,
        goal: Goal,
        executor: Executor,
        jobs: NonZeroUsize,
        device: DeviceArg,
    ) -> Result<Vec<ModelRun>, Failure> {
        let mut checkpoints = Checkpoints::new(device);
        let (mut intake, mut inputs) = (Intake::new(campaign, executor, &self.blobs), Vec::new());
        for entry in &campaign.models {
            let bundle = Bundle::gather(entry, campaign).and_then(|bundle| {
                if checkpoints.suffice(entry) { Ok(bundle) } else { bundle.check().map(|()| bundle) }
            });
            inputs.push(match bundle {
                Ok(bundle) => {
                    checkpoints.fetch_for(entry)?;
                    bundle.store(&mut intake, &self.blobs)?
                }
                Err(problems) => Err(problems),
            });
        }
        let (limit, folder) =
            (cache_size()?, cache_folder().map_or_else(|_| self.spare.clone(), |all| all.join("results")));
        let cache = ResultCache::new(folder.clone(), &self.build, &self.blobs);
        let context = Context { blobs: &self.blobs, memory: &cache, reuse: self.reuse, goal };
        let mut plan = CampaignPlan::new(campaign, inputs, checkpoints.names, context);
        self.baseline.take().into_iter().for_each(|baseline| plan.retry(baseline));
        let (worker, blobs) = (Worker::new(locator(checkpoints.assets), self.backends.clone(), jobs), &self.blobs);
        let (mut queue, work) = queue();
        let mut progress = TaskProgress::start(&campaign.name);
        let (scheduled, served) = thread::scope(|scope| {
            let workers = scope.spawn(move || serve(&work, jobs, |task| worker.run(task, blobs)));
            let scheduling = schedule(&self.key, &mut plan, &self.store, &mut queue, |now| progress.show(now));
            let scheduled = self.runtime.block_on(scheduling);
            drop(queue);
            (scheduled, workers.join())
        });
        drop(progress);
        match served.map_err(|_| Failure::bug())? {
            Err(error) if error.kind() == ErrorKind::InvalidInput => Err(Failure::advice(&error)),
            served => Ok(served?),
        }?;
        self.tasks = scheduled?;
        let models = plan.into_models();
        if let Err(error) = cache.close(limit.as_u64()) {
            let remedy = "Set MUTAGRID_CACHE to a writable folder";
            note("warning", &format!("{}: cannot keep results for later runs ({error}). {remedy}.", folder.display()));
        }
        Ok(models)
    }
}

fn cache_size() -> Result<ByteSize, Failure> {
    let (name, default) = CACHE_SIZE;
    let Some(text) = env::var(name).ok().filter(|text| !text.is_empty()) else { return Ok(default) };
    text.parse().map_err(|_| Failure::bad_input(format!("{name} cannot be `{text}`; give a size such as 2GiB")))
}

fn locator(fetched: HashMap<String, Assets>) -> Locator {
    Box::new(move |name, _| match fetched.get(name) {
        Some(assets) => Ok(Located { assets: assets.clone(), scratch: None }),
        None => Err(std::io::Error::other(format!("the language model `{name}` was not fetched"))),
    })
}

fn damaged(folder: &Path, error: &mutagrid_coordinator::Error) -> Failure {
    let folder = folder.display();
    Failure::fault(format!("{folder}: {error}. Remove this folder to start anew."))
}
