//! The settings that `security` stands for. The file's own win over them.

use std::collections::BTreeMap;

use hullwright_model::{ApiArgs, Oidc, PodSecurity};
use serde_json::Map;

use super::{encryption, serving};
use crate::kubeadm::host::CA;
use crate::kubeadm::settings::ApiServer;
use crate::kubeadm::step_aside;
use crate::prelude::*;

const AUDIT_POLICY: &str = "/etc/hullwright/security/audit-policy.yaml";
const ADMISSION: &str = "/etc/hullwright/security/admission.yaml";
const OIDC_CA: &str = "/etc/hullwright/security/oidc-ca.crt";
pub const AUDIT_LOG: &str = "/var/log/hullwright/audit/audit.log";
/// What we install there needs its hosts.
const PRIVILEGED_NAMESPACES: [&str; 3] = ["kube-system", "kube-flannel", "local-path-storage"];

/// A control plane's flags, and those of the files that they name which are ours.
pub struct ControlPlane {
    pub args: ApiArgs,
    pub files: BTreeMap<String, String>,
}

/// Whether it has anything for a node.
pub fn has_settings(cluster: &Cluster) -> bool {
    cluster.safeguards.standard_profile || cluster.security.oidc.is_some()
}

pub fn control_plane(ctx: &PlanContext, host: &HostFacts) -> ControlPlane {
    let (cluster, mut flags, mut files) = (ctx.cluster, Vec::new(), BTreeMap::new());
    let mut args = cluster.api.args.clone();
    let mut file = |path: &'static str, text: &str| {
        files.insert(path.to_owned(), text.to_owned());
        path
    };
    // An adopted control plane may have been given its own by hand.
    let builders = ApiServer::on(host).filter(|_| cluster.adopted.is_some());
    let is_open = |flag: &str| {
        !cluster.api.args.api_server.contains_key(flag)
            && builders.is_none_or(|server| server.builders_flag(flag).is_none())
    };
    if cluster.safeguards.standard_profile {
        for program in [&mut args.api_server, &mut args.controller_manager, &mut args.scheduler] {
            program.entry("profiling".into()).or_insert("false".into());
        }
        flags.push(("service-account-extend-token-expiration", "false"));
        if is_open("audit-policy-file") {
            let own = cluster.security.audit_policy.as_ref().map(|it| it.text.as_str());
            flags.push((
                "audit-policy-file",
                file(AUDIT_POLICY, own.unwrap_or(include_str!("audit-policy.yaml"))),
            ));
        }
        flags.extend([
            ("audit-log-path", AUDIT_LOG),
            ("audit-log-maxage", "30"),
            ("audit-log-maxbackup", "10"),
            ("audit-log-maxsize", "100"),
        ]);
        if is_open("admission-control-config-file") {
            flags.push(("admission-control-config-file", file(ADMISSION, &admission(cluster))));
        }
        flags.extend(serving::can_be_verified(ctx).then_some((serving::FLAG, CA)));
    }
    flags.extend(encryption::is_ours(ctx).then_some((encryption::FLAG, encryption::KEYS)));
    if let Some(Oidc { issuer, client_id, username_claim, groups_claim, ca_file }) =
        &cluster.security.oidc
    {
        flags.extend([("oidc-issuer-url", &**issuer), ("oidc-client-id", client_id)]);
        flags.extend(username_claim.as_deref().map(|claim| ("oidc-username-claim", claim)));
        flags.extend(groups_claim.as_deref().map(|claim| ("oidc-groups-claim", claim)));
        // Or whoever can name a group at the provider could name system:masters.
        flags.extend([("oidc-username-prefix", "oidc:"), ("oidc-groups-prefix", "oidc:")]);
        flags.extend(ca_file.as_ref().map(|ca| ("oidc-ca-file", file(OIDC_CA, &ca.text))));
    }
    let draining = step_aside::api_server_flags(cluster);
    flags.extend(draining.iter().map(|(flag, value)| (*flag, value.as_str())));
    // Where kubeadm's own list has the keys, it is we who have put them there.
    flags.retain(|(flag, _)| is_open(flag) || *flag == encryption::FLAG);
    args.api_server.extend(flags.into_iter().map(|(flag, value)| (flag.into(), value.into())));
    ControlPlane { args, files }
}

fn admission(cluster: &Cluster) -> String {
    let enforced = cluster.security.pod_security;
    let level = enforced.unwrap_or(PodSecurity::Baseline);
    let enforce = enforced.map_or(json!("privileged"), |level| json!(level));
    let configuration = json!({
        "apiVersion": "pod-security.admission.config.k8s.io/v1",
        "kind": "PodSecurityConfiguration",
        "defaults": {"enforce": enforce, "warn": level, "audit": level},
        "exemptions": {"namespaces": PRIVILEGED_NAMESPACES},
    });
    let file = json!({
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "AdmissionConfiguration",
        "plugins": [{"name": "PodSecurity", "configuration": configuration}],
    });
    format!("{file:#}\n")
}

/// The pool's `kubelet`, on top of the profile's.
pub fn kubelet(ctx: &PlanContext, pool: &Pool) -> Map<String, Value> {
    let (own, mut keys) = (&pool.settings.kubelet, json!({}));
    if serving::is_wanted(ctx) {
        keys["serverTLSBootstrap"] = true.into();
    }
    if ctx.cluster.safeguards.standard_profile {
        // These are kubeadm's too. Declared, they are put back if someone loosens them.
        keys["authentication"] =
            json!({"anonymous": {"enabled": false}, "webhook": {"enabled": true}});
        keys["authorization"] = json!({"mode": "Webhook"});
        keys["readOnlyPort"] = 0.into();
        if !own.keys().any(|key| key.starts_with("shutdownGracePeriod")) {
            // Debian's and Ubuntu's unattended-upgrades have logind allow no more.
            keys["shutdownGracePeriod"] = "30s".into();
            keys["shutdownGracePeriodCriticalPods"] = "10s".into();
        }
    }
    overlay(&mut keys, own);
    keys.as_object().cloned().unwrap_or_default()
}

/// Unlike a merge, it keeps the nulls, which are yet to remove something.
fn overlay(patch: &mut Value, other: &Map<String, Value>) {
    for (key, value) in other {
        match value.as_object().filter(|_| patch[key].is_object()) {
            Some(inner) => overlay(&mut patch[key], inner),
            None => patch[key] = value.clone(),
        }
    }
}

/// Whether one of kubeadm's own flags has been edited to let strangers in, in a way that no later
/// flag could take back.
pub fn is_loosened(argument: &str) -> bool {
    let (flag, value) = argument.split_once('=').unwrap_or((argument, ""));
    let lists = |word: &str| value.split(',').any(|listed| listed == word);
    match flag {
        "--authorization-mode" => lists("AlwaysAllow") || !lists("RBAC") || !lists("Node"),
        "--enable-admission-plugins" => !lists("NodeRestriction") || lists("AlwaysAdmit"),
        "--disable-admission-plugins" => lists("PodSecurity") || lists("ServiceAccount"),
        "--client-cert-auth" | "--peer-client-cert-auth" => value == "false",
        "--token-auth-file" => true,
        _ => false,
    }
}
