//! What the account may have: the types of its plan, its quotas, and a way in. Asking takes rights that
//! nothing else needs, so what AWS does not tell in time is left for the launch to find.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::future::join_all;
use hullwright_model::cloud::{Blueprint, Placement};
use hullwright_model::{Error, Result};
use serde_json::Value;

use super::catalogue::architecture;
use super::model::{self, ADDRESS, VPC};
use super::query::{FREE_TIER, QUOTAS};
use super::{Aws, Listing, Request, machines, partition, tags_of};
use crate::cloud::allowance::{Quota, Size};
use crate::cloud::{Json, Kind, Model, tags};

const DEADLINE: Duration = Duration::from_secs(15);
const PAGE: &str = "under Service Quotas in AWS's console";
/// The most that one call describes.
const TYPES_AT_ONCE: usize = 100;

/// A quota on how many there are of a kind.
struct Counted {
    kind: &'static Kind,
    service: &'static str,
    code: &'static str,
    unit: &'static str,
    cure: &'static str,
}

static COUNTED: [Counted; 2] = [
    Counted {
        kind: &ADDRESS,
        service: "ec2",
        code: "L-0263D0A3",
        unit: "Elastic IPs",
        cure: "release some that are not in use",
    },
    Counted {
        kind: &VPC,
        service: "vpc",
        code: "L-F678F1CE",
        unit: "VPC",
        cure: "borrow a network with provider.aws.subnetIds",
    },
];

/// The code of the quota of vCPUs that a machine counts against. None for the rarer families.
fn quota_code(machine_type: &str, is_spot: bool) -> Option<&'static str> {
    let [on_demand, spot] = match machine_type.split(|c: char| !c.is_ascii_alphabetic()).next()? {
        "a" | "c" | "d" | "h" | "i" | "im" | "is" | "m" | "r" | "t" | "z" => {
            ["L-1216C47A", "L-34B43A08"]
        }
        "g" | "gr" | "vt" => ["L-DB2E81BA", "L-3819A6DF"],
        "p" => ["L-417A185B", "L-7212CCBC"],
        _ => return None,
    };
    Some(if is_spot { spot } else { on_demand })
}

fn size(description: &Value) -> Size<'_> {
    Size {
        name: description.text("instanceType"),
        cpus: description.parsed("vCpuInfo/defaultVCpus").unwrap_or(0),
        memory_mib: description.parsed("memoryInfo/sizeInMiB").unwrap_or(0),
    }
}

/// The error of a check that could be made, and found the account lacking.
type Lack = Option<Error>;

async fn in_time(check: impl Future<Output = Lack>) -> Lack {
    tokio::time::timeout(DEADLINE, check).await.ok()?
}

impl Aws {
    pub(super) async fn check_allowance(&self, plan: &Blueprint, new: &[Placement]) -> Result<()> {
        if new.is_empty() {
            return Ok(());
        }
        let (types, way_in, cpus, counts) = tokio::join!(
            in_time(self.lacks_type(plan, new)),
            in_time(self.lacks_way_in(plan)),
            in_time(self.lacks_cpus(plan, new)),
            join_all(COUNTED.iter().map(|it| in_time(self.lacks_count(plan, new, it)))),
        );
        [types, way_in, cpus].into_iter().chain(counts).flatten().next().map_or(Ok(()), Err)
    }

    /// The Free plan launches only some types.
    async fn lacks_type(&self, blueprint: &Blueprint, new: &[Placement]) -> Lack {
        (partition(&self.client.region) == "aws").then_some(())?;
        let state = Request::new(&self.client, &FREE_TIER, "GetAccountPlanState").send().await;
        state.ok().filter(|it| it.text("accountPlanType") == "FREE")?;
        let open = self.ec2("DescribeInstanceTypes").filter("free-tier-eligible", [true]);
        let open = open.all("instanceTypeSet").await.ok().filter(|it| !it.is_empty())?;
        let open = || open.iter().map(size);
        let refused = new.iter().find(|it| open().all(|one| one.name != it.shape.machine_type))?;

        let (name, zone) =
            (&refused.shape.machine_type, self.zone_for(blueprint, refused).await.ok()?);
        let offered = self.ec2("DescribeInstanceTypeOfferings").filter("location", [zone]);
        let offered = offered.filter("instance-type", open().map(|it| it.name));
        let offered = offered.with("LocationType", "availability-zone");
        let offered = offered.all("instanceTypeOfferingSet").await.ok()?;
        let usable = open().filter(|it| {
            architecture(it.name) == architecture(name)
                && offered.iter().any(|offer| offer.text("instanceType") == it.name)
        });
        let wanted = self.describe_types([name.as_str()].into()).await?.pop()?;
        let instead = size(&wanted).instead(usable, blueprint, refused).map(|it| it + ", or ");
        let problem = format!(
            "pool {}: the account is on AWS's Free plan, which has no {name}",
            refused.node.pool
        );
        Some(
            Error::failed(problem).hint(instead.unwrap_or_default() + "upgrade the account's plan"),
        )
    }

    /// A network that exists may be excluded from the account's block, and a new one is not.
    async fn lacks_way_in(&self, blueprint: &Blueprint) -> Lack {
        let is_own = model::settings(blueprint).subnet_ids.is_empty();
        (is_own && blueprint.is_public()).then_some(())?;
        let options = self.ec2("DescribeVpcBlockPublicAccessOptions").send().await.ok()?;
        let mode = options.text("vpcBlockPublicAccessOptions/internetGatewayBlockMode");
        mode.starts_with("block-").then_some(())?;
        self.lacks_network().await.ok()?.then_some(())?;
        let region = &self.client.region;
        let problem = format!(
            "VPC Block Public Access is on in {region}, so nobody could log in to the machines"
        );
        Some(Error::failed(problem).hint("turn it off in the VPC console's settings, or borrow subnets that are excluded from it with provider.aws.subnetIds"))
    }

    async fn lacks_cpus(&self, blueprint: &Blueprint, new: &[Placement]) -> Lack {
        let code = |it: &Placement| quota_code(&it.shape.machine_type, it.shape.spot);
        let mut quotas = Vec::new();
        for code in BTreeSet::from_iter(new.iter().filter_map(code)) {
            quotas.push((code, self.quota("ec2", code).await?));
        }
        let running =
            self.ec2("DescribeInstances").filter("instance-state-name", ["pending", "running"]);
        let mut running = machines::instances(running).await.ok()?;
        running.retain(|instance| {
            let tags = tags_of(instance);
            let is_replaced = tags.get(tags::ID) == Some(&blueprint.cluster.id)
                && new.iter().any(|it| tags.get(tags::NODE) == Some(&it.node.name));
            !(is_replaced && machines::is_our_launch(instance))
        });
        let names = running.iter().map(|it| it.text("instanceType"));
        let types = self
            .describe_types(names.chain(new.iter().map(|it| &*it.shape.machine_type)).collect());
        let types = types.await?;
        let cpus: BTreeMap<_, _> = types.iter().map(size).map(|it| (it.name, it.cpus)).collect();
        let cpus = |name: &str| u64::from(cpus.get(name).copied().unwrap_or(0));

        quotas.iter().find_map(|(wanted, (name, limit))| {
            let users =
                running.iter().map(|it| (it.text("instanceType"), it.text("instanceLifecycle")));
            let users =
                users.filter(|(name, life)| quota_code(name, *life == "spot") == Some(wanted));
            let used = users.map(|(name, _)| cpus(name)).sum();
            let new = new.iter().filter(|it| code(it) == Some(wanted));
            let new: Vec<_> = new.map(|it| (it, cpus(&it.shape.machine_type))).collect();
            let quota =
                Quota { name, region: &self.client.region, limit: *limit, used, page: PAGE };
            quota.admit_machines(blueprint, &new).err()
        })
    }

    async fn lacks_count(&self, blueprint: &Blueprint, new: &[Placement], of: &Counted) -> Lack {
        let mut wanted = Self::shared(blueprint);
        wanted.extend(new.iter().flat_map(|placement| Self::machine(blueprint, placement)));
        wanted.retain(|it| it.key.kind == of.kind);
        wanted.first()?;
        let ((name, limit), listing) =
            (self.quota(of.service, of.code).await?, Listing::of(of.kind));
        let mut held = self.ec2(listing.describe).all(listing.set).await.ok()?;
        // Addresses that the account brought, or that a service of AWS holds, do not count.
        held.retain(|it| matches!(it.text("publicIpv4Pool"), "" | "amazon"));
        held.retain(|it| it.filled("serviceManaged").is_none());
        for tags in held.iter().map(tags_of) {
            let is_ours = tags.get(tags::ID) == Some(&blueprint.cluster.id);
            wanted.retain(|it| !is_ours || tags.get(tags::RESOURCE) != Some(&it.key.name));
        }
        let (region, used) = (&self.client.region, held.len() as u64);
        let quota = Quota { name: &name, region, limit, used, page: PAGE };
        quota.admit(wanted.len() as u64, of.unit, of.cure).err()
    }

    /// Its name and its value.
    async fn quota(&self, service: &str, code: &str) -> Option<(String, u64)> {
        let request = Request::new(&self.client, &QUOTAS, "GetServiceQuota");
        let answer =
            request.with("ServiceCode", service).with("QuotaCode", code).send().await.ok()?;
        Some((answer.text("Quota/QuotaName").into(), answer.at("Quota/Value").as_f64()? as u64))
    }

    async fn describe_types(&self, names: BTreeSet<&str>) -> Option<Vec<Value>> {
        let (names, mut all) = (Vec::from_iter(names), Vec::new());
        for names in names.chunks(TYPES_AT_ONCE) {
            let request = self.ec2("DescribeInstanceTypes").list("InstanceType", names);
            all.extend(request.all("instanceTypeSet").await.ok()?);
        }
        Some(all)
    }
}
