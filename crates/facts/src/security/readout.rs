//! Components as the probe shows them.

use itertools::Itertools;
use serde_json::Value;

use super::objects::of_pod;
use super::{Component, File, Security, Settings};
use crate::node::{KUBELET_CONFIG, Layout, microk8s};
use crate::probe::Readout;
use crate::text::parse_yaml;
use crate::{NodeFacts, Origin, StrExt};

impl Security {
    pub(crate) fn read_node(&mut self, node: &NodeFacts, readout: &Readout) {
        let host = self.host(&node.name);
        host.is_machine = true;
        host.views.extend(match node.layout {
            Layout::MicroK8s => of_microk8s(node),
            _ => Vec::from_iter(of_kubelet_unit(node, readout)),
        });
        // The rest is asked for only at `Depth::Security`.
        if readout.of_kind("modes").next().is_none() {
            return;
        }
        host.views
            .extend(readout.of_kind("program").filter_map(|it| of_process(node, readout, it)));
        let manifests =
            node.files.iter().filter(|it| it.0.starts_with("/etc/kubernetes/manifests/"));
        host.views.extend(manifests.filter_map(|(path, text)| {
            of_pod(&parse_yaml(text).ok()?, node.origin(path, None, ""))
        }));
        host.has_etcd_user = readout.get("etcd-user").map(|it| it.trim() != "absent");
        let lines =
            readout.of_kind("modes").flat_map(|(of, all)| all.lines().map(move |it| (of, it)));
        host.files = Some(lines.filter_map(file).collect());
    }
}

/// The probe reaches a process's files through its own root.
fn plain(path: &str) -> String {
    pattern!(r"^/proc/\d+/root").replace(path, "").replace("//", "/")
}

fn file((label, line): (&str, &str)) -> Option<File> {
    let (component, kind) = label.split_once(' ')?;
    let (mode, owner, path) = line.splitn(3, ' ').collect_tuple()?;
    Some(File {
        component: component.parse().ok()?,
        kind: kind.parse().ok()?,
        path: plain(path),
        mode: u32::from_str_radix(mode, 8).ok()?,
        owner: owner.into(),
    })
}

fn config(node: &NodeFacts, path: &str, text: &str) -> Result<(Value, Origin), String> {
    let parsed = if text.trim().is_empty() { Ok(Value::Null) } else { parse_yaml(text) };
    let parsed = parsed.map_err(|_| format!("{path} does not parse"))?;
    Ok((parsed, node.origin(path, None, "")))
}

fn of_process(
    node: &NodeFacts,
    readout: &Readout,
    (name, flags): (&str, &str),
) -> Option<Settings> {
    let origin = node.origin(&format!("{name}'s command line"), None, "");
    let mut view = Settings::from_words(name.parse().ok()?, flags.lines(), origin);
    let kind = format!("config-{name}");
    let files = readout.of_kind(&kind).collect_vec();
    if !files.is_empty() && !readout.failed(&kind) {
        view.configs = files.iter().map(|(path, text)| config(node, &plain(path), text)).collect();
    }
    Some(view)
}

/// What every full probe shows of the kubelet. The unit's process may be only a wrapper.
fn of_kubelet_unit(node: &NodeFacts, readout: &Readout) -> Option<Settings> {
    let mut words = readout.text("kubelet-command").split_whitespace();
    words.next().filter(|program| program.after_last("/") == "kubelet")?;
    let origin = node.origin("kubelet's command line", None, "");
    let mut view = Settings::from_words(Component::Kubelet, words, origin);
    if view.last("config") == Some(KUBELET_CONFIG)
        && view.last("config-dir").is_none()
        && let Some(text) = node.files.get(KUBELET_CONFIG)
    {
        view.configs = config(node, KUBELET_CONFIG, text).map(|it| vec![it]);
    }
    Some(view)
}

/// All run in one process, which reads each one's flags from a file.
fn of_microk8s(node: &NodeFacts) -> Vec<Settings> {
    let own = Component::OF_CONTROL_PLANE.into_iter().filter(|_| node.is_control_plane());
    let view = |component: Component| {
        let path = microk8s::arguments(&component.to_string());
        let lines = node.files.get(&path)?.lines().filter(|it| !it.trim_start().starts_with('#'));
        let words = lines.flat_map(str::split_whitespace);
        Some(Settings::from_words(component, words, node.origin(&path, None, "")))
    };
    own.chain([Component::Kubelet, Component::KubeProxy]).filter_map(view).collect()
}
