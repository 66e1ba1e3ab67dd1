//! What a cluster's machines share, from its creation to its deletion.

use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::path::Path;

use hullwright_host::KeyPair;
use hullwright_model::{
    Context, Error, HostLinks, MachineNetwork, NetworkStatus, Power, Preloaded, Result,
};
use hullwright_software::Progress;

use super::cluster::{Cluster, SharedState};
use super::relay::Socket;
use super::{
    Local, balancers, files, host_folders, lease, machines, network, owner, registry, removal,
    subnet, supervisor,
};

/// Below the ports that the kernel hands out, so that a stopped cluster's is likely to stay free.
const FORWARDED_PORTS: Range<u16> = 20000..30000;

pub fn observe(cluster: &Cluster) -> Result<Option<NetworkStatus>> {
    status(cluster, cluster.forwarder().is_running()?)
}

/// The forwarder itself must not ask whether it runs, which would drop its lock.
pub fn status(cluster: &Cluster, is_forwarding: bool) -> Result<Option<NetworkStatus>> {
    let Some(shared) = cluster.state()? else { return Ok(None) };
    Ok(Some(NetworkStatus {
        up: cluster.image().is_dir()
            && shared.preload.is_none_or(|version| cluster.preloads().join(version).is_dir())
            && network::exists(cluster)
            && is_forwarding
            && cluster.uplink().is_running()? == shared.links.uplink
            && cluster.registry().is_running()? == shared.links.registry.is_some(),
        api_endpoint: (Ipv4Addr::LOCALHOST, shared.forwarded_port).into(),
        cluster_id: shared.cluster_id,
        links: shared.links,
        services: if is_forwarding { balancers::forwarded(cluster)? } else { Vec::new() },
    }))
}

/// The state that `want` calls for, given what there is. Changes nothing.
pub fn plan(local: &Local, want: &MachineNetwork) -> Result<SharedState> {
    let cluster = &local.cluster;
    network::refuse_foreign(cluster)?;
    let (api_port, links) = (want.api_port, want.links.clone());
    let preload = want.preload.as_ref().map(Preloaded::name);
    let cache = links.image_cache.as_ref().map(|_| local.cache.folder().into());
    let Some(shared) = cluster.state()? else {
        let subnet = subnet::choose(&want.reserved)?;
        let key = KeyPair::generate()?;
        return Ok(SharedState {
            cluster_id: want.cluster_id.clone(),
            subnet,
            uplink_subnet: subnet::choose(&[&want.reserved[..], &[subnet]].concat())?,
            last_address: subnet::gateway(subnet),
            api_port,
            forwarded_port: free_port(cluster)?,
            links,
            preload,
            private_key: key.private,
            public_key: key.public,
            owner: local.owner,
            cache,
        });
    };
    if shared.cluster_id != want.cluster_id {
        let (name, id, wanted) = (&cluster.name, &shared.cluster_id, &want.cluster_id);
        let why = format!("the local cluster {name} has the id {id}, not {wanted}");
        return Err(Error::failed(why).hint("choose another name, or delete that cluster first"));
    }
    if let Some(range) = want.reserved.iter().find(|range| subnet::overlap(range, &shared.subnet)) {
        let why = format!("{range} overlaps the machines' subnet {}", shared.subnet);
        return Err(Error::usage(why).hint("keep the ranges that the cluster was created with"));
    }
    Ok(SharedState { api_port, links, preload, cache, ..shared })
}

/// Fails if another program has a port that is wanted.
pub fn check_ports(cluster: &Cluster, want: &HostLinks) -> Result<()> {
    let held = observe(cluster)?.filter(|_| cluster.forwarder().is_running() == Ok(true));
    let held = held.map_or(Vec::new(), |it| {
        it.links.host_ports().chain(it.services.iter().map(|it| it.via)).collect()
    });
    let mut new = want.host_ports().filter(|port| !held.iter().any(|it| it.clashes_with(port)));
    new.try_for_each(|port| Socket::bind(&port).map(drop)).map_err(|error| {
        error.hint("see what has it with `sudo ss -lnptu`, or change that port in provider.local")
    })
}

pub fn set_up(local: &Local, want: &MachineNetwork, progress: Progress) -> Result<()> {
    let Local { cluster, program, .. } = local;
    plan(local, want)?;
    // The slow part comes before the lock, which the lease's renewals need too.
    copy_images(local, want.preload.as_ref(), progress)?;
    if want.links.registry.is_some() && !registry::is_installed(cluster) {
        registry::install(cluster, &local.cache, progress)?;
    }

    progress("setting up the network");
    let _lock = files::lock(&cluster.folder)?;
    let mut shared = plan(local, want)?;
    // Before the state says that it is done, so that a killed run is finished by the next.
    cluster.state()?.iter().try_for_each(|old| relink(cluster, &old.links, &shared.links))?;
    cluster.save(&shared)?;
    if !network::exists(cluster) {
        // Any that still run are in a namespace that has lost its name.
        stop_helpers(cluster)?;
    }
    // The helpers come last, so that a killed run leaves the network reported as down.
    network::set_up(cluster, &shared)?;
    let uplink = cluster.uplink();
    if shared.links.uplink { uplink.launch(program) } else { uplink.kill() }?;
    let registry = cluster.registry();
    if shared.links.registry.is_some() { registry.launch(program) } else { registry.kill() }?;
    if !cluster.forwarder().is_running()? && !is_free(shared.forwarded_port) {
        shared.forwarded_port = free_port(cluster)?;
        cluster.save(&shared)?;
    }
    owner::publish(cluster)?;
    cluster.forwarder().launch(program)
}

/// Brings what is running from one set of links to another.
fn relink(cluster: &Cluster, old: &HostLinks, new: &HostLinks) -> Result<()> {
    for machine in cluster.machine_folders()?.iter().filter(|_| old.mounts != new.mounts) {
        let Some(init) = supervisor::init_of(machine)? else { continue };
        let mut gone = old.mounts.iter().filter(|mount| !new.mounts.contains(mount));
        gone.try_for_each(|mount| host_folders::detach(init, mount))?;
        let mut added = new.mounts.iter().filter(|mount| !old.mounts.contains(mount));
        added.try_for_each(|mount| host_folders::attach(init, mount))?;
    }
    let served = |it: &HostLinks| HostLinks { uplink: false, mounts: Vec::new(), ..it.clone() };
    if served(old) != served(new) {
        cluster.forwarder().kill()?;
    }
    Ok(())
}

/// Gives the cluster its own copy of what machines are made from, so that it needs no cache.
fn copy_images(local: &Local, preload: Option<&Preloaded>, progress: Progress) -> Result<()> {
    let Local { cluster, cache, .. } = local;
    let lacking = preload.filter(|it| !cluster.preloads().join(it.name()).is_dir());
    let preload = lacking.map(|it| cache.preload(it, progress)).transpose()?;
    let image = (!cluster.image().is_dir()).then(|| cache.node_image(progress)).transpose()?;

    let _lock = files::lock(&cluster.preloads())?;
    if let Some(image) = image.filter(|_| !cluster.image().is_dir()) {
        files::share_tree(&image.root, &cluster.image())?;
    }
    if let Some((what, preload)) = lacking.zip(preload) {
        // Machines hold their own links to what they came with.
        for old in files::names(&cluster.preloads())? {
            discard(&cluster.preloads().join(old))?;
        }
        files::share_tree(&preload.folder, &cluster.preloads().join(what.name()))?;
        cache.prune();
    }
    Ok(())
}

/// Removes a tree under another name, so that half of it is never taken for the whole.
fn discard(tree: &Path) -> Result<()> {
    let aside = files::temporary(tree);
    removal::remove_tree(&aside)?;
    files::if_present(std::fs::rename(tree, &aside))
        .context(format!("cannot remove {}", tree.display()))?;
    removal::remove_tree(&aside)
}

fn is_free(port: u16) -> bool {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()
}

/// A port that nothing listens on, and that no stopped cluster will want back. The search starts
/// from the name, so that a cluster which is restored after `delete` still fits its kubeconfigs.
fn free_port(cluster: &Cluster) -> Result<u16> {
    let hash =
        cluster.name.bytes().fold(0u16, |hash, it| hash.wrapping_mul(251).wrapping_add(it.into()));
    let first = FORWARDED_PORTS.start + hash % (FORWARDED_PORTS.end - FORWARDED_PORTS.start);
    let states = Cluster::all()?.into_iter().filter_map(|cluster| cluster.state().ok().flatten());
    let spoken_for: Vec<_> = states.map(|shared| shared.forwarded_port).collect();
    let mut ports = (first..FORWARDED_PORTS.end).chain(FORWARDED_PORTS);
    ports.find(|&port| !spoken_for.contains(&port) && is_free(port)).ok_or_else(|| {
        Error::failed(format!("cannot listen on 127.0.0.1 on any port in {FORWARDED_PORTS:?}"))
            .hint("see what holds them with `ss -ltnp`")
    })
}

fn stop_helpers(cluster: &Cluster) -> Result<()> {
    cluster.forwarder().kill()?;
    cluster.registry().kill()?;
    cluster.uplink().kill()
}

pub fn take_down(cluster: &Cluster) -> Result<()> {
    if let Some(on) = machines::list(cluster)?.iter().find(|machine| machine.power == Power::On) {
        return Err(Error::failed(format!("cannot take the network down while {} is on", on.name))
            .hint("run `hullwright stop` again"));
    }
    stop_helpers(cluster)?;
    network::remove(cluster)
}

pub fn delete(cluster: &Cluster) -> Result<()> {
    if !cluster.folder.exists() {
        return Ok(());
    }
    removal::refuse_mounts(&cluster.folder)?;
    machines::destroy_all(cluster)?;

    let _lock = files::lock(&cluster.folder)?;
    files::remove(&cluster.record())?;
    // A helper that is only now starting looks for this once it can be found, and gives up.
    files::remove(&cluster.state_file())?;
    stop_helpers(cluster)?;
    owner::withdraw(cluster)?;
    network::remove(cluster)?;
    discard(&cluster.image())?;
    discard(&cluster.preloads())?;
    cluster.contents()?.iter().try_for_each(|path| removal::remove_tree(path))?;
    lease::remove_folder_if_empty(cluster)
}
