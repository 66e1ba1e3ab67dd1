use crate::rules::prelude::*;

pub static RULE: Rule =
    Rule::new("etcd-alarm", Kind::Cause, EXPLAIN, check).breaks(&[Part::ControlPlane]);

const EXPLAIN: &str = "\
Cause: etcd has raised an alarm, and takes no writes until it is disarmed. NOSPACE means that its \
    database has reached `quota-backend-bytes`, and CORRUPT that a member's data is damaged.
Evidence: `etcdctl alarm list` on a live control plane.
Cure: For NOSPACE, compact and defragment etcd, or raise the quota under `api.args.etcd`; then run \
    `etcdctl alarm disarm`. For CORRUPT, see etcd-data-corrupt.";

fn check(facts: &Facts) -> Vec<Finding> {
    super::on_nodes(facts, Aspect::EtcdAlarms)
}
