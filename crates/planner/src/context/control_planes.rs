//! Which of several control planes a plan goes by, what losing one costs, and their renewal.

use std::cmp::Reverse;

use hullwright_facts::node::Certificate;
use jiff::SignedDuration;

use super::{Distribution, PlanContext};
use crate::prelude::*;
use crate::{
    DatastoreState, Goal, HostFacts, Op, PlanBuilder, PlannedNode, RestoreSource, Stage, StepId,
    Target, Verb,
};

/// Twice the notice that `doctor` gives, so that a monthly `apply` never lets it come to that.
const RENEW_WITHIN: SignedDuration = SignedDuration::from_hours(60 * 24);

/// The CA of a control plane that holds data. The cluster's is the majority's.
fn vote(distribution: &dyn Distribution, host: &HostFacts) -> Option<CaBundle> {
    distribution.ca(host).filter(|_| distribution.datastore_state(host) > DatastoreState::Empty)
}

/// How many of these control planes have the same CA as `host`.
pub fn ca_votes<'a>(
    distribution: &dyn Distribution,
    host: &HostFacts,
    voters: impl Iterator<Item = &'a HostFacts>,
) -> usize {
    let Some(own) = vote(distribution, host) else { return 0 };
    voters.filter_map(|it| vote(distribution, it)).filter(|it| it.shares_key_with(&own)).count()
}

impl<'a> PlanContext<'a> {
    pub fn control_planes(&self) -> impl Iterator<Item = &PlannedNode<'a>> {
        self.nodes.iter().take_while(|node| node.is_control_plane())
    }

    /// The control plane that holds the cluster best, or else the one that is to start it.
    pub fn leader(&self) -> &PlannedNode<'a> {
        let best = self.control_planes().min_by_key(|it| {
            let is_chosen = match self.goal.restoring() {
                Some(RestoreSource::Survivor(name)) => name == it.name(),
                Some(RestoreSource::Backup(_)) => it.stays(),
                None => false,
            };
            Reverse((is_chosen, it.datastore, it.ca_votes, it.stays(), !it.is_removed()))
        });
        best.expect("a valid cluster has a control plane")
    }

    pub fn is_leader(&self, node: &PlannedNode) -> bool {
        self.leader().name() == node.name()
    }

    /// Refuses to make others follow a leader whose CA most control planes do not have.
    pub(crate) fn check_ca(&self) -> Result<()> {
        // In a restore the user has said which data counts, and an adopted node is never reset.
        let applies = self.goal.restoring().is_none() && self.cluster.adopted.is_none();
        let Some(host) = self.leader().host.filter(|_| applies) else { return Ok(()) };
        let own = vote(self.distribution, host);
        let voters = self.control_planes().filter(|it| it.stays() || self.is_leader(it));
        let votes = voters.filter_map(|it| Some((it.name(), vote(self.distribution, it.host?)?)));
        let (with, against): (Vec<_>, Vec<_>) =
            votes.partition(|(_, ca)| own.as_ref().is_some_and(|own| own.shares_key_with(ca)));
        if against.is_empty() || with.len() > against.len() {
            return Ok(());
        }
        let (leader, others) = (self.leader().name(), against.iter().map(|it| it.0).join(" and "));
        Err(Error::refused(format!("{leader} does not have the CA of {others}, and it cannot be told which is the cluster's"))
            .hint("compare their ca.crt with `hullwright ssh NODE`, and give the odd one the CA of the others"))
    }

    pub fn datastore_state(&self, node: &PlannedNode) -> DatastoreState {
        node.datastore
    }

    /// Whether the cluster's data goes, or has gone, with this control plane's machine.
    pub fn data_goes_with(&self, node: &PlannedNode) -> bool {
        let mut others = self.control_planes().filter(|other| other.name() != node.name());
        node.is_control_plane()
            && self.has_data
            && self.goal.restoring().is_none()
            && others.all(|other| other.datastore == DatastoreState::Empty)
    }

    /// Whether this run starts a cluster with nothing in its API, whatever that shows now.
    pub fn starts_empty(&self) -> bool {
        let leader = self.leader();
        let has_lost_it = self.api.is_none() && leader.datastore == DatastoreState::Empty;
        let loses_it = has_lost_it || leader.is_replaced();
        !self.has_data && self.goal.restoring().is_none() || loses_it && self.data_goes_with(leader)
    }

    /// Whether a step that only goes forward gets a backup first. A cluster that is still being
    /// built has nothing to keep, and one that is being restored has just come from one.
    fn deserves_backup(&self) -> bool {
        self.api.is_some_and(|api| api.record.is_some())
            && !matches!(self.goal, Goal::Restore(_) | Goal::FinishRestore(_))
    }

    /// Says in the plan that a backup comes first.
    pub fn announce_backup(&self, plan: &mut PlanBuilder, before: &str) {
        let target = Target::new("backup", &self.cluster.name);
        if self.deserves_backup() && !plan.has_change(&target) {
            plan.foresee(
                Verb::Create,
                target,
                format!("before {before}, which cannot be rolled back"),
            );
        }
    }

    /// Gives the stage's one backup step, if it needs one.
    pub fn backup_first(&self, plan: &mut PlanBuilder, stage: Stage, before: &str) -> Vec<StepId> {
        self.announce_backup(plan, before);
        let made = plan.find(stage, |step| matches!(step.op, Op::Backup));
        if made.is_some() || !self.deserves_backup() {
            return Vec::from_iter(made);
        }
        let mut steps = plan.chain_for([Target::new("backup", &self.cluster.name)], stage, &[]);
        steps.on(self.leader().name()).step("take a backup", Op::Backup).end()
    }

    /// Why a node that has these is to get new ones, if it is.
    pub fn why_renew<'c>(
        &self,
        mut own: impl Iterator<Item = &'c Certificate> + Clone,
    ) -> Option<String> {
        let (end, first) = own.clone().filter_map(|it| Some((it.not_after?, &it.name))).min()?;
        let (now, day) = (self.request.now, end.strftime("%F"));
        let renewed =
            |ends| Some(format!("{first} {ends} on {day}, so its certificates are renewed"));
        match self.goal {
            _ if end < now => renewed("expired"),
            _ if end < now + RENEW_WITHIN => renewed("expires"),
            Goal::Renew(old) if own.any(|certificate| old.contains(&certificate.der)) => {
                Some(format!("its certificates are renewed; the first would expire on {day}"))
            }
            _ => None,
        }
    }
}
