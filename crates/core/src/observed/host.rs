//! What one round trip to a node shows.

use std::collections::BTreeMap;

use hullwright_facts::NodeFacts;
use hullwright_facts::probe::{Depth, Probe, Readout};
use serde::{Deserialize, Serialize};

use crate::cluster::DistributionName;
use crate::distribution::Distribution;
use crate::record::check_format;
use crate::shell::{command, without_header};
use crate::{Context, Result, Secret, lease, network, record};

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
    pub sections: Secret<BTreeMap<&'static str, String>>,
}

/// Which cluster a node belongs to. It is the first thing that we write there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    format: u32,
    pub cluster: String,
    pub cluster_id: String,
    pub node: String,
}

impl Identity {
    pub const PATH: &str = "/var/lib/hullwright/node.json";
    const FORMAT: u32 = 1;

    pub fn new(cluster: &str, cluster_id: &str, node: &str) -> Self {
        Self {
            format: Self::FORMAT,
            cluster: cluster.into(),
            cluster_id: cluster_id.into(),
            node: node.into(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an identity has only text keys") + "\n"
    }
}

fn sections(distribution: &dyn Distribution) -> Vec<(&'static str, String)> {
    let mut sections = vec![
        ("identity", command(["cat", Identity::PATH])),
        ("record", command(["cat", record::PATH_ON_NODE])),
        ("lease", command(["cat", lease::PATH_ON_NODE])),
        ("busy", without_header(include_str!("busy.sh")).into()),
        ("distributions", DistributionName::detection()),
        ("uptime", "ps -o etimes= -p 1".into()),
        ("digests", without_header(include_str!("digests.sh")).into()),
        (
            "enabled",
            "cd /etc/systemd/system/multi-user.target.wants && printf '%s\\n' hullwright-*".into(),
        ),
    ];
    sections.push(crate::plan::access::section());
    sections.push((crate::health::host::SECTION, crate::health::host::script()));
    sections.extend(network::sections());
    sections.extend(crate::releases::sections());
    sections.extend(crate::storage::sections());
    sections.extend(distribution.sections());
    sections
}

impl HostFacts {
    /// The section whose last text a probe may be given, in the variable `remembered`.
    pub const REMEMBERED: &str = "programs";

    /// The read-only script whose output [`HostFacts::read`] takes.
    pub fn probe(distribution: &dyn Distribution, depth: Depth) -> String {
        let add = |probe: Probe, (label, shell)| probe.section(label, shell);
        sections(distribution).into_iter().fold(Probe::new(depth), add).script()
    }

    pub fn read(name: &str, distribution: &dyn Distribution, readout: &Readout) -> Result<Self> {
        let mut sections: BTreeMap<_, _> = sections(distribution)
            .into_iter()
            .map(|(label, _)| (label, readout.section(label).unwrap_or_default().to_owned()))
            .collect();
        let mut take = |label| sections.remove(label).filter(|text| !text.is_empty());

        let identity = take("identity").map(|text| {
            check_format(&text, Identity::FORMAT, Identity::PATH)?;
            serde_json::from_str(&text).context(format!("{} is damaged", Identity::PATH))
        });
        let digests = take("digests").unwrap_or_default();
        let digests = digests.lines().filter_map(|line| line.split_once("  "));
        Ok(Self {
            node: NodeFacts::from_readout(name, readout),
            identity: identity.transpose()?,
            record: take("record"),
            lease: take("lease"),
            busy: take("busy").unwrap_or_default().lines().map(String::from).collect(),
            uptime_seconds: take("uptime")
                .and_then(|text| text.trim().parse().ok())
                .unwrap_or(u64::MAX),
            digests: digests.map(|(digest, path)| (path.into(), digest.into())).collect(),
            sections: Secret::new(sections),
        })
    }

    pub fn section(&self, label: &str) -> &str {
        self.sections.reveal().get(label).map_or("", String::as_str)
    }

    pub fn lists(&self, label: &str, line: &str) -> bool {
        self.section(label).lines().any(|listed| listed.trim() == line)
    }

    /// Those that have set this host up, whichever one it was probed for.
    pub fn distributions(&self) -> Vec<DistributionName> {
        DistributionName::detected(self.section("distributions"))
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
