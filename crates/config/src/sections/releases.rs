//! The `releases` section.

use std::collections::BTreeMap;

use hullwright_model::{Chart, Release};
use jiff::SignedDuration;

use super::{names, optional};
use crate::problem::{Checked, Problem, Text, refuse};
use crate::syntax;

/// Helm's own limit.
const NAME_LIMIT: usize = 53;
const NAMESPACE_LIMIT: usize = 63;

pub fn resolve(given: &[syntax::Release]) -> Checked<Vec<Release>> {
    let mut seen = BTreeMap::new();
    let read = |written| {
        let (release, name) = (read(written)?, &written.name);
        let Some(first) = seen.insert(&name.value, name) else { return Ok(release) };
        name.repeats(first, format!("two releases are called `{}`", release.name), "rename one")
    };
    given.iter().map(read).collect()
}

fn read(written: &syntax::Release) -> Checked<Release> {
    let chart = chart(&written.chart, written.repo.as_ref())?;
    if let Chart::Path(_) = chart {
        let hint = "remove `version`, or add `repo` if the chart is in a repository";
        refuse(&written.version, "a chart on disk has the version that it has", hint)?;
    }
    let namespace = |given| names::name(given, "a namespace", NAMESPACE_LIMIT);
    Ok(Release {
        name: names::name(&written.name, "a release's name", NAME_LIMIT)?,
        namespace: optional(&written.namespace, namespace)?.unwrap_or("default".into()),
        chart,
        version: written.version.as_ref().map(|it| it.text().into()),
        values: written.values.as_ref().map(|it| it.value.clone()).unwrap_or_default().into(),
        values_files: written.values_files.iter().flatten().map(|it| it.value.clone()).collect(),
        images: written.images.iter().flatten().map(|it| it.value.clone()).collect(),
        every_node: written.every_node.unwrap_or(false),
        take_over: written.take_over.unwrap_or(false),
        timeout_seconds: optional(&written.timeout, timeout)?
            .unwrap_or(Release::USUAL_TIMEOUT_SECONDS),
        files: Default::default(),
    })
}

fn chart(given: &Text, repo: Option<&Text>) -> Checked<Chart> {
    let name = given.text();
    let url = match repo {
        Some(repo) => address(repo, &["https", "http", "oci"])?,
        None if name.is_empty() => return given.fail("the chart is missing", "write its path"),
        None if name.contains("://") => return address(given, &["oci"]).map(Chart::Oci),
        None => return Ok(Chart::Path(name.into())),
    };
    if name.is_empty() || name.contains('/') || name.starts_with(['-', '.']) {
        let hint = "write its name alone, such as `consul`";
        return given.reject("cannot be a chart in a repository", hint);
    }
    Ok(match url.starts_with("oci://") {
        true => Chart::Oci(format!("{url}/{name}")),
        false => Chart::Repository { url, name: name.into() },
    })
}

fn address(given: &Text, schemes: &[&str]) -> Checked<String> {
    let text = given.text().trim_end_matches('/');
    let (scheme, rest) = text.split_once("://").unwrap_or_default();
    if rest.split('/').next().is_some_and(|host| host.contains('@')) {
        // Unmarked, as the line would show the password.
        let title = "a release's address holds a login, which others could read";
        let hint = "take it out; log in with `helm registry login`, or give the chart as a file";
        return Err(Problem::new(title, hint));
    }
    if !schemes.contains(&scheme) || rest.is_empty() || text.contains(char::is_whitespace) {
        let hint = format!("start it with {}://", schemes.join(":// or "));
        return given.reject("is not a chart's address", &hint);
    }
    Ok(text.into())
}

fn timeout(given: &Text) -> Checked<u64> {
    given.read("cannot be a timeout", "write from 1s to 24h, such as 90s or 10m", |text| {
        let seconds = text.parse::<SignedDuration>().ok()?.as_secs();
        u64::try_from(seconds).ok().filter(|it| (1..=86_400).contains(it))
    })
}
