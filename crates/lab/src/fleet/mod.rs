//! Hosts by the thousand: SSH servers on the loopback, each with a model of a Debian machine behind
//! it, and a model of the API server that the first gets from `kubeadm init`. It needs no root.
//!
//! It is for counting and timing a build and what follows. It has one control plane, runs no script
//! and no pod, and refuses a command that it has no model for.

mod api;
mod frame;
mod host;
mod https;
mod readout;
mod sshd;
mod wire;

use std::fs;
use std::net::Ipv4Addr;
use std::ops::Deref;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use api::Api;
use host::Host;
use hullwright_host::KeyPair;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::{Lab, Ran};

const VERSION: &str = "1.34.3";
/// In the range that is set aside for benchmarks. The hosts only say that they have these.
const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 2);

/// How long things take.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pace {
    pub round_trip: Duration,
    pub init: Duration,
    pub join: Duration,
    pub other_job: Duration,
}

/// What the hosts have been asked since they were last counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    pub logins: usize,
    /// Beside the one that comes with each login.
    pub commands: usize,
    /// Those commands that took an `ssh` process of their own.
    pub sessions: usize,
    pub api_requests: usize,
}

/// It is a [`Lab`] too, whose cluster file lists all its hosts.
pub struct Fleet {
    lab: Lab,
    world: Arc<World>,
    ports: Vec<u16>,
    _runtime: Runtime,
}

struct World {
    pace: Pace,
    user_key: String,
    pki: https::Pki,
    hosts: Vec<Mutex<Host>>,
    api: OnceLock<Mutex<Api>>,
    counts: Mutex<Counts>,
}

impl World {
    fn host(&self, index: usize) -> MutexGuard<'_, Host> {
        self.hosts[index].lock().expect("a host")
    }

    fn api(&self) -> Option<MutexGuard<'_, Api>> {
        self.api.get().map(|api| api.lock().expect("the API"))
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().expect("the counts")
    }
}

impl Deref for Fleet {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.lab
    }
}

impl Fleet {
    /// Hosts that have the bundle's programs and images, for a cluster with this network plugin.
    pub fn new(lab: Lab, size: usize, plugin: &str, pace: Pace) -> Self {
        let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE).expect("the limit on open files");
        setrlimit(Resource::RLIMIT_NOFILE, hard, hard).expect("more open files");

        let user = KeyPair::generate().expect("a key");
        let mut key = tempfile::NamedTempFile::new_in(lab.home()).expect("a private file");
        std::io::Write::write_all(&mut key, user.private.as_bytes()).expect("the user's key");
        key.persist(lab.home().join("key")).expect("the user's key");
        fs::write(lab.home().join("ssh_config"), "IdentityAgent none\n").expect("ssh's settings");
        let mut issue = lab.inside("sh");
        Ran::of(issue.args(["-ec", include_str!("pki.sh")])).exits(0);

        let world = Arc::new(World {
            pace,
            user_key: user.public,
            pki: https::Pki::read(lab.home()),
            hosts: (0..size).map(|index| Host::new(index).into()).collect(),
            api: OnceLock::new(),
            counts: Mutex::default(),
        });
        let runtime = Runtime::new().expect("a runtime");
        let listen = |index| {
            let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).expect("a port");
            let port = listener.local_addr().expect("a port").port();
            runtime.spawn(sshd::serve(listener, world.clone(), index));
            port
        };
        let ports: Vec<u16> = (0..size).map(listen).collect();
        let list = |ports: &[u16]| {
            ports.iter().map(|port| format!("\n  - 127.0.0.1:{port}")).collect::<String>()
        };
        lab.describe(&format!(
            "provider: {{ssh: {{configFile: ssh_config}}}}\n\
             access: {{user: root, identityFile: key}}\n\
             version: {VERSION}\nsoftware: {{source: bundle}}\n\
             network: {{plugin: {plugin}, podCidr: 10.128.0.0/12}}\npools:\n\
             - name: master\n  role: control-plane\n  hosts:{}\n\
             - name: worker\n  role: worker\n  hosts:{}",
            list(&ports[..1]),
            list(&ports[1..])
        ));
        Self { lab, world, ports, _runtime: runtime }
    }

    /// The program with `line`, after `ulimit` with these flags, as in `-Sn 256`. It yields to
    /// the hosts, which share its processors and would miss their keepalives behind a thousand `ssh`.
    pub fn limited(&self, ulimit: &str, line: &str) -> Command {
        let mut command = self.as_user("sh");
        command.args(["-ec", &format!(r#"ulimit {ulimit}; exec nice "$@""#), "sh"]);
        command.arg(self.program()).args(line.split(' '));
        command
    }

    /// Plain `ssh` logs in to each host and out again, 64 at a time as the program does.
    pub fn bare_logins(&self) -> Command {
        let mut command = self.inside("sh");
        let ssh = "ssh -n -F ssh_config -i key -l root -o StrictHostKeyChecking=no \
                   -o UserKnownHostsFile=/dev/null -p PORT 127.0.0.1 sh";
        command.args(["-c", &format!(r#"printf '%s\n' "$@" | xargs -P 64 -I PORT {ssh}"#), "sh"]);
        command.args(self.ports.iter().map(u16::to_string));
        command
    }

    pub fn take_counts(&self) -> Counts {
        std::mem::take(&mut self.world.counts())
    }

    /// Where the host with this index listens, as the cluster file has it.
    pub fn place(&self, index: usize) -> String {
        format!("127.0.0.1:{}", self.ports[index])
    }

    /// From its next login on, the host shows a key that it never had.
    pub fn change_host_key(&self, index: usize) {
        self.world.host(index).key = host::new_key();
    }

    /// Each host answers at the other's place from its next login on.
    pub fn trade_places(&self, one: usize, other: usize) {
        std::mem::swap(&mut *self.world.host(one), &mut *self.world.host(other));
    }
}
