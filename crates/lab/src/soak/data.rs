//! Files on a volume, which are written as the soak goes and must never be lost.

use std::fs;
use std::process::Command;

use hullwright_model::software::Image;
use serde_json::{Value, json};

use super::wanted::Wanted;
use crate::{Lab, Ran, until};

/// Our own copy, as the program's is deleted now and then.
const KUBECONFIG: &str = "soak-kubeconfig";

/// Every write that was acknowledged.
#[derive(Default)]
pub struct Data {
    /// Where the volume is.
    pub node: String,
    writes: u32,
    files: Vec<String>,
}

pub fn kubectl(lab: &Lab, line: &str) -> Command {
    let mut command = lab.kubectl_command(line);
    command.env("KUBECONFIG", lab.home().join(KUBECONFIG));
    command
}

fn in_keeper(lab: &Lab, script: &str) -> Result<String, String> {
    Ran::of(kubectl(lab, "--request-timeout=10s exec keeper-0 -- sh -ec").arg(script)).succeeded()
}

impl Data {
    pub fn begin(lab: &Lab, node: String, wanted: &Wanted) -> Self {
        lab.create(&keeper(&node, sleeper(wanted)));
        Self { node, ..Self::default() }
    }

    /// Gives what all the files hold.
    pub fn write_file(&mut self, lab: &Lab) -> Result<String, String> {
        self.writes += 1;
        let name = self.writes;
        let script = format!("cd /data; echo {name} >{name}; sync {name} .; grep -H . *");
        in_keeper(lab, &script).inspect(|_| self.files.push(format!("{name}:{name}")))
    }

    /// Writes one more, and looks for all.
    pub fn check(&mut self, lab: &Lab) {
        copy_kubeconfig(lab);
        let found = until("the pod with the volume runs", || self.write_file(lab));
        let lost =
            Vec::from_iter(self.files.iter().filter(|it| !found.lines().any(|line| line == *it)));
        assert!(lost.is_empty(), "these files were lost: {lost:?}");
    }
}

fn copy_kubeconfig(lab: &Lab) {
    fs::copy(lab.state_folder().join("kubeconfig"), lab.home().join(KUBECONFIG))
        .expect("the kubeconfig");
}

fn sleeper(wanted: &Wanted) -> Value {
    json!({
        "name": "main",
        "image": Image::Probe.reference(wanted.version()),
        "imagePullPolicy": "Never",
        "command": ["sleep", "1000000"],
    })
}

fn keeper(node: &str, mut container: Value) -> Value {
    container["volumeMounts"] = json!([{"name": "data", "mountPath": "/data"}]);
    let labels = json!({"app": "keeper"});
    json!({
        "apiVersion": "apps/v1",
        "kind": "StatefulSet",
        "metadata": {"name": "keeper"},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {
                    "nodeSelector": {"kubernetes.io/hostname": node},
                    "terminationGracePeriodSeconds": 1,
                    "containers": [container],
                },
            },
            "volumeClaimTemplates": [{
                "metadata": {"name": "data"},
                "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
            }],
        },
    })
}
