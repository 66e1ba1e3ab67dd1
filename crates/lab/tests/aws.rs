//! What is particular to AWS, as its own Python client sees it.

use std::process::Command;

use hullwright_lab::Ran;
use hullwright_lab::cloud::{
    Account, Conditions, Fault, Simulation, Strike, World, python_program,
};
use serde_json::{Value, json};

fn cluster(account: &Account) -> Simulation<'_> {
    Simulation::new(env!("CARGO_BIN_EXE_simulate"), account, "0123456789abcdef")
}

fn ec2(account: &Account, action: &str, parameters: Value) -> Value {
    let script = "import boto3, json, sys
_, region, url, action, parameters = sys.argv
client = boto3.client('ec2', region_name=region, endpoint_url=url)
print(json.dumps(getattr(client, action)(**json.loads(parameters)), default=str))";
    let mut python = Command::new(python_program("python"));
    python.args(["-c", script, account.region, &account.endpoint, action, &parameters.to_string()]);
    Ran::of(python.env_clear().envs(&account.env)).exits(0).json()
}

/// Someone else's, for a cluster to borrow.
fn network_and_group(account: &Account) -> (Value, Value) {
    let network = account.seed(json!({"what": "network"}));
    let group = json!({"GroupName": "theirs", "Description": "theirs", "VpcId": network["vpcId"]});
    (network, ec2(account, "create_security_group", group)["GroupId"].clone())
}

fn first_machine(account: &Account) -> Value {
    ec2(account, "describe_instances", json!({}))["Reservations"][0]["Instances"][0].clone()
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn machines_are_closed_and_what_others_add_stays() {
    let account = Account::aws(&[]).grown();
    let mut cluster = cluster(&account);
    account.seed(json!({"what": "grown-account", "but": {"metadata": "disabled"}}));
    cluster.provider(json!({"tags": {"team": "blue", "stage": "trial"}}));
    cluster.run("apply").exits(0);
    let machine = first_machine(&account);
    assert_eq!(machine["MetadataOptions"]["HttpTokens"], "required");
    assert_eq!(machine["MetadataOptions"]["HttpEndpoint"], "enabled");
    assert_eq!(ec2(&account, "describe_volumes", json!({}))["Volumes"][0]["Encrypted"], true);

    let group = &machine["SecurityGroups"][0]["GroupId"];
    let theirs = json!([{"IpProtocol": "tcp", "FromPort": 80, "ToPort": 80, "IpRanges": [{"CidrIp": "192.0.2.0/24"}]}]);
    ec2(
        &account,
        "authorize_security_group_ingress",
        json!({"GroupId": group, "IpPermissions": theirs}),
    );
    cluster.file["access"]["allowFrom"] = json!(["198.18.0.2"]);
    cluster.provider(json!({"tags": {"team": "red", "stage": "trial"}}));
    cluster.run("apply").exits(0);
    let groups = ec2(&account, "describe_security_groups", json!({"GroupIds": [group]}));
    let permissions = groups["SecurityGroups"][0]["IpPermissions"].as_array().unwrap().iter();
    let open = permissions.flat_map(|it| {
        it["IpRanges"]
            .as_array()
            .unwrap()
            .iter()
            .map(|range| format!("{} {}", it["FromPort"], range["CidrIp"]))
    });
    let mut open: Vec<_> = open.collect();
    open.sort();
    assert_eq!(open, [r#"22 "198.18.0.2/32""#, r#"6443 "198.18.0.2/32""#, r#"80 "192.0.2.0/24""#]);
    let resources = account.resources();
    assert!(resources.iter().any(|it| it.id == machine["InstanceId"] && it.tags["team"] == "red"));

    // A foreign machine keeps its way out, and all else goes.
    let launch = json!({"MinCount": 1, "MaxCount": 1, "InstanceType": "t3.micro", "ImageId": machine["ImageId"], "SubnetId": machine["SubnetId"]});
    let foreign = ec2(&account, "run_instances", launch)["Instances"][0]["InstanceId"].clone();
    cluster
        .run("delete")
        .exits(0)
        .says("kept vpc main")
        .says("kept route public")
        .says(foreign.as_str().unwrap());
    assert!(account.resources().iter().all(|it| it.id != machine["InstanceId"]));
    ec2(&account, "terminate_instances", json!({"InstanceIds": [foreign]}));
    assert_eq!(cluster.run("delete").exits(0).stdout, "");
    assert_eq!(account.resources(), []);
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn a_borrowed_group_is_checked_and_never_changed() {
    let account = Account::aws(&["machines"]).grown();
    let (network, group) = network_and_group(&account);
    let mut cluster = cluster(&account);
    cluster.provider(network);
    cluster.provider(json!({"securityGroupIds": [group]}));
    cluster.file["pools"][0]["machine"] = json!({"image": "amazon-linux-2023"});
    cluster.run("apply").exits(1).says("udp from nodes (overlay), tcp 22 from 198.18.0.1/32 (ssh)");

    let rules = json!([
        {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": group}]},
        {"IpProtocol": "tcp", "FromPort": 0, "ToPort": 9000, "IpRanges": [{"CidrIp": "198.18.0.0/24"}]},
    ]);
    ec2(
        &account,
        "authorize_security_group_ingress",
        json!({"GroupId": group, "IpPermissions": rules}),
    );
    let tag = json!([{"Key": "kubernetes.io/cluster/0123456789abcdef", "Value": "owned"}]);
    ec2(&account, "create_tags", json!({"Resources": [group], "Tags": tag}));
    let theirs = account.resources();
    cluster.run("apply").exits(0);
    assert_eq!(first_machine(&account)["SecurityGroups"][0]["GroupId"], group);
    cluster.run("delete").exits(0);
    assert_eq!(account.resources(), theirs);
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn the_example_for_kubeadm_gets_its_machines_in_what_it_borrows() {
    let account = Account::aws(&["machines", "plan"]);
    let (network, group) = network_and_group(&account);
    let all = json!([{"IpProtocol": "-1", "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}]);
    let all = json!({"GroupId": group, "IpPermissions": all});
    ec2(&account, "authorize_security_group_ingress", all);
    let mut cluster = cluster(&account);
    let key = &cluster.file["access"]["authorizedKeys"][0];
    ec2(&account, "import_key_pair", json!({"KeyName": "k8s", "PublicKeyMaterial": key}));
    let theirs = account.resources();

    cluster.describe(
        serde_saphyr::from_str(include_str!("../../../examples/aws-kubeadm.yaml")).unwrap(),
    );
    cluster.provider(json!({"subnetIds": network["subnetIds"], "securityGroupIds": [group]}));
    cluster.run("apply").exits(0);
    assert_eq!(cluster.counts()["instance"], 2);
    assert_eq!(first_machine(&account)["KeyName"], "k8s");
    assert_eq!(cluster.run("plan").exits(0).stdout, "");
    cluster.run("delete").exits(0);
    assert_eq!(account.resources(), theirs);
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn a_namesake_that_has_lost_its_anchor_is_untouched() {
    let account = Account::aws(&["machines"]).grown();
    let mut other = cluster(&account);
    other.file["id"] = "fedcba9876543210".into();
    other.run("apply").exits(0);
    ec2(&account, "delete_key_pair", json!({"KeyName": "hullwright-demo"}));
    let theirs = account.resources();
    for word in ["apply", "delete"] {
        cluster(&account).run(word).exits(0);
    }
    assert_eq!(account.resources(), theirs);
    other.run("plan").exits(0).says("create key-pair hullwright-demo");
    other.run("delete").exits(0);
    assert_eq!(account.resources(), []);
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn a_copy_of_a_machine_is_neither_taken_for_it_nor_ended() {
    let account = Account::aws(&["machines"]).grown();
    let cluster = cluster(&account);
    cluster.run("apply").exits(0);
    let (ours, copies) = (first_machine(&account), ["i-00000000000000000", "i-fffffffffffffffff"]);
    for id in copies {
        account.seed(json!({"what": "copy", "of": ours["InstanceId"], "id": id}));
    }
    let before = account.resources();
    assert_eq!(cluster.run("plan").exits(0).stdout, "");
    cluster.run("apply").exits(0);
    assert_eq!(account.resources(), before);

    cluster.run("delete").exits(0).says("kept vpc main").says("is not the cluster's");
    let machines = account.resources().into_iter().filter(|it| it.kind == "instance");
    assert_eq!(Vec::from_iter(machines.map(|it| it.id)), copies);
}

/// With one of every kind, and what its controllers make.
fn full(account: &Account) -> Simulation<'_> {
    let mut cluster = cluster(account);
    cluster.file["cloudIntegration"] = json!({"aws": {}});
    cluster.file["pools"][0]["count"] = 3.into();
    cluster.workers("worker", 1, json!({"publicAddress": false}));
    cluster.run("apply").exits(0);
    for what in ["service-balancer", "cluster-volume"] {
        account.seed(json!({"what": what, "id": cluster.file["id"]}));
    }
    cluster
}

fn copies_are_left_alone_and_named(is_of_first_release: bool) {
    let account = Account::aws(&[]).grown();
    let cluster = full(&account);
    if is_of_first_release {
        account.seed(json!({"what": "first-release"}));
    }
    let ids = account.seed(json!({"what": "copies"}))["ids"].take();
    let mut copies = account.resources();
    copies.retain(|it| ids.as_array().unwrap().iter().any(|id| *id == it.id));
    let kinds = std::collections::BTreeSet::from_iter(copies.iter().map(|it| &it.kind));
    assert_eq!(kinds.len(), 13, "{kinds:?}");

    assert_eq!(cluster.run("plan").exits(0).stdout, "");
    // The second finds nothing but copies.
    for _ in 0..2 {
        let ran = cluster.run("delete-volumes").exits(0).says("but nothing shows that");
        for copy in copies.iter().filter(|it| ["vpc", "load-balancer"].contains(&&*it.kind)) {
            assert!(ran.stdout.contains(&copy.id), "{}", ran.stdout);
        }
        assert_eq!(account.resources(), copies);
    }
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn a_copy_of_any_other_kind_is_left_alone_and_named() {
    copies_are_left_alone_and_named(false);
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn images_are_searched_in_pages_and_an_outage_is_no_missing_image() {
    let account = Account::aws(&["machines"]);
    account.seed(json!({"what": "grown-account", "but": {"searches_time_out": true}}));
    account.set(Conditions { page_size: 1, ..Conditions::default() });
    let mut cluster = cluster(&account);
    cluster.run("apply").exits(0);
    let id = first_machine(&account)["ImageId"].take();
    let image = ec2(&account, "describe_images", json!({"ImageIds": [id]}));
    assert!(image["Images"][0]["Name"].as_str().unwrap().ends_with("20261101"), "{image}");

    cluster.workers("worker", 1, json!({"image": id}));
    account.inject(Fault::Refuse("unavailable"), Strike::Action("DescribeImages", 1));
    cluster.run("plan").exits(0).says("create node worker-1");
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn the_integrations_roles_stay_within_a_boundary_and_their_own_resources() {
    let account = Account::aws(&["machines", "integration"]).grown();
    let mut cluster = cluster(&account);
    cluster.file["cloudIntegration"] = json!({"aws": {}});
    cluster.run("apply").exits(1).says("the policy hullwright-nodes");
    assert!(!cluster.counts().contains_key("role"));
    account.seed(json!({"what": "boundary"}));
    cluster.run("apply").exits(0);

    let may = |permission: &str, when: &Value| {
        account.seed(json!({"what": "may", "permission": permission, "when": when}))["may"] == true
    };
    let tag = "kubernetes.io/cluster/0123456789abcdef";
    let own = json!({format!("aws:ResourceTag/{tag}"): "owned"});
    let foreign = json!({format!("aws:RequestTag/{tag}"): "owned"});
    for permission in [
        "ec2:AuthorizeSecurityGroupIngress",
        "elasticloadbalancing:AddTags",
        "elasticloadbalancing:CreateListener",
        "elasticloadbalancing:DeleteLoadBalancer",
        "elasticloadbalancing:ModifyListener",
        "elasticloadbalancing:RegisterTargets",
    ] {
        assert_eq!(
            [may(permission, &own), may(permission, &foreign)],
            [true, false],
            "{permission}"
        );
    }
    let creating = json!({"elasticloadbalancing:CreateAction": "CreateLoadBalancer"});
    assert!(may("elasticloadbalancing:AddTags", &creating));
    let through_ec2 = json!({"kms:ViaService": "ec2.eu-west-1.amazonaws.com"});
    assert!(may("kms:Decrypt", &through_ec2) && !may("kms:Decrypt", &json!({})));

    account.seed(json!({"what": "inline-policy", "name": "audit"}));
    account.seed(json!({"what": "vanishing-balancer"}));
    cluster.run("delete").exits(0).says("someone has given it the policy audit");
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn only_a_new_network_must_leave_services_balancers_room_to_grow() {
    let account = Account::aws(&[]).grown();
    let mut cluster = cluster(&account);
    cluster.file["cloudIntegration"] = json!({"aws": {}});
    cluster.file["network"]["machineCidr"] = "10.0.0.0/23".into();
    cluster.run("plan").exits(0);
    cluster.file["network"]["machineCidr"] = "10.0.0.0/24".into();
    cluster.run("plan").exits(1).says("to a /23 or larger");

    let integration = cluster.file["cloudIntegration"].take();
    cluster.file.as_object_mut().unwrap().remove("cloudIntegration");
    cluster.run("apply").exits(0);
    cluster.file["cloudIntegration"] = integration;
    cluster.run("plan").exits(0).says("create role");
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn balancers_reach_every_zone_that_has_machines() {
    let account = Account::aws(&[]).grown();
    let mut cluster = cluster(&account);
    cluster.file["cloudIntegration"] = json!({"aws": {}});
    cluster.file["pools"][0]["count"] = 3.into();
    cluster.file["pools"][0]["machine"] = json!({"zones": ["a", "b"]});
    cluster.workers("worker", 1, json!({"zones": ["c"], "publicAddress": false}));
    cluster.run("apply").exits(0);

    let for_services =
        json!({"Filters": [{"Name": "tag:kubernetes.io/role/elb", "Values": ["1"]}]});
    let subnets = ec2(&account, "describe_subnets", for_services);
    assert_eq!(subnets["Subnets"].as_array().unwrap().len(), 3);
    let world: World = account.order("GET", "/world", json!({}));
    assert_eq!(
        Vec::from_iter(world.balancers.iter().map(|it| it.listeners[0].targets.len())),
        [3, 3]
    );
}

mod long {
    use super::*;

    #[test]
    #[ignore = "needs the stand-ins that scripts/test installs"]
    fn a_copy_of_what_the_first_release_made_is_left_alone() {
        copies_are_left_alone_and_named(true);
    }

    #[test]
    #[ignore = "needs the stand-ins that scripts/test installs"]
    fn a_cluster_of_the_first_release_is_deleted_whole_though_a_run_is_killed() {
        let account = Account::aws(&[]).grown();
        let cluster = full(&account);
        account.seed(json!({"what": "first-release"}));
        for action in ["CreateTags", "DeleteSubnet"] {
            account.clear_calls();
            account.order::<Value>(
                "POST",
                "/faults",
                json!({"kind": "hang", "action": action, "at": 2}),
            );
            cluster.run_until_hung("delete-volumes");
            assert_ne!(account.resources(), []);
        }
        assert_eq!(cluster.run("delete-volumes").exits(0).stdout, "");
        assert_eq!(account.resources(), []);
    }
}
