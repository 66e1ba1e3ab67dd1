//! Makes a resource, or fixes its drift: the network, the firewall and addresses here, and the rest
//! in the files of their kinds.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_host::KeyPair;
use hullwright_model::cloud::Traffic;
use hullwright_model::{Error, Result};
use serde_json::{Value, json};

use super::model::*;
use super::ownership::{PENDING, is_sealed};
use super::{Aws, Listing, NOT_FOUND, RULE_MARK, Request, balancers, is_ending, machines, vpc_of};
use crate::cloud::{Backoff, Discovery, Found, Json, Key, Resources, Wanted, tags};

const TAKEN: &[&str] = &["Duplicate", "InvalidSubnet.Conflict"];
const ASSOCIATED: &[&str] = &["Resource.AlreadyAssociated"];
const TRIES: u32 = 3;

pub fn drift(spec: &Spec, found: &Found) -> Option<&'static str> {
    let differs = |path, wanted: &str| found.text(path) != wanted;
    Some(match spec {
        Spec::Vpc { .. } if differs("namesHosts", "true") => "its machines get names in DNS",
        Spec::Gateway { .. } if vpc_of(found).is_empty() => "it is attached to the VPC",
        Spec::Nat { .. } if differs("state", "available") => "it is still starting",
        Spec::Route { via, .. } if differs("via", &via.to_string()) => "it leads elsewhere",
        Spec::Routing { table, .. } if differs("table", &table.name) => {
            "it has another route table"
        }
        Spec::Role { policy, .. } if found.at("policy") != policy => "its policy is not ours",
        Spec::Profile { .. } if found.items("Roles").is_empty() => "it has no role",
        Spec::TargetGroup { .. } if differs(balancers::KEEPS_CLIENT, "false") => {
            "it stops passing on clients' addresses"
        }
        Spec::TargetGroup { .. } if differs(balancers::CROSSES_ZONES, "true") => {
            "each zone's address leads to every control plane"
        }
        Spec::Balancer(balancer) if balancers::lacks_zone(balancer, found) => "it gains a zone",
        Spec::Machine(launch) => machines::drift(launch, found)?,
        _ => return None,
    })
}

/// One resource, with those that it needs, and itself if it exists.
#[derive(Clone, Copy)]
pub struct Ensure<'a> {
    pub aws: &'a Aws,
    pub wanted: &'a Wanted<Spec>,
    pub known: &'a Resources,
}

impl<'a> Ensure<'a> {
    pub async fn run(self) -> Result<Found> {
        let id = |key| self.known.id(key);
        match &self.wanted.spec {
            Spec::Anchor => {
                // No machine is given this key, and its private half is dropped here.
                let key = BASE64_STANDARD.encode(KeyPair::generate()?.public);
                let request = self.ec2("ImportKeyPair").with("KeyName", &self.wanted.key.name);
                self.create(request.with("PublicKeyMaterial", key)).await
            }
            Spec::Vpc { range } => self.vpc(range.to_string()).await,
            Spec::Gateway { vpc } => self.gateway(id(vpc)?).await,
            Spec::Subnet { vpc, range, zone } => {
                let request = self.ec2("CreateSubnet").with("VpcId", id(vpc)?);
                self.create(request.with("CidrBlock", range).with("AvailabilityZone", zone)).await
            }
            Spec::Table { vpc } => {
                let request = self.ec2("CreateRouteTable").with("VpcId", id(vpc)?);
                self.create(request.with("ClientToken", token())).await
            }
            Spec::Route { table, via } => self.route(table, via).await,
            Spec::Routing { table, subnet } => self.routing(table, id(subnet)?).await,
            Spec::Address => {
                self.create(self.ec2("AllocateAddress").with("Domain", "vpc").only_once()).await
            }
            Spec::Nat { subnet, address } => self.nat(id(subnet)?, id(address)?).await,
            Spec::Group { name, vpc } => {
                let request = self.ec2("CreateSecurityGroup").with("GroupName", name);
                let request = request.with("GroupDescription", &self.wanted.tags["Name"]);
                self.create(request.with("VpcId", self.vpc_id(vpc).await?)).await
            }
            Spec::Rule { group, traffic, from } => self.rule(group, *traffic, from).await,
            Spec::Binding { address, machine } => self.binding(address, id(machine)?).await,
            Spec::Balancer(balancer) => self.balancer(balancer).await,
            Spec::TargetGroup { name, port, vpc } => self.target_group(name, *port, vpc).await,
            Spec::Listener { balancer, targets, port } => {
                self.listener(balancer, id(targets)?, *port).await
            }
            Spec::Target { targets, machine } => self.target(targets, machine).await,
            Spec::Role { name, trust, policy } => self.role(name, trust, policy).await,
            Spec::Profile { name, role } => self.profile(name, id(role)?).await,
            Spec::Machine(launch) => self.machine(launch).await,
        }
    }

    pub fn existing(self) -> Option<Found> {
        self.known.get(&self.wanted.key).cloned()
    }

    /// It, as a part of another.
    pub fn part_of(self, whole: &Key, detail: Value) -> Result<Found> {
        Ok(self.known.need(whole)?.part(self.wanted.key.clone(), detail))
    }

    pub async fn vpc_id(self, vpc: &Link) -> Result<String> {
        match vpc {
            Link::Own(key) => Ok(self.known.id(key)?.into()),
            Link::Borrowed(subnet) => Ok(self.aws.borrowed_subnet(subnet).await?.vpc),
        }
    }

    /// Its id and its zone.
    pub async fn subnet(self, choice: &SubnetChoice) -> Result<(String, String)> {
        let own = |it: &Found| (it.id.clone(), it.text("availabilityZone").into());
        match choice {
            Link::Own(key) => self.known.need(key).map(own),
            Link::Borrowed(ids) => self.aws.choose(ids).await.map(|it| (it.id, it.zone)),
        }
    }

    pub fn group_ids(self, groups: &'a [Link]) -> Result<Vec<&'a str>> {
        let id = |link: &'a Link| match link {
            Link::Own(key) => self.known.id(key),
            Link::Borrowed(id) => Ok(id.as_str()),
        };
        groups.iter().map(id).collect()
    }

    /// What it names may be only moments old.
    pub fn ec2(self, action: &str) -> Request<'a> {
        self.aws.ec2(action).awaiting(NOT_FOUND)
    }

    /// Creates it and seals it, unless it exists.
    async fn create(self, request: Request<'_>) -> Result<Found> {
        if let Some(found) = self.existing() {
            return Ok(found);
        }
        let mut found = self.create_once(request).await?;
        // An anchor may be that of another run, which has just won the race for its name.
        if found.tags.get(tags::ID) == self.wanted.tags.get(tags::ID) {
            self.aws.seal_one(&found.id, true).await?;
            found.tags.insert(tags::SEAL.into(), found.id.clone());
        }
        Ok(found)
    }

    /// After a lost reply or a name that is taken, it looks for one of ours before it tries again.
    async fn create_once(self, request: Request<'_>) -> Result<Found> {
        let (listing, mut first_tags) =
            (Listing::of(self.wanted.key.kind), self.wanted.tags.clone());
        first_tags.insert(tags::SEAL.into(), PENDING.into());
        let request = request.tagging(&[(listing.resource_type, &first_tags)]);
        let mut tries = 1;
        loop {
            let error = match request.clone().send().await {
                Ok(answer) => {
                    let item = answer.get(listing.id.trim_end_matches("Id")).unwrap_or(&answer);
                    return Ok(Found::made(self.wanted, item.text(listing.id), item.clone()));
                }
                Err(error) if error.is_uncertain() || error.is(TAKEN) => error,
                Err(error) => return Err(error.into()),
            };
            let limit = Duration::from_secs(if error.is_uncertain() { 1 } else { 30 });
            let mut backoff = Backoff::within(limit);
            while backoff.pause().await {
                if let Some(found) = self.look_again(listing).await? {
                    return Ok(found);
                }
            }
            if tries == TRIES || !error.is_uncertain() {
                return Err(error.into());
            }
            tries += 1;
        }
    }

    /// One with its key that is of the same cluster, and in the same VPC of ours.
    async fn look_again(self, listing: &Listing) -> Result<Option<Found>> {
        let Wanted { key, tags, .. } = self.wanted;
        if key.kind == &ANCHOR {
            return Ok(self.aws.anchor().await?.filter(|found| found.key == *key));
        }
        let listed = self.aws.find(listing, self.aws.by_name(listing.describe)).await?;
        Ok(listed.into_iter().rfind(|found| {
            let vpc = self.known.get(&VPC.key(MAIN)).filter(|_| !vpc_of(found).is_empty());
            found.key == *key
                && is_sealed(found)
                && found.tags.get(tags::ID) == tags.get(tags::ID)
                && vpc.is_none_or(|vpc| vpc.id == vpc_of(found))
        }))
    }

    async fn vpc(self, range: String) -> Result<Found> {
        let mut vpc =
            self.create(self.ec2("CreateVpc").with("CidrBlock", range).only_once()).await?;
        let cluster = vpc.tag(tags::ID).unwrap_or_default().into();
        self.aws.vpcs.lock().await.insert(cluster, vpc.id.clone());
        let request = self.ec2("ModifyVpcAttribute").with("VpcId", &vpc.id);
        request.with("EnableDnsHostnames.Value", true).run().await?;
        vpc.detail["namesHosts"] = "true".into();
        Ok(vpc)
    }

    async fn gateway(self, vpc: &str) -> Result<Found> {
        let mut found = self.create(self.ec2("CreateInternetGateway").only_once()).await?;
        let attach = self.ec2("AttachInternetGateway").with("InternetGatewayId", &found.id);
        attach.with("VpcId", vpc).tolerating(ASSOCIATED).run().await?;
        found.detail["attachmentSet"] = json!([{"vpcId": vpc}]);
        Ok(found)
    }

    async fn route(self, table: &Key, via: &Key) -> Result<Found> {
        let action = if self.existing().is_some() { "ReplaceRoute" } else { "CreateRoute" };
        let field = if via.kind == &NAT { "NatGatewayId" } else { "GatewayId" };
        let request = self.ec2(action).with("RouteTableId", self.known.id(table)?);
        let request = request.with(field, self.known.id(via)?).tolerating(&["RouteAlreadyExists"]);
        request.with("DestinationCidrBlock", EVERYWHERE).run().await?;
        let detail = json!({"table": self.known.need(table)?.detail, "via": via.to_string()});
        self.part_of(table, detail)
    }

    async fn routing(self, table: &Key, subnet: &str) -> Result<Found> {
        if let Some(old) = self.existing() {
            self.aws.disassociate(old.text("id")).await?;
        }
        let request = self.ec2("AssociateRouteTable").with("RouteTableId", self.known.id(table)?);
        let id =
            &request.with("SubnetId", subnet).tolerating(ASSOCIATED).send().await?["associationId"];
        self.part_of(table, json!({"id": id, "subnet": subnet, "table": table.name}))
    }

    async fn nat(self, subnet: &str, address: &str) -> Result<Found> {
        let request =
            self.ec2("CreateNatGateway").with("SubnetId", subnet).with("ClientToken", token());
        let found = self.create(request.with("AllocationId", address)).await?;
        let is_settled = |nat: &Value| nat.text("state") == "available" || is_ending(nat);
        let detail = self.aws.await_nat(&found.id, is_settled).await?;
        if is_ending(&detail) {
            return Err(Error::failed(format!("it failed: {}", detail.text("failureMessage"))));
        }
        Ok(Found { detail, ..found })
    }

    async fn rule(self, group: &Key, traffic: Traffic, from: &Source) -> Result<Found> {
        let purpose = format!("{RULE_MARK}{}", self.wanted.about);
        let from = match from {
            Source::Group(peer) => json!({"groupId": self.known.id(peer)?}),
            Source::Range(range) => json!({"cidrIp": range}),
        };
        let rule = json!({"group": self.known.id(group)?, "traffic": traffic, "from": from});
        let request = permission(self.ec2("AuthorizeSecurityGroupIngress"), &rule, Some(purpose));
        request.tolerating(&["InvalidPermission.Duplicate"]).run().await?;
        self.part_of(group, rule)
    }

    async fn binding(self, address: &Key, machine: &str) -> Result<Found> {
        let request = self.ec2("AssociateAddress").with("AllocationId", self.known.id(address)?);
        let request = request.with("InstanceId", machine).with("AllowReassociation", true);
        request.awaiting(&["IncorrectInstanceState", "InvalidInstanceID"]).run().await?;
        self.part_of(address, json!({"machine": machine}))
    }
}

/// A rule has its `group`, its `traffic`, and a `from` with a `groupId` or a `cidrIp`.
pub fn permission<'a>(request: Request<'a>, rule: &Value, purpose: Option<String>) -> Request<'a> {
    let traffic = serde_json::from_value(rule["traffic"].clone()).expect("as we wrote it");
    let ((protocol, ports), from) = (protocol_and_ports(traffic), &rule["from"]);
    let (list, field, value) = match from.text("groupId") {
        "" => ("IpRanges", "CidrIp", from.text("cidrIp")),
        group => ("Groups", "GroupId", group),
    };
    request
        .with("GroupId", rule.text("group"))
        .with("IpPermissions.1.IpProtocol", protocol)
        .maybe("IpPermissions.1.FromPort", ports.map(|it| it.0))
        .maybe("IpPermissions.1.ToPort", ports.map(|it| it.1))
        .with(format!("IpPermissions.1.{list}.1.{field}"), value)
        .maybe(&format!("IpPermissions.1.{list}.1.Description"), purpose)
}

fn token() -> String {
    format!("{:032x}", fastrand::u128(..))
}
