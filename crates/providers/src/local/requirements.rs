//! What the host must have, and the command that gets it.

use std::fs;
use std::path::Path;

use hullwright_model::{Error, MachineNetwork, Preloaded, Result};
use hullwright_software::{Cache, process};

use super::cluster::Cluster;
use super::{cgroups, registry};

/// kube-proxy's nftables mode needs this much.
const OLDEST_KERNEL: (u32, u32) = (5, 13);
const MODULES: [&str; 5] = ["overlay", "veth", "bridge", "br_netfilter", "nf_tables"];
const CONTROLLERS: [&str; 4] = ["cpu", "cpuset", "memory", "pids"];
/// The limit is for root across the whole host, and systemd does not boot without its share.
const INOTIFY_PER_MACHINE: usize = 20;
const INOTIFY_FOR_THE_HOST: usize = 32;

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub fn needs_root() -> Error {
    // By its whole path, since sudo has a search path of its own.
    let program = std::env::current_exe().unwrap_or("hullwright".into()).into_os_string();
    let words = [program].into_iter().chain(std::env::args_os().skip(1));
    let words: Vec<_> = words.map(|word| word.display().to_string()).collect();
    let command = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    Error::usage("the local provider needs root, to create containers and their network")
        .hint(format!("run `sudo {command}`"))
}

/// One thing that is wrong, and its fix.
type Problem = (String, String);

pub fn check(cluster: &Cluster, shared: &MachineNetwork, cache: &Cache) -> Result<()> {
    Cache::check_platform()?;
    let mut must_assemble = !cluster.image().is_dir() && !cache.has_node_image();
    if let Some(what @ Preloaded::Assembled(version)) = &shared.preload {
        must_assemble |= !cache.has_preload(what)? && !cluster.preloads().join(version).is_dir();
    }
    must_assemble |= shared.links.registry.is_some()
        && !registry::is_installed(cluster)
        && !cache.has_registry();
    let kernel = rustix::system::uname().release().to_string_lossy().into_owned();
    let has_tun = !shared.links.uplink || Path::new("/dev/net/tun").exists();
    let modules = MODULES.into_iter().filter(|module| !has_module(module, &kernel));
    report([
        lacking_programs(must_assemble, shared.links.uplink, |program| {
            process::find(program).is_some()
        }),
        old_kernel(&kernel),
        lacking_modules(&modules.chain((!has_tun).then_some("tun")).collect::<Vec<_>>()),
        lacking_controllers(&cgroups::controllers()?),
        lacking_inotify(inotify_limit(), running_machines()?.max(1)),
    ])
}

pub fn check_room_for_one_more() -> Result<()> {
    report([lacking_inotify(inotify_limit(), running_machines()? + 1)])
}

fn report(lacks: impl IntoIterator<Item = Option<Problem>>) -> Result<()> {
    let (faults, fixes): (Vec<_>, Vec<_>) = lacks.into_iter().flatten().unzip();
    if faults.is_empty() {
        return Ok(());
    }
    Err(Error::failed(format!("this host is not ready for local machines: {}", faults.join("; ")))
        .hint(fixes.join("; ")))
}

fn lacking_programs(assembles: bool, uplink: bool, has: impl Fn(&str) -> bool) -> Option<Problem> {
    let is_dnf = !has("apt-get") && has("dnf");
    let needs = [
        ("runc", "runc", true),
        ("ip", if is_dnf { "iproute" } else { "iproute2" }, true),
        ("setpriv", "util-linux", true),
        ("mmdebstrap", "mmdebstrap", assembles),
        ("slirp4netns", "slirp4netns", uplink),
    ];
    let lacking = needs.into_iter().filter(|(program, _, is_needed)| *is_needed && !has(program));
    let (programs, packages): (Vec<_>, Vec<_>) = lacking.map(|(it, from, _)| (it, from)).unzip();
    let installer = if is_dnf { "dnf" } else { "apt-get" };
    let fix = format!("run `sudo {installer} install -y {}`", packages.join(" "));
    problem("it lacks", &programs, fix)
}

/// None if nothing is `lacking`.
fn problem(lead: &str, lacking: &[&str], fix: String) -> Option<Problem> {
    (!lacking.is_empty()).then(|| (format!("{lead} {}", lacking.join(", ")), fix))
}

fn old_kernel(release: &str) -> Option<Problem> {
    let mut numbers = release.split(|letter: char| !letter.is_ascii_digit()).map(str::parse);
    let version: (u32, u32) = (numbers.next()?.ok()?, numbers.next()?.ok()?);
    let (major, minor) = OLDEST_KERNEL;
    let fix = format!("boot Linux {major}.{minor} or later");
    (version < OLDEST_KERNEL).then(|| (format!("its kernel is {release}"), fix))
}

fn has_module(module: &str, kernel: &str) -> bool {
    match module {
        "br_netfilter" => Path::new("/proc/sys/net/bridge").is_dir(),
        "overlay" => {
            fs::read_to_string("/proc/filesystems").is_ok_and(|list| list.contains("\toverlay\n"))
        }
        _ if Path::new("/sys/module").join(module).is_dir() => true,
        // Without the list, what is built in cannot be seen; the first use will tell.
        _ => fs::read_to_string(format!("/lib/modules/{kernel}/modules.builtin"))
            .map_or(true, |list| list.contains(&format!("/{module}.ko"))),
    }
}

fn lacking_modules(modules: &[&str]) -> Option<Problem> {
    let fix = format!("run `sudo modprobe -a {}`", modules.join(" "));
    problem("its kernel has not loaded", modules, fix)
}

fn lacking_controllers(present: &[String]) -> Option<Problem> {
    let mut lacking = CONTROLLERS.to_vec();
    lacking.retain(|name| !present.iter().any(|it| it == name));
    let switches: Vec<_> = lacking.iter().map(|name| format!("cgroup_enable={name}")).collect();
    let fix = format!("add `{}` to the kernel's command line and reboot", switches.join(" "));
    problem("it has no cgroup controller for", &lacking, fix)
}

fn inotify_limit() -> Option<usize> {
    fs::read_to_string("/proc/sys/fs/inotify/max_user_instances").ok()?.trim().parse().ok()
}

fn running_machines() -> Result<usize> {
    let mut count = 0;
    for cluster in Cluster::all()? {
        for machine in cluster.machine_folders()? {
            count += usize::from(machine.supervisor().is_running()?);
        }
    }
    Ok(count)
}

fn lacking_inotify(limit: Option<usize>, machines: usize) -> Option<Problem> {
    let needed = INOTIFY_FOR_THE_HOST + INOTIFY_PER_MACHINE * machines;
    let (limit, enough) = (limit.filter(|&it| it < needed)?, needed.next_power_of_two().max(8192));
    let need = format!("{machines} running machines need {needed}");
    let fix = format!("run `sudo sysctl -w fs.inotify.max_user_instances={enough}`");
    Some((format!("it allows {limit} inotify instances, and {need}"), fix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_lack_is_reported_at_once_with_its_cure() {
        let error = report([
            lacking_programs(true, true, |program| ["apt-get", "setpriv"].contains(&program)),
            old_kernel("5.4.0-216-generic"),
            lacking_modules(&["veth", "br_netfilter"]),
            lacking_controllers(&["cpu", "cpuset", "pids"].map(String::from)),
            lacking_inotify(Some(128), 5),
        ])
        .unwrap_err();
        insta::assert_snapshot!(
            format!("{error}\n{}", error.hint.as_ref().unwrap()).replace("; ", ";\n  ")
        );
    }

    #[test]
    fn only_what_this_site_needs_is_asked_for() {
        let has = |program: &str| ["runc", "ip", "setpriv"].contains(&program);
        assert_eq!(lacking_programs(false, false, has), None);
        assert_eq!(old_kernel("6.1.0-37-amd64"), None);
        assert_eq!(lacking_inotify(Some(128), 3), None);
    }
}
