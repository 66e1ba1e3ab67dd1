//! Where our files go. Under sudo, those for the user go to the user who ran it.

use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, lchown};
use std::path::{Path, PathBuf};

use hullwright_model::{Context, Error, Result};
use nix::unistd::{Uid, User, geteuid};

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn sudo_user() -> Option<User> {
    let uid = std::env::var("SUDO_UID").ok().filter(|_| geteuid().is_root())?.parse().ok()?;
    User::from_uid(Uid::from_raw(uid)).ok()?.filter(|user| !user.uid.is_root())
}

/// Whoever ran the command.
pub fn user_name() -> String {
    let user = sudo_user().or_else(|| User::from_uid(geteuid()).ok()?);
    user.map_or_else(|| geteuid().to_string(), |user| user.name)
}

fn no_home() -> Error {
    Error::usage("cannot tell where your home folder is")
        .hint("set HOME, or HULLWRIGHT_HOME and HULLWRIGHT_CACHE")
}

pub fn home() -> Result<PathBuf> {
    sudo_user().map(|user| user.dir).or_else(std::env::home_dir).ok_or_else(no_home)
}

/// A cluster's logs and kubeconfig.
pub fn state_of(cluster: &str) -> Result<PathBuf> {
    Ok(state()?.join("clusters").join(cluster))
}

/// Nothing in it is needed to carry on.
pub fn state() -> Result<PathBuf> {
    let root = match (variable("HULLWRIGHT_HOME"), variable("XDG_STATE_HOME")) {
        (Some(ours), _) => ours,
        (None, Some(xdg)) => xdg.join("hullwright"),
        (None, None) => home()?.join(".local/state/hullwright"),
    };
    std::path::absolute(root).context("cannot find the state folder")
}

/// It holds root's files, so under sudo it stays in root's home.
pub fn cache() -> Result<PathBuf> {
    if let Some(ours) = variable("HULLWRIGHT_CACHE") {
        return std::path::absolute(ours).context("cannot find the cache folder");
    }
    let base = match sudo_user() {
        Some(_) => User::from_uid(geteuid()).ok().flatten().map(|root| root.dir.join(".cache")),
        None => variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache"))),
    };
    Ok(base.ok_or_else(no_home)?.join("hullwright"))
}

/// Makes something that we created the user's own.
pub fn hand_over(path: &Path) -> Result<()> {
    let Some(user) = sudo_user() else { return Ok(()) };
    let what = format!("cannot give {} to {}", path.display(), user.name);
    lchown(path, Some(user.uid.as_raw()), Some(user.gid.as_raw())).context(what)
}

pub fn create(folder: &Path) -> Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    let what = format!("cannot create {}", folder.display());
    DirBuilder::new().recursive(true).mode(0o700).create(folder).context(what)?;
    missing.into_iter().filter(|folder| folder.exists()).try_for_each(hand_over)
}

/// Replaces a file whole, readable by the user alone.
pub fn write_private(path: &Path, content: &str) -> Result<()> {
    let what = || format!("cannot write {}", path.display());
    // A link, as to a folder of dotfiles, stays a link.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).context(what())?;
    let folder = path.parent().unwrap_or(&path);
    create(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder).context(what())?;
    file.write_all(content.as_bytes()).and_then(|()| file.as_file().sync_all()).context(what())?;
    hand_over(file.path())?;
    file.persist(&path).map(drop).context(what())
}
