//! Local nodes with no Kubernetes, which stand for machines that a user already has.

use std::fs;
use std::net::Ipv4Addr;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use hullwright_model::{MachineNetwork, MachineSpec, Role, Script};
use hullwright_providers::Provider;

use crate::{Debian, Lab, Ran, until};

/// The user's key, under the home folder, where ssh looks for it unasked.
const KEY: &str = ".ssh/id_ed25519";

/// Hosts on a network of their own, and a user who can log in to each as root.
///
/// It is a [`Lab`] too, whose `run`, `apply`, `kubectl` and so on happen on that network, with
/// `~/.ssh` in the lab's home folder. `cut_power`, `destroy` and `unplug` act on the hosts.
///
/// ```no_run
/// use hullwright_lab::{Hosts, Lab};
///
/// let hosts = Hosts::bare(Lab::new("hullwright"), &["ant", "bee"]);
/// hosts.describe_hosts(&["ant"], &["bee"], "");
/// hosts.apply();
/// assert_eq!(hosts.ready_nodes(), ["ant", "bee"]);
/// ```
pub struct Hosts(pub(crate) Lab);

impl Deref for Hosts {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.0
    }
}

impl Hosts {
    /// Debian with systemd, sshd, sudo and containerd. Each name is also its host name.
    pub fn bare(lab: Lab, names: &[&str]) -> Self {
        Self::new(lab, None, names)
    }

    /// As [`Hosts::bare`], with the bundle's programs and images in place, which saves copying them.
    pub fn preloaded(lab: Lab, version: &str, names: &[&str]) -> Self {
        Self::new(lab, Some(version.into()), names)
    }

    pub(crate) fn new(mut lab: Lab, preload: Option<String>, names: &[&str]) -> Self {
        lab.move_to_own_network(preload);
        let hosts = Self(lab);
        hosts.add(names);
        hosts
    }

    /// The hosts that are added from now on come with this version.
    pub fn preload(&self, version: &str) {
        self.raise_network(Some(version.into()));
    }

    /// More hosts, or new ones under the names of those that were destroyed.
    pub fn add(&self, names: &[&str]) {
        self.add_with(names, self.stand_in.map(|it| move |node: &Path| it.install_whole(node)));
    }

    /// A host that runs another system, and has nothing preloaded.
    pub fn add_running(&self, name: &str, system: Debian) {
        self.add_with(&[name], Some(|node: &Path| system.install(node)));
    }

    /// `install` is given the folder of each machine while it is off.
    pub(crate) fn add_with(&self, names: &[&str], install: Option<impl Fn(&Path)>) {
        for name in names {
            let spec =
                MachineSpec { name: name.to_string(), pool: "hosts".into(), role: Role::Worker };
            self.with_provider(async |local| local.create(&spec, None, Arc::new(|_| ())).await);
            if let Some(install) = &install {
                self.cut_power(name);
                install(&self.folder_of(name));
                self.with_provider(async |local| local.start(name).await);
            }
        }
        for name in names {
            self.await_boot(name);
            self.authorize(name, "root", &self.public_key());
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.machines().into_iter().map(|machine| machine.name).collect()
    }

    /// Writes `cluster.yaml` for these hosts, in the pools `master` and `worker`, with the bundle
    /// and the `routes` network. `fields` are more top-level fields, and replace those two.
    pub fn describe_hosts(&self, control_planes: &[&str], workers: &[&str], fields: &str) {
        let usual = [("software:", "{source: bundle}"), ("network:", "{plugin: routes}")];
        let usual = usual.iter().filter(|(key, _)| !fields.lines().any(|it| it.starts_with(key)));
        let usual: String = usual.map(|(key, value)| format!("{key} {value}\n")).collect();
        self.describe(&format!(
            "provider: {{ssh: {{}}}}\n{usual}{fields}\npools:\n\
             - {{name: master, role: control-plane, hosts: {}}}\n\
             - {{name: worker, role: worker, hosts: {}}}",
            self.list(control_planes),
            self.list(workers)
        ));
    }

    /// A pool's `hosts`. A word that is no host's name is taken as an entry already written.
    pub fn list(&self, names: &[&str]) -> String {
        let machines = self.machines();
        let entry = |name: &&str| match machines.iter().find(|machine| machine.name == *name) {
            Some(machine) => machine.address.to_string(),
            None => name.to_string(),
        };
        format!("[{}]", names.iter().map(entry).collect::<Vec<_>>().join(", "))
    }

    /// Gives every host this user, with the user's key and a sudo that asks for no password.
    pub fn add_user(&self, user: &str) {
        for name in self.names() {
            self.on(
                &name,
                &format!(
                    "useradd --create-home --password '*' --shell /bin/bash {user}\n\
                 echo '{user} ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/{user}"
                ),
            );
            self.authorize(&name, user, &self.public_key());
        }
    }

    /// Adds a host on which `user` has no shell, and from which alone the others let `user` in.
    /// Gives the value for `access.bastion`.
    pub fn add_bastion(&self, user: &str) -> String {
        let others = self.names();
        self.add(&["bastion"]);
        let address = self.address("bastion");
        self.on(
            "bastion",
            &format!("useradd --create-home --password '*' --shell /bin/false {user}"),
        );
        self.authorize("bastion", user, &self.public_key());
        for name in others {
            self.on(
                &name,
                &format!(
                    "echo 'AllowUsers root {user}@{address}' >/etc/ssh/sshd_config.d/bastion.conf\n\
                 systemctl restart ssh"
                ),
            );
        }
        format!("{user}@{address}")
    }

    pub fn authorize(&self, name: &str, user: &str, public_key: &str) {
        let mut script = Script::new();
        script.set("user", user).set("key", public_key).text(
            r#"home=$(getent passwd "$user" | cut -d: -f6)
            install -d -m 700 -o "$user" "$home/.ssh"
            echo "$key" >>"$home/.ssh/authorized_keys"
            chown "$user" "$home/.ssh/authorized_keys"
            sync "$home/.ssh/authorized_keys""#,
        );
        self.on(name, script.body());
    }

    /// Powers a host on, and waits until it has booted.
    pub fn start(&self, name: &str) {
        self.with_provider(async |local| local.start(name).await);
        self.await_boot(name);
    }

    /// The host loses power, and comes back with another address, which this gives.
    pub fn change_address(&self, name: &str) -> Ipv4Addr {
        let old = self.address(name);
        let new = Ipv4Addr::from_bits(old.to_bits() ^ 0x200);
        self.on(name, &format!("sed -i 's/^{old} {name}$/{new} {name}/' /etc/hosts; sync -f /etc"));
        self.cut_power(name);
        let path = self.folder_of(name).join("machine.json");
        let state = fs::read_to_string(&path).expect("the machine's state");
        fs::write(&path, state.replace(&format!("\"{old}\""), &format!("\"{new}\"")))
            .expect("the machine's state");
        self.start(name);
        new
    }

    /// The local provider's.
    fn folder_of(&self, name: &str) -> PathBuf {
        format!("/var/lib/hullwright/clusters/{}/machines/{name}", self.site).into()
    }

    fn await_boot(&self, name: &str) {
        let booted = "/usr/bin/systemctl is-system-running --wait | grep -E 'running|degraded'";
        until(&format!("{name} has booted"), || self.try_on(name, booted));
    }
}

impl Lab {
    /// A program as the user would run it: in their home folder, and on the hosts' network if
    /// there are [`Hosts`].
    pub fn inside(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        if let Some(network) = self.own_network() {
            // ssh finds its folder through the password file, not through HOME.
            let enter = r#"mount --bind "$HOME/.passwd" /etc/passwd
                [ ! -e "$HOME/.resolv.conf" ] || mount --bind "$HOME/.resolv.conf" /etc/resolv.conf
                exec nsenter "$@""#;
            command = Command::new("unshare");
            command.args(["--mount", "sh", "-ec", enter, "sh"]);
            command.arg(format!("--net={}", network.display())).arg(program.as_ref());
            command.env_remove("SSH_AUTH_SOCK");
            // Credentials for a real cloud stay out.
            let is_of_cloud =
                |name: &String| name.starts_with("AWS_") || name.starts_with("AZURE_");
            for name in std::env::vars().map(|(name, _)| name).filter(is_of_cloud) {
                command.env_remove(name);
            }
            // The network has no way out, and so none to a proxy.
            for proxy in ["http_proxy", "https_proxy", "all_proxy"] {
                command.env_remove(proxy).env_remove(proxy.to_uppercase());
            }
        }
        command.env("HULLWRIGHT_OFFLINE", "1");
        command.current_dir(self.home()).env("HOME", self.home()).envs(&self.env);
        command
    }

    /// The namespace of the [`Hosts`], if there are any.
    pub(crate) fn own_network(&self) -> Option<PathBuf> {
        (self.site != self.name).then(|| format!("/run/netns/hullwright-{}", self.site).into())
    }

    /// An address on their link that none of them has.
    pub fn virtual_ip(&self) -> Ipv4Addr {
        Ipv4Addr::from_bits(self.gateway().to_bits() + 200)
    }

    /// One step of the runbook in `script`, which looks after a cluster without hullwright.
    pub fn upkeep_by_hand(
        &self,
        script: &str,
        masters: &[&str],
        workers: &[&str],
        version: &str,
        step: &str,
    ) -> Command {
        let addresses = |names: &[&str]| {
            Vec::from_iter(names.iter().map(|it| self.address(it).to_string())).join(" ")
        };
        let mut command = self.as_user(script);
        command.env("KEY", self.private_key()).env("BUNDLE", crate::bundle().program(""));
        command.env("MASTERS", addresses(masters)).env("WORKERS", addresses(workers));
        command.env("KUBECONFIG", self.state_folder().join("kubeconfig"));
        command.env("VERSION", version).arg(step);
        command
    }

    /// The address at which the hosts reach servers that run in [`Lab::inside`].
    pub fn gateway(&self) -> Ipv4Addr {
        let mut show = self.inside("ip");
        let shown = Ran::of(show.args(["-json", "-4", "address", "show", "hw_bridge"])).exits(0);
        let address = shown.json()[0]["addr_info"][0]["local"].take();
        serde_json::from_value(address).expect("the bridge's address")
    }

    pub fn private_key(&self) -> PathBuf {
        self.home().join(KEY)
    }

    pub fn public_key(&self) -> String {
        let path = self.private_key().with_extension("pub");
        fs::read_to_string(path).expect("the user's key").trim().into()
    }

    /// Someone else on the same network, with an empty home folder and a key that no host knows.
    pub fn teammate(&self) -> Lab {
        let mut lab = Lab::new(&self.program);
        fs::remove_file(lab.home().join("cluster.yaml")).expect("the cluster file");
        (lab.name, lab.site, lab.is_guest) = (self.name.clone(), self.site.clone(), true);
        lab.env = self.env.clone();
        // Only a cloud has one.
        let _ = fs::copy(self.home().join(".resolv.conf"), lab.home().join(".resolv.conf"));
        lab.move_in();
        lab
    }

    pub(crate) fn move_to_own_network(&mut self, preload: Option<String>) {
        self.site = format!("{}-hosts", self.name);
        self.raise_network(preload);
        self.move_in();
    }

    fn raise_network(&self, preload: Option<String>) {
        let reserved = ["10.0.0.0/8".parse().expect("a range")].into();
        let site = MachineNetwork {
            cluster_id: self.site.clone(),
            api_port: 6443,
            reserved,
            links: Default::default(),
            preload: preload.map(hullwright_model::Preloaded::Assembled),
        };
        self.with_provider(async |local| local.set_up_network(&site, None, Arc::new(|_| ())).await);
    }

    fn move_in(&self) {
        let others = fs::read_to_string("/etc/passwd").expect("the password file");
        let passwd = format!("root:x:0:0::{}:/bin/sh\n{others}", self.home().display());
        fs::write(self.home().join(".passwd"), passwd).expect("a password file");
        fs::create_dir(self.home().join(".ssh")).expect("the user's ssh folder");
        let mut generate = Command::new("ssh-keygen");
        generate.args(["-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f"]).arg(self.private_key());
        Ran::of(&mut generate).exits(0);
        // Where it cannot be downloaded.
        crate::bundle();
    }
}
