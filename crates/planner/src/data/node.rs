//! What goes with a node's machine, or with its Kubernetes alone.

use k8s_openapi::api::core::v1::Pod;

use super::volume::{FOLDER, Place};
use super::{Folders, Loss, Survey, Unseen, Volume, pod_loss};
use crate::helm::Revision;
use crate::prelude::*;
use crate::{ApiFacts, PodObject};

#[derive(Debug, Clone)]
pub struct NodeData {
    pub(crate) name: String,
    pub(crate) is_reachable: bool,
    pub(crate) has_storage: bool,
    /// Folders that are the host's, and so outlive the node.
    pub(crate) mounted: Vec<String>,
    /// The releases that the same run removes first, with their pods.
    pub(crate) departing: Vec<Revision>,
}

impl NodeData {
    fn is_mounted(&self, path: &str) -> bool {
        let path = std::path::Path::new(path);
        !path.iter().any(|part| part == "..") && self.mounted.iter().any(|it| path.starts_with(it))
    }

    /// Its disk stays, but its pods end.
    pub(super) fn reset(&self, survey: &Survey) -> Result<Vec<Loss>, Unseen> {
        let pods: Vec<Pod> = survey.list(&PodObject::list_path(&self.name))?;
        let departs = |pod: &Pod| self.departing.iter().any(|it| it.made(&pod.metadata));
        let staying = pods.iter().filter(|pod| !departs(pod)).map(PodObject);
        Ok(staying.filter(|pod| pod.is_irreplaceable()).map(pod_loss).collect())
    }

    pub(super) fn remove(&self, api: &ApiFacts, survey: &Survey) -> Result<Vec<Loss>, Unseen> {
        let mut losses = self.reset(survey)?;
        let pods: Vec<Pod> = survey.list(&PodObject::list_path(&self.name))?;
        let pods = || pods.iter().map(PodObject);
        // What has a name of its own is not counted again as a folder.
        let mut named = BTreeSet::new();
        let mut doubtful = Vec::new();
        for volume in Volume::all(api) {
            let is_mounted = || volume.claim().is_some_and(|it| pods().any(|pod| pod.uses(it)));
            match (volume.place(&self.name, api), volume.folder()) {
                (Place::Elsewhere, _) => continue,
                (_, Some(folder)) if self.is_mounted(folder) => {}
                _ if volume.is_verifys() => {}
                // One of ours that no claim has had is empty, unless its folder shows otherwise.
                _ if volume.is_free() && volume.is_stocked() => continue,
                (Place::Here, None) => losses.push(volume.loss()),
                (Place::Here, _) if !volume.is_free() => losses.push(volume.loss()),
                _ if is_mounted() => losses.push(volume.loss()),
                (_, folder) => doubtful.extend(folder.map(|it| (it.to_owned(), volume.loss()))),
            }
            named.extend(volume.folder().map(String::from));
        }
        let files_in = |path: &str| Loss::Folder(path.escape_debug().to_string());
        let of_pods = pods().flat_map(PodObject::folders).filter(|path| named.insert(path.clone()));
        doubtful.extend(of_pods.map(|path| (path.clone(), files_in(&path))));
        doubtful.retain(|(path, _)| !self.is_mounted(path));

        if !self.is_reachable {
            losses.extend(doubtful.into_iter().map(|(_, loss)| loss));
            losses.extend(self.has_storage.then_some(Loss::Unseen));
            return Ok(losses);
        }
        let paths = doubtful.iter().map(|(path, _)| path.clone()).sorted().dedup().collect();
        let found = survey.folders(&self.name, paths)?;
        let is_used = |path: &String| found[path] == Folders::USED;
        losses.extend(doubtful.into_iter().filter(|(path, _)| is_used(path)).map(|(_, loss)| loss));
        let ours = found.as_object().into_iter().flat_map(serde_json::Map::keys);
        let used = ours.filter(|it| it.starts_with(FOLDER) && is_used(it));
        losses.extend(used.filter(|it| !named.contains(*it)).map(|it| files_in(it)));
        Ok(losses)
    }
}
