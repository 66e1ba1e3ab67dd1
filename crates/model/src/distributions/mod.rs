//! What is known of each distribution without looking at a node.

pub mod microk8s;
pub mod openshift;

use crate::Role;
use crate::cluster::{Cluster, DistributionName, Plugin};
use crate::shell::Script;

impl DistributionName {
    pub const ALL: [Self; 3] = [Self::Kubeadm, Self::Microk8s, Self::Openshift];
    pub const NAMES: [&str; 3] = ["kubeadm", "microk8s", "openshift"];

    pub fn as_str(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// As its makers write it.
    pub fn title(self) -> &'static str {
        ["kubeadm", "MicroK8s", "OpenShift"][self as usize]
    }

    pub const fn info(self) -> &'static DistributionInfo {
        match self {
            Self::Kubeadm => &KUBEADM,
            Self::Microk8s => &MICROK8S,
            Self::Openshift => &OPENSHIFT,
        }
    }

    /// Read-only shell that prints the name of each distribution that has set this host up.
    pub fn detection() -> String {
        let mut script = Script::new();
        for name in Self::ALL {
            for path in name.info().signs {
                script.set("sign", path).set("name", name.as_str());
                script.text(r#"if [ -e "$sign" ]; then echo "$name"; fi"#);
            }
        }
        script.body().into()
    }

    /// Those that [`DistributionName::detection`] printed.
    pub fn detected(printed: &str) -> Vec<Self> {
        let is_printed = |name: &Self| printed.lines().any(|line| line == name.as_str());
        Self::ALL.into_iter().filter(is_printed).collect()
    }
}

impl Cluster {
    /// Whether it is the hosts' own firewalls that `access.allowFrom` and `network.ingress` are for.
    pub fn opens_host_firewalls(&self) -> bool {
        self.borrows_machines() && self.distribution.info().installs
    }

    /// Whether it may have no pod network yet. One that we never install came with its own.
    pub fn leaves_network_to_user(&self) -> bool {
        self.network.plugin == Plugin::None && self.distribution.info().installs
    }
}

pub struct DistributionInfo {
    pub api_port: u16,
    /// False if its clusters are only ever adopted. Its hosts are then never reset either.
    pub installs: bool,
    /// Whether it installs `network.plugin` by itself.
    pub brings_network: bool,
    /// Whether a minor in `version` is settled to its newest patch, which every node then gets.
    pub pins_patch: bool,
    /// Paths, any of which shows that a host is a node of this distribution.
    pub signs: &'static [&'static str],
    /// What the user would run to take it off a host.
    pub reset_by_hand: &'static str,
    /// The group that may do anything.
    pub admin_group: &'static str,
    /// Where test pods may run on any node. Quotas and admission policies seldom apply here.
    pub probe_namespace: &'static str,
    least_control_plane: (u32, u32),
}

impl DistributionInfo {
    /// The CPUs and MiB of memory that a machine needs, unless its pool allows less.
    pub fn least_size(&self, role: Role) -> (u32, u32) {
        if role == Role::ControlPlane { self.least_control_plane } else { (0, 0) }
    }
}

/// Our group of administrators, where a distribution has none.
pub const ADMINS: &str = "hullwright:cluster-admins";

const KUBEADM: DistributionInfo = DistributionInfo {
    api_port: 6443,
    installs: true,
    brings_network: false,
    pins_patch: true,
    signs: &["/etc/kubernetes/kubelet.conf", "/etc/kubernetes/admin.conf"],
    reset_by_hand: "kubeadm reset",
    admin_group: "kubeadm:cluster-admins",
    probe_namespace: "kube-system",
    // What its preflight asks.
    least_control_plane: (2, 1700),
};

const MICROK8S: DistributionInfo = DistributionInfo {
    api_port: 16443,
    brings_network: true,
    pins_patch: false,
    signs: &[microk8s::KUBELET_ARGUMENTS],
    reset_by_hand: "snap remove microk8s",
    admin_group: ADMINS,
    // With 512 MiB or less, its own guard keeps a control plane from starting.
    least_control_plane: (1, 540),
    ..KUBEADM
};

const OPENSHIFT: DistributionInfo = DistributionInfo {
    api_port: 8443,
    installs: false,
    pins_patch: false,
    signs: &[openshift::NODE_CONFIG, openshift::MASTER_CONFIG],
    reset_by_hand: "ansible-playbook playbooks/adhoc/uninstall.yml",
    admin_group: "system:cluster-admins",
    // The default node selector keeps the pods of kube-system off the masters and infra nodes.
    probe_namespace: "openshift-node",
    ..KUBEADM
};
