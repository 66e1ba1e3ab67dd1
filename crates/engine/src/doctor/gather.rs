//! What the rules need from a node and from the API.

use std::sync::Arc;

use futures::future::join_all;
use futures::{StreamExt, stream};
use hullwright_facts::probe::{Depth, Probe, Readout, Section};
use hullwright_facts::{API_LISTS, ApiList, Collector, SECURITY_LISTS};
use hullwright_model::lease::PATH_ON_NODE;
use hullwright_model::{Context, Error, Result, Secret};
use tokio::time::{Duration, Instant, timeout};

use crate::{Api, Hosts};

/// A request that fails after this long was not refused.
const SILENCE: Duration = Duration::from_secs(10);
/// What each other list gets once the API has been silent on one.
const SECOND_CHANCE: Duration = Duration::from_secs(1);
const KUBELETS_AT_ONCE: usize = 32;

pub fn name_section() -> Section {
    Section::new("node", r#"read -r name </proc/sys/kernel/hostname && echo "$name""#)
}

pub fn lease_section() -> Section {
    Section::file("lease", PATH_ON_NODE)
}

/// One round trip.
pub async fn probe(hosts: &dyn Hosts, node: &str, depth: Depth) -> Result<Readout> {
    let probe = Probe::new(depth).with_admin_kubeconfig();
    let script = probe.section(name_section()).section(lease_section()).script();
    let output = hosts.run(node, &script).await?;
    match output.stderr.lines().next_back().filter(|_| output.status != 0) {
        Some(complaint) => Err(Error::failed(complaint)),
        None => Readout::parse(&output.stdout).context("cannot examine it"),
    }
}

/// None if the node holds no administrator's kubeconfig.
pub async fn api_through(
    hosts: Arc<dyn Hosts>,
    node: &str,
    readout: &Readout,
) -> Option<Result<Api>> {
    let (kubeconfig, port) = readout.admin_kubeconfig()?;
    Some(Api::connect(hosts, node, (Secret::new(kubeconfig.into()), port)).await)
}

/// The API, or a recording of it.
pub trait Answers {
    async fn text_if_served(&self, path: &str) -> Result<Option<String>>;

    async fn text(&self, path: &str) -> Result<String> {
        self.text_if_served(path).await?.ok_or_else(|| Error::failed(format!("there is no {path}")))
    }
}

impl Answers for Api {
    async fn text_if_served(&self, path: &str) -> Result<Option<String>> {
        Self::text_if_served(self, path).await
    }

    async fn text(&self, path: &str) -> Result<String> {
        Self::text(self, path).await
    }
}

/// Says whether the API answered.
pub async fn read_api(api: &impl Answers, collector: &mut Collector) -> bool {
    // Any user may ask this, so a refusal is about the connection or the credentials.
    if let Err(error) = api.text("/api").await {
        collector.api_unreachable(&error.message);
        return false;
    }
    if let Ok(groups) = api.text("/apis").await {
        collector.read_api_groups(groups.as_bytes());
    }
    let (mut limit, mut any_is_read) = (Duration::MAX, false);
    for list in API_LISTS {
        any_is_read |= read_list(api, list, collector, &mut limit).await;
    }
    // Without its data store it still tells its version, and each other question would wait too.
    if !any_is_read && limit == SECOND_CHANCE {
        return false;
    }
    let wanted = collector.logs_wanted();
    let logs = join_all(wanted.iter().map(|request| api.text(&request.path))).await;
    for (request, log) in wanted.iter().zip(logs) {
        // Why a log cannot be had is evidence too.
        collector.read_pod_log(request, &log.unwrap_or_else(|error| error.message));
    }
    true
}

/// What the API shows of how the components are set up.
pub async fn read_components(api: &Api, collector: &mut Collector) {
    if let Err(error) = api.text("/api").await {
        return collector.api_unreachable(&error.message);
    }
    let mut limit = Duration::MAX;
    for list in SECURITY_LISTS {
        read_list(api, list, collector, &mut limit).await;
    }
    let ask = |(node, path): (String, String)| async move {
        let answer = timeout(SILENCE, api.text(&path)).await;
        (node, answer.unwrap_or_else(|_| Err(Error::failed("the kubelet does not answer"))))
    };
    let wanted = stream::iter(collector.kubelet_configs_wanted());
    let mut answers = wanted.map(ask).buffer_unordered(KUBELETS_AT_ONCE);
    while let Some((node, answer)) = answers.next().await {
        collector.read_kubelet_config(&node, answer.as_deref().map_err(|it| it.message.as_str()));
    }
}

/// Page by page, so that none is kept. Says whether it was read. Silence shortens `limit`.
pub async fn read_list(
    api: &impl Answers,
    list: &ApiList,
    into: &mut Collector,
    limit: &mut Duration,
) -> bool {
    let mut token = None;
    loop {
        let (path, asked) = (list.page(token.as_deref()), Instant::now());
        let page = timeout(*limit, api.text_if_served(&path)).await;
        let page = page.unwrap_or_else(|_| Err(Error::failed("the API does not answer")));
        if page.is_err() && asked.elapsed() >= SILENCE {
            *limit = SECOND_CHANCE;
        }
        // An old server has no such kind, and so none to miss.
        let Some(page) = page.transpose() else { return false };
        let read = |it: String| into.read_api_page(list, it.as_bytes()).context("cannot read it");
        match page.and_then(read) {
            Ok(Some(next)) => token = Some(next),
            Ok(None) => return true,
            Err(error) => {
                into.api_list_failed(list, &error.message);
                return false;
            }
        }
    }
}
