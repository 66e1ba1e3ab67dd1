//! The host's side of the frame around a command, which a real host's shell speaks.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

pub struct Request {
    pub mark: String,
    pub script: String,
}

impl Request {
    /// None until `input` holds a whole one, whose mark `command` names.
    pub fn read(command: &str, input: &[u8]) -> Option<Self> {
        let (header, rest) = input.split_at(input.iter().position(|byte| *byte == b'\n')?);
        let (mark, measures) = str::from_utf8(header).ok()?.split_once(":request ")?;
        let (size, sum) = measures.split_once(' ')?;
        let body = rest[1..].get(..size.parse().ok()?)?;
        if !command.contains(mark) || hex::encode(Sha256::digest(body)) != sum {
            return None;
        }
        let script =
            shlex::Shlex::new(str::from_utf8(body).ok()?.strip_prefix("script=")?).next()?;
        Some(Self { mark: mark.into(), script })
    }

    /// As [`Request::read`], after the line that announces it to the shell of the `first`.
    pub fn read_next(first: &str, input: &[u8]) -> Option<Self> {
        let input = input.trim_ascii_start().strip_prefix(format!("{first}:next ").as_bytes())?;
        let (line, rest) = input.split_at(input.iter().position(|byte| *byte == b'\n')?);
        Self::read(str::from_utf8(line).ok()?, &rest[1..])
    }

    pub fn receipt(&self) -> String {
        format!("{}:taken\n", self.mark)
    }

    /// From what the script printed, or its complaint.
    pub fn reply(&self, outcome: Result<String, String>) -> String {
        let mark = &self.mark;
        let body = match outcome {
            Ok(printed) => format!("{printed}{mark}:stderr {mark}:status 0\n"),
            Err(complaint) => format!("{mark}:stderr {complaint}{mark}:status 1\n"),
        };
        let line = |chunk| format!("{mark}:data:{}\n", BASE64_STANDARD.encode(chunk));
        let lines: String = body.as_bytes().chunks(2304).map(line).collect();
        format!("{lines}{mark}:end {}\n", hex::encode(Sha256::digest(&body)))
    }
}
