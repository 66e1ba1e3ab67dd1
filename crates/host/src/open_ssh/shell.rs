//! The root shell that a login keeps, which serves one request after another. A session of its own
//! would cost each an `ssh` here, and there an sshd, a login shell and sudo.

use hullwright_model::Result;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};

use super::lost;
use crate::frame::{Failure, Request, stalled};
use crate::{Output, Sink};

pub struct Shell {
    /// The login ends when this closes, so also if we are killed.
    pub stdin: ChildStdin,
    pub stdout: BufReader<ChildStdout>,
    pub state: State,
}

pub enum State {
    /// The login has no root shell.
    Absent,
    /// With the mark of its first request.
    Idle(String),
    /// For good, if the request failed or was given up: the shell may still be working on it.
    Busy,
}

impl Shell {
    pub fn is_idle(&self) -> bool {
        matches!(self.state, State::Idle(_))
    }

    /// `own_key` is the fingerprint of the key that let us in.
    pub async fn serve(
        &mut self,
        request: Request,
        own_key: &str,
        sink: Sink<'_>,
    ) -> Result<Output> {
        let State::Idle(mark) = std::mem::replace(&mut self.state, State::Busy) else {
            return Err(lost());
        };
        let next = format!("\n{mark}:next {} {own_key}\n", request.mark);
        self.stdin.write_all(next.as_bytes()).await.map_err(|_| lost())?;
        match request.exchange(&mut self.stdin, &mut self.stdout, sink, stalled()).await {
            Ok(output) => {
                self.state = State::Idle(mark);
                Ok(output)
            }
            Err(Failure::Cut(_)) => Err(lost()),
            Err(Failure::Left(said)) => Err(Failure::without_result([&said])),
            Err(Failure::Other(error)) => Err(error),
        }
    }
}
