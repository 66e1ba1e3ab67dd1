//! The benchmark's checks, an open kubelet, and policies that nothing enforces.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use hullwright_doctor::{Audit, Report, Status, Verdict, audit, collector, diagnose};
use hullwright_facts::probe::{Depth, Probe, Readout};
use hullwright_facts::{Collector, SECURITY_LISTS};
use serde_json::{Value, json};

use crate::api::{feed, node};
use crate::inputs::NOW;

pub const UNENFORCED: &str = "network-policy-not-enforced";

/// A stock kubeadm control plane, as the full probe recorded it.
const RECORDED: &str = include_str!("live/recorded_master.readout");
/// What the deeper probe adds there, model-written from the modes that kubeadm gives its files.
const DEEPER: &str = "\
@etcd-user
absent
@modes kube-apiserver manifest
600 root:root /etc/kubernetes/manifests/kube-apiserver.yaml
@modes kube-apiserver administrator
600 root:root /etc/kubernetes/admin.conf
600 root:root /etc/kubernetes/super-admin.conf
@modes kube-apiserver certificates
755 root:root /etc/kubernetes/pki/
600 root:root /etc/kubernetes/pki/ca.key
@modes kube-controller-manager manifest
600 root:root /etc/kubernetes/manifests/kube-controller-manager.yaml
@modes kube-controller-manager kubeconfig
600 root:root /proc/70/root/etc/kubernetes/controller-manager.conf
@modes kube-scheduler manifest
600 root:root /etc/kubernetes/manifests/kube-scheduler.yaml
@modes kube-scheduler kubeconfig
600 root:root /proc/71/root/etc/kubernetes/scheduler.conf
@modes etcd manifest
600 root:root /etc/kubernetes/manifests/etcd.yaml
@modes etcd data
700 root:root /proc/72/root/var/lib/etcd
@modes kubelet config
644 root:root /proc/50/root/var/lib/kubelet/config.yaml
@modes kubelet kubeconfig
600 root:root /proc/50/root/etc/kubernetes/kubelet.conf
@modes kubelet unit
644 root:root /usr/lib/systemd/system/kubelet.service
644 root:root /usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf
@program kube-proxy
--config=/var/lib/kube-proxy/config.conf
@config-kube-proxy /proc/90/root/var/lib/kube-proxy/config.conf
metricsBindAddress: \"\"
@end
";

type Change<'a> = (&'a str, &'a str);

const API_FLAGS: &str = "    - --tls-private-key-file=/etc/kubernetes/pki/apiserver.key\n";
const HARDENED: [Change; 4] = [
    (
        API_FLAGS,
        "    - --tls-private-key-file=/etc/kubernetes/pki/apiserver.key\n    args: [--profiling=false, \
         --kubelet-certificate-authority=/ca.crt, --audit-log-path=/audit.log, --audit-log-maxage=30, \
         --audit-log-maxbackup=10, --audit-log-maxsize, '100', \
         --service-account-extend-token-expiration=false, --v=0]\n",
    ),
    ("- kube-controller-manager\n", "- kube-controller-manager\n    - --profiling=false\n"),
    ("- kube-scheduler\n", "- kube-scheduler\n    - --profiling=false\n"),
    ("644 root", "600 root"),
];
const ANONYMOUS: Change = ("anonymous:\n    enabled: false", "anonymous:\n    enabled: true");
const ALLOWING: Change = ("mode: Webhook", "mode: AlwaysAllow");
const KUBELET: &str = "/usr/local/bin/kubelet --config=/var/lib/kubelet/config.yaml";

fn planted(text: &str, changes: &[Change]) -> Collector {
    let text = changes.iter().fold(text.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "the readout lacks {old:?}");
        text.replace(old, new)
    });
    let mut collector = collector(NOW);
    collector.read_node("master-1", &Readout::parse(&text).unwrap());
    collector
}

fn probed(changes: &[Change]) -> Audit {
    let deeper = DEEPER.replace('@', "\n#hullwright-probe-1-recorded ");
    let text = RECORDED.replace("\n#hullwright-probe-1-recorded end\n", &deeper);
    audit(&planted(&text, changes).finish())
}

fn numbers(audit: &Audit, status: Status) -> String {
    let chosen = audit.checks.iter().filter(|it| it.result == status);
    Vec::from_iter(chosen.map(|it| it.number)).join(" ")
}

fn result(audit: &Audit, number: &str, node: &str) -> Option<Status> {
    audit.checks.iter().find(|it| it.number == number && it.node == node).map(|it| it.result)
}

#[test]
fn stock_kubeadm_fails_these_and_passes_once_hardened() {
    let stock = probed(&[]);
    assert_eq!(stock.verdict(), Verdict::Problems);
    insta::assert_snapshot!(stock.to_string());
    let hardened = probed(&HARDENED);
    let lists = [Status::Failed, Status::Unseen, Status::Waived].map(|it| numbers(&hardened, it));
    assert_eq!(lists, ["", "", "1.1.12"]);
    assert_eq!((hardened.verdict(), hardened.checks.len()), (Verdict::NothingFound, 65));
    let passed = json!({
        "number": "1.1.1", "title": hardened.checks[0].title, "node": "master-1",
        "result": "passed", "evidence": [], "fix": null, "reason": null,
    });
    assert_eq!(json!(hardened)["checks"][0], passed);
}

#[test]
fn every_check_fails_for_its_own_fault() {
    let more = |flags| ("--v=0", flags);
    let faults: &[(&str, Change)] = &[
        ("1.1.1 1.1.3 1.1.5 1.1.7", ("600 root:root /etc/kubernetes/man", "640 root:root /man")),
        ("1.1.2 1.1.4 1.1.6 1.1.8", ("root:root /etc/kubernetes/man", "root:ops /man")),
        ("", ("600 root", "400 root")),
        ("1.1.11", ("700 root", "755 root")),
        ("1.1.12", ("etcd-user\nabsent", "etcd-user\npresent")),
        ("1.1.12", ("700 root:root", "700 ops:ops")),
        ("", ("700 root:root", "700 etcd:etcd")),
        ("1.1.13 1.1.14", ("600 root:root /etc/kubernetes/super", "604 ops:ops /super")),
        ("1.1.15 1.1.16", ("600 root:root /proc/71", "660 ops:ops /proc/71")),
        ("1.1.17 1.1.18", ("600 root:root /proc/70", "660 ops:ops /proc/70")),
        ("1.1.19", ("root:root /etc/kubernetes/pki/ca.key", "ops:ops /ca.key")),
        ("1.2.2", more("--token-auth-file=/tokens")),
        ("1.2.4", more("--kubelet-client-key=")),
        ("1.2.6", more("--authorization-mode=AlwaysAllow")),
        ("1.2.7", ("=Node,RBAC", "=RBAC")),
        ("1.2.8", ("=Node,RBAC", "=Node")),
        ("1.2.6 1.2.7 1.2.8", ("    - --authorization-mode=Node,RBAC\n", "")),
        ("", more("--enable-admission-plugins=AlwaysPullImages")),
        ("1.2.10", more("--enable-admission-plugins=AlwaysAdmit")),
        ("1.2.12 1.2.13", more("'--disable-admission-plugins=ServiceAccount,NamespaceLifecycle'")),
        ("1.2.14", ("=NodeRestriction", "=NodeRestrictions")),
        ("1.2.15", more("--profiling")),
        ("", ("- kube-apiserver\n", "- kube-apiserver\n    - --profiling=true\n")),
        ("1.2.17 1.2.18", more("--audit-log-maxage=29, --audit_log_maxbackup=9")),
        ("1.2.21", more("--service-account-lookup=0")),
        ("1.2.22", ("--service-account-key-file", "--other")),
        ("1.2.23 1.2.26", ("--etcd-c", "--other-c")),
        ("1.2.24", ("--tls-cert-file", "--other")),
        ("1.2.25", ("--client-ca-file", "--other")),
        ("1.3.3", ("--use-service-account-credentials", "--other")),
        ("1.3.4", ("--service-account-private-key-file", "--other")),
        ("1.3.5", ("--root-ca-file", "--other")),
        ("1.3.6", ("--leader-elect=true", "--feature-gates=RotateKubeletServerCertificate=false")),
        ("1.3.6", ("--leader-elect=true", "--feature-gates=AllBeta=false")),
        ("", ("--leader-elect=true", "--feature-gates=Other=false")),
        ("1.3.7 1.4.2", ("--bind-address", "--other")),
        ("", ("--bind-address=127.0.0.1", "--bind-address=::1")),
        ("2.1 2.4", ("-key-file=/etc/kubernetes/pki/etcd", "-other=")),
        ("2.2 2.5", ("client-cert-auth=true", "client-cert-auth=false")),
        ("2.3 2.6", ("--snapshot-count=10000", "--auto-tls\n    - -peer-auto-tls=true")),
        ("4.1.2", ("root:root /usr/lib/systemd/system/kubelet.service.d", "ops:ops /d")),
        ("4.1.5 4.1.6", ("600 root:root /proc/50/root/etc", "644 ops:ops /etc")),
        ("4.1.10", ("root:root /proc/50/root/var", "ops:ops /var")),
        ("4.2.1", ANONYMOUS),
        ("4.2.2", ALLOWING),
        ("4.2.1 4.2.2 4.2.3 4.2.10", (KUBELET, "kubelet")),
        ("4.2.6", ("--node-ip=172.29.64.2", "--make-iptables-util-chains=false")),
        ("4.2.10", ("--node-ip=172.29.64.2", "--rotate-certificates=false")),
        ("4.3.1", ("metricsBindAddress: \"\"", "metricsBindAddress: 0.0.0.0:10249")),
        ("", ("program kube-proxy\n", "program kube-proxy\n--metrics-bind-address=0.0.0.0\n")),
    ];
    let stock = probed(&[]);
    let mut failed = numbers(&stock, Status::Failed);
    for (expected, fault) in faults {
        let found = probed(&[&HARDENED[..], &[*fault]].concat());
        assert_eq!(numbers(&found, Status::Failed), *expected, "{fault:?}");
        failed += &format!(" {expected}");
    }
    let docs = std::fs::read_to_string("../../docs/cis.md").unwrap();
    for check in &stock.checks {
        assert!(failed.split(' ').any(|it| it == check.number), "nothing fails {}", check.number);
        let row = format!("| {} | {} |", check.number, check.title);
        assert!(docs.contains(&row), "docs/cis.md lacks {row}");
    }
}

#[test]
fn what_was_not_read_never_passes() {
    let unread = [
        (KUBELET, "kubelet --config=/elsewhere.yaml"),
        ("--authorization-mode=Node,RBAC", "--authorization-config=/authorizers.yaml"),
        ("--v=0", "'--profiling=$(PROFILE)'"),
        ("modes etcd data\n", "modes etcd data\n\n#hullwright-probe-1-recorded failed stat hung\n"),
    ];
    let found = probed(&[&HARDENED[..], &unread].concat());
    let expected = "1.1.11 1.1.12 1.2.6 1.2.7 1.2.8 1.2.15 4.2.1 4.2.2 4.2.3 4.2.6 4.2.10";
    assert_eq!(numbers(&found, Status::Unseen), expected);

    let mut collector = collector(NOW);
    collector.node_unreachable("w1", "no route to host", "ssh w1");
    let found = audit(&collector.finish());
    assert!(found.checks.iter().all(|it| it.result == Status::Unseen));
    assert_eq!(result(&found, "4.2.1", "w1"), Some(Status::Unseen));
    assert_eq!((found.verdict(), found.checks.len()), (Verdict::NothingToJudge, 65));
}

fn system_pod(name: &str, node: &str, command: &[&str]) -> Value {
    let annotations = json!({"kubernetes.io/config.mirror": "0"});
    json!({
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "kube-system", "annotations": annotations},
        "spec": {"nodeName": node, "containers": [{"name": name, "command": command}]},
    })
}

#[test]
fn the_api_alone_shows_flags_and_kubelets_and_no_file() {
    let mut master = node("m", 0);
    master["metadata"]["labels"]["node-role.kubernetes.io/control-plane"] = "".into();
    let mut workload = system_pod("etcd", "w", &["etcd", "--auto-tls"]);
    workload["metadata"]["annotations"] = json!({});
    let pods = json!([
        system_pod("kube-apiserver", "m", &["kube-apiserver", "--profiling=false"]),
        system_pod("kube-scheduler", "m", &["/bin/sh", "-c", "exec kube-scheduler --v=2 $MORE"]),
        system_pod("kube-proxy", "w", &["kube-proxy", "--config=/var/lib/kube-proxy/config.conf"]),
        workload,
    ]);
    let proxy = json!([{"data": {"config.conf": "metricsBindAddress: 0.0.0.0:10249"}}]);
    let mut collector = collector(NOW);
    for (list, items) in SECURITY_LISTS.iter().zip([json!([master, node("w", 1)]), proxy, pods]) {
        collector.read_api_page(list, json!({"items": items}).to_string().as_bytes()).unwrap();
    }
    assert_eq!(collector.kubelet_configs_wanted()[1].1, "/api/v1/nodes/w/proxy/configz");
    let config = json!({"kubeletconfig": {"authentication": {"anonymous": {"enabled": false}}}});
    collector.read_kubelet_config("m", Ok(&config.to_string()));
    collector.read_kubelet_config("w", Err("forbidden"));
    let found = audit(&collector.finish());
    for (number, node, expected) in [
        ("1.1.1", "m", Some(Status::Unseen)),
        ("1.2.15", "m", Some(Status::Passed)),
        ("1.2.16", "m", Some(Status::Failed)),
        ("1.2.16", "w", None),
        ("1.3.2", "m", Some(Status::Unseen)),
        ("1.4.1", "m", Some(Status::Unseen)),
        ("2.3", "cluster", Some(Status::Unseen)),
        ("4.2.1", "m", Some(Status::Passed)),
        ("4.2.1", "w", Some(Status::Unseen)),
        ("4.3.1", "w", Some(Status::Failed)),
    ] {
        assert_eq!(result(&found, number, node), expected, "{number} on {node}");
    }
}

#[test]
fn a_pasted_manifest_is_judged() {
    let mut collector = collector(NOW);
    let pod = system_pod("kube-scheduler", "m", &["kube-scheduler", "--bind-address=127.0.0.1"]);
    collector.read_text("scheduler.json", format!("{pod:#}\n").as_bytes()).unwrap();
    let found = audit(&collector.finish());
    assert_eq!([Status::Failed, Status::Passed].map(|it| numbers(&found, it)), ["1.4.1", "1.4.2"]);
}

/// The real script, on a folder that stands in for /proc.
#[test]
#[cfg(target_os = "linux")]
fn the_probe_reads_processes_and_their_files() {
    let root = format!("{}/processes-{}", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let write = |path: &str, text: &str, mode| {
        let path = std::path::Path::new(&root).join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    };
    let start = |pid: u8, command: &str, cgroup: &str, environment: &str| {
        let name = command.split(' ').next().unwrap();
        write(&format!("{pid}/comm"), &format!("{name}\n"), 0o600);
        write(&format!("{pid}/cmdline"), &format!("{command} ").replace(' ', "\0"), 0o600);
        write(&format!("{pid}/cgroup"), cgroup, 0o600);
        write(&format!("{pid}/environ"), environment, 0o600);
    };
    start(1, "etcd --peer-auto-tls", "0::/kubepods/pod0a1b2c3d-0000/x\n", "");
    start(2, "etcd --data-dir /data", "0::/etcd.service\n", "ETCD_PEER_CLIENT_CERT_AUTH=true\0");
    write("2/root/data", "", 0o750);
    let command = "kube-apiserver --authorization-config=/a.yaml --password hunter2hunter2";
    start(3, command, "0::/kubepods/pod0a1b2c3d4e5f/x\n", "");
    write("3/root/a.yaml", "authorizers: [{type: Webhook}, {type: RBAC}]\n", 0o600);
    start(4, "kubelet --config k.json --config-dir=/d --anonymous-auth=false", "0::/\n", "");
    let config =
        json!({"authentication": {"anonymous": {"enabled": true}}, "rotateCertificates": true});
    write("4/cwd/k.json", &config.to_string(), 0o600);
    write("4/root/d/1.conf", "authorization: {mode: Webhook}\n", 0o600);
    write("4/root/d/2.conf", "authorization: {mode: AlwaysAllow}\n", 0o644);
    start(5, "kube-proxy --config=/gone", "0::/kubepods/pod0a1b2c3d-0000/x\n", "");

    let script = Probe::new(Depth::Security).script();
    let script = script.replace("process in /proc/", &format!("process in '{root}'/"));
    let shell = Command::new("sh").arg("-s").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut shell = shell.unwrap();
    shell.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    let output = String::from_utf8_lossy(&shell.wait_with_output().unwrap().stdout).into_owned();
    std::fs::remove_dir_all(&root).unwrap();
    assert!(!output.contains("hunter2"));
    let found = audit(&planted(&output, &[]).finish());
    for (status, numbers) in [
        (Status::Passed, "1.2.6 1.2.8 2.5 2.6 4.2.1 4.2.10"),
        (Status::Failed, "1.1.11 1.2.7 2.2 4.1.9 4.2.2"),
        (Status::Unseen, "4.3.1"),
    ] {
        for number in numbers.split(' ') {
            assert_eq!(result(&found, number, "master-1"), Some(status), "{number}\n{found}");
        }
    }
}

fn summary(report: &Report, rule: &str) -> Option<String> {
    let finding = report.findings.iter().find(|it| it.rule == rule)?;
    assert_eq!(finding.severity, hullwright_doctor::Severity::Error);
    Some(finding.summary.clone())
}

#[test]
fn a_kubelet_is_open_only_with_both_doors() {
    let flag = |flag| ("--node-ip=172.29.64.2", flag);
    let cases: [(bool, &[Change]); 8] = [
        (true, &[ANONYMOUS, ALLOWING]),
        (true, &[ANONYMOUS, flag("--authorization-mode AlwaysAllow")]),
        (true, &[(KUBELET, "kubelet")]),
        (false, &[ANONYMOUS]),
        (false, &[ALLOWING]),
        (false, &[ANONYMOUS, ALLOWING, flag("--anonymous-auth=false")]),
        (false, &[ANONYMOUS, ALLOWING, flag("--config-dir=/unread")]),
        (false, &[(KUBELET, "/usr/lib/systemd/systemd-executor --deserialize 7")]),
    ];
    for (is_open, changes) in cases {
        let report = diagnose(&planted(RECORDED, changes).finish());
        assert_eq!(summary(&report, "kubelet-open").is_some(), is_open, "{changes:?}");
    }
}

fn agent(set: &str, node: &str, state: &str) -> Value {
    let created = if state == "new" { NOW } else { jiff::Timestamp::UNIX_EPOCH };
    json!({
        "metadata": {
            "name": format!("{set}-{node}"), "namespace": "kube-system", "creationTimestamp": created,
            "ownerReferences": [{"kind": "DaemonSet", "name": set}],
        },
        "spec": {"nodeName": node},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": state == "ready"}]},
    })
}

fn unenforced(mut collector: Collector, version: &str, pods: &[Value]) -> Option<String> {
    let mut first = node("a", 0);
    first["status"]["nodeInfo"] = json!({"kubeletVersion": version});
    feed(&mut collector, "Node", json!([first, node("b", 1)]));
    feed(&mut collector, "Pod", json!(pods));
    let policy =
        json!({"metadata": {"name": "deny", "namespace": "shop"}, "spec": {"podSelector": {}}});
    feed(&mut collector, "NetworkPolicy", json!([policy]));
    summary(&diagnose(&collector.finish()), UNENFORCED)
}

#[test]
fn policies_are_called_idle_only_on_a_network_known_not_to_enforce() {
    let by_api = |pods: &[Value]| unenforced(collector(NOW), "v1.34.1", pods);
    let flannel = || agent("kube-flannel-ds", "a", "ready");
    let add_on = |node, state| agent("kube-network-policies", node, state);
    assert!(by_api(&[flannel()]).unwrap().contains("nothing enforces"));
    assert!(by_api(&[add_on("a", "down")]).unwrap().contains("effect, as their enforcer is not"));
    let ours = agent("hullwright-network-policies", "a", "down");
    assert!(by_api(&[ours]).unwrap().contains("effect, as their enforcer is not"));
    assert!(by_api(&[add_on("a", "ready"), add_on("b", "down")]).unwrap().contains("on b,"));
    for pods in [
        vec![],
        vec![agent("some-network", "a", "ready")],
        vec![flannel(), add_on("a", "ready")],
        vec![flannel(), add_on("a", "new")],
        vec![flannel(), agent("calico-node", "a", "ready")],
    ] {
        assert_eq!(by_api(&pods), None, "{pods:?}");
    }
    assert_eq!(unenforced(collector(NOW), "v1.34.1+k3s1", &[flannel()]), None);

    let by_node = |changes, pods: &[Value]| unenforced(planted(RECORDED, changes), "v1.34.1", pods);
    assert!(by_node(&[], &[]).is_some());
    assert_eq!(by_node(&[], &[agent("kindnet", "a", "ready")]), None);
    assert_eq!(by_node(&[("\"portmap\"", "\"some-filter\"")], &[flannel()]), None);
    assert_eq!(by_node(&[("\nkube-proxy\n", "\nkube-router\n")], &[]), None);

    let mut no_policy = planted(RECORDED, &[]);
    ["Pod", "NetworkPolicy"].iter().for_each(|kind| feed(&mut no_policy, kind, json!([])));
    assert_eq!(summary(&diagnose(&no_policy.finish()), UNENFORCED), None);
}
