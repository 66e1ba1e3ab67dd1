//! The charts that we make ourselves, for `manifests` and `metrics`.

use hullwright_model::{Chart, Release};
use serde_json::{Value, json};

const METRICS: &str = include_str!("metrics.tpl");

/// Each file's path in the chart, and its text. Empty for a chart of the user's.
pub fn files(release: &Release) -> Vec<(&'static str, String)> {
    let mut files = match &release.chart {
        Chart::Metrics => vec![("templates/all.yaml", METRICS.into())],
        Chart::Manifests(_) => {
            // Through a file, so that braces in the user's objects stay text.
            let template = r#"{{ .Files.Get "objects" }}"#;
            let objects = objects(release).iter().filter(|object| !is_definition(object));
            vec![("templates/all.yaml", template.into()), ("objects", stream(objects))]
        }
        _ => return Vec::new(),
    };
    let about = json!({"apiVersion": "v2", "name": release.name, "version": "1.0.0"});
    files.push(("Chart.yaml", about.to_string()));
    files
}

/// Those of `manifests`, once they have been read.
pub fn objects(release: &Release) -> &[Value] {
    release.files.0.as_ref().map_or(&[], |files| files.objects.reveal())
}

/// These go in before the release, which could not name their kinds otherwise, and are never pruned.
pub fn is_definition(object: &Value) -> bool {
    object["kind"] == "CustomResourceDefinition"
}

pub fn stream<'a>(objects: impl Iterator<Item = &'a Value>) -> String {
    // Helm takes `<no value>` out of whatever it renders.
    objects.map(|object| format!("---\n{object}\n").replace('<', "\\u003c")).collect()
}
