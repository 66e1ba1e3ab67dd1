//! Encrypts Secrets in etcd. A cluster that has our keys keeps them, whatever its profile.
//!
//! The control planes' files tell how far a change of key has come, so the next run finishes it:
//! all learn to read with the new key, all write with it, every Secret is written again, and only
//! then do the other keys go. Turning encryption on is the same change, from [`Key::Plain`].

mod keys;

use hullwright_model::backup::SECRETS_KEYS;
use hullwright_model::shell::without_header;
use hullwright_planner::health::host::etcdctl;
use keys::{Key, Keys};

use crate::kubeadm::config::{self, KUBEADM_CONFIG};
use crate::kubeadm::settings::ApiServer;
use crate::kubeadm::step_aside;
use crate::kubeadm::{ASIDE, KubeadmHost, join};
use crate::prelude::*;

pub const FLAG: &str = "encryption-provider-config";
/// In a folder that every API server has mounted, so that the flag alone is enough.
pub const KEYS: &str = "/etc/kubernetes/pki/hullwright-encryption.yaml";
/// Outside the folders that people and `kubeadm reset` empty, and apart from the CA's copy.
const SPARE: &str = "/var/lib/hullwright/encryption.yaml";
const STAGE: Stage = Stage::Encryption;

pub fn sections() -> [Section; 3] {
    let sealed =
        format!("keys={KEYS} spare={SPARE}\n{}", without_header(include_str!("sealed.sh")));
    [Section::file(KEYS, KEYS), Section::file(SPARE, SPARE), Section::new("sealed", sealed)]
}

fn keys_on(host: &HostFacts) -> Option<Keys> {
    [KEYS, SPARE].into_iter().find_map(|path| Keys::read(host.section(path)))
}

pub fn has_keys(host: &HostFacts) -> bool {
    keys_on(host).is_some()
}

/// The leader's, or else any control plane's.
fn clusters_keys(ctx: &PlanContext) -> Option<Keys> {
    chain!([ctx.leader()], ctx.control_planes()).find_map(|node| keys_on(node.host?))
}

fn servers<'a>(ctx: &'a PlanContext) -> impl Iterator<Item = ApiServer<'a>> {
    ctx.control_planes().filter_map(|node| ApiServer::on(node.host?))
}

fn has_others_keys(server: ApiServer) -> bool {
    server.unless_always(FLAG, KEYS).and_then(|it| it.flag(FLAG)).is_some_and(|path| path != KEYS)
}

/// Whether the Secrets are, or are to be, encrypted with keys of ours.
pub fn is_ours(ctx: &PlanContext) -> bool {
    let has_others =
        ctx.cluster.api.args.api_server.contains_key(FLAG) || servers(ctx).any(has_others_keys);
    !has_others && (ctx.cluster.safeguards.standard_profile || clusters_keys(ctx).is_some())
}

fn first_key(ctx: &PlanContext) -> Key {
    Key::Plain.next(ctx.request.entropy.reveal())
}

fn write(keys: &Keys) -> Script {
    let mut script = Script::new();
    script.set("keys", &keys.text()).run(["set", "--", SPARE, KEYS]).text(include_str!("write.sh"));
    script
}

fn write_and_restart(keys: &Keys) -> Script {
    let mut script = write(keys);
    script.text(ASIDE).append(&step_aside::before_stop());
    script.text("restart_static_pods kube-apiserver").clone()
}

/// Refuses what would leave the API server without a key that a Secret needs.
pub fn check(ctx: &PlanContext) -> Result<()> {
    let declared = ctx.cluster.api.args.api_server.get(FLAG);
    for node in Node::control_planes(ctx) {
        let (name, host, server) = (node.name(), node.host, ApiServer::on(node.host));
        let is_ours_in_use =
            || server.and_then(|it| it.flag(FLAG)).is_some_and(|path| path == KEYS);
        let added = server.and_then(|it| it.unless_always(FLAG, KEYS)?.own_flag(FLAG));
        let was_declared = added.is_some_and(|path| path != KEYS);
        let is_edited = host.text(KEYS).is_some_and(|text| {
            Keys::read(text).is_none()
                && document::read(text).is_ok_and(|it| it["resources"].is_array())
        });
        let refuse = |why: String, hint: &str| Err(Error::refused(why).hint(hint));
        if let Some((path, keys)) = declared.zip(keys_on(host)).filter(|_| is_ours_in_use()) {
            let file = node.pool.and_then(|pool| pool.settings.files.get(path));
            let text = file.map(|it| ctx.cluster.secrets.text(&it.content)).transpose()?;
            if !keys
                .0
                .iter()
                .filter_map(Key::secret)
                .all(|it| text.is_some_and(|text| text.contains(it)))
            {
                let why =
                    format!("{path} lacks the keys with which the cluster's Secrets are encrypted");
                return refuse(
                    why,
                    &format!(
                        "declare it in `files`, with the providers of {KEYS} on {name} after your own"
                    ),
                );
            }
        } else if declared.is_none() && was_declared {
            return Err(hullwright_planner::settings::loses_keys(name));
        } else if declared.is_none() && is_edited {
            let why = format!("{KEYS} on {name} has been edited, and Secrets may depend on that");
            return refuse(
                why,
                &format!(
                    "put it back from {SPARE}; or declare a file of your own, and `{FLAG}` in `api.args`"
                ),
            );
        } else if declared.is_none()
            && host.text("sealed").is_some()
            && clusters_keys(ctx).is_none()
        {
            let why = format!(
                "the Secrets on {name} are encrypted, and both {KEYS} and {SPARE} are lost"
            );
            return refuse(
                why,
                &format!(
                    "every backup has the file as {SECRETS_KEYS}: put it there, or run `hullwright restore`"
                ),
            );
        }
    }
    Ok(())
}

/// For a control plane that kubeadm is about to start or to join. Empty if it is to have no keys.
pub fn before_kubeadm(ctx: &PlanContext, node: Node) -> Script {
    if !is_ours(ctx) {
        return Script::new();
    }
    let own = keys_on(node.host).filter(|_| join::reason(ctx, node).is_none());
    let has_plain_secrets = node.host.has_etcd_data() || !ctx.is_leader(&node);
    write(&own.or(clusters_keys(ctx)).unwrap_or_else(|| match has_plain_secrets {
        true => Keys(vec![Key::Plain, first_key(ctx)]),
        false => Keys(vec![first_key(ctx)]),
    }))
}

/// Defines `restore_keys`. A backup with none has plain Secrets, which must still be read.
pub fn for_restore(node: Node, source: &RestoreSource) -> Result<Script> {
    let keys = match source {
        RestoreSource::Survivor(_) => None,
        RestoreSource::Backup(backup) => match backup.parts.reveal().get(SECRETS_KEYS) {
            Some(text) => Some(Keys::read(text).ok_or_else(|| {
                Error::rejected(format!("the backup's {SECRETS_KEYS} has been edited"))
                    .hint("use another backup")
            })?),
            None => keys_on(node.host).map(|keys| keys.and([&Key::Plain])),
        },
    };
    let mut script = Script::of("restore_keys() {\n:");
    if let Some(keys) = keys {
        script.run(["move_aside", SPARE]).append(&write(&keys));
    }
    Ok(script.text("}").clone())
}

/// Prints nothing where there are none.
pub fn backup_part() -> (&'static str, Script) {
    (
        SECRETS_KEYS,
        Script::new().set("keys", KEYS).text(r#"[ ! -e "$keys" ] || cat "$keys""#).clone(),
    )
}

/// Gives a control plane that runs both copies of the keys, and the steps after which it has them.
pub fn provide(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    node: Node,
    after: &[StepId],
) -> Vec<StepId> {
    let (name, host) = (node.name(), node.host);
    let [first, spare] = [KEYS, SPARE].map(|path| Keys::read(host.section(path)));
    if !is_ours(ctx) || !host.has_control_plane() || first.is_some() && first == spare {
        return after.into();
    }
    let known = keys_on(host).or(clusters_keys(ctx));
    let reason = match known {
        Some(_) => "a copy of the Secrets' keys is missing",
        None => "it gets a key for Secrets",
    };
    plan.explain(name, reason);
    // With the plain one first, the flag that follows can still be undone.
    let keys = known.unwrap_or_else(|| Keys(vec![Key::Plain, first_key(ctx)]));
    let is_read = ApiServer::on(host).is_some_and(|server| server.flag(FLAG).is_some());
    let mut steps = plan.chain(Stage::Hosts, name, after);
    match is_read && first.is_none() && ctx.api.is_none() {
        true => steps.job("put the Secrets' keys back", Job::RestartPods, write_and_restart(&keys)),
        false => steps.job("write the Secrets' keys", Job::SecretsKey, write(&keys)),
    }
    .end()
}

/// The control planes that stay, each with the keys that it has or is about to get.
fn members<'a>(ctx: &'a PlanContext) -> Option<Vec<(&'a str, Keys)>> {
    let fallback = clusters_keys(ctx).unwrap_or_else(|| Keys(vec![Key::Plain, first_key(ctx)]));
    let member = |node: &'a PlannedNode| {
        let keys = node.host.and_then(keys_on).unwrap_or(fallback.clone());
        ctx.observed.unreachable(node.name()).is_none().then(|| (node.name(), keys))
    };
    ctx.control_planes().filter(|node| !node.is_removed()).map(member).collect()
}

pub fn is_changing(ctx: &PlanContext) -> bool {
    let keys = ctx.control_planes().filter_map(|node| keys_on(node.host?)).flat_map(|keys| keys.0);
    is_ours(ctx) && !keys.into_iter().all_equal()
}

/// Finishes a change of key, if one is under way and every control plane can follow.
pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    if !is_ours(ctx) || ctx.starts_empty() || ctx.request.only.is_some() {
        return Ok(());
    }
    let noted = tell_kubeadm(ctx, plan)?;
    let members = members(ctx).filter(|_| servers(ctx).next().is_some()).unwrap_or_default();
    if let Some(newest) = members.iter().flat_map(|(_, keys)| &keys.0).max().cloned() {
        change_to(plan, members, newest, noted);
    }
    Ok(())
}

pub fn rotate(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    if !is_ours(ctx) {
        return Err(Error::refused(
            "the cluster's Secrets are not encrypted with a key of hullwright's",
        )
        .hint(
            "`security: {profile: standard}` encrypts them, unless `api.args` has keys of your own",
        ));
    }
    let is_set_up = |it: &PlannedNode| it.host.is_some_and(has_keys);
    let members = members(ctx).filter(|_| {
        ctx.control_planes().all(is_set_up)
            && servers(ctx).all(|server| server.flag(FLAG).is_some())
    });
    let members = members.ok_or_else(|| {
        Error::refused("a control plane lacks the Secrets' keys")
            .hint("run `hullwright apply` first")
    })?;
    let newest = members.iter().flat_map(|(_, keys)| &keys.0).max().unwrap_or(&Key::Plain);
    let key = newest.next(ctx.request.entropy.reveal());
    let saved = ctx.backup_first(plan, STAGE, "the rotation");
    change_to(plan, members, key, saved);
    Ok(())
}

fn change_to(
    plan: &mut PlanBuilder,
    mut members: Vec<(&str, Keys)>,
    key: Key,
    mut turn: Vec<StepId>,
) {
    let only = Keys(vec![key]);
    if members.iter().all(|(_, keys)| *keys == only) {
        return;
    }
    let target = Target::new("key", "encryption");
    let all = only.and(members.iter().flat_map(|(_, keys)| &keys.0));
    let reason = match all.0.contains(&Key::Plain) {
        true => "every Secret is stored again, encrypted",
        false => "every Secret is stored again under a new key, and the old key goes",
    };
    plan.foresee(Verb::Update, target.clone(), reason);
    let is_rewritten = members.iter().any(|(_, keys)| *keys == only)
        && members.iter().all(|(_, keys)| keys.0[0] == only.0[0]);
    let names = Vec::from_iter(members.iter().map(|(name, _)| *name));
    let mut phase =
        |plan: &mut PlanBuilder, turn: &mut Vec<_>, title, next: &dyn Fn(&Keys) -> Keys| {
            for (name, keys) in members.iter_mut().filter(|(_, keys)| next(keys) != *keys) {
                *keys = next(keys);
                plan.foresee(
                    Verb::Restart,
                    *name,
                    "its API server restarts for each phase of the Secrets' key",
                );
                let mut steps = plan.chain(STAGE, name, turn);
                *turn = steps.job(title, Job::Rotate, write_and_restart(keys)).await_api().end();
            }
        };
    if !is_rewritten {
        if names.len() > 1 {
            phase(plan, &mut turn, "read with the new key", &|keys| keys.and(&all.0));
        }
        phase(plan, &mut turn, "write with the new key", &|keys| only.and(&keys.0));
        let mut steps = plan.chain_for([target], STAGE, &turn);
        steps.step("store the Secrets again", Op::RewriteSecrets);
        for name in &names {
            let script = etcdctl().text(include_str!("compact.sh")).clone();
            steps.on(name).job("drop their old revisions", Job::Compact, script);
        }
        turn = steps.end();
    }
    phase(plan, &mut turn, "drop the old key", &|_| only.clone());
}

/// A `kubeadm upgrade` that is run by hand knows nothing of our patches, and must keep the flag.
fn tell_kubeadm(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<Vec<StepId>> {
    let stored =
        ctx.api.and_then(|api| config::stored(api, KUBEADM_CONFIG, "ClusterConfiguration"));
    let Some(text) = stored.filter(|text| !text.contains(KEYS)) else { return Ok(Vec::new()) };
    let mut settings = document::read(&text)?;
    let flags = &mut settings["apiServer"]["extraArgs"];
    match flags.as_object_mut() {
        // As a configuration from before 1.31 has them.
        Some(map) => _ = map.insert(FLAG.into(), KEYS.into()),
        None => *flags = chain!(items(flags).to_vec(), [kubeadms_flag()]).collect(),
    }
    let patch = json!({"data": {"ClusterConfiguration": document::write_like(&settings, &text)?}});
    let target = Target::new("key", "encryption");
    plan.explain(target.clone(), "kubeadm's configuration names the keys");
    let mut steps = plan.chain_for([target], STAGE, &[]);
    Ok(steps.step("tell kubeadm of the keys", Op::patch(KUBEADM_CONFIG, patch)).end())
}

pub fn kubeadms_flag() -> Value {
    json!({"name": FLAG, "value": KEYS})
}
