//! The one way out of the program, on which every secret that it has read is masked.
#![expect(clippy::disallowed_methods, reason = "this is the one way out")]

use std::io::{self, IsTerminal, Write};

use hullwright_engine::mask;

pub fn to_stdout(text: &str) -> io::Result<()> {
    data_to_stdout(&mask().text(text))
}

/// For what the user asked to have exactly, and for a document whose strings are masked already.
pub fn data_to_stdout(data: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(data.as_bytes()).and_then(|()| stdout.flush())
}

pub fn to_stderr(text: &str) {
    let _ = io::stderr().write_all(mask().text(text).as_bytes());
}

pub fn stderr_is_terminal() -> bool {
    io::stderr().is_terminal()
}
