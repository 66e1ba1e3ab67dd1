//! `delete` takes all that is the cluster's, and nothing else.

use hullwright_model::{Holder, Lease};
use serde_json::{Value, json};

use crate::subscription::{GROUP, ID, Subscription, assert_says, in_group};

pub fn the_controllers_balancer_goes_and_volumes_stay_until_asked_for(azure: &Subscription) {
    let cluster = azure.cluster("cloudIntegration: {azure: {}}");
    azure.apply(&cluster);
    azure.account.seed(json!({"what": "service-balancer", "cluster": "demo", "id": ID}));
    let volume = azure.account.seed(json!({"what": "cluster-volume", "cluster": "demo", "id": ID}));
    let name = volume["id"].as_str().unwrap().rsplit('/').next().unwrap();

    let kept = azure.delete(Some(&cluster), false);
    assert_says(&kept, &format!("volume {name}"));
    assert_says(&kept, "resource group hullwright-demo");
    assert_eq!(azure.held(), [format!("disks/{name}"), "resourceGroups/hullwright-demo".into()]);
    assert_eq!(azure.delete(Some(&cluster), true), "");
    assert_eq!(azure.held(), [""; 0]);
}

pub fn a_group_or_network_with_something_foreign_stays(azure: &Subscription) {
    let cluster = azure.cluster("");
    azure.apply(&cluster);
    azure.write("Storage/storageAccounts/photos", json!({}));
    // A copy of a disk has the original's tags.
    let mut copy = azure.read("Compute/disks/demo-master-1");
    copy.as_object_mut().unwrap().remove("managedBy");
    azure.write("Compute/disks/copy", copy);
    let subnet =
        azure.read("Network/virtualNetworks/demo")["properties"]["subnets"][0]["id"].take();
    let configuration = json!({"name": "first", "properties": {"subnet": {"id": subnet}}});
    azure.write(
        "Network/networkInterfaces/guest",
        json!({"properties": {"ipConfigurations": [configuration]}}),
    );

    let kept = azure.delete(Some(&cluster), true);
    assert_says(&kept, "it is used by networkInterfaces/guest");
    assert_says(&kept, "storageAccounts/photos");
    let left = [
        "disks/copy",
        "networkInterfaces/guest",
        "resourceGroups/hullwright-demo",
        "storageAccounts/photos",
        "virtualNetworks/demo",
    ];
    assert_eq!(azure.held(), left);

    // A new cluster of the name moves into the group once the old network has gone.
    for path in ["Network/networkInterfaces/guest", "Network/virtualNetworks/demo"] {
        azure.account.seed(json!({"what": "removal", "id": in_group(path)}));
    }
    azure.apply(&azure.cluster("id: ba9876543210"));
}

pub fn a_deleted_machines_extension_that_is_still_listed_keeps_no_group(azure: &Subscription) {
    let cluster = azure.cluster("");
    azure.apply(&cluster);
    azure.write("Compute/virtualMachines/worker-9/extensions/agent", json!({}));
    assert_eq!(azure.delete(Some(&cluster), false), "");
    assert_eq!(azure.held(), [""; 0]);
}

pub fn a_group_stays_if_its_contents_cannot_all_be_read(azure: &Subscription) {
    let cluster = azure.cluster("");
    azure.apply(&cluster);
    azure.write("Storage/storageAccounts/photos", json!({}));
    let actions = ["Microsoft.Compute/*", "Microsoft.Network/*", "Microsoft.Resources/*"];
    azure.account.seed(json!({"what": "roles", "actions": actions}));
    assert_says(&azure.delete(Some(&cluster), true), "may not read every type");
    assert_eq!(azure.held(), ["resourceGroups/hullwright-demo", "storageAccounts/photos"]);
}

fn name_of(id: &Value) -> &str {
    id.as_str().unwrap().rsplit('/').next().unwrap()
}

pub fn copies_of_what_the_controllers_made_stay(azure: &Subscription) {
    let cluster = azure.cluster("cloudIntegration: {azure: {}}");
    azure.apply(&cluster);
    azure.account.seed(json!({"what": "service-balancer", "cluster": "demo", "id": ID}));
    let volume = azure.account.seed(json!({"what": "cluster-volume", "cluster": "demo", "id": ID}));
    let balancer = azure.read(&format!("Network/loadBalancers/{ID}"));
    let front = &balancer["properties"]["frontendIPConfigurations"][0]["properties"];
    let address = name_of(&front["publicIPAddress"]["id"]);
    let mut copy = json!({"tags": balancer["tags"], "sku": balancer["sku"]});
    azure.write(&format!("Network/loadBalancers/{ID}-copy"), copy.clone());
    copy["properties"] = json!({"publicIPAllocationMethod": "Static"});
    azure.write(&format!("Network/publicIPAddresses/{address}-copy"), copy);

    let mut disk = azure.read(&format!("Compute/disks/{}", name_of(&volume["id"])));
    let mut derive = |name: &str, volume_name: &str, source: &Value| {
        disk["tags"]["kubernetes.io-created-for-pv-name"] = volume_name.into();
        disk["properties"]["creationData"] =
            json!({"createOption": "Copy", "sourceResourceId": source});
        azure.write(&format!("Compute/disks/{name}"), disk.clone());
    };
    derive("by-hand", name_of(&volume["id"]), &volume["id"]);
    derive("pvc-restored", "pvc-restored", &in_group("Compute/snapshots/pvc-nightly").into());
    // The driver's own, for a claim that clones another.
    derive("pvc-clone", "pvc-clone", &volume["id"]);

    assert_says(&azure.delete(Some(&cluster), true), "volume by-hand: it has the cluster's tags");
    let left = [
        "disks/by-hand",
        "disks/pvc-restored",
        &format!("loadBalancers/{ID}-copy"),
        &format!("publicIPAddresses/{address}-copy"),
        "resourceGroups/hullwright-demo",
    ];
    assert_eq!(azure.held(), left);
}

pub fn a_disk_restored_into_a_machine_outlives_it(azure: &Subscription) {
    let cluster = azure.cluster("");
    azure.apply(&cluster);
    for (node, name) in [("master-1", "restored"), ("worker-1", "demo-worker-1")] {
        let machine = in_group(&format!("Compute/virtualMachines/{node}"));
        azure.account.seed(json!({"what": "restored-disk", "machine": machine, "name": name}));
    }
    azure.apply(&cluster);
    assert_says(&azure.delete(Some(&cluster), true), "disks/restored");
    let left = ["disks/demo-worker-1", "disks/restored", "resourceGroups/hullwright-demo"];
    assert_eq!(azure.held(), left);
}

/// As when a group's template is exported, and deployed to another.
pub fn a_copy_in_another_group_is_not_the_cluster(azure: &Subscription) {
    azure.apply(&azure.cluster(""));
    let write =
        |id: String, body| azure.account.seed(json!({"what": "resource", "id": id, "body": body}));
    write("/resourceGroups/staging".into(), json!({}));
    for name in ["hullwright-demo", "demo-nodes"] {
        let path = format!("Network/applicationSecurityGroups/{name}");
        write(in_group(&path).replace(GROUP, "/resourceGroups/staging"), azure.read(&path));
    }
    let mut copies = azure.account.resources();
    copies.retain(|it| it.id.contains("/staging"));
    for _ in 0..2 {
        assert_eq!(azure.delete(None, true), "");
        assert_eq!(azure.account.resources(), copies);
    }
}

pub fn a_cluster_of_the_first_release_goes_whole(azure: &Subscription) {
    let cluster = azure.cluster(crate::changing::EVERYTHING);
    azure.apply(&cluster);
    azure.account.seed(json!({"what": "first-release"}));
    assert!(azure.plan(&cluster).unwrap().1.changes.is_empty());
    assert_eq!(azure.delete(None, true), "");
    assert_eq!(azure.held(), [""; 0]);
}

/// Azure says that the anchor is deleted some time after it is.
pub fn the_lease_is_not_lost_with_the_anchor(azure: &Subscription) {
    let cluster = azure.cluster("");
    azure.apply(&cluster);
    let provider = azure.open(Some(&cluster)).unwrap();
    let ([user, host, command, process_table], since) =
        (["lab"; 4].map(String::from), jiff::Timestamp::now());
    let holder = Holder { user, host, command, since, pid: 1, started: None, process_table };
    let lease = Lease::new(holder, since).to_json();
    assert_eq!(azure.wait(provider.swap_lease(None, Some(&lease))), Ok(true));
    // The first of this type is the nodes' own.
    let action = "Microsoft.Network/applicationSecurityGroups/delete";
    azure.account.order::<Value>(
        "POST",
        "/faults",
        json!({"kind": "hang", "action": action, "at": 2}),
    );
    let renewal = async {
        while azure.held() != ["resourceGroups/hullwright-demo"] {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
        provider.swap_lease(Some(&lease), Some(&lease)).await
    };
    azure.wait(async {
        tokio::select! {
            renewed = renewal => assert_eq!(renewed, Ok(true)),
            ended = provider.delete(false) => panic!("it was answered: {ended:?}"),
        }
    });
}
