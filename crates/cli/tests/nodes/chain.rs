//! One cluster on the user's own hosts, which passes from one scenario to the next: it is
//! upgraded, its certificates expire, it grows to three control planes, loses one, and is restored
//! onto a new machine. A scenario that runs alone, or after a failure, builds what it starts from.

use std::fs;
use std::sync::{Mutex, PoisonError};

use hullwright_lab::Hosts;

use crate::shared::{VERSION, new_lab};

pub const WORKERS: [&str; 2] = ["bee", "cat"];

type Link = (Hosts, &'static [&'static str]);

static PASSED_ON: Mutex<Option<Link>> = Mutex::new(None);

pub fn take() -> Option<Link> {
    PASSED_ON.lock().unwrap_or_else(PoisonError::into_inner).take()
}

/// The cluster is sound, runs [`VERSION`], and has these control planes.
pub fn pass_on(hosts: Hosts, control_planes: &'static [&'static str]) {
    *PASSED_ON.lock().unwrap_or_else(PoisonError::into_inner) = Some((hosts, control_planes));
}

/// Its kubeconfig of this moment is in the user's home folder, as `kept`.
pub fn take_or_build(control_planes: &[&str]) -> Hosts {
    let passed_on = take().filter(|(_, found)| *found == control_planes);
    let hosts = passed_on.map_or_else(|| build(VERSION, control_planes), |(hosts, _)| hosts);
    let kubeconfig = fs::read_to_string(hosts.state_folder().join("kubeconfig")).unwrap();
    assert!(kubeconfig.contains(&format!("https://{}:6443", hosts.virtual_ip())));
    fs::write(hosts.home().join("kept"), kubeconfig).unwrap();
    hosts
}

pub fn build(version: &str, control_planes: &[&str]) -> Hosts {
    let hosts = Hosts::preloaded(new_lab(), version, &[control_planes, &WORKERS].concat());
    describe(&hosts, version, control_planes);
    hosts.apply();
    hosts
}

pub fn describe(hosts: &Hosts, version: &str, control_planes: &[&str]) {
    let api = format!("api: {{virtualIp: {}}}", hosts.virtual_ip());
    let fields = format!("id: long-lived\nversion: {version}\n{api}");
    hosts.describe_hosts(control_planes, &WORKERS, &fields);
}
