//! What differs from one cloud to the next.

use std::sync::Arc;

use async_trait::async_trait;
use hullwright_model::cloud::{Blueprint, Meter, Placement, Tags};
use hullwright_model::{Place, Result};

use super::{Found, Instance, Resources, Wanted};

/// A cloud's resources for a blueprint. Plans, `apply` and `export terraform` all go by this, and
/// it asks the cloud nothing.
pub trait Model {
    type Spec: Send + Sync;

    /// What the machines share, the anchor included. Each comes after all that it needs.
    fn shared(blueprint: &Blueprint) -> Vec<Wanted<Self::Spec>>;

    /// One machine, and what is there for it alone, likewise in order.
    fn machine(blueprint: &Blueprint, placement: &Placement) -> Vec<Wanted<Self::Spec>>;

    /// What a machine of this type is also charged for, by its use.
    fn surcharge(_machine_type: &str) -> Option<&'static str> {
        None
    }
}

/// The parts of a cloud's API that only some clusters have the rights to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Features {
    pub balancer: bool,
    pub integration: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Removal {
    Gone,
    /// Why, such as what foreign thing is in it.
    Kept(String),
}

#[async_trait]
pub trait Discovery {
    /// The anchors of all clusters in the region.
    async fn anchors(&self) -> Result<Vec<Found>>;

    /// This cluster's anchor, read by its name. Fails if something that is not ours has that name.
    async fn anchor(&self) -> Result<Option<Found>>;

    /// All else that bears the cluster's name in a tag, under any id, with its parts. The number
    /// of calls may grow with pages, but not with machines.
    async fn list(&self, features: Features) -> Result<Vec<Found>>;

    /// The load balancers that the cluster's own controllers made, what goes with them, and volumes.
    async fn made_by_controllers(&self, cluster_id: &str, features: Features)
    -> Result<Vec<Found>>;

    /// The tags of each volume that bears the cluster's name, under any id.
    async fn volumes_by_name(&self) -> Result<Vec<Tags>>;
}

#[async_trait]
pub trait Machines {
    /// None if it has no address yet, or no longer.
    fn instance(&self, machine: &Found, resources: &Resources) -> Option<Instance>;

    /// Off is the state in which only its disk and its kept address are billed.
    async fn power(&self, machine: &Found, is_on: bool) -> Result<Found>;

    /// Text with the machine's public host keys, one a line, as the cloud itself vouches for them.
    /// Empty if it has none to show.
    async fn host_keys(&self, machine: &Found) -> Result<String>;
}

/// One cluster name, in one account and region. A call may be killed at any point, or lose its
/// reply, and is finished by making it again. Each retries what is transient, explains what is
/// not, and returns once its work has taken effect.
#[async_trait]
pub trait Driver: Model + Discovery + Machines + Send + Sync + 'static {
    fn place(&self) -> Place;

    /// Fails if what is borrowed, or an image, a type or a zone of these new machines, will not do,
    /// or if the account's quotas have no room for them. Changes nothing.
    async fn check(&self, blueprint: &Blueprint, new: &[Placement]) -> Result<()>;

    /// Readies the account itself, before the first resource is made.
    async fn prepare(&self, _: &Blueprint, _new: &[Placement]) -> Result<()> {
        Ok(())
    }

    /// Gives those that lack it the proof by which they are told from later copies.
    async fn seal(&self, _owned: &[Arc<Found>]) -> Result<()> {
        Ok(())
    }

    /// The list price of a month of it, in dollars. None if the list has no such thing.
    async fn price(&self, meter: &Meter) -> Result<Option<f64>>;

    /// How it differs from what is wanted, tags aside, if `ensure` can fix that.
    fn drift(&self, wanted: &Wanted<Self::Spec>, found: &Found) -> Option<String>;

    /// Creates it with its tags, or fixes its drift. `known` holds what it needs, and itself if it
    /// exists. An anchor that someone else has just made is returned as it is, never overwritten.
    async fn ensure(&self, wanted: &Wanted<Self::Spec>, known: &Resources) -> Result<Found>;

    /// One that is already gone is no failure.
    async fn remove(&self, found: &Found) -> Result<Removal>;

    /// Leaves its other tags alone, and makes no call for none.
    async fn retag(&self, found: &Found, set: &Tags, unset: &Tags) -> Result<()>;

    /// The name or address of the balancer in front of the API, if there is one.
    fn balancer(&self, resources: &Resources) -> Option<String>;
}
