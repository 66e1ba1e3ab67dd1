//! The first stage: the site, and the machines to create or start.

use super::{
    NodeAction, Op, PlanBuilder, PlanContext, PlannedNode, Stage, Step, StepId, Target, Verb,
};
use crate::Result;
use crate::cloud::InfraPlan;
use crate::cluster::Cluster;
use crate::data::{Doomed, lost_with};
use crate::machine::Power;

pub const CONTROL_PLANE_LOSS: &str =
    "the cluster starts empty, as etcd and the CA go with the machine";

pub fn plan(scene: &PlanContext<'_>, infra: &InfraPlan, draft: &mut PlanBuilder) -> Result<()> {
    if scene.cluster.borrows_machines() {
        super::hosts::enrol(scene, draft);
        return Ok(());
    }
    let selected = || scene.members.iter().filter(|member| member.selected);
    let arriving: Vec<_> = selected().filter(|member| member.fate == NodeAction::Arrives).collect();
    for member in selected().filter(|it| it.fate == NodeAction::Stays && it.proof.is_none()) {
        if scene.record.is_some() {
            let reason = "the record does not list it, and it is taken in as its pool has room";
            draft.explain(Target::node(member.name()), reason);
        }
    }

    let (wanted, target) = (super::site(scene.cluster), Target::new("network", "machines"));
    let mut site_changes = super::infrastructure::announce(&infra.changes, draft);
    let change = match &scene.observed.inventory.site {
        _ if scene.cluster.provider.is_cloud() => None,
        None => Some((Verb::Create, "the machines' network and the API's endpoint".into())),
        Some(site) if site.uplink != wanted.uplink => {
            Some((Verb::Update, format!("uplink becomes {}", wanted.uplink)))
        }
        Some(site) if !site.up => Some((Verb::Restart, "it is down".into())),
        Some(_) => None,
    };
    if let Some((verb, reason)) = change {
        draft.foresee(verb, target.clone(), reason);
        site_changes.push(target);
    }
    let mut ready = Vec::new();
    if !site_changes.is_empty() || !arriving.is_empty() || stopped(scene).next().is_some() {
        ready.push(raise_site(scene.cluster, site_changes, draft));
    }
    if arriving.iter().any(|member| !member.recorded) {
        let record = Op::SaveRecord(scene.next_record(scene.has_data).into());
        ready = vec![draft.step(
            Stage::Machines,
            Step::CLUSTER,
            "note the new nodes in the record",
            record,
            &ready,
        )];
    }

    for member in arriving {
        let name = member.name();
        if scene.data_goes_with(member) {
            let reason = format!("its machine is gone; {CONTROL_PLANE_LOSS}");
            draft
                .membership(Verb::Replace, name, reason)
                .lose(&lost_with(scene, Doomed::Datastore)?);
        } else if member.recorded && scene.has_data {
            let losses = lost_with(scene, Doomed::FormerDisk(name))?;
            draft.membership(Verb::Replace, name, "its machine is gone").lose(&losses);
        } else {
            let (role, version) = (member.spec.role.as_str(), &scene.cluster.version);
            let shape = member.pool.and_then(|pool| pool.machine.as_ref());
            let shape = shape.map(|it| format!(", {}, {}", it.machine_type, it.image));
            let reason = format!("{role}, Kubernetes {version}{}", shape.unwrap_or_default());
            draft.membership(Verb::Create, name, reason);
        }
        draft.step(
            Stage::Machines,
            name,
            "create the machine",
            Op::CreateMachine(member.spec.clone()),
            &ready,
        );
    }
    for member in stopped(scene) {
        start(member.name(), &ready, draft);
        if member.fate == NodeAction::Stays && scene.api.is_some() && member.object.is_none() {
            let reason = "it has no Node, so it joins, after a reset if it had begun to";
            draft.membership(Verb::Replace, member.name(), reason);
        }
    }
    Ok(())
}

/// Only starts the machines that are stopped.
pub fn start_stopped(scene: &PlanContext<'_>, draft: &mut PlanBuilder) {
    if stopped(scene).next().is_some() {
        let ready = [raise_site(scene.cluster, Vec::new(), draft)];
        stopped(scene).for_each(|member| start(member.name(), &ready, draft));
    }
}

/// One that leaves is started too: it cannot be drained otherwise.
fn stopped<'a>(scene: &'a PlanContext<'_>) -> impl Iterator<Item = &'a PlannedNode<'a>> {
    scene.members.iter().filter(|member| {
        let is_off = member.machine.is_some_and(|machine| machine.power == Power::Off);
        member.selected && member.fate != NodeAction::IsReplaced && is_off
    })
}

pub(super) fn raise_site(
    cluster: &Cluster,
    changes: Vec<Target>,
    draft: &mut PlanBuilder,
) -> StepId {
    let (title, op) = ("set up the machines' network", Op::RaiseSite(super::site(cluster)));
    draft.step_for(changes, Stage::Machines, Step::CLUSTER, title, op, &[])
}

pub(super) fn start(name: &str, after: &[StepId], draft: &mut PlanBuilder) {
    draft.explain(Target::node(name), "it is stopped");
    draft.step(Stage::Machines, name, "start the machine", Op::StartMachine, after);
}
