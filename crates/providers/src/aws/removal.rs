//! Removes resources, but none that something foreign depends on.

use std::time::Duration;

use hullwright_model::{Error, Result};
use serde_json::Value;

use super::model::*;
use super::{
    Aws, CLASSIC_ELB, Listing, NOT_FOUND, Request, is_ending, machines, permission, tags_of, vpc_of,
};
use crate::cloud::{Backoff, Found, Json, tags};

/// A balancer's or a NAT gateway's interfaces outlast it by a minute or two.
const LINGERING: Duration = Duration::from_secs(180);
const IN_USE: &[&str] = &["DependencyViolation", "InUse"];

impl Aws {
    pub(super) async fn delete(&self, found: &Found) -> Result<()> {
        let (is, id, detail) = (|kind| found.is_a(kind), &found.id, &found.detail);
        let elb = |action| self.elb(action).awaiting(&["ResourceInUse"]);
        let request = match () {
            // They go with the machine, and with the balancer.
            () if is(&BINDING) || is(&LISTENER) => return Ok(()),
            () if is(&MACHINE) => return self.terminate(id).await,
            () if is(&PROFILE) => return self.remove_profile(found).await,
            () if is(&ROUTING) => return self.disassociate(found.text("id")).await,
            () if is(&BALANCER) => elb("DeleteLoadBalancer").with("LoadBalancerArn", id),
            () if is(&TARGET_GROUP) => elb("DeleteTargetGroup").with("TargetGroupArn", id),
            () if is(&TARGET) => elb("DeregisterTargets")
                .with("TargetGroupArn", found.text("targets"))
                .with("Targets.member.1.Id", found.text("machine"))
                .tolerating(&["InvalidTarget"]),
            () if is(&CLASSIC_BALANCER) => {
                let request = Request::new(&self.client, &CLASSIC_ELB, "DeleteLoadBalancer");
                request.with("LoadBalancerName", id).awaiting(&["ResourceInUse"])
            }
            () if is(&ROUTE) => {
                let request = self.ec2("DeleteRoute").with("DestinationCidrBlock", EVERYWHERE);
                request.with("RouteTableId", found.text("table/routeTableId"))
            }
            () if is(&RULE) => permission(self.ec2("RevokeSecurityGroupIngress"), detail, None),
            () => return self.delete_listed(found).await,
        };
        request.tolerating(NOT_FOUND).run().await
    }

    async fn delete_listed(&self, found: &Found) -> Result<()> {
        let (listing, id) = (Listing::of(found.key.kind), &found.id);
        let ask = |action| self.ec2(action).awaiting(IN_USE).tolerating(NOT_FOUND);
        for association in found.items("associationSet") {
            self.disassociate(association.text("routeTableAssociationId")).await?;
        }
        if found.is_a(&GATEWAY) && !vpc_of(found).is_empty() {
            let detach = ask("DetachInternetGateway").with("InternetGatewayId", id);
            detach.with("VpcId", vpc_of(found)).tolerating(&["NotAttached"]).run().await?;
        }
        let by_id = (listing.id[..1].to_uppercase() + &listing.id[1..], id);
        let by_name = ("KeyName".into(), &found.key.name);
        let (parameter, value) = if found.is_a(&ANCHOR) { by_name } else { by_id };
        let request = ask(listing.delete).with(parameter, value);
        // Its answer while the NAT gateway that held the address is still going.
        request.awaiting(if found.is_a(&ADDRESS) { &["AuthFailure"] } else { &[] }).run().await?;
        if found.is_a(&NAT) {
            self.await_nat(id, |it| matches!(it.text("state"), "" | "deleted" | "failed")).await?;
        }
        Ok(())
    }

    pub(super) async fn disassociate(&self, association: &str) -> Result<()> {
        let request = self.ec2("DisassociateRouteTable").with("AssociationId", association);
        request.tolerating(NOT_FOUND).run().await
    }

    /// `is_done` is given null while AWS does not list it.
    pub(super) async fn await_nat(&self, id: &str, is_done: fn(&Value) -> bool) -> Result<Value> {
        let mut backoff = Backoff::within(Duration::from_secs(600));
        loop {
            let request = self.ec2("DescribeNatGateways").filter("nat-gateway-id", [id]);
            let nat = request.all("natGatewaySet").await?.pop().unwrap_or_default();
            if is_done(&nat) {
                return Ok(nat);
            }
            let late = format!("after 10 minutes {id} is still {}", nat.text("state"));
            backoff.pause_or(Error::failed(late)).await?;
        }
    }

    /// Something that is not the cluster's, and that would stop working without this.
    pub(super) async fn foreign_dependent(&self, found: &Found) -> Result<Option<String>> {
        let is = |kind| found.is_a(kind);
        let subnets = |list| found.texts(list, "subnetId").collect();
        let (filter, mut ids) = match () {
            () if is(&GROUP) => ("group-id", vec![found.id.as_str()]),
            () if is(&SUBNET) => ("subnet-id", vec![found.id.as_str()]),
            () if is(&ROUTING) => ("subnet-id", vec![found.text("subnet")]),
            () if is(&ROUTE) => ("subnet-id", subnets("table/associationSet")),
            () if is(&TABLE) => ("subnet-id", subnets("associationSet")),
            () if is(&GATEWAY) || is(&VPC) => ("vpc-id", vec![vpc_of(found)]),
            () => return Ok(None),
        };
        ids.retain(|id| !id.is_empty());
        if ids.is_empty() {
            return Ok(None);
        }
        let cluster = found.tags.keys().find_map(|it| it.strip_prefix("kubernetes.io/cluster/"));
        let cluster = found.tag(tags::ID).or(cluster);
        let interfaces = self.ec2("DescribeNetworkInterfaces").filter(filter, &ids);
        let user = self.foreign_user(interfaces, cluster).await?;
        if user.is_some() || !is(&VPC) {
            return Ok(user);
        }
        let copies = self.copies.lock().await.clone();
        for Listing { describe, set, id, resource_type, .. } in [&SUBNET, &GROUP].map(Listing::of) {
            let items = self.ec2(describe).filter("vpc-id", &ids).all(set).await?;
            let is_own = |it: &Value| is_of(it, cluster) && !copies.contains(it.text(id));
            let is_other = |it: &&Value| !is_own(it) && it.text("groupName") != "default";
            if let Some(other) = items.iter().find(is_other) {
                return Ok(Some(format!("the {resource_type} {}", other.text(id))));
            }
        }
        Ok(None)
    }

    /// Of the network interfaces that `list` finds, one that is not of the cluster with this id.
    async fn foreign_user(&self, list: Request<'_>, id: Option<&str>) -> Result<Option<String>> {
        const HOLDER: &str = "attachment/instanceId";
        let mut backoff = Backoff::within(LINGERING);
        loop {
            let mut foreign = list.clone().all("networkInterfaceSet").await?;
            // One that a machine holds is whoever's the machine is, whatever its tags say.
            foreign.retain(|it| it.filled(HOLDER).is_some() || !is_of(it, id));
            let holders: Vec<_> = foreign.iter().filter_map(|it| it.filled(HOLDER)).collect();
            for holders in holders.chunks(100) {
                let request = self.ec2("DescribeInstances").filter("instance-id", holders);
                let instances = machines::instances(request).await?;
                let is_ours = |it| is_of(it, id) && machines::is_our_launch(it);
                if let Some(other) = instances.iter().find(|it| !is_ending(it) && !is_ours(*it)) {
                    return Ok(Some(format!("the machine {}", other.text("instanceId"))));
                }
            }
            foreign.retain(|it| it.text(HOLDER).is_empty());
            let Some(first) = foreign.first() else { return Ok(None) };
            let mut purposes = foreign.iter().map(|it| it.text("description"));
            let linger =
                purposes.all(|it| it.starts_with("ELB ") || it.starts_with("Interface for NAT"));
            if !linger || !backoff.pause().await {
                let name = [first.text("networkInterfaceId"), first.text("description")].join(" ");
                return Ok(Some(format!("the interface {}", name.trim_end())));
            }
        }
    }
}

fn is_of(item: &Value, cluster: Option<&str>) -> bool {
    tags_of(item).get(tags::ID).map(String::as_str) == cluster
}
