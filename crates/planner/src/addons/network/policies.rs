//! NetworkPolicies on a network that would ignore them: kube-router enforces them or, where its image
//! cannot be had, the API warns whoever makes one.

use hullwright_model::software::manifest::path_of;
use hullwright_model::software::upstream::POLICY_ENFORCER;

use crate::k8s::AnyObject;
use crate::plan::ownership;
use crate::prelude::*;
use crate::{ApiFacts, HostFacts, Job, Op, PlanBuilder, PlanContext, Stage, Target, Verb};

const NAME: &str = "hullwright-network-policies";
const LABEL: &str = "hullwright/network-policies";
/// Each is made last and removed last, and so stands for the objects that go with it.
pub const ENFORCER: &str =
    "/apis/apps/v1/namespaces/kube-system/daemonsets/hullwright-network-policies";
pub const WARNING: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/hullwright-network-policies";

/// Whether the network is one that we know to ignore them.
pub fn are_ignored(cluster: &Cluster) -> bool {
    let is_plain =
        matches!(cluster.network.plugin, Plugin::Routes | Plugin::Vxlan | Plugin::Flannel);
    is_plain && !cluster.security.has_own_enforcer
}

/// `pull` asks the registry for the enforcer's image, and does not fail.
pub fn plan(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    has_image: fn(&HostFacts, &str) -> bool,
    pull: impl FnOnce() -> Script,
) -> Result<()> {
    let (cluster, target) = (ctx.cluster, Target::new("addon", "network-policies"));
    let is_wanted = cluster.safeguards.standard_profile && are_ignored(cluster);
    let pulls = cluster.pulls_images();
    let why = |enforces| match enforces {
        true => "kube-router enforces NetworkPolicies",
        false => "warns that a NetworkPolicy has no effect, as the nodes lack kube-router's image",
    };
    let Some(api) = ctx.api.filter(|_| !ctx.starts_empty() && ctx.request.only.is_none()) else {
        if is_wanted && ctx.starts_empty() {
            plan.foresee(Verb::Create, target, why(pulls));
        }
        return Ok(());
    };
    let mut holders =
        ctx.staying().map(|it| it.host.is_some_and(|it| has_image(it, POLICY_ENFORCER)));
    let is_at_hand = if pulls { holders.any(|has| has) } else { holders.all(|has| has) };
    let [enforces, warns] = [ENFORCER, WARNING].map(|path| api.objects.contains_key(path));
    let will_enforce = is_wanted && (enforces || is_at_hand);
    let will_warn = is_wanted && !will_enforce;
    if (enforces, warns) == (will_enforce, will_warn) {
        return Ok(());
    }
    match is_wanted {
        true => plan.foresee(Verb::Create, target.clone(), why(will_enforce || pulls)),
        false => plan.foresee(Verb::Remove, target.clone(), "NetworkPolicies are left to you"),
    };
    let mut steps = plan.chain_for([target], Stage::Addons, &[]);
    if will_warn && !warns {
        if pulls {
            // If this works, the next look finds the image, and the warning makes way.
            steps.on(ctx.leader().name()).job("pull kube-router", Job::Images, pull());
        }
        steps.step("warn of NetworkPolicies", Op::PutAll(Secret::new(warning())));
    }
    if will_enforce && !enforces {
        steps.step("install kube-router", Op::PutAll(Secret::new(enforcer(cluster))));
    }
    if warns && !will_warn {
        removals(api, warning())?
            .for_each(|op| _ = steps.step("lift the warning", Op::Delete(op.unused())));
    }
    if enforces && !will_enforce {
        removals(api, enforcer(cluster))?
            .for_each(|op| _ = steps.step("remove kube-router", Op::Delete(op)));
    }
    Ok(())
}

pub fn problem(api: &ApiFacts) -> Option<String> {
    let (ready, wanted) = api.readiness(ENFORCER)?;
    (ready < wanted).then(|| format!("NetworkPolicies are enforced on {ready} of {wanted} nodes"))
}

type Objects = Vec<(String, Value)>;

fn removals(
    api: &ApiFacts,
    objects: Objects,
) -> Result<impl Iterator<Item = ownership::Owned<ownership::ObjectRef>>> {
    let last = objects.last().map_or("", |(path, _)| path);
    let found = api.get::<AnyObject>(last)?.unwrap_or_default().metadata;
    Ok(objects.into_iter().filter_map(move |(path, _)| ownership::labelled(&found, LABEL, path)))
}

fn object(api_version: &str, kind: &str, mut fields: Value) -> Option<(String, Value)> {
    (fields["apiVersion"], fields["kind"]) = (api_version.into(), kind.into());
    fields["metadata"] = json!({"name": NAME, "labels": {LABEL: ""}});
    if matches!(kind, "ServiceAccount" | "DaemonSet") {
        fields["metadata"]["namespace"] = "kube-system".into();
    }
    Some((path_of(&fields)?, fields))
}

fn warning() -> Objects {
    const GROUP: &str = "admissionregistration.k8s.io/v1";
    let rule = json!({
        "apiGroups": ["networking.k8s.io"],
        "apiVersions": ["v1"],
        "operations": ["CREATE", "UPDATE"],
        "resources": ["networkpolicies"],
    });
    let message = format!(
        "this NetworkPolicy has no effect, as nothing in the cluster enforces it; give the nodes {POLICY_ENFORCER} with `hullwright load`, and apply again"
    );
    let policy = json!({"spec": {
        "failurePolicy": "Ignore",
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": "false", "message": message}],
    }});
    let binding = json!({"spec": {"policyName": NAME, "validationActions": ["Warn"]}});
    let objects =
        [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)];
    objects.into_iter().filter_map(|(kind, fields)| object(GROUP, kind, fields)).collect()
}

fn enforcer(cluster: &Cluster) -> Objects {
    const RBAC: &str = "rbac.authorization.k8s.io/v1";
    let reads = |group: &str, resources: &[&str]| json!({"apiGroups": [group], "resources": resources, "verbs": ["get", "list", "watch"]});
    let role = json!({"rules": [
        reads("", &["endpoints", "namespaces", "nodes", "pods", "services"]),
        reads("discovery.k8s.io", &["endpointslices"]),
        reads("networking.k8s.io", &["networkpolicies"]),
    ]});
    let binding = json!({
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": NAME},
        "subjects": [{"kind": "ServiceAccount", "name": NAME, "namespace": "kube-system"}],
    });
    let labels = json!({"k8s-app": "kube-router", LABEL: ""});
    let template = json!({"metadata": {"labels": labels}, "spec": pod(cluster)});
    let set = json!({"spec": {"selector": {"matchLabels": labels}, "template": template}});
    let objects = [
        ("v1", "ServiceAccount", json!({})),
        (RBAC, "ClusterRole", role),
        (RBAC, "ClusterRoleBinding", binding),
        ("apps/v1", "DaemonSet", set),
    ];
    objects
        .into_iter()
        .filter_map(|(version, kind, fields)| object(version, kind, fields))
        .collect()
}

fn pod(cluster: &Cluster) -> Value {
    let mut variables = vec![
        json!({"name": "NODE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}),
    ];
    // As kube-proxy does: a host with no default route cannot reach the API's Service.
    if cluster.adopted.is_none() {
        let port = cluster.distribution.info().api_port.to_string();
        variables.push(json!({"name": "KUBERNETES_SERVICE_HOST", "value": cluster.api_name()}));
        variables.push(json!({"name": "KUBERNETES_SERVICE_PORT", "value": port}));
    }
    json!({
        "hostNetwork": true,
        "priorityClassName": "system-node-critical",
        "serviceAccountName": NAME,
        "tolerations": [{"operator": "Exists"}],
        "containers": [{
            "name": "kube-router",
            "image": POLICY_ENFORCER,
            "args": [
                "--run-firewall=true",
                "--run-router=false",
                "--run-service-proxy=false",
                "--enable-cni=false",
                // It would listen on every address of the host.
                "--health-port=0",
                format!("--service-cluster-ip-range={}", cluster.network.service_cidr),
            ],
            "env": variables,
            "resources": {"requests": {"cpu": "10m", "memory": "32Mi"}},
            "securityContext": {"privileged": true},
            "volumeMounts": [
                {"name": "modules", "mountPath": "/lib/modules", "readOnly": true},
                {"name": "lock", "mountPath": "/run/xtables.lock"},
            ],
        }],
        "volumes": [
            {"name": "modules", "hostPath": {"path": "/lib/modules"}},
            {"name": "lock", "hostPath": {"path": "/run/xtables.lock", "type": "FileOrCreate"}},
        ],
    })
}
