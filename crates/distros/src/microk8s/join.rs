//! Joins workers all at once and control planes one by one, each with a token of its own.

use super::{
    AGENT_PORT, KUBELET_ARGUMENTS, Microk8sHost, arguments, membership, script, waiting_script,
};
use crate::ca;
use crate::membership::{NEW_CONTROL_PLANE, NOT_JOINED, announce_join, loses_control_plane};
use crate::prelude::*;

const STAGE: Stage = Stage::Joins;
/// MicroK8s passes the token through sudo, which logs it. It is issued just before its join, and
/// checked as that begins.
const TOKEN_SECONDS: &str = "120";

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) {
    revoke_leftovers(ctx, plan);
    if ctx.control_planes().any(|node| node.selected && node.action == NodeAction::Create) {
        ctx.announce_backup(plan, membership::CHANGE);
    }
    let (mut turn, mut last): (Option<Vec<StepId>>, _) = (None, "");
    for node in Node::all(ctx) {
        let Some(reason) = reason(ctx, node) else {
            if ctx.api.is_some() && node.object.is_none() {
                register(ctx, plan, node);
            }
            continue;
        };
        announce_join(plan, node, has_shared_store(node.host), reason);
        if node.is_control_plane() {
            let after = turn.unwrap_or_else(|| ctx.backup_first(plan, STAGE, membership::CHANGE));
            (turn, last) = (Some(join(ctx, plan, node, &after)), node.name());
        } else {
            join(ctx, plan, node, &[]);
        }
    }
    if let Some(after) = turn.filter(|_| Node::control_planes(ctx).count() >= 3) {
        let script = waiting_script().text(include_str!("voters.sh")).clone();
        for node in Node::control_planes(ctx) {
            let job = Op::job(Job::AwaitVoters, script.clone());
            let mut steps = plan.chain_for([Target::node(last)], STAGE, &after);
            steps.on(node.name()).step("wait for three voters", job);
        }
    }
}

/// Why this node must join, if it must.
pub fn reason(ctx: &PlanContext, node: Node) -> Option<String> {
    let host = node.host;
    if ctx.is_adopted(&node) || ctx.is_leader(&node) {
        return None;
    }
    let has_joined = if node.is_control_plane() { host.holds_data() } else { host.is_worker() };
    if !has_joined {
        return Some(NOT_JOINED.into());
    }
    let again = |why: &str| Some(format!("{why}, so it leaves and joins again"));
    if loses_control_plane(ctx) {
        return again(NEW_CONTROL_PLANE);
    }
    // With the control plane stopped, nothing is known to be wrong.
    let leader = ctx.leader().host?;
    let cas = CaBundle::from_pem(leader.ca()).zip(CaBundle::from_pem(host.ca()));
    if !leader.holds_data() || cas.is_some_and(|(theirs, own)| !theirs.shares_key_with(&own)) {
        return again(NEW_CONTROL_PLANE);
    }
    if let Some(old) = host.lost_address() {
        return again(&format!("it no longer has the address {old}"));
    }
    let is_control_plane = |address| {
        ctx.control_planes().any(|it| {
            it.host.is_some_and(|host| host.has_address(address) == Some(true))
                || it.machine.is_some_and(|machine| machine.address == address)
        })
    };
    let upstreams = if host.is_worker() { host.upstreams() } else { Vec::new() };
    if !upstreams.is_empty() && !upstreams.into_iter().any(is_control_plane) {
        return again("every control plane that it knows of has gone");
    }
    None
}

/// Whether it is a worker, or has a store that is, or was to be, part of a cluster's.
fn has_shared_store(host: &HostFacts) -> bool {
    let is_half_joined = host.has_lock("join-in-progress") && !host.has("dqlite");
    host.is_clustered() || host.dqlite_address().is_some() || is_half_joined
}

/// Gives the steps after which it has joined.
fn join(ctx: &PlanContext, plan: &mut PlanBuilder, node: Node, after: &[StepId]) -> Vec<StepId> {
    // An earlier stage brings the control plane up, and this is planned again.
    let Some(leader) = Node::of(ctx.leader()) else { return after.into() };
    let name = node.name();
    let rejoin = Rejoin::of(ctx, &node, ca::is_same(node.host.ca(), leader.host.ca()));
    let mut steps = plan.chain_for([Target::node(name)], STAGE, after);
    steps.on(name);
    if rejoin.drains {
        steps.drain();
    }
    if node.host.is_worker() {
        let leave = script().run(["microk8s", "leave"]).clone();
        steps.job("microk8s leave", Job::Leave(ctx.lost_with_reset(&node)), leave);
    } else if has_shared_store(node.host) {
        steps.step("move its data aside", membership::detach(ctx.lost_with_reset(&node)));
    }
    let is_peer = leader.host.peers().iter().any(|peer| peer.address == node.address);
    if node.is_control_plane() && (node.object.is_some() || is_peer) {
        let title = format!("forget the old {name}");
        steps.on(leader.name()).step(title, membership::forget(&node)).on(name);
        if let Some(op) = rejoin.remake_node {
            steps.step("keep its labels and taints", op);
        }
    } else if let Some((title, op)) = rejoin.clear_node {
        steps.step(title, op);
    }
    steps.step("microk8s join", Op::Handover(handover(leader, node).into()));

    // It has inherited the flags of another pool, which it may not start with. Those go first.
    if !arguments::has_declared(leader.host.section(KUBELET_ARGUMENTS)) {
        if node.is_control_plane() {
            steps.await_api();
        }
        steps.await_ready();
        if rejoin.drains {
            steps.uncordon();
        }
    }
    steps.end()
}

fn handover(leader: Node, node: Node) -> Handover {
    let (mut issue, mut join) = (script(), script());
    issue.set("node", node.name()).set("lifetime", TOKEN_SECONDS).text(include_str!("issue.sh"));
    join.set("server", &format!("{}:{AGENT_PORT}", leader.address));
    join.run(chain!(["set", "--"], (!node.is_control_plane()).then_some("--worker")));
    join.text(include_str!("join.sh"));
    if node.is_control_plane() {
        join.text(include_str!("joined_control_plane.sh"));
    }
    Handover { issuer: leader.name().into(), issue, revoke: revoke(node.name()), script: join }
}

/// A kubelet registers only as it starts.
fn register(ctx: &PlanContext, plan: &mut PlanBuilder, node: Node) {
    plan.membership(Verb::Restart, node.name(), "the API has no Node for it");
    let mut steps = plan.chain(STAGE, node.name(), &[]);
    let is_new = ctx.is_leader(&node) && ctx.api.is_some_and(|api| api.record.is_none());
    if !is_new {
        let restart = script().run(["snap", "restart", "microk8s.daemon-kubelite"]).clone();
        steps.job("restart kubelite", Job::RestartKubelite, restart);
    }
    steps.await_ready();
}

fn revoke(node: &str) -> Script {
    script().set("node", node).text(include_str!("revoke.sh")).clone()
}

fn revoke_leftovers(ctx: &PlanContext, plan: &mut PlanBuilder) {
    for issuer in Node::all(ctx) {
        let (name, mut last) = (issuer.name(), None);
        for node in issuer.host.state("token") {
            plan.explain(name, format!("an interrupted run left the join token of {node}"));
            let job = Op::job(Job::RevokeToken, revoke(node));
            last = Some(plan.step(Stage::Recovery, name, "revoke a token", job, last.as_slice()));
        }
    }
}
