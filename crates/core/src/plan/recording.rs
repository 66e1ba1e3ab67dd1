//! The last stage: every copy of the record is brought up to date.

use super::{Action, Draft, Member, Scene, Stage, Step, Target, Verb};
use crate::Secret;
use crate::record::{self, Record};
use crate::shell::Script;

pub fn plan(scene: &Scene<'_>, draft: &mut Draft) {
    let record = scene.next_record(true);
    let is_current = |copy: Option<&str>| {
        copy.and_then(|copy| Record::parse(copy).ok()).is_some_and(|copy| copy.agrees_with(&record))
    };
    if scene.observed.record_copies().into_iter().all(is_current) {
        return;
    }
    if !draft.has_changes() {
        draft.change(
            Verb::Update,
            Target::record(&scene.cluster.name),
            "the stored record is missing or out of date",
        );
    }
    let mut script = Script::new();
    script.put(record::PATH_ON_NODE, 0o600, &record.to_json());
    let secret =
        Action::Put { path: record::secret_path(), object: Secret::new(record.to_secret()) };
    let holders = scene.control_planes().filter(|member| member.host.is_some());
    let store = |holder: &Member<'_>| {
        let job = Action::job("record", script.clone());
        draft.step(Stage::Record, holder.name(), "store the record", job, &[])
    };
    let mut stored: Vec<_> = holders.map(store).collect();
    stored.push(draft.step(
        Stage::Record,
        Step::CLUSTER,
        "store the record in the API",
        secret,
        &[],
    ));
    draft.step(
        Stage::Record,
        Step::CLUSTER,
        "store the record with the provider",
        Action::SaveRecord(record.into()),
        &stored,
    );
}
