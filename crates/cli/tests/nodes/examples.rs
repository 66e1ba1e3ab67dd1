//! The examples for clouds and for OpenShift, with only what their comments tell a user to put in,
//! and with the lab's endpoint and mirrors. `edge` has the one for MicroK8s.

use std::fs;
use std::path::Path;

use hullwright_lab::cloud::{Cloud, Resource, USER_ADDRESS, python_program};
use hullwright_lab::{Lab, Mirrors, OpenShift, Ran, until};
use hullwright_model::document;
use hullwright_model::software::BUNDLED_VERSIONS;
use serde_json::{Value, json};

use crate::cloud_cast::Understudy;
use crate::clouds::is_empty;
use crate::shared::{VERSION, new_lab};
use crate::{mirrored, openshift};

pub fn read(name: &str, user: &Lab) -> Value {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../examples/{name}.yaml"));
    let mut file = document::read(&fs::read_to_string(path).unwrap()).unwrap();
    file["name"] = user.name.as_str().into();
    file
}

pub fn save(file: &Value, user: &Lab) {
    fs::write(user.home().join("cluster.yaml"), document::write(file).unwrap()).unwrap();
}

pub fn read_for(name: &str, cloud: &Cloud) -> Value {
    let (mut file, account) = (read(name, cloud), cloud.account());
    file["provider"][account.provider]["endpoint"] = account.endpoint.as_str().into();
    file["access"]["allowFrom"] = json!([USER_ADDRESS]);
    file
}

/// The nodes that a cloud's file asks for, sorted.
pub fn nodes(file: &Value) -> Vec<String> {
    let mut nodes = Vec::new();
    for pool in document::items(&file["pools"]) {
        let numbers = 1..=pool["count"].as_u64().unwrap_or(1);
        nodes.extend(numbers.map(|number| format!("{}-{number}", pool["name"].as_str().unwrap())));
    }
    nodes.sort();
    nodes
}

/// By a how-to, or with none as a cluster that has the cloud's integration.
fn builds_and_is_deleted(cloud: &Cloud, mut file: Value, how_to: Option<&str>) {
    // The default is newer than any that the lab has.
    let minor = file["version"].as_str().unwrap_or(VERSION);
    let version = BUNDLED_VERSIONS.into_iter().find(|it| it.starts_with(minor)).unwrap();
    file["version"] = minor.to_owned().into();
    let mirrors = Mirrors::serve(cloud);
    file["software"] = document::read(&mirrored::for_a_cloud(&mirrors, version)).unwrap();
    save(&file, cloud);

    let theirs = cloud.account().resources();
    let apply = || cloud.run("apply -y").exits(0).says("ok  dns");
    if let Some(page) = how_to {
        cloud.follow(page, &[]);
    } else {
        let knows = |_: &str, id: &str| {
            let machines = cloud.world().machines;
            machines.iter().any(|it| id.to_lowercase().ends_with(&format!("/{}", it.name)))
        };
        let of_disks = Understudy::of_disks(cloud, "csi-azuredisk-controller-sa");
        Understudy { knows: Some(&knows), ..of_disks }.during(apply).says("ok  storage");
    }
    assert_eq!(cloud.ready_nodes(), nodes(&file));
    assert_eq!(cloud.plan(), [""; 0]);

    cloud.run("delete -y").exits(0);
    assert_eq!(cloud.account().resources(), theirs);
    if theirs.is_empty() {
        is_empty(cloud);
    }
}

pub fn aws_kubeadm() {
    let cloud = Cloud::aws(new_lab(), &[]).in_new_account();
    let mut file = read_for("aws-kubeadm", &cloud);
    file["access"]["identityFile"] = json!(cloud.private_key());
    let aws = &mut file["provider"]["aws"];
    let region = aws["region"].as_str().unwrap().to_owned();
    let order = json!({"what": "network", "region": region});
    let network: Value = cloud.account().order("POST", "/seed", order);
    let lend = "import boto3, sys
_, region, url, vpc, user, name, key = sys.argv
ec2 = boto3.client('ec2', region_name=region, endpoint_url=url)
ec2.import_key_pair(KeyName=name, PublicKeyMaterial=key)
id = ec2.create_security_group(GroupName='theirs', Description='theirs', VpcId=vpc)['GroupId']
sources = {'UserIdGroupPairs': [{'GroupId': id}], 'IpRanges': [{'CidrIp': user + '/32'}]}
ec2.authorize_security_group_ingress(GroupId=id, IpPermissions=[{'IpProtocol': '-1', **sources}])
print(id)";
    let mut python = cloud.inside(python_program("python"));
    python.args(["-c", lend, &region, &cloud.account().endpoint]);
    python.arg(network["vpcId"].as_str().unwrap()).arg(USER_ADDRESS.to_string());
    python.arg(aws["keyPair"].as_str().unwrap()).arg(cloud.public_key());
    aws["securityGroupIds"] = json!([Ran::of(&mut python).exits(0).stdout.trim()]);
    aws["subnetIds"] = network["subnetIds"].clone();
    builds_and_is_deleted(&cloud, file, Some("how-to/aws.md"));
}

pub fn azure_kubeadm() {
    let cloud = Cloud::azure(new_lab()).in_new_account();
    builds_and_is_deleted(&cloud, read_for("azure-kubeadm", &cloud), Some("how-to/azure.md"));
}

pub fn azure_infra_compute() {
    let cloud = Cloud::azure(new_lab()).in_new_account();
    builds_and_is_deleted(&cloud, read_for("azure-infra-compute", &cloud), None);
}

pub fn openshift_azure() {
    let cluster = OpenShift::new(new_lab());
    let mut file = read("openshift-azure", &cluster);
    cluster.add_user(file["access"]["user"].as_str().unwrap());
    let fingerprint = "openssl x509 -in /etc/origin/master/ca.crt -outform der | sha256sum";
    file["adopted"]["caFingerprint"] = cluster.on(OpenShift::MASTER, fingerprint)[..64].into();
    for pool in file["pools"].as_array_mut().unwrap() {
        let node = match pool["name"].as_str().unwrap() {
            "master" => OpenShift::MASTER,
            "infra" => OpenShift::INFRA,
            _ => OpenShift::COMPUTE,
        };
        pool["hosts"] = json!([cluster.address(node)]);
    }
    for field in ["endpoint", "location"] {
        file["cloudIntegration"]["azure"][field] =
            cluster.cloud_integration()["azure"][field].take();
    }
    save(&file, &cluster);

    let theirs = cluster.azure.resources();
    cluster.follow("how-to/openshift.md", &[]);
    assert_eq!(cluster.plan(), [""; 0]);

    openshift::is_let_go(&cluster);
    until("verify's disk is gone", || {
        let ids =
            |all: &[Resource]| -> Vec<String> { all.iter().map(|it| it.id.clone()).collect() };
        let now = ids(&cluster.azure.resources());
        if now == ids(&theirs) { Ok(()) } else { Err(now.join("\n")) }
    });
}
