//! The program, with each way of logging in to Azure. A managed identity is never asked for.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use hullwright_lab::Ran;
use serde_json::json;

use crate::subscription::Subscription;

pub fn each_kind_of_credential_is_taken_or_explained(azure: &Subscription) {
    let (home, given) = (azure.home.path(), &azure.account.env);
    let (secret, subscription) = (&given["AZURE_CLIENT_SECRET"], &given["AZURE_SUBSCRIPTION_ID"]);
    let write_az = |script: &str| {
        fs::write(home.join("az"), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(home.join("az"), fs::Permissions::from_mode(0o755)).unwrap();
    };
    // An empty value counts as none.
    let list = |changes: &[(&str, &str)]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hullwright"));
        command.args(["list", "--provider", "azure", "--endpoint", &azure.account.endpoint]);
        command.current_dir(home).stdin(Stdio::null()).env_clear();
        command.env("HOME", home).env("PATH", format!("{}:/usr/bin:/bin", home.display()));
        let ran = Ran::of(command.envs(given).envs(changes.iter().copied()));
        assert!(!format!("{}{}", ran.stdout, ran.stderr).contains(secret));
        ran
    };
    write_az("echo \"ERROR: Please run 'az login' to setup account.\" >&2; exit 1");
    let no_secret = ("AZURE_CLIENT_SECRET", "");

    list(&[]).exits(0).says("No clusters");
    list(&[("AZURE_CLIENT_SECRET", &format!("{secret}x"))]).exits(1).says("AADSTS7000215");
    list(&[("AZURE_TENANT_ID", "")]).says("AZURE_TENANT_ID is not set");
    list(&[("AZURE_SUBSCRIPTION_ID", "")]).exits(2).says("no Azure subscription is chosen");
    list(&[("AZURE_SUBSCRIPTION_ID", &subscription.replace('5', "6"))])
        .exits(1)
        .says("az account list");
    list(&[no_secret]).exits(1).says("Please run 'az login'");

    fs::write(home.join("federated"), secret).unwrap();
    list(&[no_secret, ("AZURE_FEDERATED_TOKEN_FILE", "federated")]).exits(0).says("No clusters");

    let token = azure.account.seed(json!({"what": "token"}))["token"].take();
    let answer =
        json!({"accessToken": token, "expires_on": 4_000_000_000_u32, "tokenType": "Bearer"});
    write_az(&format!(
        "case $* in *'--subscription {subscription}'*) echo '{answer}' ;; *) exit 1 ;; esac"
    ));
    let profile =
        json!({"subscriptions": [{"id": "another"}, {"id": subscription, "isDefault": true}]});
    fs::create_dir(home.join(".azure")).unwrap();
    fs::write(home.join(".azure/azureProfile.json"), format!("\u{feff}{profile}")).unwrap();
    list(&[no_secret, ("AZURE_SUBSCRIPTION_ID", "")]).exits(0).says("No clusters");
}
