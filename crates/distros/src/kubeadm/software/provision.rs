//! The stage before the hosts': programs reach every node before any node starts Kubernetes, and
//! what they report (kubeadm's images, containerd's version) is known to the rest of the plan.

use std::collections::BTreeSet;

use hullwright_model::software::PROGRAMS;
use hullwright_model::software::manifest::Manifest;
use hullwright_model::software::upstream::{Architecture, oldest_containerd};

use super::{Installer, Parts, runtime};
use crate::kubeadm::{KubeadmHost, as_found, upgrade};
use crate::prelude::*;

const STAGE: Stage = Stage::Software;
/// Says that a node's software is upstream's, so that the probe asks more.
const MARK: &str = "/etc/hullwright/software";

pub fn provision(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    ctx.cluster.proxy()?;
    let mut installers = Vec::new();
    for node in Node::all(ctx).filter(|node| !ctx.is_adopted(node)) {
        check(ctx, node)?;
        installers.extend(Some(installer(ctx, node)).filter(|it| !it.steps.is_empty()));
    }
    let Some(first) = installers.first() else { return Ok(()) };
    let manifest = Manifest::of(ctx.cluster.network.plugin).filter(|_| !ctx.has_data);

    let mut ready = Vec::new();
    if let Some(archive) = first.archive() {
        let mut members: BTreeSet<_> = installers.iter().flat_map(archive_members).collect();
        members.extend(manifest.map(Manifest::member));
        let check = Op::CheckArchive { archive, members: Vec::from_iter(members) };
        ready.push(plan.step(STAGE, Step::CLUSTER, "check the bundle", check, &[]));
    } else if let Some(manifest) = manifest {
        let title = format!("get the manifest of {}", manifest.name);
        let fetch = Op::FetchNetwork(ctx.cluster.clone().into());
        plan.step(STAGE, first.node.name(), title, fetch, &[]);
    }
    for installer in installers {
        let (name, is_new) = (installer.node.name(), installer.node.host.identity.is_none());
        let reasons = installer.add_to(&mut plan.chain(STAGE, name, &ready)).join("; ");
        plan.foresee(Verb::Update, name, if is_new { "it is not prepared" } else { &reasons });
    }
    Ok(())
}

/// Whether this stage has work on the node, so that the rest of its preparation is not yet known.
pub fn is_pending(ctx: &PlanContext, node: Node) -> bool {
    !installer(ctx, node).steps.is_empty()
}

fn installer<'a>(ctx: &'a PlanContext, node: Node<'a>) -> Installer<'a> {
    let (source, host) = (&ctx.cluster.software.source, node.host);
    let (held, is_upstream) = (upgrade::version_held(ctx, node), *source == Source::Upstream);
    let mut installer = Installer::new(ctx.cluster, node, held);
    if *source == Source::Assembled {
        return installer;
    }
    let agent = installer.missing(Parts::Agent);
    installer.version = upgrade::tools_held(ctx, node);
    let mut programs = [installer.missing(Parts::Tools), agent].concat();
    // Programs that were copied there by hand come without the packages' units.
    if is_upstream && installer.system.get("kubeadm").is_none() && programs.is_empty() {
        installer.reasons.push("its programs are not the packages'".into());
        programs = PROGRAMS.into();
    }
    let with_runtime = installer.lacks_runtime(held)
        && (installer.system.containerd().is_none() || !host.has_joined());
    if with_runtime {
        let (major, minor) = oldest_containerd(held);
        installer.reasons.push(format!("containerd {major}.{minor} or later is missing"));
    }
    if host.cni_folder().is_none() {
        installer.reasons.push("the CNI plugins are missing".into());
    }
    if is_upstream {
        installer.reasons.extend(installer.package_problems());
    }
    let lacks_something = !installer.reasons.is_empty();

    let mut claim = Setup::new(host);
    as_found::claim(&mut claim, ctx.cluster, node.name());
    claim.file(MARK, "upstream\n");
    if !claim.script.is_empty() {
        installer.reasons.extend(claim.reasons);
        installer.step("claim the host", Op::job(Job::Claim, claim.script));
    }
    if lacks_something {
        if programs.contains(&"kubeadm") && !host.has_kubernetes() {
            installer.send_crictl();
        }
        installer.install(&programs, with_runtime);
    } else if is_upstream {
        installer.renew_key_if_due();
    }
    if !is_upstream && host.cni_folder().is_none() {
        installer.unpack_cni_plugins();
    }
    installer
}

/// What this node will take from the archive, now or with its images.
fn archive_members(installer: &Installer) -> Vec<String> {
    let sent = installer.steps.iter().filter_map(|(_, op)| match op {
        Op::SendFromArchive { member, is_needed: true, .. } => Some(member.clone()),
        _ => None,
    });
    let images = installer.archived_images();
    sent.chain(images.iter().map(|image| installer.architecture().image_member(image))).collect()
}

/// Refuses, before any host is touched, one that cannot be prepared.
fn check(ctx: &PlanContext, node: Node) -> Result<()> {
    let (cluster, name, system) = (ctx.cluster, node.name(), System::of(node.host));
    let refuse = |what: &str, hint: &str| Err(Error::refused(format!("{name} {what}")).hint(hint));
    if Version::parse(&cluster.version).is_none() {
        let what = "cannot be prepared until the exact version is known";
        return refuse(what, "give a patch as the file's version");
    }
    let plugins = [runtime::CRI_RUNTIME, runtime::CRI_IMAGES];
    let declared = node.pool.and_then(|pool| pool.settings.containerd.get("plugins"));
    let has_new_settings =
        declared.is_some_and(|it| plugins.iter().any(|name| it[name].is_object()));
    if has_new_settings && runtime::is_version_1(node.host) && !is_pending(ctx, node) {
        let what = "has containerd 1, which would ignore its pool's settings for containerd 2";
        let hint = "write them under plugins.\"io.containerd.grpc.v1.cri\", which both read";
        return refuse(what, hint);
    }
    // A node that runs is not cast out because its system was upgraded.
    if node.host.has_kubernetes() {
        return Ok(());
    }
    system.check(name)?;
    let routes_itself = matches!(cluster.network.plugin, Plugin::Routes | Plugin::Vxlan);
    let needed = chain!(["gzip", "ip", "tar"], routes_itself.then_some("nft"));
    let missing = needed.filter(|program| !system.has_tool(program)).join(" and ");
    match (&cluster.software.source, system.architecture()) {
        (Source::Assembled | Source::Archive(_), _) if system.get("kubeadm").is_some() => refuse(
            "has Kubernetes' packages, whose kubelet would run in place of the bundle's",
            "remove the kubeadm, kubectl and kubelet packages there, or use `source: upstream`",
        ),
        (Source::Assembled, None) | (Source::Upstream, Some(_)) => Ok(()),
        (_, None) => refuse("does not say what system it runs", "check `uname -m` there"),
        (Source::Assembled, Some(Architecture::Arm64)) => refuse(
            "is an arm64 machine, and the assembled bundle is for amd64",
            "use `source: upstream`, or an archive of `hullwright bundle --arch arm64`",
        ),
        _ if missing.is_empty() => Ok(()),
        _ => refuse(
            &format!("lacks {missing}, which a bundle does not bring"),
            "install the system's gzip, iproute2, nftables and tar packages there",
        ),
    }
}
