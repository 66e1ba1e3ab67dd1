//! Sends a node the files of an archive that `hullwright bundle` made.

use hullwright_model::shell;
use hullwright_model::software::upstream::{Architecture, Download};
use hullwright_model::software::{ArchiveOf, PROGRAM_FOLDER};

use super::{Installer, runtime};
use crate::prelude::*;

/// Where a release waits to be unpacked.
pub(super) const INCOMING: &str = "/var/lib/hullwright/incoming";

impl Installer<'_> {
    pub(super) fn archive(&self) -> Option<ArchiveOf> {
        let Source::Archive(place) = &self.cluster.software.source else { return None };
        Some(ArchiveOf::new(self.cluster, place, self.version))
    }

    /// Preparation has refused a node whose processor is neither.
    pub(super) fn architecture(&self) -> Architecture {
        self.system.architecture().unwrap_or(Architecture::Amd64)
    }

    pub(super) fn send_runtime(&mut self) {
        for Download { name, .. } in runtime::downloads(self.architecture()) {
            self.send_into(INCOMING, name);
        }
    }

    pub(super) fn unpack_runtime(&mut self) {
        self.unpack("install containerd", &runtime::install());
    }

    pub(super) fn unpack_cni_plugins(&mut self) {
        let mut script = Script::new();
        script.set("plugins", runtime::CNI_FOLDER).with_put().text(include_str!("cni_plugins.sh"));
        self.send_into(INCOMING, Download::cni_plugins(self.architecture()).name);
        self.unpack("install the CNI plugins", &script);
    }

    pub(super) fn send(&mut self, title: String, member: String, command: String) {
        if let Some(archive) = self.archive() {
            self.step(title, Op::SendFromArchive { archive, member, command, is_needed: true });
        }
    }

    /// Older archives lack it. A host's own is kept.
    pub(super) fn send_crictl(&mut self) {
        let Some(archive) = self.archive() else { return };
        let member =
            self.architecture().member(Download::crictl(self.version, self.architecture()).name);
        let mut script = Script::new();
        script.with_put().set("folder", PROGRAM_FOLDER).text(include_str!("crictl.sh"));
        let command = script.sh_command();
        self.step(
            "copy crictl",
            Op::SendFromArchive { archive, member, command, is_needed: false },
        );
    }

    pub(super) fn send_into(&mut self, folder: &str, name: &str) {
        let store = r#"umask 077 && mkdir -p "$1" && cat >"$1/$2""#;
        let command = shell::command(["sh", "-c", store, "sh", folder, name]);
        self.send(format!("copy {name}"), self.architecture().member(name), command);
    }

    /// `script` finds what has come in `$work`.
    fn unpack(&mut self, title: &str, script: &Script) {
        let mut job = Script::new();
        job.set("work", INCOMING).text(r#"trap 'rm -rf "$work"' EXIT"#).append(script);
        self.step(title, Op::job(Job::Unpack, job));
    }
}
