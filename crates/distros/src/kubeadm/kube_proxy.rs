//! kube-proxy's mode, and the addresses on which NodePorts answer.

use hullwright_model::{NodePortAddresses, ProxyMode};
use hullwright_planner::firewall;

use super::config;
use crate::prelude::*;

pub const DAEMON_SET: &str = "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy";
pub const CONFIG: &str = "/api/v1/namespaces/kube-system/configmaps/kube-proxy";
const KEY: &str = "config.conf";
/// Goes on the ConfigMap with each edit and then on the pods, so that a run that is killed between
/// the two is finished.
const EDIT: &str = "hullwright/config";

/// What a new kube-proxy starts with.
pub fn configuration(cluster: &Cluster, host: &HostFacts) -> Value {
    // Before 1.37 the nft in upstream's image crashes on a set that a newer nft has written, and
    // any program on any host may write one at any time.
    let usual = match cluster.software.source {
        Source::Assembled => ProxyMode::Nftables,
        _ => ProxyMode::Iptables,
    };
    let mut settings = json!({
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration",
    });
    set_mode(&mut settings, cluster.network.proxy_mode.unwrap_or(usual));
    let addresses = cluster.network.node_port_addresses.as_ref();
    settings["nodePortAddresses"] = addresses.unwrap_or(&NodePortAddresses::Primary).words().into();
    if host.in_container() {
        // The size of the table is the host's to set.
        settings["conntrack"] = json!({"maxPerCore": 0});
    }
    settings
}

fn set_mode(settings: &mut Value, mode: ProxyMode) {
    settings["mode"] = json!(mode);
    if mode == ProxyMode::Iptables {
        // For those it would turn on route_localnet, which lets neighbours send to the loopback.
        settings["iptables"]["localhostNodePorts"] = false.into();
    }
}

/// Refuses to serve NodePorts on further addresses of a host whose firewall would not guard them.
pub fn check(ctx: &PlanContext) -> Result<()> {
    let cluster = ctx.cluster;
    let widens = matches!(cluster.network.node_port_addresses, Some(NodePortAddresses::Within(_)));
    // With upstream's packages, nft is installed before kube-proxy starts.
    let is_at_risk = widens && cluster.software.source != Source::Upstream;
    let is_exposed = |node: &Node| is_at_risk && firewall::lacks_nft(cluster, node.host);
    let Some(node) = Node::all(ctx).find(is_exposed) else { return Ok(()) };
    let why = format!("{} lacks nft, so its firewall cannot close the NodePorts", node.name());
    Err(Error::refused(why).hint("install the system's nftables package there"))
}

/// Brings the kube-proxy that runs to what the file says. What that leaves open stays as it is.
pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder, api: &ApiFacts, stage: Stage) -> Result<()> {
    let (Some(map), Some(set)) = (api.objects.get(CONFIG), api.objects.get(DAEMON_SET)) else {
        return Ok(());
    };
    let Some(text) = config::stored(api, CONFIG, KEY) else { return Ok(()) };
    let Some(found) = document::read(&text).ok().filter(Value::is_object) else { return Ok(()) };
    let wanted = fitted(ctx.cluster, &found);
    let edited = (wanted != found).then(|| document::write_like(&wanted, &text)).transpose()?;
    let (edit, reason) = match (&edited, edit_of(map)) {
        (Some(edited), _) => (sha256(edited), describe(&wanted)),
        (None, Some(edit)) if edit_of(&set["spec"]["template"]) != Some(edit) => {
            (edit.into(), "its pods have yet to read its settings".into())
        }
        (None, _) => return Ok(()),
    };
    let (target, mark) = (Target::new("addon", "kube-proxy"), json!({"annotations": {EDIT: edit}}));
    plan.foresee(Verb::Restart, target.clone(), reason);
    let mut steps = plan.chain_for([target], stage, &[]);
    steps.on(ctx.leader().name());
    if let Some(edited) = edited {
        let patch = json!({"metadata": mark, "data": {KEY: edited}});
        steps.step("change kube-proxy's settings", Op::patch(CONFIG, patch));
    }
    let patch = json!({"spec": {"template": {"metadata": mark}}});
    steps.step("restart kube-proxy", Op::patch(DAEMON_SET, patch));
    Ok(())
}

/// Moves on one that an upgrade has left behind, as a new node would lack its image.
pub fn catch_up(ctx: &PlanContext, plan: &mut PlanBuilder, api: &ApiFacts, stage: Stage) {
    let wanted =
        config::version(api).filter(|it| Some(*it) == Version::parse(&ctx.cluster.version));
    let Some((set, wanted)) = api.objects.get(DAEMON_SET).zip(wanted) else { return };
    // The patch must repeat them whole.
    let mut containers = set["spec"]["template"]["spec"]["containers"].clone();
    let Some((name, tag)) = containers[0]["image"].as_str().and_then(|it| it.rsplit_once(':'))
    else {
        return;
    };
    let Some(found) = Version::parse(tag).filter(|found| *found < wanted) else { return };
    containers[0]["image"] = format!("{name}:v{wanted}").into();
    let target = Target::new("addon", "kube-proxy");
    plan.foresee(Verb::Restart, target.clone(), format!("{found} becomes {wanted}"));
    let patch = json!({"spec": {"template": {"spec": {"containers": containers}}}});
    plan.chain_for([target], stage, &[]).step("upgrade kube-proxy", Op::patch(DAEMON_SET, patch));
}

fn edit_of(object: &Value) -> Option<&str> {
    object["metadata"]["annotations"][EDIT].as_str()
}

fn fitted(cluster: &Cluster, found: &Value) -> Value {
    let (mut wanted, mut addresses) = (found.clone(), cluster.network.node_port_addresses.clone());
    if let Some(mode) = cluster.network.proxy_mode.filter(|mode| found["mode"] != json!(mode)) {
        set_mode(&mut wanted, mode);
        // Each mode has its own default, and a change of mode must neither open nor close an address.
        if items(&found["nodePortAddresses"]).is_empty() {
            addresses.get_or_insert(match found["mode"] == json!(ProxyMode::Nftables) {
                true => NodePortAddresses::Primary,
                false => NodePortAddresses::all(),
            });
        }
    }
    if let Some(addresses) = addresses {
        wanted["nodePortAddresses"] = addresses.words().into();
    }
    wanted
}

fn describe(settings: &Value) -> String {
    let mode = settings["mode"].as_str().filter(|mode| !mode.is_empty()).unwrap_or("iptables");
    let addresses = items(&settings["nodePortAddresses"]).iter().filter_map(Value::as_str);
    format!("it is to use {mode}, with NodePorts on {}", addresses.format(", "))
}

pub fn problem(api: &ApiFacts) -> Option<String> {
    let (ready, wanted) = api.readiness(DAEMON_SET).unwrap_or_default();
    if ready < wanted.max(1) {
        return Some(format!("kube-proxy is ready on {ready} of {wanted} nodes"));
    }
    let set = api.objects.get(DAEMON_SET)?;
    edit_of(&set["spec"]["template"])?;
    let is_seen = set["status"]["observedGeneration"] == set["metadata"]["generation"];
    let updated = set["status"]["updatedNumberScheduled"].as_i64().filter(|_| is_seen).unwrap_or(0);
    (updated < wanted.into())
        .then(|| format!("kube-proxy has its new settings on {updated} of {wanted} nodes"))
}
