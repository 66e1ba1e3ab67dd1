//! The program where it needs no cluster.

use std::collections::BTreeSet;
use std::fs;

use hullwright_config::ClusterFile;
use hullwright_lab::{Lab, Ran};

fn lab() -> Lab {
    Lab::new(env!("CARGO_BIN_EXE_hullwright"))
}

#[test]
fn a_bad_file_exits_2_and_creates_nothing() {
    let lab = lab();
    let bomb = format!(
        "pools: [&p {{name: a, role: worker, taints: [{}]}}, {}]",
        "{key: a, effect: b},".repeat(999),
        "*p,".repeat(999)
    );
    for (fields, words) in [
        ("verison: 1.34", "did you mean `version`"),
        ("network: {podCidr: 10.96.0.0/16}", "overlaps the service range"),
        ("version: 1.30", "1.30 is too old"),
        ("pools: [{name: 'a;touch b', role: control-plane}]", "cannot be a pool's name"),
        (&bomb, "over the limit of 32 levels or 50000 values"),
        (&"# padding\n".repeat(110_000), "over the limit of 1 MiB"),
    ] {
        lab.describe(fields);
        assert_eq!(lab.run("apply -y").exits(2).says(words).says("hint: ").stdout, "");
        let error = &lab.run("apply -y -o json").exits(2).json()["error"];
        assert!(error["message"].as_str().unwrap().contains("cluster.yaml") && error["hint"] != "");
        assert_eq!(lab.remains(), BTreeSet::new());
        assert_eq!(fs::read_dir(lab.home()).unwrap().count(), 1);
    }
}

#[test]
fn bad_usage_exits_2_and_keeps_to_the_output_format() {
    let lab = lab();
    lab.run("plan -f /dev/zero").exits(2).says("over the limit of 1 MiB");
    lab.run("plan -f absent.yaml").exits(2).says("cannot read absent.yaml");
    lab.run("status --name ../etc").exits(2).says("cannot be a cluster's name");
    lab.run("status --name other -f cluster.yaml").exits(2).says("give only one");
    lab.run("verify --timeout soon").exits(2).says("such as 90s");
    assert!(
        lab.run("apply --frobnicate -o json").exits(2).json()["error"]["message"]
            .as_str()
            .unwrap()
            .contains("--frobnicate")
    );
}

#[test]
fn a_trace_is_written_on_failure_too_and_replaces_only_a_trace() {
    let lab = lab();
    lab.describe("verison: 1.34");
    let read = |name: &str| fs::read_to_string(lab.home().join(name)).unwrap();
    for _ in 0..2 {
        lab.run("apply -y --trace trace.json").exits(2).says("did you mean `version`");
        let trace: serde_json::Value = serde_json::from_str(&read("trace.json")).unwrap();
        assert_eq!(trace["traceEvents"][0]["args"]["name"], "cluster");
    }
    lab.run("apply -y --trace cluster.yaml").exits(2).says("is not an earlier trace");
    assert!(read("cluster.yaml").contains("verison"));
    lab.run("apply -y --trace absent/trace.json").exits(2).says("cannot write a trace to absent/");
}

#[test]
fn init_writes_a_file_with_a_new_id_and_never_overwrites() {
    let lab = lab();
    let before = fs::read(lab.home().join("cluster.yaml")).unwrap();
    lab.run("init").exits(2).says("cluster.yaml exists");
    assert_eq!(fs::read(lab.home().join("cluster.yaml")).unwrap(), before);
    lab.run("init -f bad.yaml --name Bad_Name").exits(2);
    assert!(!lab.home().join("bad.yaml").exists());

    let first = lab.json("init -f a.yaml --name shop --provider local --distribution kubeadm");
    let written = fs::read_to_string(lab.home().join("a.yaml")).unwrap();
    assert!(written.contains("name: shop\n") && written.contains(first["id"].as_str().unwrap()));
    assert_ne!(lab.json("init -f b.yaml")["id"], first["id"]);
}

#[test]
fn init_writes_microk8s_where_it_can_run_and_sends_openshift_to_adopt() {
    let lab = lab();
    for provider in ["ssh", "aws", "azure"] {
        lab.run(&format!("init -f {provider} --provider {provider} --distribution MicroK8s"))
            .exits(0);
        let written = fs::read_to_string(lab.home().join(provider)).unwrap();
        // What is commented out must be valid too.
        let written = written.replace("# addons", "addons");
        let file = ClusterFile::parse(provider, written.as_bytes()).unwrap();
        let cluster = file.resolve("", None).unwrap();
        assert_eq!(cluster.distribution.as_str(), "microk8s");
        assert_eq!(cluster.network.pod_cidr.to_string(), "10.1.0.0/16");
        assert!(!written.contains("cloudIntegration"), "{written}");
    }
    lab.run("init -f no --distribution microk8s").exits(2).says("--provider ssh");
    lab.run("init -f no --provider ssh --distribution openshift").exits(2).says("adopt --host");
    assert!(!lab.home().join("no").exists());
}

#[test]
fn the_schema_and_the_completion_script_are_usable() {
    let lab = lab();
    assert_eq!(
        lab.run("schema").exits(0).json()["required"],
        serde_json::json!(["apiVersion", "kind", "name"])
    );
    let script = lab.run("completion bash").exits(0).stdout;
    fs::write(lab.home().join("completion"), script + "\nCOMP_WORDS=(hullwright reb); COMP_CWORD=1; _hullwright hullwright reb; echo $COMPREPLY").unwrap();
    Ran::of(std::process::Command::new("bash").arg(lab.home().join("completion")))
        .exits(0)
        .says("reboot");
}

#[test]
#[ignore = "needs root"]
fn without_root_the_error_gives_the_command_to_run() {
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;

    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
    let program = folder.path().join("hullwright");
    Ran::of(std::process::Command::new("cp").arg(env!("CARGO_BIN_EXE_hullwright")).arg(&program))
        .exits(0);
    let mut command = std::process::Command::new(program);
    Ran::of(command.args(["apply", "-y"]).current_dir(&folder).uid(65534))
        .exits(2)
        .says("root")
        .says("sudo ");
}
