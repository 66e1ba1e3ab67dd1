//! `logs`.

use std::path::Path;

use hullwright_engine::{Session, support};
use hullwright_model::shell::quote;
use hullwright_model::{Context, Error, Result};
use serde_json::json;

use crate::folders;
use crate::report::Report;

pub async fn run(session: &Session, path: &Path) -> Result<Report> {
    let shown = path.to_string_lossy();
    if path.symlink_metadata().is_ok() && !support::is_archive(path) {
        return Err(Error::usage(format!("{shown} exists, and is not an earlier archive of logs"))
            .hint("name a new file, such as logs.tar.gz"));
    }
    let cannot_write = format!("cannot write {shown}");
    let whole = std::path::absolute(path).context(&cannot_write)?;
    let file = tempfile::NamedTempFile::new_in(whole.parent().unwrap_or(&whole));
    let file = file.map_err(|error| {
        Error::usage(format!("{cannot_write}: {}", error.kind()))
            .hint("name a file in a folder that exists")
    })?;
    let about = support::write(&session.observer, file.reopen().context(&cannot_write)?).await?;
    folders::hand_over(file.path())?;
    file.persist(path).context(&cannot_write)?;

    let api = about.api_failure();
    let parts = about.nodes.iter().map(String::as_str).chain(api.is_none().then_some("the API"));
    let mut text = format!(
        "Wrote {shown}, from {}.\n",
        match Vec::from_iter(parts).join(", ") {
            none if none.is_empty() => "the record alone".into(),
            parts => parts,
        }
    );
    text.extend(about.unreachable.iter().map(|(node, why)| format!("  Not from {node}: {why}\n")));
    text.extend(api.map(|why| {
        format!("  Not from the API, so its Secrets are masked only by their shape: {why}\n")
    }));
    text += &format!("`hullwright doctor {}` reads it.\n", quote(&shown));
    let json = json!({"file": shown, "nodes": about.nodes, "unreachable": about.unreachable, "api": api.is_none()});
    Ok(Report::new(text, json))
}
