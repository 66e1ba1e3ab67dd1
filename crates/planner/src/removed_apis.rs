//! The versions of built-in APIs that a minor of Kubernetes stops serving.

use crate::prelude::*;

pub struct Removed {
    /// The first minor of Kubernetes 1 without it.
    pub minor: u32,
    pub version: &'static str,
    pub kind: &'static str,
    pub resource: &'static str,
}

const fn removed(
    minor: u32,
    version: &'static str,
    kind: &'static str,
    resource: &'static str,
) -> Removed {
    Removed { minor, version, kind, resource }
}

/// From the life cycles in `k8s.io/api`, and the versions that it dropped before their time.
const ALL: [Removed; 12] = [
    removed(
        34,
        "admissionregistration.k8s.io/v1beta1",
        "ValidatingAdmissionPolicy",
        "validatingadmissionpolicies",
    ),
    removed(
        34,
        "admissionregistration.k8s.io/v1beta1",
        "ValidatingAdmissionPolicyBinding",
        "validatingadmissionpolicybindings",
    ),
    removed(34, "resource.k8s.io/v1alpha3", "DeviceClass", "deviceclasses"),
    removed(34, "resource.k8s.io/v1alpha3", "ResourceClaim", "resourceclaims"),
    removed(34, "resource.k8s.io/v1alpha3", "ResourceClaimTemplate", "resourceclaimtemplates"),
    removed(34, "resource.k8s.io/v1alpha3", "ResourceSlice", "resourceslices"),
    removed(35, "storage.k8s.io/v1alpha1", "VolumeAttributesClass", "volumeattributesclasses"),
    removed(
        35,
        "storagemigration.k8s.io/v1alpha1",
        "StorageVersionMigration",
        "storageversionmigrations",
    ),
    removed(37, "certificates.k8s.io/v1alpha1", "ClusterTrustBundle", "clustertrustbundles"),
    removed(37, "networking.k8s.io/v1beta1", "IPAddress", "ipaddresses"),
    removed(37, "networking.k8s.io/v1beta1", "ServiceCIDR", "servicecidrs"),
    removed(37, "storage.k8s.io/v1beta1", "VolumeAttributesClass", "volumeattributesclasses"),
];

/// Those that go with a step to this minor.
pub fn of(minor: u32) -> impl Iterator<Item = &'static Removed> {
    ALL.iter().filter(move |removed| removed.minor == minor)
}

impl Removed {
    pub fn is(&self, object: &Value) -> bool {
        object["apiVersion"] == self.version && object["kind"] == self.kind
    }

    /// Those who last wrote a stored object through it. Kubernetes' own move on by themselves.
    pub fn writers<'a>(&self, object: &'a Value) -> Vec<&'a str> {
        let entries = items(&object["metadata"]["managedFields"]).iter();
        let managers = entries
            .filter(|it| it["apiVersion"] == self.version)
            .filter_map(|it| it["manager"].as_str());
        managers.filter(|manager| !is_kubernetes(manager)).collect()
    }
}

fn is_kubernetes(client: &str) -> bool {
    let own =
        ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "kubelet"];
    own.contains(&client.split('/').next().unwrap_or(client))
}

/// Of an audit event for an API that this minor removes: who asked, and for what.
pub fn audited_client(event: &Value, minor: u32) -> Option<String> {
    let is_removed = event["annotations"]["k8s.io/removed-release"] == format!("1.{minor}");
    let agent = event["userAgent"].as_str().unwrap_or("a client").split(' ').next()?;
    let part = |name: &str| event["objectRef"][name].as_str().unwrap_or_default();
    let (user, [group, version, resource]) =
        (event["user"]["username"].as_str()?, ["apiGroup", "apiVersion", "resource"].map(part));
    (is_removed && !is_kubernetes(agent)).then(|| {
        format!("{agent}, as {user}, asks for {resource} of {group}/{version}")
            .escape_debug()
            .collect()
    })
}

/// The same from a line of the server's metrics, which names no client.
pub fn measured_use(line: &str, minor: u32) -> Option<String> {
    let labels = line.strip_prefix("apiserver_requested_deprecated_apis{")?;
    let label =
        |name: &str| labels.split(',').find_map(|it| it.strip_prefix(name)?.split('"').nth(1));
    let (group, version, resource) = (label("group=")?, label("version=")?, label("resource=")?);
    (label("removed_release=")? == format!("1.{minor}")).then(|| {
        format!(
            "a client has asked for {resource} of {group}/{version} since the API server started"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_next_minor_removes_and_others_use_is_named() {
        let line = r#"apiserver_requested_deprecated_apis{group="a.io",removed_release="1.34",resource="things",subresource="",version="v1beta1"} 1"#;
        assert!(measured_use(line, 34).unwrap().contains("things of a.io/v1beta1"));
        assert_eq!(measured_use(line, 35), None);
        assert_eq!(measured_use(&line.replace("1.34", ""), 34), None);

        let event = |agent: &str| {
            json!({
                "userAgent": agent, "user": {"username": "ci"},
                "objectRef": {"apiGroup": "a.io", "apiVersion": "v1beta1", "resource": "things"},
                "annotations": {"k8s.io/removed-release": "1.34"},
            })
        };
        let named = audited_client(&event("argo/v2 (linux)"), 34);
        assert_eq!(named.unwrap(), "argo/v2, as ci, asks for things of a.io/v1beta1");
        assert_eq!(audited_client(&event("kube-controller-manager/v1.33.4"), 34), None);
        assert_eq!(audited_client(&event("argo/v2"), 35), None);
    }
}
