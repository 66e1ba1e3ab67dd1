//! A node is upgraded when its kubelet reports the new version, so a killed run goes on from there.

mod kubelet_flags;

use hullwright_planner::awaits_users_network;

use super::etcd::{self, Members};
use super::software::Installer;
use super::{KubeadmHost, config, endpoint, join, step_aside};
use crate::prelude::*;
use crate::upgrade::{self, STAGE, running};

/// How many minors a kubelet may be behind the API servers.
const KUBELET_SKEW: u32 = 3;

/// The version that preparation keeps a node's software at. Only an upgrade moves a joined node.
pub fn version_held<'a>(ctx: &'a PlanContext, node: Node<'a>) -> &'a str {
    let wanted = ctx.cluster.version.as_str();
    // A program that was swapped by hand under a node that runs the right version is drift.
    let is_drift = running(&node).is_some_and(|running| Some(running) == Version::parse(wanted));
    let installed = node.host.program_version("kubelet");
    installed.filter(|_| !is_drift && node.host.has_joined()).unwrap_or(wanted)
}

/// As [`version_held`], for kubeadm and the images, which an interrupted upgrade leaves ahead.
pub fn tools_held<'a>(ctx: &'a PlanContext, node: Node<'a>) -> &'a str {
    let wanted = ctx.cluster.version.as_str();
    if node.host.has_program("kubeadm", wanted) { wanted } else { version_held(ctx, node) }
}

/// The oldest of its kubelet and its servers, if that is older than `wanted`.
fn older(node: &PlannedNode, wanted: Version) -> Option<Version> {
    let found = chain!(running(node), node.host.and_then(HostFacts::server_version));
    found.min().filter(|found| *found < wanted)
}

/// Refuses steps that Kubernetes' policy on version skew rules out, going by what runs.
pub fn check(ctx: &PlanContext) -> Result<()> {
    let Some(wanted) = Version::parse(&ctx.cluster.version) else { return Ok(()) };

    for node in ctx.staying().filter(|node| node.is_control_plane()) {
        let found = node.host.and_then(HostFacts::server_version);
        if let Some((why, hint)) = found.and_then(|found| found.refuses_step_to(wanted)) {
            return Err(Error::refused(format!("{}: {why}", node.name())).hint(hint));
        }
    }
    let behind = ctx.control_planes().find(|node| older(node, wanted).is_some());
    let Some(behind) = behind.map(PlannedNode::name) else { return Ok(()) };

    let in_two_steps = "put the version back and apply that first, then upgrade";
    for node in ctx.control_planes() {
        let name = node.name();
        if !node.selected && older(node, wanted).is_some() {
            let why =
                format!("the control plane {name} is upgraded first, and --only leaves it out");
            return Err(Error::refused(why).hint("run `hullwright apply` without --only"));
        }
        upgrade::check_reachable(ctx, node)?;
        if !node.stays() || !node.host.is_none_or(HostFacts::has_control_plane) {
            return Err(Error::refused(format!(
                "{name} is to be added, removed or rebuilt, which cannot be done while {behind} awaits its upgrade to {wanted}"
            ))
            .hint(in_two_steps));
        }
    }
    for (name, found) in ctx.staying().filter_map(|node| Some((node.name(), running(node)?))) {
        if found.minor + KUBELET_SKEW < wanted.minor {
            let why = format!(
                "{name} runs {found}, which is more than {KUBELET_SKEW} minors behind {wanted}"
            );
            return Err(Error::refused(why).hint(in_two_steps));
        }
    }
    Ok(())
}

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    let (cluster, version) = (ctx.cluster, ctx.cluster.version.as_str());
    let Some(wanted) = Version::parse(version) else { return Ok(()) };
    let is_due = |node: &Node| older(node, wanted).is_some() && join::reason(ctx, *node).is_none();
    let mut outdated = Node::all(ctx).filter(is_due).collect_vec();
    let Some(first) = outdated.first() else { return Ok(()) };
    if first.is_control_plane() {
        check_members_are_ours(ctx)?;
    }
    let mut ready = upgrade::begin(ctx, plan, &mut outdated);
    // All at once and before anything moves, so that a missing package or image stops nothing.
    for (node, found) in outdated.iter().filter_map(|node| Some((*node, older(node, wanted)?))) {
        kubelet_flags::check(node, found, wanted)?;
        let reason = format!("Kubernetes {found} becomes {wanted}; it is drained first");
        plan.foresee(Verb::Restart, node.name(), reason);
        let mut steps = plan.chain(STAGE, node.name(), &[]);
        Installer::before_upgrade(cluster, node, version).add_to(&mut steps);
        ready.extend(steps.end());
    }
    let ready = etcd::patch::plan(ctx, plan, &outdated, ready)?;

    let mut is_first = ctx.api.and_then(config::version) != Some(wanted);
    upgrade::in_batches(plan, &outdated, ready, |node, steps| {
        let applies = node.is_control_plane() && std::mem::take(&mut is_first);

        let drains = upgrade::can_drain(ctx, node);
        // A control plane's kubelet restarts along with its servers.
        if drains && node.is_control_plane() {
            steps.drain();
        }
        steps.job("kubeadm upgrade", Job::Upgrade, kubeadm(ctx, node, applies));
        if node.is_control_plane() {
            steps.await_api();
        } else if drains {
            steps.drain();
        }
        Installer::after_drain(cluster, node, version).add_to(steps);
        let mut restart =
            if node.is_control_plane() { step_aside::before_new_kubelet() } else { Script::new() };
        restart.text("systemctl daemon-reload\nsystemctl restart kubelet");
        steps.job("restart the kubelet", Job::RestartKubelet, restart);
        steps.step("wait until Ready", Op::AwaitVersion(version.into()));
        if node.is_control_plane() {
            steps.await_api();
        }
        steps.uncordon();
    });
    Ok(())
}

/// With the API down, that is repaired first and this is asked again.
fn check_members_are_ours(ctx: &PlanContext) -> Result<()> {
    let etcd = Members::find(ctx.observed).filter(|_| ctx.api.is_some()).unwrap_or_default();
    let is_ours = |name: &str| ctx.control_planes().any(|node| node.name() == name);
    let Some(other) = etcd.voters().find(|member| !is_ours(&member.name)) else { return Ok(()) };
    let why = format!("etcd has a member, {}, that is not a control plane in the file", other.name);
    Err(Error::refused(why)
        .hint("add its host to the file, or remove the member, before the upgrade"))
}

/// One control plane `applies` the upgrade to the cluster; every other node only follows.
fn kubeadm(ctx: &PlanContext, node: Node, applies: bool) -> Script {
    let version = format!("v{}", ctx.cluster.version);
    let mut words = vec!["kubeadm", "upgrade"];
    words.extend(if applies { vec!["apply", &version, "--yes"] } else { vec!["node"] });
    words.extend(["--patches", config::PATCHES]);
    // That check gives a pod 15 s, and needs a pause image that prints its version when asked.
    words.push("--ignore-preflight-errors=CreateJob");
    let mut control_planes = ctx.control_planes().filter_map(|node| node.object);
    if control_planes.any(|node| awaits_users_network(ctx.cluster, node)) {
        words.push("--ignore-preflight-errors=ControlPlaneNodesReady");
    }
    if ctx.api.and_then(config::of).is_some_and(|it| it["dns"]["imageTag"].is_string()) {
        // Its image would stay the same, and a new Corefile could be one that it rejects.
        words.push("--skip-phases=addon/coredns");
        words.push("--ignore-preflight-errors=CoreDNSUnsupportedPlugins,CoreDNSMigration");
    }
    if config::fails_system_verification(ctx.cluster, node.host) {
        words.push("--ignore-preflight-errors=SystemVerification");
    }
    let mut script = Script::new();
    if node.is_control_plane() {
        script.text(include_str!("etcd/without_copy.sh"));
        if upgrade::can_drain(ctx, node) {
            script.append(&step_aside::for_new_manifests()).text("begin_restarts");
        }
        words.insert(0, "without_etcd_copy");
    } else {
        // It only reads from the API there, so it can be run twice.
        script.text(include_str!("api_retry.sh"));
        words.insert(0, "retry_while_api_is_down");
    }
    script.run(["mkdir", "-p", config::PATCHES]).run(words);
    script.append(&kubelet_flags::drop_kubeadms(&ctx.cluster.version));
    script.append(&endpoint::after_upgrade(ctx, node)).clone()
}
