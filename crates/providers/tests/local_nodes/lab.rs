//! A cluster of bare machines on a host of the test's own making.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hullwright_host::Host;
use hullwright_model::{Machine, MachineNetwork, MachineSpec, NetworkStatus, Role};
use hullwright_providers::local::Local;
use hullwright_providers::{LeaseStore, Progress, Provider};
use hullwright_software::{Cache, process};
use rustix::thread::{UnshareFlags, unshare_unsafe};

/// The whole of "the outside": an address in the test's own network namespace.
pub const OUTSIDE: &str = "198.51.100.1";
pub const API_PORT: u16 = 6443;

pub struct Lab {
    pub name: String,
    pub local: Local,
    pub site: MachineNetwork,
}

pub fn cache_folder() -> PathBuf {
    let default = || std::env::home_dir().unwrap().join(".cache/hullwright");
    std::env::var_os("HULLWRIGHT_CACHE").map_or_else(default, PathBuf::from)
}

pub fn program() -> PathBuf {
    let test = std::env::current_exe().unwrap();
    let program = test.ancestors().nth(2).unwrap().join("examples/local_machines");
    assert!(program.exists(), "run `cargo build -p hullwright-providers --examples` first");
    program
}

pub fn quiet() -> Progress {
    Arc::new(|_| ())
}

pub fn shell(script: &str) -> String {
    let mut shell = Command::new("sh");
    process::run(shell.env("PATH", process::search_path()).args(["-ec", script]), script).unwrap()
}

/// Runs a story in new network and mount namespaces, so that no packet can leave the test, and
/// then checks that `delete` leaves nothing.
pub fn tell(story: impl AsyncFnOnce(&mut Lab) + Send) {
    let cache = Cache::new(cache_folder());
    cache.node_image(&|_| ()).unwrap();
    let name = format!("test-{:08x}", fastrand::u32(..));
    let on_own_host = || {
        // SAFETY: the table of file descriptors is not among what is unshared.
        unsafe { unshare_unsafe(UnshareFlags::NEWNET | UnshareFlags::NEWNS) }.unwrap();
        shell(&format!(
            "mount --make-rprivate /; ip link set lo up; ip address add {OUTSIDE} dev lo"
        ));
        let site = MachineNetwork {
            cluster_id: "first".into(),
            api_port: API_PORT,
            reserved: vec!["172.29.64.0/24".parse().unwrap()],
            links: Default::default(),
            preload: None,
        };
        let mut lab =
            Lab { local: Local::new(&name, cache, program()).unwrap(), name: name.clone(), site };
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let told = std::panic::AssertUnwindSafe(|| runtime.block_on(story(&mut lab)));
        let outcome = std::panic::catch_unwind(told);
        runtime.block_on(lab.delete());
        outcome.unwrap();
    };
    std::thread::scope(|scope| scope.spawn(on_own_host).join().unwrap());
}

pub async fn until<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(90);
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

impl Lab {
    pub fn folder(&self) -> PathBuf {
        Path::new("/var/lib/hullwright/clusters").join(&self.name)
    }

    pub async fn raise(&self) -> NetworkStatus {
        self.local.check(&self.site, None).await.unwrap();
        self.local.set_up_network(&self.site, None, quiet()).await.unwrap();
        let site = self.local.observe().await.unwrap().network.unwrap();
        assert!(site.up && site.links == self.site.links);
        site
    }

    pub async fn create(&self, name: &str, role: Role) -> Machine {
        let spec = MachineSpec { name: name.into(), pool: "pool".into(), role };
        self.local.create(&spec, None, quiet()).await.unwrap();
        self.machine(name).await
    }

    pub async fn machine(&self, name: &str) -> Machine {
        let machines = self.local.observe().await.unwrap().machines;
        machines.into_iter().find(|machine| machine.name == name).unwrap()
    }

    pub async fn host(&self, name: &str) -> Arc<dyn Host> {
        let machine = self.machine(name).await;
        until("SSH answers", async || self.local.connect(&machine).await.ok()).await
    }

    pub async fn run(&self, name: &str, script: &str) -> String {
        let output = self.host(name).await.run(script).await.unwrap();
        assert_eq!(output.status, 0, "{script}: {output:?}");
        output.stdout.trim().into()
    }

    /// The processes that are this cluster's helpers, or are in one of its machines.
    pub fn processes(&self) -> Vec<PathBuf> {
        let is_ours = |process: &PathBuf| {
            let read = |file| fs::read_to_string(process.join(file)).unwrap_or_default();
            // A zombie has no command line, and is only waiting for the host's init.
            !read("cmdline").is_empty() && (read("cmdline") + &read("cgroup")).contains(&self.name)
        };
        fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path()).filter(is_ours).collect()
    }

    pub async fn delete(&self) {
        assert!(self.local.swap_lease(None, Some("mine")).await.unwrap());
        self.local.delete(false).await.unwrap();
        assert!(self.local.swap_lease(Some("mine"), None).await.unwrap());

        assert!(!self.folder().exists());
        assert_eq!(self.processes(), [""; 0].map(PathBuf::from));
        assert!(!shell("cat /proc/self/mounts; ip netns").contains(&self.name));
        let cgroups = shell("find /sys/fs/cgroup -name 'hullwright.*' -prune 2>/dev/null || true");
        assert!(!cgroups.contains(&self.name), "{cgroups}");
    }
}
