//! The model against what was found. Nothing here asks the cloud.

use std::collections::{BTreeMap, BTreeSet};

use hullwright_model::cloud::ResourceAction::{Create, Remove, RemoveWithData, Update};
use hullwright_model::cloud::{Blueprint, DesiredInfra, InfraPlan, Tags};
use hullwright_model::{MachineSpec, Record};

use super::cache::ResourceCache;
use super::{Category, Driver, Features, Found, Model, Wanted, bills, summary, tags};

/// The plan lacks its `desired`, which is given beside it.
pub fn compare<D: Driver>(
    driver: &D,
    cache: &ResourceCache,
    mut desired: DesiredInfra,
    nodes: &[MachineSpec],
) -> (InfraPlan, DesiredInfra) {
    let machines = cache.resources.of(Category::Machine);
    let machines: BTreeMap<_, _> = machines.map(|it| (it.key.name.as_str(), it)).collect();
    let mut plan = InfraPlan::default();
    for mut placement in nodes.iter().filter_map(|node| desired.blueprint.place(node)) {
        let machine = machines.get(placement.node.name.as_str());
        let outdated = machine.and_then(|machine| tags::outdated(machine, &placement));
        if let Some(machine) = machine.filter(|_| outdated.is_none()) {
            placement.zone = machine.tag(tags::ZONE).map(String::from);
            desired.kept.push(placement);
        } else {
            plan.outdated.extend(outdated.map(|reason| (placement.node.name.clone(), reason)));
            desired.new.push(placement);
        }
    }
    let lasting = lasting::<D>(&desired);
    let new = tags::machines::<D>(&desired.blueprint, &desired.new);
    for wanted in &lasting {
        let Some(found) = cache.resources.get(&wanted.key) else {
            plan.changes.push(wanted.key.change(Create, &wanted.about));
            continue;
        };
        let (set, unset) = retagging(&desired, wanted, found);
        let names = Vec::from_iter(set.into_keys().chain(unset.into_keys())).join(", ");
        let tags = (!names.is_empty()).then(|| format!("its tags change: {names}"));
        let why = Vec::from_iter(driver.drift(wanted, found).into_iter().chain(tags)).join("; ");
        plan.changes.extend((!why.is_empty()).then(|| wanted.key.change(Update, why)));
    }
    plan.bills = bills::planned::<D>(lasting.iter().chain(&new));

    let wanted: BTreeSet<_> = lasting.iter().chain(&new).map(|it| &it.key).collect();
    let unwanted = cache.resources.iter().filter(|found| {
        let has_machine = found.node().is_some_and(|node| machines.contains_key(node));
        let stays = || desired.kept.iter().any(|it| Some(&*it.node.name) == found.node());
        // The rest of what a machine has goes when it does.
        let is_free =
            || !has_machine || outlives_machine(found) || found.key.is(Category::Part) && stays();
        !wanted.contains(&found.key) && is_free()
    });
    let unwanted = unwanted.map(|it| (it, it.key.change(Remove, "the cluster no longer needs it")));
    let duplicates = cache.duplicates.iter().map(|it| {
        let reason = format!("an interrupted run made {} twice", it.key);
        let action = if it.key.is(Category::Machine) { RemoveWithData } else { Remove };
        (&**it, it.key.kind.key(&it.id).change(action, reason))
    });
    let surplus = unwanted.chain(duplicates).filter(|(found, _)| !found.is_foreign);
    (desired.surplus, plan.surplus) = surplus.map(|(it, change)| (it.handle(), change)).unzip();
    (plan, desired)
}

/// What the file and the record ask for, before any machine is placed.
pub fn desire(blueprint: Blueprint, record: Option<&Record>) -> DesiredInfra {
    let recorded = record.map_or(&blueprint.cluster, |record| &record.cluster);
    let mut anchor_tags = summary::of(recorded, record.is_some_and(|it| it.established));
    anchor_tags.extend(Features::of_blueprint(&blueprint).tags());
    let mut dropped_tags = recorded.provider.tags();
    let kept_tags = blueprint.cluster.provider.tags();
    dropped_tags.retain(|name, _| !kept_tags.contains_key(name));
    let (kept, new, surplus) = Default::default();
    DesiredInfra { blueprint, kept, new, anchor_tags, dropped_tags, surplus }
}

/// What the machines share, and the resources of those that stay as they are.
pub fn lasting<M: Model>(desired: &DesiredInfra) -> Vec<Wanted<M::Spec>> {
    let mut all = tags::shared::<M>(&desired.blueprint);
    for anchor in all.iter_mut().filter(|wanted| wanted.key.is(Category::Anchor)) {
        anchor.tags.extend(desired.anchor_tags.clone());
    }
    all.extend(tags::machines::<M>(&desired.blueprint, &desired.kept));
    all
}

/// The tags to set, and those to take off.
pub fn retagging<S>(desired: &DesiredInfra, wanted: &Wanted<S>, found: &Found) -> (Tags, Tags) {
    if wanted.key.is(Category::Part) || found.is_foreign {
        return Default::default();
    }
    let (mut set, mut unset) = (wanted.tags.clone(), found.tags.clone());
    set.retain(|name, value| found.tag(name) != Some(value));
    unset.retain(|name, _| desired.dropped_tags.contains_key(name));
    (set, unset)
}

pub fn outlives_machine(found: &Found) -> bool {
    found.key.is(Category::Address) && tags::is_of_control_plane(found)
}
