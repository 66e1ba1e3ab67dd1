//! The Helm releases that the file declares.

mod agents;
pub mod images;

pub use agents::{DAEMON_SETS, agent_problems, daemon_sets_of};
use hullwright_model::{Chart, Result, document};

use crate::data::Destruction;
pub use crate::helm::tolerations::{NO_DAEMON_SET, tolerate, tolerations};
pub use crate::helm::{Install, Revision, Uninstall, belongs};
use crate::plan::ownership;
use crate::settings::changed_lines;
use crate::{Op, PlanBuilder, PlanContext, Stage, Target, Verb};

/// Removals first, then the rest in the file's order, so that one may need those before it.
pub(crate) fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    images::plan(ctx, plan);
    let is_kept = !ctx.starts_empty();
    if ctx.request.only.is_some() || ctx.api.is_none() && is_kept {
        return Ok(());
    }
    let mut last = Vec::new();
    let mut add = |plan: &mut PlanBuilder, verb: &str, name: &str, op| {
        let title = format!("{verb} release {name}");
        last = plan.chain_for([target(name)], Stage::Releases, &last).step(title, op).end();
    };
    for revision in ctx.undeclared_releases().filter(|_| is_kept) {
        let Some(release) = ownership::release(revision, &ctx.cluster.id) else { continue };
        let reason = format!("it is no longer declared in namespace {}", revision.namespace);
        plan.foresee(Verb::Remove, target(&revision.name), reason);
        let losses = ctx.lost_by(Destruction::Uninstall(revision.clone().into()));
        add(plan, "uninstall", &revision.name, Op::Uninstall(release, losses));
    }
    // Without its files, as in `replace`, a release is left as it is.
    for release in ctx.cluster.releases.iter().filter(|release| release.files.0.is_some()) {
        let install = Box::new(Install::of(ctx.cluster, release)?);
        let installed = ctx.releases.iter().find(|revision| is_kept && revision.is(release));
        if let Some(revision) = installed {
            let Some((reason, diff)) = why_upgrade(ctx, &install, revision)? else { continue };
            plan.explain(target(&release.name), reason).diff = diff;
        } else {
            let how = if release.take_over { ", taking over any of that name" } else { "" };
            let (chart, namespace) = (release.describe_chart(), &release.namespace);
            let reason = format!("chart {chart}, in namespace {namespace}{how}");
            plan.foresee(Verb::Create, target(&release.name), reason);
        }
        let losses = is_kept.then(|| ctx.lost_by(Destruction::Install(install.clone())));
        let verb = if installed.is_some() { "upgrade" } else { "install" };
        add(plan, verb, &release.name, Op::Install(install, losses.unwrap_or_default()));
    }
    Ok(())
}

fn target(name: &str) -> Target {
    Target::new("release", name)
}

/// The reason, and a diff of its values.
type Upgrade = (String, String);

/// None if it need not be upgraded.
fn why_upgrade(ctx: &PlanContext, install: &Install, found: &Revision) -> Result<Option<Upgrade>> {
    let (release, Revision { number, status, .. }) = (&install.release, found);
    let plainly = |reason: String| Ok(Some((reason, String::new())));
    if status != "deployed" {
        return plainly(format!("its revision {number} is {status}"));
    }
    if !found.is_as_we_left_it() {
        return plainly(format!("it has drifted: revision {number} was made by hand"));
    }
    if found.was_made_from(install) {
        let drift = ctx.api.map_or(Ok(None), |api| agents::drift(api, install))?;
        let edits = ctx.request.survey.edits.get(&found.path()).filter(|edits| !edits.is_empty());
        let edits = edits.map(|edits| format!("it has drifted: {}", edits.join(", ")));
        return drift.or(edits).map_or(Ok(None), plainly);
    }
    let (mut reasons, mut diff) = (Vec::new(), String::new());
    if let Some(record) = &ctx.record
        && let Some(old) = record.cluster.releases.iter().find(|old| found.is(old))
    {
        if (&old.chart, &old.version) != (&release.chart, &release.version) {
            reasons.push(format!("its chart becomes {}", release.describe_chart()));
        }
        if old.values != release.values {
            let what =
                if matches!(release.chart, Chart::Manifests(_)) { "objects" } else { "values" };
            reasons.push(format!("its {what} change"));
            let (old, new) = (document::write(&old.values)?, document::write(&release.values)?);
            diff = format!("=== {what}\n{}", changed_lines(&old, &new));
        }
        if old.every_node.then(|| tolerations(&record.cluster)) != install.tolerations {
            reasons.push("the taints that its DaemonSets tolerate change".into());
        }
    }
    if reasons.is_empty() {
        reasons.push("its chart, a values file or a secret has changed".into());
    }
    Ok(Some((reasons.join("; "), diff)))
}
