//! The fields of a cluster on a cloud.

use hullwright_config::ClusterFile;
use hullwright_config::templates::CloudAnswers;
use hullwright_model::cloud::{Aws, Azure, Blueprint};
use hullwright_model::{Cluster, ErrorKind, ProviderSpec, Result};

const HEAD: &str = "apiVersion: hullwright/v1\nkind: Cluster\nname: demo\n";
const AWS: &str = "provider: {aws: {region: us-east-2}}\n";
const AZURE: &str = "provider: {azure: {location: westeurope}}\n";
const ACCESS: &str = "access: {allowFrom: [192.0.2.1]}\n";

fn resolve(fields: &str, recorded: Option<&Cluster>) -> Result<Cluster> {
    ClusterFile::parse("cluster.yaml", format!("{HEAD}{fields}\n").as_bytes())?
        .resolve("0123456789abcdef", recorded)
}

fn pool(machine: &str) -> String {
    format!("pools: [{{name: master, role: control-plane, machine: {{{machine}}}}}]")
}

fn shown(result: Result<Cluster>) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Usage);
    format!("error: {error}\nhint: {}\n\n", error.hint.as_ref().unwrap())
}

#[test]
fn values_as_people_type_them_mean_the_same() {
    let clean = format!(
        "provider: {{aws: {{region: us-east-2, account: '012345678901'}}}}\naccess: {{allowFrom: [192.0.2.1/32]}}\n\
         network: {{ingress: [{{ports: [80/tcp], from: [0.0.0.0/0]}}]}}\n{}",
        pool("type: t3.small, image: ubuntu-22.04, diskType: gp2, zones: [us-east-2a, us-east-2b]")
    );
    let typed = format!(
        "provider: {{aws: {{region: US-East-2, account: 012345678901}}}}\r\naccess: {{allowFrom: 192.0.2.1}}\r\n\
         network: {{ingress: [{{ports: 80, from: 0.0.0.0/0}}]}}\r\n{}",
        pool("type: T3.Small, image: Ubuntu 22.04, diskType: GP2, zones: [b, A, b]")
    );
    assert_eq!(resolve(&typed, None), Ok(resolve(&clean, None).unwrap()));
    let portal = resolve(
        &format!("{}{ACCESS}{}", AZURE.replace("westeurope", "West Europe"), pool("zones: [1]")),
        None,
    );
    assert_eq!(
        portal,
        Ok(resolve(&format!("{AZURE}{ACCESS}{}", pool("zones: ['1']")), None).unwrap())
    );
}

#[test]
fn each_fault_is_shown_at_its_line() {
    let aws = |fields: &str| format!("{AWS}{ACCESS}{fields}");
    let provider =
        |fields: &str| format!("provider: {{aws: {{region: us-east-2, {fields}}}}}\n{ACCESS}");
    let faults = [
        AWS.into(),
        format!("provider: {{aws: }}\n{ACCESS}"),
        format!("provider: {{aws: {{region: us-east-2a}}}}\n{ACCESS}"),
        format!("provider: {{aws: {{region: us-east-2}}, ssh: {{}}}}\n{ACCESS}"),
        format!("{AWS}access: {{allowFrom: [192.0.2.7/24]}}"),
        format!("{AWS}access: {{allowFrom: []}}"),
        provider("subnetIds: [public]"),
        provider("securityGroupIds: [sg-12345678]"),
        provider("subnetIds: [subnet-12345678], securityGroupIds: [sg-12345678]")
            + "cloudIntegration: {aws: }",
        provider("tags: {'hullwright:id': x}"),
        provider("endpoint: ec2.example.com"),
        aws("network: {ingress: [{ports: [1-1024], from: [0.0.0.0/0]}]}"),
        aws("network: {ingress: [{ports: [http], from: [0.0.0.0/0]}]}"),
        aws(
            "network: {machineCidr: 10.0.0.0/8, podCidr: 172.16.0.0/16, serviceCidr: 172.17.0.0/16}",
        ),
        aws("api: {virtualIp: 10.0.0.9}"),
        aws("cloudIntegration: {azure: {}}"),
        aws(&pool("spot: true")),
        aws(&pool("zones: [eu-west-1a]")),
        aws(&pool("image: centos")),
        aws(&pool("type: Standard_B2s")),
        format!("{AZURE}{ACCESS}network: {{plugin: routes}}"),
        format!("{AZURE}{ACCESS}{}", pool("diskGiB: 10")),
        ACCESS.into(),
        pool("type: t3.small"),
    ];
    insta::assert_snapshot!(faults.map(|fields| shown(resolve(&fields, None))).concat());
}

#[test]
fn what_was_chosen_at_creation_is_kept_or_refused() {
    let created = format!(
        "{AWS}{ACCESS}network: {{machineCidr: 10.1.0.0/16}}\n{}",
        pool("image: ubuntu-22.04")
    );
    let created = resolve(&created, None).unwrap();
    assert_eq!(resolve(&format!("{AWS}{ACCESS}{}", pool("")), Some(&created)), Ok(created.clone()));
    let moved = AWS.replace("us-east-2", "eu-west-1");
    for fields in [moved, AZURE.into(), format!("{AWS}network: {{machineCidr: 10.2.0.0/16}}\n")] {
        let refusal = resolve(&format!("{fields}{ACCESS}"), Some(&created)).unwrap_err();
        assert!(refusal.message.contains("cannot be changed"), "{refusal}");
    }
}

#[test]
fn the_default_network_keeps_out_of_the_clusters_ranges() {
    let cluster =
        resolve(&format!("{AWS}{ACCESS}network: {{podCidr: 10.0.0.0/14}}"), None).unwrap();
    assert_eq!(cluster.network.machine_cidr, "172.20.0.0/16".parse().ok());
}

#[test]
fn init_writes_a_file_that_holds_the_answers_as_text() {
    for provider in [ProviderSpec::Aws(Aws::default()), ProviderSpec::Azure(Azure::default())] {
        let answers = CloudAnswers {
            public_address: "No".into(),
            workers: "4".into(),
            ..CloudAnswers::usual(&provider)
        };
        let read = |it: &CloudAnswers| {
            ClusterFile::parse(
                "",
                it.file(hullwright_model::DistributionName::Kubeadm, "12345678").as_bytes(),
            )?
            .resolve("", None)
        };
        let cluster = read(&answers).unwrap();
        assert_eq!(cluster.provider.name(), provider.name());
        assert_eq!(cluster.pools[1].count, 4);
        assert!(Blueprint::of(&cluster, &[]).has_private_pool());
        let sly = CloudAnswers { image: "x}\nprotect: true #".into(), ..answers };
        assert!(read(&sly).unwrap_err().message.contains("cannot be an image"));
    }
}
