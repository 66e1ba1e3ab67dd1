//! A cloud's firewalls, public addresses and balancers, as nftables rules for the one router that
//! every packet passes.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::{Balancer, Machine, Rule, World};

pub const PUBLIC_RANGE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(198, 18, 0, 0), 15);
/// Where the user's connections come from.
pub const USER_ADDRESS: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);
/// Where the balancers' health checks come from.
pub const PROBE_ADDRESS: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 2);
/// What a machine with a way out reaches beyond the cloud: the lab's own servers, such as mirrors.
const OUTSIDE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(192, 0, 2, 0), 24);
/// Where machines find the cloud's API and its metadata service.
pub const INSIDE_ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 2);

#[derive(Default)]
struct Chains {
    /// A public address that is not among these drops its open connections too.
    mapped: Vec<Ipv4Addr>,
    destinations: Vec<String>,
    firewall: Vec<String>,
    sources: Vec<String>,
}

/// The listeners in `world` hold only their healthy targets.
pub fn render(world: &World) -> String {
    let mut chains = Chains { mapped: vec![USER_ADDRESS], ..Chains::default() };
    for machine in world.machines.iter().filter(|machine| machine.running) {
        chains.within_network(machine);
        chains.through_public_address(world, machine);
    }
    for balancer in &world.balancers {
        chains.through_balancer(world, balancer);
    }
    let network = world.network().unwrap_or(PUBLIC_RANGE);
    let mapped = list(&chains.mapped);
    let with_exit = list(&Vec::from_iter(outsiders(world).into_iter().map(|(own, _)| own)));
    let [destinations, firewall, sources] =
        [chains.destinations, chains.firewall, chains.sources].map(|lines| lines.join("\n"));
    format!(
        "flush ruleset
        table bridge cloud {{
            # A cloud has no shared link, so neighbours too must go through the router.
            chain forward {{ type filter hook forward priority filter; policy drop; }}
        }}
        table ip cloud {{
            chain destinations {{\n{destinations}\n}}
            chain firewall {{
                ct original ip daddr {PUBLIC_RANGE} ct original ip daddr != {mapped} drop
                ct state established,related accept
                {firewall}
                drop
            }}
            chain no_internet {{
                type filter hook prerouting priority filter
                ip daddr {network} accept
                ip daddr {PUBLIC_RANGE} accept
                ip saddr {with_exit} ip daddr {OUTSIDE} accept
                iifname lo accept
                meta l4proto tcp reject with tcp reset
                reject
            }}
            chain nodes_dial {{ type nat hook prerouting priority -100; jump destinations; }}
            chain user_dials {{ type nat hook output priority -100; jump destinations; }}
            chain from_nodes {{ type filter hook forward priority filter; jump firewall; }}
            chain from_user {{
                type filter hook output priority filter
                oifname lo accept
                ct original ip saddr {PROBE_ADDRESS} accept
                ct state new ct status & dnat == 0 drop
                jump firewall
            }}
            chain sources {{
                type nat hook postrouting priority srcnat
                {sources}
            }}
        }}\n"
    )
}

impl Chains {
    fn within_network(&mut self, machine: &Machine) {
        for rule in &machine.rules {
            let (to, from) = (machine.private_address, list(&rule.sources));
            self.firewall
                .push(format!("ct original ip daddr {to} ip saddr {from} {}", verdict(rule)));
        }
    }

    fn through_public_address(&mut self, world: &World, machine: &Machine) {
        let Some(public) = machine.entrance() else { return };
        self.mapped.push(public);
        self.destinations.push(format!("ip daddr {public} dnat to {}", machine.private_address));
        for (sender, seen) in outsiders(world) {
            let path = format!("ip saddr {sender} ct original ip daddr {public}");
            let rules = machine.rules.iter().filter(|rule| rule.is_for(seen));
            self.firewall.extend(rules.map(|rule| format!("{path} {}", verdict(rule))));
            self.sources.push(format!("{path} snat to {seen}"));
        }
    }

    fn through_balancer(&mut self, world: &World, balancer: &Balancer) {
        let address = balancer.address;
        let senders = match PUBLIC_RANGE.contains(&address) {
            true if balancer.gateway_route => outsiders(world),
            true => return,
            false => {
                world.machines.iter().map(|it| (it.private_address, it.private_address)).collect()
            }
        };
        self.mapped.push(address);
        for listener in balancer.listeners.iter().filter(|it| !it.targets.is_empty()) {
            let (port, target_port, count) =
                (listener.port, listener.target_port, listener.targets.len());
            let turns = listener.targets.iter().enumerate().map(|(n, to)| format!("{n}: {to}"));
            self.destinations.push(format!(
                "ip daddr {address} tcp dport {port} dnat to numgen inc mod {count} map {} : {target_port}",
                list(&Vec::from_iter(turns))
            ));
            for &(sender, seen) in &senders {
                if balancer.rules.as_ref().is_some_and(|rules| !Rule::admit_tcp(rules, seen, port))
                {
                    continue;
                }
                let seen = balancer.source_address.unwrap_or(seen);
                let path = format!(
                    "ip saddr {sender} meta l4proto tcp ct original ip daddr {address} ct original proto-dst {port}"
                );
                let admitting = world
                    .machines
                    .iter()
                    .filter(|it| Rule::admit_tcp(&it.rules, seen, target_port));
                self.firewall.extend(
                    admitting.map(|it| format!("{path} ip daddr {} accept", it.private_address)),
                );
                self.sources.push(format!("{path} snat to {seen}"));
            }
        }
    }
}

/// Who can dial a public address: each one's own address, and the one that it is seen at.
fn outsiders(world: &World) -> Vec<(Ipv4Addr, Ipv4Addr)> {
    let machines = world.machines.iter().filter_map(|it| Some((it.private_address, it.exit()?)));
    machines.chain([(USER_ADDRESS, USER_ADDRESS)]).collect()
}

fn verdict(rule: &Rule) -> String {
    let traffic = match (&*rule.protocol, rule.ports) {
        ("any", None) => String::new(),
        ("any", Some((first, last))) => {
            format!("meta l4proto {{ tcp, udp }} th dport {first}-{last}")
        }
        ("tcp" | "udp", Some((first, last))) => format!("{} dport {first}-{last}", rule.protocol),
        (protocol, _) => format!("meta l4proto {protocol}"),
    };
    format!("{traffic} {}", if rule.allow { "accept" } else { "drop" })
}

fn list(items: &[impl ToString]) -> String {
    format!("{{ {} }}", items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}
