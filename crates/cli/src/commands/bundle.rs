//! `bundle`: everything that hosts with no network need, in one archive.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use hullwright_config::{ClusterFile, templates};
use hullwright_engine::{Event, Ui};
use hullwright_model::{ArchivePlace, Context, Error, Result, Source};
use hullwright_planner::Step;
use hullwright_software::BundleSpec;
use serde_json::json;

use crate::args::{BundleArgs, Common, DEFAULT_FILE};
use crate::report::Report;
use crate::terminal::Terminal;
use crate::{folders, target};

pub async fn run(args: &BundleArgs, common: &Common, terminal: &Arc<Terminal>) -> Result<Report> {
    let beside = Some(Path::new(DEFAULT_FILE)).filter(|path| path.exists());
    let path = common.file.as_deref().or(beside);
    let folder = path.and_then(Path::parent).unwrap_or(Path::new(""));
    let file = match path {
        Some(path) => target::read(path)?,
        None => upstream_file(None)?,
    };
    let mut cluster = file.resolve("", None)?;
    if !cluster.distribution.info().installs {
        let why = format!(
            "hullwright does not install {}, so it has no bundle",
            cluster.distribution.title()
        );
        return Err(
            Error::usage(why).hint("`hullwright load` brings an archive of images to its nodes")
        );
    }
    let mut notes = file.notes();
    if let Some(version) = &args.kubernetes {
        let asked = upstream_file(Some(version))?;
        (cluster.version, notes) = (asked.resolve("", None)?.version, asked.notes());
    }
    notes.iter().for_each(|note| terminal.say(&format!("note: {note}")));
    hullwright_engine::load_proxy(&mut cluster, &hullwright_engine::Folder::Known(folder.into()))?;

    let mut spec = BundleSpec::of(&cluster, args.all || path.is_none())?;
    spec.architectures = Vec::from_iter(BTreeSet::from_iter(args.architectures.clone()));
    let named = match &cluster.software.source {
        Source::Archive(ArchivePlace::File(path)) => Some(folder.join(path)),
        _ => None,
    };
    let (out, shown) = (args.out.clone().or(named.clone()), terminal.clone());
    let started = std::time::Instant::now();
    terminal.report(Event::Started { task: 0, subject: Step::CLUSTER, title: "make the bundle" });
    let made = tokio::task::spawn_blocking(move || {
        spec.version = spec.exact_version()?;
        let out = out.unwrap_or_else(|| format!("kubernetes-{}.tar", spec.version).into());
        let progress = |text: &str| shown.report(Event::Progress { task: 0, text });
        hullwright_software::make_archive(&spec, &out, &progress).map(|index| (out, index))
    });
    let made = made.await.context("cannot make the bundle")?;
    terminal.report(Event::Ended { task: 0, elapsed: started.elapsed(), ok: made.is_ok() });
    let (out, index) = made?;
    folders::hand_over(&out)?;

    let size = out.metadata().context("cannot read the bundle")?.len();
    let mut text = format!(
        "Wrote {}: Kubernetes {} for {}, {} files, {} MB.\n",
        out.display(),
        index.kubernetes,
        index.architectures.join(" and "),
        index.files.len(),
        size.div_ceil(1_000_000)
    );
    if named.as_ref() != Some(&out) {
        text += "To install from it, give its path as software.bundle in the cluster file.\n";
    }
    let json = json!({
        "path": out.to_string_lossy(),
        "size": size,
        "kubernetes": index.kubernetes,
        "architectures": index.architectures,
        "files": index.files,
    });
    Ok(Report::new(text, json))
}

/// So that a version on the command line is judged as one in a file is.
fn upstream_file(version: Option<&str>) -> Result<ClusterFile> {
    let fields = format!("software: {{source: upstream}}\nversion: {}\n", json!(version));
    let text = templates::minimal("bundle") + &fields;
    ClusterFile::parse("--kubernetes", text.as_bytes()).map_err(|error| {
        let title = error.message.lines().next().unwrap_or_default();
        Error { message: format!("--kubernetes: {title}"), ..error }
    })
}
