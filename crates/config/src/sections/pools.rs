//! The `pools` section.

use std::collections::BTreeMap;

use hullwright_model::names::POOL_NAME_LIMIT;
use hullwright_model::{Cluster, Hooks, Pool, Role, Taint};

use super::hosts_from::{self, Readings};
use super::{cannot_change, hosts, machine, names, optional, settings};
use crate::problem::{At, Checked, Problem, Text, refuse};
use crate::syntax::{self, NODE_LIMIT};

/// For a cluster whose provider, network and adoption are resolved.
pub fn resolve(
    given: Option<&At<Vec<syntax::Pool>>>,
    cluster: &Cluster,
    readings: &Readings,
    recorded: &[Pool],
) -> Checked<Vec<Pool>> {
    let mut pools = match given {
        Some(given) => read_all(given, readings, recorded, cluster.adopted.is_some())?,
        None => vec![plain("master", Role::ControlPlane, 1), plain("worker", Role::Worker, 2)],
    };
    for (index, pool) in pools.iter_mut().enumerate() {
        let written = given.and_then(|given| given.value[index].machine.as_ref());
        if !cluster.distribution.info().installs {
            let hooks = given.and_then(|given| given.value[index].hooks.as_ref());
            let title = format!("on {}, no node joins or goes", cluster.distribution.title());
            refuse(hooks, title, "take `hooks` out")?;
        }
        let old = recorded.iter().find(|old| old.name == pool.name);
        let old = old.and_then(|old| old.machine.as_ref());
        pool.machine = machine::resolve(written, pool.role, &cluster.provider, old)?;
    }
    pools.sort_by(|a, b| (a.role, &a.name).cmp(&(b.role, &b.name)));

    let fail = |title: String, hint: &str| Err(Problem::new(title, hint).at(given, ""));
    let is_control_plane = |pool: &&Pool| pool.role == Role::ControlPlane;
    if let Some(Pool { name, .. }) = recorded.iter().find(is_control_plane)
        && !pools.iter().filter(is_control_plane).any(|pool| pool.name == *name)
    {
        let title = format!("the control-plane pool `{name}` cannot be renamed or removed");
        return fail(title, &format!("its nodes hold the cluster's data; call it `{name}` again"));
    }
    let nodes: u32 = pools.iter().map(|pool| pool.count).sum();
    if nodes > NODE_LIMIT {
        let title = format!("{nodes} nodes are more than the {NODE_LIMIT} that a cluster can have");
        return fail(title, "lower a pool's count");
    }
    let (range, room) = (cluster.network.pod_cidr, cluster.network.room_for_nodes());
    if nodes > room {
        let title = format!("the pod range {range} has room for {room} of these {nodes} nodes");
        return fail(title, "use a larger podCidr, or fewer nodes");
    }
    Ok(pools)
}

fn plain(name: &str, role: Role, count: u32) -> Pool {
    Pool {
        name: name.into(),
        role,
        count,
        labels: BTreeMap::new(),
        taints: Vec::new(),
        max_unavailable: 1,
        settings: Default::default(),
        hosts: Vec::new(),
        hosts_from: None,
        allow_undersized: false,
        machine: None,
        hooks: Hooks::default(),
    }
}

fn read_all(
    given: &At<Vec<syntax::Pool>>,
    readings: &Readings,
    recorded: &[Pool],
    is_adopted: bool,
) -> Checked<Vec<Pool>> {
    let (mut pools, mut names) = (Vec::new(), BTreeMap::new());
    let (mut count, mut last) = (0, None);
    for written in &given.value {
        let pool = read(written, readings, recorded)?;
        if let Some(first) = names.insert(&written.name.value, &written.name) {
            let title = format!("two pools are called `{}`", pool.name);
            return written.name.repeats(first, title, "rename one, or merge the two");
        }
        if let Some(old) = recorded.iter().find(|it| it.name == pool.name && it.role != pool.role) {
            return Err(cannot_change("a pool's role", old.role.as_str(), &written.role));
        }
        if pool.role == Role::ControlPlane {
            count += pool.count;
            last = written.count.as_ref().or(Some(&written.role));
        }
        pools.push(pool);
    }
    hosts::check_distinct(&given.value, &pools)?;
    let Some(last) = last else {
        let hint = "add `- {name: master, role: control-plane, count: 1}`";
        return given.fail("no pool has the role control-plane", hint);
    };
    let is_known = !pools.iter().any(|pool| pool.role == Role::ControlPlane && pool.lacks_hosts());
    // An adopted cluster has as many as its builder gave it.
    if is_known && ![1, 3, 5].contains(&count) && (!is_adopted || count == 0) {
        return last.fail(
            format!("a cluster has one, three or five control planes, not {count}"),
            "etcd needs a majority, so an even number survives no more failures than one fewer",
        );
    }
    Ok(pools)
}

fn read(written: &syntax::Pool, readings: &Readings, recorded: &[Pool]) -> Checked<Pool> {
    let name = names::name(&written.name, "a pool's name", POOL_NAME_LIMIT)?;
    let role = written.role.choice("role", &["control-plane", "worker"])?;
    let hosts_from = optional(&written.hosts_from, hosts_from::source)?;
    let hosts = match hosts_from {
        Some(_) => hosts_from::hosts(written, readings, recorded)?,
        None => hosts::of_pool(written)?,
    };
    let count = match &written.count {
        Some(count) => count.number("cannot be a pool's count", 0..=NODE_LIMIT)?,
        None if written.hosts.is_some() || hosts_from.is_some() => hosts.len() as u32,
        None => 1,
    };
    let label = |(key, value)| {
        Ok((names::key(key, "a label's key")?, names::value(value, "a label's value")?))
    };
    let hook = |which: fn(&syntax::Hooks) -> &Option<Text>| {
        Some(which(&written.hooks.as_ref()?.value).as_ref()?.value.clone())
    };
    Ok(Pool {
        labels: written.labels.iter().flatten().map(label).collect::<Checked<_>>()?,
        taints: taints(written.taints.as_deref().unwrap_or_default())?,
        max_unavailable: written
            .max_unavailable
            .as_ref()
            .map_or(Ok(1), |it| batch_size(it, role))?,
        settings: settings::resolve(written)?,
        hosts,
        hosts_from,
        allow_undersized: written.allow_undersized.unwrap_or(false),
        hooks: Hooks {
            before_join: hook(|it| &it.before_join),
            before_remove: hook(|it| &it.before_remove),
        },
        ..plain(&name, role, count)
    })
}

fn taints(given: &[syntax::Taint]) -> Checked<Vec<Taint>> {
    let mut taints = BTreeMap::new();
    for syntax::Taint { key, value, effect } in given {
        let taint = Taint {
            key: names::key(key, "a taint's key")?,
            value: names::value(value, "a taint's value")?,
            effect: effect.choice("effect", &["NoSchedule", "PreferNoSchedule", "NoExecute"])?,
        };
        if let Some(twin) = taints.insert(taint.id(), taint) {
            return key.given_twice(format!("the taint {}", twin.id()));
        }
    }
    Ok(taints.into_values().collect())
}

fn batch_size(given: &Text, role: Role) -> Checked<u32> {
    let fault = "cannot be this pool's maxUnavailable";
    match role {
        Role::Worker => given.number(fault, 1..=NODE_LIMIT),
        _ if given.text().parse() == Ok(1) => Ok(1),
        _ => given.reject(fault, "control planes go one at a time; leave it out"),
    }
}
