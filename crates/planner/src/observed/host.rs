//! What one round trip to a node shows.

use hullwright_facts::NodeFacts;
use hullwright_model::shell::without_header;
use hullwright_model::{DistributionName, lease, record};

use crate::prelude::*;

pub(super) const IDENTITY: &str = "identity";
pub(super) const RECORD: &str = "record";
pub(super) const LEASE: &str = "lease";

/// By label.
pub(super) type Texts = BTreeMap<&'static str, String>;

/// A node of which nothing is unknown, so whatever is empty here is absent there. See
/// [`Probed`](super::Probed).
#[derive(Debug, Clone)]
pub struct HostFacts {
    pub node: NodeFacts,
    pub identity: Option<Identity>,
    pub record: Option<String>,
    pub lease: Option<String>,
    /// What is still under way: the boot, or the jobs of an earlier run.
    pub busy: Vec<String>,
    pub uptime_seconds: u64,
    /// The SHA-256 of each file that we wrote, as it is now.
    pub digests: BTreeMap<String, String>,
    /// What the distribution and the network asked for. It includes the administrator's key.
    pub sections: Secret<Texts>,
}

/// The path and the digest in a line of `sha256sum`, which marks an escaped name with a backslash.
fn digest(line: &str) -> Option<(String, String)> {
    let (digest, path) = line.trim_start_matches('\\').split_once("  ")?;
    (hex::decode(digest).ok()?.len() == 32).then(|| (path.into(), digest.into()))
}

impl HostFacts {
    /// The section whose last text a probe may be given, in the variable `remembered`.
    pub const REMEMBERED: &str = "programs";

    /// What is asked of every node, whichever features it has.
    pub(crate) fn basic_sections() -> Vec<Section> {
        vec![
            Section::file(IDENTITY, Identity::PATH),
            Section::file(RECORD, record::PATH_ON_NODE),
            Section::file(LEASE, lease::PATH_ON_NODE),
            Section::new("busy", without_header(include_str!("busy.sh"))),
            Section::new("distributions", DistributionName::detection()),
            Section::new("uptime", without_header(include_str!("uptime.sh"))),
            Section::new("digests", without_header(include_str!("digests.sh")))
                .of_lines(|line| line == "large" || digest(line).is_some()),
            Section::folder("enabled", "/etc/systemd/system/multi-user.target.wants"),
        ]
    }

    pub(super) fn new(node: NodeFacts, identity: Option<Identity>, mut texts: Texts) -> Self {
        let mut take = |label| texts.remove(label).filter(|text| !text.is_empty());
        Self {
            node,
            identity,
            record: take(RECORD),
            lease: take(LEASE),
            busy: take("busy").unwrap_or_default().lines().map(String::from).collect(),
            uptime_seconds: take("uptime").unwrap_or_default().trim().parse().unwrap_or(u64::MAX),
            digests: take("digests").unwrap_or_default().lines().filter_map(digest).collect(),
            sections: Secret::new(texts),
        }
    }

    pub fn section(&self, label: &str) -> &str {
        self.sections.reveal().get(label).map_or("", String::as_str)
    }

    /// None if the section is empty.
    pub fn text(&self, label: &str) -> Option<&str> {
        Some(self.section(label)).filter(|text| !text.is_empty())
    }

    pub fn lists(&self, label: &str, line: &str) -> bool {
        self.section(label).lines().any(|listed| listed.trim() == line)
    }

    /// Those that have set this host up, whichever one it was probed for.
    pub fn distributions(&self) -> Vec<DistributionName> {
        DistributionName::detected(self.section("distributions"))
    }

    pub(crate) fn belongs_to(&self, cluster_id: &str) -> bool {
        self.identity.as_ref().is_some_and(|identity| identity.cluster_id == cluster_id)
    }

    /// The runtime's unit or the kubelet's, if it is known not to run.
    pub fn stopped_unit(&self) -> Option<&'static str> {
        let units = [self.node.runtime_unit().unwrap_or("containerd"), self.node.kubelet_unit()];
        units.into_iter().find(|unit| self.node.unit_active(unit) == Some(false))
    }

    pub fn in_container(&self) -> bool {
        self.node.in_container() == Some(true)
    }
}
