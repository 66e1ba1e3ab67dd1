//! Power cuts that lose what was not synced.

use std::thread::sleep;
use std::time::Duration;

use hullwright_lab::{Disks, Hosts, Journal, Ran, until};
use hullwright_model::Identity;
use hullwright_model::software::Image;

use crate::shared::{VERSION, deployment, new_lab};

const NODES: [&str; 2] = ["ant", "bee"];
/// Where to cut, and how many milliseconds into that step.
const LANDMARKS: [(&str, u64); 6] = [
    ("ant: prepare the host", 300),
    ("ant: load the kube-apiserver image", 1200),
    ("ant: load the kube-scheduler image", 0),
    ("kubeadm init", 3000),
    ("kubeadm join", 1000),
    ("set up the pod network", 100),
];

/// The hosts end before their disks.
fn build(preload: Option<&str>) -> (Hosts, Disks) {
    let disks = Disks::default();
    let hosts = Hosts::on_disks(new_lab(), preload, &NODES, &disks);
    hosts.describe_hosts(&NODES[..1], &NODES[1..], &format!("version: {VERSION}"));
    (hosts, disks)
}

/// A journal that is ahead of the data leaves files that are there, and empty.
fn black_out((hosts, disks): &(Hosts, Disks)) {
    hosts.cut_power_to(disks, &NODES, Journal::Written);
    NODES.iter().for_each(|node| disks.restore_power(node));
    NODES.iter().for_each(|node| hosts.start(node));
}

pub fn a_cluster_that_was_just_built_comes_back_by_itself() {
    let site = build(Some(VERSION));
    let hosts = &site.0;
    hosts.apply();
    hosts.create(&deployment("web", &Image::Probe.reference(VERSION), 1));
    hosts.kubectl("rollout status deployment web --timeout 120s");
    black_out(&site);
    until("the API answers", || Ran::of(&mut hosts.kubectl_command("get nodes")).succeeded());
    hosts.run("verify --timeout 240s").exits(0);
    until("the pod runs", || {
        Ran::of(&mut hosts.kubectl_command("exec deploy/web -- true")).succeeded()
    });
    assert_eq!(hosts.plan(), [""; 0]);
}

/// The cuts above seldom fall where these files are on their way to the disk.
pub fn an_emptied_certificate_and_a_cut_image_are_mended() {
    let site = build(Some(VERSION));
    let (hosts, image) = (&site.0, Image::Probe.reference(VERSION));
    hosts.apply();
    let lease = |id: &str| hosts.on("bee", &format!("ctr -n k8s.io leases create --id {id} -x 1h"));
    lease("earlier");
    sleep(Duration::from_secs(1));
    let note = "/var/lib/hullwright/unflushed-image";
    hosts.on("bee", &format!("echo $(cat /proc/sys/kernel/random/boot_id) {image} >{note}"));
    lease("cut");
    hosts.on(
        "bee",
        "cd /var/lib/kubelet/pki; cp kubelet-client-current.pem kubelet-client-2020-01-01-00-00-00.pem
         : >kubelet-client-current.pem; : >kubelet-server-current.pem; sync -f .",
    );
    black_out(&site);
    until("the API answers", || Ran::of(&mut hosts.kubectl_command("get nodes")).succeeded());
    sleep(Duration::from_secs(1));
    lease("under-way");
    assert!(hosts.apply().contains(&"update node bee".into()));
    let leases = hosts
        .on("bee", "ctr -n k8s.io leases list -q | grep -x 'earlier\\|cut\\|under-way' | sort");
    assert_eq!(Vec::from_iter(leases.lines()), ["earlier", "under-way"]);
    hosts.on("bee", &format!("test ! -e {note}"));
    assert_eq!(hosts.plan(), [""; 0]);
}

pub fn kubeadms_emptied_files_stop_no_start_and_no_join() {
    let (hosts, _disks) = &build(Some(VERSION));
    let empty =
        |node, paths: &str| hosts.on(node, &format!("cd /etc/kubernetes; truncate -s 0 {paths}"));
    let mut run = hosts.start_until("apply -y", "ant: prepare the host");
    until("it is claimed", || hosts.try_on("ant", &format!("test -s {}", Identity::PATH)));
    run.kill().and_then(|()| run.wait()).unwrap();
    hosts.on("ant", "mkdir -p /etc/kubernetes/pki /etc/kubernetes/manifests");
    empty(
        "ant",
        "pki/sa.key pki/sa.pub pki/ca.crt pki/ca.key super-admin.conf manifests/etcd.yaml",
    );
    hosts.apply();

    hosts.on("bee", "systemctl stop kubelet; echo token >/etc/kubernetes/bootstrap-kubelet.conf");
    hosts.kubectl("delete node bee");
    empty(
        "bee",
        "kubelet.conf pki/ca.crt /var/lib/kubelet/config.yaml /var/lib/kubelet/kubeadm-flags.env",
    );
    hosts.apply();
    assert_eq!(hosts.ready_nodes(), NODES);
}

pub fn a_build_is_finished_though_it_is_cut_in_every_stage() {
    let site = build(None);
    let hosts = &site.0;
    let original = || hosts.on("ant", "cat /etc/containerd/config.toml");
    let before = original();
    for (landmark, delay) in LANDMARKS {
        let mut run = hosts.start_until("apply -y", landmark);
        sleep(Duration::from_millis(delay));
        black_out(&site);
        run.kill().and_then(|()| run.wait()).unwrap();
    }
    hosts.apply();
    assert_eq!(hosts.ready_nodes(), NODES);
    assert_eq!(hosts.plan(), [""; 0]);
    hosts.run("delete -y").exits(0);
    assert_eq!(original(), before);
}
