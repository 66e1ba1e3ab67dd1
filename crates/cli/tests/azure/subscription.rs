//! Brings a cluster file's resources about as `apply` does, but logs in to no machine.

use std::process::Command;
use std::sync::Arc;

use futures::future::join_all;
use hullwright_config::ClusterFile;
use hullwright_lab::Ran;
use hullwright_lab::cloud::{Account, Resource};
use hullwright_model::cloud::{Azure, Blueprint, InfraPlan};
use hullwright_model::{Cluster, Error, MachineNetwork, ProviderSpec, Result};
use hullwright_providers::cloud::CloudTarget;
use hullwright_providers::ssh::Route;
use hullwright_providers::{Progress, Provider, open_cloud};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub const ID: &str = "0123456789ab";
pub const GROUP: &str = "/resourceGroups/hullwright-demo";
const SMALL: &str = "
access: {allowFrom: [198.18.0.1]}
pools:
  - {name: master, role: control-plane, count: 1}
  - {name: worker, role: worker, count: 1}
";

pub struct Subscription {
    pub account: Arc<Account>,
    pub home: TempDir,
    runtime: Runtime,
}

impl Subscription {
    pub fn new(account: Arc<Account>) -> Self {
        account.reset();
        let home = tempfile::tempdir().unwrap();
        let mut keygen = Command::new("ssh-keygen");
        Ran::of(keygen.args(["-qt", "ed25519", "-N", "", "-f"]).arg(home.path().join("key")))
            .exits(0);
        Self { account, home, runtime: Runtime::new().unwrap() }
    }

    pub fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    /// A small cluster named demo. The keys of `provider` go into `provider.azure`, and those of
    /// `fields`, which is YAML, replace the file's.
    fn text(&self, mut provider: Value, fields: &str) -> String {
        provider["endpoint"] = json!(self.account.endpoint);
        if provider["location"].is_null() {
            provider["location"] = json!(self.account.region);
        }
        let mut file = json!({"apiVersion": "hullwright/v1", "kind": "Cluster", "name": "demo", "provider": {"azure": provider}});
        for yaml in [SMALL, fields].into_iter().filter(|yaml| !yaml.is_empty()) {
            let given: serde_json::Map<_, _> = serde_saphyr::from_str(yaml).unwrap();
            file.as_object_mut().unwrap().extend(given);
        }
        format!("{file:#}")
    }

    pub fn cluster_with(&self, provider: Value, fields: &str) -> Cluster {
        let file = ClusterFile::parse("cluster.yaml", self.text(provider, fields).as_bytes());
        file.and_then(|file| file.resolve(file.id().unwrap_or(ID), None)).unwrap()
    }

    pub fn cluster(&self, fields: &str) -> Cluster {
        self.cluster_with(json!({}), fields)
    }

    /// As a new run finds it, with no memory. With no file, only the name demo is known.
    pub fn open(&self, wanted: Option<&Cluster>) -> Result<Arc<dyn Provider>> {
        let endpoint = Some(self.account.endpoint.clone());
        let unplaced = ProviderSpec::Azure(Azure { endpoint, ..Azure::default() });
        let whereabouts = CloudTarget {
            name: wanted.map_or("demo", |it| &it.name).into(),
            provider: wanted.map_or(unplaced, |it| it.provider.clone()),
            wanted: wanted.cloned(),
            folder: None,
            route: Route {
                identity_file: Some(self.home.path().join("key")),
                config_file: Some("/dev/null".into()),
                ..Route::default()
            },
            dialer: None,
            remembered: None,
            keep: Box::new(|_| ()),
        };
        let provider = self.wait(open_cloud(whereabouts))?;
        self.wait(provider.observe())?;
        Ok(provider)
    }

    pub fn plan(&self, cluster: &Cluster) -> Result<(Arc<dyn Provider>, InfraPlan)> {
        let (provider, nodes) =
            (self.open(Some(cluster))?, Blueprint::of(cluster, &[]).first_nodes());
        let infra = self.wait(provider.infrastructure().unwrap().review(cluster, &nodes))?;
        Ok((provider, infra))
    }

    pub fn try_apply(&self, cluster: &Cluster) -> Result<()> {
        let (provider, infra) = self.plan(cluster)?;
        self.wait(carry_out(&*provider, cluster, &infra))
    }

    /// Also shows that a second run has nothing to do.
    #[track_caller]
    pub fn apply(&self, cluster: &Cluster) {
        self.try_apply(cluster).unwrap();
        let (provider, infra) = self.plan(cluster).unwrap();
        let is_settled =
            infra.changes.is_empty() && infra.surplus.is_empty() && infra.outdated.is_empty();
        assert!(is_settled, "{infra:#?}");
        let machines = self.wait(provider.observe()).unwrap().machines;
        assert_eq!(machines.len(), Blueprint::of(cluster, &[]).first_nodes().len());
    }

    /// Gives what was kept, each with why.
    #[track_caller]
    pub fn delete(&self, cluster: Option<&Cluster>, with_volumes: bool) -> String {
        let provider = self.open(cluster).unwrap();
        self.wait(provider.infrastructure().unwrap().review_deletion(with_volumes)).unwrap();
        self.wait(provider.delete(with_volumes)).unwrap().join("\n")
    }

    /// Each as TYPE/NAME, sorted.
    pub fn held(&self) -> Vec<String> {
        let name = |it: Resource| format!("{}/{}", it.kind, it.id.rsplit('/').next().unwrap());
        self.account.resources().into_iter().map(name).collect()
    }

    /// `path` is a type and a name in the cluster's own group, such as `Compute/disks/data`.
    pub fn read(&self, path: &str) -> Value {
        self.account.seed(json!({"what": "read", "id": in_group(path)}))
    }

    /// As someone else would. Gives the whole id.
    pub fn write(&self, path: &str, body: Value) -> Value {
        self.account.seed(json!({"what": "resource", "id": in_group(path), "body": body}))["id"]
            .take()
    }

    pub fn world(&self) -> Value {
        self.account.order("GET", "/world", json!({}))
    }
}

pub fn in_group(path: &str) -> String {
    format!("{GROUP}/providers/Microsoft.{path}")
}

pub async fn carry_out(
    provider: &dyn Provider,
    cluster: &Cluster,
    infra: &InfraPlan,
) -> Result<()> {
    let (quiet, blueprint): (Progress, _) = (Arc::new(|_| ()), Blueprint::of(cluster, &[]));
    let site = MachineNetwork {
        cluster_id: cluster.id.clone(),
        api_port: blueprint.api_port,
        reserved: Vec::new(),
        links: Default::default(),
        preload: None,
    };
    let desired = infra.desired.as_deref();
    provider.set_up_network(&site, desired, quiet.clone()).await?;
    let mut missing = blueprint.first_nodes();
    for machine in provider.observe().await?.machines {
        let stays = missing.iter().any(|node| node.name == machine.name);
        match stays && !infra.outdated.contains_key(&machine.name) {
            true => missing.retain(|node| node.name != machine.name),
            false => provider.destroy(&machine.name).await?,
        }
    }
    let outcomes =
        join_all(missing.iter().map(|node| provider.create(node, desired, quiet.clone()))).await;
    outcomes.into_iter().collect::<Result<()>>()?;
    provider.infrastructure().unwrap().prune(desired.unwrap()).await
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}

/// The message and the hint.
#[track_caller]
pub fn complaint<T>(outcome: Result<T>) -> String {
    let Error { message, hint, .. } = outcome.err().expect("a failure");
    format!("{message}\n{}", hint.unwrap_or_default())
}
