//! The Azure driver against its stand-in. Credentials are in the environment, so the tests share
//! one server and run one at a time.

mod borrowing;
mod changing;
mod deleting;
mod logins;
mod newcomers;
mod subscription;
mod troubles;

use std::sync::Arc;

use hullwright_lab::cloud::Account;
use libtest_mimic::{Arguments, Trial};
use subscription::Subscription;

type Test = fn(&Subscription);

macro_rules! tests {
    ($($module:ident::$test:ident),* $(,)?) => {
        [$((concat!(stringify!($module), "::", stringify!($test)), $module::$test as Test)),*]
    };
}

fn main() {
    let tests = tests!(
        changing::the_example_needs_only_the_role_for_machines,
        changing::machines_are_as_their_pools_say,
        changing::features_come_and_go_and_leave_the_controllers_work_alone,
        changing::control_planes_get_a_narrow_role_and_older_ones_only_when_asked,
        changing::what_was_undone_by_hand_is_mended,
        changing::stopped_machines_are_deallocated_and_keep_their_addresses,
        changing::host_keys_come_from_the_console,
        borrowing::a_borrowed_group_and_subnet_are_left_as_they_were,
        borrowing::a_subnet_that_will_not_do_is_refused,
        borrowing::a_look_alike_is_never_overwritten,
        deleting::the_controllers_balancer_goes_and_volumes_stay_until_asked_for,
        deleting::a_group_or_network_with_something_foreign_stays,
        deleting::a_group_stays_if_its_contents_cannot_all_be_read,
        deleting::a_deleted_machines_extension_that_is_still_listed_keeps_no_group,
        deleting::copies_of_what_the_controllers_made_stay,
        deleting::a_disk_restored_into_a_machine_outlives_it,
        deleting::a_copy_in_another_group_is_not_the_cluster,
        deleting::a_cluster_of_the_first_release_goes_whole,
        deleting::the_lease_is_not_lost_with_the_anchor,
        newcomers::the_file_of_init_builds_with_the_role_for_machines,
        newcomers::too_few_cores_are_found_before_anything_is_made,
        newcomers::a_closed_location_is_named_and_its_empty_group_is_no_obstacle,
        newcomers::a_login_without_a_second_factor_is_told_how_to_add_one,
        troubles::slow_operations_small_pages_and_lagging_lists_change_nothing,
        troubles::what_passes_is_retried,
        troubles::what_lasts_is_explained_and_leaks_nothing,
        troubles::machines_that_cannot_be_had_are_refused_before_anything_is_made,
        logins::each_kind_of_credential_is_taken_or_explained,
    );
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    let runs = (arguments.ignored || arguments.include_ignored) && !arguments.list;
    let account = runs.then(|| Arc::new(Account::azure().grown()));
    for (name, value) in account.iter().flat_map(|account| &account.env) {
        // SAFETY: no other thread has been started.
        unsafe { std::env::set_var(name, value) };
    }
    let trials = tests.map(|(name, test)| {
        let account = account.clone();
        let run = move || {
            test(&Subscription::new(account.ok_or("no server was started")?));
            Ok(())
        };
        Trial::test(name, run).with_ignored_flag(true)
    });
    let conclusion = libtest_mimic::run(&arguments, trials.into());
    drop(account);
    conclusion.exit();
}
