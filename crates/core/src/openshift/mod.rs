//! OpenShift 3.11, as openshift-ansible installs it. It is only ever adopted.

mod arguments;
mod azure;
mod groups;
mod host;
mod in_place;
mod inspect;
mod limits;
mod masters;
mod settings;

pub(crate) use azure::CONFIG as AZURE_CONFIG;
use host::Host;
pub(crate) use host::{MASTER_CONFIG, NODE_CONFIG};
use hullwright_facts::ProposedConfig;
use hullwright_facts::probe::Section;
use serde_json::Value;

use crate::adoption::{self, Findings};
use crate::cluster::{Cluster, Pool};
use crate::distribution::{DatastoreState, Distribution, NewUser};
use crate::observed::{ApiFacts, HostFacts, Observed, items};
use crate::plan::{PlanBuilder, PlanContext};
use crate::settings::{Vital, has_open_transaction};
use crate::shell::Script;
use crate::software::{Image, upstream};
use crate::{Error, Result, Secret};

pub(crate) const RELEASE: (u32, u32) = (3, 11);
/// The installer's, for pods and for Services.
pub(crate) const USUAL_RANGES: [&str; 2] = ["10.128.0.0/14", "172.30.0.0/16"];
const KUBERNETES: &str = "1.11.0";
const API_PORT: u16 = 8443;
const NETWORK_AGENTS: &str = "/apis/apps/v1/namespaces/openshift-sdn/daemonsets";
const MASTER_PODS: &str =
    "/api/v1/namespaces/kube-system/pods?labelSelector=openshift.io%2Fcontrol-plane%3Dtrue";

pub struct Openshift;

impl Distribution for Openshift {
    fn plan(&self, scene: &PlanContext<'_>, draft: &mut PlanBuilder) -> Result<()> {
        limits::check(scene)?;
        let mut revives = false;
        for (member, host) in scene.workable() {
            revives |= adoption::keep(scene, draft, member, host, |setup| {
                setup.unit_runs(Host(host).runtime_unit());
                setup.unit_runs(Host(host).unit());
            });
        }
        match &scene.observed.api {
            Ok(api) => settings::plan(scene, api, draft),
            Err(_) if revives || scene.workable().any(|(_, host)| has_open_transaction(host)) => {
                settings::settle(scene, draft)
            }
            Err(why) => Err(refuse(format!("the API does not answer ({why})"))
                .hint("`hullwright doctor` looks for the cause, and `doctor --fix` undoes a faulty cloud provider")),
        }
    }

    fn renew_certificates(&self, scene: &PlanContext<'_>, _: &mut PlanBuilder) -> Result<()> {
        limits::check(scene)
    }

    fn api_port(&self) -> u16 {
        API_PORT
    }

    fn api_port_on(&self, host: &HostFacts) -> u16 {
        Host(host).api_port().unwrap_or(API_PORT)
    }

    fn sections(&self) -> Vec<Section> {
        [host::sections(), crate::settings::sections()].concat()
    }

    fn objects(&self) -> &'static [&'static str] {
        &[groups::CONFIG_MAPS, inspect::VERSION, NETWORK_AGENTS, MASTER_PODS]
    }

    fn foresee(&self, cluster: &Cluster, pool: &Pool) -> Result<ProposedConfig> {
        Ok(settings::foresee(cluster, pool))
    }

    fn cures(&self) -> &'static [&'static str] {
        &["kubelet-not-enabled", "kubelet-stopped", "runtime-stopped"]
    }

    fn signs(&self) -> &'static [&'static str] {
        &host::SIGNS
    }

    fn reset_by_hand(&self) -> &'static str {
        "ansible-playbook playbooks/adhoc/uninstall.yml"
    }

    fn installs(&self) -> bool {
        false
    }

    fn pins_patch(&self) -> bool {
        false
    }

    fn has_kubernetes(&self, host: &HostFacts) -> bool {
        Host(host).is_set_up()
    }

    fn is_adopted(&self, cluster: &Cluster, host: &HostFacts) -> bool {
        let belongs = match &host.identity {
            Some(identity) => identity.cluster_id == cluster.id,
            None => cluster.adopted.as_ref().is_some_and(|it| Host(host).trusts(it)),
        };
        belongs && Host(host).is_set_up()
    }

    fn inspect(&self, api: &ApiFacts, hosts: &[(&str, &HostFacts)]) -> Result<Findings> {
        inspect::inspect(api, hosts)
    }

    fn expects_api(&self, host: &HostFacts) -> bool {
        Host(host).is_master() && host.node.unit_active(Host(host).unit()) == Some(true)
    }

    fn standing(&self, host: &HostFacts) -> DatastoreState {
        match Host(host) {
            host if host.serves() => DatastoreState::Serving,
            host if host.is_master() => DatastoreState::HoldsData,
            _ => DatastoreState::Empty,
        }
    }

    fn check_downtime(&self, observed: &Observed, node: &str) -> Result<()> {
        limits::check_downtime(observed, node)
    }

    fn addon_problems(&self, api: &ApiFacts) -> Vec<String> {
        let name =
            |object: &Value| object["metadata"]["name"].as_str().unwrap_or_default().to_owned();
        let agents = api.listed(NETWORK_AGENTS).iter().filter_map(|agent| {
            let count = |field: &str| agent["status"][field].as_u64().unwrap_or(0);
            let (ready, wanted) = (count("numberReady"), count("desiredNumberScheduled"));
            (ready < wanted)
                .then(|| format!("{} is ready on {ready} of {wanted} nodes", name(agent)))
        });
        let is_ready = |it: &Value| it["type"] == "Ready" && it["status"] == "True";
        let pods = api.listed(MASTER_PODS).iter();
        let pods = pods.filter(|pod| !items(&pod["status"]["conditions"]).iter().any(is_ready));
        agents.chain(pods.map(|pod| format!("{} is not ready", name(pod)))).collect()
    }

    fn admin_kubeconfig(&self, host: &HostFacts) -> Option<Secret<String>> {
        Host(host).admin_kubeconfig()
    }

    fn issue_kubeconfig(&self, user: &NewUser) -> Script {
        crate::client_certificate::issue(user, host::MASTER_CA)
    }

    fn admin_group(&self) -> &'static str {
        "system:cluster-admins"
    }

    fn import_images(&self) -> String {
        // Docker is also installed beside CRI-O, for builds.
        format!("if grep -q crio.sock {NODE_CONFIG}; then podman load; else docker load; fi")
    }

    fn probe_image(&self, _: &Cluster) -> String {
        upstream::pinned(Image::Probe).unwrap_or_default().into()
    }

    /// The default node selector keeps the pods of kube-system off the masters and infra nodes.
    fn probe_namespace(&self) -> &'static str {
        "openshift-node"
    }
}

fn refuse(why: String) -> Error {
    Error::failed(format!("{why}. Nothing was changed."))
}

/// What must be up after a change that restarts the node's unit, or these pods of a master.
fn vitals(host: Host<'_>, restarts_node: bool, pods: &[&str]) -> Vec<Vital> {
    let units = [Vital::unit(host.unit(), restarts_node), Vital::unit(host.runtime_unit(), false)];
    units
        .into_iter()
        .chain(masters::pod_vitals(pods).into_iter().filter(|_| host.is_master()))
        .collect()
}
