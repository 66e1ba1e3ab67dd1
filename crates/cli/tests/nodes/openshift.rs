//! An adopted OpenShift 3.11 and its everyday commands, on hosts that are laid out as one.

use std::fs;
use std::sync::{Mutex, PoisonError};

use hullwright_lab::{OpenShift, Ran, changes, until};
use hullwright_model::software::Image;
use serde_json::{Value, json};

use crate::shared::{VERSION, boot_id, deployment, new_lab};

pub const MASTER: &str = OpenShift::MASTER;
pub const INFRA: &str = OpenShift::INFRA;
pub const COMPUTE: &str = OpenShift::COMPUTE;
pub const NODES: [&str; 3] = OpenShift::NODES;
pub const NODE_CONFIG: &str = "/etc/origin/node/node-config.yaml";
pub const MASTER_CONFIG: &str = "/etc/origin/master/master-config.yaml";
pub const AZURE_CONFIG: &str = "/etc/origin/cloudprovider/azure.conf";
pub const USER: &str = "centos";
pub const NOTHING: [&str; 0] = [];
/// What `adopt` wrote, in the user's home folder.
const ADOPTED: &str = "adopted.yaml";
/// The [`settings`] as they were then.
const INSTALLED: &str = "installed.txt";

static SHARED: Mutex<Option<OpenShift>> = Mutex::new(None);

pub fn take() -> Option<OpenShift> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner).take()
}

fn keep(cluster: OpenShift) {
    *SHARED.lock().unwrap_or_else(PoisonError::into_inner) = Some(cluster);
}

/// A test that fails takes the cluster with it.
pub fn with_cluster(test: impl FnOnce(&OpenShift)) {
    let cluster = take().unwrap_or_else(adopted);
    test(&cluster);
    keep(cluster);
}

/// As [`with_cluster`], without the cloud provider that an earlier test may have left.
pub fn with_plain_cluster(test: impl FnOnce(&OpenShift)) {
    with_cluster(|cluster| {
        make_plain(cluster);
        test(cluster);
    });
}

/// Applies the adopted file, which must bring back the installer's very bytes. Gives the changes.
#[track_caller]
pub fn make_plain(cluster: &OpenShift) -> Vec<String> {
    describe(cluster, "", "");
    let changes = cluster.apply();
    let installed = fs::read_to_string(cluster.home().join(INSTALLED)).unwrap();
    assert_eq!(settings(cluster).join("\n"), installed);
    changes
}

fn adopted() -> OpenShift {
    let cluster = OpenShift::new(new_lab());
    cluster.add_user(USER);
    adopt(&cluster);
    cluster
}

fn adopt(cluster: &OpenShift) {
    let path = cluster.home().join("cluster.yaml");
    let _ = fs::remove_file(&path);
    let run = |node| {
        let host = cluster.address(node);
        cluster.run(&format!("adopt --host {USER}@{host} --name {}", cluster.name))
    };
    let before = (settings(cluster), lifelines(cluster));
    run(INFRA).exits(1).says("is not a control plane");
    run(MASTER).exits(0).says("past its end of life");
    cluster.on(MASTER, "[ ! -e /var/lib/hullwright ]");
    fs::copy(path, cluster.home().join(ADOPTED)).unwrap();
    fs::write(cluster.home().join(INSTALLED), before.0.join("\n")).unwrap();
    assert_eq!(cluster.apply(), [format!("update record {}", cluster.name)]);
    assert_eq!((settings(cluster), lifelines(cluster)), before);
}

/// The adopted file with one more line in each pool, and with more fields at its end.
pub fn describe(cluster: &OpenShift, in_pools: &str, fields: &str) {
    let text = fs::read_to_string(cluster.home().join(ADOPTED)).unwrap();
    let text = text.replace("    role: ", &format!("    {in_pools}\n    role: "));
    fs::write(cluster.home().join("cluster.yaml"), format!("{text}{fields}\n")).unwrap();
}

/// Every file and ConfigMap that a change of arguments could touch.
pub fn settings(cluster: &OpenShift) -> Vec<String> {
    let files = format!(
        "for path in {NODE_CONFIG} {MASTER_CONFIG} /etc/sysconfig/origin-node /etc/origin/cloudprovider/*; do
           if [ -e $path ]; then echo $(uname -n) $(stat -c %a $path) $(sha256sum $path); fi
         done"
    );
    let groups = objects(cluster, "configmaps -n openshift-node");
    let groups = groups.iter().map(|it| format!("{} {}", it["metadata"]["name"], it["data"]));
    NODES.iter().map(|node| cluster.on(node, &files)).chain(groups).collect()
}

/// Changes if a node's kubelet, or one of a master's servers, restarts.
pub fn lifeline(cluster: &OpenShift, node: &str) -> String {
    cluster.on(node, "pgrep -l '^(hyperkube|openshift|etcd)$'")
}

pub fn lifelines(cluster: &OpenShift) -> [String; 3] {
    NODES.map(|node| lifeline(cluster, node))
}

#[track_caller]
pub fn objects(cluster: &OpenShift, kind: &str) -> Vec<Value> {
    let listed = cluster.oc(&format!("get {kind} -o json")).unwrap();
    serde_json::from_str::<Value>(&listed).unwrap()["items"].as_array().unwrap().clone()
}

#[track_caller]
pub fn create(cluster: &OpenShift, object: &Value) {
    cluster.oc(&format!("create --validate=false -f - <<'END'\n{object}\nEND")).unwrap();
}

/// New sync pods compare each node's file with its ConfigMap, and must find nothing to do.
#[track_caller]
pub fn outlives_the_sync(cluster: &OpenShift) {
    const CHECKSUM: &str = "node.openshift.io/md5sum";
    let before = (settings(cluster), lifelines(cluster));
    cluster.oc("delete pods -n openshift-node -l app=sync --timeout 60s").unwrap();
    cluster.oc(&format!("annotate nodes --all {CHECKSUM}-")).unwrap();
    until("every node is synced", || {
        objects(cluster, "nodes").iter().try_for_each(|node| {
            let name = node["metadata"]["name"].as_str().unwrap();
            let own = cluster.on(name, &format!("md5sum <{NODE_CONFIG} | cut -c -32"));
            let noted = &node["metadata"]["annotations"][CHECKSUM];
            if *noted == *own { Ok(()) } else { Err(format!("{name} has noted {noted}")) }
        })
    });
    assert_eq!((settings(cluster), lifelines(cluster)), before);
}

pub fn it_is_adopted_and_the_everyday_commands_work() {
    with_plain_cluster(|cluster| {
        assert_eq!(cluster.plan(), NOTHING);
        let status = cluster.json("status");
        let nodes = status["nodes"].as_array().unwrap().iter();
        let nodes = nodes.map(|it| json!([it["name"], it["pool"], it["role"], it["ready"]]));
        let expected = json!([
            [MASTER, "master", "control-plane", true],
            [COMPUTE, "compute", "worker", true],
            [INFRA, "infra", "worker", true],
        ]);
        assert_eq!((nodes.collect(), &status["healthy"]), (expected, &json!(true)), "{status:#}");

        let as_user = |flags: &str, line: &str| {
            let config = cluster.run(&format!("kubeconfig{flags}")).exits(0).stdout;
            fs::write(cluster.home().join("issued"), config).unwrap();
            Ran::of(&mut cluster.kubectl_command(&format!("--kubeconfig issued {line}")))
        };
        as_user("", "version").exits(0).says("Server Version: v1.11.");
        as_user(" --user ada --admin", "get secrets -A").exits(0);
        as_user(" --user bob --group guests", "get nodes").exits(1).says(r#"User "bob" cannot"#);

        let silent = json!({"findings": [], "unseen": []});
        assert_eq!(cluster.json("doctor"), silent);
        let host = format!("{USER}@{}", cluster.address(MASTER));
        assert_eq!(cluster.json(&format!("doctor --host {host}")), silent);

        // The default node selector puts it on the compute node, which must evict it.
        create(cluster, &deployment("web", &Image::Probe.reference(VERSION), 1));
        let web = || {
            cluster.oc("rollout status deployment web --timeout 60s").unwrap();
            objects(cluster, "pods -l app=web")[0]["metadata"]["name"].clone()
        };
        let before = (boot_id(cluster, COMPUTE), web());
        assert_eq!(changes(&cluster.json("reboot -y ocp-node")), ["restart node ocp-node"]);
        assert!(boot_id(cluster, COMPUTE) != before.0 && web() != before.1);
        cluster.oc("delete deployment web").unwrap();
        cluster.run("verify").exits(0).says("3 of 3 nodes are Ready");

        for command in ["backup", "bundle", "renew-certs -y"] {
            let refusal = cluster.run(command).says("hullwright does not").says("OpenShift");
            assert_ne!(refusal.status, Some(0));
        }
    });
}

pub fn delete_leaves_the_cluster_running() {
    with_cluster(is_let_go);
    drop(take());
}

pub fn is_let_go(cluster: &OpenShift) {
    let before = (settings(cluster), lifelines(cluster));
    cluster.run("delete -y --reset-adopted").exits(2).says("never resets");
    cluster.run("delete -y").exits(0).says("The cluster runs on");
    for node in NODES {
        assert_eq!(cluster.on(node, "find /var/lib -path '*/hullwright/*' -type f"), "");
    }
    assert!(!cluster.oc("get secrets -A").unwrap().contains("hullwright"));
    outlives_the_sync(cluster);
    assert_eq!((settings(cluster), lifelines(cluster)), before);
}
