//! Stories of `cloudIntegration`, and the parts that the kubelet and the cloud's controller play.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_model::document::items;
use hullwright_planner::cloud_integration::{Integration, taint_patch};
use hullwright_planner::{NodeObject, Op};
use serde_json::{Value, json};

use crate::NOTHING;
use crate::host::{Host, Kind};
use crate::world::{World, merge};

const AWS: &str = "provider: {aws: {region: us-east-2}}";
const AZURE: &str = "provider: {azure: {location: westeurope}}";
const ON: &str = "cloudIntegration: {}";
const FLAGS: &str = "/etc/default/kubelet";
const CONFIG: &str = "/var/lib/kubelet/config.yaml";
const WORKLOADS: &str = "/apis/apps/v1/namespaces/kube-system/daemonsets";
const CLASS: &str = "/apis/storage.k8s.io/v1/storageclasses/cloud-disk";
const ROLE: &str =
    "/apis/rbac.authorization.k8s.io/v1/clusterroles/system:cloud-controller-manager";
const INITIALISE: &str = "have the cloud's controller initialise it";

pub fn machine_id(file: &str, name: &str, number: u32) -> String {
    if file.contains("{azure:") {
        format!(
            "azure:///subscriptions/sub/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/{name}#{number}"
        )
    } else if file.contains("{aws:") {
        format!("aws:///us-east-2a/i-{number}")
    } else {
        number.to_string()
    }
}

fn is_external(host: &Host) -> bool {
    host.written.get(FLAGS).is_some_and(|(_, text)| text.contains("--cloud-provider=external"))
}

/// A kubelet tells of the cloud only in a Node that it creates.
pub fn register(host: &mut Host, node: &mut Value) {
    if is_external(host) {
        let patch = &host.written["/etc/hullwright/patches/kubeletconfiguration-pool+merge.json"].1;
        let id = serde_json::from_str::<Value>(patch).unwrap()["providerID"].take();
        host.written.insert(CONFIG.into(), (0o644, format!("maxPods: 110\nproviderID: {id}\n")));
        node["spec"]["providerID"] = id;
        set_taint(node, true);
    }
}

fn set_taint(node: &mut Value, is_wanted: bool) {
    let patch = taint_patch(&NodeObject::read(node).unwrap(), is_wanted);
    patch.iter().for_each(|patch| merge(node, patch));
}

pub fn act(world: &mut World, name: &str, action: &Op) {
    if matches!(action, Op::Initialise) {
        let is_controller =
            |path: &String| path.starts_with(WORKLOADS) && path.ends_with("-manager");
        assert!(world.objects.keys().any(is_controller), "no controller runs");
        let node = world.nodes.get_mut(name).unwrap();
        let id = node["spec"]["providerID"].as_str().unwrap();
        assert!(world.hosts[name].machine.id.starts_with(id), "the cloud knows no {id}");
        let labels =
            json!({"topology.kubernetes.io/region": "r", "node.kubernetes.io/instance-type": "t"});
        merge(node, &json!({"metadata": {"labels": labels}}));
    }
    set_taint(world.nodes.get_mut(name).unwrap(), false);
}

pub fn install(world: &mut World, integration: &Integration) {
    for (name, node) in &world.nodes {
        assert!(node["spec"]["providerID"].is_string(), "the controller would delete {name}");
    }
    let mut last = "";
    let text = |manifest: &hullwright_model::software::manifest::Manifest| {
        let is_first = std::mem::replace(&mut last, manifest.name) != manifest.name;
        let objects = if is_first { stock(manifest.name) } else { Vec::new() };
        objects.iter().map(|object| format!("---\n{object}\n")).collect()
    };
    let texts: Vec<String> = integration.manifests().map(text).collect();
    world.objects.extend(integration.objects(&texts).unwrap());
}

/// Small objects of our own, under the names that upstream's have.
fn stock(project: &str) -> Vec<Value> {
    let object = |version, kind, name| json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}});
    let workload = |kind, name, container| {
        let mut workload = object("apps/v1", kind, name);
        let containers = json!([{"name": container, "args": ["--cluster-name=stock"]}]);
        workload["spec"] = json!({"replicas": 2, "template": {"spec": {"containers": containers}}});
        workload
    };
    let role =
        object("rbac.authorization.k8s.io/v1", "ClusterRole", "system:cloud-controller-manager");
    match project {
        "cloud-provider-aws" => {
            vec![
                workload(
                    "DaemonSet",
                    "aws-cloud-controller-manager",
                    "aws-cloud-controller-manager",
                ),
                role,
            ]
        }
        "aws-ebs-csi-driver" => vec![
            workload("Deployment", "ebs-csi-controller", "ebs-plugin"),
            workload("DaemonSet", "ebs-csi-node", "ebs-plugin"),
        ],
        "cloud-provider-azure" => vec![
            workload("Deployment", "cloud-controller-manager", "cloud-controller-manager"),
            workload("DaemonSet", "cloud-node-manager", "cloud-node-manager"),
            role,
        ],
        _ => vec![
            workload("Deployment", "csi-azuredisk-controller", "azuredisk"),
            workload("DaemonSet", "csi-azuredisk-node", "azuredisk"),
        ],
    }
}

/// `DELETE` of a collection, by a label that its objects have.
pub fn delete_all(objects: &mut BTreeMap<String, Value>, path: &str) {
    let (collection, label) = path.split_once("?labelSelector=").unwrap();
    let (start, label) = (format!("{collection}/"), label.replace("%2F", "/"));
    objects
        .retain(|path, it| !path.starts_with(&start) || it["metadata"]["labels"][&label].is_null());
}

fn describe(world: &mut World, provider: &str, fields: &str) {
    let common =
        "access: {allowFrom: [203.0.113.7]}\nsoftware: {source: bundle}\nnetwork: {plugin: none}";
    world.describe(&format!("{provider}\n{common}\n{fields}"));
}

fn built(provider: &str, fields: &str) -> World {
    let mut world = World::new(Kind::Container, "");
    describe(&mut world, provider, fields);
    assert_eq!(world.apply(), []);
    world
}

fn position(world: &World, title: &str) -> usize {
    world.history.iter().position(|step| step.title.starts_with(title)).unwrap()
}

fn pod<'a>(world: &'a World, name: &str) -> &'a Value {
    &world.objects[&format!("{WORKLOADS}/{name}")]["spec"]["template"]["spec"]
}

fn has_flag(world: &World, name: &str, flag: &str) -> bool {
    items(&pod(world, name)["containers"][0]["args"]).contains(&flag.into())
}

fn is_integrated(world: &World) -> bool {
    world.hosts.iter().all(|(name, host)| {
        let node = NodeObject::read(&world.nodes[name]).unwrap();
        let id = hullwright_model::cloud::provider_id(&host.machine);
        is_external(host)
            && host.written[CONFIG].1.contains(id)
            && node.provider_id() == Some(id)
            && hullwright_planner::cloud_integration::is_initialised(&node)
    })
}

#[test]
fn a_new_cluster_starts_integrated_and_restarts_nothing() {
    for provider in [AWS, AZURE] {
        let mut world = built(provider, ON);
        assert!(is_integrated(&world));
        assert_eq!(world.did("roll out the settings"), NOTHING);
        assert_eq!(world.did("set the provider id"), NOTHING);

        world.history.clear();
        let pools =
            "pools: [{name: master, role: control-plane}, {name: worker, role: worker, count: 3}]";
        describe(&mut world, provider, &format!("{ON}\n{pools}"));
        assert_eq!(world.apply(), []);
        assert_eq!(world.did(INITIALISE), ["worker-3"]);
    }
}

#[test]
fn on_a_running_cluster_the_controller_proves_itself_before_a_kubelet_changes() {
    let mut world = built(AWS, "");
    world.history.clear();
    describe(&mut world, AWS, ON);
    let nodes = ["restart master-1", "restart worker-1", "restart worker-2"];
    let addons = ["create cloud-controller", "create disk-driver", "create cloud-disk"];
    assert_eq!(world.changes(), [nodes, addons].concat());
    let steps = world.plan().unwrap().steps;
    let first = steps.iter().position(|step| step.title == INITIALISE).unwrap();
    assert_eq!(
        (steps[first].subject.as_str(), &steps[first + 1].after),
        ("master-1", &vec![first])
    );

    assert_eq!(world.apply(), []);
    assert!(position(&world, INITIALISE) < position(&world, "roll out"));
    assert!(is_integrated(&world));
}

#[test]
fn turning_it_on_and_off_is_finished_after_a_kill_at_any_step() {
    for steps in 0..12 {
        let mut world = built(AZURE, "");
        let untouched = Vec::from_iter(world.objects.keys().cloned());
        describe(&mut world, AZURE, ON);
        world.apply_for(steps);
        world.apply();
        assert!(is_integrated(&world), "after {steps} steps");

        world.history.clear();
        describe(&mut world, AZURE, "");
        world.apply_for(steps);
        world.apply();
        assert!(position(&world, "roll out") < position(&world, "remove the cloud's controller"));
        assert!(world.objects.keys().eq(&untouched), "after {steps} steps");
        assert!(
            !world
                .hosts
                .values()
                .any(|it| is_external(it) || it.written[CONFIG].1.contains("azure"))
        );
    }
}

#[test]
fn a_node_that_is_cut_off_gets_its_id_at_once_and_the_rest_later() {
    let mut world = built(AWS, "");
    world.host("worker-2").cut_off = true;
    describe(&mut world, AWS, ON);
    world.apply();
    assert_eq!(world.did(INITIALISE), ["master-1", "worker-1"]);
    world.host("worker-2").cut_off = false;
    assert_eq!(world.changes(), ["restart worker-2"]);
    world.apply();
    assert!(is_integrated(&world));
}

#[test]
fn a_restored_node_that_names_an_earlier_machine_is_made_anew() {
    let mut world = built(AWS, ON);
    let node = world.nodes.get_mut("worker-1").unwrap();
    let labels = json!({"topology.kubernetes.io/zone": "old", "theirs": "kept"});
    merge(node, &json!({"metadata": {"labels": labels}, "spec": {"providerID": "aws:///old/i-0"}}));
    let range = node["spec"]["podCIDR"].clone();
    assert_eq!(world.apply(), []);
    let node = NodeObject::read(&world.nodes["worker-1"]).unwrap();
    assert!(is_integrated(&world) && json!(node.pod_range()) == range);
    assert_eq!(
        (node.label("theirs"), node.label("topology.kubernetes.io/zone")),
        (Some("kept"), None)
    );
}

#[test]
fn nodes_that_wait_for_a_controller_in_vain_are_freed_when_it_leaves_the_file() {
    let mut world = built(AWS, ON);
    set_taint(world.nodes.get_mut("worker-1").unwrap(), true);
    describe(&mut world, AWS, "");
    world.apply();
    assert_eq!(world.nodes["worker-1"]["spec"]["taints"], json!([]));
}

#[test]
fn the_controller_follows_an_upgrade() {
    let mut world = built(AWS, &format!("{ON}\nversion: 1.33"));
    let image = |world: &World| {
        pod(world, "aws-cloud-controller-manager")["containers"][0]["image"].to_string()
    };
    assert!(image(&world).contains(":v1.33."));
    world.history.clear();
    describe(&mut world, AWS, &format!("{ON}\nversion: 1.34"));
    assert_eq!(world.apply(), []);
    assert!(image(&world).contains(":v1.34."));
    let last_upgrade = world.history.iter().rposition(|it| matches!(it.op, Op::AwaitVersion(_)));
    assert!(last_upgrade.unwrap() < position(&world, "install the cloud's controller"));
}

#[test]
fn what_the_controllers_create_bears_the_clusters_id() {
    let id = crate::world::ID;
    let world = built(AWS, ON);
    let config = &world.objects["/api/v1/namespaces/kube-system/configmaps/aws-cloud-config"];
    assert!(
        config["data"]["cloud-config"]
            .as_str()
            .unwrap()
            .contains(&format!("KubernetesClusterID = {id}\n"))
    );
    assert!(has_flag(&world, "ebs-csi-controller", &format!("--k8s-tag-cluster-id={id}")));
    assert_eq!(pod(&world, "ebs-csi-controller")["hostNetwork"], true);

    let subnet = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shared/providers/Microsoft.Network/virtualNetworks/hub/subnets/k8s";
    let mut world = built(AZURE, ON);
    let config = |world: &World| -> Value {
        let secret = &world.objects["/api/v1/namespaces/kube-system/secrets/azure-cloud-provider"];
        serde_json::from_slice(
            &BASE64_STANDARD.decode(secret["data"]["cloud-config"].as_str().unwrap()).unwrap(),
        )
        .unwrap()
    };
    let places = |config: Value| {
        ["subscriptionId", "resourceGroup", "vnetResourceGroup", "vnetName", "subnetName"]
            .map(|key| config[key].clone())
    };
    assert_eq!(
        places(config(&world)),
        ["sub", "hullwright-demo", "hullwright-demo", "demo", "nodes"]
    );
    // A machine may be given a second identity, and may be the cluster's only node.
    assert_eq!(
        config(&world)["userAssignedIdentityID"],
        "/subscriptions/sub/resourceGroups/hullwright-demo/providers/Microsoft.ManagedIdentity/userAssignedIdentities/demo-control-planes"
    );
    assert_eq!(config(&world)["excludeMasterFromStandardLB"], false);
    for tags in [&config(&world)["tags"], &world.objects[CLASS]["parameters"]["tags"]] {
        assert!(tags.as_str().unwrap().ends_with(&format!(",hullwright:id={id}")));
    }
    assert!(has_flag(&world, "cloud-controller-manager", &format!("--cluster-name={id}")));
    assert!(!has_flag(&world, "cloud-controller-manager", "--cluster-name=stock"));

    world =
        built(&format!("provider: {{azure: {{location: westeurope, subnetId: {subnet}}}}}"), ON);
    assert_eq!(places(config(&world))[2..], ["shared", "hub", "k8s"]);
}

#[test]
fn the_class_is_premium_only_while_every_machine_can_attach_that() {
    let mut world = built(AZURE, ON);
    assert_eq!(world.objects[CLASS]["parameters"]["skuName"], "Premium_LRS");
    let old = "{name: old, role: worker, machine: {type: Standard_A2_v2, diskType: Standard_LRS}}";
    describe(
        &mut world,
        AZURE,
        &format!("{ON}\npools: [{{name: master, role: control-plane}}, {old}]"),
    );
    assert_eq!(world.apply(), []);
    assert_eq!(world.objects[CLASS]["parameters"]["skuName"], "StandardSSD_LRS");
}

#[test]
fn it_takes_over_from_storage_as_the_default_class() {
    let mut world = built(AWS, "storage: {}");
    describe(&mut world, AWS, ON);
    assert_eq!(world.apply(), []);
    assert!(hullwright_planner::storage::is_default(
        &hullwright_planner::k8s::read(&world.objects[CLASS]).unwrap()
    ));
}

#[test]
fn it_is_refused_where_it_cannot_work_and_kept_while_it_is_needed() {
    let refusal = |world: &World| world.plan().unwrap_err().message;
    let mut world = built(AWS, "");
    let pool = |fields| format!("pools: [{{name: master, role: control-plane, {fields}}}]");
    for (fields, words) in [
        ("storage: {}".into(), "would each make the default StorageClass"),
        (pool("kubeletArgs: {cloud-provider: external}"), "sets the kubelet's cloud-provider"),
        (pool("kubelet: {providerID: a}"), "sets the kubelet's providerID"),
        (
            pool("files: [{path: /etc/default/kubelet, content: a}]"),
            "has both `cloudIntegration` and",
        ),
    ] {
        describe(&mut world, AWS, &format!("{ON}\n{fields}"));
        assert!(refusal(&world).contains(words), "{}", refusal(&world));
    }
    describe(&mut world, AWS, ON);
    world.objects.insert(ROLE.into(), json!({"metadata": {"name": "theirs"}}));
    assert!(refusal(&world).contains("a cloud controller that hullwright did not install"));
    world.file = world.file.replace("source: bundle", "bundle: all.tar");
    assert!(refusal(&world).contains("an offline bundle"), "{}", refusal(&world));

    let mut world = built(AWS, ON);
    let spec = json!({"csi": {"driver": "ebs.csi.aws.com"}, "claimRef": {"namespace": "shop", "name": "db"}});
    world.objects.insert(
        "/api/v1/persistentvolumes/pv".into(),
        json!({"metadata": {"name": "pv"}, "spec": spec}),
    );
    let finalizers = ["service.kubernetes.io/load-balancer-cleanup"];
    let service =
        json!({"metadata": {"namespace": "shop", "name": "web", "finalizers": finalizers}});
    world.objects.insert(
        "/api/v1/services?fieldSelector=spec.type%3DLoadBalancer".into(),
        json!({"items": [service]}),
    );
    describe(&mut world, AWS, "");
    assert!(
        refusal(&world)
            .contains("volume pv of claim shop/db\n  the load balancer of Service shop/web")
    );
}

#[test]
fn balancers_reach_a_control_plane_only_while_there_is_no_worker() {
    let is_passed_over = |world: &World| {
        let node = NodeObject::read(&world.nodes["master-1"]).unwrap();
        node.label("node.kubernetes.io/exclude-from-external-load-balancers").is_some()
    };
    let mut world = built(AZURE, ON);
    assert!(is_passed_over(&world));
    describe(&mut world, AZURE, &format!("{ON}\npools: [{{name: master, role: control-plane}}]"));
    world.apply();
    assert!(!is_passed_over(&world));
    describe(&mut world, AZURE, ON);
    world.apply();
    assert!(is_passed_over(&world));
}
