//! Looks at a cluster: its provider, then every node at once, then its API. Changes nothing.

use std::sync::PoisonError;
use std::time::Duration;

use futures::future::{join_all, try_join_all};
use hullwright_core::machine::{Machine, Power, Role};
use hullwright_core::observed::{ApiFacts, HostFacts, Observed, Seen};
use hullwright_core::{Context, Error, Result};
use hullwright_facts::probe::{Depth, Readout};
use tokio::time::{Instant, sleep};

use crate::Session;
use crate::api::Api;
use crate::connections::Reach;
use crate::wait::unless;

/// How long a machine that is on may take to accept a login, as it may have only just booted.
const LOGIN_GRACE: Duration = Duration::from_secs(5);
const JOB_DEADLINE: Duration = Duration::from_secs(600);
/// How long after its boot a control plane may take to answer.
const API_GRACE: Duration = Duration::from_secs(90);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// Ask the provider alone.
    ProviderOnly,
    /// Take things as they are.
    Glance,
    /// Let boots and the jobs of earlier runs end first, so that a plan is not made from a state
    /// that is about to pass.
    Settle,
}

impl Session {
    pub async fn observe(&self, patience: Patience) -> Result<Observed> {
        let inventory = self.connections.refresh().await?;
        if let Some((wanted, site)) = self.id.as_ref().zip(inventory.site.as_ref())
            && *wanted != site.cluster_id
        {
            return Err(Error::failed(format!(
                "the cluster called {} has id {}, but the file says {wanted}. Nothing was changed.",
                self.name, site.cluster_id
            ))
            .hint(format!("this file is another cluster's: give it another name, or copy the id from `hullwright status --name {}`", self.name)));
        }
        let on = inventory
            .machines
            .iter()
            .filter(|machine| machine.power == Power::On && patience != Patience::ProviderOnly);
        let examined = join_all(on.map(|machine| async move {
            let host = self.examine(&machine.name, patience).await?;
            let api = match &host {
                Ok(host) if machine.role == Role::ControlPlane => {
                    Some(self.read_api(machine, host, patience).await)
                }
                _ => None,
            };
            Ok::<_, Error>((machine.name.clone(), host, api))
        }))
        .await;

        let Observed { mut hosts, mut api, .. } = Observed::default();
        for result in examined {
            let (name, host, seen) = result?;
            hosts.insert(name, host);
            if let Some(seen) = seen {
                api = api.or(seen);
            }
        }
        Ok(Observed { inventory, hosts, api })
    }

    /// The API as the last observation reached it.
    pub(crate) fn api(&self) -> Result<Api> {
        let api = self.api.lock().unwrap_or_else(PoisonError::into_inner).clone();
        api.ok_or_else(|| Error::failed("no control plane has given us its credentials"))
    }

    pub(crate) async fn probe(&self, name: &str) -> Result<HostFacts> {
        let output = self
            .connections
            .run(name, &HostFacts::probe(self.distribution, Depth::Settings))
            .await?;
        HostFacts::read(
            name,
            self.distribution,
            &Readout::parse(&output.stdout).context("cannot examine it")?,
        )
    }

    pub(crate) async fn connect_api(&self, name: &str, host: &HostFacts) -> Result<Api> {
        let kubeconfig = self.distribution.admin_kubeconfig(host);
        let kubeconfig = kubeconfig
            .ok_or_else(|| Error::failed(format!("{name} has no administrator's kubeconfig")))?;
        if let Some(api) = self.api().ok().filter(|api| api.uses(&kubeconfig)) {
            return Ok(api);
        }
        let api =
            Api::connect(self.connections.clone(), name, self.distribution.api_port(), kubeconfig)
                .await?;
        *self.api.lock().unwrap_or_else(PoisonError::into_inner) = Some(api.clone());
        Ok(api)
    }

    async fn examine(&self, name: &str, patience: Patience) -> Result<Seen<HostFacts>> {
        let started = Instant::now();
        let may_be_booting = patience == Patience::Settle && self.provider.owns_machines();
        let host = loop {
            match self.probe(name).await {
                Ok(host) => break host,
                Err(_) if may_be_booting && started.elapsed() < LOGIN_GRACE => {
                    sleep(Duration::from_millis(200)).await
                }
                Err(error) => return Ok(Err(error.message)),
            }
        };
        if patience != Patience::Settle || host.busy.is_empty() {
            return Ok(Ok(host));
        }
        let what = format!("{} to end", host.busy.join(" and "));
        let title = format!("wait for {what}");
        let settled = self.task(name, &title, async |progress| {
            self.wait_for(&what, JOB_DEADLINE, &progress, async || {
                let host = self.probe(name).await?;
                unless((!host.busy.is_empty()).then(|| "it is still running".into())).map(|()| host)
            })
            .await
        });
        settled.await.map(Ok).context(name)
    }

    async fn read_api(
        &self,
        machine: &Machine,
        host: &HostFacts,
        patience: Patience,
    ) -> Seen<ApiFacts> {
        let api = self.connect_api(&machine.name, host).await.map_err(|error| error.message)?;
        let read = async || {
            let paths = ApiFacts::paths(self.distribution);
            let answers = try_join_all(paths.iter().map(|path| api.get(path))).await?;
            let found =
                paths.into_iter().zip(answers).filter_map(|(path, answer)| Some((path, answer?)));
            Ok::<_, Error>(ApiFacts::read(found.collect()))
        };
        let mut result = read().await;
        let grace = API_GRACE.saturating_sub(Duration::from_secs(host.uptime_seconds));
        if result.is_err()
            && patience == Patience::Settle
            && !grace.is_zero()
            && self.distribution.expects_api(host)
        {
            let wait = async |progress| {
                self.wait_for("the API", grace, &progress, async || api.is_ready().await).await
            };
            if self.task(&machine.name, "wait for the API", wait).await.is_ok() {
                result = read().await;
            }
        }
        result.map_err(|error| error.message)
    }
}
