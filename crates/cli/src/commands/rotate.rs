//! `rotate`.

use hullwright_engine::{self as engine, Intent, Session};
use hullwright_model::Result;
use hullwright_planner::Key;

use super::backup;
use crate::args::RotatedKey;
use crate::report::Report;
use crate::terminal::Terminal;

pub async fn run(
    session: &Session,
    key: RotatedKey,
    intent: Intent<'_>,
    terminal: &Terminal,
) -> Result<Report> {
    let (key, now) = match key {
        RotatedKey::EncryptionKey => {
            (Key::Encryption, "Earlier backups still hold the old key, and the Secrets under it.")
        }
        RotatedKey::ServiceAccountKey => (
            Key::ServiceAccount,
            "Every earlier token has stopped working; copy again those that are used outside the cluster.",
        ),
        RotatedKey::Ca => (
            Key::Ca,
            "Every earlier kubeconfig has stopped working; `hullwright kubeconfig` and `hullwright access grant` issue new ones.\n\
             Take a new backup: restoring an earlier one brings the old CA back.",
        ),
    };
    let outcome = engine::rotate(session, key, intent).await;
    let mut report = backup::mentioned(session, outcome, terminal).await?;
    if report.error.is_none() {
        report.text += &format!("{now}\n");
    }
    Ok(report)
}
