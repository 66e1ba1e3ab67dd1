//! The soak's cluster file.

use serde_json::{Value, json};

pub const FILE: &str = "/etc/soak.conf";
pub const SYSCTL: &str = "/proc/sys/net/ipv4/tcp_keepalive_time";

/// A setting is the number of the round that set it, and 0 while the file leaves it out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Wanted {
    pub is_before_upgrade: bool,
    pub workers: u32,
    pub label: u32,
    pub file: u32,
    pub sysctl: u32,
    pub kubelet: u32,
}

impl Wanted {
    pub fn fields(&self, control_planes: u32) -> String {
        self.fields_with([control_planes, self.workers].map(|count| json!({"count": count})))
    }

    /// It is given each pool's `count` or `hosts`.
    pub fn fields_with(&self, [mut master, mut worker]: [Value; 2]) -> String {
        (master["name"], master["role"]) = ("master".into(), "control-plane".into());
        (worker["name"], worker["role"]) = ("worker".into(), "worker".into());
        if self.label != 0 {
            worker["labels"] = json!({"soak": self.label()});
        }
        if self.file != 0 {
            worker["files"] = json!([{"path": FILE, "content": self.file.to_string()}]);
            master["files"] = worker["files"].clone();
        }
        if self.sysctl != 0 {
            worker["sysctls"] = json!({"net.ipv4.tcp_keepalive_time": self.keepalive()});
        }
        if self.kubelet != 0 {
            worker["kubelet"] = json!({"maxPods": self.max_pods()});
        }
        let version = self.version();
        format!(
            "version: {version}\nstorage: {{volumesPerNode: 3}}\npools:\n- {master}\n- {worker}"
        )
    }

    pub fn version(&self) -> &'static str {
        if self.is_before_upgrade { "1.33.4" } else { "1.34.3" }
    }

    /// What holds on this node, as the control planes get only the file.
    pub fn on(&self, node: &str) -> Self {
        if node.starts_with("worker") {
            *self
        } else {
            Self { label: 0, sysctl: 0, kubelet: 0, ..*self }
        }
    }

    pub fn label(&self) -> Value {
        json!((self.label != 0).then(|| format!("r{}", self.label)))
    }

    /// The kernel's default, if unset.
    pub fn keepalive(&self) -> u32 {
        7200 + self.sysctl
    }

    /// The kubelet's default, if unset.
    pub fn max_pods(&self) -> u32 {
        110 + self.kubelet
    }
}
