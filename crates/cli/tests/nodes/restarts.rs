//! The cluster comes back by itself, with nothing for `apply` to change.

use std::time::Duration;

use hullwright_lab::{Lab, Ran, until, until_within};
use hullwright_providers::Provider;

use crate::shared::{NODES, boot_id, web_is_running, with_cluster};

fn survives(restart: impl FnOnce(&Lab)) {
    with_cluster(|lab| {
        let boots = NODES.map(|node| boot_id(lab, node));
        let web = lab.kubectl("get deployment web -o jsonpath={.metadata.uid}");
        restart(lab);
        assert!(NODES.iter().zip(boots).all(|(node, before)| boot_id(lab, node) != before));
        lab.run("verify").exits(0);
        assert_eq!(lab.kubectl("get deployment web -o jsonpath={.metadata.uid}"), web);
        web_is_running(lab);
        assert_eq!(lab.ready_nodes(), NODES);
        assert_eq!(lab.plan(), [""; 0]);
    });
}

pub fn each_node_reboots() {
    survives(|lab| _ = lab.run("reboot -y").exits(0));
}

pub fn apply_waits_for_a_node_that_is_coming_back() {
    with_cluster(|lab| {
        // Its kubelet starts late, so that `apply` is sure to find it silent.
        let folder = "/etc/systemd/system/kubelet.service.d";
        let late = r"[Service]\nExecStart=\nExecStart=/bin/sleep infinity\n";
        lab.ssh("worker-1", &format!("mkdir -p {folder}; printf '{late}' >{folder}/zz-late.conf"));
        lab.cut_power("worker-1");
        lab.with_provider(async |local| local.start("worker-1").await);
        let mut apply = lab.start_until("apply -y", "wait for the cluster to recover");
        lab.ssh(
            "worker-1",
            &format!(
                "rm {folder}/zz-late.conf; systemctl daemon-reload; systemctl restart kubelet"
            ),
        );
        assert!(apply.wait().unwrap().success());
    });
}

pub fn verify_follows_a_pod_whose_node_reboots() {
    with_cluster(|lab| {
        // The check is held up until the boot restores this route. The pod's first address is
        // made a high one, and a boot starts again from the lowest.
        let range = |node| lab.kubectl(&format!("get node {node} -o jsonpath={{.spec.podCIDR}}"));
        let high = range("worker-1").replace(".0/24", ".200");
        let last = "$(find /run -name last_reserved_ip.0)";
        lab.ssh(
            "worker-1",
            &format!("ip route delete {}; printf {high} >{last}", range("worker-2")),
        );
        let reboot = || _ = lab.run("ssh worker-1 -- systemctl --no-block reboot");
        Ran::meddled_with(&mut lab.command(&["verify"]), "verify pod-to-pod", reboot).exits(0);
    });
}

pub fn kube_proxy_is_back_soon_after_reboots_in_a_row() {
    with_cluster(|lab| {
        for _ in 0..7 {
            let before = boot_id(lab, "worker-1");
            lab.run("ssh worker-1 -- systemctl --no-block reboot");
            until("its kubelet has reported the next boot", || {
                let boot = lab.kubectl("get node worker-1 -o jsonpath={.status.nodeInfo.bootID}");
                if boot == before { Err(boot) } else { Ok(()) }
            });
            until_within(Duration::from_secs(90), "kube-proxy runs", || {
                lab.run("ssh worker-1 -- pgrep kube-proxy").succeeded()
            });
        }
    });
}

fn stop_and_start(lab: &Lab) {
    lab.run("stop -y").exits(0);
    assert!(!lab.remains().iter().any(|remain| remain.ends_with("cmdline")));
    assert_eq!(lab.run("status -o json").exits(1).json()["healthy"], false);
    lab.run("verify").exits(1).says("the cluster is stopped");
    assert!(lab.plan().iter().all(|change| change.starts_with("restart ")));
    lab.run("start -y").exits(0);
}

pub fn the_cluster_stops_and_starts() {
    survives(stop_and_start);
}

pub fn two_nodes_lose_power_and_the_third_is_stopped() {
    survives(|lab| {
        ["master-1", "worker-1"].iter().for_each(|node| lab.cut_power(node));
        stop_and_start(lab);
    });
}

pub fn every_node_loses_power() {
    survives(|lab| {
        NODES.iter().for_each(|node| lab.cut_power(node));
        lab.run("start -y").exits(0);
    });
}
