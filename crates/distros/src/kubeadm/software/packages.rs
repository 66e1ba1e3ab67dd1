//! Upstream's apt and rpm packages: signed by the pinned key, at one version, and held there.

use hullwright_model::software::upstream::{KEY_FINGERPRINT, oldest_containerd};
use hullwright_model::software::{NEWEST_MINOR, OLDEST_MINOR, PROGRAMS, remote};

use super::{Installer, advice, runtime};
use crate::kubeadm::KubeadmHost;
use crate::prelude::*;

/// Programs that a node runs, each with its package for apt and for dnf.
const TOOLS: [(&str, &str, &str); 5] = [
    ("gzip", "gzip", "gzip"),
    ("ip", "iproute2", "iproute"),
    ("iptables", "iptables", "iptables"),
    ("nft", "nftables", "nftables"),
    ("tar", "tar", "tar"),
];

/// How many minors past the newest that we know may have a renewed copy of the key: two years'.
const LATER_MINORS: u32 = 6;

/// Its files have the paths in upstream's guide, so that they take the place of a hand-made source
/// and do not clash with it.
struct Repository {
    keyring: &'static str,
    path: &'static str,
    text: String,
}

impl Installer<'_> {
    fn url(&self, version: &str) -> String {
        let mirrors = &self.cluster.software.mirrors;
        match self.system.packager() {
            Packager::Apt => remote::repository(mirrors.apt.as_deref(), version, "deb"),
            Packager::Dnf => remote::repository(mirrors.rpm.as_deref(), version, "rpm"),
        }
    }

    fn repository(&self) -> Repository {
        // So that another fingerprint in the cluster file is a change to be made.
        let signer = format!("# Written by hullwright, for the key {}.", self.fingerprint());
        let url = self.url(self.version);
        if self.system.packager() == Packager::Apt {
            let keyring = "/etc/apt/keyrings/kubernetes-apt-keyring.gpg";
            let text = format!("{signer}\ndeb [signed-by={keyring}] {url}/ /\n");
            return Repository { keyring, path: "/etc/apt/sources.list.d/kubernetes.list", text };
        }
        let keyring = "/etc/pki/rpm-gpg/RPM-GPG-KEY-kubernetes";
        let text = format!(
            "{signer}\n[kubernetes]\nname=Kubernetes\nbaseurl={url}/\nenabled=1\ngpgcheck=1\n\
             gpgkey=file://{keyring}\nexclude=kubelet kubeadm kubectl cri-tools kubernetes-cni\n"
        );
        Repository { keyring, path: "/etc/yum.repos.d/kubernetes.repo", text }
    }

    fn fingerprint(&self) -> &str {
        self.cluster.software.mirrors.key_fingerprint.as_deref().unwrap_or(KEY_FINGERPRINT)
    }

    fn missing_tools(&self) -> Vec<&'static str> {
        let is_apt = self.system.packager() == Packager::Apt;
        let missing = TOOLS.into_iter().filter(|(program, ..)| !self.system.has_tool(program));
        missing.map(|(_, apt, dnf)| if is_apt { apt } else { dnf }).collect()
    }

    /// The packages of ours that apt would upgrade with the rest of the system.
    fn unheld(&self) -> Vec<&'static str> {
        let is_ours = self.node.host.digests.contains_key(self.repository().path);
        let can_be_held = is_ours && self.system.packager() == Packager::Apt;
        let is_held = |name: &&str| self.system.all("hold").contains(name);
        PROGRAMS.into_iter().filter(|name| can_be_held && !is_held(name)).collect()
    }

    /// What is wrong beside the versions of the programs.
    pub(super) fn package_problems(&self) -> Vec<String> {
        let (mut setup, repository) = (Setup::new(self.node.host), self.repository());
        setup.file(repository.path, &repository.text);
        let missing = self.missing_tools().into_iter().map(|name| format!("{name} is missing"));
        let unheld = self.unheld().into_iter().map(|name| format!("{name} is not held"));
        chain!(setup.reasons, missing, unheld).collect()
    }

    pub(super) fn install_packages(&mut self, programs: &[&'static str], with_runtime: bool) {
        let (mut script, tools) = (self.trust_repository(), self.missing_tools());
        if !tools.is_empty() {
            script.run(chain!(["install_plain"], tools));
        }
        if self.may_lack_modules() {
            script.run(["install_modules"]);
        }
        if with_runtime {
            self.install_runtime(&mut script);
        }
        let mut title = "set up the package source".into();
        if !programs.is_empty() {
            title = self.install_programs(&mut script, "install_held", programs);
        }
        // Not every kubeadm's package brings it.
        if programs.contains(&"kubeadm") && !self.node.host.has_kubernetes() {
            script.text("command -v crictl >/dev/null || install_if_offered cri-tools");
        }
        // The kubelet's package brings it, so it is asked for only if it has gone since.
        if self.node.host.cni_folder().is_none() && !programs.contains(&"kubelet") {
            script.run(["install_plain", "kubernetes-cni"]);
        }
        let loose = self.unheld().into_iter().filter(|it| !programs.contains(it)).collect_vec();
        if !loose.is_empty() {
            script.run(chain!(["hold"], loose));
        }
        self.step(title, Op::job(Job::Packages, script));
    }

    /// Gives the step's title.
    pub(super) fn install_programs(
        &self,
        script: &mut Script,
        function: &str,
        programs: &[&str],
    ) -> String {
        script.run([&[function], programs].concat());
        script.set("programs", &programs.join(" ")).text(include_str!("installed.sh"));
        format!("install {} {}", programs.join(", "), self.version)
    }

    fn may_lack_modules(&self) -> bool {
        let host = self.node.host;
        self.system.packager() == Packager::Dnf
            && !host.in_container()
            && host.node.module_running("br_netfilter") != Some(true)
    }

    /// Else the host's own updates would start to fail.
    pub(super) fn renew_key_if_due(&mut self) {
        if self.system.get("key").is_some() {
            let mut script = self.packager();
            script.run(["renew_key"]);
            self.reasons.push("the packages' key has expired, or soon will".into());
            self.step("look for a renewed key", Op::job(Job::Packages, script));
        }
    }

    /// A script with the functions of apt or of dnf.
    pub(super) fn packager(&self) -> Script {
        let (functions, field) = match self.system.packager() {
            Packager::Apt => (include_str!("apt.sh"), "apt"),
            Packager::Dnf => (include_str!("dnf.sh"), "rpm"),
        };
        let mut script = self.downloader();
        script
            .with_put()
            .text(include_str!("key.sh"))
            .text(include_str!("key_copies.sh"))
            .text(include_str!("patiently.sh"))
            .text(functions)
            .set("version", self.version)
            .set("repository", &self.url(self.version))
            .set("minors", &(OLDEST_MINOR..=NEWEST_MINOR + LATER_MINORS).rev().join(" "))
            .set("fingerprint", self.fingerprint())
            .set("keyring", self.repository().keyring)
            .set("unreachable", &advice(field));
        script
    }

    pub(super) fn trust_repository(&self) -> Script {
        let (mut script, repository) = (self.packager(), self.repository());
        script.run(["trust_repository"]).put(repository.path, 0o644, &repository.text);
        script
    }

    /// Into `$work`.
    pub(super) fn fetch_runtime(&self, script: &mut Script) {
        let mirrors = &self.cluster.software.mirrors;
        script.text(include_str!("checked.sh"));
        for part in runtime::downloads(self.architecture()) {
            let (url, checksums) = (mirrors.file(&part.place), mirrors.file(&part.checksums));
            script.run(["fetch_checked", &url, &checksums, part.name]);
        }
    }

    /// The system's own package if it is new enough, as that gets its security updates. One that is
    /// there already may be Docker's, so it is never upgraded or removed.
    fn install_runtime(&self, script: &mut Script) {
        let is_absent = self.system.containerd().is_none();
        if is_absent {
            let (major, minor) = oldest_containerd(self.version);
            script.set("oldest", &format!("{major}.{minor}")).text(
                "if printf '%s\\n' \"$oldest\" \"$(offered containerd)\" | sort -CV; then\n\
                 install_plain containerd\nelse",
            );
        }
        self.fetch_runtime(script);
        script.append(&runtime::install());
        if is_absent {
            script.text("fi");
        }
    }
}
