//! `cloudIntegration`: the cloud's controller and its disk driver, inside the cluster.

mod aws;
mod azure;
mod nodes;
mod objects;
mod pins;

use hullwright_model::cloud;
use hullwright_model::software::manifest::FITTED_TO;
use k8s_openapi::api::apps::v1::DaemonSet;
pub use nodes::{is_initialised, taint_patch};

use super::storage::{self, Class};
use crate::data::Volume;
use crate::k8s::{self, AnyObject, Meta};
pub use crate::plan::Integration;
use crate::plan::ownership;
use crate::prelude::*;
use crate::{ApiFacts, Op, PlanBuilder, PlanContext, Stage, StepId, Target, Verb};

pub const CLASS: &str = "cloud-disk";
/// On each object that we made, and on their pods, with the part that it belongs to.
const OWNER: &str = "hullwright/cloud-integration";
const CONTROLLER: &str = "cloud-controller";
const DISKS: &str = "disk-driver";

pub const CONTROLLER_PODS: &str = "/api/v1/namespaces/kube-system/pods?labelSelector=hullwright%2Fcloud-integration%3Dcloud-controller";
const WORKLOADS: &str =
    "/apis/apps/v1/namespaces/kube-system/daemonsets?labelSelector=hullwright%2Fcloud-integration";
/// Every cloud's controller has it. It is made first and removed last, so it stands for the rest.
const ROLE: &str =
    "/apis/rbac.authorization.k8s.io/v1/clusterroles/system:cloud-controller-manager";
const DRIVERS: &str = "/apis/storage.k8s.io/v1/csidrivers";
const BALANCED: &str = "/api/v1/services?fieldSelector=spec.type%3DLoadBalancer";
pub(crate) const API_PATHS: [&str; 3] = [WORKLOADS, ROLE, DRIVERS];
const COLLECTIONS: [&str; 9] = [
    "/apis/apps/v1/namespaces/kube-system/daemonsets",
    DRIVERS,
    "/api/v1/namespaces/kube-system/configmaps",
    "/api/v1/namespaces/kube-system/secrets",
    "/api/v1/namespaces/kube-system/serviceaccounts",
    "/apis/rbac.authorization.k8s.io/v1/namespaces/kube-system/rolebindings",
    "/apis/rbac.authorization.k8s.io/v1/namespaces/kube-system/roles",
    "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
    "/apis/rbac.authorization.k8s.io/v1/clusterroles",
];

/// What differs from one cloud to the next.
struct Cloud {
    controller: &'static [Manifest],
    disks: &'static [Manifest],
    driver: &'static str,
    /// The one beyond the usual that its images come from.
    registry: &'static str,
    workloads: &'static [&'static str],
    /// The controller's release for each minor of Kubernetes, in order.
    releases: &'static [(u32, &'static str)],
    class_parameters: fn(&Cluster) -> Value,
    /// These give None if upstream's objects are not as expected.
    fit_controller: Fit,
    fit_disks: Fit,
}

type Fit = fn(&Integration, &mut Vec<Value>) -> Option<()>;

impl Cloud {
    fn of(provider: &ProviderSpec) -> Option<&'static Self> {
        match provider {
            ProviderSpec::Aws(_) => Some(&aws::CLOUD),
            ProviderSpec::Azure(_) => Some(&azure::CLOUD),
            ProviderSpec::Local { .. } | ProviderSpec::Ssh { .. } => None,
        }
    }

    /// A controller may be older than the API server, and must not be newer.
    fn release(&self, cluster: &Cluster) -> &'static str {
        let fitting = self.releases.iter().rfind(|(first, _)| *first <= minor(cluster));
        fitting.unwrap_or(&self.releases[0]).1
    }

    fn class(&self, cluster: &Cluster) -> Option<Class> {
        cluster.cloud_integration.then(|| Class {
            field: "cloudIntegration",
            provisioner: self.driver,
            parameters: (self.class_parameters)(cluster),
            reclaim: "Delete",
            is_expandable: true,
            binds_at_once: false,
            place: "the cloud's disks",
        })
    }

    fn announce(&self, cluster: &Cluster, plan: &mut PlanBuilder, verb: Verb) {
        let ([controller, disks], name) = (targets(), self.controller[0].name);
        let reason = format!("{name} {}, for {}", self.release(cluster), fitted_to(cluster));
        plan.foresee(verb, controller, reason);
        plan.foresee(verb, disks, format!("{} {}", self.disks[0].name, self.disks[0].version));
    }
}

/// For `software.mirrors.registry` to stand in for.
pub(crate) fn registry(cluster: &Cluster) -> Option<&'static str> {
    Some(Cloud::of(&cluster.provider).filter(|_| cluster.cloud_integration)?.registry)
}

fn minor(cluster: &Cluster) -> u32 {
    Version::parse(&cluster.version).map_or(0, |version| version.minor)
}

/// The pinned files are no part of it, so that a newer hullwright upgrades nothing unasked.
fn fitted_to(cluster: &Cluster) -> String {
    format!("Kubernetes 1.{}", minor(cluster))
}

fn targets() -> [Target; 2] {
    [CONTROLLER, DISKS].map(|name| Target::new("addon", name))
}

fn is_installed(api: &ApiFacts) -> Result<bool> {
    Ok(api.get::<AnyObject>(ROLE)?.is_some_and(|role| role.metadata.label(OWNER).is_some()))
}

/// Those that only the answers so far make worth reading, for [`ApiFacts::objects`].
pub fn further_api_paths(api: &ApiFacts) -> &'static [&'static str] {
    if is_installed(api) == Ok(true) { &[BALANCED] } else { &[] }
}

pub(crate) fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    let Some(cloud) = Cloud::of(&ctx.cluster.provider) else { return Ok(()) };
    let class = cloud.class(ctx.cluster);
    if let Some(class) = class.as_ref().filter(|_| ctx.starts_empty()) {
        cloud.announce(ctx.cluster, plan, Verb::Create);
        class.announce(CLASS, plan);
    }
    let Some(api) = ctx.api.filter(|_| !ctx.starts_empty()) else { return Ok(()) };
    if ctx.cluster.cloud_integration {
        refuse_foreign(cloud, api)?;
        // First, as the controller deletes a Node that is down and whose machine it cannot find.
        let named = nodes::give_ids(ctx, plan);
        install(cloud, ctx, &api.list(WORKLOADS)?, plan, named);
    } else {
        nodes::release(ctx, plan);
        if is_installed(api)? {
            refuse_to_strand(cloud, api)?;
            remove(ctx, plan);
        }
    }
    if ctx.request.only.is_some() { Ok(()) } else { storage::plan_class(api, plan, CLASS, class) }
}

/// Installs it if it is missing or was fitted to another minor, and has it initialise the nodes.
fn install(
    cloud: &Cloud,
    ctx: &PlanContext,
    found: &[AnyObject],
    plan: &mut PlanBuilder,
    mut after: Vec<StepId>,
) {
    let (cluster, leader) = (ctx.cluster, ctx.leader());
    let has = |name: &&str| found.iter().any(|it| it.metadata.name() == *name);
    let (is_whole, wanted) = (cloud.workloads.iter().all(has), fitted_to(cluster));
    let fits = found.iter().all(|it| it.metadata.annotation(FITTED_TO) == Some(&wanted));
    if !(is_whole && fits) {
        let Some(machine) = leader.machine.filter(|_| leader.selected) else { return };
        cloud.announce(cluster, plan, if is_whole { Verb::Restart } else { Verb::Create });
        let provider_id = cloud::provider_id(machine).into();
        let op =
            Op::InstallIntegration(Integration { cluster: cluster.clone(), provider_id }.into());
        let mut steps = plan.chain_for(targets(), Stage::Addons, &after);
        let title = "install the cloud's controller and disk driver";
        after = steps.on(leader.name()).step(title, op).end();
    }
    nodes::initialise(ctx, plan, &after);
}

fn refuse_foreign(cloud: &Cloud, api: &ApiFacts) -> Result<()> {
    let driver =
        api.list::<AnyObject>(DRIVERS)?.into_iter().find(|it| it.metadata.name() == cloud.driver);
    for (what, found) in [("cloud controller", api.get(ROLE)?), ("disk driver", driver)] {
        if let Some(found) = found.filter(|it| it.metadata.label(OWNER).is_none()) {
            let name = found.metadata.name();
            let message =
                format!("the cluster has a {what} that hullwright did not install ({name})");
            let hint = "uninstall that one, or remove `cloudIntegration` from the file";
            return Err(Error::refused(message).hint(hint));
        }
    }
    Ok(())
}

/// Once the kubelets no longer count on the controller.
fn remove(ctx: &PlanContext, plan: &mut PlanBuilder) {
    if ctx.request.only.is_some() {
        return;
    }
    for target in targets() {
        plan.foresee(Verb::Remove, target, "`cloudIntegration` is no longer in the file");
    }
    let mut steps = plan.chain_for(targets(), Stage::Removals, &[]);
    for collection in COLLECTIONS {
        let delete = Op::Delete(ownership::all_labelled(collection, OWNER));
        steps.step("remove the cloud's controller and disk driver", delete);
    }
}

/// Without the controller and the driver these could be neither used nor deleted, and would bill.
fn refuse_to_strand(cloud: &Cloud, api: &ApiFacts) -> Result<()> {
    let mut needy = String::new();
    for volume in Volume::all(api).filter(|volume| volume.driver() == Some(cloud.driver)) {
        needy += &format!("\n  volume {}", volume.name());
        let claim = volume.claim().map(|(namespace, name)| format!("{namespace}/{name}"));
        needy.extend(claim.map(|claim| format!(" of claim {claim}")));
    }
    for AnyObject { metadata: it } in api.list(BALANCED)? {
        let mut finalizers = it.finalizers.iter().flatten();
        if finalizers.any(|name| name == "service.kubernetes.io/load-balancer-cleanup") {
            needy += &format!("\n  the load balancer of Service {}/{}", it.namespace(), it.name());
        }
    }
    if needy.is_empty() {
        return Ok(());
    }
    Err(Error::failed(format!("these still need `cloudIntegration`:{needy}\nNothing was changed."))
        .hint("delete them first, or put `cloudIntegration` back"))
}

/// For the quick health check.
pub(crate) fn problems(cluster: &Cluster, api: &ApiFacts) -> Result<Vec<String>> {
    let cloud = Cloud::of(&cluster.provider).filter(|_| cluster.cloud_integration);
    let found: Vec<DaemonSet> = api.list(WORKLOADS)?;
    let readiness = |name| found.iter().find(|it| it.metadata.name() == name).map(k8s::readiness);
    let problem = |name: &&'static str| match readiness(*name) {
        None => Some(format!("{name} is missing")),
        Some((ready, wanted)) if ready >= wanted.max(1) => None,
        Some((ready, wanted)) => Some(format!("{name} is ready on {ready} of {wanted} nodes")),
    };
    Ok(cloud.iter().flat_map(|cloud| cloud.workloads).filter_map(problem).collect())
}
