//! The user's own hosts: how one comes into the cluster, and how it is given back.

use hullwright_facts::node::ROUTE_PROTOCOL;

use super::{keys, machines};
use crate::prelude::*;
use crate::{
    Chain, Change, Distribution, HostFacts, Job, Losses, Observed, PlanBuilder, PlanContext,
    PlannedNode, Target, Verb,
};

const DROP_LEDGER: &str = include_str!("drop_ledger.sh");

/// A host is in the record before anything is written to it.
pub fn enrol(ctx: &PlanContext, plan: &mut PlanBuilder) {
    let is_bare =
        |host: &HostFacts| host.identity.is_none() && !ctx.distribution.has_kubernetes(host);
    for (node, _) in ctx.workable().filter(|(_, host)| is_bare(host)) {
        let (role, version) = (node.spec.role.as_str(), &ctx.cluster.version);
        let place = ctx.known_host(node).map(|host| host.login.place()).unwrap_or_default();
        let reason = match node.object {
            Some(_) => format!("{place} has lost all that was installed, so it is set up again"),
            None => format!("{role} on {place}, Kubernetes {version}"),
        };
        plan.membership(Verb::Create, node.name(), reason);
    }
    if ctx.workable().any(|(node, _)| !node.is_listed) {
        machines::record_new_nodes(ctx, plan, &[]);
    }
}

/// Fails if a change removes a node of a pool whose hosts come from another tool. That may list
/// too few by accident, as in the wrong workspace, and nobody has then edited the cluster file.
pub fn refuse_removals(cluster: &Cluster, record: &Record, changes: &[Change]) -> Result<()> {
    let removed = || changes.iter().filter(|change| change.action() == Verb::Remove);
    let is_removed = |name: &str| removed().any(|change| change.target == Target::node(name));
    let dropped = String::from_iter(record.nodes.iter().filter_map(|node| {
        let source = cluster.pool(&node.pool)?.hosts_from.as_ref()?;
        is_removed(&node.name).then(|| format!("\n  {} is no longer in {}", node.name, source.path))
    }));
    if dropped.is_empty() {
        return Ok(());
    }
    Err(Error::failed(format!(
        "this would remove hosts that `hostsFrom` has stopped listing, so nothing was changed:{dropped}"
    ))
    .hint("check the source; if they are to leave the cluster, add --remove-hosts"))
}

/// What becomes of a host that has left the file.
pub fn why_removed(ctx: &PlanContext, node: &PlannedNode) -> String {
    let info = ctx.distribution.info();
    let outcome = match node.host.map(|host| Reset::of(ctx.distribution, &ctx.cluster.id, host)) {
        _ if !info.installs => {
            "its Node is removed, but it is NOT reset, and registers again if it restarts"
        }
        Some(Some(_)) => "it is drained and reset",
        Some(None) => "it is NOT reset, as its Kubernetes is not ours",
        None => &format!(
            "it is NOT reset, as it cannot be reached ({}); if it returns, run `{}` there",
            ctx.unreachable(node).unwrap_or("no login"),
            info.reset_by_hand
        ),
    };
    format!("it is no longer in the file; {outcome}")
}

/// All that giving a host back needs to know of it.
pub struct Reset<'a> {
    keys: &'a str,
    is_claimed: bool,
}

impl<'a> Reset<'a> {
    /// None unless it would take nothing but what is the cluster's.
    pub fn of(distribution: &dyn Distribution, id: &str, host: &'a HostFacts) -> Option<Self> {
        let is_claimed = host.identity.is_some();
        let is_safe = host.belongs_to(id) || !is_claimed && !distribution.has_kubernetes(host);
        is_safe.then(|| Self { keys: host.section(keys::SECTION), is_claimed })
    }

    /// Of a host that could not all be read, if enough was. One whose identity is unknown is still
    /// ours while it runs the cluster's Node of that name.
    pub fn of_unreadable(observed: &'a Observed, id: &str, name: &str) -> Option<Self> {
        let probed = observed.probed(name)?;
        let is_ours = match probed.identity() {
            Seen::Known(identity) => identity.cluster_id == id,
            Seen::Absent => false,
            Seen::Unknown(_) => observed.node(name)?.boot_id()? == probed.boot_id()?,
        };
        let keys = probed.section(keys::SECTION).get().ok()?.unwrap_or_default();
        is_ours.then_some(Self { keys, is_claimed: true })
    }

    /// Takes Kubernetes and our files off the host, and puts back the bytes that we replaced.
    pub fn add_to(
        &self,
        steps: &mut Chain,
        of: &dyn Distribution,
        keep_etcd: bool,
        losses: Losses,
    ) {
        let mut script = keys::withdrawal(self.keys);
        if !of.info().installs {
            script.text(include_str!("forget.sh")).set("own_log", "forget.log").text(DROP_LEDGER);
            script.text("sync");
            steps.job("remove hullwright's files", Job::LetGo, script);
            return;
        }
        script.set_flag("keep_etcd", keep_etcd).set("protocol", ROUTE_PROTOCOL);
        script.text(include_str!("undeclare.sh"));
        script.set("reset", &of.reset().render()).text(include_str!("give_back.sh"));
        if self.is_claimed {
            script.text(include_str!("leftovers.sh")).append(&of.restore_host());
        }
        script.set("own_log", "reset.log").text(DROP_LEDGER).text("sync -f /etc");
        steps.job("reset the host", Job::GiveBack(losses), script);
    }
}
