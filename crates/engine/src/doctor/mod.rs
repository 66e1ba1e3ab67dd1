//! Gathers the facts of a live cluster for the rules. Only `fix` changes anything.

mod failing_pods;
mod fix;
mod gather;
mod in_run;
mod logins;
mod settings;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub use fix::{Fixed, fix};
use futures::future::join_all;
pub use gather::{Answers, read_api};
use gather::{api_through, lease_section, probe, read_components};
use hullwright_doctor::{Audit, Report, audit, diagnose};
use hullwright_facts::Collector;
use hullwright_facts::probe::{Depth, Readout};
use hullwright_host::{Destination, OpenSsh};
use hullwright_model::{Error, Power, Result, Role};
use hullwright_planner::health::{Aspect, Health};
pub use in_run::{FailedStep, errors, explain, listed, preflight};
use jiff::Timestamp;
use logins::Logins;
pub use settings::{findings_on, refuse_known_bad};

use crate::health::health;
use crate::{Api, Checker, Hosts, ObserveMode, Observer};

type Readouts = BTreeMap<String, Readout>;

/// A cluster to examine, and how to reach it.
pub struct DoctorTarget(Access);

enum Access {
    Managed(Observer),
    Ssh(Arc<Logins>),
    ApiOnly(Api),
}

/// What one examination found, and what it takes to fix it.
struct Examination {
    report: Report,
    api: Option<Api>,
    leases: Vec<String>,
}

impl DoctorTarget {
    /// A cluster that hullwright built.
    pub fn managed(observer: Observer) -> Self {
        Self(Access::Managed(observer))
    }

    /// Any cluster, through logins to some of its nodes. If the API answers, the other nodes are
    /// tried with the same login, through the node that gave access to it.
    pub fn by_ssh(destinations: Vec<Destination>, bastion: Option<Arc<OpenSsh>>) -> Self {
        Self(Access::Ssh(Arc::new(Logins::new(destinations, bastion))))
    }

    /// Any cluster, through its API alone.
    pub async fn by_kubeconfig(path: &Path, context: Option<&str>) -> Result<Self> {
        Api::from_file(path, context).await.map(|api| Self(Access::ApiOnly(api)))
    }

    /// Adds the cluster's facts to those that `collector` has, and judges them all.
    pub async fn diagnose(&self, collector: Collector) -> Result<Report> {
        Ok(self.examine(collector).await?.report)
    }

    /// The same for the benchmark's checks.
    pub async fn audit(&self, mut collector: Collector) -> Result<Audit> {
        if let (_, Some(api)) = self.read_nodes(Depth::Security, &mut collector).await? {
            read_components(&api, &mut collector).await;
        }
        Ok(audit(&collector.finish()))
    }

    /// Also gives the API, if there is a way to it.
    async fn read_nodes(
        &self,
        depth: Depth,
        collector: &mut Collector,
    ) -> Result<(Readouts, Option<Api>)> {
        let (readouts, api) = match &self.0 {
            Access::ApiOnly(api) => (Readouts::new(), Some(Ok(api.clone()))),
            Access::Managed(observer) => probe_managed(observer, depth, collector).await?,
            Access::Ssh(logins) => logins.probe_all(depth, collector).await,
        };
        readouts.iter().for_each(|(name, readout)| collector.read_node(name, readout));
        let api = api.and_then(|it| it.map_err(|it| collector.api_unreachable(&it.message)).ok());
        Ok((readouts, api))
    }

    async fn examine(&self, mut collector: Collector) -> Result<Examination> {
        let (readouts, mut api) = self.read_nodes(Depth::Full, &mut collector).await?;
        match &api {
            Some(api) if read_api(api, &mut collector).await => {
                collector.read_health(self.health(api, &readouts).await);
            }
            _ => api = None,
        }
        let lease = |it: &Readout| Some(it.section(&lease_section()).get().ok()??.to_owned());
        let leases = readouts.values().filter_map(lease).collect();
        Ok(Examination { report: diagnose(&collector.finish()), api, leases })
    }

    async fn health(&self, api: &Api, readouts: &Readouts) -> Health {
        let checked = async {
            if let Access::Managed(observer) = &self.0 {
                return health(&observer.observe(ObserveMode::Glance).await?).await;
            }
            let reached = readouts.keys().map(String::as_str).collect();
            Checker::new(api, self.hosts()).unrecorded(&reached).await
        };
        checked.await.unwrap_or_else(|error| {
            let mut health = Health::default();
            health.unknown(Aspect::Nodes, format!("whether a new workload can run: {error}"));
            health
        })
    }

    fn hosts(&self) -> Option<&dyn Hosts> {
        match &self.0 {
            Access::Managed(observer) => Some(&*observer.connections),
            Access::Ssh(logins) => Some(&**logins),
            Access::ApiOnly(_) => None,
        }
    }
}

fn collector() -> Collector {
    hullwright_doctor::collector(Timestamp::now())
}

async fn probe_managed(
    observer: &Observer,
    depth: Depth,
    collector: &mut Collector,
) -> Result<(Readouts, Option<Result<Api>>)> {
    let seen = observer.observe(ObserveMode::ProviderOnly).await?;
    let (nodes, connections) = (seen.require_record()?.nodes, &observer.connections);
    let probe = async |name: &str| match seen.machine(name).map(|machine| machine.power) {
        Some(Power::On) => probe(&**connections, name, depth)
            .await
            .map_err(|it| (it.message, format!("ssh {name}"))),
        Some(Power::Off) => Err(("it is stopped".into(), "start".into())),
        None => Err(("its machine is gone".into(), "plan".into())),
    };
    let mut readouts = Readouts::new();
    for (node, result) in nodes.iter().zip(join_all(nodes.iter().map(|it| probe(&it.name))).await) {
        match result {
            Ok(readout) => _ = readouts.insert(node.name.clone(), readout),
            Err((why, command)) => {
                let command = format!("hullwright {command} --name {}", observer.name);
                collector.node_unreachable(&node.name, &why, &command);
            }
        }
    }
    let none = "no control plane that can be reached has an administrator's kubeconfig";
    let mut api = Err(Error::failed(none));
    for node in nodes.iter().filter(|node| node.role == Role::ControlPlane) {
        if let Some(readout) = readouts.get(&node.name).filter(|_| api.is_err()) {
            api = api_through(connections.clone(), &node.name, readout).await.unwrap_or(api);
        }
    }
    Ok((readouts, Some(api)))
}
