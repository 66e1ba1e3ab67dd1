//! What is left to openshift-ansible, and so refused.

use hullwright_model::distributions::openshift::USUAL_RANGES;
use itertools::izip;

use super::{AZURE_CONFIG, OpenshiftHost, inspect};
use crate::prelude::*;

fn unsupported(task: &str, how: &str) -> Result<()> {
    Err(Error::refused(format!("hullwright does not {task} on OpenShift")).hint(how))
}

pub fn check(ctx: &PlanContext) -> Result<()> {
    match ctx.goal {
        Goal::None | Goal::Replace => ctx.nodes.iter().try_for_each(|node| check_node(ctx, node)),
        Goal::Renew(_) => {
            unsupported("renew certificates", "run openshift-ansible's redeploy-certificates.yml")
        }
        Goal::Rotate(_) | Goal::FinishRotation | Goal::Patch(_) => Ok(()),
        Goal::Restore(_) | Goal::FinishRestore(_) => {
            unsupported("restore etcd", "restore it on the masters with `etcdctl snapshot restore`")
        }
    }?;
    check_ranges(ctx)?;
    let versions = Version::parse(&ctx.cluster.version).zip(ctx.api.and_then(inspect::running));
    let Some((wanted, now)) = versions.filter(|(wanted, now)| wanted != now) else { return Ok(()) };
    Err(Error::refused(format!(
        "the file says {wanted}, but the cluster runs {now}, and hullwright does not upgrade OpenShift"
    ))
    .hint(format!("write `version: {now}`, or `3.11` for any patch")))
}

fn check_node(ctx: &PlanContext, node: &PlannedNode) -> Result<()> {
    let name = node.name();
    if node.action == NodeAction::Remove && node.is_control_plane() && node.object.is_some() {
        let how = "take it out of etcd and delete its Node yourself; then take it out of the file";
        return unsupported(&format!("remove a master, such as {name},"), how);
    }
    let Some(host) = node.host.filter(|_| node.stays()) else { return Ok(()) };
    if !ctx.is_adopted(node) {
        let why = format!("{name} has no OpenShift, and hullwright does not install it");
        let mut hint =
            "add the host with openshift-ansible's scaleup.yml, and then to the file".into();
        if ctx.cluster.in_tree_azure.is_some() {
            hint = format!(
                "copy {AZURE_CONFIG} to it from a master, or its kubelet will exit; {hint}"
            );
        }
        return Err(Error::refused(why).hint(hint));
    }
    let (is, role) = match (host.is_master(), node.is_control_plane()) {
        (false, true) => ("is no", "worker"),
        (true, false) => ("is a", "control-plane"),
        _ => return Ok(()),
    };
    Err(Error::refused(format!("{name} {is} master, and its pool's role says otherwise"))
        .hint(format!("move it to a pool with `role: {role}`")))
}

/// A range that the file leaves out has the usual value, which says nothing of the cluster.
fn check_ranges(ctx: &PlanContext) -> Result<()> {
    let Some(master) = ctx.leader().host.filter(|_| ctx.record.is_none()) else { return Ok(()) };
    let network = &ctx.cluster.network;
    let given = [("podCidr", network.pod_cidr), ("serviceCidr", network.service_cidr)];
    for ((field, given), found, usual) in izip!(given, inspect::ranges(master), USUAL_RANGES) {
        if let Some(found) = found.filter(|found| *found != given && given.to_string() != usual) {
            let why =
                format!("the file has {field} {given}, but the cluster was installed with {found}");
            return Err(Error::refused(why).hint(format!("write `{field}: {found}`")));
        }
    }
    Ok(())
}

/// etcd runs on the masters, unless the installer was told otherwise.
pub fn check_downtime(observed: &Observed, node: &str) -> Result<()> {
    let masters = observed.control_planes().map(|machine| machine.name.as_str());
    let (own, others): (Vec<_>, Vec<_>) = masters.partition(|name| *name == node);
    let serves = |name: &&str| observed.host(name).is_some_and(HostFacts::serves);
    let (up, down): (Vec<_>, Vec<_>) = others.into_iter().partition(serves);
    if own.is_empty() || down.is_empty() || up.len() > down.len() + 1 {
        return Ok(());
    }
    let down = down.join(" and ");
    let why = format!("etcd could lose its quorum with {node} down, as {down} is not serving");
    let hint = "bring that master back first; `hullwright doctor` looks for the cause";
    Err(Error::refused(why).hint(hint))
}
