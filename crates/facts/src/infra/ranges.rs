//! Address ranges, known by the flag or key that stands before them.

use std::net::IpAddr;

use ipnet::IpNet;

use super::Infrastructure;
use crate::Origin;
use crate::text::line::Line;

const MOST_RANGES: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeUse {
    /// The cluster's pod range.
    Pods,
    /// The range that Flannel is configured with.
    Flannel,
    /// Another network plugin's pool.
    PluginPool,
    Services,
    /// A subnet that machines are on, or one machine's address.
    Machines,
    /// A whole cloud network, of which the subnets may use only a part.
    CloudNetwork,
}

#[derive(Clone, Debug)]
pub struct Range {
    pub used_for: RangeUse,
    pub network: IpNet,
    pub origin: Origin,
}

impl Infrastructure {
    pub fn ranges_of(&self, used_for: RangeUse) -> impl Iterator<Item = &Range> {
        self.ranges.iter().filter(move |range| range.used_for == used_for)
    }

    pub(crate) fn add_range(&mut self, used_for: RangeUse, network: IpNet, origin: Origin) {
        // A cluster has one range of each of these kinds, so a later one corrects an earlier.
        if !matches!(used_for, RangeUse::Machines | RangeUse::CloudNetwork) {
            let same_family = |other: &IpNet| other.addr().is_ipv4() == network.addr().is_ipv4();
            self.ranges.retain(|known| {
                !(known.used_for == used_for
                    && same_family(&known.network)
                    && known.origin.source == origin.source)
            });
        }
        if self.ranges.len() < MOST_RANGES && network.prefix_len() > 0 {
            self.ranges.push(Range { used_for, network: network.trunc(), origin });
        }
    }
}

/// What a key, in lower case, says of the range that follows it.
pub(super) fn use_of(key: &str) -> Option<RangeUse> {
    let key = key.replace(['-', '_'], "");
    let ends = |endings: &[&str]| endings.iter().any(|ending| key.ends_with(ending));
    Some(
        if ends(&[
            "podnetworkcidr",
            "podsubnet",
            "podssubnet",
            "clustercidr",
            "podcidr",
            "podscidr",
            "clusteripv4cidr",
            "podnetwork",
            "clusternetworkcidr",
            "flannelsubnet",
        ]) {
            RangeUse::Pods
        } else if ends(&[
            "servicecidr",
            "servicesubnet",
            "serviceclusteriprange",
            "serviceaddresses",
            "serviceipv4cidr",
            "servicescidr",
            "servicenetworkcidr",
        ]) {
            RangeUse::Services
        } else if ends(&["flannelnetwork"]) {
            RangeUse::Flannel
        } else if ends(&["ipv4poolcidr", "ipallocrange", "clusterpoolipv4podcidrlist"]) {
            RangeUse::PluginPool
        } else if ends(&["advertiseaddress", "nodeip", "machinecidr", "networkcidr"]) {
            RangeUse::Machines
        } else {
            return None;
        },
    )
}

#[derive(Default)]
pub(crate) struct Reader {
    /// An environment variable's name stood on the line before.
    awaited: Option<RangeUse>,
    in_pool: bool,
}

impl Reader {
    pub fn read(&mut self, line: &Line, infra: &mut Infrastructure) {
        let plain = line.plain;
        let awaited =
            std::mem::replace(&mut self.awaited, plain.strip_prefix("- name: ").and_then(use_of));
        self.in_pool |= plain.starts_with("ippools:") || plain == "kind: ippool";
        if plain.bytes().filter(|byte| *byte == b'.').count() < 3 || plain.contains("sed ") {
            return;
        }
        let words: Vec<_> = plain
            .split([' ', '=', ',', '{', '}', '[', ']', ':'])
            .filter(|word| !word.is_empty())
            .collect();
        for (at, word) in words
            .iter()
            .enumerate()
            .filter(|(_, word)| word.starts_with(|c: char| c.is_ascii_digit()))
        {
            let Ok(network) = word.parse().or_else(|_| word.parse::<IpAddr>().map(IpNet::from))
            else {
                continue;
            };
            let network: IpNet = network;
            let key = at.checked_sub(1).map_or("", |before| words[before]);
            let used_for = match key {
                "value" => awaited,
                "network"
                    if line.text.contains("Network\"") || line.text.contains("Network\\\"") =>
                {
                    Some(RangeUse::Flannel)
                }
                // A node's own share of the pod range.
                "podcidr" if line.text.contains("CIDR") => None,
                _ if key == "cidr" && self.in_pool || line.command.contains("ippool") => {
                    Some(RangeUse::PluginPool)
                }
                "" if plain.contains(" proto kernel ")
                    && words.get(2).is_some_and(|device| is_machine_interface(device)) =>
                {
                    Some(RangeUse::Machines)
                }
                _ => use_of(key),
            };
            let is_usable = |used_for: &RangeUse| {
                !network.addr().is_unspecified()
                    && (*used_for == RangeUse::Machines || word.contains('/'))
            };
            if let Some(used_for) = used_for.filter(is_usable) {
                infra.add_range(used_for, network, line.origin());
            }
        }
    }
}

/// Whether an interface belongs to the machine's own network, not to pods or containers.
pub fn is_machine_interface(name: &str) -> bool {
    ["eth", "en", "em", "wl", "bond", "team", "vlan"].iter().any(|prefix| name.starts_with(prefix))
}
