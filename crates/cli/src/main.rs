//! The `hullwright` command. Only this crate prints.
#![deny(clippy::print_stdout, clippy::print_stderr, reason = "secrets are masked in `output`")]

mod args;
mod commands;
mod folders;
mod kubeconfig_file;
mod output;
mod post_render;
mod report;
mod target;
mod terminal;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use args::{Cli, Command, Format};
use clap::Parser;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use hullwright_model::{Context, Error, Result};
use hullwright_providers::local;
use report::Report;
use terminal::Terminal;

/// Waits and reads end by themselves at `--timeout`, saying what they saw. This is their time to.
const TIMEOUT_GRACE: Duration = Duration::from_secs(3);
/// For a run that has failed to lift its cordon, undo its change and look for the cause.
const WINDING_UP: Duration = Duration::from_secs(12);

fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|first| first == local::HELPER_ARGUMENT) {
        return local::helper_main(arguments);
    }
    if arguments.get(1).is_some_and(|first| first == hullwright_engine::POST_RENDER_ARGUMENT) {
        return post_render::main(arguments.get(2));
    }
    // As Ansible calls the program that it is given for an inventory.
    if arguments.get(1).is_some_and(|first| first == "--list") {
        arguments.insert(1, "inventory".into());
    }
    let mut cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && args::asks_for_json(&arguments) => {
            let message = error.to_string();
            let error = Error::usage(message.trim_start_matches("error: ").trim_end())
                .hint("see `hullwright --help`");
            return Report::default().failing(error).print(Format::Json).into();
        }
        Err(error) if error.kind() == ErrorKind::DisplayHelp => {
            args::for_help().try_get_matches_from(&arguments).err().unwrap_or(error).exit()
        }
        Err(mut error) => {
            if let Some(ContextValue::String(typed)) = error.get(ContextKind::InvalidSubcommand)
                && arguments.get(1).is_some_and(|first| first == typed.as_str())
                && let Some(meant) = args::command_meant(typed)
            {
                error.insert(ContextKind::SuggestedSubcommand, ContextValue::String(meant.into()));
            }
            error.exit()
        }
    };
    // Neither can do harm.
    cli.common.yes |= matches!(cli.command, Command::Load { .. } | Command::Start);
    let terminal = Arc::new(Terminal::new(&cli.common));
    let report = run(&cli, &terminal).unwrap_or_else(|error| Report::default().failing(error));
    let status = terminal.close(report).print(cli.common.output);
    // At once: a thread may be blocked on stdin, or on work that a timeout abandoned.
    std::process::exit(status.into())
}

fn run(cli: &Cli, terminal: &Arc<Terminal>) -> Result<Report> {
    let runtime = tokio::runtime::Runtime::new().context("cannot start")?;
    let time_runs_out = async {
        let Some(timeout) = cli.common.timeout else { return std::future::pending().await };
        tokio::time::sleep(timeout.saturating_add(TIMEOUT_GRACE)).await;
        if terminal.has_failed_task() {
            tokio::time::sleep(WINDING_UP).await;
        }
        Err(Error::failed(format!("timed out{}", terminal.unfinished()))
            .hint("run the command again; it carries on from here"))
    };
    let result = runtime.block_on(async {
        tokio::select! {
            result = commands::run(cli, terminal) => result,
            timed_out = time_runs_out => timed_out,
        }
    });
    runtime.shutdown_background();
    result
}
