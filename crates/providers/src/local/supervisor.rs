//! The helper that is a machine's power supply: it boots it, and boots it again on a reboot.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use hullwright_model::{Context, Error, Result};
use hullwright_software::process::tethered;
use ipnet::Ipv4Net;
use rustix::mount::{
    MountFlags, MountPropagationFlags, UnmountFlags, mount, mount_change, unmount,
};
use rustix::process::{Pid, WaitOptions, WaitStatus, getpid, set_child_subreaper, waitpid};
use rustix::thread::{UnshareFlags, capabilities, unshare_unsafe};
use tokio::signal::unix::{SignalKind, signal};

use super::cluster::{MachineFolder, MachineState};
use super::container::Container;
use super::{cgroups, files, helper, host_folders, network, removal};

/// systemd's `SIGRTMIN+4`, as the machine's C library counts.
const POWER_BUTTON: i32 = 38;
const INIT_PID: &str = "init.pid";

pub async fn run(machine: &MachineFolder) -> Result<()> {
    let listen = |kind| signal(kind).context("cannot listen for signals");
    let mut asked_to_end = listen(SignalKind::terminate())?;
    let mut child_ended = listen(SignalKind::child())?;
    let supervisor = Supervisor::prepare(machine)?;
    let boot = || supervisor.boot().inspect_err(|_| drop(supervisor.tidy()));
    let mut init = boot()?;
    helper::report_ready();

    let mut is_stopping = false;
    loop {
        let ended = waitpid(Some(init), WaitOptions::NOHANG).context("lost the machine's init")?;
        match ended {
            Some((_, status)) if is_reboot(status) && !is_stopping => init = boot()?,
            Some(_) => return supervisor.tidy().and(supervisor.unmount()),
            None if is_stopping => {
                // SAFETY: no memory is involved. The pid is our child's, and ours until we reap it.
                unsafe { libc::kill(init.as_raw_pid(), POWER_BUTTON) };
            }
            None => {}
        }
        tokio::select! {
            _ = asked_to_end.recv() => is_stopping = true,
            _ = child_ended.recv() => {}
            // Early in a boot, nothing listens to the button yet.
            () = tokio::time::sleep(Duration::from_secs(1)), if is_stopping => {}
        }
    }
}

/// None if the machine is off.
pub fn init_of(machine: &MachineFolder) -> Result<Option<Pid>> {
    machine.supervisor().read_own(&machine.folder.join("run").join(INIT_PID)).map(as_pid)
}

fn as_pid(text: Option<String>) -> Option<Pid> {
    Pid::from_raw(text?.trim().parse().ok()?)
}

/// See reboot(2), "Behavior inside PID namespaces".
fn is_reboot(status: WaitStatus) -> bool {
    status.terminating_signal() == Some(libc::SIGHUP)
}

struct Supervisor<'a> {
    machine: &'a MachineFolder,
    state: MachineState,
    subnet: Ipv4Net,
    /// In memory and seen by us alone, so that nothing in it outlasts us.
    run: PathBuf,
}

impl<'a> Supervisor<'a> {
    fn prepare(machine: &'a MachineFolder) -> Result<Self> {
        let (state, subnet) = (machine.existing()?, machine.cluster.existing()?.subnet);
        cgroups::make_room_in_scope()?;
        // The init becomes our child when runc ends.
        set_child_subreaper(Some(getpid())).context("cannot adopt the machine's init")?;
        let one_way = MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC;
        // SAFETY: the table of file descriptors is not among what is unshared.
        let made = unsafe { unshare_unsafe(UnshareFlags::NEWNS) };
        made.and_then(|()| mount_change("/", one_way)).context("cannot make a mount namespace")?;

        let (run, work) = (machine.folder.join("run"), machine.folder.join("work"));
        files::make_folder(&run)?;
        files::make_folder(&work)?;
        mount("tmpfs", &run, "tmpfs", MountFlags::empty(), c"mode=700")
            .context("cannot mount a tmpfs")?;
        files::make_folder(&run.join("root"))?;
        // With an index, the overlay would be tied to the inodes of layers that are shared.
        let layers = [machine.programs(), machine.cluster.image(), machine.changes(), work];
        let [programs, image, upper, work] = layers.each_ref().map(|path| path.display());
        let layers =
            format!("lowerdir={programs}:{image},upperdir={upper},workdir={work},index=off");
        let layers = std::ffi::CString::new(layers).context("cannot name the layers")?;
        mount("overlay", run.join("root"), "overlay", MountFlags::empty(), &*layers).context(format!(
            "cannot mount an overlay on {}, which must be on a file system such as ext4, XFS or Btrfs",
            machine.folder.display()
        ))?;
        Ok(Self { machine, state, subnet, run })
    }

    /// Returns the init.
    fn boot(&self) -> Result<Pid> {
        let MachineFolder { cluster, name, .. } = self.machine;
        cgroups::remove(cluster, name, Some(&self.state))?;
        removal::remove_tree(&self.run.join("runc"))?;
        let container = Container {
            hostname: name,
            machine_id: &self.state.id,
            cgroup: &cgroups::name(cluster, &self.state),
            root: &self.run.join("root"),
            containerd: &self.machine.containerd(),
            available: capabilities(None).context("cannot read our capabilities")?.permitted.bits(),
        };
        files::write(&self.run.join("config.json"), &container.config().to_string())?;

        self.runc(&["create", "--pid-file", INIT_PID])?;
        let init = as_pid(files::read(&self.run.join(INIT_PID))?);
        let init = init.ok_or_else(|| Error::failed("runc did not name the machine's init"))?;
        network::plug(cluster, self.subnet, &self.state, init)?;
        let mounts = cluster.existing()?.links.mounts;
        mounts.iter().try_for_each(|mount| host_folders::attach(init, mount))?;
        self.runc(&["start"])?;
        Ok(init)
    }

    fn runc(&self, arguments: &[&str]) -> Result<()> {
        let mut runc = tethered("runc");
        runc.current_dir(&self.run).arg("--root").arg(self.run.join("runc"));
        // The machine inherits these streams, so they cannot be pipes that we read to their end.
        runc.args(arguments).arg(&self.machine.name).stdin(Stdio::null()).stdout(std::io::stderr());
        if runc.status().context("cannot run runc")?.success() {
            return Ok(());
        }
        let log = files::read(Path::new("/proc/self/fd/2"))?.unwrap_or_default();
        let last = log.lines().last().unwrap_or("runc failed");
        let said = last.split_once(" msg=").map_or(last, |(_, said)| said.trim_matches('"'));
        Err(Error::failed(said))
    }

    fn tidy(&self) -> Result<()> {
        network::unplug(&self.machine.cluster, self.state.address);
        cgroups::remove(&self.machine.cluster, &self.machine.name, Some(&self.state))
    }

    /// Writes the disk out before the machine counts as off.
    fn unmount(&self) -> Result<()> {
        unmount(&self.run, UnmountFlags::DETACH).context("cannot unmount the machine's disk")
    }
}
