//! Reads a cluster file into a [`Cluster`], or says which line is wrong.

use hullwright_model::names::CLUSTER_NAME_LIMIT;
use hullwright_model::{Cluster, DistributionName, HostSpec, HostsFrom, Result};

use crate::distributions;
use crate::hosts_from::Unread;
use crate::problem::{Checked, DEPTH_LIMIT, Problem, VALUE_LIMIT};
use crate::sections::local::Reach;
use crate::sections::*;
use crate::syntax::{self, API_VERSION, KIND};

pub const SIZE_LIMIT: usize = 1024 * 1024;

/// A file that has passed every check that needs no cluster.
#[derive(Debug)]
pub struct ClusterFile {
    path: String,
    text: String,
    document: syntax::Document,
    readings: hosts_from::Readings,
}

impl ClusterFile {
    /// `path` is only for messages.
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        let refuse = |title, hint| Err(Problem::new(title, hint).into_error(path, ""));
        if bytes.len() > SIZE_LIMIT {
            let hint = "a cluster file is a few dozen lines; check that this is the right file";
            return refuse("the file is over the limit of 1 MiB", hint);
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed {
            return refuse("the file is not UTF-8 text", "save it as UTF-8");
        }
        let document = read(&text).map_err(|problem| {
            Problem::of_pasting(&text).unwrap_or(problem).into_error(path, &text)
        })?;
        let (readings, text) = (Default::default(), text.into_owned());
        let file = Self { path: path.into(), text, document, readings };
        file.check_alone().map_err(|problem| problem.into_error(path, &file.text))?;
        Ok(file)
    }

    pub fn name(&self) -> &str {
        &self.document.name.value
    }

    pub fn id(&self) -> Option<&str> {
        self.document.id.as_ref().map(|id| id.value.as_str())
    }

    /// That of a new cluster. One that exists keeps its own.
    pub fn distribution(&self) -> DistributionName {
        self.distribution_of(None).expect("it was checked when the file was read")
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// What is accepted, but worth a word.
    pub fn notes(&self) -> Vec<String> {
        let unread = self.readings.iter().filter_map(hosts_from::note);
        let version = self.document.version.iter().filter_map(version::note);
        version.chain(unread).chain(firewall::note(&self.document)).collect()
    }

    /// Has `read` give the hosts of each pool that has `hostsFrom`, by the pool's name.
    pub fn with_hosts(
        mut self,
        mut read: impl FnMut(&str, &HostsFrom) -> Result<Vec<HostSpec>, Unread>,
    ) -> Result<Self> {
        for pool in self.resolve("", None)?.pools {
            if let Some(source) = &pool.hosts_from {
                self.readings.insert(pool.name.clone(), read(&pool.name, source));
            }
        }
        self.resolve("", None).map(|_| self)
    }

    /// Fails unless each `hostsFrom` has been read, as it must be before a cluster is changed.
    pub fn require_hosts(&self) -> Result<()> {
        let mut pools = self.document.pools().iter();
        let required = pools.try_for_each(|pool| hosts_from::require(pool, &self.readings));
        required.map_err(|problem| problem.into_error(&self.path, &self.text))
    }

    /// Fills in the defaults. Those of a cluster that exists come from `recorded`, so that they
    /// never change unasked.
    pub fn resolve(&self, id: &str, recorded: Option<&Cluster>) -> Result<Cluster> {
        let cluster = self.cluster(id, recorded, Reach::default());
        cluster.map_err(|problem| problem.into_error(&self.path, &self.text))
    }

    /// As [`ClusterFile::resolve`] for a new cluster, which that takes to reach nothing.
    pub fn resolve_new(&self, id: &str, reach: Reach) -> Result<Cluster> {
        self.cluster(id, None, reach).map_err(|problem| problem.into_error(&self.path, &self.text))
    }

    fn check_alone(&self) -> Checked<()> {
        let document = &self.document;
        document.api_version.choice::<String>("apiVersion", &[API_VERSION])?;
        document.kind.choice::<String>("kind", &[KIND])?;
        names::name(&document.name, "a cluster's name", CLUSTER_NAME_LIMIT)?;
        optional(&document.id, names::id)?;
        self.cluster("", None, Reach::default()).map(drop)
    }

    fn distribution_of(&self, recorded: Option<&Cluster>) -> Checked<DistributionName> {
        let recorded = recorded.map(|cluster| cluster.distribution);
        let Some(given) = &self.document.distribution else {
            return Ok(recorded.unwrap_or(DistributionName::Kubeadm));
        };
        let wanted = given.choice("distribution", &DistributionName::NAMES)?;
        match recorded.filter(|recorded| *recorded != wanted) {
            Some(recorded) => Err(cannot_change("the distribution", recorded.as_str(), given)),
            None => Ok(wanted),
        }
    }

    fn cluster(&self, id: &str, old: Option<&Cluster>, reach: Reach) -> Checked<Cluster> {
        let document = &self.document;
        let provider =
            provider::resolve(document.provider.as_ref(), old.map(|it| &it.provider), reach)?;
        let distribution = self.distribution_of(old)?;
        let validator = distributions::of(distribution);
        validator.check(document, &provider)?;
        hosts::check(document, &provider)?;
        let old_source = old.map(|it| &it.software.source);
        let software = software::resolve(document, &provider, old_source, reach)?;
        let defaults = validator.network(&provider, &software.source);
        let network = network::resolve(&document.network, &defaults, old.map(|it| &it.network))?;
        let mut cluster = Cluster {
            name: self.name().into(),
            id: id.into(),
            adopted: adopted::resolve(document, old)?,
            api: api::resolve(&document.api, &provider, &network)?,
            releases: releases::resolve(document.releases.as_deref().unwrap_or_default())?,
            storage: optional(&document.storage, |given| {
                storage::resolve(&given.value, &software.source, old.and_then(|it| it.storage))
            })?,
            access: hosts::access(&document.access)?,
            protect: document.protect.unwrap_or(false),
            cloud_integration: document.cloud_integration.is_some(),
            distribution,
            provider,
            network,
            software,
            // These depend on the fields above.
            version: String::new(),
            pools: Vec::new(),
            in_tree_azure: None,
            addons: Vec::new(),
            safeguards: Default::default(),
            security: Default::default(),
            backups: None,
            secrets: Default::default(),
        };
        local::fit_image_cache(document, &mut cluster)?;
        cluster.version = validator.version(document, &cluster, old)?;
        let old_pools = old.map_or(&[][..], |it| &it.pools);
        cluster.pools =
            pools::resolve(document.pools.as_ref(), &cluster, &self.readings, old_pools)?;
        validator.integrate(document, &mut cluster)?;
        firewall::resolve(document, &mut cluster)?;
        kube_proxy::resolve(&document.network, &mut cluster, old)?;
        if cluster.provider.is_cloud() {
            cluster.network.machine_cidr =
                network::cloud_range(&document.network.machine_cidr, &cluster, old)?;
            network::check_on_cloud(document, &cluster)?;
        }
        optional(&document.cloud_integration, |it| cloud_integration::check_cluster(it, &cluster))?;
        validator.complete(document, &mut cluster)?;
        cluster.safeguards = safeguards::resolve(document, &cluster, old)?;
        cluster.security = security::resolve(document, &cluster, old)?;
        cluster.backups = backups::resolve(document, &cluster)?;
        own_releases::add(document, &mut cluster)?;
        Ok(cluster)
    }
}

pub fn schema() -> serde_json::Value {
    schemars::schema_for!(syntax::Document).to_value()
}

fn read(text: &str) -> Checked<syntax::Document> {
    let mut options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! { max_depth: DEPTH_LIMIT, max_nodes: VALUE_LIMIT },
    };
    options.alias_limits.max_total_replayed_events = VALUE_LIMIT;
    // This passes over empty documents, such as the one after a final `---`.
    let mut documents =
        serde_saphyr::from_multiple_with_options::<syntax::Document>(text, options)?.into_iter();
    match (documents.next(), documents.next()) {
        (Some(only), None) => Ok(only),
        (None, _) => {
            Err(Problem::new("the file is empty", "`hullwright init` writes one to start from"))
        }
        (_, Some(second)) => {
            second.name.fail("the file holds a second cluster", "keep one cluster in a file")
        }
    }
}
