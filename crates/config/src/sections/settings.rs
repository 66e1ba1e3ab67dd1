//! A pool's `kubelet`, `kubeletArgs`, `containerd`, `sysctls` and `files`.

use std::collections::BTreeMap;

use hullwright_model::{PoolFile, SecretSource, Settings, document, reserved};
use serde_json::{Map, Value};

use super::{flags, is_made_of, text_or_secret};
use crate::problem::{Checked, Text, quoted, refuse};
use crate::syntax::{self, Tree};

pub fn resolve(pool: &syntax::Pool) -> Checked<Settings> {
    let mut kubelet = tree(&pool.kubelet)?;
    // They come along when a whole KubeletConfiguration is pasted.
    kubelet.retain(|key, _| key != "apiVersion" && key != "kind");
    let settings = Settings {
        kubelet,
        kubelet_args: flags::kubelet(&pool.kubelet_args)?,
        containerd: tree(&pool.containerd)?,
        sysctls: pool.sysctls.iter().flatten().map(sysctl).collect::<Checked<_>>()?,
        files: files(pool.files.as_deref().unwrap_or_default())?,
    };
    let mut merged = Value::Null;
    document::merge(&mut merged, &settings.containerd.clone().into());
    if let Err(error) = toml::to_string(&merged) {
        let title = format!("this cannot be written as TOML: {error}");
        refuse(&pool.containerd, title, "take the empty item out of its list")?;
    }
    Ok(settings)
}

fn tree(given: &Option<Tree>) -> Checked<Map<String, Value>> {
    let Some(given) = given else { return Ok(Map::new()) };
    if !SecretSource::all_in(&given.value.clone().into()).is_empty() {
        let hint = "everyone on the node can read that configuration; put the secret in `files`";
        return given.fail("a secret cannot be used here", hint);
    }
    Ok(given.value.clone())
}

fn sysctl((key, value): (&Text, &Text)) -> Checked<(String, String)> {
    let is_part = |part: &str| !part.is_empty() && is_made_of(part, "_-");
    let is_valid = |name: &str| name.contains(['.', '/']) && name.split(['.', '/']).all(is_part);
    let hint = "write it as `sysctl -a` prints it, such as net.core.somaxconn";
    Ok((key.check("is not a sysctl", hint, is_valid)?, value.words()))
}

fn files(given: &[syntax::File]) -> Checked<BTreeMap<String, PoolFile>> {
    let mut files = BTreeMap::new();
    for file in given {
        let content = text_or_secret(&file.content)?;
        let mode = mode(&file.mode, content.is_secret())?;
        let restart = file.restart.iter().flatten().map(unit).collect::<Checked<_>>()?;
        if files.insert(path(&file.path)?, PoolFile { content, mode, restart }).is_some() {
            return file.path.given_twice(format!("the file {}", quoted(&file.path.value)));
        }
    }
    Ok(files)
}

fn path(given: &Text) -> Checked<String> {
    let is_name = |part: &str| !["", ".", ".."].contains(&part) && part.len() <= 200;
    let hint = "write an absolute path with no `..`, such as /etc/example/config";
    let path = given.check("is not a file's path", hint, |path| {
        let is_plain = path.strip_prefix('/').is_some_and(|rest| rest.split('/').all(is_name));
        is_plain && !path.contains(char::is_control)
    })?;
    match reserved::taken(&path) {
        Some((taken, instead)) => given.fail(format!("`files` cannot write to {taken}"), instead),
        None => Ok(path),
    }
}

fn mode(given: &Option<Text>, is_secret: bool) -> Checked<u32> {
    let Some(given) = given else { return Ok(if is_secret { 0o600 } else { 0o644 }) };
    match u32::from_str_radix(given.text().trim_start_matches("0o"), 8) {
        Ok(mode) if is_secret && mode & 0o007 != 0 => {
            let hint = "write 0600 or 0640; if it is no secret, use `fromPlainFile`";
            given.fail("this mode opens a secret to everyone", hint)
        }
        Ok(mode) if mode <= 0o777 => Ok(mode),
        _ => given.reject("is not a mode", "write it in octal, such as 0644"),
    }
}

fn unit(given: &Text) -> Checked<String> {
    let hint = "write one systemd unit in each item, such as `[containerd, kubelet]`";
    given.read("is not a unit", hint, |text| {
        let name = text.trim_end_matches(".service");
        let is_valid = !name.is_empty() && !name.starts_with('-') && is_made_of(name, "-_.:@\\");
        is_valid.then(|| name.into())
    })
}
