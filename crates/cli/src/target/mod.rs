//! Which cluster the command line means.

pub mod applied;
pub mod clouds;
pub mod hosts;
mod hosts_from;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use applied::Applied;
use hullwright_config::{ClusterFile, DEFAULT_NAME, SIZE_LIMIT, templates};
use hullwright_engine::{Deadline, Folder, ObserveMode, Session, conceal};
use hullwright_model::{Context, DistributionName, Error, Result};
use hullwright_planner::operations;
use hullwright_providers::cloud::CloudTarget;
use hullwright_providers::ssh::Ssh;
use hullwright_providers::{Provider, local};
use hullwright_software::Cache;

use crate::args::{Common, DEFAULT_FILE, ProviderName};
use crate::folders;
use crate::terminal::Terminal;

pub struct Target {
    pub session: Session,
    file: Option<ClusterFile>,
    /// `file` and its folder; with no file, the one that was last applied from this state folder.
    applied: Option<Applied>,
}

impl Target {
    pub fn choose(common: &Common, terminal: &Arc<Terminal>) -> Result<Self> {
        if common.file.is_some() && !common.hosts.is_empty() {
            let hint = "give only one of -f and --host";
            return Err(Error::usage("that names two clusters").hint(hint));
        }
        let is_named = common.name.is_some() || !common.hosts.is_empty();
        let beside = Some(Path::new(DEFAULT_FILE))
            .filter(|path| !is_named && path.symlink_metadata().is_ok());
        let file = common.file.as_deref().or(beside).map(read_with_hosts).transpose()?;
        let given = common.name.as_deref();
        given.map(hullwright_config::check_cluster_name).transpose()?;
        let cloud = on_cloud(file.as_ref(), common)?;
        let hosts = if cloud.is_none() { own_hosts(file.as_ref(), common)? } else { None };
        let found = file.as_ref().map(ClusterFile::name).or(hosts.as_ref().map(Ssh::name));
        if let Some((found, name)) = found.zip(given).filter(|(found, name)| found != name) {
            let (source, flag) = if file.is_some() { ("file", "-f") } else { ("host", "--host") };
            let why =
                format!("--name says {name:?}, but the {source} is for the cluster called {found}");
            return Err(Error::usage(why).hint(format!("give only one of {flag} and --name")));
        }
        let name = &found.or(given).unwrap_or(DEFAULT_NAME).to_owned();
        let mut session = match (hosts, cloud) {
            (_, Some(cloud)) => session_at(name, clouds::open(cloud)?, terminal)?,
            (Some(hosts), _) => session_at(name, Arc::new(hosts), terminal)?,
            _ => session(name, terminal)?,
        };
        let applied = match &file {
            Some(file) => Some(Applied::new(hosts::folder_of_file(common)?, file.text())),
            None => Applied::read(name),
        };
        let folder = folder_of(applied.as_ref(), file.as_ref().map(ClusterFile::text));
        if let Some(Ok(cluster)) = file.as_ref().map(|file| file.resolve("", None)) {
            conceal(&cluster, &folder);
        }
        let observer = &mut session.observer;
        observer.folder = folder;
        observer.id = file.as_ref().and_then(ClusterFile::id).map(Into::into);
        observer.distribution =
            file.as_ref().map_or(observer.distribution, ClusterFile::distribution);
        observer.tasks.deadline = Deadline::after(common.timeout);
        terminal.log_to(folders::state_of(name)?.join("logs"));
        Ok(Self { session, file, applied })
    }

    /// What to remember once the file that was given has been applied.
    pub fn given(&self) -> Option<Applied> {
        self.file.as_ref().and(self.applied.clone())
    }

    /// For a command that goes by the file last applied, and reads its paths.
    pub async fn with_last_applied(self) -> Result<Session> {
        let Self { mut session, file: None, applied: Some(applied) } = self else {
            return Ok(self.session);
        };
        let record = session.observe(ObserveMode::ProviderOnly).await?.record()?;
        session.observer.folder = applied.folder_of(record.as_ref().map(|it| it.file.as_str()));
        Ok(session)
    }

    /// A source of hosts that cannot be read may mean that this is the wrong folder or file.
    pub fn changeable(self) -> Result<Self> {
        let Some(file) = &self.file else { return Ok(self) };
        let name = file.name();
        require_hosts(
            file,
            &format!(
                "`--name {name}` in place of the file goes by the file and hosts last applied"
            ),
        )?;
        Ok(self)
    }

    /// The file protects a cluster even before it has been applied.
    pub fn deletable(self, reset_adopted: bool) -> Result<Session> {
        if let Some(file) = self.file {
            let cluster = file.resolve("", None)?;
            operations::check_unprotected(&cluster)?;
            match reset_adopted {
                true => operations::check_resettable(&cluster)?,
                false => operations::check_not_adopted(&cluster)?,
            }
        }
        Ok(self.session)
    }

    /// With no file, a cluster that exists keeps the one last applied, and a new one has the defaults.
    pub async fn with_file(self, terminal: &Terminal) -> Result<(Session, ClusterFile)> {
        let defaults = |name: &str| {
            terminal.say(&format!("No cluster file: using a local cluster called {name}, with one control plane and two workers."));
            Ok(templates::minimal(name) + "storage: {}\n")
        };
        self.session.observer.probe_at_login();
        self.with_file_or(terminal, defaults).await
    }

    /// `for_new` gives the text for a cluster of this name that has no file and does not exist.
    pub async fn with_file_or(
        self,
        terminal: &Terminal,
        for_new: impl FnOnce(&str) -> Result<String>,
    ) -> Result<(Session, ClusterFile)> {
        let Self { mut session, file, applied } = self;
        if let Some(file) = file {
            file.notes().iter().for_each(|note| terminal.say(&format!("note: {note}")));
            return Ok((session, file));
        }
        let name = session.name();
        let observed = session.observe(ObserveMode::ProviderOnly).await?;
        let text = match observed.record()? {
            Some(_) => {
                let record = observed.require_whole_record()?;
                terminal.say(&format!("No cluster file: using the one last applied to {name}."));
                record.file
            }
            None if session.cloud().is_some() => {
                return Err(Error::usage(format!(
                    "there is no cluster called {name} there, and no file to make one from"
                ))
                .hint("`hullwright init` with the same --provider writes one"));
            }
            None => for_new(name)?,
        };
        let file = ClusterFile::parse("the file last applied", text.as_bytes())?;
        session.observer.folder = folder_of(applied.as_ref(), Some(file.text()));
        Ok((session, file))
    }
}

fn require_hosts(file: &ClusterFile, or_else: &str) -> Result<()> {
    file.require_hosts().map_err(|error| {
        let hint = format!("{}. {or_else}", error.hint.as_deref().unwrap_or_default());
        error.hint(hint)
    })
}

fn folder_of(applied: Option<&Applied>, text: Option<&str>) -> Folder {
    applied.map(|applied| applied.folder_of(text)).unwrap_or_default()
}

fn on_cloud(file: Option<&ClusterFile>, common: &Common) -> Result<Option<CloudTarget>> {
    if !common.hosts.is_empty() {
        return clouds::unless_flags(common);
    }
    let wanted = file.map(|file| file.resolve(file.id().unwrap_or_default(), None)).transpose()?;
    let name = file.map(ClusterFile::name).or(common.name.as_deref()).unwrap_or(DEFAULT_NAME);
    let cloud = clouds::choose(name, wanted, common)?;
    match &cloud {
        Some(cloud) if file.is_none() && common.provider.is_none() && is_local(name) => {
            Err(two_clusters(name, cloud.provider.name()))
        }
        _ => Ok(cloud),
    }
}

fn is_local(name: &str) -> bool {
    local::cluster_names().is_ok_and(|all| all.iter().any(|it| it == name))
}

fn two_clusters(name: &str, other: &str) -> Error {
    Error::usage(format!("two clusters are called {name}"))
        .hint(format!("add `--provider local` or `--provider {other}`"))
}

/// None if the cluster that is meant is a local one.
fn own_hosts(file: Option<&ClusterFile>, common: &Common) -> Result<Option<Ssh>> {
    if let Some(file) = file {
        let cluster = file.resolve(file.id().unwrap_or_default(), None)?;
        // With no control plane to ask, only the state folder can tell where the record is.
        if cluster.control_plane_count() == 0 && !hosts::is_remembered(&cluster)? {
            let or_else = "If the cluster exists, `hullwright status --host USER@ADDRESS` of a control plane finds its hosts";
            require_hosts(file, or_else)?;
        }
        return cluster.borrows_machines().then(|| hosts::of_file(cluster, common)).transpose();
    }
    if !common.hosts.is_empty() {
        return hosts::of_host(common).map(Some);
    }
    let name = common.name.as_deref().unwrap_or(DEFAULT_NAME);
    if common.provider == Some(ProviderName::Local) {
        return Ok(None);
    }
    let remembered = hosts::of_name(name, hosts::route(common)?)?;

    match (common.provider, &remembered) {
        (Some(_), None) => {
            Err(Error::usage(format!("no cluster called {name} on your own hosts is known here"))
                .hint("give its file with -f, or one of its control planes with --host"))
        }
        (None, Some(_)) if is_local(name) => Err(two_clusters(name, "ssh")),
        _ => Ok(remembered),
    }
}

/// With a local cluster.
pub fn session(name: &str, terminal: &Arc<Terminal>) -> Result<Session> {
    hullwright_config::check_cluster_name(name)?;
    let program = std::env::current_exe().context("cannot find this program's own file")?;
    let (cache, user) =
        (Cache::new(folders::cache()?), folders::sudo_user().map(|it| it.uid.as_raw()));
    session_at(name, local::open(name, cache, program, user)?, terminal)
}

pub fn session_at(
    name: &str,
    provider: Arc<dyn Provider>,
    terminal: &Arc<Terminal>,
) -> Result<Session> {
    let (distribution, cache) = (DistributionName::Kubeadm, Cache::new(folders::cache()?));
    let mut session = Session::new(name, provider, distribution, cache, terminal.clone());
    session.backup_folder = || {
        let folder = folders::state()?.join("backups");
        folders::create(&folder).map(|()| folder)
    };
    Ok(session)
}

fn read_with_hosts(path: &Path) -> Result<ClusterFile> {
    let absolute = std::path::absolute(path).context(format!("cannot find {}", path.display()))?;
    hosts_from::read(read(path)?, absolute.parent().unwrap_or(&absolute))
}

pub fn read(path: &Path) -> Result<ClusterFile> {
    let mut bytes = Vec::new();
    // One byte past the limit is enough to refuse it.
    let limit = SIZE_LIMIT as u64 + 1;
    let read = match path.to_str() {
        Some("-") => std::io::stdin().take(limit).read_to_end(&mut bytes),
        _ => File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)),
    };
    read.map_err(|error| {
        Error::usage(format!("cannot read {}: {error}", path.display()))
            .hint("check the path, or write a file with `hullwright init`")
    })?;
    ClusterFile::parse(&path.display().to_string(), &bytes)
}
