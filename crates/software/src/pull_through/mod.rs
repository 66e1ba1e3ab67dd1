//! A mirror of every public registry, which keeps what passes through it. It never logs in, so a
//! private image is not found here, and containerd goes on to the registry itself.

mod arrival;
mod server;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fs;
use std::io::{Cursor, Read};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrival::Arrival;
use hullwright_model::software::upstream::REGISTRIES;
use hullwright_model::{ImageCache, Mirrors};
use serde_json::Value;
use server::{Asked, Found, Refusal};
use ureq::http::Method;

use crate::blobs::{Blobs, Digest};
use crate::repository::Repository;
use crate::{Cache, Client};

/// Empty until the registry has answered.
type Started = Arc<OnceLock<Result<Arrival, Refusal>>>;

pub struct PullThrough {
    blobs: Blobs,
    tags: PathBuf,
    mirror: Option<String>,
    /// Nodes that ask for a layer at once share one download.
    arriving: Mutex<HashMap<Digest, Started>>,
}

impl PullThrough {
    pub fn new(cache: &Cache, settings: &ImageCache) -> Self {
        let mirror = Mirrors { registry: settings.mirror.clone(), ..Mirrors::default() };
        let (blobs, tags, mirror) = (cache.blobs(), cache.tags(), mirror.registry_api());
        Self { blobs, tags, mirror, arriving: Mutex::default() }
    }

    /// A tag is looked up each time. While that is impossible, it means what it last did.
    fn manifest(&self, asked: &Asked) -> Result<Found, Refusal> {
        let Asked { registry, name, which, .. } = asked;
        let place = format!("{} {registry}/{name}:{which}", self.mirror.as_deref().unwrap_or(""));
        let note = self.tags.join(Digest::of(place).hex());
        let found = match asked.digest() {
            Some(digest) => self.manifest_of(asked, Some(&digest)),
            None => self.ask(asked, Method::HEAD, &format!("manifests/{which}")).and_then(|head| {
                let digest = head.headers().get("docker-content-digest");
                let digest = digest.and_then(|it| Digest::parse(it.to_str().ok()?));
                self.manifest_of(asked, digest.as_ref())
            }),
        };
        let bytes = match found {
            Err(Refusal::Unreachable(why)) => {
                let last = fs::read_to_string(&note).ok().and_then(|it| Digest::parse(&it));
                last.and_then(|digest| self.kept(&digest)).ok_or(Refusal::Unreachable(why))?
            }
            other => other?,
        };
        let digest = Digest::of(&bytes);
        if asked.digest().is_none() {
            let _ = fs::create_dir_all(&self.tags).and_then(|()| fs::write(note, digest.hex()));
        }
        let (kind, size) = (media_type(&bytes)?, Some(bytes.len() as u64));
        Ok(Found { kind, digest, size, body: Box::new(Cursor::new(bytes)) })
    }

    fn manifest_of(&self, asked: &Asked, digest: Option<&Digest>) -> Result<Vec<u8>, Refusal> {
        if let Some(bytes) = digest.and_then(|digest| self.kept(digest)) {
            return Ok(bytes);
        }
        let which = digest.map_or(asked.which.clone(), Digest::to_string);
        let response = self.ask(asked, Method::GET, &format!("manifests/{which}"))?;
        let bytes = response.into_body().read_to_vec()?;
        if digest.is_some_and(|digest| *digest != Digest::of(&bytes)) {
            return Err(Refusal::Unreachable("the manifest does not match its digest".into()));
        }
        media_type(&bytes)?;
        // A full disk should cost the copy, not the pull.
        let _ = self.blobs.add(&bytes[..]);
        Ok(bytes)
    }

    fn kept(&self, digest: &Digest) -> Option<Vec<u8>> {
        const MANIFEST_LIMIT: u64 = 10 << 20;
        let mut bytes = Vec::new();
        self.blobs.open(digest)?.take(MANIFEST_LIMIT).read_to_end(&mut bytes).ok()?;
        (Digest::of(&bytes) == *digest).then_some(bytes)
    }

    fn blob(self: &Arc<Self>, asked: &Asked) -> Result<Found, Refusal> {
        let (digest, kind) =
            (asked.digest().ok_or(Refusal::Absent)?, "application/octet-stream".into());
        let arriving = || self.arriving.lock().unwrap_or_else(PoisonError::into_inner);
        let started = {
            let mut arriving = arriving();
            if let Some(file) = self.blobs.open(&digest) {
                let size = Some(file.metadata()?.len());
                return Ok(Found { kind, digest, size, body: Box::new(file) });
            }
            arriving.entry(digest.clone()).or_default().clone()
        };
        let start = || self.start(asked, &digest).inspect_err(|_| _ = arriving().remove(&digest));
        let arrival = started.get_or_init(start).clone()?;
        Ok(Found { kind, digest, size: arrival.size, body: Box::new(arrival) })
    }

    /// The download goes on even if whoever asked gives up.
    fn start(self: &Arc<Self>, asked: &Asked, digest: &Digest) -> Result<Arrival, Refusal> {
        let body = self.ask(asked, Method::GET, &format!("blobs/{digest}"))?.into_body();
        let file = self.blobs.begin()?;
        let arrival = Arrival::new(file.reopen()?, body.content_length());
        let (own, digest, progress) = (self.clone(), digest.clone(), arrival.clone());
        std::thread::Builder::new().spawn(move || {
            let found = own.blobs.fill(file, body.into_reader());
            own.arriving.lock().unwrap_or_else(PoisonError::into_inner).remove(&digest);
            progress.end(found.is_ok_and(|found| found == digest));
        })?;
        Ok(arrival)
    }

    /// The cluster's mirror comes first for the registries that it stands for, as on any node.
    fn ask(
        &self,
        Asked { registry, name, .. }: &Asked,
        method: Method,
        path: &str,
    ) -> Result<ureq::http::Response<ureq::Body>, Refusal> {
        let ask = |mirror| -> Result<_, Refusal> {
            let repository = Repository::new(&Client::default(), mirror, registry, name);
            let mut repository = repository.map_err(|error| Refusal::Unreachable(error.message))?;
            Ok(repository.ask(method.clone(), path, Ok)?)
        };
        match self.mirror.clone().filter(|_| REGISTRIES.iter().any(|it| it.0 == registry)) {
            // Only the mirror may have it, so its outage is not the image's absence.
            Some(mirror) => {
                ask(Some(mirror)).or_else(|first| ask(None).map_err(|then| first.or(then)))
            }
            None => ask(None),
        }
    }
}

/// Fails for what is no manifest.
fn media_type(bytes: &[u8]) -> Result<String, Refusal> {
    let manifest: Value = serde_json::from_slice(bytes).unwrap_or_default();
    let usual = if manifest["manifests"].is_array() { "index" } else { "manifest" };
    let named = manifest["mediaType"].as_str().map(String::from);
    let kind = named.unwrap_or(format!("application/vnd.oci.image.{usual}.v1+json"));
    let is_manifest =
        manifest["schemaVersion"] == 2 && kind.bytes().all(|it| it.is_ascii_graphic());
    is_manifest.then_some(kind).ok_or(Refusal::Absent)
}
