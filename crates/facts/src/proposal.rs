//! A node as it would be after a change, so that the rules can judge the change before it is made.

use std::collections::BTreeMap;

use crate::infra::{Component, Listing, ProviderUse};
use crate::node::microk8s;
use crate::probe::Readout;
use crate::{Fact, Facts, NodeFacts};

const CONTAINERD_CONFIG: &str = "/etc/containerd/config.toml";

/// Only what the change decides. Rules about anything else have nothing to go on.
#[derive(Clone, Debug, Default)]
pub struct ProposedConfig {
    pub kubernetes: String,
    /// What `containerd --version` prints, if the node exists.
    pub containerd: Option<String>,
    /// By path.
    pub files: BTreeMap<String, String>,
    pub sysctls: BTreeMap<String, String>,
    /// Each file that would hold a `--cloud-config`, with the path that it names.
    pub cloud_configs: Vec<(String, String)>,
    /// Those of the named paths that would not exist.
    pub absent: Vec<String>,
}

impl ProposedConfig {
    pub fn new(kubernetes: &str) -> Self {
        Self { kubernetes: kubernetes.into(), ..Self::default() }
    }

    pub(crate) fn read(&self, name: &str, facts: &mut Facts) {
        let node = NodeFacts::from_readout(name, &self.readout());
        for (place, path) in
            self.cloud_configs.iter().filter(|(_, path)| self.absent.contains(path))
        {
            let origin = node.origin(place, None, &format!("--cloud-config={path}"));
            facts.infra.listings.push(Listing {
                host: name.into(),
                folder: path.rsplit_once('/').unwrap_or_default().0.into(),
                names: Vec::new(),
                origin: node.origin(path, None, "it is not on the node, nor in the pool's `files`"),
            });
            facts.infra.provider_uses.push(ProviderUse {
                host: name.into(),
                component: Component::Other,
                provider: Fact::default(),
                config_path: Fact::new(path.clone(), origin.clone()),
                whole: false,
                mounts: Vec::new(),
                origin,
            });
        }
        *facts.machine_mut(name) = node;
    }

    /// What the probe would print of it.
    fn readout(&self) -> Readout {
        let containerd = self.containerd.as_deref().unwrap_or_default();
        let running = |(key, value): (&String, &String)| {
            format!("{}:{value}\n", crate::probe::sysctl_path(key))
        };
        let mut sections = vec![
            ("clock".into(), String::new()),
            ("versions".into(), format!("Kubernetes v{}\n{containerd}", self.kubernetes)),
            ("kernel".into(), self.sysctls.iter().map(running).collect()),
        ];
        if self.files.contains_key(&microk8s::arguments("kubelet")) {
            sections.push(("layout".into(), "microk8s".into()));
        }
        let config = self.files.get(CONTAINERD_CONFIG);
        sections.extend(config.map(|text| ("containerd-config".into(), text.clone())));
        sections
            .extend(self.files.iter().map(|(path, text)| (format!("file {path}"), text.clone())));
        Readout::of(sections)
    }
}
