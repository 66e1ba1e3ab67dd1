//! Components as pods, manifests and configuration documents show them.

use itertools::{Itertools, chain};
use serde_json::Value;

use super::{Component, Security, Settings};
use crate::text::{Excerpt, items, one_or_many, parse_yaml};
use crate::{Origin, StrExt};

impl Security {
    /// Takes in an object of a live cluster. kube-proxy's ConfigMap must come before its pods.
    pub(crate) fn read_object(&mut self, kind: &str, object: &Value) {
        if kind == "ConfigMap" {
            self.proxy_files = object["data"].clone();
            return;
        }
        let (metadata, node) = (&object["metadata"], object["spec"]["nodeName"].as_str());
        let name = metadata["name"].as_str().unwrap_or_default();
        let origin = Origin::new(format!("pod kube-system/{name}"), None, "");
        let Some((node, mut view)) = node.zip(of_pod(object, origin)) else { return };
        if view.component == Component::KubeProxy {
            let file = view.last("config").map(|path| &self.proxy_files[path.after_last("/")]);
            if let Some(Ok(config)) = file.and_then(Value::as_str).map(parse_yaml) {
                let origin = Origin::new("configmap kube-system/kube-proxy", None, "");
                view.configs = Ok(vec![(config, origin)]);
            }
        } else if metadata["annotations"]["kubernetes.io/config.mirror"].is_null() {
            return;
        }
        self.host(node).views.push(view);
    }

    /// Takes in a kubelet's answer to `/configz`, which has its flags and files merged.
    pub(crate) fn read_configz(&mut self, node: &str, answer: Result<&str, &str>) {
        let origin = Origin::new(format!("{node}:kubelet's /configz"), None, "");
        let config = answer.and_then(|text| {
            let parsed: Value = serde_json::from_str(text).unwrap_or_default();
            let config = parsed.get("kubeletconfig").filter(|it| it.is_object());
            config.cloned().ok_or("it is no configuration")
        });
        let mut view = Settings::from_config(Component::Kubelet, Value::Null, origin.clone());
        view.configs = config.map(|it| vec![(it, origin)]).map_err(|it| format!("/configz: {it}"));
        self.host(node).views.push(view);
    }

    pub(crate) fn read_document(&mut self, document: &Value, excerpt: &Excerpt) {
        for object in one_or_many(document.get("items").unwrap_or(document)) {
            let origin = || Origin::new(&*excerpt.source, Some(excerpt.first_line), "");
            let partial = |component| Settings {
                gap: Some("an installer may add to a pasted configuration"),
                ..Settings::from_config(component, object.clone(), origin())
            };
            let view = match object["kind"].as_str() {
                Some("Pod") => of_pod(object, origin()),
                Some("KubeletConfiguration") => Some(partial(Component::Kubelet)),
                Some("KubeProxyConfiguration") => Some(partial(Component::KubeProxy)),
                _ => None,
            };
            if let Some(view) = view {
                let node = object["spec"]["nodeName"].as_str().unwrap_or(&excerpt.source);
                self.host(node).views.push(view);
            }
        }
    }
}

/// None unless it is in kube-system and has a container that is named for a component.
pub(super) fn of_pod(pod: &Value, origin: Origin) -> Option<Settings> {
    let component = |container: &Value| container["name"].as_str()?.parse::<Component>().ok();
    let containers = items(&pod["spec"]["containers"]);
    let (component, container) = containers
        .filter(|_| pod["metadata"]["namespace"] == "kube-system")
        .find_map(|container| Some((component(container)?, container)))?;
    let variables = items(&container["env"]).filter(|_| component == Component::Etcd);
    let variables = variables.filter_map(|it| {
        let name = it["name"].as_str()?.strip_prefix("ETCD_")?.to_lowercase();
        Some(format!("--{name}={}", it["value"].as_str().unwrap_or(crate::probe::WITHHELD)))
    });
    let variables = variables.collect_vec();
    let words = chain(items(&container["command"]), items(&container["args"]));
    let words = words.filter_map(Value::as_str).collect_vec();
    let is_script = words.first().is_some_and(|it| matches!(it.after_last("/"), "sh" | "bash"));
    let split = words.iter().flat_map(|it| it.split(move |c: char| is_script && c.is_whitespace()));
    let all = chain(variables.iter().map(String::as_str), split.filter(|it| !it.is_empty()));
    let mut view = Settings::from_words(component, all, origin);
    let expands = is_script && words.iter().any(|word| word.contains('$'));
    if expands || container["command"].is_null() || container["envFrom"].is_array() {
        view.gap = Some("its pod does not show all its flags");
    }
    Some(view)
}
