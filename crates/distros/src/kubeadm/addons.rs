//! CoreDNS and kube-proxy: kubeadm's own, fitted to the CoreDNS that runs and the pools' taints.

use hullwright_planner::coredns::{self, DEPLOYMENT as COREDNS};
use hullwright_planner::policies;
use k8s_openapi::api::apps::v1::Deployment;

use super::config::{self, CLUSTER_INFO, KUBEADM_CONFIG, KUBELET_CONFIG};
use super::kube_proxy::{self, CONFIG as PROXY_CONFIG, DAEMON_SET as PROXY};
use super::security::serving;
use super::software;
use crate::prelude::*;

const STAGE: Stage = Stage::Joins;
const COREFILE: &str = "/api/v1/namespaces/kube-system/configmaps/coredns";
const DNS: &str = "/api/v1/namespaces/kube-system/services/kube-dns";
pub const OBJECTS: [&str; 11] = [
    COREDNS,
    COREFILE,
    DNS,
    PROXY,
    PROXY_CONFIG,
    KUBEADM_CONFIG,
    KUBELET_CONFIG,
    CLUSTER_INFO,
    serving::NAMES,
    policies::ENFORCER,
    policies::WARNING,
];

const ADDONS: [(&str, &[&str]); 2] =
    [("kube-proxy", &[PROXY, PROXY_CONFIG]), ("coredns", &[COREDNS, COREFILE, DNS])];

fn target(name: &str) -> Target {
    Target::new("addon", name)
}

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    let leader = ctx.leader();
    let Some(api) = ctx.api.filter(|_| leader.stays()) else {
        if ctx.starts_empty() {
            plan.foresee(Verb::Create, target("kube-proxy"), "routes Services");
            plan.foresee(Verb::Create, target("coredns"), "names Services");
        }
        return Ok(());
    };
    if !leader.selected {
        return Ok(());
    }
    let mut installed = Vec::new();
    for (name, objects) in ADDONS {
        if !objects.iter().all(|path| api.objects.contains_key(*path)) {
            plan.foresee(Verb::Create, target(name), "it is missing");
            let mut script = Script::new();
            // A control plane that joined has none, and an upgrade leaves it behind.
            if let Some(node) = Node::of(leader) {
                script.put(config::INIT, 0o644, &config::init(ctx.cluster, node));
            }
            script.run(["kubeadm", "init", "phase", "addon", name, "--config", config::INIT]);
            let mut steps = plan.chain_for([target(name)], STAGE, &installed);
            steps.on(leader.name()).job(format!("install {name}"), Job::InstallAddon, script);
            installed = steps.end();
        }
    }
    enable_for_upgrades(plan, api)?;
    kube_proxy::plan(ctx, plan, api, STAGE)?;
    kube_proxy::catch_up(ctx, plan, api, STAGE);
    if !api.objects.contains_key(COREDNS) || !api.objects.contains_key(COREFILE) {
        return Ok(());
    }
    // These run with the joins, before a node is Ready and CoreDNS can start.
    if let Some(fitted) = fitted_corefile(ctx, api) {
        plan.explain(target("coredns"), "its Corefile has lines that this CoreDNS rejects");
        let patch = Op::patch(COREFILE, json!({"data": {"Corefile": fitted}}));
        let mut steps = plan.chain_for([target("coredns")], STAGE, &[]);
        steps.on(leader.name()).step("fit the Corefile to CoreDNS", patch);
    }
    coredns::tolerate_taints(ctx, plan, STAGE);
    Ok(())
}

/// A rebuild by 0.1.0 has stored both as disabled, so that `kubeadm upgrade` would pass them by.
fn enable_for_upgrades(plan: &mut PlanBuilder, api: &ApiFacts) -> Result<()> {
    const KEY: &str = "ClusterConfiguration";
    let Some((text, mut stored)) = config::stored(api, KUBEADM_CONFIG, KEY).zip(config::of(api))
    else {
        return Ok(());
    };
    if stored["proxy"]["disabled"] != true && stored["dns"]["disabled"] != true {
        return Ok(());
    }
    document::merge(&mut stored, &json!({"proxy": {"disabled": null}, "dns": {"disabled": null}}));
    plan.explain(target("kube-proxy"), "kubeadm has it as disabled, and would not upgrade it");
    let patch = json!({"data": {KEY: document::write_like(&stored, &text)?}});
    let mut steps = plan.chain_for([target("kube-proxy")], Stage::Hosts, &[]);
    steps.step("have kubeadm upgrade its add-ons", Op::patch(KUBEADM_CONFIG, patch));
    Ok(())
}

/// kubeadm's `cache` block has `disable` lines, which CoreDNS knows from 1.9.4.
fn fitted_corefile(ctx: &PlanContext, api: &ApiFacts) -> Option<String> {
    let corefile = config::stored(api, COREFILE, "Corefile")?;
    let pod = api.get::<Deployment>(COREDNS).ok()??.spec?.template.spec?;
    let image = pod.containers.first()?.image.as_deref()?;
    let version = software::coredns_version(ctx, image).or(image.rsplit(':').next())?;
    let numbers = version.trim_start_matches('v').split('.');
    let version: Vec<u32> = numbers.map(str::parse).try_collect().ok()?;
    let is_known = |line: &&str| {
        !matches!(line.split_whitespace().next_tuple(), Some(("disable", "success" | "denial")))
    };
    let fitted: String = corefile.split_inclusive('\n').filter(is_known).collect();
    (version < vec![1, 9, 4] && fitted != corefile).then_some(fitted)
}
