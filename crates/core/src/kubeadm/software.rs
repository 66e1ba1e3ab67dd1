//! Brings a node's programs and images to a version.

use super::Kubeadm;
use super::node::Node;
use crate::cluster::Cluster;
use crate::distribution::Distribution;
use crate::plan::{Action, BundleFile, Draft, Member, Scene, Stage, StepId};
use crate::shell::{self, Script};
use crate::software::{Image, PROGRAM_FOLDER, PROGRAMS};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parts {
    /// kubeadm and the images: what an upgrade needs first, and nothing that runs reads.
    Tools,
    /// The kubelet and kubectl. The kubelet is not restarted.
    Agent,
}

pub struct Install<'a> {
    pub stage: Stage,
    pub member: &'a Member<'a>,
    pub version: &'a str,
    pub parts: Parts,
    pub after: &'a [StepId],
}

pub struct Installed {
    /// The steps after which the node has it all.
    pub after: Vec<StepId>,
    /// What it lacks now, for the plan.
    pub reasons: Vec<String>,
}

pub fn install(scene: &Scene<'_>, draft: &mut Draft, install: Install<'_>) -> Installed {
    let Install { stage, member, version, parts, after } = install;
    let mut installed = Installed { after: after.into(), reasons: Vec::new() };
    let Some(node) = member.host.map(Node) else { return installed };
    let mut push = |title: String, reason: String, file, command| {
        let push = Action::Push { version: version.into(), file, command };
        installed.after = vec![draft.step(stage, member.name(), title, push, &installed.after)];
        installed.reasons.push(reason);
    };
    let is_part = |program: &&str| (*program == "kubeadm") == (parts == Parts::Tools);
    for program in PROGRAMS.into_iter().filter(is_part) {
        // kubectl is not asked its version, so it goes with the kubelet.
        let judged = if program == "kubectl" { "kubelet" } else { program };
        if !node.has_program(program, version) || !node.has_program(judged, version) {
            let mut receive = Script::new();
            receive.put_input(&format!("{PROGRAM_FOLDER}/{program}"), 0o755);
            push(
                format!("copy {program}"),
                format!("{program} {version} is missing"),
                BundleFile::Program(program),
                shell::command(["sh", "-c", &receive.render()]),
            );
        }
    }
    // A containerd that is down lists nothing. Its images are judged once it is up again.
    let images_are_known =
        node.0.node.unit_active("containerd") == Some(true) || node.0.identity.is_none();
    for image in images_for(scene, member) {
        let is_missing = !node.has_image(&reference(scene.cluster, version, image));
        if parts == Parts::Tools && images_are_known && is_missing {
            push(
                format!("load the {} image", image.name()),
                format!("the {} image is missing", image.name()),
                BundleFile::Image(image),
                Kubeadm.import_images(),
            );
        }
    }
    installed
}

pub fn images_for(scene: &Scene<'_>, member: &Member<'_>) -> Vec<Image> {
    let cluster = scene.cluster;
    if member.is_control_plane() {
        return Image::ALL
            .into_iter()
            .chain(cluster.api.virtual_ip.map(|_| Image::VirtualIp))
            .collect();
    }
    let balancer = (cluster.control_plane_count() > 1).then_some(Image::Balancer);
    [Image::Proxy, Image::CoreDns, Image::Pause, Image::Probe].into_iter().chain(balancer).collect()
}

pub fn reference(_: &Cluster, version: &str, image: Image) -> String {
    image.reference(version)
}
