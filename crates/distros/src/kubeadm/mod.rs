//! Upstream Kubernetes, built by kubeadm.

mod addons;
mod adopted;
mod as_found;
mod ca;
mod certificates;
mod config;
mod control_plane;
mod endpoint;
mod etcd;
mod host;
mod host_settings;
mod join;
mod kube_proxy;
mod membership;
mod prepare;
mod readdress;
mod resolver;
mod restore;
mod rotation;
mod security;
mod settings;
mod software;
mod step_aside;
mod timers;
mod token;
mod tools;
mod upgrade;

use host::KubeadmHost;
use hullwright_planner::health::Health;
use hullwright_planner::health::host::etcdctl;
use hullwright_planner::{client_certificate, firewall, policies, restoring, system};
use security::encryption;

use crate::prelude::*;

const API_PORT: u16 = DistributionName::Kubeadm.info().api_port;
/// 10256 is kube-proxy's health, for a balancer.
const PORTS: firewall::Needs =
    firewall::Needs { public: &[10256], among_nodes: &[], datastore: "2379-2380" };
/// Shell functions that move files aside and end containers.
const ASIDE: &str = include_str!("aside.sh");
/// It reads its node's address and its copy of the hosts file only as it starts. Its routes stay.
const RESTART_FLANNEL: &str =
    r#"end_containers 'labels."io.kubernetes.container.name"==kube-flannel'"#;

pub struct Kubeadm;

impl Distribution for Kubeadm {
    fn plan(&self, ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
        if ctx.cluster.adopted.is_some() {
            return adopted::plan(ctx, plan);
        }
        software::provision(ctx, plan)?;
        kube_proxy::check(ctx)?;
        firewall::plan(ctx, plan, &PORTS);
        if let Some(source) = ctx.goal.restoring() {
            return restore::plan(ctx, plan, source);
        }
        ca::check(ctx)?;
        upgrade::check(ctx)?;
        membership::check(ctx, plan)?;
        encryption::check(ctx)?;

        prepare_and_repair(ctx, plan)?;
        rotation::finish(ctx, plan)?;
        upgrade::plan(ctx, plan)?;
        join::plan(ctx, plan);
        restoring::forget_departed(ctx, plan);
        endpoint::announce(ctx, plan);
        addons::plan(ctx, plan)?;
        settings_and_security(ctx, plan)
    }

    fn after_record(&self, ctx: &PlanContext, plan: &mut PlanBuilder, stored: &[StepId]) {
        if ctx.goal.restoring().is_none() {
            timers::try_backups(ctx, plan, stored);
        }
    }

    fn rotate(&self, ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
        rotation::plan(ctx, plan)
    }

    fn runtime_update(&self, ctx: &PlanContext, node: &PlannedNode) -> [Vec<(String, Op)>; 2] {
        let node = Node::of(node).filter(|node| !ctx.is_adopted(node));
        let update =
            |it| software::Installer::of_runtime(ctx.cluster, it, upgrade::version_held(ctx, it));
        node.map(update).unwrap_or_default()
    }

    fn lacks(&self, cluster: &Cluster, observed: &Observed) -> Vec<&'static str> {
        security::lacks(cluster, observed)
    }

    fn recent_requests(&self) -> Option<Script> {
        let mut script = Script::new();
        Some(
            script
                .set("log", security::profile::AUDIT_LOG)
                .text(include_str!("recent_requests.sh"))
                .clone(),
        )
    }

    fn renew_certificates(&self, ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
        if ctx.cluster.adopted.is_some() {
            adopted::check_renewable(ctx)?;
            return certificates::renew_all(ctx, plan);
        }
        certificates::renew_all(ctx, plan)?;
        join::renew_expired(ctx, plan);
        Ok(())
    }

    fn leave(
        &self,
        ctx: &PlanContext,
        plan: &mut PlanBuilder,
        node: &PlannedNode,
        after: &[StepId],
    ) -> Result<Vec<StepId>> {
        membership::leave(ctx, plan, node, after)
    }

    fn ca(&self, host: &HostFacts) -> Option<CaBundle> {
        ca::of(host)
    }

    fn check_downtime(&self, observed: &Observed, node: &str) -> Result<()> {
        membership::check_downtime(observed, node)
    }

    fn step_aside(&self) -> Option<Script> {
        Some(step_aside::before_stop())
    }

    fn backup_parts(&self) -> Vec<(&'static str, Script)> {
        let snapshot = etcdctl().text(include_str!("snapshot.sh")).clone();
        chain!([encryption::backup_part()], restore::ETCD.backup_parts(snapshot)).collect()
    }

    fn sections(&self) -> Vec<Section> {
        let own =
            [host::sections(), settings::sections(), adopted::sections(), security::sections()];
        chain!(own.concat(), rotation::sections(), timers::sections(), [system::section()])
            .collect()
    }

    fn proposed_config(&self, cluster: &Cluster, pool: &Pool) -> Result<ProposedConfig> {
        settings::propose(cluster, pool)
    }

    fn api_paths(&self) -> &'static [&'static str] {
        &addons::OBJECTS
    }

    fn fixed_rules(&self) -> &'static [&'static str] {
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
            "kubelet-open",
            "kubelet-stopped",
            "kubernetes-files-missing",
            "leftover-state",
            "node-address-changed",
            "pod-route-missing",
            "runtime-stopped",
            "swap-enabled",
        ]
    }

    fn has_kubernetes(&self, host: &HostFacts) -> bool {
        host.has_kubernetes()
    }

    fn sets_up_anew(&self, cluster: &Cluster, host: &HostFacts, role: Role) -> bool {
        let is_whole = host.has_joined() && (role == Role::Worker || host.has_control_plane());
        !is_whole && !self.is_adopted(cluster, host)
    }

    fn is_adopted(&self, cluster: &Cluster, host: &HostFacts) -> bool {
        crate::adoption::belongs(cluster, host, &[host.ca()])
            && host.has_kubernetes()
            && !host.digests.contains_key(config::KUBELET_PATCH)
    }

    fn inspect(&self, api: &ApiFacts, hosts: &[(&str, &HostFacts)]) -> Result<Findings> {
        adopted::inspect(api, hosts)
    }

    fn expects_api(&self, host: &HostFacts) -> bool {
        host.has_control_plane()
            && host.node.unit_active("kubelet") == Some(true)
            && host.lost_address().is_none()
    }

    fn reset(&self) -> Script {
        let mut script = Script::of(include_str!("is_installed.sh"));
        script.append(&join::reset()).run(["systemctl", "--quiet", "disable", "--now", "kubelet"]);
        script.append(&as_found::remove_images()).clone()
    }

    fn restore_host(&self) -> Script {
        as_found::bring_back()
    }

    fn datastore_health(&self, observed: &Observed) -> Health {
        etcd::health(observed)
    }

    fn addon_problems(&self, api: &ApiFacts) -> Vec<String> {
        chain!(kube_proxy::problem(api), policies::problem(api)).collect()
    }

    fn issue_kubeconfig(&self, user: &NewUser) -> Script {
        let mut words = ["kubeadm", "kubeconfig", "user"].map(String::from).to_vec();
        words.push(format!("--client-name={}", user.name));
        words.push(format!("--validity-period={}s", user.lifetime.as_secs()));
        words.extend(user.groups.iter().map(|group| format!("--org={group}")));
        // kubeadm's own command needs the API, and a recent version.
        let mut script = Script::of("if ! command -v openssl >/dev/null; then");
        script.run(words).text("exit\nfi").append(&client_certificate::issue(user, host::CA));
        script
    }

    fn ctr(&self) -> Option<Script> {
        Some(Script::of(r#"k8s_ctr() { ctr --namespace k8s.io "$@"; }"#))
    }

    fn import_images(&self) -> String {
        // gzip passes on what is not compressed.
        "gzip --decompress --stdout --force | ctr --namespace k8s.io images import -".into()
    }
}

impl HostReader for Kubeadm {
    fn info(&self) -> &'static DistributionInfo {
        DistributionName::Kubeadm.info()
    }

    fn datastore_state(&self, host: &HostFacts) -> DatastoreState {
        match host.has_etcd_data() {
            true if host.etcd_serves() && host.has_control_plane() => DatastoreState::Serving,
            true => DatastoreState::HoldsData,
            false => DatastoreState::Empty,
        }
    }

    fn admin_kubeconfig(&self, host: &HostFacts) -> Option<Secret<String>> {
        Some(Secret::new(host.text("admin")?.into()))
    }

    fn server_version(&self, host: &HostFacts) -> Option<Version> {
        host.server_version()
    }
}

/// What an adopted cluster gets too, as far as its file asks.
fn settings_and_security(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    timers::plan(ctx, plan)?;
    security::plan(ctx, plan)?;
    settings::plan(ctx, plan)?;
    encryption::plan(ctx, plan)
}

/// Prepares every host, starts the first control plane, and repairs the nodes that have joined.
fn prepare_and_repair(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    // In a new cluster, workers are prepared while the control plane starts, and not before,
    // when they would only slow it down. But software is fetched for all at once.
    let mut first = Vec::new();
    // Control planes that serve restart one at a time.
    let mut turn = readdress::tell_etcd(ctx, plan);
    for node in Node::all(ctx) {
        let prepared = prepare::plan(ctx, plan, node, &first)?;
        let has_kubeadm = node.host.has_program("kubeadm", &ctx.cluster.version);
        if !ctx.has_data && ctx.is_leader(&node) && has_kubeadm {
            first = prepared.clone();
        }
        if join::reason(ctx, node).is_some() {
            continue;
        }
        if node.is_control_plane() {
            let prepared = encryption::provide(ctx, plan, node, &prepared);
            control_plane::plan(ctx, plan, node, prepared, &mut turn)?;
        } else {
            ca::repair_worker(ctx, plan, node, &prepared);
            readdress::plan(ctx, plan, node, &prepared);
        }
    }
    Ok(())
}
