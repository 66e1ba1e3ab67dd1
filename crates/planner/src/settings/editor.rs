//! Compares what a node has with what is declared, and gathers the writes, the restarts and the diff.

use std::fmt::Write as _;

use hullwright_facts::probe::sysctl_path;
use similar::TextDiff;

use super::found::{Found, NOTE, Note, NotedFile, WATCHED};
use super::rollout::Extend;
use super::{Edit, HealthCheck, Write};
use crate::prelude::*;
use crate::{HostFacts, PlannedNode};

/// Named to be read after the file of the sysctls that Kubernetes needs.
const SYSCTL_FILE: &str = "/etc/sysctl.d/zz-hullwright_pool.conf";
const HIDDEN: &str = "(secret)\n";

pub struct Editor<'a> {
    pub cluster: &'a Cluster,
    pub pool: &'a Pool,
    pub host: &'a HostFacts,
    pub found: Found,
    pub has_joined: bool,
    /// Whether the change stops a member of the datastore for a moment.
    pub pauses_datastore: bool,
    note: Note,
    edit: Edit,
    reasons: Vec<String>,
    diff: String,
}

/// A file whose every byte is declared.
#[derive(Default)]
pub struct OwnedFile<'a> {
    pub path: &'a str,
    pub content: &'a str,
    pub mode: u32,
    pub secret: bool,
    pub restart: Vec<String>,
    /// What is there before it is ours, if the probe has read it.
    pub replaces: &'a str,
    /// Left out of the plan while it only repeats a change that is shown elsewhere.
    pub is_echo: bool,
}

pub struct Proposed {
    pub edit: Edit,
    pub reason: String,
    pub diff: String,
    pub pauses_datastore: bool,
}

impl<'a> Editor<'a> {
    /// None if the node is as declared, or cannot be edited now.
    pub(super) fn propose(
        cluster: &'a Cluster,
        node: &PlannedNode<'a>,
        has_joined: bool,
        extend: Extend,
    ) -> Result<Option<Proposed>> {
        let (Some(pool), Some(machine), Some(host)) = (node.pool, node.machine, node.host) else {
            return Ok(None);
        };
        let mut editor = Self {
            cluster,
            pool,
            host,
            found: Found::on(host)?,
            has_joined,
            pauses_datastore: false,
            note: Note::default(),
            edit: Edit::new(machine, has_joined),
            reasons: Vec::new(),
            diff: String::new(),
        };
        editor.pool_files()?;
        editor.sysctls()?;
        extend(node, &mut editor)?;
        Ok(editor.finish())
    }

    pub fn own(&mut self, file: OwnedFile) {
        let OwnedFile { path, content, mode, secret, restart, replaces, is_echo } = file;
        let wanted = NotedFile { sha256: sha256(content), mode, secret, restart };
        self.note.files.insert(path.into(), wanted.clone());
        let (noted, found) = (self.found.note.files.get(path), self.found.files.get(path));
        if found.is_some_and(|found| (&found.sha256, found.mode) == (&wanted.sha256, mode)) {
            return;
        }
        let is_drift = noted.is_some_and(|was| (&was.sha256, was.mode) == (&wanted.sha256, mode));
        if is_drift || !is_echo {
            let mut lines = match found {
                // Not even a digest is shown, as guesses could be tried against it.
                _ if secret || noted.is_some_and(|was| was.secret) => match found {
                    Some(old) if old.sha256 == wanted.sha256 => String::new(),
                    Some(_) => changed_lines(HIDDEN, "(another secret)\n"),
                    None => changed_lines("", HIDDEN),
                },
                Some(old) => changed_lines(old.content.as_deref().unwrap_or_default(), content),
                None if noted.is_some() => changed_lines("", content),
                None => changed_lines(replaces, content),
            };
            if let Some(old) = found.filter(|old| old.mode != mode) {
                lines.insert_str(0, &format!("-mode {:04o}\n+mode {mode:04o}\n", old.mode));
            }
            let how = match (is_drift, found.is_some()) {
                (true, true) => "has drifted",
                (true, false) => "has drifted: it is gone",
                (false, true) => "changes",
                (false, false) => "is written",
            };
            self.show(path, how, &lines);
        }
        if !self.found.note.files.contains_key(path) {
            self.edit.writes.push(Write::SetAside { path: path.into() });
        }
        self.write(path, Some(mode), content);
        wanted.restart.iter().for_each(|unit| self.restart(unit));
    }

    /// Changes a file that is someone else's to write, and that has declared parts.
    pub fn rewrite(&mut self, path: &str, old: &str, new: &str, is_drift: bool) {
        self.show(path, if is_drift { "has drifted" } else { "changes" }, &changed_lines(old, new));
        self.write(path, None, new);
    }

    /// As [`Editor::rewrite`], with the diff taken between two texts that are laid out alike.
    pub fn rewrite_as(&mut self, path: &str, (old, new): (&str, &str), content: &str) {
        self.show(path, "changes", &changed_lines(old, new));
        self.write(path, None, content);
    }

    /// Notes what is merged into such a file, and says whether that is as it was.
    pub fn note_merged(&mut self, name: &str, patch: &Value) -> bool {
        if patch.as_object().is_some_and(|fields| !fields.is_empty()) {
            self.note.merged.insert(name.into(), patch.clone());
        }
        self.note.merged.get(name) == self.found.note.merged.get(name)
    }

    pub fn restart(&mut self, unit: &str) {
        self.restart_unwatched(unit);
        if self.restarts(unit) {
            self.watch(HealthCheck::unit(unit, true));
        }
    }

    /// For what is no unit. The caller watches it.
    pub fn restart_by(&mut self, command: Vec<String>) {
        self.edit.commands.push(command);
    }

    /// For a command that runs before the writes, and may stop the kubelet.
    pub fn step_aside_by(&mut self, command: Vec<String>) {
        self.edit.first = Some(command);
        self.restart(self.host.node.kubelet_unit());
    }

    /// Takes a value out of the diff so far.
    pub fn hide(&mut self, value: &str) {
        self.diff = self.diff.replace(value, HIDDEN.trim_end());
    }

    /// The paths of the files that change so far.
    pub fn written(&self) -> Vec<String> {
        let files = self.edit.writes.iter().filter(|write| matches!(write, Write::File { .. }));
        files.map(|write| write.path().into()).collect()
    }

    /// Leaves in place, for a later change to give back, files that are no longer declared.
    /// Gives those that would have gone.
    pub fn spare(&mut self, is_needed: impl Fn(&str) -> bool) -> Vec<String> {
        let mut spared = self.found.note.files.clone();
        spared.retain(|path, _| is_needed(path) && !self.note.files.contains_key(path));
        self.note.files.extend(spared.clone());
        spared.into_keys().collect()
    }

    pub fn restarts(&self, unit: &str) -> bool {
        self.edit.units.iter().any(|listed| listed == unit)
    }

    /// The first of a name counts.
    pub fn watch(&mut self, check: HealthCheck) {
        if !self.edit.checks.iter().any(|watched| watched.name == check.name) {
            self.edit.checks.push(check);
        }
    }

    pub fn complain_of(&mut self, check: &str, words: impl IntoIterator<Item = String>) {
        if let Some(check) = self.edit.checks.iter_mut().find(|watched| watched.name == check) {
            check.complaints.extend(words);
        }
    }

    fn finish(mut self) -> Option<Proposed> {
        self.give_back();
        if self.edit.writes.is_empty() && self.note == self.found.note {
            return None;
        }
        self.write_note();
        let Self { mut edit, mut reasons, diff, pauses_datastore, host, .. } = self;
        let (runtime, kubelet) =
            (host.node.runtime_unit().unwrap_or("containerd"), host.node.kubelet_unit());
        edit.units.sort_by_key(|unit| (unit != runtime, unit == kubelet));
        edit.checks.iter_mut().for_each(|it| it.restarts |= edit.units.contains(&it.name));
        let others = edit.checks.iter().filter(|it| it.restarts && !edit.units.contains(&it.name));
        let restarting = edit.units.iter().chain(others.map(|check| &check.name)).join(", ");

        if reasons.is_empty() {
            reasons.push("its settings are noted as declared".into());
        }
        let mut reason = reasons.join(", ");
        if !restarting.is_empty() {
            reason = format!("{reason}; this restarts {restarting}");
        }
        let on_the_kernel = edit.writes.iter().any(|write| write.path().starts_with("/proc/"));
        edit.disturbs = on_the_kernel || !restarting.is_empty();
        edit.restarts_kubelet = edit.units.iter().any(|unit| unit == kubelet);
        Some(Proposed { edit, reason, diff, pauses_datastore })
    }

    fn pool_files(&mut self) -> Result<()> {
        for (path, file) in &self.pool.settings.files {
            if self.host.digests.contains_key(path) || path == SYSCTL_FILE {
                let pool = &self.pool.name;
                return Err(Error::rejected(format!(
                    "pool {pool} lists {path} under `files`, but hullwright writes that file itself"
                ))
                .hint("put your lines in a file of their own"));
            }
            self.own(OwnedFile {
                path,
                content: self.cluster.secrets.text(&file.content)?,
                mode: file.mode,
                secret: file.content.is_secret(),
                restart: file.restart.clone(),
                ..OwnedFile::default()
            });
        }
        Ok(())
    }

    fn sysctls(&mut self) -> Result<()> {
        let declared = &self.pool.settings.sysctls;
        for (key, value) in declared {
            let path = sysctl_path(key);
            if self.host.in_container() && !path.starts_with("/proc/sys/net/") {
                let name = &self.host.node.name;
                return Err(Error::refused(format!(
"{key} cannot be set on {name}: the node is a container, and that setting is its host's"
))
.hint("only `net.*` sysctls are such a node's own; set the others on the host"));
            }
            self.note.sysctls.insert(key.clone(), value.clone());
            let running = self.found.files.get(&path).and_then(|file| file.content.as_deref());
            let running = running.map(|text| text.split_whitespace().join(" "));
            if running.as_ref() == Some(value) {
                continue;
            }
            match self.found.note.sysctls.get(key) {
                None => self.edit.writes.push(Write::SetAside { path: path.clone() }),
                Some(noted) if noted == value => {
                    let lines = format!("-{}\n+{value}\n", running.unwrap_or_default());
                    self.show(&path, "has drifted", &lines);
                }
                Some(_) => {}
            }
            self.edit.writes.push(Write::Sysctl { path, value: value.clone() });
        }
        if !declared.is_empty() {
            let lines = declared.iter().map(|(key, value)| format!("{key} = {value}\n"));
            let content = &lines.collect::<String>();
            self.own(OwnedFile { path: SYSCTL_FILE, content, mode: 0o644, ..OwnedFile::default() });
        }
        Ok(())
    }

    /// What is no longer declared.
    fn give_back(&mut self) {
        let Note { files, sysctls, .. } = self.found.note.clone();
        for (path, noted) in files {
            if self.note.files.contains_key(&path) {
                continue;
            }
            // Our own folder only repeats changes that are shown elsewhere.
            if !path.starts_with("/etc/hullwright/") {
                let found = self.found.files.get(&path);
                let old = found.map(|old| old.content.clone().unwrap_or(HIDDEN.into()));
                let lines = changed_lines(&old.unwrap_or_default(), "");
                self.show(&path, "is no longer declared", &lines);
            }
            // A unit may be going with its file, so it is not asked to stay up.
            noted.restart.iter().for_each(|unit| self.restart_unwatched(unit));
            self.edit.writes.push(Write::GiveBack { path });
        }
        let gone = sysctls.keys().map(|key| sysctl_path(key));
        let kept: Vec<_> = self.note.sysctls.keys().map(|key| sysctl_path(key)).collect();
        let gone = gone.filter(|path| !kept.contains(path));
        self.edit.writes.extend(gone.map(|path| Write::GiveBack { path }));
    }

    fn write_note(&mut self) {
        if self.note.is_empty() {
            let removals = [NOTE, WATCHED].map(|path| Write::Remove { path: path.into() });
            self.edit.writes.extend(removals);
            return;
        }
        let mut watched = String::new();
        for (path, file) in &self.note.files {
            let _ = writeln!(watched, "{} {path}", if file.secret { "secret" } else { "open" });
        }
        for key in self.note.sysctls.keys() {
            let _ = writeln!(watched, "open {}", sysctl_path(key));
        }
        self.write(WATCHED, Some(0o600), &watched);
        self.write(NOTE, Some(0o600), &format!("{:#}\n", serde_json::json!(self.note)));
    }

    fn restart_unwatched(&mut self, unit: &str) {
        // It is the join that starts the kubelet.
        if !self.restarts(unit) && (self.has_joined || unit != self.host.node.kubelet_unit()) {
            self.edit.units.push(unit.into());
        }
    }

    fn write(&mut self, path: &str, mode: Option<u32>, content: &str) {
        self.edit.writes.push(Write::file(path, mode, content));
    }

    fn show(&mut self, path: &str, how: &str, lines: &str) {
        self.reasons.push(format!("{path} {how}"));
        let _ = write!(self.diff, "=== {path}\n{lines}");
    }
}

/// With a line of context, and nothing that a terminal would obey.
pub fn changed_lines(old: &str, new: &str) -> String {
    let diff =
        TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(old, new);
    let mut lines = String::new();
    for (index, group) in diff.grouped_ops(1).iter().enumerate() {
        if index > 0 {
            lines.push_str(" ...\n");
        }
        for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let text = change.value().trim_end_matches(['\r', '\n']);
            let text = text.replace(|c: char| c.is_control() && c != '\t', "?");
            let _ = writeln!(lines, "{}{text}", change.tag());
        }
    }
    lines
}
