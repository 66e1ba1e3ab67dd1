//! Which CA a node belongs to. `ca.crt` alone is weak evidence, so the kubeconfigs that kubeadm
//! wrote are asked too, and a file that they contradict is repaired in place.

use super::host::{CA, CA_KEY, KEPT_PKI};
use super::{ASIDE, KubeadmHost, step_aside};
use crate::ca::is_in;
use crate::prelude::*;

const PUT_BACK: &str = "put the CA back";

/// The CAs that its kubeconfigs trust.
fn trusted(host: &HostFacts) -> impl Iterator<Item = &CaBundle> {
    host.node.kubeconfigs.iter().filter_map(|kubeconfig| kubeconfig.ca.as_ref())
}

fn in_file(host: &HostFacts) -> Option<CaBundle> {
    CaBundle::from_pem(host.ca())
}

fn kept(host: &HostFacts) -> Option<CaBundle> {
    CaBundle::from_pem(host.kept_ca())
}

/// Whether `ca.crt` holds no certificate, or one that none of its kubeconfigs trusts.
fn is_wrong(host: &HostFacts) -> bool {
    let Some(own) = in_file(host) else { return !host.ca().is_empty() };
    trusted(host).next().is_some() && !trusted(host).any(|it| it.shares_key_with(&own))
}

/// The CA that a control plane has or will have again, unless it must get a new one.
pub fn of(host: &HostFacts) -> Option<CaBundle> {
    if is_wrong(host) {
        return trusted(host).next().cloned().or_else(|| kept(host));
    }
    in_file(host).filter(|_| host.has(CA_KEY)).or_else(|| kept(host))
}

/// Whether a control plane is known to have another CA than the leader, or to have lost it.
pub fn differs(host: &HostFacts, leader: &HostFacts) -> bool {
    match (of(host), of(leader)) {
        (Some(own), Some(theirs)) => !own.shares_key_with(&theirs),
        (own, theirs) => own.is_some() != theirs.is_some(),
    }
}

/// Whether a worker shows that it belongs to some CA, and nothing on it trusts this one.
pub fn is_foreign(worker: &HostFacts, ca: &CaBundle) -> bool {
    let trusted = trusted(worker).cloned().chain(in_file(worker)).collect_vec();
    !trusted.is_empty() && !trusted.iter().any(|it| it.shares_key_with(ca))
}

/// Whether our copy of a control plane's CA is missing or out of date.
pub fn needs_copy(host: &HostFacts) -> bool {
    let holds = |copy: CaBundle, own: &CaBundle| {
        own.certificates().iter().all(|it| copy.certificates().contains(it))
    };
    !is_wrong(host) && in_file(host).is_some_and(|ca| !kept(host).is_some_and(|it| holds(it, &ca)))
}

/// Refuses a leader whose CA we did not make, when every worker still has the one that we did.
pub fn check(ctx: &PlanContext) -> Result<()> {
    let leader = ctx.leader();
    let host = leader.host.filter(|_| leader.stays());
    let Some((own, ours)) = host.and_then(|host| of(host).zip(kept(host))) else { return Ok(()) };
    let workers = ctx.nodes.iter().filter(|it| !it.is_control_plane()).filter_map(Node::of);
    let left_behind = workers.filter(|it| is_foreign(it.host, &own) && is_in(it.host.ca(), &ours));
    let (name, left) = (leader.name(), left_behind.map(Node::name).join(", "));
    if own.shares_key_with(&ours) || left.is_empty() {
        return Ok(());
    }
    let why = format!("{name} has another CA than {left}, and hullwright did not make it");
    Err(Error::refused(why).hint(format!(
        "the cluster's own CA is still in {KEPT_PKI} there; if the new one is meant, move that folder away, and the workers will join it again"
    )))
}

/// Puts the CA back on a control plane whose `ca.crt` is wrong. Gives the step, which leaves its
/// servers restarting.
pub fn repair(plan: &mut PlanBuilder, node: Node, after: &[StepId]) -> Result<Option<StepId>> {
    let (name, host) = (node.name(), node.host);
    if !is_wrong(host) {
        return Ok(None);
    }
    if !of(host).is_some_and(|own| is_in(host.kept_ca(), &own)) {
        return Err(Error::refused(format!(
            "{CA} on {name} is not the CA that the node was set up with, and there is no copy of that one"
        ))
        .hint("put ca.crt and ca.key back from another control plane, or from a backup"));
    }
    plan.explain(name, format!("{CA} is not the cluster's CA, so our copy is put back"));
    let mut script = Script::new();
    script.set("kept", KEPT_PKI).text(ASIDE);
    script.text(include_str!("put_ca_back.sh")).append(&step_aside::restart_servers());
    Ok(Some(plan.step(Stage::Hosts, name, PUT_BACK, Op::job(Job::PutCaBack, script), after)))
}

/// Gives a worker of the cluster the leader's `ca.crt`, if its own is another. The kubelet reads
/// that file again by itself.
pub fn repair_worker(ctx: &PlanContext, plan: &mut PlanBuilder, node: Node, after: &[StepId]) {
    let Some(leader) = ctx.leader().host else { return };
    let Some(ca) = of(leader).filter(|ca| !is_in(node.host.ca(), ca)) else { return };
    if let Some(right) = [leader.ca(), leader.kept_ca()].into_iter().find(|pem| is_in(pem, &ca)) {
        plan.explain(node.name(), format!("{CA} is not the cluster's CA"));
        let mut script = Script::new();
        script.set("right", right).text(ASIDE).text(include_str!("trust_ca.sh"));
        plan.step(Stage::Hosts, node.name(), PUT_BACK, Op::job(Job::TrustCa, script), after);
    }
}
