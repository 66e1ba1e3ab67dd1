//! A cluster in a stand-in account, changed by the program `simulate`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::Account;
use crate::Ran;

/// A public key whose private half was never kept.
const KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBGHyH0mSmM+imBXC1qWlnl/EsSmc3lo0m3EcM/QM0lH lab";

pub struct Simulation<'a> {
    pub account: &'a Account,
    /// The cluster file. Each run writes it again.
    pub file: Value,
    program: PathBuf,
    home: TempDir,
}

impl<'a> Simulation<'a> {
    /// A control plane and no worker, in a network of its own.
    pub fn new(program: impl Into<PathBuf>, account: &'a Account, id: &str) -> Self {
        let place = if account.provider == "aws" { "region" } else { "location" };
        let file = json!({
            "apiVersion": "hullwright/v1",
            "kind": "Cluster",
            "name": "demo",
            "id": id,
            "provider": {account.provider: {place: account.region, "endpoint": account.endpoint}},
            "version": "1.34.3",
            "access": {"allowFrom": ["198.18.0.1"], "authorizedKeys": [KEY]},
            "network": {"podCidr": "10.128.0.0/12", "plugin": "vxlan"},
            "pools": [{"name": "master", "role": "control-plane"}],
        });
        Self {
            account,
            file,
            program: program.into(),
            home: tempfile::tempdir().expect("a temporary folder"),
        }
    }

    /// Takes this file in place of its own, but keeps its id, its key and its place.
    pub fn describe(&mut self, mut file: Value) {
        let place = self.file["provider"][self.account.provider].take();
        file["id"] = self.file["id"].take();
        file["access"]["authorizedKeys"] = json!([KEY]);
        self.file = file;
        self.provider(place);
    }

    /// Adds the pool of workers, or changes it.
    pub fn workers(&mut self, pool: &str, count: usize, machine: Value) {
        let pools = self.file["pools"].as_array_mut().expect("a list");
        pools.retain(|it| it["name"] != pool);
        pools.push(json!({"name": pool, "role": "worker", "count": count, "machine": machine}));
    }

    /// Sets these fields of the provider.
    pub fn provider(&mut self, fields: Value) {
        let own = self.file["provider"][self.account.provider].as_object_mut().expect("fields");
        own.extend(fields.as_object().cloned().unwrap_or_default());
    }

    fn command(&self, word: &str) -> Command {
        let path = self.home.path().join("cluster.yaml");
        std::fs::write(&path, self.file.to_string()).expect("the cluster file");
        let mut command = Command::new(&self.program);
        command
            .arg(word)
            .arg(path)
            .current_dir(self.home.path())
            .env_clear()
            .envs(&self.account.env);
        command.env("HOME", self.home.path()).env("AWS_EC2_METADATA_DISABLED", "true");
        command
    }

    pub fn run(&self, word: &str) -> Ran {
        Ran::of(&mut self.command(word))
    }

    /// Runs a command, and kills it once one of its calls hangs.
    pub fn run_until_hung(&self, word: &str) {
        let mut child = self
            .command(word)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("simulate");
        let has_hung =
            || self.account.calls().iter().any(|call| call.fault.as_deref() == Some("hang"));
        while child.try_wait().expect("its status").is_none() && !has_hung() {
            std::thread::sleep(Duration::from_millis(20));
        }
        let _ = child.kill();
        child.wait().expect("its status");
    }

    /// How many resources of each kind the account holds.
    pub fn counts(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        self.account
            .resources()
            .into_iter()
            .for_each(|it| *counts.entry(it.kind).or_default() += 1);
        counts
    }
}
