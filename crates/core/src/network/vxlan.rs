//! The `vxlan` network: `routes`, over a kernel VXLAN link that crosses routers.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use crate::observed::HostFacts;
use crate::shell::Script;

/// Flannel's, so that a firewall made for it serves.
pub const PORT: u16 = 8472;
pub const LINK: &str = "hw-vxlan";
/// The outer IP, UDP and VXLAN headers, and the inner Ethernet one.
const OVERHEAD: u32 = 50;
const USUAL_MTU: u32 = 1500;

/// A node's pod range, and its machine's address.
pub type End = (Ipv4Net, Ipv4Addr);

/// The node's address on the link. The bridge has the next, and pods the rest.
pub fn inner_address(range: Ipv4Net) -> Ipv4Addr {
    range.network()
}

/// Follows from the address, so that nodes need not learn each other's.
fn hardware_address(range: Ipv4Net) -> String {
    let octets = inner_address(range).octets();
    octets.iter().fold("0e:68".into(), |text, octet| format!("{text}:{octet:02x}"))
}

/// Of the interface that has this address, less the overhead.
pub fn mtu(host: &HostFacts, address: Ipv4Addr) -> u32 {
    let own = host.node.addresses().into_iter().flatten().find(|own| own.ip == address);
    let of = |interface: &str| {
        let start = format!("/sys/class/net/{interface}/mtu:");
        host.section("mtus").lines().find_map(|line| line.strip_prefix(&start)?.parse().ok())
    };
    own.and_then(|own| of(&own.interface)).unwrap_or(USUAL_MTU).saturating_sub(OVERHEAD)
}

/// Makes the link. `$pods` is the cluster's range.
pub fn raise(script: &mut Script, (range, address): End, mtu: u32, peers: &[End]) {
    let peers = peers.iter().map(|(range, address)| {
        format!("{} {} {address}", inner_address(*range), hardware_address(*range))
    });
    script
        .set("link", LINK)
        .set("port", &PORT.to_string())
        .set("mtu", &mtu.to_string())
        .set("outer", &address.to_string())
        .set("inner", &inner_address(range).to_string())
        .set("hardware", &hardware_address(range))
        .set("peers", &Vec::from_iter(peers).join("\n"))
        .text(include_str!("vxlan.sh"));
}

pub fn is_in_force(host: &HostFacts, (range, _): End, peers: &[End]) -> bool {
    let shows = |words: String| host.section("vxlan").contains(&words);
    shows(format!(" inet {}/32 ", inner_address(range)))
        && peers.iter().all(|(range, address)| {
            let hardware = hardware_address(*range);
            shows(format!("{hardware} dst {address} "))
                && shows(format!("{} lladdr {hardware} PERMANENT", inner_address(*range)))
        })
}
