//! What the last release made is taken over as it is. `scripts/test --long` builds that program.

use std::fs;

use hullwright_lab::{Hosts, Lab, Mirrors, Ran};
use hullwright_model::software::Image;
use serde_json::json;

use crate::shared::{VERSION, deployment, lifeline, new_lab, web_is_running};

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: app}
data: {password: {{ .Values.password | b64enc | quote }} }\n";
const AUDIT: &str = "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: None}]\n";

#[track_caller]
pub fn released(lab: &Lab, line: &str) {
    let program = std::env::var_os("HULLWRIGHT_TEST_RELEASED").expect("run scripts/test --long");
    Ran::of(lab.as_user(program).args(line.split(' '))).exits(0);
}

/// Every command that only looks, and an `apply`, leave each process and pod as it is.
#[track_caller]
fn is_left_alone(lab: &Lab, nodes: &[&str]) {
    let pods = "get pods -A -o jsonpath={..metadata.uid},{..containerID}";
    let life = || (Vec::from_iter(nodes.iter().map(|it| lifeline(lab, it))), lab.kubectl(pods));
    let before = life();
    assert_eq!(lab.plan(), [""; 0]);
    assert_eq!(lab.apply(), [""; 0]);
    assert_eq!(lab.json("status")["healthy"], true);
    lab.run("doctor").exits(0);
    assert_eq!(life(), before);
}

fn describe(lab: &Lab, workers: u32) {
    lab.describe(&format!(
        "version: {VERSION}
storage: {{}}
api: {{args: {{apiServer: {{audit-policy-file: /etc/kubernetes/audit.yaml, audit-log-path: '-'}}}}}}
releases: [{{name: app, chart: ./chart, values: {{password: {{fromFile: password}}}}}}]
pools:
- name: master
  role: control-plane
  files: [{{path: /etc/kubernetes/audit.yaml, content: {{fromFile: audit.yaml}}}}]
- name: worker
  role: worker
  count: {workers}
  labels: {{tier: web}}
  kubelet: {{maxPods: 60}}
  files: [{{path: /etc/password, content: {{fromFile: password}}}}]"
    ));
}

pub fn a_cluster_and_its_backup() {
    let lab = new_lab();
    fs::create_dir_all(lab.home().join("chart/templates")).unwrap();
    for (path, text) in [
        ("chart/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n"),
        ("chart/templates/secret.yaml", SECRET),
        ("audit.yaml", AUDIT),
        ("password", "from-the-release"),
    ] {
        fs::write(lab.home().join(path), text).unwrap();
    }
    describe(&lab, 1);
    released(&lab, "apply -y");

    let request =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}});
    let name = json!({"name": "data"});
    lab.create(&json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": name, "spec": request}));
    let mut web = deployment("web", &Image::Probe.reference(VERSION), 2);
    let pod = &mut web["spec"]["template"]["spec"];
    pod["volumes"] = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    pod["containers"][0]["volumeMounts"] = json!([{"name": "data", "mountPath": "/data"}]);
    lab.create(&web);
    web_is_running(&lab);
    lab.kubectl("exec deploy/web -- mkdir /data/kept");
    released(&lab, "backup saved.tar");
    lab.kubectl("create configmap later");

    is_left_alone(&lab, &["master-1", "worker-1"]);
    lab.run("verify").exits(0);

    lab.run("restore saved.tar -y --allow-data-loss").exits(0);
    assert_eq!(lab.kubectl("get configmap later --ignore-not-found"), "");
    assert_eq!(
        lab.kubectl("get secret app -o jsonpath={.data.password}"),
        "ZnJvbS10aGUtcmVsZWFzZQ=="
    );

    describe(&lab, 2);
    lab.apply();
    assert_eq!(lab.ssh("worker-2", "cat /etc/password"), "from-the-release");
    lab.run("stop -y").exits(0);
    lab.run("start -y").exits(0);
    web_is_running(&lab);
    assert_eq!(lab.kubectl("exec deploy/web -- ls /data"), "kept");
    assert_eq!(lab.plan(), [""; 0]);
}

pub fn own_hosts_and_their_bundle() {
    let hosts = Hosts::bare(new_lab(), &["ant", "bee"]);
    let mirrors = Mirrors::serve(&hosts);
    mirrors.add_programs(VERSION);
    mirrors.add_runtime_as("2.3.4", "1.4.3");
    mirrors.add_images(VERSION);
    let describe = |workers: &[&str], software: &str| {
        let software = format!("software: {{bundle: offline.tar, {software}}}");
        let fields = format!("version: {VERSION}\nnetwork: {{plugin: vxlan}}\n{software}");
        hosts.describe_hosts(&["ant"], workers, &fields);
    };
    describe(&[], &format!("mirrors: {}", mirrors.field()));
    released(&hosts, "bundle");
    drop(mirrors);
    describe(&[], "");
    released(&hosts, "apply -y");

    is_left_alone(&hosts, &["ant"]);

    let control_plane = lifeline(&hosts, "ant");
    describe(&["bee"], "");
    hosts.apply();
    assert_eq!(hosts.ready_nodes(), ["ant", "bee"]);
    assert_eq!(lifeline(&hosts, "ant"), control_plane);
    hosts.run("delete -y").exits(0);
    assert_eq!(hosts.on("ant", "ls /usr/local/bin; pgrep kubelet || true"), "");
}
