//! A machine's life: created, on, off, destroyed.

use std::fs;
use std::panic::resume_unwind;
use std::path::Path;
use std::time::Duration;

use hullwright_host::KeyPair;
use hullwright_model::{Context, Error, Machine, MachineSpec, Power, Result};
use rustix::process::Signal;

use super::cluster::{Cluster, MachineFolder, MachineState};
use super::{cgroups, disk, files, network, removal, requirements, subnet};

const SHUTDOWN_DEADLINE: Duration = Duration::from_secs(30);

pub fn list(cluster: &Cluster) -> Result<Vec<Machine>> {
    let mut machines = Vec::new();
    for folder in cluster.machine_folders()? {
        let Some(MachineState { id, spec, address, .. }) = folder.whole()? else { continue };
        let power = if folder.supervisor().is_running()? { Power::On } else { Power::Off };
        let MachineSpec { name, pool, role } = spec;
        machines.push(Machine { id, name, pool, role, address, power });
    }
    Ok(machines)
}

/// Leaves it off. A machine that is already there is left as it is.
pub fn create(machine: &MachineFolder, spec: &MachineSpec) -> Result<()> {
    machine.cluster.existing()?;
    clear_remains(&machine.cluster)?;
    let _lock = files::lock(&machine.folder)?;
    match machine.whole()? {
        Some(state) if state.spec == *spec => return Ok(()),
        Some(state) => {
            let why = format!("{} already exists, in pool {}", spec.name, state.spec.pool);
            return Err(Error::failed(why).hint("remove that machine first"));
        }
        None => empty(machine)?,
    }
    let host_key = KeyPair::generate()?;
    disk::prepare(machine, &register(machine, spec, host_key.public.clone())?, &host_key)?;
    files::write(&machine.marker(), "")
}

/// Gives it an id and an address.
fn register(machine: &MachineFolder, spec: &MachineSpec, host_key: String) -> Result<MachineState> {
    let cluster = &machine.cluster;
    let _lock = files::lock(&cluster.folder)?;
    let mut shared = cluster.existing()?;
    let mut taken = Vec::new();
    for other in cluster.machine_folders()? {
        taken.extend(other.state()?.map(|state| state.address));
    }
    shared.last_address = subnet::next_address(shared.subnet, shared.last_address, &taken)?;
    cluster.save(&shared)?;
    let uuid = fs::read_to_string("/proc/sys/kernel/random/uuid").context("cannot make an id")?;
    let (id, address) = (uuid.trim().replace('-', ""), shared.last_address);
    let state = MachineState { id, spec: spec.clone(), address, host_key };
    machine.save(&state).map(|()| state)
}

pub fn start(machine: &MachineFolder, program: &Path) -> Result<()> {
    machine.existing()?;
    if machine.supervisor().is_running()? {
        return Ok(());
    }
    if !network::exists(&machine.cluster) {
        let why = format!("cannot start {}: the cluster's network is down", machine.name);
        return Err(Error::failed(why).hint("run `hullwright start`"));
    }
    requirements::check_room_for_one_more()?;
    machine.supervisor().launch(program)
}

pub fn stop(machine: &MachineFolder) -> Result<()> {
    machine.existing()?;
    machine.supervisor().signal_and_wait(Signal::TERM, SHUTDOWN_DEADLINE)?;
    cut_power(machine)
}

/// Also clears what a supervisor that was killed left behind.
pub fn cut_power(machine: &MachineFolder) -> Result<()> {
    // The machine's init dies with its supervisor, and everything else with its init.
    machine.supervisor().kill()?;
    let state = machine.state();
    cgroups::remove(&machine.cluster, &machine.name, state.as_ref().ok().and_then(Option::as_ref))?;
    cgroups::remove_empty_scopes(&machine.supervisor().scope_prefix());
    if let Ok(Some(state)) = state {
        network::unplug(&machine.cluster, state.address);
    }
    Ok(())
}

pub fn destroy(machine: &MachineFolder) -> Result<()> {
    if machine.folder.exists() {
        let _lock = files::lock(&machine.folder)?;
        remove(machine)?;
    }
    clear_remains(&machine.cluster)
}

pub fn destroy_all(cluster: &Cluster) -> Result<()> {
    on_each(cluster, |it| files::lock(&it.folder).and_then(|_lock| remove(it)))
}

/// Several at a time, and the remains of machines too.
pub fn on_each(
    cluster: &Cluster,
    work: impl Fn(&MachineFolder) -> Result<()> + Sync,
) -> Result<()> {
    let work = &work;
    cluster.machine_folders()?.chunks(super::CHANGES_AT_ONCE).try_for_each(|batch| {
        std::thread::scope(|scope| {
            let jobs = Vec::from_iter(batch.iter().map(|it| scope.spawn(move || work(it))));
            jobs.into_iter().try_for_each(|job| job.join().unwrap_or_else(|it| resume_unwind(it)))
        })
    })
}

/// Removes what killed runs left. A folder that is locked is still being worked on.
fn clear_remains(cluster: &Cluster) -> Result<()> {
    for machine in cluster.machine_folders()?.iter().filter(|machine| !machine.marker().exists()) {
        if let Some(_lock) = files::try_lock(&machine.folder)
            && !machine.marker().exists()
        {
            remove(machine)?;
        }
    }
    Ok(())
}

fn remove(machine: &MachineFolder) -> Result<()> {
    empty(machine)?;
    removal::remove_tree(&machine.folder)
}

fn empty(machine: &MachineFolder) -> Result<()> {
    if files::names(&machine.folder)?.is_empty() {
        return Ok(());
    }
    removal::refuse_mounts(&machine.folder)?;
    // A supervisor that is only now starting looks for this once it can be found, and gives up.
    files::remove(&machine.marker())?;
    cut_power(machine)?;
    let names = files::names(&machine.folder)?;
    names.iter().try_for_each(|name| removal::remove_tree(&machine.folder.join(name)))
}
