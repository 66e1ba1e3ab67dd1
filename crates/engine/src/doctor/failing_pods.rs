//! Puts the ends of failing containers' logs in a failed run's log, as a CI job's cluster is about
//! to be deleted.

use futures::future::join_all;
use hullwright_model::Result;
use hullwright_planner::k8s::Meta;
use k8s_openapi::api::core::v1::Pod;
use tokio::time::{Duration, timeout};

use crate::{Event, Hosts, Observer, pods};

const MOST_PODS: usize = 10;
const LINES: usize = 50;
const DEADLINE: Duration = Duration::from_secs(5);

pub async fn keep_logs(observer: &Observer) {
    if !timeout(DEADLINE, through_the_api(observer)).await.is_ok_and(|kept| kept.is_ok()) {
        let _ = timeout(DEADLINE, from_the_control_planes(observer)).await;
    }
}

async fn through_the_api(observer: &Observer) -> Result<()> {
    let api = observer.client()?;
    let all: Vec<Pod> = api.list("/api/v1/pods?fieldSelector=status.phase!%3DSucceeded").await?;
    let failing = all.iter().filter_map(|pod| Some((pod, pods::log_of_failure(pod, LINES)?)));
    let keep = async |(pod, path): (&Pod, String)| {
        let Ok(text) = api.text(&path).await else { return };
        let subject = format!("pod {}/{}", pod.metadata.namespace(), pod.metadata.name());
        observer.tasks.ui.report(Event::Output { subject: &subject, text: &text });
    };
    join_all(failing.take(MOST_PODS).map(keep)).await;
    Ok(())
}

async fn from_the_control_planes(observer: &Observer) {
    let keep = async |node: String| {
        let ran = observer.connections.run(&node, include_str!("restarted.sh")).await;
        ran.inspect(|output| _ = observer.tasks.log(&node, output))
    };
    join_all(observer.connections.connected_control_planes().into_iter().map(keep)).await;
}
