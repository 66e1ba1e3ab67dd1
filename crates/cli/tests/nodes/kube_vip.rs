//! Upstream's own kube-vip, in front of three control planes.

use std::net::Ipv4Addr;

use hullwright_lab::{Hosts, Mirrors, until};

use crate::mirrored::{self, ask};
use crate::networks::upstream_copies;
use crate::shared::{VERSION, new_lab};

const CONTROL_PLANES: [&str; 3] = ["ant", "bee", "cat"];

fn holders(hosts: &Hosts, ip: Ipv4Addr, among: &[&'static str]) -> Vec<&'static str> {
    let holds = |node: &&str| !hosts.on(node, &format!("ip -o address show to {ip}/32")).is_empty();
    among.iter().copied().filter(holds).collect()
}

/// Waits until just one has the address, and the user's kubeconfig works through it.
#[track_caller]
fn holder(hosts: &Hosts, ip: Ipv4Addr, among: &[&'static str]) -> &'static str {
    ask(hosts, "get configmap kept");
    until("one control plane has the address", || match holders(hosts, ip, among)[..] {
        [holder] => Ok(holder),
        ref found => Err(format!("{found:?} have it")),
    })
}

/// The cgroup of its process, which is named after its container.
#[track_caller]
fn container(hosts: &Hosts, node: &str) -> String {
    let look = "pid=$(pgrep -x kube-vip); cat /proc/$pid/cgroup";
    until(&format!("kube-vip runs on {node}"), || hosts.try_on(node, look))
}

pub fn the_address_outlives_its_holder_and_a_renewal_and_leaves_a_removed_one() {
    let hosts = Hosts::bare(new_lab(), &CONTROL_PLANES);
    let mut mirrors = Mirrors::serve(&hosts);
    mirrors.add_kube_vip();
    mirrors.add_flannel(&upstream_copies());
    let software = mirrored::software(&mut mirrors, &[VERSION]);
    let ip = hosts.virtual_ip();
    let fields = format!("version: {VERSION}\nnetwork: {{}}\napi: {{virtualIp: {ip}}}\n{software}");
    hosts.describe_hosts(&CONTROL_PLANES, &[], &fields);
    hosts.apply();
    assert_eq!(hosts.kubectl("config view -o jsonpath={..server}"), format!("https://{ip}:6443"));
    hosts.kubectl("create configmap kept");
    assert_eq!(hosts.plan(), [""; 0]);
    let others = |than: &str| Vec::from_iter(CONTROL_PLANES.into_iter().filter(|it| *it != than));

    let first = holder(&hosts, ip, &CONTROL_PLANES);
    hosts.cut_power(first);
    holder(&hosts, ip, &others(first));
    hosts.start(first);
    until("the cluster is healthy", || hosts.run("status").succeeded());
    holder(&hosts, ip, &CONTROL_PLANES);

    // It reads its certificate only as it starts.
    let before = CONTROL_PLANES.map(|node| (node, container(&hosts, node)));
    hosts.run("renew-certs -y").exits(0);
    for (node, former) in before {
        assert_ne!(container(&hosts, node), former, "on {node}");
    }

    let survivor = others(holder(&hosts, ip, &CONTROL_PLANES))[0];
    hosts.describe_hosts(&[survivor], &[], &fields);
    hosts.apply();
    assert_eq!(holders(&hosts, ip, &others(survivor)), [""; 0]);
    assert_eq!(holder(&hosts, ip, &CONTROL_PLANES), survivor);
    assert_eq!(hosts.plan(), [""; 0]);

    hosts.run("delete -y").exits(0);
    assert_eq!(holders(&hosts, ip, &CONTROL_PLANES), [""; 0]);
}
