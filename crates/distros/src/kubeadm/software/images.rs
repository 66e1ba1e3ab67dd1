//! The images that a node needs, their names under each source, and how they get there.

use hullwright_model::software::manifest::Manifest;
use hullwright_model::software::upstream::{self, EtcdPatch, REGISTRY, short_name};

use super::runtime::HOSTS_FOLDER;
use super::{Installer, advice};
use crate::kubeadm::{Kubeadm, KubeadmHost};
use crate::prelude::*;

/// Defines `cut_image`.
pub const CUT_IMAGE: &str = include_str!("cut_image.sh");

/// Defines `drop_cut_image`, `begin_image` and `end_image`.
fn durably() -> Script {
    Script::of(CUT_IMAGE).with_flush().text(include_str!("durably.sh")).clone()
}

/// A command that reads this image's archive.
fn import(reference: &str) -> String {
    let mut script = durably();
    script.text("drop_cut_image </dev/null").run(["begin_image", reference]);
    script.run(["sh", "-c", &Kubeadm.import_images()]).text("end_image").sh_command()
}

/// Of upstream's etcd and CoreDNS this gives no tag, as only a node's kubeadm knows theirs.
pub fn reference(cluster: &Cluster, version: &str, image: Image) -> String {
    match (&cluster.software.source, upstream::pinned(image), image) {
        (Source::Assembled, ..) => image.reference(version),
        (_, Some(pinned), _) => pinned.into(),
        (_, _, Image::Etcd) => format!("{REGISTRY}/etcd"),
        (_, _, Image::CoreDns) => format!("{REGISTRY}/coredns/coredns"),
        _ => format!("{REGISTRY}/{}:{}", image.name(), image.tag(version)),
    }
}

/// What the program in this image said of itself on a control plane. A tag may be wrong.
pub fn coredns_version<'a>(ctx: &PlanContext<'a>, image: &str) -> Option<&'a str> {
    let hosts = ctx.nodes.iter().filter_map(|node| node.host);
    let mut said = hosts.filter_map(|host| System::of(host).get("coredns")?.split_once(' '));
    Some(said.find(|(asked, version)| *asked == image && *version != "unknown")?.1)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    Preparation,
    Upgrade,
}

impl<'a> Installer<'a> {
    /// The image that a control plane's etcd runs on its way to the next minor.
    pub fn of_etcd_patch(cluster: &'a Cluster, node: Node<'a>, patch: EtcdPatch) -> Self {
        let mut installer = Self::new(cluster, node, &cluster.version);
        if cluster.software.source == Source::Upstream {
            installer.pull("pull etcd's patch", Script::new().run(["pull", patch.image]));
        } else if !node.host.has_image(patch.image) {
            let member = patch.member(installer.architecture());
            installer.send("load etcd's patch".into(), member, import(patch.image));
        }
        installer
    }

    /// Pulls the image that enforces NetworkPolicies, if it can be had.
    pub fn try_enforcer(cluster: &'a Cluster, node: Node<'a>) -> Script {
        let mut pull = Script::new();
        pull.set("image", upstream::POLICY_ENFORCER).text(r#"(pull "$image") || true"#);
        Self::new(cluster, node, &cluster.version).pulling(&pull)
    }

    fn images(&self) -> Vec<Image> {
        let virtual_ip = self.cluster.api.virtual_ip.map(|_| Image::VirtualIp);
        let balancer = (self.cluster.control_plane_count() > 1).then_some(Image::Balancer);
        let of_worker = [Image::Proxy, Image::CoreDns, Image::Pause, Image::Probe];
        match self.node.is_control_plane() {
            true => chain!(Image::ALL, virtual_ip).collect(),
            false => chain!(of_worker, balancer).collect(),
        }
    }

    /// What the node's own kubeadm calls an image.
    fn listed(&self, image: Image) -> Option<&'a str> {
        self.system.all("image").find(|reference| short_name(reference) == image.name())
    }

    fn is_absent(&self, image: Image) -> bool {
        self.listed(image).is_some_and(|listed| !self.node.host.has_image(listed))
    }

    /// The name by which this node will look for an image.
    pub(super) fn reference(&self, image: Image) -> String {
        let listed =
            self.listed(image).filter(|_| self.cluster.software.source != Source::Assembled);
        listed.map_or_else(|| reference(self.cluster, self.version, image), String::from)
    }

    /// The references of the images that come out of an archive.
    pub(super) fn archived_images(&self) -> Vec<String> {
        let of_network = Manifest::of(self.cluster.network.plugin).map_or(&[][..], |it| it.images);
        let own = self.images().into_iter().map(|image| self.reference(image));
        own.chain(of_network.iter().map(|image| image.to_string())).collect()
    }

    /// With `new_kubeadm`, what the node's kubeadm lists is about to change.
    pub(super) fn ensure_images(&mut self, new_kubeadm: bool, occasion: Occasion) {
        let (source, host) = (&self.cluster.software.source, self.node.host);
        let is_new = match source {
            Source::Assembled => host.identity.is_none(),
            _ => !host.has_kubernetes(),
        };
        // A containerd that is down lists nothing. Its images are judged once it is up again.
        if host.node.unit_active("containerd") != Some(true) && !is_new {
            return;
        }
        match source {
            Source::Assembled => return self.push_images(),
            Source::Archive(_) => self.send_images(new_kubeadm),
            Source::Upstream => self.pull_images(new_kubeadm, occasion),
        }
        let asked = self.system.get("coredns").and_then(|said| said.split(' ').next());
        // One that a failed pull left out could not answer.
        let comes_now = occasion == Occasion::Upgrade && self.is_absent(Image::CoreDns);
        let is_unasked = new_kubeadm || comes_now || asked != self.listed(Image::CoreDns);
        if self.node.is_control_plane() && is_unasked {
            let mut script = Script::new();
            script.with_put().set("version", self.version).text(include_str!("listed.sh"));
            script.text(include_str!("coredns.sh"));
            self.reasons.push("its CoreDNS has not been asked its version".into());
            self.step("ask CoreDNS its version", Op::job(Job::AskCoreDns, script));
        }
    }

    /// Notes that an image is missing, and gives the title of a step that loads it.
    fn lacks(&mut self, name: &str) -> String {
        self.reasons.push(format!("the {name} image is missing"));
        format!("load the {name} image")
    }

    fn push_images(&mut self) {
        for image in self.images() {
            let reference = image.reference(self.version);
            if !self.node.host.has_image(&reference) {
                let (title, file) = (self.lacks(image.name()), BundleFile::Image(image));
                let (version, command) = (self.version.into(), import(&reference));
                self.step(title, Op::Push { version, file, command });
            }
        }
    }

    fn send_images(&mut self, new_kubeadm: bool) {
        for reference in self.archived_images() {
            let is_stale = new_kubeadm && self.system.all("image").any(|old| old == reference);
            if is_stale || !self.node.host.has_image(&reference) {
                let title = self.lacks(short_name(&reference));
                let member = self.architecture().image_member(&reference);
                self.send(title, member, import(&reference));
            }
        }
    }

    /// Once a node runs, its kubelet drops and pulls images as it needs. So they are pulled ahead only
    /// where a failure would otherwise show late: before a join or an upgrade, and for the API's path.
    fn pull_images(&mut self, new_kubeadm: bool, occasion: Occasion) {
        let (cluster, host, mut pulls) = (self.cluster, self.node.host, Script::new());
        let is_upgrade = occasion == Occasion::Upgrade;
        for image in self.images() {
            let is_due = self.is_absent(image) && (is_upgrade || !host.has_joined());
            match upstream::pinned(image) {
                Some(pinned) if image != Image::Probe && !host.has_image(pinned) => {
                    pulls.run(["pull", pinned])
                }
                // An upgrade's drains move CoreDNS to the workers.
                None if image == Image::CoreDns && !self.node.is_control_plane() && !is_upgrade => {
                    continue;
                }
                None if new_kubeadm || is_due => {
                    pulls.run(["listed", image.name()]).text(r#"pull "$reference""#)
                }
                _ => continue,
            };
            self.lacks(short_name(&reference(cluster, self.version, image)));
        }
        if !pulls.is_empty() {
            self.pull("pull the images", &pulls);
        }
    }

    fn pull(&mut self, title: &str, pulls: &Script) {
        self.step(title, Op::job(Job::Images, self.pulling(pulls)));
    }

    fn pulling(&self, pulls: &Script) -> Script {
        let cluster = self.cluster;
        let ask = |it| format!("The mirror {it} was asked first; check that it serves this name.");
        let advice = cluster.software.mirrors.registry.as_ref().map_or(advice("registry"), ask);
        let mut script = self.downloader();
        script.set("version", self.version).set("hosts", HOSTS_FOLDER).set("advice", &advice);
        script.append(&durably()).text("drop_cut_image");
        script.text(include_str!("listed.sh")).text(include_str!("pull.sh")).append(pulls);
        script
    }
}
