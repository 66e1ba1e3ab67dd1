//! The request that creates each resource.

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_model::cloud::{AZURE_SUBNET, Placement};
use serde_json::{Value, json};

use super::model::{self, API, Front, Image, Interface, Machine, Spec};
use super::{Azure, seal};
use crate::cloud::{Key, Link, Wanted, tags};

impl Azure {
    fn reference(&self, key: &Key) -> Value {
        json!({"id": self.id(key)})
    }

    fn subnet(&self, subnet: &Link) -> Value {
        match subnet {
            Link::Own(network) => {
                json!({"id": format!("{}/subnets/{AZURE_SUBNET}", self.id(network))})
            }
            Link::Borrowed(id) => json!({"id": id}),
        }
    }

    pub(super) fn pool_id(&self, balancer: &Key) -> String {
        format!("{}/backendAddressPools/{API}", self.id(balancer))
    }

    pub(super) fn body(&self, wanted: &Wanted<Spec>) -> Value {
        let standard = |properties| json!({"sku": {"name": "Standard"}, "properties": properties});
        let plain = |properties| json!({"properties": properties});
        let mut body = match &wanted.spec {
            Spec::Firewall { rules, members } => {
                let rules: Vec<_> = rules.iter().map(|rule| rule.body(&self.id(members))).collect();
                plain(json!({"securityRules": rules}))
            }
            Spec::Address => standard(json!({"publicIPAllocationMethod": "Static"})),
            Spec::Gateway { address } => {
                standard(json!({"publicIpAddresses": [self.reference(address)]}))
            }
            Spec::Network { range, gateway } => {
                let mut subnet = json!({"addressPrefix": range, "defaultOutboundAccess": false});
                if let Some(gateway) = gateway {
                    subnet["natGateway"] = self.reference(gateway);
                }
                plain(json!({
                    "addressSpace": {"addressPrefixes": [range]},
                    "subnets": [{"name": AZURE_SUBNET, "properties": subnet}],
                }))
            }
            Spec::Balancer { front, port } => standard(self.balancing(&wanted.key, front, *port)),
            Spec::Interface(interface) => plain(self.wiring(interface)),
            Spec::Machine(machine) => self.virtual_machine(machine),
            _ => json!({}),
        };
        body["location"] = json!(self.location);
        body["tags"] = json!(wanted.tags);
        body["tags"][tags::SEAL] = seal(&self.id(&wanted.key)).into();
        body
    }

    fn balancing(&self, key: &Key, front: &Front, port: u16) -> Value {
        let part = |list: &str| json!({"id": format!("{}/{list}/{API}", self.id(key))});
        let only = |properties: Value| json!([{"name": API, "properties": properties}]);
        let front = match front {
            Front::Public(address) => json!({"publicIPAddress": self.reference(address)}),
            Front::Private(subnet) => json!({"subnet": self.subnet(subnet)}),
        };
        json!({
            "frontendIPConfigurations": only(front),
            "backendAddressPools": [{"name": API}],
            "probes": only(json!({"protocol": "Tcp", "port": port, "intervalInSeconds": model::PROBE_SECONDS})),
            "loadBalancingRules": only(json!({
                "protocol": "Tcp",
                "frontendPort": port,
                "backendPort": port,
                "frontendIPConfiguration": part("frontendIPConfigurations"),
                "backendAddressPool": part("backendAddressPools"),
                "probe": part("probes"),
                "idleTimeoutInMinutes": model::IDLE_MINUTES,
                "enableTcpReset": true,
                "disableOutboundSnat": true,
            })),
        })
    }

    fn virtual_machine(&self, it: &Machine) -> Value {
        let properties = hardware(&it.placement, &self.id(&it.interface), &it.disk.name);
        let mut body = json!({"properties": properties});
        if let Some(zone) = &it.placement.zone {
            body["zones"] = json!([zone]);
        }
        if it.has_identity {
            let held = json!({self.id(&it.identity): {}});
            body["identity"] = json!({"type": "UserAssigned", "userAssignedIdentities": held});
        }
        body
    }

    /// A dynamic address stays for as long as its interface does.
    fn wiring(&self, interface: &Interface) -> Value {
        let mut configuration = json!({
            "subnet": self.subnet(&interface.subnet),
            "privateIPAllocationMethod": "Dynamic",
            "applicationSecurityGroups": [self.reference(&interface.members)],
        });
        if let Some(address) = &interface.address {
            configuration["publicIPAddress"] = self.reference(address);
        }
        if let Some(key) = &interface.balancer {
            configuration["loadBalancerBackendAddressPools"] = json!([{"id": self.pool_id(key)}]);
        }
        json!({
            "networkSecurityGroup": self.reference(&interface.firewall),
            "enableIPForwarding": interface.forwards,
            "ipConfigurations": [{"name": "primary", "properties": configuration}],
        })
    }
}

fn hardware(placement: &Placement, interface: &str, disk: &str) -> Value {
    let Placement { node, shape, user, .. } = placement;
    let image = match model::image(shape) {
        Image::Platform([publisher, offer, sku, version]) => {
            json!({"publisher": publisher, "offer": offer, "sku": sku, "version": version})
        }
        Image::Resource(id) => json!({"id": id}),
    };
    let path = format!("/home/{user}/.ssh/authorized_keys");
    let keys = model::login_keys(&placement.keys).map(|key| json!({"path": path, "keyData": key}));
    let mut properties = json!({
        "hardwareProfile": {"vmSize": shape.machine_type},
        "storageProfile": {
            "imageReference": image,
            // Azure encrypts every managed disk.
            "osDisk": {
                "name": disk,
                "createOption": "FromImage",
                "deleteOption": "Delete",
                "caching": "ReadWrite",
                "diskSizeGB": shape.disk_gib,
                "managedDisk": {"storageAccountType": shape.disk_type},
            },
        },
        "osProfile": {
            "computerName": node.name,
            "adminUsername": user,
            "customData": BASE64_STANDARD.encode(placement.user_data()),
            "linuxConfiguration": {
                "disablePasswordAuthentication": true,
                "ssh": {"publicKeys": Vec::from_iter(keys)},
            },
        },
        "networkProfile": {"networkInterfaces": [{"id": interface}]},
        // Keeps the console's output, which has the host keys.
        "diagnosticsProfile": {"bootDiagnostics": {"enabled": true}},
    });
    if shape.spot {
        properties["priority"] = "Spot".into();
        properties["evictionPolicy"] = "Deallocate".into();
        // Never evicted for its price.
        properties["billingProfile"] = json!({"maxPrice": -1});
    }
    properties
}
