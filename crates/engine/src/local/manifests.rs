//! The objects of `manifests`. They go in as one Helm release, and so get its wait for health, its
//! pruning, its rollback and its check for lost data.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use hullwright_model::document::{self, items};
use hullwright_model::mask::MASK;
use hullwright_model::{Digests, Error, Release, Result, Secret, sha256};
use hullwright_software::process;
use serde_json::{Value, json};

use super::Folder;

/// Of one file, or of what a kustomization gives.
const SIZE_LIMIT: u64 = 8 << 20;
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Also gives the release values. They are only for the plan's diff, and so hold no Secret's data.
pub fn read(release: &mut Release, paths: &[String], folder: &Folder) -> Result<Digests> {
    let mut objects = BTreeMap::new();
    for written in paths {
        let mut found = Vec::new();
        gather(&folder.find(written)?, &mut found)?;
        for object in found {
            let key = key_of(&object, &release.namespace);
            if let Some((first, _)) = objects.insert(key.clone(), (written, object)) {
                return Err(Error::rejected(format!(
                    "{key} is in {first}, and again in {written}"
                ))
                .hint("keep one of the two"));
            }
        }
    }
    let shown = objects.iter().map(|(key, (_, object))| (key.clone(), without_data(object)));
    release.values = shown.collect();
    let objects = Vec::from_iter(objects.into_values().map(|(_, object)| object));
    let chart = sha256(json!(objects).to_string());
    Ok(Digests { chart, images: Vec::new(), objects: Secret::new(objects) })
}

fn key_of(object: &Value, usual_namespace: &str) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (version, metadata) = (text(&object["apiVersion"]), &object["metadata"]);
    let group = version.split_once('/').map(|(group, _)| format!(".{group}")).unwrap_or_default();
    let namespace = metadata["namespace"].as_str().filter(|it| *it != usual_namespace);
    let namespace = namespace.map(|it| format!("{it}/")).unwrap_or_default();
    format!("{}{group} {namespace}{}", text(&object["kind"]), text(&metadata["name"]))
}

fn without_data(object: &Value) -> Value {
    let mut shown = object.clone();
    if object["kind"] == "Secret" {
        // An annotation of kubectl's repeats the data.
        for part in ["/data", "/stringData", "/metadata/annotations"] {
            let fields = shown.pointer_mut(part).and_then(Value::as_object_mut);
            fields.into_iter().flatten().for_each(|(_, value)| *value = MASK.into());
        }
    }
    shown
}

/// As kubectl reads a path: a folder's own files, and not those of the folders in it.
fn gather(path: &Path, objects: &mut Vec<Value>) -> Result<()> {
    let unusable = |why: String| {
        Error::rejected(format!("cannot use {}: {why}", path.display())).hint(
            "`manifests` are files of Kubernetes objects, folders of those, or kustomizations, by their paths from the cluster file",
        )
    };
    let is_named = |it: &Path| KUSTOMIZATIONS.iter().any(|name| it.ends_with(name));
    let before = objects.len();
    if let Some(folder) = path.parent().filter(|_| is_named(path)) {
        return gather(folder, objects);
    } else if KUSTOMIZATIONS.iter().any(|name| path.join(name).is_file()) {
        kustomize(path).and_then(|bytes| parse(&bytes, objects)).map_err(unusable)?;
    } else if path.is_dir() {
        let listed = fs::read_dir(path).and_then(|all| all.map(|it| Ok(it?.path())).collect());
        let mut files: Vec<_> = listed.map_err(|error| unusable(error.to_string()))?;
        files.retain(|file| {
            let extension = file.extension().unwrap_or_default();
            file.is_file() && EXTENSIONS.iter().any(|it| extension.eq_ignore_ascii_case(it))
        });
        files.sort();
        files.iter().try_for_each(|file| gather(file, objects))?;
    } else {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|it| it.take(SIZE_LIMIT + 1).read_to_end(&mut bytes));
        read.map_err(|it| it.to_string()).and_then(|_| parse(&bytes, objects)).map_err(unusable)?;
    }
    // A generator that failed leaves an empty file, which would prune all that it had.
    if objects.len() == before { Err(unusable("it holds no object".into())) } else { Ok(()) }
}

fn kustomize(folder: &Path) -> Result<Vec<u8>, String> {
    let programs = [("kustomize", "build"), ("kubectl", "kustomize")];
    let found = programs.into_iter().find(|(program, _)| process::find(program).is_some());
    let (program, verb) = found.ok_or("a kustomization needs kubectl or kustomize installed")?;
    let mut command = Command::new(process::find(program).unwrap_or(program.into()));
    let output = command.args([verb, "."]).current_dir(folder).stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(format!("{program} says: {}", String::from_utf8_lossy(&output.stderr).trim())),
    }
}

fn parse(bytes: &[u8], objects: &mut Vec<Value>) -> Result<(), String> {
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err("it is over 8 MiB".into());
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err("it is not UTF-8 text".into());
    }
    let mut line = 1;
    for part in document::split(&text) {
        let is_bare =
            |it: &str| it.split('#').next().is_some_and(|it| matches!(it.trim(), "" | "---"));
        if !part.lines().all(is_bare) {
            // The parser's own message could quote a Secret.
            let added =
                document::read(part).map_err(|_| "is not YAML").and_then(|it| add(it, objects));
            added.map_err(|fault| format!("the document at line {line} {fault}"))?;
        }
        line += part.lines().count();
    }
    Ok(())
}

fn add(object: Value, objects: &mut Vec<Value>) -> Result<(), &'static str> {
    let kind = object["kind"].as_str().filter(|_| object["apiVersion"].is_string());
    let kind = kind.ok_or("has no apiVersion and kind")?;
    if kind.contains("List") && object["items"].is_array() {
        return items(&object["items"]).iter().try_for_each(|item| add(item.clone(), objects));
    }
    object["metadata"]["name"].as_str().ok_or("has no metadata.name")?;
    objects.push(object);
    Ok(())
}

#[cfg(test)]
mod tests {
    use hullwright_model::Chart;

    use super::*;

    const APP: &str = "# the shop\n---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n---\n\
        apiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: shop}\nstringData: {password: hunter22}\n---\n";

    fn values_of(files: &[(&str, &[u8])], paths: &[&str]) -> Result<Value> {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("app")).unwrap();
        files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
        let mut release = Release::own("a", "default", Chart::Manifests(Vec::new()));
        let paths = Vec::from_iter(paths.iter().map(|&path| path.into()));
        read(&mut release, &paths, &Folder::Known(folder.path().into())).map(|_| release.values)
    }

    #[test]
    fn a_file_gives_the_same_however_it_was_saved_and_shows_no_secret() {
        let clean = values_of(&[("a.yaml", APP.as_bytes())], &["a.yaml"]).unwrap();
        assert_eq!(clean["Deployment.apps web"]["kind"], "Deployment");
        assert_eq!(clean["Secret shop/db"]["stringData"], json!({"password": MASK}));
        let windows = format!("\u{feff}{}", APP.replace('\n', "\r\n"));
        let wide = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
        for bytes in [windows.as_bytes(), &wide] {
            let files = [("app/A.YML", bytes), ("app/README.md", b"# notes")];
            assert_eq!(values_of(&files, &["app"]).unwrap(), clean);
        }
    }

    #[test]
    fn what_would_prune_or_clash_unasked_is_refused_with_its_place() {
        let refusal = |text: &str, paths| {
            values_of(&[("a.yaml", text.as_bytes())], paths).unwrap_err().message
        };
        assert!(refusal("# nothing\n", &["a.yaml"]).contains("a.yaml: it holds no object"));
        assert!(refusal(APP, &["app"]).contains("app: it holds no object"));
        assert!(refusal(APP, &["a.yaml", "."]).contains("web is in a.yaml, and again in ."));
        let nameless = format!("{APP}apiVersion: v1\nkind: Pod\n");
        assert!(refusal(&nameless, &["a.yaml"]).contains("at line 11 has no metadata.name"));
        assert!(!refusal("password: [hunter22", &["a.yaml"]).contains("hunter22"));
    }
}
