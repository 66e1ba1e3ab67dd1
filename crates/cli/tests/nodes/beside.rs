//! A second process of this program, for scenarios that spend their time waiting for kubeadm.

use std::io::{self, Seek};
use std::process::{Child, Command};

const MARK: &str = "HULLWRIGHT_TEST_BESIDE";

pub struct Beside {
    child: Child,
    output: std::fs::File,
}

pub fn is_this_process() -> bool {
    std::env::var_os(MARK).is_some()
}

impl Beside {
    /// With our own arguments, and so with the same filters.
    pub fn start() -> io::Result<Self> {
        let output = tempfile::tempfile()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(std::env::args_os().skip(1)).env(MARK, "1");
        let child = command.stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()?;
        Ok(Self { child, output })
    }

    /// Prints what it printed, and says whether it passed.
    pub fn finish(mut self) -> io::Result<bool> {
        let status = self.child.wait()?;
        self.output.rewind()?;
        #[expect(clippy::disallowed_methods, reason = "the output of tests, not of the program")]
        io::copy(&mut self.output, &mut io::stdout())?;
        Ok(status.success())
    }
}
