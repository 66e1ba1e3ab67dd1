//! Reads and writes cluster files. Nothing here does I/O.

mod distributions;
mod file;
pub mod hosts_from;
mod problem;
mod sections;
mod syntax;
pub mod templates;

pub use file::{ClusterFile, SIZE_LIMIT, schema};
pub use sections::local::Reach;
pub use sections::names::{DEFAULT_NAME, check_cluster_name};
pub use sections::provider::{aws_region, azure_location, cloud_endpoint};
