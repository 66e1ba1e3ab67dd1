//! Canonical's MicroK8s: a snap on each node, which starts as a cluster of its own and then joins.

mod addons;
mod adopted;
mod arguments;
mod certificates;
pub mod channel;
mod join;
mod launch;
mod membership;
mod node;
mod prepare;
mod restore;
mod settings;
mod snap;
mod upgrade;

use hullwright_facts::ProposedConfig;
use hullwright_facts::node::Authority;
use hullwright_facts::probe::Section;
use node::Node;

use crate::adoption::Findings;
use crate::cloud::Traffic;
use crate::cluster::{Cluster, Pool};
use crate::distribution::{DatastoreState, Distribution, NewUser};
use crate::machine::Role;
use crate::network::coredns;
use crate::observed::{ApiFacts, HostFacts, Observed};
use crate::plan::{PlanBuilder, PlanContext, PlannedNode, StepId, restoring};
use crate::shell::Script;
use crate::software::{Image, upstream};
use crate::version::Version;
use crate::{Result, Secret, client_certificate, firewall};

pub const USUAL_PODS: &str = "10.1.0.0/16";
pub const USUAL_SERVICES: &str = "10.152.183.0/24";

/// The kubelet, kube-proxy and, on a control plane, its three servers.
pub const KUBELITE: &str = "snap.microk8s.daemon-kubelite";
pub const CONTAINERD: &str = "snap.microk8s.daemon-containerd";

const DATA: &str = "/var/snap/microk8s/current";
pub const BACKEND: &str = "/var/snap/microk8s/current/var/kubernetes/backend";
pub const CONTAINERD_TEMPLATE: &str = "/var/snap/microk8s/current/args/containerd-template.toml";
const KUBELET_ARGUMENTS: &str = "/var/snap/microk8s/current/args/kubelet";
const API_ARGUMENTS: &str = "/var/snap/microk8s/current/args/kube-apiserver";
/// Those in which the cluster file sets flags.
pub const ARGUMENT_FILES: [&str; 4] = [
    KUBELET_ARGUMENTS,
    API_ARGUMENTS,
    "/var/snap/microk8s/current/args/kube-controller-manager",
    "/var/snap/microk8s/current/args/kube-scheduler",
];
/// The first of the places where the snap looks for one.
pub const LAUNCH_CONFIGURATION: &str = "/etc/microk8s.yaml";

const API_PORT: u16 = 16443;
const AGENT_PORT: u16 = 25000;
const PORTS: firewall::Needs =
    firewall::Needs { public: &[], among_nodes: &[AGENT_PORT], datastore: "19001" };
/// The agent that lets nodes join, dqlite, the kubelet and Calico's VXLAN.
pub const PRIVATE_TRAFFIC: [Traffic; 4] = [
    Traffic::Tcp(AGENT_PORT, AGENT_PORT),
    Traffic::Tcp(19001, 19001),
    Traffic::Tcp(10250, 10250),
    Traffic::Udp(4789, 4789),
];

/// A script that finds `microk8s`, and knows its folders.
fn script() -> Script {
    Script::new().text(include_str!("places.sh")).clone()
}

pub struct Microk8s;

impl Distribution for Microk8s {
    fn plan(&self, scene: &PlanContext<'_>, draft: &mut PlanBuilder) -> Result<()> {
        adopted::check(scene)?;
        firewall::plan(scene, draft, &PORTS);
        if let Some(origin) = scene.goal.restoring() {
            let prepared = prepare::plan(scene, draft)?;
            return restore::plan(scene, draft, origin, &prepared);
        }
        upgrade::check(scene)?;
        membership::check(scene)?;

        let prepared = prepare::plan(scene, draft)?;
        let renewed = certificates::plan(scene, draft, prepared);
        membership::await_api(scene, draft, &renewed);
        upgrade::plan(scene, draft)?;
        join::plan(scene, draft)?;
        restoring::forget_departed(scene, draft);
        addons::plan(scene, draft)?;
        settings::plan(scene, draft)
    }

    fn renew_certificates(&self, scene: &PlanContext<'_>, draft: &mut PlanBuilder) -> Result<()> {
        certificates::plan(scene, draft, Vec::new());
        Ok(())
    }

    fn api_port(&self) -> u16 {
        API_PORT
    }

    /// With 512 MiB or less, its own guard keeps a control plane from starting.
    fn least_size(&self, role: Role) -> (u32, u32) {
        if role == Role::ControlPlane { (1, 540) } else { (0, 0) }
    }

    fn brings_network(&self) -> bool {
        true
    }

    fn pins_patch(&self) -> bool {
        false
    }

    fn sections(&self) -> Vec<Section> {
        [node::sections(), crate::settings::sections(), vec![crate::system::section()]].concat()
    }

    fn objects(&self) -> &'static [&'static str] {
        &[coredns::DEPLOYMENT, addons::NOTE]
    }

    fn foresee(&self, cluster: &Cluster, pool: &Pool) -> Result<ProposedConfig> {
        Ok(settings::foresee(cluster, pool))
    }

    /// The snap brings its own runtime and network, and sees to the kernel at each start.
    fn cures(&self) -> &'static [&'static str] {
        &[
            "br-netfilter-missing",
            "certificate-expired",
            "certificate-san-missing",
            "cgroup-driver-mismatch",
            "cni-not-installed",
            "cni-programs-missing",
            "cri-plugin-disabled",
            "ip-forward-off",
            "kubelet-not-enabled",
            "kubelet-stopped",
            "node-address-changed",
            "runtime-stopped",
            "swap-enabled",
        ]
    }

    fn signs(&self) -> &'static [&'static str] {
        &[KUBELET_ARGUMENTS]
    }

    fn reset_by_hand(&self) -> &'static str {
        "snap remove microk8s"
    }

    fn has_kubernetes(&self, host: &HostFacts) -> bool {
        Node(host).is_installed()
    }

    fn is_adopted(&self, cluster: &Cluster, host: &HostFacts) -> bool {
        adopted::is_adopted(cluster, host)
    }

    fn inspect(&self, api: &ApiFacts, hosts: &[(&str, &HostFacts)]) -> Result<Findings> {
        adopted::inspect(api, hosts)
    }

    fn expects_api(&self, host: &HostFacts) -> bool {
        Node(host).holds_data() && host.node.unit_active(KUBELITE) == Some(true)
    }

    fn reset(&self) -> Script {
        script().text(include_str!("aside.sh")).text(include_str!("remove.sh")).clone()
    }

    fn standing(&self, host: &HostFacts) -> DatastoreState {
        match Node(host) {
            node if node.serves() => DatastoreState::Serving,
            node if node.holds_data() => DatastoreState::HoldsData,
            _ => DatastoreState::Empty,
        }
    }

    fn leave(
        &self,
        scene: &PlanContext<'_>,
        draft: &mut PlanBuilder,
        member: &PlannedNode<'_>,
        after: &[StepId],
    ) -> Result<Vec<StepId>> {
        membership::leave(scene, draft, member, after)
    }

    fn authority(&self, host: &HostFacts) -> Option<Authority> {
        Node(host).authority()
    }

    fn check_downtime(&self, observed: &Observed, node: &str) -> Result<()> {
        membership::check_downtime(observed, node)
    }

    fn server_version(&self, host: &HostFacts) -> Option<Version> {
        Some(Node(host).snap()?.version)
    }

    fn backup_parts(&self) -> Vec<(&'static str, Script)> {
        restore::backup_parts()
    }

    fn addon_problems(&self, api: &ApiFacts) -> Vec<String> {
        Vec::from_iter(coredns::problem(api))
    }

    /// Every node has one, but that of a worker or of a node yet to join is for no cluster of ours.
    fn admin_kubeconfig(&self, host: &HostFacts) -> Option<Secret<String>> {
        let text = host.section("admin");
        (Node(host).holds_data() && !text.is_empty()).then(|| Secret::new(text.into()))
    }

    fn issue_kubeconfig(&self, user: &NewUser) -> Script {
        client_certificate::issue(user, &format!("{DATA}/certs/ca.crt"))
    }

    fn admin_group(&self) -> &'static str {
        client_certificate::ADMINS
    }

    fn import_images(&self) -> String {
        // gzip passes on what is not compressed.
        let import = "gzip --decompress --stdout --force | microk8s ctr images import -";
        crate::shell::command(["sh", "-c", &script().text(import).render()])
    }

    fn probe_image(&self, _: &Cluster) -> String {
        upstream::pinned(Image::Probe).unwrap_or_default().into()
    }
}
