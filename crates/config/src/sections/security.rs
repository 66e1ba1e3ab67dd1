//! The `security` section.

use hullwright_model::software::OLDEST_MINOR;
use hullwright_model::{Cluster, DistributionName, Oidc, OpenFile, Security, Version};

use super::{first_of, optional};
use crate::problem::{At, Checked, Text, refuse};
use crate::syntax::{self, Document};

/// Whether the profile is `standard`.
pub fn profile(document: &Document, new: &Cluster, old: Option<&Cluster>) -> Checked<bool> {
    let given = &document.security.profile;
    let is_ours = new.distribution == DistributionName::Kubeadm && new.adopted.is_none();
    let usual = old.map_or(is_ours, |old| old.safeguards.standard_profile);
    let is_standard = first_of("profile", given, ["standard", "stock"])?.unwrap_or(usual);
    if is_standard {
        require_recent_kubeadm(given, "the standard profile", new)?;
    }
    Ok(is_standard)
}

pub fn require_recent_kubeadm<T>(given: &Option<At<T>>, what: &str, of: &Cluster) -> Checked<()> {
    let hint = match of.distribution {
        DistributionName::Kubeadm => {
            let is_old = Version::minor_of(&of.version).is_some_and(|it| it.minor < OLDEST_MINOR);
            let title = format!("{what} needs Kubernetes 1.{OLDEST_MINOR} or later");
            return refuse(given.as_ref().filter(|_| is_old), title, "upgrade the cluster first");
        }
        DistributionName::Microk8s => {
            "take it out; MicroK8s has RBAC and NetworkPolicies already, and `addons: [cis-hardening]` for one node; `api.args` and `hullwright backup` work"
        }
        DistributionName::Openshift => "take it out, and use OpenShift's own means",
    };
    refuse(given, format!("hullwright does not set up {what} on {}", of.distribution.title()), hint)
}

/// For a cluster whose profile is resolved.
pub fn resolve(document: &Document, new: &Cluster, old: Option<&Cluster>) -> Checked<Security> {
    let (given, old) = (&document.security, old.map(|it| &it.security));
    let of_the_profile = [
        ("podSecurity", &given.pod_security, "admission-control-config-file"),
        ("auditPolicy", &given.audit_policy, "audit-policy-file"),
        ("networkPolicy", &given.network_policy, ""),
    ];
    for (field, value, flag) in of_the_profile {
        let field = format!("`security.{field}`");
        require_recent_kubeadm(value, &field, new)?;
        if !new.safeguards.standard_profile {
            let hint = "add `profile: standard` under `security`";
            refuse(value, format!("{field} is part of the standard profile"), hint)?;
        }
        refuse_beside(value, &field, flag, new)?;
    }
    require_recent_kubeadm(&given.oidc, "`security.oidc`", new)?;
    refuse_beside(&given.oidc, "`security.oidc`", "authentication-config", new)?;
    let old_ca = old.and_then(|it| it.oidc.as_ref()?.ca_file.as_ref());
    let levels = ["baseline", "restricted"];
    let enforcer = first_of("networkPolicy", &given.network_policy, ["external", "managed"])?;
    Ok(Security {
        pod_security: optional(&given.pod_security, |it| it.choice("level", &levels))?,
        audit_policy: open_file(&given.audit_policy, old.and_then(|it| it.audit_policy.as_ref())),
        oidc: optional(&given.oidc, |it| oidc(&it.value, old_ca))?,
        has_own_enforcer: enforcer.unwrap_or(false),
    })
}

fn refuse_beside<T>(given: &Option<At<T>>, field: &str, flag: &str, of: &Cluster) -> Checked<()> {
    let clashing = given.as_ref().filter(|_| of.api.args.api_server.contains_key(flag));
    refuse(
        clashing,
        format!("{field} cannot work beside `{flag}` in `api.args`"),
        "keep one of the two",
    )
}

fn open_file(given: &Option<Text>, old: Option<&OpenFile>) -> Option<OpenFile> {
    let path = given.as_ref()?.text();
    let unread = || OpenFile { path: path.into(), text: String::new() };
    Some(old.filter(|old| old.path == path).cloned().unwrap_or_else(unread))
}

fn oidc(given: &syntax::Oidc, old_ca: Option<&OpenFile>) -> Checked<Oidc> {
    let is_word = |text: &str| !text.is_empty() && !text.contains(|c: char| c <= ' ');
    let word = |given: &Text| given.check("is not one word", "copy it from your provider", is_word);
    let hint = "write its https URL, as `issuer` in its /.well-known/openid-configuration has it";
    let is_issuer = |url: &str| {
        let is_plain = !url.contains(['?', '#', '@']) && !url.contains("/.well-known/");
        url.strip_prefix("https://").is_some_and(is_word) && is_plain
    };
    Ok(Oidc {
        issuer: given.issuer.check("is not an issuer", hint, is_issuer)?,
        client_id: word(&given.client_id)?,
        username_claim: optional(&given.username_claim, word)?,
        groups_claim: optional(&given.groups_claim, word)?,
        ca_file: open_file(&given.ca_file, old_ca),
    })
}
