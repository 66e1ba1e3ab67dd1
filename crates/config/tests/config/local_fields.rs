//! `provider.local`, and the defaults that follow from what the host reaches.

use hullwright_config::{ClusterFile, Reach, templates};
use hullwright_model::{Cluster, Record, Result, Source};

const ALL: Reach = Reach { upstream: true, uplink: true, registries: true };

fn parse(fields: &str) -> Result<ClusterFile> {
    ClusterFile::parse("cluster.yaml", (templates::minimal("demo") + fields).as_bytes())
}

fn local(fields: &str) -> String {
    format!("provider: {{local: {{{fields}}}}}\n")
}

fn new(fields: &str, reach: Reach) -> Cluster {
    parse(fields).unwrap().resolve_new("0123456789abcdef", reach).unwrap()
}

fn ways_out(cluster: &Cluster) -> (bool, bool) {
    cluster.host_links().map(|it| (it.uplink, it.image_cache.is_some())).unwrap()
}

#[test]
fn the_source_is_upstream_where_that_answers_or_the_bundle_lacks_the_version() {
    let apt = "software: {source: upstream, mirrors: {apt: m.example.com}}";
    for (fields, reach, source, version) in [
        ("", ALL, Source::FETCHED, "1.37"),
        ("version: 1.34", ALL, Source::FETCHED, "1.34"),
        ("version: 1.34", Reach::default(), Source::Assembled, "1.34.3"),
        ("version: 1.34.2", Reach::default(), Source::FETCHED, "1.34.2"),
        ("software: {source: bundle}", ALL, Source::Assembled, "1.34.3"),
        ("software: {source: upstream}", Reach::default(), Source::FETCHED, "1.37"),
        (apt, ALL, Source::Upstream, "1.37"),
    ] {
        let cluster = new(fields, reach);
        assert_eq!((&cluster.software.source, &*cluster.version), (&source, version), "{fields}");
        let record = Record::new(1, true, "", &cluster, Vec::new());
        assert_eq!(Record::parse(&record.to_json()).unwrap(), record);
    }
}

#[test]
fn the_ways_out_are_settled_at_creation() {
    assert_eq!(ways_out(&new("", ALL)), (true, true));
    assert_eq!(ways_out(&new(&local("uplink: false"), ALL)), (false, false));
    assert_eq!(ways_out(&new(&local("uplink: false, imageCache: true"), ALL)), (false, true));
    assert_eq!(ways_out(&new("software: {proxy: 'http://p:1'}", ALL)), (true, false));

    let later =
        |fields: &str, old: &Cluster| parse(fields).unwrap().resolve(&old.id, Some(old)).unwrap();
    let pinned = new("version: 1.36.1", ALL);
    assert_eq!(later("", &pinned), pinned);
    assert_eq!(ways_out(&later(&local("uplink: false"), &pinned)), (false, false));
    // As with 0.1.0, an uplink that was only there by the file goes with its line.
    assert_eq!(
        ways_out(&later("", &new(&local("uplink: true"), Reach::default()))),
        (false, false)
    );
}

#[test]
fn what_could_not_work_is_refused() {
    let files = |content: &str| {
        format!(
            "pools: [{{name: m, role: control-plane, files: [{{path: /etc/a, mode: '0644', content: {content}}}]}}]"
        )
    };
    for (fields, words) in [
        (local("ports: [{hostPort: 0, nodePort: 1}]"), "cannot be a port"),
        (
            local(
                "ports: [{hostPort: 1, nodePort: 1}, {hostPort: 1, nodePort: 2, address: 0.0.0.0}]",
            ),
            "twice",
        ),
        (
            local("registry: {}, ports: [{hostPort: 5001, nodePort: 1}]"),
            "the registry has this port",
        ),
        (local("registry: {port: 70000}"), "cannot be a port"),
        (local("mounts: [{hostPath: a, nodePath: /var/a}]"), "/var is the node's own"),
        (
            local("mounts: [{hostPath: a, nodePath: /a}, {hostPath: b, nodePath: /a/b}]"),
            "lies in the other",
        ),
        (
            local("imageCache: true") + "software: {proxy: 'http://p:1'}",
            "cannot use `software.proxy`",
        ),
        ("software: {source: bundle}\nversion: 1.36".into(), "not in the assembled bundle"),
        ("metrics: true\nsecurity: {profile: stock}".into(), "needs the standard profile"),
        (files("{fromFile: a}"), "opens a secret to everyone"),
    ] {
        let refusal = parse(&fields).unwrap_err().message;
        assert!(refusal.contains(words), "{fields}: {refusal}");
    }
    let plain = new(&files("{fromPlainFile: a}"), ALL);
    assert!(!plain.pools[0].settings.files["/etc/a"].content.is_secret());
}
