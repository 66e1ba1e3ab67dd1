//! Where declared settings go on a kubeadm node, what they restart, and what must work afterwards.
//!
//! kubeadm rewrites the kubelet's configuration and the static pods when it joins or upgrades a
//! node. So each setting is written twice: as a patch that kubeadm applies then, and into the file
//! itself, which is what runs now.

mod api_server;
mod containerd;
mod control_plane;
mod files_annotation;
mod kubelet;
mod manifests;

pub use api_server::ApiServer;
use hullwright_planner::settings;
pub use kubelet::{CONFIG as KUBELET_CONFIG_FILE, FLAG_FILES as KUBELET_FLAG_FILES};

use super::security::profile;
use super::{KubeadmHost, config};
use crate::prelude::*;

/// Each file's section is labelled with its path.
pub fn sections() -> Vec<Section> {
    let files = chain!(kubelet::FILES, control_plane::PROGRAMS.map(|program| program.manifest));
    let family = Section::new("family", "if [ -d /etc/yum.repos.d ]; then echo rpm; fi");
    chain!(files.map(|path| Section::file(path, path)), [family], settings::sections()).collect()
}

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    manifests::plan(ctx, plan)?;
    let has_joined = |node: &PlannedNode, host: &HostFacts| !is_new(ctx, node, host);
    settings::plan(ctx, plan, &has_joined, &|node, editor| extend(ctx, node, editor))
}

/// Gives the steps after which a node that is to join has its pool's settings.
pub fn seed(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    node: Node,
    after: Vec<StepId>,
) -> Result<Vec<StepId>> {
    // A control plane that is being repaired gets a change later, through the whole gate.
    let is_repaired = node.host.has_etcd_data() && ctx.has_data;
    if !is_new(ctx, &node, node.host) || is_repaired || settings::has_open_transaction(node.host) {
        return Ok(after);
    }
    settings::seed(ctx, plan, (&node, node.host), &|node, editor| extend(ctx, node, editor), after)
}

/// What a pool's nodes would be told, for the doctor's rules to judge.
pub fn propose(cluster: &Cluster, pool: &Pool) -> Result<ProposedConfig> {
    let mut proposed = ProposedConfig::new(&cluster.version);
    kubelet::propose(cluster, pool, &mut proposed)?;
    containerd::propose(pool, &mut proposed)?;
    if pool.role == Role::ControlPlane {
        control_plane::propose(cluster, &mut proposed);
    }
    Ok(proposed)
}

/// Whether kubeadm has yet to write its files here.
fn is_new(ctx: &PlanContext, node: &PlannedNode, host: &HostFacts) -> bool {
    let never_registered = ctx.api.is_some() && node.object.is_none();
    !ctx.has_data || never_registered || !host.has_joined()
}

fn extend(ctx: &PlanContext, node: &PlannedNode, editor: &mut Editor) -> Result<()> {
    // An adopted node's own files are touched only for `security`, or to take that back.
    let is_touched = profile::has_settings(ctx.cluster) || !editor.found.note.merged.is_empty();
    let Some(node) = Node::of(node).filter(|node| is_touched || !ctx.is_adopted(node)) else {
        editor.watch(HealthCheck::unit("kubelet", false));
        return Ok(());
    };
    if !ctx.is_adopted(&node) {
        containerd::edit(ctx, node, editor)?;
    }
    kubelet::edit(ctx, node, editor)?;
    restart_readers(editor);
    editor.watch(HealthCheck::unit("containerd", false));
    if editor.has_joined {
        editor.watch(HealthCheck::unit("kubelet", false));
    }
    if node.is_control_plane() {
        control_plane::edit(ctx, node, editor)?;
    }
    Ok(())
}

/// Leaves a patch for kubeadm to apply when it next writes the file.
fn own_patch(editor: &mut Editor, name: &str, mode: u32, patch: &Value) {
    let (path, content) = (&format!("{}/{name}.json", config::PATCHES), &format!("{patch:#}\n"));
    editor.own(OwnedFile { path, content, mode, is_echo: editor.has_joined, ..Default::default() });
}

/// A program reads the files that its settings name only as it starts.
fn restart_readers(editor: &mut Editor) {
    fn names(value: &Value, path: &str) -> bool {
        match value {
            Value::Object(fields) => fields.values().any(|inner| names(inner, path)),
            Value::Array(items) => items.iter().any(|inner| names(inner, path)),
            _ => value == path,
        }
    }
    let settings = &editor.pool.settings;
    for path in editor.written() {
        if settings.containerd.values().any(|value| names(value, &path)) {
            editor.restart("containerd");
        }
        let is_flag = settings.kubelet_args.values().contains(&path);
        if is_flag || settings.kubelet.values().any(|value| names(value, &path)) {
            editor.restart("kubelet");
        }
    }
}
