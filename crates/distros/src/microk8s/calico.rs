//! Moves Calico to the release that an upgraded snap brings, which MicroK8s never does by itself.

use super::{Microk8sHost, script};
use crate::prelude::*;

/// Defines `newer_calico`, for the probe and for the move.
pub const NEWER: &str = include_str!("newer_calico.sh");
/// For pulling an image and starting it.
const SECONDS_A_NODE: usize = 120;

fn target() -> Target {
    Target::new("addon", "calico")
}

/// Only the new snap can tell, so an upgrade asks for it beforehand.
pub fn announce(ctx: &PlanContext, plan: &mut PlanBuilder) {
    if ctx.cluster.adopted.is_none() {
        plan.foresee(
            Verb::Restart,
            target(),
            "one node at a time, if the new snap has a newer one",
        );
    }
}

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) {
    let is_newer = ctx.leader().host.is_some_and(|host| host.has("calico"));
    // A node that is down would hold the rollout up.
    let is_all_there = ctx.nodes.iter().all(|node| node.selected && node.host.is_some());
    if !is_newer || !is_all_there || ctx.cluster.adopted.is_some() {
        return;
    }
    if !plan.has_change(&target()) {
        plan.foresee(Verb::Restart, target(), "one node at a time, as the snap has a newer one");
    }
    let mut script = script();
    script.set("seconds", &(SECONDS_A_NODE * (ctx.nodes.len() + 1)).to_string());
    script.text(NEWER).text(include_str!("move_calico.sh"));
    let mut steps = plan.chain_for([target()], Stage::Addons, &[]);
    steps.on(ctx.leader().name()).job("move to the snap's Calico", Job::InstallAddon, script);
}
