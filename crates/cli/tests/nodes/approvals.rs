//! What a yes covers, on a terminal and with `-y`, and what `protect` guards.

use hullwright_lab::Lab;

use crate::shared::{NODES, describe, lifeline, with_cluster};

const RECORD: &str = "/var/lib/hullwright/record.json";

fn kubelet_key(lab: &Lab) -> String {
    lab.ssh("worker-1", "sha256sum /var/lib/kubelet/pki/kubelet-client-current.pem")
}

pub fn a_yes_covers_only_what_was_shown() {
    with_cluster(|lab| {
        lab.kubectl("taint node worker-1 example.com/mine=yes:PreferNoSchedule");
        lab.kubectl("cordon worker-1");
        let (key, other) = (kubelet_key(lab), lifeline(lab, "worker-2"));
        describe(lab, "count: 2, labels: {tier: web}");

        let mut apply = lab.on_terminal("apply");
        assert!(apply.next_question().contains("update  node worker-1"));
        lab.ssh("worker-1", "mv /etc/kubernetes/kubelet.conf /root/");
        apply.answer("y");
        let second = apply.next_question();
        assert!(second.contains("replace  node worker-1") && second.contains("reset"), "{second}");
        apply.answer("n");
        assert_eq!(apply.status(), Some(1));
        assert_eq!(kubelet_key(lab), key);

        // The plan can see no more than that it is off.
        lab.cut_power("worker-1");
        lab.run("apply -y").exits(1).says("replace  node worker-1").says("stopped before");
        assert_eq!(kubelet_key(lab), key);

        assert_eq!(lab.apply()[0], "replace node worker-1");
        assert_ne!(kubelet_key(lab), key);
        let spec = lab.kubectl("get node worker-1 -o jsonpath={.spec}");
        assert!(spec.contains(r#""unschedulable":true"#) && spec.contains("example.com/mine"));
        assert_eq!(lifeline(lab, "worker-2"), other);
        lab.kubectl("uncordon worker-1");
        lab.kubectl("taint node worker-1 example.com/mine-");
        assert_eq!(lab.ready_nodes(), NODES);
    });
}

pub fn a_record_that_cannot_be_read_refuses_delete() {
    with_cluster(|lab| {
        let later = r#"s/"format": [0-9]*/"format": 99/"#;
        lab.ssh("master-1", &format!("cp {RECORD} /root/record; sed -i '{later}' {RECORD}"));
        lab.run("delete -y").exits(1).says("format 99").says("nothing was deleted");
        lab.ssh("master-1", &format!("mv /root/record {RECORD}"));
        assert_eq!(lab.ready_nodes(), NODES);
    });
}
