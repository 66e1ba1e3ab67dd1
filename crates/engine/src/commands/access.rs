//! `access`. A certificate cannot be revoked, so each is in a group of its own, and has rights only
//! as long as the one binding of that group exists.

use std::time::Duration;

use hullwright_model::document::items;
use hullwright_model::names::is_domain;
use hullwright_model::{Context, Error, Result};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::kubeconfig::Issuer;
use super::{Grant, Issued, Rights};
use crate::{Api, Session, new_id};

const RBAC: &str = "rbac.authorization.k8s.io";
const ROOT: &str = "/apis/rbac.authorization.k8s.io/v1";
const LABEL: &str = "hullwright/access";
const USER: &str = "hullwright/user";
const EXPIRES: &str = "hullwright/expires";

#[derive(Debug, Clone, Serialize)]
pub struct Access {
    pub user: String,
    pub role: String,
    /// None for the whole cluster.
    pub namespace: Option<String>,
    pub expires: Timestamp,
    #[serde(skip)]
    path: String,
}

pub struct Revoked {
    pub ended: Vec<Access>,
    /// Others' bindings that name the user, and so still hold for their certificates.
    pub remaining: Vec<String>,
}

pub async fn grant(
    session: &Session,
    user: &str,
    (role, namespace): (&str, Option<&str>),
    lifetime: Duration,
) -> Result<Issued> {
    let name = format!("hullwright:access:{}", new_id()?);
    let grant = Grant::new(user.into(), Rights::Revocable(name.clone()), lifetime)?;
    if user.starts_with("system:") {
        return Err(Error::usage(format!("{user} is a name of Kubernetes' own"))
            .hint("use the person's name"));
    }
    let issuer = Issuer::find(session).await?;
    let (api, bindings) = (&issuer.api, bindings(&issuer.api).await?);
    let role_kind = kind_of_role(api, role, namespace).await?;
    if let Some(other) = naming(&bindings, user).first() {
        return Err(Error::failed(format!(
            "{other} gives the user {user} rights, which `access revoke` could not end"
        ))
        .hint("remove the user from it, or choose another name"));
    }
    let issued = issuer.issue(&grant, Some(user)).await?;
    let binding = json!({
        "apiVersion": format!("{RBAC}/v1"),
        "kind": if namespace.is_some() { "RoleBinding" } else { "ClusterRoleBinding" },
        "metadata": {"name": name, "labels": {LABEL: ""}, "annotations": {USER: user, EXPIRES: issued.expires}},
        "roleRef": {"apiGroup": RBAC, "kind": role_kind, "name": role},
        "subjects": [{"apiGroup": RBAC, "kind": "Group", "name": name}],
    });
    api.put(&path_of(namespace, &name), &binding).await.context("cannot bind the role")?;
    for ended in bindings.iter().filter_map(read).filter(|it| it.expires < Timestamp::now()) {
        api.delete(&ended.path).await?;
    }
    Ok(issued)
}

/// What has not expired, by user.
pub async fn list(session: &Session) -> Result<Vec<Access>> {
    let bindings = bindings(&Issuer::find(session).await?.api).await?;
    let mut all =
        Vec::from_iter(bindings.iter().filter_map(read).filter(|it| it.expires > Timestamp::now()));
    all.sort_by_key(|it| (it.user.clone(), it.expires));
    Ok(all)
}

pub async fn revoke(session: &Session, user: &str) -> Result<Revoked> {
    let api = Issuer::find(session).await?.api;
    let bindings = bindings(&api).await?;
    let ended = Vec::from_iter(bindings.iter().filter_map(read).filter(|it| it.user == user));
    for access in &ended {
        api.delete(&access.path).await?;
    }
    Ok(Revoked { ended, remaining: naming(&bindings, user) })
}

async fn bindings(api: &Api) -> Result<Vec<Value>> {
    let list = async |kind: &str| api.list::<Value>(&format!("{ROOT}/{kind}")).await;
    let (wide, narrow) = tokio::try_join!(list("clusterrolebindings"), list("rolebindings"))?;
    Ok([wide, narrow].concat())
}

fn path_of(namespace: Option<&str>, name: &str) -> String {
    match namespace {
        Some(namespace) => format!("{ROOT}/namespaces/{namespace}/rolebindings/{name}"),
        None => format!("{ROOT}/clusterrolebindings/{name}"),
    }
}

fn read(binding: &Value) -> Option<Access> {
    let (metadata, notes) = (&binding["metadata"], &binding["metadata"]["annotations"]);
    let namespace = metadata["labels"].get(LABEL).map(|_| metadata["namespace"].as_str())?;
    Some(Access {
        user: notes[USER].as_str()?.into(),
        role: binding["roleRef"]["name"].as_str()?.into(),
        namespace: namespace.map(String::from),
        expires: notes[EXPIRES].as_str()?.parse().ok()?,
        path: path_of(namespace, metadata["name"].as_str()?),
    })
}

fn naming(bindings: &[Value], user: &str) -> Vec<String> {
    let names_them = |it: &&Value| {
        items(&it["subjects"]).iter().any(|it| it["kind"] == "User" && it["name"] == user)
    };
    let called = |binding: &Value| {
        let name = binding["metadata"]["name"].as_str().unwrap_or_default();
        let namespace = binding["metadata"]["namespace"].as_str();
        namespace.map_or(format!("the ClusterRoleBinding {name}"), |it| {
            format!("the RoleBinding {it}/{name}")
        })
    };
    bindings.iter().filter(names_them).map(called).collect()
}

/// The API would bind a role that does not exist, and say nothing.
async fn kind_of_role(api: &Api, role: &str, namespace: Option<&str>) -> Result<&'static str> {
    let has_role = async |path: String| {
        Ok::<_, Error>(
            api.list::<Value>(&path).await?.iter().any(|it| it["metadata"]["name"] == role),
        )
    };
    if let Some(namespace) = namespace {
        if !is_domain(namespace)
            || api.text_if_served(&format!("/api/v1/namespaces/{namespace}")).await?.is_none()
        {
            return Err(Error::usage(format!("there is no namespace called {namespace:?}"))
                .hint("create it first"));
        }
        if has_role(format!("{ROOT}/namespaces/{namespace}/roles")).await? {
            return Ok("Role");
        }
    }
    if has_role(format!("{ROOT}/clusterroles")).await? {
        return Ok("ClusterRole");
    }
    Err(Error::usage(format!("there is no role called {role:?}"))
        .hint("the usual ones are view, edit, admin and cluster-admin; `kubectl get clusterroles` lists all"))
}
