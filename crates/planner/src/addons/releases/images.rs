//! A release's image archives, for nodes that have no registry to pull from.

use crate::prelude::*;
use crate::{Op, PlanBuilder, PlanContext, PlannedNode, Stage, StepId};

/// Has an empty file for each archive that was loaded, named by its digest. containerd keeps
/// nothing that would tell which archive an image came from.
pub const LOADED: &str = "/var/lib/hullwright/archives";

pub(crate) fn section() -> Section {
    Section::folder("archives", LOADED)
}

pub(super) fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) {
    let read = ctx.cluster.releases.iter().filter_map(|it| Some((it, it.files.0.as_ref()?)));
    let archives = read.flat_map(|(release, files)| release.images.iter().zip(&files.images));
    for (node, _) in ctx.workable() {
        load(ctx, plan, Stage::Addons, node, archives.clone(), Vec::new());
    }
}

/// Loads those that the node lacks, each given as it was written, with its place and its digest.
/// Gives the steps after which the node has them all.
pub fn load<'a>(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    stage: Stage,
    node: &PlannedNode,
    archives: impl Iterator<Item = (&'a String, &'a (PathBuf, String))>,
    mut after: Vec<StepId>,
) -> Vec<StepId> {
    let name = node.name();
    for (written, (path, digest)) in archives {
        if node.host.is_none_or(|host| host.lists("archives", digest)) {
            continue;
        }
        let mut script = Script::new();
        script.run(["sh", "-c", &ctx.distribution.import_images()]).with_flush().text("flush");
        script.run(["mkdir", "-p", LOADED]);
        script.run(["touch", &format!("{LOADED}/{digest}")]);
        let upload = Op::Upload { path: path.clone(), command: script.sh_command() };
        plan.explain(name, format!("it gets the images in {written}"));
        after = vec![plan.step(stage, name, format!("load {written}"), upload, &after)];
    }
    after
}
