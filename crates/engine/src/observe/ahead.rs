//! Looks at each worker as soon as a stage has done with it, while the other nodes still work.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Instant;

use hullwright_model::{Machine, Role};
use hullwright_planner::{Approved, Probed, Step};
use tokio::task::JoinHandle;

use super::Observation;
use super::recent::{reach, touched_by};

/// It gives nothing unless the node was idle and could be read whole.
pub struct LookUnderWay {
    pub machine: Machine,
    pub started: Instant,
    pub facts: JoinHandle<Option<Probed>>,
}

pub struct LooksAhead<'a> {
    seen: &'a Observation,
    /// By worker, how many steps have yet to touch it.
    steps_left: RefCell<BTreeMap<&'a str, (&'a Machine, usize)>>,
    looks: RefCell<Vec<LookUnderWay>>,
}

impl<'a> LooksAhead<'a> {
    /// There are none if the next plan could not go by them.
    pub fn during(stage: &'a Approved, seen: &'a Observation) -> Self {
        let machines = &seen.inventory.machines;
        let touched = reach(stage.steps(), machines).filter(|_| stage.is_harmless);
        let count = |machine: &'a Machine| {
            Some((machine.name.as_str(), (machine, *touched.as_ref()?.get(machine.name.as_str())?)))
        };
        let workers = machines.iter().filter(|machine| machine.role == Role::Worker);
        let steps_left = RefCell::new(workers.filter_map(count).collect());
        Self { seen, steps_left, looks: RefCell::default() }
    }

    pub fn after(&self, step: &Step) {
        let mut steps_left = self.steps_left.borrow_mut();
        for name in touched_by(step) {
            let Some((machine, left)) = steps_left.get_mut(name) else { continue };
            *left -= 1;
            if *left == 0 {
                self.start(machine);
            }
        }
    }

    pub fn into_looks(self) -> Vec<LookUnderWay> {
        self.looks.into_inner()
    }

    fn start(&self, machine: &Machine) {
        let (observer, name) = (self.seen.observer.clone(), machine.name.clone());
        let facts = tokio::spawn(async move {
            let host = observer.prober().probe(&name).await.ok()?;
            (host.whole().is_ok() && host.busy().is_empty()).then_some(host)
        });
        let (machine, started) = (machine.clone(), Instant::now());
        self.looks.borrow_mut().push(LookUnderWay { machine, started, facts });
    }
}
