//! What a new subscription lacks: registered resource providers, and quotas.

use futures::future::try_join_all;
use hullwright_model::cloud::{Blueprint, Placement};
use hullwright_model::{Context, Error, Result};
use serde_json::{Value, json};

use super::Azure;
use super::arm::{OPERATION_TIME, still_at_work};
use super::ids::{self, same};
use crate::cloud::allowance::Quota;
use crate::cloud::{Backoff, Json, Model};

/// The quotas that count every regular machine, and every spot machine.
const ALL_CORES: &str = "cores";
const SPOT_CORES: &str = "lowPriorityCores";
const ADDRESSES: [&str; 2] = ["PublicIPAddresses", "IPv4StandardSkuPublicIpAddresses"];
/// No free trial has more, or can ask for more.
const TRIAL_CORES: u64 = 4;
const PAGE: &str = "under Quotas in Azure's portal; a free trial must be upgraded for that";

impl Azure {
    /// The portal and `az` do this unasked. Says whether there was anything to do.
    pub(super) async fn register(&self, blueprint: &Blueprint) -> Result<bool> {
        let identity = blueprint.cluster.cloud_integration.then_some("ManagedIdentity");
        let all = ["Compute", "Network"].into_iter().chain(identity);
        Ok(try_join_all(all.map(|it| self.register_one(it))).await?.contains(&true))
    }

    async fn register_one(&self, name: &str) -> Result<bool> {
        let id = format!("{}/providers/Microsoft.{name}", self.root);
        let is_lacking = async || match self.arm.get(&id).await {
            // One who may not look cannot register it either, and hears so if that matters.
            Err(error) if error.status == 403 => Ok(false),
            body => body.map(|it| it.is_some_and(|it| it["registrationState"] != "Registered")),
        };
        if !is_lacking().await? {
            return Ok(false);
        }
        let registered = self.arm.ask(&id, "register").await.map_err(Error::from);
        registered.context(format!("cannot register Microsoft.{name} in the subscription"))?;
        let mut backoff = Backoff::within(OPERATION_TIME);
        while is_lacking().await? {
            backoff.pause_or(still_at_work()).await?;
        }
        Ok(true)
    }

    pub(super) async fn core_usages(&self) -> Vec<Value> {
        let usages = self.usages("Compute").await;
        if usages.is_empty() { Vec::from_iter(self.usage_of_trial().await) } else { usages }
    }

    /// Fails if the location's quotas have too few cores left for these machines.
    pub(super) async fn check_cores(
        &self,
        blueprint: &Blueprint,
        new: &[Placement],
        sizes: &[Value],
        usages: &[Value],
    ) -> Result<()> {
        // One that is replaced gives its own back first.
        let mut replaced = self.lists(&[&ids::MACHINE]).await?;
        replaced.retain(|_, old| new.iter().any(|it| same(&it.node.name, old.text("name"))));
        for usage in usages {
            let Some(mut quota) = self.quota(usage) else { continue };
            let cores = |name: &str, is_spot: bool| -> Option<u64> {
                let size = sizes.iter().find(|size| same(size.text("name"), name))?;
                let quotas =
                    if is_spot { &[SPOT_CORES][..] } else { &[ALL_CORES, size.text("family")] };
                quotas.iter().find(|it| same(it, usage.text("name/value")))?;
                size.item("capabilities", "name", "vCPUs")?.parsed("value")
            };
            let freed = replaced.values().map(|old| &old["properties"]).filter_map(|old| {
                cores(old.text("hardwareProfile/vmSize"), old.text("priority") == "Spot")
            });
            quota.used = quota.used.saturating_sub(freed.sum());
            let counted = new
                .iter()
                .filter_map(|it| Some((it, cores(&it.shape.machine_type, it.shape.spot)?)));
            quota.admit_machines(blueprint, &Vec::from_iter(counted))?;
        }
        Ok(())
    }

    /// The same for the public addresses that the cluster does not have yet.
    pub(super) async fn check_addresses(
        &self,
        blueprint: &Blueprint,
        new: &[Placement],
    ) -> Result<()> {
        let (mut wanted, held) = (Self::shared(blueprint), self.lists(&[&ids::ADDRESS]).await?);
        wanted.extend(new.iter().flat_map(|placement| Self::machine(blueprint, placement)));
        wanted.retain(|it| {
            *it.key.kind == ids::ADDRESS && !held.contains_key(&self.id(&it.key).to_lowercase())
        });
        let mut usages = self.usages("Network").await;
        usages.retain(|usage| ADDRESSES.iter().any(|it| same(it, usage.text("name/value"))));
        let cure = "give the workers `publicAddress: false`, so that they share one";
        let mut quotas = usages.iter().filter_map(|usage| self.quota(usage));
        quotas.try_for_each(|quota| quota.admit(wanted.len() as u64, "public addresses", cure))
    }

    /// Empty while the provider is not registered, and for one who may not look.
    async fn usages(&self, provider: &str) -> Vec<Value> {
        let Self { arm, root, location, .. } = self;
        let path = format!("{root}/providers/Microsoft.{provider}/locations/{location}/usages");
        arm.list(&path).await.unwrap_or_default()
    }

    async fn usage_of_trial(&self) -> Option<Value> {
        let subscription = self.arm.get(&self.root).await.ok()??;
        subscription.text("subscriptionPolicies/quotaId").starts_with("FreeTrial_").then(|| {
            let name = json!({"value": ALL_CORES, "localizedValue": "Total Regional vCPUs"});
            json!({"name": name, "limit": TRIAL_CORES, "currentValue": 0})
        })
    }

    fn quota<'a>(&'a self, usage: &'a Value) -> Option<Quota<'a>> {
        let number = |field| usage.at(field).as_u64().or(usage.parsed(field));
        let (limit, used) = (number("limit")?, number("currentValue")?);
        let name = usage.text("name/localizedValue");
        Some(Quota { name, region: &self.location, limit, used, page: PAGE })
    }
}
