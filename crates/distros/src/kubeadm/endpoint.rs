//! The static pods in front of the API servers: a balancer on each worker, and the virtual IP.

use std::net::{IpAddr, Ipv4Addr};

use hullwright_planner::api_name;
use ipnet::IpNet;

use super::{API_PORT, ASIDE, KubeadmHost, RESTART_FLANNEL, software, step_aside, upgrade};
use crate::prelude::*;

/// The API servers, by name and address.
type Servers<'a> = [(&'a str, Ipv4Addr)];

/// A pod and its one configuration file.
struct StaticPod {
    name: &'static str,
    config: &'static str,
}

const BALANCER: StaticPod =
    StaticPod { name: "hullwright-balancer", config: "/etc/hullwright/haproxy.cfg" };
const VIRTUAL_IP: StaticPod =
    StaticPod { name: "hullwright-virtual-ip", config: "/etc/hullwright/keepalived.conf" };

/// In a folder of its own, so that the pod sees the file that takes its place.
const RELOADED: &str = "/etc/hullwright/virtual-ip/keepalived.conf";

const ADMIN: &str = "/etc/kubernetes/admin.conf";
const FUNCTIONS: &str = include_str!("virtual_ip.sh");

/// Those of kube-vip's variables that nodes need not agree on.
type Tuning = [(&'static str, &'static str)];

/// The lease outlasts an election in etcd. The metrics would be served on every address.
const TUNING: &Tuning = &[
    ("vip_leaseduration", "15"),
    ("vip_renewdeadline", "10"),
    ("vip_retryperiod", "2"),
    ("prometheus_server", "127.0.0.1:2112"),
];
/// A pod that runs with these is not restarted for the others: it gets them with an upgrade.
const SHORT_LEASE: &Tuning =
    &[("vip_leaseduration", "5"), ("vip_renewdeadline", "3"), ("vip_retryperiod", "1")];

/// New addresses are known only once their machines exist, but the plan must show who learns them.
pub fn announce(ctx: &PlanContext, plan: &mut PlanBuilder) {
    let comes_or_goes = |node: &PlannedNode| match node.action {
        _ if !node.selected || !node.is_control_plane() => false,
        NodeAction::Keep if node.outdated.is_some() => true,
        NodeAction::Keep => {
            node.host.is_some() && ctx.datastore_state(node) == DatastoreState::Empty
        }
        NodeAction::Remove => node.host.is_some() || ctx.is_abandoned(node),
        NodeAction::Create | NodeAction::Replace => true,
    };
    if ctx.has_data && ctx.control_planes().any(comes_or_goes) {
        for node in Node::all(ctx).filter(|node| !comes_or_goes(node)) {
            let reason = "it learns which control planes there are, which restarts its kube-proxy";
            plan.foresee(Verb::Restart, node.name(), reason);
        }
    }
}

pub fn ensure(setup: &mut Setup, ctx: &PlanContext, node: Node) -> Result<()> {
    if ctx.cluster.adopted.is_some() {
        super::adopted::fit(setup, ctx);
        return Ok(());
    }
    if api_name::ensure(setup, ctx, &node) && node.host.has_kubernetes() {
        // It has a copy of the hosts file, which the kubelet rewrites when it restarts.
        setup.script.text(ASIDE).text("end_static_pods kube-proxy");
        if ctx.cluster.network.plugin == Plugin::Flannel {
            setup.script.text(RESTART_FLANNEL);
        }
        setup.restarts = true;
    }
    if api_name::is_balanced(ctx) && !node.is_control_plane() {
        let container = json!({
            "image": image(ctx, node, Image::Balancer),
            "command": ["haproxy", "-db", "-f", BALANCER.config],
            "securityContext": {"runAsUser": 65534, "capabilities": {"drop": ["ALL"]}},
        });
        BALANCER.ensure(setup, container, Some(&haproxy(&api_name::servers(ctx))));
    } else {
        BALANCER.remove(setup);
    }

    let change = virtual_ip(ctx, node, TUNING)?;
    if change.script.is_empty() || virtual_ip(ctx, node, SHORT_LEASE)?.script.is_empty() {
        return Ok(());
    }
    setup.reasons.extend(change.reasons);
    if node.host.digests.contains_key(&VIRTUAL_IP.manifest()) {
        setup.script.append(&then_drop_virtual_ip(&change.script));
    } else {
        setup.script.append(&change.script);
    }
    Ok(())
}

/// Runs a script, and takes the virtual IP off the node if no pod is left there to hold it.
pub fn then_drop_virtual_ip(change: &Script) -> Script {
    let mut script = Script::of(FUNCTIONS);
    script.text("former=$(virtual_ip)").append(change);
    let drop = r#"if [ ! -e "$manifests/hullwright-virtual-ip.yaml" ] || [ "$(virtual_ip)" != "$former" ]; then
  drop_virtual_ip "$former"
fi"#;
    script.text(drop).clone()
}

/// `kubeadm upgrade` has renewed the certificate that kube-vip runs with.
pub fn after_upgrade(ctx: &PlanContext, node: Node) -> Script {
    let mut script = Script::new();
    if node.is_control_plane() && ctx.cluster.api.virtual_ip.is_some() {
        script.text(FUNCTIONS).text("restart_kube_vip");
        // An address that does not fit has been refused as the host was prepared.
        if let Ok(tuned) = virtual_ip(ctx, node, TUNING) {
            script.append(&tuned.script);
        }
    }
    script
}

fn image(ctx: &PlanContext, node: Node, image: Image) -> String {
    software::reference(ctx.cluster, upgrade::version_held(ctx, node), image)
}

/// What it takes for the node to have the pod that it should, or none.
fn virtual_ip<'a>(ctx: &PlanContext, node: Node<'a>, tuning: &Tuning) -> Result<Setup<'a>> {
    let mut setup = Setup::new(node.host);
    let Some(ip) = ctx.cluster.api.virtual_ip.filter(|_| node.is_control_plane()) else {
        VIRTUAL_IP.remove(&mut setup);
        setup.withdraw(RELOADED);
        return Ok(setup);
    };
    let (interface, image) = (interface_for(ctx, node, ip)?, image(ctx, node, Image::VirtualIp));
    let mut container = json!({
        "image": image,
        "securityContext": {"capabilities": {"add": ["NET_ADMIN", "NET_RAW"]}},
    });
    if image.contains("keepalived") {
        let command = ["keepalived", "--dont-fork", "--log-console", "--vrrp", "--use-file"];
        let config = keepalived(interface, ip, node.machine.address, &api_name::servers(ctx));
        if step_aside::is_seamless(ctx.cluster) {
            container["command"] = chain!(command, [RELOADED]).collect();
            // New peers are read in place, or the address would be away while every holder restarts.
            if setup.file(RELOADED, &config) && node.host.digests.contains_key(RELOADED) {
                setup.script.text(FUNCTIONS).text("signal_static_pod SIGHUP hullwright-virtual-ip");
            }
            let folder = RELOADED.rsplit_once('/').unwrap_or_default().0;
            VIRTUAL_IP.write(&mut setup, container, (folder, "Directory"), &ip.to_string());
            setup.withdraw(VIRTUAL_IP.config);
        } else {
            container["command"] = chain!(command, [VIRTUAL_IP.config]).collect();
            VIRTUAL_IP.ensure(&mut setup, container, Some(&config));
            setup.withdraw(RELOADED);
        }
    } else {
        container["args"] = json!(["manager"]);
        container["env"] = kube_vip(interface, ip, node.name(), tuning);
        VIRTUAL_IP.ensure(&mut setup, container, None);
    }
    Ok(setup)
}

/// Neighbours learn of the address by ARP, so it must be on a link of the node's.
fn interface_for<'a>(ctx: &PlanContext, node: Node<'a>, ip: Ipv4Addr) -> Result<&'a str> {
    let reject = |why: String| {
        let hint = "choose a free address on a subnet that all control planes are on, or use `api.endpoint`";
        Error::rejected(format!("api.virtualIp {ip} {why}")).hint(hint)
    };
    if let Some(owner) = ctx.observed.inventory.machines.iter().find(|it| it.address == ip) {
        return Err(reject(format!("is the address of {}", owner.name)));
    }
    let (ip, addresses) = (IpAddr::from(ip), node.host.node.addresses().unwrap_or_default());
    let beside = addresses.iter().find(|own| {
        own.ip != ip && IpNet::new(own.ip, own.prefix_length).is_ok_and(|link| link.contains(&ip))
    });
    Ok(&beside.ok_or_else(|| reject(format!("is on no subnet of {}", node.name())))?.interface)
}

/// It passes TLS through. `verify none` is for its health checks alone, which send no secret.
fn haproxy(servers: &Servers) -> String {
    let line = |(name, address): &(&str, _)| format!("  server {name} {address}:{API_PORT}\n");
    let servers: String = servers.iter().map(line).collect();
    format!(
        "\
global
  maxconn 2000
  nbthread 1

listen api
  bind 127.0.0.1:{API_PORT}
  mode tcp
  balance leastconn
  retries 3
  option redispatch 1
  timeout connect 2s
  timeout check 5s
  timeout client 4h
  timeout server 4h
  option httpchk GET /readyz
  http-check expect status 200,401
  default-server check check-ssl verify none inter 3s fastinter 1s downinter 1s fall 3 rise 1 on-marked-down shutdown-sessions
{servers}"
    )
}

/// Unicast, as many networks drop multicast. With `nopreempt` the address moves only when it must.
fn keepalived(interface: &str, ip: Ipv4Addr, own: Ipv4Addr, servers: &Servers) -> String {
    let others = servers.iter().map(|(_, address)| address).filter(|address| **address != own);
    let peers: String = others.map(|address| format!("    {address}\n")).collect();
    let unicast = format!("  unicast_src_ip {own}\n  unicast_peer {{\n{peers}  }}\n");
    let unicast = if peers.is_empty() { "" } else { &unicast };
    let router = ip.octets()[3].max(1);
    format!(
        "\
global_defs {{
  vrrp_version 3
  script_user root
  enable_script_security
}}
vrrp_script api {{
  script \"/usr/local/bin/curl --silent --fail --insecure --max-time 3 --output /dev/null https://127.0.0.1:{API_PORT}/readyz\"
  interval 1
  timeout 4
  fall 3
  init_fail
}}
vrrp_instance api {{
  interface {interface}
  virtual_router_id {router}
  nopreempt
{unicast}  virtual_ipaddress {{
    {ip}/32
  }}
  track_script {{
    api
  }}
}}
"
    )
}

fn kube_vip(interface: &str, ip: Ipv4Addr, node: &str, tuning: &Tuning) -> Value {
    let settings = [
        ("address", ip.to_string()),
        ("port", API_PORT.to_string()),
        ("vip_interface", interface.into()),
        ("vip_nodename", node.into()),
        ("vip_subnet", "32".into()),
        ("vip_arp", "true".into()),
        ("cp_enable", "true".into()),
        ("cp_namespace", "kube-system".into()),
        ("vip_leaderelection", "true".into()),
    ];
    let tuning = tuning.iter().map(|(name, value)| (*name, value.to_string()));
    chain!(settings, tuning).map(|(name, value)| json!({"name": name, "value": value})).collect()
}

impl StaticPod {
    fn manifest(&self) -> String {
        format!("/etc/kubernetes/manifests/{}.yaml", self.name)
    }

    /// With no `config` of its own, the pod reads the administrator's kubeconfig, as kube-vip does.
    fn ensure(&self, setup: &mut Setup, container: Value, config: Option<&str>) {
        let path = config.map_or(ADMIN, |_| self.config);
        if let Some(config) = config {
            setup.file(path, config);
        }
        self.write(setup, container, (path, "File"), config.unwrap_or_default());
    }

    /// It mounts a path of some kind, and restarts when `version` changes.
    fn write(
        &self,
        setup: &mut Setup,
        mut container: Value,
        (path, kind): (&str, &str),
        version: &str,
    ) {
        container["name"] = "main".into();
        container["imagePullPolicy"] = "IfNotPresent".into();
        container["resources"] = json!({"requests": {"cpu": "10m", "memory": "32Mi"}});
        container["volumeMounts"] =
            json!([{"name": "config", "mountPath": path, "readOnly": true}]);
        // The kubelet restarts a pod whose manifest has changed.
        let digest = sha256(version);
        let mut pod = json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": self.name, "namespace": "kube-system", "annotations": {"hullwright/config": digest}},
            "spec": {
                "hostNetwork": true,
                "priorityClassName": "system-node-critical",
                "priority": 2_000_001_000,
                "terminationGracePeriodSeconds": 3,
                "containers": [container],
                "volumes": [{"name": "config", "hostPath": {"path": path, "type": kind}}],
            },
        });
        if path == ADMIN {
            pod["spec"]["hostAliases"] = json!([{"ip": "127.0.0.1", "hostnames": ["kubernetes"]}]);
        }
        setup.file(&self.manifest(), &format!("{pod:#}\n"));
    }

    fn remove(&self, setup: &mut Setup) {
        setup.withdraw(&self.manifest());
        setup.withdraw(self.config);
    }
}
