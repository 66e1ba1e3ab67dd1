//! The tags by which resources are found. They are stored with users' clusters, so none may change
//! its meaning. Azure allows no `/` in a name.

use hullwright_model::cloud::{Blueprint, Placement, Tags};
use hullwright_model::{MachineSpec, Role};

use super::{Category, Found, Model, Wanted};

pub const CLUSTER: &str = "hullwright:cluster";
pub const ID: &str = "hullwright:id";
/// Which of the cluster's resources of its kind it is.
pub const RESOURCE: &str = "hullwright:resource";
/// Names the very resource that bears it, so that on a copy it names another.
pub const SEAL: &str = "hullwright:seal";
pub const NODE: &str = "hullwright:node";
pub const POOL: &str = "hullwright:pool";
pub const ROLE: &str = "hullwright:role";
pub const HOST_KEY: &str = "hullwright:host-key";
pub const TYPE: &str = "hullwright:type";
pub const DISK: &str = "hullwright:disk";
pub const ZONE: &str = "hullwright:zone";
pub const SPOT: &str = "hullwright:spot";
pub const PUBLIC: &str = "hullwright:public";
pub const USER: &str = "hullwright:user";
const IMAGE: &str = "hullwright:image";

/// What the machines share, with every tag.
pub fn shared<M: Model>(blueprint: &Blueprint) -> Vec<Wanted<M::Spec>> {
    let mut resources = M::shared(blueprint);
    resources.iter_mut().for_each(|wanted| mark(wanted, blueprint));
    resources
}

/// The machines' own resources, with every tag.
pub fn machines<M: Model>(blueprint: &Blueprint, placements: &[Placement]) -> Vec<Wanted<M::Spec>> {
    placements.iter().flat_map(|placement| machine::<M>(blueprint, placement)).collect()
}

fn machine<M: Model>(blueprint: &Blueprint, placement: &Placement) -> Vec<Wanted<M::Spec>> {
    let MachineSpec { name, pool, role } = &placement.node;
    let mut resources = M::machine(blueprint, placement);
    for wanted in &mut resources {
        mark(wanted, blueprint);
        wanted.tags.extend(of([(NODE, name.as_str()), (POOL, pool), (ROLE, role.as_str())]));
        if wanted.key.is(Category::Machine) {
            wanted.tags.extend(shape(placement).map(|(tag, _, value)| (tag.into(), value)));
            wanted.tags.extend(placement.zone.clone().map(|zone| (ZONE.into(), zone)));
        }
    }
    resources
}

fn mark<S>(wanted: &mut Wanted<S>, blueprint: &Blueprint) {
    let cluster = &blueprint.cluster;
    wanted.tags.extend(cluster.provider.tags());
    let ours = [(CLUSTER, &*cluster.name), (ID, &cluster.id), (RESOURCE, &wanted.key.name)];
    wanted.tags.extend(of(ours));
}

pub fn of<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Tags {
    pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}

/// What a machine was asked to be: a tag, the file's word for it, and the value.
fn shape(placement: &Placement) -> [(&'static str, &'static str, String); 6] {
    let shape = &placement.shape;
    [
        (TYPE, "type", shape.machine_type.clone()),
        (IMAGE, "image", shape.image.clone()),
        (DISK, "disk", format!("{} GiB {}", shape.disk_gib, shape.disk_type)),
        (SPOT, "spot", shape.spot.to_string()),
        (PUBLIC, "publicAddress", shape.public_address.to_string()),
        (USER, "user", placement.user.clone()),
    ]
}

/// How a machine differs from what its pool now asks for. A newer build of the same image is no
/// difference.
pub fn outdated(machine: &Found, placement: &Placement) -> Option<String> {
    let changed = shape(placement).into_iter().filter_map(|(tag, field, wanted)| {
        let old = machine.tag(tag).filter(|old| *old != wanted)?;
        Some(format!("{field} {old} becomes {wanted}"))
    });
    let zones = &placement.shape.zones;
    let is_misplaced = !zones.is_empty() && !zones.iter().any(|it| machine.tag(ZONE) == Some(it));
    let zone = placement.zone.as_ref().filter(|_| is_misplaced);
    let reasons: Vec<_> = changed.chain(zone.map(|it| format!("it moves to zone {it}"))).collect();
    (!reasons.is_empty()).then(|| reasons.join(", "))
}

pub fn node_of(found: &Found) -> Option<MachineSpec> {
    let roles = [Role::ControlPlane, Role::Worker];
    let role = roles.into_iter().find(|role| found.tag(ROLE) == Some(role.as_str()))?;
    Some(MachineSpec { name: found.node()?.into(), pool: found.tag(POOL)?.into(), role })
}

pub fn is_of_control_plane(found: &Found) -> bool {
    found.tag(ROLE) == Some(Role::ControlPlane.as_str())
}
