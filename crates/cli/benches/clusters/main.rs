//! hullwright beside its rivals, on real nodes, and on a thousand simulated hosts.
//! docs/performance.md has the method.

mod contenders;
mod finish;
mod report;
mod results;
mod rows;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use contenders::Contender;
use hullwright_lab::Lab;
use results::Results;

const VERSION: &str = "1.34.3";
/// The fleet that the large one is compared with.
const FEW_HOSTS: u16 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Row {
    /// Create 1 + 2 nodes: hullwright, the script, Ansible and the floor
    Create,
    /// A converged run, and one more worker: hullwright and Ansible
    Change,
    /// `local` from nothing beside the script, and `start` after `stop`
    Local,
    /// Create 1 + 9 nodes: hullwright and the script
    Ten,
    /// Upgrade 3 + 3 nodes by one minor, in one run: hullwright and the script
    Upgrade,
    /// Kubemarine on the hosts of `create`: what stops it, in one run
    Kubemarine,
    /// 10 and 1,000 simulated hosts, which need no root
    Fleet,
}

/// Prints the tables of docs/performance.md. HULLWRIGHT_TEST_PROGRAM names another program to time.
#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
struct Arguments {
    /// All of them, if none is named
    rows: Vec<Row>,
    /// Runs only these contenders
    #[arg(long, value_delimiter = ',')]
    only: Vec<Contender>,
    /// How often to run each; 0 only sums up the results file
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// The size of the large fleet
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u16).range(11..=4096))]
    hosts: u16,
    /// Each figure is added here as soon as it is taken, and the tables sum up the whole file
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

fn new_lab() -> Lab {
    let program = std::env::var_os("HULLWRIGHT_TEST_PROGRAM");
    Lab::new(program.unwrap_or(env!("CARGO_BIN_EXE_hullwright").into()))
}

fn main() -> ExitCode {
    let Arguments { mut rows, only, runs, hosts, results, .. } = Arguments::parse();
    if rows.is_empty() {
        rows = Row::value_variants().into();
    }
    let now = jiff::Timestamp::now().strftime("%FT%H%M%S");
    let usual = || format!("{}/results-{now}.jsonl", env!("CARGO_TARGET_TMPDIR")).into();
    let results = Results::at(results.unwrap_or_else(usual));
    let mut status = ExitCode::SUCCESS;
    for run in 0..runs {
        eprintln!("Run {} of {runs}, into {}", run + 1, results.path().display());
        for mut trials in rows::trials(&rows, hosts) {
            // So that nobody always follows the same rival.
            let count = trials.len();
            trials.rotate_left(run % count);
            trials.retain(|trial| only.is_empty() || only.contains(&trial.who));
            for trial in trials {
                if catch_unwind(AssertUnwindSafe(|| (trial.run)(&results))).is_err() {
                    results.add("failed", format!("{} in run {}", trial.who.name(), run + 1));
                    status = ExitCode::FAILURE;
                }
            }
        }
        rows.retain(|row| ![Row::Kubemarine, Row::Upgrade].contains(row));
    }
    print!("{}", report::markdown(&results.read(), hosts));
    status
}
