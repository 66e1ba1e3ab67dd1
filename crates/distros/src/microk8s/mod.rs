//! Canonical's MicroK8s: a snap on each node, which starts as a cluster of its own and then joins.

mod addons;
mod adopted;
mod arguments;
mod calico;
mod certificates;
mod forwarders;
mod host;
mod join;
mod launch;
mod membership;
mod prepare;
mod restore;
mod settings;
mod snap;
mod upgrade;

use host::Microk8sHost;
use hullwright_model::distributions::microk8s::{
    AGENT_PORT, API_ARGUMENTS, ARGUMENT_FILES, CONTAINERD, CONTAINERD_TEMPLATE, DATA,
    KUBELET_ARGUMENTS, KUBELITE, LAUNCH_CONFIGURATION, USUAL_SERVICES, channel,
};
use hullwright_planner::{client_certificate, coredns, firewall, restoring, system};

use crate::prelude::*;

const PORTS: firewall::Needs =
    firewall::Needs { public: &[], among_nodes: &[AGENT_PORT], datastore: "19001" };
/// Shell functions that stop a control plane and move its data aside.
const ASIDE: &str = include_str!("aside.sh");

/// A script that finds `microk8s`, and knows its folders.
fn script() -> Script {
    Script::of(include_str!("places.sh"))
}

/// As [`script`], with `allow` and `pause_or`.
fn waiting_script() -> Script {
    script().text(include_str!("waiting.sh")).clone()
}

pub struct Microk8s;

impl Distribution for Microk8s {
    fn plan(&self, ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
        if ctx.cluster.adopted.is_some() {
            adopted::check(ctx)?;
        }
        firewall::plan(ctx, plan, &PORTS);
        if let Some(source) = ctx.goal.restoring() {
            return restore::plan(ctx, plan, source);
        }
        upgrade::check(ctx)?;
        membership::check(ctx)?;

        let prepared = prepare::plan(ctx, plan)?;
        let renewed = certificates::plan(ctx, plan, prepared);
        membership::await_api(ctx, plan, &renewed);
        upgrade::plan(ctx, plan)?;
        join::plan(ctx, plan);
        restoring::forget_departed(ctx, plan);
        addons::plan(ctx, plan)?;
        calico::plan(ctx, plan);
        settings::plan(ctx, plan)
    }

    fn renew_certificates(&self, ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
        certificates::plan(ctx, plan, Vec::new());
        Ok(())
    }

    fn sections(&self) -> Vec<Section> {
        chain!(host::sections(), hullwright_planner::settings::sections(), [system::section()])
            .collect()
    }

    fn api_paths(&self) -> &'static [&'static str] {
        &[coredns::DEPLOYMENT, addons::NOTE, forwarders::CONFIG]
    }

    fn proposed_config(&self, cluster: &Cluster, pool: &Pool) -> Result<ProposedConfig> {
        Ok(settings::propose(cluster, pool))
    }

    /// The snap brings its own runtime and network, and sees to the kernel at each start.
    fn fixed_rules(&self) -> &'static [&'static str] {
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

    fn has_kubernetes(&self, host: &HostFacts) -> bool {
        host.is_installed()
    }

    fn is_adopted(&self, cluster: &Cluster, host: &HostFacts) -> bool {
        crate::adoption::belongs(cluster, host, &[host.ca()])
            && host.is_installed()
            && !host.digests.contains_key(LAUNCH_CONFIGURATION)
    }

    fn inspect(&self, api: &ApiFacts, hosts: &[(&str, &HostFacts)]) -> Result<Findings> {
        adopted::inspect(api, hosts)
    }

    fn expects_api(&self, host: &HostFacts) -> bool {
        host.holds_data() && host.node.unit_active(KUBELITE) == Some(true)
    }

    fn reset(&self) -> Script {
        script().text(ASIDE).text(include_str!("remove.sh")).clone()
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
        CaBundle::from_pem(host.ca())
    }

    fn check_downtime(&self, observed: &Observed, node: &str) -> Result<()> {
        membership::check_quorum(observed, node, "down", &[])
    }

    fn backup_parts(&self) -> Vec<(&'static str, Script)> {
        restore::DQLITE.backup_parts(script().text(include_str!("snapshot.sh")).clone())
    }

    fn issue_kubeconfig(&self, user: &NewUser) -> Script {
        client_certificate::issue(user, &format!("{DATA}/certs/ca.crt"))
    }

    fn ctr(&self) -> Option<Script> {
        Some(script().text(r#"k8s_ctr() { microk8s ctr "$@"; }"#).clone())
    }

    fn import_images(&self) -> String {
        // gzip passes on what is not compressed.
        let import = "gzip --decompress --stdout --force | microk8s ctr images import -";
        script().text(import).sh_command()
    }
}

impl HostReader for Microk8s {
    fn info(&self) -> &'static DistributionInfo {
        DistributionName::Microk8s.info()
    }

    fn datastore_state(&self, host: &HostFacts) -> DatastoreState {
        match host.holds_data() {
            true if host.serves() => DatastoreState::Serving,
            true => DatastoreState::HoldsData,
            false => DatastoreState::Empty,
        }
    }

    /// Every node has one, but that of a worker or of a node yet to join is for no cluster of ours.
    fn admin_kubeconfig(&self, host: &HostFacts) -> Option<Secret<String>> {
        Some(Secret::new(host.text("admin").filter(|_| host.holds_data())?.into()))
    }

    fn server_version(&self, host: &HostFacts) -> Option<Version> {
        Some(host.snap()?.version)
    }
}
