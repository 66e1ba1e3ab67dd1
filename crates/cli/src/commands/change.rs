//! The commands that change a cluster, and `plan`.

use std::fs;
use std::path::Path;

use hullwright_engine::{
    self as engine, DeleteOptions, NODES_JOINED, ObserveMode, Outcome, PlanSummary, Session,
};
use hullwright_model::cloud::Bill;
use hullwright_model::shell::quote;
use hullwright_model::{Error, ErrorKind, Result};
use hullwright_providers::Billing;
use serde_json::json;

use super::inspect;
use crate::report::Report;
use crate::target::applied;
use crate::terminal::{Terminal, log, plan};
use crate::{folders, kubeconfig_file};

const HAS_CHANGES: u8 = 3;
const KUBECONFIG: &str = "kubeconfig";

pub async fn planned(session: &Session, plan: &PlanSummary, exit_code: bool) -> Report {
    let skipped = plan::skipped(plan);
    let status =
        (exit_code && !plan.changes.is_empty() && skipped.is_none()).then_some(HAS_CHANGES);
    let (mut text, mut json) = (plan::text(plan), plan::json(plan));
    if let Some(cloud) = session.cloud().filter(|_| !plan.bills.is_empty()) {
        let estimate = cloud.estimate(&plan.bills).await;
        text += &plan::estimate(&estimate);
        json["estimate"] = json!(estimate.ok());
    }
    text += &plan::lacking(&plan.lacks);
    Report::new(text, json).failing(skipped).exiting(status)
}

/// The end of a command that should leave the cluster working.
pub async fn running(session: &Session, outcome: &Outcome, terminal: &Terminal) -> Result<Report> {
    let Outcome { plan, checks, health, causes, .. } = outcome;
    let problems = health.texts();
    let changed = !plan.changes.is_empty();
    let text = if changed { String::new() } else { plan::text(plan) };
    let mut report = Report::new(text, plan::json(plan));
    report.text += &inspect::checks_text(checks);
    report.json["checks"] = json!(checks);
    report.text += &inspect::unchecked_text(&health.unchecked);
    report.json["problems"] = json!(problems);
    report.json["unchecked"] = json!(health.unchecked);
    report.text.extend(causes.iter().map(|cause| format!("\n{cause}")));
    report.json["findings"] = json!(causes);

    let path = folders::state_of(session.name())?.join(KUBECONFIG);
    // Also when a check has failed: that is when kubectl is needed.
    let save = save_kubeconfig(session, outcome, &path);
    let unsaved = if changed || !path.exists() { save.await.err() } else { None };
    report.json["kubeconfig"] = json!(path.to_string_lossy());

    let unhealthy = (!problems.is_empty()).then(|| {
        Error::failed(format!(
            "there is nothing to change, but the cluster is not healthy:\n  {}",
            problems.join("\n  ")
        ))
        .hint("`hullwright doctor` says more, and `hullwright verify` waits for it and tests it")
    });
    let error = plan::skipped(plan).or(inspect::failed_checks(checks)).or(unhealthy).or(unsaved);
    if error.is_none() {
        report.text += &if changed {
            let (name, seconds) = (session.name(), terminal.elapsed().as_secs_f32());
            let awaits_network = checks.iter().any(|check| check.name == NODES_JOINED);
            let state = if awaits_network { "waits for your network" } else { "works" };
            format!(
                "\nCluster {name} {state} ({seconds:.0} s). For kubectl:\n  export KUBECONFIG={}\n",
                quote(&path.to_string_lossy())
            )
        } else {
            "The cluster is healthy.\n".into()
        };
    }
    Ok(report.failing(error))
}

/// What a failed run has made goes on costing money.
pub async fn billed_if_failed(session: &Session, report: Result<Report>) -> Report {
    let mut report = report.unwrap_or_else(|error| Report::default().failing(error));
    let is_on_cloud = session.cloud().is_some();
    let failure = report.error.as_mut().filter(|it| is_on_cloud && it.kind != ErrorKind::Usage);
    let Some(error) = failure else { return report };
    // If the cloud does not answer, what was last seen is the best there is.
    let _ = session.observe(ObserveMode::ProviderOnly).await;
    let bills = session.cloud().map(|cloud| cloud.bills(Billing::Now)).unwrap_or_default();
    if !bills.is_empty() {
        error.message += &format!("\nBilled until `hullwright delete`: {}.", Bill::listed(&bills));
    }
    report.json["billing"] = json!(bills);
    report
}

async fn save_kubeconfig(session: &Session, outcome: &Outcome, path: &Path) -> Result<()> {
    let config = engine::admin_kubeconfig(session, outcome).await?;
    folders::write_private(path, &kubeconfig_file::to_yaml(config.reveal())?)
}

pub async fn stop(session: &Session) -> Result<Report> {
    let mut plan = engine::stop(session).await?.plan;
    plan.bills = session.cloud().map(|cloud| cloud.bills(Billing::Stopped)).unwrap_or_default();
    let state = if plan.changes.is_empty() { "was already stopped" } else { "is stopped" };
    let mut text = format!("Cluster {} {state}. `hullwright start` brings it back.\n", plan.name);
    if !plan.bills.is_empty() {
        text += &format!("Still billed: {}.\n", Bill::listed(&plan.bills));
    }
    Ok(Report::new(text, plan::json(&plan)))
}

pub async fn delete(session: &Session, options: DeleteOptions) -> Result<Report> {
    let Outcome { plan, distribution, kept, .. } = engine::delete(session, options).await?;
    if let Some(error) = plan::skipped(&plan) {
        let hint = match distribution.info().installs {
            _ if !plan.unreadable.is_empty() => "fix that, and run this again".into(),
            true => format!(
                "the others are reset; run this again once it is back, or run `{}` there",
                distribution.info().reset_by_hand
            ),
            false => "run this again once it is back".into(),
        };
        return Ok(Report::new(String::new(), plan::json(&plan)).failing(error.hint(hint)));
    }
    let state = folders::state_of(&plan.name)?;
    // By name, so that nothing of the user's in that folder goes with them.
    let [known_hosts, key, ssh] = super::inventory::files_in(&state);
    let files = [state.join(KUBECONFIG), state.join(applied::FILE), known_hosts, key];
    for file in log::logs_in(&state.join("logs")).into_iter().chain(files) {
        let _ = fs::remove_file(file);
    }
    for folder in [state.join("logs"), ssh, state] {
        let _ = fs::remove_dir(folder);
    }
    let forgotten =
        kubeconfig_file::path().and_then(|path| kubeconfig_file::forget(&path, &plan.name));
    let mut text = match plan.changes.as_slice() {
        [] => format!("There is no cluster called {}; nothing to delete.\n", plan.name),
        _ if !distribution.info().installs => {
            format!("hullwright has let go of {}. The cluster runs on as it is.\n", plan.name)
        }
        _ => format!("Cluster {} is deleted.\n", plan.name),
    };
    let mut json = plan::json(&plan);
    if !kept.is_empty() {
        text += &format!(
            "These were kept, and may be billed until you remove them:\n  {}\n",
            kept.join("\n  ")
        );
    }
    if session.cloud().is_some() {
        json["kept"] = json!(kept);
    }
    let error = forgotten.err().map(|error| {
        error.within("the cluster is gone, but its context is still in your kubeconfig")
    });
    Ok(Report::new(text, json).failing(error))
}
