//! How the scheduled backups have fared, as each control plane has noted.

use jiff::{SignedDuration, Timestamp};

use super::{Aspect, Health};
use crate::prelude::*;
use crate::{HostFacts, Observed};

/// Has a file for each of `since`, `good` and `failed`, with a time and then some words.
pub const NOTES: &str = "/var/lib/hullwright/backup-notes";
const SECTION: &str = "backups";
/// A control plane looks this often whether one is due, unless they are closer together.
const LONGEST_TICK: Duration = Duration::from_mins(10);
/// For a backup itself.
const TIME_TO_TAKE: Duration = Duration::from_mins(1);

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LastBackup {
    pub taken: Timestamp,
    /// By its node's own clock.
    pub age_seconds: u64,
    pub node: String,
    pub file: String,
}

pub fn section() -> Section {
    let read = format!(
        "present {NOTES} || absent\nrun date '+now %s -'\nfor name in since good failed; do\n\
         if [ -f {NOTES}/$name ] && read -r line <{NOTES}/$name; then printf '%s %s\\n' $name \"$line\"; fi\ndone"
    );
    Section::new(SECTION, read)
        .of_lines(|line| line.split(' ').nth(1).is_some_and(|it| it.parse::<u64>().is_ok()))
}

pub fn tick(every_seconds: u64) -> Duration {
    Duration::from_secs(every_seconds).min(LONGEST_TICK)
}

fn note<'a>(host: &'a HostFacts, name: &str) -> Option<(u64, &'a str)> {
    let mut notes =
        host.section(SECTION).lines().filter_map(|it| it.strip_prefix(name)?.strip_prefix(' '));
    let (time, words) = notes.next()?.split_once(' ')?;
    Some((time.parse().ok()?, words))
}

fn age(host: &HostFacts, name: &str) -> Option<u64> {
    Some(note(host, "now")?.0.saturating_sub(note(host, name)?.0))
}

/// Whether one has worked since the node was last told where they go.
pub fn is_proven(host: &HostFacts) -> bool {
    note(host, "good").zip(note(host, "since")).is_some_and(|(good, since)| good.0 >= since.0)
}

fn hosts(observed: &Observed) -> impl Iterator<Item = (&str, &HostFacts)> {
    observed.control_planes().filter_map(|it| Some((it.name.as_str(), observed.host(&it.name)?)))
}

pub fn last(observed: &Observed) -> Option<LastBackup> {
    let of_node = |(node, host): (&str, &HostFacts)| {
        let (time, file) = note(host, "good")?;
        let taken = Timestamp::from_second(time.try_into().ok()?).ok()?;
        Some(LastBackup {
            taken,
            age_seconds: age(host, "good")?,
            node: node.into(),
            file: file.into(),
        })
    };
    hosts(observed).filter_map(of_node).min_by_key(|it| it.age_seconds)
}

pub fn in_words(seconds: u64) -> String {
    let whole = if seconds < 120 { seconds } else { seconds / 60 * 60 };
    format!("{:#}", SignedDuration::from_secs(whole.try_into().unwrap_or(i64::MAX)))
}

/// One is overdue once it has had two tries, also since the node's boot.
pub(super) fn judge(cluster: &Cluster, observed: &Observed) -> Health {
    let mut health = Health::default();
    let Some(backups) = &cluster.backups else { return health };
    let grace = (2 * tick(backups.every_seconds) + TIME_TO_TAKE).as_secs();
    for (name, host) in hosts(observed).filter(|(_, host)| host.uptime_seconds > grace) {
        let late = age(host, "good").map(|age| age.saturating_sub(backups.every_seconds));
        if late.into_iter().chain(age(host, "since")).min().is_none_or(|late| late <= grace) {
            continue;
        }
        let last =
            age(host, "good").map(|age| format!("the last good one is {} old", in_words(age)));
        let why = note(host, "failed").map(|(_, why)| format!(", and the last try failed: {why}"));
        let (last, why) = (last.unwrap_or("none has worked yet".into()), why.unwrap_or_default());
        health.problem_on(
            Aspect::Backups,
            name,
            format!("the backup on {name} is overdue: {last}{why}"),
        );
    }
    health
}
