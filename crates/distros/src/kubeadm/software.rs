//! Brings a node's programs and images to a version, from the cluster's source.

mod archive;
mod images;
mod packages;
mod provision;
pub mod runtime;
mod staging;

use hullwright_model::software::upstream::oldest_containerd;
use hullwright_model::software::{PROGRAM_FOLDER, PROGRAMS, remote};
use images::Occasion;
pub use images::{CUT_IMAGE, coredns_version, reference};
pub use provision::{is_pending, provision};

use super::KubeadmHost;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parts {
    /// kubeadm and the images, which nothing that runs reads.
    Tools,
    /// The kubelet and kubectl, and a containerd new enough. The kubelet is not restarted.
    Agent,
}

/// Gathers what is to be done on one node, in order.
pub struct Installer<'a> {
    cluster: &'a Cluster,
    node: Node<'a>,
    system: System<'a>,
    version: &'a str,
    steps: Vec<(String, Op)>,
    /// What the node lacks now, for the plan.
    reasons: Vec<String>,
}

impl<'a> Installer<'a> {
    pub fn of(cluster: &'a Cluster, node: Node<'a>, version: &'a str, parts: Parts) -> Self {
        let mut installer = Self::new(cluster, node, version);
        let programs = installer.missing(parts);
        if !programs.is_empty() {
            // A running node's containerd is replaced only with its kubelet.
            installer.install(&programs, parts == Parts::Agent && installer.lacks_runtime(version));
        }
        if parts == Parts::Tools {
            installer.ensure_images(!programs.is_empty(), Occasion::Preparation);
        }
        installer
    }

    /// Gives the reasons for its steps.
    pub fn add_to(self, chain: &mut Chain) -> Vec<String> {
        self.steps.into_iter().for_each(|(title, op)| _ = chain.step(title, op));
        self.reasons
    }

    fn new(cluster: &'a Cluster, node: Node<'a>, version: &'a str) -> Self {
        let system = System::of(node.host);
        Self { cluster, node, system, version, steps: Vec::new(), reasons: Vec::new() }
    }

    fn step(&mut self, title: impl Into<String>, op: Op) {
        self.steps.push((title.into(), op));
    }

    /// The programs of these parts that the node lacks at this version.
    fn missing(&mut self, parts: Parts) -> Vec<&'static str> {
        let (host, version) = (self.node.host, self.version);
        let is_missing = |program: &&str| {
            // kubectl is not asked its version, so it goes with the kubelet.
            let judged = if *program == "kubectl" { "kubelet" } else { program };
            (*program == "kubeadm") == (parts == Parts::Tools)
                && !(host.has_program(program, version) && host.has_program(judged, version))
        };
        let missing = PROGRAMS.into_iter().filter(is_missing).collect_vec();
        self.reasons.extend(missing.iter().map(|name| format!("{name} {version} is missing")));
        missing
    }

    /// A script that can download through the proxy. Preparation has refused one that cannot be used.
    fn downloader(&self) -> Script {
        let mut script = Script::new();
        remote::begin(&mut script, self.cluster.proxy().ok().flatten().as_ref());
        script
    }

    fn lacks_runtime(&self, kubernetes: &str) -> bool {
        self.system.containerd().is_none_or(|found| found < oldest_containerd(kubernetes))
    }

    fn install(&mut self, programs: &[&'static str], with_runtime: bool) {
        match self.cluster.software.source {
            Source::Upstream => return self.install_packages(programs, with_runtime),
            Source::Archive(_) if with_runtime => {
                self.send_runtime();
                self.unpack_runtime();
            }
            _ => {}
        }
        for program in programs {
            let path = format!("{PROGRAM_FOLDER}/{program}");
            let command = Script::new().put_input(&path, 0o755).sh_command();
            let (version, file) = (self.version.into(), BundleFile::Program(program));
            let op = match self.archive() {
                Some(archive) => {
                    let member = self.architecture().member(program);
                    Op::SendFromArchive { archive, member, command, is_needed: true }
                }
                None => Op::Push { version, file, command },
            };
            self.step(format!("copy {program}"), op);
        }
    }
}

/// For a download that fails.
fn advice(mirror: &str) -> String {
    format!("Check this host's network, or set software.mirrors.{mirror} or software.proxy.")
}
