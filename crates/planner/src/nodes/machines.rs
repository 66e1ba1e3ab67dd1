//! The first stage: the machines' network, and the machines to create or start.

use hullwright_model::{HostLinks, MachineNetwork, Preloaded};

use crate::prelude::*;
use crate::{
    Distribution, Losses, NodeAction, Observed, Op, PlanBuilder, PlanContext, PlannedNode, Stage,
    Step, StepId, Target, Verb,
};

pub const CONTROL_PLANE_LOSS: &str =
    "the cluster starts empty, as etcd and the CA go with the machine";

/// What the provider must supply for this cluster's machines to share.
pub fn machine_network(cluster: &Cluster) -> MachineNetwork {
    MachineNetwork {
        cluster_id: cluster.id.clone(),
        api_port: cluster.distribution.info().api_port,
        reserved: vec![cluster.network.pod_cidr, cluster.network.service_cidr],
        links: cluster.host_links().cloned().unwrap_or_default(),
        preload: Preloaded::of(cluster),
    }
}

pub fn plan(ctx: &PlanContext, infra: &InfraPlan, plan: &mut PlanBuilder) {
    if ctx.cluster.borrows_machines() {
        return super::hosts::enrol(ctx, plan);
    }
    for node in ctx.staying().filter(|it| it.selected && !it.is_ours && ctx.record.is_some()) {
        let reason = "the record does not list it, and it is taken in as its pool has room";
        plan.explain(node.name(), reason);
    }
    let mut changes = plan.foresee_all(&infra.changes);
    if let Some((verb, reason)) = network_change(ctx) {
        changes.push(plan.foresee(verb, Target::machine_network(), reason).target.clone());
    }
    let new = ctx.nodes.iter().filter(|it| it.selected && it.action == NodeAction::Create);
    let (new, stopped) = (new.collect_vec(), stopped(ctx));
    if changes.is_empty() && new.is_empty() && stopped.is_empty() {
        return;
    }
    let mut ready = set_up_network(ctx.cluster, infra, changes, plan);
    if new.iter().any(|node| !node.recorded) {
        ready = vec![record_new_nodes(ctx, plan, &ready)];
    }
    for node in new {
        announce_new(ctx, plan, node);
        let create = Op::CreateMachine(node.spec.clone(), infra.desired.clone());
        plan.step(Stage::Machines, node.name(), "create the machine", create, &ready);
    }
    for node in stopped {
        start(node.name(), &ready, plan);
        if node.stays() && ctx.api.is_some() && node.object.is_none() {
            let reason = "it has no Node, so it joins, after a reset if it had begun to";
            plan.membership(Verb::Replace, node.name(), reason);
        }
    }
}

fn network_change(ctx: &PlanContext) -> Option<(Verb, String)> {
    let links = machine_network(ctx.cluster).links;
    match &ctx.observed.inventory.network {
        _ if ctx.cluster.provider.is_cloud() => None,
        None => {
            let unlinked = HostLinks {
                ports: Vec::new(),
                mounts: Vec::new(),
                registry: None,
                ..links.clone()
            };
            let mut parts = links.changes_from(&unlinked);
            parts.insert(0, "the machines' network and the API's endpoint".into());
            Some((Verb::Create, parts.join("; ")))
        }
        Some(it) if it.links != links => {
            Some((Verb::Update, links.changes_from(&it.links).join("; ")))
        }
        Some(it) => (!it.up).then(|| (Verb::Restart, "it is down".into())),
    }
}

fn announce_new(ctx: &PlanContext, plan: &mut PlanBuilder, node: &PlannedNode) {
    let name = node.name();
    if ctx.data_goes_with(node) {
        let reason = format!("its machine is gone; {CONTROL_PLANE_LOSS}");
        plan.membership(Verb::Replace, name, reason).lose(&Losses::datastore());
    } else if node.recorded && ctx.has_data {
        let losses = Losses::of_claims_on(ctx.api, name);
        plan.membership(Verb::Replace, name, "its machine is gone").lose(&losses);
    } else {
        let mut reason = format!("{}, Kubernetes {}", node.spec.role.as_str(), ctx.cluster.version);
        let shape = node.pool.and_then(|pool| pool.machine.as_ref());
        reason.extend(shape.map(|it| format!(", {}, {}", it.machine_type, it.image)));
        plan.membership(Verb::Create, name, reason);
    }
}

/// Only starts the machines that are stopped.
pub fn start_stopped(ctx: &PlanContext, infra: &InfraPlan, plan: &mut PlanBuilder) {
    let stopped = stopped(ctx);
    if !stopped.is_empty() {
        let ready = set_up_network(ctx.cluster, infra, Vec::new(), plan);
        stopped.iter().for_each(|node| start(node.name(), &ready, plan));
    }
}

/// One that leaves is started too: it cannot be drained otherwise.
fn stopped<'a>(ctx: &'a PlanContext) -> Vec<&'a PlannedNode<'a>> {
    let off = ctx.nodes.iter().filter(|it| it.machine.is_some_and(|it| it.power == Power::Off));
    off.filter(|node| node.selected && !node.is_replaced()).collect()
}

pub fn set_up_network(
    cluster: &Cluster,
    infra: &InfraPlan,
    changes: Vec<Target>,
    plan: &mut PlanBuilder,
) -> Vec<StepId> {
    let set_up = Op::SetUpNetwork(machine_network(cluster), infra.desired.clone());
    plan.chain_for(changes, Stage::Machines, &[]).step("set up the machines' network", set_up).end()
}

pub fn record_new_nodes(ctx: &PlanContext, plan: &mut PlanBuilder, after: &[StepId]) -> StepId {
    let record = Op::SaveRecord(ctx.next_record(ctx.has_data).into());
    plan.step(Stage::Machines, Step::CLUSTER, "note the new nodes in the record", record, after)
}

pub fn start(name: &str, after: &[StepId], plan: &mut PlanBuilder) {
    plan.explain(name, "it is stopped");
    plan.step(Stage::Machines, name, "start the machine", Op::StartMachine, after);
}

/// What a node of this role runs before it reboots.
pub fn handing_over(
    distribution: &dyn Distribution,
    observed: &Observed,
    role: Role,
) -> Option<Script> {
    let has_peers = role == Role::ControlPlane && observed.control_planes().count() > 1;
    distribution.step_aside().filter(|_| has_peers)
}
