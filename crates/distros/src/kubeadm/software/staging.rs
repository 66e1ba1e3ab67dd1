//! An upgrade's software in two halves: all that can fail for want of a download, on every node
//! before any moves; and then, on a drained node, only what is already on its disk.

use hullwright_model::software::PROGRAM_FOLDER;

use super::archive::INCOMING;
use super::images::Occasion;
use super::{Installer, Parts, runtime};
use crate::prelude::*;

/// Where the kubelet and kubectl wait for the node's turn.
const STAGED: &str = "/var/lib/hullwright/staged";

impl<'a> Installer<'a> {
    pub fn before_upgrade(cluster: &'a Cluster, node: Node<'a>, version: &'a str) -> Self {
        let mut installer = Self::new(cluster, node, version);
        let (tools, agent) = (installer.missing(Parts::Tools), installer.missing(Parts::Agent));
        if !tools.is_empty() {
            installer.install(&tools, false);
        }
        if !agent.is_empty() {
            installer.stage_programs(&agent);
        }
        if installer.replaces_runtime() {
            installer.stage_runtime();
        }
        installer.ensure_images(!tools.is_empty(), Occasion::Upgrade);
        installer
    }

    /// The kubelet is not restarted.
    pub fn after_drain(cluster: &'a Cluster, node: Node<'a>, version: &'a str) -> Self {
        let mut installer = Self::new(cluster, node, version);
        if installer.replaces_runtime() {
            installer.unpack_runtime();
        }
        let agent = installer.missing(Parts::Agent);
        if !agent.is_empty() {
            installer.install_staged(&agent);
        }
        installer
    }

    /// The steps that get a newer containerd ready, and those that install it.
    pub fn of_runtime(
        cluster: &'a Cluster,
        node: Node<'a>,
        version: &'a str,
    ) -> [Vec<(String, Op)>; 2] {
        [Self::stage_runtime, Self::unpack_runtime].map(|half| {
            let mut installer = Self::new(cluster, node, version);
            if installer.replaces_runtime() {
                half(&mut installer);
            }
            installer.steps
        })
    }

    fn replaces_runtime(&self) -> bool {
        self.cluster.software.source != Source::Assembled
            && (self.lacks_runtime(self.version) || runtime::is_ours_and_outdated(self.node.host))
    }

    fn stage_programs(&mut self, programs: &[&'static str]) {
        match self.cluster.software.source {
            Source::Upstream => {
                let mut script = self.trust_repository();
                script.set("staged", STAGED).text(r#"rm -rf "$staged""#);
                script.run(chain!(&["download"], programs));
                let title = format!("download {} {}", programs.join(", "), self.version);
                self.step(title, Op::job(Job::Packages, script));
            }
            Source::Archive(_) => programs.iter().for_each(|name| self.send_into(STAGED, name)),
            // They are in our own cache, which is whole once kubeadm has come out of it.
            Source::Assembled => {}
        }
    }

    fn install_staged(&mut self, programs: &[&'static str]) {
        let (mut script, title, job) = match self.cluster.software.source {
            Source::Upstream => {
                let mut script = self.packager();
                script.set("staged", STAGED);
                let title = self.install_programs(&mut script, "install_downloaded", programs);
                (script, title, Job::Packages)
            }
            Source::Archive(_) => {
                let mut script = Script::new();
                for name in programs {
                    script.set("from", &format!("{STAGED}/{name}"));
                    script.set("to", &format!("{PROGRAM_FOLDER}/{name}"));
                    script.with_put().text(r#"put "$to" 755 <"$from""#);
                }
                (script, format!("install {} {}", programs.join(", "), self.version), Job::Unpack)
            }
            Source::Assembled => return self.install(programs, false),
        };
        script.run(["rm", "-rf", STAGED]);
        self.step(title, Op::job(job, script));
    }

    fn stage_runtime(&mut self) {
        let is_upstream = self.cluster.software.source == Source::Upstream;
        let mut script = if is_upstream { self.downloader() } else { Script::new() };
        script.set("incoming", INCOMING);
        if is_upstream {
            self.fetch_runtime(&mut script);
            script.text(r#"mkdir -p "$incoming" && mv -f "$work"/* "$incoming""#);
        } else {
            self.send_runtime();
        }
        script.text(include_str!("try_containerd.sh"));
        self.step("get containerd ready", Op::job(Job::Unpack, script));
    }
}
