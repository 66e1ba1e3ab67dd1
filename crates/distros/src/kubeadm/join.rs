//! Joins workers all at once and control planes one by one, with secrets that live only as long
//! as that takes.

use hullwright_planner::{ownership, routes};

use super::host::clear_emptied;
use super::security::{self, encryption};
use super::token::Token;
use super::{ASIDE, KubeadmHost, ca, certificates, config, endpoint, membership};
use crate::membership::{NEW_CONTROL_PLANE, NOT_JOINED, announce_join, loses_control_plane};
use crate::prelude::*;

const STAGE: Stage = Stage::Joins;
const AWAIT_RANGE: &str = "wait for its pod range";
/// Where kubeadm leaves the CAs, encrypted, for a control plane that joins.
const SHARED_CAS: &str = "/api/v1/namespaces/kube-system/secrets/kubeadm-certs";

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) {
    let (mut joining, mut expired) = (Vec::new(), Vec::new());
    for node in Node::all(ctx) {
        if let Some(reason) = reason(ctx, node) {
            announce_join(plan, node, node.host.has_kubernetes(), reason);
            joining.push(node);
        } else if !node.is_control_plane() {
            expired.extend(announce_expiry(ctx, plan, node).then_some(node));
        } else if node.object.is_some_and(|it| it.pod_range().is_none()) && has_ranges(ctx) {
            plan.membership(Verb::Update, node.name(), "it has no pod range yet");
            plan.step(STAGE, node.name(), AWAIT_RANGE, Op::AwaitRegistered, &[]);
        }
    }
    admit(ctx, plan, &joining, &expired)
}

/// Only gives the workers whose kubelets' certificates have expired new ones.
pub fn renew_expired(ctx: &PlanContext, plan: &mut PlanBuilder) {
    let workers = Node::all(ctx).filter(|node| !node.is_control_plane());
    let expired = workers.filter(|node| announce_expiry(ctx, plan, *node)).collect_vec();
    admit(ctx, plan, &[], &expired)
}

/// Says whether the certificate of its kubelet has expired.
fn announce_expiry(ctx: &PlanContext, plan: &mut PlanBuilder, node: Node) -> bool {
    let has_expired = certificates::kubelet_has_expired(ctx, node);
    if has_expired {
        plan.foresee(Verb::Restart, node.name(), certificates::KUBELET_EXPIRED);
    }
    has_expired
}

fn admit(ctx: &PlanContext, plan: &mut PlanBuilder, joining: &[Node], expired: &[Node]) {
    let all = chain!(joining, expired).map(|node| Target::node(node.name())).collect_vec();
    let leader = Node::of(ctx.leader()).filter(|leader| !leader.host.ca().is_empty());
    let Some(leader) = leader.filter(|_| !all.is_empty()) else { return };
    let token = Token::new(ctx, leader);

    let issue = token.issue(ctx.request.now);
    let issued = plan.chain_for(all.clone(), STAGE, &[]).step("issue a join token", issue).end();
    let control_planes = || joining.iter().filter(|node| node.is_control_plane());
    let mut done = Vec::new();
    if let Some(first) = control_planes().next().map(|node| [Target::node(node.name())]) {
        let room = membership::make_room(ctx, plan);
        let mut steps = plan.chain_for(first.clone(), STAGE, &room);
        steps.on(leader.name()).job("share the CAs", Job::ShareCa, token.share_cas());
        let mut last = steps.end();
        for node in control_planes() {
            let after = [issued.clone(), last].concat();
            last = join(ctx, *node, &token, plan.chain(STAGE, node.name(), &after));
        }
        let withdraw = Op::Delete(ownership::temporary(SHARED_CAS.into()));
        done = plan.chain_for(first, STAGE, &last).step("withdraw the CAs", withdraw).end();
    }
    for node in joining.iter().filter(|node| !node.is_control_plane()) {
        done.extend(join(ctx, *node, &token, plan.chain(STAGE, node.name(), &issued)));
    }
    for node in expired {
        let job = Op::job(Job::Enrol, token.bootstrap_kubelet());
        done.push(plan.step(STAGE, node.name(), "get a new certificate", job, &issued));
    }
    let revoke = Op::Delete(ownership::temporary(token.path()));
    plan.chain_for(all, STAGE, &done).step("revoke the join token", revoke);
}

fn join(ctx: &PlanContext, node: Node, token: &Token, mut steps: Chain) -> Vec<StepId> {
    let is_used = node.host.has_kubernetes();
    let rejoin = Rejoin::of(ctx, &node, is_used && crate::ca::is_same(node.host.ca(), token.ca()));

    if rejoin.drains {
        steps.drain();
    }
    if is_used {
        steps.job("kubeadm reset", Job::Reset(ctx.lost_with_reset(&node)), reset());
    }
    if let Some((title, op)) = rejoin.clear_node {
        steps.step(title, op);
    }
    let mut script =
        if node.is_control_plane() { encryption::before_kubeadm(ctx, node) } else { Script::new() };
    script
        .append(&clear_emptied(node))
        .append(&token.join(node))
        .append(&security::close_files(ctx.cluster));
    steps.job("kubeadm join", Job::Join, script);
    if node.is_control_plane() {
        steps.await_api();
    }
    if has_ranges(ctx) {
        steps.step(AWAIT_RANGE, Op::AwaitRegistered);
    }
    if rejoin.drains {
        steps.uncordon();
    }
    steps.end()
}

/// An adopted cluster's network may hand out addresses by itself.
fn has_ranges(ctx: &PlanContext) -> bool {
    ctx.api.and_then(config::of).is_none_or(|it| it["networking"]["podSubnet"].is_string())
}

pub fn reset() -> Script {
    let mut script = Script::new();
    script.set("cni_config", routes::CNI_CONFIG).text(ASIDE);
    let reset = Script::of(include_str!("reset.sh"));
    script.append(&endpoint::then_drop_virtual_ip(&reset));
    script.text(include_str!("reset_network.sh")).clone()
}

/// Why this node must join, if it must.
pub fn reason(ctx: &PlanContext, node: Node) -> Option<String> {
    if ctx.is_adopted(&node) || ctx.is_leader(&node) {
        return None;
    }
    if !node.host.has_kubernetes() {
        return Some(NOT_JOINED.into());
    }
    let why = match node.is_control_plane() {
        true => membership::why_rejoin(ctx, node)?,
        false => why_rejoin(ctx, node)?,
    };
    Some(format!("{why}, so it is reset and joined again"))
}

fn why_rejoin(ctx: &PlanContext, worker: Node) -> Option<String> {
    if let Some(path) = worker.host.missing_joined_file() {
        return Some(format!("{path} is missing"));
    }
    if loses_control_plane(ctx) {
        return Some(NEW_CONTROL_PLANE.into());
    }
    // With the control plane stopped, nothing is known to be wrong.
    let leader = ctx.leader().host?;
    let Some(ca) = ca::of(leader).filter(|_| leader.has_etcd_data()) else {
        return Some(NEW_CONTROL_PLANE.into());
    };
    if ca::is_foreign(worker.host, &ca) {
        return Some("it trusts another CA than the control plane's".into());
    }
    ctx.api?;
    let is_known = worker.object.is_some_and(|it| it.pod_range().is_some() || !has_ranges(ctx));
    (!is_known).then(|| "the API has no Node with a pod range for it".into())
}
