//! What a cloud charges for by the hour. Traffic is not counted.

use std::time::Duration;

use futures::future::try_join_all;
use hullwright_model::cloud::{Bill, Estimate, Meter, Tags};
use hullwright_model::{Error, Result, Role};
use tokio::time::timeout;

use super::cache::ResourceCache;
use super::{Category, Driver, Key, Model, Wanted, tags};

/// As both clouds reckon a month.
pub const HOURS_A_MONTH: f64 = 730.0;
const PRICE_DEADLINE: Duration = Duration::from_secs(8);

pub fn planned<'a, M: Model<Spec: 'a>>(
    all: impl Iterator<Item = &'a Wanted<M::Spec>>,
) -> Vec<Bill> {
    Bill::count(all.flat_map(|it| items::<M>(&it.key, &it.tags, true)))
}

/// `once_stopped` leaves out the machines that `stop` turns off.
pub fn found<D: Driver>(driver: &D, cache: &ResourceCache, once_stopped: bool) -> Vec<Bill> {
    Bill::count(cache.owned().flat_map(|found| {
        let is_on = || driver.instance(found, &cache.resources).is_some_and(|it| it.is_on);
        let runs = found.key.is(Category::Machine) && !once_stopped && is_on();
        items::<D>(&found.key, &found.tags, runs)
    }))
}

pub async fn estimate(driver: &impl Driver, bills: &[Bill]) -> Result<Estimate> {
    let prices = try_join_all(bills.iter().map(async |bill| match &bill.meter {
        Some(meter) => driver.price(meter).await,
        None => Ok(None),
    }));
    let late = format!("the price list did not answer in {} s", PRICE_DEADLINE.as_secs());
    let prices = timeout(PRICE_DEADLINE, prices).await.unwrap_or(Err(Error::failed(late)))?;
    Estimate::of(bills.iter().cloned().zip(prices))
        .ok_or_else(|| Error::failed("the price list has none of these"))
}

fn items<M: Model>(key: &Key, tags: &Tags, is_on: bool) -> Vec<(String, Option<Meter>)> {
    let own = key.kind.bill.map(|(what, flat)| (what.to_owned(), Some(Meter::Flat(flat))));
    if !key.is(Category::Machine) {
        return Vec::from_iter(own);
    }
    let has = |name, value| tags.get(name).is_some_and(|it| it == value);
    let (kind, is_spot) = (tags.get(tags::TYPE), has(tags::SPOT, "true"));
    let machine = kind.map(|kind| {
        let what = format!("{kind}{} machine", if is_spot { " spot" } else { "" });
        (what, Some(Meter::Machine { machine_type: kind.clone(), is_spot }))
    });
    let surcharge = kind.and_then(|kind| M::surcharge(kind)).map(|what| (what.into(), None));
    let address =
        own.filter(|_| has(tags::PUBLIC, "true") && has(tags::ROLE, Role::Worker.as_str()));
    let disk = tags.get(tags::DISK).map(|disk| (format!("{disk} disk"), disk_meter(disk)));
    let running = machine.into_iter().chain(surcharge).chain(address).filter(|_| is_on);
    running.chain(disk).collect()
}

fn disk_meter(tag: &str) -> Option<Meter> {
    let (gib, disk_type) = tag.split_once(" GiB ")?;
    Some(Meter::Disk { disk_type: disk_type.into(), gib: gib.parse().ok()? })
}
