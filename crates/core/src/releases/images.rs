//! A release's image archives, for nodes that have no registry to pull from.

use crate::plan::{Action, Draft, Scene, Stage, Target, Verb};
use crate::shell::{Script, command};

/// Has an empty file for each archive that was loaded, named by its digest. containerd keeps
/// nothing that would tell which archive an image came from.
const LOADED: &str = "/var/lib/hullwright/archives";

pub fn sections() -> Vec<(&'static str, String)> {
    vec![("archives", command(["ls", LOADED]))]
}

pub fn plan(scene: &Scene<'_>, draft: &mut Draft) {
    let import = scene.cluster.distribution.driver().import_images();
    let read = scene.cluster.releases.iter().filter_map(|it| Some((it, it.files.0.as_ref()?)));
    for (member, host) in scene.workable() {
        let mut last = None;
        for (release, files) in read.clone() {
            for (written, (path, digest)) in release.images.iter().zip(&files.images) {
                if host.lists("archives", digest) {
                    continue;
                }
                let mut script = Script::new();
                script.run(["sh", "-c", &import]).run(["mkdir", "-p", LOADED]);
                script.run(["touch", &format!("{LOADED}/{digest}")]);
                let command = command(["sh", "-c", &script.render()]);
                let (name, upload) =
                    (member.name(), Action::Upload { path: path.clone(), command });
                draft.change(
                    Verb::Update,
                    Target::node(name),
                    format!("it gets the images in {written}"),
                );
                let title = format!("load {written}");
                last = Some(draft.step(Stage::Addons, name, title, upload, last.as_slice()));
            }
        }
    }
}
