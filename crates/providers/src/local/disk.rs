//! A new machine's disk: its identity, and the software that it comes with.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hullwright_host::KeyPair;
use hullwright_model::{Context, Result};
use hullwright_software::Preload;

use super::cluster::{MachineFolder, MachineState, SharedState};
use super::{files, subnet};

pub fn prepare(machine: &MachineFolder, state: &MachineState, host_key: &KeyPair) -> Result<()> {
    let shared = &machine.cluster.existing()?;
    let cannot_write = format!("cannot write the disk of {}", machine.name);
    write_identity(&machine.changes(), shared, state, host_key).context(cannot_write)?;
    let Some(version) = &shared.preload else {
        files::make_folder(&machine.programs())?;
        return files::make_folder(&machine.containerd());
    };
    let preload = machine.cluster.preloads().join(version);
    share_software(&preload.join(Preload::PROGRAMS), &preload.join(Preload::CONTAINERD), machine)
}

/// As links, but for containerd's databases, which alone are changed in place.
pub fn share_software(programs: &Path, containerd: &Path, with: &MachineFolder) -> Result<()> {
    files::share_tree(programs, &with.programs())?;
    files::share_tree(containerd, &with.containerd())?;
    let databases = Preload::DATABASES.iter().map(|path| with.containerd().join(path));
    let unshared = databases.filter(|path| path.exists()).try_for_each(|it| unshare_file(&it));
    unshared.context(format!("cannot write the disk of {}", with.name))
}

fn unshare_file(path: &Path) -> io::Result<()> {
    let new = files::temporary(path);
    fs::copy(path, &new)?;
    File::open(&new)?.sync_all()?;
    fs::rename(new, path)
}

fn write_identity(
    root: &Path,
    shared: &SharedState,
    state: &MachineState,
    host_key: &KeyPair,
) -> io::Result<()> {
    let MachineState { id, address, spec, .. } = state;
    let name = &spec.name;
    // These modes hide the image's own, so they must not depend on the umask.
    for (folder, mode) in
        [("", 0o755), ("etc", 0o755), ("etc/ssh", 0o755), ("root", 0o700), ("root/.ssh", 0o700)]
    {
        fs::create_dir(root.join(folder))?;
        fs::set_permissions(root.join(folder), Permissions::from_mode(mode))?;
    }
    let hosts =
        format!("127.0.0.1 localhost\n::1 localhost ip6-localhost ip6-loopback\n{address} {name}");
    for (path, mode, text) in [
        ("etc/hostname", 0o644, name),
        ("etc/machine-id", 0o444, id),
        ("etc/hosts", 0o644, &hosts),
        ("etc/resolv.conf", 0o644, &format!("nameserver {}", subnet::gateway(shared.subnet))),
        ("etc/ssh/ssh_host_ed25519_key", 0o600, &host_key.private),
        ("etc/ssh/ssh_host_ed25519_key.pub", 0o644, &host_key.public),
        ("root/.ssh/authorized_keys", 0o600, &shared.public_key),
    ] {
        let mut file = File::create(root.join(path))?;
        file.set_permissions(Permissions::from_mode(mode))?;
        writeln!(file, "{}", text.trim_end())?;
        file.sync_all()?;
    }
    Ok(())
}
