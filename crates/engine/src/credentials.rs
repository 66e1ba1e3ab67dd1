//! Kubeconfigs for users: a control plane's own, pointed at the users' endpoint.

use std::net::SocketAddr;

use futures::future::select_ok;
use hullwright_core::distribution::NewUser;
use hullwright_core::machine::Machine;
use hullwright_core::observed::Observed;
use hullwright_core::{Error, Result, Secret};
use kube::config::Kubeconfig;
use serde_json::{Value, json};

use crate::connections::Reach;
use crate::{ObserveMode, Session};

impl Session {
    /// The group that may do anything.
    pub fn admin_group(&self) -> &'static str {
        self.distribution().admin_group()
    }

    /// The name of this cluster in a user's kubeconfig.
    pub fn context_name(&self) -> String {
        format!("hullwright-{}", self.name)
    }

    /// The administrator's kubeconfig, or a new one for `user`.
    pub async fn kubeconfig(&self, user: Option<&NewUser>) -> Result<Secret<Value>> {
        let observed = self.observe(ObserveMode::ProviderOnly).await?;
        let chosen =
            self.record(&observed)?.cluster.api.users_endpoint(self.distribution().api_port());
        let provided = self.provided_endpoint(&observed);
        // Those that this run has been using need not be fetched again.
        let in_use = self.api().and_then(|api| api.tunnelled_kubeconfig());
        let (node, admins) = match in_use.ok().filter(|_| user.is_none()) {
            Some(text) => ("the control plane", text),
            None => self.any_control_plane(&observed).await?,
        };
        // A host behind NAT is reached at an address that its certificate does not name.
        let is_named = |at: SocketAddr| {
            at.ip().is_loopback()
                || observed.control_planes().any(|machine| machine.address == at.ip())
        };
        let is_unnamed =
            chosen.is_none() && provided.as_ref().is_some_and(|it| !it.parse().is_ok_and(is_named));
        let endpoint = chosen.or(provided).ok_or_else(no_control_plane)?;
        let text = match user {
            Some(user) => {
                let output = self
                    .connections
                    .run(node, &self.distribution().issue_kubeconfig(user).render())
                    .await?;
                if output.status != 0 {
                    return Err(Error::failed(format!(
                        "{node} could not issue a certificate: {}",
                        output.stderr.trim()
                    )));
                }
                Secret::new(output.stdout)
            }
            None => admins,
        };
        // The parser's message could quote the key.
        let parsed = Kubeconfig::from_yaml(text.reveal())
            .ok()
            .and_then(|parsed| serde_json::to_value(parsed).ok());
        let parsed = parsed.ok_or_else(|| unusable(node))?;

        let cluster = self.context_name();
        let name = user.map_or(cluster.clone(), |user| format!("{}@{cluster}", user.name));
        let (authority, identity) =
            (&parsed["clusters"][0]["cluster"], &parsed["users"][0]["user"]);
        let mut config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": cluster, "cluster": {
                "server": format!("https://{endpoint}"),
                "certificate-authority-data": authority["certificate-authority-data"],
            }}],
            "users": [{"name": name, "user": {
                "client-certificate-data": identity["client-certificate-data"],
                "client-key-data": identity["client-key-data"],
            }}],
            "contexts": [{"name": name, "context": {"cluster": cluster, "user": name}}],
            "current-context": name,
        });
        if is_unnamed {
            config["clusters"][0]["cluster"]["tls-server-name"] = "kubernetes".into();
        }
        Ok(Secret::new(config))
    }

    /// The first to answer of those that have credentials.
    async fn any_control_plane<'a>(
        &self,
        observed: &'a Observed,
    ) -> Result<(&'a str, Secret<String>)> {
        let ask = async |machine: &'a Machine| {
            let (node, host) = (machine.name.as_str(), self.probe(&machine.name).await?);
            match (host.way_to_api(self.distribution()), host.whole()) {
                (Some((text, _)), _) => Ok((node, text)),
                (None, Ok(_)) => Err(unusable(node)),
                (None, Err(why)) => Err(Error::failed(format!("{node} could not be read: {why}"))),
            }
        };
        let asked: Vec<_> =
            observed.control_planes().map(|machine| Box::pin(ask(machine))).collect();
        if asked.is_empty() {
            return Err(no_control_plane());
        }
        select_ok(asked).await.map(|(first, _)| first)
    }
}

fn no_control_plane() -> Error {
    Error::failed("the cluster has no control plane").hint("run `hullwright apply`")
}

fn unusable(node: &str) -> Error {
    Error::failed(format!("{node} has no usable kubeconfig")).hint("run `hullwright apply`")
}
