//! The long-lived processes of a cluster: starting, finding and ending them.
//!
//! A helper holds a POSIX lock on a file for as long as it lives, and the kernel names the
//! holder. So there is no pid file to go stale, whether it is killed or the host reboots.

use std::ffi::{OsStr, OsString};
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use hullwright_model::{Context, Error, Result};
use hullwright_software::process::search_path;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FlockOperation, Mode, fcntl_lock};
use rustix::io::Errno;
use rustix::process::{self, Flock, FlockType, PidfdFlags, Resource, Rlimit, Signal};

use super::cluster::Cluster;
use super::{cgroups, dial, files, forwarder, registry, supervisor, uplink};

/// The first argument with which the provider runs its program again.
pub const HELPER_ARGUMENT: &str = "__local-helper";
const READY: &str = "ready";
/// A killed process may first have to write a machine's disk out.
const DEATH_DEADLINE: Duration = Duration::from_secs(120);

pub struct Helper {
    arguments: Vec<String>,
    lock: PathBuf,
    log: PathBuf,
}

impl Helper {
    /// The arguments are its job, and then the names of what it is for.
    pub fn new(folder: &Path, arguments: &[&str]) -> Self {
        let file = |extension| folder.join(arguments[0]).with_extension(extension);
        let arguments = arguments.iter().map(|&word| word.into()).collect();
        Self { arguments, lock: file("lock"), log: file("log") }
    }

    fn title(&self) -> String {
        format!("the {} of {}", self.arguments[0], self.arguments[self.arguments.len() - 1])
    }

    /// How the name of each systemd scope that it is ever started in begins.
    pub fn scope_prefix(&self) -> String {
        format!("hullwright-{}.", self.arguments.join("."))
    }

    pub fn is_running(&self) -> Result<bool> {
        Ok(self.holder()?.is_some())
    }

    /// A file as the helper itself sees it, if it is running.
    pub fn read_own(&self, path: &Path) -> Result<Option<String>> {
        let Some(pid) = self.holder()?.and_then(|holder| holder.pid) else { return Ok(None) };
        files::read(Path::new(&format!("/proc/{}/root{}", pid.as_raw_pid(), path.display())))
    }

    fn holder(&self) -> Result<Option<Flock>> {
        let ask = || {
            let Some(file) = files::if_present(File::open(&self.lock))? else { return Ok(None) };
            io::Result::Ok(process::fcntl_getlk(file, &Flock::from(FlockType::WriteLock))?)
        };
        ask().context(format!("cannot tell whether {} is running", self.title()))
    }

    /// Returns once it is at work. Does nothing if it already is.
    pub fn launch(&self, program: &Path) -> Result<()> {
        if self.is_running()? {
            return Ok(());
        }
        let cannot_start = format!("cannot start {}", self.title());
        let mut command = Command::new(program);
        if cgroups::managed_by_systemd() {
            // Or it would be killed with the terminal's or the login session's own scope.
            let unit = format!("{}{:08x}.scope", self.scope_prefix(), fastrand::u32(..));
            let description = format!("hullwright: {}", self.title());
            command = Command::new("systemd-run");
            command.args(["--scope", "--quiet", "--collect", "--slice=machine.slice"]);
            command.args(["--property=Delegate=yes", "--property=TasksMax=infinity"]);
            command.args(["--unit", &unit, "--description", &description, "--"]).arg(program);
        }
        command.arg(HELPER_ARGUMENT).args(&self.arguments).env_clear().env("PATH", search_path());
        command.envs(std::env::vars_os().filter(|(name, _)| is_for_downloads(name)));
        let output = command.output().context(&cannot_start)?;
        let said = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        let said = said.each_ref().map(|text| text.trim());
        if said[0] == READY {
            return Ok(());
        }
        let complaint = said.into_iter().find(|text| !text.is_empty());
        let error = Error::failed(complaint.unwrap_or("it ended without a word"));
        Err(error.within(cannot_start).hint(format!("its log is {}", self.log.display())))
    }

    pub fn kill(&self) -> Result<()> {
        if self.signal_and_wait(Signal::KILL, DEATH_DEADLINE)? {
            return Ok(());
        }
        Err(Error::failed(format!("{} was killed, but has not ended", self.title()))
            .hint("look for a stuck disk in `dmesg`, then run the same command again"))
    }

    /// Says whether it ended in time.
    pub fn signal_and_wait(&self, signal: Signal, limit: Duration) -> Result<bool> {
        let Some(process) = self.process()? else { return Ok(true) };
        let wait = || {
            match process::pidfd_send_signal(&process, signal) {
                Err(Errno::SRCH) => return Ok(true),
                other => other?,
            }
            let timeout = Timespec { tv_sec: limit.as_secs().cast_signed(), tv_nsec: 0 };
            let ended = || poll(&mut [PollFd::new(&process, PollFlags::IN)], Some(&timeout));
            rustix::io::retry_on_intr(ended).map(|count| count > 0)
        };
        wait().context(format!("cannot end {}", self.title()))
    }

    /// A handle that stays with this process even if its pid is given to another.
    fn process(&self) -> Result<Option<OwnedFd>> {
        while let Some(holder) = self.holder()? {
            let pid = holder.pid.ok_or_else(|| {
                Error::failed(format!("{} runs outside this container", self.title()))
                    .hint("run this command where the cluster was started")
            })?;
            let process = match process::pidfd_open(pid, PidfdFlags::empty()) {
                Err(Errno::SRCH) => continue,
                other => other.context(format!("cannot find {}", self.title()))?,
            };
            if self.holder()?.and_then(|holder| holder.pid) == Some(pid) {
                return Ok(Some(process));
            }
        }
        Ok(None)
    }

    /// Makes the calling process this helper, unless another already is. It must never open the
    /// lock file again: closing that would drop the lock.
    fn assume(&self) -> io::Result<bool> {
        let open = |path| OpenOptions::new().create(true).read(true).append(true).open(path);
        let lock = open(&self.lock)?;
        match fcntl_lock(&lock, FlockOperation::NonBlockingLockExclusive) {
            Err(Errno::AGAIN | Errno::ACCESS) => return Ok(false),
            other => other?,
        }
        // Held to the very end, so that the helper is not taken for gone while it tidies up.
        std::mem::forget(lock);
        let log = open(&self.log)?;
        log.set_len(0)?;
        rustix::stdio::dup2_stderr(log)?;
        Ok(true)
    }
}

/// The image cache reaches registries as the command that started it would.
fn is_for_downloads(variable: &OsStr) -> bool {
    const KEPT: &str = "ALL_PROXY HTTP_PROXY HTTPS_PROXY NO_PROXY SSL_CERT_DIR SSL_CERT_FILE";
    KEPT.split(' ').any(|name| variable.eq_ignore_ascii_case(name))
}

/// Tells the launcher, who may be gone, and lets go of the last thing that we share with it.
pub fn report_ready() {
    let _ = writeln!(io::stdout(), "{READY}");
    let _ = rustix::stdio::dup2_stdout(io::stderr());
}

/// Runs a helper. Call it before any thread is started, with the program's arguments; those up
/// to [`HELPER_ARGUMENT`] may be left out.
pub fn helper_main(args: Vec<OsString>) -> ExitCode {
    let words: Vec<_> = args.iter().map(|word| word.to_str().unwrap_or_default()).collect();
    let start = words.iter().position(|&word| word == HELPER_ARGUMENT).map_or(0, |at| at + 1);
    let Err(error) = serve(&words[start..]) else { return ExitCode::SUCCESS };
    // The launcher reads this until we are ready, and after that it goes to the log.
    let _ = writeln!(io::stdout(), "{error}");
    ExitCode::FAILURE
}

fn serve(words: &[&str]) -> Result<()> {
    let misused = || Error::usage(format!("{HELPER_ARGUMENT} is for hullwright's own use"));
    let [job, cluster, rest @ ..] = words else { return Err(misused()) };
    let cluster = Cluster::named(cluster)?;
    match (*job, rest) {
        ("supervisor", [name]) => {
            cluster.machine(name).and_then(|it| run_as(&it.supervisor(), supervisor::run(&it)))
        }
        ("forwarder", []) => run_as(&cluster.forwarder(), forwarder::run(&cluster)),
        ("uplink", []) => run_as(&cluster.uplink(), async { uplink::run(&cluster) }),
        ("registry", []) => run_as(&cluster.registry(), async { registry::run(&cluster) }),
        // Its output is the connection, so its complaint goes elsewhere.
        (dial::JOB, [name]) => dial::run(&cluster.machine(name)?)
            .inspect_err(|error| _ = writeln!(io::stderr(), "{error}")),
        _ => Err(misused()),
    }
}

fn run_as(helper: &Helper, work: impl Future<Output = Result<()>>) -> Result<()> {
    if !detach().context("cannot leave the terminal")? {
        return Ok(());
    }
    if !helper.assume().context(format!("cannot lock {}", helper.lock.display()))? {
        report_ready();
        return Ok(());
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.context("cannot start")?.block_on(work)
}

/// Returns true in a child that shares no session, file or folder with the launcher.
fn detach() -> io::Result<bool> {
    // SAFETY: no thread has been started, and nothing owns a descriptor above the standard three.
    let child = unsafe {
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
        // `nohup` and shells' background jobs ignore some, and machines would inherit that.
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGCHLD] {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::fork()
    };
    if child != 0 {
        return if child < 0 { Err(io::Error::last_os_error()) } else { Ok(false) };
    }
    process::setsid()?;
    process::chdir("/")?;
    process::umask(Mode::from_raw_mode(0o022));
    let limit = process::getrlimit(Resource::Nofile);
    let _ = process::setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    Ok(true)
}
