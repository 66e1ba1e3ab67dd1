//! Pulls one platform of a public image into an OCI archive, checking every digest.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read};
use std::path::Path;

use hullwright_model::software::upstream::Architecture;
use hullwright_model::{Context, Error, Result};
use serde_json::{Value, json};
use ureq::http::Method;

use super::{BundleSpec, append_file};
use crate::blobs::{Blobs, Digest};
use crate::bundle::oci::{append_index, append_text};
use crate::checksum::Hashing;
use crate::http::SIZE_LIMIT;
use crate::repository::Repository;

/// Returns the archive's SHA-256.
pub fn pull(
    spec: &BundleSpec,
    blobs: &Blobs,
    reference: &str,
    architecture: Architecture,
    to: &Path,
) -> Result<String> {
    let (mut repository, tag) = repository_of(spec, reference)?;
    let (mut text, mut manifest) = read_manifest(&mut repository, tag)?;
    let is_ours = |platform: &Value| {
        platform["os"] == "linux" && platform["architecture"] == architecture.to_string()
    };
    let not_built = || Error::failed(format!("it is not built for {architecture}"));
    if let Some(platforms) = manifest["manifests"].as_array() {
        let chosen =
            platforms.iter().find(|entry| is_ours(&entry["platform"])).ok_or_else(not_built)?;
        let digest = digest_of(chosen)?;
        (text, manifest) = read_manifest(&mut repository, &digest.to_string())?;
        expect(&digest, &Digest::of(&text))?;
    }

    let cannot_write = "cannot write it to disk";
    let config = digest_of(&manifest["config"])?;
    keep_blob(&mut repository, &config, blobs)?;
    let settings = fs::read(blobs.path(&config)).context(cannot_write)?;
    if !is_ours(&serde_json::from_slice(&settings).context("its configuration is not JSON")?) {
        return Err(not_built());
    }
    let mut digests = vec![config];
    for layer in manifest["layers"].as_array().into_iter().flatten() {
        let digest = digest_of(layer)?;
        if !digests.contains(&digest) {
            keep_blob(&mut repository, &digest, blobs)?;
            digests.push(digest);
        }
    }

    let write = || -> io::Result<String> {
        let (own, member) = (Digest::of(&text), |it: &Digest| format!("blobs/sha256/{}", it.hex()));
        let mut tar = tar::Builder::new(BufWriter::new(Hashing::new(File::create(to)?)));
        for digest in &digests {
            append_file(&mut tar, &member(digest), &blobs.path(digest))?;
        }
        append_text(&mut tar, member(&own), &text)?;
        let kind =
            manifest["mediaType"].as_str().unwrap_or("application/vnd.oci.image.manifest.v1+json");
        let named = json!({"mediaType": kind, "digest": own.to_string(), "size": text.len()});
        append_index(&mut tar, named, reference)?;
        tar.into_inner()?.into_inner().map_err(io::IntoInnerError::into_error)?.finish()
    };
    write().context(cannot_write)
}

/// Fails unless the registry has it.
pub fn find(spec: &BundleSpec, reference: &str) -> Result<()> {
    let (mut repository, tag) = repository_of(spec, reference)?;
    read_manifest(&mut repository, tag).map(drop)
}

/// Also gives the reference's tag.
fn repository_of<'a>(spec: &BundleSpec, reference: &'a str) -> Result<(Repository<'a>, &'a str)> {
    let parts = reference.rsplit_once(':').and_then(|(it, tag)| Some((it.split_once('/')?, tag)));
    let ((registry, name), tag) = parts.ok_or(Error::failed("it has no registry or no tag"))?;
    Ok((Repository::new(&spec.client, spec.mirrors.registry_api(), registry, name)?, tag))
}

fn read_manifest(repository: &mut Repository, which: &str) -> Result<(String, Value)> {
    let path = format!("manifests/{which}");
    let text = repository.ask(Method::GET, &path, |it| it.into_body().read_to_string());
    let url = format!("{}/{path}", repository.url);
    let text = text.context(&url)?;
    let parsed = serde_json::from_str(&text).context(format!("{url} is not JSON"))?;
    Ok((text, parsed))
}

fn keep_blob(repository: &mut Repository, digest: &Digest, blobs: &Blobs) -> Result<()> {
    if blobs.holds(digest) {
        return Ok(());
    }
    let path = format!("blobs/{digest}");
    let found = repository.ask(Method::GET, &path, |response| {
        Ok(blobs.add(response.into_body().into_reader().take(SIZE_LIMIT))?)
    });
    expect(digest, &found.context(format!("{}/{path}", repository.url))?)
}

fn digest_of(descriptor: &Value) -> Result<Digest> {
    let digest = descriptor["digest"].as_str().and_then(Digest::parse);
    digest
        .ok_or_else(|| Error::failed("its manifest names a part by something other than a SHA-256"))
}

fn expect(digest: &Digest, found: &Digest) -> Result<()> {
    if digest == found {
        return Ok(());
    }
    Err(Error::failed(format!("its part {} came with the SHA-256 {}", digest.hex(), found.hex()))
        .hint("the image is damaged or has been changed; check the mirror or the proxy"))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use hullwright_model::Mirrors;

    use super::*;
    use crate::checksum::sha256;

    /// As the public ones do, it wants a token, lists platforms, and redirects to a store that
    /// refuses a request which still bears the token.
    fn registry(layer_served: &'static str) -> BundleSpec {
        let mut parts = BTreeMap::new();
        let mut add = |text: String| {
            let descriptor = json!({"digest": format!("sha256:{}", sha256(&text))});
            parts.insert(
                format!("sha256:{}", sha256(&text)),
                text.replace("the layer", layer_served),
            );
            descriptor
        };
        let platform = json!({"os": "linux", "architecture": "arm64"});
        let layer = add("the layer".into());
        let image = json!({"config": add(platform.to_string()), "layers": [layer, layer]});
        let mut entry = add(image.to_string());
        entry["platform"] = platform;
        let other =
            json!({"digest": "sha256:0", "platform": {"os": "windows", "architecture": "arm64"}});
        parts.insert("v1".into(), json!({"manifests": [other, entry]}).to_string());

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let challenge =
            format!("WWW-Authenticate: Bearer realm=\"{url}/token\",service=\"lab\"\r\n");
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let has_token = head.iter().any(|line| line.ends_with("Bearer ticket"));
                let target = head[0].split(' ').nth(1).unwrap();
                let (path, query) = target.split_once('?').unwrap_or((target, ""));
                let (status, header, body) = match (path.rsplit_once('/').unwrap(), has_token) {
                    (("", "token"), _)
                        if query.contains("service=lab") && query.contains("dns") =>
                    {
                        (200, String::new(), r#"{"token": "ticket"}"#)
                    }
                    (("/store", name), false) | (("/v2/dns/dns/manifests", name), true) => {
                        (200, String::new(), parts[name].as_str())
                    }
                    (("/v2/dns/dns/blobs", name), true) => {
                        (307, format!("Location: /store/{name}\r\n"), "")
                    }
                    (_, true) => (400, String::new(), ""),
                    (_, false) => (401, challenge.clone(), ""),
                };
                let length = body.len();
                let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\n{header}");
                // In one piece: a client may hang up once it has read enough.
                let reply = format!("{head}Content-Length: {length}\r\n\r\n{body}");
                stream.write_all(reply.as_bytes()).unwrap();
            }
        });
        BundleSpec {
            version: String::new(),
            architectures: Vec::new(),
            images: Vec::new(),
            manifests: Vec::new(),
            tools: Vec::new(),
            has_etcd_patch: false,
            mirrors: Mirrors { registry: Some(url), ..Mirrors::default() },
            client: crate::Client::default(),
        }
    }

    #[test]
    fn one_platform_is_pulled_and_other_bytes_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let to = folder.path().join("image.tar");
        let blobs = Blobs { folder: folder.path().join("blobs") };
        let pull = |served, architecture| {
            pull(&registry(served), &blobs, "ghcr.io/dns/dns:v1", architecture, &to)
        };

        let checksum = pull("the layer", Architecture::Arm64).unwrap();
        let bytes = fs::read(&to).unwrap();
        assert_eq!(checksum, sha256(&bytes));
        assert_eq!(tar::Archive::new(&bytes[..]).entries().unwrap().count(), 5);
        assert!(String::from_utf8_lossy(&bytes).contains(r#"image.name":"ghcr.io/dns/dns:v1""#));

        assert_eq!(
            pull("the layer", Architecture::Amd64).unwrap_err().message,
            "it is not built for amd64"
        );
        // The layer is not asked for again, until our copy is damaged.
        assert_eq!(pull("another", Architecture::Arm64).unwrap(), checksum);
        fs::write(blobs.path(&Digest::of("the layer")), "the lay").unwrap();
        assert!(
            pull("another", Architecture::Arm64)
                .unwrap_err()
                .message
                .contains("came with the SHA-256")
        );
    }
}
