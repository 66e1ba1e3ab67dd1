//! Swap, modules and sysctls, each as it is now and as it will be after a boot.

use hullwright_facts::node::{SwapEntry, SwapKind};

use crate::setup::Setup;
use crate::{Error, Result};

const MODULES: [&str; 2] = ["overlay", "br_netfilter"];
const SYSCTLS: [&str; 2] = ["net.ipv4.ip_forward", "net.bridge.bridge-nf-call-iptables"];
/// Named to be read last, after 99-sysctl.conf.
const SYSCTL_FILE: &str = "/etc/sysctl.d/zz-hullwright.conf";

pub fn ensure(setup: &mut Setup<'_>) -> Result<()> {
    // A container shares these two with its host, which is not ours to change.
    if !setup.host.in_container() {
        swap_off(setup)?;
        modules(setup);
    }
    sysctls(setup);
    Ok(())
}

fn swap_off(setup: &mut Setup<'_>) -> Result<()> {
    let node = &setup.host.node;
    let (Some(running), Some(_)) = (node.swap_running(), node.swap_persistent()) else {
        return Err(Error::failed(format!("cannot tell whether {} uses swap", node.name))
            .hint("check that /proc/swaps can be read there"));
    };
    no_swap_at_boot(setup);
    if !running.is_empty() {
        setup.because("swap is on").run(["swapoff", "--all"]);
    }
    Ok(())
}

pub fn no_swap_at_boot(setup: &mut Setup<'_>) {
    for SwapEntry { kind, name, origin } in setup.host.node.swap_persistent().unwrap_or_default() {
        let script = setup.because(format!("swap {name} would be turned on at boot"));
        match kind {
            SwapKind::Unit => script.run(["systemctl", "--quiet", "mask", name]),
            SwapKind::ZramGenerator => {
                script.put("/etc/systemd/zram-generator.conf", 0o644, "# hullwright: no swap\n")
            }
            SwapKind::Fstab | SwapKind::AzureAgent | SwapKind::BootScript | SwapKind::Active => {
                let path = if *kind == SwapKind::Fstab { "/etc/fstab" } else { name };
                script.claim(path).run([
                    "sed",
                    "-i",
                    &format!("{}s/^/# /", origin.line.unwrap_or_default()),
                    path,
                ])
            }
        };
    }
}

fn modules(setup: &mut Setup<'_>) {
    let is_new = setup.file("/etc/modules-load.d/hullwright.conf", &(MODULES.join("\n") + "\n"));
    for module in MODULES {
        if setup.host.node.module_running(module) != Some(true) {
            let script = if is_new {
                &mut setup.script
            } else {
                setup.because(format!("{module} is not loaded"))
            };
            script.run(["modprobe", module]);
        }
    }
}

fn sysctls(setup: &mut Setup<'_>) {
    let is_new = setup.file(SYSCTL_FILE, &SYSCTLS.map(|key| format!("{key} = 1\n")).concat());
    let off = SYSCTLS.into_iter().find(|key| setup.host.node.sysctl_running(key) != Some("1"));
    if let Some(key) = off {
        let script =
            if is_new { &mut setup.script } else { setup.because(format!("{key} is not 1")) };
        script.run(["sysctl", "--quiet", "--load", SYSCTL_FILE]);
    }
}
