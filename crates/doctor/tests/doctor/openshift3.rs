//! A cloud provider switched on by hand in the readout of a healthy 3.11 master, and its undoing.

use hullwright_doctor::{Report, collector, diagnose};
use hullwright_facts::probe::Readout;
use serde_json::json;

use crate::api::{feed, node};
use crate::inputs::{NOW, outcome};
use crate::microk8s::told;
use crate::nodes::{Change, examine, planted_in};

pub const HELD: &str = "openshift-sync-held";

const HEALTHY: &str = include_str!("live/openshift.readout");
const SOUND: &str = "kubeletArguments:\n  node-labels:\n  - pool=cp\n";
const FAULTY: &str = "kubeletArguments:\n  cloud-provider:\n  - azure\n  cloud-config:\n  - /etc/origin/cloudprovider/azure.conf\n  node-labels:\n  - pool=cp\n";
const EDITED: Change = (SOUND, FAULTY);
const NO_KUBELET: Change = (
    "origin-node.service\nLoadState=loaded\nActiveState=active",
    "origin-node.service\nActiveState=activating",
);
const NO_MASTER: Change = ("20FB 00000000:0000 0A\n1: 00000000:20FC", "0016");
const GOOD_FILE: Change = (
    "log journal of",
    "cloud-file /etc/origin/cloudprovider/azure.conf\n1798100000\ntenantId subscriptionId aadClientId aadClientSecret resourceGroup location\nx: x\n\n#hullwright-probe-1-0 log journal of",
);
const HOLDING: Change = (
    "4:BOOT",
    "4:# hullwright holds the sync pod over cloud-config /etc/origin/cloudprovider/azure.conf; BOOT",
);
const RESTART: &str =
    "systemctl reset-failed origin-node; systemctl --no-block restart origin-node";

/// With the API up. Each machine is the master's readout with its changes.
fn with_group(machines: &[(&str, &[Change])], config: &str) -> Report {
    let mut collector = collector(NOW);
    for (name, changes) in machines {
        collector.read_node(name, &Readout::parse(&planted_in(HEALTHY, changes)).unwrap());
    }
    feed(&mut collector, "Node", json!([node("cp", 0)]));
    let metadata = json!({"name": "node-config-master", "resourceVersion": "7"});
    feed(
        &mut collector,
        "NodeGroup",
        json!([{"metadata": metadata, "data": {"node-config.yaml": config}}]),
    );
    diagnose(&collector.finish())
}

#[test]
fn a_healthy_master_is_clean_with_or_without_a_provider() {
    for (changes, config) in [(&[][..], SOUND), (&[EDITED, GOOD_FILE], FAULTY)] {
        let report = with_group(&[("cp", changes)], config);
        assert!(report.findings.is_empty() && report.unseen.is_empty(), "{report}");
    }
}

#[test]
fn each_way_to_get_the_edit_wrong_is_the_only_finding_and_is_undone() {
    let refused = "origin-node\nF1225 11:59:58.1 9 server.go:262] failed to run Kubelet: could not init cloud provider \"azure\": autorest/azure: There is no cloud environment matching the name \"MARS\"\n";
    let cases: [(&str, &[Change], &str, &str); 8] = [
        ("missing", &[EDITED], "azure.conf does not exist", "3d;4d;5d;6d"),
        (
            "missing",
            &[("kubeletArguments:\n", "kubeletArguments:\n  cloud-provider: [azure]\n")],
            "no cloud-config",
            "3d",
        ),
        (
            "invalid",
            &[(
                "kubeletArguments:\n",
                "kubeletArguments:\n  cloud-provider: azure\n  cloud-config: /a\n",
            )],
            "lists",
            "3d;4d",
        ),
        (
            "invalid",
            &[("  - pool=cp\n", "  - pool=cp\n   cloud-provider:\n    - \"azure\"\n")],
            "lists",
            "5d;6d",
        ),
        (
            "invalid",
            &[EDITED, GOOD_FILE, (" aadClientSecret", "")],
            "sets no aadClientSecret",
            "3d;4d;5d;6d",
        ),
        ("invalid", &[EDITED, GOOD_FILE, ("x: x\n", "x: *x\n")], "not a YAML", "3d;4d;5d;6d"),
        (
            "invalid",
            &[EDITED, GOOD_FILE, ("of origin-node\n", format!("of {refused}").leak())],
            "refuses",
            "3d;4d;5d;6d",
        ),
        (
            "missing",
            &[EDITED, ("  - azure\n", "  # ours\r\n  - 'azure' # too\r\n")],
            "does not exist",
            "3d;5d;6d;7d",
        ),
    ];
    for (flaw, changes, why, lines) in cases {
        let report = examine(&planted_in(HEALTHY, &[changes, &[NO_KUBELET]].concat()), false, NOW);
        let [finding] = &report.findings[..] else { panic!("{report}") };
        assert_eq!(finding.rule, format!("cloud-config-{flaw}"), "{report}");
        assert!(finding.summary.contains(why), "{report}");
        let fix = told(finding.auto_fix.as_ref());
        assert!(fix.starts_with("origin-node 4s|^|# hullwright holds the sync pod"), "{fix}");
        assert!(fix.ends_with(&format!("; node-config.yaml {lines}; {RESTART}")), "{fix}");
    }
}

#[test]
fn the_masters_arguments_go_too_and_its_secrets_stay() {
    let hidden: [Change; 4] = [
        (
            "  controllerArguments:\n",
            "  controllerArguments:\n    cloud-provider: [azure]\n    cloud-config: [/etc/azure/azure.conf]\n",
        ),
        GOOD_FILE,
        ("cloud-file /etc/origin/cloudprovider", "cloud-file /etc/azure"),
        ("\n1: 00000000:20FC 00000000:0000 0A", ""),
    ];
    let report = with_group(&[("cp", &hidden)], SOUND);
    let [finding] = &report.findings[..] else { panic!("{report}") };
    assert!(finding.summary.contains("not mounted"), "{report}");
    assert_eq!(
        told(finding.auto_fix.as_ref()),
        format!(
            "master-config.yaml 7d;8d; sh -c master-restart controllers || [ $? = 124 ]; {RESTART}"
        )
    );
}

#[test]
fn arguments_in_braces_are_taken_out_by_writing_the_file_anew() {
    let braces = (SOUND, "kubeletArguments: {cloud-provider: [azure], v: ['2']}\n");
    let report = examine(&planted_in(HEALTHY, &[braces, NO_KUBELET, NO_MASTER]), false, NOW);
    let written = &report.findings[0].auto_fix.as_ref().unwrap().edits[0].content;
    let written: serde_json::Value = serde_json::from_str(written).unwrap();
    assert_eq!(written["kubeletArguments"], json!({"v": ["2"]}));
    assert_eq!(written["masterKubeConfig"], "node.kubeconfig");
}

#[test]
fn the_sync_pod_is_let_go_only_once_its_configmap_is_fixed() {
    // The file passes every check of ours, so only the hold remembers that it was refused.
    for held in [&[HOLDING][..], &[HOLDING, GOOD_FILE]] {
        let report = with_group(&[("cp", held)], FAULTY);
        let [group, hold] = &report.findings[..] else { panic!("{report}") };
        assert_eq!((hold.rule, hold.fix.automatic), (HELD, false));
        let fix = group.auto_fix.as_ref().unwrap();
        let patch =
            json!({"metadata": {"resourceVersion": "7"}, "data": {"node-config.yaml": SOUND}});
        assert_eq!((&fix.patches[0].body, fix.copies[0].1.as_str()), (&patch, FAULTY));
    }
    let fixed = [HOLDING, GOOD_FILE, ("1798100000", "1798199000")];
    for (changes, config) in [(&[HOLDING][..], SOUND), (&fixed, FAULTY)] {
        let report = with_group(&[("cp", changes)], config);
        assert_eq!(outcome(&report), HELD);
        let release = "origin-node 4s|^# hullwright holds the sync pod[^;]*; ||";
        assert_eq!(told(report.findings[0].auto_fix.as_ref()), release);
    }
}

#[test]
fn a_provider_that_may_be_in_use_is_never_taken_away() {
    let lost_its_file = with_group(&[("cp", &[EDITED])], FAULTY);
    let one_of_two = with_group(&[("cp", &[EDITED, GOOD_FILE]), ("new", &[HOLDING])], FAULTY);
    for report in [lost_its_file, one_of_two] {
        assert_eq!(outcome(&report), "cloud-config-missing");
        assert!(report.findings.iter().all(|it| it.auto_fix.is_none()), "{report}");
    }
}

#[test]
fn other_faults_name_openshifts_own_parts() {
    let cases: [(&str, &[Change], &str); 4] = [
        ("kubelet-down", &[NO_KUBELET], "journalctl -b -u origin-node"),
        (
            "config-invalid",
            &[NO_KUBELET, ("kind: NodeConfig", "kind: [NodeConfig")],
            "node-config.yaml",
        ),
        (
            "runtime-stopped",
            &[(
                "docker.service\nLoadState=loaded\nActiveState=active",
                "docker.service\nActiveState=inactive",
            )],
            "--now docker",
        ),
        ("control-plane-down", &[("processes\netcd", "processes\n")], "master-logs etcd etcd"),
    ];
    for (rule, changes, words) in cases {
        let report = with_group(&[("cp", changes)], SOUND);
        assert!(outcome(&report) == rule && report.to_string().contains(words), "{report}");
    }
}

#[test]
fn a_file_that_azure_itself_turns_down_is_undone_too() {
    for (answer, rule) in [
        ("instance not found", "cloud-node-name-mismatch"),
        ("adal: Refresh request failed. Status Code = '401'.", "cloud-config-invalid"),
    ] {
        let log = format!(
            "of origin-node\nE1225 11:59:58.1 9 azure_backoff.go:1] GetIPForMachineWithRetry(cp): backoff failure, will retry,err={answer}\n"
        );
        let changes = [EDITED, GOOD_FILE, NO_KUBELET, ("of origin-node\n", &*log.leak())];
        let report = examine(&planted_in(HEALTHY, &changes), false, NOW);
        assert!(outcome(&report) == rule && report.findings[0].fix.automatic, "{report}");
    }
}
