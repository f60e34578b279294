//! `mutagrid improve`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use mutagrid_campaign::{Campaign, Summary};
use mutagrid_coordinator::{Goal, NEW_TESTS};

use crate::cluster::{self, Credentials};
use crate::engine::EngineName;
use crate::exit::{Exit, Failure};
use crate::local::CampaignArgs;
use crate::machine::MachineArgs;
use crate::origin::Origin;
use crate::table::table;
use crate::{gates, report, run};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The results of `run` or `download`
    #[arg(value_name = "DIR", default_value = "mutagrid.out")]
    out: PathBuf,
    /// How many tests the search may try on each survivor; it also scales what a proof may cost
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..=i64::from(Goal::MOST_BUDGET)))]
    budget: u32,
    /// How many tasks to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// The executor
    #[arg(long, default_value = "fast")]
    engine: EngineName,
    #[command(flatten)]
    machine: MachineArgs,
    /// Work on the cluster of this coordinator
    #[arg(long, value_name = "URL", env = "MUTAGRID_COORDINATOR", hide_env_values = true, help_heading = "Cluster")]
    coordinator: Option<String>,
    #[command(flatten, next_help_heading = "Cluster")]
    credentials: Credentials,
}

pub(crate) fn run(args: Args) -> Result<Exit, Failure> {
    let Args { mut out, budget, jobs, engine, mut machine, coordinator, mut credentials } = args;
    let (folder, files, generator, seed) =
        match (Origin::read(&out)?, coordinator.as_deref().filter(|url| !url.is_empty())) {
            (Origin::Run { folder, files, generators, seed }, _) => (out.join(folder), files, generators, seed),
            (Origin::Download(id), Some(url)) => {
                return cluster::improve_campaign(url, &credentials, &id, budget, &out);
            }
            (Origin::Download(id), None) => {
                let message = format!("these are the results of the campaign {id} on a cluster; give `--coordinator`");
                return Err(Failure::bad_input(format!("{}: {message}", out.display())));
            }
        };
    // The campaign's paths are as `run` was given them.
    if fs::canonicalize(&folder).ok() != Some(fs::canonicalize(env::current_dir()?)?) {
        for path in [&mut out].into_iter().chain(machine.paths()).chain(credentials.paths()) {
            *path = std::path::absolute(&*path)?;
        }
        env::set_current_dir(&folder).map_err(|error| {
            let message = format!("cannot enter the folder in which the campaign was run ({error}); run it again");
            Failure::bad_input(format!("{}: {message}", folder.display()))
        })?;
    }
    let (campaign, gates) = (CampaignArgs { files, generator, seed, jobs, machine }, gates::GateArgs::default());
    run::run(&run::Args {
        campaign,
        out,
        no_cache: false,
        engine,
        gates,
        coordinator,
        detach: false,
        credentials,
        budget: Some(budget),
    })
}

/// The next new tests would take the place of those that the campaign reads.
pub(crate) fn check_tables(campaign: &Campaign, out: &Path) -> Result<(), Failure> {
    let Ok(ours) = fs::canonicalize(out.join(NEW_TESTS)) else { return Ok(()) };
    let mut tables = campaign.models.iter().flat_map(|entry| &entry.tests.files);
    tables.find(|path| fs::canonicalize(path).is_ok_and(|path| path.starts_with(&ours))).map_or(Ok(()), |path| {
        let message = "`improve` would replace this table; move it out of the results, and correct `tests`";
        Err(Failure::bad_input(format!("{}: {message}", path.display())))
    })
}

/// Nothing unless the results were improved.
pub(crate) fn report(summary: &Summary, out: &str) -> String {
    let improved = Vec::from_iter(summary.models.iter().filter_map(|model| Some((model, model.improvement?))));
    let Some((_, first)) = improved.first() else { return String::new() };
    let percent = |score: Option<f64>| score.map_or("-".into(), report::percent);
    let rows = improved.iter().filter(|(_, all)| all.survivors > 0).map(|(model, all)| {
        let [survivors, proved, killed, left, tests] =
            [all.survivors, all.proved, all.killed, all.survivors - all.proved - all.killed, all.new_tests]
                .map(|count| count.to_string());
        let [without, with] = [all.score_without_new_tests, model.scores[summary.criterion].score].map(percent);
        [model.name.clone(), survivors, proved, killed, left, tests, without, with]
    });
    let rows = table(
        ["model", "survivors", "proved", "killed", "left", "new tests", "score without", "with them"],
        1..8,
        rows,
    );
    let advice = match improved.iter().any(|(_, all)| all.new_tests > 0) {
        true => format!(
            "The new tests are in {out}/{NEW_TESTS}; copy a model's table from there and add it to its `tests`\n"
        ),
        false => String::new(),
    };
    format!("What became of the survivors, with a budget of {} tests for each\n{rows}{advice}\n", first.budget)
}
