//! Upstream's real parts in the mirrors, under the names that hullwright asks for.

use std::fs;
use std::path::Path;

use hullwright_model::Plugin;
use hullwright_model::software::Image;
use hullwright_model::software::manifest::Manifest;
use hullwright_model::software::upstream::{self, Architecture, Download};
use hullwright_software::oci::{self, Contents};

use super::{CONTAINERD_RELEASE, Mirrors, images};
use crate::{Debian, Hosts, Part};

impl Mirrors<'_> {
    /// In place of what [`Mirrors::add_runtime`] serves. The runc is Debian 12's, as a later one
    /// needs a C library that not every host has.
    pub fn add_containerd_2(&self) {
        let (built, amd64) = (Part::CONTAINERD.programs(), Architecture::Amd64);
        self.add_release(&Download::containerd(amd64), &built, CONTAINERD_RELEASE);
        self.add_release(&Download::runc(amd64), &Debian::Bookworm.root(), "cat usr/sbin/runc");
    }

    /// Its images, and its manifest out of this folder of upstream's files.
    pub fn add_flannel(&self, copies: &Path) {
        let manifest = Manifest::of(Plugin::Flannel).expect("a manifest");
        let served = self.file(manifest.place);
        let copy = copies.join(served.file_name().expect("a name"));
        if let Err(error) = fs::copy(&copy, served) {
            panic!("{}: {error}; see docs/lab.md", copy.display());
        }
        for reference in manifest.images {
            match upstream::short_name(reference) {
                "flannel" => self.add_contents(reference, &images::flannel()),
                _ => self.add_contents(reference, &images::flannel_plugin()),
            }
        }
    }

    /// Its ipset is taken from this host, which gets that package.
    pub fn add_kube_router(&self, hosts: &Hosts, host: &str) {
        hosts.install(host, &["ipset"]);
        self.add_contents(upstream::POLICY_ENFORCER, &images::kube_router(&hosts.root_of(host)));
    }

    pub fn add_crictl(&self, kubernetes: &str) {
        let download = Download::crictl(kubernetes, Architecture::Amd64);
        self.add_release(&download, &Part::CRICTL.programs(), "tar -c crictl | gzip -1");
    }

    pub fn add_kube_vip(&self) {
        let reference = upstream::pinned(Image::VirtualIp).expect("a pinned image");
        self.add_contents(reference, &images::kube_vip());
    }

    /// It finds AWS where [`Cloud::serve_machines`](crate::cloud::Cloud::serve_machines) puts it.
    pub fn add_aws_controller(&self) {
        let version = Part::AWS_CONTROLLER.version();
        let reference = format!("registry.k8s.io/provider-aws/cloud-controller-manager:v{version}");
        self.add_contents(&reference, &images::aws_controller());
    }

    pub(super) fn add_etcd(&self, reference: &str) {
        let part = match reference.rsplit(':').next().map(upstream::minor_of) {
            Some("3.5") => Part::ETCD_3_5,
            Some("3.6") => Part::ETCD_3_6,
            _ => panic!("the lab has no part for {reference}"),
        };
        self.add_contents(reference, &images::etcd(part));
    }

    /// With the tools of both of its modes, as upstream's has.
    pub(super) fn add_kube_proxy(&self, reference: &str, bundled: &Path) {
        let unpacked = tempfile::tempdir_in(self.folder.path()).expect("a folder");
        // An archive of ours begins with its only layer.
        let unpack = r#"tar -xOf "$1" "$(tar -tf "$1" | sed -n 1p)" | tar -xC "$2""#;
        self.shell(unpack, &[bundled, unpacked.path()]);
        self.add_contents(reference, &images::kube_proxy(unpacked.path()));
    }

    fn add_contents(&self, reference: &str, contents: &Contents) {
        let archive = self.folder.path().join("image.tar");
        oci::write(contents, reference, &archive).expect("the image");
        self.add_image(reference, &archive);
    }
}
