//! The defaults that a new cluster gets, and that one that exists gets only by asking.

use hullwright_model::{Cluster, DistributionName, ProviderSpec, Safeguards};

use super::{first_of, security};
use crate::problem::{Checked, refuse};
use crate::syntax::{Document, Software};

/// For a cluster whose other fields are resolved.
pub fn resolve(
    document: &Document,
    cluster: &Cluster,
    recorded: Option<&Cluster>,
) -> Checked<Safeguards> {
    let usual = |is_on: fn(Safeguards) -> bool| recorded.is_none_or(|it| is_on(it.safeguards));
    let Software { selinux, allow_unsigned_snaps: unsigned, .. } = &document.software;

    let names_sources =
        !cluster.access.allow_from.is_empty() || !cluster.network.ingress.is_empty();
    let closes_firewalls =
        cluster.opens_host_firewalls() && (names_sources || usual(|it| it.closes_firewalls));

    let is_kubeadm = cluster.distribution == DistributionName::Kubeadm;
    // Local nodes are containers, whose SELinux is their host's.
    let has_selinux = is_kubeadm && !matches!(cluster.provider, ProviderSpec::Local { .. });
    let keeps_selinux = first_of("selinux", selinux, ["unchanged", "permissive"])?
        .unwrap_or(has_selinux && usual(|it| it.keeps_selinux));
    if !is_kubeadm {
        let title = format!("on {}, SELinux is never changed", cluster.distribution.title());
        refuse(selinux, title, "take `software.selinux` out")?;
    }

    let azure = document.provider.as_ref().and_then(|provider| provider.azure.as_ref());
    let role = azure.map_or(&None, |azure| &azure.identity_role);
    // A cloud's outline has no pools, and does not say whether there is an identity.
    let has_no_identity = recorded.is_some_and(|it| !it.cloud_integration && !it.pools.is_empty());
    let narrows = first_of("identityRole", role, ["minimal", "contributor"])?
        .unwrap_or(has_no_identity || usual(|it| it.narrows_azure_role));

    if cluster.software.snaps.is_empty() {
        let title = "`software.allowUnsignedSnaps` is for the files of `software.snaps`";
        refuse(unsigned, title, "take it out")?;
    }
    Ok(Safeguards {
        closes_firewalls,
        keeps_selinux,
        narrows_azure_role: narrows && azure.is_some() && cluster.cloud_integration,
        standard_profile: security::profile(document, cluster, recorded)?,
        allows_unsigned_snaps: unsigned.as_ref().is_some_and(|given| given.value),
    })
}
