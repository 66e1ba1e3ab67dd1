//! The health check's problems as findings.

use hullwright_doctor::{Severity, collector, diagnose};
use hullwright_facts::health::{Aspect, Health};

use crate::inputs::NOW;

pub const RULES: [(Aspect, &str); 12] = [
    (Aspect::Nodes, "node-not-ready"),
    (Aspect::ControlPlane, "control-plane-down"),
    (Aspect::EtcdMembers, "etcd-member-down"),
    (Aspect::EtcdAlarms, "etcd-alarm"),
    (Aspect::Admission, "pods-not-admitted"),
    (Aspect::Scheduling, "no-schedulable-node"),
    (Aspect::Forwarding, "forwarding-dropped"),
    (Aspect::PodNetwork, "pod-network-broken"),
    (Aspect::Dns, "dns-broken"),
    (Aspect::KubeletApi, "kubelet-unreachable"),
    (Aspect::Addons, "addon-not-ready"),
    (Aspect::Backups, "backup-overdue"),
];

fn errors(aspects: &[Aspect]) -> Vec<&'static str> {
    let (mut collector, mut health) = (collector(NOW), Health::default());
    aspects.iter().for_each(|aspect| health.problem_on(*aspect, "a", "it is broken"));
    collector.read_health(health);
    let findings = diagnose(&collector.finish()).findings.into_iter();
    findings.filter(|it| it.severity == Severity::Error).map(|it| it.rule).collect()
}

#[test]
fn each_problem_is_an_error_and_a_cause_takes_in_its_symptoms() {
    for (aspect, rule) in RULES {
        assert_eq!(errors(&[aspect]), [rule]);
    }
    assert_eq!(
        errors(&[Aspect::Dns, Aspect::PodNetwork, Aspect::Forwarding]),
        ["forwarding-dropped"]
    );
}
