//! The defaults of a new local cluster, which follow from what its host can reach.

use hullwright_config::{ClusterFile, Reach};
use hullwright_model::software::BUNDLED_VERSIONS;
use hullwright_model::{Cluster, Result, Source};
use hullwright_software::process;

use crate::local::secrets;
use crate::{Observer, Session};

/// When it is set, nothing is asked of upstream or of a registry unless the file says so.
const OFFLINE: &str = "HULLWRIGHT_OFFLINE";

pub async fn resolve(session: &Session, file: &ClusterFile, id: &str) -> Result<Cluster> {
    let Observer { tasks, folder, .. } = &session.observer;
    let registries = std::env::var_os(OFFLINE).is_none_or(|value| value.is_empty() || value == "0");
    let without = Reach { registries, ..Reach::default() };
    let with = Reach { upstream: registries, ..without };
    let mut hoped = file.resolve_new(id, with)?;
    if hoped.software.source != Source::FETCHED {
        return file.resolve_new(id, without);
    }
    secrets::load_proxy(&mut hoped, folder)?;
    let error = match session.software().find_upstream(&hoped, tasks).await {
        Ok(found) => {
            if !found.is_reachable {
                tasks.ui.note(&format!(
                    "upstream does not answer, so this is the cache's {}.",
                    found.version
                ));
            }
            let uplink = registries && found.is_reachable && process::find("slirp4netns").is_some();
            let cluster = file.resolve_new(id, Reach { uplink, ..with })?;
            return Ok(Cluster { version: found.version, ..cluster });
        }
        Err(error) => error,
    };
    let cluster = file.resolve_new(id, without)?;
    if cluster.software.source != Source::Assembled {
        let (hint, versions) =
            (error.hint.clone().unwrap_or_default(), BUNDLED_VERSIONS.join(" and "));
        return Err(error.hint(format!("{hint}; `source: bundle` has {versions} without it")));
    }
    tasks.ui.note(&format!(
        "upstream does not answer, so this is the bundle's Kubernetes {}, assembled from conda-forge and Debian.\n  {error}",
        cluster.version
    ));
    Ok(cluster)
}
