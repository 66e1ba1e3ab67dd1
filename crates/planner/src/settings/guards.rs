//! Settings that cannot work. One that a cluster has already is let be, so that it can still be
//! changed in other ways.

use hullwright_facts::pattern;
use hullwright_model::Settings;

use super::{Edit, Write, containerd_keys};
use crate::prelude::*;
use crate::{HostFacts, PlanContext};

pub fn check(ctx: &PlanContext) -> Result<()> {
    let recorded = ctx.record.as_ref().filter(|_| ctx.has_data);
    for pool in &ctx.cluster.pools {
        let before = recorded.and_then(|record| record.cluster.pool(&pool.name));
        let before = before.map(|pool| pool.settings.clone()).unwrap_or_default();
        check_containerd(pool, &before)?;
        // OpenShift approves these requests by itself.
        if ctx.cluster.distribution.info().installs
            && !ctx.cluster.safeguards.standard_profile
            && turns_on_requests(&before).is_none()
            && let Some(field) = turns_on_requests(&pool.settings)
        {
            return Err(Error::rejected(format!(
                "pool {} sets `{field}`, but nothing approves a kubelet's request for a serving certificate, so `kubectl logs` and `exec` would fail",
                pool.name
            ))
            .hint("take it out; on kubeadm, `security.profile: standard` gives each kubelet such a certificate"));
        }
    }
    Ok(())
}

pub(super) fn check_edit(ctx: &PlanContext, host: &HostFacts, edit: &Edit) -> Result<()> {
    let node = &edit.machine.name;
    let flags = ctx.cluster.api.args.api_server.iter();
    let keys = flags.filter(|_| edit.machine.role == Role::ControlPlane);
    let keys = Vec::from_iter(keys.filter(|it| it.0.ends_with("encryption-provider-config")));
    edit.writes.iter().try_for_each(|write| match write {
        // A file of flags is probed under its path.
        Write::File { path, content, .. } => {
            check_encryption(node, host.section(path), content.reveal())
        }
        Write::GiveBack { path } if keys.iter().any(|it| it.1 == path) => Err(loses_keys(node)),
        _ => Ok(()),
    })
}

/// Fails if a file of flags is to lose the API server's keys for Secrets.
pub fn check_encryption(node: &str, old: &str, new: &str) -> Result<()> {
    let flag = pattern!(
        r#"(?m)^[^#\n]*encryption-provider-config["']?[=: ]+[^"'\s]|encryption-provider-config:$"#
    );
    if !flag.is_match(old) || flag.is_match(new) {
        return Ok(());
    }
    Err(loses_keys(node))
}

pub fn loses_keys(node: &str) -> Error {
    Error::refused(format!(
        "the API server on {node} has `encryption-provider-config`, and without that flag and its file could not read the Secrets that it has encrypted"
    ))
    .hint("keep the flag and its file; to stop encrypting, list `identity: {}` as the first provider there, and keep the keys after it")
}

fn turns_on_requests(settings: &Settings) -> Option<&'static str> {
    requests_certificate(settings).filter(|(_, is_on)| *is_on).map(|(field, _)| field)
}

/// The field by which a pool says whether its kubelets ask for serving certificates, and what it says.
pub fn requests_certificate(settings: &Settings) -> Option<(&'static str, bool)> {
    let flag = settings.kubelet_args.get("rotate-server-certificates");
    // The spellings that Go takes for true. A flag overrules the configuration.
    match flag.map(|value| ["1", "t", "true"].contains(&value.to_lowercase().as_str())) {
        Some(is_on) => Some(("rotate-server-certificates", is_on)),
        None => Some(("serverTLSBootstrap", settings.kubelet.get("serverTLSBootstrap")? == true)),
    }
}

fn check_containerd(pool: &Pool, before: &Settings) -> Result<()> {
    let old = containerd_keys::unknown(&before.containerd);
    let mut unknown = containerd_keys::unknown(&pool.settings.containerd).into_iter();
    let Some(key) = unknown.find(|key| !old.iter().any(|old| old.path == key.path)) else {
        return Ok(());
    };
    let hint = match key.nearest {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => "`containerd config default` on a node shows the keys and their tables".into(),
    };
    Err(Error::rejected(format!(
        "pool {} sets `{}` under `containerd`, which containerd does not know and would ignore",
        pool.name,
        key.path.join(" > ").escape_debug()
    ))
    .hint(hint))
}
