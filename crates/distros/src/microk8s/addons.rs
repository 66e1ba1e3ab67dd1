//! MicroK8s's add-ons. A ConfigMap notes which are ours and with what arguments, so that those
//! of others are never disabled.

use std::collections::BTreeMap;

use hullwright_model::software::remote;
use hullwright_model::{Addon, Proxy};
use hullwright_planner::coredns;
use k8s_openapi::api::core::v1::ConfigMap;

use super::{Microk8sHost, USUAL_SERVICES, forwarders, launch, waiting_script};
use crate::prelude::*;

pub const NOTE: &str = "/api/v1/namespaces/kube-system/configmaps/hullwright-addons";
/// Has the probe ask `microk8s status`.
const ASK_FOR_STATUS: &str = "/etc/hullwright/microk8s-addons";
const STAGE: Stage = Stage::Addons;

fn stock_dns() -> Addon {
    Addon { name: "dns".into(), args: Vec::new() }
}

/// RBAC is only a flag, which the settings keep, and Helm is a program that is always there.
fn is_switched(name: &str) -> bool {
    !matches!(name, "rbac" | "helm" | "helm3")
}

fn wanted(cluster: &Cluster) -> Vec<Addon> {
    let mut wanted = cluster.addons.clone();
    wanted.retain(|addon| is_switched(addon.short_name()));
    if cluster.adopted.is_none() && !wanted.iter().any(|addon| addon.short_name() == "dns") {
        wanted.push(stock_dns());
    }
    wanted.sort_by_key(|addon| addon.short_name() != "dns");
    wanted
}

pub fn wants_rbac(cluster: &Cluster) -> bool {
    cluster.adopted.is_none() || cluster.addons.iter().any(|addon| addon.short_name() == "rbac")
}

/// DNS, unless the file gives it upstream servers, which only the note would remember.
pub fn plain_dns(cluster: &Cluster) -> Option<Addon> {
    wanted(cluster).into_iter().find(|addon| addon.short_name() == "dns" && addon.args.is_empty())
}

/// With a range of the user's own, DNS would take any address in it, and restart every kubelet.
pub fn arguments(cluster: &Cluster, addon: &Addon) -> Vec<String> {
    if addon.short_name() != "dns" || cluster.network.service_cidr.to_string() == USUAL_SERVICES {
        return addon.args.clone();
    }
    let upstream = addon.args.first().map_or("/etc/resolv.conf", String::as_str);
    vec![upstream.into(), launch::dns_address(cluster).to_string()]
}

pub fn have_status_asked(setup: &mut Setup, cluster: &Cluster, node: Node) {
    if node.is_control_plane() && wanted(cluster).iter().any(|it| it.short_name() != "dns") {
        setup.file(ASK_FOR_STATUS, "The cluster file lists add-ons.\n");
    } else {
        setup.withdraw(ASK_FOR_STATUS);
    }
}

fn target(addon: &Addon) -> Target {
    Target::new("addon", addon.short_name())
}

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    let (wanted, leader) = (wanted(ctx.cluster), ctx.leader());
    if ctx.starts_empty() {
        for addon in &wanted {
            plan.foresee(Verb::Create, target(addon), "an add-on of MicroK8s");
        }
        let is_tainted = |pool: &Pool| pool.count == 0 || !ctx.cluster.taints_of(pool).is_empty();
        if ctx.cluster.pools.iter().all(is_tainted) {
            let reason = "every pool is tainted, so it may need tolerations";
            plan.foresee(Verb::Update, Target::new("addon", "coredns"), reason);
        }
        return Ok(());
    }
    let Some((api, host)) = ctx.api.zip(leader.host).filter(|_| leader.selected) else {
        return Ok(());
    };
    let entries = api.get::<ConfigMap>(NOTE)?.and_then(|note| note.data).unwrap_or_default();
    let read = |(name, text): (_, String)| Some((name, serde_json::from_str(&text).ok()?));
    let mut noted: BTreeMap<_, Addon> = entries.into_iter().filter_map(read).collect();
    noted.retain(|_, addon| is_switched(addon.short_name()));
    let mut addons =
        Addons { ctx, plan, noted: noted.clone(), proxy: proxy(ctx), after: Vec::new() };
    for old in noted.values() {
        if !wanted.iter().any(|addon| addon.short_name() == old.short_name()) {
            addons.disable(old, Verb::Remove, "it is no longer in the file");
        }
    }
    for addon in &wanted {
        let (name, old) = (addon.short_name(), addons.noted.get(addon.short_name()).cloned());
        let (old, is_off) = match name {
            "dns" => (old.or(Some(stock_dns())), !api.objects.contains_key(coredns::DEPLOYMENT)),
            _ => (old, host.state("disabled").contains(&name)),
        };
        match old {
            None if !is_off && host.state("disabled").next().is_some() => addons.enable(
                addon,
                "nothing is installed, as MicroK8s shows it as enabled; a workload of yours with a like name can cause that",
            ),
            None => addons.enable(addon, "an add-on of MicroK8s"),
            Some(_) if is_off => addons.enable(addon, "it is not enabled"),
            Some(old) if name == "dns" && only_first_differs(&old.args, &addon.args) => {
                addons.forward(addon, forwarders::patch(api, addon.args.first())?);
            }
            // `enable` does nothing to one that is on.
            Some(old) if old.args != addon.args => {
                addons.disable(&old, Verb::Replace, "its arguments change, so it is enabled again");
                addons.enable(addon, "");
            }
            Some(_) => {}
        }
    }
    if ctx.cluster.adopted.is_none() {
        coredns::tolerate_taints(ctx, plan, STAGE);
    }
    Ok(())
}

fn only_first_differs(old: &[String], new: &[String]) -> bool {
    old.first() != new.first() && old.iter().skip(1).eq(new.iter().skip(1))
}

/// Some add-ons also call the other nodes' agents. A secret that cannot be read holds up no plan.
fn proxy(ctx: &PlanContext) -> Option<Proxy> {
    let mut proxy = ctx.cluster.proxy().ok()??;
    proxy
        .exceptions
        .extend(ctx.nodes.iter().filter_map(|it| Some(it.machine?.address.to_string())));
    Some(proxy)
}

/// Switches one add-on at a time, as MicroK8s wants, and updates the note after each.
struct Addons<'a> {
    ctx: &'a PlanContext<'a>,
    plan: &'a mut PlanBuilder,
    noted: BTreeMap<String, Addon>,
    /// Some download a chart.
    proxy: Option<Proxy>,
    after: Vec<StepId>,
}

impl Addons<'_> {
    fn enable(&mut self, addon: &Addon, reason: &str) {
        if !self.plan.has_change(&target(addon)) {
            self.plan.foresee(Verb::Create, target(addon), reason);
        }
        self.noted.insert(addon.short_name().into(), addon.clone());
        self.switch(Job::InstallAddon, "enable", addon, arguments(self.ctx.cluster, addon));
    }

    fn forward(&mut self, dns: &Addon, patch: Op) {
        self.plan.foresee(Verb::Update, target(dns), "its servers change; nothing restarts");
        self.noted.insert(dns.short_name().into(), dns.clone());
        self.run_and_note(dns, "change CoreDNS's servers".into(), patch);
    }

    fn disable(&mut self, addon: &Addon, verb: Verb, reason: &str) {
        let losses = self.ctx.lost_with_addon(addon.short_name());
        let warning = match addon.short_name() {
            "dns" => "; MicroK8s restarts Kubernetes on every node for that",
            _ if losses.is_empty() => "",
            "ingress" => {
                "; the namespace ingress goes with it, and since 1.35 every Gateway, HTTPRoute and IngressRoute"
            }
            _ => "; what it has stored may go with it",
        };
        self.plan.foresee(verb, target(addon), format!("{reason}{warning}"));
        self.noted.remove(addon.short_name());
        self.switch(Job::DisableAddon(losses), "disable", addon, Vec::new());
    }

    fn switch(&mut self, job: Job, verb: &str, addon: &Addon, arguments: Vec<String>) {
        let mut script = waiting_script();
        if self.proxy.is_some() {
            remote::begin(&mut script, self.proxy.as_ref());
        }
        script.set("verb", verb).set("name", &addon.name);
        script.run(chain!(["set".into(), "--".into()], arguments));
        script.text(include_str!("switch_addon.sh"));
        self.run_and_note(addon, format!("{verb} {}", addon.short_name()), Op::job(job, script));
    }

    fn run_and_note(&mut self, addon: &Addon, title: String, op: Op) {
        let entries = self.noted.iter().map(|(name, addon)| (name, json!(addon).to_string()));
        let note = json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "hullwright-addons", "namespace": "kube-system"},
            "data": BTreeMap::from_iter(entries),
        });
        let mut steps = self.plan.chain_for([target(addon)], STAGE, &self.after);
        steps.on(self.ctx.leader().name()).step(title, op);
        self.after = steps.step("note the add-ons", Op::put(NOTE, note)).end();
    }
}
