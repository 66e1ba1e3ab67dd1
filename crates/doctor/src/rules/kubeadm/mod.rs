pub mod api_name_unresolved;
pub mod certificate_dates;
pub mod certificate_expired;
pub mod certificate_san_missing;
pub mod clock_skew;
pub mod duplicate_node_name;
pub mod etcd_data_corrupt;
pub mod join_token_expired;
pub mod kubeconfig_missing;
pub mod kubeconfig_stale;
pub mod kubernetes_files_missing;
pub mod leftover_state;
pub mod node_address_changed;
pub mod static_pod_invalid;

use crate::rule::Rule;

pub static RULES: &[&Rule] = &[
    &node_address_changed::RULE,
    &clock_skew::RULE,
    &certificate_expired::RULE,
    &certificate_san_missing::RULE,
    &kubernetes_files_missing::RULE,
    &api_name_unresolved::RULE,
    &etcd_data_corrupt::RULE,
    &static_pod_invalid::RULE,
    &join_token_expired::RULE,
    &duplicate_node_name::RULE,
    &leftover_state::RULE,
    &kubeconfig_stale::RULE,
    &kubeconfig_missing::RULE,
];
