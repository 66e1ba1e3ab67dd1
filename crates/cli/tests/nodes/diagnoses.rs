//! `doctor` on faults that are planted in real nodes.

use std::fs;
use std::process::Command;

use hullwright_lab::{Lab, Ran, until};
use hullwright_model::software::Image;
use serde_json::{Value, json};

use crate::shared::{
    NODES, VERSION, deployment, describe, lifeline, new_lab, recovers, with_cluster,
};

const CONTAINERD: &str = "/etc/containerd/config.toml";
const API_SERVER: &str = "/etc/kubernetes/manifests/kube-apiserver.yaml";
const END_CONTROL_PLANE: &str = "pkill -KILL -x 'etcd|kube-apiserver'";

pub enum Cure<'a> {
    /// `doctor --fix`.
    Automatic,
    Apply,
    ByHand(&'a str),
}

/// Each error and warning, as `RULE on SUBJECT`.
pub fn problems(report: &Value) -> Vec<String> {
    let findings = report["findings"]
        .as_array()
        .unwrap_or_else(|| panic!("{report}"))
        .iter()
        .filter(|finding| finding["severity"] != "note");
    findings
        .map(|finding| {
            format!(
                "{} on {}",
                finding["rule"].as_str().unwrap(),
                finding["subject"].as_str().unwrap()
            )
        })
        .collect()
}

/// Waits until the first finding is this one, as some faults take a moment to bite.
#[track_caller]
pub fn names(lab: &Lab, expected: &str, api_is_down: bool) -> Value {
    until(&format!("doctor names {expected}"), || {
        let report = lab.run("doctor -o json").json();
        let api_failed = report["unseen"].to_string().contains("the API did not answer");
        let found = problems(&report);
        if found.first().is_some_and(|first| first == expected) && api_failed == api_is_down {
            Ok(report)
        } else {
            Err(format!("{report:#}"))
        }
    })
}

#[track_caller]
pub fn becomes_healthy(lab: &Lab) {
    until("doctor finds nothing", || lab.run("doctor").succeeded());
}

#[track_caller]
pub fn fault(lab: &Lab, api_is_down: bool, node: &str, rule: &str, plant: &str, cure: Cure<'_>) {
    lab.ssh(node, plant);
    let report = names(lab, &format!("{rule} on {node}"), api_is_down);
    assert_ne!(report["findings"][0]["evidence"], json!([]));
    assert_eq!(
        report["findings"][0]["fix"]["automatic"],
        matches!(cure, Cure::Automatic),
        "{report:#}"
    );
    match cure {
        Cure::Automatic => _ = lab.run("doctor --fix -y").exits(0).says(rule),
        Cure::Apply => _ = lab.apply(),
        Cure::ByHand(script) => _ = lab.ssh(node, script),
    }
    becomes_healthy(lab);
}

pub fn a_healthy_cluster_has_no_finding_by_any_way_in() {
    with_cluster(|lab| {
        let before = NODES.map(|node| lifeline(lab, node));
        assert_eq!(lab.json("doctor"), json!({"findings": [], "unseen": []}));
        let by_api =
            lab.json(&format!("doctor --kubeconfig {}/kubeconfig", lab.state_folder().display()));
        assert!(
            problems(&by_api).is_empty() && by_api["unseen"].to_string().contains("--host"),
            "{by_api:#}"
        );
        lab.run("doctor --fix").exits(0).says("Nothing here has a safe fix");

        // What a user would paste from this cluster, with no cluster to ask.
        let commands = [
            "get nodes -o wide",
            "get pods -A -o wide",
            "describe nodes",
            "get daemonsets,deployments -A -o yaml",
        ];
        let paste =
            commands.map(|line| format!("$ kubectl {line}\n{}\n", lab.kubectl(line))).concat();
        let elsewhere = new_lab();
        fs::write(elsewhere.home().join("paste.txt"), paste).unwrap();
        elsewhere.run("doctor paste.txt").exits(0);
        assert_eq!(NODES.map(|node| lifeline(lab, node)), before);
    });
}

pub fn faults_on_workers_are_named_and_fixed() {
    with_cluster(|lab| {
        let on = |node, rule, plant: &str, cure| fault(lab, false, node, rule, plant, cure);
        on("worker-2", "runtime-stopped", "systemctl stop containerd", Cure::Automatic);
        let driver = format!(
            "sed -i 's/SystemdCgroup = true/SystemdCgroup = false/' {CONTAINERD}; systemctl restart containerd"
        );
        on("worker-1", "cgroup-driver-mismatch", &driver, Cure::Automatic);
        assert!(
            lab.ssh("worker-1", &format!("cat /var/lib/hullwright/fixes/*{CONTAINERD}"))
                .contains("SystemdCgroup = false")
        );

        let config = "echo 'maxPods: [' >>/var/lib/kubelet/config.yaml; systemctl restart kubelet";
        on(
            "worker-1",
            "config-invalid",
            config,
            Cure::ByHand("sed -i '$d' /var/lib/kubelet/config.yaml"),
        );
        on(
            "worker-2",
            "cni-programs-missing",
            "mv /usr/lib/cni/bridge /root",
            Cure::ByHand("mv /root/bridge /usr/lib/cni"),
        );
    });
}

/// Other scenarios plant most of these too, and cure them another way.
pub fn more_faults_on_workers_are_named_and_fixed() {
    with_cluster(|lab| {
        let on = |node, rule, plant: &str, cure| fault(lab, false, node, rule, plant, cure);
        on("worker-1", "kubelet-stopped", "systemctl stop kubelet", Cure::Automatic);
        on("worker-1", "ip-forward-off", "sysctl net.ipv4.ip_forward=0", Cure::Automatic);
        on("worker-2", "pod-route-missing", "ip route flush proto 104", Cure::Automatic);
        let flag = "echo KUBELET_EXTRA_ARGS=--network-plugin=cni >/etc/default/kubelet; systemctl restart kubelet";
        on("worker-2", "kubelet-flag-removed", flag, Cure::Automatic);
        on("worker-1", "cni-not-installed", "rm /etc/cni/net.d/*", Cure::Apply);
        on("worker-2", "api-name-unresolved", "sed -i /hullwright/d /etc/hosts", Cure::Apply);
    });
}

pub fn a_fault_that_takes_the_api_down_is_named_and_fixed() {
    with_cluster(|lab| {
        let kubelet = format!("systemctl disable --now kubelet; {END_CONTROL_PLANE}");
        fault(lab, true, "master-1", "kubelet-not-enabled", &kubelet, Cure::Automatic);
        recovers(lab);
    });
}

pub fn faults_in_the_control_planes_own_files_are_named() {
    with_cluster(|lab| {
        let on_master =
            |rule, plant: &str, cure: Cure<'_>| fault(lab, true, "master-1", rule, plant, cure);
        let cri = format!(
            "sed -i '1a disabled_plugins = [\"io.containerd.grpc.v1.cri\"]' {CONTAINERD}; systemctl restart containerd; {END_CONTROL_PLANE}"
        );
        on_master("cri-plugin-disabled", &cri, Cure::Automatic);
        let flag = format!("sed -i '/- kube-apiserver$/a\\    - --insecure-port=0' {API_SERVER}");
        on_master(
            "static-pod-invalid",
            &flag,
            Cure::ByHand(&format!("sed -i /insecure-port/d {API_SERVER}")),
        );
        on_master("kubernetes-files-missing", &format!("rm {API_SERVER}"), Cure::Apply);

        // The manifests name an address that the node does not hold, as after it has moved.
        let (manifests, keep) =
            ("/etc/kubernetes/manifests", "cp -a /etc/kubernetes/manifests /root");
        let moved = format!(
            "{keep}; own=$(hostname -I | cut -d' ' -f1); sed -i \"s/$own/${{own%.*}}.250/g\" {manifests}/*"
        );
        let restore = format!("cp /root/manifests/* {manifests}; rm -r /root/manifests");
        on_master("node-address-changed", &moved, Cure::ByHand(&restore));

        let renew = "kubeadm certs renew apiserver --config";
        let brief = format!(
            "sed 's/\"clusterName\"/\"certificateValidityPeriod\": \"1s\", &/' /etc/hullwright/kubeadm.yaml >/root/brief.yaml
            {renew} /root/brief.yaml; sleep 2"
        );
        on_master(
            "certificate-expired",
            &brief,
            Cure::ByHand(&format!("{renew} /etc/hullwright/kubeadm.yaml")),
        );
        recovers(lab);
    });
}

pub fn faults_in_the_api_are_named_through_a_kubeconfig_alone() {
    with_cluster(|lab| {
        let by_api = || {
            lab.run(&format!(
                "doctor -o json --kubeconfig {}/kubeconfig",
                lab.state_folder().display()
            ))
            .json()
        };
        let mut agent = deployment("agent", &Image::Probe.reference(VERSION), 0);
        agent["kind"] = "DaemonSet".into();
        agent["spec"].as_object_mut().unwrap().remove("replicas");
        agent["spec"]["template"]["spec"]
            .as_object_mut()
            .unwrap()
            .remove("topologySpreadConstraints");
        lab.create(&agent);
        lab.kubectl("rollout status daemonset agent --timeout 90s");
        let report = by_api();
        assert_eq!(report["findings"][0]["rule"], "daemonset-untolerated-taint");
        assert!(
            report["findings"][0]["summary"].as_str().unwrap().contains("master-1"),
            "{report:#}"
        );
        // The command that it suggests, run as it stands.
        let (suggested, kubectl) = (
            report["findings"][0]["fix"]["commands"][0].as_str().unwrap(),
            hullwright_lab::bundle().program("kubectl"),
        );
        let environment = [
            ("PATH", kubectl.parent().unwrap()),
            ("HOME", lab.home()),
            ("KUBECONFIG", &lab.state_folder().join("kubeconfig")),
        ];
        Ran::of(Command::new("/bin/sh").args(["-c", suggested]).envs(environment)).exits(0);
        lab.kubectl("wait daemonset agent --for jsonpath={.status.numberReady}=3 --timeout 90s");
        lab.kubectl("delete daemonset agent");

        let mut greedy = deployment("greedy", &Image::Probe.reference(VERSION), 1);
        greedy["spec"]["template"]["spec"]["containers"][0]["resources"] =
            json!({"requests": {"cpu": "999"}});
        lab.create(&greedy);
        until("the pod is refused", || {
            Some(by_api())
                .filter(|report| report["findings"][0]["rule"] != "insufficient-resources")
                .map_or(Ok(()), |report| Err(report.to_string()))
        });
        lab.kubectl("delete deployment greedy");

        lab.kubectl("-n kube-system scale deployment coredns --replicas 0");
        assert_eq!(by_api()["findings"][0]["rule"], "coredns-scaled-to-zero");
        lab.run("doctor --fix").exits(2).says("coredns-scaled-to-zero").says("add -y");
        lab.run("doctor --fix -y").exits(0);
    });
}

pub fn any_cluster_is_examined_and_fixed_through_one_login() {
    with_cluster(|lab| {
        let (key, config) = (lab.home().join("key"), lab.home().join("ssh_config"));
        Ran::of(Command::new("ssh-keygen").args(["-qN", "", "-t", "ed25519", "-f"]).arg(&key))
            .exits(0);
        fs::write(
            &config,
            format!("IdentityFile {}\nUserKnownHostsFile {0}.hosts\n", key.display()),
        )
        .unwrap();
        let public = fs::read_to_string(key.with_extension("pub")).unwrap();
        for node in NODES {
            let account = "useradd -m -p '*' ops; echo 'ops ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ops; mkdir ~ops/.ssh";
            lab.ssh(node, &format!("{account}; echo '{public}' >~ops/.ssh/authorized_keys"));
        }
        let master = format!("ops@{}", lab.json("status")["nodes"][0]["address"].as_str().unwrap());
        let doctor = |more: &[&str]| {
            let inner = lab.command(
                &[
                    &[
                        "doctor",
                        "-o",
                        "json",
                        "--host",
                        &master,
                        "--ssh-config",
                        config.to_str().unwrap(),
                    ],
                    more,
                ]
                .concat(),
            );
            let mut outer = Command::new("ip");
            outer
                .args(["netns", "exec", &format!("hullwright-{}", lab.name)])
                .arg(inner.get_program())
                .args(inner.get_args());
            Ran::of(outer.env("HULLWRIGHT_HOME", lab.home().join("state")))
        };
        assert_eq!(doctor(&[]).exits(0).json(), json!({"findings": [], "unseen": []}));

        lab.ssh("worker-2", "sysctl net.ipv4.ip_forward=0");
        lab.ssh("worker-1", "rm /etc/sudoers.d/ops");
        let report = doctor(&[]).exits(1).json();
        assert_eq!(problems(&report), ["ip-forward-off on worker-2"]);
        assert!(
            report["unseen"][0]["subject"] == "worker-1"
                && report["unseen"][0]["what"].as_str().unwrap().contains("sudo"),
            "{report:#}"
        );
        doctor(&["--fix", "-y"]).exits(0);

        lab.ssh("master-1", &format!("systemctl stop kubelet; {END_CONTROL_PLANE}"));
        assert_eq!(problems(&doctor(&[]).exits(1).json()), ["kubelet-stopped on master-1"]);
        doctor(&["--fix", "-y"]).exits(0);
        recovers(lab);
    });
}

pub fn apply_consults_the_rules_before_a_change_and_after_a_failure() {
    with_cluster(|lab| {
        lab.ssh("worker-1", "echo KUBELET_EXTRA_ARGS=--container-runtime=remote >/etc/default/kubelet; systemctl restart kubelet");
        names(lab, "kubelet-flag-removed on worker-1", false);
        describe(lab, "count: 2, labels: {checked: first}");
        lab.run("apply -y")
            .exits(1)
            .says("error[kubelet-flag-removed] worker-1")
            .says("--ignore kubelet-flag-removed");
        assert_eq!(lab.kubectl("get nodes -l checked -o name"), "");
        lab.run("apply -y --only worker-2 --timeout 15s")
            .exits(1)
            .says("error[kubelet-flag-removed] worker-1");
        assert_eq!(lab.kubectl("get nodes -l checked -o name"), "node/worker-2");
        lab.run("doctor --fix -y").exits(0);

        let image = Image::Probe.reference(VERSION);
        let mut crash = lab.kubectl_command(&format!("run crash --image {image} --restart Never"));
        let on_worker = r#"{"spec": {"nodeName": "worker-1"}}"#;
        Ran::of(crash.args([
            "--overrides",
            on_worker,
            "--",
            "sh",
            "-c",
            "echo no database; exit 3",
        ]))
        .exits(0);
        lab.kubectl("wait pod/crash --for jsonpath={.status.phase}=Failed --timeout 60s");
        lab.ssh("worker-2", "rm /etc/kubernetes/kubelet.conf; echo 1 >/root/hold; mount --bind -o ro /root/hold /proc/sys/net/ipv4/ip_forward; echo 0 >/root/hold");
        lab.run("apply -y -v")
            .exits(1)
            .says("pod default/crash: | no database")
            .says("worker-2: prepare the host")
            .says("doctor finds:\nerror[")
            .says("error[ip-forward-off] worker-2");
        lab.ssh("worker-2", "umount /proc/sys/net/ipv4/ip_forward");
        lab.kubectl("delete pod crash");
    });
}
