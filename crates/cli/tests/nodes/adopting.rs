//! A cluster that a plain script built.

use std::fs;

use hullwright_lab::{Hosts, Ran, changes};

use crate::shared::{VERSION, new_lab};

const RIVALS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/rivals");
/// What its builder wrote, and the processes that would restart if that changed.
const THEIRS: &str = "sha256sum /etc/containerd/config.toml /etc/systemd/system/kubelet.service /var/lib/kubelet/config.yaml
    find /etc/kubernetes /etc/cni/net.d -type f -exec sha256sum {} + | sort
    pgrep -l '^(kubelet|containerd|etcd|kube-.*)$'";

/// On `ant` and `bee`, with one replacement in kubeadm's configuration.
pub fn build_by_hand(hosts: &Hosts, from: &str, to: &str) {
    Ran::of(hosts.inside("cp").args(["-r", RIVALS, "."])).exits(0);
    let config = hosts.home().join("rivals/files/kubeadm.yaml");
    fs::write(&config, fs::read_to_string(&config).unwrap().replace(from, to)).unwrap();
    let nodes = ["ant", "bee"].map(|name| hosts.address(name).to_string());
    let mut runbook = hosts.inside("bash");
    runbook.env("KEY", hosts.private_key()).env("NODES", nodes.join(" "));
    Ran::of(runbook.args("rivals/runbook.sh boot prepare init join network".split(' '))).exits(0);
    let wait = "kubectl --kubeconfig /etc/kubernetes/admin.conf wait --timeout 120s --all";
    let settled = format!(
        "{wait} nodes --for condition=Ready && \
         {wait} pods --all-namespaces --for condition=Ready"
    );
    hosts.on("ant", &settled);
}

pub fn it_is_adopted_made_reboot_proof_and_grown() {
    let hosts = Hosts::preloaded(new_lab(), VERSION, &["ant", "bee", "cat"]);
    let [ant, bee, cat] = ["ant", "bee", "cat"].map(|name| hosts.address(name).to_string());
    build_by_hand(&hosts, "v1beta4", "v1beta3");
    hosts.on("bee", "systemctl disable kubelet; rm /etc/sysctl.d/kubernetes.conf");
    let theirs = || ["ant", "bee"].map(|name| hosts.on(name, THEIRS));
    let before = theirs();

    hosts.describe_hosts(&["ant"], &["bee"], "");
    hosts.run("apply -y").exits(1).says("neither installed nor adopted");
    hosts.run(&format!("adopt --host root@{ant}")).exits(2).says("cluster.yaml exists");
    let path = hosts.home().join("cluster.yaml");
    fs::remove_file(&path).unwrap();
    hosts.run(&format!("adopt --host root@{bee}")).exits(1).says("is not a control plane");
    hosts.run(&format!("adopt --host root@{ant} --name {}", hosts.name)).exits(0);
    hosts.on("ant", "[ ! -e /var/lib/hullwright ]");

    let plan = hosts.run("plan -o json").exits(0).says("kubelet would not start at boot");
    let plan = plan.says("net.ipv4.ip_forward would be 0 after a reboot").json();
    let record = format!("update record {}", hosts.name);
    assert_eq!(changes(&plan), [record.as_str(), "update node bee", "update network routes"]);
    hosts.apply();
    assert_eq!(hosts.plan(), [""; 0]);
    assert_eq!(theirs(), before);

    let file = fs::read_to_string(&path).unwrap();
    fs::write(&path, format!("{file}      - {cat}\n")).unwrap();
    assert_eq!(hosts.apply(), ["create node cat", "update network routes"]);
    assert_eq!(hosts.ready_nodes(), ["ant", "bee", "cat"]);
    assert_eq!(hosts.plan(), [""; 0]);
    assert_eq!(theirs(), before);

    hosts.on("bee", "sync -f /etc");
    hosts.cut_power("bee");
    hosts.start("bee");
    hosts.run("verify").exits(0);

    let serial =
        || hosts.on("ant", "openssl x509 -noout -serial -in /etc/kubernetes/pki/apiserver.crt");
    let old = serial();
    hosts.run("renew-certs -y").exits(0);
    assert_ne!(serial(), old);
    hosts.run("backup").exits(0);

    hosts.run("delete -y").exits(1).says("--reset-adopted");
    assert_eq!(hosts.ready_nodes(), ["ant", "bee", "cat"]);
    hosts.run("delete -y --reset-adopted").exits(0);
    assert_eq!(hosts.on("ant", "pgrep -c '^(kube|etcd)' || true"), "0");
}

pub fn one_with_hidden_workers_and_an_endpoint_in_hosts_files_is_adopted_and_grown() {
    let hosts = Hosts::preloaded(new_lab(), VERSION, &["ant", "bee", "cat"]);
    let [ant, cat] = ["ant", "cat"].map(|name| hosts.address(name));
    hosts.add_user("ops");
    for name in ["ant", "bee"] {
        hosts.on(name, &format!("echo {ant} k8s-api >>/etc/hosts"));
    }
    let with_endpoint = "controlPlaneEndpoint: k8s-api:6443\nimageRepository:";
    build_by_hand(&hosts, "imageRepository:", with_endpoint);
    let only_from_ant = format!(
        "echo 'AllowUsers root ops@{ant}' >/etc/ssh/sshd_config.d/a.conf; systemctl restart ssh"
    );
    for name in ["bee", "cat"] {
        hosts.on(name, &only_from_ant);
    }

    let path = hosts.home().join("cluster.yaml");
    fs::remove_file(&path).unwrap();
    let adopted = hosts.run(&format!("adopt --host ops@{ant} --name {}", hosts.name)).exits(0);
    let file = fs::read_to_string(&path).unwrap();
    assert!(file.contains(&format!("bastion: ops@{ant}")), "{}{file}", adopted.stdout);
    fs::write(&path, format!("{file}      - {cat}\n")).unwrap();
    hosts.apply();
    assert_eq!(hosts.ready_nodes(), ["ant", "bee", "cat"]);
    assert_eq!(hosts.plan(), [""; 0]);
}

pub fn one_is_brought_up_to_the_standard_profile_when_its_file_asks() {
    let hosts = Hosts::preloaded(new_lab(), VERSION, &["ant", "bee"]);
    build_by_hand(&hosts, "", "");
    let path = hosts.home().join("cluster.yaml");
    fs::remove_file(&path).unwrap();
    let ant = hosts.address("ant");
    hosts.run(&format!("adopt --host root@{ant} --name {}", hosts.name)).exits(0);
    hosts.run("apply -y").exits(0);
    hosts.run("status").exits(0).says("encrypted Secrets");
    hosts.kubectl("create secret generic old --from-literal word=before-5d02aa");
    let holders =
        || hosts.on("ant", "sleep 1; grep -rlaF before-5d02aa /var/lib/etcd/member/snap || true");
    assert_ne!(holders(), "");
    let containers =
        || hosts.kubectl("get pods -A -l k8s-app=kube-proxy -o jsonpath={..containerID}");
    let before = containers();

    let file = fs::read_to_string(&path).unwrap();
    fs::write(&path, format!("{file}security: {{profile: standard}}\n")).unwrap();
    hosts.apply();
    assert_eq!((hosts.plan(), holders(), containers()), (vec![], String::new(), before));
    assert_eq!(hosts.kubectl("get secret old -o jsonpath={.data.word}"), "YmVmb3JlLTVkMDJhYQ==");
    hosts.run("doctor --security").exits(0);
    hosts.run("rotate ca -y").exits(1).says("known by its CA");
}
