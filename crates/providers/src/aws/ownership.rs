//! Tells what the cluster made from a copy that bears its tags.
//!
//! A machine has its launch's token, and much else a name that follows from the cluster's id. EC2's
//! other kinds have only a random id, which is put in a tag, the seal, once it is known.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::future::try_join_all;
use hullwright_model::Result;

use super::model::*;
use super::{Aws, NOT_FOUND, vpc_of};
use crate::cloud::services::{is_hex, is_service_name};
use crate::cloud::{Discovery, Found, Json, tags};

/// The seal from the call that creates a resource until the next one.
pub const PENDING: &str = "pending";

fn takes_seal(found: &Found) -> bool {
    [&VPC, &GATEWAY, &SUBNET, &TABLE, &NAT, &GROUP, &ADDRESS, &ANCHOR].contains(&found.key.kind)
}

/// Whether `name` is the one that its cluster gives this resource.
pub fn is_named_as_ours(found: &Found, name: &str) -> bool {
    let tag = |name| found.tag(name).unwrap_or_default();
    name == name_for(tag(tags::CLUSTER), tag(tags::ID), tag(tags::RESOURCE))
}

/// Whether its seal is its own, or is about to be.
pub fn is_sealed(found: &Found) -> bool {
    found.tag(tags::SEAL).is_some_and(|seal| seal == found.id || seal == PENDING)
}

/// Whether it is as cloud-provider-aws or the EBS driver makes them. A copy needs another name,
/// and a volume's comes from a snapshot or from the original.
pub fn is_controllers(found: &Found) -> bool {
    let is_hashed = |name: &str| {
        name.starts_with("k8s-") && name.rsplit('-').next().is_some_and(|hash| is_hex(hash, 10))
    };
    match () {
        () if found.is_a(&VOLUME) => {
            let source = found.filled("snapshotId").or(found.filled("sourceVolumeId"));
            source.is_none() && found.tag("CSIVolumeName").is_some()
        }
        () if found.is_a(&GROUP) => {
            let name = found.text("groupName");
            is_hashed(name) || name.strip_prefix("k8s-elb-").is_some_and(is_service_name)
        }
        () if found.is_a(&TARGET_GROUP) => is_hashed(found.text("TargetGroupName")),
        () => is_service_name(found.text("LoadBalancerName")),
    }
}

impl Aws {
    /// Marks the copies among EC2's resources. The machines in `all` are proven already.
    pub(super) async fn mark_copies(&self, all: &mut [Found]) -> Result<()> {
        let sealed = self.sealed.lock().await.clone();
        for found in all.iter_mut().filter(|it| takes_seal(it)) {
            // A list may not show a new tag yet.
            if sealed.contains(&found.id) {
                found.tags.insert(tags::SEAL.into(), found.id.clone());
            }
            let is_misnamed =
                found.is_a(&GROUP) && !is_named_as_ours(found, found.text("groupName"));
            found.is_copy = is_misnamed || found.tag(tags::SEAL).is_some() && !is_sealed(found);
        }
        let lacks_seal = |it: &Found| takes_seal(it) && it.tag(tags::SEAL).is_none();
        if !all.iter().any(lacks_seal) {
            return Ok(());
        }
        let anchor = self.anchor().await?;
        let is_proven = |it: &Found| is_older_original(it, all, anchor.as_ref());
        let unproven = all.iter().filter(|it| lacks_seal(it) && !is_proven(it));
        let unproven: BTreeSet<_> = unproven.map(|it| it.id.clone()).collect();
        all.iter_mut().for_each(|it| it.is_copy |= unproven.contains(&it.id));
        Ok(())
    }

    /// The anchor comes last, as its seal says that no other is missing.
    pub(super) async fn seal_all(&self, owned: &[Arc<Found>]) -> Result<()> {
        let open = owned.iter().filter(|it| takes_seal(it) && it.tag(tags::SEAL) != Some(&it.id));
        let (anchor, others): (Vec<_>, Vec<_>) = open.partition(|it| it.is_a(&ANCHOR));
        for wave in [others, anchor] {
            try_join_all(wave.iter().map(|found| self.seal_one(&found.id, false))).await?;
        }
        Ok(())
    }

    /// EC2 may not know a new id yet, and an older one may be gone.
    pub(super) async fn seal_one(&self, id: &str, is_new: bool) -> Result<()> {
        if !self.sealed.lock().await.contains(id) {
            let request = self.ec2("CreateTags").list("ResourceId", [id]);
            let request = request.pairs("Tag", &tags::of([(tags::SEAL, id)]));
            let request =
                if is_new { request.awaiting(NOT_FOUND) } else { request.tolerating(NOT_FOUND) };
            request.run().await?;
            self.sealed.lock().await.insert(id.into());
        }
        Ok(())
    }
}

/// The first release sealed nothing. While its cluster stands and is not yet sealed, the original
/// among those with one key is the only one, or the one that is nearest to the machines.
fn is_older_original(found: &Found, all: &[Found], anchor: Option<&Found>) -> bool {
    let is_kin = |other: &&Found| !other.is_copy && other.tag(tags::ID) == found.tag(tags::ID);
    let machines = || all.iter().filter(is_kin).filter(|it| it.is_a(&MACHINE));
    let is_older = match anchor.filter(is_kin) {
        Some(anchor) => anchor.tag(tags::SEAL).is_none(),
        None => machines().next().is_some(),
    };
    let nearness = |it: &Found| {
        let uses = |one: &Found| one.id == it.text("instanceId") || one.text("subnetId") == it.id;
        let is_beside = machines().any(|one| vpc_of(one) == vpc_of(it));
        (is_sealed(it), machines().any(uses), is_beside, it.is_in_use)
    };
    let mut rivals =
        all.iter().filter(is_kin).filter(|it| it.key == found.key && it.id != found.id);
    is_older && rivals.all(|rival| nearness(rival) < nearness(found))
}
