//! Several control planes, on the user's own hosts.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hullwright_lab::{Hosts, Ran, until};

use crate::chain;
use crate::shared::{VERSION, new_lab};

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
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    #[track_caller]
    fn goes_on(&self) {
        let count = || self.acknowledged.lock().unwrap().len();
        let before = count();
        until("writes are acknowledged", || {
            (count() > before + 2).then_some(()).ok_or("none".into())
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
        let status = hosts.run("status -o json").json();
        (status["healthy"] == true).then_some(()).ok_or(status["problems"].to_string())
    });
}

/// Every write that is acknowledged during `story` must be there after it.
fn loses_no_write(hosts: &Hosts, story: impl FnOnce(&Writer<'_>)) {
    let writer = Writer { hosts, acknowledged: Mutex::default(), ended: false.into() };
    std::thread::scope(|scope| {
        let _ending = Ending(&writer.ended);
        scope.spawn(|| writer.write());
        writer.goes_on();
        story(&writer);
        writer.goes_on();
    });
    let stored = hosts.kubectl("--kubeconfig kept get configmaps -o name");
    let acknowledged = writer.acknowledged.into_inner().unwrap();
    let is_lost = |name: &&String| !stored.lines().any(|line| line == format!("configmap/{name}"));
    assert_eq!(Vec::from_iter(acknowledged.iter().filter(is_lost)), [""; 0]);
    eprint!("({} writes) ", acknowledged.len());
}

#[track_caller]
fn the_worker_uses_its_balancer(hosts: &Hosts) {
    let through_balancer = "ss -Htnp state established dst 127.0.0.1:6443 | grep kubelet";
    until("the worker uses its balancer", || {
        hosts.on("bee", "systemctl restart kubelet; sleep 2");
        hosts.try_on("bee", through_balancer)
    });
}

#[track_caller]
fn the_worker_reports(hosts: &Hosts) {
    let lease = "--kubeconfig kept -n kube-node-lease get lease bee -o jsonpath={.spec.renewTime}";
    let before = hosts.kubectl(lease);
    until("the worker reports", || {
        (hosts.kubectl(lease) != before).then_some(()).ok_or(before.clone())
    });
}

pub fn no_write_is_lost_as_one_control_plane_becomes_three_that_lose_one() {
    let hosts = chain::take_or_build(&["ant"]);
    hosts.add(&["dog", "elk"]);
    loses_no_write(&hosts, |writer| {
        chain::describe(&hosts, VERSION, &["ant", "dog", "elk"]);
        let shown = hosts.plan();
        assert!(shown.contains(&format!("create backup {}", hosts.name)), "{shown:?}");
        assert_eq!(hosts.apply(), shown);
        assert_eq!(etcd_members(&hosts, "ant"), ["ant", "dog", "elk"]);
        assert_eq!(hosts.plan(), [""; 0]);
        hosts.run("doctor").exits(0);
        the_worker_uses_its_balancer(&hosts);

        hosts.add(&["fox"]);
        hosts.destroy("ant");
        writer.goes_on();
        the_worker_reports(&hosts);
        hosts.run("reboot dog -y").exits(1).says("would lose etcd's quorum");
        chain::describe(&hosts, VERSION, &["dog", "elk", "fox"]);
        hosts.apply();
    });
    assert_eq!(etcd_members(&hosts, "fox"), ["dog", "elk", "fox"]);
    assert_eq!(hosts.ready_nodes(), ["bee", "cat", "dog", "elk", "fox"]);
    chain::pass_on(hosts, &["dog", "elk", "fox"]);
}

pub fn no_write_is_lost_as_each_control_plane_loses_power() {
    let control_planes = ["ant", "dog", "elk"];
    let hosts = chain::take_or_build(&control_planes);
    the_worker_uses_its_balancer(&hosts);
    loses_no_write(&hosts, |writer| {
        for name in control_planes {
            hosts.cut_power(name);
            writer.goes_on();
            the_worker_reports(&hosts);
            hosts.start(name);
            is_healthy(&hosts);
        }
    });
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
