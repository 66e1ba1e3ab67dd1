//! Whether the nodes are as the file says, found without asking `plan`.

use hullwright_planner::NodeObject;

use super::site::Site;
use super::wanted::{FILE, SYSCTL, Wanted};

/// Gives their names.
pub fn check(lab: &Site, wanted: &Wanted) -> Vec<String> {
    let list = serde_json::from_str(&lab.kubectl("get nodes -o json")).expect("the nodes");
    let nodes = NodeObject::read_list(&list).expect("the nodes");
    assert_eq!(
        nodes.len() as u32,
        lab.control_planes() + wanted.workers,
        "the nodes are {:?}",
        nodes.keys()
    );
    for (name, node) in &nodes {
        let wanted = wanted.on(name);
        assert!(!node.is_cordoned(), "{name} is cordoned");
        assert_eq!(serde_json::json!(node.label("soak")), wanted.label(), "the label of {name}");
        let status = serde_json::json!(node.0.status);
        assert_eq!(status["capacity"]["pods"], wanted.max_pods().to_string(), "maxPods on {name}");
        assert_eq!(
            status["nodeInfo"]["kubeletVersion"],
            format!("v{}", wanted.version()),
            "{name}"
        );
        let found = lab.on(name, &format!("cat {SYSCTL}; cat {FILE} || echo 0"));
        let expected = format!("{}\n{}", wanted.keepalive(), wanted.file);
        assert_eq!(found, expected, "the sysctl and the file on {name}");
    }
    nodes.into_keys().collect()
}
