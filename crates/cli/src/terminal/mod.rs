//! The person at the terminal, or the script in their place: progress, the log, and questions.

mod diffs;
mod live;
pub mod log;
pub mod proposal;

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write, stderr, stdin};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hullwright_core::plan::Change;
use hullwright_core::{Context, Error, Result};
use hullwright_engine::{Event, Operator, Proposal};
use live::Live;
use log::Log;
use serde_json::json;

use crate::args::{Common, Format};
use crate::report::{self, Report};

/// Without a terminal, a task says what it is waiting for at most this often.
const PLAIN_INTERVAL: Duration = Duration::from_secs(5);

pub struct Terminal {
    yes: bool,
    verbose: bool,
    format: Format,
    started: Instant,
    state: Mutex<State>,
}

struct State {
    tasks: BTreeMap<u64, Task>,
    live: Option<Live>,
    log: Log,
    shown: Vec<Change>,
}

struct Task {
    subject: String,
    title: String,
    doing: String,
    last_line: Instant,
}

impl Terminal {
    pub fn new(common: &Common) -> Self {
        let verbose = common.verbose > 0;
        let can_redraw =
            stderr().is_terminal() && std::env::var("TERM").is_ok_and(|kind| kind != "dumb");
        let state = State {
            tasks: BTreeMap::new(),
            live: (can_redraw && !verbose).then(Live::new),
            log: Log::default(),
            shown: Vec::new(),
        };
        Self {
            yes: common.yes,
            verbose,
            format: common.output,
            started: Instant::now(),
            state: Mutex::new(state),
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn log_to(&self, folder: PathBuf) {
        self.state().log.set_folder(folder);
    }

    pub fn say(&self, line: &str) {
        let _ = writeln!(stderr(), "{line}");
    }

    pub fn can_ask(&self) -> bool {
        !self.yes && stdin().is_terminal()
    }

    pub fn ask(&self, question: &str) -> Result<String> {
        let _ = write!(stderr(), "{question} ");
        let mut answer = String::new();
        match stdin().read_line(&mut answer).context("cannot read the answer")? {
            0 => Err(Error::failed("no answer was given. Nothing was changed.")),
            _ => Ok(answer.trim().into()),
        }
    }

    /// The tasks that are still running, as the end of a sentence.
    pub fn unfinished(&self) -> String {
        self.state()
            .tasks
            .values()
            .map(|task| format!("\n  {}: {}", task.subject, task.line()))
            .collect()
    }

    /// Ends the display, and adds to a failure the plan that was shown and where its log is.
    pub fn close(&self, mut report: Report) -> Report {
        let mut state = self.state();
        if let Some(live) = &mut state.live {
            live.settle();
        }
        let Some(error) = &mut report.error else { return report };
        state.log.write(&format!("error: {error}"));
        if let Some(path) = state.log.path() {
            error.message = format!("{error}\nThe full log is {}", path.display());
            report.json["log"] = json!(path.to_string_lossy());
        }
        if !state.shown.is_empty() && report.json.get("changes").is_none() {
            report.json["changes"] = json!(state.shown);
        }
        report
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, state: &mut State, subject: &str, text: &str, prominent: bool) {
        let line = format!("{:6.1}s  {subject}: {text}", self.elapsed().as_secs_f32());
        state.log.write(&line);
        if self.verbose || (prominent && state.live.is_none()) {
            self.say(&line);
        }
    }
}

impl Task {
    fn line(&self) -> String {
        if self.doing.is_empty() {
            self.title.clone()
        } else {
            format!("{} ({})", self.title, self.doing)
        }
    }
}

impl Operator for Terminal {
    fn report(&self, event: Event<'_>) {
        let state = &mut *self.state();
        let (subject, ended) = match event {
            Event::Output { subject, text } => {
                return text
                    .lines()
                    .for_each(|line| self.note(state, subject, &format!("| {line}"), false));
            }
            Event::Started { task, subject, title } => {
                let entry = Task {
                    subject: subject.into(),
                    title: title.into(),
                    doing: String::new(),
                    last_line: Instant::now(),
                };
                state.tasks.insert(task, entry);
                self.note(state, subject, title, true);
                (subject.to_owned(), None)
            }
            Event::Progress { task, text } => {
                let Some(task) = state.tasks.get_mut(&task) else { return };
                task.doing = text.lines().next().unwrap_or_default().into();
                let is_due = task.last_line.elapsed() >= PLAIN_INTERVAL;
                if is_due {
                    task.last_line = Instant::now();
                }
                let (subject, line) = (task.subject.clone(), task.line());
                self.note(state, &subject, &line, is_due);
                (subject, None)
            }
            Event::Ended { task, elapsed, ok } => {
                let Some(Task { subject, title, .. }) = state.tasks.remove(&task) else { return };
                let line = format!(
                    "{title}: {} after {:.1} s",
                    if ok { "done" } else { "failed" },
                    elapsed.as_secs_f32()
                );
                self.note(state, &subject, &line, !ok || elapsed >= PLAIN_INTERVAL);
                (subject, Some((title, ok)))
            }
        };
        if let Some(live) = &mut state.live {
            let running: Vec<_> = state
                .tasks
                .values()
                .filter(|task| task.subject == subject)
                .map(Task::line)
                .collect();
            live.show(&subject, &running, ended);
        }
    }

    fn approve(&self, proposal: &Proposal) -> Result<()> {
        let text = proposal::text(proposal);
        let mut state = self.state();
        if let Some(live) = &mut state.live {
            live.settle();
        }
        state.shown.extend(proposal.changes.iter().cloned());
        state.log.write(&text);
        match self.format {
            Format::Text => _ = report::to_stdout(&format!("{text}\n")),
            Format::Json => self.say(&text),
        }
        if self.can_ask() {
            if !matches!(self.ask("Go ahead? [y/N]")?.to_lowercase().as_str(), "y" | "yes") {
                return Err(Error::failed("the plan was declined"));
            }
        } else if !self.yes {
            return Err(Error::usage("there is no terminal to ask on, so this plan was not run")
                .hint("add -y to run it"));
        }
        state.log.open()
    }
}
