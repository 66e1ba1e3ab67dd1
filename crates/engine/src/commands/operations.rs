//! The commands that leave the cluster file as it is: each has one stage.

use futures::future::try_join_all;
use hullwright_model::{Context, Error, Machine, Record, Result, SnapshotChange};
use hullwright_planner::operations::ImageArchive;
use hullwright_planner::{Goal, Plan, machine_network, operations};
use hullwright_providers::SshTarget;

use crate::{Command, Observation, ObserveMode, Observer, Outcome, Run, RunOptions, Session, Then};

#[derive(Clone, Copy)]
pub struct DeleteOptions {
    /// Also of a cluster that was built by hand.
    pub reset_adopted: bool,
    /// Also the cloud's disks that the cluster's claims made.
    pub with_volumes: bool,
}

pub async fn stop(session: &Session) -> Result<Outcome> {
    let hint = "shut them down yourself; the cluster comes back when they boot";
    require_own_machines(session, "power them off", hint)?;
    Operation::Stop.run(session).await
}

pub async fn start(session: &Session) -> Result<Outcome> {
    let hint = "start them yourself, then run `hullwright verify`";
    require_own_machines(session, "power them on", hint)?;
    let record = session.observer.record().await?;
    session.observer.provider().check(&machine_network(&record.cluster), None).await?;
    Operation::Start(&record).run(session).await
}

pub async fn reboot(session: &Session, nodes: &[String]) -> Result<Outcome> {
    Operation::Reboot(nodes).run(session).await
}

pub async fn load(session: &Session, archives: &[ImageArchive]) -> Result<Outcome> {
    Operation::Load(archives).run(session).await
}

/// Saving and restoring leave the machines off.
pub async fn snapshot(session: &Session, change: SnapshotChange, name: &str) -> Result<Outcome> {
    session.snapshots()?;
    Operation::Snapshot(change, name).run(session).await
}

pub async fn delete(session: &Session, options: DeleteOptions) -> Result<Outcome> {
    let provider = session.observer.provider();
    if provider.owns_machines() && session.cloud().is_none() && provider.observe().await.is_err() {
        // The provider's own files are damaged, and deleting is the way out of that.
        return Operation::DeleteDamaged.run(session).await;
    }
    Operation::Delete(options).run(session).await
}

/// The nodes, each with how another tool's `ssh` gets in. One that is stopped or unreachable is
/// among them, for that tool to report.
pub async fn ssh_targets(session: &Session) -> Result<(Record, Vec<(Machine, SshTarget)>)> {
    let seen = session.observe(ObserveMode::ProviderOnly).await?;
    let record = seen.require_record()?;
    let machines = record.nodes.iter().filter_map(|node| seen.machine(&node.name));
    let target = async |machine: &Machine| {
        let target = session.observer.provider().ssh_target(machine).await;
        target.map(|target| (machine.clone(), target)).context(&machine.name)
    };
    let targets = try_join_all(machines.map(target)).await?;
    Ok((record, targets))
}

pub(super) fn require_own_machines(session: &Session, deed: &str, hint: &str) -> Result<()> {
    if session.observer.provider().owns_machines() {
        return Ok(());
    }
    let name = &session.observer.name;
    Err(Error::usage(format!("the hosts of {name} are your own, so hullwright cannot {deed}"))
        .hint(hint))
}

enum Operation<'a> {
    Stop,
    Start(&'a Record),
    Reboot(&'a [String]),
    Load(&'a [ImageArchive]),
    Snapshot(SnapshotChange, &'a str),
    Delete(DeleteOptions),
    DeleteDamaged,
}

impl Operation<'_> {
    async fn run(self, session: &Session) -> Result<Outcome> {
        let (command, mode, then) = match self {
            Self::Stop => ("stop", ObserveMode::Glance, Then::Done),
            Self::Start(_) => ("start", ObserveMode::Glance, Then::Verify),
            Self::Reboot(_) => ("reboot", ObserveMode::Settle, Then::Verify),
            Self::Load(_) => ("load", ObserveMode::Glance, Then::Done),
            Self::Snapshot(..) => ("snapshot", ObserveMode::ProviderOnly, Then::Done),
            Self::Delete(_) => ("delete", ObserveMode::Glance, Then::Done),
            Self::DeleteDamaged => ("delete", ObserveMode::Nothing, Then::Done),
        };
        // Of these, only `delete` and `snapshot` lose data, and that is what they are for.
        let options = RunOptions { mode, allow_data_loss: true, then };
        Run::start(session, command, mode).await?.finish(&self, Goal::None, options).await
    }
}

impl Command for Operation<'_> {
    async fn plan(&self, _: &Goal, seen: &Observation) -> Result<Plan> {
        let (Observer { name, connections, .. }, distribution) =
            (&seen.observer, seen.distribution());
        match *self {
            Self::Stop => {
                seen.require_record().map(|_| operations::stop(seen, !connections.is_on_cloud()))
            }
            Self::Start(record) => Ok(operations::start(record, seen)),
            Self::Reboot(nodes) => {
                seen.require_record().and_then(|_| operations::reboot(distribution, seen, nodes))
            }
            Self::Load(archive) => {
                Ok(operations::load(distribution, &seen.require_record()?, seen, archive))
            }
            Self::Snapshot(change, snapshot) => {
                let provider = seen.observer.provider();
                let saved = match provider.snapshots() {
                    Some(snapshots) => snapshots.list().await?,
                    None => Vec::new(),
                };
                operations::snapshot(&seen.require_record()?, seen, &saved, change, snapshot)
            }
            Self::Delete(options) => plan_deletion(seen, options).await,
            Self::DeleteDamaged => {
                if let Some(text) = connections.provider.stored_record().await? {
                    let record = Record::parse(&text).map_err(operations::may_be_protected)?;
                    operations::check_unprotected(&record.cluster)?;
                }
                Ok(operations::delete_damaged(name))
            }
        }
    }
}

async fn plan_deletion(seen: &Observation, options: DeleteOptions) -> Result<Plan> {
    let (name, provider) = (&seen.observer.name, seen.observer.provider());
    if let Some(Record { cluster, .. }) = operations::record_for_deletion(seen)? {
        operations::check_unprotected(&cluster)?;
        match options.reset_adopted {
            true => operations::check_resettable(&cluster)?,
            false => operations::check_not_adopted(&cluster)?,
        }
    }
    if let Some(cloud) = provider.infrastructure() {
        let changes = cloud.review_deletion(options.with_volumes).await?;
        return Ok(operations::delete_listed(&changes, options.with_volumes));
    }
    if provider.owns_machines() {
        return Ok(operations::delete(name, seen));
    }
    if seen.inventory.network.is_none() {
        seen.require_control_planes()?;
    }
    operations::give_back(name, seen.distribution(), seen)
}
