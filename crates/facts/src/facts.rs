//! Everything that is known, from every source.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::cluster::Cluster;
use crate::infra::Infrastructure;
use crate::mention::Mentions;
use crate::{Mention, NodeFacts, Origin, Sign};

#[derive(Debug, Default)]
pub struct Facts {
    /// When the live sources were read. Pasted text may be of any age.
    pub now: Timestamp,
    pub api: Api,
    /// The machines, as seen from inside.
    pub machines: Vec<NodeFacts>,
    /// The Kubernetes objects.
    pub cluster: Cluster,
    pub infra: Infrastructure,
    /// Lines of code or configuration that hold a credential, with what kind it is.
    pub credentials: Vec<(&'static str, Origin)>,
    /// What the health check of a live cluster has found.
    pub problems: Vec<crate::health::Problem>,
    pub unseen: Vec<Unseen>,
    /// Whether any pasted text or file was read.
    pub has_text: bool,
    pub(crate) mentions: Mentions,
    pub(crate) machine_index: HashMap<String, usize>,
}

/// How asking the Kubernetes API went.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Api {
    #[default]
    NotAsked,
    Answered,
    Failed(Origin),
}

/// Something that could not be looked at, and the command that would show it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Unseen {
    pub subject: String,
    pub what: String,
    pub command: String,
}

impl Unseen {
    pub fn new(
        subject: impl Into<String>,
        what: impl Into<String>,
        command: impl Into<String>,
    ) -> Self {
        Self { subject: subject.into(), what: what.into(), command: command.into() }
    }
}

impl Facts {
    /// The lines that bear a sign, in the order they were read. Of a flood, the first and last.
    pub fn mentions(&self, sign: &'static Sign) -> impl DoubleEndedIterator<Item = &Mention> {
        self.mentions.of(sign)
    }

    pub fn mentions_any(&self, sign: &'static Sign) -> bool {
        self.mentions(sign).next().is_some()
    }

    pub fn machine(&self, name: &str) -> Option<&NodeFacts> {
        self.machine_index
            .get(name)
            .or_else(|| self.machine_index.get(short_name(name)))
            .map(|&at| &self.machines[at])
    }

    pub(crate) fn machine_mut(&mut self, name: &str) -> &mut NodeFacts {
        let at = self.machine_index.get(name).copied().unwrap_or_else(|| {
            self.machines.push(NodeFacts { name: name.to_owned(), ..NodeFacts::default() });
            self.machine_index.insert(name.to_owned(), self.machines.len() - 1);
            self.machines.len() - 1
        });
        &mut self.machines[at]
    }
}

/// A host name without its domain. An address stays whole.
pub(crate) fn short_name(name: &str) -> &str {
    match name.split_once('.') {
        Some((short, _)) if !short.bytes().all(|byte| byte.is_ascii_digit()) => short,
        _ => name,
    }
}

/// Whether two names, with or without a domain, are one machine's.
pub fn same_host(one: &str, other: &str) -> bool {
    short_name(one).eq_ignore_ascii_case(short_name(other))
}
