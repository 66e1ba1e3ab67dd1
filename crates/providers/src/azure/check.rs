//! What can be known to fail before anything is created.

use std::collections::BTreeSet;

use hullwright_model::cloud::{Blueprint, Placement, Shape};
use hullwright_model::{Context, Error, Result};
use ipnet::Ipv4Net;
use serde_json::Value;

use super::ids::{self, same};
use super::model::{self, Image};
use super::{Azure, id_of, name_taken, rules, tag};
use crate::cloud::allowance::Size;
use crate::cloud::{Json, Model, tags};

/// Those that Azure's description of `adminUsername` disallows.
const REFUSED_USERS: &str = "1 123 a actuser adm admin admin1 admin2 administrator aspnet backup console david \
    guest john owner root server sql support support_388945a0 sys test test1 test2 test3 user user1 user2 user3 \
    user4 user5";
/// A subnet's first four addresses and its last are Azure's.
const RESERVED: u64 = 5;

fn require(holds: bool, problem: impl Into<String>, hint: impl Into<String>) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::failed(problem).hint(hint)) }
}

pub struct Check<'a> {
    pub azure: &'a Azure,
    pub blueprint: &'a Blueprint,
    pub new: &'a [Placement],
}

impl Check<'_> {
    pub async fn run(&self) -> Result<()> {
        self.new.iter().try_for_each(check_login)?;
        let (group, network, pools) = futures::join!(self.group(), self.network(), self.pools());
        group.and(network).and(pools)
    }

    /// The group is ours or lent, and nothing foreign has a name that we need.
    async fn group(&self) -> Result<()> {
        let (azure @ Azure { arm, location, .. }, blueprint) = (self.azure, self.blueprint);
        let name = ids::name_of(&azure.group);
        let Some(group) = arm.get(&azure.group).await? else {
            let create = format!("create it with `az group create -n '{name}' -l {location}`");
            let hint = format!("{create}, or take out provider.azure.resourceGroup");
            let problem = format!("there is no resource group {name}");
            return require(!azure.borrows_group, problem, hint);
        };
        if !azure.borrows_group {
            let borrow = format!("to use it, add `resourceGroup: {name}` to provider.azure");
            let hint = &format!("{borrow}; or give the cluster another name");
            let fit =
                |holds, it: &str| require(holds, format!("the resource group {name} {it}"), hint);
            fit(azure.is_ours(&group), "exists, and hullwright did not make it")?;
        }
        let mut wanted = Azure::shared(blueprint);
        wanted.extend(self.new.iter().flat_map(|placement| Azure::machine(blueprint, placement)));
        let is_foreign =
            |it: &Value| !azure.is_ours(it) || tag(it, tags::ID) != Some(&blueprint.cluster.id);
        let contents = arm.list(&format!("{}/resources", azure.group)).await?;
        let foreign: BTreeSet<_> = contents.iter().filter(|it| is_foreign(it)).map(id_of).collect();
        for key in wanted.iter().map(|it| &it.key) {
            // A disk gets its tags after its machine is made, and the list may show what is gone.
            if foreign.contains(&azure.id(key).to_lowercase())
                && let Some(now) = arm.get(&azure.id(key)).await?.filter(is_foreign)
                && azure
                    .names()
                    .key(&ids::DISK, ids::name_of(&now.text("managedBy").to_lowercase()))
                    != *key
            {
                return Err(name_taken(&now));
            }
        }
        Ok(())
    }

    async fn network(&self) -> Result<()> {
        let Azure { arm, root, location, cluster, .. } = self.azure;
        let Some(id) = model::settings(self.blueprint).subnet_id else {
            let problem = "on Azure, a cluster's name needs two characters or more";
            return require(cluster.len() > 1, problem, "give it a longer one");
        };
        let (name, other) = (ids::name_of(&id), "name another in provider.azure.subnetId");
        let fit = |holds, it: &str| require(holds, format!("the subnet {name} is {it}"), other);
        fit(ids::is_within(&id, root), "in another subscription")?;
        let network = arm.get(ids::top_of(&id)).await?.unwrap_or_default();
        let Some(subnet) = network.item("properties/subnets", "name", name) else {
            let hint = "`az network vnet subnet list` shows their ids";
            return Err(Error::failed(format!("there is no subnet {id}")).hint(hint));
        };
        let (subnet, place) = (&subnet["properties"], network.text("location"));
        fit(place == location, &format!("in {place}, not {location}"))?;
        fit(subnet.items("delegations").is_empty(), "delegated to a service")?;
        self.ranges(name, subnet)?;

        let way_out = subnet.filled("natGateway/id").or(subnet.filled("routeTable/id"));
        // A machine behind a load balancer with no outbound rule loses the default way out.
        let is_balanced = self.blueprint.cluster.cloud_integration
            || self.blueprint.has_balancer() && !self.blueprint.is_public();
        let has_default = subnet["defaultOutboundAccess"] != false && !is_balanced;
        let is_closed = way_out.is_none() && !has_default;
        require(
            !self.blueprint.has_private_pool() || !is_closed,
            format!("machines with no public address would have no way out of the subnet {name}"),
            "give the subnet a NAT gateway, or the pools public addresses",
        )?;
        self.routes(name, &self.attached(subnet, "routeTable/id").await?)?;
        self.firewall(name, &self.attached(subnet, "networkSecurityGroup/id").await?)
    }

    fn ranges(&self, name: &str, subnet: &Value) -> Result<()> {
        let written = subnet.items("addressPrefixes").iter().chain([&subnet["addressPrefix"]]);
        let mut ranges: Vec<Ipv4Net> = written.filter_map(|it| it.parsed("")).collect();
        ranges.dedup();
        ranges.iter().try_for_each(|range| self.blueprint.check_range(name, *range))?;
        let room = |it: &Ipv4Net| (1_u64 << (32 - it.prefix_len())).saturating_sub(RESERVED);
        // A machine that is replaced, or half made, has an address that it gives back or keeps.
        let own = self.new.iter().map(|it| self.azure.names().key(&ids::INTERFACE, &it.node.name));
        let own: Vec<_> = own.map(|key| key.name).collect();
        let holders = subnet.texts("ipConfigurations", "id").map(ids::top_of).map(ids::name_of);
        let taken = holders.filter(|it| !own.iter().any(|own| same(own, it))).count() as u64;
        let (free, new) = (ranges.iter().map(room).sum::<u64>().saturating_sub(taken), own.len());
        let problem = format!(
            "the subnet {name} has {free} free addresses, and {new} machines are to be made"
        );
        let hint = "name a larger one in provider.azure.subnetId, or lower the pools' counts";
        require(free >= new as u64, problem, hint)
    }

    /// Null also if these credentials may not read it, as using a subnet does not need that.
    async fn attached(&self, subnet: &Value, path: &str) -> Result<Value> {
        let Some(id) = subnet.filled(path) else { return Ok(Value::Null) };
        match self.azure.arm.get(id).await {
            Err(error) if error.status == 403 => Ok(Value::Null),
            body => Ok(body?.unwrap_or_default()),
        }
    }

    /// Answers from a public address must go straight back.
    fn routes(&self, subnet: &str, table: &Value) -> Result<()> {
        let has = |field, value| table.item("properties/routes", field, value).is_some();
        let is_direct = has("properties/nextHopType", "Internet");
        let is_diverted = !is_direct && has("properties/addressPrefix", "0.0.0.0/0");
        require(
            !self.blueprint.is_public() || !is_diverted,
            format!("the routes of the subnet {subnet} keep public addresses from answering"),
            "set `publicAddress: false` for the pools, and reach them through access.bastion or a VPN",
        )
    }

    /// The subnet's own security group applies as well as ours.
    fn firewall(&self, subnet: &str, group: &Value) -> Result<()> {
        let Some(name) = group.filled("name") else { return Ok(()) };
        let users = &self.blueprint.cluster.access.allow_from;
        [22, self.blueprint.api_port].into_iter().try_for_each(|port| {
            let is_inside = |from: &Ipv4Net| from.addr().is_private() || !self.blueprint.is_public();
            require(
                !users.iter().all(|from| rules::shuts_out(group, *from, is_inside(from), port)),
                format!("the security group {name} of the subnet {subnet} shuts access.allowFrom out of port {port}"),
                "have its owner admit that port; hullwright changes nothing that it borrows",
            )
        })
    }

    async fn pools(&self) -> Result<()> {
        if self.new.is_empty() {
            return Ok(());
        }
        let (Azure { arm, root, location, .. }, mut seen) = (self.azure, BTreeSet::new());
        let path =
            format!("{root}/providers/Microsoft.Compute/skus?$filter=location eq '{location}'");
        let mut sizes = arm.list(&path).await?;
        sizes.retain(|size| size["resourceType"] == "virtualMachines");
        let hint = "`az account list-locations -o table` shows the locations' names";
        require(!sizes.is_empty(), format!("Azure offers no machines in {location}"), hint)?;
        let usages = self.azure.core_usages().await;
        for placement in self.new.iter().filter(|it| seen.insert(it.node.pool.clone())) {
            let pool = format!("pool {}", placement.node.pool);
            self.size(placement, &sizes, &usages).context(&pool)?;
            self.image(&placement.shape).await.context(&pool)?;
        }
        self.azure.check_cores(self.blueprint, self.new, &sizes, &usages).await?;
        self.azure.check_addresses(self.blueprint, self.new).await
    }

    fn size(&self, placement: &Placement, sizes: &[Value], usages: &[Value]) -> Result<()> {
        let (name, place) = (&placement.shape.machine_type, &self.azure.location);
        let other =
            format!("choose another machine.type from `az vm list-skus -l {place} -o table`");
        let size = sizes.iter().find(|size| same(size.text("name"), name)).unwrap_or(&Value::Null);
        require(!size.is_null(), format!("{place} has no machines of type {name}"), &other)?;
        let Some(problem) = self.obstacle(&placement.shape, size, usages) else {
            return self.suits(placement, size, &other);
        };
        let processor = |size| capability(size, "CpuArchitectureType");
        let open = sizes.iter().filter(|it| {
            processor(it) == processor(size)
                && self.obstacle(&placement.shape, it, usages).is_none()
                && self.suits(placement, it, "").is_ok()
        });
        let open = open.filter_map(measured);
        let instead = measured(size).and_then(|it| it.instead(open, self.blueprint, placement));
        Err(Error::failed(problem).hint(instead.unwrap_or(other)))
    }

    /// Why only another size will do, if that is so.
    fn obstacle(&self, shape: &Shape, size: &Value, usages: &[Value]) -> Option<String> {
        let (name, place) = (size.text("name"), &self.azure.location);
        let family = usages.iter().find(|it| same(it.text("name/value"), size.text("family")));
        let is_our_ubuntu = shape.ubuntu_release().is_some() && !shape.image.contains(':');
        Some(if size.item("restrictions", "type", "Location").is_some() {
            format!("this subscription may not have {name} in {place}")
        } else if !shape.spot && family.is_some_and(|it| it["limit"] == 0) {
            format!("this subscription has no quota for the family of {name} in {place}")
        } else if is_our_ubuntu && capability(size, "HyperVGenerations") == "V1" {
            format!(
                "{name} boots only images of the first generation, and {} is of the second",
                shape.image
            )
        } else {
            return None;
        })
    }

    /// `other` says where to find another size.
    fn suits(&self, placement: &Placement, size: &Value, other: &str) -> Result<()> {
        let Shape { zones, spot, disk_type, .. } = &placement.shape;
        let (name, place) = (size.text("name"), &self.azure.location);
        for zone in zones {
            let has = |body: &Value, list| body.item(list, "", zone).is_some();
            let is_offered = has(size, "locationInfo/0/zones")
                && !size.items("restrictions").iter().any(|it| has(it, "restrictionInfo/zones"));
            let problem = format!("{name} is not offered in zone {zone} of {place}");
            require(is_offered, problem, format!("change machine.zones, or {other}"))?;
        }

        let capability = |name| capability(size, name);
        let problem = format!("{name} is not sold as a spot machine");
        require(!spot || capability("LowPriorityCapable") != "False", problem, other)?;
        require(
            !disk_type.starts_with("Premium") || capability("PremiumIO") != "False",
            format!("{name} takes no {disk_type} disk"),
            "set `diskType: StandardSSD_LRS`, or choose a type with an `s`, such as Standard_D2s_v5",
        )?;
        measured(size)
            .map_or(Ok(()), |it| self.blueprint.check_size(placement, it.cpus, it.memory_mib))
    }

    async fn image(&self, shape: &Shape) -> Result<()> {
        let Image::Platform([publisher, offer, sku, version]) = model::image(shape) else {
            return Ok(());
        };
        let Azure { arm, root, location: place, .. } = self.azure;
        let path = format!(
            "{root}/providers/Microsoft.Compute/locations/{place}/publishers/{publisher}/artifacttypes/vmimage/offers/{offer}/skus/{sku}/versions"
        );
        let versions = arm.get(&path).await?.unwrap_or_default();
        let exists = versions.texts("", "name").any(|it| same(&version, "latest") || it == version);
        let list = format!("az vm image list --all -p '{publisher}' -l {place}");
        let problem = format!("{place} has no image {publisher}:{offer}:{sku}:{version}");
        require(exists, problem, format!("choose a machine.image from `{list}`"))
    }
}

fn capability<'a>(size: &'a Value, name: &str) -> &'a str {
    size.item("capabilities", "name", name).map_or("", |it| it.text("value"))
}

fn measured(size: &Value) -> Option<Size<'_>> {
    let (cpus, gib) =
        (capability(size, "vCPUs"), capability(size, "MemoryGB").parse::<f64>().ok()?);
    Some(Size {
        name: size.text("name"),
        cpus: cpus.parse().ok()?,
        memory_mib: (gib * 1024.0) as u32,
    })
}

fn check_login(Placement { user, keys, .. }: &Placement) -> Result<()> {
    let is_refused = REFUSED_USERS.split(' ').any(|refused| same(refused, user));
    let hint = "change access.user, or leave it out";
    require(!is_refused, format!("Azure refuses the user name {user}"), hint)?;
    require(
        keys.is_empty() || model::login_keys(keys).next().is_some(),
        "Azure needs an Ed25519 or RSA key for a new machine, and none of these is one",
        "make one with `ssh-keygen -t ed25519`, and add it to access.authorizedKeys",
    )
}
