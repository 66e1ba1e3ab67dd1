//! The helper that runs a cluster's own registry: unprivileged, and seeing only its own folder.

use std::fs::{self, Permissions};
use std::net::TcpStream;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use hullwright_model::{Context, Error, HostLinks, Result};
use hullwright_software::{Cache, Progress, registry_command};
use rustix::process::{self, Gid, Signal, Uid};
use rustix::thread;
use serde_json::json;

use super::cluster::Cluster;
use super::{files, helper, network};

const NOBODY: u32 = 65534;
const PROGRAM: &str = "program";

pub fn is_installed(cluster: &Cluster) -> bool {
    cluster.registry_root().join(PROGRAM).is_dir()
}

pub fn install(cluster: &Cluster, cache: &Cache, progress: Progress) -> Result<()> {
    let (program, root) = (cache.registry(progress)?, cluster.registry_root());
    let _lock = files::lock(&root)?;
    files::make_folder(&root.join("images"))?;
    let settings = json!({
        "version": "0.1",
        "log": {"level": "error", "accesslog": {"disabled": true}},
        "storage": {"filesystem": {"rootdirectory": "/images"}, "delete": {"enabled": true}},
        "http": {"addr": HostLinks::REGISTRY},
    });
    files::write(&root.join("settings.json"), &settings.to_string())?;
    let give = |name| chown(root.join(name), Some(NOBODY), Some(NOBODY));
    let given = fs::set_permissions(&root, Permissions::from_mode(0o755))
        .and_then(|()| ["images", "settings.json"].into_iter().try_for_each(give));
    given.context("cannot prepare the registry's folder")?;
    files::share_tree(&program, &root.join(PROGRAM))
}

pub fn run(cluster: &Cluster) -> Result<()> {
    cluster.existing()?;
    network::enter(&cluster.namespace())?;
    let ([program, arguments @ ..], root) = (registry_command(), cluster.registry_root());
    let mut command = Command::new(program);
    command.args(arguments).args(["serve", "/settings.json"]).env_clear().stdout(Stdio::null());
    let confine = move || {
        process::chroot(&root)?;
        process::chdir(c"/program")?;
        thread::set_thread_groups(&[])?;
        thread::set_thread_gid(Gid::from_raw(NOBODY))?;
        thread::set_thread_uid(Uid::from_raw(NOBODY))?;
        // Last, as a change of user clears it.
        Ok(process::set_parent_process_death_signal(Some(Signal::KILL))?)
    };
    // SAFETY: this process has one thread, so the child may do anything.
    let mut server =
        unsafe { command.pre_exec(confine) }.spawn().context("cannot run the registry")?;

    while server.try_wait().is_ok_and(|ended| ended.is_none()) {
        if TcpStream::connect(HostLinks::REGISTRY).is_ok() {
            helper::report_ready();
            break;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    let status = server.wait().context("cannot wait for the registry")?;
    Err(Error::failed(format!("the registry ended ({status})")))
}
