//! The reading half of the registry API, one request to a connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use super::PullThrough;
use crate::blobs::Digest;

const HEAD_LIMIT: u64 = 16 << 10;
const SILENCE: Duration = Duration::from_secs(300);

pub struct Asked {
    pub registry: String,
    pub name: String,
    is_blob: bool,
    /// A tag or a digest.
    pub which: String,
}

pub struct Found {
    pub kind: String,
    pub digest: Digest,
    pub size: Option<u64>,
    pub body: Box<dyn Read>,
}

#[derive(Clone)]
pub enum Refusal {
    /// Or not public.
    Absent,
    Unreachable(String),
}

impl Refusal {
    /// Of two, the one that leaves open whether it exists.
    pub fn or(self, other: Self) -> Self {
        if matches!(self, Self::Absent) { other } else { self }
    }
}

impl From<ureq::Error> for Refusal {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::StatusCode(400..=405) => Self::Absent,
            other => Self::Unreachable(other.to_string()),
        }
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Unreachable(error.to_string())
    }
}

impl Asked {
    /// Any pod can ask, so the registry must have a public sort of name, and the path stay a path.
    pub fn parse(target: &str) -> Option<Self> {
        let (path, query) = target.strip_prefix("/v2/")?.split_once('?')?;
        let registry = query.split('&').find_map(|it| it.strip_prefix("ns="))?.replace("%3A", ":");
        let (rest, which) = path.rsplit_once('/')?;
        let (name, kind) = rest.rsplit_once('/')?;
        let is_word = |text: &str, signs: &str| {
            text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && text.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
        };
        let ending = registry.split(':').next()?.rsplit_once('.')?.1.to_ascii_lowercase();
        let is_valid = is_word(&registry, "-.:")
            && ending.starts_with(|c: char| c.is_ascii_alphabetic())
            && ending != "localhost"
            && name.split('/').all(|part| is_word(part, "-._"))
            && is_word(which, "-._:")
            && ["blobs", "manifests"].contains(&kind);
        is_valid.then(|| Self {
            registry,
            name: name.into(),
            is_blob: kind == "blobs",
            which: which.into(),
        })
    }

    pub fn digest(&self) -> Option<Digest> {
        Digest::parse(self.which.strip_prefix("sha256:")?)
    }
}

impl PullThrough {
    /// Never returns. Registries are reached from the calling thread's network.
    pub fn serve(self, listener: &TcpListener) {
        let own = Arc::new(self);
        loop {
            let own = own.clone();
            let serving = listener.accept().and_then(|(stream, _)| {
                std::thread::Builder::new().spawn(move || own.answer(&stream))
            });
            // Out of descriptors or threads, most likely, until a connection ends.
            if serving.is_err() {
                std::thread::sleep(Duration::from_millis(100));
            }
        }
    }

    fn answer(self: &Arc<Self>, mut stream: &TcpStream) -> io::Result<()> {
        stream.set_read_timeout(Some(SILENCE))?;
        stream.set_write_timeout(Some(SILENCE))?;
        let (mut reader, mut head) = (BufReader::new(stream.take(HEAD_LIMIT)), Vec::new());
        while !head.ends_with(b"\r\n\r\n") && reader.read_until(b'\n', &mut head)? > 0 {}
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(&head).map_err(io::Error::other)?;
        let reads = matches!(request.method, Some("GET" | "HEAD"));
        let found = match request.path.filter(|_| reads).and_then(Asked::parse) {
            Some(asked) if asked.is_blob => self.blob(&asked),
            Some(asked) => self.manifest(&asked),
            None => Err(Refusal::Absent),
        };
        let (status, headers, mut body) = match found {
            Ok(Found { kind, digest, size, body }) => {
                let mut headers =
                    format!("Content-Type: {kind}\r\nDocker-Content-Digest: {digest}\r\n");
                headers.extend(size.map(|size| format!("Content-Length: {size}\r\n")));
                ("200 OK".into(), headers, body)
            }
            Err(refusal) => {
                let status = match refusal {
                    Refusal::Absent => "404 Not Found".into(),
                    // containerd shows these words in the pod's events.
                    Refusal::Unreachable(why) => {
                        let why = why.replace(|c: char| !c.is_ascii_graphic(), " ");
                        format!("502 The host cannot reach the registry: {why}")
                    }
                };
                (status, "Content-Length: 0\r\n".into(), Box::new(io::empty()) as _)
            }
        };
        stream.write_all(
            format!("HTTP/1.1 {status}\r\nConnection: close\r\n{headers}\r\n").as_bytes(),
        )?;
        if request.method == Some("GET") {
            io::copy(&mut BufReader::with_capacity(1 << 18, &mut body), &mut stream)?;
        }
        Ok(())
    }
}
