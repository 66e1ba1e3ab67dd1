//! A file that is read while it is still being downloaded, as containerd gives up on a long silence.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// Each clone reads on from its own place.
#[derive(Clone)]
pub struct Arrival {
    file: Arc<File>,
    pub size: Option<u64>,
    is_whole: Arc<OnceLock<bool>>,
    offset: u64,
}

impl Arrival {
    pub fn new(file: File, size: Option<u64>) -> Self {
        Self { file: file.into(), size, is_whole: Arc::default(), offset: 0 }
    }

    pub fn end(&self, is_whole: bool) {
        let _ = self.is_whole.set(is_whole);
    }
}

impl Read for Arrival {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let is_whole = self.is_whole.get();
            match (self.file.read_at(buffer, self.offset)?, is_whole) {
                (_, Some(false)) => return Err(io::Error::other("the download failed")),
                (0, None) => std::thread::sleep(Duration::from_millis(20)),
                (length, _) => {
                    self.offset += length as u64;
                    return Ok(length);
                }
            }
        }
    }
}
