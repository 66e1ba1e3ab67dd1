//! Carries a change to nodes batch by batch, and takes it back from all of them if one fails.

mod destinations;
mod gate;
mod log;
mod node;
mod node_health;
mod trial;

pub use destinations::review_new_files;
use futures::future::join_all;
use gate::Baseline;
use hullwright_model::{Error, Result, Script};
use hullwright_planner::settings::{Rollout, Transaction};
use node::NodeChange;
use tokio::time::{Duration, timeout};
use trial::{Ability, Trial};

use crate::{Checker, Connections, Hosts, Observer, Task, new_id, require_none};

/// How long all must stay well after a restart. The first node is watched for longest.
const FIRST_SOAK: Duration = Duration::from_secs(20);
const LATER_SOAK: Duration = Duration::from_secs(12);
const WORKING_DEADLINE: Duration = Duration::from_secs(180);
const SCRIPT_DEADLINE: Duration = Duration::from_secs(20);

/// A node that has been changed, or may have been.
struct Touched<'a> {
    change: NodeChange<'a>,
    /// None if it could not even be looked at, and so was left alone.
    baseline: Option<Baseline>,
    failure: Option<Error>,
}

pub async fn roll_out(rollout: &Rollout, observer: &Observer) -> Result<()> {
    let (id, image, mut created) = (&new_id()?, &rollout.trial_image, Vec::new());
    if let Some(edit) = rollout.ungated() {
        let (node, script) = (&edit.machine.name, Transaction { id, edit }.at_once().render());
        return observer.tasks.check(node, observer.connections.run(node, &script).await?);
    }
    for (path, object) in &rollout.scaffolding {
        let api = observer.client()?;
        if api.text_if_served(path).await?.is_none() {
            created.push((api, path));
        }
        api.put(path, object).await?;
    }
    let mut touched: Vec<Touched<'_>> = Vec::new();
    for batch in &rollout.batches {
        let soak = if touched.is_empty() { FIRST_SOAK } else { LATER_SOAK };
        let change = |edit| NodeChange::new(observer, Transaction { id, edit }, image).make(soak);
        touched.extend(join_all(batch.iter().map(change)).await);
        if touched.iter().any(|node| node.failure.is_some()) {
            let error = roll_back(touched).await;
            // What cannot be removed now is removed by the next run.
            join_all(created.iter().map(|(api, path)| api.delete(path))).await;
            return Err(error);
        }
    }
    // What cannot be dropped now is dropped by the next change.
    join_all(touched.iter().map(|it| it.change.ask(it.change.transaction.forget()))).await;
    Ok(())
}

/// What the gate asks of a node, for a change that cannot be undone.
pub async fn await_working(
    node: &str,
    image: &str,
    observer: &Observer,
    task: &Task,
) -> Result<()> {
    let api = observer.client()?;
    let mut trial = Trial::on(node, api, observer.distribution.info().probe_namespace, image)?;
    let works = async || {
        // CoreDNS may have nowhere to run while the only node is drained.
        trial.reaches(Ability::Answers).await?;
        let health = Checker::new(api, Some(&*observer.connections)).around(node).await?;
        let own = health.problems.into_iter().filter(|it| it.node.as_deref() == Some(node));
        require_none(own.map(|problem| problem.text))
    };
    let outcome = task.wait_for("it to work again", WORKING_DEADLINE, works).await;
    trial.end().await;
    outcome.map_err(|error| {
        error.hint(
            "it stays drained, and no later node was touched; fix it, and run the command again",
        )
    })
}

/// The nodes that failed go first, then the others one at a time.
async fn roll_back(mut touched: Vec<Touched<'_>>) -> Error {
    touched.reverse();
    touched.sort_by_key(|node| node.failure.is_none());
    let failures = touched.iter().filter_map(|it| Some((it.change.name, it.failure.as_ref()?)));
    let mut lines =
        Vec::from_iter(failures.map(|(name, error)| format!("it failed on {name}: {error}\n")));
    let (mut restored, mut hint) = (Vec::new(), None);
    for Touched { change, baseline, .. } in &touched {
        let Some(baseline) = baseline else { continue };
        let Err(error) = change.undo(baseline).await else {
            restored.push(change.name);
            continue;
        };
        lines.push(format!("{} may not be as it was: {error}", change.name));
        hint = Some(
            "a node undoes an unconfirmed change by itself, at the latest as it boots; `hullwright doctor` shows its state",
        );
    }
    if !restored.is_empty() {
        restored.sort_unstable();
        lines.push(format!("It was undone on {}. No other node was touched.", restored.join(", ")));
        hint.get_or_insert("correct the cluster file, and apply it again");
    }
    Error::failed(lines.join("\n"))
        .hint(hint.unwrap_or("nothing was changed; fix the cause, and apply the file again"))
}

/// A short script's output. A connection that has gone silent is dropped.
async fn ask(connections: &Connections, node: &str, script: Script) -> Result<String> {
    let Ok(output) = timeout(SCRIPT_DEADLINE, connections.run(node, &script.render())).await else {
        connections.hang_up(node);
        return Err(Error::failed("the node does not answer over SSH"));
    };
    Ok(output?.stdout)
}
