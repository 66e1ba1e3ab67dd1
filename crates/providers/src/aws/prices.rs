//! List prices, from AWS's Price List.

use hullwright_model::cloud::{Flat, Meter};
use hullwright_model::{Error, Result};
use serde_json::{Value, json};

use super::query::PRICING;
use super::{Aws, Request, partition};
use crate::cloud::{HOURS_A_MONTH, Json};

/// How the list knows one thing.
struct Product<'a> {
    service: &'static str,
    attributes: Vec<(&'static str, &'a str)>,
    /// Its `usagetype`, without the region's prefix.
    usage: String,
    units_a_month: f64,
}

/// The list has no spot prices, so a spot machine counts at the most that it can cost.
fn product(meter: &Meter) -> Product<'_> {
    let hourly = |service, attributes, usage: &str| Product {
        service,
        attributes,
        usage: usage.into(),
        units_a_month: HOURS_A_MONTH,
    };
    match meter {
        Meter::Machine { machine_type, .. } => {
            let attributes = vec![
                ("instanceType", machine_type.as_str()),
                ("operatingSystem", "Linux"),
                ("tenancy", "Shared"),
                ("preInstalledSw", "NA"),
                ("capacitystatus", "Used"),
            ];
            hourly("AmazonEC2", attributes, &format!("BoxUsage:{machine_type}"))
        }
        Meter::Disk { disk_type, gib } => Product {
            service: "AmazonEC2",
            attributes: vec![("productFamily", "Storage"), ("volumeApiName", disk_type)],
            usage: format!("EBS:VolumeUsage.{disk_type}"),
            units_a_month: f64::from(*gib),
        },
        Meter::Flat(Flat::Address) => hourly("AmazonVPC", Vec::new(), "PublicIPv4:InUseAddress"),
        Meter::Flat(Flat::NatGateway) => {
            hourly("AmazonEC2", vec![("productFamily", "NAT Gateway")], "NatGateway-Hours")
        }
        Meter::Flat(Flat::Balancer) => {
            let family = ("productFamily", "Load Balancer-Network");
            hourly("AWSELB", vec![family, ("locationType", "AWS Region")], "LoadBalancerUsage")
        }
    }
}

impl Aws {
    pub(super) async fn list_price(&self, meter: &Meter) -> Result<Option<f64>> {
        let (region, wanted) = (self.client.region.as_str(), product(meter));
        if partition(region) != "aws" {
            return Err(Error::failed(format!(
                "the credentials of {region} open no price list in dollars"
            )));
        }
        let filters = wanted.attributes.iter().copied().chain([("regionCode", region)]);
        let filters = filters
            .map(|(field, value)| json!({"Type": "TERM_MATCH", "Field": field, "Value": value}));
        let request = Request::new(&self.client, &PRICING, "GetProducts");
        let request = request.with("ServiceCode", wanted.service);
        let listed = match request.with_json("Filters", filters.collect()).all("PriceList").await {
            Err(error) if error.is_denied() => {
                return Err(Error::failed("your credentials lack the right pricing:GetProducts"));
            }
            listed => listed?,
        };
        // Each is a document of its own, in a string.
        let mut offers = listed.iter().filter_map(|it| it.parsed::<Value>("")).filter(|it| {
            let usage = it.text("product/attributes/usagetype");
            usage == wanted.usage || usage.split_once('-').is_some_and(|(_, it)| it == wanted.usage)
        });
        Ok(offers.find_map(|it| on_demand(&it)).map(|price| price * wanted.units_a_month))
    }
}

/// The dollars for a unit, in the first tier.
fn on_demand(offer: &Value) -> Option<f64> {
    let terms = offer.at("terms/OnDemand").as_object()?.values();
    let mut tiers =
        terms.filter_map(|it| it["priceDimensions"].as_object()).flat_map(|it| it.values());
    tiers.find(|it| matches!(it.text("beginRange"), "" | "0"))?.parsed("pricePerUnit/USD")
}
