//! Hosts of each system that we support, prepared from upstream's packages.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use hullwright_config::{ClusterFile, templates};
use hullwright_facts::node::{Address, SwapEntry, SwapKind};
use hullwright_facts::{Fact, Origin};
use hullwright_model::{Inventory, Machine, NetworkStatus, Power, Result, Role, Secret};
use hullwright_planner::{HostFacts, Observed, Op, Plan, Request};

use crate::host::{Host, Kind};
use crate::world::ID;

const APT: &str = "tool apt-get\ntool gzip\ntool ip\ntool tar\n";
const DNF: &str = "tool gzip\ntool ip\n";
const ALL_TOOLS: &str = "tool iptables\ntool nft\ntool tar\n";

/// A new cluster's machines, each with what the probe says of its system.
struct Site {
    fields: String,
    version: &'static str,
    hosts: Vec<(Host, String)>,
    /// The containerd that installing has left, once that has happened.
    installed: Option<&'static str>,
    swap: Option<Vec<SwapEntry>>,
    /// The fields of a file for the ssh provider, whose safeguards and sources then count.
    as_own_hosts: Option<&'static str>,
}

fn system(id: &str, release: &str, machine: &str, more: &str) -> String {
    let tools = if matches!(id, "debian" | "ubuntu") { APT } else { DNF };
    format!("machine {machine}\nid {id}\nrelease {release}\nname {id} {release}\n{tools}{more}\n")
}

impl Site {
    /// A machine named `master-N` is a control plane.
    fn new(version: &'static str, fields: &str, systems: &[(&str, String)]) -> Self {
        let host = |((name, system), number): (&(&str, String), u8)| {
            let pool = name.split('-').next().unwrap();
            let machine = Machine {
                id: number.to_string(),
                name: name.to_string(),
                pool: pool.into(),
                role: if pool == "master" { Role::ControlPlane } else { Role::Worker },
                address: Ipv4Addr::new(192, 0, 2, number),
                power: Power::On,
            };
            (Host::new(Kind::PlainVm, machine, version), system.clone())
        };
        let count = |pool: &str| systems.iter().filter(|(name, _)| name.starts_with(pool)).count();
        let fields = format!(
            "version: {version}\n{fields}\npools: [{{name: master, role: control-plane, count: {}}}, \
             {{name: worker, role: worker, count: {}}}]",
            count("master"),
            count("worker")
        );
        Self {
            fields,
            version,
            hosts: systems.iter().zip(1..).map(host).collect(),
            installed: None,
            swap: None,
            as_own_hosts: None,
        }
    }

    fn of_one(version: &'static str, system: String) -> Self {
        Self::new(version, "software: {source: upstream}", &[("master-1", system)])
    }

    fn facts(&self, host: &Host, system: &str) -> HostFacts {
        let mut facts = host.facts(String::new());
        let mut sections = facts.sections.reveal().clone();
        let (mut system, mut programs) = (system.to_owned(), String::new());
        if let Some(containerd) = self.installed {
            let images = [
                "kube-apiserver:v1",
                "kube-proxy:v1",
                "coredns/coredns:v1",
                "pause:3.99",
                "etcd:3",
            ];
            let images: String =
                images.map(|image| format!("image registry.k8s.io/{image}\n")).concat();
            system = format!(
                "containerd containerd {containerd}\n{ALL_TOOLS}{images}kubeadm packaged\nhold kubeadm\nhold kubectl\nhold kubelet\n{system}"
            );
            programs = format!("containerd\nkubectl\nkubeadm v{0}\nkubelet v{0}\n", self.version);
        }
        sections.extend([("system", system), ("programs", programs)]);
        facts.sections = Secret::new(sections);
        let own = Address {
            interface: "eth0".into(),
            ip: host.machine.address.into(),
            prefix_length: 24,
            dynamic: false,
            origin: Origin::default(),
        };
        facts.node.addresses = Fact::new(vec![own], Origin::default());
        if let Some(entries) = &self.swap {
            facts.node.swap.persistent = Fact::new(entries.clone(), Origin::default());
        }
        facts
    }

    fn plan(&self) -> Result<Plan> {
        let file = templates::minimal("demo")
            + &self.fields.replace("{source: upstream}", crate::downloads::PACKAGES);
        let mut cluster = ClusterFile::parse("cluster.yaml", file.as_bytes())?.resolve(ID, None)?;
        if let Some(fields) = self.as_own_hosts {
            let pools = "pools: [{name: master, role: control-plane, hosts: [192.0.2.1]}]";
            let file =
                format!("{}provider: {{ssh: {{}}}}\n{pools}\n{fields}", templates::minimal("demo"));
            let own = ClusterFile::parse("cluster.yaml", file.as_bytes())?.resolve(ID, None)?;
            (cluster.safeguards, cluster.access) = (own.safeguards, own.access);
            cluster.network.ingress = own.network.ingress;
            cluster.network.node_port_addresses = own.network.node_port_addresses;
        }
        // The file takes none for local machines, which these are in name only.
        cluster.api.virtual_ip = (self.hosts.len() > 3).then_some(Ipv4Addr::new(192, 0, 2, 100));
        let request = Request {
            cluster: &cluster,
            distribution: hullwright_distros::of(cluster.distribution),
            file: &file,
            only: None,
            replace: None,
            now: jiff::Timestamp::UNIX_EPOCH,
            entropy: Secret::new([0; 32]),
            azure_machines: None,
            survey: &Default::default(),
        };
        let api_endpoint = (Ipv4Addr::LOCALHOST, 1).into();
        let links = cluster.host_links().cloned().unwrap_or_default();
        let site = Some(NetworkStatus { links, ..NetworkStatus::remote(ID.into(), api_endpoint) });
        let machines = self.hosts.iter().map(|(host, _)| host.machine.clone()).collect();
        let hosts = self
            .hosts
            .iter()
            .map(|(host, system)| (host.machine.name.clone(), Ok(self.facts(host, system).into())));
        let mut observed = Observed {
            inventory: Inventory { network: site, machines, record: None },
            hosts: BTreeMap::from_iter(hosts),
            ..Observed::default()
        };
        let first = hullwright_planner::plan(
            &request,
            &hullwright_planner::Goal::None,
            &observed,
            &Default::default(),
        )?;
        let Some(Op::SaveRecord(record)) = first.steps.first().map(|step| &step.op) else {
            return Ok(first);
        };
        observed.inventory.record = Some(record.to_json());
        hullwright_planner::plan(
            &request,
            &hullwright_planner::Goal::None,
            &observed,
            &Default::default(),
        )
    }

    /// Runs the next stage, and gives the scripts of its steps whose names pass.
    fn stage(&mut self, is_shown: impl Fn(&str, &str) -> bool) -> String {
        let mut shown = String::new();
        for step in self.plan().unwrap().steps {
            let Op::Job { job, script } = &step.op else { continue };
            let name = &job.name();
            let host = self.hosts.iter_mut().find(|(host, _)| host.machine.name == step.subject);
            host.unwrap().0.run(job, script);
            if is_shown(&step.subject, name) {
                shown += &format!("### {}\n{}", step.title, without_functions(script.body()));
            }
        }
        shown
    }

    /// What installs the software, and then what prepares the host around it.
    fn runbook(&mut self, containerd: &'static str) -> String {
        let software = self.stage(|_, job| job != "claim");
        self.installed = Some(containerd);
        for (_, system) in &mut self.hosts {
            *system = system
                .replace("firewalld running", "firewalld running hullwright-in hullwright-pods");
            *system = system.replace("ufw on", "");
        }
        software + &self.stage(|_, job| job == "prepare" || job == "images")
    }
}

/// They are the same on every system, and are run by the tests on real nodes.
fn without_functions(script: &str) -> String {
    let mut is_inside = false;
    let kept = script.split_inclusive('\n').filter(|line| {
        let was_inside = is_inside || line.ends_with("() {\n");
        is_inside = was_inside && *line != "}\n";
        !was_inside && !line.starts_with("# ")
    });
    kept.collect()
}

#[test]
fn each_system_is_prepared_by_what_it_has() {
    let hardened = "selinux enforcing\nselinux-at-boot enforcing\nfirewalld running\nnetwork-manager installed";
    for (name, version, system, containerd) in [
        (
            "debian_12",
            "1.34.3",
            system("debian", "12", "x86_64", "containerd containerd 1.6.20~ds1"),
            "v2.3.4",
        ),
        ("debian_13", "1.35.1", system("debian", "13", "x86_64", ""), "1.7.24~ds1"),
        (
            "ubuntu",
            "1.37.4",
            system("ubuntu", "24.04", "aarch64", &format!("{ALL_TOOLS}ufw on")),
            "2.2.1",
        ),
        ("amazon_linux", "1.37.4", system("amzn", "2023", "aarch64", "tool tar"), "2.2.5"),
        ("rocky", "1.36.4", system("rocky", "9.6", "x86_64", hardened), "v2.3.4"),
    ] {
        insta::assert_snapshot!(name, Site::of_one(version, system).runbook(containerd));
    }
}

#[test]
fn one_host_that_cannot_be_prepared_stops_the_plan_for_all() {
    let judge = |software: &str, id, release, machine| {
        let hosts = [
            ("master-1", system("debian", "13", "x86_64", ALL_TOOLS)),
            ("worker-1", system(id, release, machine, "")),
        ];
        Site::new("1.34.3", software, &hosts).plan().map(drop).map_err(|error| error.message)
    };
    let upstream = "software: {source: upstream}";
    for (id, release) in [
        ("debian", "12"),
        ("ubuntu", "22.04"),
        ("ubuntu", "26.04"),
        ("rhel", "9.4"),
        ("almalinux", "9.0"),
        ("rocky", "10.0"),
        ("debian", ""),
    ] {
        assert_eq!(judge(upstream, id, release, "aarch64"), Ok(()));
    }
    for (id, release) in [
        ("debian", "11"),
        ("ubuntu", "20.04"),
        ("ubuntu", "26.10"),
        ("amzn", "2"),
        ("rocky", "8.10"),
        ("arch", ""),
    ] {
        let refusal = judge(upstream, id, release, "x86_64").unwrap_err();
        assert!(refusal.starts_with(&format!("worker-1 runs {id}")), "{refusal}");
    }
    let used = [("master-1", system("debian", "13", "x86_64", "kubeadm packaged"))];
    assert!(
        Site::new("1.34.3", "", &used)
            .plan()
            .unwrap_err()
            .message
            .contains("has Kubernetes' packages")
    );
    for (software, machine, why) in [
        (upstream, "armv7l", "worker-1 has a armv7l processor"),
        ("", "aarch64", "the assembled bundle is for amd64"),
        ("software: {bundle: k.tar}", "x86_64", "worker-1 lacks nft"),
    ] {
        assert!(judge(software, "debian", "13", machine).unwrap_err().contains(why), "{why}");
    }
}

#[test]
fn containerd_is_replaced_only_if_it_is_too_old_for_the_version() {
    for (version, containerd, is_replaced) in [
        ("1.33.4", "1.6.20", true),
        ("1.35.1", "1.7.24", false),
        ("1.36.0", "1.7.24", true),
        ("1.36.0", "v2.1.4", true),
        ("1.37.4", "v2.2.1", false),
    ] {
        let found =
            system("ubuntu", "22.04", "x86_64", &format!("containerd containerd {containerd}"));
        let script = Site::of_one(version, found).stage(|_, _| true);
        assert_eq!(script.contains("containerd-static"), is_replaced, "{version} on {containerd}");
        assert!(!script.contains("install_plain containerd"));
    }
}

#[test]
fn cgroup_v1_is_let_through_where_it_is_seen_and_would_be_refused() {
    for (version, cgroup, is_needed) in
        [("1.34.3", "v1", false), ("1.35.0", "v1", true), ("1.35.0", "v2", false)]
    {
        let mut site =
            Site::of_one(version, system("debian", "13", "x86_64", &format!("cgroup {cgroup}")));
        site.stage(|_, _| false);
        site.installed = Some("1.7.24");
        let scripts = site.stage(|_, _| true);
        for workaround in [r#""failCgroupV1": false"#, "SystemVerification"] {
            assert_eq!(scripts.contains(workaround), is_needed, "{version} on {cgroup}");
        }
        assert!(scripts.contains("IfNotPresent") && !scripts.contains("imageTag"));
    }
}

#[test]
fn swap_is_turned_off_in_each_form() {
    let mut site = Site::of_one("1.34.3", system("ubuntu", "24.04", "x86_64", ""));
    let entry = |(kind, name): (_, &str)| SwapEntry {
        kind,
        name: name.into(),
        origin: Origin::new(name, Some(7), ""),
    };
    let forms = [
        (SwapKind::Fstab, "UUID=1"),
        (SwapKind::Unit, "swapfile.swap"),
        (SwapKind::ZramGenerator, "/usr/lib/systemd/zram-generator.conf"),
        (SwapKind::AzureAgent, "/etc/waagent.conf"),
        (SwapKind::BootScript, "/etc/rc.local"),
    ];
    site.swap = Some(forms.map(entry).into());
    let runbook = site.runbook("2.2.1");
    let prepare = runbook.split_once("### prepare the host\n").unwrap().1;
    insta::assert_snapshot!("swap", prepare.split_inclusive("swapoff --all\n").next().unwrap());
}

#[test]
fn etcd_and_vrrp_are_open_among_control_planes_alone() {
    let fields = "software: {source: upstream}";
    let with = |firewall: &str| {
        let names = ["master-1", "master-2", "master-3", "worker-1"];
        Site::new(
            "1.34.3",
            fields,
            &names.map(|name| (name, system("debian", "13", "x86_64", firewall))),
        )
    };
    let rules =
        |firewall, node| with(firewall).stage(|subject, job| subject == node && job == "firewall");

    let policy = rules("firewalld-at-boot on", "master-1");
    let open_to = |what: &str| {
        let lines = policy.lines().filter(|line| line.contains(what));
        Vec::from_iter(lines.map(|line| line.split('"').nth(3).unwrap()))
    };
    assert_eq!(open_to("2379-2380"), ["192.0.2.2/32", "192.0.2.3/32"]);
    assert_eq!(open_to("vrrp"), open_to("2379-2380"));
    assert_eq!(open_to("8472").len(), 3);
    assert!(!policy.contains("--reload"));
    assert!(!rules("firewalld running", "worker-1").contains("2379"));

    let gone = "allow proto tcp from 192.0.2.9/32 to any port 2379:2380";
    let kept = "allow proto tcp from any to any port 6443";
    let listed = format!(
        "ufw on\nufw-rule allow x comment 'hullwright {gone}'\nufw-rule allow y comment 'hullwright {kept}'"
    );
    let commands = rules(&listed, "master-1");
    assert!(commands.contains(&format!("ufw delete {gone}\n")), "{commands}");
    assert!(
        commands.contains("from 192.0.2.2/32 to any port 2379:2380") && !commands.contains("6443")
    );
}

#[test]
fn selinux_turns_permissive_only_if_the_file_says_so() {
    let enforcing = "selinux enforcing\nselinux-at-boot enforcing";
    for (fields, is_changed) in [("", false), ("software: {selinux: permissive}", true)] {
        let mut site = Site::of_one("1.36.4", system("rocky", "9.6", "x86_64", enforcing));
        site.as_own_hosts = Some(fields);
        let runbook = site.runbook("v2.3.4");
        assert_eq!(["setenforce", "SELINUX="].map(|it| runbook.contains(it)), [is_changed; 2]);
    }
}

#[test]
fn the_api_and_the_node_ports_are_open_only_to_the_nodes_and_those_named() {
    let rules = |firewall: &str, fields| {
        let host =
            |name| (name, system("debian", "13", "x86_64", &format!("{ALL_TOOLS}{firewall}")));
        let mut site = Site::new(
            "1.34.3",
            "software: {source: upstream}",
            &["master-1", "worker-1"].map(host),
        );
        site.as_own_hosts = Some(fields);
        site.stage(|subject, job| subject == "master-1" && job == "firewall")
    };
    let named = "access: {allowFrom: [203.0.113.0/24]}\n\
                 network: {ingress: [{ports: [30443], from: [0.0.0.0/0]}]}";
    for firewall in ["ufw on", "firewalld running"] {
        let sources = |script: &str, port: &str| -> Vec<&str> {
            let lines = script.lines().filter(|it| it.contains(port) && !it.contains("dport"));
            let known = ["203.0.113.0/24", "192.0.2.2/32"];
            lines
                .map(|line| known.into_iter().find(|it| line.contains(it)).unwrap_or("anywhere"))
                .collect()
        };
        let (closed, open) = (rules(firewall, ""), rules(firewall, named));
        assert_eq!(sources(&closed, "6443"), ["192.0.2.2/32"]);
        assert_eq!(sources(&closed, "32767"), [""; 0]);
        assert_eq!(sources(&open, "6443"), ["203.0.113.0/24", "192.0.2.2/32"]);
        assert_eq!(sources(&open, "32767"), ["203.0.113.0/24"; 2]);
        assert!(closed.contains("ip saddr 192.0.2.2/32 return\n    drop"), "{closed}");
        let admitted =
            "ip saddr 203.0.113.0/24 return\n    ip saddr 0.0.0.0/0 tcp dport 30443 return";
        assert!(open.contains(admitted), "{open}");
    }
    assert_eq!(rules("", named), "");
}

#[test]
fn upstreams_kube_proxy_uses_iptables_and_no_firewall_is_left_without_nft() {
    for (network, mode) in [("", "iptables"), ("network: {proxyMode: nftables}", "nftables")] {
        let hosts = [("master-1", system("debian", "13", "x86_64", ""))];
        let fields = format!("software: {{source: upstream}}\n{network}");
        let mut site = Site::new("1.34.3", &fields, &hosts);
        site.as_own_hosts = Some("");
        site.stage(|_, _| false);
        site.installed = Some("1.7.24");
        let scripts = site.stage(|_, _| true);
        assert!(scripts.contains(&format!(r#""mode": "{mode}""#)), "{scripts}");
        assert!(scripts.contains("\"nodePortAddresses\": [\n    \"0.0.0.0/0\""));
        assert_eq!(scripts.contains(r#""localhostNodePorts": false"#), mode == "iptables");
    }
    let hosts = [("master-1", system("debian", "13", "x86_64", "ufw on"))];
    let mut site =
        Site::new("1.34.3", "software: {bundle: k.tar}\nnetwork: {plugin: flannel}", &hosts);
    site.as_own_hosts = Some("");
    assert!(site.plan().unwrap_err().message.contains("cannot close the NodePorts"));
    site.as_own_hosts = Some("network: {nodePortAddresses: primary}");
    site.plan().unwrap();
}

#[test]
fn kube_vip_keeps_a_short_lease_but_no_other_difference() {
    const MANIFEST: &str = "/etc/kubernetes/manifests/hullwright-virtual-ip.yaml";
    let names = ["master-1", "master-2", "master-3", "worker-1"];
    let hosts = names.map(|name| (name, system("debian", "13", "x86_64", "")));
    let mut site = Site::new("1.34.3", "software: {source: upstream}", &hosts);
    site.runbook("1.7.24");
    let written = site.hosts[0].0.files[MANIFEST].clone();
    let mut pod: serde_json::Value = serde_json::from_str(&written).unwrap();
    let variables = pod["spec"]["containers"][0]["env"].as_array_mut().unwrap();
    assert_eq!(variables.pop().unwrap()["value"], "127.0.0.1:2112");
    for (variable, (now, earlier)) in
        variables.iter_mut().rev().zip([("2", "1"), ("10", "3"), ("15", "5")])
    {
        assert_eq!(std::mem::replace(&mut variable["value"], earlier.into()), now);
    }
    let short = format!("{pod:#}\n");
    for (found, left) in [(short.clone(), &short), (short.replace(".100", ".101"), &written)] {
        site.hosts[0].0.files.insert(MANIFEST.into(), found);
        let scripts = site.stage(|node, job| node == "master-1" && job == "prepare");
        assert_eq!(&site.hosts[0].0.files[MANIFEST], left);
        assert_eq!(scripts.contains("drop_virtual_ip"), *left == written);
    }
}
