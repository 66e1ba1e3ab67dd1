//! The planner's probe under a real shell, on a node made of a folder and a few stand-in programs.

#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::convert::identity;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use hullwright_facts::Seen;
use hullwright_facts::probe::{Depth, Probe, Readout};
use hullwright_model::DistributionName::{Kubeadm, Microk8s, Openshift};
use hullwright_model::{DistributionName, Identity};
use hullwright_planner::{HostFacts, Probed};

const CA: &str = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
const SNAP: &str = "/var/snap/microk8s/current";
const MOVED: [&str; 10] = [
    "/etc/kubernetes",
    "/etc/hullwright",
    "/etc/hosts",
    "/etc/cni",
    "/etc/origin",
    "/etc/sysconfig",
    "/var/lib",
    "/var/snap",
    "/run/containerd",
    "/run/systemd",
];
const STAND_INS: [(&str, &str); 14] = [
    (
        "systemctl",
        "case $* in show*) printf 'Id=kubelet.service\\nActiveState=active\\n';; is-system-running) echo running;; esac",
    ),
    ("systemd-detect-virt", "echo none; exit 1"),
    (
        "ip",
        "case $* in *route*) echo '10.1.0.0/24 via 192.0.2.2 dev eth0';; *) echo '2: eth0 inet 192.0.2.1/24';; esac",
    ),
    ("nft", "printf 'table ip hullwright {\\n masquerade\\n}\\n'"),
    ("ctr", "echo registry.k8s.io/pause:3.10"),
    ("kubeadm", "case $1 in version) echo v1.34.3;; *) echo registry.k8s.io/pause:3.10;; esac"),
    ("kubelet", "echo Kubernetes v1.34.3"),
    ("containerd", "echo containerd github.com/containerd/containerd 1.7.24 1.7.24"),
    ("dpkg-query", "printf 'hold kubeadm\\ninstall kubectl\\n'"),
    ("getent", "echo \"root:x:0:0::$HOME:/bin/sh\""),
    ("snap", "printf 'Name Version\\nmicrok8s v1.33.2 8355 1.33/stable canonical classic\\n'"),
    (
        "microk8s",
        "case $* in *readyz*) echo ok;; *version*) echo Client Version;; *) printf 'microk8s is running\\ncore/dns: disabled\\n';; esac",
    ),
    ("ss", "echo 'State Recv-Q'; echo 'LISTEN 0 users:((\"openshift\",pid=7,fd=3))'"),
    ("curl", "printf 200"),
];

struct Node {
    root: tempfile::TempDir,
    distribution: DistributionName,
    _socket: std::os::unix::net::UnixListener,
}

impl Node {
    fn new(distribution: DistributionName) -> Self {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("run/containerd")).unwrap();
        let socket = root.path().join("run/containerd/containerd.sock");
        let _socket = std::os::unix::net::UnixListener::bind(socket).unwrap();
        let node = Self { root, distribution, _socket };
        let (hosts, ours) = (node.at("/etc/hosts"), node.at("/etc/hullwright/routes.sh"));
        let kubeconfig = "    server: https://api.example:6443\n";
        let common = [
            (Identity::PATH, Identity::new("demo", "0123", "n1").to_json()),
            ("/var/lib/hullwright/written", format!("{}\n/gone\n", ours.display())),
            ("/var/lib/hullwright/settings/watched", format!("open {}\n", hosts.display())),
            ("/etc/hullwright/routes.sh", "ip route\n".into()),
            ("/etc/hullwright/software", "upstream\n".into()),
            ("/etc/hullwright/microk8s-addons", "yes\n".into()),
            ("/etc/hosts", "192.0.2.1 api.example\n192.0.2.1 api # hullwright\n".into()),
            ("/home/.ssh/authorized_keys", "ssh-ed25519 AAAA\n".into()),
        ];
        common.iter().for_each(|(path, text)| node.write(path, text));
        let own: &[(&str, &str)] = match distribution {
            Kubeadm => &[
                ("/etc/kubernetes/pki/ca.crt", CA),
                ("/etc/kubernetes/admin.conf", kubeconfig),
                ("/etc/kubernetes/manifests/kube-apiserver.yaml", "    image: api:v1.34.3\n"),
                ("/var/lib/kubelet/kubeadm-flags.env", "FLAGS=\"--node-ip=192.0.2.1\"\n"),
            ],
            Microk8s => &[
                (&format!("{SNAP}/args/kubelet"), "--node-ip=192.0.2.1\n"),
                (&format!("{SNAP}/certs/ca.crt"), CA),
                (&format!("{SNAP}/credentials/client.config"), kubeconfig),
                (&format!("{SNAP}/var/kubernetes/backend/info.yaml"), "Address: 192.0.2.1:19001\n"),
            ],
            Openshift => &[
                ("/etc/origin/node/node-config.yaml", "kind: NodeConfig\n"),
                ("/etc/origin/master/master-config.yaml", "kind: MasterConfig\n"),
                ("/etc/origin/master/ca.crt", CA),
            ],
        };
        own.iter().for_each(|(path, text)| node.write(path, text));
        for (name, body) in STAND_INS {
            node.install(&format!("/real/{name}"), body);
        }
        node
    }

    fn at(&self, path: &str) -> PathBuf {
        self.root.path().join(&path[1..])
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), text).unwrap();
    }

    /// Through a child, as a file that any thread of ours has open for writing cannot be run.
    fn install(&self, path: &str, body: &str) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        let write = r#"printf '#!/bin/sh\n%s\n' "$2" >"$1""#;
        let mut shell = Command::new("sh");
        assert!(
            shell
                .args(["-c", write, "sh"])
                .arg(self.at(path))
                .arg(body)
                .status()
                .unwrap()
                .success()
        );
        fs::set_permissions(self.at(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn real(&self, program: &str) -> Option<PathBuf> {
        let folders = [self.at("/real"), "/usr/bin".into(), "/usr/sbin".into(), "/bin".into()];
        folders.iter().map(|folder| folder.join(program)).find(|path| path.is_file())
    }

    /// `body` finds the program that it hides in `$real`.
    fn shim(&self, program: &str, body: &str) {
        let real = self.real(program).unwrap();
        self.install(&format!("/shims/{program}"), &format!("real={}\n{body}", real.display()));
    }

    fn unshim(&self) {
        fs::remove_dir_all(self.at("/shims")).unwrap();
    }

    fn run(&self, script: &str) -> Readout {
        let root = self.root.path().to_str().unwrap();
        let moved =
            |script: String, folder: &&str| script.replace(folder, &format!("{root}{folder}"));
        let mut shell = Command::new("/bin/sh");
        shell.env("PATH", format!("{root}/shims:{root}/real:/usr/bin:/bin"));
        shell.env("HOME", self.at("/home")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut shell = shell.spawn().unwrap();
        let script = MOVED.iter().fold(script.to_owned(), moved);
        shell.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
        let output = shell.wait_with_output().unwrap().stdout;
        Readout::parse(&String::from_utf8_lossy(&output).replace(root, "")).unwrap()
    }

    fn probe_by(&self, seconds: u64, edit: fn(String) -> String) -> Probed {
        let distribution = hullwright_distros::of(self.distribution);
        let readout = self.run(&edit(hullwright_planner::probe::script(
            distribution,
            Duration::from_secs(seconds),
        )));
        hullwright_planner::probe::read("n1", distribution, &readout)
    }

    fn probe(&self) -> Probed {
        self.probe_by(600, identity)
    }

    /// Without `timeout` before each program, which takes longer to start than most of them run.
    fn probe_without_deadlines(&self) -> Probed {
        self.probe_by(600, |script| script.replace("limiter=/usr/bin/timeout", "limiter="))
    }

    /// Each program that the script runs, with its process group.
    fn programs_of(&self, script: &str) -> BTreeSet<(String, String)> {
        let words = script.split(|c: char| !c.is_ascii_alphanumeric() && !"-_./".contains(c));
        let words: BTreeSet<_> = words.filter(|it| !it.is_empty() && !it.contains('/')).collect();
        let log = self.at("/log");
        for word in words.into_iter().filter(|word| self.real(word).is_some()) {
            let note = format!("read -r _ _ _ _ group _ </proc/$$/stat; echo {word} $group");
            self.shim(word, &format!("{note} >>{}\nexec $real \"$@\"", log.display()));
        }
        self.run(script);
        self.unshim();
        let lines = fs::read_to_string(&log).unwrap();
        fs::remove_file(log).unwrap();
        lines
            .lines()
            .map(|it| it.split_once(' ').unwrap())
            .map(|(a, b)| (a.into(), b.into()))
            .collect()
    }
}

/// All that a plan may read, but for what passes with time or tells only of the programs' files.
fn as_planned(facts: &HostFacts) -> String {
    let mut sections = facts.sections.reveal().clone();
    sections.retain(|label, _| !["uptime", "mtus", "health"].contains(label));
    for text in sections.values_mut() {
        let lines = text.lines().filter(|line| !line.starts_with("stamp"));
        *text = Vec::from_iter(lines).join("\n");
    }
    let node = &facts.node;
    let settings = (node.in_container(), node.addresses(), node.unit_active("kubelet"));
    let at_boot = (node.swap_persistent(), node.sysctl_running("net.ipv4.ip_forward"));
    format!("{:#?}", (sections, &facts.identity, &facts.digests, &facts.busy, settings, at_boot))
}

#[test]
fn a_program_that_fails_or_prints_noise_changes_no_fact_but_to_unknown() {
    let faults = [
        "exit 1",
        "echo 'Input/output error' >&2; exit 2",
        "echo 'Welcome to this host!'; exec $real \"$@\"",
        "$real \"$@\"; status=$?; echo 'Have a nice day!'; exit $status",
        "echo 'Welcome to this host!'",
    ];
    let mut tried = BTreeSet::new();
    for distribution in [Kubeadm, Microk8s, Openshift] {
        let node = Node::new(distribution);

        let script = hullwright_planner::probe::script(
            hullwright_distros::of(distribution),
            Duration::from_secs(600),
        );
        let programs: BTreeSet<_> = node.programs_of(&script).into_iter().map(|it| it.0).collect();
        // These serve sections that differ between distributions.
        let is_new = |it: &String| tried.insert(it.clone()) || ["sed", "head"].contains(&&**it);
        let programs = Vec::from_iter(programs.into_iter().filter(is_new));
        let try_on_each = |fault| {
            let node = Node::new(distribution);
            let sound = as_planned(node.probe().whole().unwrap());
            for program in &programs {
                node.shim(program, fault);
                if let Ok(facts) = node.probe_without_deadlines().whole() {
                    assert_eq!(as_planned(facts), sound, "{distribution:?}, {program}: {fault}");
                }
                node.unshim();
            }
        };
        std::thread::scope(|threads| _ = faults.map(|it| threads.spawn(move || try_on_each(it))));
    }
    for program in ["cat", "ctr", "sha256sum", "snap", "ss", "systemctl"] {
        assert!(tried.contains(program), "{program} was not run");
    }
}

#[test]
fn every_program_runs_under_a_deadline_also_for_doctor() {
    for distribution in [Kubeadm, Microk8s, Openshift] {
        let node = Node::new(distribution);
        let planners = hullwright_planner::probe::script(
            hullwright_distros::of(distribution),
            Duration::from_secs(600),
        );
        for script in [planners, Probe::new(Depth::Full).with_admin_kubeconfig().script()] {
            let mut unbounded = node.programs_of(&script);
            // `timeout` makes a group of its own, and ends all of it.
            let stat = fs::read_to_string("/proc/self/stat").unwrap();
            unbounded.retain(|(_, group)| stat.split(' ').nth(4) == Some(group));
            assert_eq!(unbounded, BTreeSet::new(), "{distribution:?}");
        }
    }
}

#[test]
fn a_program_that_hangs_is_named_and_the_later_sections_are_read() {
    let node = Node::new(Kubeadm);
    node.shim("ctr", "sleep 600");
    let probed = node.probe_by(2, identity);
    let Seen::Unknown(why) = probed.section("images") else { panic!("{probed:?}") };
    assert!(why.cause.starts_with("ctr did not end in"), "{why}");
    assert_eq!(probed.section("ca"), Seen::Known(CA));
}

#[test]
fn a_file_is_known_absent_or_unknown() {
    let node = Node::new(Kubeadm);
    let ca = node.at("/etc/kubernetes/pki/ca.crt");
    let is_unknown = |label| matches!(node.probe().section(label), Seen::Unknown(_));
    for text in ["", "no newline", "Linux\n\n\n"] {
        fs::write(&ca, text).unwrap();
        assert_eq!(node.probe().section("ca"), Seen::Known(text));
    }
    fs::remove_file(&ca).unwrap();
    assert_eq!(node.probe().section("ca"), Seen::Absent);
    // A read error, a link to nothing, and a link to itself.
    for target in [Path::new("/proc/self/mem"), Path::new("/nowhere"), &ca] {
        symlink(target, &ca).unwrap();
        assert!(is_unknown("ca"), "{target:?}");
        fs::remove_file(&ca).unwrap();
    }
    // A disk that is not mounted may hold the data.
    symlink("/nowhere", node.at("/var/lib/etcd")).unwrap();
    assert!(is_unknown("paths") && is_unknown("etcd"));
}

#[test]
fn a_host_that_has_only_a_program_of_ours_is_known() {
    let node = Node::new(Kubeadm);
    let program = node.at("/var/lib/kubelet-program");
    fs::write(&program, vec![0; 2 << 20]).unwrap();
    fs::write(node.at("/var/lib/hullwright/written"), format!("{}\n", program.display())).unwrap();
    assert_eq!(node.probe().whole().unwrap().digests.len(), 0);
}

#[test]
fn a_damaged_identity_is_unknown_and_not_absent() {
    let node = Node::new(Kubeadm);
    for text in ["", "\n", "{\"format\": 1, \"clus", "\0\0\0\0", "{\"format\": 99}"] {
        node.write(Identity::PATH, text);
        let probed = node.probe();
        assert!(matches!(probed.identity(), Seen::Unknown(_)), "{text:?}");
        assert!(probed.whole().unwrap_err().contains("node.json"), "{text:?}");
    }
}

#[test]
fn what_is_truly_broken_is_known_to_be() {
    let node = Node::new(Kubeadm);
    node.shim("systemctl", "case $* in *is-active*) exit 3;; esac; exec $real \"$@\"");
    node.shim("ctr", "echo 'connection refused' >&2; exit 1");
    node.shim("nft", "echo 'Error: No such file or directory' >&2; exit 1");
    node.shim("kubeadm", "kill -BUS $$");
    let probed = node.probe();
    let facts = probed.whole().unwrap();
    assert_eq!((probed.section("images"), probed.section("nat")), (Seen::Absent, Seen::Absent));
    assert!(facts.lists("programs", "kubelet v1.34.3"));
    assert!(!facts.section("programs").contains("kubeadm"));
}

#[test]
fn an_api_that_is_down_is_known_to_be() {
    let node = Node::new(Openshift);
    node.shim("curl", "printf 000; exit 28");
    assert!(node.probe().whole().unwrap().section("api").starts_with("starting"));
    node.shim("ss", "echo 'State Recv-Q'");
    assert!(node.probe().whole().unwrap().section("api").starts_with("starting"));

    let node = Node::new(Microk8s);
    node.shim("microk8s", "case $* in *readyz*) exit 1;; esac; exec $real \"$@\"");
    assert!(!node.probe().whole().unwrap().lists("microk8s", "ready yes"));
}
