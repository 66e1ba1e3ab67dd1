//! A node that is, was or is to be in the cluster, and what becomes of it.

use hullwright_model::HostSpec;

use crate::prelude::*;
use crate::{DatastoreState, HostFacts, NodeObject};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NodeAction {
    Keep,
    /// It has no machine, and gets one.
    Create,
    /// It gets a new machine in place of its own.
    Replace,
    Remove,
}

#[derive(Debug)]
pub struct PlannedNode<'a> {
    pub spec: MachineSpec,
    pub action: NodeAction,
    /// Whether the record has it as it is.
    pub recorded: bool,
    /// Whether the record has it, in whichever pool.
    pub(crate) is_listed: bool,
    /// Whether its machine is ours to remove: the record lists it, or it has the cluster's tags.
    pub(crate) is_ours: bool,
    /// False if `--only` names something else, or the run must leave it as it is.
    pub selected: bool,
    /// Whether it has no place in the file, and stays only because it is not provably ours.
    pub is_stray: bool,
    /// None once its pool has left the file.
    pub pool: Option<&'a Pool>,
    /// Of a host of the user's, its entry in the file, while it has one.
    pub(crate) entry: Option<&'a HostSpec>,
    pub machine: Option<&'a Machine>,
    pub host: Option<&'a HostFacts>,
    /// Of a control plane, how many of them have its CA.
    pub(crate) ca_votes: usize,
    pub(crate) datastore: DatastoreState,
    pub object: Option<&'a NodeObject>,
    /// How its machine differs from what its pool now asks for.
    pub outdated: Option<&'a str>,
}

impl PlannedNode<'_> {
    pub fn name(&self) -> &str {
        &self.spec.name
    }

    pub fn is_control_plane(&self) -> bool {
        self.spec.role == Role::ControlPlane
    }

    pub fn stays(&self) -> bool {
        self.action == NodeAction::Keep
    }

    /// Whether this run takes its machine away.
    pub fn goes(&self) -> bool {
        self.selected && matches!(self.action, NodeAction::Remove | NodeAction::Replace)
    }

    pub fn is_removed(&self) -> bool {
        self.action == NodeAction::Remove
    }

    pub(crate) fn is_replaced(&self) -> bool {
        self.action == NodeAction::Replace
    }
}
