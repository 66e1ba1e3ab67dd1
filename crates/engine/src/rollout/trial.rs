//! A new pod on a node. Those that run already would go on running under many a broken setting.

use hullwright_model::{Context, Error, Result};
use k8s_openapi::api::core::v1::Event;
use tokio::time::{Duration, Instant, sleep, timeout};

use super::node::NodeChange;
use crate::{Api, ProbePods, pods, require};

/// How long each ability is given to show itself before the change.
const LIMITS: [(Ability, Duration); 3] = [
    (Ability::Starts, Duration::from_secs(30)),
    (Ability::Answers, Duration::from_secs(5)),
    (Ability::Resolves, Duration::from_secs(5)),
];
const EXEC_DEADLINE: Duration = Duration::from_secs(10);
const LOOK_UP: &str =
    "timeout 2 nslookup -type=a kubernetes.default.svc.cluster.local. >/dev/null && echo ok";

/// How far a new pod gets. Each takes the ones before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ability {
    #[default]
    None,
    Starts,
    /// The API server reaches it through the kubelet, as `kubectl exec` and `logs` need.
    Answers,
    Resolves,
}

pub struct Trial<'a> {
    group: ProbePods<'a>,
    node: &'a str,
    is_made: bool,
    reached: Ability,
}

impl<'a> Trial<'a> {
    pub fn new(api: &'a Api, change: &NodeChange<'a>) -> Result<Self> {
        Self::on(change.name, api, change.namespace, change.image)
    }

    pub fn on(
        node: &'a str,
        api: &'a Api,
        namespace: &'static str,
        image: &'a str,
    ) -> Result<Self> {
        let group = ProbePods::new(api, "hullwright-trial-", namespace, image)?;
        Ok(Self { group, node, is_made: false, reached: Ability::None })
    }

    pub async fn measure(mut self) -> Ability {
        for (ability, limit) in LIMITS {
            let started = Instant::now();
            while self.reaches(ability).await.is_err() && started.elapsed() < limit {
                sleep(Duration::from_millis(300)).await;
            }
            if self.reached < ability {
                break;
            }
        }
        self.end().await;
        self.reached
    }

    /// One try, which carries on from the last.
    pub async fn reaches(&mut self, wanted: Ability) -> Result<()> {
        while self.reached < wanted {
            self.reached = match self.reached {
                Ability::None => self.starts().await.map(|()| Ability::Starts)?,
                Ability::Starts => {
                    self.exec("echo ok").await.context("the API cannot reach a pod there")?;
                    Ability::Answers
                }
                Ability::Answers | Ability::Resolves => {
                    let resolves = self.exec(LOOK_UP).await.is_ok();
                    require(resolves, "a new pod there cannot resolve a Service")?;
                    Ability::Resolves
                }
            };
        }
        Ok(())
    }

    /// What cannot be deleted now expires with its owner.
    pub async fn end(&self) {
        if self.is_made {
            let _ = self.group.api.delete(&self.group.pod_path(self.node)).await;
            let _ = self.group.api.delete(&self.group.group_path()).await;
        }
    }

    async fn starts(&mut self) -> Result<()> {
        if !self.is_made {
            self.group.create_pod_on(self.node, &self.group.create_owner().await?).await?;
            self.is_made = true;
        }
        let pod = self.group.api.fetch(&self.group.pod_path(self.node)).await?;
        if pods::phase(&pod) == "Running" {
            return Ok(());
        }
        let why = self.last_warning().await.unwrap_or(pods::why_not_ready(&pod).into());
        Err(Error::failed(format!("a new pod does not start there: {why}")))
    }

    /// A sandbox that cannot be made shows only in an event.
    async fn last_warning(&self) -> Option<String> {
        let (name, namespace) = (self.group.pod_name(self.node), self.group.namespace);
        let selector = format!("involvedObject.name%3D{name},type%3DWarning");
        let path = format!("/api/v1/namespaces/{namespace}/events?fieldSelector={selector}");
        self.group.api.list::<Event>(&path).await.ok()?.pop()?.message
    }

    async fn exec(&self, shell: &str) -> Result<()> {
        let printed =
            timeout(EXEC_DEADLINE, self.group.exec(self.node, &["sh", "-c", shell])).await;
        require(printed.unwrap_or(Ok(String::new()))?.trim() == "ok", "it does not answer")
    }
}
