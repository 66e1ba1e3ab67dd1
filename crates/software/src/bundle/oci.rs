//! One image of one uncompressed layer, as an OCI archive. The same contents give the same bytes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tar::{Builder, EntryType, Header};

use crate::checksum::{Hashing, sha256};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const BUFFER: usize = 1 << 18;

pub enum Entry {
    Folder(u32),
    File(PathBuf, u32),
    Text(&'static str),
    Link(String),
}

#[derive(Default)]
pub struct Contents {
    entries: BTreeMap<PathBuf, Entry>,
    pub entrypoint: Vec<&'static str>,
    pub command: Vec<&'static str>,
    pub user: &'static str,
}

impl Contents {
    pub fn add(&mut self, path: impl Into<PathBuf>, entry: Entry) {
        let path = path.into();
        for folder in path.ancestors().skip(1).filter(|folder| *folder != Path::new("")) {
            self.entries.entry(folder.into()).or_insert(Entry::Folder(0o755));
        }
        self.entries.insert(path, entry);
    }
}

pub fn write(contents: &Contents, reference: &str, to: &Path) -> io::Result<()> {
    let mut layer = tempfile::tempfile_in(to.parent().unwrap_or(to))?;
    let layer_hash = write_layer(contents, &layer)?;
    let layer_size = layer.stream_position()?;
    layer.rewind()?;

    let mut archive = Builder::new(BufWriter::with_capacity(BUFFER, File::create(to)?));
    append(&mut archive, format!("blobs/sha256/{layer_hash}"), 0o644, layer_size, layer)?;
    let config = json!({
        "architecture": "amd64",
        "os": "linux",
        "config": {
            "Env": ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"],
            "Entrypoint": contents.entrypoint,
            "Cmd": contents.command,
            "User": contents.user,
            "WorkingDir": "/",
        },
        "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{layer_hash}")]},
    });
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": append_blob(&mut archive, "application/vnd.oci.image.config.v1+json", &config)?,
        "layers": [descriptor("application/vnd.oci.image.layer.v1.tar", &layer_hash, layer_size)],
    });
    let described = append_blob(&mut archive, MANIFEST, &manifest)?;
    append_index(&mut archive, described, reference)?;
    archive.into_inner()?.flush()
}

/// Ends an archive whose one manifest has this descriptor.
pub fn append_index(
    archive: &mut Builder<impl Write>,
    mut named: Value,
    reference: &str,
) -> io::Result<()> {
    named["annotations"] = json!({
        "io.containerd.image.name": reference,
        "org.opencontainers.image.ref.name": reference.rsplit(':').next(),
    });
    let index = json!({"schemaVersion": 2, "manifests": [named]});
    append_text(archive, "index.json", &index.to_string())?;
    append_text(archive, "oci-layout", r#"{"imageLayoutVersion":"1.0.0"}"#)
}

/// Returns the layer's checksum.
fn write_layer(contents: &Contents, to: &File) -> io::Result<String> {
    let mut layer = Builder::new(BufWriter::with_capacity(BUFFER, Hashing::new(to)));
    for (path, entry) in &contents.entries {
        match entry {
            Entry::Folder(mode) => {
                layer.append_data(
                    &mut header(EntryType::Directory, *mode, 0),
                    path,
                    io::empty(),
                )?;
            }
            Entry::File(source, mode) => {
                let name = |error| io::Error::other(format!("{}: {error}", source.display()));
                let file = File::open(source).map_err(name)?;
                append(&mut layer, path, *mode, file.metadata()?.len(), file)?;
            }
            Entry::Text(text) => append_text(&mut layer, path, text)?,
            Entry::Link(target) => {
                layer.append_link(&mut header(EntryType::Symlink, 0o777, 0), path, target)?;
            }
        }
    }
    layer.into_inner()?.into_inner().map_err(io::IntoInnerError::into_error)?.finish()
}

fn descriptor(media_type: &str, hash: &str, size: u64) -> Value {
    json!({"mediaType": media_type, "digest": format!("sha256:{hash}"), "size": size})
}

fn append_blob(tar: &mut Builder<impl Write>, media_type: &str, blob: &Value) -> io::Result<Value> {
    let text = blob.to_string();
    let hash = sha256(&text);
    append_text(tar, format!("blobs/sha256/{hash}"), &text)?;
    Ok(descriptor(media_type, &hash, text.len() as u64))
}

pub fn append_text(
    tar: &mut Builder<impl Write>,
    path: impl AsRef<Path>,
    text: &str,
) -> io::Result<()> {
    append(tar, path, 0o644, text.len() as u64, text.as_bytes())
}

pub fn append(
    tar: &mut Builder<impl Write>,
    path: impl AsRef<Path>,
    mode: u32,
    size: u64,
    data: impl Read,
) -> io::Result<()> {
    tar.append_data(&mut header(EntryType::Regular, mode, size), path, data)
}

fn header(kind: EntryType, mode: u32, size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}
