//! What the scenarios with upstream's own parts share.

use hullwright_lab::{Lab, Mirrors, Ran, until};

use crate::cloud_integration;
use crate::networks::upstream_copies;

/// Serves these versions' packages and images, and gives the file's `software` for them.
pub fn software(mirrors: &mut Mirrors<'_>, versions: &[&str]) -> String {
    for version in versions {
        mirrors.add_packages(version);
        mirrors.add_images(version);
    }
    let proxy = mirrors.proxy("password");
    format!("software: {{source: upstream, proxy: '{proxy}', mirrors: {}}}", mirrors.field())
}

/// Serves all that a cloud's cluster of this version downloads, and gives its `software`.
pub fn for_a_cloud(mirrors: &Mirrors<'_>, version: &str) -> String {
    mirrors.add_packages(version);
    mirrors.add_images(version);
    mirrors.add_flannel(&upstream_copies());
    for provider in ["aws: {region: us-east-2}", "azure: {location: swedencentral}"] {
        cloud_integration::keep_manifests(provider);
    }
    format!("{{mirrors: {}}}", mirrors.field())
}

/// kubectl, for a moment at which the API may be coming back.
#[track_caller]
pub fn ask(lab: &Lab, line: &str) -> String {
    let line = format!("--request-timeout 5s {line}");
    until("the API answers", || Ran::of(&mut lab.kubectl_command(&line)).succeeded()).trim().into()
}
