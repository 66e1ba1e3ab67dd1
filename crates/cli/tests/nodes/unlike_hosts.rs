//! Hosts whose networks differ: in their resolvers, their interfaces, and what was left on them.

use std::net::Ipv4Addr;

use hullwright_lab::{Hosts, Ran, until};
use hullwright_model::software::Image;
use serde_json::json;

use crate::shared::{VERSION, new_lab};

const EARLIER: &str = "1.33.4";
const FLANNELS: &str = "/run/flannel/subnet.env /var/lib/cni/networks/cbr0/10.244.9.2";

#[track_caller]
fn each_reads_its_own_resolver(hosts: &Hosts) {
    let read = |name| hosts.on(name, "sed -n 's/^resolvConf: //p' /var/lib/kubelet/config.yaml");
    assert_eq!(["ant", "bee"].map(read), ["/run/systemd/resolve/resolv.conf", "/etc/resolv.conf"]);
    hosts.run("verify").exits(0);
}

#[track_caller]
fn answers(hosts: &Hosts, address: Ipv4Addr, port: &str, is_expected: bool) {
    let attempt = format!("exec 3<>/dev/tcp/{address}/{port}");
    until(&format!("whether {address}:{port} answers is {is_expected}"), || {
        let ran = Ran::of(hosts.inside("timeout").args(["2", "bash", "-c", &attempt]));
        (ran.succeeded().is_ok() == is_expected).then_some(()).ok_or("it is not".into())
    });
}

/// A static pod with kube-vip's name and kubeconfig, which notes each time that it is asked to end.
fn stand_in_for_kube_vip(hosts: &Hosts) {
    let mounted = [("admin", "/etc/kubernetes/admin.conf"), ("notes", "/var/tmp")];
    let life = "trap 'echo >>/var/tmp/ended; exit' TERM; touch /var/tmp/up; sleep 9999 & wait";
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "kube-vip", "namespace": "kube-system"},
        "spec": {
            "hostNetwork": true,
            "containers": [{
                "name": "kube-vip",
                "image": Image::Probe.reference(EARLIER),
                "command": ["sh", "-c", life],
                "volumeMounts": mounted.map(|(name, path)| json!({"name": name, "mountPath": path})),
            }],
            "volumes": mounted.map(|(name, path)| json!({"name": name, "hostPath": {"path": path}})),
        },
    });
    hosts.on("ant", &format!("cat >/etc/kubernetes/manifests/kube-vip.yaml <<'END'\n{pod}\nEND"));
    until("it runs", || hosts.try_on("ant", "rm /var/tmp/up"));
}

#[track_caller]
fn kube_vip_has_restarted(hosts: &Hosts) {
    until("it runs again", || hosts.try_on("ant", "test -e /var/tmp/up"));
    hosts.on("ant", "rm /var/tmp/ended /var/tmp/up");
}

pub fn resolvers_node_ports_and_the_virtual_ip_hold_through_an_upgrade_and_a_rejoin() {
    let hosts = Hosts::preloaded(new_lab(), EARLIER, &["ant", "bee"]);
    hosts.install("ant", &["systemd-resolved"]);
    hosts.on(
        "ant",
        &format!(
            "echo DNS={} >>/etc/systemd/resolved.conf; systemctl reload dbus
             systemctl restart systemd-resolved; ln -sf /run/systemd/resolve/stub-resolv.conf /etc/resolv.conf",
            hosts.gateway()
        ),
    );
    let second = hosts.add_subnet("bee", 10, 1500);
    let virtual_ip = hosts.virtual_ip();
    let api = format!("api: {{virtualIp: {virtual_ip}}}");
    let describe = |version: &str, fields: &str| {
        hosts.describe_hosts(&["ant"], &["bee"], &format!("version: {version}\n{fields}"));
    };
    describe(EARLIER, &api);
    hosts.apply();
    each_reads_its_own_resolver(&hosts);

    let admin = |line: &str| {
        hosts.on(
            "ant",
            &format!("kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system {line}"),
        )
    };
    admin("expose deployment coredns --name outer --type NodePort --port 53 --protocol TCP");
    let port = admin("get service outer -o jsonpath={..nodePort}");
    for address in [hosts.address("bee"), second, virtual_ip] {
        answers(&hosts, address, &port, true);
    }
    describe(EARLIER, &format!("{api}\nnetwork: {{nodePortAddresses: primary}}"));
    assert_eq!(hosts.apply(), ["restart addon kube-proxy"]);
    answers(&hosts, second, &port, false);

    stand_in_for_kube_vip(&hosts);
    hosts.run("renew-certs -y").exits(0);
    kube_vip_has_restarted(&hosts);
    describe(VERSION, &api);
    hosts.apply();
    kube_vip_has_restarted(&hosts);
    each_reads_its_own_resolver(&hosts);
    answers(&hosts, hosts.address("bee"), &port, true);
    answers(&hosts, second, &port, false);

    hosts.on(
        "bee",
        &format!(
            "mkdir -p /run/flannel /var/lib/cni/networks/cbr0; touch {FLANNELS}
             ip link add flannel.1 type vxlan id 9 dstport 8479
             iptables -N FLANNEL-FWD; iptables -A FORWARD -j FLANNEL-FWD
             rm /etc/kubernetes/kubelet.conf"
        ),
    );
    // A holder that cannot give the address up by itself.
    until("ant holds it", || hosts.try_on("ant", &format!("ip -o address | grep {virtual_ip}/")));
    hosts.on("ant", "pkill -STOP -x keepalived");
    describe(VERSION, "");
    assert!(hosts.apply().contains(&"replace node bee".into()));
    let left = format!(
        "ls {FLANNELS} /sys/class/net/flannel.1 2>/dev/null; iptables -S | grep FLANNEL; true"
    );
    assert_eq!(hosts.on("bee", &format!("set +e; {left}")), "");
    assert_eq!(hosts.on("ant", &format!("ip -o address show to {virtual_ip}")), "");
    each_reads_its_own_resolver(&hosts);
    assert_eq!(hosts.plan(), [""; 0]);
}
