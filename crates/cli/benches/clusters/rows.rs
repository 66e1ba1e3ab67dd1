//! What each row runs. Every trial has machines of its own, which go when it ends.

use std::fs;
use std::io::Write;
use std::process::Command;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use hullwright_config::{ClusterFile, templates};
use hullwright_lab::fleet::{Fleet, Pace};
use hullwright_lab::{Hosts, Lab, Ran, Usage};
use hullwright_model::{MachineNetwork, MachineSpec, Role};
use hullwright_providers::{Progress, Provider};

use crate::contenders::Contender::{self, Ansible, Floor, Hullwright, Kubemarine, Script};
use crate::contenders::{plain_logins, runbook, runbook_on};
use crate::finish::race;
use crate::results::Results;
use crate::{FEW_HOSTS, Row, VERSION, new_lab};

const OLD_VERSION: &str = "1.33.4";
const UPKEEP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/rivals/upkeep.sh");
const NODES: [&str; 10] = [
    "master-1", "worker-1", "worker-2", "worker-3", "worker-4", "worker-5", "worker-6", "worker-7",
    "worker-8", "worker-9",
];
/// Before a clock starts, for what has just booted or been built to come to rest.
const REST: Duration = Duration::from_secs(1);
const PACE: Pace = Pace {
    round_trip: Duration::from_millis(50),
    init: Duration::from_secs(9),
    join: Duration::from_secs(4),
    other_job: Duration::from_millis(500),
};

pub struct Trial {
    pub who: Contender,
    pub run: Box<dyn Fn(&Results)>,
}

/// In groups, whose members are compared with each other and so take turns.
pub fn trials(rows: &[Row], hosts: u16) -> Vec<Vec<Trial>> {
    fn trial(who: Contender, run: impl Fn(&Results) + 'static) -> Trial {
        Trial { who, run: Box::new(run) }
    }
    let [creates, changes] = [Row::Create, Row::Change].map(|row| rows.contains(&row));
    let three = |who| trial(who, move |it| three_nodes(it, who, changes && who != Script));
    let ten = |who| trial(who, move |it| _ = create(it, "ten", who, &NODES));
    let group = |row: &Row| match row {
        Row::Create => vec![three(Script), three(Hullwright), three(Ansible), trial(Floor, floor)],
        Row::Change if creates => Vec::new(),
        Row::Change => vec![three(Hullwright), three(Ansible)],
        Row::Local => vec![trial(Script, local_by_script), trial(Hullwright, local)],
        Row::Ten => vec![ten(Script), ten(Hullwright)],
        Row::Upgrade => {
            [Script, Hullwright].map(|who| trial(who, move |it| upgrade(it, who))).into()
        }
        Row::Kubemarine => vec![trial(Kubemarine, kubemarine)],
        Row::Fleet => [FEW_HOSTS, hosts]
            .map(|size| trial(Hullwright, move |it| fleet(it, size.into())))
            .into(),
    };
    rows.iter().map(group).filter(|trials| !trials.is_empty()).collect()
}

fn booted(nodes: &[&str]) -> Hosts {
    let hosts = Hosts::preloaded(new_lab(), VERSION, nodes);
    std::thread::sleep(REST);
    hosts
}

fn time(results: &Results, what: &str, lab: &Lab, nodes: &[&str], command: Command) -> Usage {
    let race = race(lab, nodes, command);
    results.add(what, race.seconds);
    results.add(&format!("{what} processor"), race.processor_seconds);
    results.add(&format!("{what} returns"), race.command.seconds);
    race.command
}

fn create(results: &Results, row: &str, who: Contender, nodes: &[&str]) -> Hosts {
    let (hosts, what) = (booted(nodes), format!("{row} {}", who.name()));
    let usage = time(results, &what, &hosts, nodes, who.command(&hosts, nodes));
    if who == Hullwright {
        results.add(&format!("{what} megabytes"), usage.megabytes);
    }
    hosts
}

fn three_nodes(results: &Results, who: Contender, then_changes: bool) {
    let hosts = create(results, "create", who, &NODES[..3]);
    if !then_changes {
        return;
    }
    hosts.add(&NODES[3..4]);
    std::thread::sleep(REST);
    let (mut again, started) = (who.command(&hosts, &NODES[..3]), Instant::now());
    let again = Ran::of(&mut again).exits(0);
    results.add(&format!("converged {}", who.name()), started.elapsed().as_secs_f64());
    match who {
        Ansible => assert_eq!(again.stdout.matches(" changed=0 ").count(), 3, "{}", again.stdout),
        _ => {
            again.says("No changes.");
            let logins = Usage::of(&mut plain_logins(&hosts, &NODES[..3]), false);
            results.add("converged logins", logins.seconds);
        }
    }
    let (what, nodes) = (format!("add {}", who.name()), &NODES[..4]);
    time(results, &what, &hosts, nodes, who.command(&hosts, nodes));
}

fn floor(results: &Results) {
    let (hosts, nodes) = (booted(&NODES[..1]), &NODES[..1]);
    Usage::of(&mut runbook_on(&hosts, nodes, "prepare"), false);
    std::thread::sleep(REST);
    time(results, "create floor", &hosts, nodes, Floor.command(&hosts, nodes));
}

/// It would otherwise be filled on the clock.
fn warm_cache() {
    static FILLED: Once = Once::new();
    FILLED.call_once(|| drop(Hosts::preloaded(new_lab(), VERSION, &NODES[..1])));
}

fn local(results: &Results) {
    warm_cache();
    let lab = new_lab();
    lab.describe(&format!("version: {VERSION}"));
    time(results, "local hullwright", &lab, &NODES[..3], lab.command(&["apply", "-y"]));
    std::thread::sleep(REST);
    lab.run("stop -y").exits(0);
    results.add("start", Usage::of(&mut lab.command(&["start", "-y"]), false).seconds);
}

/// The clock stands still while the nodes get Kubernetes' programs, which an image would hold.
fn local_by_script(results: &Results) {
    warm_cache();
    let (lab, bundle) = (new_lab(), hullwright_lab::bundle());
    let file = ClusterFile::parse("default", templates::minimal(&lab.name).as_bytes()).unwrap();
    let site = hullwright_planner::machine_network(&file.resolve("benchmark", None).unwrap());
    let (quiet, nodes): (Progress, _) = (Arc::new(|_| ()), &NODES[..3]);
    let (started, before) = (Instant::now(), Usage::machine_processor_seconds());
    let addresses = lab.with_provider(async |local| {
        local
            .set_up_network(&MachineNetwork { preload: None, ..site }, None, quiet.clone())
            .await?;
        for name in nodes {
            let spec = MachineSpec { name: (*name).into(), pool: "all".into(), role: Role::Worker };
            local.create(&spec, None, quiet.clone()).await?;
        }
        let mut machines = local.observe().await?.machines;
        machines.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Vec::from_iter(machines.iter().map(|machine| machine.address.to_string())))
    });
    let stored = fs::read(format!("/var/lib/hullwright/clusters/{}/site.json", lab.name)).unwrap();
    let stored: serde_json::Value = serde_json::from_slice(&stored).unwrap();
    let mut key = tempfile::NamedTempFile::new_in(lab.home()).unwrap();
    key.write_all(stored["privateKey"].as_str().unwrap().as_bytes()).unwrap();
    let steps = |steps| {
        let mut bash = Command::new("ip");
        bash.args(["netns", "exec", &format!("hullwright-{}", lab.name), "bash"]);
        bash.env("BUNDLE", bundle.program(""));
        runbook(bash, key.path(), &addresses, steps)
    };
    Usage::of(&mut steps("boot"), false);
    let boots = started.elapsed().as_secs_f64();
    let processor = Usage::machine_processor_seconds() - before;
    Usage::of(&mut steps("programs"), false);
    let rest = race(&lab, nodes, steps("prepare images init join network"));
    results.add("local script", boots + rest.seconds);
    results.add("local script processor", processor + rest.processor_seconds);
}

/// hullwright builds both clusters, the script's with kubeadm's stock settings.
fn upgrade(results: &Results, who: Contender) {
    let (masters, workers) = (["master-1", "master-2", "master-3"], &NODES[1..4]);
    let hosts = Hosts::preloaded(new_lab(), OLD_VERSION, &[&masters, workers].concat());
    let profile = if who == Script { "stock" } else { "standard" };
    let describe = |version: &str| {
        let api = format!("api: {{virtualIp: {}}}", hosts.virtual_ip());
        let fields = format!("version: {version}\n{api}\nsecurity: {{profile: {profile}}}");
        hosts.describe_hosts(&masters, workers, &fields);
    };
    describe(OLD_VERSION);
    hosts.apply();
    describe(VERSION);
    let mut command = match who {
        Script => hosts.upkeep_by_hand(UPKEEP, &masters, workers, VERSION, "upgrade"),
        _ => hosts.command(&["apply", "-y"]),
    };
    std::thread::sleep(REST);
    let usage = Usage::of(&mut command, false);
    assert!(!hosts.kubectl("get nodes -o jsonpath={..kubeletVersion}").contains(OLD_VERSION));
    results.add(&format!("upgrade {}", who.name()), usage.seconds);
}

/// It has never got far enough to be timed, so this notes what stops it.
fn kubemarine(results: &Results) {
    let (hosts, nodes) = (booted(&NODES[..3]), &NODES[..3]);
    let tries = Ran::of(&mut Kubemarine.command(&hosts, nodes)).exits(0);
    results.add("kubemarine", tries.stdout);
}

fn fleet(results: &Results, size: usize) {
    let fleet = Fleet::new(new_lab(), size, "routes", PACE);
    let measure = |work: &str, mut command: Command| {
        let before = (Usage::own_processor_seconds(), Usage::machine_processor_seconds());
        let usage = Usage::of(&mut command, true);
        let hosts = Usage::own_processor_seconds() - before.0;
        // Those that outlive the command are counted nowhere else.
        let ssh = Usage::machine_processor_seconds() - before.1 - hosts - usage.processor_seconds;
        let counts = fleet.take_counts();
        for (figure, value) in [
            ("seconds", usage.seconds),
            ("megabytes", usage.megabytes),
            ("megabytes in all", usage.megabytes_in_all),
            ("processor", usage.processor_seconds),
            ("processor of ssh", ssh),
            ("processor of the hosts", hosts),
            ("exchanges", (counts.logins + counts.commands) as f64 / size as f64),
        ] {
            results.add(&format!("fleet {size} {work} {figure}"), value);
        }
        std::thread::sleep(REST);
    };
    measure("build", fleet.limited("-Sn 1024", "apply -y"));
    measure("converged", fleet.limited("-Sn 256", "apply -y"));
    measure("logins", fleet.bare_logins());
}
