//! Clusters on machines that the user already has.

use std::fs;

use hullwright_lab::{Hosts, Ran, changes};
use serde_json::json;

use crate::shared::new_lab;

/// The places where setting a host up leaves something.
pub const TRACES: &str = "find /etc/hullwright /var/lib/hullwright /etc/kubernetes /etc/cni/net.d \
    /etc/sysctl.d /etc/systemd/system /etc/containerd /etc/hosts /usr/local/bin /home/ops/.ssh \
    -type f -exec sha256sum {} + 2>/dev/null | sort; ip route; pgrep -c '^(kube|etcd|catatonit)' || true";

fn lifeline(hosts: &Hosts, name: &str) -> String {
    hosts.on(name, "pgrep -l '^(kubelet|containerd|etcd|kube-.*)$'")
}

pub fn a_team_runs_a_cluster_through_a_bastion_and_gives_the_hosts_back() {
    let hosts = Hosts::bare(new_lab(), &["ant", "bee", "cat"]);
    hosts.add_user("ops");
    let bastion = hosts.add_bastion("ops");
    let untouched = ["ant", "bee", "cat"].map(|name| hosts.on(name, TRACES));
    let teammate = hosts.teammate();
    hosts.authorize("bastion", "ops", &teammate.public_key());
    let access = format!(
        "access: {{user: ops, bastion: {bastion}, authorizedKeys: [{}]}}",
        teammate.public_key()
    );
    hosts.describe_hosts(&["ant"], &["bee"], &access);
    hosts.apply();
    assert_eq!(hosts.ready_nodes(), ["ant", "bee"]);
    assert_eq!(hosts.plan(), [""; 0]);
    assert_eq!(hosts.ssh("bee", "id -un; hostname"), "root\nbee");

    // The teammate knows one address, and has nothing but a key.
    let [ant, bee, cat] = ["ant", "bee", "cat"].map(|name| hosts.address(name));
    let way_in = format!("--host ops@{ant} --bastion {bastion}");
    let file = teammate.run(&format!("config {way_in}")).exits(0).stdout;
    assert_eq!(file, fs::read_to_string(hosts.home().join("cluster.yaml")).unwrap());
    teammate.run(&format!("kubeconfig --merge {way_in}")).exits(0);
    teammate.run(&format!("doctor {way_in}")).exits(0);
    teammate.run("list").exits(0).says(&hosts.name);
    teammate.run(&format!("status --name {}", hosts.name)).exits(0).says("is healthy");
    hosts.authorize("cat", "ops", &teammate.public_key());
    let untouched_cat = hosts.on("cat", TRACES);
    let grown = file.replace(&format!("[{bee}]"), &format!("[{bee}, {cat}]"));
    fs::write(teammate.home().join("cluster.yaml"), grown).unwrap();
    assert_eq!(teammate.apply(), ["create node cat", "update network routes"]);
    assert_eq!(teammate.ready_nodes(), ["ant", "bee", "cat"]);

    hosts.describe_hosts(&["ant"], &["cat", "bee"], &access);
    assert_eq!(hosts.plan(), [""; 0]);
    assert_eq!(hosts.ansible_ping(), ["ant", "bee", "cat"]);
    hosts.on("bee", "mkdir /root/host-keys; mv /etc/ssh/ssh_host_* /root/host-keys; ssh-keygen -A; systemctl restart ssh");
    hosts.ansible("bee -m ping").exits(4).says("Host key verification failed");
    let mut ssh = hosts.inside("ssh");
    ssh.args(["-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null"]);
    ssh.args([&format!("root@{bee}"), "cp -p /root/host-keys/* /etc/ssh; systemctl restart ssh"]);
    Ran::of(&mut ssh).exits(0);

    let others = ["ant", "cat"].map(|name| lifeline(&hosts, name));
    hosts.describe_hosts(&["ant"], &["cat"], &format!("protect: true\n{access}"));
    let file = fs::read_to_string(hosts.home().join("cluster.yaml")).unwrap();
    let source = "hostsFrom: {terraform: outputs.json}";
    let file = file
        .replace(&format!("hosts: [{ant}]"), source)
        .replace(&format!("hosts: [{cat}]"), source);
    fs::write(hosts.home().join("cluster.yaml"), &file).unwrap();
    let outputs = |workers: &[_]| {
        let outputs = json!({"master": {"value": ant}, "worker": {"value": workers}});
        fs::write(hosts.home().join("outputs.json"), outputs.to_string()).unwrap();
    };
    outputs(&[]);
    hosts.run("apply -y").exits(2).says("lists no host");
    outputs(&[cat]);
    hosts.run("apply -y --allow-data-loss").exits(1).says("bee").says("--remove-hosts");
    let removal = changes(&hosts.json("apply -y --remove-hosts"));
    let protection = format!("update record {}", hosts.name);
    assert_eq!(removal, ["remove node bee", "update network routes", &protection]);
    // The teammate has no outputs, and a state folder that still lists the host that has left.
    fs::write(teammate.home().join("cluster.yaml"), file).unwrap();
    teammate.run("plan --exit-code").exits(0).says("the hosts last applied count");
    assert_eq!(hosts.ready_nodes(), ["ant", "cat"]);
    assert_eq!(["ant", "cat"].map(|name| lifeline(&hosts, name)), others);
    assert_eq!(hosts.on("bee", TRACES), untouched[1]);

    for change in ["apply -y", "reboot -y", "delete -y", "doctor --fix -y"] {
        teammate.run(change).exits(2).says("cannot be read from outputs.json");
    }
    teammate.run(&format!("delete -y --name {}", hosts.name)).exits(1).says("protect: true");
    hosts.run("stop -y").exits(2).says("are your own");
    hosts.describe_hosts(&["ant"], &["cat"], &access);
    let declared = "role: worker, sysctls: {net.ipv4.tcp_keepalive_time: 60}, \
        files: [{path: /etc/issue, content: ours}, {path: /etc/new/token, content: secret}],";
    let file = fs::read_to_string(hosts.home().join("cluster.yaml")).unwrap();
    fs::write(hosts.home().join("cluster.yaml"), file.replace("role: worker,", declared)).unwrap();
    let settings = || {
        hosts.on("cat", "cat /etc/issue /proc/sys/net/ipv4/tcp_keepalive_time; find /etc -name new")
    };
    let own_settings = settings();
    hosts.apply();
    assert_eq!(settings().split_whitespace().collect::<String>(), "ours60/etc/new");
    // As an upgrade that failed leaves it.
    let copy = "/etc/kubernetes/tmp/kubeadm-backup-etcd-2026-01-01-00-00-00";
    hosts.on("ant", &format!("mkdir -p {copy}; cp /var/lib/etcd/member/snap/db {copy}"));
    let deleted = changes(&hosts.json("delete -y"));
    assert_eq!(deleted[..2], ["remove node cat", "remove node ant"]);
    assert_eq!(hosts.on("ant", TRACES), untouched[0]);
    assert_eq!(hosts.on("cat", TRACES), untouched_cat);
    assert_eq!(settings(), own_settings);
    hosts.run("status").exits(1).says("there is no cluster");
}
