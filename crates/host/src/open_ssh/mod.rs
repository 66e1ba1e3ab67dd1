//! A host reached through the user's own `ssh`, so that their keys, agent and configuration apply.

mod destination;
mod keyring;
mod login;
mod own_keys;
mod permits;
mod shell;
mod transcript;

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use async_trait::async_trait;
pub use destination::Destination;
use hullwright_model::shell::command;
use hullwright_model::{Context, Error, HostKey, Result};
pub use keyring::{Keyring, PASSPHRASE_VARIABLE, expand_home};
use login::Master;
pub use login::{HostKeyPolicy, LoginOptions, Purpose};
pub use permits::tunnels_at_once;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};
pub use transcript::LoginError;

use crate::frame::{Request, one_line};
use crate::host::framed;
use crate::{Host, Output, Session, Sink, Stream, Terminal};

/// What `ssh` exits with when it fails itself.
const SSH_FAILED: i32 = 255;
/// Opens a command's output, after whatever the user's shell prints as it starts.
const BEGINS: &str = "hullwright-begins";
/// Each read of a file is a trip to another thread, so small ones slow an upload down.
const INPUT_BUFFER: usize = 1024 * 1024;
/// A script seldom has more, and a thousand run at once.
const SMALL_INPUT: u64 = 128 * 1024;

/// One login, which every command and forwarded port shares. Among very many it may hang up while
/// it is idle, and then logs in again by itself, to the same host key.
pub struct OpenSsh {
    destination: Destination,
    /// For each login after the first.
    options: LoginOptions<'static>,
    connection: Mutex<Connection>,
    is_held: AtomicBool,
    host_key: Option<HostKey>,
    first_output: String,
    aside: Mutex<Option<String>>,
    /// So that two commands do not both log in.
    logging_in: tokio::sync::Mutex<()>,
}

enum Connection {
    Lasting(Arc<Master>),
    /// Open only while it is in use.
    Passing(Weak<Master>),
    /// It could not log in again.
    Lost,
}

impl OpenSsh {
    /// A host key is accepted on first use and refused if it has changed. Only a host that is not
    /// behind a `gateway` may ask for a password, as those are reached many at once.
    pub async fn connect(destination: Destination, gateway: Option<Arc<Self>>) -> Result<Self> {
        let options =
            LoginOptions { may_ask: gateway.is_none(), gateway, ..LoginOptions::default() };
        Ok(Self::log_in(destination, &options).await?)
    }

    pub async fn log_in(
        destination: Destination,
        options: &LoginOptions<'_>,
    ) -> Result<Self, LoginError> {
        // Nobody is asked twice, and other logins wait for a gateway's.
        let is_held = options.may_ask || matches!(options.purpose, Purpose::Gateway);
        let (mut master, first_output) = Master::start(&destination, options, is_held).await?;
        let host_key = master.host_key.clone();
        let is_held = is_held || host_key.is_none() && options.trust == HostKeyPolicy::Any;
        let connection = match permits::lasting_unused() {
            None if !is_held => Connection::Passing(Weak::new()),
            permits => {
                master.permits = permits.into_iter().flatten().collect();
                Connection::Lasting(master.into())
            }
        };
        let trust = match &host_key {
            Some(key) if options.trust != HostKeyPolicy::UsersOwn => {
                HostKeyPolicy::Only(vec![key.clone()])
            }
            _ => options.trust.clone(),
        };
        let (gateway, agent) = (options.gateway.clone(), options.agent.clone());
        let purpose = match options.purpose {
            Purpose::Script(_) => Purpose::Script(":"),
            _ => Purpose::Commands,
        };
        Ok(Self {
            destination,
            options: LoginOptions { gateway, agent, trust, purpose, may_ask: false },
            connection: Mutex::new(connection),
            is_held: is_held.into(),
            host_key,
            first_output,
            aside: Mutex::default(),
            logging_in: Default::default(),
        })
    }

    pub fn destination(&self) -> &Destination {
        &self.destination
    }

    /// None if a certificate authority vouched for the host.
    pub fn host_key(&self) -> Option<&HostKey> {
        self.host_key.as_ref()
    }

    /// What the script of [`Purpose::Script`] printed.
    pub fn first_output(&self) -> &str {
        &self.first_output
    }

    /// Ends [`Self::first_output`] before this line, and keeps the rest only until it is taken.
    pub fn set_aside_after(&mut self, line: &str) {
        if let Some((own, rest)) = self.first_output.split_once(&format!("\n{line}\n")) {
            (self.aside, self.first_output) = (Mutex::new(Some(rest.into())), own.into());
        }
    }

    pub fn take_aside(&self) -> Option<String> {
        self.aside.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Fails if the server forbids [`Host::forward`], which otherwise looks like a closed port.
    pub async fn check_forwarding(&self) -> Result<()> {
        let master = self.held_master().await?;
        let mut ssh = master.shared();
        ssh.args(["-W", "127.0.0.1:1", "host"]).stdin(Stdio::null());
        ssh.output().await.context("cannot run ssh")?;
        let log = std::fs::read_to_string(master.log()).unwrap_or_default();
        if !log.contains("administratively prohibited") {
            return Ok(());
        }
        Err(Error::failed(
            "its sshd forbids TCP forwarding, by which the API is reached; set `AllowTcpForwarding local` there",
        ))
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn held_master(&self) -> Result<Arc<Master>> {
        self.hold();
        self.master().await
    }

    /// The open login, which is made again if it has hung up.
    async fn master(&self) -> Result<Arc<Master>> {
        let _turn = self.logging_in.lock().await;
        let is_held = self.is_held.load(Ordering::Relaxed);
        match &*self.connection() {
            Connection::Lasting(master) => return Ok(master.clone()),
            Connection::Passing(master) => match master.upgrade() {
                Some(master) if !is_held => return Ok(master),
                _ => {}
            },
            Connection::Lost => return Err(lost()),
        }
        // Boxed, as a login starts its gateway's.
        let started = Box::pin(Master::start(&self.destination, &self.options, is_held)).await;
        let (mut master, _) = started.inspect_err(|_| *self.connection() = Connection::Lost)?;
        let permit = permits::lasting();
        let lasts = is_held || permit.is_some();
        if lasts {
            master.permits = Vec::from_iter(permit);
        }
        let master = Arc::new(master);
        *self.connection() = match lasts {
            true => Connection::Lasting(master.clone()),
            false => Connection::Passing(Arc::downgrade(&master)),
        };
        Ok(master)
    }
}

impl Master {
    /// If the shared login has ended, this fails rather than log in again.
    fn shared(&self) -> Command {
        let mut ssh = program("ssh");
        ssh.args(["-T", "-e", "none", "-F", "/dev/null", "-o", "ProxyCommand=false"]);
        ssh.args(["-o", "LogLevel=ERROR", "-S"]).arg(self.socket());
        ssh
    }

    /// ssh takes a terminal's size from its own input, which is a pipe.
    async fn follow_size<T>(&self, terminal: Option<Terminal>, device: &str) -> T {
        if let Some(mut terminal) = terminal {
            while terminal.size.changed().await.is_ok() {
                let (columns, rows) = *terminal.size.borrow_and_update();
                let (columns, rows) = (columns.to_string(), rows.to_string());
                let stty = command(["stty", "-F", device, "cols", &columns, "rows", &rows]);
                let _ = self.shared().args(["host", &stty]).stdin(Stdio::null()).output().await;
            }
        }
        std::future::pending().await
    }
}

fn lost() -> Error {
    Error::failed("the connection was lost")
}

fn program(name: &str) -> Command {
    let mut command = Command::new(name);
    command.env_remove(PASSPHRASE_VARIABLE);
    command
}

fn spawn(command: &mut Command) -> Result<Child> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().context("cannot run ssh").map_err(|it| it.hint("install OpenSSH's client"))
}

/// What the user's login shell is given to run `line` as root.
fn as_root(line: &str, own_key: Option<&str>, size: Option<(u16, u16)>) -> String {
    let size = size.map(|(columns, rows)| format!("cols {columns} rows {rows}"));
    let words = [line, own_key.unwrap_or_default(), &size.unwrap_or_default(), BEGINS];
    let script = one_line(include_str!("as_root.sh"));
    command(["sh", "-c", &script, "sh"].into_iter().chain(words))
}

/// Gives the rest of the line that holds `marker`.
async fn read_past(output: &mut (impl AsyncBufRead + Unpin), marker: &str) -> Option<String> {
    let mut bytes = Vec::new();
    while output.read_until(b'\n', &mut bytes).await.ok()? > 0 {
        if let Some((_, rest)) = String::from_utf8_lossy(&bytes).split_once(marker) {
            return Some(rest.trim().into());
        }
        bytes.clear();
    }
    None
}

#[async_trait]
impl Host for OpenSsh {
    async fn attach(&self, session: Session<'_>) -> Result<u32> {
        let master = self.master().await?;
        let _turn = master.sessions.acquire().await.map_err(|_| lost())?;
        let mut ssh = master.shared();
        if let Some(terminal) = &session.terminal {
            ssh.arg("-tt").env("TERM", &terminal.kind);
        }
        let size = session.terminal.as_ref().map(|terminal| *terminal.size.borrow());
        let command = session.command.unwrap_or(r#"cd && exec "${SHELL:-sh}" -l"#);
        ssh.args(["host", &as_root(command, master.own_key.as_deref(), size)]).kill_on_drop(true);
        let mut child = spawn(&mut ssh)?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) = pipes else {
            unreachable!("all three are piped")
        };
        // A command may end without reading all of its input.
        let send = async move {
            let mut start = session.input.take(SMALL_INPUT);
            if let Ok(SMALL_INPUT) = tokio::io::copy(&mut start, &mut stdin).await {
                let mut rest = BufReader::with_capacity(INPUT_BUFFER, start.into_inner());
                let _ = tokio::io::copy_buf(&mut rest, &mut stdin).await;
            }
        };
        let feed = async {
            send.await;
            std::future::pending().await
        };
        let mut stdout = BufReader::new(stdout);
        let output = async {
            let device = read_past(&mut stdout, BEGINS).await.unwrap_or_default();
            tokio::select! {
                copied = tokio::io::copy_buf(&mut stdout, session.stdout) => copied,
                never = master.follow_size(session.terminal, &device) => never,
            }
        };
        let both = async { tokio::try_join!(output, tokio::io::copy(&mut stderr, session.stderr)) };
        let copied = tokio::select! {
            copied = both => copied,
            never = feed => never,
        };
        copied.context("cannot pass on the command's output")?;
        match child.wait().await.context("cannot run ssh")?.code() {
            Some(SSH_FAILED) | None => Err(lost()),
            Some(status) => Ok(status.unsigned_abs()),
        }
    }

    async fn download(&self, script: &str, sink: Sink<'_>) -> Result<Output> {
        let (request, master) =
            (Request::new(script, None)?, self.master().await.context("over SSH")?);
        let ran = match master.shell.try_lock().ok().filter(|shell| shell.is_idle()) {
            Some(mut shell) => {
                shell.serve(request, master.own_key.as_deref().unwrap_or_default(), sink).await
            }
            None => framed::over(self, request, sink).await,
        };
        ran.context("over SSH")
    }

    async fn run_within(&self, script: &str, limit: Duration) -> Option<Result<Output>> {
        match self.master().await {
            Ok(_open) => tokio::time::timeout(limit, self.run(script)).await.ok(),
            Err(error) => Some(Err(error)),
        }
    }

    async fn forward(&self, port: u16) -> Result<Box<dyn Stream>> {
        // It ends by itself once its input is closed.
        let mut ssh = self.held_master().await?.shared();
        ssh.args(["-W", &format!("127.0.0.1:{port}"), "host"]);
        ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = ssh.spawn().context("cannot run ssh")?;
        let (from, to) = child.stdout.take().zip(child.stdin.take()).expect("two pipes");
        Ok(Box::new(tokio::io::join(from, to)))
    }

    fn hold(&self) {
        self.is_held.store(true, Ordering::Relaxed);
    }

    fn is_closed(&self) -> bool {
        match &*self.connection() {
            Connection::Lasting(master) => !master.socket().exists(),
            Connection::Passing(master) => master.upgrade().is_some_and(|it| !it.socket().exists()),
            Connection::Lost => true,
        }
    }
}
