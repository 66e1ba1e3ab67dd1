//! Starts the `ssh` that holds a login open.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hullwright_model::{HostKey, shell};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, BufReader};
use tokio::process::Child;
use tokio::sync::{Mutex, Semaphore};

use super::permits::{self, LoginPermit};
use super::shell::{Shell, State};
use super::transcript::{LoginError, Transcript};
use super::{Destination, OpenSsh, as_root, program, read_past, spawn};
use crate::frame::{Failure, Request};

const CONNECTED: &str = "hullwright-connected";
/// Stands for the key that let us in, which ssh names only after the first script is sent.
const OWN_KEY: &str = "hullwright-own-key";
const PINNED: &str = "hullwright-pinned";
/// sshd allows ten on one connection, and the login itself holds one.
const SESSIONS_AT_ONCE: usize = 8;
/// For a host that takes the connection and then stalls.
const LOGIN_DEADLINE: Duration = Duration::from_secs(60);

/// Both remove the login's folder, which we cannot do if we are killed.
const WITH_SHELL: &str =
    r#"trap : INT HUP TERM; ssh "$@"; exec >&- 2>&-; while read -r _; do :; done; rm -rf "$0""#;
const WITHOUT_SHELL: &str =
    r#"ssh "$@" & trap '' INT HUP TERM; exec >&- 2>&-; read -r _; kill $!; rm -rf "$0""#;

/// On the host: serves requests, and then keeps the login open until its input closes.
const HOLD: &str = r#""$@" 2>&1; echo "$0:left"; while read -r word mark _; do [ "$word" = "$0:next" ] && echo "$mark:left"; done"#;

#[derive(Clone, Default)]
pub struct LoginOptions<'a> {
    pub gateway: Option<Arc<OpenSsh>>,
    pub trust: HostKeyPolicy,
    pub purpose: Purpose<'a>,
    /// Whether ssh may ask for a password or a passphrase.
    pub may_ask: bool,
    /// In place of the user's agent.
    pub agent: Option<PathBuf>,
}

/// Which host keys are good.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum HostKeyPolicy {
    /// The one in the user's `known_hosts`, where a new one is added.
    #[default]
    UsersOwn,
    /// The one in the user's `known_hosts` if there is one, and otherwise any. Nothing is added.
    FirstUse,
    Only(Vec<HostKey>),
    /// For the caller to judge, before it sends anything secret.
    Any,
}

#[derive(Clone, Copy, Default)]
pub enum Purpose<'a> {
    #[default]
    Commands,
    /// Commands, and this script of ours as root at once, in a shell that is kept for later ones.
    Script(&'a str),
    /// Only a way to other hosts, for which no shell is needed.
    Gateway,
}

/// The `ssh` that holds a login open.
pub(super) struct Master {
    folder: TempDir,
    _process: Child,
    pub shell: Mutex<Shell>,
    pub permits: Vec<LoginPermit>,
    pub sessions: Semaphore,
    pub host_key: Option<HostKey>,
    /// The fingerprint of the key that let us in.
    pub own_key: Option<String>,
}

impl Master {
    /// Waits for a passing permit, unless it `is_held`. Also gives what its script printed.
    pub async fn start(
        destination: &Destination,
        options: &LoginOptions<'_>,
        is_held: bool,
    ) -> Result<(Self, String), LoginError> {
        let gateway = match &options.gateway {
            Some(it) => Some(it.held_master().await.map_err(|it| LoginError::Other(it.message))?),
            None => None,
        };
        let permit = if is_held { None } else { Some(permits::passing().await) };
        let limit = if options.may_ask { Duration::MAX } else { LOGIN_DEADLINE };
        let login = Self::log_in(destination, options, gateway.as_deref());
        let late = format!("the login did not finish in {} s", LOGIN_DEADLINE.as_secs());
        let (mut login, printed) =
            tokio::time::timeout(limit, login).await.unwrap_or(Err(LoginError::Other(late)))?;
        // ssh itself can check only a whole key. Nothing secret has been sent yet.
        match (&options.trust, &login.host_key) {
            (HostKeyPolicy::Only(pins), key)
                if !key.iter().any(|it| pins.iter().any(|pin| pin.is(it))) =>
            {
                Err(LoginError::HostKey { offered: key.as_ref().map(HostKey::fingerprint) })
            }
            _ => {
                login.permits.extend(permit);
                Ok((login, printed))
            }
        }
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("socket")
    }

    pub fn log(&self) -> PathBuf {
        self.folder.path().join("log")
    }

    async fn log_in(
        destination: &Destination,
        options: &LoginOptions<'_>,
        gateway: Option<&Self>,
    ) -> Result<(Self, String), LoginError> {
        let ours = |error: &dyn std::fmt::Display| LoginError::Other(error.to_string());
        // A socket's path is short, and macOS's temporary folder is long.
        let folder = tempfile::Builder::new().prefix("hullwright-ssh").tempdir_in("/tmp");
        let folder = folder.map_err(|error| ours(&error))?;
        let log = folder.path().join("log");

        let is_gateway = matches!(options.purpose, Purpose::Gateway);
        let mut ssh = program("sh");
        ssh.args(["-c", if is_gateway { WITHOUT_SHELL } else { WITH_SHELL }]).arg(folder.path());
        ssh.args(["-a", "-x", "-TMS"]).arg(folder.path().join("socket")).arg("-E").arg(&log);
        let settings = ssh_settings(options, destination, gateway, folder.path());
        for option in settings.map_err(|error| ours(&error))? {
            ssh.args(["-o", &option]);
        }
        if is_gateway {
            let announce = format!("LocalCommand=echo {CONNECTED}");
            ssh.args(["-N", "-o", "PermitLocalCommand=yes", "-o", &announce]);
        }
        let request = match options.purpose {
            Purpose::Gateway => None,
            Purpose::Commands => Some(Request::new(":", None)),
            Purpose::Script(script) => Some(Request::new(script, None)),
        };
        let request = request.transpose().map_err(|error| ours(&error))?;
        let line = request.as_ref().map(|request| {
            let serve = match options.purpose {
                Purpose::Script(_) => as_root(&request.lasting_command(), Some(OWN_KEY), None),
                _ => request.command(),
            };
            format!("{} {serve}", shell::command(["sh", "-c", HOLD, &request.mark]))
        });
        ssh.args(destination.arguments()).args(line);
        let mut master = spawn(&mut ssh).map_err(|error| ours(&error))?;

        let (stdin, stdout) = master.stdin.take().zip(master.stdout.take()).expect("two pipes");
        let state = match (&request, options.purpose) {
            (Some(request), Purpose::Script(_)) => State::Idle(request.mark.clone()),
            _ => State::Absent,
        };
        let mut shell = Shell { stdin, stdout: BufReader::new(stdout), state };
        let greeting = greet(&mut shell, request).await;
        let mut transcript = Transcript(std::fs::read_to_string(&log).unwrap_or_default());
        let Some(printed) = greeting? else {
            let mut stderr = master.stderr.take().expect("a pipe");
            let _ = stderr.read_to_string(&mut transcript.0).await;
            return Err(transcript.error());
        };
        let master = Self {
            host_key: transcript.host_key(&folder.path().join("known_hosts")),
            own_key: transcript.own_key(),
            folder,
            _process: master,
            shell: shell.into(),
            permits: Vec::new(),
            sessions: Semaphore::new(SESSIONS_AT_ONCE),
        };
        let printed = printed.replace(OWN_KEY, master.own_key.as_deref().unwrap_or_default());
        Ok((master, printed))
    }
}

impl Drop for Master {
    /// A shell that is still at work would not notice the end of its input.
    fn drop(&mut self) {
        if matches!(self.shell.get_mut().state, State::Busy) {
            let _ = self.shared().args(["-O", "exit", "host"]).as_std_mut().output();
        }
    }
}

/// What the login's first script printed. None if ssh has ended, and its own words say why.
async fn greet(shell: &mut Shell, request: Option<Request>) -> Result<Option<String>, LoginError> {
    let (Shell { stdin, stdout, .. }, mut printed) = (shell, Vec::new());
    let Some(request) = request else { return Ok(read_past(stdout, CONNECTED).await) };
    match request.exchange(stdin, stdout, &mut printed, std::future::pending()).await {
        Ok(output) => match output.printed() {
            Ok(_) => Ok(Some(String::from_utf8_lossy(&printed).into_owned())),
            Err(error) => Err(LoginError::Other(format!("its first script failed: {error}"))),
        },
        Err(Failure::Cut(_)) => Ok(None),
        Err(Failure::Left(said)) => Err(LoginError::NotRoot(said)),
        Err(Failure::Other(error)) => Err(LoginError::Other(error.message)),
    }
}

fn ssh_settings(
    options: &LoginOptions<'_>,
    to: &Destination,
    gateway: Option<&Master>,
    folder: &Path,
) -> std::io::Result<Vec<String>> {
    let mut settings = [
        "ControlPersist=no",
        "ConnectTimeout=10",
        "ServerAliveInterval=5",
        // Only at this level does it name the keys that were used.
        "LogLevel=DEBUG1",
        // What the user has set up for their own sessions would get in the way of ours.
        "ClearAllForwardings=yes",
        "RemoteCommand=none",
    ]
    .map(String::from)
    .to_vec();
    settings.extend((!options.may_ask).then(|| "BatchMode=yes".into()));
    settings.extend(options.agent.iter().map(|agent| format!("IdentityAgent={}", agent.display())));
    // Or an agent's other keys could use up the tries that the server allows.
    if options.trust != HostKeyPolicy::UsersOwn
        && to.identity_file.as_deref().is_some_and(Path::exists)
    {
        settings.push("IdentitiesOnly=yes".into());
    }
    if let Some(gateway) = gateway {
        let socket = shell::quote(&gateway.socket().to_string_lossy());
        settings.push(format!(
            "ProxyCommand=ssh -F /dev/null -S {socket} -W '[%h]:%p' -o ProxyCommand=false gateway"
        ));
    }

    let ours = folder.join("known_hosts");
    let mut checking = "accept-new";
    match &options.trust {
        HostKeyPolicy::UsersOwn => {}
        HostKeyPolicy::FirstUse => settings.extend([
            format!("UserKnownHostsFile={} ~/.ssh/known_hosts", ours.display()),
            "UpdateHostKeys=no".into(),
        ]),
        HostKeyPolicy::Only(_) | HostKeyPolicy::Any => {
            let line = |pin: &HostKey| Some(format!("{PINNED} {}\n", pin.whole()?));
            if let HostKeyPolicy::Only(pins) = &options.trust
                && let Some(lines) = pins.iter().map(line).collect::<Option<String>>()
            {
                std::fs::write(&ours, lines)?;
                checking = "yes";
            }
            settings.extend([
                format!("UserKnownHostsFile={}", ours.display()),
                format!("HostKeyAlias={PINNED}"),
                "GlobalKnownHostsFile=/dev/null".into(),
                "CheckHostIP=no".into(),
                "VerifyHostKeyDNS=no".into(),
                "UpdateHostKeys=no".into(),
            ]);
        }
    }
    settings.push(format!("StrictHostKeyChecking={checking}"));
    Ok(settings)
}
