//! What `coordinator` and `worker` have in common.

use std::io;
use std::path::PathBuf;

use mutagrid_proto::broker::Broker;
use mutagrid_worker::STACK_BYTES;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use super::client::read_text;
use super::health::HealthArgs;
use crate::exit::{Exit, Failure};

/// More than a worker's jobs, each of which takes one.
const BLOCKING_THREADS: usize = 4096 + 64;

#[derive(clap::Args)]
pub(super) struct ServerArgs {
    /// RabbitMQ: amqp://USER:PASSWORD@HOST:PORT/VHOST, or amqps:// for TLS
    #[arg(long, value_name = "URL", env = "MUTAGRID_AMQP", hide_env_values = true)]
    amqp: String,
    /// The authority that signed the broker's certificate, as PEM [default: the system's]
    #[arg(long, value_name = "FILE", env = "MUTAGRID_AMQP_CA_CERT")]
    amqp_ca_cert: Option<PathBuf>,
    /// The least level of what is logged: error, warn, info or debug
    #[arg(long, value_name = "LEVEL", env = "MUTAGRID_LOG", default_value = "info")]
    log: Level,
    #[command(flatten)]
    pub health: HealthArgs,
}

impl ServerArgs {
    pub(super) fn broker(&self) -> Result<Broker, Failure> {
        Broker::new(&self.amqp, self.amqp_ca_cert.as_deref().map(read_text).transpose()?).map_err(Failure::bad_input)
    }

    /// Runs a server, with its log on stderr as lines of JSON.
    pub(super) fn serve(&self, server: impl Future<Output = Result<(), Failure>>) -> Result<Exit, Failure> {
        let lines = tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false);
        // Libraries stay silent, since what they log could hold a password.
        let ours = Targets::new().with_target("mutagrid", self.log);
        tracing_subscriber::registry().with(lines.with_writer(io::stderr)).with(ours).init();
        std::panic::set_hook(Box::new(|panic| tracing::error!(%panic, "a bug")));
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime =
            builder.enable_all().thread_stack_size(STACK_BYTES).max_blocking_threads(BLOCKING_THREADS).build()?;
        let outcome = runtime.block_on(server);
        // Threads may be in the middle of a long task, or about to use the runtime. The process ends next.
        std::mem::forget(runtime);
        outcome.map(|()| Exit::Finished)
    }
}

/// Completes at SIGTERM or Ctrl-C, also one that comes before it is awaited. A second ends the process at once.
#[cfg(unix)]
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        tokio::spawn(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
            std::process::exit(Exit::Fault as i32)
        });
    })
}

#[cfg(windows)]
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}
