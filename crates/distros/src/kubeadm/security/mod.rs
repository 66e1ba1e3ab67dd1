//! The standard profile, beyond the [settings](profile) that it declares.

pub mod encryption;
pub mod profile;
pub mod serving;

use hullwright_model::ProviderSpec;
use hullwright_model::shell::without_header;
use hullwright_planner::{coredns, policies};

use super::settings::ApiServer;
use super::software::Installer;
use super::{KubeadmHost, join};
use crate::prelude::*;

const LOOSE_FILES: &str = include_str!("loose_files.sh");

pub fn sections() -> Vec<Section> {
    let loose = format!("{}over_closed run find", without_header(LOOSE_FILES));
    let loose = Section::new("loose-files", loose).of_lines(|line| line.starts_with('/'));
    chain!(encryption::sections(), [serving::section(), loose]).collect()
}

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    serving::plan(ctx, plan)?;
    coredns::spread(ctx, plan);
    let pull = || Node::of(ctx.leader()).map(|it| Installer::try_enforcer(ctx.cluster, it));
    policies::plan(ctx, plan, HostFacts::has_image, || pull().unwrap_or_default())?;
    for node in Node::all(ctx).filter(|node| join::reason(ctx, *node).is_none()) {
        let (loose, script) = (node.host.section("loose-files"), close_files(ctx.cluster));
        if node.host.has_joined() && !loose.is_empty() && !script.is_empty() {
            plan.explain(node.name(), format!("others may read {}", loose.lines().format(", ")));
            plan.step(
                Stage::Addons,
                node.name(),
                "close its files",
                Op::job(Job::Modes, script),
                &[],
            );
        }
    }
    Ok(())
}

/// Empty unless the profile is standard.
pub fn close_files(cluster: &Cluster) -> Script {
    match cluster.safeguards.standard_profile {
        true => Script::of(LOOSE_FILES).text("over_closed find | xargs -r chmod 600").clone(),
        false => Script::new(),
    }
}

pub fn lacks(cluster: &Cluster, observed: &Observed) -> Vec<&'static str> {
    if cluster.safeguards.standard_profile {
        return Vec::new();
    }
    let mut hosts = observed.control_planes().filter_map(|machine| observed.host(&machine.name));
    let running = hosts.find_map(ApiServer::on);
    let lacks = |flag: &str| {
        let runs_with = running.is_some_and(|server| server.flag(flag).is_some());
        !runs_with && !cluster.api.args.api_server.contains_key(flag)
    };
    let is_local = matches!(cluster.provider, ProviderSpec::Local { .. });
    let all = [
        (lacks(encryption::FLAG), "encrypted Secrets"),
        (lacks("audit-policy-file"), "an audit log"),
        (lacks(serving::FLAG), "verified kubelets"),
        (lacks("admission-control-config-file"), "Pod Security"),
        (policies::are_ignored(cluster), "enforced NetworkPolicies"),
        (cluster.backups.is_none() && !is_local && cluster.adopted.is_none(), "scheduled backups"),
        (true, "certificates that renew themselves"),
    ];
    all.into_iter().filter_map(|(is_lacking, what)| is_lacking.then_some(what)).collect()
}
