//! A model of MicroK8s on the user's hosts. It refuses a step that the real thing would.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use hullwright_config::ClusterFile;
use hullwright_model::document::items;
use hullwright_model::{HostId, Inventory, Machine, Power, Result, Role, Script, Secret};
use hullwright_planner::{
    ApiFacts, Change, Goal, Handover, Job, NodeObject, Observed, Op, Plan, Request, Step,
};
use serde_json::{Value, json};

use super::host::{Computer, pem};
use crate::story;
use crate::world::{ID, merge};

pub const COREDNS: &str = "/apis/apps/v1/namespaces/kube-system/deployments/coredns";
pub const NAMES: [&str; 6] = ["ant", "bee", "cat", "dog", "eel", "fox"];
pub const COREFILE: &str = "/api/v1/namespaces/kube-system/configmaps/coredns";
const ADDONS: [&str; 4] = ["dns", "ingress", "metallb", "registry"];

#[derive(Default)]
pub struct World {
    file: String,
    pub goal: Goal,
    record: Option<String>,
    pub hosts: BTreeMap<String, Computer>,
    /// The addresses in the cluster's dqlite.
    pub members: Vec<Ipv4Addr>,
    pub nodes: BTreeMap<String, Value>,
    pub objects: BTreeMap<String, Value>,
    /// With their arguments.
    pub addons: BTreeMap<String, Vec<String>>,
    pub history: Vec<Step>,
    counter: u32,
}

pub fn address(name: &str) -> Ipv4Addr {
    Ipv4Addr::new(192, 0, 2, 1 + NAMES.iter().position(|it| *it == name).unwrap() as u8)
}

/// The words of the first line that starts so.
fn words(script: &str, start: &str) -> Option<Vec<String>> {
    shlex::split(script.lines().find_map(|line| line.strip_prefix(start))?)
}

impl World {
    pub fn built(control_planes: &[&str], workers: &[&str], fields: &str) -> Self {
        let mut world = Self::default();
        world.list(control_planes, workers, fields);
        assert_eq!(world.apply(), []);
        world.history.clear();
        world
    }

    /// Writes the file, and lists the hosts as their provider would. In `fields`, lines that start
    /// with `master.` or `worker.` go to that pool.
    pub fn list(&mut self, control_planes: &[&str], workers: &[&str], fields: &str) {
        let pools =
            [("master", Role::ControlPlane, control_planes), ("worker", Role::Worker, workers)];
        let is_of_pool = |line: &str| line.starts_with("master.") || line.starts_with("worker.");
        let version = if fields.contains("version") { "" } else { "version: 1.33\n" };
        self.file = format!(
            "apiVersion: hullwright/v1\nkind: Cluster\nname: demo\nprovider: {{ssh: {{}}}}\n\
             distribution: microk8s\n{version}{}\npools:\n",
            Vec::from_iter(fields.lines().filter(|line| !is_of_pool(line))).join("\n")
        );
        for host in self.hosts.values_mut() {
            host.disk.machine.id = HostId { place: None, key: None }.to_string();
        }
        for (pool, role, names) in pools {
            let hosts = Vec::from_iter(names.iter().map(|it| address(it).to_string())).join(", ");
            self.file +=
                &format!("- name: {pool}\n  role: {}\n  hosts: [{hosts}]\n", role.as_str());
            for own in fields.lines().filter_map(|it| it.strip_prefix(pool)?.strip_prefix('.')) {
                self.file += &format!("  {own}\n");
            }
            for name in names {
                let machine = Machine {
                    id: HostId { place: Some(address(name).to_string()), key: None }.to_string(),
                    name: name.to_string(),
                    pool: pool.into(),
                    role,
                    address: address(name),
                    power: Power::On,
                };
                let host = self.hosts.entry(name.to_string());
                host.or_insert_with(|| Computer::new(machine.clone())).disk.machine =
                    machine.clone();
            }
        }
    }

    pub fn host(&mut self, name: &str) -> &mut Computer {
        self.hosts.get_mut(name).unwrap()
    }

    pub fn plan(&self) -> Result<Plan> {
        let Self { file, goal, record, hosts, members, nodes, objects, addons, .. } = self;
        let state = (file, record, hosts, members, nodes, objects, addons);
        story::once_for(state, goal, || self.run_planner())
    }

    fn run_planner(&self) -> Result<Plan> {
        let observed = self.observe();
        let recorded = observed.record()?.map(|record| record.cluster);
        let file = ClusterFile::parse("cluster.yaml", self.file.as_bytes())?;
        let mut cluster = file.resolve(ID, recorded.as_ref())?;
        let software = &mut cluster.software;
        let located = software.snaps.iter().map(|it| (it.clone(), (it.into(), "digest".into())));
        software.located.0.extend(located);
        let request = Request {
            cluster: &cluster,
            distribution: hullwright_distros::of(cluster.distribution),
            file: &self.file,
            only: None,
            replace: None,
            now: jiff::Timestamp::UNIX_EPOCH,
            entropy: Secret::new([0; 32]),
            azure_machines: None,
            survey: &Default::default(),
        };
        hullwright_planner::plan(&request, &self.goal, &observed, &Default::default())
    }

    /// Each as `ACTION NAME`, with `!` if it loses data.
    pub fn changes(&self) -> Vec<String> {
        self.plan().unwrap().changes.iter().map(crate::world::in_short).collect()
    }

    /// Runs to an empty plan, and gives the changes that the first plan did not foresee.
    pub fn apply(&mut self) -> Vec<Change> {
        self.apply_for(usize::MAX)
    }

    /// As `apply`, killed after this many steps.
    pub fn apply_for(&mut self, steps: usize) -> Vec<Change> {
        story::apply_for(self, steps).1
    }

    pub fn did(&self, title: &str) -> Vec<&str> {
        let done = self.history.iter().filter(|step| step.title == title);
        done.map(|step| step.subject.as_str()).collect()
    }

    /// Whether its API is the cluster's, and has a quorum.
    fn serves(&self, host: &Computer) -> bool {
        let is_up = |host: &Computer| {
            self.members.contains(&host.address())
                && host.disk.answers()
                && host
                    .snap
                    .as_ref()
                    .is_some_and(|it| !it.is_stopped && (it.is_bound || !host.joins))
        };
        let up = self.hosts.values().filter(|host| is_up(host)).count();
        is_up(host) && (self.members.len() < 3 || up * 2 > self.members.len())
    }

    fn has_api(&self) -> bool {
        self.hosts.values().any(|host| self.serves(host))
    }

    pub fn observe(&self) -> Observed {
        let mut objects = self.objects.clone();
        objects
            .insert(NodeObject::LIST.into(), json!({"items": Vec::from_iter(self.nodes.values())}));
        let disabled =
            Vec::from_iter(ADDONS.into_iter().filter(|it| !self.addons.contains_key(*it)));
        let facts = |host: &Computer| {
            let is_member = self.members.contains(&host.address());
            // One that stands alone answers too, for a cluster of its own.
            let is_alone =
                host.snap.as_ref().is_some_and(|it| !it.is_bound && it.upstream.is_none());
            let is_ready = self.serves(host) || is_alone && host.joins;
            let members = if is_member { &self.members[..] } else { &[] };
            host.disk.probed(host.facts(is_ready, members, &disabled))
        };
        Observed {
            inventory: Inventory {
                network: None,
                machines: self.hosts.values().map(|host| host.disk.machine.clone()).collect(),
                record: self.record.clone(),
            },
            hosts: self.hosts.iter().map(|(name, host)| (name.clone(), facts(host))).collect(),
            api: self.has_api().then(|| ApiFacts::read(objects).unwrap()).ok_or("refused".into()),
        }
    }

    fn run(&mut self, step: &Step) {
        let name = step.subject.as_str();
        self.counter += 1;
        match &step.op {
            Op::SaveRecord(record) => self.record = Some(record.to_json()),
            Op::DestroyMachine(..) => _ = self.hosts.remove(name).unwrap(),
            Op::Upload { .. } => assert!(self.host(name).disk.answers()),
            Op::Job { job, script } => self.job(name, job, script),
            Op::Handover(handover) => self.join(name, handover),
            Op::RollOut(rollout) => {
                for edit in rollout.batches.iter().flatten() {
                    crate::changes::write(&mut self.host(&edit.machine.name).disk, edit);
                }
            }
            on_api => {
                assert!(self.has_api(), "{} with the API down", step.title);
                self.call_api(name, on_api);
            }
        }
    }

    /// Makes this node's own cluster the one that counts.
    pub fn found(&mut self, name: &str) {
        self.members = vec![address(name)];
        (self.nodes, self.objects, self.addons) = Default::default();
        self.register(name);
    }

    fn job(&mut self, name: &str, job: &Job, script: &Script) {
        self.host(name).disk.run(job, script);
        let script = script.body();
        let new_ca = format!("CA {}", self.counter);
        let channel = script
            .split_whitespace()
            .find_map(|it| it.trim_matches('\'').strip_prefix("--channel="));
        let has = |line: &str| script.lines().any(|found| found == line);
        let host = self.host(name);
        assert!(host.disk.answers());

        if let Some(words) = words(script, "hostname ") {
            host.hostname = words[0].clone();
        }
        match job {
            Job::Packages => {
                host.joins = has(r#"touch "$joins""#);
                let launch = host.install(channel.unwrap_or("1.33/stable"), &new_ca);
                assert!(!host.joins || launch["addons"].is_null(), "{name} would retry add-ons");
                if !host.joins {
                    self.found(name);
                    for addon in items(&launch["addons"]).iter().filter(|it| it["name"] != "rbac") {
                        let arguments = serde_json::from_value(addon["args"].clone()).unwrap();
                        self.enable(addon["name"].as_str().unwrap(), arguments);
                    }
                }
            }
            Job::Prepare { .. } => {
                host.snap().is_stopped &= !has("snap start --enable microk8s");
                if has(r#"rm "$joins""#) {
                    host.joins = false;
                    self.found(name);
                }
            }
            Job::Upgrade => self.refresh(name, channel.unwrap()),
            Job::InstallAddon if script.contains("newer_calico") => {
                host.snap().has_newer_calico = false
            }
            Job::RestartPods => host.snap().has_stale_mounts = false,
            Job::RestartKubelite => self.register(name),
            Job::Certificates => {
                if let Some((_, rest)) = script.split_once("csr.conf.template\" <<'EOF'\n") {
                    host.snap().csr_template = rest.split_once("EOF").unwrap().0.into();
                }
                host.snap().sign_anew();
            }
            Job::RevokeToken => {
                assert!(host.snap().tokens.remove(&words(script, "node=").unwrap()[0]))
            }
            Job::Leave(_) if host.snap().upstream.take().is_some() => host.snap().ca = pem(&new_ca),
            Job::Leave(_) => {
                assert!(self.serves(&self.hosts[name]), "{name} cannot leave without a quorum");
                self.members.retain(|member| *member != address(name));
                (self.host(name).snap().is_bound, self.host(name).joins) = (false, true);
            }
            Job::Detach(_) => (host.snap().is_bound, host.joins) = (false, true),
            Job::RemoveDqliteMember => {
                assert!(self.serves(&self.hosts[name]));
                let gone = words(script, "set -- ").unwrap();
                self.members.retain(|member| !gone.contains(&member.to_string()));
                self.nodes.remove(&words(script, "node=").unwrap()[0]);
            }
            Job::AwaitVoters => assert!(self.members.len() >= 3),
            Job::StageRestore => {
                let (_, rest) = script.split_once("certs/ca.crt <<'EOF'\n").unwrap();
                host.disk
                    .files
                    .insert("staged CA".into(), rest.split_once("EOF").unwrap().0.into());
            }
            Job::Restore(_) => {
                if let Some(ca) = host.disk.files.remove("staged CA") {
                    host.snap().ca = ca;
                }
                host.snap().is_bound = true;
                let bound =
                    self.hosts.values().filter_map(|it| it.snap.as_ref()).filter(|it| it.is_bound);
                assert_eq!(bound.count(), 1, "another still has the old data");
                self.members = vec![address(name)];
            }
            Job::InstallAddon | Job::DisableAddon(_) => {
                let (addon, enables) =
                    (&words(script, "name=").unwrap()[0], *job == Job::InstallAddon);
                assert_eq!(
                    words(script, "verb=").unwrap(),
                    [if enables { "enable" } else { "disable" }]
                );
                match enables {
                    true => self.enable(addon, words(script, "set --").unwrap()),
                    false => assert!(self.addons.remove(addon).is_some()),
                }
            }
            Job::GiveBack(_) => {
                host.snap = None;
                assert!(!self.members.contains(&address(name)), "{name} is still in dqlite");
            }
            _ => {}
        }
        if has("snap refresh --hold microk8s") {
            self.host(name).snap().is_held = true;
        }
    }

    /// One that is on keeps its arguments.
    pub fn enable(&mut self, addon: &str, arguments: Vec<String>) {
        self.addons.entry(addon.into()).or_insert(arguments);
        if addon == "dns" {
            self.objects.entry(COREDNS.into()).or_insert(json!({"status": {"readyReplicas": 1}}));
        }
    }

    fn refresh(&mut self, name: &str, channel: &str) {
        self.host(name).snap().channel = channel.into();
        let version = self.host(name).snap().version();
        if self.host(name).snap().upstream.is_some() {
            self.host(name).snap().has_stale_mounts = true;
            let servers =
                self.hosts.values().filter_map(|it| it.snap.as_ref()).filter(|it| it.is_bound);
            assert!(servers.map(|it| it.version()).all(|it| it >= version), "{name} is ahead");
        }
        if let Some(node) = self.nodes.get_mut(name) {
            node["status"]["nodeInfo"]["kubeletVersion"] = version.into();
        }
    }

    fn join(&mut self, name: &str, handover: &Handover) {
        let (issuer, script) = (handover.issuer.as_str(), handover.script.body());
        assert_eq!(words(script, "server=").unwrap(), [format!("{}:25000", address(issuer))]);
        assert_eq!(words(handover.issue.body(), "node="), words(handover.revoke.body(), "node="));
        self.host(issuer).joins = true;
        self.join_by_hand(name, issuer, words(script, "set --").unwrap() == ["--worker"]);
    }

    pub fn join_by_hand(&mut self, name: &str, issuer: &str, is_worker: bool) {
        self.host(issuer).snap().is_bound = true;
        assert!(self.serves(&self.hosts[issuer]), "{issuer} lets nobody in");
        assert!(!self.members.contains(&address(name)), "{name} is already known to dqlite");
        let ca = self.host(issuer).snap().ca.clone();
        let [theirs, own] = [issuer, name].map(|it| format!("--node-ip={}", address(it)));
        let inherited = self.hosts[issuer].arguments("kubelet").replace(&theirs, &own);
        self.host(name).set_arguments("kubelet", inherited);
        let snap = self.host(name).snap();
        assert!(snap.upstream.is_none() && !snap.is_bound, "{name} has not left");
        (snap.ca, snap.is_bound, snap.upstream) =
            (ca, !is_worker, is_worker.then(|| address(issuer)));
        self.members.extend((!is_worker).then(|| address(name)));
        self.register(name);
    }

    /// A kubelet does not start without a file that one of its flags names.
    fn register(&mut self, name: &str) {
        let host = &self.hosts[name];
        let flags = host.arguments("kubelet").lines().filter(|line| line.starts_with("--"));
        let mut named = flags.filter_map(|line| Some(&line[line.find("/etc/")?..]));
        if named.any(|path| !host.disk.written.contains_key(path)) {
            return;
        }
        let snap = host.snap.as_ref().unwrap();
        let role = if snap.upstream.is_some() { "worker" } else { "controlplane" };
        let node = json!({
            "metadata": {"name": host.hostname, "labels": {format!("node.kubernetes.io/microk8s-{role}"): ""}},
            "status": {
                "addresses": [{"type": "InternalIP", "address": host.address()}],
                "nodeInfo": {"bootID": "boot", "kubeletVersion": snap.version()},
                "conditions": [{"type": "Ready", "status": "True"}],
            },
        });
        self.nodes.entry(host.hostname.clone()).or_insert(node);
    }

    pub fn cordoned(&self) -> BTreeSet<&str> {
        let out = self
            .nodes
            .iter()
            .filter(|(_, node)| NodeObject::read(node).unwrap().is_cordoned_by_us());
        out.map(|(name, _)| name.as_str()).collect()
    }

    fn call_api(&mut self, name: &str, action: &Op) {
        let cordon =
            |note: Value| json!({"metadata": {"annotations": {NodeObject::CORDONED: note}}});
        match action {
            Op::Put { path, object } => {
                _ = self.objects.insert(path.clone(), object.reveal().clone())
            }
            Op::MergePatch { path, patch } => merge(self.objects.get_mut(path).unwrap(), patch),
            Op::Delete(it) if it.path == NodeObject::path(name) => _ = self.nodes.remove(name),
            Op::Label(marks) => {
                let node = self.nodes.get_mut(name).unwrap();
                merge(node, &marks.patch(&NodeObject::read(node).unwrap()).unwrap().0);
            }
            Op::Evacuate(_) if !self.nodes.contains_key(name) => {}
            Op::Evacuate(_) => merge(self.nodes.get_mut(name).unwrap(), &cordon("yes".into())),
            Op::Drain => {
                assert!(self.cordoned().iter().all(|out| *out == name), "two are out");
                merge(self.nodes.get_mut(name).unwrap(), &cordon("yes".into()));
            }
            Op::Uncordon => merge(self.nodes.get_mut(name).unwrap(), &cordon(Value::Null)),
            Op::AwaitReady => assert!(self.nodes.contains_key(name), "{name} never registers"),
            Op::AwaitVersion(minor) => {
                assert_eq!(
                    self.nodes[name]["status"]["nodeInfo"]["kubeletVersion"],
                    format!("v{minor}.2")
                )
            }
            Op::AwaitApi | Op::Backup => {
                assert!(self.serves(&self.hosts[name]), "{name} does not serve")
            }
            other => panic!("`apply` has no use for {other:?}"),
        }
    }
}

impl story::Model for World {
    fn goal(&mut self) -> &mut Goal {
        &mut self.goal
    }

    fn plan(&self) -> Result<Plan> {
        Self::plan(self)
    }

    fn perform(&mut self, step: &Step, _: &mut usize) {
        self.run(step);
        self.history.push(step.clone());
    }
}
