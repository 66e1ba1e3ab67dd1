//! The paths that `files` may not write, as kubeadm, the kubelet, containerd, a distribution or we
//! write them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use crate::shell::Script;
use crate::{Error, Result};

const ELSEWHERE: &str = "choose another folder";
const RENAME: &str = "give your file another name";
const SOFTWARE: &str = "use `version` and `software`";

/// A folder, the names in it, and what to write instead. A name takes in all that lies below it,
/// and `*` stands for any text.
const RESERVED: &[(&str, &str, &str)] = &[
    ("/var/lib/kubelet", "config.yaml instance-config.yaml", "use the pool's `kubelet`"),
    ("/var/lib/kubelet", "kubeadm-flags.env", "use the pool's `kubeletArgs`"),
    ("/var/lib/kubelet", "pki pods plugins plugins_registry pod-resources", ELSEWHERE),
    ("/var/lib/kubelet", "device-plugins checkpoints image_manager *_state", ELSEWHERE),
    ("/etc/containerd", "config.toml", "use the pool's `containerd`"),
    ("/etc/kubernetes/manifests", "etcd.yaml kube-apiserver.yaml", "use `api.args`"),
    ("/etc/kubernetes/manifests", "kube-controller-manager.yaml", "use `api.args`"),
    ("/etc/kubernetes/manifests", "kube-scheduler.yaml", "use `api.args`"),
    ("/etc/kubernetes/manifests", "hullwright-balancer.yaml hullwright-virtual-ip.yaml", RENAME),
    ("/etc/kubernetes", "admin.conf super-admin.conf kubelet.conf bootstrap-kubelet.conf", RENAME),
    ("/etc/kubernetes", "controller-manager.conf scheduler.conf tmp", RENAME),
    (
        "/etc/kubernetes/pki",
        "ca.crt ca.key sa.key sa.pub front-proxy-ca.* front-proxy-client.* apiserver.* apiserver-etcd-client.* apiserver-kubelet-client.*",
        "the cluster's own keys are kubeadm's to write; give your file another name",
    ),
    ("/etc/kubernetes/pki", "hullwright-encryption.yaml hullwright-signer.crt", RENAME),
    ("/etc/systemd/system", "hullwright-approve.* hullwright-renew.* hullwright-backup.*", RENAME),
    ("/etc/kubernetes/pki/etcd", "ca.* server.* peer.* healthcheck-client.*", RENAME),
    ("/root/.kube", "config", RENAME),
    ("/etc/systemd/system", "kubelet.service", "add a file in kubelet.service.d beside it"),
    ("/etc/systemd/system", "containerd.service", "add a file in containerd.service.d beside it"),
    ("/etc/systemd/system", "hullwright-routes.* hullwright-api-name.* hullwright-undo.*", RENAME),
    ("/etc/systemd/system/*.service.d", "10-kubeadm.conf hullwright-proxy.conf", RENAME),
    ("/usr/lib/systemd/system", "kubelet.service containerd.service", "add a drop-in under /etc"),
    ("/usr/lib/systemd/system/kubelet.service.d", "10-kubeadm.conf", "add a drop-in under /etc"),
    ("/usr/bin", "kubeadm kubelet kubectl containerd containerd-shim-runc-v2 ctr runc", SOFTWARE),
    ("/usr/local/bin", "kubeadm kubelet kubectl containerd containerd-shim-runc-v2 ctr", SOFTWARE),
    ("/usr/local/bin", "runc", SOFTWARE),
    ("/etc/cni/net.d", "10-hullwright.conflist", "use `network`"),
    ("/etc/sysctl.d", "zz-hullwright.conf zz-hullwright_pool.conf", "use the pool's `sysctls`"),
    ("/etc/modules-load.d", "hullwright.conf", RENAME),
    ("/etc/NetworkManager/conf.d", "hullwright.conf", RENAME),
    ("/etc/firewalld/*", "hullwright.xml hullwright-in.xml hullwright-pods.xml", RENAME),
    ("/etc", "hullwright", ELSEWHERE),
    ("/var/lib", "hullwright hullwright-volumes etcd containerd cni", ELSEWHERE),
    ("/var/log", "hullwright pods containers", ELSEWHERE),
    ("/run", "hullwright containerd cni-leases", ELSEWHERE),
    ("", "proc", "use the pool's `sysctls`"),
    ("", "sys", "write a unit that sets it at each boot"),
    ("", "dev", ELSEWHERE),
    ("/var/snap/microk8s/*", "var run credentials", ELSEWHERE),
    ("/var/snap/microk8s/*/certs", "ca.* server.* client.* kubelet.* proxy.* controller.*", RENAME),
    ("/var/snap/microk8s/*/certs", "scheduler.* serviceaccount.key front-proxy-*", RENAME),
    ("/var/snap/microk8s/*/certs", "apiserver-kubelet-client.* csr.conf csr.conf.rendered", RENAME),
    ("/var/snap/microk8s/*/args", "kubelet kube-apiserver", "use `kubeletArgs` or `api.args`"),
    ("/var/snap/microk8s/*/args", "kube-controller-manager", "use `kubeletArgs` or `api.args`"),
    ("/var/snap/microk8s/*/args", "kube-scheduler", "use `kubeletArgs` or `api.args`"),
    (
        "/var/snap/microk8s/*/args",
        "kubelite k8s-dqlite apiserver-proxy traefik cni-network containerd.toml",
        "MicroK8s writes it; use `containerd`, `network` or `api`",
    ),
    ("/snap", "microk8s", ELSEWHERE),
    ("/etc/origin/master", "ca.* ca-bundle.crt admin.* master.* openshift-master.*", RENAME),
    ("/etc/origin/master", "serviceaccounts.* service-signer.* front-proxy-ca.*", RENAME),
    ("/etc/origin/master", "aggregator-front-proxy.*", RENAME),
    ("/etc/origin/master", "master-config.yaml", "use `api.args`"),
    ("/etc/origin/node", "node-config.yaml pods", "use `kubeletArgs` or `api.args`"),
    ("/etc/origin/node", "certificates client-ca.crt node.kubeconfig bootstrap.kubeconfig", RENAME),
    ("/etc/etcd", "ca ca.crt server.* peer.* etcd.conf", RENAME),
];

static PATTERNS: LazyLock<Vec<(String, &str)>> = LazyLock::new(|| {
    let each = |(folder, names, instead): (&'static str, &'static str, &'static str)| {
        names.split(' ').map(move |name| (format!("{folder}/{name}"), instead))
    };
    RESERVED.iter().copied().flat_map(each).collect()
});

/// The part of an absolute, plain path that is reserved, and what to write instead. A file in the
/// place of a folder that holds something reserved is refused too.
pub fn taken(path: &str) -> Option<(String, &'static str)> {
    let fits = |(pattern, name): (&str, &str)| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    };
    PATTERNS.iter().find_map(|(pattern, instead)| {
        let pairs = Vec::from_iter(pattern.split('/').zip(path.split('/')));
        let names = || Vec::from_iter(pairs.iter().map(|(_, name)| *name)).join("/");
        // Whatever a `*` finds need not be a folder.
        let is_guess = pairs.len() < pattern.split('/').count() && pairs.last()?.0 == "*";
        (!is_guess && pairs.iter().copied().all(fits)).then(|| (names(), *instead))
    })
}

/// A path on one node.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Destination {
    pub path: String,
    pub exists: bool,
    /// What it is also called, through symbolic links and bind mounts.
    pub aliases: Vec<String>,
}

impl Destination {
    /// Read-only.
    pub fn script<'a>(paths: impl IntoIterator<Item = &'a str>) -> Script {
        let places = PATTERNS.iter().flat_map(|(pattern, _)| Path::new(pattern).ancestors());
        let places = BTreeSet::from_iter(places.filter_map(Path::to_str).filter(|it| *it != "/"));
        let mut script = Script::new();
        script.set("places", &Vec::from_iter(places).join(" "));
        script.run(["set", "--"].into_iter().chain(paths));
        script.text(include_str!("destinations.sh")).clone()
    }

    /// None unless the script ran to its end.
    pub fn read(printed: &str) -> Option<Vec<Self>> {
        let mut found = Vec::<Self>::new();
        for line in printed.lines() {
            match line.split_once(' ') {
                Some((state @ ("exists" | "absent"), path)) => {
                    let exists = state == "exists";
                    found.push(Self { path: path.into(), exists, aliases: Vec::new() });
                }
                Some(("alias", alias)) => found.last_mut()?.aliases.push(alias.into()),
                _ if line == "end" => return Some(found),
                _ => {}
            }
        }
        None
    }

    /// `is_ours` says whether we have written a path on this node.
    pub fn check(&self, node: &str, is_ours: impl Fn(&str) -> bool) -> Result<()> {
        let claim = |alias: &String| {
            let ours = || is_ours(alias).then_some("put your lines in a file of their own");
            Some((alias.clone(), taken(alias).map(|(_, instead)| instead).or_else(ours)?))
        };
        let Some((alias, instead)) = self.aliases.iter().find_map(claim) else { return Ok(()) };
        let path = &self.path;
        let message = format!("`files` cannot write to {path}, as on {node} that leads to {alias}");
        Err(Error::usage(message).hint(instead))
    }
}
