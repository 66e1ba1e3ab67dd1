//! The rules, one to a file. Among findings of equal rank, the order here decides which comes first.

mod cloud;
mod health;
mod kubeadm;
mod microk8s;
mod network;
mod node;
mod openshift;
mod prelude;
mod reboot;
mod scheduling;
mod security;
mod storage;
mod symptoms;
mod workloads;

use hullwright_facts::Sign;

use crate::rule::Rule;

pub(crate) static GROUPS: [(&str, &[&Rule]); 13] = [
    ("Nodes", node::RULES),
    ("Clouds", cloud::RULES),
    ("kubeadm, certificates and kubeconfigs", kubeadm::RULES),
    ("Networks", network::RULES),
    ("MicroK8s", microk8s::RULES),
    ("Storage", storage::RULES),
    ("OpenShift", openshift::RULES),
    ("Scheduling", scheduling::RULES),
    ("Workloads", workloads::RULES),
    ("What a reboot or time will break", reboot::RULES),
    ("Security", security::RULES),
    ("Symptoms", symptoms::RULES),
    ("Whether a new workload can run and be reached", health::RULES),
];

/// Lines that tell of health, so that a paste with nothing else still counts as judged.
pub(crate) static HEALTHY_SIGNS: [&Sign; 2] =
    [&microk8s::microk8s_user_not_in_group::RUNNING, &node::legacy_package_repo::CURRENT];

pub(crate) fn all() -> impl Iterator<Item = &'static Rule> {
    GROUPS.iter().flat_map(|(_, group)| group.iter().copied())
}
