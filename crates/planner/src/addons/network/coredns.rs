//! The CoreDNS that a distribution has installed.

use hullwright_model::Effect;
use k8s_openapi::api::apps::v1::Deployment;

use crate::prelude::*;
use crate::{ApiFacts, Op, PlanBuilder, PlanContext, Stage, Target};

pub const DEPLOYMENT: &str = "/apis/apps/v1/namespaces/kube-system/deployments/coredns";

pub(crate) fn has_ready_pod(api: &ApiFacts) -> Result<bool> {
    Ok(api.get::<Deployment>(DEPLOYMENT)?.and_then(|it| it.status?.ready_replicas) > Some(0))
}

/// Lets it run on the control planes if every pool would keep it off.
pub fn tolerate_taints(ctx: &PlanContext, plan: &mut PlanBuilder, stage: Stage) {
    let deployment = ctx.api.and_then(|api| api.objects.get(DEPLOYMENT));
    let Some((deployment, pool)) = deployment.zip(ctx.leader().pool) else { return };
    // As JSON, since the patch must repeat them whole.
    let present = items(&deployment["spec"]["template"]["spec"]["tolerations"]);
    let barring = |pool: &Pool| {
        let mut taints = ctx.cluster.taints_of(pool);
        // kubeadm's own toleration for the usual taint leaves its operator out.
        let is_named = |it: &Taint| present.iter().any(|own| own["key"] == it.key);
        taints.retain(|it| pool.taints.contains(it) || !is_named(it));
        taints
    };
    let is_mild = |taint: &Taint| taint.effect == Effect::PreferNoSchedule;
    let admits_it = |pool: &Pool| pool.count > 0 && barring(pool).iter().all(is_mild);
    let mut missing = barring(pool).iter().map(Taint::toleration).collect_vec();
    missing.retain(|toleration| !present.contains(toleration));
    if missing.is_empty() || ctx.cluster.pools.iter().any(admits_it) {
        return;
    }
    let target = Target::new("addon", "coredns");
    let reason = "every pool is tainted, so it must tolerate the control plane's taints";
    plan.explain(target.clone(), reason);
    let pod = json!({"tolerations": ([present, &missing].concat())});
    let patch = Op::patch(DEPLOYMENT, json!({"spec": {"template": {"spec": pod}}}));
    let mut steps = plan.chain_for([target], stage, &[]);
    steps.on(ctx.leader().name()).step("let CoreDNS run here", patch);
}

/// The `topologySpreadConstraints` that keep its pods on two nodes, in a cluster that should have them.
pub fn spreading(cluster: &Cluster) -> Option<Value> {
    let has_room = cluster.pools.iter().map(|pool| pool.count).sum::<u32>() > 1;
    let mut taints = cluster.pools.iter().flat_map(|pool| &pool.taints);
    // A node that is not Ready yet is tainted too, and must count, or the first one would get both.
    let is_barred = taints.any(|taint| taint.effect != Effect::PreferNoSchedule);
    (cluster.safeguards.standard_profile && has_room).then(|| {
        json!([{
            "maxSkew": 1,
            "topologyKey": "kubernetes.io/hostname",
            "whenUnsatisfiable": "DoNotSchedule",
            "nodeTaintsPolicy": if is_barred { "Honor" } else { "Ignore" },
            "labelSelector": {"matchLabels": {"k8s-app": "kube-dns"}},
            "matchLabelKeys": ["pod-template-hash"],
        }])
    })
}

/// After the joins, so that the new pods have nodes to spread over.
pub fn spread(ctx: &PlanContext, plan: &mut PlanBuilder) {
    let deployment = ctx.api.and_then(|api| api.objects.get(DEPLOYMENT));
    let Some((deployment, wanted)) = deployment.zip(spreading(ctx.cluster)) else { return };
    let found = &deployment["spec"]["template"]["spec"]["topologySpreadConstraints"];
    let is_ours = |it: &Value| it["matchLabelKeys"] == wanted[0]["matchLabelKeys"];
    if *found == wanted || !items(found).iter().all(is_ours) || ctx.request.only.is_some() {
        return;
    }
    let target = Target::new("addon", "coredns");
    plan.explain(target.clone(), "its pods are spread over the nodes");
    let pod = json!({"topologySpreadConstraints": wanted});
    let patch = Op::patch(DEPLOYMENT, json!({"spec": {"template": {"spec": pod}}}));
    plan.chain_for([target], Stage::Addons, &[]).step("spread CoreDNS", patch);
}
