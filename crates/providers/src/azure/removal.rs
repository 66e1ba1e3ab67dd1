//! Removing what is ours, unless something foreign depends on it or would go with it.

use std::collections::BTreeSet;
use std::time::Duration;

use hullwright_model::cloud::AZURE_SUBNET;
use hullwright_model::{Error, Result};
use serde_json::{Value, json};

use super::ids::{self, same};
use super::{Azure, is_restored_disk, tag};
use crate::cloud::{Backoff, Found, Json, tags};

/// For how long Azure may still count a resource that is gone as a user of another.
const LAG: Duration = Duration::from_secs(10);
const MOST_NAMED: usize = 5;

impl Azure {
    /// Gives why it was kept, if it was.
    pub(super) async fn delete(&self, found: &Found) -> Result<Option<String>> {
        if found.is_a(&ids::GRANT) || found.is_a(&ids::ROLE) {
            return Ok(self.arm.delete(&found.id).await.map(|()| None)?);
        }
        let Some(body) = self.settled(&found.key).await? else { return Ok(None) };
        let is_another = found.tag(tags::RESOURCE).is_some() && !self.is_ours(&body);
        let obstacle = if is_another || tag(&body, tags::ID) != found.tag(tags::ID) {
            Some("something else has taken its name".into())
        } else if found.is_a(&ids::GROUP) {
            self.foreign_contents().await?
        } else if found.is_a(&ids::GATEWAY) {
            self.detach_gateway(&body).await?
        } else {
            listed("it is used by", users(&body))
        };
        if obstacle.is_some() {
            return Ok(obstacle);
        }
        if found.is_a(&ids::MACHINE) {
            self.spare_swapped_disk(found, &body).await?;
        }
        let mut backoff = Backoff::within(LAG);
        loop {
            match self.arm.delete(&self.id(&found.key)).await {
                Ok(()) => return Ok(None),
                Err(error) if !error.is_in_use() => return Err(error.into()),
                Err(_) if backoff.pause().await => {}
                Err(error) => return Ok(Some(Error::from(error).message)),
            }
        }
    }

    /// A disk that someone put in place of ours would be deleted with the machine, as ours is.
    async fn spare_swapped_disk(&self, machine: &Found, body: &Value) -> Result<()> {
        let disk = body.at("properties/storageProfile/osDisk");
        let own = self.names().key(&ids::DISK, &machine.key.name);
        let is_ours = same(disk.text("name"), &own.name)
            && !self.arm.get(&self.id(&own)).await?.is_some_and(|it| is_restored_disk(&it));
        if is_ours || disk["deleteOption"] != "Delete" {
            return Ok(());
        }
        let spared = json!({"createOption": disk["createOption"], "deleteOption": "Detach"});
        let change = json!({"properties": {"storageProfile": {"osDisk": spared}}});
        Ok(self.arm.patch(&self.id(&machine.key), &change).await?)
    }

    /// Takes it off our own subnet. Says so if another has it too.
    async fn detach_gateway(&self, gateway: &Value) -> Result<Option<String>> {
        let own = format!("{}/subnets/{AZURE_SUBNET}", self.id(&ids::NETWORK.key(&self.cluster)));
        let subnets = gateway.texts("properties/subnets", "id");
        let (ours, others): (Vec<_>, Vec<_>) = subnets.partition(|id| same(id, &own));
        if !ours.is_empty()
            && others.is_empty()
            && let Some(mut subnet) = self.arm.get(&own).await?
        {
            subnet["properties"].as_object_mut().map(|fields| fields.remove("natGateway"));
            self.arm.replace(&own, &subnet).await?;
        }
        Ok(listed("it is used by", others))
    }

    /// Deleting a group deletes all that it holds, whoever made it.
    async fn foreign_contents(&self) -> Result<Option<String>> {
        if !self.sees_everything().await? {
            let why = "these credentials may not read every type of resource, so it may hold more";
            return Ok(Some(why.into()));
        }
        // The list of all types lags longest, and disks are what hurts most to lose.
        let mut contents = self.arm.list(&format!("{}/resources", self.group)).await?;
        contents.extend(self.lists(&[&ids::DISK]).await?.into_values());
        let mut left = Vec::new();
        for body in &contents {
            // The list may show what is gone, such as the extension of a deleted machine.
            let (id, whole) = (body.text("id"), ids::top_of(body.text("id")));
            if ids::kind_in(&self.group, whole).is_none() || self.arm.get(whole).await?.is_some() {
                left.push(id);
            }
        }
        Ok(listed("it still holds", left))
    }

    /// A list leaves out, without a word, what the caller may not read.
    async fn sees_everything(&self) -> Result<bool> {
        let path = format!("{}/providers/Microsoft.Authorization/permissions", self.group);
        let reads_all = |role: &Value| {
            let is_read = |it: &str| it.ends_with('*') || same(ids::name_of(it), "read");
            role.texts("actions", "").any(|it| it == "*" || same(it, "*/read"))
                && !role.texts("notActions", "").any(is_read)
        };
        Ok(self.arm.list(&path).await?.iter().any(reads_all))
    }
}

/// What depends on a resource. In a network, other subnets and peerings count too.
fn users(body: &Value) -> Vec<&str> {
    let (it, mut users) = (&body["properties"], vec![body.text("managedBy")]);
    users.extend(["virtualMachine", "ipConfiguration", "natGateway"].map(|one| it[one].text("id")));
    users.extend(it.texts("networkInterfaces", "id"));
    users.extend(it.texts("virtualNetworkPeerings", "id"));
    for subnet in it.items("subnets") {
        match same(subnet.text("name"), AZURE_SUBNET) {
            true => users.extend(subnet.texts("properties/ipConfigurations", "id")),
            false => users.push(subnet.text("id")),
        }
    }
    users
}

/// Each id is shown from its type on, such as `disks/data`.
fn listed(lead: &str, ids: Vec<&str>) -> Option<String> {
    let names = ids.iter().filter(|id| !id.is_empty()).filter_map(|id| id.splitn(8, '/').last());
    let names = Vec::from_iter(BTreeSet::from_iter(names));
    let (named, rest) = names.split_at(names.len().min(MOST_NAMED));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    (!named.is_empty()).then(|| format!("{lead} {}{more}", named.join(", ")))
}
