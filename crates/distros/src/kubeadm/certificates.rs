//! Renews a control plane's certificates, and keeps the names in the API's as the file has them.
//! Nothing here needs the API, so it works once they have expired too.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use super::{API_PORT, ASIDE, KubeadmHost, config, membership, step_aside, upgrade};
use crate::certificates::{at, earlier_names};
use crate::prelude::*;

pub const KUBELET_EXPIRED: &str = "its kubelet's certificate has expired";
const API_CERTIFICATE: &str = "/etc/kubernetes/pki/apiserver.crt";
const KUBELET_CERTIFICATE: &str = "/var/lib/kubelet/pki/kubelet-client-current.pem";

/// What `kubeadm certs renew all` renews, under /etc/kubernetes.
pub const RENEWED: [&str; 11] = [
    "admin.conf",
    "super-admin.conf",
    "controller-manager.conf",
    "scheduler.conf",
    "pki/apiserver.crt",
    "pki/apiserver-etcd-client.crt",
    "pki/apiserver-kubelet-client.crt",
    "pki/front-proxy-client.crt",
    "pki/etcd/server.crt",
    "pki/etcd/peer.crt",
    "pki/etcd/healthcheck-client.crt",
];

/// A running kubelet renews its own, so this happens only to one that was off for months.
pub fn kubelet_has_expired(ctx: &PlanContext, node: Node) -> bool {
    let end = at(node.host, KUBELET_CERTIFICATE).and_then(|own| own.not_after);
    end.is_some_and(|end| end < ctx.request.now)
}

/// Gives the step that has left the node's servers restarting, if there is one.
pub fn plan(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    node: Node,
    after: &[StepId],
) -> Option<StepId> {
    let name = node.name();
    let own = RENEWED.iter().filter_map(|file| at(node.host, &format!("/etc/kubernetes/{file}")));
    let (renewal, renaming) = (ctx.why_renew(own), why_rename(ctx, node));
    let kubelet = kubelet_has_expired(ctx, node).then(|| KUBELET_EXPIRED.to_owned());
    if renewal.is_none() && renaming.is_none() && kubelet.is_none() {
        return None;
    }
    for reason in [&renewal, &renaming, &kubelet].into_iter().flatten() {
        plan.explain(name, reason);
    }
    let mut script = issuer(ctx, node, None);
    if renaming.is_some() {
        script.text("issue apiserver");
    }
    script.text(r##"sed -i 's#@STAGING@#/etc/kubernetes/pki#' "$config""##);
    if renewal.is_some() {
        script.text(r#"kubeadm certs renew all --config "$config""#);
    }
    if kubelet.is_some() {
        script.set("node", name).text(include_str!("own_kubelet.sh"));
    }
    script.append(&step_aside::restart_servers());
    let title = if renewal.is_some() { "renew the certificates" } else { "issue certificates" };
    Some(plan.step(Stage::Hosts, name, title, Op::job(Job::Certificates, script), after))
}

/// One control plane at a time.
pub fn renew_all(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    let mut turn = Vec::new();
    for node in Node::control_planes(ctx) {
        let name = node.name();
        if !node.host.can_issue() {
            let why = format!("{name} lacks the CA's key or etcd's data");
            return Err(Error::refused(why).hint("run `hullwright apply` first"));
        }
        if let Some(renewed) = self::plan(ctx, plan, node, &turn) {
            let up = plan.chain(Stage::Hosts, name, &[renewed]).await_api().end();
            // With the API down, none could come up without the others.
            if ctx.api.is_some() {
                membership::check_downtime(ctx.observed, name)?;
                turn = up;
            }
        }
    }
    Ok(())
}

/// The names that an earlier file asked for, that this one does not, and that kubeadm does not add.
fn dropped_names(ctx: &PlanContext, node: Node) -> BTreeSet<String> {
    let mut needed = config::certificate_names(ctx.cluster);
    let addresses = ctx.cluster.network.service_cidr.hosts().take(1).chain([node.address]);
    needed.extend(addresses.map(|address| address.to_string()));
    needed.extend([node.name().into(), ctx.cluster.api_name()]);
    earlier_names(ctx).filter(|name| !needed.contains(name)).collect()
}

fn why_rename(ctx: &PlanContext, node: Node) -> Option<String> {
    let names = &at(node.host, API_CERTIFICATE)?.names;
    let gained = ctx.cluster.api.names().filter(|name| !names.contains(name));
    let lost = dropped_names(ctx, node).into_iter().filter(|name| names.contains(name));
    let gained = gained.map(|name| format!("gains {name}"));
    let changes = gained.chain(lost.map(|name| format!("loses {name}"))).join(", ");
    (!changes.is_empty()).then(|| format!("the API's certificate {changes}"))
}

/// Defines `$config` and `issue`. The names come from the certificates that are there, so those
/// of an adopted cluster are kept; only an address that the node has `left` is dropped.
pub fn issuer(ctx: &PlanContext, node: Node, left: Option<Ipv4Addr>) -> Script {
    let mut dropped = dropped_names(ctx, node);
    dropped.extend(left.map(|address| address.to_string()));
    let kept = |path: &str| -> BTreeSet<String> {
        let names = at(node.host, path).into_iter().flat_map(|certificate| &certificate.names);
        names.filter(|name| !dropped.contains(*name)).cloned().collect()
    };
    let mut api_names = kept(API_CERTIFICATE);
    api_names.extend(ctx.cluster.api.names());
    let documents = config::documents(&[
        json!({
            "apiVersion": config::API_VERSION,
            "kind": "InitConfiguration",
            "localAPIEndpoint": {"advertiseAddress": node.address, "bindPort": API_PORT},
            "nodeRegistration": {"name": node.name(), "criSocket": config::CRI_SOCKET},
        }),
        json!({
            "apiVersion": config::API_VERSION,
            "kind": "ClusterConfiguration",
            "kubernetesVersion": upgrade::version_held(ctx, node),
            "certificatesDir": "@STAGING@",
            "encryptionAlgorithm": "ECDSA-P256",
            "networking": {"serviceSubnet": ctx.cluster.network.service_cidr},
            "apiServer": {"certSANs": api_names},
            "etcd": {"local": {
                "serverCertSANs": kept("/etc/kubernetes/pki/etcd/server.crt"),
                "peerCertSANs": kept("/etc/kubernetes/pki/etcd/peer.crt"),
            }},
        }),
    ]);
    let mut script = Script::new();
    script.set("config", "/run/hullwright/certificates.yaml").feed(config::WRITE, &documents);
    script.text(ASIDE).text(include_str!("issue.sh")).clone()
}
