//! Azure at its slowest, and the ways in which it says no.

use hullwright_lab::cloud::{Conditions, Fault, Strike};
use serde_json::json;

use crate::changing::EVERYTHING;
use crate::subscription::{Subscription, assert_says, carry_out, complaint};

const MACHINE_WRITE: &str = "Microsoft.Compute/virtualMachines/write";

pub fn slow_operations_small_pages_and_lagging_lists_change_nothing(azure: &Subscription) {
    let cluster = azure.cluster(EVERYTHING);
    let kinds = || Vec::from_iter(azure.account.resources().into_iter().map(|it| it.kind));
    azure.apply(&cluster);
    let usual = kinds();
    azure.account.reset();
    azure.account.set(Conditions {
        slowness: 2,
        page_size: 2,
        stale_reads: 2,
        ..Conditions::default()
    });
    azure.try_apply(&cluster).unwrap();
    azure.apply(&cluster);
    assert_eq!(kinds(), usual);
    assert_eq!(azure.delete(Some(&cluster), false), "");
    assert_eq!(azure.held(), [""; 0]);
}

pub fn what_passes_is_retried(azure: &Subscription) {
    let cluster = azure.cluster("");
    let (provider, infra) = azure.plan(&cluster).unwrap();
    azure.account.seed(json!({"what": "expired-tokens"}));
    azure.account.inject(
        Fault::Refuse("throttled"),
        Strike::Action("Microsoft.Network/publicIPAddresses/write", 1),
    );
    azure
        .account
        .inject(Fault::Fail, Strike::Action("Microsoft.Network/locations/operations/read", 2));
    azure.account.inject(Fault::Lose, Strike::Action(MACHINE_WRITE, 2));
    azure.wait(carry_out(&*provider, &cluster, &infra)).unwrap();
    let statuses: Vec<_> = azure.account.calls().iter().map(|call| call.status).collect();
    assert!([401, 429, 500, 0].iter().all(|status| statuses.contains(status)), "{statuses:?}");
    assert_eq!(azure.world()["machines"].as_array().unwrap().len(), 2);
}

pub fn what_lasts_is_explained_and_leaks_nothing(azure: &Subscription) {
    let cluster = azure.cluster("");
    let cases = [
        (
            json!({"cores": 3}),
            "need 4 vCPUs, and the quota \"Total Regional vCPUs\" in swedencentral has 3 of 3",
            0,
        ),
        (json!({"addresses": 1}), "need 2 public addresses", 0),
        (json!({"sold_out": ["Standard_B2s_v2"]}), "no capacity", 0),
    ];
    for (limits, words, machines) in cases {
        azure.account.seed(json!({"what": "limits", "limits": limits}));
        assert_says(&complaint(azure.try_apply(&cluster)), words);
        let count = |kind| azure.account.resources().iter().filter(|it| it.kind == kind).count();
        assert_eq!((count("virtualMachines"), count("disks")), (machines, machines));
        azure.delete(Some(&cluster), false);
        assert_eq!(azure.held(), [""; 0]);
    }
    azure.account.inject(Fault::Refuse("expired"), Strike::Action(MACHINE_WRITE, 100));
    assert_says(&complaint(azure.try_apply(&cluster)), "run `az login`");
}

pub fn machines_that_cannot_be_had_are_refused_before_anything_is_made(azure: &Subscription) {
    let pool = |role: &str, machine: &str| {
        format!(
            "pools: [{{name: first, role: control-plane, count: 1}}, {{name: odd, role: {role}, count: 2, machine: {machine}}}]"
        )
    };
    let cases = [
        (
            "swedencentral",
            pool("worker", "{type: Standard_Z9}"),
            "pool odd: swedencentral has no machines of type Standard_Z9",
        ),
        (
            "swedencentral",
            pool("worker", "{type: Standard_B2s, spot: true}"),
            "not sold as a spot machine",
        ),
        ("swedencentral", pool("worker", "{type: Standard_D2_v5}"), "takes no Premium_LRS disk"),
        (
            "swedencentral",
            pool("worker", "{image: 'Acme:linux:1:latest'}"),
            "has no image Acme:linux:1:latest",
        ),
        ("swedencentral", pool("control-plane", "{type: Standard_B1s}"), "allowUndersized"),
        ("westus", pool("worker", "{zones: [2]}"), "not offered in zone 2"),
        ("atlantis", String::new(), "no machines in atlantis"),
        (
            "swedencentral",
            "access: {allowFrom: [198.18.0.1], user: admin}".into(),
            "refuses the user name admin",
        ),
        ("swedencentral", "name: x".into(), "two characters or more"),
    ];
    for (location, fields, words) in cases {
        let cluster = azure.cluster_with(json!({"location": location}), &fields);
        assert_says(&complaint(azure.try_apply(&cluster)), words);
    }
    assert_eq!(azure.held(), [""; 0]);

    let (long, pool) = ("n".repeat(40), "p".repeat(40));
    let fields =
        format!("{{name: {long}, pools: [{{name: {pool}, role: control-plane, count: 3}}]}}");
    azure.apply(&azure.cluster(&fields));
}
