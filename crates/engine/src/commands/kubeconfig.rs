//! Kubeconfigs for users: issued on a control plane, and pointed at the users' endpoint.

use std::net::SocketAddr;

use futures::future::select_ok;
use hullwright_host::Output;
use hullwright_model::{Error, Record, Result, Secret};
use hullwright_planner::NewUser;
use jiff::Timestamp;
use kube::config::Kubeconfig;
use serde_json::{Value, json};

use super::grant::{self, Grant};
use crate::{Api, Hosts, Observation, ObserveMode, Outcome, Session, require};

pub struct Issued {
    pub config: Secret<Value>,
    pub user: NewUser,
    pub expires: Timestamp,
}

/// The control plane's own, for the state folder, after a run.
pub async fn admin_kubeconfig(session: &Session, outcome: &Outcome) -> Result<Secret<Value>> {
    let seen = session.observe(ObserveMode::ProviderOnly).await?;
    let record = seen.require_record()?;
    // The one that the run has been using need not be fetched again.
    let (node, text) = match &outcome.kubeconfig {
        Some(text) => ("the control plane", text.clone()),
        None => any_control_plane(&seen).await.map(|(node, (text, _))| (node, text))?,
    };
    for_users(&record, &seen, parse(node, &text)?.reveal(), None)
}

/// One with a new certificate. `owner` goes into its context's name, unless it is the caller's own.
pub async fn issue_kubeconfig(
    session: &Session,
    grant: &Grant,
    owner: Option<&str>,
) -> Result<Issued> {
    Issuer::find(session).await?.issue(grant, owner).await
}

/// A control plane that can sign, and the API through it.
pub(super) struct Issuer {
    pub api: Api,
    seen: Observation,
    node: String,
    admins: Secret<Value>,
}

impl Issuer {
    pub async fn find(session: &Session) -> Result<Self> {
        let seen = session.observe(ObserveMode::ProviderOnly).await?;
        seen.require_record()?;
        let (node, access) = any_control_plane(&seen).await?;
        let admins = parse(node, &access.0)?;
        let api = Api::connect(session.observer.connections.clone(), node, access).await?;
        Ok(Self { api, node: node.into(), admins, seen })
    }

    pub async fn issue(&self, grant: &Grant, owner: Option<&str>) -> Result<Issued> {
        let Self { api, seen, node, admins } = self;
        let (record, distribution) = (seen.require_record()?, seen.distribution());
        let user = grant.new_user(api, admins.reveal(), distribution.info().admin_group).await?;
        let script = distribution.issue_kubeconfig(&user).render();
        let Output { status, stdout, stderr } =
            seen.observer.connections.run(node, &script).await?;
        require(status == 0, format!("{node} could not issue a certificate: {}", stderr.trim()))?;
        let config = for_users(&record, seen, parse(node, &Secret::new(stdout))?.reveal(), owner)?;
        Ok(Issued { expires: grant::end_of(config.reveal())?, config, user })
    }
}

fn for_users(
    record: &Record,
    seen: &Observation,
    parsed: &Value,
    owner: Option<&str>,
) -> Result<Secret<Value>> {
    let chosen = record.cluster.api.users_endpoint(seen.distribution().info().api_port);
    let provided = seen.provided_endpoint();
    // A host behind NAT is reached at an address that its certificate does not name.
    let is_named = |at: SocketAddr| {
        at.ip().is_loopback() || seen.control_planes().any(|machine| machine.address == at.ip())
    };
    let is_unnamed =
        chosen.is_none() && provided.as_ref().is_some_and(|it| !it.parse().is_ok_and(is_named));
    let endpoint = chosen.or(provided).ok_or_else(no_control_plane)?;

    let cluster = format!("hullwright-{}", seen.observer.name);
    let name = owner.map_or(cluster.clone(), |owner| format!("{owner}@{cluster}"));
    let (server, user) = (&parsed["clusters"][0]["cluster"], &parsed["users"][0]["user"]);
    let mut config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": cluster, "cluster": {
            "server": format!("https://{endpoint}"),
            "certificate-authority-data": server["certificate-authority-data"],
        }}],
        "users": [{"name": name, "user": {
            "client-certificate-data": user["client-certificate-data"],
            "client-key-data": user["client-key-data"],
        }}],
        "contexts": [{"name": name, "context": {"cluster": cluster, "user": name}}],
        "current-context": name,
    });
    if is_unnamed {
        config["clusters"][0]["cluster"]["tls-server-name"] = "kubernetes".into();
    }
    Ok(Secret::new(config))
}

/// The first to answer of those that have credentials, with its kubeconfig and the API's port.
async fn any_control_plane(seen: &Observation) -> Result<(&str, (Secret<String>, u16))> {
    let ask = async |node| {
        let host = seen.observer.prober().probe(node).await?;
        match (host.api_access(seen.distribution()), host.whole()) {
            (Some(access), _) => Ok((node, access)),
            (None, Ok(_)) => Err(unusable(node)),
            (None, Err(why)) => Err(Error::failed(format!("{node} could not be read: {why}"))),
        }
    };
    seen.control_planes().next().ok_or_else(no_control_plane)?;
    Ok(select_ok(seen.control_planes().map(|machine| Box::pin(ask(&machine.name)))).await?.0)
}

fn parse(node: &str, text: &Secret<String>) -> Result<Secret<Value>> {
    // The parser's message could quote the key.
    let parsed = Kubeconfig::from_yaml(text.reveal()).map_err(|_| unusable(node))?;
    Ok(Secret::new(json!(parsed)))
}

fn no_control_plane() -> Error {
    Error::failed("the cluster has no control plane").hint("run `hullwright apply`")
}

fn unusable(node: &str) -> Error {
    Error::failed(format!("{node} has no usable kubeconfig")).hint("run `hullwright apply`")
}
