//! What befalls machines, done behind the program's back.

use std::net::Ipv4Addr;
use std::process::Command;

use hullwright_model::{Machine, Power};
use hullwright_providers::Provider;
use hullwright_providers::local::Local;
use hullwright_software::Cache;

use crate::{Lab, Ran, cache_folder, runtime};

impl Lab {
    /// Runs `work` against the provider itself.
    pub fn with_provider<T>(
        &self,
        work: impl AsyncFnOnce(&Local) -> hullwright_model::Result<T>,
    ) -> T {
        runtime().block_on(work(&self.provider())).expect("the provider")
    }

    pub(crate) fn provider(&self) -> Local {
        Local::new(&self.site, Cache::new(cache_folder()), self.program.clone()).expect("root")
    }

    #[track_caller]
    pub fn address(&self, name: &str) -> Ipv4Addr {
        self.machine(name).address
    }

    /// Runs a script as root, behind the program's back, and gives what it printed.
    #[track_caller]
    pub fn on(&self, name: &str, script: &str) -> String {
        self.try_on(name, script).unwrap_or_else(|why| panic!("on {name}: {script}\n{why}"))
    }

    pub fn try_on(&self, name: &str, script: &str) -> Result<String, String> {
        let (machine, script) = (self.machine(name), format!("set -e\n{script}"));
        let run = self.with_provider(async |local| {
            Ok(async { local.connect(&machine).await?.run(&script).await }.await)
        });
        match run.map_err(|error| error.message)? {
            output if output.status == 0 => Ok(output.stdout.trim().into()),
            output => Err(output.stdout + &output.stderr),
        }
    }

    pub(crate) fn machines(&self) -> Vec<Machine> {
        self.with_provider(async |local| local.observe().await).machines
    }

    #[track_caller]
    fn machine(&self, name: &str) -> Machine {
        let found = self.machines().into_iter().find(|machine| machine.name == name);
        found.unwrap_or_else(|| panic!("there is no host called {name}"))
    }

    pub fn cut_power(&self, node: &str) {
        self.with_provider(async |local| local.cut_power(node).await);
    }

    pub(crate) fn is_on(&self, node: &str) -> bool {
        self.machines().iter().any(|machine| machine.name == node && machine.power == Power::On)
    }

    pub fn destroy(&self, node: &str) {
        self.with_provider(async |local| local.destroy(node).await);
    }

    /// Pulls a node's network cable until the guard is dropped.
    pub fn unplug<'a>(&'a self, node: &'a str) -> impl Drop + 'a {
        struct Unplugged<'a>(&'a Lab, &'a str);
        impl Drop for Unplugged<'_> {
            fn drop(&mut self) {
                self.0.set_link(self.1, "up");
            }
        }
        self.set_link(node, "down").exits(0);
        Unplugged(self, node)
    }

    pub(crate) fn set_link(&self, node: &str, state: &str) -> Ran {
        Ran::of(Command::new("ip").args([
            "-n",
            &format!("hullwright-{}", self.site),
            "link",
            "set",
            "dev",
            node,
            state,
        ]))
    }
}
