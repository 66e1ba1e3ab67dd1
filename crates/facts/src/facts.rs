//! Everything that is known, from every source.

use std::collections::HashMap;

use jiff::Timestamp;

use crate::cluster::Cluster;
use crate::infra::Infrastructure;
use crate::security::Security;
use crate::strings::short_name;
use crate::watchlist::Mentions;
use crate::{Complaint, Mention, NodeFacts, Origin, Sign, Unseen};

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
    pub security: Security,
    /// Lines of code or configuration that hold a credential, with what kind it is.
    pub credentials: Vec<(&'static str, Origin)>,
    /// What the health check of a live cluster has found.
    pub problems: Vec<crate::health::Problem>,
    pub unseen: Vec<Unseen>,
    /// Whether any pasted text or file was read.
    pub has_text: bool,
    /// Whether any of it was a project's documentation or template about clusters.
    pub has_manual: bool,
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

impl Facts {
    /// The lines that bear a sign, in the order they were read. Of a flood, the first and last.
    pub fn mentions(&self, sign: &'static Sign) -> impl DoubleEndedIterator<Item = &Mention> {
        self.mentions.of(sign)
    }

    pub fn mentions_any(&self, sign: &'static Sign) -> bool {
        self.mentions(sign).next().is_some()
    }

    /// The lines that have the form of an error, but for those known to be harmless.
    pub fn complaints(&self) -> &[Complaint] {
        &self.mentions.complaints.all
    }

    /// Whether the command that printed the line was run again, and complained of nothing.
    pub fn was_retried(&self, line: &Mention) -> bool {
        self.mentions.complaints.was_retried(line)
    }

    pub fn machine(&self, name: &str) -> Option<&NodeFacts> {
        let index = &self.machine_index;
        index.get(name).or_else(|| index.get(short_name(name))).map(|&at| &self.machines[at])
    }

    pub(crate) fn machine_mut(&mut self, name: &str) -> &mut NodeFacts {
        let at = *self.machine_index.entry(name.to_owned()).or_insert_with(|| {
            self.machines.push(NodeFacts { name: name.to_owned(), ..NodeFacts::default() });
            self.machines.len() - 1
        });
        &mut self.machines[at]
    }
}
