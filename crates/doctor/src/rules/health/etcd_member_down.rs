use crate::rules::prelude::*;

pub static RULE: Rule =
    Rule::new("etcd-member-down", Kind::Symptom, EXPLAIN, check).follows(&[Part::Etcd]);

const EXPLAIN: &str = "\
Cause: A member of the data store does not serve, so it is nearer to losing its quorum. Possible \
    causes: a control plane that is down or cut off, or a join that did not finish.
Evidence: The list of members, and each control plane's own answer.
Cure: `hullwright plan` shows whether `apply` can bring it back. Remove a member that never \
    started with `etcdctl member remove`.";

fn check(facts: &Facts) -> Vec<Finding> {
    super::on_nodes(facts, Aspect::EtcdMembers)
}
