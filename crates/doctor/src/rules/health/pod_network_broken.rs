use crate::rules::prelude::*;

pub static RULE: Rule = Rule::new("pod-network-broken", Kind::Symptom, EXPLAIN, check)
    .breaks(&[Part::PodNetwork])
    .follows(&[Part::PodNetwork]);

const EXPLAIN: &str = "\
Cause: Packets do not pass between nodes' pods. Possible causes: forwarding-dropped, \
    pod-route-missing, ip-forward-off, or a firewall between the nodes.
Evidence: No answer to a packet from one node to running pods of another.
Cure: Look at the forward chains of the node that was not reached, and at the sender's routes. \
    `hullwright verify` tries every path.";

fn check(facts: &Facts) -> Vec<Finding> {
    super::on_cluster(facts, Aspect::PodNetwork)
}
