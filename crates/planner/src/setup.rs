//! The script that closes the gap between what a node has and what it should have.

use hullwright_model::shell::without_header;

use crate::HostFacts;
use crate::prelude::*;

/// Each method adds to the script only what the facts show to be missing.
pub struct Setup<'a> {
    pub host: &'a HostFacts,
    pub script: Script,
    /// What was found wrong, for the plan.
    pub reasons: Vec<String>,
    /// Whether the script restarts something that pods depend on.
    pub restarts: bool,
}

/// A script of ours that a unit runs at each boot.
pub struct BootTask<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub script: &'a Script,
    /// Lines for the unit's `[Unit]` section.
    pub ordering: &'a str,
    /// What is wrong, if the script's effect is not in force now.
    pub lapsed: Option<&'a str>,
}

/// A script of ours that a timer runs again and again.
pub struct Timer {
    pub name: &'static str,
    pub description: &'static str,
    pub script: Script,
    /// Also the time to its first run, after it is set up and after each boot.
    pub every: Duration,
}

impl Timer {
    /// Lists those of ours that do not run.
    pub fn section() -> Section {
        Section::new(Self::STOPPED, without_header(include_str!("timers.sh")))
            .of_lines(|line| line.ends_with(".timer"))
    }

    const STOPPED: &str = "stopped-timers";

    pub fn script_path(name: &str) -> String {
        format!("/etc/hullwright/{name}.sh")
    }

    /// Its script, its service and its timer.
    fn paths(name: &str) -> [String; 3] {
        let unit = |kind| format!("/etc/systemd/system/hullwright-{name}.{kind}");
        [Self::script_path(name), unit("service"), unit("timer")]
    }
}

impl<'a> Setup<'a> {
    pub fn new(host: &'a HostFacts) -> Self {
        Self { host, script: Script::new(), reasons: Vec::new(), restarts: false }
    }

    pub fn because(&mut self, reason: impl Into<String>) -> &mut Script {
        self.reasons.push(reason.into());
        &mut self.script
    }

    /// Says whether the file had to be written.
    pub fn file(&mut self, path: &str, content: &str) -> bool {
        self.file_with_mode(path, 0o644, content)
    }

    /// Notes on the node which cluster it belongs to.
    pub fn identity(&mut self, cluster: &Cluster, node: &str) -> bool {
        self.file(Identity::PATH, &Identity::new(&cluster.name, &cluster.id, node).to_json())
    }

    /// As [`Setup::file`], for root's eyes alone.
    pub fn private_file(&mut self, path: &str, content: &str) -> bool {
        self.file_with_mode(path, 0o600, content)
    }

    /// Removes a file if we wrote it, putting back what it replaced. Says whether it had to.
    pub fn withdraw(&mut self, path: &str) -> bool {
        let is_ours = self.host.digests.contains_key(path);
        if is_ours {
            let script = self.because(format!("{path} is no longer wanted"));
            script.writes(path).set("path", path).text(include_str!("withdraw.sh"));
        }
        is_ours
    }

    fn file_with_mode(&mut self, path: &str, mode: u32, content: &str) -> bool {
        let found = self.host.digests.get(path);
        if found == Some(&sha256(content)) {
            return false;
        }
        let fault = if found.is_some() { "differs" } else { "is missing" };
        self.because(format!("{path} {fault}")).put(path, mode, content);
        true
    }

    /// Now, and after a reboot.
    pub fn unit_runs(&mut self, unit: &str) {
        if self.host.node.unit_enabled(unit) == Some(false) {
            let script = self.because(format!("{unit} would not start at boot"));
            script.run(["systemctl", "--quiet", "enable", unit]);
        }
        if self.host.node.unit_active(unit) == Some(false) {
            self.because(format!("{unit} is not running")).run(["systemctl", "start", unit]);
            self.restarts = true;
        }
    }

    /// Its script is for root's eyes alone, as it may hold credentials.
    pub fn timer(&mut self, Timer { name, description, script, every }: &Timer) {
        let ([script_path, service_path, timer_path], seconds) =
            (Timer::paths(name), every.as_secs());
        let (unit, heading) =
            (format!("hullwright-{name}.timer"), format!("[Unit]\nDescription={description}"));
        // At `notice`, the journal has its failures and not each of its starts.
        let service = format!(
            "{heading}\n\n[Service]\nType=oneshot\nEnvironment=HOME=/root\nExecStart=/bin/sh {script_path}\n\
             TimeoutStartSec=1h\nSyslogLevel=notice\nLogLevelMax=notice\n"
        );
        let timer = format!(
            "{heading}\n\n[Timer]\nOnActiveSec={seconds}\nOnUnitActiveSec={seconds}\nAccuracySec=1\n\n\
             [Install]\nWantedBy=multi-user.target\n"
        );
        let was_loaded = self.host.digests.contains_key(&timer_path);
        self.private_file(&script_path, &script.render());
        let new_units = self.file(&service_path, &service) | self.file(&timer_path, &timer);
        if new_units && was_loaded {
            self.script.run(["systemctl", "daemon-reload"]);
        }
        let is_off = !self.host.lists("enabled", &unit) || self.host.lists(Timer::STOPPED, &unit);
        if is_off || new_units {
            let script = self.because(format!("{unit} is off"));
            script.run(["systemctl", "--quiet", "enable", &unit, "--no-reload"]);
            script.run(["systemctl", "restart", &unit]);
        }
    }

    pub fn withdraw_timer(&mut self, name: &str) {
        let paths = Timer::paths(name);
        if self.host.digests.contains_key(&paths[2]) {
            let unit = format!("hullwright-{name}.timer");
            self.script.run(["systemctl", "--quiet", "disable", "--now", &unit]);
        }
        paths.iter().for_each(|path| _ = self.withdraw(path));
    }

    pub fn boot_task(&mut self, task: &BootTask) {
        let BootTask { name, description, script, ordering, lapsed } = task;
        let path = format!("/etc/hullwright/{name}.sh");
        let unit = format!("hullwright-{name}.service");
        let unit_text = format!(
            "[Unit]\nDescription={description}\n{ordering}\nBefore=kubelet.service\n\n\
             [Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/sh {path}\n\
             Restart=on-failure\nRestartSec=2\n\n[Install]\nWantedBy=multi-user.target\n"
        );
        let new_script = self.file(&path, &script.render());
        let unit_path = format!("/etc/systemd/system/{unit}");
        let new_unit = self.file(&unit_path, &unit_text);
        let disabled = !self.host.lists("enabled", &unit);
        if disabled && !new_unit {
            self.because(format!("{unit} would not run at boot"));
        }
        if disabled {
            self.script.run(["systemctl", "--quiet", "enable", &unit, "--no-reload"]);
        }
        // A reload is slow, and systemd finds a unit that it has never loaded without one.
        if new_unit && (!disabled || self.host.digests.contains_key(&unit_path)) {
            self.script.run(["systemctl", "daemon-reload"]);
        }
        if let Some(fault) = lapsed.filter(|_| !new_script) {
            self.because(fault);
        }
        if new_script || new_unit || lapsed.is_some() {
            self.script.run(["systemctl", "restart", &unit]);
        }
    }
}
