use crate::rules::prelude::*;

pub static RULE: Rule = Rule::new("dns-broken", Kind::Symptom, EXPLAIN, check)
    .breaks(&[Part::Dns])
    .follows(&[Part::Dns]);

const EXPLAIN: &str = "\
Cause: Services' names do not resolve. Possible causes: a Corefile that CoreDNS rejects, \
    coredns-loop, or a broken pod network.
Evidence: No ready pod behind the Service kube-dns, or no address in its answer to a node.
Cure: `kubectl -n kube-system logs -l k8s-app=kube-dns` shows CoreDNS's own complaint.";

fn check(facts: &Facts) -> Vec<Finding> {
    super::on_cluster(facts, Aspect::Dns)
}
