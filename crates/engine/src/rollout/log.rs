//! Picks from a log the few lines that show why a program ended.

/// How Go's programs begin their last words.
const LAST_WORDS: [&str; 6] =
    ["Error:", "panic:", "flag provided but", "invalid value", "containerd:", "fatal"];
const GRAVE_LEVELS: [&str; 5] = [
    "level=fatal",
    "level=error",
    r#""level":"fatal""#,
    r#""level":"error""#,
    r#""level":"panic""#,
];
const VERDICTS: [&str; 4] = ["process exited", "time limit", "timed out", "Failed "];
const OWN_LINES: usize = 2;

pub fn telling_lines(log: &str) -> Vec<&str> {
    // From the old run's stop to the new one's first failure. Later runs only repeat it.
    let lines: Vec<_> = log.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let start = lines.iter().position(|line| line.starts_with("Stopped ")).map_or(0, |at| at + 1);
    let lines = &lines[start..];
    let end = lines.iter().position(|line| line.contains(": Failed with result"));
    let lines = &lines[..end.map_or(lines.len(), |at| at + 1)];

    let (verdicts, own): (Vec<&str>, Vec<&str>) = lines.iter().partition(|it| is_systemds(it));
    let grave: Vec<_> =
        own.iter().copied().filter(|line| is_grave(line) && !line.contains("ignoring")).collect();
    let plain: Vec<_> = own.into_iter().filter(|line| !is_chatter(line)).collect();
    let final_words = grave.last().is_some_and(|line| line.contains("\"command failed\""));
    let (own, count) = match grave.is_empty() {
        true => (plain, OWN_LINES),
        false => (grave, if final_words { 1 } else { OWN_LINES }),
    };
    let mut shown = own[own.len().saturating_sub(count)..].to_vec();
    shown.dedup();
    let is_verdict = |line: &&str| VERDICTS.iter().any(|words| line.contains(words));
    shown.extend(verdicts.into_iter().find(is_verdict));
    shown
}

fn is_systemds(line: &str) -> bool {
    let first = line.split(' ').next().unwrap_or_default();
    first.ends_with(".service:") || ["Started", "Starting", "Stopping", "Stopped"].contains(&first)
}

/// The letter of a line from Kubernetes' logger, such as `E1225 10:00:00.000`.
fn klog_level(line: &str) -> Option<char> {
    line.get(1..5)?.bytes().all(|byte| byte.is_ascii_digit()).then(|| line.chars().next())?
}

fn is_grave(line: &str) -> bool {
    matches!(klog_level(line), Some('E' | 'F'))
        || LAST_WORDS.iter().any(|start| line.starts_with(start))
        || GRAVE_LEVELS.iter().any(|level| line.contains(level))
}

fn is_chatter(line: &str) -> bool {
    matches!(klog_level(line), Some('I' | 'W'))
        || ["level=info", "level=warn", r#""level":"info""#].iter().any(|it| line.contains(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_new_runs_last_words_and_systemds_verdict_are_shown() {
        let log = "E0101 00:00:00.0 1 old.go:1] \"an old error\"\n\
            Stopped kubelet.service - Kubernetes node agent.\n\
            Started kubelet.service - Kubernetes node agent.\n\
            I0101 00:00:01.0 2 a.go:1] \"starting\"\n\
            E0101 00:00:01.0 2 run.go:72] \"command failed\" err=\"bad\"\n\
            kubelet.service: Main process exited, code=exited, status=1/FAILURE\n\
            kubelet.service: Failed with result 'exit-code'.\n\
            E0101 00:00:03.0 3 run.go:72] \"command failed\" err=\"bad again\"\n";
        let lines: Vec<_> = log.lines().collect();
        assert_eq!(telling_lines(log), [lines[4], lines[5]]);
    }

    #[test]
    fn pages_of_usage_do_not_hide_a_rejected_flag() {
        let log = "Error: unknown flag: --nope\nUsage:\n  --on-error string  what to do\n";
        assert_eq!(telling_lines(log), ["Error: unknown flag: --nope"]);
    }
}
