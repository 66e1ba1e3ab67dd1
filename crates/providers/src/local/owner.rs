//! What the user who made a cluster through sudo gets to see of it without: a file that describes
//! it as stopped, and while it runs a socket. Both are for that user alone.
//!
//! The socket gives root on the nodes. So does the kubeconfig that the same user already has.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, lchown};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hullwright_model::{Context, Inventory, Power, Result};
use serde::{Deserialize, Serialize};
use tokio::io::{self, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpStream, UnixListener, UnixStream};
use tokio::time::{sleep, timeout};

use super::cluster::Cluster;
use super::{CONNECT_DEADLINE, files, machines, shared};

/// Apart from the clusters, which only root may enter.
pub const FOLDER: &str = "/var/lib/hullwright-owners";
/// The line that the socket answers with a [`View`]. Any other is a machine's id, and is answered
/// with an empty line and then that machine's SSH server, or with why not.
pub const LOOK: &str = "look";

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    pub inventory: Inventory,
    pub private_key: String,
    /// By the machine's id.
    pub host_keys: BTreeMap<String, String>,
}

pub fn file(cluster: &Cluster) -> PathBuf {
    Path::new(FOLDER).join(format!("{}.json", cluster.name))
}

pub fn socket(cluster: &Cluster) -> PathBuf {
    file(cluster).with_extension("socket")
}

/// The caller holds the cluster's lock.
pub fn publish(cluster: &Cluster) -> Result<()> {
    let Some(user) = cluster.state()?.and_then(|shared| shared.owner) else { return Ok(()) };
    let mut inventory = inventory(cluster, false)?;
    inventory.machines.iter_mut().for_each(|machine| machine.power = Power::Off);
    files::make_folder(Path::new(FOLDER))?;
    fs::set_permissions(FOLDER, Permissions::from_mode(0o755)).context(FOLDER)?;
    super::cluster::save(&file(cluster), &View { inventory, ..View::default() })?;
    give(&file(cluster), user)
}

pub fn withdraw(cluster: &Cluster) -> Result<()> {
    [file(cluster), socket(cluster)].iter().try_for_each(|path| files::remove(path))
}

/// For the forwarder, once it is in the cluster's network.
pub fn listen(cluster: &Cluster, user: u32) -> Result<()> {
    let (path, cluster) = (socket(cluster), cluster.clone());
    files::remove(&path)?;
    let listener =
        UnixListener::bind(&path).context(format!("cannot listen on {}", path.display()))?;
    give(&path, user)?;
    tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok((client, _)) if client.peer_cred().is_ok_and(|peer| peer.uid() == user) => {
                    tokio::spawn(answer(cluster.clone(), client));
                }
                _ => sleep(Duration::from_millis(100)).await,
            }
        }
    });
    Ok(())
}

fn give(path: &Path, user: u32) -> Result<()> {
    let closed = fs::set_permissions(path, Permissions::from_mode(0o600));
    closed.and_then(|()| lchown(path, Some(user), None)).context(path.display())
}

fn inventory(cluster: &Cluster, is_forwarding: bool) -> Result<Inventory> {
    let (network, machines) = (shared::status(cluster, is_forwarding)?, machines::list(cluster)?);
    Ok(Inventory { network, machines, record: files::read(&cluster.record())? })
}

fn view(cluster: &Cluster) -> Result<View> {
    let mut host_keys = BTreeMap::new();
    for machine in cluster.machine_folders()? {
        host_keys.extend(machine.whole()?.map(|state| (state.id, state.host_key)));
    }
    let private_key = cluster.existing()?.private_key;
    Ok(View { inventory: inventory(cluster, true)?, private_key, host_keys })
}

async fn answer(cluster: Cluster, client: UnixStream) -> io::Result<()> {
    let (mut client, mut line) = (BufReader::new(client), String::new());
    (&mut client).take(256).read_line(&mut line).await?;
    if line.trim() == LOOK {
        let view = view(&cluster).map_err(|error| error.message);
        return client.write_all(&serde_json::to_vec(&view)?).await;
    }
    let connect = async {
        let machines = machines::list(&cluster).map_err(|error| io::Error::other(error.message))?;
        let machine = machines.iter().find(|it| it.id == line.trim() && it.power == Power::On);
        let address = machine.ok_or(io::Error::other("it is off or gone"))?.address;
        timeout(CONNECT_DEADLINE, TcpStream::connect((address, 22))).await?
    };
    match connect.await {
        Ok(mut server) => {
            server.set_nodelay(true)?;
            client.write_all(b"\n").await?;
            io::copy_bidirectional(&mut client, &mut server).await.map(drop)
        }
        Err(error) => client.write_all(format!("{error}\n").as_bytes()).await,
    }
}
