//! The plans of the commands that leave the cluster file as it is. Each has one stage.

mod delete;
mod snapshot;

pub use delete::*;
pub use snapshot::snapshot;

use crate::addons::loaded;
pub use crate::addons::loaded::ImageArchive;
use crate::nodes::machines::{self, handing_over};
use crate::prelude::*;
use crate::{Distribution, Observed, Op, Plan, PlanBuilder, Stage, Target, Verb};

const STAGE: Stage = Stage::Machines;

/// Nodes that are left out, and why.
type Skipped = Vec<(String, String)>;

/// Nothing follows it: planned again, it would ask for the same.
fn only_stage(plan: PlanBuilder, skipped: Skipped) -> Plan {
    Plan { is_last: true, ..plan.finish(skipped) }
}

/// A cloud's network has no endpoint to close.
pub fn stop(observed: &Observed, closes_endpoint: bool) -> Plan {
    let (mut plan, mut stopped) = (PlanBuilder::default(), Vec::new());
    for Machine { name, .. } in with_power(observed, Power::On) {
        plan.explain(Target::node(name), "it is powered off; its disk is kept");
        stopped.push(plan.step(STAGE, name, "stop the machine", Op::StopMachine, &[]));
    }
    if closes_endpoint && (!stopped.is_empty() || is_network_up(observed)) {
        plan.explain(Target::machine_network(), "the API's endpoint is closed");
        let mut steps = plan.chain_for([Target::machine_network()], STAGE, &stopped);
        steps.step("close the API's endpoint", Op::TakeDownNetwork);
    }
    only_stage(plan, Vec::new())
}

pub fn start(record: &Record, observed: &Observed) -> Plan {
    let (mut plan, mut changes) = (PlanBuilder::default(), Vec::new());
    let off = with_power(observed, Power::Off);
    if !is_network_up(observed) {
        plan.foresee(Verb::Restart, Target::machine_network(), "it is down");
        changes.push(Target::machine_network());
    }
    if !changes.is_empty() || !off.is_empty() {
        let ready =
            machines::set_up_network(&record.cluster, &InfraPlan::default(), changes, &mut plan);
        off.iter().for_each(|machine| machines::start(&machine.name, &ready, &mut plan));
    }
    only_stage(plan, Vec::new())
}

/// One node at a time, workers first; with no names, all of them.
pub fn reboot(
    distribution: &dyn Distribution,
    observed: &Observed,
    names: &[String],
) -> Result<Plan> {
    let record = observed.record()?;
    let mut machines = match names {
        [] => ours(observed, record.as_ref()),
        _ => names.iter().map(|name| machine(observed, name)).try_collect()?,
    };
    machines.sort_by_key(|machine| (machine.role == Role::ControlPlane, &machine.name));
    machines.dedup();
    if let Err(why) = &observed.api {
        let hint = match record.is_some_and(|record| record.cluster.borrows_machines()) {
            true => "`hullwright ssh NODE -- reboot` reboots one without draining",
            false => "`hullwright stop` and `hullwright start` cycle the power without draining",
        };
        let message = format!("no node can be drained, as the API does not answer: {why}");
        return Err(Error::refused(message).hint(hint));
    }
    let (mut plan, mut last) = (PlanBuilder::default(), Vec::new());
    let skipped = take_unreachable(observed, &mut machines);
    for Machine { name, role, .. } in machines {
        if record.is_some() {
            distribution.check_downtime(observed, name)?;
        }
        plan.explain(Target::node(name), "it is drained and rebooted");
        let mut steps = plan.chain(STAGE, name, &last);
        steps.drain();
        if let Some(script) = handing_over(distribution, observed, *role) {
            steps.step_aside(script);
        }
        steps.step("reboot", Op::Reboot);
        if *role == Role::ControlPlane {
            steps.await_api();
        }
        last = steps.await_ready().uncordon().end();
    }
    Ok(only_stage(plan, skipped))
}

pub fn load(
    of: &dyn Distribution,
    record: &Record,
    observed: &Observed,
    archives: &[ImageArchive],
) -> Plan {
    let (mut plan, mut machines) = (PlanBuilder::default(), ours(observed, Some(record)));
    let skipped = take_unreachable(observed, &mut machines);
    let names = machines.iter().map(|machine| machine.name.as_str());
    loaded::add(of, observed, names, archives, &mut plan, STAGE);
    only_stage(plan, skipped)
}

pub fn machine<'a>(observed: &'a Observed, name: &str) -> Result<&'a Machine> {
    observed.machine(name).ok_or_else(|| {
        let hint = match observed.inventory.machines.as_slice() {
            [] => "it has no machines; `hullwright apply` creates them".into(),
            all => format!("its nodes are {}", all.iter().map(|machine| &machine.name).join(", ")),
        };
        Error::usage(format!("the cluster has no node called {name:?}")).hint(hint)
    })
}

fn with_power(observed: &Observed, power: Power) -> Vec<&Machine> {
    observed.inventory.machines.iter().filter(|machine| machine.power == power).collect()
}

fn is_network_up(observed: &Observed) -> bool {
    observed.inventory.network.as_ref().is_some_and(|network| network.up)
}

/// Leaves out the user's hosts that are in the file but have yet to be applied.
fn ours<'a>(observed: &'a Observed, record: Option<&Record>) -> Vec<&'a Machine> {
    let record = record.filter(|record| record.cluster.borrows_machines());
    let machines = observed.inventory.machines.iter();
    machines.filter(|machine| record.is_none_or(|record| record.lists(&machine.name))).collect()
}

fn take_unreachable(observed: &Observed, machines: &mut Vec<&Machine>) -> Skipped {
    let why = |name: &str| observed.unreachable(name).unwrap_or("it is stopped").into();
    let unreachable = machines.extract_if(.., |machine| observed.host(&machine.name).is_none());
    unreachable.map(|machine| (machine.name.clone(), why(&machine.name))).collect()
}
