//! The program against the AWS stand-in, as far as it goes without a machine to log in to.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use hullwright_lab::cloud::{Account, Fault, Strike};
use hullwright_lab::{Ran, until};
use serde_json::json;
use tempfile::TempDir;

const WORKERS: &str = "{name: worker, role: worker, count: 2, machine: {publicAddress: false}}";

struct User {
    account: Account,
    home: TempDir,
}

impl User {
    fn new() -> Self {
        let user = Self {
            account: Account::aws(&["machines", "plan"]).grown(),
            home: tempfile::tempdir().unwrap(),
        };
        let mut generate = Command::new("ssh-keygen");
        Ran::of(
            generate
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(user.home.path().join("key")),
        )
        .exits(0);
        // No machine ever comes to be, so none is dialled.
        user.account.inject(Fault::Refuse("quota"), Strike::Action("RunInstances", 1000));
        user.describe("", "", WORKERS);
        user
    }

    fn describe(&self, provider: &str, master: &str, workers: &str) {
        let text = format!(
            "apiVersion: hullwright/v1\nkind: Cluster\nname: demo\nid: 0123456789abcdef\nversion: 1.34.3\n\
             provider: {{aws: {{region: eu-west-1, endpoint: '{}', {provider}}}}}\n\
             access: {{allowFrom: [198.18.0.1], identityFile: key}}\n\
             pools: [{{name: master, role: control-plane, {master}}}, {workers}]\n",
            self.account.endpoint
        );
        fs::write(self.home.path().join("cluster.yaml"), text).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hullwright"));
        command
            .args(line.split(' '))
            .current_dir(self.home.path())
            .stdin(Stdio::null())
            .env_clear();
        command.envs(&self.account.env).env("HOME", self.home.path()).env("PATH", "/usr/bin:/bin");
        command
    }

    fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn plans_and_failures_say_what_is_billed_and_delete_leaves_nothing() {
    let user = User::new();
    insta::assert_snapshot!(user.run("plan").exits(0).stdout);
    assert!(user.account.calls().iter().all(|call| !call.mutates));

    let billed = "Billed until `hullwright delete`: 1 × NAT gateway, 2 × public IPv4 address.";
    user.run("apply -y").exits(1).says("Service Quotas").says(billed);
    let place = format!("--provider aws --region eu-west-1 --endpoint {}", user.account.endpoint);
    fs::remove_dir_all(user.home.path().join(".local")).unwrap();
    let listed = user.run(&format!("list -o json {place}")).exits(0).json();
    assert_eq!(listed["clusters"][0]["version"], "1.34.3");
    user.run(&format!("apply -y --name demo {place}")).exits(1).says("is on its control planes");
    user.run(&format!("delete -y --name demo {place}")).exits(0).says("Cluster demo is deleted.");
    assert_eq!(user.account.resources(), []);
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn plan_goes_on_without_prices_that_are_refused() {
    let user = User::new();
    let priced = user.run("plan -o json").exits(0).json();
    assert_eq!(priced["estimate"]["monthly"], 138.6);
    assert_eq!(priced["billing"][0], json!({"what": "30 GiB gp3 disk", "count": 3}));
    user.account.inject(Fault::Refuse("permission"), Strike::Action("GetProducts", 100));
    user.run("plan")
        .exits(0)
        .says("No estimate: your credentials lack the right pricing:GetProducts");
    let mut unpriced = user.run("plan -o json").exits(0).json();
    assert!(unpriced["estimate"].is_null());
    unpriced["estimate"] = priced["estimate"].clone();
    assert_eq!(unpriced, priced);
}

mod long {
    use super::*;

    #[test]
    #[ignore = "needs the stand-ins that scripts/test installs"]
    fn plan_goes_on_without_quotas_and_prices_that_never_come() {
        let user = User::new();
        for action in ["GetAccountPlanState", "GetServiceQuota", "GetProducts"] {
            user.account.inject(Fault::Hang, Strike::Action(action, 100));
        }
        user.run("plan").exits(0).says("create  node master-1").says("did not answer in 8 s");
    }
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn a_second_run_is_refused_until_the_first_is_dead() {
    let user = User::new();
    user.account.inject(Fault::Hang, Strike::Action("CreateVpc", 1));
    let mut first =
        user.command("apply -y").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    until("it hangs", || {
        let has_hung = user.account.calls().iter().any(|call| call.fault.is_some());
        has_hung.then_some(()).ok_or(String::new())
    });
    let second = user.run("delete -y");
    first.kill().unwrap();
    first.wait().unwrap();
    second
        .exits(1)
        .says(&format!("is running `hullwright apply` on this cluster (pid {}", first.id()));
    user.run("delete -y").exits(0);
    assert_eq!(user.account.resources(), []);
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn what_cannot_work_is_refused_before_anything_is_made() {
    let user = User::new();
    let subnet = |order| format!("subnetIds: {}", user.account.seed(order)["subnetIds"]);
    let (routed, closed) = (
        subnet(json!({"what": "network"})),
        subnet(json!({"what": "network", "gatewayRoute": false})),
    );
    let before = user.account.resources();
    for (provider, master, words) in [
        ("account: 999999999999", "", "but the file says 999999999999"),
        ("keyPair: nobody", "", "the key pair nobody is not in account"),
        ("subnetIds: [subnet-00000000]", "", "the subnet subnet-00000000 is not in account"),
        (&closed, "", "no subnet that has a route to an internet gateway"),
        (&routed, "", "worker-1 would have no way out"),
        (&format!("{routed}, vpcId: vpc-00000000"), "", "not in vpc-00000000"),
        ("", "machine: {type: t2.micro}", "t2.micro has 1 CPU"),
        ("", "machine: {type: t99.vast}", "eu-west-1 has no machine type t99.vast"),
        ("", "machine: {image: ami-00000000}", "has no image ami-00000000"),
        ("", "count: 3", "need the right elasticloadbalancing:DescribeLoadBalancers"),
    ] {
        user.describe(provider, master, WORKERS);
        assert_ne!(user.run("apply -y").says(words).status, Some(0));
    }
    assert_eq!(user.account.resources(), before);
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn a_profile_gives_the_credentials_and_the_region() {
    let user = User::new();
    let env = &user.account.env;
    let keys = json!({"Version": 1, "AccessKeyId": env["AWS_ACCESS_KEY_ID"], "SecretAccessKey": env["AWS_SECRET_ACCESS_KEY"]});
    fs::write(user.home.path().join("keys.json"), keys.to_string()).unwrap();
    fs::write(
        user.home.path().join("config"),
        "[profile team]\nregion = eu-west-1\ncredential_process = cat keys.json\n",
    )
    .unwrap();
    let list = |profile, region| {
        let mut command = user
            .command(&format!("list --provider aws --endpoint {}{region}", user.account.endpoint));
        command.env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY");
        Ran::of(command.env("AWS_CONFIG_FILE", "config").env("AWS_PROFILE", profile))
    };
    list("team", "").exits(0).says("No clusters.");
    list("nobody", " --region eu-west-1").exits(1).says("aws sso login");
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn credentials_are_fetched_over_http_as_in_a_container() {
    let (user, server) = (User::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (env, url) = (&user.account.env, format!("http://{}/keys", server.local_addr().unwrap()));
    let keys = json!({
        "AccessKeyId": env["AWS_ACCESS_KEY_ID"], "SecretAccessKey": env["AWS_SECRET_ACCESS_KEY"],
        "Token": "session", "Expiration": "2999-01-01T00:00:00Z",
    });
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let is_known = head.iter().any(|line| line == "authorization: sesame");
            let status = if is_known { "200 OK" } else { "403 Forbidden" };
            let reply = format!("HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{keys}");
            client.write_all(reply.as_bytes()).unwrap();
        }
    });
    let list = |token| {
        let mut command = user.command("list --provider aws --region eu-west-1 --endpoint");
        command.arg(&user.account.endpoint).env("AWS_CONTAINER_CREDENTIALS_FULL_URI", &url);
        command.env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY");
        Ran::of(command.env("AWS_CONTAINER_AUTHORIZATION_TOKEN", token))
    };
    list("sesame").exits(0).says("No clusters.");
    list("barley").exits(1).says("aws sso login");
}
