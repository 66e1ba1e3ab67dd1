//! The support archive: what `logs` writes, and what `doctor` reads from it.
//!
//! It holds each node's probe and the API's answers as they came, so the rules find there what
//! they would have found in the cluster.

mod masking;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use futures::{StreamExt, stream};
use hullwright_facts::Collector;
use hullwright_facts::probe::{Depth, Probe, Readout};
use hullwright_model::record::check_format;
use hullwright_model::{Context, Error, Power, Result, Script};
use jiff::Timestamp;
use masking::Masking;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::doctor::{Answers, read_api};
use crate::{Api, Hosts, ObserveMode, Observer, images, new_id};

const FORMAT: u32 = 1;
const ROOT: &str = "hullwright-logs";
const ABOUT: &str = "about.json";
const PROBE: &str = "probe.txt";
const JOURNAL_LINES: u32 = 20_000;
const JOURNAL_BYTES: u32 = 8 << 20;
const LOG_BYTES: u32 = 512 << 10;
const NODES_AT_ONCE: usize = 8;
/// Of all that `doctor` reads from one.
const READ_LIMIT: u64 = 1 << 30;

/// The index, which comes last.
#[derive(Serialize, Deserialize)]
pub struct About {
    format: u32,
    pub name: String,
    pub taken: Timestamp,
    pub nodes: Vec<String>,
    /// Those that gave nothing, and why.
    pub unreachable: BTreeMap<String, String>,
    /// By the path that was asked: the file with the answer, or why there was none.
    api: BTreeMap<String, Result<String, String>>,
}

impl About {
    /// Why the API gave nothing.
    pub fn api_failure(&self) -> Option<&str> {
        self.api.get("/api")?.as_ref().err().map(String::as_str)
    }
}

struct Recorder<'a> {
    api: Result<&'a Api>,
    answers: RefCell<BTreeMap<String, Result<String, String>>>,
}

impl Answers for Recorder<'_> {
    async fn text_if_served(&self, path: &str) -> Result<Option<String>> {
        let answer = async { self.api.clone()?.text_if_served(path).await }.await;
        if let Some(kept) = answer.clone().map_err(|error| error.message).transpose() {
            self.answers.borrow_mut().insert(path.into(), kept);
        }
        answer
    }
}

struct Replay(BTreeMap<String, Result<String, String>>);

impl Answers for Replay {
    async fn text_if_served(&self, path: &str) -> Result<Option<String>> {
        self.0.get(path).cloned().transpose().map_err(Error::failed)
    }
}

struct Writer {
    archive: tar::Builder<GzEncoder<File>>,
    taken: Timestamp,
}

impl Writer {
    fn add(&mut self, path: &str, text: &str) -> Result<()> {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o600);
        header.set_mtime(self.taken.as_second().unsigned_abs());
        let added =
            self.archive.append_data(&mut header, format!("{ROOT}/{path}"), text.as_bytes());
        added.context("cannot write the archive")
    }
}

/// Gathers what can be had, with the API or some nodes down too.
pub async fn write(observer: &Observer, to: File) -> Result<About> {
    let seen = observer.observe(ObserveMode::Glance).await?;
    let (record, taken) = (seen.require_record()?, Timestamp::now());
    let api = seen.observer.client();
    let api = seen.api.as_ref().map_err(|why| Error::failed(why.to_string())).and(api);
    let secrets = match &api {
        Ok(api) => api.list("/api/v1/secrets?fieldSelector=type%21%3Dhelm.sh%2Frelease.v1").await,
        Err(_) => Ok(Vec::new()),
    };
    let masking = Masking::of(&secrets.context("cannot read the Secrets, to mask them")?);
    let recorder = Recorder { api, answers: RefCell::default() };
    read_api(&recorder, &mut hullwright_doctor::collector(taken)).await;

    let mut writer =
        Writer { archive: tar::Builder::new(GzEncoder::new(to, Compression::fast())), taken };
    // First, so that a reader knows the archive by its start.
    writer.add(
        "README",
        "`hullwright doctor` reads this archive. Look through it before you share it.\n",
    )?;
    let mut cluster = json!(record.cluster);
    masking.json(&mut cluster);
    writer.add("cluster.json", &format!("{cluster:#}\n"))?;
    let (mut api, mut nodes, mut unreachable) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
    for (number, (path, answer)) in recorder.answers.take().into_iter().enumerate() {
        let kind = path.split('?').next().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
        let file = format!("api/{number:03}-{kind}");
        let masked = |text: &str| match serde_json::from_str::<Value>(text) {
            Ok(mut object) if kind != "log" => {
                masking.json(&mut object);
                format!("{object:#}\n")
            }
            _ => masking.text(text),
        };
        answer.iter().try_for_each(|text| writer.add(&file, &masked(text)))?;
        api.insert(path, answer.map(|_| file).map_err(|why| masking.text(&why)));
    }
    let gather = async |name: &String| match seen.machine(name).map(|machine| machine.power) {
        Some(Power::On) => {
            observer.tasks.run(name, "gather its logs", |_| files_of(observer, name)).await
        }
        Some(Power::Off) => Err(Error::failed("it is stopped")),
        None => Err(Error::failed("its machine is gone")),
    };
    let gather = &gather;
    let named = record.nodes.iter().map(|it| async move { (&it.name, gather(&it.name).await) });
    let mut gathered = stream::iter(named).buffered(NODES_AT_ONCE);
    while let Some((name, files)) = gathered.next().await {
        match files {
            Ok(files) => {
                nodes.push(name.clone());
                for (path, text) in files {
                    writer.add(&format!("nodes/{name}/{path}"), &masking.text(&text))?;
                }
            }
            Err(error) => _ = unreachable.insert(name.clone(), masking.text(&error.message)),
        }
    }
    let about =
        About { format: FORMAT, name: observer.name.clone(), taken, nodes, unreachable, api };
    writer.add(ABOUT, &format!("{:#}\n", json!(about)))?;
    let finished = writer.archive.into_inner().and_then(|gzip| gzip.finish()?.sync_all());
    finished.context("cannot write the archive").map(|()| about)
}

async fn files_of(observer: &Observer, node: &str) -> Result<Vec<(String, String)>> {
    let (marker, mut script) = (format!("#hullwright-{}", new_id()?), Script::new());
    script.set("marker", &marker).set("lines", &JOURNAL_LINES.to_string());
    script
        .set("journal_bytes", &JOURNAL_BYTES.to_string())
        .set("log_bytes", &LOG_BYTES.to_string());
    let probe = observer.connections.run(node, &Probe::new(Depth::Full).script()).await?.stdout;
    let logs =
        observer.connections.run_long(node, &script.text(include_str!("logs.sh")).render()).await?;
    let separator = format!("\n{marker} ");
    let files = logs.stdout.split(&separator).skip(1).filter_map(|it| it.split_once('\n'));
    let files = files.map(|(path, text)| (path.into(), text.into()));
    Ok([(PROBE.into(), probe)].into_iter().chain(files).collect())
}

pub fn is_archive(path: &Path) -> bool {
    let is_ours = || {
        let mut archive = images::open(path).ok()?;
        let first = archive.entries().ok()?.next()?.ok()?;
        Some(first.path().ok()?.starts_with(ROOT))
    };
    path.is_file() && is_ours() == Some(true)
}

/// The cluster's facts as they were when the archive was written.
pub async fn read(path: &Path) -> Result<Collector> {
    let unusable = |why: &dyn std::fmt::Display| {
        Error::usage(format!("cannot read {}: {why}", path.display()))
            .hint("it may have been cut short; write it again with `hullwright logs`")
    };
    let mut files = wanted_files(path).map_err(|error| unusable(&error))?;
    let about = files.remove(ABOUT).ok_or_else(|| unusable(&"its index is missing"))?;
    check_format(&about, FORMAT, "that archive")?;
    let about: About = serde_json::from_str(&about).map_err(|error| unusable(&error))?;

    let mut collector = hullwright_doctor::collector(about.taken);
    let mut unreachable = about.unreachable;
    for node in about.nodes {
        match Readout::parse(&files.remove(&format!("nodes/{node}/{PROBE}")).unwrap_or_default()) {
            Ok(readout) => collector.read_node(&node, &readout),
            Err(error) => _ = unreachable.insert(node, error.to_string()),
        }
    }
    for (node, why) in unreachable {
        collector.node_unreachable(
            &node,
            &why,
            &format!("hullwright status --name {}", about.name),
        );
    }
    let answer = |(path, file): (String, Result<String, String>)| {
        (path, file.and_then(|file| files.remove(&file).ok_or("it is not in the archive".into())))
    };
    read_api(&Replay(about.api.into_iter().map(answer).collect()), &mut collector).await;
    Ok(collector)
}

fn wanted_files(path: &Path) -> io::Result<BTreeMap<String, String>> {
    let (mut files, mut left) = (BTreeMap::new(), READ_LIMIT);
    for entry in images::open(path)?.entries()? {
        let mut entry = entry?;
        let path = entry.path()?.display().to_string();
        let name = path.trim_start_matches(ROOT).trim_start_matches('/');
        if name == ABOUT || name.starts_with("api/") || name.ends_with(PROBE) {
            left = left.checked_sub(entry.size()).ok_or(io::Error::other("it is over 1 GiB"))?;
            entry.read_to_string(files.entry(name.into()).or_default())?;
        }
    }
    Ok(files)
}
