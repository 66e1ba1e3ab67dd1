//! Archives of container images, as `docker save` and OCI's tools write them, gzipped or not.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use hullwright_model::document::items;
use hullwright_model::{Context, Result};
pub use hullwright_planner::operations::ImageArchive;
use serde_json::Value;

const INDEX_LIMIT: u64 = 16 << 20;

/// A tar file's entries, whether or not it is gzipped.
pub fn open(path: &Path) -> io::Result<tar::Archive<Box<dyn Read>>> {
    let mut file = BufReader::new(File::open(path)?);
    let is_gzipped = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    Ok(tar::Archive::new(if is_gzipped {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    }))
}

/// Fails with why it cannot be loaded.
pub fn inspect(path: &Path) -> Result<ImageArchive, String> {
    let (mut index, mut manifest) = (Value::Null, Value::Null);
    let mut archive = open(path).map_err(|error| error.to_string())?;
    let read = archive.entries().and_then(|mut entries| {
        entries.try_for_each(|entry| {
            let entry = entry?;
            match name_of(&entry).as_str() {
                "index.json" => index = serde_json::from_reader(entry.take(INDEX_LIMIT))?,
                "manifest.json" => manifest = serde_json::from_reader(entry.take(INDEX_LIMIT))?,
                _ => {}
            }
            Ok(())
        })
    });
    if read.is_err() || index.is_null() && manifest.is_null() {
        return Err("it is not a whole archive of images".into());
    }
    match names(&index, &manifest) {
        images if images.is_empty() => Err("no image in it has a name such as shop:dev".into()),
        images => Ok(ImageArchive { path: path.into(), images }),
    }
}

/// As containerd names them: by OCI's index if there is one, and else by Docker's manifest.
fn names(index: &Value, manifest: &Value) -> Vec<String> {
    let annotated = items(&index["manifests"]).iter().filter_map(|it| {
        let named = |key: &str| it["annotations"][key].as_str().map(String::from);
        let whole = named("org.opencontainers.image.ref.name").filter(|it| it.contains(['/', ':']));
        named("io.containerd.image.name").or(whole)
    });
    let tags = items(manifest).iter().filter(|_| index.is_null());
    let tags = tags.flat_map(|it| items(&it["RepoTags"])).filter_map(Value::as_str);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-/:@".contains(c);
    let all = annotated.chain(tags.map(in_full));
    let all = all.filter(|name| name.chars().all(is_plain) && !name.starts_with('-'));
    BTreeSet::from_iter(all).into_iter().collect()
}

fn in_full(name: &str) -> String {
    match name.split_once('/') {
        Some((host, _)) if host.contains(['.', ':']) || host == "localhost" => name.into(),
        Some(_) => format!("docker.io/{name}"),
        None => format!("docker.io/library/{name}"),
    }
}

/// The archive, less the blobs whose digests are lines of `held`. containerd looks for those of
/// an OCI layout in its own store; of Docker's older format it wants every file.
pub(crate) fn without(path: &Path, held: &str) -> Result<File> {
    let held =
        BTreeSet::from_iter(held.lines().map(|it| format!("blobs/{}", it.replace(':', "/"))));
    let filter = || {
        let mut names = BTreeSet::new();
        for entry in open(path)?.entries()? {
            names.insert(name_of(&entry?));
        }
        if !names.contains("oci-layout") || names.is_disjoint(&held) {
            return File::open(path);
        }
        let mut kept = tar::Builder::new(tempfile::tempfile()?);
        for entry in open(path)?.entries()? {
            let entry = entry?;
            let (name, mut header) = (name_of(&entry), entry.header().clone());
            if header.entry_type().is_file() && !held.contains(&name) {
                kept.append_data(&mut header, name, entry)?;
            }
        }
        let mut file = kept.into_inner()?;
        file.rewind().map(|()| file)
    };
    filter().context(format!("cannot read {}", path.display()))
}

fn name_of(entry: &tar::Entry<impl Read>) -> String {
    String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn archive(files: &[(&str, &str)]) -> tempfile::NamedTempFile {
        let mut builder = tar::Builder::new(tempfile::NamedTempFile::new().unwrap());
        for (name, text) in files {
            let mut header = tar::Header::new_gnu();
            header.set_size(text.len() as u64);
            builder.append_data(&mut header, name, text.as_bytes()).unwrap();
        }
        builder.into_inner().unwrap()
    }

    #[test]
    fn images_get_the_names_that_containerd_gives_them() {
        let named = |file, text: Value| inspect(archive(&[(file, &text.to_string())]).path());
        let tags = json!([{"RepoTags": ["shop:dev", "team/db:1", "localhost:5001/a:b", "a b"]}]);
        assert_eq!(
            named("manifest.json", tags).unwrap().images,
            ["docker.io/library/shop:dev", "docker.io/team/db:1", "localhost:5001/a:b"]
        );
        let index = |name| json!({"manifests": [{"annotations": {"org.opencontainers.image.ref.name": name}}]});
        assert_eq!(named("index.json", index("quay.io/a:1")).unwrap().images, ["quay.io/a:1"]);
        assert!(named("index.json", index("latest")).unwrap_err().contains("has a name"));
        assert!(named("notes.json", json!({})).unwrap_err().contains("not a whole archive"));
    }

    #[test]
    fn only_an_oci_layout_loses_the_blobs_that_are_held() {
        let sent = |files: &[(&str, &str)]| {
            let mut sent = tar::Archive::new(without(archive(files).path(), "sha256:a\n").unwrap());
            Vec::from_iter(sent.entries().unwrap().map(|entry| name_of(&entry.unwrap())))
        };
        let files = [("blobs/sha256/a", "1"), ("blobs/sha256/b", "2"), ("oci-layout", "{}")];
        assert_eq!(sent(&files), ["blobs/sha256/b", "oci-layout"]);
        assert_eq!(sent(&files[..2]), ["blobs/sha256/a", "blobs/sha256/b"]);
    }
}
