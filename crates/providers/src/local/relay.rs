//! Carries one of the host's ports to a machine. The calling thread is in the cluster's network.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::net::{self, Ipv4Addr, SocketAddr};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hullwright_model::{Context, Port, Power, Protocol, Result, Role};
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};

use super::cluster::Cluster;
use super::{machines, network};

const CONNECT_DEADLINE: Duration = Duration::from_secs(2);
/// UDP has no end, so a client is forgotten after this much silence from the machine.
const UDP_SILENCE: Duration = Duration::from_secs(60);
const UDP_CLIENT_LIMIT: usize = 512;
const DATAGRAM_LIMIT: usize = 65_535;

/// The way back to the host's network, for a process that has left it.
pub struct HostNetwork(File);

#[derive(Clone, Copy)]
pub enum To {
    /// The first that takes the connection.
    AnyMachine,
    Any(Role),
    Address(Ipv4Addr),
}

pub enum Socket {
    Tcp(net::TcpListener),
    Udp(net::UdpSocket),
}

/// Stops listening when it is dropped. Connections that are open go on.
pub struct Relay {
    /// With the port that was given, if any would do.
    pub port: Port,
    listening: AbortHandle,
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.listening.abort();
    }
}

impl Socket {
    /// In the calling thread's network.
    pub fn bind(port: &Port) -> Result<Self> {
        let bound = match port.protocol {
            Protocol::Tcp => net::TcpListener::bind(port.on_host()).map(Self::Tcp),
            Protocol::Udp => net::UdpSocket::bind(port.on_host()).map(Self::Udp),
        };
        bound.context(format!("cannot listen on {}/{}", port.on_host(), port.protocol))
    }
}

impl HostNetwork {
    pub fn leave_for(cluster: &Cluster) -> Result<Self> {
        let own = File::open("/proc/thread-self/ns/net").context("cannot open our network")?;
        network::enter(&cluster.namespace()).map(|()| Self(own))
    }

    pub fn relay(&self, cluster: &Cluster, port: Port, to: To) -> Result<Relay> {
        let own = format!("/proc/self/fd/{}", self.0.as_raw_fd());
        let socket = network::inside(Path::new(&own), || Socket::bind(&port))?;
        let (cluster, last_good) = (cluster.clone(), Mutex::default());
        let targets = Targets { cluster, port: port.node_port, to, last_good };
        let start = || {
            io::Result::Ok(match socket {
                Socket::Tcp(socket) => {
                    socket.set_nonblocking(true)?;
                    let socket = TcpListener::from_std(socket)?;
                    (socket.local_addr()?, tokio::spawn(serve_tcp(socket, targets.into())))
                }
                Socket::Udp(socket) => {
                    socket.set_nonblocking(true)?;
                    let socket = UdpSocket::from_std(socket)?;
                    (socket.local_addr()?, tokio::spawn(serve_udp(socket.into(), targets)))
                }
            })
        };
        let (at, task) = start().context("cannot listen")?;
        Ok(Relay { port: Port { host_port: at.port(), ..port }, listening: task.abort_handle() })
    }
}

struct Targets {
    cluster: Cluster,
    port: u16,
    to: To,
    last_good: Mutex<Option<SocketAddr>>,
}

impl Targets {
    /// Listed for each connection, since machines come and go.
    fn in_order(&self) -> Option<Vec<SocketAddr>> {
        let role = match self.to {
            To::Address(address) => return Some(vec![(address, self.port).into()]),
            To::Any(role) => Some(role),
            To::AnyMachine => None,
        };
        let mut on = machines::list(&self.cluster).ok()?;
        on.retain(|it| it.power == Power::On && role.is_none_or(|role| it.role == role));
        let mut targets = Vec::from_iter(on.iter().map(|it| (it.address, self.port).into()));
        let first = *self.last_good.lock().ok()?;
        targets.sort_by_key(|&target| Some(target) != first);
        Some(targets)
    }

    async fn connect(&self) -> Option<TcpStream> {
        for target in self.in_order()? {
            if let Ok(Ok(server)) = timeout(CONNECT_DEADLINE, TcpStream::connect(target)).await {
                *self.last_good.lock().ok()? = Some(target);
                return Some(server);
            }
        }
        None
    }
}

async fn serve_tcp(listener: TcpListener, targets: Arc<Targets>) {
    loop {
        match listener.accept().await {
            Ok((client, _)) => _ = tokio::spawn(carry(client, targets.clone())),
            // Out of descriptors, most likely, until a connection ends.
            Err(_) => sleep(Duration::from_millis(100)).await,
        }
    }
}

async fn carry(mut client: TcpStream, targets: Arc<Targets>) {
    let Some(mut server) = targets.connect().await else { return };
    let _ = (client.set_nodelay(true), server.set_nodelay(true));
    // A machine that loses power sends no reset, and a watch would wait for ever.
    let _ = notice_silence(&server);
    let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
}

fn notice_silence(server: &TcpStream) -> rustix::io::Result<()> {
    use rustix::net::sockopt;
    sockopt::set_socket_keepalive(server, true)?;
    sockopt::set_tcp_keepidle(server, Duration::from_secs(5))?;
    sockopt::set_tcp_keepintvl(server, Duration::from_secs(5))?;
    sockopt::set_tcp_keepcnt(server, 3)
}

/// Each client has a socket of its own, by which its answers are told apart.
async fn serve_udp(front: Arc<UdpSocket>, targets: Targets) {
    let (mut backs, mut answering) = (HashMap::new(), JoinSet::new());
    let mut datagram = vec![0; DATAGRAM_LIMIT];
    loop {
        let Ok((length, client)) = front.recv_from(&mut datagram).await else { continue };
        while let Some(Ok(silent)) = answering.try_join_next() {
            backs.remove(&silent);
        }
        if !backs.contains_key(&client)
            && backs.len() < UDP_CLIENT_LIMIT
            && let Some(back) = open_udp(&targets).await
        {
            answering.spawn(answer(back.clone(), front.clone(), client));
            backs.insert(client, back);
        }
        if let Some(back) = backs.get(&client) {
            let _ = back.send(&datagram[..length]).await;
        }
    }
}

async fn open_udp(targets: &Targets) -> Option<Arc<UdpSocket>> {
    let back = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).await.ok()?;
    back.connect(*targets.in_order()?.first()?).await.ok().map(|()| back.into())
}

async fn answer(back: Arc<UdpSocket>, front: Arc<UdpSocket>, client: SocketAddr) -> SocketAddr {
    let mut datagram = vec![0; DATAGRAM_LIMIT];
    while let Ok(Ok(length)) = timeout(UDP_SILENCE, back.recv(&mut datagram)).await {
        let _ = front.send_to(&datagram[..length], client).await;
    }
    client
}
