//! Instances: launching, powering and ending them.

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_model::cloud::Tags;
use hullwright_model::{Error, Result, sha256};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use super::model::*;
use super::{Aws, Ensure, NOT_FOUND, Request, is_ending};
use crate::cloud::services::is_hex;
use crate::cloud::{Backoff, Found, Instance, Json, Machines, Resources, tags};

const STATE_DEADLINE: Duration = Duration::from_secs(600);
/// How many machines of one name and make may have ended within a token's lifetime.
const GENERATIONS: u32 = 100;
/// The hexadecimal digits before the generation, in a launch's client token.
const TOKEN_DIGITS: usize = 48;

/// The last list of the cluster's instances, which all who wait for one share.
#[derive(Default)]
pub struct Watch {
    asked: Option<Instant>,
    instances: BTreeMap<String, Value>,
}

fn state(instance: &Value) -> &str {
    instance.text("instanceState/name")
}

pub fn drift(launch: &Launch, found: &Found) -> Option<&'static str> {
    let has_ours = found.text("iamInstanceProfile/arn").contains("/hullwright/");
    Some(match &launch.profile {
        Some(_) if !has_ours => "it gets the role of cloudIntegration",
        None if has_ours => "it loses the role of cloudIntegration",
        _ if must_forward(launch, found) => "it may send its pods' packets",
        _ => return None,
    })
}

fn must_forward(launch: &Launch, found: &Found) -> bool {
    launch.forwards && found.text("sourceDestCheck") != "false"
}

/// "Launch more like this" and a restore from a backup copy a machine's tags, but not its token.
pub fn is_our_launch(instance: &Value) -> bool {
    instance.text("clientToken").split_once('-').is_some_and(|(digest, generation)| {
        is_hex(digest, TOKEN_DIGITS) && generation.parse::<u32>().is_ok()
    })
}

/// Of a machine's disk and interface. With the controllers' tag, the disk would pass for a claim's.
pub fn inner_tags(tags: &Tags) -> Tags {
    let mut inner = tags.clone();
    inner.retain(|name, _| !name.starts_with("kubernetes.io/"));
    inner
}

pub async fn instances(request: Request<'_>) -> Result<Vec<Value>> {
    let reservations = request.with("MaxResults", 1000).all("reservationSet").await?;
    Ok(reservations.iter().flat_map(|it| it.items("instancesSet")).cloned().collect())
}

#[async_trait]
impl Machines for Aws {
    fn instance(&self, machine: &Found, resources: &Resources) -> Option<Instance> {
        let binding = resources.get(&BINDING.key(&machine.key.name));
        let is_bound = binding.is_some_and(|it| it.text("machine") == machine.id);
        let kept = resources.get(&ADDRESS.key(&machine.key.name)).filter(|_| is_bound);
        Some(Instance {
            id: format!("aws:///{}/{}", machine.text("placement/availabilityZone"), machine.id),
            private: machine.parsed("privateIpAddress")?,
            public: kept.map_or(machine.parsed("ipAddress"), |it| it.parsed("publicIp")),
            is_on: matches!(state(&machine.detail), "pending" | "running"),
            started: machine.parsed("launchTime"),
        })
    }

    async fn power(&self, machine: &Found, is_on: bool) -> Result<Found> {
        if !is_on && machine.tag(tags::SPOT) == Some("true") {
            return Err(Error::failed("AWS cannot stop a spot machine, so it is still running")
                .hint("to stop paying for it, set its pool's count to 0 and apply that first"));
        }
        let request = self.ec2(if is_on { "StartInstances" } else { "StopInstances" });
        request
            .list("InstanceId", [&machine.id])
            .awaiting(&["IncorrectInstanceState"])
            .run()
            .await?;
        let state = if is_on { "running" } else { "stopped" };
        Ok(Found { detail: self.await_state(&machine.id, &[state]).await?, ..machine.clone() })
    }

    async fn host_keys(&self, machine: &Found) -> Result<String> {
        let request = self.ec2("GetConsoleOutput").with("InstanceId", &machine.id);
        // Only Nitro machines can show what is fresh.
        let fresh = request.clone().with("Latest", true).tolerating(&["UnsupportedOperation"]);
        let reply = match fresh.send().await? {
            Value::Null => request.send().await?,
            reply => reply,
        };
        let output = BASE64_STANDARD.decode(reply.text("output").replace(['\r', '\n'], ""));
        let output = String::from_utf8_lossy(output.as_deref().unwrap_or_default());
        let keys = output.rsplit_once("-----BEGIN SSH HOST KEY KEYS-----");
        let keys = keys.and_then(|(_, rest)| rest.split_once("-----END SSH HOST KEY KEYS-----"));
        Ok(keys.map(|(keys, _)| keys.into()).unwrap_or_default())
    }
}

impl Aws {
    pub(super) async fn own_instances(&self) -> Result<Vec<Value>> {
        let tagged = instances(self.by_name("DescribeInstances")).await?;
        Ok(tagged.into_iter().filter(is_our_launch).collect())
    }

    /// `is_done` is given null while AWS does not list it.
    async fn await_instance(&self, id: &str, is_done: impl Fn(&Value) -> bool) -> Result<Value> {
        let mut backoff = Backoff::within(STATE_DEADLINE);
        loop {
            let since = Instant::now();
            let mut watch = self.watch.lock().await;
            if watch.asked.is_none_or(|asked| asked < since) {
                // A long list is asked for less often, so that polling grows no faster than the job.
                let gap = Duration::from_millis(20 * watch.instances.len().min(250) as u64);
                sleep_until(watch.asked.map_or(since, |asked| asked + gap)).await;
                watch.asked = Some(Instant::now());
                let listed = self.own_instances().await?.into_iter();
                watch.instances = listed.map(|it| (it.text("instanceId").into(), it)).collect();
            }
            let instance = watch.instances.get(id).cloned().unwrap_or_default();
            drop(watch);
            if is_done(&instance) {
                return Ok(instance);
            }
            let seen = instance.filled("instanceState/name").unwrap_or("not listed");
            let late = Error::failed(format!("after 10 minutes {id} is still {seen}"));
            backoff.pause_or(late).await?;
        }
    }

    async fn await_state(&self, id: &str, any_of: &[&str]) -> Result<Value> {
        let is_done = |it: &Value| any_of.contains(&state(it)) || is_ending(it);
        let instance = self.await_instance(id, is_done).await?;
        if !is_ending(&instance) {
            return Ok(instance);
        }
        Err(Error::failed(format!("AWS has ended {id}: {}", instance.text("stateReason/message"))))
    }

    async fn set_profile(&self, mut found: Found, profile: Option<&str>) -> Result<Found> {
        match (profile, found.filled("iamInstanceProfile/arn")) {
            (Some(_), Some(other)) if !other.contains("/hullwright/") => {
                let hint = "take that one off it, or leave cloudIntegration out";
                let why =
                    format!("it has the instance profile {other}, and a machine can have only one");
                return Err(Error::failed(why).hint(hint));
            }
            (Some(name), None) => {
                let request = self.ec2("AssociateIamInstanceProfile").with("InstanceId", &found.id);
                let request = request.with("IamInstanceProfile.Name", name);
                once_profile_is_known(request.tolerating(&["IncorrectState"])).await?;
                found.detail["iamInstanceProfile"] = json!({"arn": format!("/hullwright/{name}")});
            }
            (None, Some(ours)) if ours.contains("/hullwright/") => {
                let request = self.ec2("DescribeIamInstanceProfileAssociations");
                let request = request.filter("instance-id", [&found.id]);
                for association in request.all("iamInstanceProfileAssociationSet").await? {
                    let request = self.ec2("DisassociateIamInstanceProfile").tolerating(NOT_FOUND);
                    request.with("AssociationId", association.text("associationId")).run().await?;
                }
                found.detail["iamInstanceProfile"] = Value::Null;
            }
            _ => {}
        }
        Ok(found)
    }

    pub(super) async fn terminate(&self, id: &str) -> Result<()> {
        self.ec2("TerminateInstances").list("InstanceId", [id]).tolerating(NOT_FOUND).run().await?;
        self.await_instance(id, |it| it.is_null() || state(it) == "terminated").await.map(drop)
    }
}

impl Ensure<'_> {
    pub async fn machine(self, launch: &Launch) -> Result<Found> {
        let profile = launch.profile.as_ref().map(|key| self.known.id(key)).transpose()?;
        let mut found = match self.existing() {
            Some(found) => self.aws.set_profile(found, profile).await?,
            None => {
                let id = self.launch(launch, profile).await?;
                // A launch that is repeated gives the first one's machine, which may be off by now.
                let instance = self.aws.await_state(&id, &["running", "stopped"]).await?;
                Found::made(self.wanted, id, instance)
            }
        };
        if must_forward(launch, &found) {
            let request = self.ec2("ModifyInstanceAttribute").with("InstanceId", &found.id);
            request.with("SourceDestCheck.Value", false).run().await?;
            found.detail["sourceDestCheck"] = "false".into();
        }
        Ok(found)
    }

    /// Gives the instance's id.
    async fn launch(self, launch: &Launch, profile: Option<&str>) -> Result<String> {
        let (placement, shape) = (&launch.placement, &launch.placement.shape);
        let (image, tags) = (self.aws.image(shape).await?, &self.wanted.tags);
        let inner = inner_tags(tags);
        let request = self.aws.ec2("RunInstances").with("MinCount", 1).with("MaxCount", 1);
        let request = request
            .with("ImageId", image.text("imageId"))
            .with("InstanceType", &shape.machine_type)
            .with("UserData", BASE64_STANDARD.encode(placement.user_data()))
            .maybe("KeyName", launch.key_pair.as_ref())
            .maybe("IamInstanceProfile.Name", profile)
            .maybe("InstanceMarketOptions.MarketType", shape.spot.then_some("spot"))
            // An account may have this off by default, and cloud-init reads the keys from it.
            .with("MetadataOptions.HttpEndpoint", "enabled")
            .with("MetadataOptions.HttpTokens", "required")
            // One hop keeps the machine's role from every pod that is not on its network.
            .with("MetadataOptions.HttpPutResponseHopLimit", 1)
            // An account may have this on by default, which forbids the `/` in Kubernetes' tag.
            .with("MetadataOptions.InstanceMetadataTags", "disabled")
            .with("BlockDeviceMapping.1.DeviceName", image.text("rootDeviceName"))
            .with("BlockDeviceMapping.1.Ebs.VolumeSize", shape.disk_gib)
            .with("BlockDeviceMapping.1.Ebs.VolumeType", &shape.disk_type)
            .with("BlockDeviceMapping.1.Ebs.Encrypted", true)
            .with("BlockDeviceMapping.1.Ebs.DeleteOnTermination", true)
            .with("NetworkInterface.1.DeviceIndex", 0)
            .with("NetworkInterface.1.SubnetId", self.subnet(&launch.subnet).await?.0)
            .list("NetworkInterface.1.SecurityGroupId", self.group_ids(&launch.groups)?)
            .with("NetworkInterface.1.AssociatePublicIpAddress", launch.gets_address)
            .with("NetworkInterface.1.DeleteOnTermination", true)
            .tagging(&[("instance", tags), ("volume", &inner), ("network-interface", &inner)])
            .awaiting(&["SubnetID.NotFound", "InvalidGroup.NotFound", "SecurityGroupID.NotFound"])
            .tolerating(&["IdempotentInstanceTerminated"]);
        // Any run that asks for the same gets the same machine, until that one has ended.
        let digest = &sha256(request.body())[..TOKEN_DIGITS];
        for generation in 0..GENERATIONS {
            let request = request.clone().with("ClientToken", format!("{digest}-{generation}"));
            let reply = once_profile_is_known(request).await?;
            if let Some(new) = reply.items("instancesSet").first().filter(|it| !is_ending(it)) {
                return Ok(new.text("instanceId").into());
            }
        }
        let why = format!("{GENERATIONS} such machines have ended lately");
        Err(Error::failed(why).hint("try again tomorrow"))
    }
}

/// EC2 takes some seconds to learn of a new profile, and until then calls it invalid.
async fn once_profile_is_known(request: Request<'_>) -> Result<Value> {
    let mut backoff = Backoff::within(Duration::from_secs(120));
    let is_of_profile = |message: &str| message.to_lowercase().contains("instance profile");
    loop {
        match request.clone().send().await {
            Err(error) if error.is(&["InvalidParameterValue"]) && is_of_profile(&error.message) => {
                backoff.pause_or(error).await?
            }
            outcome => return Ok(outcome?),
        }
    }
}
