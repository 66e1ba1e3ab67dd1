//! What is read only for the plans that need it: pods, claims, folders, charts and releases' objects.

use super::volume::FOLDER;
use crate::helm::{Install, Revision};
use crate::k8s::{self, AnyObject, ObjectMeta};
use crate::prelude::*;

#[derive(Debug, Clone)]
pub enum Query {
    /// An object or a list of the API. Null if there is none.
    Object(String),
    /// What lies in some folders of a node, as [`Folders::read`] gives it.
    Folders(Folders),
    /// The objects and hooks of a stored revision, as [`super::chart_objects`] gives them.
    Revision(Revision),
    /// The same of a chart that is yet to be applied.
    Chart { install: Box<Install>, is_upgrade: bool },
}

#[derive(Debug, Clone)]
pub struct Folders {
    pub node: String,
    /// Beside those of our own storage, which are always looked at.
    pub paths: Vec<String>,
}

/// Why it cannot be said what would be lost.
#[derive(Debug, Clone)]
pub enum Unseen {
    Unasked(Vec<Query>),
    Failed(String),
}

/// The answers so far.
#[derive(Debug, Clone, Default)]
pub struct Survey {
    answers: BTreeMap<String, Result<Value, String>>,
    /// What has been done by hand to the objects of a release, by the path of its revision.
    pub edits: BTreeMap<String, Vec<String>>,
}

impl Query {
    /// The same for two queries that have the same answer.
    pub fn key(&self) -> String {
        match self {
            Self::Object(path) => path.clone(),
            Self::Folders(Folders { node, paths }) => format!("folders {node} {paths:?}"),
            Self::Revision(revision) => format!("revision {}", revision.path()),
            Self::Chart { install, is_upgrade } => {
                let Install { release, digest, .. } = &**install;
                format!("chart {}/{} {digest} {is_upgrade}", release.namespace, release.name)
            }
        }
    }
}

impl Folders {
    pub(super) const EMPTY: &str = "empty";
    pub(super) const USED: &str = "used";

    /// Changes nothing.
    pub fn script(&self) -> Script {
        self.script_in(FOLDER)
    }

    fn script_in(&self, storage: &str) -> Script {
        let mut script = Script::new();
        script.set("storage", storage);
        script.run(["set", "--"].into_iter().chain(self.paths.iter().map(String::as_str)));
        script.text(include_str!("folders.sh")).clone()
    }

    /// A map from each path that exists to whether it is used.
    pub fn read(output: &str) -> Value {
        let entries = output.split('\0').filter_map(|entry| entry.split_once(' '));
        Value::Object(entries.map(|(state, path)| (path.into(), state.into())).collect())
    }
}

impl Survey {
    pub fn note(&mut self, query: &Query, answer: Result<Value, String>) {
        self.answers.insert(query.key(), answer);
    }

    pub(super) fn ask(&self, query: Query) -> Result<&Value, Unseen> {
        match self.answers.get(&query.key()) {
            Some(answer) => answer.as_ref().map_err(|why| Unseen::Failed(why.clone())),
            None => Err(Unseen::Unasked(vec![query])),
        }
    }

    pub(super) fn folders(&self, node: &str, paths: Vec<String>) -> Result<&Value, Unseen> {
        self.ask(Query::Folders(Folders { node: node.into(), paths }))
    }

    pub(super) fn object(&self, path: &str) -> Result<&Value, Unseen> {
        self.ask(Query::Object(path.into()))
    }

    pub(super) fn metadata(&self, path: &str) -> Result<Option<ObjectMeta>, Unseen> {
        let found = k8s::read::<Option<AnyObject>>(self.object(path)?);
        Ok(found.map_err(|error| Unseen::Failed(error.message))?.map(|object| object.metadata))
    }

    /// A list that is not there, or has no items, was not read.
    pub(super) fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, Unseen> {
        let list = self.object(path)?;
        list.get("items").ok_or(Unseen::Failed(format!("the API gave no list for {path}")))?;
        k8s::read_list(list).map_err(|error| Unseen::Failed(error.message))
    }
}

/// As `collect`, but with the open queries of all, so that they can be asked at once.
pub(super) fn gather<T>(
    results: impl IntoIterator<Item = Result<T, Unseen>>,
) -> Result<Vec<T>, Unseen> {
    let (mut known, mut open) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(value) => known.push(value),
            Err(Unseen::Unasked(queries)) => open.extend(queries),
            Err(failed) => return Err(failed),
        }
    }
    if open.is_empty() { Ok(known) } else { Err(Unseen::Unasked(open)) }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::net::UnixListener;
    use std::process::Command;

    use serde_json::json;

    use super::*;

    #[test]
    fn a_folder_is_used_if_it_holds_a_file_whatever_it_is_called() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| format!("{}/{name}", root.path().display());
        let odd = "a $(b) 'c'\n*";
        for folder in ["ours/free", "ours/taken", "ours/.hidden/deep", "sockets/sub", odd] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        for file in ["ours/taken/.dot", "ours/.hidden/deep/x", "file", &format!("{odd}/x")] {
            fs::write(at(file), "").unwrap();
        }
        let _socket = UnixListener::bind(at("sockets/s")).unwrap();
        std::os::unix::fs::symlink(at(odd), at("link")).unwrap();

        let paths = ["absent", "sockets", "file", "link", odd].map(at).into();
        let script = Folders { node: String::new(), paths }.script_in(&at("ours"));
        let ran = Command::new("sh").args(["-c", &script.render()]).output().unwrap();
        assert!(ran.status.success(), "{ran:?}");
        let expected = json!({
            at("sockets"): "empty", at("file"): "used", at("link"): "used", at(odd): "used",
            at("ours/free"): "empty", at("ours/taken"): "used", at("ours/.hidden"): "used",
        });
        assert_eq!(Folders::read(&String::from_utf8_lossy(&ran.stdout)), expected);
    }
}
