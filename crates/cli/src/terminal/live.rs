//! One line for each node, redrawn as its work goes on.

use std::collections::BTreeMap;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

const TICK: Duration = Duration::from_millis(120);

pub struct Live {
    display: MultiProgress,
    lines: BTreeMap<String, Line>,
}

struct Line {
    bar: ProgressBar,
    failure: Option<String>,
}

impl Live {
    pub fn new() -> Self {
        Self { display: MultiProgress::new(), lines: BTreeMap::new() }
    }

    /// `ended` is the task that has just ended, and whether it went well.
    pub fn show(&mut self, subject: &str, running: &[String], ended: Option<(String, bool)>) {
        let line = self.lines.entry(subject.into()).or_insert_with(|| {
            let bar = self.display.add(ProgressBar::new_spinner().with_prefix(subject.to_owned()));
            bar.enable_steady_tick(TICK);
            Line { bar, failure: None }
        });
        if let Some((title, false)) = &ended {
            line.failure = Some(title.clone());
        }
        let (template, message) = match (running, &line.failure) {
            ([], Some(title)) => ("✗ {prefix:10.red.bold} {wide_msg}", format!("{title}: failed")),
            ([], None) => (
                "✓ {prefix:10.green.bold} {wide_msg:.dim}",
                ended.map(|(title, _)| title).unwrap_or_default(),
            ),
            _ => {
                ("{spinner:.cyan} {prefix:10.bold} {elapsed:>3.dim} {wide_msg}", running.join(", "))
            }
        };
        if ended_or_began(&line.bar, running) {
            line.bar.reset_elapsed();
        }
        line.bar.set_style(ProgressStyle::with_template(template).expect("a constant template"));
        line.bar.set_message(hullwright_engine::mask().text(&message));
    }

    /// Takes the lines away, so that something else can be printed.
    pub fn settle(&mut self) {
        std::mem::take(&mut self.lines).into_values().for_each(|line| line.bar.finish_and_clear());
    }
}

/// Whether the line is now about another task than before.
fn ended_or_began(bar: &ProgressBar, running: &[String]) -> bool {
    let title = |line: &str| line.split(" (").next().unwrap_or_default().to_owned();
    running.first().is_none_or(|first| title(first) != title(&bar.message()))
}
