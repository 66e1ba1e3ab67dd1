//! The node image and the Kubernetes bundle, assembled from packages and cached; and the archive
//! of `hullwright bundle`, made from upstream's files.
//!
//! Every call blocks. Reading the cache works anywhere; assembling needs Linux and root.

mod archive;
mod blobs;
mod bundle;
mod cache;
mod checksum;
mod conda;
mod debian;
mod helm;
mod http;
mod manifests;
mod node;
pub mod process;
mod pruning;
mod pull_through;
mod repository;

pub use archive::{Archive, BundleSpec, Fetch, Index, Listed, make as make_archive};
pub use bundle::registry::command as registry_command;
pub use bundle::{Bundle, oci};
pub use cache::{Cache, Progress};
pub use debian::mirror as debian_mirror;
pub use http::Client;
pub use node::{NodeImage, Preload};
pub use pull_through::PullThrough;
