//! Clusters that were built by hand. Their nodes keep their own software and configuration, and
//! get only what a reboot would take from them. Workers that come later are set up as usual.

mod inspect;

use hullwright_model::adopted::cannot_install;
use hullwright_model::shell::without_header;
use hullwright_model::software::OLDEST_MINOR;
use hullwright_planner::{adoption, api_name, firewall};
pub use inspect::inspect;

use super::security::encryption;
use super::{KubeadmHost, config, host_settings, join, prepare, rotation, software};
use crate::membership::SEE_DOCTOR;
use crate::prelude::*;

pub fn sections() -> Vec<Section> {
    vec![
        Section::new("cni", without_header(include_str!("cni.sh"))),
        Section::new("endpoint-entry", without_header(include_str!("endpoint_entry.sh"))),
        Section::new("adopted-tools", "if has nft; then echo nft; fi"),
    ]
}

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    check(ctx)?;
    check_version(ctx)?;
    encryption::check(ctx)?;
    software::provision(ctx, plan)?;
    firewall::plan(ctx, plan, &super::PORTS);
    let mut starts_api = false;
    for node in Node::all(ctx) {
        if ctx.is_adopted(&node) {
            starts_api |= adoption::keep(ctx, plan, &node, node.host, host_settings::persist);
            if node.is_control_plane() {
                encryption::provide(ctx, plan, node, &[]);
            }
        } else {
            prepare::plan(ctx, plan, node, &[])?;
        }
    }
    match &ctx.observed.api {
        Ok(_) => join::plan(ctx, plan),
        Err(_) if starts_api => {}
        Err(why) => {
            return Err(Error::refused(format!(
                "the API does not answer ({why}), and an adopted control plane is never rebuilt"
            ))
            .hint(SEE_DOCTOR));
        }
    }
    rotation::finish(ctx, plan)?;
    super::settings_and_security(ctx, plan)
}

pub fn check_renewable(ctx: &PlanContext) -> Result<()> {
    let is_recent = Version::parse(&ctx.cluster.version).is_some_and(|it| it.minor >= OLDEST_MINOR);
    for node in Node::control_planes(ctx) {
        let (name, host) = (node.name(), node.host);
        if !(is_recent && host.can_issue() && host.node.unit_active("containerd") == Some(true)) {
            return Err(Error::refused(format!(
                "renewing the certificates of {name} needs Kubernetes 1.{OLDEST_MINOR} or later, containerd, and etcd and the CA's key on the node"
            ))
            .hint("run `kubeadm certs renew all` there, and restart its static pods"));
        }
    }
    Ok(())
}

fn check(ctx: &PlanContext) -> Result<()> {
    if matches!(ctx.goal, Goal::Restore(_) | Goal::FinishRestore(_)) {
        return Err(Error::refused("hullwright does not rebuild an adopted control plane")
            .hint("restore etcd there with `etcdutl snapshot restore`"));
    }
    for node in ctx.nodes.iter().filter(|node| ctx.is_adopted(node)) {
        if let Some(field) = node.pool.and_then(|pool| overriding_field(ctx.cluster, pool)) {
            let name = node.name();
            let hint =
                "take it out; hosts that you add can have such settings in a pool of their own";
            return Err(Error::refused(format!(
                "{name} was adopted and keeps its own configuration, so `{field}` cannot apply to it"
            ))
            .hint(hint));
        }
    }
    if ctx.cluster.safeguards.standard_profile || ctx.cluster.backups.is_some() {
        check_renewable(ctx)
            .map_err(|error| error.hint("take `security.profile` and `backups` out of the file"))?;
    }
    for node in ctx.control_planes() {
        let verb = match node.action {
            NodeAction::Keep if node.host.is_some() && !ctx.is_adopted(node) => "add",
            NodeAction::Remove if node.object.is_some() => "remove",
            _ => continue,
        };
        let name = node.name();
        let why =
            format!("hullwright cannot {verb} the control plane {name} of an adopted cluster");
        let hint = "do that with kubeadm, and make the file say what you have";
        return Err(Error::refused(why).hint(hint));
    }
    Ok(())
}

fn check_version(ctx: &PlanContext) -> Result<()> {
    let Some(wanted) = Version::parse(&ctx.cluster.version) else { return Ok(()) };
    if let Some(running) = ctx.api.and_then(config::version).filter(|running| *running != wanted) {
        return Err(Error::refused(format!("the file says {wanted}, but the cluster runs {running}, and hullwright does not upgrade what it did not install"))
            .hint(format!("write `version: {running}`; upgrade with kubeadm, and then raise it")));
    }
    let new = Node::all(ctx).find(|node| !ctx.is_adopted(node)).map(Node::name);
    if let Some((name, why)) = new.zip(cannot_install(wanted, &ctx.cluster.software.source)) {
        let hint = "join it with kubeadm and then add it to the file, or upgrade the cluster first";
        let why = format!("{name} cannot be set up with {wanted}: {why}");
        return Err(Error::refused(why).hint(hint));
    }
    Ok(())
}

/// The first field that would rewrite what a node's builder wrote.
fn overriding_field(cluster: &Cluster, pool: &Pool) -> Option<&'static str> {
    let (api, serves) = (&cluster.api, pool.role == Role::ControlPlane);
    let fields = [
        ("kubelet", !pool.settings.kubelet.is_empty()),
        ("kubeletArgs", !pool.settings.kubelet_args.is_empty()),
        ("containerd", !pool.settings.containerd.is_empty()),
        ("api.args", serves && api.args != Default::default()),
        ("api.virtualIp", serves && api.virtual_ip.is_some()),
        ("api.extraNames", serves && !api.extra_names.is_empty()),
    ];
    fields.into_iter().find_map(|(field, is_set)| is_set.then_some(field))
}

/// What a worker that we set up needs in order to fit into a cluster that we did not.
pub fn fit(setup: &mut Setup, ctx: &PlanContext) {
    // Our containerd uses systemd's cgroups, whatever the cluster's other kubelets do.
    let patch = "/etc/hullwright/patches/kubeletconfiguration-adopted+merge.json";
    setup.file(patch, "{\"cgroupDriver\": \"systemd\"}\n");

    // The API's endpoint is often a name that only the nodes' hosts files know.
    let Some(leader) = Node::of(ctx.leader()) else { return };
    let entry = leader.host.section("endpoint-entry").lines().next();
    if let Some((address, name)) = entry.and_then(|entry| entry.split_once(' ')) {
        let address =
            if address.starts_with("127.") { &leader.address.to_string() } else { address };
        api_name::set(setup, &format!("{address} {name} # hullwright"));
    }
}
