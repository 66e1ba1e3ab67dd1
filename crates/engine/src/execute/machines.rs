//! The wait for a machine to come up.

use hullwright_model::{Error, Result, Script};
use tokio::time::{Duration, timeout};

use crate::{Connections, Hosts, Task, require};

const BOOT_DEADLINE: Duration = Duration::from_secs(180);
const CLOUD_BOOT_DEADLINE: Duration = Duration::from_secs(420);
/// A machine that is going down may never answer.
const ANSWER_DEADLINE: Duration = Duration::from_secs(5);

/// For one that the provider has just powered on.
pub async fn await_start(connections: &Connections, node: &str, task: &Task) -> Result<()> {
    connections.recall().await?;
    await_boot(connections, node, None, task).await
}

pub async fn reboot(connections: &Connections, node: &str, task: &Task) -> Result<()> {
    let before = connections.boot_id(node).await?;
    // Past logind, or the kubelet would end for good the pods that the drain has spared.
    let reboot = "systemctl --no-block start reboot.target --job-mode=replace-irreversibly";
    // The connection may end before the answer comes. A new boot id is the only proof.
    let _ = timeout(ANSWER_DEADLINE, connections.run(node, reboot)).await;
    await_boot(connections, node, Some(&before), task).await
}

/// `why` prints a reason, or nothing.
pub async fn reboot_if(
    connections: &Connections,
    node: &str,
    why: &Script,
    task: &Task,
) -> Result<()> {
    let said = connections.run(node, &why.render()).await?;
    require(said.status == 0, format!("cannot tell whether it needs one: {}", said.stderr.trim()))?;
    if said.stdout.trim().is_empty() {
        return Ok(());
    }
    task.say(said.stdout.trim());
    reboot(connections, node, task).await
}

async fn await_boot(
    connections: &Connections,
    node: &str,
    earlier_boot: Option<&str>,
    task: &Task,
) -> Result<()> {
    let has_booted = async || {
        connections.hang_up(node);
        // A first login may have to ask the cloud for the host key.
        if earlier_boot.is_none() {
            connections.host(node).await.map_err(plainly)?;
        }
        let boot_id = timeout(ANSWER_DEADLINE, connections.boot_id(node)).await;
        let boot_id = boot_id.map_err(|_| Error::failed("it does not answer"))?.map_err(plainly)?;
        require(earlier_boot != Some(&boot_id), "it is still shutting down")?;
        // Before 240, systemd has no --wait.
        let ask = "systemctl is-system-running --wait | grep . || systemctl is-system-running";
        let state = connections.run(node, ask).await?.stdout;
        require(matches!(state.trim(), "running" | "degraded"), "systemd is still starting")
    };
    let limit = if connections.is_on_cloud() { CLOUD_BOOT_DEADLINE } else { BOOT_DEADLINE };
    task.wait_for("it to boot", limit, has_booted).await
}

/// Every boot refuses connections for a while, which is no fault.
fn plainly(error: Error) -> Error {
    match error.message.contains("Connection refused") {
        true => Error::failed("its SSH server has not started"),
        false => error,
    }
}
