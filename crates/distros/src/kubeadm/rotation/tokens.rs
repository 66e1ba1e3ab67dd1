//! The key that signs service accounts' tokens: all accept the new one, all sign with it, every
//! token is made again, and the old one goes. A control plane's `sa.pub` lists the one that signs first.

use hullwright_planner::Key;

use super::{Next, Pair, STAGE, functions, on_kubelets};
use crate::prelude::*;

pub const PUBLIC: &str = "/etc/kubernetes/pki/sa.pub";

pub const NEXT: Next = Next {
    key: Key::ServiceAccount,
    word: "service-account-key",
    phase: "sa",
    files: ["/var/lib/hullwright/next-sa/sa.pub", "/var/lib/hullwright/next-sa/sa.key"],
    announce,
    phases,
};

fn announce(plan: &mut PlanBuilder, nodes: &[Node]) {
    for node in nodes {
        let reason = match node.is_control_plane() {
            true => "its servers restart for each phase",
            false => "its kubelet restarts, to give the pods new tokens",
        };
        plan.foresee(Verb::Restart, node.name(), reason);
    }
}

fn phases(ctx: &PlanContext, plan: &mut PlanBuilder, nodes: &[Node], pair: Pair) -> Vec<StepId> {
    let (new, turn) = (pair.public, &mut Vec::new());
    let others = |node: Node| node.host.section(PUBLIC).replace(new, "");
    let accept = |pem: &str| Script::new().run(["replace", PUBLIC, "600", pem]).clone();
    let servers = || nodes.iter().filter(|node| node.is_control_plane());

    // A sole server has no other that must know the key before it signs.
    let due =
        servers().filter(|node| servers().count() > 1 && !node.host.section(PUBLIC).contains(new));
    NEXT.on_control_planes((plan, turn), ("accept both keys", pair), due, |node| {
        accept(&(others(node) + new))
    });
    let due = servers().filter(|node| !node.host.section(PUBLIC).starts_with(new));
    NEXT.on_control_planes((plan, turn), ("sign with the new key", pair), due, |node| {
        let mut script = accept(&(others(node) + new));
        script
            .text(r#"replace "$pki/sa.key" 600 "$private""#)
            .append(&accept(&format!("{new}{}", others(node))));
        script
    });
    if !servers().any(|node| node.host.section(PUBLIC) == new) {
        on_kubelets(
            (plan, turn),
            "renew the pods' tokens",
            nodes.iter(),
            &Script::of(include_str!("pod_tokens.sh")),
        );
        let script = functions().text(include_str!("stored_tokens.sh")).clone();
        let mut steps = plan.chain_for([NEXT.target()], STAGE, turn);
        *turn = steps
            .on(ctx.leader().name())
            .job("let clients read their new tokens", Job::NextKey, script)
            .end();
    }
    let due = servers().filter(|node| node.host.section(PUBLIC) != new);
    NEXT.on_control_planes((plan, turn), ("drop the old key", pair), due, |_| accept(new));
    turn.clone()
}
