use crate::rules::prelude::*;

pub static RULE: Rule =
    Rule::new("pods-not-admitted", Kind::Cause, EXPLAIN, check).breaks(&[Part::Pods]);

const EXPLAIN: &str = "\
Cause: The API server admits no new workload. Most often an admission webhook with \
    `failurePolicy: Fail` has lost its backend.
Evidence: The server's answer to a dry run in the namespace `default`. A refusal by a quota or another \
    policy does not count.
Cure: Bring the webhook's pods back, or delete its configuration. `kubectl get \
    validatingwebhookconfigurations,mutatingwebhookconfigurations` lists them.";

fn check(facts: &Facts) -> Vec<Finding> {
    super::on_cluster(facts, Aspect::Admission)
}
