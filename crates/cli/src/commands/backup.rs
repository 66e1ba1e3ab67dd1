//! `backup` and `restore`.

use std::path::Path;

use hullwright_engine::{self as engine, Backup, Intent, Outcome, Readable, Session};
use hullwright_model::{Error, Record, Result, document};
use serde_json::json;

use super::change;
use crate::args::{BackupArgs, RestoreArgs};
use crate::folders;
use crate::report::Report;
use crate::target::Target;
use crate::terminal::Terminal;

const NOT_IN_IT: &str = "The contents of volumes are not in a backup.";

pub async fn backup(session: &Session, args: &BackupArgs) -> Result<Report> {
    let path = engine::backup(session, args.path.as_deref(), &args.encrypt_to).await?;
    folders::hand_over(&path)?;
    let encrypted = !args.encrypt_to.is_empty();
    let care =
        if encrypted { "" } else { " It is not encrypted: guard it as you would root's key." };
    let text = format!(
        "Wrote {}\nIt holds every object, Secrets too, and the cluster's CAs.{care}\n{NOT_IN_IT}\n",
        path.display()
    );
    let document =
        json!({"file": path.to_string_lossy(), "encrypted": encrypted, "volumes": false});
    Ok(Report::new(text, document))
}

pub fn check(path: &Path, key: Option<&Path>) -> Result<Report> {
    let backup = Backup::open(path, key)?;
    let readable = backup.read_objects().map_err(|error| {
        Error::rejected(format!("cannot restore {}: {error}", path.display()))
            .hint("try another backup")
    })?;
    let (Record { cluster, .. }, Readable { objects, decrypted, need_own_keys }) =
        (backup.record(), &readable);
    let mut text = format!(
        "{} can be restored.\n  cluster {} (id {}), Kubernetes {}, taken {}\n  its checksums and keys are right, and its {objects} objects can be read\n",
        path.display(),
        cluster.name,
        cluster.id,
        cluster.version,
        backup.taken().strftime("%F %T UTC")
    );
    if *decrypted > 0 {
        text += &format!("  its own key decrypts its {decrypted} Secrets\n");
    }
    if *need_own_keys > 0 {
        text += &format!(
            "  {need_own_keys} of them also need your own encryption key, which is not in it\n"
        );
    }
    let mut document = json!(readable);
    let about = json!({"file": path.to_string_lossy(), "name": cluster.name, "id": cluster.id, "version": cluster.version, "taken": backup.taken(), "volumes": false});
    document::merge(&mut document, &about);
    Ok(Report::new(format!("{text}{NOT_IN_IT}\n"), document))
}

/// The end of a change, after a word on the backups that it took first, also if it then failed.
pub async fn mentioned(
    session: &Session,
    outcome: Result<Outcome>,
    terminal: &Terminal,
) -> Result<Report> {
    for path in terminal.backups() {
        terminal.say(&format!("A backup from before the change is in {}", path.display()));
        folders::hand_over(&path)?;
    }
    change::running(session, &outcome?, terminal).await
}

pub async fn restore(
    args: &RestoreArgs,
    intent: Intent<'_>,
    target: Target,
    terminal: &Terminal,
) -> Result<Report> {
    let Some(path) = &args.backup else {
        let (session, file) = target.with_file(terminal).await?;
        let survivor = args.from.as_deref().unwrap_or_default();
        let outcome = engine::restore_from(&session, &file, survivor, intent).await?;
        return change::running(&session, &outcome, terminal).await;
    };
    let backup = Backup::open(path, args.decrypt_with.as_deref())?;
    let (session, file) = target.with_file_or(terminal, |_| file_in(&backup, terminal)).await?;
    terminal.say(NOT_IN_IT);
    change::running(&session, &engine::restore(&session, &file, &backup, intent).await?, terminal)
        .await
}

/// For a cluster that has been deleted.
fn file_in(backup: &Backup, terminal: &Terminal) -> Result<String> {
    let Record { cluster, file, .. } = backup.record();
    let (name, provider) = (&cluster.name, cluster.provider.name());
    let refuse = |why: String| Err(Error::usage(why).hint("give its cluster file with -f"));
    if cluster.provider.is_cloud() {
        return refuse(format!("{name} was on {provider}, where it no longer is"));
    }
    if cluster.borrows_machines() {
        return refuse(format!("nothing says which hosts {name} is to be restored onto"));
    }
    terminal.say("No cluster file: using the one in the backup.");
    Ok(file.clone())
}
