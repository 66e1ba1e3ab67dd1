//! A cluster's customers: four clients that keep asking while it is worked on.

use std::fs::{self, File};
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};
use ureq::tls::TlsConfig;

use crate::Lab;

const INTERVAL: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(3);
/// kubeadm lets anyone read it, so no rotation locks the client out. Each read needs etcd's quorum.
const PUBLIC: &str = "/api/v1/namespaces/kube-public/configmaps/cluster-info";
const QUESTION: &[u8] =
    b"hw\x01\0\0\x01\0\0\0\0\0\0\x0akubernetes\x07default\x03svc\x07cluster\x05local\0\0\x01\0\x01";

#[derive(Clone, Copy)]
pub enum Client {
    /// From the user's machine; the others ask from a pod.
    VirtualIp(Ipv4Addr),
    ApiService(Ipv4Addr),
    Names(Ipv4Addr),
    /// On port 8080.
    Application(Ipv4Addr),
}

#[derive(Debug, Default)]
pub struct Tally {
    pub requests: u32,
    /// By the API's clients, which alone try once more.
    pub cured: u32,
    /// Each with when, and why.
    pub failures: Vec<String>,
    /// The longest that a request, and those that failed after it, waited for a success.
    pub pause: Duration,
}

/// Ends the clients, also if the work fails.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Lab {
    /// What the pods that the clients ask from must run.
    pub fn client_command(&self) -> [String; 4] {
        ["sh", "-c", "sleep 1000000; :", &self.name].map(String::from)
    }

    pub fn with_clients<const N: usize>(
        &self,
        clients: [Client; N],
        work: impl FnOnce(),
    ) -> [Tally; N] {
        let ended = &AtomicBool::new(false);
        std::thread::scope(|scope| {
            let ending = Ending(ended);
            let threads = clients.map(|client| scope.spawn(move || self.ask_until(client, ended)));
            work();
            drop(ending);
            threads.map(|thread| thread.join().expect("a client"))
        })
    }

    fn ask_until(&self, client: Client, ended: &AtomicBool) -> Tally {
        let (mut tally, mut place, mut kept) = (Tally::default(), PathBuf::new(), agent());
        let (started, mut waiting_since) = (Instant::now(), None);
        while !ended.load(Ordering::Relaxed) {
            std::thread::sleep(INTERVAL);
            if !place.exists() {
                (place, kept) = (self.enter_place_of(client), agent());
            }
            // Some clients keep their connection, and some do not.
            let fresh = agent();
            let agent = if tally.requests % 2 == 0 { &kept } else { &fresh };
            let since = *waiting_since.get_or_insert_with(Instant::now);
            let mut outcome = client.ask(agent);
            if outcome.is_err() && matches!(client, Client::VirtualIp(_) | Client::ApiService(_)) {
                outcome = client.ask(agent);
                tally.cured += u32::from(outcome.is_ok() && place.exists());
            }
            // Its own pod has been evicted, and a real one would have ended with it.
            if !place.exists() {
                waiting_since = None;
                continue;
            }
            tally.requests += 1;
            tally.pause = tally.pause.max(since.elapsed());
            match outcome {
                Ok(()) => waiting_since = None,
                Err(why) => {
                    tally.failures.push(format!("{:.1} s: {why}", started.elapsed().as_secs_f32()))
                }
            }
        }
        tally
    }

    /// Moves this thread into a network, whose path lasts as long as the network is usable.
    fn enter_place_of(&self, client: Client) -> PathBuf {
        let command = self.client_command().map(|word| word + "\0").concat();
        let is_client =
            |it: &Path| fs::read(it.join("cmdline")).is_ok_and(|it| it == command.as_bytes());
        crate::until("a client's pod runs", || {
            let processes = fs::read_dir("/proc").expect("/proc").flatten().map(|it| it.path());
            let entered = match client {
                Client::VirtualIp(_) => self.own_network().and_then(enter),
                _ => processes.filter(|it| is_client(it)).find_map(|it| enter(it.join("ns/net"))),
            };
            entered.ok_or("none".into())
        })
    }
}

impl Client {
    fn ask(self, agent: &ureq::Agent) -> Result<(), String> {
        let url = match self {
            Self::VirtualIp(address) => format!("https://{address}:6443{PUBLIC}"),
            Self::ApiService(address) => format!("https://{address}{PUBLIC}"),
            Self::Application(address) => format!("http://{address}:8080"),
            Self::Names(server) => return resolve(server).map_err(|error| error.to_string()),
        };
        let read = agent.get(url).call().and_then(|it| it.into_body().read_to_vec());
        read.map(drop).map_err(|error| error.to_string())
    }
}

pub(crate) fn enter(network: PathBuf) -> Option<PathBuf> {
    let file = File::open(&network).ok()?;
    move_into_link_name_space(file.as_fd(), Some(LinkNameSpaceType::Network)).ok()?;
    Some(network)
}

fn resolve(server: Ipv4Addr) -> std::io::Result<()> {
    let (socket, mut answer) = (UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?, [0; 512]);
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.connect((server, 53))?;
    socket.send(QUESTION)?;
    let length = socket.recv(&mut answer)?;
    let has_record = length > QUESTION.len() && answer[7] > 0;
    has_record.then_some(()).ok_or(std::io::Error::other("the answer has no record"))
}

/// It trusts any certificate, as the CA may be rotated under it.
pub(crate) fn agent() -> ureq::Agent {
    #[allow(deprecated, reason = "ring is the workspace's one cryptography library")]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().disable_verification(true);
    let tls = tls.unversioned_rustls_crypto_provider(cryptography).build();
    ureq::Agent::config_builder()
        .proxy(None)
        .tls_config(tls)
        .timeout_global(Some(PATIENCE))
        .build()
        .into()
}
