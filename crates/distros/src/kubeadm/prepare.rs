//! Makes a host fit for kubeadm: its settings, containerd, the kubelet's unit and the software.

use super::software::{self, Installer, Parts, runtime};
use super::{
    KubeadmHost, as_found, config, endpoint, host_settings, resolver, settings, tools, upgrade,
};
use crate::prelude::*;

const STAGE: Stage = Stage::Hosts;

/// Gives the steps after which the host is prepared.
pub fn plan(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    node: Node,
    after: &[StepId],
) -> Result<Vec<StepId>> {
    let (cluster, name, host) = (ctx.cluster, node.name(), node.host);
    let lacks_runtime = host.cni_folder().is_none() || !host.has_program("containerd", "");
    // Of a node that runs, the plan must show what will restart once the software is there.
    if (lacks_runtime || !host.has_kubernetes()) && software::is_pending(ctx, node) {
        if host.has_kubernetes() {
            plan.foresee(Verb::Restart, name, "what it lacks is then started");
        }
        return Ok(after.into());
    }
    if lacks_runtime {
        let hint = if cluster.borrows_machines() {
            "install them there, or use `source: upstream` or an archive of `hullwright bundle`"
        } else {
            &format!("`hullwright replace {name}` gives it a new machine")
        };
        return Err(Error::failed(format!("{name} lacks containerd or the CNI plugins")).hint(hint));
    }
    let version = upgrade::version_held(ctx, node);
    let mut setup = Setup::new(host);
    as_found::claim(&mut setup, cluster, name);
    host_settings::ensure(&mut setup, cluster)?;
    endpoint::ensure(&mut setup, ctx, node)?;
    setup.file(config::KUBELET_PATCH, &config::kubelet_patch(cluster, host));
    resolver::ensure(&mut setup, ctx, node);
    let containerd_changes = runtime::ensure(&mut setup, ctx, node)?;
    service(&mut setup, "containerd", containerd_changes, true);
    clear_emptied_files(&mut setup, cluster);
    kubelet(&mut setup, cluster, version);

    let agent = Installer::of(cluster, node, version, Parts::Agent);
    let tools = Installer::of(cluster, node, upgrade::tools_held(ctx, node), Parts::Tools);
    let mut steps = plan.chain(STAGE, name, after);
    let mut reasons = agent.add_to(&mut steps);
    if !setup.script.is_empty() {
        if !host.has_kubernetes() {
            tools::provide(&mut setup.script, node);
        }
        let restarts = setup.restarts && host.has_kubernetes();
        steps.job("prepare the host", Job::Prepare { restarts }, setup.script);
    }
    reasons.extend(chain!(setup.reasons, tools.add_to(&mut steps)));
    let prepared = steps.end();

    if host.identity.is_none() {
        plan.foresee(Verb::Update, name, "it is not prepared");
    } else {
        reasons.iter().for_each(|reason| _ = plan.explain(name, reason));
    }
    settings::seed(ctx, plan, node, prepared)
}

/// It matters only after a boot, so the kubelet is not restarted for it. A node that joined without
/// it gets it with the standard profile.
fn clear_emptied_files(setup: &mut Setup, cluster: &Cluster) {
    const SCRIPT: &str = "/etc/hullwright/emptied-files.sh";
    const DROP_IN: &str = "/etc/systemd/system/kubelet.service.d/hullwright-emptied-files.conf";
    let has_joined = setup.host.has_joined();
    if has_joined
        && !cluster.safeguards.standard_profile
        && !setup.host.digests.contains_key(SCRIPT)
    {
        return;
    }
    setup.file(SCRIPT, &Script::of(include_str!("emptied_files.sh")).render());
    let drop_in = format!("[Service]\nExecStartPre=-/bin/sh {SCRIPT}\n");
    if setup.private_file(DROP_IN, &drop_in) && has_joined {
        setup.script.run(["systemctl", "daemon-reload"]);
    }
}

fn kubelet(setup: &mut Setup, cluster: &Cluster, version: &str) {
    let host = setup.host;
    // Upstream's package brings its own.
    let new_unit = cluster.software.source != Source::Upstream
        && setup.file("/etc/systemd/system/kubelet.service", include_str!("kubelet.service"));
    // Enabling it reloads too.
    if new_unit && host.node.unit_enabled("kubelet") == Some(true) {
        setup.script.run(["systemctl", "daemon-reload"]);
    }
    // Until a node has joined, it is kubeadm that reloads systemd, which is slow, and starts it.
    let is_unknown = host.node.units.get("kubelet").is_none_or(|it| !it.installed && !it.masked);
    if new_unit && is_unknown && !host.has_joined() {
        let script = setup.because("kubelet would not start at boot");
        script.run(["systemctl", "--quiet", "enable", "kubelet", "--no-reload"]);
    } else {
        let changes = new_unit || !host.has_program("kubelet", version);
        service(setup, "kubelet", changes, host.has_joined());
    }
}

fn service(setup: &mut Setup, unit: &str, changes: bool, should_run: bool) {
    let facts = &setup.host.node;
    if facts.unit_enabled(unit) != Some(true) {
        let script = setup.because(format!("{unit} would not start at boot"));
        if facts.units.get(unit).is_some_and(|unit| unit.masked) {
            script.run(["systemctl", "--quiet", "unmask", unit]);
        }
        script.run(["systemctl", "--quiet", "enable", unit]);
    }
    let is_down = facts.unit_active(unit) != Some(true);
    if should_run && is_down {
        setup.because(format!("{unit} is not running"));
    }
    if should_run && (is_down || changes) {
        setup.script.run(["systemctl", "restart", unit]);
        setup.restarts = true;
    }
}
