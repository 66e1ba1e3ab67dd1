//! Real Ansible, with the program as its inventory.

use crate::{Lab, Ran};

impl Lab {
    /// `ansible` with `line`, which is split at spaces.
    pub fn ansible(&self, line: &str) -> Ran {
        let mut ansible = self.as_user("ansible");
        ansible.arg("--inventory").arg(self.program()).args(line.split(' '));
        // No connection outlives the run.
        ansible.env("ANSIBLE_SSH_ARGS", "-o ControlMaster=auto -o ControlPersist=1s");
        ansible.env("ANSIBLE_HOME", self.home().join(".ansible")).env("LC_ALL", "C.UTF-8");
        Ran::of(ansible.env("ANSIBLE_INVENTORY_UNPARSED_FAILED", "true"))
    }

    /// The nodes that answer `ansible all -m ping`, by name. All must.
    #[track_caller]
    pub fn ansible_ping(&self) -> Vec<String> {
        let said = self.ansible("all -m ping").exits(0).stdout;
        let answered = said.lines().filter_map(|line| line.strip_suffix(" | SUCCESS => {"));
        let mut names: Vec<_> = answered.map(String::from).collect();
        names.sort();
        names
    }
}
