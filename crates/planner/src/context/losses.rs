//! What data goes with a node, as things stand in this run.

use super::PlanContext;
use crate::data::{Destruction, Listing, NodeData};
use crate::prelude::*;
use crate::{Goal, Losses, PlannedNode, UnpackedBackup};

impl PlanContext<'_> {
    /// With a node's machine, or with all that we put on a host.
    pub(crate) fn lost_with_machine(&self, node: &PlannedNode) -> Losses {
        let losses = self.lost_with_disk(node);
        if self.data_goes_with(node) { losses.with_datastore() } else { losses }
    }

    /// The same, leaving aside the data store.
    pub(super) fn lost_with_disk(&self, node: &PlannedNode) -> Losses {
        let Some(machine) = node.machine.filter(|_| self.has_data) else {
            return Losses::default();
        };
        let mut data = self.data_of(node);
        // One that leaves is started first. Until then the API must do.
        data.has_storage &= machine.power == Power::On || node.is_replaced();
        self.lost_by(Destruction::RemoveNode(data))
    }

    /// With a node's Kubernetes, as when it is reset to join again. Its disk stays.
    pub fn lost_with_reset(&self, node: &PlannedNode) -> Losses {
        let restores = matches!(self.goal, Goal::Restore(_) | Goal::FinishRestore(_));
        // The pods are in an API that does not know the node, or that is itself replaced.
        if self.api.is_some() && node.object.is_none() || self.starts_empty() || restores {
            return Losses::default();
        }
        self.lost_by(Destruction::ResetNode(self.data_of(node)))
    }

    /// With one of MicroK8s's.
    pub fn lost_with_addon(&self, name: &str) -> Losses {
        Losses::of_addon(self.api, name)
    }

    /// The data that a backup's claims would not find on a node or, with none, on any.
    pub(crate) fn unrestored(&self, backup: &UnpackedBackup, node: Option<&str>) -> Result<Losses> {
        let Some(text) = backup.parts.reveal().get(Listing::PART) else {
            let has_served = |name: &str| {
                let node = self.node(name).filter(|node| node.stays());
                node.is_some_and(|it| it.host.is_none_or(|it| self.distribution.has_kubernetes(it)))
            };
            let is_unknown =
                self.cluster.storage.is_some() && node.is_some_and(|it| !has_served(it));
            return Ok(if is_unknown { Losses::unseen() } else { Losses::default() });
        };
        let listing: Listing = serde_json::from_str(text).map_err(|error| {
            let message = format!("the backup's {} is unreadable: {error}", Listing::PART);
            Error::usage(message).hint("use another backup")
        })?;
        let machines = self.staying().filter_map(|node| node.machine).collect_vec();
        let reachable = self.staying().filter(|it| it.host.is_some()).map(|it| it.name().into());
        Ok(self.lost_by(listing.restore(node, &machines, reachable.collect())).checked())
    }

    pub(crate) fn lost_by(&self, destruction: Destruction) -> Losses {
        Losses::surveyed(destruction, self.api, self.request.survey)
    }

    fn data_of(&self, node: &PlannedNode) -> NodeData {
        let recorded = self.record.iter().map(|record| &record.cluster);
        let mounts = self.observed.inventory.network.iter().flat_map(|it| &it.links.mounts);
        NodeData {
            mounted: mounts.map(|mount| mount.node_path.clone()).collect(),
            name: node.name().into(),
            is_reachable: node.host.is_some(),
            has_storage: recorded.chain([self.cluster]).any(|cluster| cluster.storage.is_some()),
            departing: self.undeclared_releases().cloned().collect(),
        }
    }
}
