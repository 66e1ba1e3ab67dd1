//! Plans for what runs in the cluster, whichever the distribution.

pub mod cloud_integration;
pub mod loaded;
pub mod local_registry;
pub mod network;
pub mod releases;
pub mod storage;
