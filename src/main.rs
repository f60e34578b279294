//! The `mutagrid` command: arguments and terminal output.

mod check;
mod cluster;
mod digest;
mod discover;
mod engine;
mod exit;
mod export;
mod files;
mod gates;
mod improve;
mod init;
mod lm;
mod local;
mod machine;
mod mutants;
mod origin;
mod progress;
mod report;
mod run;
mod simulate;
mod submit;
mod table;
mod terminal;

use std::io::{self, Write};
use std::process::ExitCode;
use std::{env, thread};

use clap::{CommandFactory, Parser};
use mutagrid_worker::STACK_BYTES;

use exit::{Exit, Failure, written};

/// The version, and a hash of the source.
const RELEASE: &str = env!("MUTAGRID_RELEASE");

/// Lowering a model is mostly small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(name = "mutagrid", version, about)]
enum Command {
    /// Seed faults into models, run every test on each, and report the survivors
    Run(run::Args),
    /// Prove the survivors of a finished run equivalent, or find tests that kill them
    Improve(improve::Args),
    /// Write a commented campaign file for models
    Init(init::Args),
    /// List the mutants of a campaign without judging them
    Mutants(mutants::Args),
    /// Say whether models can be run, and list all their problems
    Check(check::Args),
    /// Run one model and write its trace as CSV
    Simulate(simulate::Args),
    /// Manage the language model
    #[command(subcommand)]
    Lm(lm::Command),
    /// Print the JSON schema of campaign files
    Schema,
    /// Print a script that completes mutagrid's commands and options in a shell
    Completions { shell: clap_complete::Shell },
    #[command(flatten)]
    Cluster(cluster::Command),
}

impl Command {
    fn run(self) -> Result<Exit, Failure> {
        match self {
            Command::Run(args) => run::run(&args),
            Command::Improve(args) => improve::run(args),
            Command::Init(args) => init::run(&args),
            Command::Mutants(args) => mutants::run(&args),
            Command::Check(args) => check::run(&args),
            Command::Simulate(args) => simulate::run(&args),
            Command::Lm(command) => lm::run(&command),
            Command::Schema => print(include_bytes!("../docs/campaign.schema.json")),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Command::command(), "mutagrid", &mut script);
                print(&script)
            }
            Command::Cluster(command) => cluster::run(command),
        }
    }
}

fn print(text: &[u8]) -> Result<Exit, Failure> {
    written(io::stdout().write_all(text), "stdout").map(|()| Exit::Finished)
}

fn main() -> ExitCode {
    // SAFETY: no other thread has started, so none can be reading the environment.
    #[allow(unsafe_code)]
    unsafe {
        env::set_var("ORT_DISABLE_TELEMETRY", "1");
    }
    std::panic::set_hook(Box::new(|panic| terminal::note("bug", &panic.to_string())));
    mutagrid_proto::link::choose_cryptography();
    let command = Command::parse();
    let outcome = match thread::Builder::new().stack_size(STACK_BYTES).spawn(|| command.run()) {
        Ok(running) => running.join().unwrap_or_else(|_| Err(Failure::bug())),
        Err(error) => Err(Failure::fault(format!("cannot start a thread: {error}"))),
    };
    ExitCode::from(outcome.unwrap_or_else(Failure::report) as u8)
}
