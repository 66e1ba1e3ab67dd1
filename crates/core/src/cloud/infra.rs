//! How a cloud's resources differ from what a cluster needs, and what they cost.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::plan::Change;

#[derive(Debug, Clone, Default)]
pub struct InfraPlan {
    /// What is to be created or updated, beside the new machines.
    pub changes: Vec<Change>,
    /// What is of no more use once the machines that leave are gone.
    pub surplus: Vec<Change>,
    /// By node, how its machine differs from its pool's.
    pub outdated: BTreeMap<String, String>,
}

/// Like things that the cloud charges for by the hour.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Bill {
    pub what: String,
    pub count: usize,
}

impl Bill {
    pub fn count(items: impl IntoIterator<Item = String>) -> Vec<Self> {
        let mut counts = BTreeMap::new();
        items.into_iter().for_each(|what| *counts.entry(what).or_default() += 1);
        counts.into_iter().map(|(what, count)| Self { what, count }).collect()
    }

    pub fn listed(bills: &[Self]) -> String {
        let items: Vec<_> = bills.iter().map(|it| format!("{} × {}", it.count, it.what)).collect();
        items.join(", ")
    }
}
