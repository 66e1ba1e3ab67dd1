//! The kubelets' serving certificates. Kubernetes signs them but approves none, so a script on the
//! control planes does, going by a ConfigMap that no kubelet can write.

use std::collections::BTreeMap;

use hullwright_planner::Timer;
use hullwright_planner::settings::requests_certificate;
use k8s_openapi::api::core::v1::ConfigMap;

use crate::kubeadm::settings::{ApiServer, KUBELET_CONFIG_FILE};
use crate::kubeadm::{KubeadmHost, timers};
use crate::prelude::*;

/// Has the API server verify them.
pub const FLAG: &str = "kubelet-certificate-authority";
/// By node, the names and addresses that its certificate may have.
pub const NAMES: &str = "/api/v1/namespaces/kube-system/configmaps/hullwright-node-names";
const CERTIFICATE: &str = "/var/lib/kubelet/pki/kubelet-server-current.pem";
const AWAIT: &str = "approve the kubelets' certificates";

pub fn section() -> Section {
    Section::new("serving-certificate", format!("if present {CERTIFICATE}; then echo yes; fi"))
}

fn is_verified(ctx: &PlanContext) -> bool {
    let mut servers = ctx.control_planes().filter_map(|node| ApiServer::on(node.host?));
    !ctx.cluster.api.args.api_server.contains_key(FLAG)
        && servers.any(|it| it.own_flag(FLAG).is_some())
}

/// On the way back to stock, they stay until no API server asks for them.
pub fn is_wanted(ctx: &PlanContext) -> bool {
    ctx.cluster.safeguards.standard_profile || is_verified(ctx)
}

/// Only once every kubelet gets one, or `kubectl logs` would fail for the others.
pub fn can_be_verified(ctx: &PlanContext) -> bool {
    let opts_out = |pool: &Pool| requests_certificate(&pool.settings).is_some_and(|it| !it.1);
    let gets_one = |name: &String| {
        ctx.node(name).is_some_and(|it| it.selected && ctx.observed.unreachable(name).is_none())
    };
    let mut nodes = ctx.api.iter().flat_map(|api| api.nodes.keys());
    !ctx.cluster.pools.iter().any(opts_out) && (is_verified(ctx) || nodes.all(gets_one))
}

pub fn is_asked_for(host: &HostFacts) -> bool {
    host.lists(KUBELET_CONFIG_FILE, "serverTLSBootstrap: true")
}

/// Defines `read_requests`, `approve` and `await_certificates`.
pub fn approver() -> Script {
    Script::of(include_str!("approve.sh"))
}

pub fn await_certificates<'a>(nodes: impl IntoIterator<Item = &'a str>) -> Op {
    let mut script = timers::needing(&["openssl"]);
    script.append(&approver()).run(chain!(["await_certificates", "120"], nodes));
    Op::job(Job::Approve, script)
}

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    let Some(api) = ctx.api.filter(|_| is_wanted(ctx) && ctx.leader().stays()) else {
        return Ok(());
    };
    let found = api.get::<ConfigMap>(NAMES)?.and_then(|it| it.data).unwrap_or_default();
    let mut wanted = found.clone();
    wanted.extend(Node::all(ctx).map(|node| (node.name().into(), names(ctx.cluster, node))));
    let is_new = |name: &str| wanted.get(name) != found.get(name);

    let (mut targets, mut awaited, mut coming) = (Vec::new(), Vec::new(), Vec::new());
    for node in Node::all(ctx) {
        let (name, asks) = (node.name(), is_asked_for(node.host));
        let opts_out =
            node.pool.and_then(|it| requests_certificate(&it.settings)).is_some_and(|it| !it.1);
        let lacks_one = node.host.text("serving-certificate").is_none() && !opts_out;
        let is_awaited = asks && (lacks_one || is_new(name) && found.contains_key(name));
        if is_new(name) || is_awaited {
            targets
                .push(plan.explain(name, "its kubelet gets a serving certificate").target.clone());
        }
        awaited.extend(is_awaited.then_some(name));
        coming.extend((lacks_one && !asks && node.host.has_joined()).then_some(name));
    }
    let mut steps = plan.chain_for(targets, Stage::Addons, &[]);
    if wanted != found {
        steps.step("list the nodes' names", Op::put(NAMES, listing(&wanted)));
    }
    if !awaited.is_empty() {
        steps.on(ctx.leader().name()).step(AWAIT, await_certificates(awaited));
    }
    if !coming.is_empty() {
        approve_during_rollout(ctx, plan, &coming);
    }
    forget_those_that_leave(ctx, plan, wanted);
    Ok(())
}

/// Only once they are gone, as one whose drain fails stays and must go on renewing.
fn forget_those_that_leave(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    mut names: BTreeMap<String, String>,
) {
    let leaves = |name: &str| ctx.node(name).is_none_or(|it| it.is_removed() && it.selected);
    let gone = names.extract_if(.., |name, _| leaves(name)).map(|(name, _)| name).collect_vec();
    let Some(first) = gone.first() else { return };
    let target = Some(Target::node(first)).filter(|it| plan.has_change(it));
    let removal = |name: &String| {
        plan.find(Stage::Removals, |it| it.subject == *name && matches!(it.op, Op::Delete(_)))
    };
    let after = gone.iter().filter_map(removal).collect_vec();
    let mut steps = plan.chain_for(
        [target.unwrap_or(Target::new("addon", "node-names"))],
        Stage::Removals,
        &after,
    );
    steps.step("list the nodes' names", Op::put(NAMES, listing(&names)));
}

/// The gate would give up before the timer's next turn. This is no job of its own, which the stage
/// would wait for also after a rollout that has failed.
fn approve_during_rollout(ctx: &PlanContext, plan: &mut PlanBuilder, nodes: &[&str]) {
    let seconds = (300 * nodes.len()).to_string();
    let mut script = Script::of("systemctl stop hullwright-approving 2>/dev/null || true");
    let start = ["systemd-run", "--quiet", "--collect", "--unit=hullwright-approving", "/bin/sh"];
    let path = Timer::script_path(timers::APPROVE);
    script.run(chain!(start, [&*path, &*seconds], nodes.iter().copied()));
    let mut steps =
        plan.chain_for(nodes.iter().map(|name| Target::node(name)), Stage::Settings, &[]);
    steps.on(ctx.leader().name()).job(AWAIT, Job::Approve, script);
}

/// As patterns of the shell, but for `IP:public`.
fn names(cluster: &Cluster, node: Node) -> String {
    let mut names = vec![format!("DNS:{}", node.name()), format!("IP:{}", node.address)];
    // Its builder may have left the choice of address to the kubelet.
    let reported =
        node.object.iter().filter(|_| cluster.adopted.is_some()).flat_map(|it| it.internal_ips());
    let own = node.host.node.addresses().into_iter().flatten().map(|it| it.ip).collect_vec();
    names.extend(reported.filter(|it| own.contains(it)).map(|it| format!("IP:{it}")));
    if cluster.cloud_integration {
        // What the cloud's controller adds to the Node. A public address changes with each start.
        let dashed = node.address.to_string().replace('.', "-");
        names.extend([format!("DNS:ip-{dashed}"), format!("DNS:ip-{dashed}.*")]);
        names.extend(
            ["DNS:i-*.internal", "DNS:ec2-*.amazonaws.com*", "IP:public"].map(String::from),
        );
    }
    names.into_iter().unique().join(" ")
}

fn listing(names: &BTreeMap<String, String>) -> Value {
    let metadata = json!({"name": NAMES.rsplit('/').next(), "namespace": "kube-system"});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": names})
}
