//! A default StorageClass whose volumes are folders on the nodes.

mod provisioner;
mod volumes;

pub use provisioner::{LOCAL_PATH, provisioner_objects};
use serde_json::{Value, json};
pub(crate) use volumes::sections;
pub use volumes::{VERIFY_CLAIM_PREFIX, is_stocked_volume};

use crate::Secret;
use crate::cluster::Storage;
use crate::observed::{ApiFacts, items};
use crate::plan::{Action, Draft, Scene, Stage, Step, Target, Verb};

pub const CLASS: &str = "local";
pub const CLASSES: &str = "/apis/storage.k8s.io/v1/storageclasses";
pub(crate) const OBJECTS: [&str; 3] = [CLASSES, volumes::OURS, provisioner::DEPLOYMENT];
const FOLDER: &str = "/var/lib/hullwright-volumes";
/// On each object that we made.
const OWNER: &str = "hullwright/storage";
const DEFAULT: &str = "storageclass.kubernetes.io/is-default-class";

pub fn is_default(class: &Value) -> bool {
    class["metadata"]["annotations"][DEFAULT] == "true"
}

pub(crate) fn plan(scene: &Scene<'_>, draft: &mut Draft) -> crate::Result<()> {
    let (wanted, starts_empty) = (scene.cluster.storage, scene.starts_empty());
    let Some(api) = scene.api.filter(|_| !starts_empty) else {
        if wanted.is_some() && starts_empty {
            draft.change(Verb::Create, target(), "the default StorageClass, on the nodes' disks");
        }
        return Ok(());
    };
    if scene.request.only.is_none() {
        class(api, draft, wanted)?;
        provisioner::plan(scene, api, draft, wanted == Some(Storage::LocalPath));
    }
    let per_node = match wanted {
        Some(Storage::LocalVolumes { per_node }) => per_node,
        Some(Storage::LocalPath) | None => 0,
    };
    volumes::plan(scene, api, draft, per_node as usize);
    Ok(())
}

fn target() -> Target {
    Target::new("storage", CLASS)
}

fn listed<'a>(api: &'a ApiFacts, path: &str) -> &'a [Value] {
    api.objects.get(path).map_or(&[], |list| items(&list["items"]))
}

fn class(api: &ApiFacts, draft: &mut Draft, wanted: Option<Storage>) -> crate::Result<()> {
    let path = format!("{CLASSES}/{CLASS}");
    let (same_name, others): (Vec<_>, Vec<_>) =
        listed(api, CLASSES).iter().partition(|class| class["metadata"]["name"] == CLASS);
    let found = same_name.first();
    let is_ours = found.is_some_and(|class| class["metadata"]["labels"][OWNER].is_string());
    if wanted.is_none() {
        if is_ours {
            let reason = "it is no longer in the file; volumes that hold data stay";
            draft.change(Verb::Remove, target(), reason);
            let delete = Action::Delete { path };
            draft.step(Stage::Addons, Step::CLUSTER, "remove the StorageClass", delete, &[]);
        }
        return Ok(());
    }
    // Someone else's default stays the default.
    let is_the_default = !others.into_iter().any(is_default);
    let (provisioner, reclaim) = match wanted {
        Some(Storage::LocalPath) => (provisioner::NAME, "Delete"),
        _ => ("kubernetes.io/no-provisioner", "Retain"),
    };
    let mut after = Vec::new();
    match found {
        Some(_) if !is_ours => {
            return Err(crate::Error::failed(format!(
                "there is a StorageClass called {CLASS} that hullwright did not make. Nothing was changed."
            ))
            .hint("delete that class, which leaves its volumes alone, or remove `storage` from the file"));
        }
        // A class cannot be edited.
        Some(class) if class["provisioner"] != provisioner => {
            let delete = Action::Delete { path: path.clone() };
            after.push(draft.step(
                Stage::Addons,
                Step::CLUSTER,
                "remove the StorageClass",
                delete,
                &[],
            ));
            draft.change(Verb::Replace, target(), format!("new claims go to {provisioner}"))
        }
        Some(class) if is_default(class) || !is_the_default => return Ok(()),
        Some(_) => draft.change(Verb::Update, target(), "no StorageClass is the default"),
        None if is_the_default => {
            draft.change(Verb::Create, target(), "the default StorageClass, on the nodes' disks")
        }
        None => draft.change(Verb::Create, target(), "a StorageClass beside the default one"),
    };
    let object = Secret::new(json!({
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {
            "name": CLASS,
            "labels": {OWNER: ""},
            "annotations": {DEFAULT: is_the_default.to_string()},
        },
        "provisioner": provisioner,
        "volumeBindingMode": "WaitForFirstConsumer",
        "reclaimPolicy": reclaim,
    }));
    let put = Action::Put { path, object };
    draft.step(Stage::Addons, Step::CLUSTER, "make the StorageClass", put, &after);
    Ok(())
}
