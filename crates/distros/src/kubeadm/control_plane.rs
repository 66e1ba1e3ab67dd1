//! Starts the control plane, or repairs it around the etcd data and the CAs that are left.

use hullwright_planner::health::host::{has_ready_api, printed_by};

use super::config::{self, CLUSTER_INFO, INIT, KUBEADM_CONFIG, KUBELET_CONFIG};
use super::host::{KEEP_PKI, KEPT_PKI, clear_emptied};
use super::security::{self, encryption};
use super::{ASIDE, KubeadmHost, ca, certificates, membership, readdress};
use crate::prelude::*;

const STAGE: Stage = Stage::Hosts;
pub const LINK_KUBECONFIG: &str = "[ -e /root/.kube ] || { mkdir -m 700 /root/.kube && ln -s /etc/kubernetes/admin.conf /root/.kube/config; }";

pub fn is_registered(node: Node) -> bool {
    node.object.is_some_and(|it| it.label("node-role.kubernetes.io/control-plane").is_some())
}

/// For a control plane that need not join another. `turn` holds the steps after which it may
/// restart, and is left with those after which the next may.
pub fn plan(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    node: Node,
    prepared: Vec<StepId>,
    turn: &mut Vec<StepId>,
) -> Result<()> {
    let (name, host) = (node.name(), node.host);
    let mut in_turn = [&prepared[..], turn].concat();
    let mut restarted = ca::repair(plan, node, &in_turn)?;
    in_turn.extend(restarted);
    if host.can_issue() {
        let moved = readdress::plan(ctx, plan, node, &in_turn);
        let after = moved.map_or(in_turn, |step| vec![step]);
        restarted = certificates::plan(ctx, plan, node, &after).or(moved).or(restarted);
    }
    let after = restarted.map_or(prepared, |step| vec![step]);
    if let Some(reason) = why_init(ctx, node) {
        init(ctx, plan, node, &reason, &after);
        return Ok(());
    }
    if ca::needs_copy(host) {
        plan.explain(name, "the spare copy of its CA is missing or out of date");
        let keep = Script::new().set("kept", KEPT_PKI).text(KEEP_PKI).clone();
        plan.step(STAGE, name, "keep a copy of the CA", Op::job(Job::KeepCa, keep), &after);
    }

    let is_ready = || host.etcd_serves() && has_ready_api(printed_by(host));
    let (verb, reason) = match &ctx.observed.api {
        // It is only our read that has failed, and nothing is restarted for that.
        Err(why) if restarted.is_none() && is_ready() => (
            Verb::Update,
            format!("its API server is ready, but could not be read ({why}); it is waited for"),
        ),
        Err(why) => (Verb::Restart, format!("the API does not answer ({why})")),
        Ok(_) if !ctx.is_leader(&node) && !host.etcd_serves() => {
            (Verb::Restart, "its etcd does not serve".into())
        }
        Ok(_) if restarted.is_none() => return Ok(()),
        // Only with the API up do they take turns: otherwise none could come up without the others.
        Ok(_) => {
            *turn = plan.chain(STAGE, name, &after).await_api().end();
            return membership::check_downtime(ctx.observed, name);
        }
    };
    plan.foresee(verb, name, reason);
    let mut steps = plan.chain(STAGE, name, &after);
    if verb == Verb::Restart && after.is_empty() {
        // This ends the kubelet's back-off from a static pod that has been crashing.
        let restart = Script::of("systemctl restart kubelet");
        steps.job("restart the kubelet", Job::RestartKubelet, restart);
    }
    steps.await_api();
    Ok(())
}

fn init(ctx: &PlanContext, plan: &mut PlanBuilder, node: Node, why: &str, after: &[StepId]) {
    let (name, host) = (node.name(), node.host);
    let job = if host.has_etcd_data() && ca::of(host).is_none() {
        let reason =
            "its CA is lost, so every kubeconfig and token stops working; etcd's data is kept";
        plan.membership(Verb::Replace, name, reason);
        Job::Reinit(Losses::ca())
    } else if !ctx.has_data {
        plan.membership(Verb::Update, name, "its control plane has not been started");
        Job::Init
    } else if host.has_etcd_data() {
        plan.explain(name, format!("{why}; it is rebuilt around its etcd data and CA"));
        Job::Rebuild
    } else {
        plan.membership(Verb::Replace, name, "etcd's data is gone, so the cluster starts empty");
        Job::Reinit(Losses::datastore())
    };
    let script = init_script(ctx, node);
    let started = plan.chain(STAGE, name, after).job("kubeadm init", job, script).end();
    let record = Op::SaveRecord(ctx.next_record(true).into());
    plan.step(STAGE, Step::CLUSTER, "note the control plane in the record", record, &started);
    // A new server has just taken kubeadm's own writes; one with old data may still be reading it.
    if host.has_kubernetes() {
        plan.chain(STAGE, name, &started).await_api();
    }
}

fn init_script(ctx: &PlanContext, node: Node) -> Script {
    let (cluster, host, keys) = (ctx.cluster, node.host, encryption::before_kubeadm(ctx, node));
    let mut setup = Setup::new(host);
    setup.script.set("kept", KEPT_PKI);
    setup.file(INIT, &config::init_with(cluster, node, !keys.is_empty()));
    setup.file(config::COREDNS_PATCH, &config::coredns_patch(cluster));
    let mut script = setup.script;
    script.set("config", INIT).append(&clear_emptied(node));
    if host.has_kubernetes() || !host.kept_ca().is_empty() {
        script.text(ASIDE).text(include_str!("salvage.sh"));
    }
    script.append(&keys);
    // The tokens' key is made apart, so that it is RSA, which some who federate with it insist on.
    let make_key = ["kubeadm", "init", "phase", "certs", "sa", "--kubernetes-version"];
    script.run(chain!(make_key, [cluster.version.as_str()]));
    // The CAs are copied before etcd holds anything that needs them.
    script.text(r#"kubeadm init phase certs all --config "$config""#).text(KEEP_PKI);
    // Preflight takes what is left for another cluster; the add-ons are judged once the API is up.
    let preflight = if host.has_kubernetes() { "preflight," } else { "" };
    let skipped =
        format!("{preflight}certs,upload-config/kubeadm,bootstrap-token,addon,show-join-command");
    script.run(["kubeadm", "init", "--config", INIT, "--skip-phases", &skipped]);
    // One that skips the add-ons would store them as disabled, and no upgrade would move them.
    script.text(r#"kubeadm init phase upload-config kubeadm --config "$config""#);
    // One kubeadm would have to wait for its own limit of five calls a second.
    script.text(r#"kubeadm init phase bootstrap-token --skip-token-print --config "$config""#);
    if !host.has_kubernetes() {
        script.text(r#"kubeadm init phase addon all --config "$config""#);
    }
    if host.has_etcd_data() && ca::of(host).is_none() {
        script.text(include_str!("trust_new_ca.sh"));
    }
    script.text(LINK_KUBECONFIG).append(&security::close_files(cluster)).clone()
}

/// Why `kubeadm init` must run, if it must.
fn why_init(ctx: &PlanContext, node: Node) -> Option<String> {
    match node.host.missing_control_plane_files()[..] {
        [] => {}
        [only] => return Some(format!("{only} is missing")),
        [first, ref rest @ ..] => {
            return Some(format!("{first} and {} more files are missing", rest.len()));
        }
    }
    if !node.host.has_etcd_data() {
        return Some("etcd has no data".into());
    }
    if !ctx.has_data {
        return Some("its start was interrupted".into());
    }
    let api = ctx.api.filter(|_| ctx.is_leader(&node))?;
    if !is_registered(node) {
        return Some("it is not registered as a control plane".into());
    }
    let for_joining = [KUBEADM_CONFIG, KUBELET_CONFIG, CLUSTER_INFO];
    let missing = for_joining.into_iter().find(|path| !api.objects.contains_key(*path))?;
    Some(format!("the {} ConfigMap is missing", missing.rsplit('/').next()?))
}
