//! `snapshot`.

use hullwright_engine::{self as engine, ObserveMode, Session};
use hullwright_model::{Result, SnapshotChange};
use serde_json::json;

use super::change;
use crate::args::Snapshot;
use crate::report::{Report, table};
use crate::terminal::{Terminal, plan};

pub async fn run(session: &Session, command: &Snapshot, terminal: &Terminal) -> Result<Report> {
    session.snapshots()?;
    let seen = session.observe(ObserveMode::ProviderOnly).await?;
    seen.require_record()?;
    let (change, name, done, starts) = match command {
        Snapshot::List => return list(session).await,
        Snapshot::Save { snapshot } => {
            (SnapshotChange::Save, snapshot, "saved", !seen.is_stopped())
        }
        Snapshot::Restore { snapshot } => (SnapshotChange::Restore, snapshot, "restored", true),
        Snapshot::Delete { snapshot } => (SnapshotChange::Delete, snapshot, "deleted", false),
    };
    let changed = engine::snapshot(session, change, name).await.map_err(|error| {
        match starts && terminal.has_approved() && error.hint.is_none() {
            true => {
                error.hint("fix that and run this again; `hullwright start` starts what is off")
            }
            false => error,
        }
    })?;
    let said = format!("Snapshot {name} is {done}.\n");
    let mut report = Report::new("", plan::json(&changed.plan));
    if starts {
        terminal.approve_the_rest();
        report = change::running(session, &engine::start(session).await?, terminal).await?;
        report.json["changes"] = json!(changed.plan.changes);
    }
    report.text.insert_str(0, &said);
    report.json["snapshot"] = json!(name);
    Ok(report)
}

async fn list(session: &Session) -> Result<Report> {
    let snapshots = session.snapshots()?.list().await?;
    let rows = snapshots.iter().map(|it| {
        [it.name.clone(), it.taken.strftime("%F %T UTC").to_string(), it.nodes.join(", ")]
    });
    let text = match snapshots.is_empty() {
        true => "There are no snapshots. `hullwright snapshot save NAME` makes one.\n".into(),
        false => table("", [["NAME", "TAKEN", "NODES"].map(String::from)].into_iter().chain(rows)),
    };
    Ok(Report::new(text, json!({"snapshots": snapshots})))
}
