//! A pool's `kubelet` and `kubeletArgs`, and what `cloudIntegration` adds to them.

use hullwright_model::cloud::provider_id;
use hullwright_model::document::merge;
use serde_json::Map;

use crate::kubeadm::config::{self, KUBELET_CONFIG, KUBELET_PATCH};
use crate::kubeadm::resolver;
use crate::kubeadm::security::profile;
use crate::prelude::*;

pub const CONFIG: &str = "/var/lib/kubelet/config.yaml";
const DEB_FLAGS: &str = "/etc/default/kubelet";
const RPM_FLAGS: &str = "/etc/sysconfig/kubelet";
pub const FLAG_FILES: [&str; 2] = [DEB_FLAGS, RPM_FLAGS];
pub const FILES: [&str; 4] = [CONFIG, KUBELET_PATCH, DEB_FLAGS, RPM_FLAGS];

pub fn edit(ctx: &PlanContext, node: Node, editor: &mut Editor) -> Result<()> {
    flags(editor)?;
    let mut declared = profile::kubelet(ctx, editor.pool);
    if ctx.cluster.cloud_integration {
        declared.insert("providerID".into(), provider_id(node.machine).into());
    }
    let patch = Value::from(declared.clone());
    let is_as_noted = editor.note_merged("kubelet", &patch);
    if !declared.is_empty() {
        // It sorts after the node's own patch, and so wins.
        super::own_patch(editor, "kubeletconfiguration-pool+merge", 0o644, &patch);
    }
    let noted = editor.found.merged("kubelet").as_object().cloned().unwrap_or_default();
    let text = editor.host.section(CONFIG);
    let resolver = resolver::correction(editor.host, text).filter(|_| !ctx.is_adopted(&node));
    if !editor.has_joined || declared.is_empty() && noted.is_empty() && resolver.is_none() {
        return Ok(());
    }

    let found = document::read(text).ok().filter(Value::is_object);
    let stock = stock(ctx, editor);
    // Only the declared keys are ours, unless the file has been ruined.
    let Some(mut wanted) = found.clone().or(stock.clone()) else { return Ok(()) };
    for key in noted.keys().chain(declared.keys()) {
        if stock.is_some() || !declared.contains_key(key) {
            let usual = stock.as_ref().map_or(Value::Null, |stock| stock[key].clone());
            merge(&mut wanted, &json!({key: null}));
            merge(&mut wanted, &json!({key: usual}));
        }
    }
    if let Some(path) = resolver {
        wanted[resolver::KEY] = path.into();
    }
    merge(&mut wanted, &patch);
    if Some(&wanted) != found.as_ref() {
        let old =
            found.as_ref().map_or(Ok(text.into()), |found| document::write_like(found, text))?;
        editor.rewrite(CONFIG, &old, &document::write_like(&wanted, text)?, is_as_noted);
        editor.restart("kubelet");
        // The kubelet starts regardless of a key that it does not know.
        let unknown = paths(&declared).into_iter().map(|path| format!("unknown field \"{path}\""));
        editor.complain_of("kubelet", unknown);
    }
    Ok(())
}

pub fn propose(cluster: &Cluster, pool: &Pool, proposed: &mut ProposedConfig) -> Result<()> {
    let settings = &pool.settings;
    let mut config = json!({"cgroupDriver": "systemd"});
    merge(&mut config, &settings.kubelet.clone().into());
    proposed.files.insert(CONFIG.into(), document::write(&config).context("the pool's `kubelet`")?);
    for path in [DEB_FLAGS, RPM_FLAGS] {
        let content = settings.files.get(path).map(|it| &it.content).filter(|it| !it.is_secret());
        if let Some(text) = content.and_then(|it| cluster.secrets.text(it).ok()) {
            proposed.files.insert(path.into(), text.into());
        }
    }
    let arguments = arguments(cluster, pool);
    if !arguments.is_empty() {
        proposed.files.insert(DEB_FLAGS.into(), environment(&arguments));
    }
    let cloud_config = settings.kubelet_args.get("cloud-config");
    proposed.cloud_configs.extend(cloud_config.map(|path| (DEB_FLAGS.into(), path.clone())));
    Ok(())
}

/// What kubeadm would write with no pool's patch.
fn stock(ctx: &PlanContext, editor: &Editor) -> Option<Value> {
    let mut stock = document::read(&config::stored(ctx.api?, KUBELET_CONFIG, "kubelet")?).ok()?;
    if let Ok(of_the_node) = serde_json::from_str(editor.host.section(KUBELET_PATCH)) {
        merge(&mut stock, &of_the_node);
    }
    if let Some(path) = resolver::wanted(ctx, editor.host) {
        merge(&mut stock, &json!({resolver::KEY: path}));
    }
    Some(stock)
}

/// Every key at any depth, as the kubelet names it.
fn paths(fields: &Map<String, Value>) -> Vec<String> {
    let mut all = Vec::new();
    for (key, value) in fields {
        all.extend(value.as_object().into_iter().flat_map(paths).map(|it| format!("{key}.{it}")));
        all.push(key.clone());
    }
    all
}

fn arguments(cluster: &Cluster, pool: &Pool) -> Flags {
    let mut flags = pool.settings.kubelet_args.clone();
    flags.extend(cluster.cloud_integration.then(|| ("cloud-provider".into(), "external".into())));
    flags
}

fn flags(editor: &mut Editor) -> Result<()> {
    let (settings, host) = (&editor.pool.settings, editor.host);
    let arguments = arguments(editor.cluster, editor.pool);
    if arguments.is_empty() {
        return Ok(());
    }
    // The unit of upstream's rpm package reads another file, and may not be installed yet.
    let is_rpm = editor.cluster.software.source == Source::Upstream && host.lists("family", "rpm");
    let path = if is_rpm || !host.section(RPM_FLAGS).is_empty() { RPM_FLAGS } else { DEB_FLAGS };
    if settings.files.contains_key(path) {
        let field =
            if settings.kubelet_args.is_empty() { "cloudIntegration" } else { "kubeletArgs" };
        return Err(Error::rejected(format!(
            "pool {} has both `{field}` and {path}, which is where the kubelet's flags go",
            editor.pool.name
        ))
        .hint("move that file's flags to `kubeletArgs`"));
    }
    editor.own(OwnedFile {
        path,
        content: &environment(&arguments),
        mode: 0o644,
        restart: vec!["kubelet".into()],
        replaces: host.section(path),
        ..OwnedFile::default()
    });
    Ok(())
}

fn environment(flags: &Flags) -> String {
    let words = flags.iter().map(|(name, value)| format!("--{name}={value}")).join(" ");
    format!("KUBELET_EXTRA_ARGS='{words}'\n")
}
