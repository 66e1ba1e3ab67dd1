use crate::rules::prelude::*;

pub static RULE: Rule =
    Rule::new("kubelet-unreachable", Kind::Symptom, EXPLAIN, check).follows(&[Part::NodeHealth]);

const EXPLAIN: &str = "\
Cause: The API server cannot use a kubelet, so `kubectl logs` and `exec` fail. Possible causes: a \
    firewall on port 10250, or `serverTLSBootstrap` with no approved certificate.
Evidence: The answer to a request for the kubelet's health, through the API server.
Cure: Open the port to the control planes. If `kubectl get csr` shows the kubelet's request as \
    Pending, approve it or turn `serverTLSBootstrap` off.";

fn check(facts: &Facts) -> Vec<Finding> {
    super::on_nodes(facts, Aspect::KubeletApi)
}
