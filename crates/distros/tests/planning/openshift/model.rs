//! A model of a 3.11 cluster. Each node has a sync pod, which follows openshift-ansible's
//! roles/openshift_node_group/files/sync.yaml and looks again after every write.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use hullwright_config::ClusterFile;
use hullwright_facts::node::{Unit, UnitState};
use hullwright_facts::{Fact, Origin};
use hullwright_model::{
    AzureMachine, HostId, Inventory, Machine, NetworkStatus, Power, Result, Role, Secret,
    SecretSource,
};
use hullwright_planner::adoption::fingerprint;
use hullwright_planner::settings::Rollout;
use hullwright_planner::{
    ApiFacts, Goal, HostFacts, Job, NodeObject, Observed, Op, Plan, Request, Step,
};
use serde_json::{Value, json};

use crate::host::{Host, Kind};
use crate::story;
use crate::world::ID;

pub const NODE_CONFIG: &str = "/etc/origin/node/node-config.yaml";
pub const MASTER_CONFIG: &str = "/etc/origin/master/master-config.yaml";
pub const AZURE_CONF: &str = "/etc/origin/cloudprovider/azure.conf";
pub const GROUPS: &str = "/api/v1/namespaces/openshift-node/configmaps";
pub const CLASSES: &str = "/apis/storage.k8s.io/v1/storageclasses";
pub const VOLUMES: &str = "/api/v1/persistentvolumes";
pub const SECRET: &str = "s3cr:et #'\"~x";
pub const CA: &str = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
const OTHER_CA: &str = "-----BEGIN CERTIFICATE-----\nBBBB\n-----END CERTIFICATE-----\n";
const OVERRIDE: &str = "/etc/sysconfig/KUBELET_HOSTNAME_OVERRIDE";
/// Each with its group.
pub const NODES: [(&str, &str); 4] =
    [("m1", "master"), ("i1", "infra"), ("c1", "compute"), ("c2", "compute")];

const MASTER: &str = "# Edited by hand.
kubernetesMasterConfig:
  apiServerArguments:
    storage-backend:
    - etcd3
  controllerArguments:
  schedulerArguments: null
masterPublicURL: https://console.example.com:8443
networkConfig:
  clusterNetworks:
  - cidr: 10.128.0.0/14
  serviceNetworkCIDR: 172.30.0.0/16
oauthConfig: {bindPassword: ldap-password}
servingInfo:
  bindAddress: 0.0.0.0:8443
";

#[derive(Debug)]
pub struct Node {
    pub host: Host,
    pub unit: &'static str,
    /// The ConfigMap that its sync pod started with, and the text that it last saw.
    sync: (String, String),
}

pub struct Model {
    pub nodes: BTreeMap<String, Node>,
    /// By path. Lists are made of those under one path.
    pub objects: BTreeMap<String, Value>,
    pub machines: Result<Vec<AzureMachine>>,
    /// The hosts that the file lists, and by pool its other fields.
    pub listed: Vec<&'static str>,
    pub pools: BTreeMap<&'static str, String>,
    pub fields: String,
    pub secret: String,
    pub only: Option<&'static str>,
    pub goal: Goal,
    pub api_is_down: bool,
    /// Each restart, as `NODE PROGRAM`. Those by a sync pod end in `!`.
    pub restarts: Vec<String>,
    pub history: Vec<Step>,
    record: Option<String>,
}

pub fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

pub fn address(name: &str) -> Ipv4Addr {
    Ipv4Addr::new(192, 0, 2, 1 + NODES.iter().position(|it| it.0 == name).unwrap() as u8)
}

fn merge(target: &mut Value, patch: &Value) {
    let Some(fields) = patch.as_object() else { return *target = patch.clone() };
    for (key, value) in fields {
        match value {
            Value::Null => _ = target.as_object_mut().map(|it| it.remove(key)),
            _ => merge(&mut target[key], value),
        }
    }
}

impl Node {
    pub fn file(&self, path: &str) -> &str {
        self.host.written.get(path).map_or("", |(_, text)| text)
    }

    pub fn write(&mut self, path: &str, text: &str) {
        self.host.written.insert(path.into(), (0o644, text.into()));
    }

    pub fn follows(&self) -> &str {
        let mut lines = self.file(&self.unit_file()).lines();
        lines.find_map(|line| line.strip_prefix("BOOTSTRAP_CONFIG_NAME=")).unwrap_or_default()
    }

    pub fn unit_file(&self) -> String {
        format!("/etc/sysconfig/{}", self.unit)
    }

    pub fn facts(&self) -> HostFacts {
        let mut facts = self.host.facts(String::new());
        let mut sections = facts.sections.reveal().clone();
        let driver = hullwright_distros::of(hullwright_model::DistributionName::Openshift);
        let files =
            driver.sections().into_iter().map(|it| it.label).filter(|label| label.starts_with('/'));
        sections.extend(files.map(|path| (path, self.file(path).to_owned())));
        facts.sections = Secret::new(sections);
        let enabled = !self.host.commands.contains("disabled")
            || self.host.commands.contains(&format!("systemctl --quiet enable {}", self.unit));
        let unit = |enabled| Unit {
            state: Fact::new(UnitState::Running, Origin::default()),
            enabled: Fact::new(enabled, Origin::default()),
            ..Unit::default()
        };
        facts.node.units =
            [(self.unit.into(), unit(enabled)), ("docker".into(), unit(true))].into();
        facts
    }

    /// As a program does that has these arguments.
    fn start(&self, arguments: &Value) {
        if arguments["cloud-provider"] == json!(["azure"]) {
            let path = arguments["cloud-config"][0].as_str().expect("a cloud-config");
            assert!(!self.file(path).is_empty(), "{} lacks {path}", self.host.machine.name);
        }
    }

    /// As its next boot would.
    fn start_all(&self) {
        self.start(&yaml(self.file(NODE_CONFIG))["kubeletArguments"]);
        if self.host.machine.role == Role::ControlPlane {
            let master = &yaml(self.file(MASTER_CONFIG))["kubernetesMasterConfig"];
            ["apiServerArguments", "controllerArguments"]
                .iter()
                .for_each(|it| self.start(&master[it]));
        }
    }
}

impl Model {
    /// As the installer leaves it. The infra node is OCP's, and has its name overridden.
    pub fn installed() -> Self {
        let (mut nodes, mut objects) = (BTreeMap::new(), BTreeMap::new());
        for (name, pool) in NODES {
            let (group, label) =
                (format!("node-config-{pool}"), format!("node-role.kubernetes.io/{pool}"));
            let mut text = format!(
                "kind: NodeConfig\nkubeletArguments:\n  max-pods:\n  - '250'\n  node-labels:\n  - {label}=true\nmasterKubeConfig: node.kubeconfig\n"
            );
            let data = json!({"node-config.yaml": text, "other.yaml": "theirs"});
            objects.insert(
                format!("{GROUPS}/{group}"),
                json!({"metadata": {"name": group}, "data": data}),
            );
            let status = json!({
                "addresses": [{"type": "InternalIP", "address": address(name)}],
                "conditions": [{"type": "Ready", "status": "True"}],
                "nodeInfo": {"bootID": "boot", "kubeletVersion": "v1.11.0+d4cacc0"},
            });
            let metadata = json!({"name": name, "labels": {label: "true"}});
            objects.insert(NodeObject::path(name), json!({"metadata": metadata, "status": status}));

            let role = if pool == "master" { Role::ControlPlane } else { Role::Worker };
            let (id, power) = (String::new(), Power::On);
            let machine = Machine {
                id,
                name: name.into(),
                pool: pool.into(),
                role,
                address: address(name),
                power,
            };
            let unit = if pool == "infra" { "atomic-openshift-node" } else { "origin-node" };
            let mut node = Node {
                host: Host::new(Kind::PlainVm, machine, ""),
                unit,
                sync: Default::default(),
            };
            if pool == "infra" {
                node.write(OVERRIDE, "i1\n");
                text += "nodeName: i1\n";
            }
            node.write(NODE_CONFIG, &text);
            node.write(
                &node.unit_file(),
                &format!("OPTIONS=\nBOOTSTRAP_CONFIG_NAME={group}\nIMAGE_VERSION=v3.11\n"),
            );
            node.write("/etc/origin/node/client-ca.crt", &format!("{OTHER_CA}{CA}"));
            if pool == "master" {
                node.write(MASTER_CONFIG, MASTER);
                node.write("/etc/origin/master/ca.crt", CA);
            }
            node.sync = (group, text);
            nodes.insert(name.into(), node);
        }
        objects.insert("/version/openshift".into(), json!({"gitVersion": "v3.11.0+62803d0-1"}));
        let machine = |(name, _): (&str, &str)| AzureMachine {
            name: name.to_uppercase(),
            location: "westeurope".into(),
            addresses: vec![address(name)],
            has_managed_disk: true,
            ..AzureMachine::default()
        };
        Self {
            nodes,
            objects,
            machines: Ok(NODES.map(machine).into()),
            listed: NODES.map(|it| it.0).into(),
            pools: BTreeMap::new(),
            fields: String::new(),
            secret: format!("{SECRET}\r\n"),
            only: None,
            goal: Goal::None,
            api_is_down: false,
            restarts: Vec::new(),
            history: Vec::new(),
            record: None,
        }
    }

    pub fn adopted() -> Self {
        let mut model = Self::installed();
        model.apply();
        model.history.clear();
        model
    }

    pub fn node(&mut self, name: &str) -> &mut Node {
        self.nodes.get_mut(name).unwrap()
    }

    pub fn group(&self, pool: &str) -> &str {
        self.objects[&format!("{GROUPS}/node-config-{pool}")]["data"]["node-config.yaml"]
            .as_str()
            .unwrap()
    }

    pub fn file(&self) -> String {
        let pool = |pool: &str| {
            let hosts = NODES.iter().filter(|it| it.1 == pool && self.listed.contains(&it.0));
            let hosts: Vec<_> = hosts.map(|it| address(it.0).to_string()).collect();
            let role = if pool == "master" { "control-plane" } else { "worker" };
            let rest = self.pools.get(pool).map_or("", String::as_str);
            format!("- {{name: {pool}, role: {role}, hosts: [{}], {rest}}}\n", hosts.join(", "))
        };
        format!(
            "apiVersion: hullwright/v1\nkind: Cluster\nname: demo\nprovider: {{ssh: {{}}}}\n\
             adopted: {{caFingerprint: {}}}\ndistribution: openshift\n{}\npools:\n{}",
            fingerprint(CA).unwrap(),
            self.fields,
            ["master", "infra", "compute"].map(pool).concat()
        )
    }

    pub fn observe(&self) -> Observed {
        let is_recorded =
            |name: &str| self.record.iter().any(|it| it.contains(&format!("\"{name}\"")));
        let (mut machines, mut hosts) = (Vec::new(), BTreeMap::new());
        for (name, node) in &self.nodes {
            let place = self.listed.contains(&name.as_str()).then(|| address(name).to_string());
            if place.is_some()
                || is_recorded(name) && self.objects.contains_key(&NodeObject::path(name))
            {
                let id = HostId { place, key: None }.to_string();
                machines.push(Machine { id, ..node.host.machine.clone() });
                hosts.insert(name.clone(), node.host.probed(node.facts()));
            }
        }
        let mut objects = self.objects.clone();
        for list in [GROUPS, CLASSES, VOLUMES, NodeObject::LIST] {
            let items = self.objects.iter().filter(|(path, _)| path.starts_with(list));
            objects.insert(list.into(), json!({"items": Vec::from_iter(items.map(|it| it.1))}));
        }
        let api_endpoint = (address("m1"), 8443).into();
        let site = NetworkStatus::remote(ID.into(), api_endpoint);
        let inventory = Inventory { network: Some(site), machines, record: self.record.clone() };
        let api = if self.api_is_down {
            Err("connection refused".into())
        } else {
            Ok(ApiFacts::read(objects).unwrap())
        };
        Observed { inventory, hosts, api }
    }

    pub fn plan(&self) -> Result<Plan> {
        let file = (self.file(), &self.listed, &self.secret, self.only);
        let found = (&self.nodes, &self.objects, &self.machines, self.api_is_down, &self.record);
        story::once_for((file, found), &self.goal, || self.run_planner())
    }

    fn run_planner(&self) -> Result<Plan> {
        let (observed, file) = (self.observe(), self.file());
        let recorded = observed.record()?.map(|record| record.cluster);
        let mut cluster =
            ClusterFile::parse("cluster.yaml", file.as_bytes())?.resolve(ID, recorded.as_ref())?;
        cluster.secrets.insert(SecretSource::FromEnv("SECRET".into()), self.secret.clone());

        let (now, entropy) = (jiff::Timestamp::UNIX_EPOCH, Secret::new([0; 32]));
        let request = Request {
            cluster: &cluster,
            distribution: hullwright_distros::of(cluster.distribution),
            file: &file,
            only: self.only,
            replace: None,
            now,
            entropy,
            azure_machines: Some(&self.machines),
            survey: &Default::default(),
        };
        hullwright_planner::plan(&request, &self.goal, &observed, &Default::default())
    }

    pub fn refusal(&self) -> String {
        self.plan().unwrap_err().message
    }

    /// Runs to an empty plan, with nothing that the first did not foresee.
    pub fn apply(&mut self) {
        assert!(self.apply_for(usize::MAX));
    }

    /// Says whether it ended within this many steps, of which a rollout has one for each node.
    pub fn apply_for(&mut self, steps: usize) -> bool {
        let (end, unforeseen) = story::apply_for(self, steps);
        assert_eq!(unforeseen, []);
        matches!(end, story::End::Done)
    }

    pub fn run(&mut self, step: &Step, left: &mut usize) {
        match &step.op {
            Op::RollOut(rollout) => self.roll_out(rollout, left),
            Op::Job { job: Job::Follow, script } => {
                let node = self.node(&step.subject);
                let group = script.body().lines().find_map(|it| it.strip_prefix("group=")).unwrap();
                let text = node.file(&node.unit_file()).replace(node.follows(), group);
                node.write(&node.unit_file(), &text);
            }
            Op::Job { job: Job::Undo, .. } => {
                self.node(&step.subject).host.written.retain(|path, _| !path.ends_with("/armed"));
                self.api_is_down = false;
            }
            Op::Job { job, script } => self.node(&step.subject).host.run(job, script),
            Op::SaveRecord(record) => self.record = Some(record.to_json()),
            Op::Put { path, object } => {
                _ = self.objects.insert(path.clone(), object.reveal().clone())
            }
            Op::MergePatch { path, patch } => merge(self.objects.get_mut(path).unwrap(), patch),
            Op::Delete(it) => _ = self.objects.remove(&it.path),
            Op::Label(marks) => {
                let node = self.objects.get_mut(&NodeObject::path(&step.subject)).unwrap();
                merge(node, &marks.patch(&NodeObject::read(node).unwrap()).unwrap().0);
            }
            Op::Drain
            | Op::Evacuate(_)
            | Op::DestroyMachine(..)
            | Op::AwaitApi
            | Op::DeleteCluster { .. } => {}
            other => panic!("{other:?} has no place on OpenShift"),
        }
        self.sync();
    }

    fn roll_out(&mut self, rollout: &Rollout, left: &mut usize) {
        self.objects.extend(rollout.scaffolding.iter().cloned());
        for edit in rollout.batches.iter().flatten() {
            if *left == 0 {
                return;
            }
            *left -= 1;
            let name = &edit.machine.name;
            crate::changes::write(&mut self.node(name).host, edit);
            let programs = edit.units.iter().chain(edit.commands.iter().flat_map(|it| it.last()));
            self.restarts.extend(programs.map(|program| format!("{name} {program}")));
            self.sync();
        }
    }

    pub fn sync(&mut self) {
        for (name, node) in &mut self.nodes {
            let starts = node.follows() != node.sync.0;
            if starts {
                node.sync = (node.follows().into(), node.file(NODE_CONFIG).into());
            }
            let followed = self.objects.get(&format!("{GROUPS}/{}", node.sync.0));
            let data = &followed.unwrap_or_else(|| panic!("{name} follows nothing"))["data"];
            assert_eq!(data["other.yaml"], "theirs");
            let mut text = data["node-config.yaml"].as_str().unwrap().to_owned();
            text.extend(node.file(OVERRIDE).lines().map(|it| format!("nodeName: {it}\n")));
            // It saves the checksum of the quota under one name, and looks for it under another.
            if text != node.sync.1 || starts && data.get("volume-config.yaml").is_some() {
                node.write(NODE_CONFIG, &text);
                node.sync.1 = text;
                self.restarts.push(format!("{name} {}!", node.unit));
            }
            node.start_all();
        }
    }

    /// Every file of every node but our own, and the groups' ConfigMaps.
    pub fn bytes(&self) -> Vec<String> {
        let files = self.nodes.values().flat_map(|node| &node.host.written);
        let groups = self.objects.iter().filter(|(path, _)| path.starts_with(GROUPS));
        let groups = groups.map(|(path, it)| format!("{path} {}", it["data"]));
        files.map(|(path, (_, text))| format!("{path} {text}")).chain(groups).collect()
    }
}

impl story::Model for Model {
    fn goal(&mut self) -> &mut Goal {
        &mut self.goal
    }

    fn plan(&self) -> Result<Plan> {
        Self::plan(self)
    }

    fn perform(&mut self, step: &Step, left: &mut usize) {
        self.run(step, left);
        self.history.push(step.clone());
    }
}
