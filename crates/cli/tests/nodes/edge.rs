//! `examples/aws-microk8s.yaml` on the stand-in for AWS, whose machines have the one for snapd.

use std::collections::BTreeSet;

use hullwright_lab::StandIn;
use hullwright_lab::cloud::Cloud;
use serde_json::Value;

use crate::clouds::{answers, is_empty};
use crate::examples;
use crate::shared::new_lab;

const POLICY: &str = include_str!("../../../../docs/policies/aws-machines.json");

pub fn the_example_works_with_ec2_rights_alone() {
    let policy: Value = serde_json::from_str(POLICY).unwrap();
    for action in policy["Statement"].as_array().unwrap().iter().flat_map(|it| {
        it["Action"].as_array().cloned().unwrap_or_else(|| vec![it["Action"].clone()])
    }) {
        assert!(action.as_str().unwrap().starts_with("ec2:"), "{action}");
    }
    let cloud = Cloud::aws(new_lab().with_stand_in(StandIn::SNAP), &["machines"]).in_new_account();
    let file = examples::read_for("aws-microk8s", &cloud);
    examples::save(&file, &cloud);

    cloud.follow("how-to/edge.md", &[]);
    assert_eq!(cloud.ready_nodes(), examples::nodes(&file));
    assert_eq!(cloud.plan(), [""; 0]);

    let master = cloud.kubectl("get node master-1 -o jsonpath={.status.addresses[0].address}");
    for machine in cloud.world().machines {
        assert!(!machine.user_data.contains("microk8s"), "{}", machine.user_data);
        let address = machine.public_address.unwrap();
        let open = [22, 16443, 10250, 19001, 25000].map(|port| answers(&cloud, address, port));
        // A worker's proxy passes the API on.
        assert_eq!(open, [true, true, false, false, false], "{}", machine.name);
    }
    // So it is the firewall that closes them.
    let dial = format!("bash -ec 'for p in 10250 25000; do </dev/tcp/{master}/$p; done'");
    cloud.ssh("worker-1", &dial);

    // cloud-init runs again, and must leave the node its name.
    cloud.run("reboot worker-1 -y").exits(0);
    assert_eq!(cloud.plan(), [""; 0]);

    cloud.run("delete -y").exits(0);
    is_empty(&cloud);
    let refused = cloud.account().calls().into_iter().filter(|call| call.status == 403);
    // It looks for balancers that may be left, and does without if it may not.
    let refused = BTreeSet::from_iter(refused.map(|call| call.action));
    assert_eq!(Vec::from_iter(refused), ["DescribeLoadBalancers", "DescribeTargetGroups"]);
}
