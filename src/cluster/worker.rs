//! `mutagrid worker`.

use std::collections::BTreeSet;
use std::num::{NonZeroU16, NonZeroUsize};
use std::{process, thread};

use bytesize::ByteSize;
use mutagrid_lm::Device;
use mutagrid_proto::api::Pool;
use mutagrid_proto::{BUILT_IN, INFERENCE, SIMULATION};
use mutagrid_worker::Worker;
use mutagrid_worker::remote::{BlobCache, Connections, Settings, serve};

use super::checkpoints::Checkpoints;
use super::client::Address;
use super::server::{ServerArgs, stop_signal};
use crate::RELEASE;
use crate::exit::{Exit, Failure};
use crate::lm::cache_folder;
use crate::machine::MachineArgs;

const MOST_JOBS: u16 = 4096;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The tasks to take. Give both for a worker that takes all
    #[arg(long, required = true, env = "MUTAGRID_ROLE", value_delimiter = ',', value_parser = [INFERENCE, SIMULATION])]
    role: Vec<String>,
    #[command(flatten)]
    address: Address,
    /// How many tasks to run at once, and the threads of a language model [default: one for each core]
    #[arg(long, value_name = "N", env = "MUTAGRID_JOBS", value_parser = clap::value_parser!(u16).range(1..=MOST_JOBS as i64))]
    jobs: Option<u16>,
    /// The name that `mutagrid workers` shows [default: the host's name and the process id]
    #[arg(long, env = "MUTAGRID_NAME")]
    name: Option<String>,
    /// How much of the disk the cache of blobs may take, below MUTAGRID_CACHE
    #[arg(long, value_name = "SIZE", env = "MUTAGRID_CACHE_SIZE", default_value = "2GiB")]
    cache_size: ByteSize,
    /// A hub model that campaigns may name: OWNER/NAME at any revision, or OWNER/NAME@REVISION
    #[arg(long, value_name = "NAME", env = "MUTAGRID_ALLOW_MODEL", value_delimiter = ',')]
    allow_model: Vec<String>,
    #[command(flatten)]
    machine: MachineArgs,
    #[command(flatten)]
    server: ServerArgs,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_JOBS.into()) as u16);
    let threads = NonZeroU16::new(args.jobs.unwrap_or(cores)).unwrap_or(NonZeroU16::MIN);
    let roles: BTreeSet<String> = args.role.into_iter().collect();
    let choice = roles.contains(INFERENCE).then(|| args.machine.device.choose()).transpose()?;
    let device = choice.as_ref().map_or(Device::Cpu, |(device, _)| *device);
    // Two tasks keep a CPU's forward passes full, so more would only be kept from other workers.
    let jobs = if roles.contains(SIMULATION) || device == Device::Cuda {
        threads
    } else {
        threads.min(NonZeroU16::MIN.saturating_add(1))
    };
    let folder = cache_folder()?;
    let cache = BlobCache::open(folder.join("blobs"), args.cache_size.as_u64()).map_err(|error| {
        Failure::bad_input(format!("{}: {error}. Set MUTAGRID_CACHE to a writable folder.", folder.display()))
    })?;
    let checkpoints = Checkpoints { allowed: args.allow_model, cache: folder, device };
    let backends = if roles.contains(SIMULATION) { args.machine.backends()? } else { Vec::new() };
    let pool = |role: &str, backend: &str| Pool { role: role.into(), backend: backend.into() };
    let outside = backends.iter().map(|backend| (pool(SIMULATION, &backend.name), backend.processes.unwrap_or(jobs)));
    let pools = roles.iter().map(|role| (pool(role, BUILT_IN), jobs)).chain(outside).collect();
    let worker = Worker::new(
        Box::new(move |name, blobs| checkpoints.locate(name, blobs)),
        backends,
        NonZeroUsize::from(threads),
    );
    let name = args.name.unwrap_or_else(|| format!("{}-{}", gethostname::gethostname().display(), process::id()));
    args.server.serve(async {
        if let Some((device, reason)) = choice {
            tracing::info!(%device, reason, "chose a device");
        }
        let (link, broker) = (args.address.link()?, args.server.broker()?);
        let connections = args.server.health.serve(|has: &Connections| has.coordinator && has.broker).await?;
        let settings = Settings { link, broker, connections, cache, name, release: RELEASE, pools, jobs };
        Ok(serve(worker, settings, stop_signal()?).await?)
    })
}
