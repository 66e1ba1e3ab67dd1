//! Which cluster the command line means.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use hullwright_core::cluster::DistributionName;
use hullwright_core::cluster_file::{self, ClusterFile, DEFAULT_NAME, SIZE_LIMIT, template};
use hullwright_core::{Context, Error, Result};
use hullwright_engine::{Patience, Session};
use hullwright_providers::Provider;
use hullwright_providers::local::Local;
use hullwright_software::Cache;

use crate::args::Common;
use crate::folders;
use crate::terminal::Terminal;

pub const DEFAULT_FILE: &str = "cluster.yaml";

pub struct Target {
    pub session: Session,
    file: Option<ClusterFile>,
}

impl Target {
    pub fn choose(common: &Common, terminal: &Arc<Terminal>) -> Result<Self> {
        let beside = Some(Path::new(DEFAULT_FILE))
            .filter(|path| common.name.is_none() && path.symlink_metadata().is_ok());
        let file = common.file.as_deref().or(beside).map(read).transpose()?;
        let name = match (&file, common.name.as_deref()) {
            (Some(file), Some(name)) if file.name() != name => {
                let message = format!(
                    "--name says {name:?}, but the file is for the cluster called {}",
                    file.name()
                );
                return Err(Error::usage(message).hint("give only one of -f and --name"));
            }
            (Some(file), _) => file.name(),
            (None, name) => name.unwrap_or(DEFAULT_NAME),
        };
        let session = session(name, terminal)?
            .expecting_id(file.as_ref().and_then(ClusterFile::id))
            .in_folder(common.file.as_deref().and_then(Path::parent))
            .with_timeout(common.timeout);
        terminal.log_to(folders::state_of(name)?.join("logs"));
        Ok(Self { session, file })
    }

    /// With no file, a cluster that exists keeps the one last applied, and a new one has the defaults.
    pub async fn with_file(self, terminal: &Terminal) -> Result<(Session, ClusterFile)> {
        let Self { session, file } = self;
        if let Some(file) = file {
            return Ok((session, file));
        }
        let name = session.name();
        let text = match session.observe(Patience::ProviderOnly).await?.record()? {
            Some(record) => {
                terminal.say(&format!("No cluster file: using the one last applied to {name}."));
                record.file
            }
            None => {
                terminal.say(&format!("No cluster file: using a local cluster called {name}, with one control plane and two workers."));
                template::minimal(name)
            }
        };
        let file = ClusterFile::parse("the file last applied", text.as_bytes())?;
        Ok((session, file))
    }
}

pub fn session(name: &str, terminal: &Arc<Terminal>) -> Result<Session> {
    cluster_file::check_cluster_name(name)?;
    let cache = folders::cache()?;
    let program = std::env::current_exe().context("cannot find this program's own file")?;
    let provider: Arc<dyn Provider> =
        Arc::new(Local::new(name, Cache::new(cache.clone()), program)?);
    Ok(Session::new(
        name,
        provider,
        DistributionName::Kubeadm.driver(),
        Cache::new(cache),
        terminal.clone(),
    ))
}

fn read(path: &Path) -> Result<ClusterFile> {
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
