use crate::rules::prelude::*;

pub static RULE: Rule =
    Rule::new("addon-not-ready", Kind::Symptom, EXPLAIN, check).follows(&[Part::Pods]);

const EXPLAIN: &str = "\
Cause: kube-proxy, the network plugin, a cloud's controller or an `everyNode` release lacks ready \
    pods.
Evidence: The status of its DaemonSet or Deployment.
Cure: The log and the events of the pod that is not ready say why.";

fn check(facts: &Facts) -> Vec<Finding> {
    super::on_cluster(facts, Aspect::Addons)
}
