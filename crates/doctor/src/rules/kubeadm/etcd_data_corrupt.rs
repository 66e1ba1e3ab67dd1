use crate::rules::prelude::*;

pub static RULE: Rule = Rule::new("etcd-data-corrupt", Kind::Cause, EXPLAIN, check)
    .watching(&[&DAMAGED])
    .breaks(&[Part::Etcd]);

const EXPLAIN: &str = "\
Cause: etcd's database or write-ahead log is damaged, so it exits as it starts.
Evidence: etcd's last words in its container log.
Cure: If the other control planes still serve, give this one a new machine with `hullwright \
    replace`. Otherwise bring a backup back with `hullwright restore`.";

pub static DAMAGED: Sign = Sign::printed(&[
    "failed to open database * invalid database",
    "failed to open database * checksum error",
    "failed to open database * version mismatch",
    "failed to open database * file size too small",
    "cannot open database at * invalid database",
    "panic: invalid page type",
    "panic: invalid freelist page",
    "panic: assertion failed: page",
    "panic: freepages: failed to get all reachable pages",
    "panic: page * already freed",
    "unexpected fault address",
    "failed to recover v3 backend from snapshot",
    "wal: crc mismatch",
    "walpb: crc mismatch",
    "wal: file not found",
    "wal: snapshot not found",
    "wal: max entry size limit exceeded",
    "failed to read wal",
    "was the raft log corrupted",
    "found data inconsistency with peers",
]);

fn check(facts: &Facts) -> Vec<Finding> {
    let lines = standing(facts, &DAMAGED, &[Until::ApiAnswers]).into_iter();
    // Other programs are built on the same database.
    let is_etcds = |line: &&Mention| {
        [&line.about, &line.command, &line.plain].iter().any(|text| text.contains("etcd"))
    };
    let finding = |line: &Mention| {
        let serves = |other: &NodeFacts| {
            other.name != line.host && other.processes.value().is_some_and(|it| it.contains("etcd"))
        };
        let finding = Finding::from_line(line, "etcd's data is corrupt, so etcd does not start");
        // One other member may be all that is left of three, and has no quorum.
        if facts.machines.iter().filter(|other| serves(other)).count() >= 2 {
            finding.run(format!("hullwright replace {}", quote_or(&line.host, "NODE")))
        } else {
            finding.run("hullwright restore BACKUP")
        }
    };
    lines.filter(is_etcds).map(finding).collect()
}
