//! A machine to run commands on.

pub(crate) mod framed;

use std::time::Duration;

use async_trait::async_trait;
use hullwright_model::{Context, Result};
use tokio::sync::watch;

use crate::frame::Request;
use crate::{Input, Output, Sink, Stream};

/// The user's terminal, for a command that wants one.
pub struct Terminal {
    pub kind: String,
    /// Columns and rows.
    pub size: watch::Receiver<(u16, u16)>,
}

/// A command with its streams attached.
pub struct Session<'a> {
    /// A line for the login shell; with none, the shell itself runs.
    pub command: Option<&'a str>,
    pub terminal: Option<Terminal>,
    pub input: Input,
    pub stdout: Sink<'a>,
    pub stderr: Sink<'a>,
}

/// An error from any method means that the connection failed, or that bytes did not arrive whole;
/// a command's own failure is its exit status.
#[async_trait]
pub trait Host: Send + Sync {
    /// Runs a session as root and gives its exit status. Its streams are shared with the login
    /// shell's start-up files, so they are fit only for a person.
    async fn attach(&self, session: Session<'_>) -> Result<u32>;

    /// Connects to a port on the machine's own loopback.
    async fn forward(&self, port: u16) -> Result<Box<dyn Stream>>;

    /// Whether the connection is known to be lost.
    fn is_closed(&self) -> bool;

    /// From now on the login stays open, and never waits for other hosts' commands to end.
    fn hold(&self) {}

    /// Runs a command line on `input`, once all of that has arrived.
    async fn pipe(&self, command: &str, input: Input) -> Result<Output> {
        let mut stdout = Vec::new();
        let output = framed::over(self, Request::new(command, Some(input))?, &mut stdout).await?;
        Ok(Output { stdout: String::from_utf8_lossy(&stdout).into_owned(), ..output })
    }

    /// Runs a shell script. It travels on stdin, so no process list shows what it holds.
    async fn run(&self, script: &str) -> Result<Output> {
        let mut stdout = Vec::new();
        let output = self.download(script, &mut stdout).await?;
        Ok(Output { stdout: String::from_utf8_lossy(&stdout).into_owned(), ..output })
    }

    /// As [`Host::run`], with standard output going to `sink`, which is of no use after an error.
    async fn download(&self, script: &str, sink: Sink<'_>) -> Result<Output> {
        framed::over(self, Request::new(script, None)?, sink).await.context("over SSH")
    }

    /// As [`Host::run`], giving None after `limit`. A wait for a turn to log in does not count.
    async fn run_within(&self, script: &str, limit: Duration) -> Option<Result<Output>> {
        tokio::time::timeout(limit, self.run(script)).await.ok()
    }
}
