//! The commands that change a cluster, and `plan`.

use std::fs;
use std::path::Path;

use hullwright_engine::{
    self as engine, DeleteOptions, NODES_JOINED, ObserveMode, Outcome, PlanSummary, Session,
};
use hullwright_model::cloud::Bill;
use hullwright_model::shell::quote;
use hullwright_model::{Error, ErrorKind, Result, Secret};
use hullwright_planner::{Target, Verb};
use hullwright_providers::Billing;
use serde_json::{Value, json};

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
    let earlier = fs::read_to_string(&path).ok();
    let save = save_kubeconfig(session, outcome, &path);
    let saved = if changed || earlier.is_none() { Some(save.await) } else { None };
    let is_new = plan
        .changes
        .iter()
        .any(|it| it.target == Target::machine_network() && it.action() == Verb::Create);
    let config =
        saved.as_ref().and_then(|it| it.as_ref().ok()).filter(|_| plan.place.provider == "local");
    let merged = config
        .and_then(|it| merge(session.name(), it.reveal(), is_new, earlier.as_deref(), terminal));
    let unsaved = saved.and_then(Result::err);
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
            let export =
                || format!("For kubectl:\n  export KUBECONFIG={}", quote(&path.to_string_lossy()));
            format!(
                "\nCluster {name} {state} ({seconds:.0} s). {}\n",
                merged.unwrap_or_else(export)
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

async fn save_kubeconfig(
    session: &Session,
    outcome: &Outcome,
    path: &Path,
) -> Result<Secret<Value>> {
    let config = engine::admin_kubeconfig(session, outcome).await?;
    folders::write_private(path, &kubeconfig_file::to_yaml(config.reveal())?).map(|()| config)
}

/// Adds a new local cluster to the user's kubeconfig, and keeps that entry up to date for as long as
/// it is the `earlier` one. Says how to use it. The cluster works without, so a failure is a note.
fn merge(
    name: &str,
    config: &Value,
    is_new: bool,
    earlier: Option<&str>,
    terminal: &Terminal,
) -> Option<String> {
    let path = kubeconfig_file::path().ok()?;
    if !is_new && !kubeconfig_file::has_login_of(&path, earlier?) {
        return None;
    }
    let is_current = kubeconfig_file::merge(&path, name, config);
    let note =
        |error: &Error| terminal.say(&format!("note: your kubeconfig was not changed: {error}"));
    let context = config["current-context"].as_str()?;
    Some(match is_current.inspect_err(note).ok()? {
        true => format!("kubectl now uses it, as the context {context}."),
        false => format!("For kubectl:\n  kubectl config use-context {}", quote(context)),
    })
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
