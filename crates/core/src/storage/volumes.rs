//! Keeps each node stocked with local volumes. No folder is ever emptied or given to a second claim.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{CLASS, FOLDER, OWNER, target};
use crate::Secret;
use crate::observed::{ApiFacts, HostFacts};
use crate::plan::ownership;
use crate::plan::{Job, NodeAction, Op, PlanBuilder, PlanContext, PlannedNode, Stage, Step, Verb};
use crate::shell::{Script, command};

pub const OURS: &str = "/api/v1/persistentvolumes?labelSelector=hullwright%2Fstorage";
pub const VERIFY_CLAIM_PREFIX: &str = "hullwright-verify-";
const NODE: &str = "hullwright/node";
/// Tells a folder that went with its machine from one on a disk that is not mounted.
const MACHINE: &str = "hullwright/machine";
/// Nothing enforces it. It is large so that a claim of any likely size binds.
const CAPACITY: &str = "1Ti";

struct Volume<'a>(&'a Value);

pub fn sections() -> Vec<(&'static str, String)> {
    vec![("volumes", command(["ls", FOLDER]))]
}

pub fn is_stocked_volume(volume: &Value) -> bool {
    volume["metadata"]["labels"][OWNER].is_string()
}

pub fn plan(scene: &PlanContext<'_>, api: &ApiFacts, draft: &mut PlanBuilder, per_node: usize) {
    let all = api.listed(OURS).iter().filter(|it| it["metadata"]["deletionTimestamp"].is_null());
    let mut by_node = std::collections::BTreeMap::<_, Vec<_>>::new();
    all.map(Volume).for_each(|volume| by_node.entry(volume.note(NODE)).or_default().push(volume));

    let (mut stocked, mut surplus) = (Vec::new(), Vec::new());
    for member in &scene.members {
        let volumes = by_node.remove(member.name()).unwrap_or_default();
        match (member.fate, member.host) {
            _ if !member.selected => {}
            (NodeAction::Arrives | NodeAction::IsReplaced, _) if per_node > 0 => {
                stocked.push(member.name())
            }
            (NodeAction::Stays, Some(host)) => {
                // Those in use first, so that a lower count takes only free ones.
                let (mut kept, spent): (Vec<_>, Vec<_>) =
                    volumes.into_iter().partition(|volume| !volume.is_spent());
                kept.sort_by_key(Volume::is_free);
                let extra = kept.split_off(per_node.min(kept.len()));
                let (free, in_use): (Vec<_>, Vec<_>) = extra.into_iter().partition(Volume::is_free);
                let is_void = |it: &Volume<'_>| it.was_verifys() || it.is_lost(member, host);
                surplus.extend(free.into_iter().chain(spent.into_iter().filter(is_void)));
                let wanted = per_node.saturating_sub(kept.len());
                kept.extend(in_use);
                if stock(scene, draft, (member, host), &kept, wanted) {
                    stocked.push(member.name());
                }
            }
            // No claim must bind there while it is drained.
            (NodeAction::Leaves, _) => surplus.extend(volumes.into_iter().filter(Volume::is_free)),
            _ => {}
        }
    }
    let of_former_nodes = by_node.into_values().flatten().filter(|_| scene.request.only.is_none());
    surplus.extend(of_former_nodes.filter(|volume| volume.is_free() || volume.is_spent()));

    if !stocked.is_empty() {
        draft.foresee(
            Verb::Update,
            target(),
            format!("volumes are made on {}", stocked.join(", ")),
        );
    }
    if !surplus.is_empty() {
        let reason = format!("unused volumes are withdrawn: {}", surplus.len());
        draft.foresee(Verb::Update, target(), reason);
    }
    let mut last = None;
    for volume in surplus {
        let Some(ours) = ownership::labelled(volume.0, OWNER, path(volume.name())) else {
            continue;
        };
        let delete = Op::Delete(ours.unused());
        let title = format!("withdraw volume {}", volume.name());
        last = Some(draft.step_for(
            [target()],
            Stage::Addons,
            Step::CLUSTER,
            title,
            delete,
            last.as_slice(),
        ));
    }
}

/// Makes `count` more volumes, and the folders that the kept ones lack. Says whether there was work.
fn stock(
    scene: &PlanContext<'_>,
    draft: &mut PlanBuilder,
    (member, host): (&PlannedNode<'_>, &HostFacts),
    kept: &[Volume<'_>],
    count: usize,
) -> bool {
    let (node, machine) = (member.name(), machine_of(member));
    let lacks_folder = |it: &&Volume<'_>| {
        it.is_lost(member, host) || it.is_free() && !host.lists("volumes", it.name())
    };
    let mut names: Vec<String> =
        kept.iter().filter(lacks_folder).map(|it| it.name().into()).collect();
    let fresh = |number| {
        let seed =
            [&scene.request.entropy.reveal()[..], format!("{node} {number}").as_bytes()].concat();
        format!("{CLASS}-{node}-{}", hex::encode(&Sha256::digest(seed)[..4]))
    };
    let is_unused = |name: &String| !host.lists("volumes", name);
    names.extend((0..).map(fresh).filter(is_unused).take(count));
    if names.is_empty() {
        return false;
    }
    // Any user in a pod may write to its volume, and nobody on the node may enter one.
    let mut script = Script::new();
    script.run(["install", "-d", "-m", "700", FOLDER]);
    let folders = names.iter().map(|name| format!("{FOLDER}/{name}"));
    script.run(["install", "-d", "-m", "777"].map(String::from).into_iter().chain(folders));
    script.run(["sync", FOLDER]);
    let job = Op::job(Job::Volumes, script);
    let made =
        draft.step_for([target()], Stage::Addons, node, "make folders for volumes", job, &[]);
    let objects = names.iter().map(|name| (path(name), object(name, node, machine))).collect();
    draft.step_for(
        [target()],
        Stage::Addons,
        node,
        "offer its volumes",
        Op::PutAll(Secret::new(objects)),
        &[made],
    );
    true
}

fn machine_of<'a>(member: &PlannedNode<'a>) -> &'a str {
    member.machine.map_or("", |machine| &machine.id)
}

fn path(name: &str) -> String {
    format!("/api/v1/persistentvolumes/{name}")
}

fn object(name: &str, node: &str, machine: &str) -> Value {
    let on_node = json!({"key": "kubernetes.io/hostname", "operator": "In", "values": [node]});
    json!({
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": name, "labels": {OWNER: ""}, "annotations": {NODE: node, MACHINE: machine}},
        "spec": {
            "storageClassName": CLASS,
            "capacity": {"storage": CAPACITY},
            "accessModes": ["ReadWriteOnce"],
            "persistentVolumeReclaimPolicy": "Retain",
            "local": {"path": format!("{FOLDER}/{name}")},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_node]}]}},
        },
    })
}

impl<'a> Volume<'a> {
    fn name(&self) -> &'a str {
        self.0["metadata"]["name"].as_str().unwrap_or_default()
    }

    fn note(&self, key: &str) -> &'a str {
        self.0["metadata"]["annotations"][key].as_str().unwrap_or_default()
    }

    fn is_free(&self) -> bool {
        self.0["spec"]["claimRef"].is_null()
    }

    /// Its claim has been deleted, and its data waits for its owner.
    fn is_spent(&self) -> bool {
        !self.is_free() && self.0["status"]["phase"] == "Released"
    }

    fn was_verifys(&self) -> bool {
        let claim = &self.0["spec"]["claimRef"];
        claim["namespace"] == "kube-system"
            && claim["name"].as_str().is_some_and(|name| name.starts_with(VERIFY_CLAIM_PREFIX))
    }

    /// Whether its folder went with a machine that has been replaced.
    fn is_lost(&self, member: &PlannedNode<'_>, host: &HostFacts) -> bool {
        self.note(MACHINE) != machine_of(member) && !host.lists("volumes", self.name())
    }
}
