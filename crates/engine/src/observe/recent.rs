//! What a run has seen of the nodes and has not disturbed since, so that it need not look again.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures::future::{BoxFuture, FutureExt, ready};
use hullwright_model::{Machine, Role};
use hullwright_planner::{Job, Observed, Op, Probed, Step};

use super::ahead::LookUnderWay;

/// Nodes also change without us.
const SHELF_LIFE: Duration = Duration::from_secs(30);

/// A look that has ended, or is about to.
pub type Known = BoxFuture<'static, Option<Probed>>;

pub struct Recent {
    nodes: BTreeMap<String, (Machine, Known)>,
    /// When the oldest of these was seen.
    pub since: Instant,
}

impl Recent {
    /// What was `observed`, without the nodes that these steps may have changed, and with the
    /// `looks` that followed them.
    pub fn of(
        observed: Observed,
        since: Instant,
        steps: &[Step],
        looks: Vec<LookUnderWay>,
    ) -> Self {
        let Observed { inventory, mut hosts, .. } = observed;
        hosts.retain(|_, host| host.as_ref().is_ok_and(|it| it.whole().is_ok()));
        let control_planes = || inventory.machines.iter().filter(|it| is_control_plane(it));
        // One that was not seen may yet come back, and change what the others show.
        let all_answered = control_planes().all(|it| hosts.contains_key(&it.name));
        let Some(touched) = reach(steps, &inventory.machines).filter(|_| all_answered) else {
            return Self::nothing();
        };
        let touches_control_planes = control_planes().any(|it| touched.contains_key(&*it.name));
        let mut recent = Self::nothing();
        for machine in &inventory.machines {
            let is_outdated = touched.contains_key(&*machine.name)
                || touches_control_planes && is_control_plane(machine);
            if let Some(Ok(host)) = hosts.remove(&machine.name).filter(|_| !is_outdated) {
                recent.add(machine.clone(), since, ready(Some(host)).boxed());
            }
        }
        for LookUnderWay { machine, started, facts } in looks {
            recent.add(machine, started, facts.map(|it| it.ok().flatten()).boxed());
        }
        recent
    }

    pub fn nothing() -> Self {
        Self { nodes: BTreeMap::new(), since: Instant::now() }
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// They are outdated all together, and by a new one.
    pub fn has_control_planes(&self) -> bool {
        self.nodes.values().any(|(machine, _)| is_control_plane(machine))
    }

    /// None also if the machine is no longer the one that was seen.
    pub fn take(&mut self, machine: &Machine) -> Option<Known> {
        self.nodes.remove(&machine.name).filter(|(seen, _)| seen == machine).map(|(_, facts)| facts)
    }

    fn add(&mut self, machine: Machine, seen_at: Instant, facts: Known) {
        if seen_at.elapsed() <= SHELF_LIFE {
            self.since = self.since.min(seen_at);
            self.nodes.insert(machine.name.clone(), (machine, facts));
        }
    }
}

/// By node, how many of these steps may change it. None if they may change any.
pub(super) fn reach<'a>(
    steps: &'a [Step],
    machines: &[Machine],
) -> Option<BTreeMap<&'a str, usize>> {
    let control_planes = Vec::from_iter(machines.iter().filter(|it| is_control_plane(it)));
    let mut touched = BTreeMap::new();
    for step in steps.iter().filter(|step| !leaves_hosts_alone(&step.op)) {
        // What is done on a control plane may reach any node, as enabling MicroK8s's DNS does.
        let spares_workers = match &step.op {
            Op::CreateMachine(spec, _) if spec.role == Role::ControlPlane => return None,
            Op::Job { job, .. } => job.spares_workers() || *job == Job::Approve,
            op @ Op::RollOut(_) if !op.is_gated_rollout() => true,
            Op::CreateMachine(..) | Op::AwaitApi => false,
            other if other.brings_software() => true,
            _ => return None,
        };
        if !spares_workers && control_planes.iter().any(|it| it.name == step.subject) {
            return None;
        }
        touched_by(step).for_each(|name| *touched.entry(name).or_default() += 1);
    }
    Some(touched)
}

/// The node that it runs on, and those whose kubelets it gives certificates.
pub(super) fn touched_by(step: &Step) -> impl Iterator<Item = &str> {
    let approves = matches!(step.op, Op::Job { job: Job::Approve, .. });
    let served = step.targets.iter().filter(move |it| approves && it.kind == "node");
    let own = (!leaves_hosts_alone(&step.op)).then_some(&step.subject);
    own.into_iter().chain(served.map(|it| &it.name)).map(String::as_str)
}

fn leaves_hosts_alone(op: &Op) -> bool {
    let is_in_api =
        matches!(op, Op::Put { .. } | Op::MergePatch { .. } | Op::Delete(_) | Op::Label(_));
    is_in_api || matches!(op, Op::SetUpNetwork(..) | Op::SaveRecord(_) | Op::AwaitRegistered)
}

fn is_control_plane(machine: &Machine) -> bool {
    machine.role == Role::ControlPlane
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use hullwright_model::{Inventory, Power, Script, Secret};
    use hullwright_planner::{HostFacts, Target};

    use super::*;

    const NAMES: [&str; 4] = ["master-1", "master-2", "worker-1", "worker-2"];

    fn machine(name: &str) -> Machine {
        let role = if name.starts_with("master") { Role::ControlPlane } else { Role::Worker };
        let (id, pool, address) = (name.into(), "pool".into(), Ipv4Addr::LOCALHOST);
        Machine { id, name: name.into(), pool, role, address, power: Power::On }
    }

    fn facts() -> Probed {
        let (node, identity, record, lease, busy, uptime_seconds, digests) = Default::default();
        let sections = Secret::new(BTreeMap::new());
        HostFacts { node, identity, record, lease, busy, uptime_seconds, digests, sections }.into()
    }

    fn all_seen() -> Observed {
        let inventory = Inventory { machines: NAMES.map(machine).into(), ..Inventory::default() };
        let hosts = NAMES.map(|name| (name.into(), Ok(facts()))).into();
        Observed { inventory, hosts, ..Observed::default() }
    }

    fn step(subject: &str, op: Op) -> Step {
        let (targets, title, impacts, after) = Default::default();
        Step { subject: subject.into(), targets, title, op, impacts, after }
    }

    fn job(job: Job) -> Op {
        Op::job(job, Script::new())
    }

    fn left_after(step: Step) -> Vec<String> {
        Recent::of(all_seen(), Instant::now(), &[step], Vec::new()).nodes.into_keys().collect()
    }

    #[test]
    fn a_step_outdates_all_that_it_can_reach() {
        assert_eq!(left_after(step("worker-1", Op::AwaitRegistered)), NAMES);
        let keys = |node| left_after(step(node, job(Job::Keys)));
        assert_eq!(keys("worker-1"), ["master-1", "master-2", "worker-2"]);
        assert_eq!(keys("master-2"), ["worker-1", "worker-2"]);
        assert_eq!(left_after(step("master-2", job(Job::InstallAddon))), [""; 0]);
        assert_eq!(left_after(step("worker-1", Op::Drain)), [""; 0]);
        let targets = vec![Target::node("worker-2")];
        assert_eq!(
            left_after(Step { targets, ..step("master-1", job(Job::Approve)) }),
            ["worker-1"]
        );
    }

    #[test]
    fn so_do_time_a_change_of_machine_and_a_silent_control_plane() {
        let long_ago = Instant::now() - SHELF_LIFE * 2;
        assert!(Recent::of(all_seen(), long_ago, &[], Vec::new()).is_empty());
        let mut recent = Recent::of(all_seen(), Instant::now(), &[], Vec::new());
        assert!(recent.take(&machine("worker-1")).is_some());
        assert!(recent.take(&Machine { id: "new".into(), ..machine("worker-2") }).is_none());
        let mut observed = all_seen();
        observed.hosts.insert("master-2".into(), Ok(Probed::silent("master-2", "")));
        assert!(Recent::of(observed, Instant::now(), &[], Vec::new()).is_empty());
    }

    #[tokio::test]
    async fn a_look_after_the_steps_stands_by_its_own_age() {
        let (now, long_ago) = (Instant::now(), Instant::now() - SHELF_LIFE * 2);
        let look = |name, started| {
            let facts = tokio::spawn(ready(Some(facts())));
            LookUnderWay { machine: machine(name), started, facts }
        };
        let steps = ["worker-1", "worker-2"].map(|name| step(name, job(Job::Keys)));
        let looks = vec![look("worker-1", now), look("worker-2", long_ago)];
        let mut recent = Recent::of(all_seen(), long_ago, &steps, looks);
        assert!(recent.take(&machine("worker-1")).unwrap().await.is_some());
        assert!(recent.is_empty() && recent.since == now);
    }
}
