//! Has a control plane hand its work to the others before its servers stop, so that no client waits
//! for a timeout. Alone, or with no quorum, it has nobody to hand it to, and does nothing.

use hullwright_planner::health::host::etcdctl;

use crate::prelude::*;

/// For this long an API server that is asked to end goes on serving, and says that it is not ready.
/// keepalived and the workers' balancers take up to five seconds to turn away from it.
const DELAY_SECONDS: u32 = 6;

pub fn api_server_flags(cluster: &Cluster) -> Vec<(&'static str, String)> {
    let flags = [
        ("shutdown-delay-duration", format!("{DELAY_SECONDS}s")),
        // Or its watches keep it from ending until it is killed.
        ("shutdown-watch-termination-grace-period", "1s".into()),
    ];
    if has_stand_ins(cluster) { flags.into() } else { Vec::new() }
}

/// Whether other control planes can take one's work unnoticed.
pub fn has_stand_ins(cluster: &Cluster) -> bool {
    is_seamless(cluster) && cluster.control_plane_count() > 1
}

/// Whether the cluster has the settings for it. An older one gets them with the profile.
pub fn is_seamless(cluster: &Cluster) -> bool {
    cluster.safeguards.standard_profile
}

pub fn functions() -> Script {
    let mut script = etcdctl();
    script.set("drain_seconds", &(DELAY_SECONDS + 3).to_string());
    script.text(include_str!("virtual_ip.sh")).text(include_str!("step_aside.sh")).clone()
}

/// Leaves the kubelet stopped, so that it starts no API server until the node is back.
pub fn before_stop() -> Script {
    before_ending(&[])
}

/// As [`before_stop`], and ends these static pods too.
pub fn before_ending(pods: &[&str]) -> Script {
    let mut script = functions();
    script.text("if has_peers; then\nsystemctl stop kubelet\nstep_aside");
    if !pods.is_empty() {
        script.text(super::ASIDE).run(chain!(&["end_static_pods"], pods));
    }
    script.text("fi").clone()
}

/// So that they read new certificates or addresses. It needs [`super::ASIDE`].
pub fn restart_servers() -> Script {
    functions().text(include_str!("restart_servers.sh")).clone()
}

/// Also defines `begin_restarts`. The kubelet restarts with each manifest, so the node's other pods
/// leave their Services for a moment.
pub fn for_new_manifests() -> Script {
    functions().text(include_str!("follow_manifests.sh")).clone()
}

/// A new kubelet may replace every static pod, seconds after it has reported Ready. With the old
/// servers gone first, one that answers is the new one, and the next control plane may go.
pub fn before_new_kubelet() -> Script {
    before_ending(&["kube-controller-manager", "kube-scheduler", "etcd"])
}
