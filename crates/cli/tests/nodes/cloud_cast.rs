//! Local nodes cast as a cloud's machines, for what `cloudIntegration` does inside a cluster.
//!
//! The engine, the kubelets and the API server are real. [`Understudy`] plays the parts of the
//! cloud's controller and disk driver.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use async_trait::async_trait;
use hullwright_host::Host;
use hullwright_lab::{Lab, Ran};
use hullwright_model::cloud::DesiredInfra;
use hullwright_model::document::items;
use hullwright_model::software::{Image, upstream};
use hullwright_model::{Inventory, Machine, MachineNetwork, MachineSpec, Place, Result, shell};
use hullwright_providers::local::Local;
use hullwright_providers::{LeaseStore, Progress, Provider};
use serde_json::{Value, json};

const TAINT: &str = "node.cloudprovider.kubernetes.io/uninitialized";

/// The local provider, whose machines' ids start as a cloud's do.
pub struct Cast {
    local: Local,
    start: &'static str,
}

impl Cast {
    pub fn of(lab: &Lab, start: &'static str) -> Self {
        Self { local: lab.with_provider(async |local| Ok(local.clone())), start }
    }
}

/// On `master-1`, so that it works before any kubeconfig is saved.
pub fn kubectl(lab: &Lab, words: &[&str], input: &Value) -> Result<String, String> {
    let kubectl = ["kubectl", "--kubeconfig=/etc/kubernetes/admin.conf"].iter().chain(words);
    let (input, kubectl) = (shell::quote(&input.to_string()), shell::command(kubectl));
    let line = format!("printf %s {input} | {kubectl}");
    Ran::of(&mut lab.command(&["ssh", "master-1", "--", &line])).succeeded()
}

#[async_trait]
impl LeaseStore for Cast {
    async fn read_lease(&self) -> Result<Option<String>> {
        self.local.read_lease().await
    }

    async fn swap_lease(&self, current: Option<&str>, new: Option<&str>) -> Result<bool> {
        self.local.swap_lease(current, new).await
    }
}

#[async_trait]
impl Provider for Cast {
    fn place(&self) -> Place {
        self.local.place()
    }

    async fn check(&self, site: &MachineNetwork, _: Option<&DesiredInfra>) -> Result<()> {
        self.local.check(site, None).await
    }

    async fn observe(&self) -> Result<Inventory> {
        let mut inventory = self.local.observe().await?;
        for machine in &mut inventory.machines {
            machine.id = format!("{}{}#{}", self.start, machine.name, machine.id);
        }
        Ok(inventory)
    }

    async fn set_up_network(
        &self,
        site: &MachineNetwork,
        _: Option<&DesiredInfra>,
        progress: Progress,
    ) -> Result<()> {
        self.local.set_up_network(site, None, progress).await
    }

    async fn take_down_network(&self) -> Result<()> {
        self.local.take_down_network().await
    }

    async fn save_record(&self, record: &str) -> Result<()> {
        self.local.save_record(record).await
    }

    async fn create(
        &self,
        machine: &MachineSpec,
        _: Option<&DesiredInfra>,
        progress: Progress,
    ) -> Result<()> {
        self.local.create(machine, None, progress).await
    }

    async fn start(&self, machine: &str) -> Result<()> {
        self.local.start(machine).await
    }

    async fn stop(&self, machine: &str) -> Result<()> {
        self.local.stop(machine).await
    }

    async fn destroy(&self, machine: &str) -> Result<()> {
        self.local.destroy(machine).await
    }

    async fn connect(&self, machine: &Machine) -> Result<Arc<dyn Host>> {
        let id = machine.id.rsplit('#').next().unwrap_or_default().into();
        self.local.connect(&Machine { id, ..machine.clone() }).await
    }

    async fn delete(&self, with_volumes: bool) -> Result<Vec<String>> {
        self.local.delete(with_volumes).await
    }
}

/// Whether the cloud has a machine for a node of this name and provider id.
type Knows<'a> = dyn Fn(&str, &str) -> bool + Sync + 'a;

/// Does what upstream's programs are documented to do, under their own service accounts.
pub struct Understudy<'a> {
    pub lab: &'a Lab,
    /// One that the nodes have.
    pub image: String,
    /// None leaves the controller's part to the real one.
    pub knows: Option<&'a Knows<'a>>,
    pub driver_account: &'static str,
}

impl<'a> Understudy<'a> {
    /// Of the disk driver alone, on nodes that pull from the lab's mirror.
    pub fn of_disks(lab: &'a Lab, driver_account: &'static str) -> Self {
        let image = upstream::pinned(Image::Probe).unwrap().into();
        Self { lab, image, knows: None, driver_account }
    }

    /// The work stays on this thread, as an unoptimized engine overflows a new one's stack.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            // Dropped by a panic too.
            let (_at_work, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_secs(2)) == Err(RecvTimeoutError::Timeout) {
                    let _ = self.act();
                }
            });
            work()
        })
    }

    /// One look at the cluster. An error is only something to try again.
    fn act(&self) -> Result<(), String> {
        let kinds = "daemonsets,nodes,persistentvolumeclaims,persistentvolumes";
        let words = ["get", kinds, "--namespace=kube-system", "--output=json"];
        let all = kubectl(self.lab, &words, &Value::Null)?;
        let all: Value = serde_json::from_str(&all).map_err(|error| error.to_string())?;
        items(&all["items"]).iter().try_for_each(|object| match object["kind"].as_str() {
            Some("DaemonSet") => self.stand_in(object),
            Some("Node") => self.initialise(object),
            Some("PersistentVolumeClaim") => self.provision(object),
            _ if ["Released", "Failed"].map(Value::from).contains(&object["status"]["phase"]) => {
                self.write(self.driver_account, &["delete", "--wait=false"], object)
            }
            _ => Ok(()),
        })
    }

    fn write(&self, account: &str, verb: &[&str], object: &Value) -> Result<(), String> {
        let user = format!("--as=system:serviceaccount:kube-system:{account}");
        kubectl(self.lab, &[verb, &[&user, "--filename=-"]].concat(), object).map(drop)
    }

    /// Once upstream's pods have been admitted and placed, ones that can start here follow them.
    fn stand_in(&self, workload: &Value) -> Result<(), String> {
        let (status, mut workload) = (&workload["status"], workload.clone());
        let is_placed = status["currentNumberScheduled"].as_u64().is_some_and(|count| count > 0)
            && status["currentNumberScheduled"] == status["desiredNumberScheduled"];
        let part = workload["metadata"]["labels"]["hullwright/cloud-integration"].as_str();
        let is_played = part.is_some_and(|part| part == "disk-driver" || self.knows.is_some());
        let pod = &mut workload["spec"]["template"]["spec"];
        if !is_placed || !is_played || pod["containers"][0]["image"] == *self.image {
            return Ok(());
        }
        let config = |list: &Value| -> Value {
            items(list).iter().filter(|it| it["name"] == "cloud-config").cloned().collect()
        };
        let main = &pod["containers"][0];
        pod["containers"] = json!([{
            "name": main["name"],
            "image": self.image,
            "command": ["sleep", "1000000"],
            "volumeMounts": config(&main["volumeMounts"]),
        }]);
        pod["volumes"] = config(&pod["volumes"]);
        pod["terminationGracePeriodSeconds"] = 0.into();
        kubectl(self.lab, &["replace", "--filename=-"], &workload).map(drop)
    }

    /// Only a Node that bears the taint, and whose machine can be found.
    fn initialise(&self, node: &Value) -> Result<(), String> {
        let mut node = node.clone();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (name, id) = (text(&node["metadata"]["name"]), text(&node["spec"]["providerID"]));
        let (ours, others): (Vec<_>, Vec<_>) =
            items(&node["spec"]["taints"]).iter().cloned().partition(|it| it["key"] == TAINT);
        if ours.is_empty() || !self.knows.is_some_and(|knows| knows(&name, &id)) {
            return Ok(());
        }
        node["spec"]["taints"] = others.into();
        node["metadata"]["labels"]["topology.kubernetes.io/region"] = "here".into();
        node["metadata"]["labels"]["node.kubernetes.io/instance-type"] = "container".into();
        self.write("cloud-controller-manager", &["replace"], &node)
    }

    /// A folder that, like a new disk, only root may write to.
    fn provision(&self, claim: &Value) -> Result<(), String> {
        let (metadata, spec) = (&claim["metadata"], &claim["spec"]);
        let node = metadata["annotations"]["volume.kubernetes.io/selected-node"].as_str();
        let Some(node) = node.filter(|_| spec["volumeName"].is_null()) else { return Ok(()) };
        let name = metadata["uid"].as_str().unwrap_or_default();
        let path = format!("/var/lib/disks/{name}");
        self.lab.run(&format!("ssh {node} -- install -d -m 755 {path}")).succeeded()?;
        let here = json!({"key": "kubernetes.io/hostname", "operator": "In", "values": [node]});
        let volume = json!({
            "apiVersion": "v1",
            "kind": "PersistentVolume",
            "metadata": {"name": name},
            "spec": {
                "storageClassName": spec["storageClassName"],
                "accessModes": spec["accessModes"],
                "capacity": spec["resources"]["requests"],
                "claimRef": {"namespace": metadata["namespace"], "name": metadata["name"], "uid": name},
                "local": {"path": path},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [here]}]}},
            },
        });
        self.write(self.driver_account, &["create"], &volume)
    }
}
