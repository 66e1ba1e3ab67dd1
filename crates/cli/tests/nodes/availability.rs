//! Several control planes, on the user's own hosts.

use std::net::Ipv4Addr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hullwright_lab::{Hosts, Ran, until};

use crate::shared::new_lab;

/// Creates ConfigMaps with the user's kubeconfig, and notes each that was acknowledged.
struct Writer<'a> {
    hosts: &'a Hosts,
    acknowledged: Mutex<Vec<String>>,
    ended: AtomicBool,
}

impl Writer<'_> {
    fn write(&self) {
        for name in (0..).map(|number| format!("write-{number}")) {
            if self.ended.load(Ordering::Relaxed) {
                return;
            }
            let line = format!("--kubeconfig kept --request-timeout 3s create configmap {name}");
            if Ran::of(&mut self.hosts.kubectl_command(&line)).succeeded().is_ok() {
                self.acknowledged.lock().unwrap().push(name);
            }
            std::thread::sleep(Duration::from_millis(500));
        }
    }

    #[track_caller]
    fn goes_on(&self) {
        let count = || self.acknowledged.lock().unwrap().len();
        let before = count();
        until("writes are acknowledged", || {
            (count() > before + 3).then_some(()).ok_or("none".into())
        });
    }
}

/// Ends the writer, also if the test fails.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub fn etcd_members(hosts: &Hosts, on: &str) -> Vec<String> {
    let list = hosts.on(
        on,
        "p=/etc/kubernetes/pki/etcd; nsenter -t $(pgrep -x etcd) -m etcdctl \
         --cacert $p/ca.crt --cert $p/peer.crt --key $p/peer.key member list",
    );
    let mut names: Vec<_> =
        list.lines().map(|line| line.split(", ").nth(2).unwrap().to_owned()).collect();
    names.sort();
    names
}

#[track_caller]
fn is_healthy(hosts: &Hosts) {
    until("the cluster is healthy", || {
        let status = hosts.json("status");
        (status["healthy"] == true).then_some(()).ok_or(status["problems"].to_string())
    });
}

pub fn no_write_is_lost_as_control_planes_come_and_go() {
    let hosts = Hosts::bare(new_lab(), &["ant", "bee", "cat", "dog"]);
    let floating = Ipv4Addr::from_bits(hosts.gateway().to_bits() + 200);
    let api = format!("api: {{virtualIp: {floating}}}");
    hosts.describe_hosts(&["ant"], &["dog"], &api);
    hosts.apply();
    let kubeconfig = std::fs::read_to_string(hosts.state_folder().join("kubeconfig")).unwrap();
    assert!(kubeconfig.contains(&format!("https://{floating}:6443")));
    std::fs::write(hosts.home().join("kept"), kubeconfig).unwrap();

    let writer = Writer { hosts: &hosts, acknowledged: Mutex::default(), ended: false.into() };
    std::thread::scope(|scope| {
        let _ending = Ending(&writer.ended);
        scope.spawn(|| writer.write());
        writer.goes_on();

        hosts.describe_hosts(&["ant", "bee", "cat"], &["dog"], &api);
        let shown = hosts.plan();
        assert!(shown.contains(&format!("create backup {}", hosts.name)), "{shown:?}");
        assert_eq!(hosts.apply(), shown);
        assert_eq!(etcd_members(&hosts, "ant"), ["ant", "bee", "cat"]);
        assert_eq!(hosts.plan(), [""; 0]);
        hosts.run("doctor").exits(0);
        let through_balancer = "ss -Htnp state established dst 127.0.0.1:6443 | grep kubelet";
        until("the worker uses its balancer", || {
            hosts.on("dog", "systemctl restart kubelet; sleep 2");
            hosts.try_on("dog", through_balancer)
        });

        for name in ["ant", "bee", "cat"] {
            hosts.cut_power(name);
            writer.goes_on();
            let renewed = || {
                hosts.kubectl("--kubeconfig kept -n kube-node-lease get lease dog -o jsonpath={.spec.renewTime}")
            };
            let before = renewed();
            until("the worker reports", || {
                (renewed() != before).then_some(()).ok_or(before.clone())
            });
            hosts.start(name);
            is_healthy(&hosts);
        }

        hosts.add(&["elk"]);
        hosts.destroy("ant");
        writer.goes_on();
        hosts.run("reboot bee -y").exits(1).says("would lose etcd's quorum");
        hosts.describe_hosts(&["bee", "cat", "elk"], &["dog"], &api);
        hosts.apply();
        writer.goes_on();
    });
    assert_eq!(etcd_members(&hosts, "elk"), ["bee", "cat", "elk"]);
    assert_eq!(hosts.ready_nodes(), ["bee", "cat", "dog", "elk"]);
    let stored = hosts.kubectl("--kubeconfig kept get configmaps -o name");
    let acknowledged = writer.acknowledged.into_inner().unwrap();
    let is_lost = |name: &&String| !stored.lines().any(|line| line == format!("configmap/{name}"));
    assert_eq!(Vec::from_iter(acknowledged.iter().filter(is_lost)), [""; 0]);
    eprint!("({} writes) ", acknowledged.len());
}

pub fn three_local_control_planes_are_replaced_rebooted_and_shrunk() {
    let lab = new_lab();
    let describe = |count: u32| {
        lab.describe(&format!("pools: [{{name: master, role: control-plane, count: {count}}}, {{name: worker, role: worker}}]"));
    };
    describe(3);
    lab.apply();
    lab.kubectl("create configmap kept");
    lab.run("replace master-1 -y").exits(0);
    lab.run("reboot master-2 -y").exits(0);
    describe(1);
    lab.apply();
    assert_eq!(lab.ready_nodes(), ["master-1", "worker-1"]);
    lab.kubectl("get configmap kept");
    assert_eq!(lab.plan(), [""; 0]);
}
