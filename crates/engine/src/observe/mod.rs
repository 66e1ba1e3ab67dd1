//! Looks at a cluster: its provider, then every node at once, then its API. Changes nothing.

mod ahead;
mod node;
mod observation;
mod recent;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

pub use ahead::{LookUnderWay, LooksAhead};
use futures::future::join_all;
use hullwright_model::{
    DistributionName, Error, ErrorKind, Inventory, Machine, Power, Record, Result, Role,
};
use hullwright_planner::{
    ApiFacts, DatastoreState, Distribution, Observed, Probed, Step, ca_votes, probe,
};
use hullwright_providers::Provider;
pub use observation::Observation;
use recent::Known;
pub use recent::Recent;
use tokio::time::{Duration, Instant, sleep};

use crate::{Api, Connections, Folder, Task, Tasks, Tunnel};

/// How long after its boot a control plane may take to answer.
const API_GRACE: Duration = Duration::from_secs(90);
/// A server that has just started refuses everyone until it has read the roles.
const ROLES_GRACE: Duration = Duration::from_secs(10);

type Probes = BTreeMap<String, Result<Probed, String>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ObserveMode {
    /// For a cluster whose provider cannot list it.
    Nothing,
    /// Ask the provider alone.
    ProviderOnly,
    /// Take things as they are.
    Glance,
    /// Let boots and the jobs of earlier runs end first, so that a plan is not made from a state
    /// that is about to pass.
    Settle,
}

/// What it takes to look at a cluster. Each observation holds the observer for the next, which
/// starts from the distribution and the API client that this one found.
#[derive(Clone)]
pub struct Observer {
    pub name: String,
    /// The id that the cluster must have, if the user gave one.
    pub id: Option<String>,
    /// Where to find the secrets that are to be masked.
    pub folder: Folder,
    /// Serves unless the cluster's record names its own.
    pub distribution: DistributionName,
    pub tasks: Tasks,
    pub(crate) connections: Arc<Connections>,
    pub(crate) client: Option<Api>,
}

impl Observer {
    pub(crate) async fn observe(&self, mode: ObserveMode) -> Result<Observation> {
        self.observe_beyond(Recent::nothing(), mode).await
    }

    /// Takes the nodes of `recent` to be as they were.
    pub(crate) async fn observe_beyond(
        &self,
        mut recent: Recent,
        mode: ObserveMode,
    ) -> Result<Observation> {
        let mut observer = self.clone();
        if mode == ObserveMode::Nothing {
            return Ok(Observation { observed: Observed::default(), observer });
        }
        let inventory = self.connections.refresh().await?;
        self.check_id(&inventory)?;
        if let Some(Ok(record)) = inventory.record.as_deref().map(Record::parse) {
            observer.distribution = record.cluster.distribution;
        }
        let is_probed = |it: &&Machine| it.power == Power::On && mode != ObserveMode::ProviderOnly;
        let machines = inventory.machines.iter().filter(is_probed).map(|it| (it, recent.take(it)));
        let (control_planes, workers) = machines.partition(|(it, _)| it.role == Role::ControlPlane);
        let mut next = observer.clone();
        let with_api = async {
            let hosts = observer.examine_all(control_planes, mode).await?;
            Ok::<_, Error>((next.read_any_api(&hosts, mode).await, hosts))
        };
        let (with_api, workers) = tokio::join!(with_api, observer.examine_all(workers, mode));
        let (api, mut hosts) = with_api?;
        hosts.extend(workers?);

        Ok(Observation { observed: Observed { inventory, hosts, api }, observer: next })
    }

    /// The record as the provider has it now.
    pub(crate) async fn record(&self) -> Result<Record> {
        self.observe(ObserveMode::ProviderOnly).await?.require_record()
    }

    /// For a command that observes next: has each login that is yet to be made probe its node.
    pub fn probe_at_login(&self) {
        let script = probe::script(self.distribution(), self.prober().limits().0);
        self.provider().run_at_login(script);
    }

    /// For the API through the control plane that was last asked, even if that did not answer.
    pub(crate) fn client(&self) -> Result<&Api> {
        let none = || Error::failed("no control plane has given us its credentials");
        self.client.as_ref().ok_or_else(none)
    }

    pub(crate) fn provider(&self) -> &dyn Provider {
        &*self.connections.provider
    }

    pub(crate) fn distribution(&self) -> &'static dyn Distribution {
        hullwright_distros::of(self.distribution)
    }

    pub(crate) fn prober(&self) -> node::Prober<'_> {
        let Self { connections, tasks, .. } = self;
        node::Prober { connections, tasks, distribution: self.distribution() }
    }

    /// A client for the API through this control plane: the one at hand, if that is such.
    pub(crate) async fn open_api(&self, name: &str, host: &Probed) -> Result<Api> {
        let way = host.api_access(self.distribution()).ok_or_else(|| match host.whole() {
            Ok(_) => Error::failed(format!("{name} has no administrator's kubeconfig")),
            Err(why) => Error::failed(format!("{name} could not be read: {why}")),
        })?;
        let is_same = |it: &Tunnel| it.node == name && it.kubeconfig == way.0;
        match self.client.clone().filter(|api| api.tunnel.as_deref().is_some_and(is_same)) {
            Some(api) => Ok(api),
            None => Api::connect(self.connections.clone(), name, way).await,
        }
    }

    fn check_id(&self, inventory: &Inventory) -> Result<()> {
        let (name, found) = (&self.name, inventory.network.as_ref().map(|it| &it.cluster_id));
        match self.id.as_ref().zip(found) {
            Some((wanted, found)) if wanted != found => Err(Error::refused(format!( "the cluster called {name} has id {found}, but the file says {wanted}"
            ))
            .hint(format!("this file is another cluster's: give it another name, or copy the id from `hullwright status --name {name}`"))),
            _ => Ok(()),
        }
    }

    /// Each machine comes with what is known of it already.
    async fn examine_all(
        &self,
        machines: Vec<(&Machine, Option<Known>)>,
        mode: ObserveMode,
    ) -> Result<Probes> {
        let examine = async |(machine, known): (&Machine, Option<Known>)| {
            if let Some(known) = known
                && let Some(host) = known.await
            {
                return Ok((machine.name.clone(), Ok(host)));
            }
            let settles = mode == ObserveMode::Settle;
            let mut host = self.prober().examine(machine, settles).await?;
            if let (Ok(host), Role::ControlPlane, true) = (&mut host, machine.role, settles) {
                self.let_api_start(&machine.name, host).await;
            }
            Ok((machine.name.clone(), host))
        };
        join_all(machines.into_iter().map(examine)).await.into_iter().collect()
    }

    /// Gives a control plane that has just booted the time to come up, and looks at it again.
    async fn let_api_start(&self, name: &str, host: &mut Probed) {
        let Ok(facts) = host.whole() else { return };
        let grace = API_GRACE.saturating_sub(Duration::from_secs(facts.uptime_seconds));
        if grace.is_zero() || !self.distribution().expects_api(facts) {
            return;
        }
        let Ok(api) = self.open_api(name, host).await else { return };
        let serves = host.datastore_state(self.distribution()) == DatastoreState::Serving;
        if serves && api.answers().await {
            return;
        }
        let grace = self.tasks.deadline.at_most(grace);
        let wait = async |task: Task| task.wait_within("the API", grace, || api.is_ready()).await;
        if self.tasks.run(name, "wait for the API", wait).await.is_ok()
            && let Ok(now) = self.prober().probe(name).await
        {
            *host = now;
        }
    }

    /// Asks the control planes in turn, those that serve first.
    async fn read_any_api(
        &mut self,
        hosts: &Probes,
        mode: ObserveMode,
    ) -> Result<ApiFacts, String> {
        let distribution = self.distribution();
        // One with a CA of its own may serve a cluster of its own.
        let backing = |host: &Probed| {
            let all = hosts.values().flatten().filter_map(|it| it.whole().ok());
            host.whole().map_or(0, |host| ca_votes(distribution, host, all))
        };
        let mut candidates =
            Vec::from_iter(hosts.iter().filter_map(|(name, it)| Some((name, it.as_ref().ok()?))));
        candidates
            .sort_by_cached_key(|(_, it)| Reverse((it.datastore_state(distribution), backing(it))));
        let mut complaint = None;
        for (name, host) in candidates {
            // One whose store does not serve would only make us wait.
            if complaint.is_some() && host.datastore_state(distribution) != DatastoreState::Serving
            {
                break;
            }
            let (mut read, started) = (self.read_api(name, host).await, Instant::now());
            while mode == ObserveMode::Settle
                && started.elapsed() < self.tasks.deadline.at_most(ROLES_GRACE)
                && read.as_ref().is_err_and(|error| error.kind == ErrorKind::Forbidden)
            {
                sleep(Duration::from_millis(500)).await;
                read = self.read_api(name, host).await;
            }
            match read {
                Ok(facts) => return Ok(facts),
                Err(error) => complaint = complaint.or(Some(error.message)),
            }
        }
        complaint.map_or(Observed::default().api, Err)
    }

    /// Keeps the client, even if the API does not answer.
    async fn read_api(&mut self, name: &str, host: &Probed) -> Result<ApiFacts> {
        let (api, distribution) = (self.open_api(name, host).await?, self.distribution());
        let api = self.client.insert(api);
        self.tasks.timed(Step::CLUSTER, "read the API", api.facts(distribution)).await
    }
}
