//! Reads the secrets that a cluster file points at.

use std::io::Read;
use std::path::Path;

use hullwright_core::cluster::{Cluster, SecretSource};
use hullwright_core::{Error, Result};

const SIZE_LIMIT: u64 = 1024 * 1024;

pub fn load(cluster: &mut Cluster, folder: &Path) -> Result<()> {
    load_these(SecretSource::all_in(&serde_json::json!(cluster)), cluster, folder)
}

pub fn load_these(
    sources: impl IntoIterator<Item = SecretSource>,
    cluster: &mut Cluster,
    folder: &Path,
) -> Result<()> {
    for source in sources {
        let text = match &source {
            // The error's own text would quote the value.
            SecretSource::FromEnv(name) => std::env::var(name).map_err(|_| {
                Error::usage(format!(
                    "the cluster file takes a secret from the variable {name:?}, which is not set or is not text"
                ))
                .hint("export it; under sudo, keep it with --preserve-env=NAME")
            })?,
            SecretSource::FromFile(path) => read(&folder.join(path))?,
        };
        cluster.secrets.insert(source, text);
    }
    Ok(())
}

fn read(path: &Path) -> Result<String> {
    let unusable = |why: String| {
        Error::usage(format!("cannot read the secret in {}: {why}", path.display()))
            .hint("give a text file of up to 1 MiB; its path starts from the cluster file's folder")
    };
    let mut text = String::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(SIZE_LIMIT + 1).read_to_string(&mut text))
        .map_err(|error| unusable(error.to_string()))?;
    if text.len() as u64 > SIZE_LIMIT { Err(unusable("it is too long".into())) } else { Ok(text) }
}
