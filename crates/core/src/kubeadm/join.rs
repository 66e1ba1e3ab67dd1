//! Joins workers, all at once, with a token that lives only as long as that takes.

use serde_json::json;

use super::node::Node;
use super::{config, control_plane};
use crate::Secret;
use crate::network::routes;
use crate::observed::NodeObject;
use crate::plan::{Action, Draft, Fate, Member, Scene, Stage, Step, Verb};
use crate::shell::Script;

const DISCOVERY: &str = "/run/hullwright/discovery.yaml";
const CONFIG: &str = "/run/hullwright/join.yaml";

pub fn plan(scene: &Scene<'_>, draft: &mut Draft) {
    let control_plane = scene.control_plane();
    let mut joining = Vec::new();
    for (member, host) in scene.workable().filter(|(member, _)| !member.is_control_plane()) {
        if let Some(reason) = fault(scene, member, Node(host)) {
            draft.membership(Verb::Update, member.name(), reason);
            joining.push((member, Node(host)));
        }
    }
    if control_plane.fate == Fate::Stays
        && control_plane.host.is_some()
        && control_plane.object.is_some_and(|node| node.pod_range().is_none())
    {
        draft.membership(Verb::Update, control_plane.name(), "it has no pod range yet");
        draft.step(
            Stage::Joins,
            control_plane.name(),
            "wait for its pod range",
            Action::AwaitRegistered,
            &[],
        );
    }
    let Some(ca) =
        control_plane.host.and_then(|host| Node(host).ca()).filter(|_| !joining.is_empty())
    else {
        return;
    };

    let token = Token::new(&scene.request.entropy);
    let issued = draft.step(
        Stage::Joins,
        Step::CLUSTER,
        "issue a join token",
        token.issue(scene.request.now),
        &[],
    );
    let mut joined = Vec::new();
    for (member, node) in joining {
        let Some(machine) = member.machine else { continue };
        let name = member.name();
        let mut after = vec![issued];
        if node.has_traces() {
            after = vec![draft.step(
                Stage::Joins,
                name,
                "kubeadm reset",
                Action::job("reset", reset()),
                &after,
            )];
        }
        if member.object.is_some() {
            after = vec![draft.step(
                Stage::Joins,
                name,
                "remove its old Node",
                Action::Delete { path: NodeObject::path(name) },
                &after,
            )];
        }
        let mut script = Script::new();
        script
            .set("discovery", DISCOVERY)
            .set("config", CONFIG)
            .text(r#"trap 'rm -f "$discovery" "$config"' EXIT"#)
            .feed(r#"cat >"$discovery""#, &config::discovery(scene.cluster, ca))
            .feed(
                r#"cat >"$config""#,
                &config::join(
                    scene.cluster,
                    member,
                    node,
                    machine.address,
                    DISCOVERY,
                    &token.text(),
                ),
            )
            .text(r#"kubeadm join --config "$config""#);
        let ran =
            draft.step(Stage::Joins, name, "kubeadm join", Action::job("join", script), &after);
        joined.push(draft.step(
            Stage::Joins,
            name,
            "wait for its pod range",
            Action::AwaitRegistered,
            &[ran],
        ));
    }
    draft.step(
        Stage::Joins,
        Step::CLUSTER,
        "revoke the join token",
        Action::Delete { path: token.path() },
        &joined,
    );
}

pub fn reset() -> Script {
    let mut script = Script::new();
    script
        .set("cni_config", routes::CNI_CONFIG)
        .text(include_str!("aside.sh"))
        .text(include_str!("reset.sh"));
    script
}

/// Why this worker must join, if it must.
fn fault(scene: &Scene<'_>, member: &Member<'_>, node: Node<'_>) -> Option<String> {
    let again = |why: &str| Some(format!("{why}, so it is reset and joined again"));
    if !node.has_traces() {
        return Some("it has not joined".into());
    }
    if let Some(path) = node.missing_joined_file() {
        return again(&format!("{path} is missing"));
    }
    let control_plane = scene.control_plane();
    if control_plane.fate != Fate::Stays {
        return again("the control plane is new");
    }
    // With the control plane stopped, nothing is known to be wrong.
    let leader = Node(control_plane.host?);
    if control_plane::authority(leader) != node.ca() || !leader.has_etcd_data() {
        return again("the control plane is new");
    }
    scene.api?;
    match member.object {
        Some(object) if object.pod_range().is_some() => None,
        _ => again("the API has no Node with a pod range for it"),
    }
}

struct Token {
    id: String,
    secret: String,
}

impl Token {
    /// Long enough for many joins on a slow machine, should we die before we revoke it.
    const LIFETIME: jiff::SignedDuration = jiff::SignedDuration::from_mins(15);

    fn new(entropy: &Secret<[u8; 32]>) -> Self {
        let mut characters =
            entropy.reveal().iter().filter_map(|byte| char::from_digit(u32::from(*byte) % 36, 36));
        Self { id: characters.by_ref().take(6).collect(), secret: characters.take(16).collect() }
    }

    fn text(&self) -> String {
        format!("{}.{}", self.id, self.secret)
    }

    fn path(&self) -> String {
        format!("/api/v1/namespaces/kube-system/secrets/bootstrap-token-{}", self.id)
    }

    fn issue(&self, now: jiff::Timestamp) -> Action {
        let object = json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "type": "bootstrap.kubernetes.io/token",
            "metadata": {"name": format!("bootstrap-token-{}", self.id), "namespace": "kube-system"},
            "stringData": {
                "token-id": self.id,
                "token-secret": self.secret,
                "expiration": (now + Self::LIFETIME).strftime("%FT%TZ").to_string(),
                "usage-bootstrap-authentication": "true",
                "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
            },
        });
        Action::Put { path: self.path(), object: Secret::new(object) }
    }
}
