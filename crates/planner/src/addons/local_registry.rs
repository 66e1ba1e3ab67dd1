//! The ConfigMap by which Tilt, Skaffold and others find a local cluster's registry (KEP-1755).

use hullwright_model::HostLinks;

use crate::k8s::{AnyObject, Meta};
use crate::plan::ownership;
use crate::prelude::*;
use crate::{Op, PlanBuilder, PlanContext, Stage, Target, Verb};

pub(crate) const PATH: &str = "/api/v1/namespaces/kube-public/configmaps/local-registry-hosting";
const LABEL: &str = "hullwright/registry";

pub(crate) fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    let port = ctx.cluster.host_links().and_then(|links| links.registry);
    let (target, why) =
        (Target::new("addon", "registry"), |port| format!("tools find it at localhost:{port}"));
    let Some(api) = ctx.api.filter(|_| !ctx.starts_empty() && ctx.request.only.is_none()) else {
        if let Some(port) = port.filter(|_| ctx.starts_empty()) {
            plan.foresee(Verb::Create, target, why(port));
        }
        return Ok(());
    };
    let found = api.get::<AnyObject>(PATH)?.map(|it| it.metadata);
    let (verb, reason, op) = match (port, &found) {
        // The user has announced a registry of their own.
        (_, Some(found)) if found.label(LABEL).is_none() => return Ok(()),
        (Some(port), Some(_)) if api.objects[PATH]["data"] == object(port)["data"] => return Ok(()),
        (Some(port), found) => {
            let verb = if found.is_some() { Verb::Update } else { Verb::Create };
            (verb, why(port), Op::put(PATH, object(port)))
        }
        (None, found) => {
            let ours = found.as_ref().and_then(|it| ownership::labelled(it, LABEL, PATH.into()));
            let Some(ours) = ours else { return Ok(()) };
            (Verb::Remove, "its images are kept until `delete`".into(), Op::Delete(ours.unused()))
        }
    };
    plan.foresee(verb, target.clone(), reason);
    plan.chain_for([target], Stage::Addons, &[]).step("announce the registry", op);
    Ok(())
}

fn object(port: u16) -> Value {
    let hosting = format!(
        "host: \"localhost:{port}\"\nhostFromClusterNetwork: \"{}\"\n",
        HostLinks::REGISTRY
    );
    json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "local-registry-hosting", "namespace": "kube-public", "labels": {LABEL: ""}},
        "data": {"localRegistryHosting.v1": hosting},
    })
}
