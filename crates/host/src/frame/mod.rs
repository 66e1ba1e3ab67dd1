//! The frame around everything that we send to a host or take from it.
//!
//! A login shell's start-up files, sudo and a banner share a command's streams: they may print at
//! any time, and eat its input. So a request and an upload carry their SHA-256 and are used only
//! once they match it, and a reply is a run of marked lines that ends with its own.
//!
//! ```text
//! to the host    MARK:request SIZE SHA256, then the text; later MARK:upload, the bytes, SHA256
//! from the host  [MARK:again], MARK:taken, MARK:data:BASE64 ..., MARK:end SHA256
//!                or MARK:damaged, if the request does not match
//! ```
//!
//! A shell that is kept takes each later request after a line `FIRST-MARK:next MARK KEY`.

mod reply;

use std::time::Duration;

use hullwright_model::{Context, Error, Result, shell};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::watch;

use crate::{Input, Output, Sink};

/// How often an empty line is offered to a start-up file that may be waiting for one.
const NUDGE_INTERVAL: Duration = Duration::from_millis(200);
/// For the login shell's start-up files and sudo.
const START_DEADLINE: Duration = Duration::from_secs(45);
/// Each read of a file is a trip to another thread, so small ones slow an upload down.
const UPLOAD_CHUNK: usize = 1024 * 1024;

pub(crate) struct Request {
    /// Random, so that nothing else prints a line of the frame.
    pub mark: String,
    text: String,
    upload: Option<Input>,
}

/// Why there is no reply.
pub(crate) enum Failure {
    /// The streams ended first; with the last line outside the frame.
    Cut(String),
    /// The command ended first, and the login goes on; with the same.
    Left(String),
    Other(Error),
}

impl Failure {
    /// With the last words of each stream.
    pub fn without_result<const N: usize>(said: [&str; N]) -> Error {
        let said = said.into_iter().filter(|it| !it.is_empty()).flat_map(|it| [": ", it]);
        let said = String::from_iter(said);
        Error::failed(format!("the session ended without the command's result{said}"))
    }
}

/// For [`Request::exchange`].
pub(crate) async fn stalled() -> Error {
    tokio::time::sleep(START_DEADLINE).await;
    let seconds = START_DEADLINE.as_secs();
    Error::failed(format!("the login shell did not start our command in {seconds} s"))
        .hint("look for a shell start-up file that hangs, or that reads all of its input")
}

/// What the host has said of the request.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Receipt {
    None,
    /// Something else read its start.
    Missed,
    Taken,
}

impl Request {
    /// `script` reads `upload`, or else nothing.
    pub fn new(script: &str, upload: Option<Input>) -> Result<Self> {
        if script.contains('\0') {
            return Err(Error::usage("a NUL character cannot be sent to a node as text")
                .hint("remove it from the cluster file or from the secret that holds it"));
        }
        let mark = format!("hullwright-{}", hex::encode(crate::random::<12>()?));
        let work =
            if upload.is_some() { include_str!("upload.sh") } else { include_str!("run.sh") };
        let (script, reply) = (shell::quote(script), include_str!("reply.sh").trim_end());
        let body = format!("script={script}\n{work}{reply}");
        let sum = hex::encode(Sha256::digest(&body));
        Ok(Self { text: format!("{mark}:request {} {sum}\n{body}\n", body.len()), mark, upload })
    }

    /// The command line that serves it. It tells nothing of the request, as sudo logs it.
    pub fn command(&self) -> String {
        shell::command(["sh", "-c", &one_line(include_str!("bootstrap.sh")), &self.mark])
    }

    /// As [`Request::command`], for a shell that is kept.
    pub fn lasting_command(&self) -> String {
        let [serve, bootstrap] =
            [include_str!("serve.sh"), include_str!("bootstrap.sh")].map(one_line);
        shell::command(["sh", "-c", &serve, &self.mark, &bootstrap])
    }

    /// Speaks to [`Request::command`], and gives up if `stalled` ends before that has the request.
    /// The script's own output goes to `sink`, and counts only if this succeeds.
    pub async fn exchange(
        self,
        stdin: Sink<'_>,
        stdout: &mut (dyn AsyncBufRead + Send + Unpin),
        sink: Sink<'_>,
        stalled: impl Future<Output = Error>,
    ) -> Result<Output, Failure> {
        let (mark, (receipt, heard)) = (self.mark.clone(), watch::channel(Receipt::None));
        tokio::select! {
            reply = reply::read(&mark, stdout, sink, &receipt) => reply,
            error = self.send(stdin, heard, stalled) => Err(Failure::Other(error)),
        }
    }

    /// Returns only if it fails. A write that fails is left for the reply's reader to explain.
    async fn send(
        self,
        stdin: Sink<'_>,
        mut heard: watch::Receiver<Receipt>,
        stalled: impl Future<Output = Error>,
    ) -> Error {
        let offer = async {
            // At once, so that a host with nothing in the way costs no further round trip.
            let mut next = self.text.as_str();
            loop {
                write(stdin, next.as_bytes()).await;
                next = match tokio::time::timeout(NUDGE_INTERVAL, heard.changed()).await {
                    Err(_) => "\n",
                    Ok(_) if *heard.borrow_and_update() == Receipt::Missed => &self.text,
                    Ok(_) => break,
                };
            }
        };
        tokio::select! {
            () = offer => {}
            error = stalled => return error,
        }
        if let Some(upload) = self.upload {
            write(stdin, format!("\n{}:upload\n", self.mark).as_bytes()).await;
            if let Err(error) = send_upload(upload, stdin).await {
                return error;
            }
        }
        std::future::pending().await
    }
}

async fn send_upload(mut upload: Input, stdin: Sink<'_>) -> Result<()> {
    let (mut digest, mut chunk) = (Sha256::new(), vec![0; UPLOAD_CHUNK]);
    while let length @ 1.. =
        upload.read(&mut chunk).await.context("cannot read what is to be sent")?
    {
        digest.update(&chunk[..length]);
        write(stdin, &chunk[..length]).await;
    }
    write(stdin, hex::encode(digest.finalize()).as_bytes()).await;
    let _ = stdin.shutdown().await;
    Ok(())
}

/// Never ends if the other side has gone.
async fn write(stdin: Sink<'_>, bytes: &[u8]) {
    if stdin.write_all(bytes).await.is_err() || stdin.flush().await.is_err() {
        std::future::pending().await
    }
}

/// A script of whole commands on one line, which is all that some login shells can quote.
pub(crate) fn one_line(script: &str) -> String {
    script.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("; ")
}
