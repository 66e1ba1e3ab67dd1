//! What a host prints for the survey of a login, and for the probe.

use hullwright_model::software::Image;
use hullwright_model::{Identity, lease, record};

use super::host::Host;
use super::{VERSION, World};

const MARKER: &str = "#hullwright-probe-1-";
const CNI_PLUGIN: &str = "/usr/lib/cni/bridge";
const SERVERS: [&str; 3] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];
/// About as many as a cloud's Debian has.
const MODULES: usize = 150;

pub fn survey(host: &Host) -> String {
    let Host { name, boot_id, address, .. } = host;
    let stored = [
        ("node", Identity::PATH),
        ("record", record::PATH_ON_NODE),
        ("lease", lease::PATH_ON_NODE),
    ];
    let stored = stored.into_iter().filter(|(_, path)| !host.file(path).is_empty());
    let stored =
        stored.map(|(fact, path)| format!("{fact} {}\n", host.file(path).replace('\n', "")));
    format!("hostname {name}\nboot {boot_id}\naddress {address} eth0\n")
        + &String::from_iter(stored)
}

/// None if the script is no probe. A section that is not modelled is absent.
pub fn probe(host: &Host, world: &World, script: &str) -> Option<String> {
    let marker = script[script.find(MARKER)?..].split('\'').next()?;
    let mut printed = String::new();
    let mut frame =
        |label: &str, body: &str| printed.extend(["\n", marker, " ", label, "\n", body]);
    frame("begin", "");
    for (label, body) in settings(host) {
        frame(label, &body);
    }
    let is_read_at_boot = |path: &str| path.contains("/sysctl.d/") || path.contains("-load.d/");
    for (path, content) in host.files.iter().filter(|(path, _)| is_read_at_boot(path)) {
        frame(&format!("file {path}"), content);
    }
    for section in script.split("\nframe 'caller ").skip(1) {
        let (label, shell) = section.split_once("'\n")?;
        let answer = asked(host, world, label, shell);
        frame(&format!("caller {label}"), &answer);
        if answer.is_empty() {
            frame("absent", "");
        }
    }
    frame("end", "");
    Some(printed)
}

fn settings(host: &Host) -> [(&'static str, String); 6] {
    let Host { name, boot_id, address, .. } = host;
    let on = u8::from(host.forwards);
    let mut kernel = format!(
        "/proc/sys/kernel/hostname:{name}\n/proc/sys/kernel/random/boot_id:{boot_id}\n\
         /proc/swaps:Filename\tType\tSize\tUsed\tPriority\n/proc/sys/net/ipv4/ip_forward:{on}\n\
         /proc/meminfo:MemTotal: 8131652 kB\n/proc/filesystems:nodev\toverlay\n"
    );
    let mut modules: String = (0..MODULES).map(|it| format!("driver_{it} built-in\n")).collect();
    if host.has_modules {
        kernel += &format!("/proc/sys/net/bridge/bridge-nf-call-iptables:{on}\n");
        modules += "br_netfilter loaded\n";
    }
    let unit = |(name, runs): (&str, bool)| {
        let (active, state) = if runs { ("active", "running") } else { ("inactive", "dead") };
        let enabled = if host.enabled.contains(name) { "enabled" } else { "disabled" };
        format!(
            "Id={name}.service\nLoadState=loaded\nActiveState={active}\nSubState={state}\n\
             UnitFileState={enabled}\n\n"
        )
    };
    [
        ("kernel", kernel),
        ("cpus", "4\n".into()),
        ("container", "none\n".into()),
        ("addresses", format!("2: eth0    inet {address}/15 scope global eth0\n")),
        ("units", [("kubelet", host.has_joined), ("containerd", true)].map(unit).concat()),
        ("modules", modules),
    ]
}

fn asked(host: &Host, world: &World, label: &str, shell: &str) -> String {
    let Host { name, address, .. } = host;
    let lines = |lines: &mut dyn Iterator<Item = String>| lines.map(|line| line + "\n").collect();
    match label {
        "identity" => host.file(Identity::PATH).into(),
        "record" => host.file(record::PATH_ON_NODE).into(),
        "lease" => host.file(lease::PATH_ON_NODE).into(),
        "uptime" => "86400\n".into(),
        "node" => format!("{name}\n"),
        "digests" => lines(&mut host.digests.iter().map(|(path, sum)| format!("{sum}  {path}"))),
        "enabled" => lines(&mut host.enabled.iter().cloned()),
        "authorized-keys" => format!("root\n{}\n", world.user_key),
        "settings-note" => host.file("/var/lib/hullwright/settings/declared.json").into(),
        "settings-watched" => host.watched.clone(),
        "serving-certificate" if host.has_joined => "yes\n".into(),
        "api-name" => host.api_name.clone(),
        "routes" => host.routes.clone(),
        "vxlan" => host.link.clone(),
        "nat" if !host.routes.is_empty() => "table ip hullwright { masquerade }\n".into(),
        "mtus" => "/sys/class/net/eth0/mtu:1500\n".into(),
        "programs" => format!("kubeadm v{VERSION}\nkubelet v{VERSION}\nkubectl\ncontainerd\n"),
        "images" => lines(&mut Image::ALL.iter().map(|image| image.reference(VERSION))),
        "capabilities" => "000001ffffffffff\n".into(),
        "system" => "machine x86_64\nid debian\nrelease 13\ntool apt-get\ntool gzip\ntool ip\n\
                     tool nft\ntool tar\ncgroup v2\ncontainerd 1.7.24\n"
            .into(),
        "paths" => {
            let asked = shell.split_whitespace().filter(|word| word.starts_with('/'));
            lines(&mut asked.filter(|path| exists(host, path)).map(String::from))
        }
        "ca" if host.has_joined => world.pki.authority.clone(),
        "advertised" if host.has_joined => format!("node-ip={address}\n"),
        _ if label.starts_with('/') => host.file(label).into(),
        _ if !host.is_control_plane => String::new(),
        "kept-ca" => world.pki.authority.clone(),
        "admin" => world.pki.kubeconfig.clone(),
        "servers" => lines(&mut SERVERS.iter().map(|it| format!("    image: {it}:v{VERSION}"))),
        "etcd" => {
            let peer = format!("https://{address}:2380");
            let list =
                serde_json::json!({"members": [{"ID": 1, "name": name, "peerURLs": [peer]}]});
            format!("{list}\nserving\n")
        }
        _ => String::new(),
    }
}

/// Of the files that kubeadm writes.
fn exists(host: &Host, path: &str) -> bool {
    let is_of_any_node = path.contains("/kubelet") || path.ends_with("/pki/ca.crt");
    match path.ends_with("/bridge") {
        true => path == CNI_PLUGIN,
        false => host.is_control_plane || host.has_joined && is_of_any_node,
    }
}
