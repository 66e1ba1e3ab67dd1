//! Debian's cloud-init, as a layer over the node image.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use hullwright_software::Cache;
use serde_json::json;

use super::Machine;
use crate::{Ran, cache_folder};

/// Where on a node cloud-init's last stage prints, as a node has no serial port.
pub const CONSOLE: &str = "var/log/console";
const BUILD: &str = include_str!("cloud_init.sh");

pub struct CloudInit {
    layer: PathBuf,
}

impl CloudInit {
    pub fn built() -> Self {
        let image = Cache::new(cache_folder()).node_image(&|_| ()).expect("the node image").root;
        let mut recipe = DefaultHasher::new();
        (&image, BUILD).hash(&mut recipe);
        let folder = cache_folder().join(format!("lab-cloud-init-{:016x}", recipe.finish()));
        fs::create_dir_all(&folder).expect("the cache");
        let lock = File::open(&folder).expect("the cache");
        lock.lock().expect("the cache");
        let layer = folder.join("layer");
        if !layer.exists() {
            let mut build = Command::new("unshare");
            build.args(["--mount", "sh", "-c", BUILD, "sh"]).arg(image).arg(&folder);
            build.arg(include_str!("../debian_packages.sh")).arg(CONSOLE);
            Ran::of(build.env("MIRROR", hullwright_software::debian_mirror())).exits(0);
        }
        Self { layer }
    }

    /// Turns a local node that is off into a cloud's machine before its first boot.
    pub fn install(&self, node: &Path, machine: &Machine) {
        let (programs, disk) = (node.join("programs"), node.join("changes"));
        let mut copy = Command::new("cp");
        Ran::of(copy.args(["--archive", "-T"]).arg(&self.layer).arg(&programs)).exits(0);
        for path in ["root/.ssh/authorized_keys", "etc/ssh/ssh_host_ed25519_key"] {
            fs::remove_file(disk.join(path)).expect("the local provider's keys");
        }
        fs::write(disk.join("etc/hosts"), "127.0.0.1 localhost\n").expect("the hosts file");

        let facts = json!({"instance-id": machine.id, "local-hostname": machine.name, "public-keys": machine.keys});
        let user = json!({"system_info": {"default_user": {"name": machine.user}}});
        for (path, text) in [
            ("var/lib/cloud/seed/nocloud/meta-data", &facts.to_string()),
            ("var/lib/cloud/seed/nocloud/user-data", &machine.user_data),
            ("etc/cloud/cloud.cfg.d/99-user.cfg", &user.to_string()),
        ] {
            fs::write(programs.join(path), text).expect("cloud-init's seed");
        }
    }
}
