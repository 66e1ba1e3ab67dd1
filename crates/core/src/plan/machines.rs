//! The first stage: the site, and the machines to create or start.

use super::{Action, Draft, Fate, Member, Scene, Stage, Step, Target, Verb};
use crate::cloud::Outlook;
use crate::machine::Power;

pub const CONTROL_PLANE_LOSS: &str =
    "the cluster starts empty, as etcd and the CA go with the machine";

pub fn plan(scene: &Scene<'_>, outlook: &Outlook, draft: &mut Draft) {
    if scene.cluster.borrows_machines() {
        return super::hosts::enrol(scene, draft);
    }
    let selected = || scene.members.iter().filter(|member| member.selected);
    let arriving: Vec<_> = selected().filter(|member| member.fate == Fate::Arrives).collect();
    let is_off =
        |member: &&Member<'_>| member.machine.is_some_and(|machine| machine.power == Power::Off);
    // One that leaves is started too: it cannot be drained otherwise.
    let stopped: Vec<_> =
        selected().filter(|member| member.fate != Fate::IsReplaced).filter(is_off).collect();

    let wanted = super::site(scene.cluster);
    let target = Target::new("network", "machines");
    super::infrastructure::announce(&outlook.changes, draft);
    let site_changes = match &scene.observed.inventory.site {
        _ if scene.cluster.provider.is_cloud() => None,
        None => {
            Some(draft.change(Verb::Create, target, "the machines' network and the API's endpoint"))
        }
        Some(site) if site.uplink != wanted.uplink => {
            Some(draft.change(Verb::Update, target, format!("uplink becomes {}", wanted.uplink)))
        }
        Some(site) if !site.up => Some(draft.change(Verb::Restart, target, "it is down")),
        Some(_) => None,
    };
    let mut ready = Vec::new();
    if site_changes.is_some()
        || !outlook.changes.is_empty()
        || !arriving.is_empty()
        || !stopped.is_empty()
    {
        ready = vec![draft.step(
            Stage::Machines,
            Step::CLUSTER,
            "set up the machines' network",
            Action::RaiseSite(wanted),
            &[],
        )];
    }
    if arriving.iter().any(|member| !member.recorded) {
        let record = Action::SaveRecord(scene.next_record(scene.has_data).into());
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
            draft
                .membership(
                    Verb::Replace,
                    name,
                    format!("its machine is gone; {CONTROL_PLANE_LOSS}"),
                )
                .data_loss = true;
        } else if member.recorded && scene.has_data {
            draft.membership(Verb::Replace, name, "its machine is gone");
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
            Action::CreateMachine(member.spec.clone()),
            &ready,
        );
    }
    for member in stopped {
        if member.fate == Fate::Stays {
            draft.change(Verb::Restart, Target::node(member.name()), "it is stopped");
        }
        draft.step(
            Stage::Machines,
            member.name(),
            "start the machine",
            Action::StartMachine,
            &ready,
        );
    }
}
