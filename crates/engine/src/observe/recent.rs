//! What a run has seen of the nodes and has not disturbed since, so that it need not look again.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use hullwright_model::{Machine, Role};
use hullwright_planner::{Observed, Op, Probed, Step};

/// Nodes also change without us.
const SHELF_LIFE: Duration = Duration::from_secs(30);

pub struct Recent {
    nodes: BTreeMap<String, (Machine, Probed)>,
    /// When the oldest of these was seen.
    pub since: Instant,
}

impl Recent {
    pub fn of(observed: Observed, since: Instant) -> Self {
        let Observed { inventory, mut hosts, .. } = observed;
        let seen = |machine: Machine| {
            let host = hosts.remove(&machine.name)?.ok().filter(|it| it.whole().is_ok())?;
            Some((machine.name.clone(), (machine, host)))
        };
        let control_planes = inventory.machines.iter().filter(|it| is_control_plane(it)).count();
        let nodes: BTreeMap<_, _> = inventory.machines.into_iter().filter_map(seen).collect();
        // One that was not seen may yet come back, and change what the others show.
        let answered = nodes.values().filter(|(machine, _)| is_control_plane(machine)).count();
        if answered == control_planes { Self { nodes, since } } else { Self::nothing() }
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

    /// Without the nodes that these steps may have changed.
    pub fn after(mut self, steps: &[Step]) -> Self {
        // By node, whether what was done there is sure to stay there.
        let mut touched = BTreeMap::new();
        for Step { subject, op, .. } in steps {
            let stays = match op {
                Op::SetUpNetwork(..) | Op::SaveRecord(_) | Op::AwaitRegistered => continue,
                Op::Put { .. } | Op::MergePatch { .. } | Op::Delete(_) | Op::Label(_) => continue,
                Op::CreateMachine(spec, _) if spec.role == Role::ControlPlane => {
                    return Self::nothing();
                }
                Op::Job { job, .. } => job.spares_workers(),
                Op::RollOut(_) if !op.is_gated_rollout() => true,
                Op::CreateMachine(..) | Op::AwaitApi => false,
                other if other.brings_software() => true,
                _ => return Self::nothing(),
            };
            *touched.entry(subject).or_insert(true) &= stays;
        }
        let control_planes = self.nodes.values().map(|it| &it.0).filter(|it| is_control_plane(it));
        let on_control_planes = Vec::from_iter(control_planes.flat_map(|it| touched.get(&it.name)));
        // What is done on a control plane may reach any node, as enabling MicroK8s's DNS does.
        let reaches_all = on_control_planes.contains(&&false);
        self.nodes.retain(|name, (machine, _)| {
            !touched.contains_key(name)
                && (on_control_planes.is_empty() || !is_control_plane(machine))
        });
        let is_spent = reaches_all || self.is_empty() || self.since.elapsed() > SHELF_LIFE;
        if is_spent { Self::nothing() } else { self }
    }

    /// None also if the machine is no longer the one that was seen.
    pub fn take(&mut self, machine: &Machine) -> Option<Probed> {
        self.nodes.remove(&machine.name).filter(|(seen, _)| seen == machine).map(|(_, facts)| facts)
    }
}

fn is_control_plane(machine: &Machine) -> bool {
    machine.role == Role::ControlPlane
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use hullwright_model::{Power, Script};
    use hullwright_planner::Job;

    use super::*;

    fn machine(name: &str) -> Machine {
        let role = if name.starts_with("master") { Role::ControlPlane } else { Role::Worker };
        let (id, pool, address) = (name.into(), "pool".into(), Ipv4Addr::LOCALHOST);
        Machine { id, name: name.into(), pool, role, address, power: Power::On }
    }

    fn all_seen(since: Instant) -> Recent {
        let names = ["master-1", "master-2", "worker-1", "worker-2"];
        let seen = |name: &str| (name.into(), (machine(name), Probed::silent(name, "")));
        Recent { nodes: names.map(seen).into(), since }
    }

    fn left_after(subject: &str, op: Op) -> Vec<String> {
        let step = Step {
            subject: subject.into(),
            targets: vec![],
            title: String::new(),
            op,
            impacts: vec![],
            after: vec![],
        };
        all_seen(Instant::now()).after(&[step]).nodes.into_keys().collect()
    }

    #[test]
    fn a_step_outdates_all_that_it_can_reach() {
        let job = || Op::job(Job::Keys, Script::new());
        assert_eq!(left_after("worker-1", Op::AwaitRegistered).len(), 4);
        assert_eq!(left_after("worker-1", job()), ["master-1", "master-2", "worker-2"]);
        assert_eq!(left_after("master-2", job()), ["worker-1", "worker-2"]);
        assert_eq!(left_after("master-2", Op::job(Job::InstallAddon, Script::new())), [""; 0]);
        assert_eq!(left_after("worker-1", Op::Drain), [""; 0]);
    }

    #[test]
    fn so_do_time_and_a_change_of_machine() {
        assert!(all_seen(Instant::now() - SHELF_LIFE * 2).after(&[]).is_empty());
        let mut recent = all_seen(Instant::now());
        assert!(recent.take(&machine("worker-1")).is_some());
        assert!(recent.take(&Machine { id: "new".into(), ..machine("worker-2") }).is_none());
    }
}
