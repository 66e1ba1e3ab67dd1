//! What is done to a MicroK8s cluster once it runs.

use hullwright_lab::{Hosts, cache_folder, until};
use hullwright_model::software::Image;
use hullwright_software::Cache;
use serde_json::json;

use crate::diagnoses::{Cure, fault};
use crate::microk8s::{
    DATA, NOTHING, apply, declare, lifeline, microk8s, take_or_build, timed, with_cluster,
};
use crate::releases::write_chart;
use crate::shared::{VERSION, deployment};

fn arguments(hosts: &Hosts) -> [String; 2] {
    ["ant", "bee"]
        .map(|name| hosts.on(name, &format!("cd {DATA}/args; tail -n +1 kube* containerd-*")))
}

pub fn bad_flags_are_undone_and_good_ones_last_until_they_leave_the_file() {
    with_cluster(|hosts| {
        let (before, master) = (arguments(hosts), lifeline(hosts, "ant"));
        declare(hosts, "ant", "kubeletArgs: {no-such-flag: 1}", "");
        hosts.run("apply -y").exits(1).says("unknown flag: --no-such-flag");
        assert_eq!((arguments(hosts), lifeline(hosts, "ant")), (before.clone(), master));

        declare(hosts, "ant", "", "api: {args: {apiServer: {event-ttl: soon}}}");
        hosts.run("apply -y").exits(1).says(r#"invalid argument "soon""#);
        assert_eq!(arguments(hosts), before);

        let capacities = || hosts.kubectl("get nodes -o jsonpath={..capacity.pods}");
        let api = "api: {args: {apiServer: {service-node-port-range: 20000-20100}}}";
        let worker =
            "kubeletArgs: {max-pods: 50}, containerd: {metrics: {address: '127.0.0.1:1339'}}";
        declare(hosts, "ant", worker, api);
        hosts.run("plan").exits(0).says("+--max-pods=50");
        assert_eq!(apply(hosts), ["restart node ant", "restart node bee"]);
        assert_eq!(capacities(), "110 50");
        hosts.on("bee", "curl -fsS http://127.0.0.1:1339/v1/metrics");
        hosts.kubectl("create service nodeport low --tcp 80 --node-port 20001");
        hosts.kubectl("delete service low");
        assert_eq!(hosts.plan(), NOTHING);

        declare(hosts, "ant", "", "");
        apply(hosts);
        assert_eq!((arguments(hosts), capacities().as_str()), (before, "110 110"));
    });
}

pub fn addons_and_a_release_follow_the_file() {
    with_cluster(|hosts| {
        let lifelines = || ["ant", "bee"].map(|name| lifeline(hosts, name));
        let before = lifelines();
        for (addons, server) in [("['dns:192.0.2.53']", "192.0.2.53"), ("[]", "/etc/resolv.conf")] {
            declare(hosts, "ant", "", &format!("addons: {addons}"));
            assert_eq!(apply(hosts), ["update addon dns"]);
            let corefile = hosts.kubectl("get configmap -n kube-system coredns -o yaml");
            assert!(corefile.contains(&format!("forward . {server}\n")), "{corefile}");
        }
        assert_eq!(lifelines(), before);

        declare(hosts, "ant", "", "addons: [hostpath-storge]");
        hosts.run("apply -y").exits(1).says("lists no add-on called hostpath-storge");

        // The hosts' network has no way out.
        Cache::new(cache_folder()).helm(&|_| ()).unwrap();
        write_chart(hosts, "1.0.0");
        let release = "releases: [{name: agent, chart: agent, everyNode: true}]";
        declare(hosts, "ant", "", &format!("addons: [hostpath-storage]\n{release}"));
        assert_eq!(apply(hosts), ["create addon hostpath-storage", "create release agent"]);
        assert_eq!(hosts.kubectl("get daemonset agent -o jsonpath={.status.numberReady}"), "2");
        a_claim_binds(hosts);
        assert_eq!(hosts.plan(), NOTHING);

        microk8s(hosts, "ant", "disable hostpath-storage");
        assert_eq!(apply(hosts), ["create addon hostpath-storage"]);

        declare(hosts, "ant", "", "");
        hosts.run("apply -y").exits(1).says("--allow-data-loss");
        timed(hosts, "apply -y --allow-data-loss");
        assert_eq!(hosts.kubectl("get daemonsets,storageclasses -o name"), "");
    });
}

fn a_claim_binds(hosts: &Hosts) {
    hosts.create(&json!({
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": "user"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}},
    }));
    let mut user = deployment("user", &Image::Probe.reference(VERSION), 1);
    user["spec"]["template"]["spec"]["volumes"] =
        json!([{"name": "data", "persistentVolumeClaim": {"claimName": "user"}}]);
    hosts.create(&user);
    hosts.kubectl("wait pvc/user --for jsonpath={.status.phase}=Bound --timeout 90s");
    hosts.kubectl("delete deployment,pvc user --wait=false");
}

pub fn faults_are_named_and_fixed_also_with_the_api_down() {
    with_cluster(|hosts| {
        assert_eq!(hosts.json("doctor"), json!({"findings": [], "unseen": []}));
        let on = |node, rule, plant: &str| fault(hosts, false, node, rule, plant, Cure::Automatic);
        on("bee", "microk8s-refresh-not-held", "snap refresh --unhold microk8s");
        on("ant", "microk8s-join-token-left", "/snap/bin/microk8s add-node");
        on("bee", "microk8s-stopped", "snap stop microk8s.daemon-apiserver-proxy");

        let with_api_down = |rule, plant: &str| {
            fault(hosts, true, "ant", rule, plant, Cure::Automatic);
        };
        let flag = format!("echo --insecure-port=0 >>{DATA}/args/kube-apiserver");
        let restart = "snap restart microk8s.daemon-kubelite";
        with_api_down("microk8s-argument-invalid", &format!("{flag}; {restart}"));
        with_api_down("microk8s-stopped", "/snap/bin/microk8s stop");
        until("`verify` passes", || hosts.run("verify").succeeded());
    });
}

pub fn a_backup_comes_back_in_place_and_on_another_host() {
    let hosts = take_or_build();
    let markers = || hosts.kubectl("get configmap before after --ignore-not-found -o name");
    hosts.kubectl("create configmap before");
    hosts.run("backup saved.tar").exits(0);
    hosts.kubectl("create configmap after");
    hosts.run("restore saved.tar -y").exits(1).says("--allow-data-loss");
    timed(&hosts, "restore saved.tar -y --allow-data-loss");
    assert_eq!(markers(), "configmap/before");
    hosts.on("ant", "ls /var/lib/hullwright/aside/*/backend/cluster.yaml");

    hosts.destroy("ant");
    declare(&hosts, "cat", "", "");
    timed(&hosts, "restore saved.tar -y");
    assert_eq!(markers(), "configmap/before");
    assert_eq!(hosts.ready_nodes(), ["bee", "cat"]);

    let later = "api: {extraNames: [later.example]}\nstorage: {provisioner: none}";
    declare(&hosts, "cat", "", later);
    hosts.run("apply -y").exits(0).says("gains later.example").says("a claim bound");
    hosts.kubectl("--tls-server-name later.example get --raw /readyz");
    assert_eq!(hosts.plan(), NOTHING);
}
