//! Stories of kube-proxy's settings, and of the pods' name servers.

use hullwright_model::document;
use hullwright_planner::Op;
use serde_json::{Value, json};

use crate::NOTHING;
use crate::changes::KUBELET;
use crate::host::Kind;
use crate::world::World;

const PROXY: &str = "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy";
const PROXY_CONFIG: &str = "/api/v1/namespaces/kube-system/configmaps/kube-proxy";
const KUBELET_CONFIG: &str = "/api/v1/namespaces/kube-system/configmaps/kubelet-config";
const DNS_PATCH: &str = "/etc/hullwright/patches/kubeletconfiguration-dns+merge.json";
const USUAL: &str = "/etc/resolv.conf";
const OF_RESOLVED: &str = "/run/systemd/resolve/resolv.conf";

fn with_proxy(settings: &str) -> World {
    let mut world = World::built();
    world.objects.insert(PROXY_CONFIG.into(), json!({"data": {"config.conf": settings}}));
    world
}

fn proxy_settings(world: &World) -> Value {
    document::read(world.objects[PROXY_CONFIG]["data"]["config.conf"].as_str().unwrap()).unwrap()
}

#[test]
fn kube_proxy_changes_only_when_asked_and_restarts_though_the_run_is_killed() {
    let stock = "mode: nftables\nnodePortAddresses: null\nclusterCIDR: 10.244.0.0/16\n";
    assert_eq!(with_proxy(stock).changes(), NOTHING);
    for steps in 0..4 {
        let mut world = with_proxy(stock);
        world.describe("network: {nodePortAddresses: [0.0.0.0/0]}");
        assert!(world.changes().contains(&"restart kube-proxy".into()));
        world.apply_for(steps);
        assert_eq!(world.apply(), []);
        assert_eq!(
            proxy_settings(&world),
            json!({"mode": "nftables", "nodePortAddresses": ["0.0.0.0/0"], "clusterCIDR": "10.244.0.0/16"})
        );
        assert_eq!(world.did("restart kube-proxy").len(), 1);
        assert!(world.objects[PROXY]["spec"]["template"]["metadata"]["annotations"].is_object());
    }
}

#[test]
fn a_change_of_mode_keeps_the_addresses_of_the_node_ports() {
    for (found, kept) in [("null", "0.0.0.0/0"), ("[10.0.0.0/8]", "10.0.0.0/8")] {
        let mut world = with_proxy(&format!("mode: iptables\nnodePortAddresses: {found}\n"));
        world.describe("network: {proxyMode: nftables}");
        world.apply();
        assert_eq!(
            proxy_settings(&world),
            json!({"mode": "nftables", "nodePortAddresses": [kept]})
        );
    }
}

fn run_resolved(world: &mut World, name: &str) {
    world.host(name).written.insert("system".into(), (0, "resolved on\n".into()));
}

fn patched(world: &World, name: &str) -> Option<String> {
    let patch: Value = serde_json::from_str(world.hosts[name].files.get(DNS_PATCH)?).unwrap();
    patch["resolvConf"].as_str().map(String::from)
}

#[test]
fn each_node_is_given_its_own_resolver_before_an_upgrade_or_a_join() {
    let mut world = World::new(Kind::Container, "version: 1.33.4");
    world.apply();
    assert_eq!(patched(&world, "worker-1").unwrap(), USUAL);

    world.hosts.values_mut().for_each(|host| _ = host.files.remove(DNS_PATCH));
    run_resolved(&mut world, "master-1");
    assert_eq!(world.changes(), NOTHING, "a node that runs needs no patch");

    world.describe("version: 1.34.3");
    world.history.clear();
    assert_eq!(world.apply(), []);
    assert_eq!(patched(&world, "master-1").unwrap(), OF_RESOLVED);
    assert_eq!(patched(&world, "worker-1").unwrap(), USUAL);
    let writes_it = |step: &hullwright_planner::Step| match &step.op {
        Op::Job { script, .. } => script.files().contains(&DNS_PATCH.into()),
        _ => false,
    };
    let upgrade = world.history.iter().position(|step| step.title == "kubeadm upgrade");
    assert!(world.history.iter().rposition(writes_it) < upgrade);

    let own = json!({"data": {"kubelet": "resolvConf: /etc/pods.conf\n"}});
    world.objects.insert(KUBELET_CONFIG.into(), own);
    world.workers(3);
    world.apply();
    assert_eq!(patched(&world, "worker-3"), None, "the cluster's own choice holds");
}

#[test]
fn a_kubelet_follows_systemd_resolved_unless_its_pool_names_a_file() {
    let mut world = crate::addons::built(crate::security::STOCK);
    let reads =
        |world: &World| document::read(&world.hosts["worker-1"].written[KUBELET].1).unwrap();
    let stranded = format!("maxPods: 110\nresolvConf: {OF_RESOLVED}\n");
    world.host("worker-1").written.insert(KUBELET.into(), (0o644, stranded));
    assert_eq!(world.changes(), ["restart worker-1"]);
    world.apply();
    assert_eq!(reads(&world), json!({"maxPods": 110, "resolvConf": USUAL}));

    run_resolved(&mut world, "worker-1");
    world.apply();
    assert_eq!(reads(&world)["resolvConf"], OF_RESOLVED);

    world.describe(&format!(
        "pools: [{{name: master, role: control-plane}}, \
         {{name: worker, role: worker, count: 2, kubelet: {{resolvConf: {USUAL}}}}}]"
    ));
    world.apply();
    assert_eq!(reads(&world)["resolvConf"], USUAL);
}
