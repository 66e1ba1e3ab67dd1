//! The images of `hullwright load`. Each node has a file that names them, and the file's own name
//! counts the loads, so a node that is new or was away copies them from one that has had all.

use super::releases::images::LOADED;
use crate::prelude::*;
use crate::{Chain, Distribution, HostFacts, Observed, Op, PlanBuilder, PlanContext, Stage};

const LIST: &str = "loaded-";

#[derive(Debug, Clone)]
pub struct ImageArchive {
    pub path: PathBuf,
    /// As containerd will list them.
    pub images: Vec<String>,
}

pub(crate) fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) {
    let Some(fullest) = fullest(ctx.observed) else { return };
    for (node, host) in ctx.workable().filter(|(_, host)| loads(host) < fullest.0) {
        // A host that has yet to be set up has no containerd to take them.
        if ctx.distribution.has_kubernetes(host) {
            plan.explain(node.name(), "it gets the images that were loaded before");
            catch_up(ctx.distribution, &mut plan.chain(Stage::Addons, node.name(), &[]), fullest);
        }
    }
}

pub(crate) fn add<'a>(
    distribution: &dyn Distribution,
    observed: &Observed,
    nodes: impl Iterator<Item = &'a str>,
    archives: &[ImageArchive],
    plan: &mut PlanBuilder,
    stage: Stage,
) {
    let (nodes, fullest) = (nodes.collect_vec(), fullest(observed));
    let (done, mut caught_up) = (fullest.map_or(0, |(count, _)| count), Vec::new());
    for &node in &nodes {
        let images = archives.iter().flat_map(|archive| &archive.images).join(", ");
        plan.explain(node, format!("it gets {images}"));
        if let Some(fullest) = fullest.filter(|_| observed.host(node).map_or(0, loads) < done) {
            let mut steps = plan.chain(stage, node, &[]);
            catch_up(distribution, &mut steps, fullest);
            caught_up.extend(steps.end());
        }
    }
    let held = distribution.ctr().map(|mut ctr| ctr.text("k8s_ctr content ls --quiet").clone());
    for node in nodes {
        let mut steps = plan.chain(stage, node, &caught_up);
        for (ImageArchive { path, images }, count) in archives.iter().zip(done + 1..) {
            let mut script = with_list(Script::new(), count);
            script.run(["sh", "-c", &distribution.import_images()]);
            let command = script.set("names", &images.join(" ")).text("note").sh_command();
            let load = Op::LoadImages { path: path.clone(), held: held.clone(), command };
            steps.step(format!("load {}", images.join(", ")), load);
        }
    }
}

fn catch_up(distribution: &dyn Distribution, steps: &mut Chain, (count, from): (u64, &str)) {
    let Some(ctr) = distribution.ctr() else { return };
    let script = with_list(ctr.clone(), count).text("give").clone();
    let command = with_list(ctr, count).text("take").sh_command();
    steps.step("copy the loaded images", Op::Copy { from: from.into(), script, command });
}

fn with_list(mut script: Script, count: u64) -> Script {
    script.set("stem", &format!("{LOADED}/{LIST}")).set("count", &count.to_string());
    script.with_flush().text(include_str!("loaded.sh")).clone()
}

fn loads(host: &HostFacts) -> u64 {
    let count = |name: &str| name.trim().strip_prefix(LIST)?.parse().ok();
    host.section("archives").lines().filter_map(count).max().unwrap_or(0)
}

/// The most loads that a node has had, and that node. None before the first.
fn fullest(observed: &Observed) -> Option<(u64, &str)> {
    let count = |name| Some((loads(observed.host(name)?), name));
    observed.hosts.keys().filter_map(|name| count(name.as_str())).max().filter(|it| it.0 > 0)
}
