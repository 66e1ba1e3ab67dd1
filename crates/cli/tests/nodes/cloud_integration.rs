//! `cloudIntegration` on real nodes, with upstream's objects. They need copies of its files, which
//! are no part of this project.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use hullwright_config::{ClusterFile, templates};
use hullwright_engine::{
    self as engine, DoctorTarget, Event, Intent, ObserveMode, Outcome, PlanSummary, Session, Ui,
};
use hullwright_lab::{Lab, cache_folder, until};
use hullwright_model::software::Image;
use hullwright_model::{DistributionName, Result};
use hullwright_planner::cloud_integration::Integration;
use hullwright_software::Cache;
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::cloud_cast::{Cast, Understudy, kubectl};
use crate::networks::upstream_copies;
use crate::shared::{VERSION, new_lab};

struct Cloud {
    provider: &'static str,
    start: &'static str,
    controller: &'static str,
    driver_account: &'static str,
}

const AWS: Cloud = Cloud {
    provider: "aws: {region: us-east-2}",
    start: "aws:///us-east-2a/i-",
    controller: "aws-cloud-controller-manager",
    driver_account: "ebs-csi-controller-sa",
};
const AZURE: Cloud = Cloud {
    provider: "azure: {location: westeurope}",
    start: "azure:///subscriptions/ours/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/",
    controller: "cloud-controller-manager",
    driver_account: "csi-azuredisk-controller-sa",
};
const ON: &str = "cloudIntegration: {}";
const OURS: &str = "get daemonsets,secrets,configmaps,serviceaccounts,roles,rolebindings,\
                    clusterroles,clusterrolebindings,csidrivers,storageclasses -A -o name";

struct Willing;

impl Ui for Willing {
    fn report(&self, _: Event<'_>) {}

    fn approve(&self, _: hullwright_planner::Question, _: &PlanSummary) -> Result<()> {
        Ok(())
    }
}

struct Scene {
    lab: Lab,
    cloud: Cloud,
    runtime: Runtime,
}

/// Puts upstream's files for this provider in the cache, from the copies that were brought.
pub fn keep_manifests(provider: &str) {
    let text = format!(
        "{}provider: {{{provider}}}\naccess: {{allowFrom: [198.18.0.1]}}\n{ON}",
        templates::minimal("any")
    );
    let file = ClusterFile::parse("cluster.yaml", text.as_bytes()).unwrap();
    let cluster = file.resolve("", None).unwrap();
    for manifest in (Integration { cluster, provider_id: String::new() }).manifests() {
        let file = manifest.place.rsplit('/').next().unwrap();
        let copy = upstream_copies().join(manifest.name).join(file);
        let text = fs::read_to_string(&copy).unwrap_or_else(|error| {
            panic!("{}: {error}; see docs/cloud-integration.md", copy.display())
        });
        manifest.check(text.as_bytes(), file).unwrap();
        Cache::new(cache_folder()).keep_manifest(manifest, &text).unwrap();
    }
}

impl Scene {
    fn set(cloud: Cloud) -> Self {
        keep_manifests(cloud.provider);
        Self { lab: new_lab(), cloud, runtime: Runtime::new().unwrap() }
    }

    fn file(&self, fields: &str) -> ClusterFile {
        let text = format!(
            "{}provider: {{{}}}\naccess: {{allowFrom: [198.18.0.1]}}\nsoftware: {{source: bundle}}\n{fields}\npools:\n\
             - {{name: master, role: control-plane, taints: [{{key: a, effect: NoSchedule}}]}}\n\
             - {{name: worker, role: worker}}",
            templates::minimal(&self.lab.name),
            self.cloud.provider
        );
        ClusterFile::parse("cluster.yaml", text.as_bytes()).unwrap()
    }

    fn session(&self) -> Session {
        let cast = Arc::new(Cast::of(&self.lab, self.cloud.start));
        let cache = Cache::new(cache_folder());
        Session::new(&self.lab.name, cast, DistributionName::Kubeadm, cache, Arc::new(Willing))
    }

    /// With the understudy at work meanwhile.
    fn attended<T>(&self, work: impl FnOnce() -> T) -> T {
        let Cloud { start, driver_account, .. } = self.cloud;
        let image = Image::Probe.reference(VERSION);
        let knows = |node: &str, id: &str| id == format!("{start}{node}");
        Understudy { lab: &self.lab, image, knows: Some(&knows), driver_account }.during(work)
    }

    /// Gives the names of the checks, which have all passed.
    #[track_caller]
    fn apply(&self, fields: &str) -> Vec<&'static str> {
        let (session, file) = (self.session(), self.file(fields));
        let applied = self
            .attended(|| self.runtime.block_on(engine::apply(&session, &file, Intent::default())));
        let Outcome { checks, .. } = applied.unwrap();
        assert!(checks.iter().all(|check| check.ok), "{checks:#?}");
        let plan = self.runtime.block_on(engine::plan(&session, &file, Intent::default()));
        assert_eq!(plan.unwrap().changes, []);
        checks.iter().map(|check| check.name).collect()
    }

    #[track_caller]
    fn kubectl(&self, line: &str) -> String {
        kubectl(&self.lab, &Vec::from_iter(line.split(' ')), &Value::Null).unwrap()
    }

    fn external_kubelets(&self) -> [bool; 2] {
        let flags = |node| self.lab.ssh(node, "pgrep -a -x kubelet");
        ["master-1", "worker-1"].map(|node| flags(node).contains("--cloud-provider=external"))
    }

    fn is_integrated_and_well(&self, in_config: &str) {
        assert_eq!(self.external_kubelets(), [true; 2]);
        let nodes =
            self.kubectl("get nodes -l topology.kubernetes.io/region -o jsonpath={..providerID}");
        assert_eq!(nodes, format!("{0}master-1 {0}worker-1", self.cloud.start));
        let session = self.session();
        let trouble = async || {
            let observed = session.observe(ObserveMode::Glance).await?;
            let mut found = engine::health(&observed).await?.texts();
            let report = DoctorTarget::managed(session.observer.clone())
                .diagnose(hullwright_doctor::collector(jiff::Timestamp::now()))
                .await?;
            found.extend(report.findings.iter().map(|finding| format!("{finding:?}")));
            Result::<_>::Ok(found)
        };
        self.attended(|| {
            until("the health check and the doctor find nothing", || {
                let found = self.runtime.block_on(trouble()).map_err(|error| error.message)?;
                if found.is_empty() { Ok(()) } else { Err(found.join("\n")) }
            })
        });
        let read = format!(
            "-n kube-system exec daemonset/{} -- cat /etc/kubernetes/cloud-config/cloud-config",
            self.cloud.controller
        );
        assert!(self.kubectl(&read).contains(in_config));
    }
}

pub fn a_new_cluster_on_aws_starts_with_it_and_outlives_a_stale_provider_id() {
    let scene = Scene::set(AWS);
    assert!(scene.apply(ON).contains(&"storage"));
    scene.is_integrated_and_well("Region = us-east-2");

    // As a restore onto new machines leaves it.
    let mut node: Value =
        serde_json::from_str(&scene.kubectl("get node worker-1 -o json")).unwrap();
    node["spec"]["providerID"] = "aws:///us-east-2a/i-gone".into();
    kubectl(&scene.lab, &["replace", "--force", "--filename=-"], &node).unwrap();
    scene.apply(ON);
    scene.is_integrated_and_well("Region = us-east-2");
}

pub fn a_running_cluster_on_azure_gets_it_safely_and_gives_it_up() {
    let scene = Scene::set(AZURE);
    assert!(!scene.apply("").contains(&"storage"));
    let (objects, taints) =
        (scene.kubectl(OURS), || scene.kubectl("get nodes -o jsonpath={..taints}"));
    let usual = taints();

    // With no understudy, the controller's image cannot be pulled.
    let mut session = scene.session();
    session.observer.tasks.deadline = engine::Deadline::after(Some(Duration::from_secs(40)));
    let failure =
        scene.runtime.block_on(engine::apply(&session, &scene.file(ON), Intent::default()));
    let failure = failure.unwrap_err().message;
    assert!(failure.contains("azure-cloud-controller-manager:v1.34."), "{failure}");
    assert_eq!((scene.external_kubelets(), taints()), ([false; 2], usual.clone()));

    assert!(scene.apply(ON).contains(&"storage"));
    scene.is_integrated_and_well("\"subscriptionId\": \"ours\"");

    scene.apply("");
    assert_eq!((scene.external_kubelets(), taints()), ([false; 2], usual));
    assert_eq!(scene.kubectl(OURS), objects);
}
