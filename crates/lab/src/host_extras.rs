//! What users' hosts have and ours lack: a second network, and more of Debian.

use std::fs;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::Command;

use crate::{Hosts, Ran};

impl Hosts {
    /// Gives a host an `eth1` alone in 192.168.N.0/24, until it reboots, and gives its address.
    pub fn add_subnet(&self, name: &str, number: u8, mtu: u32) -> Ipv4Addr {
        let [router, address] = [1, 2].map(|last| Ipv4Addr::new(192, 168, number, last));
        let (cable, init) = (format!("hw_subnet_{number}"), self.init_of(name));
        let outside = format!(
            "ip link add {cable} mtu {mtu} type veth peer name eth1 mtu {mtu} netns {init}
             ip address add {router}/24 dev {cable}
             ip link set {cable} up"
        );
        Ran::of(self.inside("sh").args(["-ec", &outside])).exits(0);
        let within = format!(
            "ip address add {address}/24 dev eth1
             ip link set eth1 up
             ip route add 192.168.0.0/16 via {router}"
        );
        self.on(name, &within);
        address
    }

    /// Installs Debian's packages, which this machine downloads for the host.
    pub fn install(&self, name: &str, packages: &[&str]) {
        let mut download = Command::new("sh");
        download.args(["-c", include_str!("debian_packages.sh"), "sh"]);
        download.arg(self.root_of(name)).arg(self.home().join("apt"));
        Ran::of(download.args(packages).env("MIRROR", hullwright_software::debian_mirror()))
            .exits(0);
        self.on(
            name,
            "cd /var/tmp/packages; export DEBIAN_FRONTEND=noninteractive
             dpkg --force-unsafe-io --force-depends --install ./*.deb; rm ./*.deb",
        );
    }

    /// Where this machine sees a running host's files.
    pub fn root_of(&self, name: &str) -> PathBuf {
        format!("/proc/{}/root", self.init_of(name)).into()
    }

    /// The id, on this machine, of a host's first process.
    fn init_of(&self, name: &str) -> String {
        let namespace = self.on(name, "readlink /proc/1/ns/net");
        let mut processes = fs::read_dir("/proc").expect("/proc").flatten();
        let found = processes.find(|process| {
            fs::read_link(process.path().join("ns/net")).is_ok_and(|link| *link == *namespace)
        });
        found.expect("a process of the host").file_name().to_string_lossy().into()
    }
}
