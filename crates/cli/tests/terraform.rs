//! `export terraform`, judged by OpenTofu with the clouds' real providers, and by `doctor`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hullwright_lab::{Ran, cache_folder};
use serde_json::json;

const SMALL: &str = "
access: {allowFrom: [203.0.113.7], identityFile: key}
pools:
  - {name: master, role: control-plane, count: 1}
  - {name: worker, role: worker, count: 2}
";
/// ZONES and TYPE are the cloud's own. A key's comment is the user's text, and must stay text.
const EVERYTHING: &str = "
access:
  allowFrom: [203.0.113.0/24, 198.51.100.7]
  authorizedKeys: ['KEY \"${x}\" %{y} \\n']
network: {ingress: [{ports: [443, 30000-32767, 53/udp], from: 192.0.2.0/24}]}
cloudIntegration: {}
pools:
  - {name: control-plane, role: control-plane, count: 3, machine: {zones: ZONES}}
  - {name: web, role: worker, count: 1, machine: {image: ubuntu-22.04, diskGiB: 64}}
  - {name: batch, role: worker, count: 2, machine: {type: TYPE, spot: true, publicAddress: false}}
";
const BORROWED: &str = "
access: {allowFrom: [10.9.0.0/16], identityFile: key}
cloudIntegration: {}
pools: [{name: master, role: control-plane, count: 3, machine: {publicAddress: false}}]
";

#[test]
#[ignore = "needs the OpenTofu that scripts/test installs"]
fn the_hcl_for_azure_is_valid_and_has_no_finding() {
    let everything = EVERYTHING.replace("ZONES", "[1, 2, 3]").replace("TYPE", "Standard_D2ps_v5");
    let group = "/subscriptions/00000000-0000-4000-8000-000000000000/resourceGroups/network";
    let subnet = format!("{group}/providers/Microsoft.Network/virtualNetworks/main/subnets/apps");
    judge(&[
        ("azure: {location: westeurope}", SMALL),
        ("azure: {location: westeurope, tags: {cost centre: a/b}}", &everything),
        (
            &format!("azure: {{location: westeurope, resourceGroup: shared, subnetId: {subnet}}}"),
            BORROWED,
        ),
    ]);
}

#[test]
#[ignore = "needs the OpenTofu that scripts/test installs"]
fn the_hcl_for_aws_is_valid_and_has_no_finding() {
    let everything =
        EVERYTHING.replace("ZONES", "[eu-west-1a, eu-west-1b]").replace("TYPE", "t4g.medium");
    judge(&[
        ("aws: {region: eu-west-1}", SMALL),
        ("aws: {region: eu-west-1, tags: {cost centre: a/b}}", &everything),
        (
            "aws: {region: eu-west-1, subnetIds: [subnet-0123456789abcdef0], keyPair: team}",
            BORROWED,
        ),
    ]);
}

/// Each file is a module, so that the provider starts once for them all.
fn judge(files: &[(&str, &str)]) {
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    run(home, "ssh-keygen", &["-qt", "ed25519", "-N", "", "-C", "", "-f", "key"]).exits(0);
    let key = fs::read_to_string(home.join("key.pub")).unwrap();
    let hullwright = |arguments: &[&str]| run(home, env!("CARGO_BIN_EXE_hullwright"), arguments);
    let installed = std::env::var_os("HULLWRIGHT_TEST_OPENTOFU");
    let installed = installed.map_or_else(|| cache_folder().join("opentofu"), PathBuf::from);
    let tofu = |arguments: &[&str]| run(home, installed.join("bin/tofu"), arguments).exits(0);
    let mut root = String::new();
    for (index, (provider, fields)) in files.iter().enumerate() {
        let (module, fields) = (format!("m{index}"), fields.replace("KEY", key.trim()));
        let file = format!(
            "apiVersion: hullwright/v1\nkind: Cluster\nname: demo\nprovider: {{{provider}}}{fields}"
        );
        fs::write(home.join("cluster.yaml"), &file).unwrap();
        hullwright(&["export", "terraform", "--to", &module]).exits(0);
        let report = hullwright(&["doctor", &module, "-o", "json"]).exits(0).json();
        assert_eq!(report["findings"], json!([]), "{file}");
        root += &format!("module \"{module}\" {{ source = \"./{module}\" }}\n");
        // The fields that `hostsFrom` reads, under each pool's name.
        let pools = file.split("{name: ").skip(1).map(|rest| rest.split(',').next().unwrap());
        for pool in pools {
            let fields = "[it.address, it.privateAddress, it.name, it.user]";
            root += &format!(
                "output \"{module}-{pool}\" {{ value = [for it in module.{module}.{pool} : {fields}] }}\n"
            );
        }

        // Doctor's silence counts only if it reads these rules.
        let mut text = fs::read_to_string(home.join(&module).join("main.tf")).unwrap();
        assert!(!text.contains("hullwright:") && !text.contains("(hullwright)"), "{text}");
        for range in ["203.0.113.7/32", "203.0.113.0/24", "10.9.0.0/16"] {
            text = text.replace(range, "0.0.0.0/0");
        }
        fs::write(home.join("open.txt"), text.replace("6443", "10250")).unwrap();
        hullwright(&["doctor", "open.txt"]).says("firewall-open-to-world");
        tofu(&["fmt", "-check", "-diff", &module]);
    }
    fs::write(home.join("main.tf"), root).unwrap();

    tofu(&["init", "-backend=false", &format!("-plugin-dir={}/plugins", installed.display())]);
    assert_eq!(tofu(&["validate", "-json"]).json()["diagnostics"], json!([]));
}

fn run(home: &Path, program: impl AsRef<Path>, arguments: &[&str]) -> Ran {
    let mut command = Command::new(program.as_ref());
    command.args(arguments).current_dir(home).stdin(Stdio::null()).env_clear();
    command.env("HOME", home).env("PATH", "/usr/bin:/bin");
    Ran::of(command.env("CHECKPOINT_DISABLE", "1").env("TF_CLI_CONFIG_FILE", "/dev/null"))
}
