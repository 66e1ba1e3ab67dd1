//! Stories of machines that are the user's own, and of clusters that were built by hand.

use std::net::Ipv4Addr;

use hullwright_model::{HostId, Identity, Machine, Power, Record, Role};
use hullwright_planner::adoption::fingerprint;
use hullwright_planner::{Goal, Job, Op};
use serde_json::json;

use crate::NOTHING;
use crate::host::{Host, Kind};
use crate::world::World;

const NAMES: [&str; 4] = ["ant", "bee", "cat", "dog"];
const CA: &str = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";

fn address(name: &str) -> Ipv4Addr {
    Ipv4Addr::new(192, 0, 2, 1 + NAMES.iter().position(|it| *it == name).unwrap() as u8)
}

/// Writes the file, with `ant` as the control plane, and lists the hosts as their provider would.
fn list(world: &mut World, workers: &[&str], fields: &str) {
    list_all(world, &["ant"], workers, fields);
}

fn list_all(world: &mut World, control_planes: &[&str], workers: &[&str], fields: &str) {
    let addresses =
        |names: &[&str]| Vec::from_iter(names.iter().map(|it| address(it).to_string())).join(", ");
    let plugin = if fields.contains("plugin") { "" } else { "network: {plugin: routes}" };
    world.describe(&format!(
        "provider: {{ssh: {{}}}}\nsoftware: {{source: bundle}}\n{plugin}\n{fields}\npools:\n\
         - {{name: master, role: control-plane, hosts: [{}]}}\n\
         - {{name: worker, role: worker, hosts: [{}]}}",
        addresses(control_planes),
        addresses(workers)
    ));
    for host in world.hosts.values_mut() {
        host.machine.id = HostId { place: None, key: None }.to_string();
    }
    for name in control_planes.iter().chain(workers) {
        let (pool, role) = if control_planes.contains(name) {
            ("master", Role::ControlPlane)
        } else {
            ("worker", Role::Worker)
        };
        let id = HostId { place: Some(address(name).to_string()), key: None }.to_string();
        let machine = Machine {
            id,
            name: name.to_string(),
            pool: pool.into(),
            role,
            address: address(name),
            power: Power::On,
        };
        let host = world.hosts.entry(name.to_string());
        host.or_insert_with(|| Host::new(Kind::PlainVm, machine.clone(), "")).machine =
            machine.clone();
    }
}

fn built(workers: &[&str]) -> World {
    let mut world = World::new(Kind::PlainVm, "");
    list(&mut world, workers, "");
    assert_eq!(world.apply(), []);
    world.history.clear();
    world
}

fn recorded(world: &World) -> Vec<String> {
    let record = Record::parse(world.record.as_ref().unwrap()).unwrap();
    record.hosts.into_iter().map(|host| host.name).collect()
}

fn refusal(world: &World) -> String {
    world.plan().unwrap_err().message
}

#[test]
fn the_order_of_hosts_means_nothing_and_one_that_leaves_is_reset() {
    let mut world = built(&["bee", "cat"]);
    list(&mut world, &["cat", "bee"], "");
    assert_eq!(world.changes(), NOTHING);
    list(&mut world, &["cat"], "");
    assert_eq!(world.changes(), ["remove bee", "update routes"]);
    assert_eq!(world.apply(), []);
    assert_eq!([world.did("drain"), world.did("reset the host")], [["bee"], ["bee"]]);
    assert_eq!(recorded(&world), ["ant", "cat"]);
}

#[test]
fn a_first_apply_that_is_killed_anywhere_is_finished() {
    for steps in (0..40).step_by(3) {
        let mut world = World::new(Kind::PlainVm, "");
        list(&mut world, &["bee"], "");
        world.apply_for(steps);
        assert!(world.plan().unwrap().changes.iter().all(|change| !change.loses_data()), "{steps}");
        world.apply();
        assert_eq!(Vec::from_iter(world.nodes.keys()), ["ant", "bee"], "{steps}");
    }
}

#[test]
fn an_unreachable_host_is_skipped_while_listed_and_removed_unreset_once_not() {
    let mut world = built(&["bee", "cat"]);
    world.host("bee").cut_off = true;
    assert_eq!(world.changes(), NOTHING);
    assert_eq!(world.plan().unwrap().skipped.len(), 1);

    list(&mut world, &["cat"], "");
    let plan = world.plan().unwrap();
    assert!(plan.skipped.is_empty() && plan.changes[0].reason.contains("NOT reset"));
    world.apply();
    assert_eq!(world.did("reset the host"), NOTHING);
    assert_eq!(recorded(&world), ["ant", "cat"]);
}

#[test]
fn a_host_that_never_answered_is_not_recorded_and_holds_up_removals() {
    let mut world = built(&["bee"]);
    list(&mut world, &["bee", "cat", "dog"], "");
    world.host("cat").cut_off = true;
    world.apply();
    assert_eq!(recorded(&world), ["ant", "bee", "dog"]);
    list(&mut world, &["cat", "dog"], "");
    assert!(refusal(&world).contains("so bee is not removed"));
}

#[test]
fn a_host_with_someone_elses_kubernetes_is_refused() {
    let mut world = built(&[]);
    list(&mut world, &["bee"], "");
    world.host("bee").ca = Some("theirs".into());
    assert!(
        refusal(&world).starts_with("bee (192.0.2.2) has a Kubernetes that hullwright neither")
    );
    let theirs = Identity::new("theirs", "87654321", "bee").to_json();
    world.host("bee").files.insert(Identity::PATH.into(), theirs);
    assert!(refusal(&world).starts_with("bee (192.0.2.2) belongs to another cluster, theirs"));
}

#[test]
fn workers_whose_control_plane_and_record_are_lost_are_not_reset_unasked() {
    let mut world = built(&["bee"]);
    (world.record, world.nodes) = Default::default();
    world.hosts.remove("ant");
    list(&mut world, &["bee"], "");
    assert!(world.plan().unwrap().changes.iter().any(|change| change.loses_data()));
}

#[test]
fn a_small_control_plane_needs_consent() {
    let mut world = World::new(Kind::PlainVm, "");
    list(&mut world, &["bee"], "");
    world.host("bee").cpus = 1;
    assert!(world.plan().is_ok());
    world.host("ant").cpus = 1;
    assert!(refusal(&world).starts_with("ant (192.0.2.1) has 1 CPU"));
    world.file = world.file.replace("control-plane,", "control-plane, allowUndersized: true,");
    world.apply();
    assert!(world.host("ant").files["/etc/hullwright/kubeadm.yaml"].contains("NumCPU"));
}

/// `ant` and `bee` run Kubernetes with nothing of ours, and were set up with no thought of a reboot.
fn built_by_hand(version: &str) -> (World, String) {
    built_by_hand_on(&["ant"], version)
}

fn built_by_hand_on(control_planes: &[&str], version: &str) -> (World, String) {
    let mut world = World::new(Kind::PlainVm, "");
    list_all(&mut world, control_planes, &["bee"], crate::security::STOCK);
    world.apply();
    world.history.clear();
    world.record = None;
    world.objects.retain(|path, _| !path.contains("hullwright"));
    for node in world.nodes.values_mut() {
        node["metadata"]["annotations"] = json!({});
    }
    for host in world.hosts.values_mut() {
        (host.ca, host.kept_ca) = (Some(CA.into()), None);
        host.files.clear();
        host.written.clear();
        host.commands.retain(|command| {
            ["swapoff", "modprobe", "sysctl"].iter().any(|it| command.starts_with(it))
        });
    }
    let settings = format!(
        "apiVersion: kubeadm.k8s.io/v1beta3\nkubernetesVersion: v{version}\nnetworking: {{podSubnet: 10.244.0.0/16}}"
    );
    let path = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config";
    world.objects.insert(path.into(), json!({"data": {"ClusterConfiguration": settings}}));
    let fields = format!(
        "adopted: {{caFingerprint: '{}'}}\nversion: {version}\nnetwork: {{plugin: none}}",
        fingerprint(CA).unwrap()
    );
    list_all(&mut world, control_planes, &["bee"], &fields);
    (world, fields)
}

#[test]
fn an_adopted_cluster_gets_only_what_a_reboot_would_take_and_then_a_worker() {
    let (mut world, fields) = built_by_hand("1.34.3");
    assert_eq!(world.changes(), ["update demo", "update ant", "update bee"]);
    assert_eq!(world.apply(), []);
    let scripts = world.history.iter().filter_map(|step| match &step.op {
        Op::Job { job: Job::Prepare { .. }, script } if step.subject == "bee" => {
            Some(script.body())
        }
        _ => None,
    });
    insta::assert_snapshot!("adopted_vm", scripts.collect::<String>());

    world.history.clear();
    list(&mut world, &["bee", "cat"], &fields);
    assert_eq!(world.changes(), ["create cat"]);
    assert_eq!(world.apply(), []);
    assert_eq!(world.did("kubeadm join"), ["cat"]);

    // Kubernetes that trusts another CA is not what the file adopts.
    list(&mut world, &["bee", "cat", "dog"], &fields);
    world.host("dog").ca = Some(CA.replace("AAAA", "BBBB"));
    assert!(refusal(&world).contains("neither installed nor adopted"));
}

#[test]
fn an_old_adopted_cluster_is_kept_but_neither_grown_nor_upgraded() {
    let (mut world, fields) = built_by_hand("1.28.15");
    world.apply();
    list(&mut world, &["bee"], &fields.replace("1.28.15", "1.29.4"));
    assert!(refusal(&world).contains("does not upgrade what it did not install"));
    list(&mut world, &["bee", "cat"], &fields);
    assert!(refusal(&world).starts_with("cat cannot be set up with 1.28.15"));
}

#[test]
fn an_adopted_worker_is_never_reset_to_be_mended() {
    let (mut world, _) = built_by_hand("1.34.3");
    world.apply();
    world.nodes.remove("bee");
    world.apply();
    assert_eq!(world.did("kubeadm reset"), NOTHING);
}

#[test]
fn renewing_an_adopted_clusters_certificates_keeps_its_quorum() {
    let (mut world, _) = built_by_hand_on(&["ant", "cat", "dog"], "1.34.3");
    world.apply();
    world.goal = Goal::Renew(vec![Host::CERTIFICATE.into()]);
    assert_eq!(world.changes(), ["restart ant", "restart cat", "restart dog"]);
    world.host("dog").cut_off = true;
    assert!(refusal(&world).contains("taking ant down would lose etcd's quorum"));
}

#[test]
fn a_host_that_cannot_be_read_is_not_taken_for_dead() {
    let mut world = built(&["bee", "cat"]);
    world.host("cat").unknown.insert("images");
    list(&mut world, &["bee"], "");
    world.apply();
    assert!(world.nodes.contains_key("cat") && recorded(&world).contains(&"cat".into()));
}

#[test]
fn a_host_that_cannot_be_read_is_given_back_if_it_is_provably_ours() {
    let mut world = built(&["bee"]);
    let (cluster_id, api_endpoint) = (crate::world::ID.into(), (address("ant"), 6443).into());
    world.site = Some(hullwright_model::NetworkStatus::remote(cluster_id, api_endpoint));
    let is_given_back = |world: &World| {
        let driver = hullwright_distros::of(hullwright_model::DistributionName::Kubeadm);
        let plan = hullwright_planner::operations::give_back("demo", driver, &world.observe());
        let plan = plan.unwrap();
        assert_ne!(plan.skipped.len(), plan.steps.iter().filter(|it| it.subject == "bee").count());
        plan.skipped.is_empty()
    };
    for label in ["images", "identity"] {
        world.host("bee").unknown.insert(label);
        assert!(is_given_back(&world), "{label}");
    }
    world.nodes.remove("bee");
    assert!(!is_given_back(&world));
}

#[test]
fn a_host_that_leaves_the_file_keeps_a_pod_with_no_controller_until_the_flag() {
    let mut world = built(&["bee", "cat"]);
    crate::data::add_bare_pod(&mut world, "cat");
    list(&mut world, &["bee"], "");
    assert_eq!(world.changes()[0], "remove cat!");
    crate::data::is_refused(&mut world);
}
