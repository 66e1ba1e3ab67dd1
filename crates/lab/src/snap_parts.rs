//! The real programs inside the stand-in for MicroK8s: OpenSSL 3.0 and dqlite.

use std::path::{Path, PathBuf};
use std::process::Command;

use hullwright_model::sha256;
use hullwright_software::Cache;

use crate::{Ran, StandIn, cache_folder};

const UNPACK: &str = include_str!("snap_parts.sh");

impl StandIn {
    /// As [`StandIn::install`], with the real programs that it runs.
    pub(crate) fn install_whole(&self, node: &Path) {
        self.install(node);
        if self.commands == Self::SNAP.commands {
            let copy = r#"cp --archive --link -T "$1" "$2" 2>/dev/null ||
                cp --archive --remove-destination -T "$1" "$2""#;
            let mut shell = Command::new("sh");
            shell.args(["-c", copy, "sh"]).arg(parts()).arg(node.join("programs/stand-in/parts"));
            Ran::of(&mut shell).exits(0);
        }
    }
}

fn parts() -> PathBuf {
    let node = Cache::new(cache_folder()).node_image(&|_| ()).expect("the node image").root;
    let folder = cache_folder().join(format!("lab-snap-parts-{}", &sha256(UNPACK)[..12]));
    let folder = std::path::absolute(folder).expect("the cache");
    let mut unpack = Command::new("sh");
    unpack.args(["-c", UNPACK, "sh"]).arg(&folder);
    unpack.arg(node.join("usr/share/keyrings/debian-archive-keyring.gpg"));
    Ran::of(unpack.env("MIRROR", hullwright_software::debian_mirror())).exits(0);
    folder
}
