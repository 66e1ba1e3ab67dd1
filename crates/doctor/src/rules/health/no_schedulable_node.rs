use crate::rules::prelude::*;

pub static RULE: Rule = Rule::new("no-schedulable-node", Kind::Symptom, EXPLAIN, check)
    .breaks(&[Part::Scheduling])
    .follows(&[Part::Scheduling]);

const EXPLAIN: &str = "\
Cause: No node would take a new pod. Each is cordoned, not Ready, or has a taint that the cluster \
    file does not declare.
Evidence: The Nodes of a live cluster.
Cure: Uncordon a node or remove its taint. Declare a taint that is meant to stay in its pool's \
    `taints`.";

fn check(facts: &Facts) -> Vec<Finding> {
    super::on_cluster(facts, Aspect::Scheduling)
}
