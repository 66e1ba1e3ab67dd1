//! dqlite's members: whether they can make a quorum, and how one leaves.

use std::collections::BTreeSet;

use super::{Microk8sHost, script, waiting_script};
use crate::ca;
use crate::membership::{SEE_DOCTOR, needs_node};
use crate::prelude::*;

pub const CHANGE: &str = "dqlite's members change";
const CONTROL_PLANE_LABEL: &str = "node.kubernetes.io/microk8s-controlplane";

/// As [`waiting_script`], with `dqlite` and `list_members`.
fn dqlite_script() -> Script {
    waiting_script().text(include_str!("dqlite.sh")).clone()
}

/// Refuses the states that no step here can repair.
pub fn check(ctx: &PlanContext) -> Result<()> {
    check_addresses(ctx)?;
    let leader = Node::of(ctx.leader()).filter(|leader| leader.host.holds_data());
    let Some(leader) = leader else { return Ok(()) };
    check_ca(ctx, leader)?;
    let voters = leader.host.peers().into_iter().filter(|peer| peer.votes).collect_vec();
    let may_return = |address| {
        ctx.control_planes().any(|it| {
            it.machine.is_some_and(|machine| machine.address == address)
                && it.host.is_none_or(HostFacts::holds_data)
                && !ctx.is_abandoned(it)
        })
    };
    let (left, all) = (voters.iter().filter(|peer| may_return(peer.address)).count(), voters.len());
    if ctx.api.is_some() || all < 3 || left * 2 > all {
        return Ok(());
    }
    let why = format!("dqlite has lost its quorum: {left} of its {all} voters remain");
    Err(Error::refused(why).hint(format!(
        "`hullwright restore --from {}` goes on from its data; `hullwright restore FILE` from a backup",
        leader.name()
    )))
}

/// A leader's `ca.crt` that its own kubeconfig contradicts is no reason for others to join again.
fn check_ca(ctx: &PlanContext, leader: Node) -> Result<()> {
    let cas = CaBundle::from_pem(leader.host.ca()).zip(leader.host.admin_ca());
    let differing = cas.filter(|(own, trusted)| leader.stays() && !own.shares_key_with(trusted));
    let Some((_, trusted)) = differing else { return Ok(()) };
    let has_it = |node: &&PlannedNode| node.host.is_some_and(|it| ca::is_in(it.ca(), &trusted));
    let Some(other) = ctx.nodes.iter().find(has_it) else { return Ok(()) };
    let (name, other) = (leader.name(), other.name());
    let why =
        format!("certs/ca.crt on {name} is not the CA that its own kubeconfig and {other} trust");
    let hint = "put ca.crt and ca.key back there, from another control plane or from a backup";
    Err(Error::refused(why).hint(hint))
}

/// A node's address is in its certificates and in dqlite, and only a join puts it there.
fn check_addresses(ctx: &PlanContext) -> Result<()> {
    let now = &ctx.cluster.network;
    let is_changed = ctx.record.as_ref().is_some_and(|record| {
        let then = &record.cluster.network;
        (then.machine_cidr, &then.interface) != (now.machine_cidr, &now.interface)
    });
    for node in Node::all(ctx) {
        let Some(old) = node.host.node_ip() else { continue };
        let (name, new) = (node.name(), node.address);
        if is_changed && old != new {
            let why = format!("{name} has joined as {old}, and MicroK8s cannot move it to {new}");
            let hint =
                "put `machineCidr` and `interface` back, or remove the node and add it again";
            return Err(Error::refused(why).hint(hint));
        }
        if ctx.is_leader(&node) && node.host.holds_data() && node.host.lost_address().is_some() {
            let why = format!("{name} no longer has {old}, where its data store listens");
            let hint = "give it that address back, or restore a backup on a host without MicroK8s";
            return Err(Error::refused(why).hint(hint));
        }
    }
    Ok(())
}

/// Every later stage needs the API, which the steps in `after` may have restarted.
pub fn await_api(ctx: &PlanContext, plan: &mut PlanBuilder, after: &[StepId]) {
    let (leader, name) = (ctx.leader(), ctx.leader().name());
    if !leader.host.is_some_and(HostFacts::is_installed) || leader.action == NodeAction::Replace {
        return;
    }
    if let Err(why) = &ctx.observed.api {
        if !plan.has_change(&Target::node(name)) {
            let reason = format!("its API does not answer ({why}), and is waited for");
            plan.foresee(Verb::Update, name, reason);
        }
    } else if plan.find(Stage::Hosts, |step| step.subject == name).is_none() {
        return;
    }
    plan.chain(Stage::Hosts, name, after).await_api();
}

fn serves(observed: &Observed, name: &str) -> bool {
    observed.host(name).is_some_and(HostFacts::serves)
}

/// Fails if `name` serves, and the others that do are no majority. Those in `gone` do not count.
/// Three members vote whenever there are as many, and dqlite moves the votes to those that answer.
pub fn check_quorum(observed: &Observed, name: &str, how: &str, gone: &[&str]) -> Result<()> {
    let nodes = observed.api.iter().flat_map(|api| &api.nodes);
    let members = nodes.filter(|(_, node)| node.label(CONTROL_PLANE_LABEL).is_some());
    let others = members.map(|(it, _)| it.as_str()).filter(|it| *it != name && !gone.contains(it));
    let (up, down): (Vec<_>, Vec<_>) = others.partition(|other| serves(observed, other));
    if down.is_empty() || up.len() >= 2 || !serves(observed, name) {
        return Ok(());
    }
    let names = down.join(" and ");
    let why = format!("taking {name} {how} would cost dqlite its quorum, as {names} is down");
    Err(needs_node(down[0], why))
}

/// Leaves a control plane standing alone with an empty store, whatever the others can do.
pub fn detach(losses: Losses) -> Op {
    let script = script().text(super::ASIDE).text(include_str!("detach.sh")).clone();
    Op::job(Job::Detach(losses), script)
}

/// On a control plane that serves, removes another's Node and its place in dqlite.
pub fn forget(node: &PlannedNode) -> Op {
    let reported = node.object.iter().flat_map(|it| it.internal_ips()).map(|it| it.to_string());
    let own = node.machine.map(|machine| machine.address.to_string());
    let addresses: BTreeSet<_> = reported.chain(own).collect();
    let mut script = dqlite_script();
    script.set("node", node.name()).run(chain!(["set".into(), "--".into()], addresses));
    Op::job(Job::RemoveDqliteMember, script.text(include_str!("forget.sh")).clone())
}

pub fn leave(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    node: &PlannedNode,
    after: &[StepId],
) -> Result<Vec<StepId>> {
    let (name, stage) = (node.name(), Stage::Removals);
    let is_empty = |node: &PlannedNode| node.host.is_some_and(|host| !host.holds_data());
    let serves = |node: &PlannedNode| serves(ctx.observed, node.name());
    let never_joined = is_empty(node) && node.object.is_none();
    // With the API down, that is repaired first and this is planned again.
    if ctx.api.is_none() || ctx.goal.restoring().is_some() || never_joined {
        return Ok(after.into());
    }
    let after = [after, &ctx.backup_first(plan, stage, CHANGE)].concat();
    let Some(serving) = ctx.control_planes().find(|other| other.stays() && serves(other)) else {
        let will_join =
            |it: &PlannedNode| it.action == NodeAction::Create || it.stays() && is_empty(it);
        if ctx.control_planes().any(will_join) {
            return Ok(after);
        }
        let why = format!("{name} cannot leave, as no control plane that stays is serving");
        return Err(Error::refused(why).hint(SEE_DOCTOR));
    };
    // The dead go first, or the quorum could be lost on the way.
    let dead = ctx.control_planes().filter(|it| it.goes() && !serves(it)).collect_vec();
    check_quorum(ctx.observed, name, "out", &dead.iter().map(|it| it.name()).collect_vec())?;

    // From here on the API is reached through one that stays: one that leaves gets another API.
    let mut after = plan.chain(stage, serving.name(), &after).await_api().end();
    for node in chain!(dead, [node]) {
        let (name, target) = (node.name(), [Target::node(node.name())]);
        let forgets = |op: &Op| matches!(op, Op::Job { job: Job::RemoveDqliteMember, .. });
        if plan.find(stage, |step| step.targets == target && forgets(&step.op)).is_some() {
            continue;
        }
        let mut steps = plan.chain(stage, name, &after);
        if serves(node) {
            let leave = dqlite_script().text(include_str!("leave.sh")).clone();
            steps.job("microk8s leave", Job::Leave(ctx.lost_with_reset(node)), leave);
            steps.on(serving.name()).await_api();
        }
        steps.on(serving.name()).part_of(target);
        after = steps.step(format!("take {name} out of dqlite"), forget(node)).end();
    }
    Ok(after)
}
