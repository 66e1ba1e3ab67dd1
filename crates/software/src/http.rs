//! Downloads over HTTP, with the system's CAs.

use std::fs::File;
use std::io::{self, BufWriter, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hullwright_model::{Context, Error, Proxy, Result};
use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

use crate::blobs::{Blobs, Digest};
use crate::checksum::Hashing;

const ATTEMPTS: u32 = 3;
/// Far above any package or layer, so that a broken mirror cannot fill the disk.
pub(crate) const SIZE_LIMIT: u64 = 512 << 20;

/// Goes through the cluster's proxy, or else the environment's.
#[derive(Debug, Clone, Default)]
pub struct Client {
    proxy: Option<Proxy>,
    /// For a whole request.
    limit: Option<Duration>,
}

impl Client {
    pub fn new(proxy: Option<Proxy>) -> Self {
        Self { proxy, limit: None }
    }

    /// For a question whose answer may be that there is no network.
    pub(crate) fn hasty(&self) -> Self {
        Self { limit: Some(Duration::from_secs(10)), ..self.clone() }
    }

    /// Up to 10 MB.
    pub fn text(&self, url: &str) -> Result<String> {
        let agent = self.agent(url)?;
        with_retries(|| agent.get(url).call()?.body_mut().read_to_string())
            .context(format!("cannot download {url}"))
    }

    pub(crate) fn keep(&self, url: &str, blobs: &Blobs) -> Result<Digest> {
        let agent = self.agent(url)?;
        let body = || agent.get(url).call().map(|it| it.into_body().into_reader().take(SIZE_LIMIT));
        with_retries(|| Ok(blobs.add(body()?)?)).context(format!("cannot download {url}"))
    }

    pub(crate) fn agent(&self, url: &str) -> Result<ureq::Agent> {
        let uri: Uri = url.parse().context(format!("{url} is not a URL"))?;
        let proxy = match &self.proxy {
            None => usual_proxy(&uri),
            Some(proxy) if proxy.spares(uri.host().unwrap_or_default()) => None,
            // The library's own error might quote the password.
            Some(proxy) => Some(
                ureq::Proxy::new(proxy.url.reveal())
                    .map_err(|_| Error::usage("software.proxy is not a proxy's address"))?,
            ),
        };
        Ok(settings(proxy, None).timeout_global(self.limit).build().into())
    }
}

pub(crate) fn usual_proxy(uri: &Uri) -> Option<ureq::Proxy> {
    // A proxy would reach its own loopback, not ours.
    let is_ours = matches!(uri.host(), Some("localhost" | "127.0.0.1"));
    if is_ours { None } else { ureq::Proxy::try_from_env() }
}

/// `certificates` is a file or a folder of further CAs.
fn tls(certificates: Option<&Path>) -> TlsConfig {
    let mut roots = rustls_native_certs::load_native_certs().certs;
    if let Some(path) = certificates {
        let (file, folder) = if path.is_dir() { (None, Some(path)) } else { (Some(path), None) };
        roots.extend(rustls_native_certs::load_certs_from_paths(file, folder).certs);
    }
    let roots = roots.iter().map(|root| Certificate::from_der(root).to_owned());
    #[allow(deprecated, reason = "ring is the workspace's one cryptography library")]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    TlsConfig::builder()
        .root_certs(RootCerts::from(roots))
        .unversioned_rustls_crypto_provider(cryptography)
        .build()
}

pub(crate) fn agent(proxy: Option<ureq::Proxy>, certificates: Option<&Path>) -> ureq::Agent {
    settings(proxy, certificates).build().into()
}

fn settings(proxy: Option<ureq::Proxy>, certificates: Option<&Path>) -> ConfigBuilder<AgentScope> {
    ureq::Agent::config_builder()
        .proxy(proxy)
        .tls_config(tls(certificates))
        .user_agent(concat!("hullwright/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(Duration::from_secs(120)))
        .timeout_recv_body(Some(Duration::from_secs(1800)))
}

/// Returns the SHA-256 of what was saved.
pub(crate) fn download(agent: &ureq::Agent, url: &str, to: &Path) -> Result<String, ureq::Error> {
    with_retries(|| Ok(save(agent.get(url).call()?.into_body().into_reader(), to)?))
}

/// Tries again after a failure that may pass.
pub(crate) fn with_retries<T>(
    mut request: impl FnMut() -> Result<T, ureq::Error>,
) -> Result<T, ureq::Error> {
    let mut attempt = 1;
    loop {
        match request() {
            Err(error) if attempt < ATTEMPTS && is_transient(&error) => {
                std::thread::sleep(Duration::from_millis(500) * attempt);
                attempt += 1;
            }
            outcome => return outcome,
        }
    }
}

fn is_transient(error: &ureq::Error) -> bool {
    use io::ErrorKind::{ConnectionAborted, ConnectionReset, UnexpectedEof};
    match error {
        ureq::Error::StatusCode(status) => matches!(status, 408 | 429 | 500..),
        ureq::Error::Io(error) => {
            matches!(error.kind(), ConnectionAborted | ConnectionReset | UnexpectedEof)
        }
        _ => false,
    }
}

/// Returns the SHA-256 of what was saved.
pub(crate) fn save(from: impl Read, to: &Path) -> io::Result<String> {
    let mut file = Hashing::new(BufWriter::with_capacity(1 << 18, File::create(to)?));
    io::copy(&mut from.take(SIZE_LIMIT), &mut file)?;
    file.finish()
}
