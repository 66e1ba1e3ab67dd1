//! The options of single commands.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use hullwright_model::software::upstream::Architecture;

use super::values::{architecture, duration, rule};

#[derive(Debug, Args)]
pub struct Consent {
    /// Allow a change that loses etcd's data, the CA or a local volume
    #[arg(long)]
    pub allow_data_loss: bool,
    /// Allow the removal of hosts that a pool's `hostsFrom` no longer lists
    #[arg(long)]
    pub remove_hosts: bool,
    /// Go ahead although this rule of doctor's finds an error
    #[arg(long = "ignore", value_name = "RULE", value_parser = rule)]
    pub ignored: Vec<String>,
}

#[derive(Debug, Args)]
pub struct DoctorArgs {
    /// Pastes, logs, Terraform, Helm values or manifests: files, folders, or - for standard input
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Examine any cluster through its API, read-only
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// A context of that kubeconfig [default: its current one]
    #[arg(long, requires = "kubeconfig")]
    pub context: Option<String>,
    /// Show the safe fixes, ask, carry them out and check again
    #[arg(long, conflicts_with_all = ["paths", "kubeconfig"])]
    pub fix: bool,
    /// Report the scored checks of the CIS Kubernetes Benchmark instead of faults
    #[arg(long, conflicts_with = "fix")]
    pub security: bool,
}

#[derive(Debug, Args)]
pub struct KubeconfigArgs {
    /// Add a context to your own kubeconfig, keeping the rest
    #[arg(long)]
    pub merge: bool,
    /// Issue it to this user, with --group or --admin [default: yourself, as an administrator]
    #[arg(long, requires = "rights")]
    pub user: Option<String>,
    /// How long its certificate lasts, at most 30d [default: 8h]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub ttl: Option<Duration>,
    /// A group of that user; may be repeated
    #[arg(long = "group", group = "rights", requires = "user", value_name = "GROUP")]
    pub groups: Vec<String>,
    /// Let that user do anything
    #[arg(long, group = "rights")]
    pub admin: bool,
}

#[derive(Debug, Args)]
pub struct BackupArgs {
    /// A new file, or a folder [default: `backups` in the state folder]
    pub path: Option<PathBuf>,
    /// Encrypt it to this age public key; may be repeated
    #[arg(long, value_name = "age1…")]
    pub encrypt_to: Vec<String>,
    /// Prove that this backup can be restored, and touch no cluster
    #[arg(long, value_name = "FILE", conflicts_with_all = ["path", "encrypt_to"])]
    pub check: Option<PathBuf>,
    /// The age key file that opens the backup to check
    #[arg(long, value_name = "KEYFILE", requires = "check")]
    pub decrypt_with: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub enum Access {
    /// Print a kubeconfig for one person, with one role
    Grant {
        user: String,
        /// view, edit, admin, cluster-admin, or a ClusterRole or Role of yours
        #[arg(long)]
        role: String,
        /// Only in this namespace [default: in the whole cluster]
        #[arg(short, long)]
        namespace: Option<String>,
        /// How long it lasts, at most 365d
        #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "8h")]
        ttl: Duration,
    },
    /// Show who has been granted what, and until when
    List,
    /// End all that a person has been granted, at once
    Revoke { user: String },
}

#[derive(Debug, Subcommand)]
pub enum Snapshot {
    /// Stop the cluster, copy every node's disk, and start it again
    Save { snapshot: String },
    /// Discard the cluster's present state, and start it from a snapshot
    Restore { snapshot: String },
    /// Remove a snapshot
    Delete { snapshot: String },
    /// Show the cluster's snapshots
    List,
}

#[derive(Debug, Args)]
pub struct RestoreArgs {
    /// A file that `backup` wrote
    #[arg(required_unless_present = "from", conflicts_with = "from")]
    pub backup: Option<PathBuf>,
    /// Go on from this control plane's own data, once etcd has lost its quorum
    #[arg(long, value_name = "NODE")]
    pub from: Option<String>,
    /// The age key file that opens the backup
    #[arg(long, value_name = "KEYFILE", requires = "backup")]
    pub decrypt_with: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct BundleArgs {
    /// The archive to write [default: the file's software.bundle, or kubernetes-VERSION.tar]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// A patch, or a minor for its newest patch [default: the file's version, or the newest]
    #[arg(long, value_name = "VERSION")]
    pub kubernetes: Option<String>,
    /// amd64 or arm64; may be repeated
    #[arg(long = "arch", value_name = "ARCH", default_value = "amd64", value_parser = architecture, value_delimiter = ',')]
    pub architectures: Vec<Architecture>,
    /// Also the networks and balancers that the file does not use, as without a file
    #[arg(long)]
    pub all: bool,
}

#[derive(Debug, Subcommand)]
pub enum Export {
    /// The file's cloud resources as HCL, with outputs that `hostsFrom` reads; asks the cloud nothing
    Terraform {
        /// Write main.tf into this folder [default: print it]
        #[arg(long, value_name = "FOLDER")]
        to: Option<PathBuf>,
    },
}
