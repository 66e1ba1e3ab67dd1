//! The helper that carries the host's ports to the API, to the nodes and to Services. It also
//! serves the image cache, and the cluster's owner.

use std::net::{Ipv4Addr, TcpListener};

use hullwright_model::{Context, HostLinks, Port, Protocol, Result, Role};
use hullwright_software::{Cache, PullThrough};

use super::cluster::{Cluster, SharedState};
use super::relay::{HostNetwork, To};
use super::{balancers, files, helper, network, owner};

pub async fn run(cluster: &Cluster) -> Result<()> {
    let shared = cluster.existing()?;
    serve_images(cluster, &shared)?;
    let host = HostNetwork::leave_for(cluster)?;
    let api = Port {
        address: Ipv4Addr::LOCALHOST,
        host_port: shared.forwarded_port,
        node_port: shared.api_port,
        protocol: Protocol::Tcp,
    };
    let mut relays = vec![host.relay(cluster, api, To::Any(Role::ControlPlane))?];
    for &port in &shared.links.ports {
        relays.push(host.relay(cluster, port, To::AnyMachine)?);
    }
    if let Some(port) = shared.links.registry_port() {
        relays.push(host.relay(cluster, port, To::Address(HostLinks::ADDRESS))?);
    }
    shared.owner.into_iter().try_for_each(|user| owner::listen(cluster, user))?;
    files::remove(&cluster.services())?;
    helper::report_ready();
    if shared.links.load_balancers {
        balancers::run(cluster, &host, shared.forwarded_port).await;
    }
    std::future::pending().await
}

/// On a thread that stays in the host's network.
fn serve_images(cluster: &Cluster, shared: &SharedState) -> Result<()> {
    let Some((settings, folder)) = shared.links.image_cache.as_ref().zip(shared.cache.clone())
    else {
        return Ok(());
    };
    let listen = || TcpListener::bind(HostLinks::IMAGE_CACHE).context("cannot serve images");
    let listener = network::inside(&cluster.namespace(), listen)?;
    let mirror = PullThrough::new(&Cache::new(folder), settings);
    std::thread::spawn(move || mirror.serve(&listener));
    Ok(())
}
