//! The cluster's CA: all trust the new one, all get certificates from it, and the old one goes.
//! A node's `ca.crt` lists the one that signs first.

use hullwright_planner::Key;

use super::{Next, Pair, STAGE, functions, on_kubelets};
use crate::kubeadm::host::CA;
use crate::kubeadm::security::serving;
use crate::kubeadm::{KubeadmHost, certificates};
use crate::prelude::*;

/// What the controller manager signs with while `ca.crt` holds two.
pub const SIGNER: &str = "/etc/kubernetes/pki/hullwright-signer.crt";
const END: &str = "-----END CERTIFICATE-----";

pub const NEXT: Next = Next {
    key: Key::Ca,
    word: "ca",
    phase: "ca",
    files: ["/var/lib/hullwright/next-ca/ca.crt", "/var/lib/hullwright/next-ca/ca.key"],
    announce,
    phases,
};

fn workloads() -> Target {
    Target::new("workloads", "all")
}

pub fn check(ctx: &PlanContext) -> Result<()> {
    if ctx.cluster.adopted.is_some() {
        return Err(Error::refused(
            "an adopted cluster is known by its CA, so hullwright does not replace that",
        )
        .hint("rotate it by hand, and write the new one's `caFingerprint` in the file"));
    }
    let mut names = ctx.api.iter().flat_map(|api| api.nodes.keys());
    match names.find(|name| !ctx.node(name).is_some_and(|it| it.stays() && it.host.is_some())) {
        Some(name) => Err(Error::refused(format!(
            "the Node {name} is not one that hullwright can reach, and would be cut off"
        ))
        .hint("bring it back, or remove it")),
        None => Ok(()),
    }
}

fn announce(plan: &mut PlanBuilder, nodes: &[Node]) {
    for node in nodes {
        let what = if node.is_control_plane() {
            "its servers and kubelet restart"
        } else {
            "its kubelet restarts"
        };
        plan.foresee(Verb::Restart, node.name(), format!("{what} for each phase"));
    }
    let reason = "each Deployment, StatefulSet and DaemonSet that may use the API is rolled out again, to trust the new CA";
    plan.foresee(Verb::Restart, workloads(), reason);
}

/// The certificates in a file, each as PEM.
fn listed(pem: &str) -> Vec<String> {
    let blocks = pem.split_inclusive(END).filter(|block| block.ends_with(END));
    blocks.map(|block| format!("{}\n", block.trim())).collect()
}

fn phases(ctx: &PlanContext, plan: &mut PlanBuilder, nodes: &[Node], pair: Pair) -> Vec<StepId> {
    let (new, turn) = (listed(pair.public).concat(), &mut Vec::new());
    let trusted = |node: &Node| listed(node.host.ca());
    let old = nodes.iter().flat_map(trusted).filter(|it| *it != new).unique().join("");
    let workers = || nodes.iter().filter(|node| !node.is_control_plane());
    let trust = |pem: &str| Script::new().run(["trust", pem]).clone();
    let on_worker = |pem: &str| trust(pem).text("systemctl restart kubelet").clone();

    let (both, lacks_it) = (format!("{old}{new}"), |node: &&Node| !trusted(node).contains(&new));
    let title = "trust both CAs";
    NEXT.on_control_planes((plan, turn), (title, pair), nodes.iter().filter(lacks_it), |node| {
        let signer = trusted(&node).into_iter().next().unwrap_or_default();
        let mut script = Script::new();
        script
            .run(["replace", SIGNER, "644", &signer])
            .run(["sign_with", SIGNER])
            .append(&trust(&both));
        script
    });
    on_kubelets((plan, turn), title, workers().filter(lacks_it), &on_worker(&both));
    if !nodes.iter().any(|node| trusted(node).first() == Some(&new)) {
        let with_new = |text| Script::new().set("new", new.trim()).text(text).clone();
        let script = functions().append(&with_new(include_str!("await_published.sh"))).clone();
        let mut steps = plan.chain_for([NEXT.target()], STAGE, turn);
        *turn = steps.on(ctx.leader().name()).job("publish both CAs", Job::NextKey, script).end();
        // Before the rollout, whose pods could otherwise start with a kubelet's stale copy.
        let script = with_new(include_str!("pod_cas.sh"));
        on_kubelets((plan, turn), "give the pods both CAs", nodes.iter(), &script);
        let restart = Op::RestartWorkloads(new.clone());
        *turn = plan
            .chain_for([workloads()], STAGE, turn)
            .step("roll the workloads out", restart)
            .end();
    }

    let is_done = |node: &Node| trusted(node) == [new.clone()];
    let signs = |node: &Node| is_done(node) || listed(node.host.section(SIGNER)) == [new.clone()];
    let due = nodes.iter().filter(|node| !signs(node));
    NEXT.on_control_planes((plan, turn), ("sign with the new CA", pair), due, |node| {
        let mut script = certificates::issuer(ctx, node, None);
        script
            .set("both", &format!("{new}{old}"))
            .set("signer", SIGNER)
            .text(include_str!("sign.sh"));
        script
    });
    if !nodes.iter().any(is_done) {
        let enrol = Script::of(include_str!("enrol.sh"));
        on_kubelets((plan, turn), "get new certificates", nodes.iter(), &enrol);
        let served = nodes
            .iter()
            .filter(|it| serving::is_asked_for(it.host))
            .map(|it| it.name())
            .collect_vec();
        if !served.is_empty() {
            let mut steps = plan.chain_for([NEXT.target()], STAGE, turn);
            steps.on(ctx.leader().name()).step("approve them", serving::await_certificates(served));
            *turn = steps.end();
        }
    }

    let title = "drop the old CA";
    on_kubelets((plan, turn), title, workers().filter(|node| !is_done(node)), &on_worker(&new));
    let due = nodes.iter().filter(|node| !is_done(node) || node.host.text(SIGNER).is_some());
    NEXT.on_control_planes((plan, turn), (title, pair), due, |_| {
        trust(&new).run(["sign_with", CA]).run(["rm", "-f", SIGNER]).clone()
    });
    let script = functions().text(include_str!("publish.sh")).clone();
    let mut steps = plan.chain_for([NEXT.target()], STAGE, turn);
    steps.on(ctx.leader().name()).job("publish the new CA alone", Job::NextKey, script).end()
}
