//! The helper that carries the host's ports to the API, to the nodes and to Services.

use std::net::Ipv4Addr;

use hullwright_model::{Port, Protocol, Result, Role};

use super::cluster::Cluster;
use super::relay::HostNetwork;
use super::{balancers, files, helper};

pub async fn run(cluster: &Cluster) -> Result<()> {
    let shared = cluster.existing()?;
    let host = HostNetwork::leave_for(cluster)?;
    let api = Port {
        address: Ipv4Addr::LOCALHOST,
        host_port: shared.forwarded_port,
        node_port: shared.api_port,
        protocol: Protocol::Tcp,
    };
    let mut relays = vec![host.relay(cluster, api, Some(Role::ControlPlane))?];
    for &port in &shared.links.ports {
        relays.push(host.relay(cluster, port, None)?);
    }
    files::remove(&cluster.services())?;
    helper::report_ready();
    if shared.links.load_balancers {
        balancers::run(cluster, &host, shared.forwarded_port).await;
    }
    std::future::pending().await
}
