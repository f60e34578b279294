//! `mutagrid coordinator`.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use mutagrid_coordinator::Error;
use mutagrid_coordinator::cluster::{Settings, Tokens, serve};

use super::client::read_text;
use super::server::{ServerArgs, stop_signal};
use crate::RELEASE;
use crate::exit::{Exit, Failure};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The address for clients and workers. Without `--tokens` it must be a loopback address
    #[arg(long, value_name = "ADDR", env = "MUTAGRID_LISTEN", default_value = "127.0.0.1:7420")]
    listen: SocketAddr,
    /// PostgreSQL: postgres://USER:PASSWORD@HOST:PORT/NAME
    #[arg(long, value_name = "URL", env = "MUTAGRID_DATABASE", hide_env_values = true)]
    database: String,
    /// For the blobs: a folder, or s3://BUCKET/PREFIX with the AWS_* variables
    #[arg(long, value_name = "URL", env = "MUTAGRID_STORE", hide_env_values = true)]
    store: String,
    /// A file with a line for each token: NAME user|admin|worker TOKEN
    #[arg(long, value_name = "FILE", env = "MUTAGRID_TOKENS_FILE")]
    tokens: Option<PathBuf>,
    /// The certificate chain for TLS, as PEM
    #[arg(long, value_name = "FILE", env = "MUTAGRID_TLS_CERT", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The private key for TLS, as PEM
    #[arg(long, value_name = "FILE", env = "MUTAGRID_TLS_KEY", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// An address at which to serve /metrics over plain HTTP, with no token
    #[arg(long, value_name = "ADDR", env = "MUTAGRID_METRICS")]
    metrics: Option<SocketAddr>,
    /// The start of the queues' names. Each coordinator on a virtual host needs its own
    #[arg(long, value_name = "NAME", env = "MUTAGRID_QUEUE_PREFIX", default_value = "mutagrid")]
    queue_prefix: String,
    /// The largest file that a client or a worker may send
    #[arg(long, value_name = "SIZE", env = "MUTAGRID_MAX_BLOB_SIZE", default_value = "2GiB")]
    max_blob_size: ByteSize,
    /// How long a worker may be silent before its tasks go to others
    #[arg(long, value_name = "TIME", env = "MUTAGRID_WORKER_TIMEOUT", default_value = "60s", value_parser = timeout)]
    worker_timeout: Duration,
    #[command(flatten)]
    server: ServerArgs,
}

fn timeout(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_secs(1)..=Duration::from_secs(24 * 3600);
    humantime::parse_duration(text).ok().filter(|time| allowed.contains(time)).ok_or("give a time from 1s to 24h")
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let tokens =
        |path: &Path| Tokens::parse(&path.display().to_string(), &read_text(path)?).map_err(Failure::bad_input);
    let [chain, key] = [&args.tls_cert, &args.tls_key].map(|path| path.as_deref().map(read_text).transpose());
    let settings = Settings {
        listen: args.listen,
        metrics: args.metrics,
        tls: chain?.zip(key?),
        tokens: args.tokens.as_deref().map(tokens).transpose()?,
        broker: args.server.broker()?,
        queue_prefix: args.queue_prefix,
        database: args.database,
        store: args.store,
        largest_blob: args.max_blob_size.as_u64(),
        worker_timeout: args.worker_timeout,
        release: RELEASE,
    };
    args.server.serve(async {
        // Each worker takes a socket, and the usual limit is 1,024.
        if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
            tracing::warn!(%error, "cannot raise the limit of open files");
        }
        let is_listening = args.server.health.serve(|&is_listening| is_listening).await?;
        serve(settings, is_listening, stop_signal()?).await.map_err(|error| match error {
            Error::Setting(message) => Failure::bad_input(message),
            error => Failure::fault(error.to_string()),
        })
    })
}
