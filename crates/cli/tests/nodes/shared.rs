//! The cluster that most tests share: a master, two workers and a Deployment called `web`.

use std::sync::{Mutex, PoisonError};

use hullwright_lab::{Lab, Ran, until};
use hullwright_model::software::Image;
use serde_json::{Value, json};

pub const VERSION: &str = "1.34.3";
pub const NODES: [&str; 3] = ["master-1", "worker-1", "worker-2"];

static SHARED: Mutex<Option<Lab>> = Mutex::new(None);

/// `HULLWRIGHT_TEST_PROGRAM` names an installed program to test in place of the one just built.
pub fn new_lab() -> Lab {
    Lab::new(
        std::env::var_os("HULLWRIGHT_TEST_PROGRAM")
            .unwrap_or(env!("CARGO_BIN_EXE_hullwright").into()),
    )
}

pub fn take() -> Option<Lab> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner).take()
}

pub fn take_or_build() -> Lab {
    take().unwrap_or_else(|| {
        let lab = new_lab();
        restore(&lab);
        lab
    })
}

/// A test that fails takes the cluster with it, so that the next starts from a sound one.
pub fn with_cluster(test: impl FnOnce(&Lab)) {
    let lab = take_or_build();
    test(&lab);
    restore(&lab);
    *SHARED.lock().unwrap_or_else(PoisonError::into_inner) = Some(lab);
}

fn restore(lab: &Lab) {
    describe(lab, "count: 2");
    until("the cluster is as it should be", || lab.run("apply -y").succeeded());
    lab.create(&deployment("web", &Image::Probe.reference(VERSION), 2));
    web_is_running(lab);
}

/// `workers` are the fields of the worker pool.
pub fn describe(lab: &Lab, workers: &str) {
    lab.describe(&format!(
        "version: 1.34\nnetwork: {{podCidr: 10.240.0.0/16}}\npools:\n\
         - {{name: master, role: control-plane, count: 1}}\n- {{name: worker, role: worker, {workers}}}"
    ));
}

/// Its pods are spread over the nodes, and can be placed anywhere that has no taint.
pub fn deployment(name: &str, image: &str, replicas: u32) -> Value {
    let labels = json!({"app": name});
    let spread = json!({
        "maxSkew": 1,
        "topologyKey": "kubernetes.io/hostname",
        "whenUnsatisfiable": "DoNotSchedule",
        "nodeTaintsPolicy": "Honor",
        "labelSelector": {"matchLabels": labels},
    });
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {
                    "terminationGracePeriodSeconds": 1,
                    "topologySpreadConstraints": [spread],
                    "containers": [{"name": "main", "image": image, "imagePullPolicy": "Never", "command": ["sleep", "1000000"]}],
                },
            },
        },
    })
}

/// Runs a command in each of its pods, as their reported state can be stale after a boot.
#[track_caller]
pub fn web_is_running(lab: &Lab) {
    // A node that shuts down leaves those behind that it has ended.
    const RUNNING: &str =
        "get pods -l app=web -o name --field-selector status.phase!=Failed,status.phase!=Succeeded";
    until("both pods of `web` run", || {
        let pods = Ran::of(&mut lab.kubectl_command(RUNNING)).succeeded()?;
        if pods.lines().count() != 2 {
            return Err(pods);
        }
        pods.lines().try_for_each(|pod| {
            Ran::of(&mut lab.kubectl_command(&format!("exec {pod} -- true"))).succeeded().map(drop)
        })
    });
}

pub fn boot_id(lab: &Lab, node: &str) -> String {
    lab.ssh(node, "cat /proc/sys/kernel/random/boot_id")
}

pub fn machine_id(lab: &Lab, node: &str) -> String {
    lab.ssh(node, "cat /etc/machine-id")
}

/// Changes if the node, its services or Kubernetes' own containers on it restart.
pub fn lifeline(lab: &Lab, node: &str) -> String {
    let listing = lab.ssh(node, "ps -e --sort pid -o pid=,ppid=,comm=");
    let rows = listing.lines().map(|line| Vec::from_iter(line.split_whitespace()));
    let is_ours =
        |name: &str| ["kubelet", "containerd", "etcd"].contains(&name) || name.starts_with("kube-");
    let ours = Vec::from_iter(rows.filter(|row| is_ours(row[2])));
    assert!(!ours.is_empty(), "{listing}");
    // A child bears its parent's name until it has started another program, such as nft.
    let own = ours.iter().filter(|row| !ours.iter().any(|it| it[0] == row[1] && it[2] == row[2]));
    let lines: String = own.map(|row| format!("\n{} {}", row[0], row[2])).collect();
    boot_id(lab, node) + &lines
}

/// After an outage of the API, so that the next test does not meet nodes that are still backing off.
#[track_caller]
pub fn recovers(lab: &Lab) {
    until("`verify` passes", || lab.run("verify").succeeded());
}
