//! The API's load balancer, and those that the cluster's own controller makes.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::try_join_all;
use hullwright_model::cloud::Blueprint;
use hullwright_model::{Error, Result};
use serde_json::{Value, json};

use super::model::*;
use super::ownership::is_named_as_ours;
use super::{ApiError, Aws, CLASSIC_ELB, ELB, Ensure, NOT_FOUND, Request, tags_of};
use crate::cloud::{Backoff, Found, Json, Key, Kind, tags};

/// With the client's address kept, a machine that the balancer leads back to itself hangs.
pub const KEEPS_CLIENT: &str = "preserve_client_ip.enabled";
/// Without this, a zone's address fails with its control plane until DNS drops it.
pub const CROSSES_ZONES: &str = "load_balancing.cross_zone.enabled";
const TARGET_ATTRIBUTES: [(&str, &str); 2] = [(KEEPS_CLIENT, "false"), (CROSSES_ZONES, "true")];
const TAGS_AT_ONCE: usize = 20;

pub fn lacks_zone(balancer: &Balancer, found: &Found) -> bool {
    let lacks =
        |zone: &str| !found.texts("AvailabilityZones", "ZoneName").any(|it| zone.ends_with(it));
    balancer.subnets.iter().any(|choice| match choice {
        Link::Own(subnet) => lacks(&subnet.name),
        Link::Borrowed(among) => among.zone.as_deref().is_some_and(lacks),
    })
}

impl Aws {
    /// A range is fixed once its network exists, and a balancer does start in a smaller subnet.
    pub(super) async fn check_range(&self, blueprint: &Blueprint) -> Result<()> {
        let cluster = &blueprint.cluster;
        let is_narrow = cluster.network.machine_cidr.is_some_and(|range| range.prefix_len() > 23);
        let matters = cluster.cloud_integration && !cluster.provider.borrows_network();
        if !(is_narrow && matters && self.lacks_network().await?) {
            return Ok(());
        }
        let problem = "this machineCidr gives /28 subnets, and a Service's load balancer needs a /27 to grow in";
        Err(Error::usage(problem).hint("set network.machineCidr to a /23 or larger"))
    }

    /// Those whose names have this start, by which they are keyed. No list can be filtered by tag.
    async fn with_tags(&self, kind: &'static Kind, start: &str) -> Result<Vec<Found>, ApiError> {
        let mut backoff = Backoff::within(Duration::from_secs(60));
        loop {
            match self.list_and_tags(kind, start).await {
                // Anyone's balancer may go between the list and the question about its tags.
                Err(error) if error.is(NOT_FOUND) && backoff.pause().await => {}
                outcome => return outcome,
            }
        }
    }

    async fn list_and_tags(
        &self,
        kind: &'static Kind,
        start: &str,
    ) -> Result<Vec<Found>, ApiError> {
        let noun = if kind == &TARGET_GROUP { "TargetGroup" } else { "LoadBalancer" };
        let name = format!("{noun}Name");
        let (service, set, id, tagged) = match kind == &CLASSIC_BALANCER {
            true => (&CLASSIC_ELB, format!("{noun}Descriptions"), name.clone(), name.as_str()),
            false => (&ELB, format!("{noun}s"), format!("{noun}Arn"), "ResourceArn"),
        };
        let ask = |action: &str| Request::new(&self.client, service, action);
        let (mut items, mut all) = (ask(&format!("Describe{noun}s")).all(&set).await?, Vec::new());
        items.retain(|item| item.text(&name).starts_with(start));
        for items in items.chunks(TAGS_AT_ONCE) {
            let ids = items.iter().map(|item| item.text(&id));
            let reply = ask("DescribeTags").list(&format!("{tagged}s"), ids).send().await?;
            all.extend(items.iter().filter_map(|item| {
                let tags = tags_of(reply.item("TagDescriptions", tagged, item.text(&id))?);
                Some(Found::new(kind.key(item.text(&name)), item.text(&id), tags, item.clone()))
            }));
        }
        Ok(all)
    }

    /// Every balancer and target group of the region.
    pub(super) async fn all_balancers(&self) -> Result<Vec<Found>, ApiError> {
        let lists = [&BALANCER, &TARGET_GROUP, &CLASSIC_BALANCER].map(|it| self.with_tags(it, ""));
        Ok(try_join_all(lists).await?.concat())
    }

    /// `others` are the cluster's resources in EC2.
    pub(super) async fn list_balancers(&self, others: &[Found]) -> Result<Vec<Found>> {
        let (start, mut all) = (prefix(&self.name), Vec::new());
        let balancers = self.with_tags(&BALANCER, &start).await?;
        for mut found in [balancers, self.with_tags(&TARGET_GROUP, &start).await?].concat() {
            found.is_copy = !is_named_as_ours(&found, &found.key.name);
            let Some(name) = found.tags.get(tags::RESOURCE) else { continue };
            if found.is_copy {
                all.push(found);
                continue;
            }
            found.key.name = name.clone();
            let arn = if found.is_a(&BALANCER) { "LoadBalancerArn" } else { "TargetGroupArn" };
            let ask = |action| self.elb(action).with(arn, &found.id).tolerating(NOT_FOUND);
            if found.is_a(&BALANCER) {
                let listeners = ask("DescribeListeners").all("Listeners").await?;
                all.extend(listeners.first().map(|_| found.part(LISTENER.key(name), Value::Null)));
            } else {
                let attributes = ask("DescribeTargetGroupAttributes").send().await?;
                let targets = ask("DescribeTargetHealth").all("TargetHealthDescriptions").await?;
                for it in targets.iter().filter(|it| it.text("TargetHealth/State") != "draining") {
                    let machine = others.iter().find(|other| other.id == it.text("Target/Id"));
                    all.extend(machine.map(|machine| target(&found, machine)));
                }
                for (name, _) in TARGET_ATTRIBUTES {
                    let now = attributes.item("Attributes", "Key", name);
                    found.detail[name] = now.map(|it| it.text("Value")).into();
                }
            }
            all.push(found);
        }
        Ok(all)
    }
}

/// Each of these calls, made twice, gives the first one's resource.
impl Ensure<'_> {
    pub async fn balancer(self, spec: &Balancer) -> Result<Found> {
        // A balancer takes one subnet in a zone, and keeps those that it has.
        let mut subnets = BTreeMap::new();
        for choice in &spec.subnets {
            let (id, zone) = self.subnet(choice).await?;
            subnets.insert(zone, id);
        }
        let ask =
            |action| self.aws.elb(action).awaiting(&["SubnetNotFound", "InvalidSecurityGroup"]);
        if let Some(mut found) = self.existing() {
            let held = found.items("AvailabilityZones").iter();
            subnets.extend(held.map(|it| (it.text("ZoneName").into(), it.text("SubnetId").into())));
            let request = ask("SetSubnets").with("LoadBalancerArn", &found.id);
            let reply = request.list("Subnets", subnets.values()).send().await?;
            found.detail["AvailabilityZones"] = reply["AvailabilityZones"].clone();
            return Ok(found);
        }
        let request = ask("CreateLoadBalancer")
            .with("Name", &spec.name)
            .with("Type", "network")
            .with("Scheme", if spec.is_public { "internet-facing" } else { "internal" })
            .list("Subnets", subnets.values())
            .list("SecurityGroups", self.group_ids(&spec.groups)?);
        let made = &request.tags(&self.wanted.tags).send().await?["LoadBalancers"][0];
        Ok(Found::made(self.wanted, made.text("LoadBalancerArn"), made.clone()))
    }

    pub async fn target_group(self, name: &str, port: u16, vpc: &Link) -> Result<Found> {
        let mut found = if let Some(found) = self.existing() {
            found
        } else {
            let request = self.aws.elb("CreateTargetGroup").with("Name", name);
            let request = request
                .with("Protocol", "TCP")
                .with("Port", port)
                .with("VpcId", self.vpc_id(vpc).await?)
                .with("HealthCheckIntervalSeconds", 10)
                .with("HealthyThresholdCount", 2)
                .with("UnhealthyThresholdCount", 2);
            let made = &request.tags(&self.wanted.tags).send().await?["TargetGroups"][0];
            Found::made(self.wanted, made.text("TargetGroupArn"), made.clone())
        };
        let request = self.aws.elb("ModifyTargetGroupAttributes").with("TargetGroupArn", &found.id);
        request.pairs("Attributes.member", &tags::of(TARGET_ATTRIBUTES)).run().await?;
        TARGET_ATTRIBUTES.into_iter().for_each(|(name, value)| found.detail[name] = value.into());
        Ok(found)
    }

    pub async fn listener(self, balancer: &Key, targets: &str, port: u16) -> Result<Found> {
        let request = self.aws.elb("CreateListener").with("Protocol", "TCP").with("Port", port);
        let request = request
            .with("LoadBalancerArn", self.known.id(balancer)?)
            .with("DefaultActions.member.1.Type", "forward")
            .with("DefaultActions.member.1.TargetGroupArn", targets);
        request.awaiting(NOT_FOUND).tolerating(&["DuplicateListener"]).run().await?;
        self.part_of(balancer, Value::Null)
    }

    pub async fn target(self, targets: &Key, machine: &Key) -> Result<Found> {
        let (targets, machine) = (self.known.need(targets)?, self.known.need(machine)?);
        let request = self.aws.elb("RegisterTargets").with("TargetGroupArn", &targets.id);
        request.with("Targets.member.1.Id", &machine.id).awaiting(&["InvalidTarget"]).run().await?;
        Ok(target(targets, machine))
    }
}

fn target(targets: &Found, machine: &Found) -> Found {
    let key = target_key(&targets.key.name, &machine.key.name);
    machine.part(key, json!({"targets": targets.id, "machine": machine.id}))
}
