//! Gives each Service of type LoadBalancer an address of its own on the host's loopback, all of
//! whose 127.0.0.0/8 is there with no route or interface to add.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use hullwright_host::Host;
use hullwright_model::document::items;
use hullwright_model::{Context, Error, Port, Power, Protocol, Result, Role, Script, ServicePort};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::cluster::Cluster;
use super::relay::{HostNetwork, Relay, To};
use super::{files, log_in, machines};

/// Also how long a control plane that lost its power goes unnoticed.
const WATCH: Duration = Duration::from_secs(20);
const ANSWER_DEADLINE: Duration = Duration::from_secs(30);
const RETRY_AFTER: Duration = Duration::from_secs(2);

struct Balancers<'a> {
    cluster: &'a Cluster,
    host: &'a HostNetwork,
    api_port: u16,
    /// By the Service's name and the port that it asks for.
    relays: BTreeMap<(String, Port), Relay>,
}

#[derive(Debug, PartialEq)]
struct Balancer {
    namespace: String,
    name: String,
    address: Ipv4Addr,
    /// Whether the Service's status has that address.
    is_told: bool,
    ports: Vec<Port>,
}

/// Never returns. What is forwarded stays so while the API is away.
pub async fn run(cluster: &Cluster, host: &HostNetwork, api_port: u16) {
    let mut balancers = Balancers { cluster, host, api_port, relays: BTreeMap::new() };
    loop {
        for it in machines::list(cluster).unwrap_or_default() {
            if it.role == Role::ControlPlane
                && it.power == Power::On
                && let Ok(control_plane) = log_in(cluster, &it).await
            {
                let _ = balancers.follow(&control_plane).await;
            }
        }
        sleep(RETRY_AFTER).await;
    }
}

/// What the forwarder last published.
pub fn forwarded(cluster: &Cluster) -> Result<Vec<ServicePort>> {
    let text = files::read(&cluster.services())?;
    Ok(text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default())
}

impl Balancers<'_> {
    async fn follow(&mut self, control_plane: &dyn Host) -> Result<()> {
        let mut version = String::new();
        loop {
            let mut script = as_administrator();
            script.set("version", &version).set("seconds", &WATCH.as_secs().to_string());
            let list = ask(control_plane, script.text(include_str!("services.sh"))).await?;
            let list: Value = serde_json::from_str(&list).context("cannot read the Services")?;
            version = list["metadata"]["resourceVersion"].as_str().unwrap_or_default().into();
            let wanted = assign(items(&list["items"]), self.api_port);
            self.forward(&wanted).await?;
            for Balancer { namespace, name, address, .. } in wanted.iter().filter(|it| !it.is_told)
            {
                // With `Proxy`, kube-proxy leaves the address alone.
                let ingress = json!([{"ip": address, "ipMode": "Proxy"}]);
                let patch = json!({"status": {"loadBalancer": {"ingress": ingress}}}).to_string();
                let words = ["kubectl", "patch", "service", "--subresource=status", "--type=merge"];
                let words = words.into_iter().chain(["-n", namespace, "-p", &patch, "--", name]);
                ask(control_plane, as_administrator().run(words)).await?;
            }
            sleep(Duration::from_millis(200)).await;
        }
    }

    async fn forward(&mut self, wanted: &[Balancer]) -> Result<()> {
        let wanted = Vec::from_iter(wanted.iter().flat_map(|it| {
            it.ports.iter().map(|port| (format!("{}/{}", it.namespace, it.name), *port))
        }));
        self.relays.retain(|key, _| wanted.contains(key));
        // Lets those that were dropped close their sockets.
        sleep(Duration::from_millis(1)).await;
        for key @ (_, port) in &wanted {
            // A program of the host's that listens on every address has the port on ours too.
            let on = |host_port| {
                self.host.relay(self.cluster, Port { host_port, ..*port }, To::AnyMachine)
            };
            if !self.relays.contains_key(key)
                && let Ok(relay) = on(port.host_port).or_else(|_| on(0))
            {
                self.relays.insert(key.clone(), relay);
            }
        }
        let open = Vec::from_iter(self.relays.iter().map(|((service, asked), relay)| {
            ServicePort { service: service.clone(), port: asked.host_port, via: relay.port }
        }));
        if open == forwarded(self.cluster)? {
            return Ok(());
        }
        files::write(&self.cluster.services(), &json!(open).to_string())
    }
}

fn as_administrator() -> Script {
    Script::new().text("export KUBECONFIG=/etc/kubernetes/admin.conf").clone()
}

async fn ask(host: &dyn Host, script: &Script) -> Result<String> {
    let answer = host.run_within(&script.render(), ANSWER_DEADLINE).await;
    answer.ok_or_else(|| Error::failed("no answer"))??.printed()
}

/// No two clusters have the same port for the API, so it gives each a /24 of its own. A Service
/// keeps its address. One that has a class, or another's address, is left to that other.
fn assign(services: &[Value], api_port: u16) -> Vec<Balancer> {
    let [high, low] = api_port.to_be_bytes();
    let range = || (1..255).map(|last| Ipv4Addr::new(127, high, low, last));
    let ingress = |service: &Value| service["status"]["loadBalancer"]["ingress"][0].clone();
    let held = |service: &Value| ingress(service)["ip"].as_str()?.parse::<Ipv4Addr>().ok();
    let ours = services.iter().filter(|it| {
        it["spec"]["loadBalancerClass"].is_null()
            && (ingress(it).is_null() || held(it).is_some_and(|address| address.is_loopback()))
    });
    let taken = Vec::from_iter(services.iter().filter_map(held));
    let mut free = range().filter(|address| !taken.contains(address));
    let balancer = |service: &Value| {
        let kept = held(service).filter(|address| range().any(|it| it == *address));
        let address = kept.or_else(|| free.next())?;
        let port = |port: &Value| {
            let number = |key: &str| u16::try_from(port[key].as_u64()?).ok();
            let protocol = match port["protocol"].as_str()? {
                "TCP" => Protocol::Tcp,
                "UDP" => Protocol::Udp,
                _ => return None,
            };
            Some(Port {
                address,
                host_port: number("port")?,
                node_port: number("nodePort")?,
                protocol,
            })
        };
        let text = |key: &str| service["metadata"][key].as_str().map(String::from);
        let ports = Vec::from_iter(items(&service["spec"]["ports"]).iter().filter_map(port));
        let (namespace, name, is_told) = (text("namespace")?, text("name")?, kept.is_some());
        (!ports.is_empty()).then_some(Balancer { namespace, name, address, is_told, ports })
    };
    ours.filter_map(balancer).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_service_keeps_its_address_and_those_of_others_are_left_alone() {
        let service = |name: &str, ingress: Value| {
            json!({
                "metadata": {"namespace": "shop", "name": name},
                "spec": {"ports": [{"protocol": "TCP", "port": 80, "nodePort": 30080}]},
                "status": {"loadBalancer": {"ingress": [ingress]}},
            })
        };
        let (mut classed, mut portless) =
            (service("classed", json!(null)), service("none", json!(null)));
        classed["spec"]["loadBalancerClass"] = "example.com/other".into();
        portless["spec"]["ports"][0]["nodePort"].take();
        let services = [
            service("new", json!(null)),
            service("old", json!({"ip": "127.78.32.1"})),
            service("restored", json!({"ip": "127.90.1.1"})),
            service("metal", json!({"ip": "172.29.64.200"})),
            service("named", json!({"hostname": "shop.example"})),
            classed,
            portless,
        ];
        let told = |it: &Balancer| format!("{} {} {}", it.name, it.ports[0], it.is_told);
        assert_eq!(
            Vec::from_iter(assign(&services, 20_000).iter().map(told)),
            [
                "new 127.78.32.2:80/tcp to the nodes' port 30080 false",
                "old 127.78.32.1:80/tcp to the nodes' port 30080 true",
                "restored 127.78.32.3:80/tcp to the nodes' port 30080 false",
            ]
        );
    }
}
