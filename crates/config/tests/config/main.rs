//! Cluster files, and what is read beside them.

mod cloud_fields;
mod cluster_file;
mod files;
mod hosts_from;
mod local_fields;
mod manifests;
mod safeguards;
mod security_fields;
mod software_fields;
