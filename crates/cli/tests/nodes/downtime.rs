//! What a cluster's customers notice while it is worked on. Each piece of work prints a row of
//! the table in docs/downtime.md. `HULLWRIGHT_TEST_WORK` picks some, by words of their names.

use std::net::Ipv4Addr;
use std::time::Instant;

use hullwright_lab::clients::{Client, Tally};
use hullwright_lab::{Hosts, Mirrors, Ran};
use hullwright_model::software::{Image, upstream};
use serde_json::json;

use crate::shared::{VERSION, deployment, new_lab};
use crate::{mirrored, upgrades, upkeep};

const OLD: &str = "1.33.4";
const CONTROL_PLANES: [&str; 3] = ["ant", "dog", "elk"];
const WORKERS: [&str; 3] = ["bee", "cat", "gnu"];
const FLAG: &str = "args: {apiServer: {event-ttl: 2h}}";
const FLAGS: &str = "args: {apiServer: {event-ttl: 2h}, etcd: {snapshot-count: '20000'}}";

struct Shop<'a> {
    hosts: &'a Hosts,
    clients: [Client; 4],
    failures: Vec<String>,
}

fn is_chosen(work: &str) -> bool {
    let chosen = std::env::var("HULLWRIGHT_TEST_WORK").unwrap_or_default();
    chosen.split(',').any(|word| work.contains(word))
}

fn describe(hosts: &Hosts, control_planes: &[&str], workers: &[&str], version: &str, api: &str) {
    let fields = format!("version: {version}\napi: {{virtualIp: {}, {api}}}", hosts.virtual_ip());
    hosts.describe_hosts(control_planes, workers, &fields);
}

impl<'a> Shop<'a> {
    fn open(hosts: &'a Hosts, image: &str) -> Self {
        let application = upgrades::serve(hosts, image).parse().unwrap();
        let mut pods = deployment("client", image, 2);
        let pod = &mut pods["spec"]["template"]["spec"];
        pod["containers"][0]["command"] = json!(hosts.client_command());
        pod["topologySpreadConstraints"][0]["whenUnsatisfiable"] = "ScheduleAnyway".into();
        hosts.create(&pods);
        hosts.kubectl("create poddisruptionbudget client --selector app=client --min-available 1");
        hosts.kubectl("rollout status deployment client --timeout 120s");
        let clients = [
            Client::VirtualIp(hosts.virtual_ip()),
            Client::ApiService(Ipv4Addr::new(10, 96, 0, 1)),
            Client::Names(Ipv4Addr::new(10, 96, 0, 10)),
            Client::Application(application),
        ];
        Self { hosts, clients, failures: Vec::new() }
    }

    fn during(&mut self, name: &str, work: impl FnOnce(&Hosts)) {
        if !is_chosen(name) {
            return;
        }
        let started = Instant::now();
        let tallies = self.hosts.with_clients(self.clients, || work(self.hosts));
        let cell = |Tally { requests, failures, cured, pause }: &Tally| {
            assert!(*requests > 0);
            let cured = if *cured > 0 { format!(" ({cured})") } else { String::new() };
            format!("{}{cured} of {requests}; {:.1} s", failures.len(), pause.as_secs_f32())
        };
        let (seconds, cells) = (started.elapsed().as_secs(), tallies.each_ref().map(cell));
        eprintln!("\n| {name} | {seconds} s | {} |", cells.join(" | "));
        for (client, tally) in ["virtual IP", "Service", "DNS", "application"].iter().zip(tallies) {
            let failures =
                tally.failures.iter().take(8).map(|why| format!("{name}, {client}, {why}"));
            self.failures.extend(failures.inspect(|line| eprintln!("{line}")));
        }
    }
}

pub fn no_request_fails_whatever_is_done() {
    let first = if is_chosen("upgrade") { OLD } else { VERSION };
    let hosts = Hosts::preloaded(new_lab(), first, &[CONTROL_PLANES, WORKERS].concat());
    describe(&hosts, &CONTROL_PLANES, &WORKERS, first, "");
    hosts.apply();
    let mut shop = Shop::open(&hosts, &Image::Probe.reference(first));
    let run = |line: &'static str| move |hosts: &Hosts| _ = hosts.run(line).exits(0);
    let apply = |control_planes: &'static [&str], workers: &'static [&str], api: &'static str| {
        move |hosts: &Hosts| {
            let present = hosts.names();
            let wanted = control_planes.iter().chain(workers).copied();
            hosts.add(&Vec::from_iter(wanted.filter(|name| !present.iter().any(|it| it == name))));
            describe(hosts, control_planes, workers, VERSION, api);
            hosts.apply();
        }
    };
    shop.during("upgrade", apply(&CONTROL_PLANES, &WORKERS, ""));
    shop.hosts.preload(VERSION);
    shop.during("`reboot`", run("reboot -y"));
    shop.during("`renew-certs`", run("renew-certs -y"));
    shop.during("`rotate encryption-key`", run("rotate encryption-key -y"));
    shop.during("`rotate service-account-key`", run("rotate service-account-key -y"));
    shop.during("`rotate ca`", run("rotate ca -y"));
    shop.during("`patch`, with reboots", |hosts| {
        upkeep::offer(hosts, 1, "");
        upkeep::offer(hosts, 2, "touch /run/reboot-required");
        hosts.run("patch -y").exits(0);
    });
    shop.during("a flag of the API server", apply(&CONTROL_PLANES, &WORKERS, FLAG));
    shop.during("replace a control plane", apply(&["dog", "elk", "fox"], &WORKERS, FLAG));
    shop.during("replace a worker", apply(&["dog", "elk", "fox"], &["cat", "gnu", "hen"], FLAG));
    shop.during("one worker less", apply(&["dog", "elk", "fox"], &["gnu", "hen"], FLAG));
    shop.during("one worker more", apply(&["dog", "elk", "fox"], &["cat", "gnu", "hen"], FLAG));
    let workers = &["cat", "gnu", "hen"];
    shop.during(
        "two control planes more",
        apply(&["dog", "elk", "fox", "owl", "yak"], workers, FLAG),
    );
    shop.during("two control planes less", apply(&["fox", "owl", "yak"], workers, FLAG));
    shop.during("a flag of etcd", apply(&["fox", "owl", "yak"], workers, FLAGS));
    assert_eq!(shop.failures, [""; 0]);
}

/// Upstream's software has it in place of keepalived. Only what moves the address is done.
pub fn no_request_fails_behind_kube_vip() {
    let hosts = Hosts::bare(new_lab(), &[CONTROL_PLANES, WORKERS].concat());
    let mut mirrors = Mirrors::serve(&hosts);
    mirrors.add_kube_vip();
    let software = mirrored::software(&mut mirrors, &[VERSION]);
    let apply = |api: &str| {
        let api = format!("api: {{virtualIp: {}, {api}}}", hosts.virtual_ip());
        let fields = format!("version: {VERSION}\n{api}\n{software}");
        hosts.describe_hosts(&CONTROL_PLANES, &WORKERS, &fields);
        hosts.apply();
    };
    apply("");
    let mut shop = Shop::open(&hosts, upstream::pinned(Image::Probe).unwrap());
    shop.during("`reboot`", |hosts| _ = hosts.run("reboot -y").exits(0));
    shop.during("`renew-certs`", |hosts| _ = hosts.run("renew-certs -y").exits(0));
    shop.during("a flag of the API server", |_| apply(FLAG));
    assert_eq!(shop.failures, [""; 0]);
}

/// It asserts only that the runbook does its work.
pub fn the_usual_runbook_is_measured_beside_it() {
    let hosts = Hosts::preloaded(new_lab(), OLD, &[CONTROL_PLANES, WORKERS].concat());
    let fields =
        format!("api: {{virtualIp: {}}}\nsecurity: {{profile: stock}}", hosts.virtual_ip());
    hosts.describe_hosts(&CONTROL_PLANES, &WORKERS, &format!("version: {OLD}\n{fields}"));
    hosts.apply();
    let mut shop = Shop::open(&hosts, &Image::Probe.reference(OLD));
    let runbook = |step: &'static str| {
        move |hosts: &Hosts| {
            let path = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/rivals/upkeep.sh");
            Ran::of(&mut hosts.upkeep_by_hand(path, &CONTROL_PLANES, &WORKERS, VERSION, step))
                .exits(0);
        }
    };
    shop.during("upgrade", runbook("upgrade"));
    assert!(!shop.hosts.kubectl("get nodes -o jsonpath={..kubeletVersion}").contains(OLD));
    shop.during("reboot", runbook("reboot"));
    shop.during("renew the certificates", runbook("renew"));
}
