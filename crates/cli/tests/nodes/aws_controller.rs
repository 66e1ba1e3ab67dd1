//! Upstream's cloud-provider-aws on real nodes, against the stand-in for AWS and with no more than
//! the rights of its machine's role.

use std::collections::BTreeSet;

use hullwright_lab::cloud::{Cloud, INSIDE_ADDRESS, USER_ADDRESS};
use hullwright_lab::{Mirrors, Ran, until};
use hullwright_model::software::{Image, upstream};
use serde_json::{Value, json};

use crate::cloud_cast::Understudy;
use crate::clouds::is_empty;
use crate::diagnoses::problems;
use crate::mirrored;
use crate::shared::{VERSION, deployment, new_lab};

const KINDS: [&str; 2] = ["classic", "nlb"];

pub fn it_labels_nodes_and_balances_services_with_its_role_alone() {
    let cloud = Cloud::aws(new_lab(), &["machines", "balancer", "integration"]);
    cloud.account().seed(json!({"what": "boundary"}));
    cloud.serve_machines();
    let mirrors = Mirrors::serve(&cloud);
    mirrors.add_aws_controller();
    let software = mirrored::for_a_cloud(&mirrors, VERSION);
    let (region, endpoint) = (cloud.account().region, &cloud.account().endpoint);
    let describe = |workers: u32| {
        cloud.describe(&format!(
            "version: {VERSION}\nsoftware: {software}\ncloudIntegration: {{aws: {{}}}}\n\
             provider: {{aws: {{region: {region}, endpoint: '{endpoint}'}}}}\n\
             access: {{allowFrom: [{USER_ADDRESS}]}}\npools:\n\
             - {{name: master, role: control-plane, machine: {{zones: [{region}a]}}}}\n\
             - {{name: worker, role: worker, count: {workers}, \
                 machine: {{publicAddress: false, zones: [{region}a, {region}b]}}}}"
        ));
    };
    let apply = || Understudy::of_disks(&cloud, "ebs-csi-controller-sa").during(|| cloud.apply());
    describe(2);
    apply();
    for (node, zone) in [("master-1", "a"), ("worker-1", "a"), ("worker-2", "b")] {
        is_placed(&cloud, node, &format!("{region}{zone}"));
    }

    serve_a_page(&cloud);
    let without_services = kinds(&cloud);
    for kind in KINDS {
        expose(&cloud, kind);
        is_balanced(&cloud, kind, &["worker-1", "worker-2"]);
    }
    // The rules that it has added to our security group are no drift.
    assert_eq!(cloud.plan(), [""; 0]);
    assert_eq!(problems(&cloud.json("doctor")), [""; 0]);

    describe(1);
    apply();
    KINDS.iter().for_each(|kind| is_balanced(&cloud, kind, &["worker-1"]));

    cloud.kubectl("delete services classic nlb --timeout 120s");
    let per_machine = ["instance", "volume"];
    let lasting = |all: Vec<String>| all.into_iter().filter(|it| !per_machine.contains(&&**it));
    assert!(lasting(kinds(&cloud)).eq(lasting(without_services)), "{:?}", kinds(&cloud));

    KINDS.iter().for_each(|kind| expose(&cloud, kind));
    KINDS.iter().for_each(|kind| is_balanced(&cloud, kind, &["worker-1"]));
    let refused = cloud.account().calls().into_iter().filter(|it| [403, 418].contains(&it.status));
    assert_eq!(Vec::from_iter(refused.map(|call| call.action)), [""; 0]);
    assert_eq!(["master-1", "worker-1"].map(|it| may_list_groups(&cloud, it)), ["200", "403"]);

    cloud.run("delete -y").exits(0);
    is_empty(&cloud);
}

fn kinds(cloud: &Cloud) -> Vec<String> {
    cloud.account().resources().into_iter().map(|it| it.kind).collect()
}

fn address(cloud: &Cloud, node: &str) -> String {
    let path = r#"{.status.addresses[?(@.type=="InternalIP")].address}"#;
    cloud.kubectl(&format!("get node {node} -o jsonpath={path}"))
}

#[track_caller]
fn is_placed(cloud: &Cloud, name: &str, zone: &str) {
    let node: Value =
        serde_json::from_str(&cloud.kubectl(&format!("get node {name} -o json"))).unwrap();
    let (machines, address) = (cloud.world().machines, address(cloud, name));
    let machine = machines.iter().find(|it| it.private_address.to_string() == address).unwrap();
    assert_eq!(node["spec"]["providerID"], format!("aws:///{zone}/{}", machine.id));
    assert_eq!(node["metadata"]["labels"]["topology.kubernetes.io/zone"], zone);
}

/// Under a name in the disk driver's registry, which only the mirror can serve here.
fn serve_a_page(cloud: &Cloud) {
    let (_, path) = upstream::pinned(Image::Probe).unwrap().split_once('/').unwrap();
    let mut web = deployment("web", "", 1);
    web["spec"]["template"]["spec"]["containers"][0] = json!({
        "name": "main",
        "image": format!("public.ecr.aws/{path}"),
        "command": ["sh", "-c", "mkdir /www; echo served >/www/index.html; exec httpd -f -h /www"],
    });
    cloud.create(&web);
    cloud.kubectl("rollout status deployment web --timeout 120s");
}

fn expose(cloud: &Cloud, kind: &str) {
    let mut service = json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": kind},
        "spec": {"type": "LoadBalancer", "selector": {"app": "web"}, "ports": [{"port": 80}]},
    });
    if kind == "nlb" {
        service["metadata"]["annotations"] =
            json!({"service.beta.kubernetes.io/aws-load-balancer-type": kind});
    }
    cloud.create(&service);
}

/// Its balancer sends to these nodes alone, and the page comes through its name and each address.
#[track_caller]
fn is_balanced(cloud: &Cloud, service: &str, nodes: &[&str]) {
    let wanted = BTreeSet::from_iter(nodes.iter().map(|node| address(cloud, node)));
    until(&format!("{service} is served by {nodes:?}"), || {
        let name = cloud.kubectl(&format!("get service {service} -o jsonpath={{..hostname}}"));
        let mut legs = cloud.world().balancers;
        legs.retain(|it| it.dns_name.as_ref() == Some(&name));
        legs.retain(|it| it.listeners.iter().any(|listener| !listener.targets.is_empty()));
        let targets = legs.iter().flat_map(|it| &it.listeners).flat_map(|it| &it.targets);
        let targets = BTreeSet::from_iter(targets.map(ToString::to_string));
        if targets != wanted {
            let events = cloud.kubectl("get events --field-selector involvedObject.kind=Service");
            return Err(format!("it has {targets:?}\n{events}"));
        }
        legs.iter().map(|it| it.address.to_string()).chain([name]).try_for_each(|place| {
            let page =
                Ran::of(cloud.inside("curl").args(["-fsS", "-m", "3", &place])).succeeded()?;
            if page.trim() == "served" { Ok(()) } else { Err(page) }
        })
    });
}

/// The HTTP status of that call with the role of this node.
fn may_list_groups(cloud: &Cloud, node: &str) -> String {
    let script = r#"ask() { path=$1; shift; curl -fsS "$@" "http://$aws/latest/$path"; }
        token="X-aws-ec2-metadata-token: $(ask api/token -X PUT -H X-aws-ec2-metadata-token-ttl-seconds:60)"
        roles=meta-data/iam/security-credentials/
        keys=$(ask "$roles$(ask $roles -H "$token")" -H "$token")
        key() { echo "$keys" | sed "s/.*\"$1\": \"\([^\"]*\)\".*/\1/"; }
        curl -s -o /dev/null -w '%{http_code}' --aws-sigv4 "aws:amz:$region:ec2" \
          -u "$(key AccessKeyId):$(key SecretAccessKey)" -H "X-Amz-Security-Token: $(key Token)" \
          -d 'Action=DescribeSecurityGroups&Version=2016-11-15' "http://$aws/""#;
    cloud.ssh(node, &format!("aws={INSIDE_ADDRESS} region={}; {script}", cloud.account().region))
}
