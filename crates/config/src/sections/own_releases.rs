//! `metrics` and `manifests`, each of which is a release of a chart that we make.

use hullwright_model::software::upstream::METRICS_SERVER;
use hullwright_model::{Chart, Cluster, DistributionName, Release, Taint};
use serde_json::json;

use crate::problem::{Checked, refuse};
use crate::syntax::{Document, listed};

const METRICS: &str = "hullwright-metrics";
const MANIFESTS: &str = "hullwright-manifests";

/// For a cluster whose other fields are resolved. They come last, so they may use the others' kinds.
pub fn add(document: &Document, cluster: &mut Cluster) -> Checked<()> {
    let mut names = document.releases.iter().flatten().map(|release| &release.name);
    let taken = names.find(|name| [METRICS, MANIFESTS].contains(&name.text()));
    refuse(taken, "that name is kept for `metrics` or `manifests`", "rename the release")?;

    if let Some(given) = document.metrics.as_ref().filter(|given| given.value) {
        if cluster.distribution != DistributionName::Kubeadm {
            let title = format!("{} has its own way to metrics", cluster.distribution.title());
            return given
                .fail(title, "take `metrics` out; on MicroK8s, add `metrics-server` to `addons`");
        }
        if !cluster.safeguards.standard_profile {
            let title = "metrics-server verifies the kubelets, which needs the standard profile";
            return given.fail(title, "add `security: {profile: standard}`");
        }
        let used = || cluster.pools.iter().filter(|pool| pool.count > 0);
        let has_place = used().any(|pool| cluster.taints_of(pool).is_empty());
        let taints = used().take(usize::from(!has_place)).flat_map(|it| cluster.taints_of(it));
        let tolerations = Vec::from_iter(taints.map(|taint| Taint::toleration(&taint)));
        let values = json!({"image": METRICS_SERVER, "tolerations": tolerations});
        cluster
            .releases
            .push(Release { values, ..Release::own(METRICS, "kube-system", Chart::Metrics) });
    }
    if !cluster.distribution.info().installs {
        let title = format!("on {}, Helm cannot apply `manifests`", cluster.distribution.title());
        refuse(&document.manifests, title, "take it out, and use `oc apply`")?;
    }
    let hint = "write a path from the cluster file; download what is at an address first";
    let is_path = |text: &str| !text.is_empty() && !text.contains("://");
    let paths =
        listed(&document.manifests).iter().map(|it| it.check("is not a path", hint, is_path));
    let paths = paths.collect::<Checked<Vec<_>>>()?;
    if !paths.is_empty() {
        cluster.releases.push(Release::own(MANIFESTS, "default", Chart::Manifests(paths)));
    }
    Ok(())
}
