//! What a backup holds, and the way back from one: a single etcd member is made from it, and the
//! other control planes are emptied. The usual plan then builds on that member.

use super::node::{KEPT_PKI, Node};
use super::{etcd, join};
use crate::backup::SNAPSHOT;
use crate::distribution::Standing;
use crate::observed::NodeObject;
use crate::plan::{Action, Draft, Errand, Fate, Origin, Scene, Stage, StepId, Target, Verb};
use crate::shell::{self, Script};
use crate::{Error, Result};

const STAGING: &str = "/var/lib/hullwright/restore";
const AUTHORITIES: [&str; 8] = [
    "pki/ca.crt",
    "pki/ca.key",
    "pki/front-proxy-ca.crt",
    "pki/front-proxy-ca.key",
    "pki/etcd/ca.crt",
    "pki/etcd/ca.key",
    "pki/sa.key",
    "pki/sa.pub",
];

pub fn backup_parts() -> Vec<(&'static str, Script)> {
    let authority = |name| {
        let mut script = Script::new();
        script.run(["cat", &format!("/etc/kubernetes/{name}")]);
        (name, script)
    };
    let mut snapshot = etcd::script();
    snapshot.text(include_str!("snapshot.sh"));
    AUTHORITIES.into_iter().map(authority).chain([(SNAPSHOT, snapshot)]).collect()
}

/// `prepared` are the steps after which every node is prepared.
pub fn plan(
    scene: &Scene<'_>,
    draft: &mut Draft,
    origin: &Origin,
    prepared: &[StepId],
) -> Result<()> {
    check(scene, origin)?;
    announce(scene, draft, origin);
    let seed = scene.control_plane();
    let Some(machine) = seed.machine.filter(|_| seed.host.is_some()) else { return Ok(()) };
    let name = seed.name();
    let mut step = |node, title, action, after: &[StepId]| {
        draft.step(Stage::Hosts, node, title, action, after)
    };

    let mut after = prepared.to_vec();
    let mut stage = etcd::script();
    stage
        .text(include_str!("aside.sh"))
        .set("staging", STAGING)
        .set("node", name)
        .set("url", &etcd::peer_url(machine.address))
        .set("bump", &revision_bump(scene, origin).to_string());
    match origin {
        Origin::Backup(backup) => {
            let mut receive = Script::new();
            receive.set("staging", STAGING).text(
                r#"rm -rf "$staging"; install -d -m 700 "$staging"; cat >"$staging/snapshot""#,
            );
            let command = shell::command(["sh", "-c", &receive.render()]);
            let upload = Action::Upload { path: backup.snapshot.clone(), command };
            after = vec![step(name, "copy the snapshot", upload, &after)];
            stage.set("own_data", "").text(r#"umask 077; mkdir -p "$staging/pki/etcd""#);
            for file in AUTHORITIES {
                let text = backup.parts.reveal().get(file).ok_or_else(|| {
                    Error::usage(format!("the backup lacks {file}. Nothing was changed."))
                        .hint("use a backup of a kubeadm cluster")
                })?;
                stage.feed(&format!("cat >{STAGING}/{file}"), text);
            }
        }
        Origin::Survivor(_) => _ = stage.set("own_data", "yes"),
    }
    stage.text(include_str!("stage_restore.sh"));
    let staged = step(name, "build etcd's new data", Action::job("stage-restore", stage), &after);

    // The others go first: two of them could make a quorum with the old data.
    let mut emptied = vec![staged];
    let others = scene.control_planes().filter(|other| other.name() != name);
    for other in others.filter(|other| other.host.is_some_and(|host| Node(host).has_traces())) {
        emptied.push(step(
            other.name(),
            "kubeadm reset",
            Action::job("reset", join::reset()),
            &[staged],
        ));
    }
    let mut swap = Script::new();
    swap.set("staging", STAGING)
        .set("kept", KEPT_PKI)
        .text(include_str!("aside.sh"))
        .text(include_str!("restore.sh"));
    let restored =
        step(name, "put the new data in place", Action::job(Errand::RESTORE_JOB, swap), &emptied);
    let record = Action::SaveRecord(scene.next_record(true).into());
    step(name, "note the data in the record", record, &[restored]);
    Ok(())
}

/// Far past any revision that the cluster can have reached since: a billion, and a thousand more
/// for each second, so that restoring one backup twice does not go back either.
fn revision_bump(scene: &Scene<'_>, origin: &Origin) -> u64 {
    let seconds = match origin {
        Origin::Backup(backup) => scene.request.now.duration_since(backup.taken).as_secs(),
        Origin::Survivor(_) => 0,
    };
    1_000_000_000 + 1000 * u64::try_from(seconds).unwrap_or(0)
}

fn check(scene: &Scene<'_>, origin: &Origin) -> Result<()> {
    if let Origin::Survivor(name) = origin {
        let holders = scene.control_planes().filter(|it| scene.standing(it) >= Standing::HoldsData);
        let holders: Vec<_> =
            holders.filter(|it| it.fate == Fate::Stays).map(|it| it.name()).collect();
        if !holders.contains(&name.as_str()) {
            let hint = match holders.as_slice() {
                [] => "no control plane that answers has any; restore from a backup".into(),
                _ => format!("these have: {}", holders.join(", ")),
            };
            let message =
                format!("{name:?} is not a control plane that answers and has etcd's data");
            return Err(Error::usage(message).hint(hint));
        }
    }
    let unseen = scene.control_planes().filter(|it| !scene.is_abandoned(it));
    match unseen.map(|it| it.name()).find_map(|name| Some((name, scene.observed.unreachable(name)?))) {
        Some((name, why)) => Err(Error::failed(format!(
            "the control plane {name} is unreachable ({why}), and could come back with the old data. Nothing was changed."
        ))
        .hint("bring it back; if it is lost, take its host out of the file or destroy its machine")),
        None => Ok(()),
    }
}

fn announce(scene: &Scene<'_>, draft: &mut Draft, origin: &Origin) {
    let source = match origin {
        Origin::Backup(backup) => format!("the backup of {}", backup.taken.strftime("%F %T UTC")),
        Origin::Survivor(name) => format!("the data on {name}"),
    };
    let is_replaced = |member: &&crate::plan::Member<'_>| {
        let is_the_source = matches!(origin, Origin::Survivor(name) if name == member.name());
        scene.standing(member) > Standing::Empty && !is_the_source
    };
    let replaced: Vec<_> = scene.control_planes().filter(is_replaced).map(|it| it.name()).collect();
    let mut reason = format!("it starts from {source}, which only goes forward");
    if !replaced.is_empty() {
        reason += &format!(
            "; later writes are lost, and the data on {} is moved aside",
            replaced.join(", ")
        );
    }
    draft.change(Verb::Replace, Target::new("data", "etcd"), reason).data_loss =
        !replaced.is_empty();
    for member in scene.members.iter().filter(|member| member.fate == Fate::Stays) {
        let reason = if scene.leads(member) {
            "it takes the restored data"
        } else {
            "it joins the restored cluster"
        };
        draft.membership(Verb::Restart, member.name(), reason);
    }
    if let Origin::Backup(backup) = origin {
        departed(scene, &backup.nodes).for_each(|name| forget(draft, name));
    }
}

fn departed<'a>(scene: &Scene<'_>, nodes: &'a [String]) -> impl Iterator<Item = &'a str> {
    nodes
        .iter()
        .map(String::as_str)
        .filter(|name| !scene.members.iter().any(|it| it.name() == *name))
}

fn forget(draft: &mut Draft, name: &str) {
    draft.change(Verb::Remove, Target::node(name), "it has left since the backup");
}

/// The restored data has Nodes for machines that have gone since.
pub fn forget_departed(scene: &Scene<'_>, draft: &mut Draft) {
    let Errand::FinishRestore(nodes) = scene.errand else { return };
    for name in departed(scene, nodes).filter(|name| scene.observed.node(name).is_some()) {
        forget(draft, name);
        draft.step(
            Stage::Joins,
            name,
            "remove the Node",
            Action::Delete { path: NodeObject::path(name) },
            &[],
        );
    }
}
