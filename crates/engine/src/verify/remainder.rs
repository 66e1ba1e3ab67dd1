//! The parts of health that `verify`'s own pods cannot show, as they tolerate every taint and run
//! in a namespace that policies often spare.

use std::collections::BTreeMap;

use hullwright_model::Result;
use hullwright_planner::Step;
use hullwright_planner::health::{Aspect, Health, Unchecked, scheduling};
use tokio::time::{Duration, sleep, timeout};

use super::{Check, Verifier};
use crate::health::health_within;
use crate::{ObserveMode, Scope, Task, first_few, require_none};

const UNPROVEN: [Aspect; 5] = [
    Aspect::ControlPlane,
    Aspect::EtcdMembers,
    Aspect::EtcdAlarms,
    Aspect::Admission,
    Aspect::Scheduling,
];
const PAUSE: Duration = Duration::from_millis(500);
const API_DEADLINE: Duration = Duration::from_secs(3);

/// Adds a failed check for each aspect that is not healthy.
pub async fn verify(verifier: &Verifier<'_>, checks: &mut Vec<Check>) -> Result<Vec<Unchecked>> {
    let Verifier { seen, record, skipped, limit, .. } = verifier;
    let (api, observer) = (seen.observer.client()?, &seen.observer);
    let has_passed = checks.iter().all(|check| check.ok);
    if !has_passed && timeout(API_DEADLINE, api.answers()).await != Ok(true) {
        return Ok(Vec::new());
    }
    // An add-on's status lags behind a change, and follows from a check that has failed.
    let is_whole = has_passed && !verifier.is_after_change;
    let (mut health, mut is_first) = (Health::default(), true);
    let mut look = async || {
        health = if std::mem::take(&mut is_first) {
            let mut found = health_within(seen, Scope::WithoutTraffic).await?;
            // Nodes have become Ready since they were observed.
            found.problems.retain(|problem| problem.aspect != Aspect::Scheduling);
            found.add(scheduling::judge(&api.nodes().await?, Some(record)));
            found
        } else {
            sleep(PAUSE).await;
            let seen = observer.observe(ObserveMode::Glance).await?;
            health_within(&seen, Scope::WithoutTraffic).await?
        };
        health.problems.retain(|problem| {
            let is_skipped = problem.node.as_deref().is_some_and(|node| skipped.contains(node));
            // Waiting would not help, and pods work all the same.
            !is_skipped
                && problem.aspect != Aspect::Backups
                && (is_whole || UNPROVEN.contains(&problem.aspect))
        });
        health.unchecked.retain(|unchecked| UNPROVEN.contains(&unchecked.aspect));
        require_none(health.texts())
    };
    let wait = async |task: Task| {
        if !has_passed {
            return look().await;
        }
        observer.connections.while_powered(|_| true, task.wait_for("this", *limit, look)).await
    };
    let outcome = observer.tasks.run(Step::CLUSTER, "verify the control plane", wait).await;

    let mut by_aspect = BTreeMap::<_, Vec<_>>::new();
    for problem in health.problems {
        by_aspect.entry(problem.aspect).or_default().push(problem.text);
    }
    if let Some(error) = outcome.err().filter(|_| has_passed && by_aspect.is_empty()) {
        by_aspect.insert(Aspect::ControlPlane, vec![error.message]);
    }
    for (aspect, texts) in by_aspect {
        checks.retain(|check| !check.ok || check.name != aspect.name());
        checks.push(Check::failed(aspect.name(), first_few(texts)));
    }
    Ok(health.unchecked)
}
