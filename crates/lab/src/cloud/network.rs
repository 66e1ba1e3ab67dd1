//! The namespace that is the cloud's router and resolver, and the user's place on the internet.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::Duration;

use hullwright_software::process::tethered;
use ipnet::Ipv4Net;
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};
use tokio::net::TcpSocket;
use tokio::runtime::Runtime;

use super::World;
use super::rules::{self, PROBE_ADDRESS, PUBLIC_RANGE, USER_ADDRESS};
use crate::{Lab, Ran, runtime};

/// The local provider's, to which it connects each node.
const BRIDGE: &str = "hw_bridge";

pub struct Network {
    namespace: PathBuf,
    folder: PathBuf,
}

/// Belongs to a thread that has entered the namespace.
pub struct Router {
    folder: PathBuf,
    resolver: Child,
    runtime: Runtime,
    range: Option<Ipv4Net>,
    rules: String,
    names: String,
}

impl Network {
    pub fn of(lab: &Lab) -> Self {
        fs::write(lab.home().join(".resolv.conf"), "nameserver 127.0.0.1\n").expect("a resolver");
        let namespace = format!("/run/netns/hullwright-{}", lab.site).into();
        Self { namespace, folder: lab.home().join(".cloud") }
    }

    pub fn enter(self) -> Router {
        let Self { namespace, folder } = self;
        let namespace = File::open(namespace).expect("the namespace");
        move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network))
            .expect("root");
        shell(&format!(
            "ip address add {USER_ADDRESS}/32 dev lo
             ip address add {PROBE_ADDRESS}/32 dev lo
             ip route add {PUBLIC_RANGE} dev {BRIDGE} src {USER_ADDRESS}
             cd /proc/sys/net/ipv4
             echo 1 >conf/{BRIDGE}/proxy_arp_pvlan
             echo 0 >conf/{BRIDGE}/send_redirects
             echo 0 >neigh/{BRIDGE}/proxy_delay"
        ));
        fs::create_dir_all(folder.join("names")).expect("a folder");
        let mut resolver = tethered("dnsmasq");
        resolver.args(["--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts"]);
        resolver.arg("--local=/#/").arg(format!("--hostsdir={}", folder.join("names").display()));
        let resolver = resolver.stderr(Stdio::null()).spawn().expect("dnsmasq");
        let (rules, names) = Default::default();
        Router { folder, resolver, runtime: runtime(), range: None, rules, names }
    }
}

impl Router {
    pub fn keep_up(&mut self, world: &World) {
        if let Some(range) = world.network().filter(|range| Some(*range) != self.range) {
            let gateway = range.hosts().next().expect("an address");
            shell(&format!("ip address replace {gateway}/{} dev {BRIDGE}", range.prefix_len()));
            self.range = Some(range);
        }

        let mut world = world.clone();
        for listener in world.balancers.iter_mut().flat_map(|it| &mut it.listeners) {
            listener.targets.retain(|target| self.answers(*target, listener.target_port));
        }
        let rules = rules::render(&world);
        if rules != self.rules {
            let path = self.folder.join("rules.nft");
            fs::write(&path, &rules).expect("the rules");
            Ran::of(tethered("nft").arg("--file").arg(path)).exits(0);
            self.rules = rules;
        }

        // As AWS does, it names the addresses that have a healthy target, or else all.
        let is_healthy =
            |it: &&super::Balancer| it.listeners.iter().any(|it| !it.targets.is_empty());
        let has_healthy = world.balancers.iter().any(|it| is_healthy(&it));
        let named = world.balancers.iter().filter(|it| is_healthy(it) || !has_healthy);
        let names: String = named
            .filter_map(|it| Some(format!("{} {}\n", it.address, it.dns_name.as_ref()?)))
            .collect();
        if names != self.names {
            fs::write(self.folder.join("names/balancers"), &names).expect("the names");
            self.names = names;
        }
    }

    fn answers(&self, target: Ipv4Addr, port: u16) -> bool {
        self.runtime.block_on(async {
            let socket = TcpSocket::new_v4().expect("a socket");
            socket.bind(SocketAddr::from((PROBE_ADDRESS, 0))).expect("the probes' address");
            let connecting = socket.connect((target, port).into());
            tokio::time::timeout(Duration::from_millis(300), connecting)
                .await
                .is_ok_and(|it| it.is_ok())
        })
    }
}

impl Drop for Router {
    fn drop(&mut self) {
        let _ = self.resolver.kill().and_then(|()| self.resolver.wait());
    }
}

fn shell(script: &str) {
    Ran::of(tethered("sh").args(["-ec", script])).exits(0);
}
