//! Stand-ins for the clouds, and real nodes for the machines in them. See docs/cloud-tests.md.

mod account;
mod cloud_init;
mod network;
mod nodes;
mod rules;
mod simulation;
mod world;

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

pub use account::{Account, Call, Conditions, Fault, Resource, Strike, python_program};
use network::Network;
use nodes::Nodes;
pub use rules::{INSIDE_ADDRESS, USER_ADDRESS};
use serde_json::json;
pub use simulation::Simulation;
pub use world::{Balancer, Listener, Machine, Rule, World};

use crate::{Lab, Ran};

/// A grown account whose machines are bare local nodes, and a user with its credentials.
///
/// It is a [`Lab`] too, whose programs run at [`USER_ADDRESS`] in a network that leads nowhere but
/// to the stand-in and to the machines' public addresses.
pub struct Cloud {
    shared: Arc<Shared>,
    keepers: Vec<JoinHandle<()>>,
    lab: Lab,
}

struct Shared {
    account: Account,
    sabotage: Mutex<fn(&mut World)>,
    is_over: AtomicBool,
}

impl Shared {
    fn world(&self) -> World {
        let mut world = self.account.order("GET", "/world", json!({}));
        self.sabotage.lock().expect("the sabotage")(&mut world);
        world
    }

    fn follow(&self, mut keep_up: impl FnMut(&World)) {
        while !self.is_over.load(Ordering::Relaxed) {
            keep_up(&self.world());
            std::thread::sleep(Duration::from_millis(250));
        }
    }
}

impl Deref for Cloud {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.lab
    }
}

impl Cloud {
    /// `policies` are as for [`Account::aws`].
    pub fn aws(lab: Lab, policies: &[&str]) -> Self {
        Self::new(lab, "aws", policies)
    }

    pub fn azure(lab: Lab) -> Self {
        Self::new(lab, "azure", &[])
    }

    fn new(mut lab: Lab, provider: &'static str, policies: &[&str]) -> Self {
        lab.move_to_own_network(None);
        let (mut nodes, network) = (Nodes::of(&lab), Network::of(&lab));
        let account =
            Account::start(provider, policies, lab.inside(python_program("python"))).grown();
        lab.env = account.env.clone();
        let shared =
            Arc::new(Shared { account, sabotage: Mutex::new(|_| ()), is_over: false.into() });
        // Two threads, so that no firewall waits for a machine to boot or to shut down.
        let (one, other) = (shared.clone(), shared.clone());
        let keepers = vec![
            std::thread::spawn(move || one.follow(|world| nodes.keep_up(world, &one.account))),
            std::thread::spawn(move || {
                let mut network = network.enter();
                other.follow(|world| network.keep_up(world));
            }),
        ];
        Self { shared, keepers, lab }
    }

    /// With the limits of an account that has never been used.
    pub fn in_new_account(self) -> Self {
        self.account().seed(json!({"what": "new-account"}));
        self
    }

    pub fn account(&self) -> &Account {
        &self.shared.account
    }

    pub fn world(&self) -> World {
        self.shared.world()
    }

    /// On AWS, serves the API with the rights of each machine's role, and the metadata service
    /// that hands those out, at [`INSIDE_ADDRESS`].
    pub fn serve_machines(&self) {
        let address = format!("{INSIDE_ADDRESS}/32");
        Ran::of(self.inside("ip").args(["address", "add", &address, "dev", "lo"])).exits(0);
        let endpoint = &self.account().endpoint;
        let order = json!({"what": "inside", "address": INSIDE_ADDRESS, "endpoint": endpoint});
        self.account().seed(order);
    }

    /// From now on, the nodes live in a world that differs in this way from what the account holds.
    pub fn sabotage(&self, change: fn(&mut World)) {
        *self.shared.sabotage.lock().expect("the sabotage") = change;
    }

    /// The names of the nodes that stand for machines, whether on or off.
    pub fn nodes(&self) -> Vec<String> {
        use hullwright_providers::Provider;
        let machines = self.with_provider(async |local| local.observe().await).machines;
        machines.into_iter().map(|machine| machine.name).collect()
    }
}

impl Drop for Cloud {
    fn drop(&mut self) {
        self.shared.is_over.store(true, Ordering::Relaxed);
        let failures = self.keepers.drain(..).filter_map(|keeper| keeper.join().err()).count();
        assert!(failures == 0 || std::thread::panicking(), "the harness itself failed");
    }
}
