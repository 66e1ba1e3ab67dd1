use crate::rules::prelude::*;

pub static RULE: Rule = Rule::new("node-not-ready", Kind::Symptom, EXPLAIN, check)
    .breaks(&[Part::NodeHealth])
    .follows(&[Part::NodeHealth]);

const EXPLAIN: &str = "\
Cause: A node is NotReady. Possible causes: a machine that is off or cut off, a kubelet or runtime \
    that is down, or no network plugin.
Evidence: The node's status.
Cure: The node's Ready condition tells a silent kubelet from a missing network plugin; for a silent \
    one, look on the node.";

fn check(facts: &Facts) -> Vec<Finding> {
    let finding = |node: &hullwright_facts::cluster::Node| {
        let origin = node.ready.when(|ready| !ready)?;
        Some(
            Finding::on(&node.name, "the node is NotReady")
                .evidence([origin])
                .run(format!("kubectl describe node {}", quote_or(&node.name, "NODE"))),
        )
    };
    let listed = facts.cluster.nodes.values().filter_map(finding);
    listed.chain(crate::rules::health::on_nodes(facts, Aspect::Nodes)).collect()
}
