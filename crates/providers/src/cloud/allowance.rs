//! What an account may not have, and the nearest thing that it may.

use std::collections::BTreeMap;

use hullwright_model::cloud::{Blueprint, Placement};
use hullwright_model::{Error, Result};
use itertools::Itertools;

const MOST_SUGGESTED: usize = 3;

pub struct Quota<'a> {
    /// As the cloud's console shows it.
    pub name: &'a str,
    pub region: &'a str,
    pub limit: u64,
    /// Without the machines that are to be replaced, as each gives its own back first.
    pub used: u64,
    /// Where it is raised.
    pub page: &'a str,
}

impl Quota<'_> {
    /// Each new machine that counts against it comes with its vCPUs.
    pub fn admit_machines(&self, blueprint: &Blueprint, new: &[(&Placement, u64)]) -> Result<()> {
        let needed = new.iter().map(|(_, cpus)| cpus).sum();
        let cure = match self.lower_counts(blueprint, new, needed) {
            Some(counts) => format!("lower {counts}"),
            None => "choose a machine.type with fewer vCPUs".into(),
        };
        self.admit(needed, "vCPUs", &cure)
    }

    pub fn admit(&self, needed: u64, unit: &str, cure: &str) -> Result<()> {
        let (Self { name, region, limit, page, .. }, left) = (self, self.left());
        if needed <= left {
            return Ok(());
        }
        Err(Error::failed(format!(
            "the new machines need {needed} {unit}, and the quota \"{name}\" in {region} has {left} of {limit} left"
        ))
        .hint(format!("{cure}, or raise the quota to {} {page}", self.used + needed)))
    }

    fn left(&self) -> u64 {
        self.limit.saturating_sub(self.used)
    }

    /// The counts with which the rest fit, if doing without some of the new workers is enough.
    fn lower_counts(
        &self,
        blueprint: &Blueprint,
        new: &[(&Placement, u64)],
        mut needed: u64,
    ) -> Option<String> {
        let workers = new.iter().filter(|(it, _)| !it.is_control_plane());
        let (mut workers, mut dropped) =
            (workers.sorted_by_key(|(it, _)| it.turn), BTreeMap::new());
        while needed > self.left() {
            let (last, cpus) = workers.next_back()?;
            *dropped.entry(last.node.pool.as_str()).or_insert(0) += 1;
            needed -= cpus;
        }
        let count = |(pool, fewer)| {
            let count = blueprint.cluster.pool(pool)?.count.saturating_sub(fewer);
            Some(format!("the count of pool {pool} to {count}"))
        };
        Some(dropped.into_iter().map(count).collect::<Option<Vec<_>>>()?.join(" and "))
    }
}

pub struct Size<'a> {
    pub name: &'a str,
    pub cpus: u32,
    pub memory_mib: u32,
}

impl Size<'_> {
    /// A hint that names those `open` which the node fits: no smaller ones first, and the nearest.
    pub fn instead<'a>(
        &self,
        open: impl Iterator<Item = Size<'a>>,
        blueprint: &Blueprint,
        placement: &Placement,
    ) -> Option<String> {
        let fit = open.filter(|it| blueprint.check_size(placement, it.cpus, it.memory_mib).is_ok());
        let nearest = fit.sorted_by_key(|it| {
            let is_smaller = it.cpus < self.cpus || it.memory_mib < self.memory_mib;
            (
                is_smaller,
                it.cpus.abs_diff(self.cpus),
                it.memory_mib.abs_diff(self.memory_mib),
                it.name,
            )
        });
        let names = nearest.take(MOST_SUGGESTED).map(|it| it.name).join(" or ");
        (!names.is_empty()).then(|| format!("set machine.type to {names}"))
    }
}
