//! What a user's certificate allows, and for how long. It cannot be revoked, so both are kept small.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_model::{Context, Error, Result};
use hullwright_planner::NewUser;
use hullwright_planner::client_certificate::ADMINS;
use jiff::{SignedDuration, Timestamp};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};
use x509_cert::Certificate;
use x509_cert::der::Decode;

use crate::Api;

const LONGEST_DAYS: u64 = 30;
const LONGEST_REVOCABLE_DAYS: u64 = 365;
/// The node signs by its own clock, and a moment later.
const CLOCK_MARGIN: SignedDuration = SignedDuration::from_mins(5);
const BINDINGS: &str = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";
const REVIEWS: &str = "/apis/authorization.k8s.io/v1/subjectaccessreviews";

pub enum Rights {
    Admin,
    Groups(Vec<String>),
    /// A group that one binding names, so that its rights end with that.
    Revocable(String),
}

pub struct Grant {
    name: String,
    rights: Rights,
    lifetime: Duration,
}

impl Grant {
    pub fn new(name: String, rights: Rights, lifetime: Duration) -> Result<Self> {
        let groups = if let Rights::Groups(groups) = &rights { &groups[..] } else { &[] };
        let is_bad = |it: &&String| it.is_empty() || it.len() > 64 || it.contains(char::is_control);
        if let Some(bad) = groups.iter().chain([&name]).find(is_bad) {
            return Err(Error::usage(format!("{bad:?} cannot be the name of a user or a group"))
                .hint("use 1 to 64 printable characters"));
        }
        if lifetime > Duration::from_hours(24 * LONGEST_REVOCABLE_DAYS)
            && matches!(rights, Rights::Revocable(_))
        {
            return Err(Error::usage(format!(
                "access may last at most {LONGEST_REVOCABLE_DAYS} days"
            ))
            .hint("use a shorter --ttl, and grant it again when it ends"));
        }
        if lifetime > Duration::from_hours(24 * LONGEST_DAYS)
            && !matches!(rights, Rights::Revocable(_))
        {
            return Err(Error::usage(format!(
                "a certificate cannot be revoked, so it may last at most {LONGEST_DAYS} days"
            ))
            .hint(format!("use --ttl {LONGEST_DAYS}d or less; `hullwright access grant` gives access that can be revoked")));
        }
        Ok(Self { name, rights, lifetime })
    }

    /// Who is to be certified. `admins` is the kubeconfig that `api` uses, and `group` the one
    /// that the distribution binds to cluster-admin.
    pub(super) async fn new_user(&self, api: &Api, admins: &Value, group: &str) -> Result<NewUser> {
        let lifetime = lifetime_within(self.lifetime, ca_end(admins)?, Timestamp::now())?;
        let groups = match &self.rights {
            Rights::Groups(groups) => refuse_if_open(api).await.map(|()| groups.clone())?,
            Rights::Revocable(group) => refuse_if_open(api).await.map(|()| vec![group.clone()])?,
            Rights::Admin if is_in(admins, group) => vec![group.into()],
            // Its own administrator is only in `system:masters`, which no binding can take back.
            Rights::Admin => bind_admins(api).await.map(|()| vec![ADMINS.into()])?,
        };
        Ok(NewUser { name: self.name.clone(), groups, lifetime })
    }
}

/// When the certificate in a kubeconfig ends.
pub fn end_of(kubeconfig: &Value) -> Result<Timestamp> {
    let end = own_certificate(kubeconfig).and_then(not_after);
    let end = end.ok_or_else(|| Error::failed("the certificate that was issued cannot be read"))?;
    if end > ca_end(kubeconfig)? {
        return Err(Error::failed(
            "the certificate that was issued would outlast the cluster's CA",
        )
        .hint("check the control plane's clock, or use a shorter --ttl"));
    }
    Ok(end)
}

fn lifetime_within(asked: Duration, ca_end: Timestamp, now: Timestamp) -> Result<Duration> {
    let left = Duration::try_from(now.duration_until(ca_end) - CLOCK_MARGIN).ok();
    left.filter(|left| left.as_secs() > 0).map(|left| left.min(asked)).ok_or_else(|| {
        Error::failed(format!("the cluster's CA ends at {ca_end}, so it can certify nobody"))
            .hint("replace the CA: on kubeadm, with `hullwright rotate ca`")
    })
}

async fn bind_admins(api: &Api) -> Result<()> {
    let rbac = "rbac.authorization.k8s.io";
    let binding = json!({
        "apiVersion": format!("{rbac}/v1"),
        "kind": "ClusterRoleBinding",
        "metadata": {"name": ADMINS},
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"apiGroup": rbac, "kind": "Group", "name": ADMINS}],
    });
    let bound = api.put(&format!("{BINDINGS}/{ADMINS}"), &binding).await;
    bound.map(drop).context(format!("cannot bind the group {ADMINS} to cluster-admin"))
}

/// Without RBAC, any group would make an administrator.
async fn refuse_if_open(api: &Api) -> Result<()> {
    let review = json!({
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "spec": {
            "user": "hullwright:nobody",
            "resourceAttributes": {"verb": "*", "group": "*", "resource": "*"},
        },
    });
    match api.create(REVIEWS, &review).await.context("cannot ask the API what a user may do")? {
        Some(answer) if answer["status"]["allowed"] == true => Err(Error::failed(
            "this cluster lets every user do anything, so that would make an administrator",
        )
        .hint("turn RBAC on first, or ask for one with `kubeconfig --admin`")),
        _ => Ok(()),
    }
}

fn is_in(kubeconfig: &Value, group: &str) -> bool {
    let subject = own_certificate(kubeconfig).map(|it| it.tbs_certificate().subject().to_string());
    subject
        .is_some_and(|it| it.split([',', '+']).any(|part| part.strip_prefix("O=") == Some(group)))
}

fn ca_end(kubeconfig: &Value) -> Result<Timestamp> {
    let ca = certificate(&kubeconfig["clusters"][0]["cluster"]["certificate-authority-data"]);
    let end = ca.and_then(not_after);
    end.ok_or_else(|| Error::failed("the CA in the control plane's kubeconfig cannot be read"))
}

fn own_certificate(kubeconfig: &Value) -> Option<Certificate> {
    certificate(&kubeconfig["users"][0]["user"]["client-certificate-data"])
}

fn certificate(data: &Value) -> Option<Certificate> {
    let pem = BASE64_STANDARD.decode(data.as_str()?).ok()?;
    Certificate::from_der(&CertificateDer::from_pem_slice(&pem).ok()?).ok()
}

fn not_after(certificate: Certificate) -> Option<Timestamp> {
    let end = certificate.tbs_certificate().validity().not_after.to_unix_duration();
    Timestamp::UNIX_EPOCH.checked_add(end).ok()
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use hullwright_planner::client_certificate;

    use super::*;

    const DAY: Duration = Duration::from_hours(24);

    #[test]
    fn a_life_has_a_ceiling_and_ends_before_the_ca() {
        let grant = |lifetime| Grant::new("ada".into(), Rights::Admin, lifetime);
        assert!(grant(30 * DAY).is_ok() && grant(30 * DAY + Duration::from_secs(1)).is_err());

        let now = Timestamp::UNIX_EPOCH;
        assert_eq!(lifetime_within(DAY, now + 9 * DAY, now), Ok(DAY));
        assert!(lifetime_within(9 * DAY, now + DAY, now).unwrap() < DAY);
        assert!(lifetime_within(DAY, now + DAY, now + 2 * DAY).is_err());
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn what_a_node_issues_is_read_back_and_refused_if_it_outlasts_the_ca() {
        let folder = tempfile::tempdir().unwrap();
        let run = |script: &str| {
            let ran =
                Command::new("sh").args(["-ec", script]).current_dir(&folder).output().unwrap();
            assert!(ran.status.success(), "{ran:?}");
            String::from_utf8(ran.stdout).unwrap()
        };
        run("openssl ecparam -genkey -noout -name prime256v1 >ca.key
             openssl req -x509 -key ca.key -subj /CN=ca -days 2 -out ca.crt");
        let issued = |lifetime| {
            let user =
                NewUser { name: "ada".into(), groups: vec!["a:b".into(), "c".into()], lifetime };
            let ca = folder.path().join("ca.crt");
            let text = run(&client_certificate::issue(&user, ca.to_str().unwrap()).render());
            json!(kube::config::Kubeconfig::from_yaml(&text).unwrap())
        };
        let (before, config) = (Timestamp::now(), issued(DAY));
        let slack = Duration::from_secs(1);
        assert!(
            (before + DAY - slack..=Timestamp::now() + DAY).contains(&end_of(&config).unwrap())
        );
        assert!(is_in(&config, "a:b") && is_in(&config, "c") && !is_in(&config, "ada"));
        assert!(end_of(&issued(3 * DAY)).unwrap_err().message.contains("outlast"));
    }
}
