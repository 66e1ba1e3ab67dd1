//! Stories of the standard profile, and the model's part in them. After each step it asserts that
//! every API server can read every Secret.

use hullwright_model::document;
use hullwright_planner::{Goal, Job, Key};
use serde_json::{Value, json};

use crate::NOTHING;
use crate::changes::{API, KUBELET};
use crate::host::{Host, Kind};
use crate::world::{World, merge};

const KEYS: &str = "/etc/kubernetes/pki/hullwright-encryption.yaml";
const SPARE: &str = "/var/lib/hullwright/encryption.yaml";
const SERVING: &str = "serving-certificate";
const PLAIN: &str = "plain";
const STANDARD: &str = "security: {profile: standard}";
pub const STOCK: &str = "security: {profile: stock}";

fn text(host: &Host, path: &str) -> String {
    host.written.get(path).map(|(_, text)| text.clone()).unwrap_or_default()
}

pub fn sections(host: &Host) -> [(&'static str, String); 4] {
    [KEYS, SPARE, SERVING, "sealed"].map(|label| (label, text(host, label)))
}

pub fn job_ended(world: &mut World, name: &str, job: &Job, script: &str) {
    let host = world.host(name);
    if matches!(job, Job::Reset(_) | Job::GiveBack(_)) {
        host.written.retain(|path, _| ![KEYS, SPARE, SERVING, KUBELET, API].contains(&&**path));
    }
    let keys =
        format!("\n{script}").split_once("\nkeys=").and_then(|it| shlex::Shlex::new(it.1).next());
    if let Some(keys) = keys.filter(|keys| keys.contains("EncryptionConfiguration")) {
        host.written.extend([KEYS, SPARE].map(|path| (path.into(), (0o600, keys.clone()))));
    }
    match job {
        Job::Init | Job::Rebuild | Job::Reinit(_) | Job::Join | Job::Upgrade => apply_patches(host),
        Job::Approve => {
            for host in world.hosts.values_mut().filter(|it| script.contains(&it.machine.name)) {
                host.written.insert(SERVING.into(), (0o600, "yes".into()));
            }
        }
        _ => {}
    }
    match job {
        Job::Init | Job::Reinit(_) | Job::Restore(_) => {
            world.sealed_with.clear();
            if let Some(config) =
                world.objects.get_mut(KUBEADM_CONFIG).filter(|_| script.contains("provider-config"))
            {
                let flag = json!({"name": "encryption-provider-config", "value": KEYS});
                config["data"]["ClusterConfiguration"] = json!({"apiServer": {"extraArgs": [flag]}, "networking": {"podSubnet": "10.244.0.0/16"}}).to_string().into();
            }
        }
        _ => check_secrets(world),
    }
}

const KUBEADM_CONFIG: &str = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config";

/// As kubeadm does with the patches that it finds.
fn apply_patches(host: &mut Host) {
    let patched = [
        (KUBELET, "kubeletconfiguration-pool+merge", json!({"maxPods": 110})),
        (
            API,
            "kube-apiserver-args+strategic",
            json!({"spec": {"containers": [{"name": "kube-apiserver"}]}}),
        ),
    ];
    for (path, patch, mut file) in patched {
        if let Ok(patch) =
            serde_json::from_str(&text(host, &format!("/etc/hullwright/patches/{patch}.json")))
        {
            merge(&mut file, &patch);
            host.written.insert(path.into(), (0o600, document::write(&file).unwrap()));
        }
    }
}

/// The keys of each API server, with the one that it writes with first.
fn servers_keys(world: &World) -> Vec<Vec<String>> {
    let keys = |host: &Host| {
        if !text(host, API).contains(KEYS) {
            return vec![PLAIN.into()];
        }
        let file: Value = serde_json::from_str(&text(host, KEYS)).expect("the flag needs its file");
        let name = |it: &Value| it["secretbox"]["keys"][0]["name"].as_str().unwrap_or(PLAIN).into();
        document::items(&file["resources"][0]["providers"]).iter().map(name).collect()
    };
    world.hosts.values().filter(|host| host.has_etcd && host.ca.is_some()).map(keys).collect()
}

/// Each server may just have written one.
pub fn check_secrets(world: &mut World) {
    let servers = servers_keys(world);
    world.sealed_with.extend(servers.iter().map(|keys| keys[0].clone()));
    for keys in &servers {
        assert!(
            world.sealed_with.iter().all(|key| keys.contains(key)),
            "{keys:?}, {:?}",
            world.sealed_with
        );
    }
}

pub fn rewrite_secrets(world: &mut World) {
    world.sealed_with.clear();
    check_secrets(world);
}

fn describe(world: &mut World, control_planes: u32, fields: &str) {
    world.describe(&format!(
        "pools: [{{name: master, role: control-plane, count: {control_planes}}}, {{name: worker, role: worker}}]\n{fields}"
    ));
}

fn built(control_planes: u32, fields: &str) -> World {
    let mut world = World::new(Kind::Container, "");
    describe(&mut world, control_planes, fields);
    assert_eq!(world.apply(), []);
    world.history.clear();
    world
}

fn has_one_key(world: &World, generation: u32) {
    let servers = servers_keys(world);
    let sealed_with = Vec::from_iter(world.sealed_with.iter().cloned());
    assert!(servers.iter().all(|keys| *keys == sealed_with), "{servers:?}, {sealed_with:?}");
    assert!(
        matches!(&sealed_with[..], [key] if key.starts_with(&format!("hullwright-{generation}-")))
    );
}

fn refusal(world: &World) -> String {
    world.plan().unwrap_err().message
}

#[test]
fn a_new_cluster_starts_encrypted_and_restarts_nothing_for_it() {
    let mut world = World::new(Kind::Container, "");
    describe(&mut world, 3, "");
    assert_eq!(world.apply(), []);
    has_one_key(&world, 1);
    assert_eq!(
        [world.did("roll out the settings"), world.did("store the Secrets again")],
        [NOTHING; 2]
    );
}

#[test]
fn a_stock_cluster_is_told_what_it_lacks_and_gets_it_wherever_the_run_is_killed() {
    let mut world = built(3, STOCK);
    describe(&mut world, 3, "");
    assert_eq!((world.changes().len(), world.plan().unwrap().lacks[0]), (0, "encrypted Secrets"));
    for steps in (0..).step_by(3) {
        let mut world = built(3, STOCK);
        describe(&mut world, 3, STANDARD);
        assert_eq!(world.apply_for(steps), []);
        let is_done = world.history.len() < steps;
        world.apply();
        has_one_key(&world, 1);
        assert_eq!(world.plan().unwrap().lacks, NOTHING);
        if is_done {
            return assert!(steps > 20);
        }
    }
}

#[test]
fn a_rotation_of_the_secrets_key_is_finished_by_apply_or_by_itself_also_as_the_cluster_grows() {
    // It has a backup, six steps for each of three phases, and four for the Secrets.
    for (steps, then) in (2..22).step_by(2).zip([0, 3, 5].into_iter().cycle()) {
        let mut world = built(3, "");
        world.goal = Goal::Rotate(Key::Encryption);
        world.apply_for(steps);
        if then > 0 {
            world.goal = Goal::None;
            describe(&mut world, then, "");
        } else {
            world.goal = Goal::Rotate(Key::Encryption);
        }
        world.apply();
        has_one_key(&world, 2);
    }
}

#[test]
fn a_rotation_needs_every_control_plane_and_goes_one_at_a_time() {
    let mut world = built(3, "");
    world.goal = Goal::Rotate(Key::Encryption);
    world.host("master-3").cut_off = true;
    assert!(refusal(&world).contains("master-3"));
    world.host("master-3").cut_off = false;
    world.apply_for(2);
    world.goal = Goal::Rotate(Key::Ca);
    assert!(refusal(&world).starts_with("another rotation is under way"));
}

#[test]
fn a_lost_copy_of_the_keys_is_put_back_and_keys_that_are_lost_or_edited_are_never_replaced() {
    let mut world = built(1, "");
    let keys = world.host("master-1").written.remove(SPARE).unwrap();
    assert_eq!(world.changes(), ["update master-1"]);
    world.apply();
    assert_eq!(world.host("master-1").written[SPARE], keys);

    let edited = keys.1.replace("\"secrets\"", "\"secrets\", \"configmaps\"");
    world.host("master-1").written.insert(KEYS.into(), (0o600, edited));
    assert!(refusal(&world).contains("has been edited"));
    world.host("master-1").written.retain(|path, _| path != KEYS && path != SPARE);
    world.host("master-1").written.insert("sealed".into(), (0, "yes".into()));
    assert!(refusal(&world).contains("are lost"));
}

#[test]
fn going_back_to_stock_keeps_the_secrets_readable_and_the_kubelets_reachable() {
    let mut world = built(1, "");
    describe(&mut world, 1, STOCK);
    let verifies = |world: &mut World| {
        text(world.host("master-1"), API).contains("kubelet-certificate-authority")
    };
    let is_served =
        |world: &mut World| text(world.host("worker-1"), KUBELET).contains("serverTLSBootstrap");
    while !world.changes().is_empty() {
        assert!(is_served(&mut world) || !verifies(&mut world));
        world.apply_for(3);
    }
    assert!(!is_served(&mut world) && !text(world.host("master-1"), API).contains("audit"));
    assert!(!world.host("master-1").files.keys().any(|path| path.ends_with(".timer")));
    has_one_key(&world, 1);
}

#[test]
fn the_files_own_flags_win_and_no_key_is_dropped_for_them() {
    let own = "api: {args: {apiServer: {encryption-provider-config: /etc/keys, audit-policy-file: /etc/policy}}}";
    let mut world = built(1, own);
    let manifest = text(world.host("master-1"), API);
    assert!(
        manifest.contains("=/etc/keys")
            && manifest.contains("=/etc/policy")
            && manifest.contains("audit-log-maxsize")
    );
    assert!(
        !manifest.contains(KEYS)
            && !manifest.contains("audit-policy.yaml")
            && text(world.host("master-1"), KEYS).is_empty()
    );
    describe(&mut world, 1, "");
    assert!(refusal(&world).contains("could not read the Secrets"));

    let mut world = built(1, "");
    describe(&mut world, 1, own);
    assert!(refusal(&world).contains("lacks the keys"));
}

#[test]
fn kubelets_are_not_verified_while_one_is_left_out() {
    let mut world = built(1, STOCK);
    describe(&mut world, 1, STANDARD);
    world.only = Some("master");
    world.apply();
    assert!(!text(world.host("master-1"), API).contains("kubelet-certificate-authority"));
    world.only = None;
    world.apply();
    assert!(text(world.host("master-1"), API).contains("kubelet-certificate-authority"));
}
