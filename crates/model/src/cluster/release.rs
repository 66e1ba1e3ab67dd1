//! A Helm release that the file declares.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Transient;
use crate::Secret;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub chart: Chart,
    /// Without one, the newest at installation, which later upgrades keep.
    pub version: Option<String>,
    /// May hold references to secrets.
    pub values: Value,
    pub values_files: Vec<String>,
    /// Archives that every node loads.
    pub images: Vec<String>,
    pub every_node: bool,
    pub take_over: bool,
    pub timeout_seconds: u64,
    /// Set once they have been read.
    #[serde(skip)]
    pub files: Transient<Option<Digests>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Chart {
    /// A folder or an archive, relative to the cluster file.
    Path(String),
    Repository {
        url: String,
        name: String,
    },
    /// With its scheme.
    Oci(String),
    /// One that we make of the objects at these paths, which are relative to the cluster file.
    Manifests(Vec<String>),
    /// Ours for metrics-server.
    Metrics,
}

#[derive(Debug, Clone)]
pub struct Digests {
    /// Of the chart and the values files.
    pub chart: String,
    /// For each of `images`, with where it lies.
    pub images: Vec<(std::path::PathBuf, String)>,
    /// Those of [`Chart::Manifests`].
    pub objects: Secret<Vec<Value>>,
}

impl Release {
    pub const USUAL_TIMEOUT_SECONDS: u64 = 300;

    /// Of a chart that we make.
    pub fn own(name: &str, namespace: &str, chart: Chart) -> Self {
        Self {
            name: name.into(),
            namespace: namespace.into(),
            chart,
            version: None,
            values: Value::Object(Default::default()),
            values_files: Vec::new(),
            images: Vec::new(),
            every_node: false,
            take_over: false,
            timeout_seconds: Self::USUAL_TIMEOUT_SECONDS,
            files: Default::default(),
        }
    }

    pub fn is_own(&self) -> bool {
        matches!(self.chart, Chart::Manifests(_) | Chart::Metrics)
    }

    pub fn describe_chart(&self) -> String {
        let version = self.version.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
        match &self.chart {
            Chart::Path(place) | Chart::Oci(place) => format!("{place}{version}"),
            Chart::Repository { url, name } => format!("{name}{version} from {url}"),
            Chart::Manifests(paths) => format!("made of {}", paths.join(", ")),
            Chart::Metrics => "for metrics-server".into(),
        }
    }
}
