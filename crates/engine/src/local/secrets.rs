//! Reads the secrets that a cluster file points at. Each is masked from then on.

use std::io::Read;
use std::ops::Deref;
use std::path::Path;
use std::sync::{PoisonError, RwLock};

use hullwright_model::mask::Mask;
use hullwright_model::{Cluster, Error, Result, SecretSource};
use serde_json::{Value, json};

use super::Folder;

const SIZE_LIMIT: u64 = 1024 * 1024;

/// One for the process, as its output is.
static MASK: RwLock<Mask> = RwLock::new(Mask::new());

/// For all that is shown or logged. It knows every secret that has been read.
pub fn mask() -> impl Deref<Target = Mask> {
    MASK.read().unwrap_or_else(PoisonError::into_inner)
}

/// Reads the secrets that `part` of the cluster names.
pub fn load(part: &Value, cluster: &mut Cluster, folder: &Folder) -> Result<()> {
    for source in SecretSource::all_in(part) {
        let text = read(&source, folder)?;
        cluster.secrets.insert(source, text);
    }
    Ok(())
}

/// Reads the proxy's secret and no other, for a command that only downloads.
pub fn load_proxy(cluster: &mut Cluster, folder: &Folder) -> Result<()> {
    load(&json!(cluster.software), cluster, folder)
}

/// Masks those that are at hand, and demands none: a pod or a node may repeat one to any command.
pub fn conceal(cluster: &Cluster, folder: &Folder) {
    let folder = match folder {
        Folder::Earlier(path) => &Folder::Known(path.clone()),
        other => other,
    };
    // A pipe can be read only once, and may block.
    let is_at_hand = |source: &SecretSource| match source {
        SecretSource::FromEnv(_) => true,
        SecretSource::FromFile(path) => folder.find(path).is_ok_and(|path| path.is_file()),
        SecretSource::FromPlainFile(_) => false,
    };
    let sources = SecretSource::all_in(&json!(cluster));
    sources.into_iter().filter(is_at_hand).for_each(|source| _ = read(&source, folder));
}

fn read(source: &SecretSource, folder: &Folder) -> Result<String> {
    let (text, place) = match source {
        SecretSource::FromEnv(name) => (read_variable(name)?, format!("the variable {name:?}")),
        SecretSource::FromPlainFile(written) => return read_file(&folder.find(written)?),
        SecretSource::FromFile(written) => {
            let path = folder.find(written)?;
            (read_file(&path)?, path.display().to_string())
        }
    };
    // As an unset variable of a CI job, or a command that failed, leaves it.
    if text.trim_start_matches('\u{feff}').trim().is_empty() {
        return Err(Error::usage(format!("the secret in {place} is empty. Nothing was changed."))
            .hint("put the secret there; for an empty value, write \"\" in the cluster file"));
    }
    MASK.write().unwrap_or_else(PoisonError::into_inner).add(&text);
    Ok(text)
}

fn read_variable(name: &str) -> Result<String> {
    // The error's own text would quote the value.
    std::env::var(name).map_err(|_| {
        Error::usage(format!(
            "the cluster file takes a secret from the variable {name:?}, which is not set or is not text"
        ))
        .hint("export it; under sudo, keep it with --preserve-env=NAME")
    })
}

fn read_file(path: &Path) -> Result<String> {
    let unusable = |why: String| {
        Error::usage(format!("cannot read {}: {why}", path.display()))
            .hint("give a text file of up to 1 MiB; its path starts from the cluster file's folder")
    };
    let mut text = String::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(SIZE_LIMIT + 1).read_to_string(&mut text))
        .map_err(|error| unusable(error.to_string()))?;
    if text.len() as u64 > SIZE_LIMIT { Err(unusable("it is too long".into())) } else { Ok(text) }
}
