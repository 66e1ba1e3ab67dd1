//! `delete`: what forbids it, and its plans.

use hullwright_model::Inventory;
use hullwright_model::cloud::ResourceAction::{Remove, RemoveWithData};
use hullwright_model::cloud::{ResourceAction, ResourceChange};

use super::{STAGE, only_stage};
use crate::nodes::hosts::Reset;
use crate::plan::ownership;
use crate::prelude::*;
use crate::{Distribution, Losses, Observed, Op, Plan, PlanBuilder, Target, Verb};

pub fn delete(name: &str, observed: &Observed) -> Plan {
    let Inventory { machines, network, record } = &observed.inventory;
    let machines = machines
        .iter()
        .map(|it| removal(RemoveWithData, "node", &it.name, "deletes the node and its data"));
    let network =
        network.iter().map(|_| removal(Remove, "network", "machines", "with the API's endpoint"));
    let record =
        record.iter().map(|_| removal(Remove, "record", name, "with the file last applied"));
    delete_listed(&machines.chain(network).chain(record).collect_vec(), false)
}

/// For a cluster that its provider cannot list.
pub fn delete_damaged(name: &str) -> Plan {
    let reason = "its state cannot be read, so all that bears its name goes";
    delete_listed(&[removal(RemoveWithData, "cluster", name, reason)], false)
}

/// `delete`, given all that goes.
pub fn delete_listed(changes: &[ResourceChange], with_volumes: bool) -> Plan {
    let mut plan = PlanBuilder::default();
    let targets = plan.foresee_all(changes);
    // Also with nothing to show: a killed run may have left what no inventory lists.
    let title = "delete the machines and their network";
    plan.chain_for(targets, STAGE, &[]).step(title, Op::DeleteCluster { with_volumes });
    only_stage(plan, Vec::new())
}

fn removal(action: ResourceAction, kind: &'static str, name: &str, why: &str) -> ResourceChange {
    ResourceChange { action, kind, name: name.into(), reason: why.into() }
}

/// `delete` on the user's own hosts. The control planes go last, as they hold the record that an
/// interrupted run is finished from.
pub fn give_back(name: &str, distribution: &dyn Distribution, observed: &Observed) -> Result<Plan> {
    let Some(network) = &observed.inventory.network else { return Ok(Plan::default()) };
    let (id, record) = (&network.cluster_id, observed.record()?);
    let installs = distribution.info().installs;
    let machines = observed.inventory.machines.iter();
    let machines = machines.sorted_by_key(|it| (it.role == Role::ControlPlane, &it.name));

    let mut plan = PlanBuilder::default();
    let (mut workers, mut all, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
    for Machine { name, role, .. } in machines {
        let is_listed = record.as_ref().is_some_and(|record| record.lists(name));
        let reset = match observed.host(name) {
            Some(host) if !is_listed && host.identity.is_none() => None,
            Some(host) => Reset::of(distribution, id, host),
            None => Reset::of_unreadable(observed, id, name),
        };
        let Some(reset) = reset else {
            let why = observed.unreachable(name).filter(|_| is_listed || record.is_none());
            skipped.extend(why.map(|why| (name.clone(), why.into())));
            continue;
        };
        let reason = match installs {
            true => "it is reset, and the machine is left running",
            false => "it is NOT reset and runs on; only hullwright's own files go",
        };
        plan.foresee(Verb::Remove, Target::node(name), reason);
        let mut steps = plan.chain(STAGE, name, if *role == Role::Worker { &[] } else { &workers });
        reset.add_to(&mut steps, distribution, false, Losses::everything());
        all.extend(steps.end());
        workers.extend(steps.end().into_iter().filter(|_| *role == Role::Worker));
    }
    // The state folder keeps the record while there is a host left to reset.
    if skipped.is_empty() {
        plan.foresee(Verb::Remove, Target::record(name), "with the file last applied");
        let mut steps = plan.chain_for([Target::record(name)], STAGE, &all);
        if !installs && observed.api.is_ok() {
            steps.step("remove the record from the API", Op::Delete(ownership::record_secret()));
        }
        steps.step("forget the cluster", Op::DeleteCluster { with_volumes: false });
    }
    Ok(only_stage(plan, skipped))
}

/// Fails if there is a record and it cannot be read, as it may say `protect`.
pub fn record_for_deletion(observed: &Observed) -> Result<Option<Record>> {
    let record = observed.record().map_err(may_be_protected)?;
    match observed.record_copies().into_iter().flatten().next().filter(|_| record.is_none()) {
        Some(copy) => Record::parse(copy).map(Some).map_err(may_be_protected),
        None => Ok(record),
    }
}

pub fn may_be_protected(unreadable: Error) -> Error {
    let message = format!("{unreadable}\nIt may say `protect: true`, so nothing was deleted.");
    let rewrite = || "`hullwright apply -f FILE` writes the record again".into();
    Error::failed(message).hint(unreadable.hint.unwrap_or_else(rewrite))
}

/// Refuses to delete a cluster that its file protects.
pub fn check_unprotected(cluster: &Cluster) -> Result<()> {
    if !cluster.protect {
        return Ok(());
    }
    Err(Error::refused(format!("{} has `protect: true`", cluster.name))
        .hint("to delete it, first set `protect: false` in its file and apply that"))
}

/// Refuses to delete, unasked, what we did not build.
pub fn check_not_adopted(cluster: &Cluster) -> Result<()> {
    if cluster.adopted.is_none() || !cluster.distribution.info().installs {
        return Ok(());
    }
    let hint =
        "`hullwright delete --reset-adopted` resets its hosts all the same, and erases its data";
    Err(Error::refused(format!("{} was adopted, not built by hullwright", cluster.name)).hint(hint))
}

/// Refuses `--reset-adopted` where no host would be reset.
pub fn check_resettable(cluster: &Cluster) -> Result<()> {
    let (title, info) = (cluster.distribution.title(), cluster.distribution.info());
    if info.installs {
        return Ok(());
    }
    Err(Error::rejected(format!("hullwright never resets a host of {title}")).hint(format!(
        "a plain `delete` takes only hullwright's own files off them; to reset them, run `{}`",
        info.reset_by_hand
    )))
}
