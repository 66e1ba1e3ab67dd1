//! Cluster files as people write them, and as they should not.

use hullwright_config::templates::Answers;
use hullwright_config::{ClusterFile, SIZE_LIMIT, schema, templates};
use hullwright_model::{Cluster, ErrorKind, Result};

const HEAD: &str = "apiVersion: hullwright/v1\nkind: Cluster\nname: demo\n";

fn read(text: impl AsRef<[u8]>) -> Result<Cluster> {
    ClusterFile::parse("cluster.yaml", text.as_ref())?.resolve("0123456789abcdef", None)
}

fn with(fields: &str) -> Result<Cluster> {
    read(format!("{HEAD}{fields}\n"))
}

fn shown(result: Result<Cluster>) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Usage);
    format!("error: {error}\nhint: {}\n\n", error.hint.as_ref().unwrap())
}

#[test]
fn the_file_from_init_spells_out_the_defaults() {
    let answers = Answers { name: "demo".into(), ..Answers::default() };
    let with_storage = read(format!("{HEAD}storage: {{}}"));
    assert_eq!(read(templates::commented(&answers, "1234567812345678")), with_storage);
    for awkward in ["no", "123", "null", "1e3", "0x1f"] {
        assert_eq!(read(templates::minimal(awkward)).unwrap().name, awkward);
    }
    assert!(
        read(templates::minimal("a\npools: []"))
            .unwrap_err()
            .message
            .contains("cannot be a cluster's name")
    );
}

#[test]
fn a_file_saved_or_typed_another_way_means_the_same() {
    let clean = format!(
        "{HEAD}version: 1.33.4\npools:\n- name: cp\n  role: control-plane\n  count: 1\n  taints: [{{key: a, effect: NoSchedule}}]\n"
    );
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16), read(&clean));
    for variant in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("# Título\n---\n{}...\n", clean.replace('\n', "  \n\n")),
        format!("{clean}---\n"),
        clean
            .replace("control-plane", "Control-Plane")
            .replace("NoSchedule", "noschedule")
            .replace("Cluster", "cluster"),
        clean.replace("1.33.4", "1.33").replace("count: 1", "count: '1'"),
        clean.replace("1.33.4", "v1.33.4") + "provider:\n  local:\nnetwork:\n",
    ] {
        assert_eq!(read(&variant), Ok(read(&clean).unwrap()), "{variant}");
    }
}

#[test]
fn each_fault_is_shown_at_its_line() {
    let pool = |fields: &str| {
        format!("pools:\n  - {{name: cp, role: control-plane}}\n  - {{name: web, {fields}}}")
    };
    let faults = [
        "netwrok: {}".into(),
        "# é\nnetwork:\n  podCIDR: 10.0.0.0/16".into(),
        "name: again".into(),
        "```".into(),
        "version:\u{a0}1.34".into(),
        "provider: local".into(),
        "provider: {aws: {}}".into(),
        "distribution: k3s".into(),
        "version: 1.30".into(),
        "version: 1.3".into(),
        "id: Short".into(),
        "network:\n  podCidr: 10.100.0.0/16\n  serviceCidr: 10.96.0.0/12".into(),
        "network: {serviceCidr: 10.244.0.0/20}".into(),
        "network: {podCidr: 10.244.1.0/16}".into(),
        "network: {podCidr: 'fd00::/56'}".into(),
        "network: {podCidr: 127.1.0.0/16}".into(),
        "network: {podCidr: 10.1.0.0/27}".into(),
        "network: {serviceCidr: 11.0.0.0/8}".into(),
        "network:\n\tplugin: routes".into(),
        "pools: []".into(),
        "pools: [{name: cp, role: control-plane, count: 2}]".into(),
        pool("count: 2"),
        pool("role: wroker"),
        pool("role: worker, count: -1"),
        pool("role: worker, count: 1000"),
        pool("role: worker, labels: {'a b': c}"),
        pool("role: worker, labels: {a: $(id)}"),
        pool("role: worker, taints: [{key: a, effect: Never}]"),
        pool("role: worker").replace("web", "cp"),
        pool("role: worker").replace("web", "'x; rm -rf /'"),
        format!("---\n{HEAD}"),
    ];
    let mut all: String = faults.iter().map(|fields| shown(with(fields))).collect();
    for whole in [
        &b""[..],
        b"name: caf\xe9",
        b"apiVersion: v1\nkind: Pod\nname: a",
        b"$ cat cluster.yaml\napiVersion: hullwright/v1",
    ] {
        all += &shown(read(whole));
    }
    all += &shown(read(HEAD.replace("demo", r#""a\e[2J`id`""#)));
    insta::assert_snapshot!(all);
}

#[test]
fn what_is_fixed_at_creation_is_kept_or_refused() {
    let created = with("version: 1.33\nnetwork: {podCidr: 10.240.0.0/16}").unwrap();
    let again = |fields: &str| {
        ClusterFile::parse("cluster.yaml", format!("{HEAD}{fields}").as_bytes())?
            .resolve(&created.id, Some(&created))
    };
    assert_eq!(again(""), Ok(created.clone()));
    let refused = [
        "version: 1.32",
        "version: 1.35",
        "network: {podCidr: 10.244.0.0/16}",
        "pools: [{name: main, role: control-plane}]",
        "pools: [{name: master, role: worker}, {name: worker, role: control-plane}]",
    ];
    insta::assert_snapshot!(refused.map(|fields| shown(again(fields))).concat());
}

#[test]
fn bombs_and_oversized_files_are_refused() {
    let aliases: String = (1..30)
        .map(|level| format!("  - &l{level} {{<<: [{}]}}\n", format!("*l{},", level - 1).repeat(9)))
        .collect();
    let wide =
        format!("{{name: a, role: worker, taints: [{}]}}", "{key: a, effect: b},".repeat(2000));
    for bomb in [
        format!("pools:\n  - &l0 {{name: a, role: worker}}\n{aliases}"),
        format!("pools: [&p {wide}, {}]", "*p,".repeat(2000)),
        format!("pools: [{}{}]", "{<<: ".repeat(5000), "}".repeat(5000)),
    ] {
        let message = with(&bomb).unwrap_err().message;
        assert!(message.contains("limit") && message.len() < 2000, "{message}");
    }
    let padded = |length: usize| format!("{HEAD}#{}", "x".repeat(length - HEAD.len() - 1));
    assert_eq!(read(padded(SIZE_LIMIT)), read(HEAD));
    assert!(read(padded(SIZE_LIMIT + 1)).unwrap_err().message.contains("over the limit of 1 MiB"));
}

#[test]
fn every_pod_range_is_shared_out_as_kubernetes_allows() {
    for prefix in 8..=28 {
        let network = with(&format!(
            "network: {{podCidr: 11.0.0.0/{prefix}}}\npools: [{{name: a, role: control-plane}}]"
        ))
        .unwrap()
        .network;
        assert!(
            (prefix..=prefix + 16).contains(&network.node_prefix())
                && network.room_for_pods() >= 13
        );
        assert!(prefix > 24 || network.room_for_nodes() >= 16);
    }
}

#[test]
fn a_mangled_file_gives_a_cluster_or_an_error_with_a_hint() {
    let sound: Vec<char> =
        templates::commented(&Answers::default(), "1234567812345678").chars().collect();
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..1500 {
        let mut text = sound.clone();
        for _ in 0..random.usize(1..4) {
            let place = random.usize(..text.len());
            text.splice(
                place..place + random.usize(..2),
                random.choice("é✓\0\r\n\t :-&*!|>[{'\"#\u{feff}".chars().collect::<Vec<_>>()),
            );
        }
        if let Err(error) = read(String::from_iter(text)) {
            assert!(error.kind == ErrorKind::Usage && error.hint.is_some(), "{error}");
        }
    }
}

#[test]
fn the_schema_describes_the_file() {
    insta::assert_snapshot!(format!("{:#}", schema()));
}

#[test]
fn the_examples_and_the_manuals_file_are_valid() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let manual = std::fs::read_to_string(root.join("docs/cluster-file.md")).unwrap();
    assert_eq!(read(manual.split("```").nth(1).unwrap().trim_start_matches("yaml")), read(HEAD));
    for example in std::fs::read_dir(root.join("examples")).unwrap() {
        let path = example.unwrap().path();
        if path.is_file() {
            read(std::fs::read(path).unwrap()).unwrap();
        }
    }
}
