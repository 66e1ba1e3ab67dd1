//! The `version` field.

use super::problem::{Checked, Problem, quoted};
use super::syntax::Text;
use crate::software::BUNDLED_VERSIONS;
use crate::version::Version;

pub const NEWEST: &str = BUNDLED_VERSIONS[BUNDLED_VERSIONS.len() - 1];

/// A version that is left open stays what it was at creation.
pub fn resolve(given: Option<&Text>, recorded: Option<&str>) -> Checked<String> {
    let Some(given) = given else { return Ok(recorded.unwrap_or(NEWEST).into()) };
    let wanted = given.value.trim().trim_start_matches(['v', 'V']);
    let matches = |version: &&str| {
        *version == wanted || version.rsplit_once('.').is_some_and(|(minor, _)| minor == wanted)
    };

    if let Some(recorded) = recorded.filter(matches) {
        return Ok(recorded.into());
    }
    if let Some(recorded) = recorded {
        check_step(recorded, wanted, given)?;
    }
    BUNDLED_VERSIONS.into_iter().rev().find(matches).map(String::from).ok_or_else(|| {
        Problem::new(
            format!("Kubernetes {} is not available for local clusters", quoted(&given.value)),
            format!("use one of {}", BUNDLED_VERSIONS.join(", ")),
        )
        .at(given, "")
    })
}

/// `wanted` is a patch or a minor.
fn check_step(recorded: &str, wanted: &str, given: &Text) -> Checked<()> {
    let next = Version::parse(wanted).or_else(|| Version::parse(&format!("{wanted}.0")));
    match Version::parse(recorded).zip(next).and_then(|(now, next)| now.refuses_step_to(next)) {
        Some((title, hint)) => {
            Err(Problem::new(title, hint).at(given, format!("the cluster has {recorded}")))
        }
        None => Ok(()),
    }
}
