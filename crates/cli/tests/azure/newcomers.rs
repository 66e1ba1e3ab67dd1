//! A subscription that has never been used.

use hullwright_config::templates::CloudAnswers;
use hullwright_model::{DistributionName, ProviderSpec};
use serde_json::json;

use crate::changing::example;
use crate::subscription::{ID, Subscription, assert_says, complaint};

pub fn the_file_of_init_builds_with_the_role_for_machines(azure: &Subscription) {
    azure.account.seed(json!({"what": "new-account"}));
    azure.account.seed(json!({"what": "roles", "roles": ["machines"]}));
    let answers = CloudAnswers::usual(&ProviderSpec::Azure(Default::default()));
    let cluster = example(azure, &answers.file(DistributionName::Kubeadm, ID));
    azure.apply(&cluster);
    assert_eq!(azure.delete(Some(&cluster), false), "");
    assert_eq!(azure.held(), [""; 0]);
}

/// Unlike a free trial's, its quotas are not known until it has registered the providers.
pub fn too_few_cores_are_found_before_anything_is_made(azure: &Subscription) {
    let limits = json!({"cores": 3, "unregistered": {"Microsoft.Compute": null}});
    azure.account.seed(json!({"what": "limits", "limits": limits}));
    azure.plan(&azure.cluster("")).unwrap();
    assert_says(&complaint(azure.try_apply(&azure.cluster(""))), "need 4 vCPUs");
    assert_eq!(azure.held(), [""; 0]);
}

pub fn a_closed_location_is_named_and_its_empty_group_is_no_obstacle(azure: &Subscription) {
    azure.account.seed(json!({"what": "new-account"}));
    let closed = azure.cluster_with(json!({"location": "westeurope"}), "");
    assert_says(&complaint(azure.try_apply(&closed)), "such as swedencentral");
    assert_eq!(azure.held(), ["resourceGroups/hullwright-demo"]);
    let cluster = azure.cluster("");
    azure.apply(&cluster);
    assert_eq!(azure.delete(Some(&cluster), false), "");
    assert_eq!(azure.held(), [""; 0]);
}

pub fn a_login_without_a_second_factor_is_told_how_to_add_one(azure: &Subscription) {
    azure.account.seed(json!({"what": "limits", "limits": {"second_factor": true}}));
    let refusal = complaint(azure.try_apply(&azure.cluster("")));
    assert_says(&refusal, "az login --claims-challenge 'eyJhY2Nlc3NfdG9rZW4i");
}
