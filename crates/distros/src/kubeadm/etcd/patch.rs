//! etcd goes to its next minor only from a late patch, which mends the list of members as it
//! starts. kubeadm skips that patch, so each member is taken through it first.

use hullwright_model::software::upstream::EtcdPatch;

use super::{MANIFEST, container_on, image_on};
use crate::kubeadm::software::Installer;
use crate::kubeadm::step_aside;
use crate::prelude::*;
use crate::upgrade::STAGE;

/// Gives the steps after which kubeadm may upgrade the `outdated` nodes. Nothing restarts before
/// the steps in `ready`.
pub fn plan(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    outdated: &[Node],
    mut ready: Vec<StepId>,
) -> Result<Vec<StepId>> {
    let (cluster, version) = (ctx.cluster, ctx.cluster.version.as_str());
    // The assembled bundle has one etcd for every version.
    let patch = EtcdPatch::before(version).filter(|_| cluster.software.source != Source::Assembled);
    let Some(patch) = patch else { return Ok(ready) };

    let mut behind = Vec::new();
    for node in outdated.iter().filter(|node| node.is_control_plane()) {
        check_flags(*node, patch)?;
        // A ruined manifest is mended before this is asked again.
        let Some(image) = image_on(node.host) else { continue };
        let found = version_of(*node, &image)?;
        if found >= patch.least {
            continue;
        }
        let reason = format!(
            "its etcd {found} first becomes {}, as etcd's next minor needs {} or later",
            patch.image, patch.least
        );
        plan.explain(node.name(), reason);
        let mut steps = plan.chain(STAGE, node.name(), &[]);
        Installer::of_etcd_patch(cluster, *node, patch).add_to(&mut steps);
        ready.extend(steps.end());
        behind.push((node.name(), image));
    }
    for (name, old_image) in behind {
        let mut script = step_aside::for_new_manifests();
        script.set("node", name).set("manifest", MANIFEST).set("image", patch.image);
        script.set("old_image", &old_image).text(include_str!("patch.sh"));
        let mut steps = plan.chain(STAGE, name, &ready);
        ready = steps.job("patch etcd", Job::PatchEtcd, script).await_api().end();
    }
    Ok(ready)
}

fn version_of(node: Node, image: &str) -> Result<Version> {
    let tag = image.split('@').next().and_then(|name| name.rsplit_once(':'));
    tag.and_then(|(_, tag)| Version::parse(tag)).ok_or_else(|| {
        Error::refused(format!(
            "{} runs etcd from {image}, whose tag does not tell whether it can be upgraded",
            node.name()
        ))
        .hint(format!("name the image by its version in {MANIFEST} there"))
    })
}

/// The node's own flags count, as a change to them comes after the upgrade.
fn check_flags(node: Node, patch: EtcdPatch) -> Result<()> {
    let (container, next) = (container_on(node.host).unwrap_or_default(), patch.least.minor + 1);
    let arguments = items(&container["args"]).iter().filter_map(Value::as_str);
    let mut flags = arguments.filter_map(|it| it.trim_start_matches('-').split('=').next());
    let Some(flag) = flags.find(|flag| is_refused_by(next, flag)) else { return Ok(()) };
    Err(Error::refused(format!(
        "etcd on {} has the flag --{flag}, with which etcd 3.{next} does not start",
        node.name()
    ))
    .hint("put the version back, take the flag out of api.args.etcd and apply that first"))
}

fn is_refused_by(minor: u32, flag: &str) -> bool {
    match flag.strip_prefix("experimental-") {
        // kubeadm gives 3.6 the first two by their new names, and it takes only one of each.
        Some("initial-corrupt-check" | "watch-progress-notify-interval" | "enable-v2v3") => true,
        Some(_) => minor >= 7,
        None => flag == "enable-v2" || flag.starts_with("proxy"),
    }
}
