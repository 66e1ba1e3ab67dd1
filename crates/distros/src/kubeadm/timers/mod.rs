//! What the control planes do with no one present: approve, renew and back up.

use std::time::Duration;

use hullwright_model::{BackupStore, Backups, record};
use hullwright_planner::health::backups::{self, NOTES};
use hullwright_planner::health::host::etcdctl;
use hullwright_planner::{Step, Timer};

use super::security::{encryption, serving};
use super::{ASIDE, KubeadmHost, certificates, restore, step_aside};
use crate::prelude::*;

pub const APPROVE: &str = "approve";
const RENEW: &str = "renew";
const BACKUP: &str = "backup";
const OWN_FOLDER: &str = "/var/lib/hullwright/backups";

pub fn sections() -> [Section; 2] {
    [Timer::section(), backups::section()]
}

/// A script that first installs those of these programs that the node lacks.
pub fn needing(programs: &[&str]) -> Script {
    Script::of(include_str!("need.sh")).run(chain!(&["need"], programs)).clone()
}

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    let cluster = ctx.cluster;
    if ctx.starts_empty() && cluster.backups.is_some() {
        announce_backups(Verb::Create, cluster, plan);
    }
    for node in Node::control_planes(ctx) {
        let (name, mut setup) = (node.name(), Setup::new(node.host));
        let mut programs = Vec::from_iter(serving::is_wanted(ctx).then_some("openssl"));
        ensure(&mut setup, APPROVE, serving::is_wanted(ctx).then(approval));
        ensure(&mut setup, RENEW, cluster.safeguards.standard_profile.then(renewal));
        let mut targets = Vec::from_iter((!setup.script.is_empty()).then(|| Target::node(name)));
        if !targets.is_empty() && node.host.has_control_plane() {
            let has_them = node.host.digests.contains_key(&Timer::script_path(RENEW));
            let first = "it gets timers that approve kubelets' certificates and renew its own";
            plan.explain(name, if has_them { &setup.reasons[0] } else { first });
        }
        // `kubeadm init` mostly waits, and what follows it does not. Backups wait for a cluster.
        let is_init =
            |it: &Step| it.subject == name && matches!(it.op, Op::Job { job: Job::Init, .. });
        let beside_init = plan.awaited_by(Stage::Hosts, is_init);
        let backups = cluster.backups.as_ref().map(|it| backup(cluster, name, it)).transpose()?;
        let before = setup.reasons.len();
        if beside_init.is_none() {
            ensure(&mut setup, BACKUP, backups);
        }
        if setup.reasons.len() > before {
            programs.extend(cluster.backups.iter().flat_map(tools));
            setup
                .script
                .set("notes", NOTES)
                .text(r#"mkdir -p "$notes" && date '+%s -' >"$notes/since""#);
            targets.push(announce_backups(Verb::Update, cluster, plan));
        }
        if !targets.is_empty() {
            let script = needing(&programs).append(&setup.script).clone();
            let stage = if beside_init.is_some() { Stage::Hosts } else { Stage::Addons };
            let mut steps = plan.chain_for(targets, stage, &beside_init.unwrap_or_default());
            steps.on(name).job("set up its timers", Job::Timers, script);
        }
    }
    Ok(())
}

fn ensure(setup: &mut Setup, name: &str, timer: Option<Timer>) {
    match timer {
        Some(timer) => setup.timer(&timer),
        None => setup.withdraw_timer(name),
    }
}

/// A store that cannot be written to must fail the `apply` that names it, and not hours later.
pub fn try_backups(ctx: &PlanContext, plan: &mut PlanBuilder, after: &[StepId]) {
    let has_store = ctx.cluster.backups.as_ref().is_some_and(|backups| backups.to.is_some());
    for node in Node::control_planes(ctx).filter(|it| has_store && !backups::is_proven(it.host)) {
        let script = Script::new().run(["sh", &Timer::script_path(BACKUP), "now"]).clone();
        let target = announce_backups(Verb::Update, ctx.cluster, plan);
        let mut steps = plan.chain_for([target], Stage::Record, after);
        steps.on(node.name()).job("take a first backup", Job::TryBackup, script);
    }
}

fn announce_backups(verb: Verb, cluster: &Cluster, plan: &mut PlanBuilder) -> Target {
    let reason =
        cluster.backups.as_ref().map_or("no more are taken; those there are stay".into(), |it| {
            let (every, keep) = (backups::in_words(it.every_seconds), it.keep);
            format!("every {every} on each control plane, which keeps {keep} in {}", place(it))
        });
    plan.foresee(verb, Target::new("backups", "scheduled"), reason).target.clone()
}

fn place(backups: &Backups) -> String {
    match &backups.to {
        None => OWN_FOLDER.into(),
        Some(BackupStore::Folder(path)) => path.clone(),
        Some(BackupStore::S3(it)) => {
            format!("s3://{}/{}", it.name, it.prefix).trim_end_matches('/').into()
        }
    }
}

fn tools(backups: &Backups) -> impl Iterator<Item = &'static str> {
    let uploads = matches!(backups.to, Some(BackupStore::S3(_)));
    chain!((!backups.encrypt_to.is_empty()).then_some("age"), uploads.then_some("curl"))
}

fn approval() -> Timer {
    let mut script = serving::approver();
    script.text(include_str!("revive.sh"));
    // The API's absence is for others to report.
    script.text(r#"if [ $# = 0 ]; then { { read_requests && approve; } || true; revive || true; } 2>/dev/null; else await_certificates "$@"; fi"#);
    let description =
        "Approve kubelets' certificates, and clear DaemonSets' pods that a shutdown ended";
    Timer { name: APPROVE, description, script, every: Duration::from_mins(1) }
}

fn renewal() -> Timer {
    let mut script = etcdctl();
    script.set("renewed", &certificates::RENEWED.join(" ")).text(include_str!("renew.sh"));
    script.text(ASIDE).append(&step_aside::restart_servers());
    let description = "Renew this control plane's certificates before they expire";
    Timer { name: RENEW, description, script, every: Duration::from_hours(1) }
}

fn backup(cluster: &Cluster, node: &str, backups: &Backups) -> Result<Timer> {
    let (mut script, every) = (etcdctl(), backups::tick(backups.every_seconds));
    script.set("stem", &format!("{}-{}-{node}", cluster.name, cluster.id)).set("notes", NOTES);
    // A turn that comes a moment early is still the right one.
    script.set("least_age", &(backups.every_seconds - every.as_secs() / 2).to_string());
    script.set("keep", &backups.keep.to_string()).set("place", &place(backups));
    script.set("recipients", &backups.encrypt_to.join(" ")).set("record", record::PATH_ON_NODE);
    script.set("parts", &restore::ETCD.files.join(" ")).set("keys", encryption::KEYS);
    match &backups.to {
        Some(BackupStore::S3(bucket)) => {
            let secret = |given| {
                cluster.secrets.text(given).map(|it| it.trim_start_matches('\u{feff}').trim())
            };
            let login = format!(
                "{}:{}",
                secret(&bucket.access_key_id)?,
                secret(&bucket.secret_access_key)?
            );
            script.set("login", &format!("user = {}", json!(login))).set("bucket", &bucket.url());
            script
                .set("prefix", &bucket.prefix)
                .set("region", &bucket.region)
                .text(include_str!("bucket.sh"))
        }
        _ => script.text(include_str!("folder.sh")),
    };
    script.text("snapshot() (").text(include_str!("../snapshot.sh")).text(")");
    script.text(include_str!("backup.sh"));
    Ok(Timer { name: BACKUP, description: "Back this cluster up", script, every })
}
