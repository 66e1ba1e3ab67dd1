//! Drives the `hullwright` program on real local nodes, as a user would. Everything here panics
//! on failure.

mod ansible;
pub mod clients;
pub mod cloud;
mod disks;
mod faults;
pub mod fleet;
mod host_extras;
mod hosts;
mod manual;
mod mirrors;
mod openshift;
mod parts;
mod ran;
mod remains;
mod snap_parts;
pub mod soak;
mod stand_in;
mod systems;
mod terminal;
mod usage;
mod vm;

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use disks::{Disks, Journal};
pub use hosts::Hosts;
use hullwright_model::software::BUNDLED_VERSIONS;
use hullwright_software::{Bundle, Cache};
pub use mirrors::Mirrors;
pub use openshift::OpenShift;
pub use parts::Part;
pub use ran::Ran;
use serde_json::Value;
pub use stand_in::StandIn;
pub use systems::Debian;
use tempfile::TempDir;
pub use usage::Usage;
pub use vm::Vm;

/// One cluster name, with a home folder of its own. The cluster is deleted on drop.
pub struct Lab {
    pub name: String,
    /// The local cluster that has the machines: its own, or that of its [`Hosts`].
    site: String,
    /// A teammate leaves the machines to their owner.
    is_guest: bool,
    program: PathBuf,
    home: TempDir,
    /// What every program is given, such as a cloud's credentials.
    env: BTreeMap<String, String>,
    stand_in: Option<StandIn>,
}

pub fn cache_folder() -> PathBuf {
    let default = || std::env::home_dir().expect("a home folder").join(".cache/hullwright");
    std::env::var_os("HULLWRIGHT_CACHE").map_or_else(default, PathBuf::from)
}

pub fn bundle() -> Bundle {
    let newest = BUNDLED_VERSIONS[BUNDLED_VERSIONS.len() - 1];
    Cache::new(cache_folder()).bundle(newest, &|_| ()).expect("the bundle")
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime")
}

/// Polls until `look` gives `Ok`. Its last `Err` is the message if it never does.
#[track_caller]
pub fn until<T>(what: &str, look: impl FnMut() -> Result<T, String>) -> T {
    until_within(Duration::from_secs(180), what, look)
}

#[track_caller]
pub fn until_within<T>(
    time: Duration,
    what: &str,
    mut look: impl FnMut() -> Result<T, String>,
) -> T {
    let deadline = Instant::now() + time;
    loop {
        match look() {
            Ok(value) => return value,
            Err(seen) if Instant::now() > deadline => {
                panic!("gave up waiting until {what}: {seen}")
            }
            Err(_) => std::thread::sleep(Duration::from_millis(500)),
        }
    }
}

impl Lab {
    pub fn new(program: impl Into<PathBuf>) -> Self {
        let home = tempfile::tempdir().expect("a temporary folder");
        let name = format!("lab-{:08x}", fastrand::u32(..));
        let (site, program, env) = (name.clone(), program.into(), BTreeMap::new());
        let lab = Self { site, name, is_guest: false, program, home, env, stand_in: None };
        lab.describe("");
        lab
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    pub fn state_folder(&self) -> PathBuf {
        self.home().join("state/clusters").join(&self.name)
    }

    /// Writes `cluster.yaml`, with `fields` after the required ones.
    pub fn describe(&self, fields: &str) {
        let text =
            format!("apiVersion: hullwright/v1\nkind: Cluster\nname: {}\n{fields}\n", self.name);
        fs::write(self.home().join("cluster.yaml"), text).expect("the cluster file");
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.as_user(&self.program);
        command.args(arguments);
        command
    }

    /// The program, or one that calls it.
    pub fn as_user(&self, program: impl AsRef<Path>) -> Command {
        let mut command = self.inside(program);
        command.stdin(Stdio::null());
        command.env("HULLWRIGHT_HOME", self.home().join("state"));
        command
            .env("HULLWRIGHT_CACHE", cache_folder())
            .env_remove("KUBECONFIG")
            .env_remove("SUDO_UID");
        command
    }

    /// `line` is split at spaces.
    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(&line.split(' ').collect::<Vec<_>>()))
    }

    /// The JSON of a command that must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} -o json")).exits(0).json()
    }

    /// Applies the file, and gives the changes as `ACTION KIND NAME`.
    #[track_caller]
    pub fn apply(&self) -> Vec<String> {
        changes(&self.json("apply -y"))
    }

    #[track_caller]
    pub fn plan(&self) -> Vec<String> {
        changes(&self.json("plan"))
    }

    #[track_caller]
    pub fn ssh(&self, node: &str, script: &str) -> String {
        Ran::of(&mut self.command(&["ssh", node, "--", &format!("set -e; {script}")]))
            .exits(0)
            .stdout
            .trim()
            .into()
    }

    /// Stock kubectl, from the host, with the kubeconfig that `apply` left.
    pub fn kubectl_command(&self, line: &str) -> Command {
        let mut command = self.inside(bundle().program("kubectl"));
        command.args(line.split(' '));
        command.env("KUBECONFIG", self.state_folder().join("kubeconfig"));
        command
    }

    #[track_caller]
    pub fn kubectl(&self, line: &str) -> String {
        Ran::of(&mut self.kubectl_command(line)).exits(0).stdout.trim().into()
    }

    #[track_caller]
    pub fn create(&self, object: &Value) {
        fs::write(self.home().join("object.json"), object.to_string()).expect("a manifest");
        self.kubectl("apply -f object.json");
    }

    /// The nodes that kubectl lists as Ready, by name.
    #[track_caller]
    pub fn ready_nodes(&self) -> Vec<String> {
        let rows = self.kubectl("get nodes --no-headers");
        let columns = rows.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
        columns
            .map(|row| {
                if row[1] == "Ready" { row[0].into() } else { format!("{} is {}", row[0], row[1]) }
            })
            .collect()
    }

    /// Starts a command in a process group of its own, and returns once its progress has shown
    /// `landmark`.
    #[track_caller]
    pub fn start_until(&self, line: &str, landmark: &str) -> Child {
        let mut command = self.command(&line.split(' ').collect::<Vec<_>>());
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()
            .expect("hullwright");
        let mut lines =
            BufReader::new(child.stderr.take().expect("a pipe")).lines().map_while(Result::ok);
        let mut seen = String::new();
        let found = lines.any(|line| {
            seen = format!("{seen}\n{line}");
            line.contains(landmark)
        });
        assert!(found, "`{line}` ended before {landmark:?}:{seen}");
        std::thread::spawn(move || lines.count());
        child
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        if !self.is_guest {
            let site = std::mem::replace(&mut self.site, self.name.clone());
            self.run(&format!("delete -y --provider local --name {site}"));
        }
    }
}

pub fn changes(result: &Value) -> Vec<String> {
    let word = |value: &Value| value.as_str().expect("text").to_owned();
    let line = |change: &Value| {
        [&change["action"], &change["target"]["kind"], &change["target"]["name"]]
            .map(word)
            .join(" ")
    };
    result["changes"].as_array().expect("a list of changes").iter().map(line).collect()
}
