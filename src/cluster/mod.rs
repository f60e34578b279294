//! The commands that serve or use a cluster.

mod checkpoints;
mod client;
mod coordinator;
mod download;
mod health;
mod manage;
mod server;
mod upload;
mod worker;

use std::io::{self, Write};
use std::path::Path;

pub(crate) use client::Credentials;
use client::{Client, runtime};

use crate::exit::{Exit, Failure, written};
use crate::origin::Origin;
use crate::run;
use crate::terminal::note;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Serve campaigns to a cluster's workers
    Coordinator(coordinator::Args),
    /// Run a coordinator's tasks
    Worker(worker::Args),
    /// Show a cluster's campaigns, or one of them
    Status(manage::StatusArgs),
    /// List a cluster's workers
    Workers(manage::WorkersArgs),
    /// Stop a campaign on a cluster
    Cancel(manage::CancelArgs),
    /// Delete campaigns from a cluster, with their files
    Delete(manage::DeleteArgs),
    /// Fetch the results of a campaign from a cluster
    Download(download::Args),
}

pub(crate) fn run(command: Command) -> Result<Exit, Failure> {
    match command {
        Command::Coordinator(args) => coordinator::run(args),
        Command::Worker(args) => worker::run(args),
        Command::Status(args) => runtime()?.block_on(manage::status(args)),
        Command::Workers(args) => runtime()?.block_on(manage::workers(args)),
        Command::Cancel(args) => runtime()?.block_on(manage::cancel(args)),
        Command::Delete(args) => runtime()?.block_on(manage::delete(args)),
        Command::Download(args) => runtime()?.block_on(download::run(args)),
    }
}

/// `mutagrid run --coordinator`.
pub(crate) fn run_campaign(url: &str, credentials: &Credentials, args: &run::Args) -> Result<Exit, Failure> {
    runtime()?.block_on(async {
        let (campaign, client) = (args.read_campaign()?, Client::new(url, credentials)?);
        if args.detach && args.gates.are_set() {
            return Err(Failure::bad_input(
                "`--detach` does not wait for results; give the gates to `download --wait`",
            ));
        }
        let baseline = args.gates.baseline(&args.out)?.map(|(path, _)| path);
        let folder = (!args.detach).then(|| run::claim(&args.out)).transpose()?;
        let submitted = upload::submit(&client, &campaign, args, baseline).await?;
        let Some(folder) = folder else {
            return print(&format!("{}\n", submitted.id));
        };
        note("submitted", &format!("campaign {}, which goes on if this command is stopped", submitted.id));
        let exit = download::fetch(&client, &download::follow(&client, submitted).await?, &folder, &args.out).await?;
        if exit != Exit::BadInput {
            Origin::of_run(&args.campaign, &args.out)?.write(&folder)?;
        }
        args.gates.apply(&args.out, exit)
    })
}

/// `mutagrid improve` on the downloaded results of the campaign `id`.
pub(crate) fn improve_campaign(
    url: &str,
    credentials: &Credentials,
    id: &str,
    budget: u32,
    out: &Path,
) -> Result<Exit, Failure> {
    runtime()?.block_on(async {
        let (client, folder) = (Client::new(url, credentials)?, run::claim(out)?);
        let submitted = upload::again(&client, &client.campaign(id).await?.id, None, budget).await?;
        note("submitted", &format!("campaign {}, which goes on if this command is stopped", submitted.id));
        download::fetch(&client, &download::follow(&client, submitted).await?, &folder, out).await
    })
}

fn print(text: &str) -> Result<Exit, Failure> {
    written(io::stdout().write_all(text.as_bytes()), "stdout").map(|()| Exit::Finished)
}
