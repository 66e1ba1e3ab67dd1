//! Stories of MicroK8s. `apply` in each runs until the plan is empty.

mod file;
mod host;
mod world;

use std::collections::BTreeMap;

use host::{Computer, KUBELITE, pem};
use hullwright_model::{DistributionName, Secret};
use hullwright_planner::adoption::fingerprint;
use hullwright_planner::{Goal, Job, Op, RestoreSource, UnpackedBackup, operations};
use world::{COREDNS, COREFILE, World, address};

use crate::NOTHING;

const THREE: [&str; 3] = ["ant", "bee", "cat"];

fn refusal(world: &World) -> String {
    world.plan().unwrap_err().message
}

/// Every step that has run, with the scripts of these nodes.
fn runbook(world: &World, shown: &[&str]) -> String {
    let steps = world.history.iter().map(|step| {
        let script = match &step.op {
            _ if !shown.contains(&step.subject.as_str()) => String::new(),
            Op::Job { job, script } if *job != Job::Record => script.body().into(),
            Op::Handover(it) => {
                [&it.issue, &it.script, &it.revoke].map(|it| it.body()).join("---\n")
            }
            _ => String::new(),
        };
        format!("### {}: {}\n{script}", step.subject, step.title)
    });
    steps.collect()
}

#[test]
fn one_cpu_is_enough_and_ranges_and_names_are_set_before_the_first_start() {
    let mut world = World::default();
    let fields = "network: {podCidr: 10.200.0.0/16, serviceCidr: 10.96.0.0/12}\napi: {extraNames: [edge.example]}";
    world.list(&["ant"], &["bee"], fields);
    world.hosts.values_mut().for_each(|host| host.disk.cpus = 1);
    world.host("bee").hostname = "bee.example.com".into();
    assert_eq!(world.apply(), []);
    assert_eq!(Vec::from_iter(world.nodes.keys()), ["ant", "bee"]);
    assert_eq!(world.addons["dns"], ["/etc/resolv.conf", "10.96.0.10"]);
    assert_eq!(world.did("renew its certificates"), NOTHING);
    insta::assert_snapshot!("created", runbook(&world, &["ant", "bee"]));
}

#[test]
fn offline_the_bases_go_first_and_only_an_unasserted_snap_is_dangerous() {
    let mut world = World::default();
    let files = "[s/microk8s_9.snap, s/microk8s_9.assert, s/core22_2.snap, s/snapd_1.snap, s/snapd_1.assert]";
    world.list(&["ant"], &[], &format!("software: {{snaps: {files}}}"));
    let refusal = world.plan().map(drop).unwrap_err().message;
    assert!(refusal.contains("s/core22_2.snap, which has no .assert"), "{refusal}");
    world.list(&["ant"], &[], &format!("software: {{snaps: {files}, allowUnsignedSnaps: true}}"));
    world.apply_for(7);
    let runbook = runbook(&world, &["ant"]).replace("/var/lib/hullwright/snaps/", "");
    assert_eq!(
        Vec::from_iter(runbook.lines().filter_map(|line| line.strip_prefix("snap ")).skip(1)),
        [
            "ack microk8s_9.assert",
            "ack snapd_1.assert",
            "install snapd_1.snap",
            "install core22_2.snap --dangerous",
            "install microk8s_9.snap --classic",
            "refresh --hold microk8s",
        ]
    );
}

#[test]
fn a_first_apply_that_is_killed_anywhere_ends_as_one_cluster() {
    for steps in 1..24 {
        let mut world = World::default();
        world.list(&THREE, &["dog"], "addons: [ingress]");
        world.apply_for(steps);
        world.apply();
        assert_eq!(world.members, THREE.map(address), "after {steps}");
        assert_eq!((world.nodes.len(), world.addons.len()), (4, 2), "after {steps}");
        assert_eq!(world.did("microk8s join").len(), 3, "after {steps}");
    }
}

#[test]
fn it_grows_to_three_control_planes_and_shrinks_to_another_one() {
    let mut world = World::built(&["ant"], &["dog"], "");
    world.list(&THREE, &["dog", "eel"], "");
    assert_eq!(world.changes(), ["create bee", "create cat", "create eel", "create demo"]);
    assert_eq!(world.apply(), []);
    assert_eq!(
        [world.did("take a backup"), world.did("wait for three voters")],
        [&["ant"][..], &THREE]
    );

    world.host("dog").snap().upstream = Some(address("cat"));
    world.host("eel").snap().upstream = Some(address("cat"));
    world.list(&["cat"], &["eel"], "");
    assert_eq!(world.apply(), []);
    assert_eq!(world.did("microk8s leave"), ["bee", "ant"]);
    assert_eq!(world.members, [address("cat")]);
    assert_eq!(Vec::from_iter(world.nodes.keys()), ["cat", "eel"]);
}

#[test]
fn a_dead_control_plane_leaves_dqlite_before_a_living_one() {
    let mut world = World::built(&THREE, &[], "");
    world.host("bee").disk.cut_off = true;
    let reboot = operations::reboot(
        hullwright_distros::of(hullwright_model::DistributionName::Microk8s),
        &world.observe(),
        &["cat".into()],
    );
    assert!(reboot.unwrap_err().message.contains("quorum, as bee is down"));

    world.list(&["ant"], &[], "");
    assert_eq!(world.apply(), []);
    let position = |title: &str| world.history.iter().position(|it| it.title == title).unwrap();
    assert!(position("take bee out of dqlite") < position("microk8s leave"));
    assert_eq!(world.members, [address("ant")]);
}

#[test]
fn a_first_control_plane_that_was_wiped_or_has_left_joins_the_others() {
    for is_wiped in [true, false] {
        let mut world = World::built(&THREE, &[], "");
        if is_wiped {
            *world.host("ant") = Computer::new(world.hosts["ant"].disk.machine.clone());
        } else {
            world.host("ant").snap().is_bound = false;
            world.members.remove(0);
        }
        assert!(!world.changes().iter().any(|change| change.ends_with('!')));
        assert_eq!(world.apply(), []);
        assert_eq!(world.did("microk8s join"), ["ant"]);
        assert_eq!(world.members, ["bee", "cat", "ant"].map(address));
    }
}

#[test]
fn losing_the_only_control_plane_is_loss_of_data_and_the_workers_join_anew() {
    let mut world = World::built(&["ant"], &["bee"], "");
    *world.host("ant") = Computer::new(world.hosts["ant"].disk.machine.clone());
    world.members.clear();
    assert_eq!(world.changes()[..2], ["replace ant!", "replace bee"]);
    assert_eq!(world.apply(), []);
    assert_eq!([world.did("microk8s leave"), world.did("microk8s join")], [["bee"], ["bee"]]);
}

#[test]
fn what_has_lapsed_is_put_right_without_a_join() {
    let mut world = World::built(&["ant"], &["bee", "cat"], "");
    world.host("ant").snap().is_stopped = true;
    world.host("ant").snap().tokens.insert("bee".into());
    world.host("bee").snap().is_held = false;
    let disabled =
        world.hosts["ant"].arguments("kube-apiserver").replace("RBAC,Node", "AlwaysAllow");
    world.host("ant").set_arguments("kube-apiserver", disabled);
    world.nodes.remove("cat");
    world.objects.remove(COREDNS);
    world.apply();
    assert_eq!(world.did("microk8s join"), NOTHING);
    assert!(world.host("bee").snap().is_held && world.host("ant").snap().tokens.is_empty());
    assert!(world.nodes.contains_key("cat") && world.objects.contains_key(COREDNS));
    assert!(world.hosts["ant"].arguments("kube-apiserver").contains("=RBAC,Node\n"));
}

#[test]
fn an_upgrade_that_is_killed_anywhere_refreshes_each_node_once_and_in_order() {
    for steps in 0..26 {
        let mut world = World::built(&THREE, &["dog", "eel"], "");
        world.list(&THREE, &["dog", "eel"], "version: 1.34/candidate");
        assert_eq!(world.apply_for(steps), []);
        world.apply();
        assert_eq!(world.history[0].title, "take a backup");
        assert_eq!(world.did("snap refresh"), ["ant", "bee", "cat", "dog", "eel"]);
        assert_eq!(world.host("eel").snap().channel, "1.34/candidate");
        assert!(world.cordoned().is_empty());
    }
}

#[test]
fn an_upgrade_needs_every_control_plane_and_goes_by_what_is_installed() {
    let mut world = World::built(&THREE, &[], "");
    world.host("cat").snap().channel = "1.34/stable".into();
    assert!(refusal(&world).contains("cat: Kubernetes cannot be downgraded from 1.34 to 1.33."));
    world.list(&THREE, &[], "version: 1.34");
    world.host("bee").disk.cut_off = true;
    assert!(refusal(&world).contains("bee is unreachable"));
    world.host("bee").disk.cut_off = false;
    world.nodes.get_mut("cat").unwrap()["status"]["nodeInfo"]["kubeletVersion"] = "v1.34.2".into();
    assert_eq!(world.apply(), []);
    assert_eq!(world.did("snap refresh"), ["ant", "bee"]);
}

#[test]
fn flags_change_through_the_gate_and_go_without_a_trace() {
    let mut world = World::built(&["ant"], &["bee"], "");
    let texts = |world: &World| {
        [("ant", "kube-apiserver"), ("bee", "kubelet")]
            .map(|(node, it)| world.hosts[node].arguments(it).to_owned())
    };
    let before = texts(&world);
    let fields = "api: {args: {apiServer: {feature-gates: A=true}}}\n\
                  worker.kubeletArgs: {eviction-hard: memory.available<1Gi}\n\
                  worker.containerd: {metrics: {address: ''}}";
    world.list(&["ant"], &["bee"], fields);
    let plan = world.plan().unwrap();
    let Op::RollOut(rollout) = &plan.steps[0].op else { panic!("{plan:?}") };
    let restarts =
        rollout.batches.iter().flatten().map(|it| (it.machine.name.as_str(), it.units.join(" ")));
    assert_eq!(
        Vec::from_iter(restarts),
        [("bee", format!("snap.microk8s.daemon-containerd {KUBELITE}")), ("ant", KUBELITE.into())]
    );
    insta::assert_snapshot!("flags", String::from_iter(plan.changes.iter().map(|it| &*it.diff)));
    assert_eq!(world.apply(), []);
    world.list(&["ant"], &["bee"], "");
    assert_eq!(world.apply(), []);
    assert_eq!(texts(&world), before);
}

#[test]
fn a_worker_sheds_the_control_planes_flags_that_its_join_copied() {
    let fields = "master.kubeletArgs: {resolv-conf: /etc/own.conf}\n\
                  master.files: [{path: /etc/own.conf, content: nameserver}]\n\
                  worker.kubeletArgs: {max-pods: 50}";
    let mut world = World::built(&["ant"], &[], fields);
    world.list(&["ant"], &["bee"], fields);
    assert_eq!(world.apply(), []);
    let flags = world.hosts["bee"].arguments("kubelet");
    assert!(flags.contains("--max-pods=50\n") && !flags.contains("resolv-conf"), "{flags}");
    assert!(world.nodes.contains_key("bee"));
}

#[test]
fn a_control_plane_has_the_apis_flags_before_it_joins() {
    let fields = "api: {args: {apiServer: {encryption-provider-config: /etc/keys.yaml}}}";
    let killed_after = |steps| {
        let mut world = World::built(&["ant"], &[], fields);
        world.list(&THREE, &[], fields);
        world.apply_for(steps);
        world
    };
    let has_joined = |world: &World| !world.did("microk8s join").is_empty();
    let mut world = (1..24).map(killed_after).find(has_joined).unwrap();
    assert!(world.hosts["bee"].arguments("kube-apiserver").contains("/etc/keys.yaml"));
    world.apply();
}

#[test]
fn only_our_own_addons_are_disabled_and_new_arguments_enable_one_anew() {
    let mut world = World::built(&["ant"], &[], "addons: [ingress, 'metallb:10.0.0.1-10.0.0.9']");
    world.enable("registry", Vec::new());
    world.addons.remove("ingress");
    assert_eq!(world.changes(), ["create ingress"]);
    world.apply();
    world.list(&["ant"], &[], "addons: [metallb 10.0.0.1-10.0.0.20]");
    assert_eq!(world.changes(), ["remove ingress!", "replace metallb!"]);
    assert_eq!(world.apply(), []);
    assert_eq!(Vec::from_iter(world.addons.keys()), ["dns", "metallb", "registry"]);
    assert_eq!(world.addons["metallb"], ["10.0.0.1-10.0.0.20"]);
}

#[test]
fn an_addon_that_shows_as_enabled_before_we_enable_it_is_pointed_out() {
    let mut world = World::built(&["ant"], &[], "addons: [ingress]");
    world.list(&["ant"], &[], "addons: [ingress, registry]");
    let reason = |world: &World| world.plan().unwrap().changes.last().unwrap().reason.clone();
    assert_eq!(reason(&world), "an add-on of MicroK8s");
    world.enable("registry", Vec::new());
    assert!(reason(&world).contains("nothing is installed"));
}

#[test]
fn helm_is_never_switched_and_other_addons_get_the_proxy() {
    let mut world = World::built(&["ant"], &["bee"], "addons: [helm3]");
    world.list(
        &["ant"],
        &["bee"],
        "addons: [ingress]\nsoftware: {proxy: 'http://proxy.example:3128'}",
    );
    world.apply();
    assert_eq!(Vec::from_iter(world.addons.keys()), ["dns", "ingress"]);
    world.history.retain(|step| step.title == "enable ingress");
    let script = runbook(&world, &["ant"]);
    assert!(script.contains("proxy.example:3128") && script.contains(",192.0.2.2"), "{script}");
}

#[test]
fn a_worker_that_was_refreshed_by_hand_has_its_pods_mount_the_new_folder() {
    let mut world = World::built(&["ant"], &["bee"], "");
    world.host("bee").snap().has_stale_mounts = true;
    assert_eq!(world.changes(), ["restart bee"]);
    assert_eq!(world.apply(), []);
    assert!(!world.host("bee").snap().has_stale_mounts);
}

#[test]
fn a_newer_calico_waits_until_every_node_is_there() {
    let mut world = World::built(&["ant"], &["bee"], "");
    world.host("ant").snap().has_newer_calico = true;
    world.host("bee").disk.cut_off = true;
    assert!(!world.changes().contains(&"restart calico".into()));
    world.host("bee").disk.cut_off = false;
    assert_eq!(world.changes(), ["restart calico"]);
    assert_eq!(world.apply(), []);
    assert_eq!(world.did("move to the snap's Calico"), ["ant"]);
}

#[test]
fn new_servers_for_dns_change_one_line_and_switch_nothing() {
    let mut world = World::built(&["ant"], &["bee"], "");
    let corefile = |servers: &str| {
        let own_zone = "corp:53 {\n  forward . 10.0.0.1\n}";
        format!("{own_zone}\n.:53 {{\n  forward . {servers} {{\n    prefer_udp\n  }}\n}}\n")
    };
    let config = |text: String| serde_json::json!({"data": {"Corefile": text}});
    world.objects.insert(COREFILE.into(), config(corefile("/etc/resolv.conf")));
    for (fields, servers) in
        [("addons: ['dns:1.1.1.1,9.9.9.9']", "1.1.1.1 9.9.9.9"), ("", "/etc/resolv.conf")]
    {
        world.list(&["ant"], &["bee"], fields);
        assert_eq!(world.changes(), ["update dns"]);
        assert_eq!(world.apply(), []);
        assert_eq!(world.objects[COREFILE]["data"]["Corefile"], corefile(servers));
    }
    assert_eq!(world.did("disable dns"), NOTHING);

    world.list(&["ant"], &["bee"], "addons: ['dns:one.example']");
    assert!(refusal(&world).contains("`one.example`, which is no IP address"));
    world.list(&["ant"], &["bee"], "addons: ['dns:1.1.1.1']");
    world.objects.insert(COREFILE.into(), config(".:53 {\n}\nb {\n  forward . ::1\n}\n".into()));
    assert!(refusal(&world).contains("no line `forward .`"));
}

#[test]
fn dns_gets_onto_the_control_plane_when_the_workers_are_tainted() {
    let world = World::built(&["ant"], &["bee"], "worker.taints: [{key: gpu, effect: NoSchedule}]");
    let tolerations = &world.objects[COREDNS]["spec"]["template"]["spec"]["tolerations"];
    assert_eq!(tolerations[0]["key"], "node-role.kubernetes.io/control-plane");
}

#[test]
fn the_apis_names_follow_the_file_and_certificates_are_renewed_when_asked() {
    let mut world = World::built(&["ant"], &["bee"], "api: {extraNames: [old.example]}");
    world.list(&["ant"], &["bee"], "api: {endpoint: new.example, extraNames: [203.0.113.9]}");
    assert_eq!(world.changes(), ["restart ant"]);
    assert_eq!(world.apply(), []);
    let template = &world.host("ant").snap().csr_template;
    assert!(
        template.contains("IP.100 = 203.0.113.9\nDNS.101 = new.example\n")
            && !template.contains("old.")
    );

    world.goal = Goal::renew(&world.observe());
    assert_eq!(world.apply(), []);
    assert_eq!(world.did("renew its certificates"), ["ant", "ant"]);
}

fn restoring(ca: String) -> Goal {
    let parts = [
        ("certs/ca.crt", ca),
        ("certs/ca.key", "key".into()),
        ("certs/serviceaccount.key", "key".into()),
    ];
    Goal::Restore(RestoreSource::Backup(UnpackedBackup {
        taken: jiff::Timestamp::UNIX_EPOCH,
        snapshot: "snapshot".into(),
        parts: Secret::new(BTreeMap::from(parts.map(|(name, text)| (name.into(), text)))),
        nodes: vec!["ant".into(), "dog".into()],
    }))
}

#[test]
fn a_restore_empties_the_other_control_planes_first_and_keeps_the_workers() {
    let mut world = World::built(&THREE, &["dog"], "");
    world.goal = restoring(world.host("ant").snap().ca.clone());
    assert!(world.changes().contains(&"replace dqlite!".into()));
    assert_eq!(world.apply(), []);
    assert_eq!([world.did("microk8s join"), world.did("move its data aside")], [["bee", "cat"]; 2]);
    insta::assert_snapshot!("restored", runbook(&world, &["ant"]));
}

#[test]
fn a_backup_comes_back_on_another_host_with_no_loss_and_the_workers_find_it() {
    let mut world = World::built(&["ant"], &["dog"], "");
    let ca = world.host("ant").snap().ca.clone();
    world.hosts.remove("ant");
    world.list(&["eel"], &["dog"], "");
    world.goal = restoring(ca.clone());
    assert!(world.changes().contains(&"replace dqlite".into()));
    assert_eq!(world.apply(), []);
    assert_eq!(Vec::from_iter(world.nodes.keys()), ["dog", "eel"]);
    let worker = world.host("dog").snap();
    assert_eq!((&worker.ca, worker.upstream), (&ca, Some(address("eel"))));
}

#[test]
fn a_lost_quorum_is_named_and_the_survivor_carries_on() {
    let mut world = World::built(&THREE, &[], "");
    for name in ["ant", "bee"] {
        *world.host(name) = Computer::new(world.hosts[name].disk.machine.clone());
    }
    assert!(world.plan().unwrap_err().hint.unwrap().contains("restore --from cat"));
    world.goal = Goal::Restore(RestoreSource::Survivor("cat".into()));
    assert_eq!(world.apply(), []);
    assert_eq!(world.members, ["cat", "ant", "bee"].map(address));
}

#[test]
fn an_adopted_cluster_is_only_held_until_its_file_asks_for_more() {
    let mut world = World::default();
    world.list(&["ant"], &["bee"], "");
    for name in ["ant", "bee"] {
        world.host(name).install("1.33/edge", name);
    }
    world.found("ant");
    world.join_by_hand("bee", "ant", true);
    assert!(refusal(&world).contains("neither installed nor adopted"));

    let observed = world.observe();
    let hosts = [("ant", observed.host("ant").unwrap())];
    let found = hullwright_distros::of(DistributionName::Microk8s)
        .inspect(observed.api.as_ref().unwrap(), &hosts)
        .unwrap();
    assert_eq!(Some(&found.ca_fingerprint), fingerprint(&pem("ant")).as_ref());
    assert_eq!(found.pod_cidr.unwrap().to_string(), "10.1.0.0/16");
    assert!(found.notes.concat().contains("addons: [rbac]"));

    let adopted = format!("adopted: {{caFingerprint: '{}'}}", found.ca_fingerprint);
    world.list(&["ant"], &["bee"], &adopted);
    assert_eq!(world.apply(), []);
    assert!(world.host("bee").snap().is_held && world.addons.is_empty());
    assert_eq!(world.host("ant").snap().channel, "1.33/edge");
    assert!(world.hosts["ant"].arguments("kube-apiserver").contains("AlwaysAllow"));

    world.list(&["ant"], &["bee", "cat"], &format!("{adopted}\naddons: [rbac, dns]"));
    assert_eq!(world.apply(), []);
    assert_eq!(world.did("microk8s join"), ["cat"]);
    assert!(
        world.hosts["ant"].arguments("kube-apiserver").contains("RBAC") && world.addons.len() == 1
    );

    let flags = world.hosts["ant"].arguments("kube-apiserver").to_owned();
    world.host("ant").set_arguments("kube-apiserver", flags + "--oidc-client-id=team\n");
    let grown = format!("{adopted}\naddons: [rbac, dns]");
    world.list(&["ant", "dog", "eel"], &["bee", "cat"], &grown);
    assert!(refusal(&world).contains("dog would lack flags that ant has: oidc-client-id"));
    let declared = grown + "\napi: {args: {apiServer: {oidc-client-id: team}}}";
    world.list(&["ant", "dog", "eel"], &["bee", "cat"], &declared);
    world.apply();
    assert!(world.hosts["dog"].arguments("kube-apiserver").contains("--oidc-client-id=team"));
}

#[test]
fn no_unknown_section_changes_anything() {
    let mut world = World::built(&THREE, &["dog"], "");
    for node in [("ant", true), ("cat", true), ("dog", false)] {
        crate::unknowns::fail_every_section(DistributionName::Microk8s, node, |label| {
            world.host(node.0).disk.unknown = [label].into();
            world.plan()
        });
        world.host(node.0).disk.unknown.clear();
    }
}

#[test]
fn one_odd_ca_file_makes_no_other_node_join_anew() {
    let mut world = World::built(&["ant"], &["bee"], "");
    let ca = world.host("ant").snap().ca.clone();
    world.host("ant").disk.ca_file = Some(pem("the company's") + &ca);
    assert_eq!(world.changes(), NOTHING);
    world.host("ant").disk.ca_file = Some(pem("another"));
    assert!(refusal(&world).contains("is not the CA that its own kubeconfig and bee trust"));

    let mut world = World::built(&THREE, &["dog"], "");
    world.host("ant").snap().ca = pem("another");
    let rejoins = |change: &&String| change.starts_with("replace");
    assert_eq!(Vec::from_iter(world.changes().iter().filter(rejoins)), ["replace ant"]);
}
