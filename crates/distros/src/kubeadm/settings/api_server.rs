//! The flags that a control plane's API server runs with.

use super::control_plane::{PROGRAMS, read_pod};
use crate::prelude::*;

/// Its manifest's container.
pub struct ApiServer(Value);

impl ApiServer {
    pub fn on(host: &HostFacts) -> Option<Self> {
        Some(Self(read_pod(host.text(PROGRAMS[1].manifest)?)?["spec"]["containers"][0].take()))
    }

    /// The value that holds.
    pub fn flag(&self, name: &str) -> Option<&str> {
        self.own_flag(name).or(self.builders_flag(name))
    }

    /// One that we have added.
    pub fn own_flag(&self, name: &str) -> Option<&str> {
        self.last_in("args", name)
    }

    /// One of kubeadm's, or of whoever has edited those.
    pub fn builders_flag(&self, name: &str) -> Option<&str> {
        self.last_in("command", name)
    }

    fn last_in(&self, list: &str, name: &str) -> Option<&str> {
        let mut words = items(&self.0[list]).iter().rev().filter_map(Value::as_str);
        words.find_map(|word| word.strip_prefix("--")?.strip_prefix(name)?.strip_prefix('='))
    }
}
