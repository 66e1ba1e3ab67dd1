//! Stories of declared settings, and the model's part in them.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_planner::settings::{Edit, Rollout, Write};
use hullwright_planner::{Job, Op};
use sha2::{Digest, Sha256};

use crate::NOTHING;
use crate::host::{Host, Kind};
use crate::security::STOCK;
use crate::world::World;

pub const KUBELET: &str = "/var/lib/kubelet/config.yaml";
const CONTAINERD: &str = "/etc/containerd/config.toml";
const ETCD: &str = "/etc/kubernetes/manifests/etcd.yaml";
pub const API: &str = "/etc/kubernetes/manifests/kube-apiserver.yaml";
const NOTES: &str = "/var/lib/hullwright/settings";
pub const ARMED: &str = "/var/lib/hullwright/transaction/armed";

/// Modes and contents of the files and sysctls that transactions write.
pub type Written = BTreeMap<String, (u32, String)>;

pub fn roll_out(world: &mut World, rollout: &Rollout) {
    for edit in rollout.batches.iter().flatten() {
        write(world.host(&edit.machine.name), edit);
    }
}

pub fn write(host: &mut Host, edit: &Edit) {
    assert!(host.answers() && !host.written.contains_key(ARMED));
    for write in &edit.writes {
        let (path, original) = (write.path().to_owned(), format!("original {}", write.path()));
        let (place, content) = match write {
            Write::File { content, .. } if path == CONTAINERD => {
                host.files.insert(path, content.reveal().clone());
                continue;
            }
            Write::File { mode, content, .. } => {
                (path, Some((mode.unwrap_or(0o644), content.reveal().clone())))
            }
            Write::Sysctl { value, .. } => (path, Some((0o644, format!("{value}\n")))),
            Write::Remove { .. } => (path, None),
            Write::SetAside { .. } => (original, host.written.get(&path).cloned()),
            Write::GiveBack { .. } => (path, host.written.remove(&original)),
        };
        match content {
            Some(content) => host.written.insert(place, content),
            None => host.written.remove(&place),
        };
    }
}

pub fn job_ended(host: &mut Host, job: &Job) {
    match job {
        Job::Undo => {
            assert!(host.commands.iter().any(|command| command.contains("undo.sh")));
            host.written.remove(ARMED);
        }
        Job::Manifests => {
            assert!(host.commands.iter().any(|command| command.starts_with("rewrite ")));
            // kubeadm writes its stock manifest, of which nothing is rejected.
            host.written.retain(|path, _| path != ETCD && path != "health");
        }
        _ => {}
    }
}

/// What the probe prints of them.
pub fn sections(host: &Host) -> [(&'static str, String); 9] {
    let text = |path: &str| host.written.get(path).map(|(_, text)| text.clone());
    let line = |listed: &str| {
        let (kind, path) = listed.split_once(' ')?;
        let (mode, text) = host.written.get(path)?;
        let shown = if kind == "open" { BASE64_STANDARD.encode(text) } else { "-".into() };
        Some(format!("{mode:o} {} {shown} {path}\n", hex::encode(Sha256::digest(text))))
    };
    let watched = text(&format!("{NOTES}/watched")).unwrap_or_default();
    let folders = host.commands.iter().filter(|it| it.starts_with("install -d -m 777"));
    let folders = folders.flat_map(|it| it.split(' ')).filter_map(|it| it.rsplit_once('/'));
    [
        ("health", text("health").unwrap_or_default()),
        ("system", text("system").unwrap_or_default()),
        (API, text(API).unwrap_or("spec: {containers: [{name: kube-apiserver}]}".into())),
        ("settings-note", text(&format!("{NOTES}/declared.json")).unwrap_or_default()),
        ("settings-watched", watched.lines().filter_map(line).collect()),
        ("transaction", if text(ARMED).is_some() { "open" } else { "" }.into()),
        ("volumes", folders.map(|(_, name)| format!("{name}\n")).collect()),
        (KUBELET, text(KUBELET).unwrap_or("maxPods: 110\n".into())),
        (ETCD, text(ETCD).unwrap_or("spec: {containers: [{name: etcd}]}".into())),
    ]
}

fn describe(world: &mut World, masters: &str, workers: &str, rest: &str) {
    world.describe(&format!(
        "pools: [{{name: master, role: control-plane, {masters}}}, {{name: worker, role: worker, {workers}}}]\n{STOCK}\n{rest}"
    ));
}

fn built(masters: &str, workers: &str) -> World {
    let mut world = World::new(Kind::Container, "");
    describe(&mut world, masters, workers, "");
    world.apply();
    world
}

fn batches(world: &World) -> Vec<String> {
    let plan = world.plan().unwrap();
    let [step] = &plan.steps[..] else { panic!("{:#?}", plan.steps) };
    let Op::RollOut(rollout) = &step.op else { panic!("{step:#?}") };
    let names = |batch: &Vec<_>| {
        Vec::from_iter(
            batch.iter().map(|edit: &hullwright_planner::settings::Edit| &*edit.machine.name),
        )
        .join(" ")
    };
    rollout.batches.iter().map(names).collect()
}

#[test]
fn one_ready_worker_goes_first_then_batches_then_control_planes_one_by_one() {
    let mut world = built("count: 3", "count: 5");
    let change = "kubelet: {maxPods: 50}";
    describe(
        &mut world,
        &format!("count: 3, {change}"),
        &format!("count: 5, maxUnavailable: 3, {change}"),
        "",
    );
    world.nodes.get_mut("worker-1").unwrap()["status"]["conditions"][0]["status"] = "False".into();
    assert_eq!(
        batches(&world),
        ["worker-2", "worker-3 worker-4 worker-5", "worker-1", "master-1", "master-2", "master-3"]
    );
    assert_eq!(world.apply(), []);
    assert_eq!(world.changes(), NOTHING);
}

#[test]
fn a_new_node_has_its_settings_before_it_joins() {
    let world = built("", "kubeletArgs: {v: 2}, containerd: {debug: {level: warn}}");
    let on_it = world.history.iter().filter(|step| step.subject == "worker-1");
    let order: Vec<_> = on_it.map(|step| step.title.as_str()).collect();
    let at = |title| order.iter().position(|it| *it == title).unwrap();
    assert!(at("take the pool's settings") < at("kubeadm join"), "{order:?}");
    assert_eq!(world.did("roll out the settings"), NOTHING);
}

#[test]
fn what_leaves_the_file_leaves_the_node_as_it_was() {
    let mut world = built("", "");
    let sysctl = "/proc/sys/net/core/somaxconn".to_owned();
    let theirs = Written::from([
        ("/etc/motd".into(), (0o640, "theirs".into())),
        (sysctl, (0o644, "1\n".into())),
    ]);
    world.host("worker-1").written = theirs.clone();
    let stock = world.host("worker-1").files[CONTAINERD].clone();

    for value in [5, 6] {
        let fields = format!(
            "sysctls: {{net.core.somaxconn: {value}}}, files: [{{path: /etc/motd, content: '{value}'}}], \
             containerd: {{oom_score: {value}}}"
        );
        describe(&mut world, "", &fields, "");
        assert_eq!(world.changes(), ["restart worker-1"]);
        assert_eq!(world.apply(), []);
        assert!(world.host("worker-1").files[CONTAINERD].contains(&format!("oom_score = {value}")));
    }
    describe(&mut world, "", "", "");
    assert_eq!(world.apply(), []);
    assert_eq!(world.host("worker-1").written, theirs);
    assert_eq!(world.host("worker-1").files[CONTAINERD], stock);
}

#[test]
fn edits_by_hand_are_drift_and_undeclared_keys_are_left_alone() {
    let mut world = built("", "");
    describe(
        &mut world,
        "",
        "kubelet: {maxPods: 50}, files: [{path: /etc/a, content: one, restart: [x]}]",
        "",
    );
    world.apply();
    let written = &mut world.host("worker-1").written;
    written.insert(KUBELET.into(), (0o644, "maxPods: 7\nmine: true\n".into()));
    written.insert("/etc/a".into(), (0o666, "two".into()));

    let change = world.plan().unwrap().changes.remove(0);
    assert_eq!(
        change.reason,
        format!("/etc/a has drifted, {KUBELET} has drifted; this restarts x, kubelet")
    );
    assert_eq!(
        change.diff,
        format!(
            "=== /etc/a\n-mode 0666\n+mode 0644\n-two\n+one\n=== {KUBELET}\n-maxPods: 7\n+maxPods: 50\n mine: true\n"
        )
    );
}

#[test]
fn an_open_transaction_is_undone_before_anything_else() {
    let mut world = built("", "count: 2");
    world.host("worker-2").written.insert(ARMED.into(), Default::default());
    describe(&mut world, "", "count: 2, labels: {a: b}, kubelet: {maxPods: 50}", "");
    let steps = world.plan().unwrap().steps;
    let titles: Vec<_> =
        steps.iter().map(|step| format!("{}: {}", step.subject, step.title)).collect();
    assert_eq!(titles, ["worker-2: undo the unconfirmed change"]);
}

#[test]
fn etcd_is_not_restarted_while_that_would_lose_the_quorum() {
    for (count, is_safe) in [(3, false), (5, true)] {
        let mut world = built(&format!("count: {count}"), "");
        world.host("master-3").cut_off = true;
        describe(
            &mut world,
            &format!("count: {count}"),
            "",
            "api: {args: {etcd: {snapshot-count: 5000}}}",
        );
        let refusal = world.plan().err().map(|error| error.message);
        assert_eq!(refusal.is_none(), is_safe, "{refusal:?}");
        assert!(refusal.is_none_or(|message| message.contains("would lose its quorum")));
    }
}

#[test]
fn bad_settings_are_refused_at_their_line() {
    let mut world = World::new(Kind::Container, "");
    for (fields, words) in [
        ("kubelet: [a]", "expected keys with values"),
        ("kubelet: {a: {fromEnv: X}}", "a secret cannot be used here"),
        ("containerd: {a: [null]}", "cannot be written as TOML"),
        ("kubeletArgs: {v: 1, --v: 2}", "given twice"),
        ("kubeletArgs: {'v=1': ''}", "cannot be a flag's name"),
        ("kubeletArgs: {v: \"1' --x\"}", "cannot hold spaces"),
        ("kubeletArgs: {hostname_override: a}", "not yours to set"),
        ("sysctls: {net/../../a: 1}", "is not a sysctl"),
        ("files: [{path: etc/a, content: a}]", "is not a file's path"),
        ("files: [{path: /etc/../a, content: a}]", "is not a file's path"),
        ("files: [{path: /etc/containerd/config.toml, content: a}]", "cannot write to"),
        ("files: [{path: /a, content: a}, {path: /a, content: b}]", "given twice"),
        ("files: [{path: /a, content: a, mode: 888}]", "is not a mode"),
        ("files: [{path: /a, content: {fromEnv: X}, mode: 0644}]", "opens a secret"),
        ("files: [{path: /a, content: a, restart: ['a; b']}]", "is not a unit"),
        ("files: [{path: /a, contents: a}]", "unknown key"),
    ] {
        describe(&mut world, "", fields, "");
        let message = world.plan().unwrap_err().message;
        assert!(
            message.contains(words) && message.contains("cluster.yaml:4:"),
            "{fields}: {message}"
        );
    }
}

#[test]
fn a_repaired_file_restarts_the_program_that_reads_it() {
    let files = "files: [{path: /etc/a, content: one}]";
    for (masters, rest, reader) in [
        (files.into(), "api: {args: {apiServer: {audit-policy-file: /etc/a}}}", "kube-apiserver"),
        (format!("{files}, kubelet: {{resolvConf: /etc/a}}"), "", "kubelet"),
        (format!("{files}, containerd: {{imports: [/etc/a]}}"), "", "containerd"),
    ] {
        let mut world = built("", "");
        describe(&mut world, &masters, "", rest);
        world.apply();
        world.host("master-1").written.insert("/etc/a".into(), (0o644, "two".into()));
        let reason = world.plan().unwrap().changes.remove(0).reason;
        assert_eq!(reason, format!("/etc/a has drifted; this restarts {reader}"));
        assert_eq!(world.changes(), ["restart master-1"]);
    }
}

#[test]
fn a_manifest_is_written_anew_only_if_an_edit_has_ruined_it() {
    let edited = "spec:\n  containers:\n  - name: etcd\n    command:\n    - etcd\n    - --mine=1\n";
    let rejected = "rejects etcd flag provided but not defined: -mine\n";
    for (manifest, health, diff) in [
        (edited, "", None),
        (edited, "down etcd is not running\n", None),
        (edited, rejected, Some("-    - --mine=1\n+(as kubeadm writes it)\n")),
        ("spec: [", "", Some("+(as kubeadm writes it)\n")),
    ] {
        let mut world = built("", "");
        let written = &mut world.host("master-1").written;
        written.insert(ETCD.into(), (0o600, manifest.into()));
        written.insert("health".into(), (0, health.into()));
        let shown = world.plan().unwrap().changes.pop().map(|change| change.diff);
        assert_eq!(shown, diff.map(|lines| format!("=== {ETCD}\n{lines}")));
        world.apply();
        assert_eq!(world.did("rewrite the manifests").len(), usize::from(diff.is_some()));
        assert_eq!(world.changes(), NOTHING);
    }
}

#[test]
fn the_keys_that_encrypt_secrets_cannot_be_dropped() {
    let files = "files: [{path: /etc/keys, content: a}]";
    let flag = "api: {args: {apiServer: {encryption-provider-config: /etc/keys}}}";
    let mut world = built("", "");
    describe(&mut world, files, "", flag);
    world.apply();
    let other = "api: {args: {apiServer: {encryption-provider-config-automatic-reload: true}}}";
    let empty = "api: {args: {apiServer: {encryption-provider-config: ''}}}";
    for (masters, rest) in [("", ""), (files, ""), (files, other), (files, empty), ("", flag)] {
        describe(&mut world, masters, "", rest);
        let message = world.plan().unwrap_err().message;
        assert!(message.contains("could not read the Secrets"), "{masters} {rest}: {message}");
    }
    describe(&mut world, &files.replace("keys", "new"), "", &flag.replace("keys", "new"));
    assert_eq!(world.changes(), ["restart master-1"]);
}

#[test]
fn settings_that_cannot_work_are_refused_by_name() {
    let cri =
        |fields| format!("containerd: {{plugins: {{io.containerd.grpc.v1.cri: {{{fields}}}}}}}");
    for (fields, words) in [
        ("kubelet: {serverTLSBootstrap: true}".into(), "`serverTLSBootstrap`"),
        ("kubeletArgs: {rotate_server_certificates: True}".into(), "`rotate-server-certificates`"),
        ("containerd: {oom_scor: 1}".into(), "`oom_scor`"),
        ("containerd: {plugins: {cri: {}}}".into(), "`plugins > cri`"),
        (cri("max_concurrent_download: 1"), "> max_concurrent_download`"),
        (
            cri("containerd: {runtimes: {runc: {options: {systemd_cgroup: true}}}}"),
            "> systemd_cgroup`",
        ),
    ] {
        for mut world in [World::new(Kind::Container, ""), built("", "")] {
            describe(&mut world, "", &fields, "");
            let message = world.plan().unwrap_err().message;
            assert!(message.contains(words), "{fields}: {message}");
        }
    }
    let theirs = cri("containerd: {runtimes: {kata: {runtime_type: a, options: {ConfigPath: b}}}}");
    built("", &format!("kubelet: {{serverTLSBootstrap: false}}, {theirs}"));
}
