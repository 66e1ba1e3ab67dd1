//! The person at the terminal, or the script in their place: progress, the log, and questions.

mod diffs;
mod live;
pub mod log;
pub mod plan;
mod timeline;
mod trace;

use std::collections::BTreeMap;
use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hullwright_engine::{Event, PlanSummary, Ui, mask};
use hullwright_model::{Context, Error, Result};
use hullwright_planner::{Change, Question, Step};
use live::Live;
use log::Log;
use serde_json::json;
use timeline::{Ending, Span};
use trace::TraceFile;

use crate::args::{Common, Format};
use crate::output;
use crate::report::Report;

/// Without a terminal, a task says what it is waiting for at most this often.
const PLAIN_INTERVAL: Duration = Duration::from_secs(5);

pub struct Terminal {
    yes: bool,
    verbose: bool,
    format: Format,
    started: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    tasks: BTreeMap<u64, Task>,
    live: Option<Live>,
    log: Log,
    shown: Vec<Change>,
    backups: Vec<PathBuf>,
    spans: Vec<Span>,
    /// Whether the run ends by saying where its time went.
    is_timed: bool,
    trace: Option<TraceFile>,
    is_all_approved: bool,
}

struct Task {
    subject: String,
    title: String,
    doing: String,
    start: Duration,
    last_line: Instant,
}

impl Terminal {
    pub fn new(common: &Common) -> Self {
        let verbose = common.verbose > 0;
        let can_redraw =
            output::stderr_is_terminal() && std::env::var("TERM").is_ok_and(|kind| kind != "dumb");
        let live = (can_redraw && !verbose).then(Live::new);
        let state = Mutex::new(State { live, ..State::default() });
        Self { yes: common.yes, verbose, format: common.output, started: Instant::now(), state }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn log_to(&self, folder: PathBuf) {
        self.state().log.set_folder(folder);
    }

    /// Has the run end with where its time went, and with its whole timeline in `trace`.
    pub fn time_the_run(&self, trace: Option<&Path>) -> Result<()> {
        let mut state = self.state();
        state.trace = trace.map(TraceFile::create).transpose()?;
        state.is_timed = true;
        Ok(())
    }

    pub fn say(&self, line: &str) {
        output::to_stderr(&format!("{line}\n"));
    }

    /// For a command of several runs, whose first plan has told of them all.
    pub fn approve_the_rest(&self) {
        self.state().is_all_approved = true;
    }

    pub fn has_approved(&self) -> bool {
        self.state().log.path().is_some()
    }

    /// Those that the run has taken.
    pub fn backups(&self) -> Vec<PathBuf> {
        self.state().backups.clone()
    }

    pub fn can_ask(&self) -> bool {
        !self.yes && stdin().is_terminal()
    }

    pub fn ask(&self, question: &str) -> Result<String> {
        output::to_stderr(&format!("{question} "));
        let mut answer = String::new();
        match stdin().read_line(&mut answer).context("cannot read the answer")? {
            0 => Err(Error::failed("no answer was given. Nothing was changed.")),
            _ => Ok(answer.trim().into()),
        }
    }

    pub fn has_failed_task(&self) -> bool {
        self.state().spans.iter().any(|span| span.ending == Ending::Failed)
    }

    /// The tasks that have failed or are still running, as the end of a sentence.
    pub fn unfinished(&self) -> String {
        let line = |task: &Task| format!("\n  {}: {}", task.subject, task.line());
        let state = self.state();
        let failed = state.spans.iter().filter(|span| span.ending == Ending::Failed);
        let failed = failed.map(|span| format!("\n  {}: {}: failed", span.subject, span.title));
        let lines = String::from_iter(failed.chain(state.tasks.values().map(line)));
        // Looks are not shown as tasks.
        if lines.is_empty() { " outside any step, as in a look at the nodes".into() } else { lines }
    }

    /// Ends the display, and adds to a failure the plan that was shown and where its log is.
    pub fn close(&self, mut report: Report) -> Report {
        let mut state = self.state();
        if let Some(live) = &mut state.live {
            live.settle();
        }
        let has_changed = report.error.is_none() && !state.shown.is_empty();
        let unwritten = self.account_for_time(&mut state, has_changed).err();
        report.error = report.error.or(unwritten);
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

    fn account_for_time(&self, state: &mut State, is_of_interest: bool) -> Result<()> {
        let now = self.elapsed();
        let unfinished = state.tasks.values().map(|task| task.span(now, Ending::Unfinished));
        state.spans.extend(unfinished);
        if let Some(line) = timeline::summary(&state.spans, now).filter(|_| state.is_timed) {
            state.log.write(&line);
            if is_of_interest || self.verbose {
                self.say(&line);
            }
        }
        state.trace.take().map_or(Ok(()), |trace| trace.write(&state.spans))
    }

    fn span_until_now(&self, subject: &str, title: &str, elapsed: Duration) -> Span {
        let (end, subject, title) = (self.elapsed(), subject.into(), title.into());
        Span { subject, title, start: end.saturating_sub(elapsed), end, ending: Ending::Done }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self, state: &mut State, subject: &str, text: &str, prominent: bool) {
        let line = format!("{:6.1}s  {subject}: {text}", self.elapsed().as_secs_f32());
        state.log.write(&line);
        if self.verbose || (prominent && state.live.is_none()) {
            self.say(&line);
        }
    }
}

impl Task {
    fn span(&self, end: Duration, ending: Ending) -> Span {
        let (subject, title) = (self.subject.clone(), self.title.clone());
        Span { subject, title, start: self.start, end, ending }
    }

    fn line(&self) -> String {
        if self.doing.is_empty() {
            self.title.clone()
        } else {
            format!("{} ({})", self.title, self.doing)
        }
    }
}

impl Ui for Terminal {
    fn report(&self, event: Event<'_>) {
        let state = &mut *self.state();
        let (subject, ended) = match event {
            Event::Output { subject, text } => {
                // Before it is split, as an encoded secret may be folded over lines.
                for line in mask().text(text).lines() {
                    self.write(state, subject, &format!("| {line}"), false);
                }
                return;
            }
            Event::Started { task, subject, title } => {
                let entry = Task {
                    subject: subject.into(),
                    title: title.into(),
                    doing: String::new(),
                    start: self.elapsed(),
                    last_line: Instant::now(),
                };
                state.tasks.insert(task, entry);
                self.write(state, subject, title, true);
                (subject.to_owned(), None)
            }
            Event::Progress { task, text } => {
                let Some(task) = state.tasks.get_mut(&task) else { return };
                task.doing = mask().text(text).lines().next().unwrap_or_default().into();
                let is_due = task.last_line.elapsed() >= PLAIN_INTERVAL;
                if is_due {
                    task.last_line = Instant::now();
                }
                let (subject, line) = (task.subject.clone(), task.line());
                self.write(state, &subject, &line, is_due);
                (subject, None)
            }
            Event::Ended { task, elapsed, ok } => {
                let Some(task) = state.tasks.remove(&task) else { return };
                let ending = if ok { Ending::Done } else { Ending::Failed };
                state.spans.push(task.span(self.elapsed(), ending));
                let Task { subject, title, .. } = task;
                let word = if ok { "done" } else { "failed" };
                let line = format!("{title}: {word} after {:.1} s", elapsed.as_secs_f32());
                self.write(state, &subject, &line, !ok || elapsed >= PLAIN_INTERVAL);
                (subject, Some((title, ok)))
            }
        };
        if let Some(live) = &mut state.live {
            let running = state.tasks.iter().filter(|(_, task)| task.subject == subject);
            let running = Vec::from_iter(running.map(|(id, task)| (*id, task.line())));
            live.show(&subject, &running, ended);
        }
    }

    fn took(&self, subject: &str, title: &str, elapsed: Duration) {
        let span = self.span_until_now(subject, title, elapsed);
        self.state().spans.push(span);
    }

    fn note(&self, text: &str) {
        self.state().log.write(text);
        self.say(&format!("note: {text}"));
    }

    fn backed_up(&self, path: PathBuf) {
        self.state().backups.push(path);
    }

    fn is_interactive(&self) -> bool {
        self.can_ask()
    }

    fn approve(&self, question: Question, plan: &PlanSummary) -> Result<()> {
        let heading = match question {
            Question::Plan => "",
            Question::More => "There is more to do than the plan showed.\n",
            Question::Graver => "The next step is more disruptive than the plan showed.\n",
        };
        let text = format!("{heading}{}", plan::text(plan));
        let mut state = self.state();
        if let Some(live) = &mut state.live {
            live.settle();
        }
        state.shown.extend(plan.changes.iter().cloned());
        state.log.write(&text);
        if state.is_all_approved {
            return Ok(());
        }
        match self.format {
            Format::Text => _ = output::to_stdout(&format!("{text}\n")),
            Format::Json => self.say(&text),
        }
        // `-y` approves the plan that was printed, and nothing graver.
        let is_graver = question == Question::Graver;
        if is_graver && !stdin().is_terminal() {
            let why = "-y approved a milder plan, and there is no terminal to ask on, so the run stopped before this";
            let hint = "`hullwright plan` shows what is left, and `hullwright apply` does it";
            return Err(Error::failed(why).hint(hint));
        }
        if self.can_ask() || is_graver {
            let asked = Instant::now();
            let answer = self.ask("Go ahead? [y/N]")?;
            state.spans.push(self.span_until_now(Step::CLUSTER, "your answer", asked.elapsed()));
            if !matches!(answer.to_lowercase().as_str(), "y" | "yes") {
                return Err(Error::failed("the plan was declined"));
            }
        } else if !self.yes {
            return Err(Error::usage("there is no terminal to ask on, so this plan was not run")
                .hint("add -y to run it"));
        }
        state.log.open()
    }
}
