//! What kind of machine the input shows, and so which defaults, units and files apply to it.

use super::prelude::*;
use crate::catalog::Distribution;

static MICROK8S: Sign = Sign::written(&["microk8s"]).presence();
static K3S: Sign = Sign::written(&["k3s", "rke2"]).presence();
static OPENSHIFT_3: Sign = Sign::written(&[
    "origin-node",
    "atomic-openshift",
    "/etc/origin/",
    "oc v3.1",
    "openshift v3.1",
    // The Kubernetes that every 3.11 reports.
    "v1.11.0+d4cacc0",
]);
pub static OPENSHIFT: Sign =
    Sign::written(&["openshift", "oc get ", "oc adm ", "oc describe "]).presence();
static KUBEADM: Sign = Sign::written(&["kubeadm"]).presence();
pub(super) static LAYOUT_SIGNS: Signs = &[&MICROK8S, &K3S, &OPENSHIFT_3, &OPENSHIFT, &KUBEADM];

/// Those that a live machine is laid out as, or that the text names.
pub fn distributions_shown(facts: &Facts) -> Vec<Distribution> {
    let live = facts.machines.iter().filter(|it| it.live).map(|machine| match machine.layout {
        Layout::Kubeadm => Distribution::Kubeadm,
        Layout::MicroK8s => Distribution::MicroK8s,
        Layout::OpenShift3 => Distribution::OpenShift,
    });
    let names = [
        (&KUBEADM, Distribution::Kubeadm),
        (&MICROK8S, Distribution::MicroK8s),
        (&K3S, Distribution::K3s),
        (&OPENSHIFT_3, Distribution::OpenShift),
        (&OPENSHIFT, Distribution::OpenShift),
    ];
    let named = names.into_iter().filter(|(sign, _)| facts.mentions_any(sign));
    chain(live.dedup(), named.map(|(_, distribution)| distribution)).collect()
}

/// A live machine has its layout instead.
pub fn is_pasted_from_microk8s(facts: &Facts, machine: &NodeFacts) -> bool {
    !machine.live && facts.mentions_any(&MICROK8S) && !facts.mentions_any(&KUBEADM)
}

/// Its kubelet allows swap, and uses neither `kubelet.service` nor the system's containerd.
pub fn is_pasted_from_another(facts: &Facts, machine: &NodeFacts) -> bool {
    let names_another = [&MICROK8S, &K3S, &OPENSHIFT_3].iter().any(|it| facts.mentions_any(it));
    !machine.live && names_another && !facts.mentions_any(&KUBEADM)
}

/// Whether a machine is part of a cluster. One that is still being prepared may have its services off.
pub fn is_in_cluster(facts: &Facts, machine: &NodeFacts) -> bool {
    if !machine.live {
        return !is_pasted_from_another(facts, machine);
    }
    machine.layout != Layout::Kubeadm
        || has_file(machine, "/etc/kubernetes/kubelet.conf")
        || machine.is_control_plane()
        || facts.cluster.node(&machine.name).is_some()
}

pub fn is_container(machine: &NodeFacts) -> bool {
    machine.in_container() == Some(true)
}

pub fn kubelet_unit<'a>(facts: &'a Facts, host: &str) -> &'a str {
    facts.machine(host).map_or("kubelet", NodeFacts::kubelet_unit)
}

/// Where an installed unit is shown to be stopped.
pub fn stopped_unit<'a>(machine: &'a NodeFacts, unit: &str) -> Option<&'a Origin> {
    machine.installed(unit)?.state.when(|state| *state == UnitState::Stopped)
}
