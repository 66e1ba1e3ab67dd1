//! `load`: archives, standard input, and images in the user's Docker or Podman.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hullwright_engine::images::{self, ImageArchive};
use hullwright_engine::{self as engine, Session};
use hullwright_model::{Context, Error, Result};
use hullwright_software::process;
use serde_json::json;

use crate::folders;
use crate::report::Report;
use crate::terminal::plan;

pub async fn run(session: &Session, sources: &[PathBuf]) -> Result<Report> {
    let spool = tempfile::tempdir().context("cannot make a temporary folder")?;
    let read = |(number, source): (usize, &PathBuf)| {
        read(source, &spool.path().join(number.to_string())).map_err(|why| {
            Error::usage(format!("cannot load {}: {why}", source.display())).hint(
                "give an archive of `docker save`, `podman save` or `skopeo copy`, or an image's name",
            )
        })
    };
    let archives = sources.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
    let plan = engine::load(session, &archives).await?.plan;

    let names = Vec::from_iter(archives.iter().flat_map(|archive| archive.images.clone()));
    let nodes = if plan.changes.len() == 1 { "node" } else { "nodes" };
    let mut text = format!("Loaded on {} {nodes}: {}\n", plan.changes.len(), names.join(", "));
    if names.iter().any(|name| name.ends_with(":latest")) {
        text += "With the tag `latest`, a pod needs `imagePullPolicy: IfNotPresent`.\n";
    }
    let mut json = plan::json(&plan);
    json["images"] = json!(names);
    Ok(Report::new(text, json).failing(plan::skipped(&plan)))
}

/// Each node reads the archive from its start, so what is no file is first written to `spool`.
fn read(source: &Path, spool: &Path) -> Result<ImageArchive, String> {
    if source.is_file() {
        return images::inspect(source);
    }
    let mut file = File::create(spool).map_err(|error| error.to_string())?;
    let copied = match source.to_str() {
        Some("-") => io::copy(&mut io::stdin().lock(), &mut file),
        Some(name) if !source.exists() && is_image_name(name) => Ok(save(name, spool).map(|()| 0)?),
        _ => File::open(source).and_then(|mut pipe| io::copy(&mut pipe, &mut file)),
    };
    copied.map_err(|error| error.to_string())?;
    images::inspect(spool)
}

fn is_image_name(text: &str) -> bool {
    let is_archive = [".tar", ".tgz", ".gz"].iter().any(|end| text.ends_with(end));
    !is_archive && text.starts_with(|c: char| c.is_ascii_alphanumeric())
}

/// Under sudo the user's own images come first, which a rootless Podman keeps apart from root's.
fn save(name: &str, to: &Path) -> Result<(), String> {
    let (user, mut complaints) = (folders::sudo_user(), Vec::new());
    let programs = ["docker", "podman"].into_iter().filter(|it| process::find(it).is_some());
    let programs = Vec::from_iter(programs);
    for user in user.iter().map(Some).chain([None]) {
        for program in &programs {
            let mut command = Command::new(program);
            if let Some(user) = user {
                command.uid(user.uid.as_raw()).gid(user.gid.as_raw()).env("HOME", &user.dir);
                command.env("XDG_RUNTIME_DIR", format!("/run/user/{}", user.uid));
            }
            // Without a tag, Docker would save every image of that name.
            let has_tag = name.rsplit('/').next().is_some_and(|last| last.contains(':'));
            command.arg("save").arg(if has_tag { name.into() } else { format!("{name}:latest") });
            let file = File::create(to).map_err(|error| error.to_string())?;
            let said = match command.stdin(Stdio::null()).stdout(file).output() {
                Ok(output) if output.status.success() => return Ok(()),
                Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
                Err(error) => error.to_string(),
            };
            complaints
                .push(format!("\n  {program}: {}", said.trim().lines().last().unwrap_or_default()));
        }
    }
    Err(match complaints.concat() {
        none if none.is_empty() => "there is no such file, and no Docker or Podman to ask".into(),
        said => format!("there is no such file, and no such image was given{said}"),
    })
}
