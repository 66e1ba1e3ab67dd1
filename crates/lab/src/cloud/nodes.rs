//! A local node for each machine, which is on when the machine is.

use std::collections::BTreeMap;
use std::fs;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use hullwright_model::{MachineSpec, Role};
use hullwright_providers::Provider;
use hullwright_providers::local::Local;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::cloud_init::{CONSOLE, CloudInit};
use super::{Account, Machine, World};
use crate::{Lab, StandIn, runtime};

pub struct Nodes {
    local: Local,
    runtime: Runtime,
    /// The local provider's.
    folder: PathBuf,
    cloud_init: CloudInit,
    stand_in: Option<StandIn>,
    /// By the machine's id.
    nodes: BTreeMap<String, Node>,
}

struct Node {
    name: String,
    is_on: bool,
    console: String,
}

impl Nodes {
    pub fn of(lab: &Lab) -> Self {
        let folder = PathBuf::from("/var/lib/hullwright/clusters").join(&lab.site);
        let (cloud_init, stand_in, nodes) = (CloudInit::built(), lab.stand_in, BTreeMap::new());
        Self { local: lab.provider(), runtime: runtime(), folder, cloud_init, stand_in, nodes }
    }

    pub fn keep_up(&mut self, world: &World, account: &Account) {
        // First, as a new machine may have the name or the address of an old one.
        let is_gone = |id: &String, _: &mut Node| !world.machines.iter().any(|it| it.id == *id);
        for (_, node) in self.nodes.extract_if(.., is_gone) {
            self.runtime.block_on(self.local.destroy(&node.name)).expect("a node to go");
        }
        for machine in &world.machines {
            if !self.nodes.contains_key(&machine.id) {
                let node = self.create(machine);
                self.nodes.insert(machine.id.clone(), node);
            }
            let node = self.nodes.get_mut(&machine.id).expect("a node");
            if node.is_on != machine.running {
                let switch = match machine.running {
                    true => self.local.start(&node.name),
                    false => self.local.stop(&node.name),
                };
                self.runtime.block_on(switch).expect("a node's power");
                node.is_on = machine.running;
            }
            let console =
                self.folder.join("machines").join(&node.name).join("changes").join(CONSOLE);
            let console = fs::read_to_string(console).unwrap_or_default();
            if console != node.console {
                account.set_console(&machine.id, &console);
                node.console = console;
            }
        }
    }

    /// Leaves it off.
    fn create(&self, machine: &Machine) -> Node {
        // The provider hands out the address after the last.
        let path = self.folder.join("site.json");
        let mut site: Value =
            serde_json::from_slice(&fs::read(&path).expect("the site")).expect("JSON");
        site["subnet"] = json!(machine.network);
        site["lastAddress"] = json!(Ipv4Addr::from_bits(machine.private_address.to_bits() - 1));
        let draft = self.folder.join("site.json.lab");
        fs::copy(&path, &draft)
            .and_then(|_| fs::write(&draft, site.to_string()))
            .and_then(|()| fs::rename(&draft, &path))
            .expect("the site");

        let name = machine.name.to_lowercase();
        let spec = MachineSpec { name: name.clone(), pool: "cloud".into(), role: Role::Worker };
        let made = self.runtime.block_on(async {
            self.local.create(&spec, None, Arc::new(|_| ())).await?;
            self.local.cut_power(&name).await
        });
        made.expect("a node");
        let folder = self.folder.join("machines").join(&name);
        self.cloud_init.install(&folder, machine);
        if let Some(stand_in) = self.stand_in {
            stand_in.install_whole(&folder);
        }
        Node { name, is_on: false, console: String::new() }
    }
}
