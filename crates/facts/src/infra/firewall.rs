//! Cloud firewall rules. Terraform, API JSON, templates and CLI flags all name the same few
//! fields, so one reader takes them from any tree of keys and values.

use std::ops::RangeInclusive;

use serde_json::{Map, Value};

use super::Infrastructure;
use crate::Origin;
use crate::text::document::Excerpt;
use crate::text::line::Line;

/// The key under which a Terraform block records its line, counted within its excerpt.
pub(super) const LINE: &str = "@line";
const MOST_RULES: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Any,
    Tcp,
    Udp,
    Other,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ports {
    Ranges(Vec<RangeInclusive<u16>>),
    Unknown,
}

impl Ports {
    pub(super) fn all() -> Self {
        Self::Ranges(vec![0..=u16::MAX])
    }

    /// Reads `22`, `1-65535`, `30000:32767`, `*` and lists of them. None at all means every port.
    pub(super) fn parse<'a>(written: impl IntoIterator<Item = &'a str>) -> Self {
        let range = |text: &str| match text {
            "*" | "" | "any" | "all" | "-1" => Some(0..=u16::MAX),
            _ => {
                let (low, high) = text.split_once(['-', ':']).unwrap_or((text, text));
                Some(low.trim().parse().ok()?..=high.trim().parse().ok()?)
            }
        };
        match written
            .into_iter()
            .flat_map(|list| list.split(','))
            .map(range)
            .collect::<Option<Vec<_>>>()
        {
            Some(ranges) if ranges.is_empty() => Self::all(),
            Some(ranges) => Self::Ranges(ranges),
            None => Self::Unknown,
        }
    }

    pub fn include(&self, port: u16) -> Option<bool> {
        match self {
            Self::Ranges(ranges) => Some(ranges.iter().any(|range| range.contains(&port))),
            Self::Unknown => None,
        }
    }
}

/// Who a rule is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    World,
    /// The group itself, another group or a private network.
    Nodes,
    /// Some public addresses.
    Listed,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct FirewallRule {
    pub name: String,
    /// The machine whose own packet filter this is; `None` for a cloud's firewall.
    pub host: Option<String>,
    pub allows: bool,
    /// Only Azure and Google order their rules; the lowest number wins.
    pub priority: Option<u32>,
    /// Traffic between machines passes unless a rule denies it, as on Azure.
    pub peers_pass_by_default: bool,
    pub protocol: Protocol,
    pub ports: Ports,
    pub source_ports: Ports,
    pub from: Vec<Peer>,
    pub origin: Origin,
}

pub(super) fn protocol(written: &str) -> Protocol {
    match written {
        "-1" | "*" | "" | "all" | "any" => Protocol::Any,
        "tcp" | "6" => Protocol::Tcp,
        "udp" | "17" => Protocol::Udp,
        _ if written.contains("${") => Protocol::Unknown,
        _ => Protocol::Other,
    }
}

fn peer(written: &str) -> Peer {
    let is_private = |text: &str| {
        text.split('/')
            .next()
            .and_then(|ip| ip.parse::<std::net::Ipv4Addr>().ok())
            .map(|ip| ip.is_private())
    };
    match written {
        // A web page eats the asterisk and leaves an empty string.
        "0.0.0.0/0" | "::/0" | "*" | "" | "internet" | "any" | "0.0.0.0" => Peer::World,
        "virtualnetwork" => Peer::Nodes,
        _ if written.contains("${") => Peer::Unknown,
        _ if is_private(written) == Some(true) => Peer::Nodes,
        _ => Peer::Listed,
    }
}

/// An object whose keys are matched whatever their case, dashes and underscores.
struct Fields<'a>(Vec<(String, &'a str, &'a Value)>);

fn squeeze(key: &str) -> String {
    key.chars().filter(|c| !matches!(c, '_' | '-')).map(|c| c.to_ascii_lowercase()).collect()
}

fn scalars(value: &Value, into: &mut Vec<String>) {
    match value {
        Value::String(text) => into.push(text.to_lowercase()),
        Value::Array(items) => items.iter().for_each(|item| scalars(item, into)),
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| !key.eq_ignore_ascii_case("description"))
            .for_each(|(_, field)| scalars(field, into)),
        Value::Null | Value::Bool(false) => {}
        other => into.push(other.to_string()),
    }
}

impl<'a> Fields<'a> {
    fn of(objects: &[&'a Map<String, Value>]) -> Self {
        Self(
            objects
                .iter()
                .flat_map(|object| object.iter())
                .map(|(key, value)| (squeeze(key), key.as_str(), value))
                .collect(),
        )
    }

    /// The values under any of the space-separated names.
    fn all(&self, names: &str) -> Vec<String> {
        let mut values = Vec::new();
        self.0
            .iter()
            .filter(|(key, ..)| names.split(' ').any(|name| name == key))
            .for_each(|(.., value)| scalars(value, &mut values));
        values
    }

    fn one(&self, names: &str) -> Option<String> {
        self.all(names).into_iter().next()
    }

    fn spelling(&self, names: &str) -> Option<&'a str> {
        self.0
            .iter()
            .find(|(key, ..)| names.split(' ').any(|name| name == key))
            .map(|(_, written, _)| *written)
    }
}

const ADDRESSES: &str = "cidrblocks ipv6cidrblocks cidripv4 cidripv6 cidrip cidr ipranges ipv6ranges sourceaddressprefix \
    sourceaddressprefixes sourceranges remoteipprefix sourceips sourceaddresses ingresscidrblocks";
const GROUPS: &str = "self securitygroups sourcesecuritygroupid referencedsecuritygroupid remotegroupid useridgrouppairs \
    sourcetags sourceserviceaccounts sourcegroup fromgroupid sourceapplicationsecuritygroupids groupname groupid prefixlistids";
const SOURCE_PORTS: &str = "sourceportrange sourceportranges sourceports";

/// Reads one rule. `context` is the resource type and the keys above it, squeezed.
fn rule(
    fields: &Fields,
    context: &str,
    name: &str,
    locate: impl Fn(&str) -> Origin,
) -> Option<FirewallRule> {
    let direction = fields.one("direction type").unwrap_or_default();
    let outbound =
        |text: &str| text.contains("egress") || text.contains("outbound") || text == "out";
    if outbound(&direction)
        || outbound(context)
        || context.contains("networkacl")
        || fields.one("disabled").is_some()
    {
        return None;
    }
    let is_azure = fields
        .spelling(
            "sourceaddressprefix sourceaddressprefixes destinationportrange destinationportranges",
        )
        .is_some();
    let written_protocol = fields
        .one("protocol ipprotocol proto")
        .or_else(|| {
            // The security-group module names its rules.
            fields
                .all("rule ingressrules")
                .iter()
                .find_map(|name| name.strip_prefix("all-"))
                .map(String::from)
        })
        .or_else(|| (is_azure || context.contains("secgrouprule")).then(String::new))?;
    let protocol = protocol(&written_protocol);
    let addresses = fields.all(ADDRESSES);
    let blank_is_world = addresses.iter().all(String::is_empty);
    let mut from: Vec<_> = addresses
        .iter()
        .flat_map(|list| list.split(','))
        .filter(|it| blank_is_world || !it.is_empty())
        .map(peer)
        .collect();
    let groups = fields.all(if from.is_empty() {
        GROUPS
    } else {
        GROUPS.split(" groupname").next().unwrap_or(GROUPS)
    });
    if !groups.is_empty() || context.contains("withself") {
        from.retain(|peer| *peer != Peer::World || !blank_is_world);
        from.push(Peer::Nodes);
    }
    if from.is_empty() {
        let open_by_default = context.contains("secgrouprule")
            || context.contains("computefirewall")
            || context.contains("nsg");
        from.push(if open_by_default { Peer::World } else { None? });
    }
    let listed = |names| {
        Ports::parse(fields.all(names).iter().map(String::as_str).filter(|port| !port.is_empty()))
    };
    let ports = match (fields.one("fromport portrangemin"), fields.one("toport portrangemax")) {
        (Some(low), Some(high))
            if protocol == Protocol::Any
                || low == "-1"
                || (low == "0" && high == "0" && context.contains("secgroup")) =>
        {
            Ports::all()
        }
        (Some(low), Some(high)) => Ports::parse([format!("{low}-{high}").as_str()]),
        _ => listed(
            "destinationportrange destinationportranges destinationports ports port portrange",
        ),
    };
    let source_ports = listed(SOURCE_PORTS);
    let telling_key = if source_ports.include(50_000) == Some(false) {
        fields.spelling(SOURCE_PORTS)
    } else {
        fields.spelling(ADDRESSES)
    };
    Some(FirewallRule {
        name: fields
            .one("name")
            .filter(|own| !own.contains("${"))
            .unwrap_or_else(|| name.to_owned()),
        host: None,
        allows: fields.one("access action").is_none_or(|access| access != "deny")
            && !context.ends_with("deny")
            && !context.ends_with("denied"),
        priority: fields.one("priority").and_then(|priority| priority.parse().ok()),
        peers_pass_by_default: is_azure,
        protocol,
        ports,
        source_ports,
        from,
        origin: locate(
            telling_key.or(fields.spelling("protocol ipprotocol proto")).unwrap_or_default(),
        ),
    })
}

/// Finds the rules anywhere in a tree.
pub(super) fn walk(
    value: &Value,
    parent: Option<&Map<String, Value>>,
    context: &str,
    name: &str,
    excerpt: &Excerpt,
    infra: &mut Infrastructure,
) {
    match value {
        Value::Array(items) => {
            items.iter().for_each(|item| walk(item, parent, context, name, excerpt, infra))
        }
        Value::Object(object) if infra.firewall.len() < MOST_RULES => {
            // Google keeps a rule's sources beside its `allow` blocks, not inside them.
            let inherits =
                ["allow", "allowed", "deny", "denied"].iter().any(|block| context.ends_with(block));
            let fields = Fields::of(
                &[object].into_iter().chain(parent.filter(|_| inherits)).collect::<Vec<_>>(),
            );
            let line = if inherits { parent } else { Some(object) }
                .and_then(|block| block.get(LINE)?.as_u64());
            match rule(&fields, context, name, |key| {
                excerpt.find(line.unwrap_or(0) as usize, &[key])
            }) {
                Some(rule) => infra.firewall.push(rule),
                None => {
                    for (key, field) in object.iter().filter(|(key, field)| {
                        (field.is_object() || field.is_array()) && *key != "defaultSecurityRules"
                    }) {
                        walk(
                            field,
                            Some(object),
                            &format!("{context}/{}", squeeze(key)),
                            name,
                            excerpt,
                            infra,
                        );
                    }
                }
            }
        }
        _ => {}
    }
}

pub(crate) fn read_document(value: &Value, excerpt: &Excerpt, infra: &mut Infrastructure) {
    // A NetworkPolicy or a Service has protocols and ranges too, but is no cloud firewall.
    if value.get("apiVersion").is_none() {
        walk(value, None, "", "an inbound rule", excerpt, infra);
    }
}

/// Reads `aws ec2 authorize-…`, `az network nsg rule create`, `gcloud compute firewall-rules create` and the like.
pub(crate) fn read_command(line: &Line, infra: &mut Infrastructure) {
    let kinds = [
        ("authorize-security-group-ingress", ""),
        ("nsg rule create", "nsg"),
        ("firewall-rules create", "computefirewall"),
        ("security group rule create", "secgrouprule"),
    ];
    let Some((_, context)) = kinds.into_iter().find(|(words, _)| line.plain.contains(words)) else {
        return;
    };
    let mut flags = Map::new();
    for flag in line.plain.split(" --").skip(1) {
        let (name, values) = flag.split_once([' ', '=']).unwrap_or((flag, ""));
        let name = match name {
            "dst-port" => "port",
            "remote-ip" => "cidr",
            "remote-group" => "source-group",
            "egress" => return,
            other => other,
        };
        flags.insert(
            name.to_owned(),
            values.split(' ').map(|value| value.replace('$', "${")).collect(),
        );
    }
    if context == "nsg" {
        flags.entry("destination-port-ranges").or_insert("80".into());
    }
    let allowed = flags
        .get("allow")
        .or(flags.get("rules"))
        .and_then(|list| list[0].as_str())
        .map(String::from);
    for entry in allowed.as_deref().map_or(vec![None], |list| list.split(',').map(Some).collect()) {
        if let Some(entry) = entry {
            let (protocol, ports) = entry.split_once(':').unwrap_or((entry, ""));
            flags.extend([
                ("protocol".to_owned(), protocol.into()),
                ("ports".to_owned(), ports.into()),
            ]);
        }
        let rule = rule(&Fields::of(&[&flags]), context, "an inbound rule", |_| line.origin());
        infra.firewall.extend(rule.filter(|_| infra.firewall.len() < MOST_RULES));
    }
}

/// Reads a row of `az network nsg rule list -o table` whose cells are all filled.
pub(super) fn read_row(header: &str, line: &Line) -> Option<FirewallRule> {
    let (names, cells): (Vec<_>, Vec<_>) =
        (header.split(' ').collect(), line.plain.split(' ').collect());
    let row = names
        .iter()
        .zip(&cells)
        .filter(|(_, cell)| **cell != "none")
        .map(|(name, cell)| (name.to_string(), Value::from(*cell)))
        .collect();
    let mut rule = rule(&Fields::of(&[&row]), "nsg", "an inbound rule", |_| line.origin())
        .filter(|_| names.len() == cells.len() && !cells[0].starts_with('-'))?;
    if !header.contains("sourceaddress") {
        rule.from = vec![Peer::Unknown];
    }
    Some(rule)
}
