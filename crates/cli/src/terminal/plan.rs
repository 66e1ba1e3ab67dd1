//! A plan, as text and as JSON.

use hullwright_engine::PlanSummary;
use hullwright_model::cloud::{Bill, Estimate};
use hullwright_model::{Error, Place, Result};
use serde_json::{Value, json};

use crate::report::table;

pub fn text(plan: &PlanSummary) -> String {
    let Place { provider, account, region } = &plan.place;
    let id = plan.id.as_deref().unwrap_or("to be made");
    let place = match provider.as_str() {
        "local" => provider.clone(),
        _ => format!("{provider}, account {account}, region {region}"),
    };
    let heading = format!("Cluster {} (id {id}; {place})\n", plan.name);
    let changes = plan.changes.iter().map(|change| {
        let warning = if change.loses_data() { "LOSES DATA: " } else { "" };
        let target = format!("{} {}", change.target.kind, change.target.name);
        [change.action().as_str().into(), target, format!("{warning}{}", change.reason)]
    });
    let skipped =
        plan.skipped.iter().map(|(node, why)| ["skip".into(), format!("node {node}"), why.clone()]);
    let left_alone = plan.left_alone.iter().map(|node| {
        let why =
            "the file has no place for it, but the record does not list it, so it is not removed";
        ["leave".into(), format!("node {node}"), why.into()]
    });
    let nothing = if plan.changes.is_empty() { "No changes.\n" } else { "" };
    let diffs = super::diffs::text(&plan.changes);
    let bills = match plan.bills.as_slice() {
        [] => String::new(),
        bills => format!("Billed: {}.\n", Bill::listed(bills)),
    };
    let rows = table("  ", changes.chain(skipped).chain(left_alone));
    format!("{heading}{rows}{diffs}{nothing}{bills}")
}

/// What the standard profile would add, if anything.
pub fn lacking(lacks: &[&str]) -> String {
    match lacks {
        [] => String::new(),
        _ => format!(
            "This cluster lacks: {}.\n`security: {{profile: standard}}` in its file adds them in place.\n",
            lacks.join(", ")
        ),
    }
}

pub fn estimate(estimate: &Result<Estimate>) -> String {
    let Estimate { currency, monthly, items } = match estimate {
        Ok(estimate) => estimate,
        Err(error) => return format!("No estimate: {}.\n", error.message.trim_end_matches('.')),
    };
    let unpriced = items.iter().filter(|it| it.monthly.is_none()).map(|it| it.bill.what.as_str());
    let left_out = Vec::from_iter(["traffic"].into_iter().chain(unpriced)).join(", ");
    format!("Estimate: {monthly:.2} {currency} a month at list prices. Not counted: {left_out}.\n")
}

pub fn json(plan: &PlanSummary) -> Value {
    let skipped: Vec<_> =
        plan.skipped.iter().map(|(node, why)| json!({"node": node, "reason": why})).collect();
    let mut json = json!({"name": plan.name, "id": plan.id, "place": plan.place, "changes": plan.changes, "skipped": skipped});
    if !plan.left_alone.is_empty() {
        json["leftAlone"] = json!(plan.left_alone);
    }
    if !plan.lacks.is_empty() {
        json["lacks"] = json!(plan.lacks);
    }
    if !plan.bills.is_empty() {
        json["billing"] = json!(plan.bills);
    }
    json
}

pub fn skipped(plan: &PlanSummary) -> Option<Error> {
    let (first, _) = plan.skipped.first()?;
    let line = |(node, why): &(String, String)| match plan.unreadable.contains(node) {
        true => format!("{node} was skipped, as it could not be read: {why}"),
        false => format!("{node} was skipped, as it cannot be reached: {why}"),
    };
    let error = Error::failed(Vec::from_iter(plan.skipped.iter().map(line)).join("\n"));
    if plan.unreadable.contains(first) {
        let hint = format!("look with `hullwright ssh {first}`, fix that, and run this again");
        return Some(error.hint(hint));
    }
    let if_lost = match plan.place.provider.as_str() {
        "ssh" => "take it out of the file".into(),
        _ => format!("run `hullwright replace {first}`"),
    };
    let hint = format!("run this again once it is back; if it is lost, {if_lost}");
    Some(error.hint(hint))
}
