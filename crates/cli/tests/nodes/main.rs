//! The program on real nodes. The tests need root, so they are ignored unless asked for. They run
//! one at a time and in this order, and most share a cluster with their neighbours. Only the chain
//! runs beside others. Those under `long` are left out of CI.

mod adopting;
mod approvals;
mod availability;
mod aws_controller;
mod backups;
mod beside;
mod building;
mod canary;
mod certificates;
mod chain;
mod changes;
mod cloud_cast;
mod cloud_integration;
mod clouds;
mod commands;
mod data;
mod deleting;
mod diagnoses;
mod downtime;
mod edge;
mod etcd;
mod examples;
mod fetched;
mod flannel;
mod health;
mod host_faults;
mod how_to;
mod interruptions;
mod kube_vip;
mod laptop;
mod losses;
mod microk8s;
mod microk8s_availability;
mod microk8s_hosts;
mod microk8s_upkeep;
mod mirrored;
mod neighbours;
mod networks;
mod noise;
mod openshift;
mod openshift_azure;
mod openshift_faults;
mod operators;
mod own_hosts;
mod pod_traffic;
mod power_cuts;
mod predictions;
mod releases;
mod restarts;
mod rotation;
mod scaling;
mod secrets;
mod security;
mod server;
mod shared;
mod soak;
mod sources;
mod storage;
mod systems;
mod takeover;
mod tutorial;
mod unknowns;
mod unlike_hosts;
mod upgrades;
mod upkeep;
mod workload_faults;

use std::process::ExitCode;
use std::time::Instant;

use beside::Beside;
use clouds::{aws, azure};
use libtest_mimic::{Arguments, Trial};

macro_rules! trials {
    ($prefix:literal: $($module:ident::$test:ident),* $(,)?) => {
        [$(Trial::test(concat!($prefix, stringify!($module), "::", stringify!($test)), || {
            let _stopwatch = Stopwatch(Instant::now());
            $module::$test();
            Ok(())
        })),*]
    };
}

/// Prints how long a scenario took, also one that failed.
struct Stopwatch(Instant);

impl Drop for Stopwatch {
    fn drop(&mut self) {
        eprint!("({} s) ", self.0.elapsed().as_secs());
    }
}

fn main() -> ExitCode {
    // With the machine to themselves, as some give a command only seconds.
    let alone = trials!("":
        building::three_nodes_are_ready_and_verified,
        building::a_second_apply_restarts_nothing,
        security::each_default_has_its_effect,
        security::access_ends_when_it_is_revoked,
        building::verify_names_a_broken_route_and_apply_fixes_it,
        building::verify_names_broken_dns,
        building::labels_and_taints_follow_the_file_and_spare_those_of_others,
        building::drift_on_a_node_is_fixed,
        unknowns::a_node_that_cannot_be_read_is_named_and_left_alone,
        commands::a_teammate_carries_on_from_an_empty_state_folder,
        commands::ssh_passes_on_arguments_input_and_status,
        commands::ansible_reaches_every_node_through_the_inventory,
        commands::kubeconfigs_work_with_kubectl,
        noise::backups_are_whole_or_absent,
        secrets::a_secret_comes_from_its_own_folder_and_is_never_shown,
        commands::a_loaded_image_runs_on_every_node,
        commands::nothing_changes_unasked_or_under_another_id,
        approvals::a_yes_covers_only_what_was_shown,
        approvals::a_record_that_cannot_be_read_refuses_delete,
        health::what_stops_a_new_workload_is_named_and_a_policy_is_not,
        diagnoses::a_healthy_cluster_has_no_finding_by_any_way_in,
        diagnoses::faults_on_workers_are_named_and_fixed,
        diagnoses::faults_in_the_api_are_named_through_a_kubeconfig_alone,
        operators::openshifts_operators_and_pools_are_judged_through_a_kubeconfig,
        diagnoses::any_cluster_is_examined_and_fixed_through_one_login,
        diagnoses::apply_consults_the_rules_before_a_change_and_after_a_failure,
        changes::a_bad_change_is_undone_and_a_good_one_kept,
        releases::an_agent_runs_on_every_node_and_a_claim_binds,
        diagnoses::a_fault_that_takes_the_api_down_is_named_and_fixed,
        scaling::workers_go_from_two_to_four_to_one,
        scaling::a_disruption_budget_or_a_local_volume_stops_a_removal,
        data::a_nodes_pods_and_folders_need_the_flag,
        interruptions::the_second_of_two_runs_is_refused,
        interruptions::a_lease_from_another_machine_holds_until_it_expires,
    );
    // One cluster passes along these, while the next list runs.
    let chain = trials!("":
        upgrades::no_request_fails_though_the_first_run_is_killed,
        certificates::they_are_renewed_after_they_have_expired,
        availability::no_write_is_lost_as_one_control_plane_becomes_three_that_lose_one,
        backups::lost_control_planes_come_back_on_a_new_host,
    );
    let usual = trials!("":
        restarts::each_node_reboots,
        restarts::two_nodes_lose_power_and_the_third_is_stopped,
        losses::a_destroyed_worker_is_replaced,
        losses::an_unreachable_worker_is_skipped_until_replaced,
        losses::an_unreachable_control_plane_stops_everything,
        losses::no_object_is_lost_with_etc_kubernetes_and_a_reboot,
        backups::a_destroyed_control_plane_is_restored,
        losses::a_destroyed_control_plane_needs_consent,
        interruptions::a_killed_apply_is_finished_beside_another_cluster,
        // The shared cluster ends here.
        deleting::nothing_is_left_and_no_mount_is_crossed,
        deleting::nothing_is_left_of_a_failed_apply,
        laptop::an_application_is_reached_changed_broken_and_returned_to,
        neighbours::two_clusters_keep_their_ports_their_registry_and_their_owner,
        fetched::the_cache_outlives_the_cluster_and_the_network,
        // Each has hosts of its own.
        adopting::it_is_adopted_made_reboot_proof_and_grown,
        own_hosts::a_team_runs_a_cluster_through_a_bastion_and_gives_the_hosts_back,
        microk8s::a_cluster_is_built_grown_shrunk_rebooted_and_deleted,
        sources::packages_and_images_come_through_a_bastion_and_a_proxy,
        aws::a_team_builds_grows_and_deletes_a_cluster,
        azure::a_team_builds_grows_and_deletes_a_cluster,
        openshift::it_is_adopted_and_the_everyday_commands_work,
        openshift_faults::through_the_file_the_edit_is_refused_or_undone,
        openshift_azure::bad_credentials_and_a_misnamed_node_are_refused,
        openshift::delete_leaves_the_cluster_running,
    );
    let long = trials!("long::":
        unknowns::an_odd_ca_is_put_back_and_nobody_is_reset,
        unknowns::each_program_of_the_probe_fails_and_prints_noise,
        unknowns::each_program_of_the_probe_hangs,
        diagnoses::more_faults_on_workers_are_named_and_fixed,
        diagnoses::faults_in_the_control_planes_own_files_are_named,
        workload_faults::each_is_named_though_the_others_are_there_too,
        predictions::a_sysctl_file_that_is_read_later,
        predictions::a_disabled_kubelet,
        predictions::a_disabled_runtime,
        predictions::another_host_name_on_disk,
        predictions::a_config_that_has_not_been_loaded,
        predictions::state_in_memory,
        predictions::a_mount_that_is_not_in_fstab,
        health::each_fault_of_the_control_plane_is_named_and_an_edited_manifest_written_again,
        health::a_repaired_file_is_read_again_and_no_link_leads_to_the_keys,
        health::corrupt_etcd_data_is_not_blamed_on_a_manifest_that_was_fixed,
        changes::known_bad_changes_are_refused,
        changes::bad_changes_to_workers_are_undone,
        changes::a_change_that_stops_the_only_api_server_is_undone_everywhere,
        changes::a_node_undoes_a_change_that_nobody_confirms,
        changes::a_good_change_lasts_until_it_leaves_the_file,
        changes::new_nodes_start_with_their_settings_and_keep_them_through_an_upgrade,
        changes::three_control_planes_change_one_at_a_time,
        releases::a_release_is_upgraded_rolled_back_and_taken_over,
        releases::charts_come_from_a_repository_or_a_registry,
        releases::consul_has_an_agent_on_the_master_and_nothing_else,
        storage::data_survives_a_reboot_and_a_scale_down,
        data::a_release_keeps_its_claims_through_failures_and_loses_them_only_with_the_flag,
        data::a_release_is_removed_though_its_pod_is_on_a_dead_node,
        data::a_restore_asks_the_disks_and_keeps_declared_files,
        restarts::the_cluster_stops_and_starts,
        restarts::every_node_loses_power,
        restarts::apply_waits_for_a_node_that_is_coming_back,
        restarts::kube_proxy_is_back_soon_after_reboots_in_a_row,
        restarts::verify_follows_a_pod_whose_node_reboots,
        losses::no_object_is_lost_with_etc_kubernetes_while_its_pods_run,
        losses::dns_leaves_a_dead_worker_that_held_all_of_it,
        losses::a_wait_ends_with_the_power_of_the_machine_that_it_needs,
        losses::a_reset_control_plane_starts_empty_only_with_consent,
        losses::a_lost_ca_needs_consent_but_keeps_the_objects,
        interruptions::the_very_next_apply_finishes_one_killed_anywhere,
        interruptions::a_power_cut_during_init_or_join_is_survived,
        power_cuts::a_cluster_that_was_just_built_comes_back_by_itself,
        power_cuts::an_emptied_certificate_and_a_cut_image_are_mended,
        power_cuts::kubeadms_emptied_files_stop_no_start_and_no_join,
        power_cuts::a_build_is_finished_though_it_is_cut_in_every_stage,
        scaling::one_node_grows_tainted_workers_in_a_narrow_range,
        scaling::nine_workers_join_at_once,
        soak::every_round_ends_converged_with_nothing_lost,
        host_faults::logins_fail_with_their_cause_and_succeed_by_every_way_in,
        host_faults::a_faulty_host_is_named_and_the_others_stay_whole,
        canary::no_secret_is_in_any_output_log_process_list_or_record,
        adopting::one_with_hidden_workers_and_an_endpoint_in_hosts_files_is_adopted_and_grown,
        adopting::one_is_brought_up_to_the_standard_profile_when_its_file_asks,
        availability::no_write_is_lost_as_each_control_plane_loses_power,
        availability::three_local_control_planes_are_replaced_rebooted_and_shrunk,
        backups::three_lost_control_planes_come_back_on_new_hosts_and_then_from_one_survivor,
        backups::a_backup_goes_over_a_live_cluster_and_outlives_delete,
        certificates::they_are_renewed_near_their_end_and_when_asked,
        certificates::names_follow_the_file_and_new_addresses_are_repaired,
        microk8s_upkeep::addons_and_a_release_follow_the_file,
        microk8s_upkeep::bad_flags_are_undone_and_good_ones_last_until_they_leave_the_file,
        microk8s_upkeep::faults_are_named_and_fixed_also_with_the_api_down,
        microk8s_upkeep::a_backup_comes_back_in_place_and_on_another_host,
        microk8s_availability::three_control_planes_are_upgraded_outlive_one_and_shrink_to_one,
        microk8s_availability::a_survivor_carries_on_once_the_quorum_is_lost,
        microk8s_hosts::it_is_installed_from_files_behind_firewalld_and_ufw,
        microk8s_hosts::one_that_was_built_by_hand_is_adopted_held_and_grown,
        networks::a_cluster_works_behind_firewalld_and_ufw,
        networks::with_none_the_cluster_waits_for_the_users_network,
        networks::the_api_server_accepts_flannel_and_calico,
        unlike_hosts::resolvers_node_ports_and_the_virtual_ip_hold_through_an_upgrade_and_a_rejoin,
        cloud_integration::a_new_cluster_on_aws_starts_with_it_and_outlives_a_stale_provider_id,
        cloud_integration::a_running_cluster_on_azure_gets_it_safely_and_gives_it_up,
        sources::an_upgrade_moves_the_packages_to_the_next_minors_repository,
        sources::dnf_installs_holds_and_moves_the_packages,
        sources::a_bundle_builds_vxlan_across_two_routed_subnets,
        etcd::on_3_5_a_backup_is_restored_and_a_dead_member_replaced,
        etcd::every_member_takes_the_patch_of_3_5_before_any_takes_3_6,
        etcd::on_3_6_a_live_member_is_replaced_and_a_backup_restored,
        systems::debian_12_13_and_testing_run_containerd_2_and_ours_is_updated_in_place,
        flannel::pods_talk_after_a_rejoin_and_a_reboot_and_delete_leaves_nothing,
        kube_vip::the_address_outlives_its_holder_and_a_renewal_and_leaves_a_removed_one,
        server::it_joins_limits_memory_reboots_and_is_given_back,
        server::five_predictions_come_true_at_a_reboot_unless_fixed,
        server::its_user_builds_a_local_cluster_through_sudo,
        downtime::no_request_fails_whatever_is_done,
        downtime::no_request_fails_behind_kube_vip,
        downtime::the_usual_runbook_is_measured_beside_it,
        how_to::upgrade_and_recover,
        how_to::keep_a_hand_built_cluster,
        how_to::go_to_production,
        tutorial::it_works_as_written,
        fetched::it_has_crictl_and_is_upgraded,
        security::a_cluster_of_the_release_is_brought_up_to_the_profile,
        security::a_denied_connection_fails_and_an_allowed_one_works,
        rotation::each_is_finished_though_it_is_killed_in_every_phase,
        rotation::three_control_planes_take_each_phase_in_turn,
        upkeep::a_scheduled_backup_outlives_every_control_plane,
        upkeep::nodes_are_patched_in_turn_and_certificates_renew_themselves,
        upkeep::an_upgrade_waits_for_those_who_use_what_it_removes,
        takeover::a_cluster_and_its_backup,
        takeover::own_hosts_and_their_bundle,
        aws_controller::it_labels_nodes_and_balances_services_with_its_role_alone,
        examples::aws_kubeadm,
        examples::azure_kubeadm,
        examples::azure_infra_compute,
        examples::openshift_azure,
        edge::the_example_works_with_ec2_rights_alone,
        aws::nothing_works_without_the_gateway_route_or_the_overlay_rule,
        azure::nothing_works_without_the_gateway_route_or_the_overlay_rule,
        aws::a_cluster_is_stopped_guarded_pinged_and_reshaped,
        azure::a_cluster_is_stopped_guarded_pinged_and_reshaped,
        aws::three_control_planes_serve_behind_the_balancer,
        azure::three_control_planes_serve_behind_the_balancer,
        aws::the_trial_for_real_accounts_asks_first_and_always_deletes,
        azure::the_trial_for_real_accounts_asks_first_and_always_deletes,
        openshift_faults::by_hand_it_is_diagnosed_with_the_api_down_and_fixed,
        openshift_faults::in_the_node_groups_it_is_fixed_through_one_login,
        openshift_faults::an_unusable_cloud_config_is_undone_on_a_node_and_on_the_master,
        openshift_faults::a_good_change_outlasts_the_kills_that_a_local_quota_brings,
        openshift_azure::the_change_lands_in_order_and_outlives_the_sync,
        openshift_azure::it_outlives_the_masters_reboot_and_is_taken_out_again,
    );

    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    let run = |trials: Vec<Trial>| {
        let trials = trials.into_iter().map(|trial| trial.with_ignored_flag(true)).collect();
        !libtest_mimic::run(&arguments, trials).has_failed()
    };
    let passed = if beside::is_this_process() {
        run(chain.into())
    } else {
        let first = run(alone.into());
        let beside = Beside::start().expect("a second process");
        let rest = run(usual.into_iter().chain(long).collect());
        first & rest & beside.finish().expect("the second process")
    };
    drop((shared::take(), chain::take(), etcd::take(), microk8s::take(), openshift::take()));
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
