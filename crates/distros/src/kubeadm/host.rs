//! What kubeadm's plans read from a host.

use std::net::Ipv4Addr;
use std::sync::LazyLock;

use hullwright_model::shell::without_header;

use super::software::CUT_IMAGE;
use crate::prelude::*;

pub const CA: &str = "/etc/kubernetes/pki/ca.crt";
pub const CA_KEY: &str = "/etc/kubernetes/pki/ca.key";
/// Our copy of the cluster's CAs, outside the folder that people and `kubeadm reset` empty.
pub const KEPT_PKI: &str = "/var/lib/hullwright/pki";
/// Makes that copy, in `$kept`.
pub const KEEP_PKI: &str = include_str!("keep_pki.sh");
const SUPER_ADMIN: &str = "/etc/kubernetes/super-admin.conf";
const ETCD_DATA: &str = "/var/lib/etcd/member";
const CNI_FOLDERS: [&str; 3] = ["/opt/cni/bin", "/usr/lib/cni", "/usr/libexec/cni"];
const KUBELET_FLAGS: &str = "/var/lib/kubelet/kubeadm-flags.env";

const JOINED_FILES: [&str; 4] =
    [CA, "/etc/kubernetes/kubelet.conf", "/var/lib/kubelet/config.yaml", KUBELET_FLAGS];
const KEY_PAIRS: [&str; 10] = [
    "ca",
    "front-proxy-ca",
    "etcd/ca",
    "apiserver",
    "apiserver-etcd-client",
    "apiserver-kubelet-client",
    "front-proxy-client",
    "etcd/server",
    "etcd/peer",
    "etcd/healthcheck-client",
];

static CONTROL_PLANE_FILES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let kubeconfigs = ["admin", "controller-manager", "scheduler"].map(|it| format!("{it}.conf"));
    let pods = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];
    let manifests = pods.map(|pod| format!("manifests/{pod}.yaml"));
    let pairs = KEY_PAIRS.iter().flat_map(|it| [format!("pki/{it}.crt"), format!("pki/{it}.key")]);
    let own = chain!(kubeconfigs, manifests, ["pki/sa.key".into(), "pki/sa.pub".into()], pairs);
    chain!(JOINED_FILES.map(String::from), own.map(|it| format!("/etc/kubernetes/{it}"))).collect()
});

pub fn sections() -> Vec<Section> {
    let bridges = CNI_FOLDERS.map(|folder| format!("{folder}/bridge"));
    let paths = chain!(CONTROL_PLANE_FILES.clone(), [ETCD_DATA.into()], bridges);
    let mut existing = Script::new();
    existing.run(chain!(["set".into(), "--".into()], paths)).text(include_str!("paths.sh"));
    let programs = [include_str!("remembered.sh"), include_str!("programs.sh")];
    let manifests = "/etc/kubernetes/manifests";
    let advertised = format!(
        r"over {manifests}/kube-apiserver.yaml {KUBELET_FLAGS} -- sed -nE 's/.*((advertise-address|node-ip)=[0-9.]+).*/\1/p'"
    );
    let servers = ["apiserver", "controller-manager", "scheduler"];
    let servers = servers.map(|name| format!("{manifests}/kube-{name}.yaml")).join(" ");
    vec![
        Section::new(HostFacts::REMEMBERED, programs.map(without_header).concat())
            .of_lines(is_program),
        super::etcd::section(),
        Section::new("advertised", advertised)
            .of_lines(|it| it.starts_with("advertise-address=") || it.starts_with("node-ip=")),
        Section::new("servers", format!("over {servers} -- sed -n '/^ *image:/p'"))
            .of_lines(|line| line.trim_start().starts_with("image:")),
        Section::new("images", [CUT_IMAGE, include_str!("images.sh")].map(without_header).concat())
            .shaped(|text| !text.contains(' ') && (text.is_empty() || text.contains(':'))),
        Section::new("paths", existing.body()),
        Section::new("capabilities", "sed -n 's/^CapBnd:\\s*//p' /proc/1/status")
            .shaped(|text| u64::from_str_radix(text.trim(), 16).is_ok()),
        Section::file("ca", CA),
        Section::file("kept-ca", &format!("{KEPT_PKI}/ca.crt")),
        Section::file("admin", "/etc/kubernetes/admin.conf"),
    ]
}

/// For a node on which kubeadm is about to run, and that seems to have none of its files.
pub fn clear_emptied(node: Node) -> Script {
    let mut script = Script::new();
    if !node.host.has_kubernetes() {
        let paths = match node.is_control_plane() {
            true => chain!(CONTROL_PLANE_FILES.iter().map(String::as_str), [SUPER_ADMIN]).collect(),
            false => JOINED_FILES.to_vec(),
        };
        script.run(chain!(["set", "--"], paths)).text(include_str!("clear_emptied.sh"));
    }
    script
}

/// A line of `programs.sh`.
fn is_program(line: &str) -> bool {
    match line.split_once(' ') {
        Some(("kubeadm" | "kubelet", tag)) => {
            tag.starts_with('v') && !tag.contains(' ') && Version::minor_of(tag).is_some()
        }
        Some((name, _)) => name == "stamp",
        None => ["kubectl", "containerd"].contains(&line),
    }
}

impl KubeadmHost for HostFacts {
    fn facts(&self) -> &HostFacts {
        self
    }
}

/// Reads the [`sections`].
pub trait KubeadmHost {
    fn facts(&self) -> &HostFacts;

    fn has(&self, path: &str) -> bool {
        self.facts().lists("paths", path)
    }

    fn has_program(&self, name: &str, version: &str) -> bool {
        let is_listed = |line: &str| self.facts().lists("programs", line);
        is_listed(&format!("{name} v{version}")) || is_listed(name)
    }

    fn program_version(&self, name: &str) -> Option<&str> {
        let mut lines = self.facts().section("programs").lines();
        lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(" v"))
    }

    /// The oldest of the control plane's servers, as their manifests have them.
    fn server_version(&self) -> Option<Version> {
        let tag = |image: &str| Version::parse(image.split('@').next()?.rsplit(':').next()?);
        self.facts().section("servers").lines().filter_map(tag).min()
    }

    fn has_image(&self, reference: &str) -> bool {
        self.facts().lists("images", reference)
    }

    fn cni_folder(&self) -> Option<&'static str> {
        CNI_FOLDERS.into_iter().find(|folder| self.has(&format!("{folder}/bridge")))
    }

    /// The address that Kubernetes' files give the node, if the node no longer has it.
    fn lost_address(&self) -> Option<Ipv4Addr> {
        let (own, flags) = (self.facts().node.addresses()?, self.facts().section("advertised"));
        let mut written = flags.lines().filter_map(|flag| flag.split_once('=')?.1.parse().ok());
        written.find(|it: &Ipv4Addr| !it.is_unspecified() && !own.iter().any(|own| own.ip == *it))
    }

    fn ca(&self) -> &str {
        self.facts().section("ca")
    }

    fn kept_ca(&self) -> &str {
        self.facts().section("kept-ca")
    }

    fn has_etcd_data(&self) -> bool {
        self.has(ETCD_DATA)
    }

    /// Whether its member of etcd has just answered with the quorum behind it.
    fn etcd_serves(&self) -> bool {
        self.facts().lists("etcd", "serving")
    }

    /// Whether it is a control plane that can sign certificates for its data.
    fn can_issue(&self) -> bool {
        self.has(CA_KEY) && self.has_etcd_data()
    }

    /// Whether anything that kubeadm writes is there.
    fn has_kubernetes(&self) -> bool {
        self.has_etcd_data() || CONTROL_PLANE_FILES.iter().any(|path| self.has(path))
    }

    fn has_joined(&self) -> bool {
        self.missing_joined_file().is_none()
    }

    fn missing_joined_file(&self) -> Option<&'static str> {
        JOINED_FILES.into_iter().find(|path| !self.has(path))
    }

    fn has_control_plane(&self) -> bool {
        self.missing_control_plane_files().is_empty()
    }

    fn missing_control_plane_files(&self) -> Vec<&'static str> {
        let found = self.facts().section("paths").lines().collect_vec();
        CONTROL_PLANE_FILES.iter().map(String::as_str).filter(|it| !found.contains(it)).collect()
    }
}
