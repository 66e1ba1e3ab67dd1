//! Our entries in the user's own kubeconfig.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use hullwright_model::document::{self, items};
use hullwright_model::{Context, Error, Result};
use serde_json::{Value, json};

use crate::folders;

const SECTIONS: [(&str, &str); 3] =
    [("clusters", "cluster"), ("users", "user"), ("contexts", "context")];

/// The file that kubectl would write to.
pub fn path() -> Result<PathBuf> {
    let listed = std::env::var_os("KUBECONFIG").unwrap_or_default();
    match std::env::split_paths(&listed).find(|path| !path.as_os_str().is_empty()) {
        Some(first) => Ok(first),
        None => Ok(folders::home()?.join(".kube/config")),
    }
}

pub fn to_yaml(config: &Value) -> Result<String> {
    let options = serde_saphyr::ser_options! { prefer_block_scalars: false };
    serde_saphyr::to_string_with_options(config, options).context("cannot write a kubeconfig")
}

/// The current context stays as it is, unless there is none. Says whether it is ours.
pub fn merge(path: &Path, cluster: &str, ours: &Value) -> Result<bool> {
    if let Some(folder) = path.parent() {
        folders::create(folder)?;
    }
    edit(path, |config| {
        for (section, key) in SECTIONS {
            let mut entry = ours[section][0].clone();
            entry[key]["extensions"] = json!([mark(cluster)]);
            let mut entries = config[section].as_array().cloned().unwrap_or_default();
            match entries.iter_mut().find(|other| other["name"] == entry["name"]) {
                Some(twin) if is_marked(twin, key, cluster) => {
                    // The user's choice of namespace outlives a new certificate.
                    if let Some(namespace) = twin[key].get("namespace") {
                        entry[key]["namespace"] = namespace.clone();
                    }
                    *twin = entry;
                }
                Some(_) => {
                    let (path, name) = (path.display(), &entry["name"]);
                    let why = format!(
                        "{path} already has a {key} called {name} that hullwright did not add"
                    );
                    let hint = "rename it, or print the kubeconfig without --merge";
                    return Err(Error::failed(why).hint(hint));
                }
                None => entries.push(entry),
            }
            config[section] = entries.into();
        }
        if config["current-context"].as_str().is_none_or(str::is_empty) {
            config["current-context"] = ours["current-context"].clone();
        }
        Ok(config["current-context"] == ours["current-context"])
    })
}

/// Whether it has the user of another kubeconfig, with the same certificate.
pub fn has_login_of(path: &Path, other: &str) -> bool {
    let certificate =
        |user: &Value| user["user"]["client-certificate-data"].as_str().map(String::from);
    let wanted = document::read(other).ok().and_then(|it| certificate(&it["users"][0]));
    let has =
        |config: Value| items(&config["users"]).iter().any(|user| certificate(user) == wanted);
    wanted.is_some() && read(path).is_ok_and(has)
}

/// Takes out what [`merge`] put in.
pub fn forget(path: &Path, cluster: &str) -> Result<()> {
    if !fs::read_to_string(path).is_ok_and(|text| text.contains("hullwright")) {
        return Ok(());
    }
    edit(path, |config| {
        let mut ours =
            items(&config["contexts"]).iter().filter(|it| is_marked(it, "context", cluster));
        if ours.any(|entry| entry["name"] == config["current-context"]) {
            config["current-context"] = "".into();
        }
        for (section, key) in SECTIONS {
            if let Some(entries) = config.get_mut(section).and_then(Value::as_array_mut) {
                entries.retain(|entry| !is_marked(entry, key, cluster));
            }
        }
        Ok(())
    })
}

fn mark(cluster: &str) -> Value {
    json!({"name": "hullwright", "extension": {"cluster": cluster}})
}

fn is_marked(entry: &Value, key: &str, cluster: &str) -> bool {
    items(&entry[key]["extensions"]).contains(&mark(cluster))
}

fn edit<T>(path: &Path, change: impl FnOnce(&mut Value) -> Result<T>) -> Result<T> {
    // kubectl takes the same lock.
    let lock = path.with_added_extension("lock");
    let locked = File::create_new(&lock).context(format!("cannot create {}", lock.display()));
    let hint = "another program may be writing the kubeconfig; if none is, remove that file";
    locked.map_err(|error| error.hint(hint))?;
    let result = read(path).and_then(|before| {
        let mut after = before.clone();
        let outcome = change(&mut after)?;
        if after != before {
            folders::write_private(path, &to_yaml(&after)?)?;
        }
        Ok(outcome)
    });
    fs::remove_file(&lock).context(format!("cannot remove {}", lock.display())).and(result)
}

fn read(path: &Path) -> Result<Value> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        other => other.context(format!("cannot read {}", path.display()))?,
    };
    let is_list = |section: &Value| section.is_array() || section.is_null();
    let is_sound =
        |it: &Value| it.is_object() && SECTIONS.iter().all(|(name, _)| is_list(&it[name]));
    // The parser's own message could quote a key.
    let fault = match serde_saphyr::from_slice::<Option<Value>>(&bytes) {
        Ok(None | Some(Value::Null)) => return Ok(json!({"apiVersion": "v1", "kind": "Config"})),
        Ok(Some(config)) if is_sound(&config) => return Ok(config),
        Ok(Some(_)) => "is not a kubeconfig".into(),
        Err(error) => {
            format!("is not valid YAML (line {})", error.location().map_or(1, |at| at.line()))
        }
    };
    Err(Error::usage(format!("{} {fault}, so it was left as it is", path.display()))
        .hint("fix it, or set KUBECONFIG to another file"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const THEIRS: &str = "\u{feff}apiVersion: v1\r\nkind: Config\r\ncurrent-context: prod\r\npreferences: {colors: true}\r\n\
        clusters:\r\n- {name: prod, cluster: {server: 'https://prod.example'}}\r\n\
        users:\r\n- {name: prod, user: {token: '0123', exec: {command: login, args: ['no', '1.10']}}}\r\n\
        contexts:\r\n- {name: prod, context: {cluster: prod, user: prod}}\r\n";

    fn ours(server: &str) -> Value {
        json!({
            "clusters": [{"name": "hullwright-a", "cluster": {"server": server}}],
            "users": [{"name": "hullwright-a", "user": {"client-key-data": "a2V5"}}],
            "contexts": [{"name": "hullwright-a", "context": {"cluster": "hullwright-a", "user": "hullwright-a"}}],
            "current-context": "hullwright-a",
        })
    }

    fn file(content: &str) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config");
        fs::write(&path, content).unwrap();
        (folder, path)
    }

    #[test]
    fn merging_twice_and_forgetting_leaves_what_was_there() {
        let (_folder, path) = file(THEIRS);
        let before = read(&path).unwrap();
        merge(&path, "a", &ours("https://old")).unwrap();
        merge(&path, "a", &ours("https://new")).unwrap();

        let merged = read(&path).unwrap();
        assert_eq!(merged["clusters"].as_array().unwrap().len(), 2);
        assert_eq!(merged["clusters"][1]["cluster"]["server"], "https://new");
        assert_eq!(merged["current-context"], "prod");

        forget(&path, "b").unwrap();
        assert_eq!(read(&path).unwrap(), merged);
        forget(&path, "a").unwrap();
        assert_eq!(read(&path).unwrap(), before);
    }

    #[test]
    fn an_empty_file_gets_our_context_as_its_current_one() {
        let (_folder, path) = file("");
        merge(&path, "a", &ours("https://a")).unwrap();
        assert_eq!(read(&path).unwrap()["current-context"], "hullwright-a");
    }

    #[test]
    fn an_entry_of_the_same_name_or_a_damaged_file_is_left_alone() {
        for content in [
            THEIRS.replace("{name: prod, user", "{name: hullwright-a, user"),
            "users: [token: s3cret".into(),
        ] {
            let (_folder, path) = file(&content);
            let error = merge(&path, "a", &ours("https://a")).unwrap_err();
            assert!(!error.message.contains("s3cret"));
            assert_eq!(fs::read_to_string(&path).unwrap(), content);
            assert!(!path.with_added_extension("lock").exists());
        }
    }
}
