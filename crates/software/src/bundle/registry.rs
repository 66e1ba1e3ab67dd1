//! Debian's build of the Distribution registry, with the libraries that it loads.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use hullwright_model::{Context, Result};

use super::parts::{LIBRARY_FOLDER, LOADER, Parts};
use crate::cache::{Key, require_builder};
use crate::debian::Tree;
use crate::{Cache, Progress};

const PROGRAM: &str = "docker-registry";
const DEBIAN: Tree = Tree { variant: "extract", packages: &[PROGRAM, "libc6"] };

/// Runs it, from within its folder.
pub fn command() -> [String; 4] {
    [format!("./{LOADER}"), "--library-path".into(), ".".into(), format!("./{PROGRAM}")]
}

pub fn key() -> Key {
    Key::new("registry", &[&DEBIAN.recipe()])
}

impl Cache {
    pub fn has_registry(&self) -> bool {
        self.holds(&key())
    }

    /// The program's folder.
    pub fn registry(&self, progress: Progress) -> Result<PathBuf> {
        require_builder()?;
        self.entry(&key(), progress, |output, scratch| {
            progress("downloading the registry from Debian (once)");
            let parts = Parts { debian: scratch.join("root"), conda: scratch.into() };
            DEBIAN.build(&parts.debian, scratch)?;
            let program = parts.debian.join("usr/bin").join(PROGRAM);
            let libraries = parts.libraries(&program)?.into_iter();
            let libraries = libraries.map(|name| parts.debian.join(LIBRARY_FOLDER).join(name));
            for file in libraries.chain([program]) {
                let copy = output.join(file.file_name().unwrap_or_default());
                fs::copy(&file, copy).context("cannot keep the registry")?;
            }
            fs::set_permissions(output, Permissions::from_mode(0o755))
                .context("cannot keep the registry")
        })
    }
}
