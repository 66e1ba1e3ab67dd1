//! The model's resources as HCL, for the provider hashicorp/aws.

use std::collections::BTreeMap;

use hullwright_model::cloud::{Blueprint, Placement, Tags, Traffic};

use super::identity::POLICY_NAME;
use super::model::*;
use super::{Aws, catalogue, machines};
use crate::cloud::hcl::{Block, Expr, call, jsonencode, list, reference};
use crate::cloud::terraform::{self, Export};
use crate::cloud::{Category, Key, Wanted};

fn of(key: &Key, attribute: &str) -> Expr {
    reference(key.kind.terraform, &key.name, attribute)
}

fn id(key: &Key) -> Expr {
    of(key, "id")
}

fn after<'a>(keys: impl IntoIterator<Item = &'a Key>) -> Option<Expr> {
    let earlier: Vec<_> = keys.into_iter().map(|key| of(key, "")).collect();
    (!earlier.is_empty()).then(|| list(earlier))
}

fn filter(name: &str, values: impl Into<Expr>) -> Block {
    Block::new("filter").set("name", name).set("values", values)
}

fn groups(links: &[Link]) -> Expr {
    list(links.iter().map(|link| match link {
        Link::Own(key) => id(key),
        Link::Borrowed(id) => id.into(),
    }))
}

impl Export for Aws {
    fn blocks(blueprint: &Blueprint, all: &[Wanted<Spec>], machines: &[Placement]) -> Vec<Block> {
        let (aws, name) = (settings(blueprint), &blueprint.cluster.name);
        let mut writer = Writer { region: &aws.region, data: BTreeMap::new() };
        let mut blocks = Vec::new();
        for wanted in all.iter().filter(|it| !it.key.is(Category::Anchor)) {
            let tags = (!wanted.key.is(Category::Part)).then_some(&wanted.tags);
            blocks.push(writer.resource(wanted).maybe("tags", tags));
            blocks.extend(companion(wanted));
        }
        blocks.extend(terraform::outputs(machines, |it| {
            let (machine, node) = (MACHINE.key(&it.node.name), &it.node.name);
            let outside = match (it.shape.public_address, it.is_control_plane()) {
                (true, true) => of(&BINDING.key(node), "public_ip"),
                (true, false) => of(&machine, "public_ip"),
                (false, _) => of(&machine, "private_ip"),
            };
            [outside, of(&machine, "private_ip")]
        }));
        blocks.extend(all.iter().filter(|it| it.key.kind == &BALANCER).map(|it| {
            Block::named("output", "hullwright_api_endpoint").set("value", of(&it.key, "dns_name"))
        }));
        let endpoints = aws.endpoint.iter().map(|url| {
            Block::new("endpoints")
                .set("ec2", url)
                .set("elbv2", url)
                .set("iam", url)
                .set("sts", url)
        });
        let provider = Block::named("provider", "aws").set("region", &aws.region);
        let provider = provider.maybe("allowed_account_ids", aws.account.as_ref().map(|id| [id]));
        let heading = format!("The machines of the cluster {name}, and all that they need.");
        let first =
            [terraform::requirement("aws", "~> 6.0").commented(&heading), provider.nest(endpoints)];
        first.into_iter().chain(writer.data.into_values()).chain(blocks).collect()
    }
}

/// What Terraform keeps apart from a resource.
fn companion(Wanted { key, spec, .. }: &Wanted<Spec>) -> Option<Block> {
    Some(match spec {
        // EC2 gives a new group this rule, and Terraform takes it away.
        Spec::Group { .. } => Block::resource("aws_vpc_security_group_egress_rule", &key.name)
            .set("security_group_id", id(key))
            .set("ip_protocol", "-1")
            .set("cidr_ipv4", EVERYWHERE),
        Spec::Role { policy, .. } => Block::resource("aws_iam_role_policy", &key.name)
            .set("name", POLICY_NAME)
            .set("role", id(key))
            .set("policy", jsonencode(policy)),
        _ => return None,
    })
}

struct Writer<'a> {
    region: &'a str,
    /// What `apply` would look up, as data sources.
    data: BTreeMap<String, Block>,
}

impl Writer<'_> {
    fn look_up(
        &mut self,
        [kind, name, attribute]: [&str; 3],
        fill: impl FnOnce(Block) -> Block,
    ) -> Expr {
        self.data.insert(format!("{kind} {name}"), fill(Block::data(kind, name)));
        reference(&format!("data.{kind}"), name, attribute)
    }

    fn vpc(&mut self, vpc: &Link) -> Expr {
        match vpc {
            Link::Own(key) => id(key),
            Link::Borrowed(id) => {
                self.look_up(["aws_subnet", "borrowed", "vpc_id"], |it| it.set("id", id))
            }
        }
    }

    fn subnet(&mut self, choice: &SubnetChoice) -> Expr {
        match choice {
            Link::Own(key) => id(key),
            Link::Borrowed(Among { ids, zone, turn, .. }) => {
                let Some(zone) = zone else { return (&ids[turn % ids.len()]).into() };
                let filters = [filter("subnet-id", ids), filter("availability-zone", [zone])];
                let ids = self.look_up(["aws_subnets", zone, "ids"], |it| it.nest(filters));
                call("element", [ids, turn.into()])
            }
        }
    }

    fn resource(&mut self, Wanted { key, about, tags, spec, needs }: &Wanted<Spec>) -> Block {
        let it = Block::resource(key.kind.terraform, &key.name);
        match spec {
            Spec::Anchor => it,
            Spec::Vpc { range } => it.set("cidr_block", range).set("enable_dns_hostnames", true),
            Spec::Gateway { vpc } | Spec::Table { vpc } => it.set("vpc_id", id(vpc)),
            Spec::Subnet { vpc, range, zone } => {
                it.set("vpc_id", id(vpc)).set("cidr_block", range).set("availability_zone", zone)
            }
            Spec::Route { table, via } => it
                .set("route_table_id", id(table))
                .set("destination_cidr_block", EVERYWHERE)
                .set(if via.kind == &NAT { "nat_gateway_id" } else { "gateway_id" }, id(via)),
            Spec::Routing { table, subnet } => {
                it.set("route_table_id", id(table)).set("subnet_id", id(subnet))
            }
            Spec::Address => it.set("domain", "vpc"),
            Spec::Nat { subnet, address } => it
                .set("subnet_id", id(subnet))
                .set("allocation_id", id(address))
                .maybe("depends_on", after([&GATEWAY.key(MAIN)])),
            Spec::Group { vpc, .. } => {
                let it = it.set("name_prefix", format!("{}-", tags["Name"]));
                it.set("description", &tags["Name"]).set("vpc_id", self.vpc(vpc))
            }
            Spec::Rule { group, traffic, from } => {
                let it = it.set("description", about).set("security_group_id", id(group));
                rule(it, *traffic, from)
            }
            Spec::Balancer(balancer) => it
                .set("load_balancer_type", "network")
                .set("internal", !balancer.is_public)
                .set("subnets", list(balancer.subnets.iter().map(|it| self.subnet(it))))
                .set("security_groups", groups(&balancer.groups))
                .maybe("depends_on", after(needs.iter().filter(|it| it.kind == &GATEWAY))),
            Spec::TargetGroup { port, vpc, .. } => {
                let it = it.set("protocol", "TCP").set("port", port).set("vpc_id", self.vpc(vpc));
                let check = Block::new("health_check").set("protocol", "TCP").set("interval", 10);
                let check = check.set("healthy_threshold", 2).set("unhealthy_threshold", 2);
                let it = it.set("load_balancing_cross_zone_enabled", "true");
                it.set("preserve_client_ip", false).nest([check])
            }
            Spec::Listener { balancer, targets, port } => {
                let action = Block::new("default_action").set("type", "forward");
                let it = it.set("load_balancer_arn", of(balancer, "arn")).set("protocol", "TCP");
                it.set("port", port).nest([action.set("target_group_arn", of(targets, "arn"))])
            }
            Spec::Target { targets, machine } => {
                it.set("target_group_arn", of(targets, "arn")).set("target_id", id(machine))
            }
            Spec::Role { trust, .. } => it.set("assume_role_policy", jsonencode(trust)),
            Spec::Profile { role, .. } => it.set("role", of(role, "name")),
            Spec::Binding { address, machine } => {
                it.set("allocation_id", id(address)).set("instance_id", id(machine))
            }
            Spec::Machine(launch) => self.machine(it, launch, tags),
        }
    }

    fn machine(&mut self, it: Block, launch: &Launch, tags: &Tags) -> Block {
        let shape = &launch.placement.shape;
        let name = format!("{} {}", shape.image, catalogue::architecture(&shape.machine_type));
        let image = catalogue::search(shape, self.region).map(|(owner, pattern)| {
            self.look_up(["aws_ami", &name, "id"], |it| {
                it.set("most_recent", true).set("owners", [owner]).nest([filter("name", [pattern])])
            })
        });
        let disk = Block::new("root_block_device").set("volume_size", shape.disk_gib);
        let disk = disk.set("volume_type", &shape.disk_type).set("encrypted", true);
        // Its first boot, and its address, need the way out that no attribute refers to.
        let way_out = launch
            .subnet
            .own()
            .map(|it| [ROUTE.key(side(shape.public_address)), ROUTING.key(&it.name)]);
        let metadata = Block::new("metadata_options").set("http_endpoint", "enabled");
        let metadata = metadata.set("http_tokens", "required");
        let metadata = metadata.set("instance_metadata_tags", "disabled");
        let market = Block::new("instance_market_options").set("market_type", "spot");
        // A newer image or a kept address must not replace the machine.
        let ignored = ["ami", "associate_public_ip_address"].map(|name| reference("", name, ""));
        it.set("ami", image.unwrap_or((&shape.image).into()))
            .set("instance_type", &shape.machine_type)
            .set("subnet_id", self.subnet(&launch.subnet))
            .set("vpc_security_group_ids", groups(&launch.groups))
            .set("associate_public_ip_address", launch.gets_address)
            .maybe("key_name", launch.key_pair.as_ref())
            .maybe("iam_instance_profile", launch.profile.as_ref().map(|it| of(it, "name")))
            .maybe("source_dest_check", launch.forwards.then_some(false))
            .set("user_data", terraform::user_data(&launch.placement))
            .maybe("depends_on", after(way_out.iter().flatten()))
            .nest([disk.set("tags", machines::inner_tags(tags))])
            .nest([metadata.set("http_put_response_hop_limit", 1)])
            .nest(shape.spot.then_some(market))
            .nest([Block::new("lifecycle").set("ignore_changes", list(ignored))])
    }
}

fn rule(it: Block, traffic: Traffic, from: &Source) -> Block {
    let (protocol, ports) = protocol_and_ports(traffic);
    let it = it.set("ip_protocol", protocol).maybe("from_port", ports.map(|it| it.0));
    let it = it.maybe("to_port", ports.map(|it| it.1));
    match from {
        Source::Group(peer) => it.set("referenced_security_group_id", id(peer)),
        Source::Range(range) => it.set("cidr_ipv4", range),
    }
}
