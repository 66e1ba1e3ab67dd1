//! The command line. Doc comments here are the help text.

mod options;
mod values;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use hullwright_model::DistributionName;
pub use options::*;
use values::{distribution, duration, endpoint, rule};

pub const DEFAULT_FILE: &str = "cluster.yaml";

#[derive(Debug, Parser)]
#[command(name = "hullwright", version, about, max_term_width = 100)]
#[command(
    after_help = "Exit status: 0 fine; 1 failed, or `doctor` found a fault; 2 bad usage or input; 3 `plan --exit-code` found changes; 4 `doctor` could judge nothing."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The cluster file [default: cluster.yaml, if there is one]
    #[arg(short = 'f', long = "config", value_name = "FILE", global = true)]
    pub file: Option<PathBuf>,
    /// The cluster's name, in place of a file
    #[arg(long, global = true)]
    pub name: Option<String>,
    /// A control plane, in place of a file; `doctor` takes any nodes of any cluster
    #[arg(long = "host", value_name = "USER@ADDRESS", global = true)]
    pub hosts: Vec<String>,
    /// A private key for the hosts, in place of access.identityFile
    #[arg(short, long, value_name = "FILE", global = true)]
    pub identity_file: Option<PathBuf>,
    /// In place of ~/.ssh/config
    #[arg(long, value_name = "FILE", global = true)]
    pub ssh_config: Option<PathBuf>,
    /// The machine that logins go through, in place of access.bastion
    #[arg(long, value_name = "USER@ADDRESS", global = true)]
    pub bastion: Option<String>,
    /// Where the machines come from
    #[arg(long, global = true, value_enum, ignore_case = true)]
    pub provider: Option<ProviderName>,
    /// The cloud's region or location, in place of a file
    #[arg(long, global = true, visible_alias = "location")]
    pub region: Option<String>,
    /// The address of the cloud's API, in place of its own
    #[arg(long, global = true, value_name = "URL", value_parser = endpoint)]
    pub endpoint: Option<String>,
    /// Do not ask before a change
    #[arg(short, long, global = true)]
    pub yes: bool,
    /// The form of the result on stdout
    #[arg(short, long, global = true, value_enum, ignore_case = true, default_value = "text")]
    pub output: Format,
    /// Give up after this long, such as 90s or 10m [default: each wait has its own deadline]
    #[arg(long, global = true, value_name = "DURATION", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Print the whole log as it is written
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
}

impl Common {
    pub fn file_or_default(&self) -> &Path {
        self.file.as_deref().unwrap_or(Path::new(DEFAULT_FILE))
    }
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write a commented cluster.yaml
    Init {
        /// What makes a cluster of the machines
        #[arg(long, value_parser = distribution(), ignore_case = true, default_value = "kubeadm")]
        distribution: DistributionName,
        /// On a cloud, an address or range that may reach SSH and the API
        #[arg(long, value_name = "RANGE")]
        allow_from: Vec<String>,
    },
    /// Write the cluster file of a cluster that was built by hand, given --host
    Adopt,
    /// Show what `apply` would do; change nothing
    Plan {
        /// Keep to one node or pool
        #[arg(long, value_name = "NODE|POOL")]
        only: Option<String>,
        /// Exit with 3 if there are changes
        #[arg(long)]
        exit_code: bool,
        /// Plan although this rule of doctor's finds an error
        #[arg(long = "ignore", value_name = "RULE", value_parser = rule)]
        ignored: Vec<String>,
    },
    /// Make the cluster what its file says, and prove that it works
    Apply {
        /// Keep to one node or pool
        #[arg(long, value_name = "NODE|POOL")]
        only: Option<String>,
        /// Write the run's timeline to this file, for ui.perfetto.dev
        #[arg(long, value_name = "FILE")]
        trace: Option<PathBuf>,
        #[command(flatten)]
        consent: Consent,
    },
    /// Prove that the cluster works: nodes, pod to pod, a Service, DNS
    Verify,
    /// Show a cluster's nodes and health
    Status,
    /// Show all clusters
    List,
    /// Print the cluster file last applied
    Config,
    /// Print a kubeconfig, or add it to yours
    Kubeconfig(KubeconfigArgs),
    /// Give a person a role, list who has one, or take it away
    #[command(subcommand)]
    Access(Access),
    /// Print the nodes as an Ansible dynamic inventory; with `--host NODE`, one node's variables
    Inventory {
        /// All of them, as Ansible asks; this is the default
        #[arg(long)]
        list: bool,
    },
    /// Open a shell on a node, or run a command there
    Ssh {
        node: String,
        /// Give the command a terminal
        #[arg(short, long)]
        tty: bool,
        /// One argument is a line for the shell; several are a program and its exact arguments
        #[arg(last = true)]
        command: Vec<String>,
    },
    /// Put container images on every node, and on those that come later
    #[command(
        after_help = "Examples:\n  hullwright load shop:dev\n  hullwright load shop.tar db.tar.gz\n  docker save shop:dev | hullwright load -"
    )]
    Load {
        /// An OCI or `docker save` archive, an image in your Docker or Podman, or - for standard input
        #[arg(value_name = "ARCHIVE|IMAGE", required = true)]
        sources: Vec<PathBuf>,
    },
    /// Save a local cluster whole, volumes too, or return to what was saved
    #[command(subcommand)]
    Snapshot(Snapshot),
    /// Power the cluster off, keeping its disks
    Stop,
    /// Power the cluster on, and prove that it works
    Start,
    /// Drain and reboot nodes, one at a time
    Reboot {
        /// [default: all]
        #[arg(value_name = "NODE")]
        nodes: Vec<String>,
    },
    /// Drain a node and give it a new machine
    Replace {
        node: String,
        #[command(flatten)]
        consent: Consent,
    },
    /// Save the cluster's objects and CAs in one file; volumes are not in it
    Backup(BackupArgs),
    /// Bring the cluster back from a backup, or from one surviving control plane
    Restore {
        #[command(flatten)]
        origin: RestoreArgs,
        #[command(flatten)]
        consent: Consent,
    },
    /// Renew the control planes' certificates, also once they have expired
    RenewCerts {
        #[command(flatten)]
        consent: Consent,
    },
    /// Replace one of the cluster's keys, in phases; run it again to finish one that was cut short
    Rotate {
        #[arg(value_enum, ignore_case = true)]
        key: RotatedKey,
        #[command(flatten)]
        consent: Consent,
    },
    /// Update the nodes' system packages and container runtime, drained and one at a time
    Patch {
        /// [default: all]
        #[arg(value_name = "NODE")]
        nodes: Vec<String>,
        #[command(flatten)]
        consent: Consent,
    },
    /// Name why a cluster is broken, and what its next reboot will break
    Doctor(DoctorArgs),
    /// Write every node's logs, the objects and the settings into one archive, with secrets masked
    Logs {
        /// A .tar.gz, which `doctor` reads
        #[arg(default_value = "hullwright-logs.tar.gz")]
        archive: PathBuf,
    },
    /// Describe one of doctor's rules, or list them
    Explain { rule: Option<String> },
    /// Remove the cluster, and nothing else
    Delete {
        /// Also if it was adopted: reset hosts that hullwright did not set up
        #[arg(long)]
        reset_adopted: bool,
        /// On a cloud, also remove the disks that the cluster's claims made
        #[arg(long)]
        delete_volumes: bool,
    },
    /// Write the cluster's cloud resources for another tool
    #[command(subcommand)]
    Export(Export),
    /// Gather all that hosts with no network need into one archive
    Bundle(BundleArgs),
    /// Print the JSON Schema of the cluster file
    Schema,
    /// Print a shell's completion script
    Completion { shell: clap_complete::Shell },
    /// Write the manual pages, one for each command
    #[command(hide = true)]
    ManPages { folder: PathBuf },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum RotatedKey {
    /// The key of the Secrets in etcd
    EncryptionKey,
    /// The key that signs service accounts' tokens
    ServiceAccountKey,
    /// The CA; every earlier kubeconfig stops working
    Ca,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ProviderName {
    Local,
    Ssh,
    Aws,
    Azure,
}

/// The command line as a command's own help shows it: without the ways to find a cluster that has
/// no file, unless the command is about those.
pub fn for_help() -> clap::Command {
    const RARE: &str = "hosts identity_file ssh_config bastion provider region endpoint";
    const MORE: &str = "`hullwright --help` has more options, for a cluster whose file you lack.";
    fn shorten(command: &mut clap::Command) {
        let hide = |arg: clap::Arg| match RARE.split(' ').any(|id| arg.get_id() == id) {
            true => arg.hide(true),
            false => arg,
        };
        let own = command.get_after_help().map(|text| format!("{text}\n\n")).unwrap_or_default();
        *command = std::mem::take(command).mut_args(hide).after_help(own + MORE);
        command.get_subcommands_mut().for_each(shorten);
    }
    let mut root = Cli::command();
    root.build();
    let uses_them = |name: &str| ["init", "adopt", "doctor", "list", "inventory"].contains(&name);
    root.get_subcommands_mut().filter(|it| !uses_them(it.get_name())).for_each(shorten);
    root
}

/// For a command line that could not be parsed.
pub fn asks_for_json(arguments: &[OsString]) -> bool {
    let ours = arguments.iter().take_while(|word| *word != "--");
    let line: String = ours.map(|word| format!("{} ", word.display())).collect();
    let forms = [" -o json ", " -ojson ", " -o=json ", " --output json ", " --output=json "];
    forms.iter().any(|form| line.contains(form))
}

/// Ours, for another tool's command that is spelled like a quite different one of ours.
pub fn command_meant(typed: &str) -> Option<&'static str> {
    Some(match typed {
        "create" | "up" | "update" | "upgrade" | "scale" => "apply",
        "destroy" | "down" | "remove" | "reset" | "rm" => "delete",
        "version" => "--version",
        "get" | "ls" => "list",
        "diff" => "plan",
        _ => return None,
    })
}
