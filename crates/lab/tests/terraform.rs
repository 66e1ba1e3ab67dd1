//! `export terraform`, applied by OpenTofu to the AWS stand-in, against what `apply` makes there.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use hullwright_lab::cloud::{Account, Simulation};
use hullwright_lab::{Ran, cache_folder};
use hullwright_model::hosts::KEY_MARK;
use serde_json::json;

/// Without what is meant to differ: the anchor, and the marks by which `apply` knows its own.
fn outline(account: &Account) -> BTreeSet<String> {
    let lines = account.seed(json!({"what": "outline"}))["lines"].take();
    let unmarked =
        serde_json::from_value::<Vec<String>>(lines).unwrap().into_iter().map(|mut line| {
            for name in ["cluster", "pool", "role"] {
                line = line.replace(&format!("tag hullwright:{name} "), &format!("tag {name} "));
            }
            let line = line.replace("= hullwright: ", "= ").replace(KEY_MARK, "");
            line.replace(&format!("/hullwright/{}/demo/", account.region), "/")
        });
    unmarked.filter(|it| !it.starts_with("key-pair") && !it.contains("tag hullwright:")).collect()
}

mod long {
    use super::*;

    #[test]
    #[ignore = "needs the stand-ins and the OpenTofu that scripts/test installs"]
    fn opentofu_makes_what_apply_makes() {
        let mut account = Account::aws(&[]).grown();
        // Given an endpoint, the provider signs its calls to IAM for its own region.
        account.region = "us-east-1";
        let mut cluster =
            Simulation::new(env!("CARGO_BIN_EXE_simulate"), &account, "0123456789abcdef");
        cluster.provider(json!({"tags": {"team": "blue"}}));
        cluster.file["cloudIntegration"] = json!({"aws": {}});
        cluster.file["network"]["ingress"] =
            json!([{"ports": [443, "53/udp"], "from": "192.0.2.0/24"}]);
        cluster.file["pools"][0]["count"] = 3.into();
        cluster.file["pools"][0]["machine"] = json!({"zones": ["a", "b"]});
        cluster.workers("web", 1, json!({"image": "amazon-linux-2023", "diskGiB": 64}));
        cluster.workers(
            "batch",
            1,
            json!({"type": "t4g.medium", "spot": true, "publicAddress": false}),
        );
        cluster.run("apply").exits(0);
        let ours = outline(&account);
        account.reset();

        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("main.tf"), cluster.run("export").exits(0).stdout)
            .unwrap();
        let installed = std::env::var_os("HULLWRIGHT_TEST_OPENTOFU");
        let installed = installed.map_or_else(|| cache_folder().join("opentofu"), PathBuf::from);
        let tofu = |arguments: &[&str]| {
            let mut command = Command::new(installed.join("bin/tofu"));
            command.args(arguments).arg("-no-color").current_dir(&folder).stdin(Stdio::null());
            command.env_clear().envs(&account.env).env("HOME", folder.path());
            // Also for the services that the file names no endpoint for.
            command.env("AWS_ENDPOINT_URL", &account.endpoint).env("AWS_MAX_ATTEMPTS", "2");
            Ran::of(command.env("CHECKPOINT_DISABLE", "1").env("TF_CLI_CONFIG_FILE", "/dev/null"))
                .exits(0)
        };
        tofu(&["init", &format!("-plugin-dir={}/plugins", installed.display())]);
        tofu(&["apply", "-auto-approve", "-parallelism=30"]);
        let theirs = outline(&account);
        let differences: Vec<_> = ours.symmetric_difference(&theirs).collect();
        assert!(differences.is_empty(), "{differences:#?}");
        assert!(theirs.iter().any(|it| it.ends_with("/instanceType = t4g.medium")), "{theirs:#?}");
        tofu(&["plan", "-detailed-exitcode"]);
        tofu(&["destroy", "-auto-approve", "-parallelism=30"]);
        assert_eq!(account.resources(), []);
    }
}
