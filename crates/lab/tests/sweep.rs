//! Faults at each call that a run makes to a cloud, and what the account holds afterwards.

use hullwright_lab::cloud::{Account, Conditions, Fault, Resource, Simulation, Strike};
use serde_json::json;

const ID: &str = "0123456789abcdef";
const FAULTS: [Fault; 4] = [Fault::Fail, Fault::Lose, Fault::Hang, Fault::Refuse("permission")];

fn aws() -> Account {
    let account = Account::aws(&["machines", "balancer", "integration", "plan", "spot"]).grown();
    reset(&account);
    account
}

fn reset(account: &Account) {
    account.reset();
    if account.provider == "aws" {
        account.seed(json!({"what": "boundary"}));
    }
}

fn cluster<'a>(account: &'a Account, id: &str) -> Simulation<'a> {
    let mut cluster = Simulation::new(env!("CARGO_BIN_EXE_simulate"), account, id);
    cluster.workers("worker", 1, json!({}));
    cluster
}

/// With one of every kind of resource.
fn full(account: &Account) -> Simulation<'_> {
    let mut cluster = cluster(account, ID);
    cluster.file["pools"][0]["count"] = 3.into();
    cluster.file["cloudIntegration"] = json!({account.provider: {}});
    cluster.workers("worker", 1, json!({"publicAddress": false}));
    cluster
}

#[track_caller]
fn converge(cluster: &Simulation) {
    cluster.run("apply").exits(0);
    assert_eq!(cluster.run("plan").exits(0).stdout, "");
}

/// Strikes the calls of `word` that `faults` picks by their number and by whether they change
/// something. `before` brings an empty account to where that command starts.
fn sweep(
    cluster: &Simulation,
    word: &str,
    before: impl Fn(),
    faults: impl Fn(usize, bool) -> Vec<Fault>,
) {
    let account = cluster.account;
    let begin = || {
        reset(account);
        before();
        account.clear_calls();
    };
    begin();
    cluster.run(word).exits(0);
    let (calls, clean) = (account.calls(), cluster.counts());
    let (mut struck, mut failed) = (0, Vec::new());
    for (call, number) in calls.iter().zip(1..) {
        for fault in faults(number, call.mutates) {
            begin();
            account.inject(fault, Strike::Call(number));
            cluster.run_until_hung(word);
            let Some(victim) = account.calls().into_iter().find(|call| call.fault.is_some()) else {
                continue;
            };
            let story = format!("{word}: {fault:?} at call {number}, {}", victim.action);
            account.clear_faults();
            let again = cluster.run(word);
            let left =
                if word == "apply" { cluster.run("plan").exits(0).stdout } else { String::new() };
            let counts = cluster.counts();
            if again.status != Some(0) || counts != clean || !left.is_empty() {
                println!("{story}\n{}{left}{counts:?}", again.stderr);
                failed.push(story);
            }
            struck += 1;
        }
    }
    println!("{}: {struck} faults among the {} calls of {word}", account.provider, calls.len());
    assert!(struck > 0 && failed.is_empty(), "{failed:#?}, against {clean:?}");
}

/// Every third change, and the faults in turn.
fn some(number: usize, mutates: bool) -> Vec<Fault> {
    Vec::from_iter(
        (mutates && number.is_multiple_of(3)).then_some(FAULTS[number / 3 % FAULTS.len()]),
    )
}

fn some_calls_fail(account: &Account) {
    sweep(&cluster(account, ID), "apply", || (), some);
}

fn every_call_of_apply_fails(account: &Account) {
    // A 500 is tried again at once, so a change is also refused for good.
    sweep(&full(account), "apply", || (), |_, mutates| FAULTS[..3 + usize::from(mutates)].into());
}

fn every_change_of_delete_is_killed(account: &Account) {
    let cluster = full(account);
    let faults = |_, mutates: bool| Vec::from_iter(mutates.then_some(Fault::Hang));
    sweep(&cluster, "delete", || drop(cluster.run("apply").exits(0)), faults);
    assert_eq!(account.resources(), []);
}

fn nothing_is_left_over(account: &Account) {
    account.set(Conditions { page_size: 2, slowness: 1, ..Conditions::default() });
    let mut cluster = cluster(account, ID);
    converge(&cluster);
    let small = cluster.counts();
    cluster.workers("worker", 3, json!({}));
    cluster.workers("hidden", 1, json!({"publicAddress": false, "spot": true}));
    cluster.file["network"]["ingress"] = json!([{"ports": [80, "53/udp"], "from": "0.0.0.0/0"}]);
    converge(&cluster);
    assert_ne!(cluster.counts(), small);

    cluster.file = self::cluster(account, ID).file;
    converge(&cluster);
    assert_eq!(cluster.counts(), small);
    for word in ["stop", "start", "delete"] {
        assert_eq!(cluster.run(word).exits(0).stdout, "");
    }
    assert_eq!(account.resources(), []);
    // The names, and on AWS the tokens, of the machines that have ended are used again.
    converge(&cluster);
    assert_eq!(cluster.counts(), small);
}

fn lists_that_lag_make_no_duplicate(account: &Account) {
    let cluster = full(account);
    converge(&cluster);
    let clean = cluster.counts();
    let changes = account.calls().into_iter().zip(1..).filter(|(call, _)| call.mutates);
    for (_, number) in changes.take(6).skip(1).step_by(2) {
        reset(account);
        account.set(Conditions { stale_reads: 2, ..Conditions::default() });
        account.inject(Fault::Hang, Strike::Call(number));
        cluster.run_until_hung("apply");
        account.clear_faults();
        cluster.run("apply").exits(0);
        assert_eq!(cluster.counts(), clean, "killed at call {number}");
    }
}

fn what_is_not_ours_is_untouched(account: &Account) {
    let network = account.seed(json!({"what": "network"}));
    let theirs = account.resources();
    let mut cluster = cluster(account, ID);
    cluster.provider(network);
    converge(&cluster);
    let (built, mut namesake) = (account.resources(), self::cluster(account, "fedcba9876543210"));
    namesake.file["provider"] = cluster.file["provider"].clone();
    for word in ["apply", "delete"] {
        namesake.run(word).exits(1);
    }
    assert_eq!(account.resources(), built);

    let disk = account.seed(json!({"what": "foreign-disk", "cluster": "demo"}));
    let disk = account.resources().into_iter().find(|it| it.id == disk["id"]).expect("the disk");
    cluster.run("delete-volumes").exits(0);
    let left = account.resources();
    assert!(theirs.iter().chain([&disk]).all(|it| left.contains(it)), "{left:#?}");
    assert_eq!(left.len(), theirs.len() + 1, "{left:#?}");
}

fn a_foreign_disk_in_our_group_stays(account: &Account) {
    let cluster = cluster(account, ID);
    converge(&cluster);
    let disk = account.seed(json!({"what": "foreign-disk", "cluster": "demo"}));
    let disk = account.resources().into_iter().find(|it| it.id == disk["id"]).expect("the disk");
    cluster.run("delete-volumes").exits(0);
    assert_eq!(beside_the_group(account), [disk]);
}

/// Azure's resource group has to stay for whatever is kept in it.
fn beside_the_group(account: &Account) -> Vec<Resource> {
    account.resources().into_iter().filter(|it| it.kind != "resourceGroups").collect()
}

fn delete_finds_what_the_cluster_made(account: &Account) {
    let cluster = full(account);
    for word in ["delete", "delete-volumes"] {
        reset(account);
        converge(&cluster);
        account.seed(json!({"what": "service-balancer", "cluster": "demo", "id": ID}));
        let volume = account.seed(json!({"what": "cluster-volume", "cluster": "demo", "id": ID}));
        let said = cluster.run(word).exits(0).stdout;
        if word == "delete" {
            let name = volume["id"].as_str().and_then(|id| id.rsplit('/').next()).expect("an id");
            assert!(said.contains(name), "{said}");
            assert!(matches!(&beside_the_group(account)[..], [only] if only.id == volume["id"]));
        } else {
            assert_eq!(account.resources(), []);
        }
    }
}

fn kept_volumes_are_found_again_by_the_name_alone(account: &Account) {
    let mut cluster = cluster(account, ID);
    if account.provider == "azure" {
        // A group of our own would stay, and tell the id.
        let group = json!({"location": cluster.file["provider"]["azure"]["location"]});
        account.seed(json!({"what": "resource", "id": "/resourceGroups/theirs", "body": group}));
        cluster.provider(json!({"resourceGroup": "theirs"}));
    }
    converge(&cluster);
    let volume = account.seed(json!({"what": "cluster-volume", "cluster": "demo", "id": ID}));
    let name = volume["id"].as_str().and_then(|id| id.rsplit('/').next()).expect("an id");
    cluster.run("delete").exits(0).says(name);
    cluster.file.as_object_mut().expect("a file").remove("id");
    cluster.run("delete").exits(0).says(name);
    cluster.run("delete-volumes").exits(0);
    assert_eq!(beside_the_group(account), []);
}

fn refusals_are_explained_and_leak_nothing(account: &Account) {
    let launch = if account.provider == "aws" {
        "RunInstances"
    } else {
        "Microsoft.Compute/virtualMachines/write"
    };
    let cluster = cluster(account, ID);
    let cures = [
        ("quota", "quota"),
        ("capacity", "machine.type"),
        ("permission", "docs/"),
        ("expired", "login"),
    ];
    for (refusal, cure) in cures {
        account.inject(Fault::Refuse(refusal), Strike::Action(launch, 1000));
        let said = cluster.run("apply").exits(1).stderr;
        assert!(
            said.split_once("hint:").is_some_and(|(_, hint)| hint.contains(cure)),
            "{refusal}: {said}"
        );
        account.clear_faults();
    }
    cluster.run("delete").exits(0);
    assert_eq!(account.resources(), []);
    account.inject(Fault::Refuse("throttled"), Strike::Action(launch, 2));
    converge(&cluster);
}

macro_rules! on_both {
    ($($test:ident),*) => {$(
        mod $test {
            #[test]
            #[ignore = "needs the stand-ins that scripts/test installs"]
            fn aws() {
                crate::$test(&crate::aws());
            }

            #[test]
            #[ignore = "needs the stand-ins that scripts/test installs"]
            fn azure() {
                crate::$test(&crate::Account::azure().grown());
            }
        }
    )*};
}

on_both!(
    some_calls_fail,
    nothing_is_left_over,
    lists_that_lag_make_no_duplicate,
    what_is_not_ours_is_untouched,
    a_foreign_disk_in_our_group_stays,
    delete_finds_what_the_cluster_made,
    kept_volumes_are_found_again_by_the_name_alone,
    refusals_are_explained_and_leak_nothing
);

mod long {
    on_both!(every_call_of_apply_fails, every_change_of_delete_is_killed);
}
