//! What is someone else's.

use serde_json::{Value, json};

use crate::changing::EVERYTHING;
use crate::subscription::{GROUP, Subscription, assert_says, carry_out, complaint};

fn network(azure: &Subscription, mut order: Value) -> Value {
    order["what"] = json!("network");
    azure.account.seed(order)
}

fn rule(priority: u16, access: &str, source: &str, ports: &str) -> Value {
    json!({"name": format!("rule-{priority}"), "properties": {
        "priority": priority, "direction": "Inbound", "access": access, "protocol": "Tcp",
        "sourceAddressPrefix": source, "sourcePortRange": "*",
        "destinationAddressPrefix": "*", "destinationPortRange": ports,
    }})
}

pub fn a_borrowed_group_and_subnet_are_left_as_they_were(azure: &Subscription) {
    let borrowed =
        network(azure, json!({"rules": [rule(100, "Allow", "198.18.0.0/16", "22-7000")]}));
    let before = azure.account.resources();
    azure.apply(&azure.cluster_with(borrowed.clone(), EVERYTHING));
    let now = azure.account.resources();
    assert!(before.iter().all(|it| now.contains(it)));
    let grants: Vec<_> = now.iter().filter(|it| it.kind == "roleAssignments").collect();
    assert!(grants.len() == 2 && grants[1].id.starts_with(borrowed["subnetId"].as_str().unwrap()));
    assert!(!now.iter().any(|it| it.id.contains(GROUP)));

    // With a namesake in a group of its own, only a file can say which is meant.
    let namesake = azure.cluster("id: ba9876543210");
    azure.apply(&namesake);
    assert_says(&complaint(azure.open(None)), "hullwright-demo, Shared-Machines");
    azure.delete(Some(&namesake), false);
    assert_eq!(azure.account.resources(), now);

    assert_eq!(azure.delete(None, false), "");
    assert_eq!(azure.account.resources(), before);
}

pub fn a_subnet_that_will_not_do_is_refused(azure: &Subscription) {
    let diverted =
        json!({"name": "all", "properties": {"addressPrefix": "0.0.0.0/0", "nextHopType": "None"}});
    let delegation =
        json!({"name": "web", "properties": {"serviceName": "Microsoft.Web/serverFarms"}});
    let denied = [rule(100, "Deny", "*", "22"), rule(200, "Allow", "*", "*")];
    let cases = [
        (json!({"location": "eastus"}), EVERYTHING, "is in eastus, not swedencentral"),
        (json!({"natGateway": false}), EVERYTHING, "no way out"),
        (
            json!({"natGateway": false, "subnet": {"defaultOutboundAccess": true}}),
            EVERYTHING,
            "no way out",
        ),
        (json!({"subnet": {"addressPrefix": "10.50.1.0/29"}}), EVERYTHING, "has 3 free addresses"),
        (json!({"subnet": {"delegations": [delegation]}}), "", "is delegated"),
        (json!({}), "network: {podCidr: 10.50.0.0/16}", "overlaps the subnet"),
        (json!({"routes": [diverted]}), "", "keep public addresses from answering"),
        (json!({"rules": [rule(100, "Allow", "*", "22")]}), "", "out of port 6443"),
        (json!({"rules": denied}), "", "out of port 22"),
    ];
    for (order, fields, words) in cases {
        azure.account.reset();
        let cluster = azure.cluster_with(network(azure, order), fields);
        assert_says(&complaint(azure.try_apply(&cluster)), words);
        assert!(!azure.account.calls().iter().any(|call| call.mutates));
    }
    let subnet = network(azure, json!({}))["subnetId"].as_str().unwrap().replace("/apps", "/typo");
    assert_says(
        &complaint(azure.plan(&azure.cluster_with(json!({"subnetId": subnet}), ""))),
        "there is no subnet",
    );
    let lost = azure.cluster_with(json!({"resourceGroup": "typo"}), "");
    assert_says(&complaint(azure.plan(&lost)), "there is no resource group typo");
}

pub fn a_look_alike_is_never_overwritten(azure: &Subscription) {
    azure.account.seed(json!({"what": "resource", "id": GROUP, "body": {}}));
    assert_says(
        &complaint(azure.try_apply(&azure.cluster(""))),
        "add `resourceGroup: hullwright-demo`",
    );

    // It appears once the plan has been made.
    let cluster = azure.cluster_with(json!({"resourceGroup": "hullwright-demo"}), "");
    let (provider, infra) = azure.plan(&cluster).unwrap();
    azure.write("Network/networkSecurityGroups/demo", json!({"tags": {"owner": "someone"}}));
    let theirs = azure.account.resources();
    let words = "networkSecurityGroups/demo exists, and hullwright did not make it";
    assert_says(&complaint(azure.wait(carry_out(&*provider, &cluster, &infra))), words);
    assert_says(&complaint(azure.plan(&cluster)), words);
    azure.wait(provider.delete(false)).unwrap();
    assert_eq!(azure.account.resources(), theirs);

    // Machines are named as their nodes, so two clusters in one group need pools of their own.
    azure.account.reset();
    azure.apply(&azure.cluster(""));
    let second = azure.cluster_with(
        json!({"resourceGroup": "hullwright-demo"}),
        "{name: second, id: ba9876543210}",
    );
    assert_says(&complaint(azure.plan(&second)), "master-1 belongs to the cluster demo");
    let moved = azure.cluster_with(json!({"location": "eastus"}), "");
    assert_says(&complaint(azure.plan(&moved)), "is in swedencentral, not eastus");
}
