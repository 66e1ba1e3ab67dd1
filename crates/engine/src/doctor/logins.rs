//! The nodes of a cluster that we know only by a login to one or more of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures::future::join_all;
use futures::{StreamExt, stream};
use hullwright_facts::probe::{Depth, Readout};
use hullwright_facts::{Collector, NodeFacts};
use hullwright_host::{Destination, Host, OpenSsh};
use hullwright_model::{Error, Result};
use hullwright_planner::NodeObject;
use tokio::sync::Mutex;

use super::Readouts;
use super::gather::{api_through, name_section, probe};
use crate::{Api, Hosts};

/// Each takes three processes here, and a dozen file descriptors.
const LOGINS_AT_ONCE: usize = 48;

pub struct Logins {
    given: Vec<Destination>,
    bastion: Option<Arc<OpenSsh>>,
    /// By destination, and also by node name once that is known. One that has ended is made again
    /// by the next examination.
    pool: Mutex<BTreeMap<String, Arc<OpenSsh>>>,
}

#[async_trait]
impl Hosts for Logins {
    async fn host(&self, name: &str) -> Result<Arc<dyn Host>> {
        let login = self.login(name).await;
        Ok(login.ok_or_else(|| Error::failed(format!("there is no login to {name}")))?)
    }
}

impl Logins {
    pub fn new(given: Vec<Destination>, bastion: Option<Arc<OpenSsh>>) -> Self {
        Self { given, bastion, pool: Mutex::default() }
    }

    /// Also gives the API, if any of the given hosts holds a key to it.
    pub async fn probe_all(
        self: &Arc<Self>,
        depth: Depth,
        into: &mut Collector,
    ) -> (Readouts, Option<Result<Api>>) {
        let probed =
            join_all(self.given.iter().map(|it| self.probe(it, self.bastion.as_ref(), depth)))
                .await;
        let mut seen = Vec::new();
        for (host, result) in self.given.iter().zip(probed) {
            let command = format!("ssh {host} sudo -n true");
            match result {
                Ok(found) => seen.push(found),
                Err(error) => into.node_unreachable(&host.to_string(), &error.message, &command),
            }
        }

        let (mut api, mut nodes, mut gateway) = (None, BTreeMap::new(), None);
        for (login, readout) in &seen {
            let name = login.destination().to_string();
            let Some(found) = api_through(self.clone(), &name, readout).await else { continue };
            if let Ok(api) = api.insert(found)
                && let Ok(listed) = api.nodes().await
            {
                (nodes, gateway) = (listed, Some(login.clone()));
                break;
            }
        }
        let mut readouts = Readouts::new();
        for (login, readout) in seen {
            let mut name = node_name(&readout, &nodes);
            if readouts.contains_key(&name) {
                name = format!("{name} ({})", login.destination());
            }
            self.pool.lock().await.insert(name.clone(), login);
            readouts.insert(name, readout);
        }

        let Some(gateway) = gateway else { return (readouts, api) };
        nodes.retain(|name, _| !readouts.contains_key(name));
        let locate = |(name, node)| Some((name, gateway.destination().at(address_of(&node)?)));
        let rest = Vec::from_iter(nodes.into_iter().filter_map(locate));
        let through = self.bastion.as_ref().or(Some(&gateway));
        let probes = stream::iter(rest.iter().map(|(_, host)| self.probe(host, through, depth)));
        let probed: Vec<_> = probes.buffered(LOGINS_AT_ONCE).collect().await;
        for ((name, host), result) in rest.into_iter().zip(probed) {
            let command = format!("hullwright doctor --host {host}");
            match result {
                Ok((login, readout)) => {
                    self.pool.lock().await.insert(name.clone(), login);
                    readouts.insert(name, readout);
                }
                Err(error) => into.node_unreachable(&name, &error.message, &command),
            }
        }
        (readouts, api)
    }

    async fn login(&self, key: &str) -> Option<Arc<OpenSsh>> {
        self.pool.lock().await.get(key).filter(|login| !login.is_closed()).cloned()
    }

    async fn probe(
        &self,
        destination: &Destination,
        gateway: Option<&Arc<OpenSsh>>,
        depth: Depth,
    ) -> Result<(Arc<OpenSsh>, Readout)> {
        let key = destination.to_string();
        let login = match self.login(&key).await {
            Some(login) => login,
            None => Arc::new(OpenSsh::connect(destination.clone(), gateway.cloned()).await?),
        };
        self.pool.lock().await.insert(key.clone(), login.clone());
        Ok((login, probe(self, &key, depth).await?))
    }
}

/// A node's name need not be its host name.
fn node_name(readout: &Readout, nodes: &BTreeMap<String, NodeObject>) -> String {
    let facts = NodeFacts::from_readout("", readout);
    let holds = |address| facts.addresses().unwrap_or_default().iter().any(|it| it.ip == address);
    let known = nodes.iter().find(|(_, node)| address_of(node).is_some_and(holds));
    let host_name = readout.section(&name_section()).get().ok().flatten().unwrap_or_default();
    known.map_or_else(|| host_name.trim().to_lowercase(), |(name, _)| name.clone())
}

fn address_of(node: &NodeObject) -> Option<std::net::IpAddr> {
    node.internal_ips().next()
}
