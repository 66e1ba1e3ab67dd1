//! Upstream Kubernetes, built by kubeadm.

mod addons;
mod adopted;
mod authority;
mod certificates;
mod config;
mod control_plane;
mod endpoint;
mod etcd;
mod host_settings;
mod join;
mod membership;
mod node;
mod prepare;
mod readdress;
mod restore;
mod settings;
mod software;
mod stored;
mod token;
mod upgrade;

pub(crate) use etcd::script as etcd_script;
use hullwright_facts::node::Authority;
use hullwright_facts::probe::Section;
use node::Node;

use crate::cluster::Cluster;
use crate::distribution::{DatastoreState, Distribution, NewUser};
use crate::observed::{ApiFacts, HostFacts, Observed};
use crate::plan::{PlanBuilder, PlanContext, PlannedNode, StepId};
use crate::shell::Script;
use crate::software::Image;
use crate::version::Version;
use crate::{Result, Secret, firewall, system};

const API_PORT: u16 = 6443;
/// 10256 is kube-proxy's health, for a balancer.
const PORTS: firewall::Needs =
    firewall::Needs { public: &[10256], among_nodes: &[], datastore: "2379-2380" };

pub struct Kubeadm;

impl Distribution for Kubeadm {
    fn plan(&self, scene: &PlanContext<'_>, draft: &mut PlanBuilder) -> Result<()> {
        if scene.cluster.adopted.is_some() {
            return adopted::plan(scene, draft);
        }
        software::provision(scene, draft)?;
        firewall::plan(scene, draft, &PORTS);
        if let Some(origin) = scene.goal.restoring() {
            let mut prepared = Vec::new();
            for (member, host) in scene.workable() {
                prepared.extend(prepare::plan(scene, draft, member, Node(host), &[])?);
            }
            return restore::plan(scene, draft, origin, &prepared);
        }
        authority::check(scene)?;
        upgrade::check(scene)?;
        membership::check(scene, draft)?;

        // In a new cluster, workers are prepared while the control plane starts, and not before,
        // when they would only slow it down. But software is fetched for all at once.
        let mut first = Vec::new();
        // Control planes that serve restart one at a time.
        let mut turn = readdress::tell_etcd(scene, draft);
        for (member, host) in scene.workable() {
            let node = Node(host);
            let prepared = prepare::plan(scene, draft, member, node, &first)?;
            if !scene.has_data
                && scene.leads(member)
                && node.has_program("kubeadm", &scene.cluster.version)
            {
                first = prepared.clone();
            }
            if join::fault(scene, member, node).is_some() {
                continue;
            }
            if member.is_control_plane() {
                control_plane::plan(scene, draft, member, node, prepared, &mut turn)?;
            } else {
                authority::repair_worker(scene, draft, member, node, &prepared);
                readdress::plan(scene, draft, member, &prepared);
            }
        }
        upgrade::plan(scene, draft)?;
        join::plan(scene, draft)?;
        crate::plan::restoring::forget_departed(scene, draft);
        endpoint::announce(scene, draft);
        addons::plan(scene, draft);
        settings::plan(scene, draft)?;
        Ok(())
    }

    fn renew_certificates(&self, scene: &PlanContext<'_>, draft: &mut PlanBuilder) -> Result<()> {
        if scene.cluster.adopted.is_some() {
            return adopted::check_renewable(scene)
                .and_then(|()| certificates::renew_all(scene, draft));
        }
        certificates::renew_all(scene, draft)?;
        join::enrol_expired(scene, draft)
    }

    fn standing(&self, host: &HostFacts) -> DatastoreState {
        let node = Node(host);
        match node.has_etcd_data() {
            true if etcd::serves(node) && node.missing_control_plane_files().is_empty() => {
                DatastoreState::Serving
            }
            true => DatastoreState::HoldsData,
            false => DatastoreState::Empty,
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
        authority::of(Node(host))
    }

    fn check_downtime(&self, observed: &Observed, node: &str) -> Result<()> {
        membership::check_downtime(observed, node)
    }

    fn server_version(&self, host: &HostFacts) -> Option<Version> {
        Node(host).server_version()
    }

    fn backup_parts(&self) -> Vec<(&'static str, Script)> {
        restore::backup_parts()
    }

    fn api_port(&self) -> u16 {
        API_PORT
    }

    fn sections(&self) -> Vec<Section> {
        [node::sections(), settings::sections(), adopted::sections(), vec![system::section()]]
            .concat()
    }

    fn foresee(
        &self,
        cluster: &Cluster,
        pool: &crate::cluster::Pool,
    ) -> Result<hullwright_facts::ProposedConfig> {
        settings::foresee(cluster, pool)
    }

    fn objects(&self) -> &'static [&'static str] {
        &addons::OBJECTS
    }

    fn cures(&self) -> &'static [&'static str] {
        &[
            "api-name-unresolved",
            "br-netfilter-missing",
            "certificate-expired",
            "certificate-san-missing",
            "cgroup-driver-mismatch",
            "cgroup-v1-refused",
            "cni-not-installed",
            "cni-programs-missing",
            "cri-plugin-disabled",
            "ip-forward-off",
            "kubeconfig-missing",
            "kubeconfig-stale",
            "kubelet-not-enabled",
            "kubelet-stopped",
            "kubernetes-files-missing",
            "leftover-state",
            "node-address-changed",
            "pod-route-missing",
            "runtime-stopped",
            "swap-enabled",
        ]
    }

    fn signs(&self) -> &'static [&'static str] {
        &["/etc/kubernetes/kubelet.conf", "/etc/kubernetes/admin.conf"]
    }

    fn has_kubernetes(&self, host: &HostFacts) -> bool {
        Node(host).has_traces()
    }

    fn is_adopted(&self, cluster: &Cluster, host: &HostFacts) -> bool {
        adopted::is_adopted(cluster, host)
    }

    fn inspect(
        &self,
        api: &ApiFacts,
        hosts: &[(&str, &HostFacts)],
    ) -> Result<crate::adoption::Findings> {
        adopted::inspect(api, hosts)
    }

    fn expects_api(&self, host: &HostFacts) -> bool {
        Node(host).missing_control_plane_files().is_empty()
            && host.node.unit_active("kubelet") == Some(true)
            && readdress::lost_address(host).is_none()
    }

    fn reset(&self) -> Script {
        let mut script = Script::new();
        script.text(include_str!("is_installed.sh")).append(&join::reset());
        script.run(["systemctl", "--quiet", "disable", "--now", "kubelet"]).clone()
    }

    fn datastore_health(&self, observed: &Observed) -> crate::health::Health {
        etcd::health(observed)
    }

    fn addon_problems(&self, api: &ApiFacts) -> Vec<String> {
        addons::problems(api)
    }

    fn admin_kubeconfig(&self, host: &HostFacts) -> Option<Secret<String>> {
        Some(host.section("admin"))
            .filter(|text| !text.is_empty())
            .map(|text| Secret::new(text.into()))
    }

    fn issue_kubeconfig(&self, user: &NewUser) -> Script {
        let mut words = ["kubeadm", "kubeconfig", "user"].map(String::from).to_vec();
        words.push(format!("--client-name={}", user.name));
        words.push(format!("--validity-period={}s", user.lifetime.as_secs()));
        words.extend(user.groups.iter().map(|group| format!("--org={group}")));
        let mut script = Script::new();
        // kubeadm's own command needs the API, and a recent version.
        script.text("if ! command -v openssl >/dev/null; then").run(words).text("exit\nfi");
        script.append(&crate::client_certificate::issue(user, "/etc/kubernetes/pki/ca.crt"));
        script
    }

    fn admin_group(&self) -> &'static str {
        "kubeadm:cluster-admins"
    }

    fn import_images(&self) -> String {
        // gzip passes on what is not compressed.
        "gzip --decompress --stdout --force | ctr --namespace k8s.io images import -".into()
    }

    fn probe_image(&self, cluster: &Cluster) -> String {
        software::reference(cluster, &cluster.version, Image::Probe)
    }
}
