//! What the full probe learns of a MicroK8s node.

use jiff::Timestamp;

use super::settings::property_blocks;
use super::{NodeFacts, UnitState, Version, software};
use crate::probe::Readout;
use crate::text::document::parse_yaml;
use crate::text::line::flatten;
use crate::{Fact, Origin};

pub const DATA: &str = "/var/snap/microk8s/current";
/// One process for the kubelet, kube-proxy and the whole control plane.
pub const KUBELITE: &str = "snap.microk8s.daemon-kubelite";
pub const CONTAINERD: &str = "snap.microk8s.daemon-containerd";
pub const DQLITE: &str = "snap.microk8s.daemon-k8s-dqlite";
/// A worker's way to the API servers.
pub const API_PROXY: &str = "snap.microk8s.daemon-apiserver-proxy";

/// A service that systemd has restarted this often, the last time this recently, is in a loop.
const LOOP: (u32, i64) = (3, 15);

/// The file that holds a component's flags.
pub fn arguments(component: &str) -> String {
    format!("{DATA}/args/{component}")
}

pub fn lock(name: &str) -> String {
    format!("{DATA}/var/lock/{name}")
}

#[derive(Clone, Debug, Default)]
pub struct MicroK8s {
    /// The channel from which snapd refreshes it unasked; `None` if it is held or came from a file.
    pub refreshes_from: Fact<Option<String>>,
    pub tokens: Vec<JoinToken>,
    /// The datastore's members: each one's address, and whether it votes.
    pub members: Fact<Vec<(String, bool)>>,
}

/// All that leaves the node of a join token.
#[derive(Clone, Debug)]
pub struct JoinToken {
    pub path: String,
    pub expires: Option<Timestamp>,
    pub origin: Origin,
}

pub(super) fn read(node: &mut NodeFacts, readout: &Readout) {
    read_snap(node, readout.own("snap").unwrap_or_default());
    for (path, tokens) in readout.of_kind("tokens") {
        for (line, number) in tokens.lines().zip(1..).filter(|(line, _)| line.starts_with("token"))
        {
            let expires = line.split_once('|').map(|(_, end)| {
                Timestamp::from_second(end.trim().parse().unwrap_or(0)).unwrap_or(Timestamp::MAX)
            });
            let end = expires.map_or("with no end".into(), |end| format!("good until {end}"));
            let origin = node.origin(path, Some(number), &format!("a token {end}"));
            node.microk8s.tokens.push(JoinToken { path: path.into(), expires, origin });
        }
    }
    node.microk8s.members = members(node).into();

    let path = arguments("kubelet");
    let mut kubelet = std::mem::take(&mut node.kubelet);
    for (line, origin) in node.lines_of(&path) {
        let plain = flatten(line);
        software::kubelet_flags(&mut kubelet, &plain, &origin);
        if plain.starts_with("--eviction-hard") {
            let percent = pattern!(r"nodefs\.available<([\d.]+)%").captures(&plain);
            let percent = percent.and_then(|found| found[1].parse().ok());
            kubelet.evicts_below = Fact::new(percent.unwrap_or(0.0), origin);
        }
    }
    node.kubelet = kubelet;

    // Its wrapper runs for seconds before each start, and systemd counts that as running.
    let restarts = property_blocks(readout.own("units").unwrap_or_default())
        .find(|unit| unit.get("Id").and_then(|id| id.strip_suffix(".service")) == Some(KUBELITE))
        .and_then(|unit| unit.get("NRestarts")?.parse().ok())
        .unwrap_or(0);
    if let (Some(unit), Some(now)) = (node.units.get_mut(KUBELITE), node.clock.value())
        && restarts >= LOOP.0
        && unit.started.is_some_and(|started| now.duration_since(started).as_secs() < LOOP.1)
        && let Some(origin) = unit.state.when(|state| *state == UnitState::Running)
    {
        let origin = origin.saying(&format!("{KUBELITE} has been restarted {restarts} times"));
        unit.state = Fact::new(UnitState::Failing, origin);
    }
}

/// `snap list microk8s`, and then `snap refresh --time` unless the first shows a hold.
fn read_snap(node: &mut NodeFacts, printed: &str) {
    let Some(row) = printed.lines().find(|line| line.starts_with("microk8s ")) else { return };
    let [_, version, revision, channel, .., notes] = row.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return;
    };
    let origin = node.origin("snap list microk8s", None, row);
    node.kubelet.version = Version::find(version).map(|it| (it, origin.clone())).into();
    let is_held = notes.split(',').any(|note| note == "held")
        || printed.lines().any(|line| line.starts_with("hold:"));
    let refreshes = !is_held && !revision.starts_with('x') && channel != "-";
    node.microk8s.refreshes_from = Fact::new(refreshes.then(|| channel.to_owned()), origin);
}

fn members(node: &NodeFacts) -> Option<(Vec<(String, bool)>, Origin)> {
    let path = format!("{DATA}/var/kubernetes/backend/cluster.yaml");
    let listed = parse_yaml(node.files.get(&path)?).ok()?;
    let members = listed.as_array()?.iter();
    let members: Vec<(String, bool)> = members
        .filter_map(|it| Some((it["Address"].as_str()?.into(), it["Role"].as_u64()? == 0)))
        .collect();
    let told = members.iter().map(|(address, votes)| {
        format!("{address} {}", if *votes { "votes" } else { "does not vote" })
    });
    let origin = node.origin(&path, None, &told.collect::<Vec<_>>().join(", "));
    Some((members, origin))
}
