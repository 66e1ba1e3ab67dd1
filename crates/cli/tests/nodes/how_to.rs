//! The how-tos that need no cloud. Those for clouds are run with their examples.

use std::fs;

use hullwright_lab::Hosts;

use crate::adopting;
use crate::shared::{VERSION, new_lab};

pub fn upgrade_and_recover() {
    let lab = new_lab();
    lab.describe(
        "version: 1.33\npools: [{name: master, role: control-plane}, {name: worker, role: worker}]",
    );
    lab.apply();
    lab.follow("how-to/upgrade.md", &[]);
    lab.follow("how-to/recover.md", &[]);
}

pub fn keep_a_hand_built_cluster() {
    let hosts = Hosts::preloaded(new_lab(), VERSION, &["ant", "bee"]);
    hosts.add_user("ops");
    adopting::build_by_hand(&hosts, "v1beta4", "v1beta4");
    hosts.on("bee", "systemctl disable kubelet");
    fs::remove_file(hosts.home().join("cluster.yaml")).unwrap();
    let [ant, bee] = ["ant", "bee"].map(|name| hosts.address(name).to_string());
    let name = format!("--name {}", hosts.name);
    hosts.follow(
        "how-to/reboot.md",
        &[("192.0.2.10", &ant), ("192.0.2.11", &bee), ("--name shop", &name)],
    );
}

pub fn go_to_production() {
    const NODES: [&str; 5] = ["ant", "dog", "elk", "bee", "cat"];
    let hosts = Hosts::preloaded(new_lab(), VERSION, &NODES);
    hosts.add_user("ops");
    for name in &NODES[..3] {
        hosts.install(name, &["age"]);
        hosts.on(name, "mkdir /mnt/backups");
    }
    let keygen = hosts.root_of("ant").join("usr/bin/age-keygen");
    hosts.add_tool("age-keygen", &format!(r#"exec {} "$@""#, keygen.display()));
    let [control_planes, workers] = [&NODES[..3], &NODES[3..]].map(|names| hosts.list(names));
    hosts.follow(
        "how-to/production.md",
        &[
            ("192.0.2.100", &hosts.virtual_ip().to_string()),
            ("[192.0.2.11, 192.0.2.12, 192.0.2.13]", &control_planes),
            ("[192.0.2.21, 192.0.2.22]", &workers),
            ("protect: true", "protect: true\nsoftware: {source: bundle}"),
        ],
    );
}
