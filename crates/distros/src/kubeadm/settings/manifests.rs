//! A static pod's manifest that an edit by hand has ruined is written again. One that works is left
//! as it is, unless it lets strangers into a cluster with the standard profile.

use hullwright_planner::health::host::{printed_by, rejection};
use hullwright_planner::settings::{changed_lines, check_encryption, has_open_transaction};

use super::control_plane::{PROGRAMS, Program, read_pod};
use crate::kubeadm::security::profile;
use crate::kubeadm::{ASIDE, Kubeadm, KubeadmHost, config};
use crate::prelude::*;

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    let mut turn = Vec::new();
    for node in Node::control_planes(ctx).filter(|node| ctx.has_data && !ctx.is_adopted(node)) {
        let host = node.host;
        // Otherwise it is rebuilt as a whole, or gets its old bytes back.
        if !host.has_etcd_data() || !host.has_control_plane() || has_open_transaction(host) {
            continue;
        }
        let Some(script) = repair(ctx.cluster, plan, node)? else { continue };
        let mut steps = plan.chain(Stage::Recovery, node.name(), &turn);
        steps.job("rewrite the manifests", Job::Manifests, script);
        if Kubeadm.expects_api(host) {
            steps.await_api();
        }
        // With the API down, none could come up without the others.
        if ctx.api.is_some() {
            turn = steps.end();
        }
    }
    Ok(())
}

/// Explains what is to be written again, if anything, and gives the script that does it.
fn repair(cluster: &Cluster, plan: &mut PlanBuilder, node: Node) -> Result<Option<Script>> {
    let (host, found) = (node.host, Found::on(node.host)?);
    let (mut reasons, mut diff, mut rewrites) = (Vec::new(), String::new(), Script::new());
    for program @ &Program { name, manifest, phase, .. } in &PROGRAMS {
        let Some((why, lines)) =
            damage(host, &found, program).or_else(|| loosening(cluster, host, program))
        else {
            continue;
        };
        check_encryption(node.name(), host.section(manifest), &found.merged(name).to_string())?;
        reasons.push(format!("{manifest} is rewritten, as {why}"));
        diff += &format!("=== {manifest}\n{}", changed_lines(&lines, "(as kubeadm writes it)\n"));
        rewrites.run(["rewrite", manifest, phase[0], phase[1]]);
    }
    if reasons.is_empty() {
        return Ok(None);
    }
    let reason = reasons.join(", ") + "; the old file is kept in /var/lib/hullwright/aside";
    plan.explain(node.name(), reason).diff += &diff;
    // An upgrade that is yet to come must not begin here.
    let version = host.server_version().map_or(cluster.version.clone(), |it| it.to_string());
    let settings = config::init(&Cluster { version, ..cluster.clone() }, node);
    let mut script = Script::of(ASIDE);
    script.text(include_str!("rewrite.sh")).feed(config::WRITE, &settings).append(&rewrites);
    Ok(Some(script))
}

/// Why it must be written again, and the lines that are to blame.
fn damage(host: &HostFacts, found: &Found, program: &Program) -> Option<(String, String)> {
    let text = host.text(program.manifest)?;
    if read_pod(text).is_none() {
        return Some(("it is not a pod".into(), String::new()));
    }
    let words = rejection(printed_by(host), program.name)?;
    let is_blamed = |argument: &str| {
        let flag = argument.trim_start_matches(['-', ' ', '"']).split('=').next();
        let mut named = words.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        named.any(|word| word.starts_with('-') && Some(word.trim_start_matches('-')) == flag)
    };
    // kubeadm would write a declared flag again.
    let declared = items(&found.merged(program.name)["spec"]["containers"][0]["args"]);
    if declared.iter().filter_map(Value::as_str).any(is_blamed) {
        return None;
    }
    let lines = text.lines().filter(|line| line.contains("--") && is_blamed(line));
    let why = format!("{} exits with `{words}`", program.name);
    Some((why, lines.flat_map(|line| [line, "\n"]).collect()))
}

fn loosening(cluster: &Cluster, host: &HostFacts, program: &Program) -> Option<(String, String)> {
    let pod =
        read_pod(host.text(program.manifest).filter(|_| cluster.safeguards.standard_profile)?)?;
    let mut words =
        items(&pod["spec"]["containers"][0]["command"]).iter().filter_map(Value::as_str);
    let loose = words.find(|word| profile::is_loosened(word))?;
    Some((format!("it has been loosened by `{loose}`"), format!("{loose}\n")))
}
