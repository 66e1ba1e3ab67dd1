//! What each command of the program does to a cluster.

pub mod access;
mod apply;
mod backup;
mod grant;
mod kubeconfig;
mod new_local;
mod operations;

pub use apply::{Intent, apply, patch, plan, renew_certificates, replace, rotate};
pub use backup::{backup, restore, restore_from};
pub use grant::{Grant, Rights};
pub use kubeconfig::{Issued, admin_kubeconfig, issue_kubeconfig};
pub use operations::{DeleteOptions, delete, load, reboot, snapshot, ssh_targets, start, stop};
