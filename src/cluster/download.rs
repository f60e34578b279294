//! Following a campaign, and `mutagrid download`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Component, Path, PathBuf};

use mutagrid_campaign::{ModelResults, ModelSummary, MutantResult, Summary};
use mutagrid_coordinator::{OutputFolder, Progress};
use mutagrid_proto::api::campaign::State;
use mutagrid_proto::api::{Campaign, DownloadResultsRequest, DownloadResultsResponse, WatchCampaignRequest};
use mutagrid_proto::link::Backoff;
use sha2::{Digest, Sha256};
use tonic::Status;

use super::client::{Address, Client, sent, wait_out};
use super::upload;
use crate::exit::{Exit, Failure};
use crate::gates::GateArgs;
use crate::origin::Origin;
use crate::progress::TaskProgress;
use crate::terminal::note;
use crate::{report, run};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The campaign
    id: String,
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = "mutagrid.out")]
    out: PathBuf,
    /// Wait for a campaign that is running
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    address: Address,
    #[command(flatten)]
    gates: GateArgs,
}

pub(super) async fn run(args: Args) -> Result<Exit, Failure> {
    let client = args.address.client()?;
    let campaign = client.campaign(&args.id).await?;
    if campaign.state() == State::Running && !args.wait {
        return Err(Failure::bad_input(format!("campaign {} is still running; add `--wait`", campaign.id)));
    }
    let baseline = args.gates.baseline(&args.out)?.map(|(path, _)| path);
    let folder = run::claim(&args.out)?;
    let mut campaign = follow(&client, campaign).await?;
    if let Some(baseline) = baseline.filter(|_| campaign.state() == State::Finished) {
        let again = upload::again(&client, &campaign.id, Some(baseline), 0).await?;
        note("submitted", &format!("campaign {}, which judges the baseline's mutants again", again.id));
        campaign = follow(&client, again).await?;
    }
    args.gates.apply(&args.out, fetch(&client, &campaign, &folder, &args.out).await?)
}

/// Gives the campaign as it has ended.
pub(super) async fn follow(client: &Client, mut campaign: Campaign) -> Result<Campaign, Failure> {
    if campaign.state() != State::Running {
        return Ok(campaign);
    }
    let (mut progress, mut backoff, mut said) =
        (TaskProgress::start(&campaign.name), Backoff::default(), String::new());
    loop {
        let watching = async {
            let request = WatchCampaignRequest { id: campaign.id.clone() };
            let mut changes = client.calls().watch_campaign(request).await?.into_inner();
            while campaign.state() == State::Running {
                campaign = sent(changes.message().await?.and_then(|reply| reply.campaign))?;
                backoff = Backoff::default();
                if campaign.state() == State::Running && !campaign.message.is_empty() && campaign.message != said {
                    progress.note("status", &campaign.message);
                    said.clone_from(&campaign.message);
                }
                progress
                    .show(Progress { done: campaign.tasks_done as usize, planned: campaign.tasks_planned as usize });
            }
            Ok(())
        };
        match watching.await {
            Ok(()) => return Ok(campaign),
            Err(status) => wait_out(status, &mut backoff).await?,
        }
    }
}

/// Ends as a local run of the campaign would.
pub(super) async fn fetch(
    client: &Client,
    campaign: &Campaign,
    folder: &OutputFolder,
    out: &Path,
) -> Result<Exit, Failure> {
    let Campaign { id, message, .. } = campaign;
    match campaign.state() {
        State::Finished => {}
        State::Refused => return Err(Failure::advice(&format!("campaign {id} was refused {message}"))),
        State::Cancelled => {
            return Err(Failure::fault(format!("campaign {id} was {message}. Run it again to resume.")));
        }
        _ => return Err(Failure::fault(format!("campaign {id} failed: {message}. Run it again to resume."))),
    }
    let unwritable = |error: io::Error| Failure::fault(format!("{}: cannot write the results: {error}", out.display()));
    let mut backoff = Backoff::default();
    let staged = loop {
        let staged = folder.stage().map_err(unwritable)?;
        match receive(client, id, &staged).await {
            Ok(written) => break written.map(|()| staged).map_err(unwritable)?,
            Err(status) => wait_out(status, &mut backoff).await?,
        }
    };
    let unreadable =
        |error| Failure::fault(format!("cannot read the results ({error}); use the coordinator's release"));
    let (summary, results) = read(&staged).map_err(unreadable)?;
    let exit = report::remarks(&results);
    // A slip in the campaign must not cost the results that are there.
    if exit != Exit::BadInput || !folder.has_mutants() {
        folder.commit().map_err(unwritable)?;
    }
    if exit != Exit::BadInput {
        Origin::Download(id.clone()).write(folder)?;
        run::present(&summary, &results, out)?;
    }
    Ok(exit)
}

async fn receive(client: &Client, id: &str, folder: &Path) -> Result<io::Result<()>, Status> {
    let request = DownloadResultsRequest { id: id.into(), paths: Vec::new() };
    let mut pieces = client.calls().download_results(request).await?.into_inner();
    let mut receiver = Receiver { folder, open: None };
    while let Some(piece) = pieces.message().await? {
        if let Err(error) = receiver.take(piece) {
            return Ok(Err(error));
        }
    }
    Ok(receiver.close())
}

struct Receiver<'a> {
    folder: &'a Path,
    /// A file with its first piece.
    open: Option<(File, Sha256, DownloadResultsResponse)>,
}

impl Receiver<'_> {
    fn take(&mut self, piece: DownloadResultsResponse) -> io::Result<()> {
        if self.open.as_ref().is_some_and(|(.., first)| first.path != piece.path) {
            self.close()?;
        }
        let (file, hash, _) = match &mut self.open {
            Some(open) => open,
            none => none.insert((create(self.folder, &piece.path)?, Sha256::new(), piece.clone())),
        };
        hash.update(&piece.data);
        file.write_all(&piece.data)
    }

    fn close(&mut self) -> io::Result<()> {
        let Some((_, hash, first)) = self.open.take() else { return Ok(()) };
        let is_whole = format!("{:x}", hash.finalize()) == first.sha256;
        if is_whole { Ok(()) } else { Err(io::Error::other(format!("the coordinator's {} is damaged", first.path))) }
    }
}

fn create(folder: &Path, name: &str) -> io::Result<File> {
    if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(io::Error::other(format!("the coordinator sent a file that leads out of the folder: {name}")));
    }
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    File::create(path)
}

/// As much of the results as the report needs: of the mutants, only the survivors.
fn read(folder: &Path) -> io::Result<(Summary, Vec<ModelResults>)> {
    let summary: Summary = serde_json::from_slice(&fs::read(folder.join("summary.json"))?)?;
    let mut mutants: HashMap<String, Vec<MutantResult>> = HashMap::new();
    for line in BufReader::new(File::open(folder.join("mutants.jsonl"))?).lines() {
        let line = Some(line?).filter(|line| line.contains(r#""survived""#));
        let line = line.map(|line| serde_json::from_str::<MutantResult>(&line)).transpose()?;
        if let Some(line) = line.filter(|line| line.status == mutagrid_campaign::Status::Survived) {
            mutants.entry(line.mutant.model.clone()).or_default().push(line);
        }
    }
    let results = summary.models.iter().cloned().map(|model| {
        let ModelSummary { name, subject, status, problems, assumptions, warnings, .. } = model;
        let mutants = mutants.remove(&name).unwrap_or_default();
        ModelResults { name, subject, status, problems, assumptions, warnings, mutants, ..ModelResults::default() }
    });
    let results = results.collect();
    Ok((summary, results))
}
