//! Where a pool's files would land on a node, which only the node can tell.

use futures::future::try_join_all;
use hullwright_model::reserved::Destination;
use hullwright_model::{Cluster, Context, Error, Result};
use hullwright_planner::Change;
use hullwright_planner::settings::{Edit, new_files};

use crate::{Connections, Observation};

/// Refuses a new file that leads to one of Kubernetes' own, and says of the others which replace a
/// file.
pub async fn review_new_files(
    cluster: &Cluster,
    seen: &Observation,
    changes: &mut [Change],
) -> Result<()> {
    let review = async |change: &mut Change| {
        let name = &change.target.name;
        let pool = seen.machine(name).and_then(|machine| cluster.pool(&machine.pool));
        let Some((pool, host)) = pool.zip(seen.host(name)) else { return Ok(()) };
        for found in find(&seen.observer.connections, name, new_files(pool, host)?).await? {
            let checked = found.check(name, |path| host.digests.contains_key(path));
            checked.map_err(|it| Error { message: format!("{it}. Nothing was changed."), ..it })?;
            if found.exists {
                change.reason += &format!("; {} exists, and is replaced", found.path);
            }
        }
        Ok::<_, Error>(())
    };
    let writes_files = |it: &&mut Change| it.target.kind == "node" && !it.diff.is_empty();
    try_join_all(changes.iter_mut().filter(writes_files).map(review)).await.map(drop)
}

/// Asked again just before the change, as a link may be newer than the plan or the file.
pub async fn check(connections: &Connections, edit: &Edit) -> Result<()> {
    let name = &edit.machine.name;
    let found = find(connections, name, edit.unreserved_files()).await?;
    found.iter().try_for_each(|found| found.check(name, |_| false))
}

async fn find(connections: &Connections, node: &str, paths: Vec<&str>) -> Result<Vec<Destination>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    Destination::read(
        &super::ask(connections, node, Destination::script(paths)).await.context(node)?,
    )
    .ok_or_else(|| Error::failed(format!("cannot tell where the files lead on {node}")))
}
