//! The pods and the Service that `verify` makes.

use serde_json::{Value, json};

pub const PORT: u16 = 8080;
pub const LABEL: &str = "hullwright/verify";
const LIFETIME_SECONDS: u32 = 900;

/// A container's `securityContext` that the strictest Pod Security Standard admits.
pub fn restricted() -> Value {
    json!({
        "runAsNonRoot": true,
        "runAsUser": 65534,
        "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    })
}

pub struct Objects {
    pub name: String,
    pub namespace: &'static str,
    pub image: String,
}

impl Objects {
    pub fn owner_path(&self) -> String {
        format!("/apis/batch/v1/namespaces/{}/jobs/{}", self.namespace, self.name)
    }

    pub fn service_path(&self) -> String {
        format!("/api/v1/namespaces/{}/services/{}", self.namespace, self.name)
    }

    pub fn pod_name(&self, node: &str) -> String {
        format!("{}-{node}", self.name)
    }

    pub fn pod_path(&self, node: &str) -> String {
        format!("/api/v1/namespaces/{}/pods/{}", self.namespace, self.pod_name(node))
    }

    pub fn pods_path(&self) -> String {
        format!("/api/v1/namespaces/{}/pods?labelSelector={LABEL}%3D{}", self.namespace, self.name)
    }

    /// A Job that runs nothing, expires, and takes what it owns with it. So the cluster cleans
    /// up even if we are killed.
    pub fn owner(&self) -> Value {
        let container =
            json!({"name": "none", "image": self.image, "securityContext": restricted()});
        json!({
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"name": self.name},
            "spec": {
                "parallelism": 0,
                "activeDeadlineSeconds": LIFETIME_SECONDS,
                "ttlSecondsAfterFinished": 0,
                "template": {"spec": {"restartPolicy": "Never", "containers": [container]}},
            },
        })
    }

    pub fn service(&self, owner: &Value) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": self.metadata(&self.name, owner),
            "spec": {"selector": {LABEL: self.name}, "ports": [{"port": PORT}]},
        })
    }

    pub fn pod(&self, node: &str, owner: &Value) -> Value {
        let on_node =
            json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]});
        json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": self.metadata(&self.pod_name(node), owner),
            "spec": {
                // Placed by the scheduler, so that it is proven too.
                "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [on_node]}}},
                "tolerations": [{"operator": "Exists"}],
                "automountServiceAccountToken": false,
                "terminationGracePeriodSeconds": 0,
                "containers": [{
                    "name": "probe",
                    "image": self.image,
                    "imagePullPolicy": "IfNotPresent",
                    "command": ["sh", "-c", format!("echo ok >/tmp/index.html && exec httpd -f -p {PORT} -h /tmp")],
                    "securityContext": restricted(),
                }],
            },
        })
    }

    pub fn metadata(&self, name: &str, owner: &Value) -> Value {
        let reference = json!({"apiVersion": "batch/v1", "kind": "Job", "name": self.name, "uid": owner["metadata"]["uid"]});
        json!({"name": name, "labels": {LABEL: self.name}, "ownerReferences": [reference]})
    }
}
