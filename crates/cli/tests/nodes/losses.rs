//! Machines and files that are lost, and those that only seem so.

use hullwright_lab::{Lab, Ran, changes, until};

use crate::shared::{
    NODES, boot_id, describe, lifeline, machine_id, recovers, web_is_running, with_cluster,
};

const WORKERS: [&str; 2] = ["worker-1", "worker-2"];

/// Every object of these kinds, by its unique id.
fn objects(lab: &Lab) -> String {
    lab.kubectl("get namespaces,deployments,daemonsets,services,configmaps,serviceaccounts -A -o jsonpath={.items[*].metadata.uid}")
}

/// Applies a plan that loses data, checking that it needs the flag and keeps the workers' machines.
fn apply_with_consent(lab: &Lab, why: &str) {
    let workers = WORKERS.map(|node| boot_id(lab, node));
    let plan = lab.json("plan");
    assert_eq!(
        changes(&plan)[..3],
        ["replace node master-1", "replace node worker-1", "replace node worker-2"]
    );
    assert_eq!(plan["changes"][0]["dataLoss"], true);
    lab.run("apply -y").exits(1).says(why).says("--allow-data-loss");
    assert_eq!(changes(&lab.json("plan")), changes(&plan));

    lab.run("apply -y --allow-data-loss").exits(0).says("worker-1: kubeadm reset");
    assert_eq!(lab.ready_nodes(), NODES);
    assert_eq!(WORKERS.map(|node| boot_id(lab, node)), workers);
}

pub fn a_destroyed_worker_is_replaced() {
    with_cluster(|lab| {
        let (old, other) = (machine_id(lab, "worker-1"), lifeline(lab, "worker-2"));
        lab.destroy("worker-1");
        assert_eq!(lab.apply(), ["replace node worker-1", "update network routes"]);
        assert_eq!(lab.ready_nodes(), NODES);
        assert_ne!(machine_id(lab, "worker-1"), old);
        assert_eq!(lifeline(lab, "worker-2"), other);
    });
}

pub fn an_unreachable_worker_is_skipped_until_replaced() {
    with_cluster(|lab| {
        let old = machine_id(lab, "worker-2");
        let unplugged = lab.unplug("worker-2");
        describe(lab, "count: 1");
        let result = lab.run("apply -y -o json").exits(1).says("worker-2 was skipped").json();
        assert!(!changes(&result).iter().any(|change| change.contains("worker-2")));
        drop(unplugged);
        until("it is back", || lab.run("ssh worker-2 -- true").succeeded());
        assert_eq!(machine_id(lab, "worker-2"), old);

        describe(lab, "count: 2");
        until("the file is applied", || lab.run("apply -y").succeeded());
        assert_eq!(
            changes(&lab.json("replace worker-2 -y")),
            ["replace node worker-2", "update network routes"]
        );
        assert_ne!(machine_id(lab, "worker-2"), old);
    });
}

pub fn dns_leaves_a_dead_worker_that_held_all_of_it() {
    // The standard profile would keep them apart.
    let lab = &crate::shared::new_lab();
    let describe = |workers: &str| {
        lab.describe(&format!(
        "security: {{profile: stock}}\npools: [{{name: master, role: control-plane}}, {{name: worker, role: worker, {workers}}}]"
    ))
    };
    describe("count: 2");
    lab.apply();
    lab.kubectl("cordon master-1 worker-1");
    lab.kubectl("-n kube-system delete pods -l k8s-app=kube-dns --wait=false");
    until("both pods are on worker-2", || {
        let line = "-n kube-system get pods -l k8s-app=kube-dns -o jsonpath={..nodeName}";
        let nodes = lab.kubectl(line);
        if nodes == "worker-2 worker-2" { Ok(()) } else { Err(nodes) }
    });
    lab.kubectl("uncordon master-1 worker-1");

    let _unplugged = lab.unplug("worker-2");
    describe("count: 2, labels: {changed: yes}");
    let ran = lab.run("apply -y -o json --trace trace.json").exits(1).says("worker-2 was skipped");
    let checks = &ran.says("move CoreDNS off the dead nodes").json()["checks"];
    assert_eq!((&checks[4]["name"], &checks[4]["ok"]), (&"dns".into(), &true.into()), "{checks}");

    // Only the first of the run's observations waits for it, and tries twice at most.
    let trace = std::fs::read_to_string(lab.home().join("trace.json")).unwrap();
    let trace: serde_json::Value = serde_json::from_str(&trace).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let tries =
        events.iter().filter(|it| it["name"] == "examine" && it["args"]["subject"] == "worker-2");
    let starts = std::collections::BTreeSet::from_iter(tries.map(|it| it["ts"].as_u64()));
    assert!((1..=2).contains(&starts.len()), "{trace}");
}

pub fn a_wait_ends_with_the_power_of_the_machine_that_it_needs() {
    with_cluster(|lab| {
        let cut_when = |line: &str, landmark: &str, node: &str| {
            let mut command = lab.command(&Vec::from_iter(line.split(' ')));
            let ran = Ran::meddled_with(&mut command, landmark, || lab.cut_power(node));
            ran.exits(1).says(&format!("{node} was powered off during this run"));
            lab.apply();
        };
        // A budget that allows no eviction holds the drain, and no CoreDNS holds the check.
        lab.kubectl("create poddisruptionbudget web --selector app=web --min-available 2");
        cut_when("reboot worker-1 -y", "cannot be evicted", "master-1");
        lab.kubectl("delete poddisruptionbudget web");
        lab.kubectl("-n kube-system delete deployment coredns --cascade=foreground");
        cut_when("verify", "verify dns", "worker-2");
    });
}

pub fn an_unreachable_control_plane_stops_everything() {
    with_cluster(|lab| {
        let before = NODES.map(|node| lifeline(lab, node));
        let unplugged = lab.unplug("master-1");
        describe(lab, "count: 3");
        // At once, as each spends its time waiting for the same silent node.
        std::thread::scope(|scope| {
            scope.spawn(|| lab.run("apply -y").exits(1).says("master-1 exists but is unreachable"));
            scope.spawn(|| {
                lab.run("apply -y --allow-data-loss").exits(1).says("Nothing was changed")
            });
            let status = lab.run("status -o json").exits(1).json();
            assert_eq!(status["nodes"].as_array().unwrap().len(), 3);
        });
        drop(unplugged);
        until("it is back", || lab.run("ssh master-1 -- true").succeeded());
        assert_eq!(WORKERS.map(|node| lifeline(lab, node)), before[1..]);
        assert!(before[0].starts_with(&boot_id(lab, "master-1")));
        describe(lab, "count: 2");
        assert_eq!(lab.plan(), [""; 0]);
        recovers(lab);
    });
}

fn no_object_is_lost(lose_the_files: impl FnOnce(&Lab)) {
    with_cluster(|lab| {
        let (before, workers) = (objects(lab), WORKERS.map(|node| lifeline(lab, node)));
        let old_kubeconfig = lab.home().join("old-kubeconfig");
        std::fs::copy(lab.state_folder().join("kubeconfig"), &old_kubeconfig).unwrap();
        lose_the_files(lab);

        assert_eq!(lab.apply(), ["restart node master-1"]);
        assert_eq!(objects(lab), before);
        assert_eq!(WORKERS.map(|node| lifeline(lab, node)), workers);
        Ran::of(lab.kubectl_command("get nodes").env("KUBECONFIG", old_kubeconfig)).exits(0);
        web_is_running(lab);
    });
}

pub fn no_object_is_lost_with_etc_kubernetes_and_a_reboot() {
    no_object_is_lost(|lab| {
        lab.ssh(
            "master-1",
            "rm -r /etc/kubernetes; systemctl restart kubelet; systemctl --no-block reboot",
        );
        until("it has rebooted", || {
            lab.run("ssh master-1 -- test ! -e /run/cni-leases -a ! -e /run/hullwright").succeeded()
        });
    });
}

pub fn no_object_is_lost_with_etc_kubernetes_while_its_pods_run() {
    no_object_is_lost(|lab| _ = lab.ssh("master-1", "rm -r /etc/kubernetes"));
}

pub fn a_destroyed_control_plane_needs_consent() {
    with_cluster(|lab| {
        let id = lab.json("status")["id"].clone();
        lab.destroy("master-1");
        apply_with_consent(lab, "its machine is gone");
        assert_eq!(lab.json("status")["id"], id);
    });
}

pub fn a_reset_control_plane_starts_empty_only_with_consent() {
    with_cluster(|lab| {
        lab.ssh("master-1", "kubeadm reset --force");
        apply_with_consent(lab, "etcd's data is gone");
    });
}

pub fn a_lost_ca_needs_consent_but_keeps_the_objects() {
    with_cluster(|lab| {
        let before = objects(lab);
        lab.ssh("master-1", "rm -r /etc/kubernetes /var/lib/hullwright/pki");
        apply_with_consent(lab, "its CA is lost");
        assert_eq!(objects(lab), before);
    });
}
