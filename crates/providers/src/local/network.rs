//! The cluster's network namespace: a bridge, the machines' cables, and the way out or none.

use std::fs::{self, File};
use std::io::Write;
use std::net::Ipv4Addr;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use hullwright_model::{Context, Error, HostLinks, Result};
use hullwright_software::process::{run, tethered};
use ipnet::Ipv4Net;
use rustix::process::Pid;
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use super::cluster::{Cluster, MachineState, SharedState};
use super::{files, subnet};

// No machine's name has an underscore, so none can clash with these.
const BRIDGE: &str = "hw_bridge";
pub const UPLINK: &str = "hw_uplink";
const OWN: Ipv4Addr = HostLinks::ADDRESS;
/// What statfs(2) says of a namespace.
const NSFS_MAGIC: rustix::fs::FsWord = 0x6e73_6673;

/// Each is the namespace's own, and says whether the kernel must have it.
const SYSCTLS: [(&str, &str, bool); 5] = [
    ("ipv4/ip_forward", "1", true),
    // Or most refusals would be dropped, and the sender left to time out.
    ("ipv4/icmp_ratemask", "0", true),
    ("ipv4/conf/all/send_redirects", "0", true),
    // The bridge is a switch: what passes between machines is not ours to filter.
    ("bridge/bridge-nf-call-iptables", "0", false),
    ("bridge/bridge-nf-call-ip6tables", "0", false),
];

/// Moves the calling thread into a network namespace.
pub fn enter(namespace: &Path) -> Result<()> {
    let entered = File::open(namespace).and_then(|file| {
        Ok(move_into_link_name_space(file.as_fd(), Some(LinkNameSpaceType::Network))?)
    });
    entered.context(format!("cannot enter the network {}", namespace.display()))
}

/// Does the work on a thread of its own, so that no other work ever finds itself in there.
pub fn inside<T: Send>(namespace: &Path, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let outcome =
        std::thread::scope(|scope| scope.spawn(|| enter(namespace).and_then(|()| work())).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// A killed `ip netns add` leaves a plain file in its place.
pub fn exists(cluster: &Cluster) -> bool {
    rustix::fs::statfs(cluster.namespace()).is_ok_and(|kind| kind.f_type == NSFS_MAGIC)
}

/// Present from before we make the namespace until after we remove it.
fn ownership(cluster: &Cluster) -> PathBuf {
    cluster.folder.join("owns-namespace")
}

pub fn refuse_foreign(cluster: &Cluster) -> Result<()> {
    if !cluster.namespace().exists() || ownership(cluster).exists() {
        return Ok(());
    }
    let name = format!("hullwright-{}", cluster.name);
    let why = format!("there is a network namespace {name} that this cluster did not create");
    Err(Error::failed(why)
        .hint(format!("choose another cluster name, or run `sudo ip netns delete {name}`")))
}

pub fn set_up(cluster: &Cluster, shared: &SharedState) -> Result<()> {
    refuse_foreign(cluster)?;
    if !exists(cluster) {
        remove(cluster)?;
        files::write(&ownership(cluster), "")?;
        let name = format!("hullwright-{}", cluster.name);
        run(tethered("ip").args(["netns", "add", &name]), "cannot create the network")?;
    }
    inside(&cluster.namespace(), || {
        for (name, value, is_required) in SYSCTLS {
            let written = fs::write(Path::new("/proc/sys/net").join(name), value);
            if is_required {
                written.context(format!("cannot set {name} in the cluster's network"))?;
            }
        }
        let (gateway, prefix) = (subnet::gateway(shared.subnet), shared.subnet.prefix_len());
        if ip(&format!("link show dev {BRIDGE}")).is_err() {
            let hardware = hardware_address(gateway);
            ip(&format!("link add name {BRIDGE} address {hardware} type bridge"))?;
        }
        ip(&format!(
            "link set dev lo up
             address replace {OWN}/32 dev lo
             address replace {gateway}/{prefix} dev {BRIDGE}
             link set dev {BRIDGE} up"
        ))?;
        // The image's nft, so that the host needs none.
        let mut nft = tethered("chroot");
        nft.arg(cluster.image()).arg("/usr/sbin/nft");
        nft.arg(rules(shared.subnet, shared.links.uplink.then_some(shared.uplink_subnet)));
        run(&mut nft, "cannot set the rules of the cluster's network").map(drop)
    })
}

pub fn remove(cluster: &Cluster) -> Result<()> {
    if !ownership(cluster).exists() {
        return Ok(());
    }
    // Fails if it is not mounted, which is as good.
    let _ = rustix::mount::unmount(cluster.namespace(), rustix::mount::UnmountFlags::DETACH);
    files::remove(&cluster.namespace())?;
    files::remove(&ownership(cluster))
}

fn rules(subnet: Ipv4Net, uplink: Option<Ipv4Net>) -> String {
    let gateway = subnet::gateway(subnet);
    // A cloud host's own credentials are served on a link-local address.
    let closed = if uplink.is_some() { "169.254.0.0/16" } else { "0.0.0.0/0" };
    let translation = uplink.map_or(String::new(), |uplink| {
        // Where slirp4netns answers DNS.
        let resolver = subnet::nth(uplink, 3);
        format!(
            "  chain names {{
    type nat hook prerouting priority dstnat
    ip daddr {gateway} meta l4proto {{ tcp, udp }} th dport 53 dnat to {resolver}
  }}
  chain outward {{
    type nat hook postrouting priority srcnat
    oifname {UPLINK} masquerade
  }}
"
        )
    });
    // Declaring the table first lets one transaction replace it whether or not it exists.
    format!(
        "table ip hullwright
delete table ip hullwright
table ip hullwright {{
  chain refuse {{
    type filter hook prerouting priority filter
    iifname != {BRIDGE} accept
    ip daddr {subnet} accept
    ip daddr {OWN} accept
    ip daddr {closed} meta l4proto tcp reject with tcp reset
    ip daddr {closed} reject
  }}
{translation}}}
"
    )
}

/// Gives the process's network namespace an `eth0` on the bridge.
pub fn plug(cluster: &Cluster, subnet: Ipv4Net, machine: &MachineState, init: Pid) -> Result<()> {
    let (address, name, pid) = (machine.address, &machine.spec.name, init.as_raw_pid());
    let (cable, hardware) = (cable(address), hardware_address(address));
    let (prefix, gateway) = (subnet.prefix_len(), subnet::gateway(subnet));
    let on_bridge = format!(
        "link add name {cable} type veth peer name eth0 address {hardware} netns {pid}
         link property add dev {cable} altname {name}
         link set dev {cable} master {BRIDGE} up"
    );
    let on_machine = format!(
        "address add {address}/{prefix} dev eth0
         link set dev eth0 up
         route add default via {gateway}"
    );
    unplug(cluster, address);
    inside(&cluster.namespace(), || ip(&on_bridge))?;
    inside(Path::new(&format!("/proc/{pid}/ns/net")), || ip(&on_machine))
}

/// The kernel does this by itself once a machine is off, but in its own time.
pub fn unplug(cluster: &Cluster, address: Ipv4Addr) {
    let _ = inside(&cluster.namespace(), || ip(&format!("link delete dev {}", cable(address))));
}

fn cable(address: Ipv4Addr) -> String {
    let [.., third, fourth] = address.octets();
    format!("hw_{third}_{fourth}")
}

/// The same at every boot, so that the neighbours' caches stay true.
fn hardware_address(address: Ipv4Addr) -> String {
    address.octets().iter().fold("02:68".into(), |text, octet| format!("{text}:{octet:02x}"))
}

/// Runs `ip` commands, one a line.
fn ip(commands: &str) -> Result<()> {
    let doing = "cannot set up the cluster's network";
    let (reader, mut writer) = std::io::pipe().context(doing)?;
    writeln!(writer, "{commands}").context(doing)?;
    drop(writer);
    run(tethered("ip").args(["-batch", "-"]).stdin(reader), doing).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_with_and_without_an_uplink() {
        let subnet = "172.29.64.0/22".parse().unwrap();
        insta::assert_snapshot!("closed", rules(subnet, None));
        insta::assert_snapshot!("uplink", rules(subnet, "172.29.68.0/22".parse().ok()));
    }
}
