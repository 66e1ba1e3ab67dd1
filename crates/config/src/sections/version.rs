//! The `version` field.

use std::fmt::Display;

use hullwright_model::software::{BUNDLED_VERSIONS, NEWEST_MINOR, OLDEST_MINOR};
use hullwright_model::{ArchivePlace, Source, Version};

use crate::problem::{Checked, Problem, Text, quoted};

pub const NEWEST: &str = BUNDLED_VERSIONS[BUNDLED_VERSIONS.len() - 1];

/// A version that is left open stays what it was at creation. Where only the source can tell the
/// patch, this gives a minor, or for an archive nothing, and the engine asks the source.
pub fn resolve(given: Option<&Text>, source: &Source, recorded: Option<&str>) -> Checked<String> {
    let Some(given) = given else {
        return Ok(match (recorded, source) {
            (Some(recorded), _) => recorded.into(),
            (None, Source::Assembled) => NEWEST.into(),
            (None, Source::Archive(ArchivePlace::File(_))) => String::new(),
            (None, _) => format!("1.{NEWEST_MINOR}"),
        });
    };
    let wanted = number(given);
    if let Some(recorded) = recorded.filter(|it| is_meant(it, given)) {
        return Ok(recorded.into());
    }
    let next = Version::parse(wanted).or_else(|| Version::parse(&format!("{wanted}.0")));
    if let Some((now, next)) = recorded.and_then(Version::parse).zip(next) {
        check_step(given, now, now.refuses_step_to(next))?;
    }
    if *source != Source::Assembled {
        return released(given, wanted);
    }
    match bundled(given) {
        Some(version) => Ok(version.into()),
        None => given.fail(
            format!("Kubernetes {} is not in the assembled bundle", quoted(&given.value)),
            format!(
                "use {}, or make a cluster with `software: {{source: upstream}}`",
                BUNDLED_VERSIONS.join(" or ")
            ),
        ),
    }
}

pub fn bundled(given: &Text) -> Option<&'static str> {
    BUNDLED_VERSIONS.into_iter().rev().find(|it| is_meant(it, given))
}

fn number(given: &Text) -> &str {
    given.text().trim_start_matches(['v', 'V'])
}

fn is_meant(version: &str, given: &Text) -> bool {
    let wanted = number(given);
    version == wanted || version.rsplit_once('.').is_some_and(|(minor, _)| minor == wanted)
}

fn released(given: &Text, wanted: &str) -> Checked<String> {
    let hint = format!(
        "write a minor from 1.{OLDEST_MINOR} to 1.{NEWEST_MINOR}, or a patch such as {NEWEST}"
    );
    let number = |part: &str| part.parse::<u32>().ok().filter(|number| number.to_string() == part);
    match wanted.split('.').map(number).collect::<Option<Vec<_>>>().as_deref() {
        Some([1, minor] | [1, minor, _]) if *minor >= OLDEST_MINOR => Ok(wanted.into()),
        Some([1, _] | [1, _, _]) => {
            given.fail(format!("Kubernetes {wanted} is too old to be installed"), hint)
        }
        _ => given.fail(format!("{} is not a release of Kubernetes", quoted(wanted)), hint),
    }
}

/// What to tell someone who asks for a minor that came out after this release.
pub fn note(given: &Text) -> Option<String> {
    let minor: u32 = given.text().split('.').nth(1)?.parse().ok()?;
    (minor > NEWEST_MINOR).then(|| {
        format!(
            "Kubernetes 1.{minor} is untested: this hullwright knows 1.{OLDEST_MINOR} to 1.{NEWEST_MINOR}."
        )
    })
}

/// `refusal` has why the cluster cannot get there from `now`, and a hint.
pub fn check_step(
    given: &Text,
    now: impl Display,
    refusal: Option<(String, String)>,
) -> Checked<()> {
    let Some((title, hint)) = refusal else { return Ok(()) };
    Err(Problem::new(title, hint).at(given, format!("the cluster has {now}")))
}
