//! The `software`, `version` and `network` fields, which take their defaults from each other.

use hullwright_config::{ClusterFile, templates};
use hullwright_model::{Cluster, Plugin, Result, SecretSource, Source};

const SSH: &str =
    "provider: {ssh: {}}\npools: [{name: m, role: control-plane, hosts: [192.0.2.2]}]\n";
const UPSTREAM: &str = "software: {source: upstream}\n";

fn parse(fields: &str) -> Result<ClusterFile> {
    ClusterFile::parse("cluster.yaml", (templates::minimal("demo") + fields).as_bytes())
}

fn read(fields: &str, recorded: Option<&Cluster>) -> Result<Cluster> {
    parse(fields)?.resolve("0123456789abcdef", recorded)
}

#[test]
fn the_defaults_follow_the_provider_and_the_source() {
    let archive = Source::Archive(hullwright_model::ArchivePlace::File("k.tar".into()));
    for (fields, source, plugin, version) in [
        (String::new(), Source::Assembled, Plugin::Routes, "1.34.3"),
        (SSH.into(), Source::Upstream, Plugin::Flannel, "1.37"),
        (format!("{SSH}version: v1.35"), Source::Upstream, Plugin::Flannel, "1.35"),
        (format!("{SSH}software: {{source: Bundle}}"), Source::Assembled, Plugin::Vxlan, "1.34.3"),
        (format!("{SSH}software: {{bundle: k.tar}}"), archive, Plugin::Vxlan, ""),
    ] {
        let cluster = read(&fields, None).unwrap();
        let found = (cluster.software.source, cluster.network.plugin, cluster.version);
        assert_eq!(found, (source, plugin, version.into()), "{fields}");
    }
}

#[test]
fn what_was_resolved_at_creation_stays() {
    let recorded =
        read("software: {bundle: k.tar}\nversion: 1.35.2\nnetwork: {plugin: calico}", None)
            .unwrap();
    for fields in ["", "software: {bundle: k.tar}\nversion: 1.35"] {
        assert_eq!(read(fields, Some(&recorded)).unwrap(), recorded);
    }
    assert_eq!(
        read("software: {bundle: new.tar}\nversion: 1.36", Some(&recorded)).unwrap().version,
        "1.36"
    );
    for fields in [UPSTREAM, "software: {source: bundle}", "network: {plugin: flannel}"] {
        assert!(read(fields, Some(&recorded)).unwrap_err().message.contains("cannot be changed"));
    }
}

#[test]
fn a_later_minor_is_accepted_with_a_note() {
    let notes = |version: &str| parse(&format!("{UPSTREAM}version: {version}")).unwrap().notes();
    assert_eq!(notes("1.37.4"), [""; 0]);
    assert_eq!(notes("1.40"), ["Kubernetes 1.40 is untested: this hullwright knows 1.33 to 1.37."]);
}

#[test]
fn mirrors_typed_another_way_mean_the_same() {
    let mirrors =
        |text: &str| read(&format!("software:\n  mirrors: {text}"), None).unwrap().software.mirrors;
    let clean = mirrors(
        "{apt: 'https://m.example/k8s', registry: 'https://r.example:5000', \
         keyFingerprint: DE15B14486CD377B9E876E1A234654DA9A296436}",
    );
    let pasted = mirrors(
        "{apt: 'HTTPS://m.example/k8s/core:/stable:/v1.34/deb/', registry: 'r.example:5000/v2/', \
         keyFingerprint: de15 b144 86cd 377b 9e87  6e1a 2346 54da 9a29 6436}",
    );
    assert_eq!(pasted, clean);
}

#[test]
fn a_proxy_is_checked_without_being_shown() {
    let mut cluster =
        read("software: {proxy: {fromEnv: P}, noProxy: ['*.corp', 172.16.0.0/12]}", None).unwrap();
    let mut with = |url: &str| {
        cluster.secrets.insert(SecretSource::FromEnv("P".into()), url.into());
        cluster.proxy()
    };
    assert!(!format!("{:?}", with("http://me:canary$(id)@p:1").unwrap_err()).contains("canary"));
    let proxy = with("http://me:canary@p:1\r\n").unwrap().unwrap();
    assert_eq!(proxy.url.reveal(), "http://me:canary@p:1");
    assert!(["a.corp", "corp", "172.17.0.1", "10.96.0.1"].iter().all(|host| proxy.spares(host)));
    assert!(!["megacorp", "172.32.0.1", "dl.k8s.io"].iter().any(|host| proxy.spares(host)));
}

#[test]
fn each_fault_says_what_to_write() {
    let faults = [
        "software: {source: upstrem}",
        "software: {source: upstream, bundle: k.tar}",
        "software: {mirrors: {apt: 'ftp://m.example'}}",
        "software: {mirrors: {registry: 'https://me:canary@r.example'}}",
        "software: {mirrors: {keyFingerprint: 234654DA9A296436}}",
        "software: {proxy: 'me:canary@proxy:3128'}",
        "software: {noProxy: ['a.example, b.example']}",
        "software: {source: upstream}\nversion: 1.32.9",
        "software: {source: upstream}\nversion: latest",
        "network: {machineCidr: 10.0.0.0/8}",
        "network: {interface: 'eth0; reboot'}",
    ];
    let shown = faults.map(|fields| {
        let error = parse(fields).unwrap_err();
        format!("error: {error}\nhint: {}\n", error.hint.as_deref().unwrap())
    });
    assert!(!shown.concat().contains("canary"));
    insta::assert_snapshot!(shown.join("\n"));
}
