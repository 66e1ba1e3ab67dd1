//! Hosts on which someone has installed OpenShift 3.11, and the Azure that they stand in.
//!
//! The stand-in itself is in `crates/lab/nodes/origin`.

use std::fs;
use std::net::Ipv4Addr;
use std::ops::Deref;
use std::process::{Child, Stdio};

use hullwright_model::Script;
use serde_json::{Value, json};

use crate::cloud::{Account, python_program};
use crate::{Hosts, Lab, StandIn};

const STAND_IN: StandIn = StandIn { commands: &[("usr/sbin/lay-out-origin", "origin.install")] };
const GROUP: &str = "openshift";

/// A master, an infra node and a compute node, with no cloud provider yet. Each has a machine of
/// its own name in Azure, with a managed premium disk.
pub struct OpenShift {
    relay: Child,
    pub azure: Account,
    hosts: Hosts,
}

impl Deref for OpenShift {
    type Target = Hosts;

    fn deref(&self) -> &Hosts {
        &self.hosts
    }
}

impl OpenShift {
    pub const MASTER: &str = "ocp-master";
    pub const INFRA: &str = "ocp-infra";
    pub const COMPUTE: &str = "ocp-node";
    pub const NODES: [&str; 3] = [Self::MASTER, Self::INFRA, Self::COMPUTE];

    pub fn new(lab: Lab) -> Self {
        let mut hosts = Hosts::bare(lab.with_stand_in(STAND_IN), &Self::NODES);
        let azure = std::thread::scope(|scope| {
            scope.spawn(|| install(&hosts));
            Account::start("azure", &[], hosts.inside(python_program("python"))).grown()
        });
        hosts.0.env = azure.env.clone();
        let relay = relay(&hosts, &azure);
        let cluster = Self { relay, azure, hosts };
        cluster.add_machines();
        cluster
    }

    /// The `cloudIntegration` that fits. Its secret is in the environment of every program.
    pub fn cloud_integration(&self) -> Value {
        let env = &self.azure.env;
        json!({"azure": {
            "tenantId": env["AZURE_TENANT_ID"],
            "subscriptionId": env["AZURE_SUBSCRIPTION_ID"],
            "clientId": env["AZURE_CLIENT_ID"],
            "clientSecret": {"fromEnv": "AZURE_CLIENT_SECRET"},
            "resourceGroup": GROUP,
            "location": self.azure.region,
            "endpoint": self.azure.endpoint,
        }})
    }

    /// Stock kubectl on the master, with the installer's login.
    pub fn oc(&self, line: &str) -> Result<String, String> {
        let login = "--kubeconfig /etc/origin/master/admin.kubeconfig --request-timeout 10s";
        self.try_on(
            Self::MASTER,
            &format!("set -- /stand-in/kits/*/bin/kubectl; $1 {login} {line}"),
        )
    }

    /// In Azure, the machine of a node goes by another name from now on.
    pub fn rename_machine(&self, node: &str, old: &str, new: &str) {
        self.azure.seed(json!({"what": "removal", "id": id("Compute/virtualMachines", old)}));
        self.add_machine(node, new);
    }

    fn add_machines(&self) {
        // The installer asks for a service principal that is a Contributor.
        self.azure.seed(json!({"what": "roles", "actions": ["*"]}));
        self.put(&format!("/resourceGroups/{GROUP}"), &json!({}));
        // Wider than the hosts' subnet, as Azure keeps the first addresses for itself.
        let range = format!("{}/16", Ipv4Addr::from_bits(self.gateway().to_bits() & !0xffff));
        let subnets = json!([{"name": "nodes", "properties": {"addressPrefix": range}}]);
        let layout = json!({"addressSpace": {"addressPrefixes": [range]}, "subnets": subnets});
        let network = self.put(&id("Network/virtualNetworks", GROUP), &layout);
        for node in Self::NODES {
            let place = json!({"name": "main", "properties": {
                "subnet": {"id": format!("{network}/subnets/nodes")},
                "privateIPAllocationMethod": "Static",
                "privateIPAddress": self.address(node),
            }});
            self.put(&id("Network/networkInterfaces", node), &json!({"ipConfigurations": [place]}));
            self.add_machine(node, node);
        }
    }

    fn add_machine(&self, node: &str, name: &str) {
        let interface = json!({"what": "read", "id": id("Network/networkInterfaces", node)});
        // The stand-in for Azure knows no image of RHEL.
        let image = json!({
            "publisher": "Canonical", "offer": "ubuntu-24_04-lts", "sku": "server", "version": "latest",
        });
        let managed = json!({"storageAccountType": "Premium_LRS"});
        let disk = json!({"createOption": "FromImage", "managedDisk": managed});
        let machine = json!({
            "hardwareProfile": {"vmSize": "Standard_D2s_v5"},
            "storageProfile": {"imageReference": image, "osDisk": disk},
            "osProfile": {"computerName": node, "adminUsername": "ops", "adminPassword": "unused"},
            "networkProfile": {"networkInterfaces": [{"id": self.azure.seed(interface)["id"]}]},
        });
        self.put(&id("Compute/virtualMachines", name), &machine);
    }

    /// Gives the resource's whole id.
    fn put(&self, id: &str, properties: &Value) -> String {
        let order = json!({"what": "resource", "id": id, "body": {"properties": properties}});
        self.azure.seed(order)["id"].as_str().expect("an id").into()
    }
}

impl Drop for OpenShift {
    fn drop(&mut self) {
        // Waiting closes its input first, which is what ends it.
        let _ = self.relay.wait();
    }
}

fn id(kind: &str, name: &str) -> String {
    format!("/resourceGroups/{GROUP}/providers/Microsoft.{kind}/{name}")
}

fn install(hosts: &Hosts) {
    let master = OpenShift::MASTER;
    // Azure's DNS knows every machine of a network.
    let names = OpenShift::NODES.map(|name| format!("{} {name}\n", hosts.address(name))).concat();
    hosts.on(master, "lay-out-origin master");
    std::thread::scope(|scope| {
        for (node, group) in OpenShift::NODES.into_iter().zip(["master", "infra", "compute"]) {
            let mut script = Script::new();
            let login = match group {
                "master" => hosts.on(master, "cat /etc/origin/master/admin.kubeconfig"),
                _ => hosts.on(master, &format!("lay-out-origin admit {node}")),
            };
            script.set("names", &names).set("login", &login).set("group", group).text(
                r#"printf %s "$names" | grep -v " $(uname -n)$" >>/etc/hosts
                echo "$login" | lay-out-origin node "$group""#,
            );
            scope.spawn(move || hosts.on(node, script.body()));
        }
    });
    hosts.on(master, &format!("lay-out-origin finish {}", OpenShift::NODES.len()));
}

/// Brings the stand-in for Azure, which listens on loopback, within the nodes' reach.
fn relay(hosts: &Hosts, azure: &Account) -> Child {
    let port = azure.endpoint.rsplit(':').next().expect("a port");
    let authorities = fs::read_to_string(&azure.env["SSL_CERT_FILE"]).expect("the authorities");
    let own = authorities.split_inclusive("-----END CERTIFICATE-----\n").next();
    let way = json!({
        "endpoint": azure.endpoint, "address": hosts.gateway(), "port": port, "authority": own,
    });
    let mut script = Script::new();
    script.set("way", &way.to_string()).text(r#"printf %s "$way" >/stand-in/origin/azure.json"#);
    for node in OpenShift::NODES {
        hosts.on(node, script.body());
    }
    let mut python = hosts.inside(python_program("python"));
    python.args(["-B", "-m", "origin.relay", &hosts.gateway().to_string(), port]);
    python.env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/nodes"));
    python.stdin(Stdio::piped()).spawn().expect("the Python that scripts/test installs")
}
