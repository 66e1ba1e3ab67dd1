//! `init`: a first cluster file.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use hullwright_core::cluster_file::template::{self, Answers};
use hullwright_core::cluster_file::{ClusterFile, DEFAULT_NAME};
use hullwright_core::software::BUNDLED_VERSIONS;
use hullwright_core::{Context, Error, Result};
use hullwright_engine::new_id;
use serde_json::json;

use crate::args::{Common, ProviderName};
use crate::folders;
use crate::report::Report;
use crate::target::DEFAULT_FILE;
use crate::terminal::Terminal;

pub fn run(common: &Common, terminal: &Terminal) -> Result<Report> {
    let path = common.file.as_deref().unwrap_or(Path::new(DEFAULT_FILE));
    require_free(path)?;
    let id = new_id()?;
    if common.provider == Some(ProviderName::Ssh) || !common.hosts.is_empty() {
        return for_hosts(common, terminal, path, &id);
    }
    let check = |answers: &Answers| {
        ClusterFile::parse(
            &path.display().to_string(),
            template::commented(answers, &id).as_bytes(),
        )
    };
    let mut answers = Answers::default();
    answers.name = common.name.clone().unwrap_or(answers.name);
    check(&answers)?;
    if terminal.can_ask() {
        let version = format!("Kubernetes version ({})", BUNDLED_VERSIONS.join(", "));
        ask(terminal, "Cluster name", &mut answers, |answers| &mut answers.name, &check)?;
        ask(terminal, &version, &mut answers, |answers| &mut answers.version, &check)?;
        ask(terminal, "Workers", &mut answers, |answers| &mut answers.workers, &check)?;
        answers.uplink = terminal
            .ask("May nodes reach the outside world? [y/N]")?
            .to_lowercase()
            .starts_with('y');
    }
    answers.version = check(&answers)?.resolve(&id, None)?.version;

    write_new(path, &template::commented(&answers, &id))?;
    let text =
        format!("Wrote {}. Next: sudo hullwright apply{}\n", path.display(), file_flag(common));
    Ok(Report::new(text, json!({"file": path.to_string_lossy(), "name": answers.name, "id": id})))
}

/// The first `--host` is the control plane, and the others are workers.
fn for_hosts(common: &Common, terminal: &Terminal, path: &Path, id: &str) -> Result<Report> {
    let mut name = common.name.clone().unwrap_or(DEFAULT_NAME.into());
    let (first, rest) = common.hosts.split_at(common.hosts.len().min(1));
    let (mut control_planes, mut workers) = (first.to_vec(), rest.to_vec());
    if terminal.can_ask() && common.hosts.is_empty() {
        let words = |question: &str| {
            let answer = terminal.ask(question)?;
            Ok::<Vec<_>, Error>(
                answer.replace(',', " ").split_whitespace().map(String::from).collect(),
            )
        };
        name = words(&format!("Cluster name [{name}]:"))?.pop().unwrap_or(name);
        control_planes = words("Control planes, as USER@ADDRESS (one, three or five):")?;
        workers = words("Workers, as USER@ADDRESS:")?;
    }
    let mut next = "Next";
    if control_planes.is_empty() {
        // Addresses that are set aside for examples.
        (control_planes, workers) = (vec!["192.0.2.10".into()], vec!["192.0.2.11".into()]);
        next = "Put your own hosts in it, then";
    }
    let file = template::for_hosts(&name, id, &control_planes, &workers);
    ClusterFile::parse(&path.display().to_string(), file.as_bytes())?;
    write_new(path, &file)?;
    let text = format!("Wrote {}. {next}: hullwright apply{}\n", path.display(), file_flag(common));
    Ok(Report::new(text, json!({"file": path.to_string_lossy(), "name": name, "id": id})))
}

pub fn file_flag(common: &Common) -> String {
    common.file.as_ref().map(|path| format!(" -f {}", path.display())).unwrap_or_default()
}

pub fn require_free(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() { Err(exists(path)) } else { Ok(()) }
}

fn exists(path: &Path) -> Error {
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
fn ask(
    terminal: &Terminal,
    question: &str,
    answers: &mut Answers,
    field: impl Fn(&mut Answers) -> &mut String,
    check: &impl Fn(&Answers) -> Result<ClusterFile>,
) -> Result<()> {
    let default = field(answers).clone();
    loop {
        let answer = terminal.ask(&format!("{question} [{default}]:"))?;
        *field(answers) = if answer.is_empty() { default.clone() } else { answer };
        match check(answers) {
            Ok(_) => return Ok(()),
            Err(error) => terminal.say(&format!(
                "  {}; {}",
                error.message.lines().next().unwrap_or_default(),
                error.hint.unwrap_or_default()
            )),
        }
    }
}
