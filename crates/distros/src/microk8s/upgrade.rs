//! Upgrades by refreshing the snap. A node is done when its kubelet reports the snap's minor.

use super::{Microk8sHost, calico, channel, join, membership, script, snap};
use crate::prelude::*;
use crate::upgrade::{self, STAGE};

/// A refresh leaves this while pods mount the old revision's folder. There Calico renews a token
/// that the node no longer reads, so within a day no pod starts. Only control planes see to it.
const STALE_MOUNTS: &str = "snapdata-mounts-need-reload";

/// Refuses steps that Kubernetes' policy on version skew rules out, going by what is installed.
pub fn check(ctx: &PlanContext) -> Result<()> {
    let Some(wanted) = Version::minor_of(&ctx.cluster.version) else { return Ok(()) };
    let mut is_pending = false;
    for node in ctx.control_planes() {
        let snap = node.host.filter(|host| host.holds_data()).and_then(HostFacts::snap);
        let (name, Some(snap)) = (node.name(), snap) else { continue };
        if let Some((why, hint)) = channel::refuses_step(snap.version, wanted) {
            return Err(Error::refused(format!("{name}: {why}")).hint(hint));
        }
        if snap.version < wanted && !(node.selected && node.stays()) {
            let why = format!("{name} must be upgraded first, and this run would not do that");
            return Err(Error::refused(why).hint("upgrade in a run of its own, without --only"));
        }
        is_pending |= snap.version < wanted;
    }
    ctx.control_planes().filter(|_| is_pending).try_for_each(|it| upgrade::check_reachable(ctx, it))
}

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    let (mut outdated, mut ready) = (Vec::new(), Vec::new());
    for node in Node::all(ctx) {
        let difference = snap::difference(ctx, node);
        let has_joined = node.object.is_some() && join::reason(ctx, node).is_none();
        let reported = node.object.and_then(|it| Version::minor_of(it.version()?));
        let lags =
            reported.zip(node.host.snap()).is_some_and(|(it, snap)| it.minor < snap.version.minor);
        let reason = match &difference {
            Some(reason) if has_joined => &format!("{reason}; it is drained first"),
            Some(reason) => reason,
            None if has_joined && lags => "its kubelet has yet to report the new version",
            None if has_joined && is_stale_worker(ctx, node) => {
                let reason = "its pods mount the snap's folder from before a refresh";
                plan.foresee(Verb::Restart, node.name(), reason);
                remount(node, &mut plan.chain(STAGE, node.name(), &[]));
                continue;
            }
            None => continue,
        };
        plan.foresee(Verb::Restart, node.name(), reason);
        let mut steps = plan.chain(STAGE, node.name(), &[]);
        // To all at once and before anything moves, so that a failed copy stops nothing.
        if difference.is_some() {
            snap::send(&mut steps, ctx.cluster, node.name())?;
        }
        if has_joined {
            outdated.push(node);
            ready.extend(steps.end());
        } else {
            steps.step("snap refresh", refresh(ctx, node));
        }
    }
    let Some(first) = outdated.first() else { return Ok(()) };
    if first.is_control_plane() {
        membership::check_quorum(ctx.observed, first.name(), "down", &[])?;
        calico::announce(ctx, plan);
    }
    ready.extend(upgrade::begin(ctx, plan, &mut outdated));
    upgrade::in_batches(plan, &outdated, ready, |node, steps| one_node(ctx, node, steps));
    Ok(())
}

fn refresh(ctx: &PlanContext, node: Node) -> Op {
    let mut script = script();
    snap::install(&mut script, ctx.cluster, node.host);
    Op::job(Job::Upgrade, script)
}

fn one_node(ctx: &PlanContext, node: Node, steps: &mut Chain) {
    // A killed run may have refreshed it already.
    if snap::difference(ctx, node).is_some() {
        if upgrade::can_drain(ctx, node) {
            steps.drain();
        }
        steps.step("snap refresh", refresh(ctx, node));
    }
    if node.is_control_plane() {
        steps.await_api();
    }
    steps.step("wait until Ready", Op::AwaitVersion(ctx.cluster.version.clone()));
    if !node.is_control_plane() {
        remount(node, steps);
    }
    steps.uncordon();
}

fn is_stale_worker(ctx: &PlanContext, node: Node) -> bool {
    node.host.is_worker() && node.host.has_lock(STALE_MOUNTS) && !ctx.is_adopted(&node)
}

fn remount(node: Node, steps: &mut Chain) {
    let script = script().set("node", node.name()).text(include_str!("remount.sh")).clone();
    steps.job("restart the pods that mount the snap's folder", Job::RestartPods, script);
}
