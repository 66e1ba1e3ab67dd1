//! What lets a person on a node run `crictl` and `etcdctl` with no flags.

use hullwright_model::software::PROGRAM_FOLDER;
use hullwright_planner::health::host::static_pods;

use super::config::CRI_SOCKET;
use crate::prelude::*;

const CRICTL_SETTINGS: &str = "/etc/crictl.yaml";

/// Once, as the host is first prepared, and only where it has none of its own.
pub fn provide(script: &mut Script, node: Node) {
    if node.pool.is_none_or(|pool| !pool.settings.files.contains_key(CRICTL_SETTINGS)) {
        let settings = format!("runtime-endpoint: {CRI_SOCKET}\n");
        script.with_put().set("path", CRICTL_SETTINGS).set("text", &settings);
        script.text(r#"[ -e "$path" ] || printf %s "$text" | put "$path" 644"#);
    }
    if node.is_control_plane() {
        let wrapper =
            format!("#!/bin/sh\n{}", static_pods().text(include_str!("etcdctl.sh")).body());
        script.with_put().set("path", &format!("{PROGRAM_FOLDER}/etcdctl")).set("text", &wrapper);
        script.text(r#"command -v etcdctl >/dev/null || printf %s "$text" | put "$path" 755"#);
    }
}
