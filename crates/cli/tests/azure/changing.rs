//! Creating a cluster's resources, and keeping them as the file says.

use hullwright_config::ClusterFile;
use hullwright_model::{Cluster, Power, ProviderSpec};
use hullwright_providers::azure::Azure;
use hullwright_providers::cloud::{Category, Discovery, Features, Machines};
use serde_json::{Value, json};

use crate::subscription::{ID, Subscription, assert_says, complaint, in_group};

pub const EVERYTHING: &str = "
access: {allowFrom: [198.18.0.1, 198.18.0.0/24]}
network: {ingress: [{ports: [443, 53/udp], from: 0.0.0.0/0}]}
cloudIntegration: {azure: {}}
pools:
  - {name: master, role: control-plane, count: 3, machine: {zones: [1, 2, 3]}}
  - {name: worker, role: worker, count: 1}
  - name: batch
    role: worker
    count: 1
    machine:
      {type: Standard_D2ps_v5, diskGiB: 64, diskType: StandardSSD_LRS, spot: true, publicAddress: false}
";
const FIREWALL: &str = "Network/networkSecurityGroups/demo";
const WORKER_INTERFACE: &str = "Network/networkInterfaces/demo-worker-1";

fn machine(world: &Value, name: &str) -> Value {
    world["machines"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone()
}

/// What the first rule that matches says.
fn admits(machine: &Value, protocol: &str, from: &str, port: u64) -> bool {
    let from: std::net::Ipv4Addr = from.parse().unwrap();
    let matches = |rule: &&Value| {
        let range = |text: &Value| text.as_str().unwrap().parse::<ipnet::Ipv4Net>().unwrap();
        let end = |at: usize| rule["ports"][at].as_u64();
        (rule["protocol"] == protocol || rule["protocol"] == "any")
            && rule["sources"].as_array().unwrap().iter().any(|it| range(it).contains(&from))
            && end(0).zip(end(1)).is_none_or(|(first, last)| (first..=last).contains(&port))
    };
    machine["rules"].as_array().unwrap().iter().find(matches).is_some_and(|it| it["allow"] == true)
}

pub fn example(azure: &Subscription, text: &str) -> Cluster {
    let mut cluster = ClusterFile::parse("", text.as_bytes()).unwrap().resolve(ID, None).unwrap();
    let ProviderSpec::Azure(settings) = &mut cluster.provider else {
        panic!("it is not for Azure")
    };
    settings.endpoint = Some(azure.account.endpoint.clone());
    cluster
}

pub fn the_example_needs_only_the_role_for_machines(azure: &Subscription) {
    azure.account.seed(json!({"what": "roles", "roles": ["machines"]}));
    let cluster = example(azure, include_str!("../../../../examples/azure-kubeadm.yaml"));
    azure.apply(&cluster);

    let world = azure.world();
    let (master, worker) = (machine(&world, "master-1"), machine(&world, "worker-2"));
    let user = cluster.access.allow_from[0].addr().to_string();
    assert!(admits(&master, "tcp", &user, 22) && admits(&master, "tcp", &user, 6443));
    assert!(admits(&master, "udp", worker["private_address"].as_str().unwrap(), 8472));
    assert!(!admits(&master, "tcp", &user, 10250) && !admits(&master, "tcp", "198.19.0.1", 22));
    assert!(!admits(&master, "tcp", "10.0.1.200", 22), "a neighbour in the subnet gets in");
    assert!(azure.account.resources().iter().all(|it| it.tags["hullwright:id"] == ID));

    assert_eq!(azure.delete(Some(&cluster), false), "");
    assert_eq!(azure.held(), [""; 0]);
    let refusal = complaint(azure.try_apply(&azure.cluster(EVERYTHING)));
    assert_says(&refusal, "Microsoft.Network/loadBalancers/write");
    assert_says(&refusal, "lack a permission");
}

pub fn machines_are_as_their_pools_say(azure: &Subscription) {
    azure.apply(&azure.cluster_with(json!({"tags": {"team": "data"}}), EVERYTHING));
    let read = |node| azure.read(&format!("Compute/virtualMachines/{node}"));
    let (batch, world) = (read("batch-1"), azure.world());
    let storage = &batch["properties"]["storageProfile"];
    assert_eq!(storage["imageReference"]["sku"], "server-arm64");
    assert_eq!(batch["properties"]["priority"], "Spot");
    let disk = azure.read("Compute/disks/demo-batch-1");
    assert_eq!(
        (&disk["sku"]["name"], &disk["properties"]["diskSizeGB"]),
        (&json!("StandardSSD_LRS"), &json!(64))
    );
    assert_eq!(disk["tags"]["team"], "data");
    let private = machine(&world, "batch-1");
    assert!(private["public_address"].is_null() && private["outbound_address"].is_string());
    assert!(
        admits(&private, "udp", "198.19.0.1", 53) && !admits(&private, "tcp", "198.19.0.1", 53)
    );

    let masters = ["master-1", "master-2", "master-3"];
    assert_eq!(masters.map(|node| read(node)["zones"][0].take()), ["1", "2", "3"]);
    assert!(
        masters.iter().all(|node| read(node)["identity"].is_object())
            && batch["identity"].is_null()
    );
    let addresses = masters.map(|node| machine(&world, node)["private_address"].take());
    assert_eq!(world["balancers"][0]["listeners"][0]["targets"], json!(addresses));
    let provider = azure.open(None).unwrap();
    assert_eq!(
        json!(provider.infrastructure().unwrap().balancer()),
        world["balancers"][0]["address"]
    );
}

pub fn features_come_and_go_and_leave_the_controllers_work_alone(azure: &Subscription) {
    let small = azure.cluster("");
    azure.apply(&small);
    azure.account.seed(json!({"what": "service-balancer", "cluster": "demo", "id": ID}));
    let pools = || {
        azure.read(WORKER_INTERFACE)["properties"]["ipConfigurations"][0]["properties"]["loadBalancerBackendAddressPools"].take()
    };
    let has_their_rule = || azure.read(FIREWALL).to_string().contains("k8s-azure-lb");
    let (before, their_pools) = (azure.held(), pools());
    assert!(their_pools[0].is_object());

    // An internal balancer, as the controller's public one already has the control plane.
    let private = EVERYTHING.replace("zones: [1, 2, 3]", "publicAddress: false");
    azure.apply(&azure.cluster(&private));
    assert!(azure.held().contains(&"loadBalancers/demo-api-internal".into()));
    assert!(has_their_rule() && pools() == their_pools);
    azure.apply(&azure.cluster("cloudIntegration: {azure: {}}"));
    assert!(azure.read("Compute/virtualMachines/master-1")["identity"].is_object());
    azure.apply(&small);
    assert!(azure.read("Compute/virtualMachines/master-1")["identity"].is_null());
    assert!(has_their_rule() && pools() == their_pools);
    assert_eq!(azure.held(), before);
    assert!(!admits(&machine(&azure.world(), "worker-1"), "tcp", "198.19.0.1", 443));
}

pub fn control_planes_get_a_narrow_role_and_older_ones_only_when_asked(azure: &Subscription) {
    const INTEGRATED: &str = "cloudIntegration: {azure: {}}";
    let paths_of = |kind: &str| -> Vec<String> {
        let held = azure.held().into_iter().filter(|it| it.starts_with(kind));
        held.map(|it| format!("Authorization/{it}")).collect()
    };
    let assigned = || {
        let [grant] = &paths_of("roleAssignments/")[..] else { panic!("{:?}", azure.held()) };
        let role = azure.read(grant)["properties"]["roleDefinitionId"].take();
        role.as_str().unwrap().rsplit('/').next().unwrap().to_owned()
    };
    let older = azure.cluster_with(json!({"identityRole": "contributor"}), INTEGRATED);
    azure.apply(&older);
    assert_eq!(assigned(), "b24988ac-6180-42a0-ab88-20f7382dd24c");
    assert_eq!(paths_of("roleDefinitions/"), [""; 0]);

    let cluster = azure.cluster(INTEGRATED);
    azure.apply(&cluster);
    let path = format!("Authorization/roleDefinitions/{}", assigned());
    let mut role = azure.read(&path);
    let actions = role["properties"]["permissions"].to_string();
    assert!(actions.contains("Microsoft.Compute/disks/write"), "{actions}");
    for too_much in ["*", "virtualMachines/delete", "runCommand", "extensions", "Storage"] {
        assert!(!actions.contains(too_much), "{actions}");
    }

    role["properties"]["permissions"][0]["actions"] = json!(["*"]);
    azure.write(&path, role);
    azure.apply(&cluster);
    assert_eq!(azure.read(&path)["properties"]["permissions"].to_string(), actions);
}

pub fn what_was_undone_by_hand_is_mended(azure: &Subscription) {
    let cluster = azure.cluster(EVERYTHING);
    azure.apply(&cluster);
    let before = azure.world();
    let spoil = |path: &str, holder: &str, field: &str| {
        let mut body = azure.read(path);
        body.pointer_mut(holder).unwrap().as_object_mut().unwrap().remove(field).unwrap();
        azure.write(path, body);
    };
    let configuration = "/properties/ipConfigurations/0/properties";
    spoil(FIREWALL, "/properties", "securityRules");
    spoil(WORKER_INTERFACE, "/properties", "networkSecurityGroup");
    spoil(WORKER_INTERFACE, configuration, "publicIPAddress");
    spoil(WORKER_INTERFACE, configuration, "applicationSecurityGroups");
    spoil(
        "Network/networkInterfaces/demo-master-2",
        configuration,
        "loadBalancerBackendAddressPools",
    );
    spoil("Network/loadBalancers/demo-api", "/properties", "loadBalancingRules");
    spoil("Network/virtualNetworks/demo", "/properties/subnets/0/properties", "natGateway");
    spoil("Compute/virtualMachines/master-3", "", "identity");
    assert_eq!(azure.plan(&cluster).unwrap().1.changes.len(), 6);
    azure.apply(&cluster);
    assert_eq!(azure.world(), before);

    let address = machine(&before, "master-1")["public_address"].take();
    azure
        .account
        .seed(json!({"what": "removal", "id": in_group("Compute/virtualMachines/master-1")}));
    azure.apply(&cluster);
    assert_eq!(machine(&azure.world(), "master-1")["public_address"], address);
}

pub fn stopped_machines_are_deallocated_and_keep_their_addresses(azure: &Subscription) {
    let cluster = azure.cluster("");
    azure.apply(&cluster);
    let before = azure.world();
    let power = || {
        let machines = azure.wait(azure.open(None).unwrap().observe()).unwrap().machines;
        machines.into_iter().map(|machine| machine.power).collect::<Vec<_>>()
    };
    azure.wait(azure.open(None).unwrap().stop("master-1")).unwrap();
    assert_eq!(power(), [Power::Off, Power::On]);
    assert!(azure.account.calls().iter().any(|call| call.action.ends_with("/deallocate/action")));
    azure.wait(azure.open(None).unwrap().start("master-1")).unwrap();
    assert_eq!((power(), azure.world()), (vec![Power::On; 2], before));
}

pub fn host_keys_come_from_the_console(azure: &Subscription) {
    let cluster = azure.cluster("");
    azure.apply(&cluster);
    let ProviderSpec::Azure(settings) = &cluster.provider else { unreachable!() };
    let driver = azure.wait(Azure::connect("demo", settings, true)).unwrap();
    let found = azure.wait(driver.list(Features::default())).unwrap();
    let master =
        found.iter().find(|it| it.key.is(Category::Machine) && it.key.name == "master-1").unwrap();
    assert_eq!(azure.wait(driver.host_keys(master)).unwrap(), "");

    let block = |key| {
        format!("-----BEGIN SSH HOST KEY KEYS-----\r\n{key}\r\n-----END SSH HOST KEY KEYS-----\r\n")
    };
    let console = format!(
        "{}ssh-ed25519 USER\r\n{}login:",
        block("ssh-ed25519 OLD"),
        block("<14>ci: ssh-ed25519 NEW root")
    );
    azure
        .account
        .set_console(machine(&azure.world(), "master-1")["id"].as_str().unwrap(), &console);
    assert_eq!(azure.wait(driver.host_keys(master)).unwrap(), "ssh-ed25519 NEW root\n");
}
