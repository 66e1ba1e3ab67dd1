//! A run of the program that can be struck while it works.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Lines, Write};
use std::net::{Shutdown, TcpStream};
use std::process::{Child, ChildStderr, Stdio};

use hullwright_model::document::items;
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};
use serde_json::Value;

use super::draw::Moment;
use crate::{Lab, changes};

/// All that the round's runs have said.
pub const TRANSCRIPT: &str = "transcript.txt";
const RESULT: &str = "result.json";

pub struct Run<'a> {
    lab: &'a Lab,
    child: Child,
    stderr: Lines<BufReader<ChildStderr>>,
    progress_lines: usize,
    is_verifying: bool,
}

pub struct Ended {
    pub status: Option<i32>,
    pub result: Value,
}

pub fn note(lab: &Lab, line: &str) {
    let file = File::options().create(true).append(true).open(lab.home().join(TRANSCRIPT));
    file.and_then(|mut file| writeln!(file, "{line}")).expect("the transcript");
}

impl<'a> Run<'a> {
    pub fn start(lab: &'a Lab, line: &str) -> Self {
        note(lab, &format!("\n$ hullwright {line}  # {:.0}", jiff::Timestamp::now()));
        let mut command = lab.command(&Vec::from_iter(line.split(' ').chain(["-o", "json"])));
        command.stdout(File::create(lab.home().join(RESULT)).expect("a file for the result"));
        let mut child = command.stderr(Stdio::piped()).spawn().expect("hullwright");
        let stderr = BufReader::new(child.stderr.take().expect("a pipe")).lines();
        Self { lab, child, stderr, progress_lines: 0, is_verifying: false }
    }

    fn read_line(&mut self) -> bool {
        let Some(Ok(line)) = self.stderr.next() else { return false };
        note(self.lab, &line);
        let time = line.trim_start().split_once("s  ").map(|(time, _)| time.parse::<f32>());
        if matches!(time, Some(Ok(_))) {
            self.progress_lines += 1;
            self.is_verifying |= line.contains(": verify ");
        }
        true
    }

    /// Whether it is still running when the moment comes.
    pub fn reaches(&mut self, moment: Moment) -> bool {
        while self.progress_lines < moment.line && !self.is_verifying && self.read_line() {}
        std::thread::sleep(moment.delay);
        self.child.try_wait().expect("its status").is_none()
    }

    pub fn kill(&mut self) {
        self.child.kill().expect("a kill");
        self.child.wait().expect("its end");
    }

    /// Shuts its SSH connections under it, and says whether it had any.
    pub fn drop_ssh(&self) -> bool {
        shut_ssh(Pid::from_child(&self.child)) > 0
    }

    pub fn end(mut self) -> Ended {
        while self.read_line() {}
        let status = self.child.wait().expect("its end").code();
        let text = fs::read_to_string(self.lab.home().join(RESULT)).expect("its result");
        let result: Value = serde_json::from_str(&text).unwrap_or_default();
        note(self.lab, &format!("exit status {status:?}: {result}"));
        Ended { status, result }
    }
}

/// Also those of its descendants. Gives their number.
fn shut_ssh(pid: Pid) -> usize {
    let list =
        |folder| fs::read_dir(format!("/proc/{pid}/{folder}")).into_iter().flatten().flatten();
    let children = list("task").flat_map(|task| fs::read_to_string(task.path().join("children")));
    let children = String::from_iter(children);
    let children = children.split(' ').filter_map(|child| Pid::from_raw(child.parse().ok()?));
    let process = pidfd_open(pid, PidfdFlags::empty()).ok();
    let copies = list("fd").filter_map(|file| {
        let number = file.file_name().to_str()?.parse().ok()?;
        pidfd_getfd(process.as_ref()?, number, PidfdGetfdFlags::empty()).ok().map(TcpStream::from)
    });
    let to_ssh = copies.filter(|socket| socket.peer_addr().is_ok_and(|peer| peer.port() == 22));
    let own = to_ssh.filter(|socket| socket.shutdown(Shutdown::Both).is_ok()).count();
    own + children.map(shut_ssh).sum::<usize>()
}

impl Ended {
    pub fn is_ok(&self) -> bool {
        self.status == Some(0)
    }

    pub fn has_verified(&self) -> bool {
        self.is_ok() && !items(&self.result["checks"]).is_empty()
    }

    /// Each as `ACTION KIND NAME`; none unless it succeeded.
    pub fn changes(&self) -> Vec<String> {
        if self.is_ok() && self.result["changes"].is_array() {
            changes(&self.result)
        } else {
            Vec::new()
        }
    }

    pub fn error(&self) -> &str {
        self.result["error"]["message"].as_str().unwrap_or_default()
    }

    /// Each as `NAME: DETAIL`.
    pub fn failed_checks(&self) -> Vec<String> {
        let failed = items(&self.result["checks"]).iter().filter(|check| check["ok"] == false);
        failed.map(|check| format!("{}: {}", check["name"], check["detail"])).collect()
    }

    /// The nodes at which it points, having looked for the cause of a failed check.
    pub fn blamed_nodes(&self) -> impl Iterator<Item = &str> {
        items(&self.result["findings"]).iter().filter_map(|finding| finding["node"].as_str())
    }

    #[track_caller]
    pub fn succeeds(self, what: &str) -> Self {
        assert!(self.is_ok(), "{what} failed: {} {:?}", self.error(), self.failed_checks());
        self
    }
}
