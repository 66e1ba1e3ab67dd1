use crate::rules::prelude::*;

pub static RULE: Rule = Rule::new("kubeconfig-stale", Kind::Cause, EXPLAIN, check)
    .watching(&[&UNKNOWN_AUTHORITY, &OTHER_CONFIG])
    .breaks(&[Part::Api])
    .follows(&[Part::Trust]);

const EXPLAIN: &str = "\
Cause: The kubeconfig trusts the certificate authority of a cluster that has since been rebuilt.
Evidence: \"certificate signed by unknown authority\" from the API server, or a user's kubeconfig \
    whose authority is not the cluster's.
Cure: Copy the current /etc/kubernetes/admin.conf over ~/.kube/config. On a worker, reset and join \
    again.";

static UNKNOWN_AUTHORITY: Sign = Sign::printed(&[
    "unable to connect to the server * unknown authority",
    "candidate authority certificate kubernetes",
    "6443 * signed by unknown authority",
    "cluster unreachable * unknown authority",
    "server api group list * unknown authority",
    "kube-apiserver certificate is not trusted",
    "invalid peer certificate: badsignature",
    "invalid peer certificate: unknownissuer",
]);
pub static OTHER_CONFIG: Sign =
    Sign::written(&["--kubeconfig", "kubeconfig=/", "sudo kubectl", "sudo -i", "sudo su"])
        .unless(&["export "]);

fn check(facts: &Facts) -> Vec<Finding> {
    let lines = standing(facts, &UNKNOWN_AUTHORITY, &[])
        .into_iter()
        .filter(|line| still_fails(facts, line));
    let mut found: Vec<_> = lines
        .map(|line| {
            Finding::from_line(
                line,
                "the kubeconfig trusts another certificate authority than the cluster's",
            )
        })
        .collect();
    found.extend(per_machine(facts, |machine| {
        let current = machine
            .kubeconfigs
            .iter()
            .find(|config| config.path == "/etc/kubernetes/admin.conf")?;
        let is_stale = |config: &&hullwright_facts::node::Kubeconfig| {
            let both = config.authority.as_ref().zip(current.authority.as_ref());
            config.host == current.host && both.is_some_and(|(own, right)| !own.is(right))
        };
        let stale = machine.kubeconfigs.iter().find(is_stale)?;
        Some(
            Finding::on(
                &machine.name,
                format!("{} trusts another certificate authority than the cluster's", stale.path),
            )
            .evidence([&stale.origin])
            .at_most(Severity::Warning),
        )
    }));
    running(found, &[super::kubeconfig_missing::COPY])
}

/// A later answer through another kubeconfig confirms the fault rather than clears it.
pub fn still_fails(facts: &Facts, line: &Mention) -> bool {
    let other_config = facts
        .mentions(&OTHER_CONFIG)
        .any(|later| later.typed && later.origin.follows(&line.origin));
    other_config || stands(facts, line, &[Until::ApiAnswers])
}
