//! A change to a node's files, sysctls and units, which the node undoes unless it is confirmed.

mod scripts;

use hullwright_model::reserved;
pub use scripts::{ARMED, Transaction, UNDO_DELAY, undo_any};

use crate::prelude::*;

/// A change to several nodes, which all keep it or all lose it.
#[derive(Debug, Clone)]
pub struct Rollout {
    /// Each starts once the one before it is confirmed.
    pub batches: Vec<Vec<Edit>>,
    /// For a pod that shows that a node can still start one.
    pub trial_image: String,
    /// API objects that the changed nodes need, by path. Those that a failed rollout made are removed.
    pub scaffolding: Vec<(String, serde_json::Value)>,
}

impl Rollout {
    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.batches.iter().flatten()
    }

    /// Its only edit, if that [needs no gate](Edit::needs_no_gate).
    pub fn ungated(&self) -> Option<&Edit> {
        self.edits().exactly_one().ok().filter(|edit| edit.needs_no_gate())
    }
}

/// What changes on one node.
#[derive(Debug, Clone)]
pub struct Edit {
    pub machine: Machine,
    /// False for a node that has yet to join, of which the API knows nothing.
    pub has_joined: bool,
    /// Whether a running program or the kernel is touched, so that a failure may come late.
    pub disturbs: bool,
    pub restarts_kubelet: bool,
    pub checks: Vec<HealthCheck>,
    /// Readies the node for the writes. What it stops must be among the units.
    pub first: Option<Vec<String>>,
    /// In the order in which they restart.
    pub units: Vec<String>,
    /// Each restarts something that is no unit. They run after the units, also in an undoing.
    pub commands: Vec<Vec<String>>,
    pub writes: Vec<Write>,
}

impl Edit {
    /// One that changes nothing yet.
    pub fn new(machine: &Machine, has_joined: bool) -> Self {
        let (disturbs, restarts_kubelet, checks, first, units, commands, writes) =
            Default::default();
        let machine = machine.clone();
        Self {
            machine,
            has_joined,
            disturbs,
            restarts_kubelet,
            checks,
            first,
            units,
            commands,
            writes,
        }
    }

    /// Whether it only writes files of our own on a node that has yet to join. Nothing can go wrong
    /// with that which an undoing would cure.
    pub fn needs_no_gate(&self) -> bool {
        let is_ours = |write: &Write| {
            let folders = ["/etc/hullwright/", "/var/lib/hullwright/"];
            matches!(write, Write::File { .. } | Write::SetAside { .. })
                && folders.iter().any(|folder| write.path().starts_with(folder))
        };
        !self.has_joined && !self.disturbs && self.writes.iter().all(is_ours)
    }

    /// The files that it writes and that, by their names, are not Kubernetes' or ours.
    pub fn unreserved_files(&self) -> Vec<&str> {
        let files = self.writes.iter().filter(|write| matches!(write, Write::File { .. }));
        files.map(Write::path).filter(|path| reserved::taken(path).is_none()).collect()
    }
}

#[derive(Debug, Clone)]
pub enum Write {
    /// With no mode, the file keeps its own.
    File { path: String, mode: Option<u32>, content: Secret<String> },
    /// For a file of our own.
    Remove { path: String },
    /// Sets it in the running kernel.
    Sysctl { path: String, value: String },
    /// Keeps what a file or a sysctl holds before it is first declared.
    SetAside { path: String },
    /// Puts that back.
    GiveBack { path: String },
}

impl Write {
    pub fn file(path: &str, mode: Option<u32>, content: &str) -> Self {
        Self::File { path: path.into(), mode, content: Secret::new(content.into()) }
    }

    pub fn path(&self) -> &str {
        match self {
            Self::File { path, .. }
            | Self::Remove { path }
            | Self::Sysctl { path, .. }
            | Self::SetAside { path }
            | Self::GiveBack { path } => path,
        }
    }
}

/// Something on a node that must be up once the change is made.
#[derive(Debug, Clone, Default)]
pub struct HealthCheck {
    pub name: String,
    /// Prints `up RUN`, `starting WHY` or `down WHY`. RUN differs from one start to the next.
    /// `$1` is a file as old as the change.
    pub state: Script,
    /// Prints what it has logged since then.
    pub log: Script,
    /// Whether the change restarts it. If not, it counts only if it was up before.
    pub restarts: bool,
    /// Whether it may start twice, as a program does whose API is away for a moment.
    pub may_stumble: bool,
    /// Words in its log that mean that it ignores the change.
    pub complaints: Vec<String>,
}

impl HealthCheck {
    pub fn unit(name: &str, restarts: bool) -> Self {
        let script = |text| Script::new().set("unit", name).text(text).clone();
        Self {
            name: name.into(),
            state: script(include_str!("unit_state.sh")),
            log: script(r#"journalctl -q -b -o cat -u "$unit" --since "@$(stat -c %.3Y "$1")""#),
            restarts,
            ..Self::default()
        }
    }

    /// For a unit that another program is known to kill once. Only never staying up fails it.
    pub fn expect_a_kill(&mut self) {
        self.state = Script::new();
        self.state.set("unit", &self.name).text("{").text(include_str!("unit_state.sh"));
        self.state.text("} | sed 's/^down it has/starting it has/'");
        self.may_stumble = true;
    }
}
