//! What a cloud charges for, and about how much.

use std::collections::BTreeMap;

use serde::Serialize;

/// Like things that the cloud charges for by the hour.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Bill {
    pub what: String,
    pub count: usize,
    /// None if the charge goes by use, which no plan can know.
    #[serde(skip)]
    pub meter: Option<Meter>,
}

/// What a price list is asked for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meter {
    Machine { machine_type: String, is_spot: bool },
    Disk { disk_type: String, gib: u32 },
    Flat(Flat),
}

/// What comes in one size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flat {
    Address,
    Balancer,
    NatGateway,
}

impl Bill {
    pub fn count(items: impl IntoIterator<Item = (String, Option<Meter>)>) -> Vec<Self> {
        let mut counts = BTreeMap::new();
        items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
        counts.into_iter().map(|((what, meter), count)| Self { what, count, meter }).collect()
    }

    pub fn listed(bills: &[Self]) -> String {
        let items: Vec<_> = bills.iter().map(|it| format!("{} × {}", it.count, it.what)).collect();
        items.join(", ")
    }
}

/// A month of running, at list prices.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Estimate {
    pub currency: &'static str,
    /// Of the items that have a price.
    pub monthly: f64,
    pub items: Vec<Priced>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Priced {
    #[serde(flatten)]
    pub bill: Bill,
    /// Of all its `count`.
    pub monthly: Option<f64>,
}

impl Estimate {
    /// From the dollars that one of each costs in a month. None if nothing has a price.
    pub fn of(prices: impl IntoIterator<Item = (Bill, Option<f64>)>) -> Option<Self> {
        let to_cents = |dollars: f64| (dollars * 100.0).round() / 100.0;
        let priced = |(bill, each): (Bill, Option<f64>)| Priced {
            monthly: each.map(|each| to_cents(each * bill.count as f64)),
            bill,
        };
        let items: Vec<_> = prices.into_iter().map(priced).collect();
        let sum = items.iter().filter_map(|it| it.monthly).reduce(|sum, next| sum + next)?;
        Some(Self { currency: "USD", monthly: to_cents(sum), items })
    }
}
