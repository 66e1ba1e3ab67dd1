//! A component's flags and configuration files, and which of them decides.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use crate::probe::WITHHELD;
use crate::text::one_or_many;
use crate::{Origin, Seen, Why};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Component {
    KubeApiserver,
    KubeControllerManager,
    KubeScheduler,
    Etcd,
    Kubelet,
    KubeProxy,
}

impl Component {
    pub const OF_CONTROL_PLANE: [Self; 3] =
        [Self::KubeApiserver, Self::KubeControllerManager, Self::KubeScheduler];

    /// The flags that name files with some of its settings.
    fn config_flags(self) -> &'static [&'static str] {
        match self {
            Self::KubeApiserver => &["authorization-config"],
            Self::Etcd => &["config-file"],
            Self::Kubelet => &["config", "config-dir"],
            Self::KubeProxy => &["config"],
            Self::KubeControllerManager | Self::KubeScheduler => &[],
        }
    }
}

/// One view of a component: its process, its manifest, its pod, or its own account of itself.
#[derive(Clone, Debug)]
pub struct Settings {
    pub component: Component,
    pub origin: Origin,
    /// In order, without their dashes.
    pub(super) flags: Vec<(String, String)>,
    /// Each overrides those before it. The error says why they were not read.
    pub(super) configs: Result<Vec<(Value, Origin)>, String>,
    /// Why a setting that is not here may be set all the same.
    pub(super) gap: Option<&'static str>,
    /// The kubelet has safer defaults with a main configuration file than without.
    pub has_config_file: bool,
}

impl Settings {
    pub(super) fn from_words<'a>(
        component: Component,
        words: impl IntoIterator<Item = &'a str>,
        origin: Origin,
    ) -> Self {
        let (mut words, mut flags) = (words.into_iter().peekable(), Vec::new());
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix('-') else { continue };
            let (name, value) = flag.split_once('=').unwrap_or_else(|| {
                (flag, words.next_if(|next| !next.starts_with('-')).unwrap_or("true"))
            });
            let name = name.trim_start_matches('-').replace('_', "-");
            flags.push((name, value.trim_matches(['"', '\'']).to_owned()));
        }
        let gap = flags.is_empty().then_some("its flags are not shown");
        let configs = Ok(Vec::new());
        let mut it = Self { component, origin, flags, configs, gap, has_config_file: false };
        it.has_config_file = it.last("config").is_some();
        if let Some(path) = component.config_flags().iter().find_map(|flag| it.last(flag)) {
            it.configs = Err(format!("{path} was not read"));
        }
        it
    }

    pub(super) fn from_config(component: Component, config: Value, origin: Origin) -> Self {
        let configs = Ok(vec![(config, origin.clone())]);
        Self { component, origin, flags: Vec::new(), configs, gap: None, has_config_file: true }
    }

    /// The value that a flag ends up with, unless that is empty.
    pub(super) fn last(&self, flag: &str) -> Option<&str> {
        let (_, value) = self.flags.iter().rfind(|(name, _)| name == flag)?;
        Some(value.as_str()).filter(|value| !value.is_empty())
    }

    /// Each value given for a setting, in order. `key` is its dotted path in a configuration file.
    pub fn get(&self, flag: &str, key: Option<&str>) -> Seen<(Vec<String>, Origin)> {
        let unknown = |why: &str| Seen::Unknown(Why::new(flag, why));
        let known = |values: Vec<String>, origin: &Origin, text: String| match values
            .iter()
            .any(|value| value.contains(WITHHELD))
        {
            true => unknown("its value was withheld"),
            false => Seen::Known((values, origin.saying(&text))),
        };
        let key = key.filter(|_| !self.configs.as_ref().is_ok_and(Vec::is_empty));
        let given = self.flags.iter().filter(|(name, _)| name == flag);
        let given = given.map(|(_, value)| value.clone()).collect_vec();
        // Only the kubelet lets a flag beat its file. The others then ignore or refuse the flag.
        if !given.is_empty() && (key.is_none() || self.component == Component::Kubelet) {
            let text = given.iter().map(|value| format!("--{flag}={value}")).join(" ");
            return known(given, &self.origin, text);
        }
        if let Some(key) = key {
            let configs = match &self.configs {
                Ok(configs) => configs,
                Err(why) => return unknown(why),
            };
            for (config, origin) in configs.iter().rev() {
                let values = values_at(config, key);
                if !values.is_empty() {
                    let text = format!("{key}: {}", values.join(", "));
                    return known(values, origin, text);
                }
            }
        }
        self.gap.map_or(Seen::Absent, unknown)
    }
}

/// A list on the way gives the values of all its items.
fn values_at(config: &Value, key: &str) -> Vec<String> {
    let found = key.split('.').fold(vec![config], |found, part| {
        found.into_iter().flat_map(|value| one_or_many(&value[part])).collect()
    });
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    found.into_iter().filter(|value| !value.is_null()).map(text).collect()
}
