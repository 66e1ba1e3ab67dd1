//! The leases by which the controller manager and the scheduler show that one of each is at work.

use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::Lease;

pub const ELECTED: [&str; 2] = ["kube-controller-manager", "kube-scheduler"];

pub fn path(component: &str) -> String {
    format!("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/{component}")
}

/// By our clock, which may not be its holder's. So false only means that it must be read again.
pub fn looks_held(lease: &Lease, now: Timestamp) -> bool {
    let lasts = lease.spec.as_ref().and_then(|spec| spec.lease_duration_seconds).unwrap_or(0);
    let is_recent = |at| now.duration_since(at).as_secs().abs() <= lasts.into();
    has_holder(lease) && renewed(lease).is_some_and(is_recent)
}

/// Whether its holder was at work a moment ago, by our clock.
pub fn is_fresh(lease: &Lease, now: Timestamp) -> bool {
    has_holder(lease) && renewed(lease).is_some_and(|at| now.duration_since(at).as_secs().abs() < 2)
}

pub fn was_renewed(before: &Lease, after: &Lease) -> bool {
    has_holder(after) && renewed(before) != renewed(after)
}

pub fn lapse(component: &str, lease: &Lease) -> String {
    let since = renewed(lease).map_or("it was made".into(), |at| format!("{at:.6}"));
    format!("no {component} is at work: none has renewed its lease since {since}")
}

fn renewed(lease: &Lease) -> Option<Timestamp> {
    Some(lease.spec.as_ref()?.renew_time.as_ref()?.0)
}

fn has_holder(lease: &Lease) -> bool {
    lease.spec.iter().flat_map(|spec| &spec.holder_identity).any(|holder| !holder.is_empty())
}
