//! One machine. Of each script it follows the lines whose effect a later probe would see.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_host::KeyPair;
use hullwright_model::lease;
use russh::keys::PrivateKey;
use sha2::{Digest, Sha256};

use super::api::Api;
use super::{FIRST_ADDRESS, World, readout};

pub struct Host {
    pub name: String,
    pub address: Ipv4Addr,
    pub boot_id: String,
    pub key: PrivateKey,
    pub files: BTreeMap<String, String>,
    /// Of the files that `put` wrote.
    pub digests: BTreeMap<String, String>,
    pub enabled: BTreeSet<String>,
    /// What the network's boot task has set up, as `ip` and `bridge` print it.
    /// What the probe prints of the declared files.
    pub watched: String,
    pub routes: String,
    pub link: String,
    pub api_name: String,
    pub has_modules: bool,
    pub forwards: bool,
    pub has_joined: bool,
    pub is_control_plane: bool,
}

pub fn new_key() -> PrivateKey {
    PrivateKey::from_openssh(KeyPair::generate().expect("a key").private).expect("a key")
}

/// What a script prints, or its complaint.
pub async fn run(world: &World, index: usize, script: &str) -> Result<String, String> {
    if value(script, "job").is_some() {
        return job(world, index, script).await.map(|()| String::new());
    }
    let mut host = world.host(index);
    if script.contains("\nwrite_file /") {
        host.follow(script);
        return Ok(String::new());
    }
    let mut printed = String::new();
    if script.contains(r#"echo "hostname "#) {
        printed += &readout::survey(&host);
    }
    if script.contains("\necho hullwright-rider\n") {
        printed += "hullwright-rider\n";
    }
    printed.extend(readout::probe(&host, world, script));
    if !printed.is_empty() || script.lines().any(|line| line == ":") {
        return Ok(printed);
    }
    if script.contains(&format!("cat {}", lease::PATH_ON_NODE)) {
        return Ok(host.file(lease::PATH_ON_NODE).into());
    }
    let unknown = || format!("the simulated host has no model of this:\n{script}");
    let path = value(script, "path").ok_or_else(unknown)?;
    let text = value(script, "text").ok_or_else(unknown)?;
    if value(script, "current").is_some_and(|current| current != host.file(&path)) {
        return Ok("changed\n".into());
    }
    host.files.insert(path, text);
    Ok(String::new())
}

async fn job(world: &World, index: usize, script: &str) -> Result<(), String> {
    let runs = |command| script.lines().any(|line| line.contains(command));
    let (inits, joins) = (runs("kubeadm init"), runs("kubeadm join"));
    let pace = world.pace;
    let time = [(inits, pace.init), (joins, pace.join)].into_iter().find(|(is_it, _)| *is_it);
    tokio::time::sleep(time.map_or(pace.other_job, |(_, time)| time)).await;

    let mut host = world.host(index);
    host.follow(script);
    if (inits || joins) && !(host.forwards && host.enabled.contains("kubelet")) {
        return Err("[preflight] the host is not prepared".into());
    }
    if inits {
        host.is_control_plane = true;
        world.api.get_or_init(|| Api::new().into());
    }
    let Some(mut api) = world.api() else {
        return if joins { Err("connection refused".into()) } else { Ok(()) };
    };
    if joins && !api.has_token_of(script) {
        return Err("the token is not valid".into());
    }
    if inits || joins {
        host.has_joined = true;
        api.register(&host);
    }
    if host.files.keys().any(|path| path.starts_with("/etc/cni/net.d/")) {
        api.make_ready(&host.name);
    }
    Ok(())
}

/// What a script sets a variable to.
fn value(script: &str, variable: &str) -> Option<String> {
    shlex::Shlex::new(script.split_once(&format!("\n{variable}="))?.1).next()
}

impl Host {
    pub fn new(index: usize) -> Self {
        Self {
            name: format!("host-{index}"),
            address: Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + index as u32),
            boot_id: format!("00000000-0000-4000-8000-{index:012x}"),
            key: new_key(),
            files: BTreeMap::new(),
            digests: BTreeMap::new(),
            enabled: ["containerd".into()].into(),
            watched: String::new(),
            routes: String::new(),
            link: String::new(),
            api_name: String::new(),
            has_modules: false,
            forwards: false,
            has_joined: false,
            is_control_plane: false,
        }
    }

    pub fn file(&self, path: &str) -> &str {
        self.files.get(path).map_or("", String::as_str)
    }

    fn follow(&mut self, script: &str) {
        let mut lines = script.lines();
        while let Some(line) = lines.next() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["put", path, _, end] if end.starts_with("<<") => {
                    let end = end.trim_matches(['<', '\'']);
                    let lines = lines.by_ref().take_while(|line| *line != end);
                    self.put(path.trim_matches('\''), lines.flat_map(|it| [it, "\n"]).collect());
                }
                ["write_file", path, mode, _] => {
                    let (path, encoded) =
                        (path.trim_matches('\''), lines.next().unwrap_or_default());
                    let content = BASE64_STANDARD.decode(encoded).unwrap_or_default();
                    let sum = hex::encode(Sha256::digest(&content));
                    if path.starts_with("/etc/") {
                        self.watched += &format!("{mode} {sum} {encoded} {path}\n");
                    }
                    self.files.insert(path.into(), String::from_utf8_lossy(&content).into());
                }
                ["set", "--", spare, first] if first.ends_with("encryption.yaml") => {
                    let keys = value(script, "keys").unwrap_or_default();
                    self.files.extend([spare, first].map(|path| (path.into(), keys.clone())));
                }
                ["modprobe", "br_netfilter"] => self.has_modules = true,
                ["sysctl", ..] => self.forwards = self.has_modules,
                ["systemctl", "--quiet", "enable", unit, ..] => {
                    self.enabled.insert(unit.into());
                }
                ["systemctl", "restart", "hullwright-api-name.service"] => {
                    let task = self.file("/etc/hullwright/api-name.sh");
                    self.api_name = value(task, "entry").unwrap_or_default();
                }
                ["systemctl", "restart", "hullwright-routes.service"] => self.raise_network(),
                _ => {}
            }
        }
    }

    fn put(&mut self, path: &str, content: String) {
        self.digests.insert(path.into(), hex::encode(Sha256::digest(&content)));
        self.files.insert(path.into(), content);
    }

    fn raise_network(&mut self) {
        let task = self.file("/etc/hullwright/routes.sh");
        let [routes, peers, inner] = ["routes", "peers", "inner"].map(|name| value(task, name));
        let device = if inner.is_some() { " dev hw-vxlan \n" } else { " dev eth0 \n" };
        self.routes = routes.unwrap_or_default().lines().flat_map(|it| [it, device]).collect();
        let Some(inner) = inner else { return };
        let (mut neighbours, mut forwarding) = (String::new(), String::new());
        for peer in peers.unwrap_or_default().lines() {
            if let [inner, hardware, outer] = peer.split(' ').collect::<Vec<_>>()[..] {
                neighbours.extend([inner, " lladdr ", hardware, " PERMANENT \n"]);
                forwarding.extend([hardware, " dst ", outer, " self permanent\n"]);
            }
        }
        self.link = format!("    inet {inner}/32 scope global hw-vxlan\n{neighbours}{forwarding}");
    }
}
