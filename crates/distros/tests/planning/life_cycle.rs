//! Stories of several control planes, upgrades and restores.

use hullwright_planner::{Goal, RestoreSource, Verb};

use crate::NOTHING;
use crate::host::Kind;
use crate::world::World;

const RESTART_PROXY: &str = "end_static_pods kube-proxy";

fn pools(control_planes: u32, workers: &str) -> String {
    format!(
        "pools: [{{name: master, role: control-plane, count: {control_planes}}}, \
         {{name: worker, role: worker, {workers}}}]"
    )
}

fn built(fields: &str) -> World {
    let mut world = World::new(Kind::Container, fields);
    assert_eq!(world.apply(), []);
    assert_eq!(world.did("take a backup"), NOTHING);
    world.history.clear();
    world
}

fn with_control_planes(count: u32) -> World {
    built(&pools(count, "count: 1"))
}

fn refusal(world: &World) -> String {
    let error = world.plan().unwrap_err();
    format!("{error} {}", error.hint.as_deref().unwrap())
}

#[test]
fn control_planes_grow_and_shrink_after_a_backup_wherever_the_run_is_killed() {
    for (from, to) in [(1, 3), (3, 5), (5, 1), (3, 1)] {
        let start = || {
            let mut world = with_control_planes(from);
            world.describe(&pools(to, "count: 1"));
            world
        };
        let mut whole = start();
        assert!(!whole.changes().iter().any(|change| change.ends_with('!')));
        assert_eq!(whole.apply(), []);
        let first = |title: &str| whole.history.iter().position(|step| step.title.contains(title));
        assert!(
            first("take a backup").unwrap()
                < first("kubeadm join").or(first("out of etcd")).unwrap()
        );
        let expected = Vec::from_iter((1..=to).map(|number| format!("master-{number}")));
        assert_eq!(whole.etcd.names(), expected);

        for steps in (1..whole.history.len()).step_by(4) {
            let mut world = start();
            world.apply_for(steps);
            world.apply();
            assert_eq!(world.etcd.names(), expected, "{from} to {to}, killed after {steps}");
            assert_eq!(world.did("kubeadm init"), NOTHING);
        }
    }
}

#[test]
fn workers_get_a_balancer_only_while_there_are_several_control_planes() {
    const CONFIG: &str = "/etc/hullwright/haproxy.cfg";
    let mut world = with_control_planes(3);
    assert_eq!(world.host("worker-1").files[CONFIG].matches("\n  server ").count(), 3);
    world.describe(&pools(1, "count: 1"));
    world.apply();
    assert!(!world.host("worker-1").files.contains_key(CONFIG));
}

#[test]
fn a_destroyed_member_is_replaced_with_no_loss_even_if_it_was_the_first() {
    let mut world = with_control_planes(3);
    world.hosts.remove("master-1");
    assert!(world.changes().contains(&"replace master-1".into()));
    assert_eq!(world.apply(), []);
    assert_eq!(world.etcd.names(), ["master-2", "master-3", "master-1"]);
    assert_eq!(world.did("kubeadm reset"), NOTHING);
}

#[test]
fn an_unreachable_member_is_skipped_and_keeps_its_place_until_it_is_replaced() {
    let mut world = with_control_planes(3);
    world.host("master-1").cut_off = true;
    world.describe(&pools(3, "count: 2"));
    world.apply();
    assert_eq!(world.plan().unwrap().skipped[0].0, "master-1");
    assert!(world.nodes.contains_key("worker-2") && world.etcd.names().contains(&"master-1"));

    world.replace = Some(world.host("master-1").machine.id.clone());
    world.apply();
    assert_eq!(world.etcd.names(), ["master-2", "master-3", "master-1"]);
}

#[test]
fn a_step_that_would_lose_the_quorum_is_refused() {
    let mut world = with_control_planes(3);
    world.host("master-1").cut_off = true;
    world.replace = Some(world.host("master-2").machine.id.clone());
    assert!(refusal(&world).contains("would lose etcd's quorum"));
    world.replace = None;
    world.describe(&pools(1, "count: 1"));
    assert!(refusal(&world).contains("would lose etcd's quorum"));
    world.describe(&pools(5, "count: 1"));
    assert!(refusal(&world).contains("master-1 is unreachable"));
}

#[test]
fn a_lost_quorum_is_named_and_the_survivor_restores_it() {
    let mut world = with_control_planes(3);
    world.hosts.retain(|name, _| name != "master-1" && name != "master-2");
    assert!(refusal(&world).contains("restore --from master-3"));
    world.goal = Goal::Restore(RestoreSource::Survivor("worker-1".into()));
    assert!(refusal(&world).contains("these have: master-3"));

    world.goal = Goal::Restore(RestoreSource::Survivor("master-3".into()));
    assert!(!world.changes().iter().any(|change| change.ends_with('!')));
    assert_eq!(world.apply(), []);
    assert_eq!(world.etcd.names(), ["master-3", "master-1", "master-2"]);
    assert_eq!(world.did("kubeadm init"), NOTHING);
}

#[test]
fn kube_proxy_restarts_to_learn_new_addresses_also_while_the_api_is_down() {
    let mut world = with_control_planes(3);
    world.hosts.retain(|name, _| name != "master-1" && name != "master-2");
    world.host("worker-1").commands.remove(RESTART_PROXY);
    world.goal = Goal::Restore(RestoreSource::Survivor("master-3".into()));
    world.apply();
    assert!(world.host("worker-1").commands.contains(RESTART_PROXY));
}

#[test]
fn a_restore_over_other_members_loses_data_and_waits_for_those_that_are_cut_off() {
    let mut world = with_control_planes(3);
    world.goal = Goal::Restore(RestoreSource::Survivor("master-2".into()));
    assert!(world.changes().contains(&"replace etcd!".into()));
    world.host("master-3").cut_off = true;
    assert!(refusal(&world).contains("could come back with the old data"));
}

fn about_to_upgrade() -> World {
    let pools = pools(3, "count: 3, maxUnavailable: 2");
    let mut world = built(&format!("version: 1.33.4\n{pools}"));
    world.describe(&format!("version: 1.34.3\n{pools}"));
    world
}

#[test]
fn an_upgrade_takes_control_planes_singly_and_then_workers_in_batches() {
    let mut world = about_to_upgrade();
    let plan = world.plan().unwrap();
    assert_eq!((plan.changes[0].action(), plan.changes[0].target.kind), (Verb::Create, "backup"));
    let first = |node: &str| if node.starts_with("master") { "drain" } else { "kubeadm upgrade" };
    let upgrades = plan.steps.iter().filter(|step| step.title == first(&step.subject));
    let waits_for = upgrades.map(|step| {
        let earlier = step.after.iter().map(|id| &plan.steps[*id]);
        let ends = earlier.filter(|it| it.title == "uncordon" || it.title == "take a backup");
        let ends = Vec::from_iter(ends.map(|it| format!("{} {}", it.title, it.subject)));
        format!("{}: {}", step.subject, ends.join(", "))
    });
    assert_eq!(
        Vec::from_iter(waits_for),
        [
            "master-1: take a backup master-1",
            "master-2: uncordon master-1",
            "master-3: uncordon master-2",
            "worker-1: uncordon master-3",
            "worker-2: uncordon master-3",
            "worker-3: uncordon worker-1, uncordon worker-2",
        ]
    );
    assert_eq!(world.apply(), []);
}

#[test]
fn an_upgrade_that_is_killed_anywhere_is_finished() {
    let mut whole = about_to_upgrade();
    whole.apply();
    for steps in (1..whole.history.len()).step_by(5) {
        let mut world = about_to_upgrade();
        world.apply_for(steps);
        world.apply();
        for node in world.nodes.values() {
            assert_eq!(node["status"]["nodeInfo"]["kubeletVersion"], "v1.34.3", "{steps}");
        }
        assert_eq!(world.did("kubeadm reset"), NOTHING);
    }
}

#[test]
fn an_upgrade_needs_every_control_plane_but_not_every_worker() {
    let mut world = about_to_upgrade();
    world.only = Some("worker");
    assert!(refusal(&world).contains("upgraded first"));
    world.only = None;
    world.host("master-2").cut_off = true;
    assert!(refusal(&world).contains("needs every control plane"));
    world.host("master-2").cut_off = false;

    world.host("worker-2").cut_off = true;
    world.apply();
    world.host("worker-2").cut_off = false;
    assert_eq!(world.changes(), ["restart worker-2"]);
    world.apply();
}
