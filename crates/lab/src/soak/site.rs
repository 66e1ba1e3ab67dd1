//! The machines that a seed is played on.

use std::ops::Deref;
use std::path::Path;

use serde_json::json;

use super::draw::Shape;
use super::wanted::Wanted;
use crate::{Disks, Hosts, Journal, Lab};

pub const CONTROL_PLANES: [&str; 3] = ["master-1", "master-2", "master-3"];
const WORKERS: [&str; 3] = ["worker-1", "worker-2", "worker-3"];
/// In place of five minutes, so that a partition can outlast it often.
const EVICTION_SECONDS: &str = "20";

pub enum Site {
    Local(Lab),
    /// The hosts end before their disks.
    Hosts(Hosts, Disks),
}

impl Deref for Site {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        match self {
            Self::Local(lab) => lab,
            Self::Hosts(hosts, _) => hosts,
        }
    }
}

impl Site {
    pub fn new(program: &Path, shape: Shape, wanted: &Wanted) -> Self {
        let lab = Lab::new(program);
        if shape == Shape::Local {
            return Self::Local(lab);
        }
        let (disks, names) = (Disks::default(), [CONTROL_PLANES, WORKERS].concat());
        Self::Hosts(Hosts::on_disks(lab, Some(wanted.version()), &names, &disks), disks)
    }

    pub fn control_planes(&self) -> u32 {
        match self {
            Self::Local(_) => 1,
            Self::Hosts(..) => CONTROL_PLANES.len() as u32,
        }
    }

    pub fn describe(&self, wanted: &Wanted) {
        let Self::Hosts(hosts, _) = self else { return Lab::describe(self, &wanted.fields(1)) };
        let listed = |names: &[&str]| json!({"hosts": Vec::from_iter(names.iter().map(|name| hosts.address(name)))});
        let pools = [listed(&CONTROL_PLANES), listed(&WORKERS[..wanted.workers as usize])];
        let api = json!({
            "virtualIp": hosts.virtual_ip(),
            "args": {"apiServer": {"default-unreachable-toleration-seconds": EVICTION_SECONDS}},
        });
        hosts.describe(&format!(
            "provider: {{ssh: {{}}}}\nsoftware: {{source: bundle}}\nnetwork: {{plugin: routes}}\n\
             api: {api}\n{}",
            wanted.fields_with(pools)
        ));
    }

    /// `local` must itself spare the worker with data, which a lower count would take first.
    pub fn keeper(&self, wanted: &Wanted) -> String {
        match self {
            Self::Local(_) => format!("worker-{}", wanted.workers),
            Self::Hosts(..) => WORKERS[0].into(),
        }
    }

    /// Someone else who may log in, with the same file and no state.
    pub fn teammate(&self) -> Option<Lab> {
        let Self::Hosts(hosts, disks) = self else { return None };
        let teammate = hosts.teammate();
        for name in hosts.names() {
            hosts.authorize(&name, "root", &teammate.public_key());
            disks.sync(&name);
        }
        Some(teammate)
    }

    pub fn disks(&self) -> &Disks {
        let Self::Hosts(_, disks) = self else { unreachable!("not drawn for local nodes") };
        disks
    }

    /// All at the same moment. Gives those that were on.
    pub fn cut_power(&self, nodes: &[String], journal: Journal) -> Vec<String> {
        let mut nodes = Vec::from_iter(nodes.iter().filter(|node| self.is_on(node)).cloned());
        match self {
            Self::Hosts(hosts, disks) => hosts.cut_power_to(disks, &nodes, journal),
            // `apply` may be removing it.
            Self::Local(lab) => nodes
                .retain(|node| lab.with_provider(async |it| Ok(it.cut_power(node).await.is_ok()))),
        }
        nodes
    }

    /// A local node is left for `apply` to start.
    pub fn restore_power(&self, off: &[String], full: Option<&str>) {
        let Self::Hosts(hosts, disks) = self else { return };
        off.iter().for_each(|node| disks.restore_power(node));
        full.iter().for_each(|node| disks.make_room(node));
        std::thread::scope(|scope| off.iter().for_each(|it| drop(scope.spawn(|| hosts.start(it)))));
    }
}
