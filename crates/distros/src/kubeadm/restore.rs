//! Makes a single etcd member from a backup, or from the data of one that has outlived the others.

use hullwright_planner::health::host::etcdctl;

use super::host::KEPT_PKI;
use super::security::encryption;
use super::{ASIDE, KubeadmHost, config, etcd, join, prepare};
use crate::prelude::*;
use crate::restore::{Datastore, STAGE, STAGING};

pub const ETCD: Datastore = Datastore {
    name: "etcd",
    distribution: "kubeadm",
    files: &[
        "pki/ca.crt",
        "pki/ca.key",
        "pki/front-proxy-ca.crt",
        "pki/front-proxy-ca.key",
        "pki/etcd/ca.crt",
        "pki/etcd/ca.key",
        "pki/sa.key",
        "pki/sa.pub",
    ],
    folder: "/etc/kubernetes",
    receive: r#"rm -rf "$staging"; install -d -m 700 "$staging"; cat >"$staging/snapshot""#,
    has_old_data: HostFacts::has_kubernetes,
    empty: ("kubeadm reset", |losses| Op::job(Job::Reset(losses), join::reset())),
};

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder, source: &RestoreSource) -> Result<()> {
    let mut prepared = Vec::new();
    for node in Node::all(ctx) {
        prepared.extend(prepare::plan(ctx, plan, node, &[])?);
    }
    ETCD.restore(ctx, plan, source, |plan, node| {
        let mut steps = plan.chain(STAGE, node.name(), &prepared);
        let mut build = etcdctl();
        build.text(ASIDE).set("staging", STAGING).set("node", node.name());
        build.set("url", &etcd::peer_url(node.address));
        build.set("bump", &revision_bump(ctx, source).to_string());
        build.set_flag("own_data", matches!(source, RestoreSource::Survivor(_)));
        let mut has_that_ca = false;
        if let RestoreSource::Backup(backup) = source {
            steps.step("copy the snapshot", ETCD.upload(backup));
            ETCD.stage_files(build.text(r#"umask 077; mkdir -p "$staging/pki/etcd""#), backup)?;
            has_that_ca = ETCD.has_ca(backup, node.host.ca());
        }
        // With another CA, or with files missing, kubeadm writes the manifests anew.
        let is_survivor = matches!(source, RestoreSource::Survivor(_));
        let keeps_manifests = (is_survivor || has_that_ca) && node.host.has_control_plane();
        let image = etcd::image_on(node.host).filter(|_| keeps_manifests);
        build.set("image", &image.unwrap_or_default()).text(r#"install -d -m 700 "$staging""#);
        build.feed(r#"cat >"$staging/kubeadm.yaml""#, &config::init(ctx.cluster, node));
        build.text(include_str!("stage_restore.sh"));
        steps.job("build etcd's new data", Job::StageRestore, build);

        let mut swap = Script::new();
        swap.set("staging", STAGING).set_flag("has_that_ca", has_that_ca).set("kept", KEPT_PKI);
        swap.text(ASIDE)
            .append(&encryption::for_restore(node, source)?)
            .text(include_str!("restore.sh"));
        Ok((steps.end(), swap))
    })?;
    Ok(())
}

/// Far past any revision that the cluster can have reached since: a billion, and a thousand more
/// for each second, so that restoring one backup twice does not go back either.
fn revision_bump(ctx: &PlanContext, source: &RestoreSource) -> u64 {
    let seconds = match source {
        RestoreSource::Backup(backup) => ctx.request.now.duration_since(backup.taken).as_secs(),
        RestoreSource::Survivor(_) => 0,
    };
    1_000_000_000 + 1000 * u64::try_from(seconds).unwrap_or(0)
}
