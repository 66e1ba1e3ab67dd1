//! Helm 4: the user's own, or else a pinned one.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use hullwright_model::{Context, Error, Result};

use crate::cache::Key;
use crate::conda::{self, Package};
use crate::{Cache, Progress, process};

const HELM: Package = Package {
    name: "kubernetes-helm",
    version: "4.2.0",
    build: "h519d9b9_0",
    extension: "conda",
    sha256: "3ffe57d53a8e727ac8c896efad0c2cd334bda2aa9d79332a0b63beccbbff693b",
    programs: &["helm"],
};

pub fn key() -> Key {
    Key::new(&format!("helm-{}", HELM.version), &[HELM.sha256])
}

impl Cache {
    /// The program's path. An older Helm on the PATH is passed over, as its flags differ.
    pub fn helm(&self, progress: Progress) -> Result<PathBuf> {
        let is_version_4 = |program: &PathBuf| {
            let said = Command::new(program).args(["version", "--short"]).output();
            said.is_ok_and(|said| said.stdout.trim_ascii().starts_with(b"v4."))
        };
        if let Some(own) = process::find("helm").filter(is_version_4) {
            return Ok(own);
        }
        use std::env::consts::{ARCH, OS};
        if (OS, ARCH) != ("linux", "x86_64") {
            return Err(Error::failed(format!(
                "releases need Helm 4, which is not on the PATH, and none is pinned for {ARCH} {OS}"
            ))
            .hint("install it as https://helm.sh/docs/intro/install/ says, such as by `brew install helm`"));
        }
        let entry = self.entry(&key(), progress, |output, scratch| {
            conda::fetch(&[HELM], scratch, &|_| progress("downloading Helm from conda-forge"))?;
            fs::rename(scratch.join("helm"), output.join("helm")).context("cannot keep Helm")
        })?;
        Ok(entry.join("helm"))
    }
}
