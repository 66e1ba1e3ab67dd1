use crate::rules::prelude::*;

pub static RULE: Rule =
    Rule::new("forwarding-dropped", Kind::Cause, EXPLAIN, check).breaks(&[Part::PodNetwork]);

const EXPLAIN: &str = "\
Cause: A forward chain of nftables or iptables drops what a node's pods send or are sent. An accept \
    in another table does not overrule it.
Evidence: A live node's chain that drops the pod range by a rule or by its policy, with nothing before \
    that could accept it.
Cure: Accept the pod range in that chain, as source and as destination, or remove the chain. Do the \
    same in the file that loads it at boot.";

fn check(facts: &Facts) -> Vec<Finding> {
    super::on_nodes(facts, Aspect::Forwarding)
}
