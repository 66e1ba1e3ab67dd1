//! What `doctor` says a reboot will break, a reboot does break.

use hullwright_lab::{Lab, Ran, until};
use hullwright_model::software::Image;

use crate::diagnoses::{becomes_healthy, names, problems};
use crate::shared::{VERSION, boot_id, with_cluster};

fn reboot(lab: &Lab, nodes: &[&str]) {
    let before: Vec<_> = nodes.iter().map(|node| boot_id(lab, node)).collect();
    // Past logind, or the kubelet would end for good the pods that have no controller.
    let reboot = "systemctl --no-block start reboot.target";
    nodes.iter().for_each(|node| _ = lab.run(&format!("ssh {node} -- {reboot}")));
    for (node, before) in nodes.iter().zip(before) {
        let boot =
            || lab.run(&format!("ssh {node} -- cat /proc/sys/kernel/random/boot_id")).succeeded();
        until("it has rebooted", || {
            boot().and_then(|now| if now.trim() == before { Err(now) } else { Ok(()) })
        });
    }
}

/// Plants the fault on worker-2, and first on worker-1 too if `--fix` can cure it there. Both
/// then reboot, and `is_broken` must find worker-2 alone broken. It is replaced afterwards.
fn comes_true(lab: &Lab, rule: &str, plant: &str, curable: bool, is_broken: fn(&Lab)) {
    if curable {
        lab.ssh("worker-1", plant);
        lab.run("doctor --fix -y").exits(0).says(rule);
    }
    lab.ssh("worker-2", plant);
    let report = names(lab, &format!("{rule} on worker-2"), false);
    assert_eq!(
        (problems(&report).len(), report["findings"][0]["severity"].as_str()),
        (1, Some("warning")),
        "{report:#}"
    );
    lab.run("verify").exits(0);

    reboot(lab, &["worker-1", "worker-2"]);
    is_broken(lab);
    // This ends with `verify`, which worker-1 passes as it is.
    lab.run("replace worker-2 -y --allow-data-loss").exits(0);
    becomes_healthy(lab);
}

fn stays_down(rule: &str, plant: &str, curable: bool) {
    with_cluster(|lab| {
        comes_true(lab, rule, plant, curable, |lab| {
            let checks = lab.run("verify --timeout 25s -o json").exits(1).json()["checks"].clone();
            assert!(
                checks[0]["detail"].as_str().unwrap().contains("worker-2 is not Ready"),
                "{checks:#}"
            );
        });
    });
}

/// Whether a pod reaches a Service whose one pod is on the same node.
fn reaches_its_neighbour(lab: &Lab, node: &str) -> Result<String, String> {
    let address =
        lab.kubectl(&format!("get service server-{node} -o jsonpath={{.spec.clusterIP}}"));
    let fetch = format!("exec client-{node} -- timeout 2 nc -w 1 {address} 80");
    Ran::of(&mut lab.kubectl_command(&fetch)).succeeded()
}

pub fn a_sysctl_file_that_is_read_later() {
    with_cluster(|lab| {
        let image = Image::Probe.reference(VERSION);
        for node in ["worker-1", "worker-2"] {
            let placed = format!(
                r#"--image {image} --overrides={{"spec":{{"nodeName":"{node}","terminationGracePeriodSeconds":0}}}}"#
            );
            lab.kubectl(&format!("run server-{node} {placed} --port 80 --expose -- httpd -f"));
            lab.kubectl(&format!("run client-{node} {placed} -- sleep 1000000"));
        }
        for node in ["worker-1", "worker-2"] {
            until("the Service works", || reaches_its_neighbour(lab, node));
        }
        let plant = "echo net.bridge.bridge-nf-call-iptables=0 >/etc/sysctl.d/zzz-hardening.conf";
        comes_true(lab, "sysctl-not-persistent", plant, true, |lab| {
            until("the cured node works", || reaches_its_neighbour(lab, "worker-1"));
            // Its pods are up and can reach each other by address; only the Service is broken.
            until("its pods are up", || {
                let address = lab.kubectl("get pod server-worker-2 -o jsonpath={.status.podIP}");
                Ran::of(&mut lab.kubectl_command(&format!(
                    "exec client-worker-2 -- timeout 2 nc -w 1 {address} 80"
                )))
                .succeeded()
            });
            for _ in 0..4 {
                assert!(reaches_its_neighbour(lab, "worker-2").is_err());
            }
            // Its pod goes with the node, and doctor would name a Service that selects nothing.
            lab.kubectl("delete service server-worker-2");
        });
        lab.kubectl("delete pods -l run");
        lab.kubectl("delete service server-worker-1");
    });
}

pub fn a_disabled_kubelet() {
    stays_down("kubelet-not-enabled", "systemctl disable kubelet", true);
}

pub fn a_disabled_runtime() {
    stays_down("runtime-not-enabled", "systemctl disable containerd", true);
}

pub fn another_host_name_on_disk() {
    stays_down("hostname-changes-on-reboot", "echo renamed >/etc/hostname", true);
}

pub fn a_config_that_has_not_been_loaded() {
    stays_down(
        "config-not-loaded",
        "sleep 4; echo KUBELET_EXTRA_ARGS=--max-pods=many >/etc/default/kubelet",
        false,
    );
}

pub fn state_in_memory() {
    let plant = "mv /etc/kubernetes /root; mkdir /etc/kubernetes; mount -t tmpfs none /etc/kubernetes; mv /root/kubernetes/* /etc/kubernetes";
    stays_down("state-on-temporary-disk", plant, false);
}

pub fn a_mount_that_is_not_in_fstab() {
    let plant = "mv /etc/kubernetes /srv; mkdir /etc/kubernetes; mount --bind /srv/kubernetes /etc/kubernetes";
    stays_down("mount-not-persistent", plant, false);
}
