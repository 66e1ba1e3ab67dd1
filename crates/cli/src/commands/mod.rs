//! What each command does with the engine's answers.

mod access;
mod adopt;
mod backup;
mod bundle;
mod change;
mod doctor;
mod export;
mod init;
mod inspect;
mod inventory;
mod kubeconfig;
mod list;
mod load;
mod logs;
mod rotate;
mod snapshot;
mod ssh;

use std::sync::Arc;

use clap::CommandFactory;
use hullwright_engine::{self as engine, DeleteOptions, Intent};
use hullwright_model::{Context, Result};
use serde_json::json;

use crate::args::{BackupArgs, Cli, Command, Consent};
use crate::report::Report;
use crate::target::Target;
use crate::terminal::Terminal;

/// As ssh itself exits, to tell its own failure from the command's.
const SSH_FAILED: u8 = 255;

pub async fn run(cli: &Cli, terminal: &Arc<Terminal>) -> Result<Report> {
    let target = || {
        let target = Target::choose(&cli.common, terminal)?;
        if only_reads(&cli.command) { Ok(target) } else { target.changeable() }
    };
    let session = || target().map(|target| target.session);
    match &cli.command {
        Command::Init { distribution, allow_from } => {
            init::run(&cli.common, *distribution, allow_from, terminal).await
        }
        Command::Export(what) => export::run(what, &cli.common).await,
        Command::Adopt => adopt::run(&cli.common).await,
        Command::Plan { only, exit_code, ignored } => {
            let (session, file) = target()?.with_file(terminal).await?;
            let intent = Intent { only: only.as_deref(), ignored, ..Intent::default() };
            let plan = engine::plan(&session, &file, intent).await?;
            Ok(change::planned(&session, &plan, *exit_code).await)
        }
        Command::Apply { only, trace, consent } => {
            terminal.time_the_run(trace.as_deref())?;
            let target = target()?;
            let given = target.given();
            let (session, file) = target.with_file(terminal).await?;
            let intent = Intent { only: only.as_deref(), ..intent(consent) };
            let outcome = engine::apply(&session, &file, intent).await;
            let applied = given.filter(|_| outcome.is_ok() || terminal.has_approved());
            applied.inspect(|applied| applied.keep(session.name()));
            let report = backup::mentioned(&session, outcome, terminal).await;
            Ok(change::billed_if_failed(&session, report).await)
        }
        Command::Start => {
            let session = session()?;
            change::running(&session, &engine::start(&session).await?, terminal).await
        }
        Command::Reboot { nodes } => {
            let session = session()?;
            change::running(&session, &engine::reboot(&session, nodes).await?, terminal).await
        }
        Command::Replace { node, consent } => {
            let session = target()?.with_last_applied().await?;
            let outcome = engine::replace(&session, node, intent(consent)).await;
            backup::mentioned(&session, outcome, terminal).await
        }
        Command::RenewCerts { consent } => {
            let session = session()?;
            let outcome = engine::renew_certificates(&session, intent(consent)).await;
            backup::mentioned(&session, outcome, terminal).await
        }
        Command::Rotate { key, consent } => {
            rotate::run(&session()?, *key, intent(consent), terminal).await
        }
        Command::Patch { nodes, consent } => {
            let session = target()?.with_last_applied().await?;
            change::running(
                &session,
                &engine::patch(&session, nodes, intent(consent)).await?,
                terminal,
            )
            .await
        }
        Command::Access(command) => access::run(&session()?, command, terminal).await,
        Command::Backup(BackupArgs { check: Some(path), decrypt_with, .. }) => {
            backup::check(path, decrypt_with.as_deref())
        }
        Command::Backup(args) => backup::backup(&session()?, args).await,
        Command::Restore { origin, consent } => {
            let target = target()?;
            let (given, name) = (target.given(), target.session.name().to_owned());
            let report = backup::restore(origin, intent(consent), target, terminal).await;
            given.filter(|_| terminal.has_approved()).inspect(|applied| applied.keep(&name));
            report
        }
        Command::Stop => change::stop(&session()?).await,
        Command::Load { sources } => load::run(&session()?, sources).await,
        Command::Snapshot(command) => snapshot::run(&session()?, command, terminal).await,
        Command::Delete { reset_adopted, delete_volumes } => {
            let session = target()?.deletable(*reset_adopted)?;
            let options =
                DeleteOptions { reset_adopted: *reset_adopted, with_volumes: *delete_volumes };
            change::delete(&session, options).await
        }
        Command::Doctor(args) => doctor::run(args, &cli.common, terminal).await,
        Command::Explain { rule } => doctor::explain(rule.as_deref()),
        Command::Logs { archive } => logs::run(&session()?, archive).await,
        Command::Verify => inspect::verify(&session()?).await,
        Command::Status => inspect::status(&session()?).await,
        Command::List => list::run(&cli.common, terminal).await,
        Command::Config => inspect::config(&session()?).await,
        Command::Kubeconfig(args) => kubeconfig::run(&session()?, args, terminal).await,
        Command::Inventory { list } => inventory::run(&cli.common, *list, terminal).await,
        Command::Ssh { node, tty, command } => {
            let attached = async { ssh::run(&session()?, node, *tty, command).await };
            let failed = |error| Report::default().failing(error).exiting(SSH_FAILED);
            Ok(attached.await.unwrap_or_else(failed))
        }
        Command::Bundle(args) => bundle::run(args, &cli.common, terminal).await,
        Command::Schema => {
            let schema = hullwright_config::schema();
            Ok(Report::new(format!("{schema:#}\n"), schema))
        }
        Command::ManPages { folder } => {
            let written = clap_mangen::generate_to(Cli::command(), folder);
            written
                .context(format!("cannot write to {}", folder.display()))
                .map(|()| Report::default())
        }
        Command::Completion { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "hullwright", &mut script);
            let script = String::from_utf8_lossy(&script);
            Ok(Report::new(script.clone(), json!({"script": script})))
        }
    }
}

/// Of those that choose a cluster here. A new one counts as a change until it is listed.
fn only_reads(command: &Command) -> bool {
    use Command::{Access, Backup, Config, Kubeconfig, Logs, Plan, Ssh, Status, Verify};
    matches!(
        command,
        Plan { .. }
            | Logs { .. }
            | Status
            | Verify
            | Config
            | Kubeconfig(_)
            | Ssh { .. }
            | Backup(_)
            | Access(_)
    )
}

fn intent(consent: &Consent) -> Intent<'_> {
    Intent {
        only: None,
        allow_data_loss: consent.allow_data_loss,
        remove_hosts: consent.remove_hosts,
        ignored: &consent.ignored,
    }
}
