//! Runs a stage's steps, as many at once as their order allows.

mod actions;
mod drain;
mod machines;

use futures::stream::{FuturesUnordered, StreamExt};
use hullwright_core::plan::{Step, StepId};
use hullwright_core::{Error, Result};

use crate::Session;

pub(crate) struct Failure {
    pub subject: String,
    pub title: String,
    pub error: Error,
    pub brought_software: bool,
}

impl Failure {
    pub fn summed_up(failures: &[Self]) -> Error {
        let lines: Vec<_> = failures
            .iter()
            .map(|Self { subject, title, error, .. }| format!("{subject}: {title}: {error}"))
            .collect();
        let hint = failures.iter().find_map(|failure| failure.error.hint.as_deref());
        Error::failed(lines.join("\n")).hint(
            hint.unwrap_or("mend the cause and run the command again; it carries on from here"),
        )
    }
}

impl Session {
    pub(crate) async fn execute(&self, steps: &[Step]) -> Result<(), Vec<Failure>> {
        let waits_for: Vec<&[StepId]> = steps.iter().map(|step| step.after.as_slice()).collect();
        let failures = run_graph(&waits_for, async |id| {
            let Step { subject, title, action, .. } = &steps[id];
            let result = self
                .task(subject, title, async |progress| {
                    self.perform(subject, action, progress).await
                })
                .await;
            result.map_err(|error| Failure {
                subject: subject.clone(),
                title: title.clone(),
                error,
                brought_software: action.brings_software(),
            })
        })
        .await;
        if failures.is_empty() { Ok(()) } else { Err(failures) }
    }
}

/// A failure stops only the steps that wait for it, so that the other nodes are left whole.
async fn run_graph<E>(
    waits_for: &[&[StepId]],
    run: impl AsyncFn(StepId) -> Result<(), E>,
) -> Vec<E> {
    let mut unmet: Vec<usize> = waits_for.iter().map(|after| after.len()).collect();
    let mut followers = vec![Vec::new(); waits_for.len()];
    for (id, after) in waits_for.iter().enumerate() {
        after.iter().for_each(|earlier| followers[*earlier].push(id));
    }
    let run = &run;
    let start = |id| async move { (id, run(id).await) };
    let mut running: FuturesUnordered<_> =
        (0..unmet.len()).filter(|id| unmet[*id] == 0).map(start).collect();
    let mut failures = Vec::new();
    while let Some((id, result)) = running.next().await {
        if let Err(error) = result {
            failures.push(error);
            continue;
        }
        for &follower in &followers[id] {
            unmet[follower] -= 1;
            if unmet[follower] == 0 {
                running.push(start(follower));
            }
        }
    }
    failures
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use tokio::sync::Barrier;

    use super::*;

    #[tokio::test]
    async fn steps_that_do_not_wait_for_each_other_run_at_once() {
        let (both, order) = (Barrier::new(2), RefCell::new(Vec::new()));
        let graph = run_graph(&[&[], &[0], &[0], &[1, 2]], async |id| {
            if id == 1 || id == 2 {
                both.wait().await;
            }
            order.borrow_mut().push(id);
            Ok::<_, Error>(())
        });
        let failures =
            tokio::time::timeout(std::time::Duration::from_secs(60), graph).await.unwrap();
        assert!(failures.is_empty());
        assert!(matches!(order.into_inner()[..], [0, 1, 2, 3] | [0, 2, 1, 3]));
    }

    #[tokio::test]
    async fn a_failure_stops_only_what_waits_for_it() {
        let ran = RefCell::new(Vec::new());
        let failures = run_graph(&[&[], &[], &[0], &[1], &[2, 3]], async |id| {
            ran.borrow_mut().push(id);
            if id == 0 { Err(Error::failed("no")) } else { Ok(()) }
        })
        .await;
        assert_eq!(failures, [Error::failed("no")]);
        assert_eq!(ran.into_inner(), [0, 1, 3]);
    }
}
