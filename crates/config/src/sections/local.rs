//! `provider.local`.

use std::net::Ipv4Addr;
use std::path::Path;

use hullwright_model::{Cluster, HostLinks, ImageCache, Mount, Port, Protocol, ProviderSpec};

use super::optional;
use crate::problem::{Checked, Text, refuse};
use crate::syntax;

/// As in kind's guide, which Tilt's and Skaffold's follow.
const REGISTRY_PORT: u16 = 5001;
const PORT_LIMIT: usize = 256;
/// A node's system and Kubernetes write to these, and empty some of them.
const NODES_OWN: &str = "bin boot dev etc lib lib64 opt/cni proc root run sbin sys tmp usr var";

/// What a new local cluster's host has been found to reach, which settles the defaults.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reach {
    pub upstream: bool,
    /// Whether the nodes are to have a way out.
    pub uplink: bool,
    /// Whether registries may be asked at all.
    pub registries: bool,
}

pub fn resolve(
    written: &syntax::Local,
    recorded: Option<&HostLinks>,
    reach: Reach,
) -> Checked<HostLinks> {
    let usual_uplink = recorded.map_or(reach.uplink, |it| it.usual_uplink);
    let usually_caches = written.uplink != Some(false)
        && recorded.map_or(reach.registries, |it| it.image_cache.is_some());
    let caches = written.image_cache.as_ref().map_or(usually_caches, |it| it.value);
    let registry =
        optional(&written.registry, |it| it.port.as_ref().map_or(Ok(REGISTRY_PORT), number))?;
    let given = written.ports.as_deref().unwrap_or_default();
    let links = HostLinks {
        uplink: written.uplink.unwrap_or(usual_uplink),
        ports: ports(given)?,
        mounts: mounts(written.mounts.as_deref().unwrap_or_default())?,
        load_balancers: written.load_balancers.or(recorded.map(|it| it.load_balancers))
            != Some(false),
        usual_uplink,
        image_cache: caches.then(ImageCache::default),
        registry,
    };
    let registry = links.registry_port();
    let clashes = |it: &&syntax::Port| {
        port(it).is_ok_and(|it| registry.is_some_and(|registry| registry.clashes_with(&it)))
    };
    let clash = given.iter().find(clashes).map(|it| &it.host_port);
    refuse(clash, "the registry has this port", "change one of the two").map(|()| links)
}

/// Has the image cache go by `software`. Nodes with a proxy of their own pull through that.
pub fn fit_image_cache(document: &syntax::Document, cluster: &mut Cluster) -> Checked<()> {
    let (ProviderSpec::Local(links), software) = (&mut cluster.provider, &cluster.software) else {
        return Ok(());
    };
    if software.proxy.is_some() {
        let written = document.provider.as_ref().and_then(|it| it.local.as_ref());
        let asked = written.and_then(|it| it.image_cache.as_ref()).filter(|it| it.value);
        let hint = "take `software.proxy` out, and set HTTPS_PROXY for hullwright itself";
        refuse(asked, "the image cache cannot use `software.proxy`", hint)?;
        links.image_cache = None;
    }
    links.image_cache.iter_mut().for_each(|it| it.mirror.clone_from(&software.mirrors.registry));
    Ok(())
}

fn number(given: &Text) -> Checked<u16> {
    let hint = "write a whole number from 1 to 65535";
    given.read("cannot be a port", hint, |it| it.parse().ok().filter(|&it: &u16| it > 0))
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
