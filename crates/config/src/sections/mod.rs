//! Each section, from what is written to what is meant. `recorded` is the cluster as it was last
//! applied: its defaults stay what they were, and some of its fields cannot change.

pub mod adopted;
pub mod api;
pub mod backups;
pub mod cloud_integration;
pub mod firewall;
pub mod flags;
pub mod hosts;
pub mod hosts_from;
pub mod kube_proxy;
pub mod local;
pub mod machine;
pub mod names;
pub mod network;
pub mod own_releases;
pub mod pools;
pub mod provider;
pub mod releases;
pub mod safeguards;
pub mod security;
mod settings;
pub mod software;
pub mod storage;
pub mod version;

use std::fmt::Display;

use hullwright_model::{Given, SecretSource};

use crate::problem::{At, Checked, Problem, Text};
use crate::syntax::{Reference, TextOrSecret};

pub fn cannot_change(field: &str, recorded: impl Display, given: &Text) -> Problem {
    let hint =
        format!("put {recorded} back, or run `hullwright delete` and create the cluster again");
    Problem::new(format!("{field} cannot be changed once the cluster exists"), hint)
        .at(given, format!("the cluster has {recorded}"))
}

fn text_or_secret(given: &At<TextOrSecret>) -> Checked<Given> {
    match &given.value {
        TextOrSecret::Text(text) => Ok(Given::Plain(text.clone())),
        TextOrSecret::Reference(Reference { from_env, from_file, from_plain_file }) => {
            match (from_env.clone(), from_file.clone(), from_plain_file.clone()) {
                (Some(name), None, None) => Ok(Given::Secret(SecretSource::FromEnv(name))),
                (None, Some(path), None) => Ok(Given::Secret(SecretSource::FromFile(path))),
                (None, None, Some(path)) => Ok(Given::Secret(SecretSource::FromPlainFile(path))),
                _ => {
                    let hint = "write `{fromEnv: NAME}` or `{fromFile: PATH}`";
                    given.fail("a secret has exactly one source", hint)
                }
            }
        }
    }
}

pub fn optional<'a, T, U>(
    given: &'a Option<T>,
    read: impl FnOnce(&'a T) -> Checked<U>,
) -> Checked<Option<U>> {
    given.as_ref().map(read).transpose()
}

/// Whether the first of two words was written, if either was.
fn first_of(field: &str, given: &Option<Text>, words: [&str; 2]) -> Checked<Option<bool>> {
    optional(given, |given| Ok(given.choice::<String>(field, &words)? == words[0]))
}

/// Sorted and without repeats, so that their order in the file means nothing.
fn set<T: Ord>(items: impl Iterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    items.collect::<Checked<std::collections::BTreeSet<_>>>().map(Vec::from_iter)
}

/// Whether it has only letters, digits and these marks.
pub fn is_made_of(text: &str, marks: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}
