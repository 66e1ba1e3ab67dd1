//! The safe defaults of a new cluster, which one from an earlier release gets only by asking.

use hullwright_config::{ClusterFile, templates};
use hullwright_model::{Cluster, NodePortAddresses, Record, Safeguards};

const SSH: &str =
    "provider: {ssh: {}}\npools: [{name: cp, role: control-plane, hosts: [192.0.2.1]}]";

fn azure(fields: &str, rest: &str) -> String {
    format!(
        "provider: {{azure: {{location: westeurope, {fields}}}}}\naccess: {{allowFrom: [192.0.2.1]}}\n{rest}"
    )
}

fn resolve(fields: &str, recorded: Option<&Cluster>) -> Cluster {
    let text = templates::minimal("demo") + fields;
    ClusterFile::parse("", text.as_bytes()).unwrap().resolve("0123abcd", recorded).unwrap()
}

fn older(fields: &str) -> Cluster {
    Cluster { safeguards: Safeguards::default(), backups: None, ..resolve(fields, None) }
}

fn format_of(cluster: &Cluster) -> serde_json::Value {
    serde_json::json!(Record::new(1, true, "", cluster, Vec::new()))["format"].take()
}

#[test]
fn a_new_cluster_has_them_and_an_older_one_stays_as_it_is() {
    let integrated = azure("", "cloudIntegration: {azure: {}}");
    let (on_hosts, on_azure) = (resolve(SSH, None), resolve(&integrated, None));
    assert!(on_hosts.safeguards.closes_firewalls && on_hosts.safeguards.keeps_selinux);
    assert!(on_azure.safeguards.narrows_azure_role && on_azure.safeguards.keeps_selinux);
    for (fields, new) in [(SSH, on_hosts), (&integrated, on_azure)] {
        assert_eq!(resolve(fields, Some(&new)), new);
        assert_eq!(resolve(fields, Some(&older(fields))), older(fields));
        assert_eq!([format_of(&new), format_of(&older(fields))], [3, 2]);
    }
}

#[test]
fn an_older_cluster_gets_each_by_asking() {
    let given = |fields: &str| resolve(&format!("{SSH}\n{fields}"), Some(&older(SSH)));
    let closed = given("access: {allowFrom: [192.0.2.0/24]}");
    assert_eq!(closed.safeguards, Safeguards { closes_firewalls: true, ..Safeguards::default() });
    assert!(resolve(SSH, Some(&closed)).safeguards.closes_firewalls, "taking it out opens nothing");
    assert!(given("software: {selinux: unchanged}").safeguards.keeps_selinux);

    let integration = "cloudIntegration: {azure: {}}";
    let is_narrow =
        |fields: &str, recorded| resolve(fields, Some(recorded)).safeguards.narrows_azure_role;
    let (plain, integrated) = (older(&azure("", "")), older(&azure("", integration)));
    assert!(is_narrow(&azure("identityRole: minimal", integration), &integrated));
    assert!(is_narrow(&azure("", integration), &plain), "its identity is new");
    let outline = Cluster { pools: Vec::new(), ..plain.clone() };
    assert!(!is_narrow(&azure("", integration), &outline));
}

#[test]
fn node_ports_answer_on_every_address_only_in_a_new_cluster_or_one_that_asks() {
    let addresses = |network: &str, recorded| {
        resolve(&format!("{SSH}\nnetwork: {{{network}}}"), recorded).network.node_port_addresses
    };
    let mut earlier = older(SSH);
    earlier.network.node_port_addresses = None;
    assert_eq!(addresses("", None), Some(NodePortAddresses::all()));
    assert_eq!(addresses("proxyMode: iptables", Some(&earlier)), None);
    assert_eq!(addresses("nodePortAddresses: 0.0.0.0/0", Some(&earlier)), addresses("", None));
    let narrow = resolve(&format!("{SSH}\nnetwork: {{nodePortAddresses: [primary]}}"), None);
    let kept = addresses("", Some(&narrow));
    assert_eq!(kept, Some(NodePortAddresses::Primary), "taking it out opens nothing");
}

#[test]
fn what_kube_proxy_cannot_be_told_is_refused() {
    for (fields, why) in [
        ("network: {proxyMode: ipvs}".into(), "is not a known proxy mode"),
        ("network: {proxyMode: iptables}".into(), "has only nftables"),
        ("network: {nodePortAddresses: []}".into(), "this list is empty"),
        ("network: {nodePortAddresses: [eth0]}".into(), "cannot be a range"),
        ("network: {nodePortAddresses: [primary, 10.0.0.0/8]}".into(), "cannot stand beside"),
        (
            format!("{SSH}\ndistribution: microk8s\nnetwork: {{proxyMode: nftables}}"),
            "with kubeadm",
        ),
    ] {
        let text = templates::minimal("demo") + &fields;
        let refusal = ClusterFile::parse("", text.as_bytes()).unwrap_err();
        assert!(refusal.message.contains(why), "{refusal}");
    }
}
