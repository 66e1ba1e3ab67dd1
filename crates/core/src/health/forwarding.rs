//! Forward chains that are certain to drop a node's pods' traffic. A packet shows more, but a node
//! may have no pod to send one to. A chain that might let the traffic pass is taken to.

use hullwright_facts::pattern;
use ipnet::Ipv4Net;

/// What a rule does with a pod's new connection.
enum Effect {
    Drops,
    MayPass,
    None,
}

/// Names each such chain of those that `host.sh` printed, and what in it drops.
pub fn drops(printed: &str, pods: Option<Ipv4Net>) -> Vec<String> {
    let chain = |text: &str| {
        let mut lines = text.lines();
        let name = lines.next()?;
        let rules = Vec::from_iter(lines.filter_map(|line| line.strip_prefix("rule ")));
        let found = match name.starts_with("nft ") {
            true => in_nftables(&rules, pods),
            false => in_iptables(&rules, pods),
        };
        Some(format!("the chain `{name}` has `{}`", found?))
    };
    format!("\n{printed}").split("\nchain ").skip(1).filter_map(chain).collect()
}

fn in_nftables(lines: &[&str], pods: Option<Ipv4Net>) -> Option<String> {
    let hook = lines.iter().position(|line| line.starts_with("type "))?;
    if lines[..hook].iter().any(|line| line.contains("dormant")) {
        return None;
    }
    let idle = pattern!(
        r#"\bcounter\b( packets \d+ bytes \d+)?|xt match "?comment"?|\bcomment ".*"|\blog\b( prefix "[^"]*")?"#
    );
    for line in &lines[hook + 1..] {
        if *line == "}" {
            return lines[hook].contains("policy drop").then(|| "policy drop".into());
        }
        let rule = idle.replace_all(line, "");
        let words = Vec::from_iter(rule.split_whitespace());
        let passes = ["accept", "jump", "goto", "return", "queue", "vmap", "xt"];
        let effect = match words.iter().position(|word| ["drop", "reject"].contains(word)) {
            _ if words.iter().any(|word| passes.contains(word)) => unless_established(&rule),
            Some(at) if matches_pods(&words[..at], pods) => Effect::Drops,
            _ => Effect::None,
        };
        match effect {
            Effect::Drops => return Some(words.join(" ")),
            Effect::MayPass => return None,
            Effect::None => {}
        }
    }
    None
}

fn in_iptables(lines: &[&str], pods: Option<Ipv4Net>) -> Option<String> {
    const POLICY: &str = "-P FORWARD DROP";
    for line in lines {
        if *line == "end" {
            return lines.contains(&POLICY).then(|| POLICY.into());
        }
        let rule = pattern!(r#"-m comment --comment ("[^"]*"|\S+)"#).replace_all(line, "");
        let words = Vec::from_iter(rule.split_whitespace().skip(2));
        let Some(at) = words.iter().position(|word| ["-j", "-g"].contains(word)) else { continue };
        let effect = match words.get(at + 1).copied() {
            Some("DROP" | "REJECT") if matches_pods(&words[..at], pods) => Effect::Drops,
            Some("DROP" | "REJECT" | "LOG") => Effect::None,
            _ => unless_established(&rule),
        };
        match effect {
            Effect::Drops => return Some((*line).into()),
            Effect::MayPass => return None,
            Effect::None => {}
        }
    }
    None
}

/// A rule for connections that exist lets no new one through.
fn unless_established(rule: &str) -> Effect {
    let states = pattern!(r"(?i)(?:ct state|[^!] --(?:ct)?state) ((?:established|related|,)+) ");
    if states.is_match(rule) { Effect::None } else { Effect::MayPass }
}

/// Whether every one of these conditions holds for all that goes to the pods, or comes from them.
fn matches_pods(conditions: &[&str], pods: Option<Ipv4Net>) -> bool {
    let rest = match conditions {
        [] => return true,
        ["ip", "saddr" | "daddr", range, rest @ ..] | ["-s" | "-d", range, rest @ ..] => {
            let covers = |range: Ipv4Net| pods.is_some_and(|pods| range.contains(&pods));
            range.parse().is_ok_and(covers).then_some(rest)
        }
        ["iifname" | "oifname" | "iif" | "oif", "\"cni0\"", rest @ ..]
        | ["-i" | "-o", "cni0", rest @ ..]
        | ["ct", "state", "new", rest @ ..]
        | ["meta", "l4proto", "tcp" | "udp", rest @ ..]
        | ["ip", "protocol", "tcp" | "udp", rest @ ..]
        | ["-p", "tcp" | "udp", rest @ ..] => Some(rest),
        _ => None,
    };
    rest.is_some_and(|rest| matches_pods(rest, pods))
}
