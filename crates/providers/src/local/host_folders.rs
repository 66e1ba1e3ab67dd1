//! The host's folders in a machine. They are mounted in its own namespace alone, so nothing that
//! removes a machine's files can meet them.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

use hullwright_model::{Context, Mount, Result};
use rustix::fs::CWD;
use rustix::io::Errno;
use rustix::mount::{MoveMountFlags, OpenTreeFlags, UnmountFlags, move_mount, open_tree, unmount};
use rustix::process::Pid;
use rustix::thread::{LinkNameSpaceType, UnshareFlags, move_into_link_name_space, unshare_unsafe};

/// In place of whatever is mounted there.
pub fn attach(init: Pid, mount: &Mount) -> Result<()> {
    let Mount { host_path, node_path, .. } = mount;
    let attached = copy_of(mount).and_then(|tree| {
        inside(init, || {
            take_off(node_path)?;
            fs::create_dir_all(node_path)?;
            Ok(move_mount(tree, "", CWD, node_path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?)
        })
    });
    attached.context(format!("cannot mount {host_path} as {node_path}")).map_err(|error| {
        error.hint("create that folder, or take it out of provider.local.mounts and apply")
    })
}

pub fn detach(init: Pid, mount: &Mount) -> Result<()> {
    let path = &mount.node_path;
    inside(init, || take_off(path)).context(format!("cannot unmount {path}"))
}

fn take_off(path: &str) -> io::Result<()> {
    match unmount(path, UnmountFlags::DETACH | UnmountFlags::NOFOLLOW) {
        Err(Errno::INVAL | Errno::NOENT) => Ok(()),
        other => Ok(other?),
    }
}

/// Private, or what the machine mounts in it would appear on the host.
fn copy_of(mount: &Mount) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
    let tree = open_tree(CWD, &mount.host_path, flags | OpenTreeFlags::AT_RECURSIVE)?;
    let attributes = libc::mount_attr {
        attr_set: if mount.read_only { libc::MOUNT_ATTR_RDONLY } else { 0 },
        attr_clr: 0,
        propagation: libc::MS_PRIVATE,
        userns_fd: 0,
    };
    let (flags, size) = (libc::AT_EMPTY_PATH | libc::AT_RECURSIVE, size_of_val(&attributes));
    // SAFETY: the kernel only reads the path and the attributes, which outlive the call.
    let status = unsafe {
        let (tree, path) = (tree.as_raw_fd(), c"".as_ptr());
        libc::syscall(libc::SYS_mount_setattr, tree, path, flags, &raw const attributes, size)
    };
    if status == 0 { Ok(tree) } else { Err(io::Error::last_os_error()) }
}

/// On a thread of its own, whose root becomes the machine's, so that no link leads out of that.
fn inside(init: Pid, work: impl FnOnce() -> io::Result<()> + Send) -> io::Result<()> {
    let namespace = File::open(format!("/proc/{}/ns/mnt", init.as_raw_pid()))?;
    let entered = || {
        // SAFETY: the table of file descriptors is not among what is unshared.
        unsafe { unshare_unsafe(UnshareFlags::FS) }?;
        move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Mount))?;
        work()
    };
    let outcome = std::thread::scope(|scope| scope.spawn(entered).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
