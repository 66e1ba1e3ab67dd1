//! The node image and the Kubernetes bundle, assembled from packages and cached.
//!
//! Every call blocks. Reading the cache works anywhere; assembling needs Linux and root.

mod bundle;
mod cache;
mod checksum;
mod conda;
mod debian;
mod helm;
mod node;
pub mod process;

pub use bundle::Bundle;
pub use cache::Cache;
pub use node::{NodeImage, Preload};

/// Told what a slow call is doing, in a few words.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);
