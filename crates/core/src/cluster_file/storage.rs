//! The `storage` section.

use schemars::JsonSchema;
use serde::Deserialize;

use super::problem::{Checked, Problem, quoted};
use super::syntax::Text;
use crate::cluster::Storage;

const DEFAULT_PER_NODE: u32 = 8;
const MOST_PER_NODE: u32 = 110;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Storage")]
pub struct Written {
    /// How many local volumes each node has, bound or free. The default is 8.
    #[schemars(with = "Option<u32>", range(min = 1, max = MOST_PER_NODE))]
    volumes_per_node: Option<Text>,
}

pub fn resolve(given: &Written) -> Checked<Storage> {
    let per_node = given.volumes_per_node.as_ref().map_or(Ok(DEFAULT_PER_NODE), |given| {
        let count = given.value.trim().parse().ok();
        count.filter(|count| (1..=MOST_PER_NODE).contains(count)).ok_or_else(|| {
            let title = format!("{} cannot be volumesPerNode", quoted(&given.value));
            Problem::new(title, format!("write a whole number from 1 to {MOST_PER_NODE}"))
                .at(given, "")
        })
    })?;
    Ok(Storage::LocalVolumes { per_node })
}
