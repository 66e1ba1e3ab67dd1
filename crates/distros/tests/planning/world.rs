//! A model of machines and their API server, which steps act on. It refuses a step that the real
//! thing would, so a plan in the wrong order fails here.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use hullwright_config::ClusterFile;
use hullwright_model::cloud::InfraPlan;
use hullwright_model::{
    DistributionName, Inventory, Machine, NetworkStatus, Power, Result, Role, Secret,
};
use hullwright_planner::data::Survey;
use hullwright_planner::{ApiFacts, Goal, Job, NodeObject, Observed, Op, Plan, Request, Step};
use serde_json::{Value, json};

use crate::etcd::Etcd;
use crate::host::{Host, Kind};
use crate::{cloud_integration, story};

pub const ID: &str = "0123456789abcdef";

pub struct World {
    pub kind: Kind,
    pub file: String,
    pub only: Option<&'static str>,
    pub replace: Option<String>,
    /// The ids of machines that no longer fit their pool.
    pub outdated: Vec<String>,
    pub goal: Goal,
    pub etcd: Etcd,
    pub site: Option<NetworkStatus>,
    preload: String,
    pub record: Option<String>,
    pub hosts: BTreeMap<String, Host>,
    pub nodes: BTreeMap<String, Value>,
    pub objects: BTreeMap<String, Value>,
    /// The names of the keys that the stored Secrets were written with.
    pub sealed_with: BTreeSet<String>,
    /// Every step that has run.
    pub history: Vec<Step>,
    drained: BTreeSet<String>,
    counter: u32,
}

impl World {
    pub fn new(kind: Kind, fields: &str) -> Self {
        let mut world = Self {
            kind,
            file: String::new(),
            only: None,
            replace: None,
            outdated: Vec::new(),
            goal: Goal::None,
            etcd: Etcd::default(),
            site: None,
            preload: String::new(),
            record: None,
            hosts: BTreeMap::new(),
            nodes: BTreeMap::new(),
            objects: BTreeMap::new(),
            sealed_with: BTreeSet::new(),
            history: Vec::new(),
            drained: BTreeSet::new(),
            counter: 1,
        };
        world.describe(fields);
        world
    }

    /// The default cluster, built.
    pub fn built() -> Self {
        let mut world = Self::new(Kind::Container, "");
        world.apply();
        world.history.clear();
        world
    }

    pub fn describe(&mut self, fields: &str) {
        self.file = format!("apiVersion: hullwright/v1\nkind: Cluster\nname: demo\n{fields}");
    }

    pub fn workers(&mut self, count: usize) {
        self.describe(&format!("pools: [{{name: master, role: control-plane}}, {{name: worker, role: worker, count: {count}}}]"));
    }

    pub fn host(&mut self, name: &str) -> &mut Host {
        self.hosts.get_mut(name).unwrap_or_else(|| panic!("{name} has no machine"))
    }

    pub fn plan(&self) -> Result<Plan> {
        let file = (&self.file, crate::secrets::PW.get(), self.only, &self.replace, &self.outdated);
        let found = (&self.etcd, &self.site, &self.record, &self.hosts, &self.nodes, &self.objects);
        story::once_for((file, found), &self.goal, || {
            let observed = self.observe();
            crate::data::surveyed(self, &observed, |survey| self.plan_from(&observed, survey))
        })
    }

    pub fn plan_from(&self, observed: &Observed, survey: &Survey) -> Result<Plan> {
        let recorded = observed.record()?.map(|record| record.cluster);
        let mut cluster = ClusterFile::parse("cluster.yaml", self.file.as_bytes())?
            .resolve(ID, recorded.as_ref())?;
        crate::addons::read_files(&mut cluster);
        let machines =
            observed.inventory.machines.iter().filter(|it| self.outdated.contains(&it.id));
        let outdated = machines.map(|it| (it.name.clone(), "its type changes".into())).collect();
        let infra = InfraPlan { outdated, ..InfraPlan::default() };
        let request = Request {
            cluster: &cluster,
            distribution: hullwright_distros::of(cluster.distribution),
            file: &self.file,
            only: self.only,
            replace: self.replace.as_deref(),
            now: jiff::Timestamp::UNIX_EPOCH,
            entropy: Secret::new(std::array::from_fn(|index| index as u8)),
            azure_machines: None,
            survey,
        };
        hullwright_planner::plan(&request, &self.goal, observed, &infra)
    }

    /// Each as `ACTION NAME`, with `!` if it loses data.
    pub fn changes(&self) -> Vec<String> {
        self.plan().unwrap().changes.iter().map(in_short).collect()
    }

    /// Runs to an empty plan, and gives the changes that the first plan did not foresee.
    pub fn apply(&mut self) -> Vec<hullwright_planner::Change> {
        self.apply_for(usize::MAX)
    }

    /// As `apply`, killed after this many steps.
    pub fn apply_for(&mut self, steps: usize) -> Vec<hullwright_planner::Change> {
        story::apply_for(self, steps).1
    }

    pub fn did(&self, title: &str) -> Vec<&str> {
        self.history
            .iter()
            .filter(|step| step.title == title)
            .map(|step| step.subject.as_str())
            .collect()
    }

    fn serving(&self) -> Option<&Host> {
        self.hosts.values().find(|host| self.etcd.serves_on(host, &self.hosts))
    }

    pub fn observe(&self) -> Observed {
        let mut objects = self.objects.clone();
        crate::addons::list(&mut objects);
        objects
            .insert(NodeObject::LIST.into(), json!({"items": Vec::from_iter(self.nodes.values())}));
        let on = self.hosts.iter().filter(|(_, host)| host.machine.power == Power::On);
        Observed {
            inventory: Inventory {
                network: self.site.clone(),
                machines: self.hosts.values().map(|host| host.machine.clone()).collect(),
                record: self.record.clone(),
            },
            hosts: on
                .map(|(name, host)| {
                    (name.clone(), host.probed(host.facts(self.etcd.section(host, &self.hosts))))
                })
                .collect(),
            api: self.serving().map(|_| ApiFacts::read(objects).unwrap()).ok_or("refused".into()),
        }
    }

    pub fn run(&mut self, step: &Step) {
        let name = step.subject.as_str();
        self.counter += 1;
        match &step.op {
            Op::SetUpNetwork(site, _) => {
                self.preload = site.preload.as_ref().unwrap().name();
                let api_endpoint = (Ipv4Addr::LOCALHOST, 1).into();
                self.site = Some(NetworkStatus {
                    cluster_id: site.cluster_id.clone(),
                    api_endpoint,
                    up: true,
                    links: site.links.clone(),
                    services: Vec::new(),
                });
            }
            Op::SaveRecord(record) => self.record = Some(record.to_json()),
            Op::CreateMachine(spec, _) => {
                assert!(
                    self.record.as_ref().unwrap().contains(&format!("\"{name}\"")),
                    "{name} is not in the record"
                );
                let machine = Machine {
                    id: cloud_integration::machine_id(&self.file, name, self.counter),
                    name: name.into(),
                    pool: spec.pool.clone(),
                    role: spec.role,
                    address: Ipv4Addr::from_bits(0xac1d_4000 + self.counter),
                    power: Power::On,
                };
                assert!(
                    self.hosts
                        .insert(name.into(), Host::new(self.kind, machine, &self.preload))
                        .is_none()
                );
            }
            Op::StartMachine => self.host(name).machine.power = Power::On,
            Op::DestroyMachine(..) => {
                let is_worker = self.hosts.remove(name).unwrap().machine.role == Role::Worker;
                assert!(
                    self.drained.remove(name) || !is_worker || !self.nodes.contains_key(name),
                    "{name} was not drained"
                );
            }
            Op::Push { file, version, .. } => self.host(name).receive(*file, version),
            Op::Job { job, script } => {
                assert!(self.host(name).answers());
                self.host(name).run(job, script);
                self.job_ended(name, job, script.body());
                crate::security::job_ended(self, name, job, script.body());
            }
            Op::RollOut(rollout) => {
                crate::changes::roll_out(self, rollout);
                crate::security::check_secrets(self);
            }
            on_api => {
                assert!(self.serving().is_some(), "{} with the API down", step.title);
                self.call_api(name, on_api);
            }
        }
    }

    fn job_ended(&mut self, name: &str, job: &Job, script: &str) {
        let new_ca = crate::host::pem(&format!("CA {}", self.counter));
        match job {
            Job::Init | Job::Rebuild | Job::Reinit(_) => {
                let host = self.host(name);
                host.ca = host.ca.take().or(host.kept_ca.take()).or(Some(new_ca));
                host.kept_ca = host.ca.clone();
                host.servers = Some(host.version_of("kubeadm"));
                if !std::mem::replace(&mut host.has_etcd, true) {
                    self.etcd = Etcd::of(self.counter, &self.hosts[name]);
                    self.nodes.clear();
                    let driver = hullwright_distros::of(DistributionName::Kubeadm);
                    self.objects = driver
                        .api_paths()
                        .iter()
                        .filter(|path| !path.contains("/hullwright-"))
                        .map(|path| (path.to_string(), stock_object(path)))
                        .collect();
                }
                self.register(name, json!({"node-role.kubernetes.io/control-plane": ""}));
            }
            Job::Join => {
                assert!(
                    self.objects.keys().any(|path| path.contains("bootstrap-token")),
                    "there is no token"
                );
                assert!(
                    self.host(name).ca.is_none()
                        && self
                            .nodes
                            .get(name)
                            .is_none_or(|it| it["status"]["conditions"].is_null()),
                    "{name} was not reset"
                );
                self.host(name).ca = self.serving().unwrap().ca.clone();
                let mut labels = json!({});
                let is_control_plane = self.host(name).machine.role == Role::ControlPlane;
                assert_eq!(script.contains("certificateKey"), is_control_plane, "{name}");
                if is_control_plane {
                    self.etcd.add(self.counter, &self.hosts[name], &self.hosts);
                    let host = self.host(name);
                    (host.has_etcd, host.kept_ca) = (true, host.ca.clone());
                    host.servers = Some(host.version_of("kubeadm"));
                    labels["node-role.kubernetes.io/control-plane"] = "".into();
                }
                self.register(name, labels);
            }
            Job::TrustCa | Job::PutCaBack => self.host(name).ca_file = None,
            Job::RemoveEtcdMembers => self.etcd.remove(script, &self.hosts),
            Job::Restore(_) => self.etcd = Etcd::of(self.counter, &self.hosts[name]),
            Job::Upgrade => {
                let version = self.host(name).version_of("kubeadm");
                if let Some(servers) = &mut self.host(name).servers {
                    *servers = version;
                }
            }
            Job::RestartKubelet => {
                let version = self.host(name).version_of("kubelet");
                let servers = self.hosts.values().filter_map(|host| host.servers.as_ref());
                assert!(servers.max().is_some_and(|newest| *newest >= version), "{name} is ahead");
                self.nodes.get_mut(name).unwrap()["status"]["nodeInfo"]["kubeletVersion"] =
                    format!("v{version}").into();
            }
            Job::Reset(_) | Job::GiveBack(_) => {
                let host = self.host(name);
                (host.ca, host.kept_ca, host.has_etcd) = (None, None, false);
            }
            _ => {}
        }
    }

    fn register(&mut self, name: &str, labels: Value) {
        let is_free =
            |range: &String| self.nodes.values().all(|node| node["spec"]["podCIDR"] != *range);
        let range = (0..).map(|third| format!("10.244.{third}.0/24")).find(is_free);
        let mut node = json!({
            "metadata": {"name": name, "labels": labels},
            "spec": {"podCIDR": range},
            "status": self.status(name),
        });
        cloud_integration::register(self.host(name), &mut node);
        let status = self.status(name);
        let node = self.nodes.entry(name.into()).or_insert(node);
        if node["status"]["conditions"].is_null() {
            node["status"] = status;
            merge(&mut node["metadata"]["labels"], &labels);
        }
    }

    fn status(&self, name: &str) -> Value {
        let version = format!("v{}", self.hosts[name].version_of("kubelet"));
        json!({"nodeInfo": {"bootID": "boot", "kubeletVersion": version}, "conditions": [{"type": "Ready", "status": "True"}]})
    }

    fn call_api(&mut self, name: &str, action: &Op) {
        let cordon =
            |note: Value| json!({"metadata": {"annotations": {NodeObject::CORDONED: note}}});
        match action {
            Op::Put { path, object } if *path == NodeObject::path(name) => {
                let mut node = object.reveal().clone();
                node["status"] = self.status(name);
                assert!(self.nodes.insert(name.into(), node).is_none(), "its id cannot change");
            }
            Op::MergePatch { path, patch } if path.starts_with(&NodeObject::path(name)) => {
                merge(self.nodes.get_mut(name).unwrap(), patch)
            }
            Op::Delete(it) if it.path.contains("?labelSelector=") => {
                cloud_integration::delete_all(&mut self.objects, &it.path)
            }
            Op::InstallIntegration(it) => cloud_integration::install(self, it),
            Op::Initialise | Op::ForgoInitialising => cloud_integration::act(self, name, action),
            Op::Put { path, object } => {
                _ = self.objects.insert(path.clone(), object.reveal().clone())
            }
            Op::MergePatch { path, patch } => merge(self.objects.get_mut(path).unwrap(), patch),
            Op::Delete(it) if it.path == NodeObject::path(name) => _ = self.nodes.remove(name),
            Op::Delete(it) => _ = self.objects.remove(&it.path),
            Op::Label(marks) => {
                let node = self.nodes.get_mut(name).unwrap();
                merge(node, &marks.patch(&NodeObject::read(node).unwrap()).unwrap().0);
            }
            Op::Drain | Op::Evacuate(_) => {
                merge(self.nodes.get_mut(name).unwrap(), &cordon("yes".into()));
                self.drained.insert(name.into());
            }
            Op::Uncordon => {
                merge(self.nodes.get_mut(name).unwrap(), &cordon(Value::Null));
                self.drained.remove(name);
            }
            Op::AwaitRegistered | Op::AwaitPods | Op::AwaitReady => {
                assert!(self.nodes.contains_key(name))
            }
            Op::AwaitVersion(version) => assert_eq!(
                self.nodes[name]["status"]["nodeInfo"]["kubeletVersion"],
                format!("v{version}")
            ),
            Op::AwaitApi | Op::Backup => assert!(
                self.etcd.serves_on(&self.hosts[name], &self.hosts),
                "{name} does not serve"
            ),
            Op::RewriteSecrets => crate::security::rewrite_secrets(self),
            Op::PutAll(_) | Op::Install(..) | Op::Uninstall(..) => crate::addons::act(self, action),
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

pub fn in_short(change: &hullwright_planner::Change) -> String {
    let loss = if change.loses_data() { "!" } else { "" };
    format!("{} {}{loss}", change.action().as_str(), change.target.name)
}

fn stock_object(path: &str) -> Value {
    if path.ends_with("deployments/coredns") {
        json!({"spec": {"template": {"spec": {"containers": [{"image": "hullwright.internal/coredns:v1.8.4"}]}}}})
    } else {
        json!({"data": {"Corefile": ".:53 {\n    cache 30 {\n       disable success cluster.local\n    }\n}\n"}})
    }
}

/// RFC 7386.
pub fn merge(target: &mut Value, patch: &Value) {
    let Some(fields) = patch.as_object() else { return *target = patch.clone() };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, value) in fields {
        match value {
            Value::Null => _ = target.as_object_mut().unwrap().remove(key),
            _ => merge(&mut target[key], value),
        }
    }
}
