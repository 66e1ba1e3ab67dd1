//! What a local node boots: Debian 13, and Kubernetes laid out as if already installed.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use hullwright_model::software::upstream::{Architecture, Download};
use hullwright_model::software::{FetchOf, Image, PROGRAM_FOLDER, PROGRAMS};
use hullwright_model::{Context, Preloaded, Result};

use crate::cache::{Key, require_builder};
use crate::debian::Tree;
use crate::process::{both, contained, run, tethered};
use crate::{Cache, Fetch, Progress, bundle};

const DEBIAN: Tree = Tree {
    variant: "apt",
    packages: &[
        "ca-certificates",
        "conntrack",
        "containerd",
        "containernetworking-plugins",
        "curl",
        "dbus",
        "iproute2",
        "iptables",
        "kmod",
        "nftables",
        "openssh-server",
        "procps",
        // For Ansible's modules.
        "python3",
        "runc",
        "sudo",
        "systemd",
        "systemd-sysv",
        "util-linux",
    ],
};
const CONFIGURE: &str = include_str!("configure.sh");
const PRELOAD: &str = include_str!("preload.sh");

/// A root file system with no identity: no host name, machine id or host key.
#[derive(Debug, Clone)]
pub struct NodeImage {
    pub root: PathBuf,
}

/// What installing a bundle leaves on a node.
#[derive(Debug, Clone)]
pub struct Preload {
    /// Holds [`Self::PROGRAMS`] and [`Self::CONTAINERD`].
    pub folder: PathBuf,
}

impl Preload {
    /// A layer for the root file system.
    pub const PROGRAMS: &str = "programs";
    /// The contents of `/var/lib/containerd`.
    pub const CONTAINERD: &str = "containerd";
    /// The only files under [`Self::CONTAINERD`] that containerd changes in place.
    pub const DATABASES: [&str; 2] = [
        "io.containerd.metadata.v1.bolt/meta.db",
        "io.containerd.snapshotter.v1.overlayfs/metadata.db",
    ];
}

pub fn image_key() -> Key {
    Key::new("node", &[&DEBIAN.recipe(), CONFIGURE])
}

pub fn assembled_key(version: &str) -> Result<Key> {
    preload_key(&Preloaded::Assembled(version.into()))
}

fn preload_key(what: &Preloaded) -> Result<Key> {
    let (image, source) = match what {
        Preloaded::Assembled(version) => (image_key(), bundle::key(version)?),
        Preloaded::Fetched(archive) => (image_key(), Fetch::of(archive)?.key()),
    };
    let recipe = [image.as_str(), source.as_str(), PRELOAD, PROGRAM_FOLDER];
    Ok(Key::new(&format!("preload-{}", what.name()), &recipe))
}

/// The files that a preload is made of.
struct Parts {
    /// Each archive, with the reference of its image.
    images: Vec<(PathBuf, String)>,
    programs: Vec<PathBuf>,
}

impl Cache {
    pub fn has_node_image(&self) -> bool {
        self.holds(&image_key())
    }

    /// Fails for a version that has no bundle.
    pub fn has_preload(&self, what: &Preloaded) -> Result<bool> {
        Ok(self.holds(&preload_key(what)?))
    }

    /// Fails unless what is not cached could be assembled on this machine.
    pub fn check_platform() -> Result<()> {
        require_builder()
    }

    pub fn node_image(&self, progress: Progress) -> Result<NodeImage> {
        require_builder()?;
        let entry = self.entry(&image_key(), progress, |output, scratch| {
            progress("building the node image from Debian's packages (once; about a minute)");
            // Its set-user-id programs get no security updates, so other users must not reach them.
            fs::set_permissions(output, fs::Permissions::from_mode(0o700))
                .context("cannot protect the node image")?;
            let root = output.join("root");
            DEBIAN.build(&root, scratch)?;
            run(contained(CONFIGURE).arg(&root), "cannot configure the node image").map(drop)
        })?;
        Ok(NodeImage { root: entry.join("root") })
    }

    pub fn preload(&self, what: &Preloaded, progress: Progress) -> Result<Preload> {
        require_builder()?;
        // Without it, the cluster could not be made again with no network.
        if let Preloaded::Fetched(archive) = what {
            self.note_use(&Fetch::of(archive)?.key());
        }
        let folder = self.entry(&preload_key(what)?, progress, |output, scratch| {
            let parts = || match what {
                Preloaded::Assembled(version) => self.assembled_parts(version, progress),
                Preloaded::Fetched(archive) => self.fetched_parts(archive, scratch, progress),
            };
            let (image, Parts { images, programs }) = both(|| self.node_image(progress), parts)?;
            progress("unpacking the container images");
            let mut import = contained(PRELOAD);
            import.arg(&image.root).arg(output.join(Preload::CONTAINERD)).arg(scratch.join("root"));
            for (archive, reference) in images {
                import.arg(archive).arg(reference);
            }
            fs::create_dir(scratch.join("root")).context("cannot unpack the container images")?;
            run(&mut import, "cannot unpack the container images")?;

            let layer = output.join(Preload::PROGRAMS);
            link_programs(&programs, &layer).context("cannot lay out the programs")
        })?;
        Ok(Preload { folder })
    }

    fn assembled_parts(&self, version: &str, progress: Progress) -> Result<Parts> {
        let bundle = self.bundle(version, progress)?;
        Ok(Parts {
            images: Image::ALL.map(|image| (bundle.image(image), image.reference(version))).into(),
            programs: PROGRAMS.map(|name| bundle.program(name)).into(),
        })
    }

    fn fetched_parts(&self, of: &FetchOf, scratch: &Path, progress: Progress) -> Result<Parts> {
        let archive = self.fetched(&Fetch::of(of)?, progress).map_err(|error| {
            let hint =
                "for a new cluster, `software: {source: bundle}` needs nothing of upstream's";
            let earlier = error.hint.iter().map(|it| format!("{it}; ")).collect::<String>();
            error.hint(earlier + hint)
        })?;
        let unpack = |member: &str| {
            let path = scratch.join(member.rsplit('/').next().unwrap_or_default());
            let mut from = archive.member(member)?;
            let copied = File::create(&path).and_then(|mut to| io::copy(&mut from, &mut to));
            copied.context(format!("cannot unpack {member}")).map(|_| path)
        };
        let (files, amd64) = (&archive.index.files, Architecture::Amd64);
        let images = files.iter().filter(|(name, it)| **name == amd64.image_member(&it.origin));
        let images = images.map(|(name, listed)| Ok((unpack(name)?, listed.origin.clone())));
        let programs = PROGRAMS.iter().map(|name| unpack(&amd64.member(name)));
        let mut programs = programs.collect::<Result<Vec<_>>>()?;
        let crictl = amd64.member(Download::crictl(&of.version, amd64).name);
        if files.contains_key(&crictl) {
            let mut tar = tethered("tar");
            tar.args(["--no-same-owner", "-xzf"]).arg(unpack(&crictl)?).arg("-C").arg(scratch);
            run(tar.arg("crictl"), "cannot unpack crictl")?;
            programs.push(scratch.join("crictl"));
        }
        Ok(Parts { images: images.collect::<Result<_>>()?, programs })
    }
}

fn link_programs(programs: &[PathBuf], layer: &Path) -> io::Result<()> {
    let folder = layer.join(PROGRAM_FOLDER.trim_start_matches('/'));
    fs::create_dir_all(&folder)?;
    // These modes hide the image's own, so they must not depend on the umask.
    let folders = folder.ancestors().take_while(|folder| folder.starts_with(layer));
    for path in folders.chain(programs.iter().map(PathBuf::as_path)) {
        fs::set_permissions(path, fs::Permissions::from_mode(0o755))?;
    }
    let place = |program: &Path| folder.join(program.file_name().unwrap_or_default());
    programs.iter().try_for_each(|program| fs::hard_link(program, place(program)))
}
