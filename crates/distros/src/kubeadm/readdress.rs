//! Repairs a node whose address has changed. Its files are edited, not rewritten, so that whatever
//! else they hold is kept.

use std::net::SocketAddrV4;

use hullwright_planner::health::host::etcdctl;

use super::etcd::{self, Member, Members};
use super::{ASIDE, KubeadmHost, RESTART_FLANNEL, certificates, membership, step_aside};
use crate::prelude::*;

/// Gives the step that has left the node restarting, if there is one.
pub fn plan(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    node: Node,
    after: &[StepId],
) -> Option<StepId> {
    let (name, old, new) = (node.name(), node.host.lost_address()?, node.address);
    let mut script = Script::new();
    script.set("old", &old.to_string()).set("new", &new.to_string());
    if node.is_control_plane() {
        script.append(&certificates::issuer(ctx, node, Some(old)));
        script.text("issue apiserver etcd-server etcd-peer");
        script.text(include_str!("readdress.sh")).append(&step_aside::restart_servers());
    } else {
        script.text(include_str!("readdress.sh")).run(["systemctl", "restart", "kubelet"]);
    }
    if ctx.cluster.network.plugin == Plugin::Flannel {
        script.text(ASIDE).text(RESTART_FLANNEL);
    }
    plan.membership(Verb::Restart, name, format!("its address has changed from {old} to {new}"));
    let job = Op::job(Job::Readdress, script);
    Some(plan.step(Stage::Hosts, name, "move to the new address", job, after))
}

/// Tells etcd where its members are now. It takes a quorum, so a sole member is told once it is up.
pub fn tell_etcd(ctx: &PlanContext, plan: &mut PlanBuilder) -> Vec<StepId> {
    let etcd = Members::find(ctx.observed).filter(|_| membership::leader_serves(ctx));
    let (mut script, mut moved) = (etcdctl(), Vec::new());
    for node in Node::control_planes(ctx) {
        if let Some(member) = etcd.iter().flat_map(|it| &it.0).find(|it| is_misplaced(it, node)) {
            moved.push(Target::node(node.name()));
            plan.explain(node.name(), format!("etcd looks for it at {}", member.url));
            let (id, url) = (format!("{:x}", member.id), etcd::peer_url(node.address));
            script.run(["etcdctl", "member", "update", &id, "--peer-urls", &url]);
        }
    }
    if moved.is_empty() {
        return Vec::new();
    }
    let mut steps = plan.chain_for(moved, Stage::Hosts, &[]);
    steps.on(ctx.leader().name());
    steps.job("tell etcd the new address", Job::UpdateEtcdMembers, script).end()
}

/// Whether this is the node's member, at an address that the node does not have.
fn is_misplaced(member: &Member, node: Node) -> bool {
    let listed = member.url.trim_start_matches("https://").parse::<SocketAddrV4>().ok();
    let addresses = listed.zip(node.host.node.addresses());
    member.name == node.name()
        && addresses.is_some_and(|(listed, own)| !own.iter().any(|own| own.ip == *listed.ip()))
}
