//! Amazon Web Services. The SDK's crate for EC2 alone has over a million lines, so this takes only
//! the SDK's credentials and signer, and writes the calls itself.

mod allowance;
mod balancers;
mod borrowed;
mod catalogue;
mod client;
mod discovery;
mod ensure;
mod error;
mod identity;
mod machines;
mod model;
mod ownership;
mod prices;
mod query;
mod removal;
mod terraform;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use client::Client;
use discovery::{Listing, RULE_MARK, found, is_ending, traffic_of, vpc_of};
use ensure::{Ensure, permission};
use error::ApiError;
use hullwright_model::cloud::{self, Blueprint, Meter, Placement, Tags};
use hullwright_model::{Error, Place, Result};
use model::{BALANCER, PROFILE, ROLE, Spec, TARGET_GROUP};
use query::{CLASSIC_ELB, ELB, IAM, NOT_FOUND, Request, Service, tags_of};
use serde_json::Value;
use tokio::sync::Mutex;

use crate::cloud::{Driver, Found, Json, Removal, Resources, Wanted};

pub struct Aws {
    name: String,
    account: String,
    client: Client,
    /// By cluster id, the VPC that this run goes by.
    vpcs: Mutex<BTreeMap<String, String>>,
    images: Mutex<BTreeMap<String, Value>>,
    subnets: Mutex<BTreeMap<String, borrowed::Subnet>>,
    watch: Mutex<machines::Watch>,
    /// The ids of those that this run has sealed.
    sealed: Mutex<BTreeSet<String>>,
    /// The ids of the copies that the last list showed.
    copies: Mutex<BTreeSet<String>>,
}

fn partition(region: &str) -> &'static str {
    match region {
        _ if region.starts_with("cn-") => "aws-cn",
        _ if region.starts_with("us-gov-") => "aws-us-gov",
        _ => "aws",
    }
}

impl Aws {
    pub async fn connect(name: &str, spec: &cloud::Aws) -> Result<Self> {
        let client = Client::new(spec).await?;
        let identity = Request::new(&client, &query::STS, "GetCallerIdentity").send().await?;
        let account = identity.text("Account").to_owned();
        if let Some(wanted) = spec.account.as_ref().filter(|wanted| **wanted != account) {
            let why = format!(
                "your credentials are for the account {account}, but the file says {wanted}"
            );
            return Err(Error::refused(why).hint("choose the right profile with AWS_PROFILE"));
        }
        let (vpcs, images, subnets, watch, sealed, copies) = Default::default();
        Ok(Self {
            name: name.into(),
            account,
            client,
            vpcs,
            images,
            subnets,
            watch,
            sealed,
            copies,
        })
    }

    /// Whether its own network is yet to be made.
    async fn lacks_network(&self) -> Result<bool> {
        Ok(self.by_name("DescribeVpcs").all("vpcSet").await?.is_empty())
    }

    fn ec2(&self, action: &str) -> Request<'_> {
        Request::new(&self.client, &query::EC2, action)
    }

    fn elb(&self, action: &str) -> Request<'_> {
        Request::new(&self.client, &query::ELB, action)
    }

    /// About the `Role` or the `InstanceProfile` of this name.
    fn iam(&self, action: &str, noun: &str, name: &str) -> Request<'_> {
        Request::new(&self.client, &query::IAM, action).with(format!("{noun}Name"), name)
    }
}

#[async_trait]
impl Driver for Aws {
    fn place(&self) -> Place {
        let (account, region) = (self.account.clone(), self.client.region.clone());
        Place { provider: "aws".into(), account, region }
    }

    async fn check(&self, blueprint: &Blueprint, new: &[Placement]) -> Result<()> {
        self.check_borrowed(blueprint).await?;
        self.check_range(blueprint).await?;
        self.check_machines(blueprint, new).await?;
        self.check_allowance(blueprint, new).await?;
        // The anchor's tags would oblige every later run to have these rights, `delete` included.
        if blueprint.has_balancer() {
            self.list_balancers(&[]).await?;
        }
        if blueprint.cluster.cloud_integration {
            self.list_identities().await?;
            self.all_balancers().await?;
        }
        Ok(())
    }

    async fn seal(&self, owned: &[Arc<Found>]) -> Result<()> {
        self.seal_all(owned).await
    }

    async fn price(&self, meter: &Meter) -> Result<Option<f64>> {
        self.list_price(meter).await
    }

    fn drift(&self, wanted: &Wanted<Spec>, found: &Found) -> Option<String> {
        ensure::drift(&wanted.spec, found).map(String::from)
    }

    async fn ensure(&self, wanted: &Wanted<Spec>, known: &Resources) -> Result<Found> {
        Ensure { aws: self, wanted, known }.run().await
    }

    async fn remove(&self, found: &Found) -> Result<Removal> {
        if let Some(what) = self.foreign_dependent(found).await? {
            return Ok(Removal::Kept(format!("{what} is not the cluster's, and depends on it")));
        }
        if found.is_a(&ROLE) {
            return self.remove_role(&found.id).await;
        }
        self.delete(found).await.map(|()| Removal::Gone)
    }

    async fn retag(&self, found: &Found, set: &Tags, unset: &Tags) -> Result<()> {
        let (id, names) = (&found.id, unset.keys());
        let (add, remove) = if found.is_a(&ROLE) || found.is_a(&PROFILE) {
            let noun = if found.is_a(&ROLE) { "Role" } else { "InstanceProfile" };
            let ask = |verb| self.iam(&format!("{verb}{noun}"), noun, id);
            (ask("Tag").tags(set), ask("Untag").list("TagKeys", names))
        } else if found.is_a(&BALANCER) || found.is_a(&TARGET_GROUP) {
            let ask = |action| self.elb(action).list("ResourceArns", [id]);
            (ask("AddTags").tags(set), ask("RemoveTags").list("TagKeys", names))
        } else {
            let ask = |action| self.ec2(action).list("ResourceId", [id]);
            let name = |request, (name, n)| Request::with(request, format!("Tag.{n}.Key"), name);
            let add = ask("CreateTags").pairs("Tag", set).awaiting(NOT_FOUND);
            (add, names.zip(1..).fold(ask("DeleteTags"), name))
        };
        if !set.is_empty() {
            add.run().await?;
        }
        if unset.is_empty() { Ok(()) } else { remove.run().await }
    }

    fn balancer(&self, resources: &Resources) -> Option<String> {
        Some(resources.iter().find(|found| found.is_a(&BALANCER))?.text("DNSName").into())
    }
}
