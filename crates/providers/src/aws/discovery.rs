//! Finds a cluster's resources in EC2 by their tags.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use async_trait::async_trait;
use futures::future::try_join_all;
use hullwright_model::cloud::{Tags, Traffic, aws_cluster_tag};
use hullwright_model::{Error, Result};
use serde_json::{Value, json};

use super::model::*;
use super::ownership::{is_controllers, is_named_as_ours};
use super::{Aws, NOT_FOUND, Request, tags_of};
use crate::cloud::{Backoff, Discovery, Features, Found, Json, Kind, tags};

/// What the description of each of our rules starts with.
pub const RULE_MARK: &str = "hullwright: ";

/// How EC2 names one kind of resource.
pub struct Listing {
    pub kind: &'static Kind,
    pub describe: &'static str,
    pub set: &'static str,
    /// With a capital, the parameter that takes it.
    pub id: &'static str,
    pub delete: &'static str,
    pub resource_type: &'static str,
}

const fn listing(kind: &'static Kind, names: [&'static str; 5]) -> Listing {
    let [describe, set, id, delete, resource_type] = names;
    Listing { kind, describe, set, id, delete, resource_type }
}

#[rustfmt::skip]
static LISTINGS: [Listing; 9] = [
    listing(&VPC, ["DescribeVpcs", "vpcSet", "vpcId", "DeleteVpc", "vpc"]),
    listing(&GATEWAY, ["DescribeInternetGateways", "internetGatewaySet", "internetGatewayId", "DeleteInternetGateway", "internet-gateway"]),
    listing(&SUBNET, ["DescribeSubnets", "subnetSet", "subnetId", "DeleteSubnet", "subnet"]),
    listing(&TABLE, ["DescribeRouteTables", "routeTableSet", "routeTableId", "DeleteRouteTable", "route-table"]),
    listing(&NAT, ["DescribeNatGateways", "natGatewaySet", "natGatewayId", "DeleteNatGateway", "natgateway"]),
    listing(&GROUP, ["DescribeSecurityGroups", "securityGroupInfo", "groupId", "DeleteSecurityGroup", "security-group"]),
    listing(&ADDRESS, ["DescribeAddresses", "addressesSet", "allocationId", "ReleaseAddress", "elastic-ip"]),
    listing(&ANCHOR, ["DescribeKeyPairs", "keySet", "keyPairId", "DeleteKeyPair", "key-pair"]),
    listing(&VOLUME, ["DescribeVolumes", "volumeSet", "volumeId", "DeleteVolume", "volume"]),
];

impl Listing {
    pub fn of(kind: &Kind) -> &'static Self {
        LISTINGS.iter().find(|listing| listing.kind == kind).expect("a kind of EC2's")
    }
}

/// None if its tags do not say which of a cluster's resources it is. `id` is its id's field.
pub fn found(kind: &'static Kind, id: &str, item: Value) -> Option<Found> {
    let uses = ["associationId", "attachmentSet/0/vpcId", "associationSet/0/subnetId"];
    let is_in_use = uses.iter().any(|path| item.filled(path).is_some());
    let (id, tags) = (item.text(id).to_owned(), tags_of(&item));
    Some(Found { is_in_use, ..Found::new(kind.key(tags.get(tags::RESOURCE)?), id, tags, item) })
}

pub fn is_ending(item: &Value) -> bool {
    matches!(item.text("state"), "deleting" | "deleted" | "failed")
        || matches!(item.text("instanceState/name"), "shutting-down" | "terminated")
}

pub fn vpc_of(found: &Found) -> &str {
    found.filled("vpcId").unwrap_or(found.text("attachmentSet/0/vpcId"))
}

pub fn traffic_of(permission: &Value) -> Option<Traffic> {
    let port = |field| permission.parsed(field);
    match permission.text("ipProtocol") {
        "-1" => Some(Traffic::All),
        "tcp" | "6" => Some(Traffic::Tcp(port("fromPort")?, port("toPort")?)),
        "udp" | "17" => Some(Traffic::Udp(port("fromPort")?, port("toPort")?)),
        "icmp" | "1" => port("fromPort").is_none().then_some(Traffic::Icmp),
        _ => None,
    }
}

#[async_trait]
impl Discovery for Aws {
    async fn anchors(&self) -> Result<Vec<Found>> {
        let mut all = self.find(Listing::of(&ANCHOR), self.ec2("DescribeKeyPairs")).await?;
        all.retain(|it| it.tag(tags::CLUSTER).map(anchor_name).as_deref() == it.filled("keyName"));
        Ok(all)
    }

    async fn anchor(&self) -> Result<Option<Found>> {
        let name = anchor_name(&self.name);
        let request = self.ec2("DescribeKeyPairs").filter("key-name", [&name]);
        let Some(item) = request.all("keySet").await?.pop() else { return Ok(None) };
        let anchor = found(&ANCHOR, "keyPairId", item).filter(|it| it.tag(tags::ID).is_some());
        anchor.map(Some).ok_or_else(|| {
            Error::failed(format!("there is a key pair called {name} that hullwright did not make"))
                .hint("give the cluster another name")
        })
    }

    async fn list(&self, features: Features) -> Result<Vec<Found>> {
        let mut all = self.list_ec2().await?;
        if features.balancer {
            all.extend(self.list_balancers(&all).await?);
        }
        if features.integration {
            let identities = self.list_identities().await?.into_iter();
            all.extend(
                identities.map(|it| Found { is_copy: !is_named_as_ours(&it, &it.id), ..it }),
            );
        }
        all.retain(|found| found.tag(tags::CLUSTER) == Some(&self.name));
        Ok(all)
    }

    async fn made_by_controllers(&self, cluster_id: &str, uses: Features) -> Result<Vec<Found>> {
        let tag = aws_cluster_tag(cluster_id);
        let mut all = match self.all_balancers().await {
            // Without the integration, no right beyond EC2's is asked of the user.
            Err(error) if error.is_denied() && !uses.integration => Vec::new(),
            other => other?,
        };
        for listing in [&VOLUME, &GROUP].map(Listing::of) {
            let request = self.ec2(listing.describe).filter(&format!("tag:{tag}"), ["owned"]);
            for item in request.all(listing.set).await? {
                let (id, tags) = (item.text(listing.id).to_owned(), tags_of(&item));
                let name = tags.get("kubernetes.io/created-for/pvc/name").unwrap_or(&id);
                // The user may have given a group of their own that tag, for the controller's sake.
                let is_users = listing.kind == &GROUP && !item.text("groupName").starts_with("k8s");
                if !is_users && !item.text("status").starts_with("delet") {
                    all.push(Found::new(listing.kind.key(name), id, tags, item));
                }
            }
        }
        all.retain(|found| found.tag(&tag) == Some("owned") && found.tag(tags::RESOURCE).is_none());
        all.iter_mut().for_each(|found| found.is_copy = !is_controllers(found));
        Ok(all)
    }

    async fn volumes_by_name(&self) -> Result<Vec<Tags>> {
        Ok(self.by_name("DescribeVolumes").all("volumeSet").await?.iter().map(tags_of).collect())
    }
}

impl Aws {
    pub(super) fn by_name(&self, action: &str) -> Request<'_> {
        self.ec2(action).filter(&format!("tag:{}", tags::CLUSTER), [&self.name])
    }

    /// Those of one kind that `request` finds, and whose tags say which of ours they are.
    pub(super) async fn find(&self, listing: &Listing, request: Request<'_>) -> Result<Vec<Found>> {
        let items = request.all(listing.set).await?.into_iter().filter(|item| !is_ending(item));
        Ok(items.filter_map(|item| found(listing.kind, listing.id, item)).collect())
    }

    async fn list_ec2(&self) -> Result<Vec<Found>> {
        let mut backoff = Backoff::within(Duration::from_secs(60));
        let mut all = loop {
            let listings = LISTINGS.iter().filter(|it| it.kind != &ANCHOR && it.kind != &VOLUME);
            let lists = try_join_all(listings.map(|it| self.find(it, self.by_name(it.describe))));
            let (lists, machines) = tokio::try_join!(lists, self.own_instances())?;
            let machines = machines.into_iter().filter(|it| !is_ending(it));
            let machines = machines.filter_map(|item| found(&MACHINE, "instanceId", item));
            let mut all: Vec<_> = lists.into_iter().flatten().chain(machines).collect();
            self.mark_copies(&mut all).await?;
            // A subnet of ours is in a VPC of ours, which a list that lags may not show yet.
            let has_vpc = |it: &Found| all.iter().any(|vpc| vpc.id == vpc_of(it));
            let mut subnets = all.iter().filter(|it| it.is_a(&SUBNET) && !it.is_copy);
            if subnets.all(has_vpc) || !backoff.pause().await {
                break all;
            }
        };
        let copies: Vec<_> = all.extract_if(.., |found| found.is_copy).collect();
        *self.copies.lock().await = copies.iter().map(|found| found.id.clone()).collect();
        set_aside_other_vpcs(&mut all, &mut *self.vpcs.lock().await);
        for vpc in all.iter_mut().filter(|found| found.is_a(&VPC)) {
            let ask = self.ec2("DescribeVpcAttribute").with("VpcId", &vpc.id).tolerating(NOT_FOUND);
            let reply = ask.with("Attribute", "enableDnsHostnames").send().await?;
            vpc.detail["namesHosts"] = reply.text("enableDnsHostnames/value").into();
        }
        let by_id: BTreeMap<_, _> = all.iter().map(|found| (found.id.as_str(), found)).collect();
        let parts: Vec<_> = all.iter().flat_map(|found| parts(found, &by_id)).collect();
        Ok([all, parts, copies].concat())
    }
}

/// Where an interrupted run has left a second VPC, all that is in it gets a name that no model
/// wants. The one with machines stays, or else the one that this run has `chosen` before.
fn set_aside_other_vpcs(all: &mut [Found], chosen: &mut BTreeMap<String, String>) {
    let vpcs = || all.iter().filter(|found| found.is_a(&VPC));
    let holds = |vpc: &Found, kind| all.iter().any(|it| it.is_a(kind) && vpc_of(it) == vpc.id);
    let mut others = BTreeSet::new();
    for vpc in vpcs() {
        let id = vpc.tag(tags::ID).unwrap_or_default();
        let rivals = vpcs().filter(|other| other.tag(tags::ID) == Some(id));
        let best = rivals.max_by_key(|it| (holds(it, &MACHINE), holds(it, &SUBNET), &it.id));
        if *chosen.entry(id.into()).or_insert_with(|| best.unwrap_or(vpc).id.clone()) != vpc.id {
            others.insert(vpc.id.clone());
        }
    }
    for found in all.iter_mut().filter(|it| !it.is_a(&MACHINE) && others.contains(vpc_of(it))) {
        found.key.name = format!("{} ({})", found.key.name, found.id);
    }
}

/// `by_id` has the cluster's other resources.
fn parts(found: &Found, by_id: &BTreeMap<&str, &Found>) -> Vec<Found> {
    let (name, mut parts) = (&found.key.name, Vec::new());
    let ours = |id: &str| by_id.get(id).filter(|other| other.tag(tags::ID) == found.tag(tags::ID));
    // A machine that has ended may still be listed as the holder of its address.
    let holder = ours(found.text("instanceId")).filter(|it| it.key.name == *name);
    if let Some(machine) = holder.filter(|_| found.is_a(&ADDRESS)) {
        parts.push(found.part(BINDING.key(name), json!({"machine": machine.id})));
    }
    if let Some(route) = found.item("routeSet", "destinationCidrBlock", EVERYWHERE) {
        let via = ours(route.text("natGatewayId")).or(ours(route.text("gatewayId")));
        let via = via.map(|gateway| gateway.key.to_string());
        parts.push(found.part(ROUTE.key(name), json!({"table": found.detail, "via": via})));
    }
    for it in found.items("associationSet") {
        let (id, subnet) = (it.text("routeTableAssociationId"), it.text("subnetId"));
        let detail = json!({"id": id, "subnet": subnet, "table": name});
        parts.extend(ours(subnet).map(|it| found.part(ROUTING.key(&it.key.name), detail)));
    }
    for permission in found.items("ipPermissions") {
        let Some(traffic) = traffic_of(permission) else { continue };
        for entry in permission.items("ipRanges").iter().chain(permission.items("groups")) {
            let peer = ours(entry.text("groupId")).map(|peer| Source::Group(peer.key.clone()));
            let is_foreign = peer.is_none() && !entry.text("description").starts_with(RULE_MARK);
            let Some(from) = peer.or(entry.parsed("cidrIp").map(Source::Range)) else { continue };
            let detail = json!({"group": found.id, "traffic": traffic, "from": entry});
            parts.push(Found { is_foreign, ..found.part(rule_key(name, traffic, &from), detail) });
        }
    }
    parts
}
