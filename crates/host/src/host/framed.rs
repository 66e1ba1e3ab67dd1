//! One request and its reply, in a session of their own.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use hullwright_model::Result;
use tokio::io::{AsyncRead, BufReader, DuplexStream, ReadBuf, duplex};
use tokio::sync::oneshot;
use tokio::time::sleep;

use crate::frame::{Failure, Request, stalled};
use crate::{Host, Output, Session, Sink};

const BUFFER: usize = 1024 * 1024;
/// A start-up file's background job can hold a session open long after its reply.
const LINGER: Duration = Duration::from_millis(500);

pub async fn over<H: Host + ?Sized>(host: &H, request: Request, sink: Sink<'_>) -> Result<Output> {
    let ((mut to_host, input), (mut stdout, from_host)) = (duplex(BUFFER), duplex(BUFFER));
    let ((open, opened), (done, is_done)) = (oneshot::channel(), oneshot::channel::<()>());
    let (command, mut stderr) = (request.command(), Vec::new());

    let attached = async {
        let session = Session {
            command: Some(&command),
            terminal: None,
            input: Box::new(Watched { input, unread: Some(open) }),
            stdout: &mut stdout,
            stderr: &mut stderr,
        };
        let lingered = async {
            let _ = is_done.await;
            sleep(LINGER).await;
        };
        #[expect(clippy::disallowed_methods, reason = "this is the frame")]
        let attached = host.attach(session);
        let lost = tokio::select! {
            status = attached => status.err(),
            () = lingered => None,
        };
        drop(stdout);
        lost
    };
    let exchanged = async {
        // A wait for a turn to open the session does not count.
        let stalled = async {
            let _ = opened.await;
            stalled().await
        };
        let mut from_host = BufReader::new(from_host);
        let reply = request.exchange(&mut to_host, &mut from_host, sink, stalled).await;
        drop((to_host, done));
        let _ = tokio::io::copy_buf(&mut from_host, &mut tokio::io::sink()).await;
        reply
    };

    match tokio::join!(exchanged, attached) {
        (Ok(output), _) => Ok(output),
        (Err(Failure::Other(error)), _) | (Err(_), Some(error)) => Err(error),
        (Err(Failure::Cut(noise) | Failure::Left(noise)), None) => {
            let stderr = String::from_utf8_lossy(&stderr);
            Err(Failure::without_result([
                stderr.trim().lines().next_back().unwrap_or_default(),
                &noise,
            ]))
        }
    }
}

/// Drops `unread` as the session first asks for input.
struct Watched {
    input: DuplexStream,
    unread: Option<oneshot::Sender<()>>,
}

impl AsyncRead for Watched {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<std::io::Result<()>> {
        self.unread.take();
        Pin::new(&mut self.input).poll_read(context, buffer)
    }
}
