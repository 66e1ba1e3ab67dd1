//! `snapshot`: what forbids it, and its plans.

use hullwright_model::names::is_name;
use hullwright_model::{Snapshot, SnapshotChange};

use super::{STAGE, only_stage, with_power};
use crate::prelude::*;
use crate::{Losses, Observed, Op, Plan, PlanBuilder, Target, Verb};

const NAME_LIMIT: usize = 63;

pub fn snapshot(
    record: &Record,
    observed: &Observed,
    saved: &[Snapshot],
    change: SnapshotChange,
    name: &str,
) -> Result<Plan> {
    let (mut plan, mut ready) = (PlanBuilder::default(), Vec::new());
    let mut targets = vec![Target::new("snapshot", name)];
    let title = match (change, saved.iter().find(|snapshot| snapshot.name == name)) {
        (SnapshotChange::Save, Some(_)) => {
            return Err(Error::usage(format!("there is already a snapshot called {name}"))
                .hint(format!("choose another name, or run `hullwright snapshot delete {name}`")));
        }
        (SnapshotChange::Save, None) if !is_name(name, NAME_LIMIT) => {
            return Err(Error::usage(format!("{name:?} cannot be the name of a snapshot"))
                .hint(format!("use up to {NAME_LIMIT} lower-case letters, digits and hyphens")));
        }
        (SnapshotChange::Save, None) => {
            for Machine { name, .. } in with_power(observed, Power::On) {
                plan.explain(Target::node(name), "it is off while its disk is copied");
                ready.push(plan.step(STAGE, name, "stop the machine", Op::StopMachine, &[]));
            }
            plan.foresee(Verb::Create, targets[0].clone(), "every node's disk, volumes included");
            "copy the disks"
        }
        (_, None) => {
            let hint = match saved {
                [] => "it has none; `hullwright snapshot save NAME` makes one".into(),
                all => format!("its snapshots are {}", all.iter().map(|it| &it.name).join(", ")),
            };
            return Err(Error::usage(format!("the cluster has no snapshot {name:?}")).hint(hint));
        }
        (SnapshotChange::Delete, Some(_)) => {
            plan.foresee(Verb::Remove, targets[0].clone(), "the cluster stays as it is");
            "remove the snapshot"
        }
        (SnapshotChange::Restore, Some(_)) if record.cluster.protect => {
            return Err(Error::refused(format!("{} has `protect: true`", record.cluster.name))
                .hint(
                    "to discard its state, first set `protect: false` in its file and apply that",
                ));
        }
        (SnapshotChange::Restore, Some(Snapshot { taken, .. })) => {
            targets = vec![Target::new("cluster", &record.cluster.name)];
            let taken = taken.strftime("%F %T UTC");
            let reason = format!("every node and volume returns to snapshot {name}, of {taken}");
            plan.foresee(Verb::Replace, targets[0].clone(), reason).lose(&Losses::everything());
            "put the snapshot's disks in place"
        }
    };
    plan.chain_for(targets, STAGE, &ready).step(title, Op::Snapshot(change, name.into()));
    Ok(only_stage(plan, Vec::new()))
}
