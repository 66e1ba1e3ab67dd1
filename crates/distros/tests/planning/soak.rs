//! The soak of `docs/soak.md` against the model, with the rounds that the real one draws.

#[allow(dead_code)]
#[path = "../../../lab/src/soak/draw.rs"]
mod draw;
#[path = "../../../lab/src/soak/wanted.rs"]
mod wanted;

use std::collections::BTreeSet;

use draw::{Operation, Round, Rounds, Shape};
use hullwright_model::Power;
use hullwright_planner::{NodeObject, Op};
use serde_json::json;
use wanted::{FILE, SYSCTL, Wanted};

use crate::NOTHING;
use crate::addons::bind_on;
use crate::changes::{ARMED, KUBELET};
use crate::host::{Host, Kind};
use crate::story::{End, tell};
use crate::world::World;

const ROUNDS: usize = 20;

const OBJECT: &str = "/api/v1/namespaces/default/configmaps/soak";
const KEEPER: &str = "worker-2";

fn soak(seed: u64, kind: Kind, control_planes: u32) {
    let rounds = Rounds::of(seed, Shape::Local);
    let mut world = World::new(kind, &rounds.wanted.fields(control_planes));
    world.apply();
    world.objects.insert(OBJECT.into(), json!({}));
    bind_on(&mut world, KEEPER, "Bound");
    let keeper = world.host(KEEPER).machine.id.clone();

    for round in rounds.take(ROUNDS) {
        println!("seed {seed}: {round:?}");
        world.describe(&round.wanted.fields(control_planes));
        play(&mut world, &round);
        world.hosts.values_mut().for_each(|host| host.cut_off = false);
        assert!(apply_for(&mut world, usize::MAX), "it refuses with every fault healed");

        assert_eq!(world.changes(), NOTHING);
        assert_eq!(world.hosts.len() as u32, control_planes + round.wanted.workers);
        assert!(world.hosts.keys().eq(world.nodes.keys()));
        world
            .hosts
            .keys()
            .for_each(|name| assert_is_as_wanted(&world, name, &round.wanted.on(name)));
        assert_eq!(world.etcd.names().len() as u32, control_planes);
        assert!(world.objects.contains_key(OBJECT));
        assert_eq!(world.host(KEEPER).machine.id, keeper);
    }
}

fn play(world: &mut World, round: &Round) {
    let nodes = Vec::from_iter(world.hosts.keys().cloned());
    let mut operations = round.operations.clone();
    operations.sort_by_key(|operation| operation.moment().map(|at| at.line));
    let mut steps = 0;
    for operation in operations {
        // The model has no clock, so the delay is a few more steps.
        let due = operation.moment().map_or(0, |at| at.line + at.delay.as_millis() as usize / 100);
        if due > steps {
            apply_for(world, due - steps);
            steps = due;
        }
        let host = operation.victim().and_then(|it| world.hosts.get_mut(it.among(&nodes)));
        match (operation, host) {
            (Operation::Reboot(..) | Operation::DrainAndReboot(_), Some(host)) => reboot(host),
            (Operation::CutPower(..), Some(host)) => {
                reboot(host);
                host.machine.power = Power::Off;
            }
            (Operation::Partition(..), Some(host)) => host.cut_off = true,
            // The planner has no cache, so it loses a copy of the record in its place.
            (Operation::DeleteState, _) => world.record = None,
            (Operation::Kill(_) | Operation::DropSsh(_), _) => leave_change_open(world),
            _ => {}
        }
    }
    if !round.operations.iter().any(|it| matches!(it, Operation::Kill(_) | Operation::DropSsh(_))) {
        apply_for(world, usize::MAX);
    }
}

/// Says whether it ran. It may refuse only by naming a node that is cut off, and may skip no other.
fn apply_for(world: &mut World, steps: usize) -> bool {
    let cut_off = world.hosts.iter().filter(|(_, host)| host.cut_off).map(|(name, _)| name.clone());
    let cut_off = Vec::from_iter(cut_off);
    let end = tell(world, steps, false, &mut |world, _, _| {
        assert!(world.plan().unwrap().skipped.iter().all(|(name, _)| cut_off.contains(name)));
        true
    });
    let End::Refused(error) = end else { return true };
    let is_named = cut_off.iter().any(|name| error.message.contains(name));
    assert!(is_named && !error.message.contains("lose data"), "{error}");
    false
}

/// Whatever was done to the kernel must have something on the disk that brings it back.
fn reboot(host: &mut Host) {
    let has_file = |folder: &str| host.files.keys().any(|path| path.starts_with(folder));
    let has_run = |start: &str| host.commands.iter().any(|command| command.starts_with(start));
    let lasts = |command: &&String| match Vec::from_iter(command.split(' '))[..] {
        ["sysctl", ..] => has_file("/etc/sysctl.d/"),
        ["modprobe", ..] => has_file("/etc/modules-load.d/"),
        ["swapoff", ..] => has_run("sed"),
        ["systemctl", "restart", unit] if unit.starts_with("hullwright-") => {
            has_run(&format!("systemctl --quiet enable {unit}"))
        }
        _ => true,
    };
    let lost = Vec::from_iter(host.commands.iter().filter(|command| !lasts(command)));
    assert!(lost.is_empty(), "{} loses these as it boots: {lost:?}", host.machine.name);
    host.written.remove(ARMED);
}

/// A run that ends in a rollout leaves a transaction open on the node that it had reached.
fn leave_change_open(world: &mut World) {
    let steps = world.plan().map(|plan| plan.steps).unwrap_or_default();
    if let Some(Op::RollOut(rollout)) = steps.first().map(|step| &step.op) {
        let host = world.host(&rollout.batches[0][0].machine.name);

        host.written.insert(ARMED.into(), Default::default());
    }
}

fn assert_is_as_wanted(world: &World, name: &str, wanted: &Wanted) {
    let number = |path: &str, start: &str| {
        let (_, text) = world.hosts[name].written.get(path)?;
        text.lines().find_map(|line| line.strip_prefix(start)?.parse::<u32>().ok())
    };
    let stock = Wanted::default();
    let node = NodeObject::read(&world.nodes[name]).unwrap();
    assert!(!node.is_cordoned_by_us(), "{name}");
    assert_eq!(world.nodes[name]["metadata"]["labels"]["soak"], wanted.label(), "{name}");
    assert_eq!(number(FILE, "").unwrap_or(0), wanted.file, "{name}");
    assert_eq!(number(SYSCTL, "").unwrap_or(stock.keepalive()), wanted.keepalive(), "{name}");
    assert_eq!(number(KUBELET, "maxPods: ").unwrap_or(stock.max_pods()), wanted.max_pods());
}

#[test]
fn one_control_plane_converges_after_every_round_and_loses_nothing() {
    soak(1, Kind::Container, 1);
    soak(2, Kind::Container, 1);
    soak(3, Kind::PlainVm, 1);
}

#[test]
fn three_control_planes_converge_after_every_round_and_lose_nothing() {
    soak(4, Kind::Container, 3);
    soak(5, Kind::PlainVm, 3);
}

#[test]
fn a_seed_replays_and_soon_draws_every_kind() {
    let draw = |seed| {
        Vec::from_iter(Rounds::of(seed, Shape::Hosts).take(ROUNDS).flat_map(|it| it.operations))
    };
    assert_eq!(draw(1), draw(1));
    assert_ne!(draw(1), draw(2));
    assert_eq!(BTreeSet::from_iter(draw(1).into_iter().map(Operation::kind)).len(), 16);
}
