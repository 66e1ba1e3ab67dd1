//! Kubernetes for nodes with no network: its programs, and its images as OCI archives.

mod images;
pub mod oci;
mod parts;
pub mod registry;

use std::fs;
use std::path::PathBuf;

use hullwright_model::software::{Image, PROGRAMS};
use hullwright_model::{Context, Result};
use parts::Parts;

use crate::cache::{Key, require_builder};
use crate::process::both;
use crate::{Cache, Progress, conda};

#[derive(Debug, Clone)]
pub struct Bundle {
    folder: PathBuf,
}

impl Bundle {
    /// One of [`PROGRAMS`].
    pub fn program(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// An OCI archive that names the image [`Image::reference`].
    pub fn image(&self, image: Image) -> PathBuf {
        self.folder.join(format!("{}.tar", image.name()))
    }
}

pub(crate) fn key(version: &str) -> Result<Key> {
    let packages = conda::packages(version)?.map(|package| package.sha256).join(" ");
    let references = Image::ALL.map(|image| image.reference(version)).join(" ");
    // These two files are the recipe of the images.
    let (contents, format) = (include_str!("images.rs"), include_str!("oci.rs"));
    let recipe =
        [&packages, &references, &PROGRAMS.join(" "), &parts::DEBIAN.recipe(), contents, format];
    Ok(Key::new(&format!("kubernetes-{version}"), &recipe))
}

impl Cache {
    /// The bundle of this Kubernetes version, assembled first if it is not cached.
    pub fn bundle(&self, version: &str, progress: Progress) -> Result<Bundle> {
        let key = key(version)?;
        if !self.holds(&key) {
            require_builder()?;
        }
        let folder = self.entry(&key, progress, |output, scratch| {
            let (debian, ()) = both(
                || self.debian_parts(progress),
                || conda::fetch(&conda::packages(version)?, scratch, progress),
            )?;
            let parts = Parts { debian, conda: scratch.into() };
            parts.check_versions(version)?;

            progress("building the container images");
            let bundle = Bundle { folder: output.into() };
            for image in Image::ALL.into_iter().chain(Image::FOR_FAILOVER) {
                let reference = image.reference(version);
                oci::write(&images::contents(image, &parts)?, &reference, &bundle.image(image))
                    .context(format!("cannot write the image {reference}"))?;
            }
            PROGRAMS.iter().try_for_each(|name| {
                fs::rename(parts.conda.join(name), bundle.program(name))
                    .context(format!("cannot store {name}"))
            })
        })?;
        Ok(Bundle { folder })
    }
}
