//! The program as someone at a terminal runs it.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;

use crate::Lab;

pub struct OnTerminal {
    child: Child,
    screen: File,
}

impl Lab {
    /// `line` is split at spaces.
    pub fn on_terminal(&self, line: &str) -> OnTerminal {
        let terminal = nix::pty::openpty(None, None).expect("a terminal");
        let stream = || terminal.slave.try_clone().expect("a terminal");
        let mut command = self.command(&Vec::from_iter(line.split(' ')));
        command.env("TERM", "dumb").stdin(stream()).stdout(stream()).stderr(stream());
        OnTerminal { child: command.spawn().expect("hullwright"), screen: terminal.master.into() }
    }
}

impl OnTerminal {
    /// All that it has printed since the last question, once it asks the next.
    #[track_caller]
    pub fn next_question(&mut self) -> String {
        let (mut printed, mut byte) = (Vec::new(), [0]);
        while !printed.ends_with(b"[y/N]") {
            let has_more = self.screen.read_exact(&mut byte).is_ok();
            assert!(has_more, "it asked nothing:\n{}", String::from_utf8_lossy(&printed));
            printed.extend(byte);
        }
        String::from_utf8_lossy(&printed).into_owned()
    }

    pub fn answer(&mut self, answer: &str) {
        writeln!(self.screen, "{answer}").expect("a terminal");
    }

    pub fn status(mut self) -> Option<i32> {
        // Reading fails once the program has closed the terminal.
        let _ = self.screen.read_to_end(&mut Vec::new());
        self.child.wait().expect("its end").code()
    }
}
