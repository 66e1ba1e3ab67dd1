//! Stories told to the planner. `apply` in each runs until the plan is empty.

mod addons;
mod approvals;
mod changes;
mod cloud_integration;
mod data;
mod downloads;
mod etcd;
mod host;
mod life_cycle;
mod microk8s;
mod networking;
mod openshift;
mod outdated;
mod own_hosts;
mod own_hosts_file;
mod promises;
mod secrets;
mod security;
mod soak;
mod story;
mod systems;
mod unknowns;
mod upgrade_steps;
mod world;

use host::Kind;
use hullwright_model::{Identity, Power};
use hullwright_planner::{Job, Op};
use serde_json::json;
use world::World;

const NOTHING: [&str; 0] = [];

/// Every step of a first `apply`, with its script.
fn runbook(kind: Kind) -> String {
    let mut world = World::new(
        kind,
        "pools: [{name: master, role: control-plane}, {name: worker, role: worker}]",
    );
    assert_eq!(world.apply(), []);
    let shown = world.history.iter().map(|step| {
        let is_shown = |job: &Job| step.subject == "master-1" || *job == Job::Join;
        let script = match &step.op {
            Op::Job { job, script } if is_shown(job) && *job != Job::Record => script.body(),
            _ => "",
        };
        format!("### {}: {}\n{script}", step.subject, step.title)
    });
    shown.collect()
}

#[test]
fn a_plain_vm_gets_no_workaround_and_a_container_keeps_off_its_host() {
    let (vm, container) = (runbook(Kind::PlainVm), runbook(Kind::Container));
    for workaround in [
        "restrict_oom_score_adj",
        "failSwapOn",
        "evictionHard",
        "maxPerCore",
        "ignorePreflightErrors",
    ] {
        assert!(container.contains(workaround) && !vm.contains(workaround), "{workaround}");
    }
    for on_the_kernel in ["swapoff", "modprobe", "/etc/fstab"] {
        assert!(
            vm.contains(on_the_kernel) && !container.contains(on_the_kernel),
            "{on_the_kernel}"
        );
    }
    insta::assert_snapshot!("plain_vm", vm);
}

#[test]
fn the_corefile_follows_the_coredns_that_runs() {
    const CONFIG: &str = "/api/v1/namespaces/kube-system/configmaps/coredns";
    const STOCK: &str = "cache 30 {\n  disable denial cluster.local\n}\n";
    for (image, corefile) in [
        ("registry.k8s.io/coredns/coredns:v1.12.1", STOCK),
        ("x/coredns:v1.8.4", "cache 30 {\n}\n"),
    ] {
        let mut world = World::built();
        world.objects.insert(CONFIG.into(), json!({"data": {"Corefile": STOCK}}));
        let deployment = world
            .objects
            .get_mut("/apis/apps/v1/namespaces/kube-system/deployments/coredns")
            .unwrap();
        deployment["spec"]["template"]["spec"]["containers"][0]["image"] = image.into();
        world.apply();
        assert_eq!(world.objects[CONFIG]["data"]["Corefile"], corefile);
    }
}

#[test]
fn comments_and_order_in_the_file_change_nothing() {
    let mut world = World::built();
    world.describe("# Reordered.\nversion: 1.34\npools: [{name: worker, role: worker, count: 2}, {name: master, role: control-plane}]");
    assert_eq!(world.changes(), NOTHING);
}

#[test]
fn a_dead_worker_is_the_one_that_a_lower_count_removes() {
    let mut world = World::built();
    world.hosts.remove("worker-1");
    world.workers(1);
    assert_eq!(world.changes(), ["remove worker-1", "update routes"]);
    assert_eq!(world.apply(), []);
    assert_eq!(Vec::from_iter(world.nodes.keys()), ["master-1", "worker-2"]);
}

#[test]
fn a_renamed_pool_gets_its_new_nodes_before_the_old_are_drained() {
    let mut world = World::built();
    world.describe("pools: [{name: master, role: control-plane}, {name: web, role: worker}]");
    assert_eq!(world.apply(), []);
    let position = |title: &str| world.history.iter().position(|step| step.title == title).unwrap();
    assert!(
        position("kubeadm join") < position("set up the pod network")
            && position("set up the pod network") < position("drain")
    );
    assert_eq!(world.did("drain"), ["worker-2", "worker-1"]);
}

#[test]
fn the_control_plane_takes_pods_only_while_there_are_no_workers() {
    let mut world = World::built();
    world.workers(0);
    world.apply();
    assert_eq!(world.nodes["master-1"]["spec"]["taints"], json!([]));
    world.workers(1);
    world.apply();
    assert_eq!(
        world.nodes["master-1"]["spec"]["taints"][0]["key"],
        "node-role.kubernetes.io/control-plane"
    );
}

#[test]
fn a_node_that_is_not_ours_is_left_alone_and_keeps_its_name() {
    let mut world = World::built();
    let stranger = json!({"metadata": {"name": "worker-3"}, "spec": {}});
    world.nodes.insert("worker-3".into(), stranger.clone());
    assert_eq!(world.changes(), NOTHING);
    world.workers(3);
    assert_eq!(world.changes(), ["create worker-4", "update routes"]);
    world.apply();
    world.workers(0);
    world.apply();
    assert_eq!(world.nodes["worker-3"], stranger);
}

#[test]
fn an_unreachable_worker_is_skipped_and_the_rest_goes_on() {
    let mut world = World::built();
    world.host("worker-2").cut_off = true;
    world.workers(3);
    assert_eq!(world.plan().unwrap().skipped, [("worker-2".into(), "no answer".into())]);
    world.apply();
    assert!(
        world.nodes.contains_key("worker-3")
            && world.history.iter().all(|step| step.subject != "worker-2")
    );
    world.host("worker-2").cut_off = false;
    assert_eq!(world.changes(), ["update routes"]);
    world.apply();
}

#[test]
fn stopped_machines_are_started_and_nothing_more() {
    let mut world = World::built();
    world.hosts.values_mut().for_each(|host| host.machine.power = Power::Off);
    assert_eq!(world.changes(), ["restart master-1", "restart worker-1", "restart worker-2"]);
    assert_eq!(world.apply(), []);
    assert_eq!(world.history.len(), 4);
}

#[test]
fn a_loss_found_only_once_a_machine_is_on_was_not_agreed_to() {
    let mut world = World::built();
    world.host("master-1").machine.power = Power::Off;
    world.host("master-1").has_etcd = false;
    assert_eq!(world.changes(), ["restart master-1"]);
    assert!(world.apply()[0].loses_data());
}

#[test]
fn replacing_the_control_plane_loses_data_and_keeps_the_workers() {
    let mut world = World::built();
    world.host("master-1").cut_off = true;
    assert!(world.plan().unwrap_err().message.contains("master-1 exists but is unreachable"));
    world.replace = Some(world.host("master-1").machine.id.clone());
    assert_eq!(world.changes()[..3], ["replace master-1!", "replace worker-1", "replace worker-2"]);
    assert_eq!(world.apply(), []);
    assert_eq!(
        (world.did("destroy the machine"), world.did("kubeadm reset")),
        (vec!["master-1"], vec!["worker-1", "worker-2"])
    );
}

#[test]
fn a_site_or_a_host_of_another_cluster_or_of_none_is_refused() {
    let mut world = World::built();
    world.site.as_mut().unwrap().cluster_id = "fedcba98".into();
    assert!(world.plan().unwrap_err().message.contains("another run has created demo"));

    let mut world = World::built();
    world
        .host("worker-1")
        .files
        .insert(Identity::PATH.into(), Identity::new("other", "fedcba98", "worker-1").to_json());
    assert!(world.plan().unwrap_err().message.contains("belongs to cluster other (id fedcba98)"));
    world.host("worker-1").files.clear();
    assert!(world.plan().unwrap_err().message.contains("hullwright did not install"));
}

#[test]
fn only_keeps_to_one_node_and_leaves_the_rest_for_later() {
    let mut world = World::built();
    world.workers(4);
    world.only = Some("worker-3");
    world.apply();
    assert_eq!(world.did("create the machine"), ["worker-3"]);
    world.only = Some("wroker");
    assert!(world.plan().unwrap_err().hint.unwrap().contains("worker-4"));
    world.only = None;
    assert_eq!(world.changes(), ["create worker-4", "update routes"]);
    world.apply();
}

#[test]
fn a_record_from_a_later_release_is_refused_and_a_damaged_copy_is_mended() {
    let mut world = World::built();
    world.record = Some(r#"{"format": 99}"#.into());
    assert!(world.plan().unwrap_err().message.contains("format 99"));
    world.record = Some("{".into());
    assert_eq!(world.changes(), ["update demo"]);
    world.apply();
}

#[test]
fn a_record_in_format_1_still_opens() {
    let as_then = format!("{}\nprovider: {{local: {{loadBalancers: false}}}}", security::STOCK);
    let mut world = addons::built(&as_then);
    world.record = Some(include_str!("record_format_1.json").into());
    assert_eq!(world.changes(), NOTHING);
}

#[test]
fn a_first_apply_killed_after_any_step_is_finished_without_loss() {
    let mut whole = World::new(Kind::PlainVm, "");
    whole.apply();
    for steps in 0..whole.history.len() {
        let mut world = World::new(Kind::PlainVm, "");
        world.apply_for(steps);
        assert!(
            !world.changes().concat().contains('!'),
            "after {steps} steps: {:?}",
            world.changes()
        );
        assert_eq!(world.apply(), [], "after {steps} steps");
        assert_eq!(
            (world.did("create the machine").len(), world.did("kubeadm join").len()),
            (3, 2)
        );
    }
}

#[test]
fn any_run_of_edits_faults_and_kills_ends_with_exact_counts() {
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut world, mut count) = (World::built(), 2);
        for _ in 0..8 {
            let victim = random.choice(Vec::from_iter(world.hosts.keys().cloned()));
            match (random.u8(..6), victim) {
                (0, Some(name)) => _ = world.hosts.remove(&name),
                (1, Some(name)) => world.host(&name).machine.power = Power::Off,
                (2, Some(name)) => world.host(&name).ca = None,
                (3, Some(name)) => _ = world.nodes.remove(&name),
                _ => count = random.usize(..5),
            }
            world.workers(count);
            world.apply_for(random.usize(..25));
        }
        world.apply();
        assert_eq!(world.hosts.len(), count + 1, "seed {seed}");
        assert!(world.hosts.keys().eq(world.nodes.keys()), "seed {seed}");
        assert!(
            world.hosts.values().all(|host| host.ca == world.hosts["master-1"].ca),
            "seed {seed}"
        );
    }
}
