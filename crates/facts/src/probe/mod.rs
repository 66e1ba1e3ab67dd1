//! The read-only script that examines a node in one round trip, and the reader of its output.

mod readout;
mod section;

use std::time::Duration;

pub use readout::{Layout, NEEDED_SETTINGS, Readout, ReadoutError};
pub use section::Section;

use crate::quote;

/// What the probe prints in place of a value that may be a credential.
pub const WITHHELD: &str = "(withheld)";

const FRAMES: &str = include_str!("frames.sh");
const READING: &str = include_str!("reading.sh");
const LAYOUT: &str = include_str!("layout.sh");
const SETTINGS: &str = include_str!("settings.sh");
const FULL: &str = concat!(include_str!("full.sh"), include_str!("next_boot.sh"));
const SECURITY: &str = include_str!("security.sh");
const ADMIN_KUBECONFIG: &str = include_str!("admin_kubeconfig.sh");
/// What the full probe adds for each layout, by the name that `LAYOUT` gives it.
const OF_LAYOUT: [(&str, &str); 3] = [
    ("kubeadm", include_str!("kubeadm.sh")),
    ("microk8s", include_str!("microk8s.sh")),
    ("openshift3", include_str!("openshift3.sh")),
];

/// A section calls these by name and gets `run`, with its deadline. Any other program needs `run`
/// before it.
const TOOLS: &str = "awk base64 cat curl cut date df find getent grep head ip journalctl ls nproc \
                     nsenter readlink sed sha256sum sort ss stat systemctl tac tail tr uname wc xargs";

const SYSCTLS: [&str; 4] = [
    "net.ipv4.ip_forward",
    "net.ipv6.conf.all.forwarding",
    "net.bridge.bridge-nf-call-iptables",
    "net.bridge.bridge-nf-call-ip6tables",
];

/// How much to look at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Identity, size, swap, modules, sysctls and units. Cheap enough for every `apply`.
    Settings,
    /// Also logs, configuration, certificates, disks and the network: all that the rules use.
    Full,
    /// Also each component's flags, and the modes and owners of its files.
    Security,
}

/// Builds the script. Run it as root with `sh -s`, the script on standard input.
#[derive(Clone, Debug)]
pub struct Probe {
    depth: Depth,
    marker: String,
    sections: Vec<Section>,
    budget: Duration,
    admin_kubeconfig: bool,
}

impl Probe {
    /// After this long, each program that is still to run gets only a second. A host that has just
    /// booted, and is busy, has needed 30.
    pub const BUDGET: Duration = Duration::from_secs(45);

    pub fn new(depth: Depth) -> Self {
        Self {
            depth,
            // New each time, so not even a saved readout on the node can pass for a frame.
            marker: format!("{}{:032x}", readout::MARKER_PREFIX, fastrand::u128(..)),
            sections: Vec::new(),
            budget: Self::BUDGET,
            admin_kubeconfig: false,
        }
    }

    pub fn section(mut self, section: Section) -> Self {
        self.sections.push(section);
        self
    }

    /// In place of [`Probe::BUDGET`].
    pub fn within(self, budget: Duration) -> Self {
        Self { budget, ..self }
    }

    /// Also fetches the administrator's kubeconfig, key and all, for [`Readout::admin_kubeconfig`].
    pub fn with_admin_kubeconfig(self) -> Self {
        Self { admin_kubeconfig: true, ..self }
    }

    pub fn script(&self) -> String {
        let paths = SYSCTLS.map(|key| quote(&sysctl_path(key))).join(" ");
        let tools = TOOLS.split(' ').map(|tool| format!("{tool}() {{ run {tool} \"$@\"; }}\n"));
        let (tools, marker) = (String::from_iter(tools), quote(&self.marker));
        let budget = self.budget.as_secs().min(i32::MAX as u64 / 2);
        // The shell parses the whole group before running it, so no command can eat the script.
        let mut script = format!(
            "{{\nset -- {marker} {budget}\n{FRAMES}{READING}{tools}{LAYOUT}set -- {paths}\n{SETTINGS}"
        );
        // Much of what doctor looks for is missing on most machines, and its programs say so by failing.
        script.push_str("fine=any\n");
        if self.depth != Depth::Settings {
            script.push_str(FULL);
            for (layout, part) in OF_LAYOUT {
                script.push_str(&format!("if [ $layout = {layout} ]; then\n{part}fi\n"));
            }
        }
        if self.depth == Depth::Security {
            script.push_str(SECURITY);
        }
        if self.admin_kubeconfig {
            script.push_str(ADMIN_KUBECONFIG);
        }
        script.push_str("fine=\nset --\n");
        for Section { label, shell, .. } in &self.sections {
            let label = quote(&format!("{}{label}", readout::CALLER_PREFIX));
            let shell = quote(shell);
            script +=
                &format!("frame {label}\n(eval {shell}) || failed \"it ended with status $?\"\n");
        }
        script + "frame end\n} 3>&1 </dev/null 2>/dev/null\n"
    }
}

pub fn sysctl_path(key: &str) -> String {
    format!("/proc/sys/{}", sysctl_key(key, '/'))
}

/// Spells a key with `.` or `/` between its parts. Whichever comes first in it is its own separator,
/// as in sysctl.d(5).
pub(crate) fn sysctl_key(key: &str, separator: char) -> String {
    let swaps = key.chars().find(|c| matches!(c, '.' | '/')) != Some(separator);
    let swap = |c| match c {
        '.' if swaps => '/',
        '/' if swaps => '.',
        other => other,
    };
    key.chars().map(swap).collect()
}
