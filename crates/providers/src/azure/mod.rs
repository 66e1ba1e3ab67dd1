//! Azure, through Resource Manager's REST API. A cluster lives in one resource group, and each of
//! its resources has a name that follows from the cluster's, so none can be made twice.

mod arm;
mod bodies;
mod check;
mod credentials;
mod description;
mod discovery;
mod drift;
mod ensure;
mod error;
mod ids;
mod in_tree;
mod machines;
mod model;
mod prices;
mod removal;
mod role;
mod rules;
mod subscription;
mod terraform;

use arm::Arm;
use async_trait::async_trait;
use credentials::{LOGIN_HINT, Tokens};
use description::{
    found, id_of, is_controllers, is_restored_disk, maker, name_taken, references, seal, state, tag,
};
use error::{Answer, ApiError, unless_gone};
use hullwright_model::cloud::{self, Blueprint, Meter, Placement, Tags};
use hullwright_model::{Place, Result};
pub use in_tree::list_azure_machines;
use model::{API, INTERNAL_API, Names, Spec};

use crate::cloud::{Discovery, Driver, Found, Json, Key, Removal, Resources, Wanted, tags};

const PUBLIC_ENDPOINT: &str = "https://management.azure.com";
const PUBLIC_PRICES: &str = "https://prices.azure.com";
const UNFINISHED: &str = "Azure has not finished making it";

pub struct Azure {
    arm: Arm,
    /// Where prices are asked for.
    price_list: String,
    cluster: String,
    /// The subscription's id as a resource.
    root: String,
    location: String,
    /// The id of the cluster's resource group.
    group: String,
    borrows_group: bool,
    /// Where clusters are listed. Empty is everywhere.
    searched: String,
    /// The groups of several clusters that could each be meant.
    namesakes: Vec<String>,
}

impl Azure {
    /// Unless the settings are `whole`, they are the command line's, which names no group and
    /// perhaps no location, and the cluster is looked for.
    pub async fn connect(cluster: &str, settings: &cloud::Azure, whole: bool) -> Result<Self> {
        let subscription = credentials::subscription(settings.subscription.as_deref())?;
        let endpoint = settings.endpoint.as_deref().unwrap_or(PUBLIC_ENDPOINT);
        let root = format!("/subscriptions/{subscription}");
        let mut azure = Self {
            arm: Arm::new(endpoint, &subscription, None)?,
            price_list: settings.endpoint.as_deref().unwrap_or(PUBLIC_PRICES).into(),
            cluster: cluster.into(),
            group: format!("{root}/resourceGroups/{}", settings.group(cluster)),
            root,
            location: settings.location.clone(),
            borrows_group: settings.resource_group.is_some(),
            searched: settings.location.clone(),
            namesakes: Vec::new(),
        };
        let mut anchors = if whole { Vec::new() } else { azure.anchors().await? };
        anchors.retain(|anchor| anchor.tag(tags::CLUSTER) == Some(cluster));
        let group = |anchor: &Found| ids::group_of(anchor.text("id")).to_owned();
        if let [only] = anchors.as_slice() {
            azure.borrows_group = !ids::same(&group(only), &azure.group);
            (azure.group, azure.location) = (group(only), only.text("location").into());
        } else {
            azure.namesakes = anchors.iter().map(|it| ids::name_of(&group(it)).into()).collect();
        }
        Ok(azure)
    }

    fn id(&self, key: &Key) -> String {
        ids::id_in(&self.group, key)
    }

    fn names(&self) -> Names<'_> {
        Names(&self.cluster)
    }

    fn is_ours(&self, body: &serde_json::Value) -> bool {
        maker(body) == Some(&self.cluster)
    }
}

#[async_trait]
impl Driver for Azure {
    fn place(&self) -> Place {
        let (account, region) = (ids::name_of(&self.root).into(), self.location.clone());
        Place { provider: "azure".into(), account, region }
    }

    async fn check(&self, blueprint: &Blueprint, new: &[Placement]) -> Result<()> {
        check::Check { azure: self, blueprint, new }.run().await
    }

    async fn prepare(&self, blueprint: &Blueprint, new: &[Placement]) -> Result<()> {
        // Until then a subscription shows no quotas.
        if self.register(blueprint).await? { self.check(blueprint, new).await } else { Ok(()) }
    }

    async fn price(&self, meter: &Meter) -> Result<Option<f64>> {
        self.list_price(meter).await
    }

    fn drift(&self, wanted: &Wanted<Spec>, found: &Found) -> Option<String> {
        let reason = match (state(found), &wanted.spec) {
            ("Deleting", _) => "it is being deleted, and is made again",
            ("Creating", _) => UNFINISHED,
            (_, Spec::Address) if found.text("properties/ipAddress").is_empty() => UNFINISHED,
            (_, Spec::Role { .. }) if role::is_as_wanted(&found.detail) => return None,
            (_, Spec::Role { .. }) => "it allows other actions than it should",
            _ => return self.compare(wanted, &found.detail).map(|drift| drift.reason),
        };
        Some(reason.into())
    }

    async fn ensure(&self, wanted: &Wanted<Spec>, known: &Resources) -> Result<Found> {
        match &wanted.spec {
            Spec::Grant { identity, role, subnet } => {
                self.grant(known.need(identity)?, *role, subnet.as_ref()).await
            }
            Spec::Role { identity } => self.define_role(known.need(identity)?).await,
            Spec::Disk { machine } => self.tag_disk(wanted, machine).await,
            _ => self.converge(wanted).await,
        }
    }

    async fn remove(&self, found: &Found) -> Result<Removal> {
        Ok(self.delete(found).await?.map_or(Removal::Gone, Removal::Kept))
    }

    async fn retag(&self, found: &Found, set: &Tags, unset: &Tags) -> Result<()> {
        let (id, mut unset) = (self.id(&found.key), unset.clone());
        self.arm.tag(&id, "Merge", set).await?;
        // Azure ignores the case of a tag's name, so one that was only respelt has just been set.
        unset.retain(|name, _| !set.keys().any(|it| ids::same(it, name)));
        Ok(unless_gone(self.arm.tag(&id, "Delete", &unset).await).map(drop)?)
    }

    fn balancer(&self, resources: &Resources) -> Option<String> {
        let get = |kind, rest| resources.get(&self.names().key(kind, rest));
        let private = "properties/frontendIPConfigurations/0/properties/privateIPAddress";
        match get(&ids::BALANCER, API).and(get(&ids::ADDRESS, API)) {
            Some(public) => public.filled("properties/ipAddress").map(String::from),
            None => get(&ids::BALANCER, INTERNAL_API)?.filled(private).map(String::from),
        }
    }
}
