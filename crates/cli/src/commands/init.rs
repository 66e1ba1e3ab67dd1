//! `init`: a first cluster file.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use hullwright_config::templates::{Answers, CloudAnswers};
use hullwright_config::{ClusterFile, DEFAULT_NAME, templates};
use hullwright_engine::new_id;
use hullwright_model::software::OLDEST_MINOR;
use hullwright_model::{Context, DistributionName, Error, Result};
use serde_json::json;

use crate::args::{Common, ProviderName};
use crate::folders;
use crate::report::Report;
use crate::target::{clouds, hosts};
use crate::terminal::Terminal;

/// A file that is yet to be written.
struct NewFile {
    name: String,
    text: String,
    /// What the user does with it.
    next: &'static str,
}

pub async fn run(
    common: &Common,
    distribution: DistributionName,
    allow_from: &[String],
    terminal: &Terminal,
) -> Result<Report> {
    let title = distribution.title();
    if !distribution.info().installs {
        return Err(Error::usage(format!("hullwright does not install {title}")).hint(
            "`hullwright adopt --host USER@MASTER` writes the file of a cluster that exists",
        ));
    }
    let path = common.file_or_default();
    require_free(path)?;
    let id = new_id()?;
    let NewFile { name, text, next } =
        new_file(common, distribution, allow_from, terminal, path, &id).await?;
    write_new(path, &text)?;
    let text = format!("Wrote {}. {next}{}\n", path.display(), file_flag(common));
    Ok(Report::new(text, json!({"file": path.to_string_lossy(), "name": name, "id": id})))
}

async fn new_file(
    common: &Common,
    distribution: DistributionName,
    allow_from: &[String],
    terminal: &Terminal,
    path: &Path,
    id: &str,
) -> Result<NewFile> {
    if let Some(cloud) = clouds::of_flags(common)? {
        let mut answers = CloudAnswers::usual(&cloud);
        let given = [
            (&mut answers.name, common.name.clone().unwrap_or_default()),
            (&mut answers.region, clouds::region(&cloud).into()),
            (&mut answers.endpoint, common.endpoint.clone().unwrap_or_default()),
            (&mut answers.allow_from, allow_from.join(", ")),
        ];
        given.into_iter().filter(|(_, it)| !it.is_empty()).for_each(|(field, it)| *field = it);
        answers.own_key =
            hosts::route(common)?.public_keys().await.into_iter().next().unwrap_or_default();
        return for_cloud(answers, distribution, terminal, path, id);
    }
    clouds::unless_flags::<()>(common)?;
    if !allow_from.is_empty() {
        return Err(Error::usage("--allow-from is for a cluster on a cloud")
            .hint("add `--provider aws` or `--provider azure`"));
    }
    if common.provider == Some(ProviderName::Ssh) || !common.hosts.is_empty() {
        return for_hosts(distribution, common, terminal, path, id);
    }
    if distribution != DistributionName::Kubeadm {
        let title = distribution.title();
        return Err(Error::usage(format!("{title} cannot run on the local provider's nodes"))
            .hint("add `--provider ssh`, `--provider aws` or `--provider azure`"));
    }
    for_local(common, terminal, path, id)
}

fn for_local(common: &Common, terminal: &Terminal, path: &Path, id: &str) -> Result<NewFile> {
    let check = |answers: &Answers| {
        ClusterFile::parse(
            &path.display().to_string(),
            templates::commented(answers, id).as_bytes(),
        )
    };
    let mut answers = Answers::default();
    answers.name = common.name.clone().unwrap_or(answers.name);
    check(&answers)?;
    if terminal.can_ask() {
        let version = format!("Kubernetes version, from 1.{OLDEST_MINOR}, or none for the newest");
        ask(terminal, "Cluster name", &mut answers, |answers| &mut answers.name, &check)?;
        ask(terminal, &version, &mut answers, |answers| &mut answers.version, &check)?;
        ask(terminal, "Workers", &mut answers, |answers| &mut answers.workers, &check)?;
        let uplink = terminal.ask("May nodes reach the outside world? [Y/n]")?;
        answers.is_closed = uplink.starts_with(['n', 'N']);
    }
    let text = templates::commented(&answers, id);
    Ok(NewFile { name: answers.name, text, next: "Next: sudo hullwright apply" })
}

fn for_cloud(
    mut answers: CloudAnswers,
    distribution: DistributionName,
    terminal: &Terminal,
    path: &Path,
    id: &str,
) -> Result<NewFile> {
    type Field = fn(&mut CloudAnswers) -> &mut String;
    let check = |it: &CloudAnswers| {
        ClusterFile::parse(&path.display().to_string(), it.file(distribution, id).as_bytes())
    };
    check(&answers)?;
    let is_aws = answers.is_aws;
    let group = if is_aws { "Security group" } else { "Resource group" };
    let questions: [(bool, &str, Field); 10] = [
        (true, "Cluster name", |it| &mut it.name),
        (true, if is_aws { "Region" } else { "Location" }, |it| &mut it.region),
        (true, "Workers", |it| &mut it.workers),
        (true, "Machine type", |it| &mut it.machine_type),
        (true, "Image", |it| &mut it.image),
        (is_aws, "EC2 key pair, or none for your own SSH key", |it| &mut it.key_pair),
        (true, "Subnet to borrow, or none for a new network", |it| &mut it.subnet),
        (true, &format!("{group} to borrow, or none for a new one"), |it| &mut it.group),
        (true, "Public addresses for the workers", |it| &mut it.public_address),
        (true, "Your public address, which alone may reach SSH and the API", |it| {
            &mut it.allow_from
        }),
    ];
    for (_, question, field) in questions.into_iter().filter(|it| it.0 && terminal.can_ask()) {
        ask(terminal, question, &mut answers, field, &check)?;
    }
    let next = match answers.allow_from.as_str() {
        CloudAnswers::NO_ADDRESS => {
            "Put your public address in its access.allowFrom, then: hullwright plan"
        }
        _ => "Next: hullwright plan",
    };
    Ok(NewFile { text: answers.file(distribution, id), name: answers.name, next })
}

/// The first `--host` is the control plane, and the others are workers.
fn for_hosts(
    distribution: DistributionName,
    common: &Common,
    terminal: &Terminal,
    path: &Path,
    id: &str,
) -> Result<NewFile> {
    let mut name = common.name.clone().unwrap_or(DEFAULT_NAME.into());
    let (first, rest) = common.hosts.split_at(common.hosts.len().min(1));
    let (mut control_planes, mut workers) = (first.to_vec(), rest.to_vec());
    if terminal.can_ask() && common.hosts.is_empty() {
        let words = |question: &str| -> Result<Vec<String>> {
            Ok(terminal
                .ask(question)?
                .replace(',', " ")
                .split_whitespace()
                .map(String::from)
                .collect())
        };
        name = words(&format!("Cluster name [{name}]:"))?.pop().unwrap_or(name);
        control_planes = words("Control planes, as USER@ADDRESS (one, three or five):")?;
        workers = words("Workers, as USER@ADDRESS:")?;
    }
    let mut next = "Next: hullwright apply";
    if control_planes.is_empty() {
        // Addresses that are set aside for examples.
        (control_planes, workers) = (vec!["192.0.2.10".into()], vec!["192.0.2.11".into()]);
        next = "Put your own hosts in it, then: hullwright apply";
    }
    let file = templates::for_hosts(distribution, &name, id, &control_planes, &workers);
    ClusterFile::parse(&path.display().to_string(), file.as_bytes())?;
    Ok(NewFile { name, text: file, next })
}

pub fn file_flag(common: &Common) -> String {
    common.file.as_ref().map(|path| format!(" -f {}", path.display())).unwrap_or_default()
}

pub fn require_free(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() { Err(exists(path)) } else { Ok(()) }
}

pub fn exists(path: &Path) -> Error {
    Error::usage(format!("{} exists, and was left as it is", path.display()))
        .hint("name another file with -f")
}

pub fn write_new(path: &Path, text: &str) -> Result<()> {
    let what = || format!("cannot write {}", path.display());
    let mut file = match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(exists(path)),
        other => other.context(what())?,
    };
    file.write_all(text.as_bytes()).context(what())?;
    folders::hand_over(path)
}

/// Asks until the answer makes a valid file.
fn ask<A>(
    terminal: &Terminal,
    question: &str,
    answers: &mut A,
    field: impl Fn(&mut A) -> &mut String,
    check: &impl Fn(&A) -> Result<ClusterFile>,
) -> Result<()> {
    let default = field(answers).clone();
    loop {
        let shown = if default.is_empty() { "none" } else { &default };
        let answer = terminal.ask(&format!("{question} [{shown}]:"))?;
        let is_default = answer.is_empty() || answer.eq_ignore_ascii_case(shown);
        *field(answers) = if is_default { default.clone() } else { answer };
        let Err(Error { message, hint, .. }) = check(answers) else { return Ok(()) };
        let title = message.lines().next().unwrap_or_default();
        terminal.say(&format!("  {title}; {}", hint.unwrap_or_default()));
    }
}
