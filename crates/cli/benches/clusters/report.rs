//! The tables of docs/performance.md. A line with no figure is left out.

use crate::FEW_HOSTS;
use crate::results::{Figures, Spread};

/// The work, our figure, the rival and its figure, and the most that the ratio should be.
const TARGETS: [(&str, &str, &str, &str, f64); 9] = [
    ("create 1 + 2", "create hullwright", "the script", "create script", 0.55),
    ("create 1 + 2", "create hullwright", "Ansible", "create ansible", 0.4),
    ("create 1 + 2", "create hullwright", "the floor", "create floor", 1.2),
    ("`local` from nothing", "local hullwright", "the script", "local script", 0.4),
    ("create 1 + 9", "ten hullwright", "the script", "ten script", 0.6),
    ("add one worker", "add hullwright", "Ansible", "add ansible", 0.4),
    ("converged `apply`", "converged hullwright", "Ansible", "converged ansible", 0.1),
    ("upgrade 3 + 3", "upgrade hullwright", "the script", "upgrade script", 0.5),
    ("`start` after `stop`", "start", "its own create", "local hullwright returns", 1.0),
];
const BESIDES: [(&str, &str, &str); 7] = [
    ("create 1 + 2, until `apply` returns", "create hullwright returns", "s"),
    ("`local` from nothing, until `apply` returns", "local hullwright returns", "s"),
    ("create 1 + 9, until `apply` returns", "ten hullwright returns", "s"),
    ("add one worker, until `apply` returns", "add hullwright returns", "s"),
    ("three plain `ssh` logins at once", "converged logins", "s"),
    ("create 1 + 2, peak memory", "create hullwright megabytes", "MB"),
    ("create 1 + 9, peak memory", "ten hullwright megabytes", "MB"),
];
const FLEET_WORK: [(&str, &str); 3] = [
    ("first `apply`", "build"),
    ("converged `apply`", "converged"),
    ("plain `ssh` logins", "logins"),
];
const FLEET_RATIO: f64 = 3.0;
const FLEET_MEGABYTES: f64 = 500.0;

pub fn markdown(figures: &Figures, hosts: u16) -> String {
    let (stopped, failed) = (figures.remarks("kubemarine").pop(), figures.remarks("failed"));
    let parts = [
        table(
            "work | hullwright | against | its time | runs | ratio | target",
            TARGETS.iter().filter_map(|line| against(figures, line)),
        ),
        table(
            "work | hullwright's processor time | cores busy | against | its processor time | cores busy",
            TARGETS.iter().filter_map(|line| load(figures, line)),
        ),
        table(
            "figure | median and range",
            BESIDES.iter().filter_map(|(title, what, unit)| {
                Some(format!("{title} | {}", shown(&figures.spread(what)?, unit)))
            }),
        ),
        stopped.map(|why| format!("What stops Kubemarine:\n\n{why}")),
        table(
            &format!(
                "work | {FEW_HOSTS} hosts | {hosts} hosts | runs | ratio | target | memory | with its `ssh` processes | target"
            ),
            FLEET_WORK.iter().filter_map(|work| at_scale(figures, hosts, work)),
        ),
        table(
            &format!(
                "{hosts} hosts | exchanges a host | processor time: the command | its `ssh` processes | the simulated hosts"
            ),
            FLEET_WORK.iter().filter_map(|work| profile(figures, hosts, work)),
        ),
        (!failed.is_empty()).then(|| format!("Failed: {}.\n", failed.join("; "))),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("\n")
}

fn against(
    figures: &Figures,
    (work, ours, rival, theirs, target): &(&str, &str, &str, &str, f64),
) -> Option<String> {
    let (ours, theirs) = (figures.spread(ours)?, figures.spread(theirs)?);
    let (ratio, runs) = (ours.median / theirs.median, ours.runs.min(theirs.runs));
    let verdict = verdict(ratio, *target);
    let [ours, theirs] = [ours, theirs].map(|it| shown(&it, "s"));
    Some(format!("{work} | {ours} | {rival} | {theirs} | {runs} | {} | {verdict}", rounded(ratio)))
}

fn load(
    figures: &Figures,
    (work, ours, rival, theirs, _): &(&str, &str, &str, &str, f64),
) -> Option<String> {
    let of = |what| {
        let processor = figures.spread(&format!("{what} processor"))?.median;
        Some(format!("{} s | {:.1}", rounded(processor), processor / figures.spread(what)?.median))
    };
    Some(format!("{work} | {} | {rival} | {}", of(ours)?, of(theirs)?))
}

fn at_scale(figures: &Figures, hosts: u16, (title, work): &(&str, &str)) -> Option<String> {
    let of = |size, figure| figures.spread(&format!("fleet {size} {work} {figure}"));
    let (few, many) = (of(FEW_HOSTS, "seconds")?, of(hosts, "seconds")?);
    let (ratio, runs) = (many.median / few.median, few.runs.min(many.runs));
    let (own, all) = (of(hosts, "megabytes")?.most, of(hosts, "megabytes in all")?.most);
    let judged = match *work {
        "logins" => format!(" | | {all:.0} MB | "),
        _ => format!(
            "{} | {own:.0} MB | {all:.0} MB | {}",
            verdict(ratio, FLEET_RATIO),
            verdict(all, FLEET_MEGABYTES)
        ),
    };
    let [few, many] = [few, many].map(|it| shown(&it, "s"));
    Some(format!("{title} | {few} | {many} | {runs} | {} | {judged}", rounded(ratio)))
}

fn profile(figures: &Figures, hosts: u16, (title, work): &(&str, &str)) -> Option<String> {
    let of = |figure| Some(figures.spread(&format!("fleet {hosts} {work} {figure}"))?.median);
    let (own, ssh, simulation) =
        (of("processor")?, of("processor of ssh")?, of("processor of the hosts")?);
    Some(format!("{title} | {:.1} | {own:.1} s | {ssh:.1} s | {simulation:.1} s", of("exchanges")?))
}

fn table(head: &str, lines: impl Iterator<Item = String>) -> Option<String> {
    let lines: String = lines.map(|line| format!("| {line} |\n")).collect();
    let rule = "|---".repeat(head.split('|').count());
    (!lines.is_empty()).then(|| format!("| {head} |\n{rule}|\n{lines}"))
}

fn verdict(figure: f64, target: f64) -> String {
    format!("{target}: {}", if figure <= target { "met" } else { "**missed**" })
}

fn shown(Spread { median, least, most, .. }: &Spread, unit: &str) -> String {
    format!("{} {unit} ({} to {})", rounded(*median), rounded(*least), rounded(*most))
}

fn rounded(figure: f64) -> String {
    let decimals = [100.0, 10.0, 0.1].iter().filter(|limit| figure < **limit).count();
    format!("{figure:.decimals$}")
}
