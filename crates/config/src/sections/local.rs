//! `provider.local`.

use std::net::Ipv4Addr;
use std::path::Path;

use hullwright_model::{HostLinks, Mount, Port, Protocol};

use super::optional;
use crate::problem::{Checked, Text};
use crate::syntax;

const PORT_LIMIT: usize = 256;
/// A node's system and Kubernetes write to these, and empty some of them.
const NODES_OWN: &str = "bin boot dev etc lib lib64 opt/cni proc root run sbin sys tmp usr var";

pub fn resolve(written: &syntax::Local, recorded: Option<&HostLinks>) -> Checked<HostLinks> {
    let usual = recorded.is_none_or(|it| it.load_balancers);
    Ok(HostLinks {
        uplink: written.uplink.unwrap_or(false),
        ports: ports(written.ports.as_deref().unwrap_or_default())?,
        mounts: mounts(written.mounts.as_deref().unwrap_or_default())?,
        load_balancers: written.load_balancers.unwrap_or(usual),
    })
}

fn ports(written: &[syntax::Port]) -> Checked<Vec<Port>> {
    if let Some(over) = written.get(PORT_LIMIT) {
        let title = format!("at most {PORT_LIMIT} ports can be forwarded");
        return over.host_port.fail(title, "use Services of type LoadBalancer");
    }
    let mut ports: Vec<Port> = Vec::new();
    for given in written {
        let port = port(given)?;
        if let Some(at) = ports.iter().position(|earlier| earlier.clashes_with(&port)) {
            let title = format!("the host's port {} is given twice", port.host_port);
            return given.host_port.repeats(&written[at].host_port, title, "change one of the two");
        }
        ports.push(port);
    }
    ports.sort();
    Ok(ports)
}

fn port(given: &syntax::Port) -> Checked<Port> {
    let number = |text: &Text| {
        let hint = "write a whole number from 1 to 65535";
        text.read("cannot be a port", hint, |it| it.parse().ok().filter(|&it: &u16| it > 0))
    };
    let hint = "write one of this machine's IPv4 addresses, or 0.0.0.0 for all of them";
    let address = optional(&given.address, |it| {
        it.read("cannot be an address to listen on", hint, |text| text.parse().ok())
    })?;
    let protocol = optional(&given.protocol, |it| it.choice("protocol", &["tcp", "udp"]))?;
    Ok(Port {
        address: address.unwrap_or(Ipv4Addr::LOCALHOST),
        host_port: number(&given.host_port)?,
        node_port: number(&given.node_port)?,
        protocol: protocol.unwrap_or(Protocol::Tcp),
    })
}

fn mounts(written: &[syntax::Mount]) -> Checked<Vec<Mount>> {
    let mut mounts: Vec<Mount> = Vec::new();
    for given in written {
        let node_path = node_path(&given.node_path)?;
        // The inner one's mount point would be made in the user's own folder.
        if let Some(at) = mounts.iter().position(|it| overlap(&it.node_path, &node_path)) {
            let title = "one mount lies in the other".into();
            return given.node_path.repeats(
                &written[at].node_path,
                title,
                "mount them side by side",
            );
        }
        let hint = "write a folder's path, from the cluster file or from /";
        let is_path = |text: &str| !text.is_empty() && !text.starts_with('~');
        let host_path = given.host_path.check("cannot be a hostPath", hint, is_path)?;
        mounts.push(Mount { node_path, host_path, read_only: given.read_only.unwrap_or(false) });
    }
    mounts.sort();
    Ok(mounts)
}

fn node_path(given: &Text) -> Checked<String> {
    let parts = Vec::from_iter(given.text().split('/').filter(|part| !part.is_empty()));
    let is_plain = |part: &&str| ![".", ".."].contains(part) && !part.contains(char::is_control);
    if !given.text().starts_with('/') || !parts.iter().all(is_plain) {
        return given.reject("cannot be a nodePath", "write a plain path from /, such as /src");
    }
    let path = format!("/{}", parts.join("/"));
    match NODES_OWN.split(' ').find(|own| overlap(&format!("/{own}"), &path)) {
        Some(own) => given.fail(
            format!("/{own} is the node's own, and no folder can be mounted in or over it"),
            "choose a new folder, such as /src or /mnt/data",
        ),
        None => Ok(path),
    }
}

fn overlap(one: &str, other: &str) -> bool {
    Path::new(one).starts_with(other) || Path::new(other).starts_with(one)
}
