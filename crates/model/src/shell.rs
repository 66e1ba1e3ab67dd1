//! Shell scripts in which values stay values.

use std::fmt::{self, Write};

use itertools::Itertools;

const PUT: &str = include_str!("shell/put.sh");

/// A script that stops at its first failure. It may hold secrets, so `Debug` hides it.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Script {
    body: String,
    puts_files: bool,
    files: Vec<String>,
}

impl Script {
    pub fn new() -> Self {
        Self::default()
    }

    /// One that starts with this [`Script::text`].
    pub fn of(text: &'static str) -> Self {
        Self::new().text(text).clone()
    }

    /// Adds a command, with each word quoted.
    pub fn run<S: AsRef<str>>(&mut self, words: impl IntoIterator<Item = S>) -> &mut Self {
        let _ = writeln!(self.body, "{}", command(words));
        self
    }

    /// Adds shell text of our own. Values reach it through [`Script::set`].
    pub fn text(&mut self, text: &'static str) -> &mut Self {
        let _ = writeln!(self.body, "{}", without_header(text).trim_end());
        self
    }

    pub fn set(&mut self, variable: &'static str, value: &str) -> &mut Self {
        let _ = writeln!(self.body, "{variable}={}", quote(value));
        self
    }

    /// Sets it to `yes`, or to nothing.
    pub fn set_flag(&mut self, variable: &'static str, is_on: bool) -> &mut Self {
        self.set(variable, if is_on { "yes" } else { "" })
    }

    /// Writes a file atomically and durably, keeping the bytes that it first replaces.
    pub fn put(&mut self, path: &str, mode: u32, content: &str) -> &mut Self {
        self.writes(path).feed(&command(["put", path, &format!("{mode:o}")]), content)
    }

    /// As [`Script::put`], with the content coming from the script's own input.
    pub fn put_input(&mut self, path: &str, mode: u32) -> &mut Self {
        self.writes(path).run(["put", path, &format!("{mode:o}")])
    }

    /// For text of our own that calls `put` itself.
    pub fn with_put(&mut self) -> &mut Self {
        self.puts_files = true;
        self
    }

    /// For text of our own that writes or removes this file.
    pub fn writes(&mut self, path: &str) -> &mut Self {
        self.files.push(path.into());
        self.with_put()
    }

    /// Those that it is known to write or remove.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    pub fn append(&mut self, other: &Self) -> &mut Self {
        self.files.extend_from_slice(&other.files);
        self.puts_files |= other.puts_files;
        self.body.push_str(&other.body);
        self
    }

    /// Keeps the bytes of a file that is about to be edited in place.
    pub fn claim(&mut self, path: &str) -> &mut Self {
        self.writes(path).run(["claim", path])
    }

    /// Adds a command that reads `content`, which gains a final newline if it has none.
    pub fn feed(&mut self, command: &str, content: &str) -> &mut Self {
        let longest = content.lines().filter(|line| line.starts_with("EOF")).map(str::len).max();
        let end = format!("EOF{}", "_".repeat(longest.map_or(0, |length| length - 2)));
        let content = content.strip_suffix('\n').unwrap_or(content);
        let _ = writeln!(self.body, "{command} <<'{end}'\n{content}\n{end}");
        self
    }

    pub fn is_empty(&self) -> bool {
        self.body.is_empty()
    }

    /// The script without its preamble.
    pub fn body(&self) -> &str {
        &self.body
    }

    pub fn render(&self) -> String {
        format!("set -eu\n{}{}", if self.puts_files { without_header(PUT) } else { "" }, self.body)
    }

    /// Defines `flush`, which writes out what other programs have left in the page cache.
    pub fn with_flush(&mut self) -> &mut Self {
        self.text(include_str!("shell/flush.sh"))
    }

    /// The same script, after which a power cut loses nothing of its work.
    pub fn flushed(&self) -> Self {
        Self::of("(").append(self).text(")").with_flush().text("flush").clone()
    }

    /// A command line that runs it, and leaves it its input.
    pub fn sh_command(&self) -> String {
        command(["sh", "-c", &self.render()])
    }

    /// Wraps the script in a transient unit, so that it ends even if we or the connection do not.
    /// The next run finds the unit by its name and waits for it.
    pub fn as_job(&self, name: &str) -> Self {
        let mut job = Self::new();
        let whole =
            format!("{}{}", without_header(include_str!("shell/job_start.sh")), self.render());
        job.set("job", name).text("umask 077\nmkdir -p /run/hullwright /var/log/hullwright");
        job.feed(r#"cat >"/run/hullwright/$job.sh""#, &whole);
        job.text(include_str!("shell/run_job.sh"));
        job
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[script of {} lines]", self.body.lines().count())
    }
}

pub fn command<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).join(" ")
}

pub fn quote(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).expect("only NUL is ever refused").into_owned()
}

/// Writes one of our own files for root's eyes alone, whole or not at all.
pub fn store(path: &str, text: &str) -> Script {
    let mut script = Script::new();
    script.set("path", path).set("text", text).text(include_str!("shell/store.sh"));
    script
}

/// Drops the lines that only tell the linter which shell a fragment is for.
pub fn without_header(text: &str) -> &str {
    let Some(rest) = text.strip_prefix("# shellcheck ") else { return text };
    rest.split_once('\n').map_or("", |(_, body)| body)
}
