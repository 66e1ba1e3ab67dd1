//! The `backups` section.

use std::ops::RangeInclusive;

use hullwright_model::{BackupStore, Backups, Bucket, Cluster, ProviderSpec, reserved};
use jiff::{Span, SpanRelativeTo};

use super::security::require_recent_kubeadm;
use super::{is_made_of, optional, text_or_secret};
use crate::problem::{At, Checked, Problem, Text, refuse};
use crate::syntax::{self, Document};

const HOUR: u64 = 3600;
const INTERVALS: RangeInclusive<u64> = 10..=366 * 24 * HOUR;
const USUAL: Backups =
    Backups { every_seconds: 12 * HOUR, keep: 5, to: None, encrypt_to: Vec::new() };

/// For a cluster whose profile is resolved.
pub fn resolve(document: &Document, cluster: &Cluster) -> Checked<Option<Backups>> {
    let Some(given) = document.backups.as_ref().map(|section| &section.value) else {
        let is_local = matches!(cluster.provider, ProviderSpec::Local { .. });
        let is_on = cluster.safeguards.standard_profile && !is_local && cluster.adopted.is_none();
        return Ok(is_on.then_some(USUAL));
    };
    if given.schedule.as_ref().is_some_and(|it| it.text().eq_ignore_ascii_case("never")) {
        return Ok(None);
    }
    require_recent_kubeadm(&document.backups, "scheduled backups", cluster)?;
    let keys = given.encrypt_to.iter().flat_map(|keys| &keys.0.value);
    let encrypt_to: Vec<_> = keys.map(public_key).collect::<Checked<_>>()?;
    if encrypt_to.is_empty() {
        let title = "a backup that may leave its machine must be encrypted";
        let hint = "run `age-keygen -o backup.key`, keep that file safe, and add its public key as `encryptTo`";
        refuse(&given.to, title, hint)?;
    }
    let to = optional(&given.to, |to| store(to, given.s3.as_ref()))?;
    if !matches!(to, Some(BackupStore::S3(_))) {
        refuse(&given.s3, "`s3` is for a bucket", "add `to: s3://BUCKET`, or take it out")?;
    }
    let keep = optional(&given.keep, |it| it.number("cannot be `keep`", 1..=500))?;
    Ok(Some(Backups {
        every_seconds: optional(&given.schedule, interval)?.unwrap_or(USUAL.every_seconds),
        keep: keep.unwrap_or(USUAL.keep),
        to,
        encrypt_to,
    }))
}

fn interval(given: &Text) -> Checked<u64> {
    let hint = "write the time between two backups, such as 30m, 12h or 7d; or hourly, daily, weekly or never";
    given.read("is not a schedule", hint, |text| {
        let span: Span = match text.to_lowercase().trim_start_matches('@') {
            "hourly" => "1h",
            "daily" => "1d",
            "weekly" => "7d",
            other => other,
        }
        .parse()
        .ok()?;
        let length = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        u64::try_from(length.as_secs()).ok().filter(|seconds| INTERVALS.contains(seconds))
    })
}

fn public_key(given: &Text) -> Checked<String> {
    let key = given.text();
    if key.len() >= 62 && key.starts_with("age1") && is_made_of(key, "") {
        return Ok(key.into());
    }
    // Unmarked, as the line could show the private half.
    let hint = "it starts with `age1`; `age-keygen -y KEYFILE` prints it";
    Err(Problem::new("`backups.encryptTo` is not an age public key", hint))
}

fn store(given: &Text, s3: Option<&At<syntax::S3>>) -> Checked<BackupStore> {
    let is_plain = |path: &str| !path.split('/').any(|part| ["", ".", ".."].contains(&part));
    let text = given.text().trim_end_matches('/');
    let Some(place) = text.strip_prefix("s3://") else {
        if !text.strip_prefix('/').is_some_and(is_plain) || text.contains(char::is_control) {
            let hint = "write an absolute path on the control planes, or s3://BUCKET/PREFIX";
            return given.reject("is neither a folder nor a bucket", hint);
        }
        // The kubelet reads every file in its manifests as a pod, and a restore moves the rest aside.
        let is_kubeadms = std::path::Path::new(text).starts_with("/etc/kubernetes");
        if is_kubeadms || reserved::taken(&format!("{text}/backup")).is_some() {
            return given.fail(format!("backups cannot go into {text}"), "choose another folder");
        }
        return Ok(BackupStore::Folder(text.into()));
    };
    if !is_plain(place) || !is_made_of(place, "-_./") {
        let hint = "write s3://BUCKET/PREFIX, in letters, digits and - _ . /";
        return given.reject("is not a place in a bucket", hint);
    }
    let Some(s3) = s3.map(|section| &section.value) else {
        let hint = "add `s3: {region: …, accessKeyId: …, secretAccessKey: {fromEnv: NAME}}`";
        return given.fail("the bucket needs credentials", hint);
    };
    let secret_access_key = text_or_secret(&s3.secret_access_key)?;
    if !secret_access_key.is_secret() {
        let title = "`backups.s3.secretAccessKey` is in the file, which the cluster's record keeps";
        return Err(Problem::new(title, "write `{fromEnv: NAME}` or `{fromFile: PATH}`"));
    }
    let (name, prefix) =
        place.split_once('/').map_or((place, String::new()), |it| (it.0, format!("{}/", it.1)));
    let region = |it: &Text| {
        it.check("is not a region", "write one such as us-east-2", |it| is_made_of(it, "-"))
    };
    Ok(BackupStore::S3(Bucket {
        name: name.into(),
        prefix,
        region: optional(&s3.region, region)?.unwrap_or("us-east-1".into()),
        endpoint: optional(&s3.endpoint, endpoint)?,
        access_key_id: text_or_secret(&s3.access_key_id)?,
        secret_access_key,
    }))
}

fn endpoint(given: &Text) -> Checked<String> {
    given.read("is not an endpoint", "write https://HOST or https://HOST:PORT", |text| {
        let url = text.trim_end_matches('/');
        let host = url.strip_prefix("https://").or(url.strip_prefix("http://"))?;
        (!host.is_empty() && is_made_of(host, "-.:")).then(|| url.into())
    })
}
