//! `patch`: each node's system packages and container runtime, drained and in turn.

use super::machines::handing_over;
use crate::prelude::*;
use crate::{Job, Op, PlanBuilder, PlanContext, Stage, Updates, Verb};

const STAGE: Stage = Stage::Hosts;
const NAMES_SHOWN: usize = 4;

fn script() -> Script {
    Script::of(include_str!("patch.sh"))
}

impl Updates {
    /// Refreshes the node's lists of packages, and changes nothing else.
    pub fn script() -> Script {
        script().text("list_updates\nwhy_reboot | sed 's/^/reboot /'").clone()
    }

    pub fn read(node: &str, printed: &str) -> Self {
        let all = |kind| printed.lines().filter_map(move |it| Some(it.strip_prefix(kind)?.into()));
        Self {
            node: node.into(),
            packages: all("package ").collect(),
            awaits_reboot: all("reboot ").next(),
        }
    }

    fn describe(&self) -> Option<String> {
        let named = self.packages.iter().take(NAMES_SHOWN).join(", ");
        Some(match self.packages.len() {
            0 => return None,
            1 => format!("{named} is updated"),
            2..=NAMES_SHOWN => format!("{named} are updated"),
            count => format!("{named} and {} more are updated", count - NAMES_SHOWN),
        })
    }
}

/// Workers go first. A step that fails holds up all that follow, so no second node is touched.
pub(crate) fn plan(ctx: &PlanContext, plan: &mut PlanBuilder, asked: &[Updates]) -> Result<()> {
    if let Err(why) = &ctx.observed.api {
        let message = format!("no node can be drained, as the API does not answer: {why}");
        return Err(Error::refused(message).hint("`hullwright doctor` looks for the cause"));
    }
    let nodes = ctx
        .workable()
        .filter_map(|(node, _)| Some((node, asked.iter().find(|it| it.node == node.name())?)));
    let is_out = |node: &crate::PlannedNode| node.object.is_some_and(|it| it.is_cordoned_by_us());
    let mut turn = Vec::new();
    // One that an earlier run left drained is finished first, or two would be out at once.
    for (node, updates) in nodes.sorted_by_key(|(node, _)| (!is_out(node), node.is_control_plane()))
    {
        let (name, [fetch, install]) = (node.name(), ctx.distribution.runtime_update(ctx, node));
        let runtime = (!install.is_empty()).then(|| "its containerd is updated".to_owned());
        let left = is_out(node).then(|| "an earlier run left it drained".to_owned());
        let reasons = [updates.describe(), runtime, updates.awaits_reboot.clone(), left];
        let reasons = reasons.iter().flatten().join("; ");
        if reasons.is_empty() {
            continue;
        }
        ctx.distribution.check_downtime(ctx.observed, name)?;
        plan.foresee(
            Verb::Restart,
            name,
            format!("{reasons}; it is drained, and rebooted if need be"),
        );
        let mut steps = plan.chain(STAGE, name, &turn);
        fetch.into_iter().for_each(|(title, op)| _ = steps.step(title, op));
        if !updates.packages.is_empty() {
            steps.job(
                "download the updates",
                Job::Packages,
                script().text("download_updates").clone(),
            );
        }
        steps.drain();
        if !updates.packages.is_empty() {
            steps.job("install the updates", Job::Patch, script().text("install_updates").clone());
        }
        install.into_iter().for_each(|(title, op)| _ = steps.step(title, op));
        if let Some(handing) = handing_over(ctx.distribution, ctx.observed, node.spec.role) {
            steps.step_aside(
                script().text(r#"[ "$(why_reboot)" ] || exit 0"#).append(&handing).clone(),
            );
        }
        steps.step("reboot if need be", Op::RebootIf(script().text("why_reboot").clone()));
        if node.is_control_plane() {
            steps.await_api();
        }
        steps.await_ready().step("try a pod", Op::AwaitWorking(ctx.cluster.probe_image()));
        turn = steps.uncordon().end();
    }
    Ok(())
}
