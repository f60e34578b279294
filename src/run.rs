//! `mutagrid run`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mutagrid_campaign::{Campaign, ModelResults, Summary};
use mutagrid_coordinator::{Goal, OutputFolder};

use crate::cluster::{self, Credentials};
use crate::engine::EngineName;
use crate::exit::{Exit, Failure, written};
use crate::gates::GateArgs;
use crate::local::{CampaignArgs, Local};
use crate::origin::Origin;
use crate::terminal::{note, printable};
use crate::{improve, report};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    pub campaign: CampaignArgs,
    /// The folder for the results, in which an interrupted run resumes
    #[arg(long, value_name = "DIR", default_value = "mutagrid.out")]
    pub out: PathBuf,
    /// Reuse no stored results
    #[arg(long)]
    pub no_cache: bool,
    /// The executor
    #[arg(long, default_value = "fast")]
    pub engine: EngineName,
    #[command(flatten)]
    pub gates: GateArgs,
    /// Run on the cluster of this coordinator
    #[arg(long, value_name = "URL", env = "MUTAGRID_COORDINATOR", hide_env_values = true, help_heading = "Cluster")]
    pub coordinator: Option<String>,
    /// Print the campaign's id, and do not wait for it
    #[arg(long, requires = "coordinator", conflicts_with = "out", help_heading = "Cluster")]
    pub detach: bool,
    #[command(flatten, next_help_heading = "Cluster")]
    pub credentials: Credentials,
    /// That of `improve`.
    #[arg(skip)]
    pub budget: Option<u32>,
}

impl Args {
    pub(crate) fn read_campaign(&self) -> Result<Campaign, Failure> {
        let campaign = self.campaign.read()?;
        self.budget.map_or(Ok(()), |_| improve::check_tables(&campaign, &self.out)).map(|()| campaign)
    }
}

pub(crate) fn run(args: &Args) -> Result<Exit, Failure> {
    if let Some(url) = args.coordinator.as_deref().filter(|url| !url.is_empty()) {
        return cluster::run_campaign(url, &args.credentials, args);
    }
    let (campaign, jobs, out) = (args.read_campaign()?, args.campaign.jobs(), args.out.display());
    let baseline = args.gates.baseline(&args.out)?;
    let folder = claim(&args.out)?;
    let mut local = Local::open(&folder.state(), args.campaign.machine.backends_of(&campaign)?)?;
    local.baseline = baseline.map(|(_, mutants)| mutants);
    if args.no_cache {
        local.forget()?;
    }
    let models = local.run(
        &campaign,
        Goal::of(&campaign, args.budget),
        args.engine.into(),
        jobs,
        args.campaign.machine.device,
    )?;

    let results = models.iter().map(|model| model.reviewed_results(campaign.criterion, &local.blobs));
    let results = results.collect::<io::Result<Vec<_>>>()?;
    let exit = report::remarks(&results);
    if exit == Exit::BadInput && folder.has_mutants() {
        // A slip in the campaign must not cost the results that are there.
        return Ok(exit);
    }
    let analysts = rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).build().map_err(io::Error::other)?;
    let summary = analysts.install(|| Summary::new(&campaign.name, campaign.seed, campaign.criterion, &results));
    let published = folder.publish(&models, &results, &summary, &local.blobs);
    published.map_err(|error| Failure::fault(format!("{out}: cannot write the results: {error}")))?;
    if exit != Exit::BadInput {
        Origin::of_run(&args.campaign, &args.out)?.write(&folder)?;
        local.tidy()?;
        present(&summary, &results, &args.out)?;
    }
    args.gates.apply(&args.out, exit)
}

pub(crate) fn claim(out: &Path) -> Result<OutputFolder, Failure> {
    OutputFolder::claim(out).map_err(|error| {
        let out = out.display();
        Failure::bad_input(format!("{out}: cannot keep results here: {error}. Give `--out` a new or empty folder."))
    })
}

pub(crate) fn present(summary: &Summary, results: &[ModelResults], out: &Path) -> Result<(), Failure> {
    let (text, out) = (report::campaign(summary, results), printable(&out.to_string_lossy()));
    let (simulated, reused) =
        summary.models.iter().fold((0, 0), |(a, b), one| (a + one.work.simulated, b + one.work.reused));
    if reused > 0 {
        note(
            "reused",
            &format!("{reused} verdicts of earlier runs; {simulated} pairs of a mutant and a test were simulated"),
        );
    }
    let improvement = improve::report(summary, &out);
    written(
        writeln!(io::stdout(), "{text}\n{improvement}Results are in {out}; open its report.html in a browser"),
        "stdout",
    )
}
