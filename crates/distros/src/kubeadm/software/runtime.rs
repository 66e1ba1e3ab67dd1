//! containerd: which is new enough, how to install it, and its configuration.

use hullwright_model::software::upstream::{Architecture, CONTAINERD, Download, RUNC};
use hullwright_planner::reach;

use super::Installer;
use crate::kubeadm::{KubeadmHost, upgrade};
use crate::prelude::*;

pub const CONFIG: &str = "/etc/containerd/config.toml";
/// Where Flannel, Calico and most others put their own plugins.
pub const CNI_FOLDER: &str = "/opt/cni/bin";
pub const HOSTS_FOLDER: &str = "/etc/containerd/certs.d";
const UNIT: &str = "/etc/systemd/system/containerd.service";
/// The plugin of the configuration's version 2, which version 3 has split in two.
pub const CRI: &str = "io.containerd.grpc.v1.cri";
pub const CRI_RUNTIME: &str = "io.containerd.cri.v1.runtime";
pub const CRI_IMAGES: &str = "io.containerd.cri.v1.images";

pub fn is_version_1(host: &HostFacts) -> bool {
    System::of(host).containerd().is_some_and(|found| found < (2, 0))
}

/// No package brings security fixes to a release that we installed. A newer one is never taken back.
pub(super) fn is_ours_and_outdated(host: &HostFacts) -> bool {
    let version_of = |name| System::of(host).get(name)?.split(' ').find_map(Version::parse);
    let found = ["containerd", "runc"].map(version_of);
    host.digests.contains_key(UNIT) && found < [CONTAINERD, RUNC].map(Version::parse)
}

pub(super) fn downloads(architecture: Architecture) -> [Download; 2] {
    [Download::containerd(architecture), Download::runc(architecture)]
}

/// Installs the release that lies in `$work`. It takes the place of a package without removing it.
pub(super) fn install() -> Script {
    let unit = include_str!("containerd.service");
    Script::new().put(UNIT, 0o644, unit).text(include_str!("containerd.sh")).clone()
}

/// The folder that containerd is to take its CNI plugins from.
fn cni_folder(cluster: &Cluster, host: &HostFacts) -> &'static str {
    let is_ours = matches!(cluster.network.plugin, Plugin::Routes | Plugin::Vxlan);
    host.cni_folder().filter(|_| is_ours).unwrap_or(CNI_FOLDER)
}

/// Keeps its CNI plugins, its mirror and proxy, and the settings that this node last confirmed.
/// Says whether it must restart for that.
pub fn ensure(setup: &mut Setup, ctx: &PlanContext, node: Node) -> Result<bool> {
    let wanted = cni_folder(ctx.cluster, node.host);
    if let Some(found) = node.host.cni_folder().filter(|found| *found != wanted) {
        let script = setup.because(format!("{CNI_FOLDER} lacks the CNI plugins"));
        script.with_put().set("from", found).set("to", CNI_FOLDER);
        script.text(r#"for plugin in "$from"/*; do put "$to/${plugin##*/}" 755 <"$plugin"; done"#);
    }
    let is_new =
        setup.file(CONFIG, &config(ctx, node, Found::on(node.host)?.merged("containerd"))?);
    reach::ensure_mirror(setup, ctx.cluster, HOSTS_FOLDER);
    Ok(reach::ensure_proxy(setup, ctx.cluster, &["containerd"])? || is_new)
}

/// With these of a pool's settings merged into it.
pub fn config(ctx: &PlanContext, node: Node, settings: &Value) -> Result<String> {
    let is_for_version_2 = settings["plugins"][CRI].is_object();
    document::merged_toml(&stock_config(ctx, node, is_for_version_2), settings)
}

/// An upgrade that stopped at its downloads has left a kubeadm that names the next version's pause
/// image, which the node may lack. So it keeps the one that it has until its kubelet moves.
fn sandbox_image(ctx: &PlanContext, node: Node) -> String {
    let held = upgrade::version_held(ctx, node);
    let kept =
        System::of(node.host).get("sandbox").filter(|_| upgrade::tools_held(ctx, node) != held);
    kept.map_or_else(
        || Installer::new(ctx.cluster, node, held).reference(Image::Pause),
        String::from,
    )
}

/// It has the format of the containerd that is there: version 2 for 1.7, and 3 from 2.0. Settings
/// for version 2 keep that format, which containerd 2 converts, as it would ignore them in 3.
fn stock_config(ctx: &PlanContext, node: Node, is_for_version_2: bool) -> String {
    let (pause, folder) = (sandbox_image(ctx, node), cni_folder(ctx.cluster, node.host));
    let release =
        System::of(node.host).containerd().filter(|_| !is_for_version_2).unwrap_or_default();
    let [cri, runtime, images] =
        [CRI, CRI_RUNTIME, CRI_IMAGES].map(|it| format!("plugins.\"{it}\""));
    let (version, sandbox, runtime, images) = if release < (2, 0) {
        (2, format!("[{cri}]\nsandbox_image = \"{pause}\""), &cri, &cri)
    } else {
        let pinned = format!("[{images}.pinned_images]\nsandbox = \"{pause}\"");
        (3, format!("{pinned}\n\n[{runtime}]"), &runtime, &images)
    };
    let plugins = match release < (2, 1) {
        true => format!(r#"bin_dir = "{folder}""#),
        false => format!(r#"bin_dirs = ["{folder}"]"#),
    };
    let restrict =
        if may_lower_oom_scores(node.host) { "" } else { "restrict_oom_score_adj = true\n" };
    format!(
        r#"version = {version}

{sandbox}
{restrict}
[{runtime}.cni]
{plugins}

[{images}.registry]
config_path = "{HOSTS_FOLDER}"

[{runtime}.containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

[{runtime}.containerd.runtimes.runc.options]
SystemdCgroup = true
"#
    )
}

/// Without CAP_SYS_RESOURCE, no process can be made less likely to be killed than its parent.
fn may_lower_oom_scores(host: &HostFacts) -> bool {
    const CAP_SYS_RESOURCE: u64 = 1 << 24;
    let bits = u64::from_str_radix(host.section("capabilities").trim(), 16);
    bits.map_or(true, |bits| bits & CAP_SYS_RESOURCE != 0)
}
