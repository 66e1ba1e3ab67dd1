//! List prices, from Azure's Retail Prices, which needs no login.

use hullwright_model::cloud::{Flat, Meter};
use hullwright_model::{Context, Error, Result};
use reqwest::Url;
use serde_json::Value;

use super::Azure;
use crate::cloud::{HOURS_A_MONTH, Json};

/// The GiB and the number of each tier, from the least that holds an image. A disk is charged as
/// the first that it fits in.
const TIERS: [(u32, u32); 8] =
    [(32, 4), (64, 6), (128, 10), (256, 15), (512, 20), (1024, 30), (2048, 40), (4096, 50)];
/// Where the list has what costs the same everywhere.
const EVERYWHERE: &str = "Global";

/// The fields by which the list knows it.
fn fields(meter: &Meter, location: &str) -> Option<[(&'static str, String); 3]> {
    let named = |region: &str, product: &str, meter: &str| {
        [
            ("armRegionName", region.into()),
            ("productName", product.into()),
            ("meterName", meter.into()),
        ]
    };
    Some(match meter {
        Meter::Machine { machine_type, .. } => [
            ("armRegionName", location.into()),
            ("serviceName", "Virtual Machines".into()),
            ("armSkuName", machine_type.clone()),
        ],
        Meter::Disk { disk_type, gib } => {
            let (class, redundancy) = disk_type.split_once('_')?;
            let (letter, product) = match class {
                "Premium" => ('P', "Premium SSD Managed Disks"),
                "StandardSSD" => ('E', "Standard SSD Managed Disks"),
                _ => ('S', "Standard HDD Managed Disks"),
            };
            let (_, tier) = TIERS.iter().find(|(most, _)| gib <= most)?;
            named(location, product, &format!("{letter}{tier} {redundancy} Disk"))
        }
        Meter::Flat(Flat::Address) => {
            named(location, "IP Addresses", "Standard IPv4 Static Public IP")
        }
        Meter::Flat(Flat::NatGateway) => named(EVERYWHERE, "NAT Gateway", "Standard Gateway"),
        Meter::Flat(Flat::Balancer) => {
            named(EVERYWHERE, "Load Balancer", "Standard Included LB Rules and Outbound Rules")
        }
    })
}

/// A size is also listed with Windows, for Cloud Services and at low priority.
fn is_meant(meter: &Meter, item: &Value) -> bool {
    let Meter::Machine { is_spot, .. } = meter else { return true };
    let (product, sku) = (item.text("productName"), item.text("skuName"));
    product.starts_with("Virtual Machines")
        && !product.contains("Windows")
        && !sku.contains("Low Priority")
        && sku.contains("Spot") == *is_spot
}

impl Azure {
    pub(super) async fn list_price(&self, meter: &Meter) -> Result<Option<f64>> {
        let Some(fields) = fields(meter, &self.location) else { return Ok(None) };
        let terms =
            fields.map(|(field, value)| format!("{field} eq '{}'", value.replace('\'', "''")));
        let filter = format!("{} and priceType eq 'Consumption'", terms.join(" and "));
        let mut url = Url::parse(&self.price_list).context(&self.price_list)?;
        url.set_path("/api/retail/prices");
        url.query_pairs_mut().append_pair("$filter", &filter);
        // So narrow a filter leaves far less than a page's thousand.
        let text = self.arm.download(url.as_str()).await?.unwrap_or_default();
        let page = serde_json::from_str::<Value>(&text).ok().filter(|it| it["Items"].is_array());
        let page =
            page.ok_or_else(|| Error::failed(format!("{} has no price list", self.price_list)))?;
        Ok(page.items("Items").iter().filter(|it| is_meant(meter, it)).find_map(|item| {
            let units = match item.text("unitOfMeasure") {
                "1 Hour" | "1/Hour" => HOURS_A_MONTH,
                "1/Month" => 1.0,
                _ => return None,
            };
            Some(item["retailPrice"].as_f64()? * units)
        }))
    }
}
