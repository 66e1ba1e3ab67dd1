//! What the engine reads and runs on this machine.

pub mod charts;
pub mod digests;
mod folder;
mod manifests;
pub mod secrets;

use std::process::Stdio;

pub use folder::Folder;
use hullwright_host::{Output, random};
use hullwright_model::{Context, Result};
pub use secrets::{conceal, load_proxy, mask};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

pub fn new_id() -> Result<String> {
    random::<8>().map(hex::encode)
}

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.context("a task died")?
}

/// Runs a program to its end, with `input` on its standard input.
pub async fn run_program(command: &mut Command, input: &str) -> Result<Output> {
    let cannot_run = format!("cannot run {}", command.as_std().get_program().display());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().context(&cannot_run)?;
    let stdin = child.stdin.take();
    // If it ends without reading, its own complaint says why.
    let feed = async move { stdin?.write_all(input.as_bytes()).await.ok() };
    let ended = tokio::join!(feed, child.wait_with_output()).1.context(&cannot_run)?;
    let [stdout, stderr] =
        [ended.stdout, ended.stderr].map(|it| String::from_utf8_lossy(&it).into());
    Ok(Output { status: u32::from(!ended.status.success()), stdout, stderr })
}
