//! The `routes` network: a bridge on each node, and a route to each other node's pods.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use serde_json::json;

use crate::plan::{Action, Draft, Fate, Scene, Stage, Target, Verb};
use crate::setup::{BootTask, Setup};
use crate::shell::Script;

/// Marks our routes, so that no other is ever removed. iproute2 gives this number no name.
pub const PROTOCOL: &str = "104";
pub const CNI_CONFIG: &str = "/etc/cni/net.d/10-hullwright.conflist";

pub fn target() -> Target {
    Target::new("network", "routes")
}

pub fn plan(scene: &Scene<'_>, draft: &mut Draft) {
    if !scene.has_data {
        let range = scene.cluster.network.pod_cidr;
        draft.change(Verb::Create, target(), format!("pod range {range}"));
    } else if draft.changes_membership() {
        draft.change(Verb::Update, target(), "each node's routes follow the set of nodes");
    }

    let ranges: Vec<(&str, Ipv4Net, Ipv4Addr)> = scene
        .members
        .iter()
        .filter_map(|member| {
            Some((member.name(), member.object?.pod_range()?, member.machine?.address))
        })
        .collect();
    let membership_explains = draft.changes_membership();
    // `--only` does not apply: a node is of no use until all the others can reach its pods.
    for member in scene.members.iter().filter(|member| member.fate == Fate::Stays) {
        let Some((host, own)) = member.host.zip(member.object.and_then(|node| node.pod_range()))
        else {
            continue;
        };
        let wanted: BTreeSet<String> = ranges
            .iter()
            .filter(|(name, ..)| *name != member.name())
            .map(|(_, range, address)| format!("{range} via {address}"))
            .collect();
        let running: BTreeSet<String> = host
            .section("routes")
            .lines()
            .map(|line| line.split(' ').take(3).collect::<Vec<_>>().join(" "))
            .collect();
        let lapsed = if running != wanted {
            Some("its routes to other nodes' pods are wrong")
        } else {
            (!host.section("nat").contains("masquerade")).then_some("its pods' NAT rule is gone")
        };

        let mut script = Script::new();
        script
            .set("protocol", PROTOCOL)
            .set("pods", &scene.cluster.network.pod_cidr.to_string())
            .set("gateway", &gateway(own))
            .set("routes", &Vec::from_iter(wanted).join("\n"))
            .text(include_str!("routes.sh"));
        let mut setup = Setup::new(host);
        setup.boot_task(&BootTask {
            name: "routes",
            description: "Routes to the pods of other Kubernetes nodes",
            script: &script,
            // networkd drops the routes of others when it restarts.
            ordering: "Wants=network-online.target\nAfter=network-online.target nftables.service systemd-networkd.service\n\
                       PartOf=nftables.service systemd-networkd.service",
            lapsed,
        });
        // Last, as this is what makes the node Ready.
        if !scene.is_adopted(member) {
            setup.file(CNI_CONFIG, &cni_config(own));
        }
        if setup.script.is_empty() {
            continue;
        }
        if scene.is_adopted(member) && !host.lists("enabled", "hullwright-routes.service") {
            setup.reasons[0] = "nothing of ours brings its routes back at boot".into();
        }
        if !membership_explains {
            draft.change(
                Verb::Update,
                target(),
                format!("{}: {}", member.name(), setup.reasons[0]),
            );
        }
        draft.step(
            Stage::Addons,
            member.name(),
            "set up the pod network",
            Action::job("routes", setup.script),
            &[],
        );
    }
}

fn gateway(range: Ipv4Net) -> String {
    format!("{}/{}", Ipv4Addr::from_bits(range.network().to_bits() + 1), range.prefix_len())
}

fn cni_config(range: Ipv4Net) -> String {
    let config = json!({
        "cniVersion": "1.0.0",
        "name": "hullwright",
        "plugins": [
            {
                "type": "bridge",
                "bridge": "cni0",
                "isDefaultGateway": true,
                "hairpinMode": true,
                // Leases under /run end with the boot, so a power cut leaks no address.
                "ipam": {"type": "host-local", "dataDir": "/run/cni-leases", "ranges": [[{"subnet": range}]]},
            },
            {"type": "portmap", "capabilities": {"portMappings": true}},
        ],
    });
    format!("{config:#}\n")
}
