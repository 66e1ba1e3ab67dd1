//! The last stage: every copy of the record is brought up to date.

use super::{Job, Op, PlanBuilder, PlanContext, PlannedNode, Stage, Step, Target};
use crate::Secret;
use crate::record::{self, Record};
use crate::shell::Script;

pub fn plan(scene: &PlanContext<'_>, draft: &mut PlanBuilder) {
    announce_protection(scene, draft);
    let record = scene.next_record(true);
    let is_current = |copy: Option<&str>| {
        copy.and_then(|copy| Record::parse(copy).ok()).is_some_and(|copy| copy.agrees_with(&record))
    };
    let fits_secret = record.fits_secret();
    // A Secret that is too small keeps an older record, which its serial outranks.
    let excused = !fits_secret && scene.api.is_some_and(|api| !is_current(api.record.as_deref()));
    let stale = scene.observed.record_copies().into_iter().filter(|copy| !is_current(*copy));
    if stale.count() == usize::from(excused) {
        return;
    }
    if !draft.has_changes() {
        draft.explain(
            Target::record(&scene.cluster.name),
            "the stored record is missing or out of date",
        );
    }
    let mut script = Script::new();
    script.put(record::PATH_ON_NODE, 0o600, &record.to_json());
    let holders = scene.control_planes().filter(|member| member.host.is_some());
    let store = |holder: &PlannedNode<'_>| {
        let job = Op::job(Job::Record, script.clone());
        draft.step(Stage::Record, holder.name(), "store the record", job, &[])
    };
    let mut stored: Vec<_> = holders.map(store).collect();
    if fits_secret {
        let put = Op::Put { path: record::secret_path(), object: Secret::new(record.to_secret()) };
        let title = "store the record in the API";
        stored.push(draft.step_for([], Stage::Record, Step::CLUSTER, title, put, &[]));
    }
    draft.step(
        Stage::Record,
        Step::CLUSTER,
        "store the record with the provider",
        Op::SaveRecord(record.into()),
        &stored,
    );
}

/// Whichever step first writes the record lifts the protection, so every stage depends on this.
fn announce_protection(scene: &PlanContext<'_>, draft: &mut PlanBuilder) {
    let Some(recorded) = scene.record.as_ref().map(|record| record.cluster.protect) else { return };
    let target = Target::record(&scene.cluster.name);
    match (recorded, scene.cluster.protect) {
        (true, false) => {
            draft
                .explain(target, "`protect` is lifted, so `delete` can remove the cluster")
                .lift_protection();
        }
        (false, true) => _ = draft.explain(target, "`protect` is set, so `delete` is refused"),
        _ => {}
    }
}
