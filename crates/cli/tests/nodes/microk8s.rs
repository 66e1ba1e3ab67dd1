//! MicroK8s on the user's own hosts, against the stand-ins for `snap` and `microk8s`.

use std::collections::BTreeSet;
use std::fs;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use hullwright_lab::{Hosts, Ran, StandIn, changes};

use crate::own_hosts::TRACES;
use crate::shared::{boot_id, new_lab};

pub const DATA: &str = "/var/snap/microk8s/current";
pub const NOTHING: [&str; 0] = [];
const NAMES: [&str; 3] = ["ant", "bee", "cat"];
const USUAL: &str = "version: 1.34\naccess: {user: ops}\n\
    network: {podCidr: 10.200.0.0/16, serviceCidr: 10.96.0.0/20}";
const EXTRA_NAME: &str = "api: {extraNames: [edge.example]}";

/// A control plane `ant`, a worker `bee`, and `cat`, which is in no cluster.
static SHARED: Mutex<Option<Hosts>> = Mutex::new(None);

pub fn with_snapd(names: &[&str]) -> Hosts {
    Hosts::bare(new_lab().with_stand_in(StandIn::SNAP), names)
}

/// `master` and `worker` are each pool's hosts and further fields.
pub fn describe(hosts: &Hosts, master: (&[&str], &str), worker: (&[&str], &str), fields: &str) {
    let pool = |(names, fields): (&[&str], &str)| format!("hosts: {}, {fields}", hosts.list(names));
    hosts.describe(&format!(
        "provider: {{ssh: {{}}}}\ndistribution: microk8s\n{fields}\npools:\n\
         - {{name: master, role: control-plane, {}}}\n- {{name: worker, role: worker, {}}}",
        pool(master),
        pool(worker)
    ));
}

/// The shared cluster's file, with more fields for `bee` and at the top.
pub fn declare(hosts: &Hosts, master: &str, worker: &str, fields: &str) {
    describe(hosts, (&[master], ""), (&["bee"], worker), &format!("{USUAL}\n{fields}"));
}

/// Runs a command that must succeed, prints where its time went, and gives its changes.
#[track_caller]
pub fn timed(hosts: &Hosts, line: &str) -> Vec<String> {
    let started = Instant::now();
    let ran = hosts.run(&format!("{line} -o json")).exits(0);
    let changes = changes(&ran.json());
    let summary = ran.stderr.lines().find(|line| line.starts_with("Where "));
    let seconds = started.elapsed().as_secs();
    println!("{line}, {seconds} s: {}. {}", changes.join(", "), summary.unwrap_or_default());
    changes
}

#[track_caller]
pub fn apply(hosts: &Hosts) -> Vec<String> {
    timed(hosts, "apply -y")
}

#[track_caller]
pub fn microk8s(hosts: &Hosts, name: &str, line: &str) -> String {
    hosts.on(name, &format!("/snap/bin/microk8s {line}"))
}

/// The version, channel and notes that `snap list` shows.
pub fn listed(hosts: &Hosts, name: &str) -> String {
    hosts.on(name, "snap list microk8s | awk 'NR == 2 { print $2, $4, $6 }'")
}

/// Changes if Kubernetes or its runtime restarts.
pub fn lifeline(hosts: &Hosts, name: &str) -> String {
    let units = "snap.microk8s.daemon-kubelite snap.microk8s.daemon-containerd";
    hosts.on(name, &format!("systemctl show -p InvocationID {units}"))
}

pub fn take() -> Option<Hosts> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner).take()
}

pub fn take_or_build() -> Hosts {
    take().unwrap_or_else(|| {
        let hosts = with_snapd(&NAMES);
        hosts.add_user("ops");
        declare(&hosts, "ant", "", "");
        apply(&hosts);
        hosts
    })
}

/// `test` must leave the cluster as it found it. One that fails takes the cluster with it.
pub fn with_cluster(test: impl FnOnce(&Hosts)) {
    let hosts = take_or_build();
    test(&hosts);
    declare(&hosts, "ant", "", "");
    assert_eq!(hosts.plan(), NOTHING);
    *SHARED.lock().unwrap_or_else(PoisonError::into_inner) = Some(hosts);
}

pub fn a_cluster_is_built_grown_shrunk_rebooted_and_deleted() {
    let hosts = with_snapd(&NAMES);
    hosts.add_user("ops");
    let untouched = NAMES.map(|name| traces(&hosts, name));

    create(&hosts);
    let before = ["ant", "bee"].map(|name| lifeline(&hosts, name));
    assert_eq!(apply(&hosts), NOTHING);
    let said = fail_to_join(&hosts);
    assert_eq!(apply(&hosts), ["update node cat"]);
    assert_eq!(hosts.ready_nodes(), NAMES);
    assert_eq!(["ant", "bee"].map(|name| lifeline(&hosts, name)), before);
    each_token_was_for_one_join_and_is_gone(&hosts, &said);

    with_workers(&hosts, &["cat"]);
    assert_eq!(apply(&hosts), ["remove node bee"]);
    assert_eq!(hosts.ready_nodes(), ["ant", "cat"]);
    assert_eq!(traces(&hosts, "bee"), untouched[1]);

    let boots = ["ant", "cat"].map(|name| (name, boot_id(&hosts, name)));
    timed(&hosts, "reboot -y");
    assert!(boots.iter().all(|(name, before)| boot_id(&hosts, name) != *before));
    hosts.run("verify").exits(0);
    assert_eq!(hosts.plan(), NOTHING);

    assert_eq!(timed(&hosts, "delete -y")[..2], ["remove node cat", "remove node ant"]);
    assert_eq!(NAMES.map(|name| traces(&hosts, name)), untouched);
    hosts.run("status").exits(1).says("there is no cluster");
}

fn with_workers(hosts: &Hosts, workers: &[&str]) {
    describe(hosts, (&["ant"], ""), (workers, ""), &format!("{USUAL}\n{EXTRA_NAME}"));
}

fn traces(hosts: &Hosts, name: &str) -> String {
    let own = "ls -d /etc/microk8s.yaml /var/snap/microk8s /snap/microk8s 2>/dev/null || true";
    hosts.on(name, &format!("{TRACES}; {own}"))
}

fn create(hosts: &Hosts) {
    with_workers(hosts, &["bee"]);
    apply(hosts);
    let server = hosts.kubectl("config view -o jsonpath={..server}");
    assert_eq!(server, format!("https://{}:16443", hosts.address("ant")));
    assert_eq!(hosts.ready_nodes(), ["ant", "bee"]);
    let workers = hosts.kubectl("get nodes -l node.kubernetes.io/microk8s-worker -o name");
    assert_eq!(workers, "node/bee");
    for name in ["ant", "bee"] {
        assert_eq!(listed(hosts, name), "v1.34.3 1.34/stable classic,held");
    }

    assert_eq!(hosts.kubectl("get services -A -o jsonpath={..clusterIP}"), "10.96.0.1 10.96.0.10");
    let dns = hosts.kubectl("get pods -A -l k8s-app=kube-dns -o jsonpath={..podIP}");
    assert!(dns.starts_with("10.200."), "{dns}");
    hosts.kubectl("--tls-server-name edge.example get --raw /readyz");
    // Neither the ranges nor the name took a second start.
    let starts = "journalctl -q UNIT=snap.microk8s.daemon-kubelite.service | grep -c Started";
    assert_eq!(hosts.on("ant", starts), "1");
    // As OpenSSL 3.0 signs it, and as a TLS library may refuse it.
    let admin = hosts.on("ant", &format!("openssl x509 -noout -text -in {DATA}/certs/client.crt"));
    assert!(admin.contains("Version: 1 "), "{admin}");
    let stranger = "auth can-i list secrets --as system:serviceaccount:default:default";
    Ran::of(&mut hosts.kubectl_command(stranger)).exits(1).says("no");

    let for_ann = hosts.run("kubeconfig --user ann --admin").exits(0).stdout;
    fs::write(hosts.home().join("ann"), for_ann).unwrap();
    let ann = hosts.kubectl("--kubeconfig ann auth whoami");
    assert!(ann.contains("ann") && !ann.contains("system:masters"), "{ann}");
    hosts.kubectl("--kubeconfig ann get secrets -A");
    hosts.run("status").exits(0).says("is healthy");
}

/// Gives all that the run printed.
fn fail_to_join(hosts: &Hosts) -> String {
    let wall = "table ip wall { chain out { type filter hook output priority 0; \
                tcp dport 25000 reject with tcp reset; }; }";
    hosts.on("cat", &format!("nft '{wall}'"));
    with_workers(hosts, &["bee", "cat"]);
    let advice = format!("check that this node can reach {}:25000", hosts.address("ant"));
    let failed = hosts.run("apply -y -v").exits(1).says("Connection refused").says(&advice);
    assert_eq!(hosts.ready_nodes(), ["ant", "bee"]);
    hosts.on("cat", "nft delete table ip wall");

    // Its token has not yet run out, so only revoking it can have ended it.
    let again = format!("/snap/bin/microk8s join {} --worker", connections(hosts, "cat")[0]);
    assert!(hosts.try_on("cat", &again).unwrap_err().contains("invalid token"));
    failed.stdout + &failed.stderr
}

/// What each `microk8s join` there was given, as the log of its `sudo` has it.
fn connections(hosts: &Hosts, name: &str) -> Vec<String> {
    let log = hosts.on(name, "journalctl -q -o cat -t sudo");
    log.split_whitespace().filter(|word| word.contains(":25000/")).map(Into::into).collect()
}

fn each_token_was_for_one_join_and_is_gone(hosts: &Hosts, said: &str) {
    let tokens = |name| -> BTreeSet<String> {
        connections(hosts, name).iter().map(|it| it.split('/').nth(1).unwrap().into()).collect()
    };
    let (of_bee, of_cat) = (tokens("bee"), tokens("cat"));
    let all = &of_bee | &of_cat;
    assert_eq!((of_bee.len(), of_cat.len(), all.len()), (1, 2, 3));
    assert_eq!(hosts.on("ant", &format!("cat {DATA}/credentials/*-tokens.txt")), "");

    let patterns: Vec<_> = all.iter().flat_map(|token| ["-e", token]).collect();
    assert!(!all.iter().any(|token| said.contains(token)), "{said}");
    let at_home = Ran::of(hosts.inside("grep").arg("-rlF").args(&patterns).arg("."));
    assert_eq!((at_home.status, at_home.stdout.as_str()), (Some(1), ""));
    for name in NAMES {
        let search = format!(
            "grep -rlFs {0} --exclude-dir journal /etc /run/hullwright /var/lib/hullwright /var/log || true
             journalctl -q -o json --all | grep -F {0} | grep -vF '\"SYSLOG_IDENTIFIER\":\"sudo\"' || true",
            patterns.join(" ")
        );
        assert_eq!(hosts.on(name, &search), "", "on {name}");
    }
}
