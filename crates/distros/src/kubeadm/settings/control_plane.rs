//! `api.args`. kubeadm puts its flags in a container's `command`, so its `args` are all ours: they
//! come last and win, and can be taken away again without knowing what kubeadm would write.

use std::collections::BTreeMap;
use std::path::Path;

use hullwright_model::document::merge;
use hullwright_model::{ApiArgs, Given};
use hullwright_planner::health::host::static_pods;

use super::files_annotation::{self, FILES_ANNOTATION};
use crate::kubeadm::security::profile::{self, ControlPlane};
use crate::kubeadm::{API_PORT, ASIDE, etcd, step_aside};
use crate::prelude::*;

const VOLUME_PREFIX: &str = "declared-";

pub(super) struct Program {
    pub name: &'static str,
    pub manifest: &'static str,
    /// Of `kubeadm init`, which writes the manifest.
    pub phase: [&'static str; 2],
    flags: fn(&ApiArgs) -> &Flags,
    /// One that kubeadm always passes, to tell the process from another static pod's of the same name.
    usual_flag: &'static str,
}

/// Each needs those before it, but for the last two.
pub(super) const PROGRAMS: [Program; 4] = [
    Program {
        name: "etcd",
        manifest: etcd::MANIFEST,
        phase: ["etcd", "local"],
        flags: |args| &args.etcd,
        usual_flag: "peer-trusted-ca-file",
    },
    Program {
        name: "kube-apiserver",
        manifest: "/etc/kubernetes/manifests/kube-apiserver.yaml",
        phase: ["control-plane", "apiserver"],
        flags: |args| &args.api_server,
        usual_flag: "etcd-servers",
    },
    Program {
        name: "kube-controller-manager",
        manifest: "/etc/kubernetes/manifests/kube-controller-manager.yaml",
        phase: ["control-plane", "controller-manager"],
        flags: |args| &args.controller_manager,
        usual_flag: "kubeconfig",
    },
    Program {
        name: "kube-scheduler",
        manifest: "/etc/kubernetes/manifests/kube-scheduler.yaml",
        phase: ["control-plane", "scheduler"],
        flags: |args| &args.scheduler,
        usual_flag: "kubeconfig",
    },
];

/// What is ours in a static pod.
#[derive(Default, PartialEq)]
struct Additions {
    args: Vec<Value>,
    mounts: Vec<Value>,
    volumes: Vec<Value>,
    files: Value,
}

/// None if it is no pod's manifest.
pub fn read_pod(text: &str) -> Option<Value> {
    document::read(text).ok().filter(|pod| pod["spec"]["containers"][0].is_object())
}

pub fn edit(ctx: &PlanContext, node: Node, editor: &mut Editor) -> Result<()> {
    let ControlPlane { args, files } = profile::control_plane(ctx, node.host);
    for (path, content) in &files {
        // Ours are the same for everyone, so their text is worth showing only once it changes.
        let is_echo = !editor.found.note.files.contains_key(path);
        editor.own(OwnedFile { path, content, mode: 0o600, is_echo, ..OwnedFile::default() });
    }
    let declared =
        editor.pool.settings.files.iter().map(|(path, it)| (path.clone(), it.content.clone()));
    let files = files.into_iter().map(|(path, text)| (path, Given::Plain(text)));
    let files = BTreeMap::from_iter(declared.chain(files));
    let mut api_pauses = false;
    for (position, program) in PROGRAMS.iter().enumerate() {
        let flags = (program.flags)(&args);
        let wanted = Additions::declared(editor, program.name, flags, &files)?;
        if ctx.is_adopted(&node) {
            check_args_are_ours(editor, program, &wanted)?;
        }
        let is_rewritten = edit_pod(editor, program, &wanted)?;
        if is_rewritten || restart_for_files(editor, program, flags) {
            // The log of a container that was ended would count as a failed start.
            editor.watch(pod_check(program, is_rewritten && !api_pauses));
            editor.pauses_datastore |= position == 0;
            api_pauses |= position <= 1;
        }
    }
    let is_rewritten = |program: &Program| editor.written().iter().any(|it| it == program.manifest);
    let [etcd, api] = [&PROGRAMS[0], &PROGRAMS[1]].map(is_rewritten);
    if (etcd || api) && step_aside::has_stand_ins(ctx.cluster) {
        let script = step_aside::before_ending(if etcd { &["etcd"] } else { &[] });
        editor.step_aside_by(vec!["sh".into(), "-c".into(), script.render()]);
        editor.watch(pod_check(&PROGRAMS[1], false));
    }
    PROGRAMS.iter().for_each(|program| files_annotation::hide_old(editor, program.name));
    if editor.has_joined {
        editor.watch(api_check(editor));
    }
    Ok(())
}

pub fn propose(cluster: &Cluster, proposed: &mut ProposedConfig) {
    for program in &PROGRAMS {
        let path = (program.flags)(&cluster.api.args).get("cloud-config");
        proposed.cloud_configs.extend(path.map(|path| (program.manifest.into(), path.clone())));
    }
}

/// A file that has drifted gets back the bytes that the manifest's annotation is of already.
fn restart_for_files(editor: &mut Editor, program: &Program, flags: &Flags) -> bool {
    let written = editor.written();
    let reads_one = editor.has_joined && flags.values().any(|value| written.contains(value));
    if reads_one {
        let mut end = step_aside::functions();
        if program.name == PROGRAMS[1].name {
            end.text("if has_peers; then step_aside; fi");
        }
        let end = end.text(ASIDE).run(["end_static_pods", program.name]).render();
        editor.restart_by(vec!["sh".into(), "-c".into(), end]);
    }
    reads_one
}

fn check_args_are_ours(editor: &Editor, program: &Program, wanted: &Additions) -> Result<()> {
    let pod = read_pod(editor.host.section(program.manifest)).unwrap_or_default();
    let has_others =
        !Additions::found(&pod).args.is_empty() && editor.found.merged(program.name).is_null();
    if has_others && !wanted.args.is_empty() {
        let (manifest, node) = (program.manifest, &editor.host.node.name);
        return Err(Error::refused(format!(
            "{manifest} on {node} has `args`, which is where hullwright's flags go"
        ))
        .hint("move them to the end of its `command`"));
    }
    Ok(())
}

/// Says whether the pod restarts.
fn edit_pod(editor: &mut Editor, program: &Program, wanted: &Additions) -> Result<bool> {
    let Program { name, manifest, .. } = *program;
    let patch = if wanted.args.is_empty() { Value::Null } else { wanted.patch(name) };
    let is_as_noted = editor.note_merged(name, &patch);
    if !patch.is_null() {
        super::own_patch(editor, &format!("{name}-args+strategic"), 0o600, &patch);
    }
    let text = editor.host.section(manifest);
    if !editor.has_joined || patch.is_null() && is_as_noted {
        return Ok(false);
    }
    // One that is no pod is rewritten first, and may then need this change.
    let Some(mut pod) = read_pod(text).filter(|pod| Additions::found(pod) != *wanted) else {
        return Ok(false);
    };
    let old = document::write_like(&pod, text)?;
    wanted.put_into(&mut pod);
    editor.rewrite(manifest, &old, &document::write_like(&pod, text)?, is_as_noted);
    Ok(true)
}

impl Additions {
    fn declared(
        editor: &Editor,
        program: &str,
        flags: &Flags,
        known: &BTreeMap<String, Given>,
    ) -> Result<Self> {
        let mut additions = Self::default();
        let mut files = Vec::new();
        for (name, value) in flags {
            additions.args.extend(argument(name, value).map(Value::from));
            if let Some(content) = known.get(value) {
                additions.mount(name, value, "File");
                files.push((value.as_str(), content));
            } else if name == "audit-log-path"
                && let Some(folder) = Path::new(value).parent().filter(|it| it.parent().is_some())
            {
                additions.mount(name, &folder.to_string_lossy(), "DirectoryOrCreate");
            }
        }
        additions.files = files_annotation::wanted(editor, program, &files)?;
        Ok(additions)
    }

    fn mount(&mut self, flag: &str, path: &str, kind: &str) {
        if self.mounts.iter().any(|mount| mount["mountPath"] == path) {
            return;
        }
        let name = format!("{VOLUME_PREFIX}{:.50}", flag.to_lowercase());
        let mut mount = json!({"name": name, "mountPath": path});
        if kind == "File" {
            mount["readOnly"] = true.into();
        }
        self.mounts.push(mount);
        self.volumes.push(json!({"name": name, "hostPath": {"path": path, "type": kind}}));
    }

    fn found(pod: &Value) -> Self {
        let ours = |list: &Value| {
            let ours = items(list).iter().filter(|item| is_ours(item));
            ours.sorted_by_key(|item| item["name"].as_str()).cloned().collect()
        };
        let container = &pod["spec"]["containers"][0];
        Self {
            args: items(&container["args"]).into(),
            mounts: ours(&container["volumeMounts"]),
            volumes: ours(&pod["spec"]["volumes"]),
            files: pod["metadata"]["annotations"][FILES_ANNOTATION].clone(),
        }
    }

    fn patch(&self, name: &str) -> Value {
        let mut pod = json!({"spec": {"containers": [{"name": name}]}});
        self.put_into(&mut pod);
        pod
    }

    fn put_into(&self, pod: &mut Value) {
        let list = |ours: &[Value], found: &Value| {
            let others = items(found).iter().filter(|item| !is_ours(item));
            let all: Vec<_> = ours.iter().chain(others).cloned().collect();
            if all.is_empty() { Value::Null } else { all.into() }
        };
        let container = &mut pod["spec"]["containers"][0];
        let mounts = list(&self.mounts, &container["volumeMounts"]);
        merge(container, &json!({"args": list(&self.args, &Value::Null), "volumeMounts": mounts}));
        let volumes = list(&self.volumes, &pod["spec"]["volumes"]);
        merge(pod, &json!({"spec": {"volumes": volumes}}));
        if pod["metadata"]["annotations"][FILES_ANNOTATION] != self.files {
            merge(pod, &json!({"metadata": {"annotations": {FILES_ANNOTATION: self.files}}}));
        }
    }
}

fn is_ours(item: &Value) -> bool {
    item["name"].as_str().is_some_and(|name| name.starts_with(VOLUME_PREFIX))
}

fn argument(name: &str, value: &str) -> Option<String> {
    let mut parts: Vec<_> = value.split(',').collect();
    if name == "authorization-mode" {
        // A list adds to kubeadm's, and this one may name no mode twice.
        parts.retain(|mode| !["Node", "RBAC"].contains(mode));
    }
    // The kubelet would expand `$(NAME)`.
    (!parts.is_empty()).then(|| format!("--{name}={}", parts.join(",").replace('$', "$$")))
}

/// One that stands alone has no reason to exit but its own flags.
fn pod_check(program: &Program, stands_alone: bool) -> HealthCheck {
    let (mut state, mut log) = (static_pods(), Script::new());
    state.set("name", program.name).set("flag", program.usual_flag);
    state.set("stands_alone", &stands_alone.to_string()).text(include_str!("pod_state.sh"));
    log.set("name", program.name).text(include_str!("pod_log.sh"));
    let name = program.name.into();
    HealthCheck { name, state, log, restarts: true, may_stumble: true, complaints: Vec::new() }
}

/// This node's own API server, whichever one the others would answer by.
fn api_check(editor: &Editor) -> HealthCheck {
    let manifest = editor.host.section(PROGRAMS[1].manifest);
    let flag = |name: &str| manifest.lines().find_map(|line| line.trim().strip_prefix(name));
    let port = flag("- --secure-port=").map_or(API_PORT.to_string(), String::from);
    let address = flag("- --bind-address=").filter(|address| *address != "0.0.0.0");
    let mut state = Script::new();
    state.set("server", &format!("https://{}:{port}", address.unwrap_or("127.0.0.1")));
    state.text(include_str!("api_state.sh"));
    HealthCheck { name: "the API".into(), state, restarts: false, ..pod_check(&PROGRAMS[1], false) }
}
