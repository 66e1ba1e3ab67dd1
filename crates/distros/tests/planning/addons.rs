//! Stories of releases and storage, and the model's part in them.

use std::collections::BTreeMap;

use hullwright_model::{Cluster, Digests, DistributionName};
use hullwright_planner::{Goal, Op, RestoreSource, UnpackedBackup};
use serde_json::{Value, json};

use crate::NOTHING;
use crate::host::Kind;
use crate::world::{World, merge};

pub const VOLUMES: &str = "/api/v1/persistentvolumes";
const CLASSES: &str = "/apis/storage.k8s.io/v1/storageclasses";
pub const REVISIONS: &str = "/api/v1/secrets";
pub const CLAIMS: &str = "/api/v1/persistentvolumeclaims";

pub fn read_files(cluster: &mut Cluster) {
    crate::secrets::load(cluster);
    for release in &mut cluster.releases {
        release.files.0 = Some(Digests {
            chart: "digest".into(),
            objects: hullwright_model::Secret::new(Vec::new()),
            images: Vec::new(),
        });
    }
}

/// Adds the lists that the planner asks for, of the objects that lie below their paths.
pub fn list(objects: &mut BTreeMap<String, Value>) {
    for path in
        hullwright_planner::probe::api_paths(hullwright_distros::of(DistributionName::Kubeadm))
    {
        let kind = path.split('?').next().unwrap();
        let label = path.split_once("?labelSelector=hullwright%2F").map(|(_, name)| name);
        let is_selected = |object: &&Value| {
            label.is_none_or(|name| {
                object["metadata"]["labels"][format!("hullwright/{name}")].is_string()
            })
        };
        let listed: Vec<_> = below(objects, kind).filter(is_selected).cloned().collect();
        if !listed.is_empty() {
            objects.insert(path, json!({"items": listed}));
        }
    }
}

pub fn below<'a>(
    objects: &'a BTreeMap<String, Value>,
    kind: &str,
) -> impl Iterator<Item = &'a Value> {
    let start = format!("{kind}/");
    objects.iter().filter(move |(path, _)| path.starts_with(&start)).map(|(_, object)| object)
}

pub fn act(world: &mut World, action: &Op) {
    match action {
        Op::PutAll(objects) => {
            for (path, object) in objects.reveal() {
                merge(world.objects.entry(path.clone()).or_default(), object);
            }
        }
        Op::Uninstall(gone, _) => {
            world.objects.remove(&format!("{REVISIONS}/{}", gone.name)).unwrap();
        }
        Op::Install(install, _) => {
            let release = &install.release;
            let ours =
                format!("{},name={},version=1,status=deployed", install.labels(1), release.name);
            let labels: BTreeMap<_, _> =
                ours.split(',').filter_map(|it| it.split_once('=')).collect();
            let metadata = json!({"namespace": release.namespace, "labels": labels});
            let secret = json!({"metadata": metadata, "data": crate::secrets::as_helm_stores(install.values.reveal()), "manifests": install.values.reveal()["manifests"]});
            world.objects.insert(format!("{REVISIONS}/{}", release.name), secret);
        }
        other => panic!("{other:?} is no add-on's"),
    }
}

pub fn built(fields: &str) -> World {
    let mut world = World::new(Kind::Container, fields);
    assert_eq!(world.apply(), []);
    world
}

fn reasons(world: &World) -> Vec<String> {
    world.plan().unwrap().changes.into_iter().map(|change| change.reason + &change.diff).collect()
}

#[test]
fn a_release_follows_its_values_and_the_pools_taints() {
    let file = |taints: &str, values: &str| {
        format!(
            "pools: [{{name: master, role: control-plane, taints: [{taints}]}}]\n\
             releases: [{{name: a, chart: a, everyNode: true, values: {{{values}}}}}, {{name: b, chart: b}}]"
        )
    };
    let mut world = built(&file("", "x: 1, z: 2"));
    world.describe(&file("", "z: 2, x: 1"));
    assert_eq!(world.changes(), NOTHING);
    world.describe(&file("", "x: 3, z: 2"));
    assert_eq!(reasons(&world), ["its values change=== values\n-x: 1\n+x: 3\n z: 2\n"]);
    world.describe(&file("{key: k, effect: PreferNoSchedule}", "x: 1, z: 2"));
    assert_eq!(world.changes(), ["update master-1", "update a"]);
    assert_eq!(world.apply(), []);
}

#[test]
fn only_our_own_releases_are_removed() {
    let mut world = built("releases: [{name: ours, chart: a}, {name: theirs, chart: a}]");
    let labels =
        &mut world.objects.get_mut(&format!("{REVISIONS}/theirs")).unwrap()["metadata"]["labels"];
    labels["hullwright/cluster"] = "another-cluster".into();
    world.describe("");
    assert_eq!(world.changes(), ["remove ours"]);
}

pub fn with_volumes(workers: u32, each: u32) -> String {
    format!(
        "pools: [{{name: master, role: control-plane}}, {{name: worker, role: worker, count: {workers}}}]\n\
         storage: {{volumesPerNode: {each}}}"
    )
}

fn volumes(world: &World) -> Vec<&str> {
    let node = |volume| Value::pointer(volume, "/metadata/annotations/hullwright~1node")?.as_str();
    below(&world.objects, VOLUMES).filter_map(node).collect()
}

pub fn bind_on(world: &mut World, node: &str, phase: &str) {
    let start = format!("{VOLUMES}/local-{node}");
    let (_, volume) = world.objects.iter_mut().find(|(path, _)| path.starts_with(&start)).unwrap();
    volume["spec"]["claimRef"] = json!({"namespace": "default", "name": "data"});
    volume["status"]["phase"] = phase.into();
}

#[test]
fn a_scale_down_spares_the_node_with_data_and_withdraws_the_others_volumes() {
    let mut world = built(&with_volumes(3, 2));
    bind_on(&mut world, "worker-3", "Bound");
    assert_eq!(world.changes(), NOTHING);
    world.describe(&with_volumes(2, 1));
    assert_eq!(world.apply(), []);
    assert_eq!(volumes(&world), ["master-1", "worker-1", "worker-3"]);

    world.describe(with_volumes(2, 1).lines().next().unwrap());
    assert_eq!(world.apply(), []);
    assert_eq!(volumes(&world), ["worker-3"]);
}

#[test]
fn the_claim_of_a_verify_that_was_killed_is_nobodys_data() {
    let mut world = built(&with_volumes(2, 1));
    bind_on(&mut world, "worker-1", "Bound");
    let left = world.objects.values_mut().find(|it| it["status"]["phase"] == "Bound").unwrap();
    left["spec"]["claimRef"] =
        json!({"namespace": "kube-system", "name": "hullwright-verify-0a1b2c"});
    bind_on(&mut world, "worker-2", "Bound");
    world.describe(&with_volumes(1, 1));
    assert_eq!(world.changes(), ["remove worker-1", "update routes"]);
}

#[test]
fn a_released_volume_is_kept_and_another_is_made() {
    let mut world = built(&with_volumes(0, 1));
    bind_on(&mut world, "master-1", "Released");
    assert_eq!(world.apply(), []);
    assert_eq!(volumes(&world), ["master-1", "master-1"]);
}

#[test]
fn someone_elses_class_is_neither_replaced_nor_displaced() {
    let default = json!({"storageclass.kubernetes.io/is-default-class": "true"});
    for (name, outcome) in [("fast", "beside the default one"), ("local", "did not make")] {
        let mut world = World::built();
        let class = json!({"metadata": {"name": name, "annotations": default}});
        world.objects.insert(format!("{CLASSES}/{name}"), class);
        world.describe("storage:");
        let said =
            world.plan().map_or_else(|error| error.message, |mut it| it.changes.remove(0).reason);
        assert!(said.contains(outcome), "{said}");
    }
}

#[test]
fn bad_releases_are_refused() {
    let mut world = World::new(Kind::Container, "");
    for (release, words) in [
        ("{name: A, chart: a}", "cannot be a release's name"),
        ("{name: a, chart: a}, {name: a, chart: b}", "two releases"),
        ("{name: a, chart: a, version: 1}", "has the version that it has"),
        (
            "{name: a, chart: x/a, repo: 'https://example.test'}",
            "cannot be a chart in a repository",
        ),
        ("{name: a, chart: a, repo: example.test}", "is not a chart's address"),
        ("{name: a, chart: a, repo: 'https://me:hunter2@example.test'}", "holds a login"),
        ("{name: a, chart: a, timeout: 5}", "cannot be a timeout"),
    ] {
        world.describe(&format!("releases: [{release}]"));
        let message = world.plan().unwrap_err().message;
        assert!(message.contains(words) && !message.contains("hunter2"), "{release}: {message}");
    }
}

#[test]
fn add_ons_are_announced_anew_only_when_the_cluster_starts_empty() {
    let created = |world: &World| {
        let changes = world.changes();
        ["coredns", "local", "a"].map(|name| changes.contains(&format!("create {name}")))
    };
    let with = |control_planes: u32| {
        let pools = format!("[{{name: master, role: control-plane, count: {control_planes}}}]");
        built(&format!("pools: {pools}\nstorage: {{}}\nreleases: [{{name: a, chart: a}}]"))
    };
    let mut world = with(3);
    world.hosts.remove("master-1");
    assert_eq!(created(&world), [false; 3]);
    world.hosts.clear();
    assert_eq!(created(&world), [true; 3]);
    world.goal = Goal::Restore(RestoreSource::Backup(UnpackedBackup {
        taken: jiff::Timestamp::UNIX_EPOCH,
        snapshot: "snapshot".into(),
        parts: hullwright_model::Secret::new(BTreeMap::new()),
        nodes: Vec::new(),
    }));
    assert_eq!(created(&world), [false; 3]);

    let mut world = with(1);
    world.replace = Some(world.host("master-1").machine.id.clone());
    assert_eq!(created(&world), [true; 3]);
    world.replace = None;
    world.host("master-1").has_etcd = false;
    assert_eq!(created(&world), [true; 3]);
}
