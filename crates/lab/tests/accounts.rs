//! A new account on each cloud: what builds in it, what it lacks, and what it will be charged.

use hullwright_config::templates::CloudAnswers;
use hullwright_lab::cloud::{Account, Conditions, Fault, Simulation, Strike};
use hullwright_model::{DistributionName, ProviderSpec};
use serde_json::{Value, json};

const ID: &str = "0123456789abcdef";

fn aws() -> Account {
    Account::aws(&["machines", "plan", "spot"])
}

fn cluster(account: &Account) -> Simulation<'_> {
    Simulation::new(env!("CARGO_BIN_EXE_simulate"), account, ID)
}

/// Of one type, with so many workers.
fn sized<'a>(account: &'a Account, machine_type: &str, workers: usize) -> Simulation<'a> {
    let mut cluster = cluster(account);
    cluster.file["pools"][0]["machine"] = json!({"type": machine_type});
    cluster.workers("worker", workers, json!({"type": machine_type}));
    cluster
}

/// `plan` fails with these words, and has changed nothing.
#[track_caller]
fn is_refused(cluster: &Simulation, words: [&str; 2]) {
    cluster.account.clear_calls();
    cluster.run("plan").exits(1).says(words[0]).says(words[1]);
    assert!(cluster.account.calls().iter().all(|call| !call.mutates));
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn every_example_and_the_file_of_init_get_their_machines() {
    let examples =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples")).unwrap();
    let mut texts: Vec<_> =
        examples.filter_map(|it| std::fs::read_to_string(it.unwrap().path()).ok()).collect();
    for provider in [ProviderSpec::Aws(Default::default()), ProviderSpec::Azure(Default::default())]
    {
        texts.push(CloudAnswers::usual(&provider).file(DistributionName::Kubeadm, ID));
    }
    let files: Vec<Value> = texts.iter().map(|it| serde_saphyr::from_str(it).unwrap()).collect();
    let mut built = 0;
    for account in [aws(), Account::azure()] {
        for file in files.iter().filter(|it| it["provider"][account.provider].is_object()) {
            account.reset();
            let mut cluster = cluster(&account);
            cluster.describe(file.clone());
            // aws.rs builds the one that borrows, in what it borrows.
            let settings = cluster.file["provider"][account.provider].as_object_mut().unwrap();
            settings
                .retain(|name, _| !["subnetIds", "securityGroupIds", "keyPair"].contains(&&**name));
            if account.provider == "azure" {
                settings["location"] = file["provider"]["azure"]["location"].clone();
            }
            cluster.run("apply").exits(0);
            assert_eq!(cluster.run("plan").exits(0).stdout, "");
            cluster.run("delete").exits(0);
            assert_eq!(account.resources(), []);
            built += 1;
        }
    }
    assert_eq!(built, 6);
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn on_aws_plan_names_what_is_lacking_and_what_would_work() {
    let account = aws();
    let free_plan = "pool master: the account is on AWS's Free plan, which has no";
    is_refused(&cluster(&account), [free_plan, "to c7i-flex.large or m7i-flex.large or t3.small,"]);
    is_refused(&sized(&account, "t4g.medium", 0), [free_plan, "to t4g.small"]);
    let cure = "lower the count of pool worker to 1, or raise the quota to 8";
    is_refused(&sized(&account, "t3.small", 3), ["need 8 vCPUs", cure]);

    account.seed(json!({"what": "new-account", "but": {"public_access_block": "block-ingress"}}));
    is_refused(&sized(&account, "t3.small", 1), ["Block Public Access", "subnetIds"]);
    account.reset();

    // With no room for one more, a machine can still be replaced, and spot has its own quota.
    let mut cluster = sized(&account, "t3.small", 1);
    cluster.run("apply").exits(0);
    cluster.workers("worker", 1, json!({"type": "t3.micro"}));
    cluster.workers("batch", 2, json!({"type": "t3.micro", "spot": true}));
    cluster.run("apply").exits(0);
    cluster.workers("batch", 3, json!({"type": "t3.micro", "spot": true}));
    is_refused(&cluster, ["Spot Instance Requests\" in eu-west-1 has 1 of 5", "pool batch to 2"]);

    // Others' machines count, while they run.
    let mut second = sized(&account, "t3.small", 0);
    (second.file["name"], second.file["id"]) = ("second".into(), "fedcba9876543210".into());
    is_refused(&second, ["has 1 of 5 left", "with fewer vCPUs, or raise the quota to 6"]);
    cluster.workers("batch", 0, json!({}));
    cluster.run("apply").exits(0);
    cluster.run("stop").exits(0);
    second.run("plan").exits(0);
    for (action, limit, unit) in [("CreateVpc", 2, "1 VPC"), ("AllocateAddress", 1, "1 Elastic")] {
        account.seed(json!({"what": "quotas", "limits": {action: limit}}));
        is_refused(&second, [unit, &format!("raise the quota to {}", limit + 1)]);
    }
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn on_aws_one_who_may_not_ask_hears_it_at_the_launch() {
    let account = Account::aws(&["machines"]);
    account.seed(json!({"what": "new-account", "but": {"unverified": true}}));
    cluster(&account).run("apply").exits(1).says("sends an email");
    cluster(&account).run("apply").exits(1).says("machine.type to t3.small");
    let cluster = sized(&account, "t3.small", 2);
    cluster.run("apply").exits(1).says("which is two machines");
    assert_eq!(cluster.counts()["instance"], 2);
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn on_azure_plan_names_what_is_lacking_and_what_would_work() {
    let account = Account::azure();
    let cure = "set machine.type to Standard_B2s_v2 or Standard_D2s_v5 or Standard_B4s_v2";
    is_refused(&sized(&account, "Standard_B2s", 0), ["may not have Standard_B2s", cure]);
    // No provider is registered yet, so no quota is shown.
    let cure = "lower the count of pool worker to 1, or raise the quota to 6";
    is_refused(&sized(&account, "Standard_B2s_v2", 2), ["need 6 vCPUs", cure]);

    // With every core in use, a machine can still be replaced.
    let mut cluster = sized(&account, "Standard_B2s_v2", 1);
    cluster.run("apply").exits(0);
    cluster.workers("worker", 1, json!({"type": "Standard_D2s_v5"}));
    cluster.run("apply").exits(0);
    cluster.workers("worker", 1, json!({"type": "Standard_D4s_v5"}));
    is_refused(&cluster, ["need 4 vCPUs", "has 2 of 4 left"]);
    cluster.workers("worker", 1, json!({"type": "Standard_D2s_v5"}));
    cluster.workers("batch", 2, json!({"spot": true}));
    is_refused(&cluster, ["need 2 public addresses", "has 1 of 3 left"]);

    account.reset();
    is_refused(&sized(&account, "Standard_A2_v2", 0), ["first generation", "to Standard_B2s_v2"]);
    account.seed(json!({"what": "limits", "limits": {"no_quota": ["standardBsv2Family"]}}));
    is_refused(&sized(&account, "Standard_B2s_v2", 0), ["has no quota", "to Standard_D2s_v5 or"]);
}

/// Each item's month, and their sum.
fn estimate(account: &Account) -> (Value, Value) {
    account.set(Conditions { page_size: 2, ..Conditions::default() });
    let mut cluster = cluster(account);
    cluster.file["pools"][0]["count"] = 3.into();
    cluster.workers("batch", 2, json!({"spot": true, "publicAddress": false, "diskGiB": 100}));
    let estimate = cluster.run("estimate").exits(0).json();
    let items = estimate["items"].as_array().unwrap().iter();
    let items = items.map(|it| (it["what"].as_str().unwrap(), it["monthly"].clone()));
    (items.collect(), estimate["monthly"].clone())
}

#[test]
#[ignore = "needs the stand-ins that scripts/test installs"]
fn each_item_gets_its_own_price_among_those_that_look_like_it() {
    let on_aws = json!({
        "t3.medium machine": 87.6, "t3.medium spot machine": 58.4, "CPU credits (while busy)": null,
        "30 GiB gp3 disk": 7.2, "100 GiB gp3 disk": 16.0,
        "NAT gateway": 36.5, "load balancer": 14.6, "public IPv4 address": 14.6,
    });
    let account = Account::aws(&["machines", "balancer", "plan"]).grown();
    assert_eq!(estimate(&account), (on_aws, json!(234.9)));
    account.inject(Fault::Refuse("throttled"), Strike::Action("GetProducts", 2));
    assert_eq!(estimate(&account).1, 234.9);

    let on_azure = json!({
        "Standard_B2s_v2 machine": 175.2, "Standard_B2s_v2 spot machine": 29.2,
        "30 GiB Premium_LRS disk": 19.2, "100 GiB Premium_LRS disk": 51.2,
        "NAT gateway": 36.5, "load balancer": 14.6, "public address": 18.25,
    });
    let account = Account::azure().grown();
    assert_eq!(estimate(&account), (on_azure, json!(344.15)));
    account.inject(Fault::Fail, Strike::Action("prices", 1));
    cluster(&account).run("estimate").exits(1).says("status 500");
}
