//! The flags that a control plane's API server runs with.

use super::control_plane::{PROGRAMS, read_pod};
use crate::prelude::*;

/// Its manifest.
#[derive(Clone, Copy)]
pub struct ApiServer<'a>(&'a str);

impl<'a> ApiServer<'a> {
    pub fn on(host: &'a HostFacts) -> Option<Self> {
        host.text(PROGRAMS[1].manifest).map(Self)
    }

    /// The value that holds.
    pub fn flag(self, name: &str) -> Option<String> {
        self.own_flag(name).or_else(|| self.builders_flag(name))
    }

    /// One that we have added.
    pub fn own_flag(self, name: &str) -> Option<String> {
        self.last_in("args", name)
    }

    /// One of kubeadm's, or of whoever has edited those.
    pub fn builders_flag(self, name: &str) -> Option<String> {
        self.last_in("command", name)
    }

    /// Itself, if the flag stands anywhere with another value. It saves parsing most manifests.
    pub fn unless_always(self, name: &str, value: &str) -> Option<Self> {
        let count = |text: String| self.0.matches(&text).count();
        (count(format!("--{name}=")) > count(format!("--{name}={value}"))).then_some(self)
    }

    fn last_in(self, list: &str, name: &str) -> Option<String> {
        let start = format!("--{name}=");
        let pod = read_pod(Some(self.0).filter(|text| text.contains(&start))?)?;
        let mut words = items(&pod["spec"]["containers"][0][list]).iter().rev();
        words.find_map(|word| Some(word.as_str()?.strip_prefix(&start)?.into()))
    }
}
