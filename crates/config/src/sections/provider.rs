//! The `provider` section.

use std::collections::BTreeMap;

use hullwright_model::ProviderSpec;
use hullwright_model::cloud::{Aws, Azure, Tags};

use super::{is_made_of, local, optional, set};
use crate::problem::{At, Checked, Problem, Text, refuse};
use crate::syntax::{self, listed};

/// Both clouds allow 50 on a resource, and we need room for our own.
const TAG_LIMIT: usize = 20;
const SUBNET_ID: &str =
    "/subscriptions/*/resourceGroups/*/providers/Microsoft.Network/virtualNetworks/*/subnets/*";

pub fn resolve(
    written: Option<&syntax::Provider>,
    recorded: Option<&ProviderSpec>,
    reach: local::Reach,
) -> Checked<ProviderSpec> {
    let links =
        recorded.and_then(|it| if let ProviderSpec::Local(it) = it { Some(it) } else { None });
    let read_local =
        |written: &syntax::Local| local::resolve(written, links, reach).map(ProviderSpec::Local);
    let mut given = Vec::new();
    if let Some(syntax::Provider { local, ssh, aws, azure }) = written {
        given.extend(optional(local, read_local)?);
        given.extend(ssh.as_ref().map(|ssh| ProviderSpec::Ssh {
            config_file: ssh.config_file.as_ref().map(|path| path.value.clone()),
        }));
        given.extend(optional(aws, read_aws)?.map(ProviderSpec::Aws));
        given.extend(optional(azure, read_azure)?.map(ProviderSpec::Azure));
    }
    if let [first, second, ..] = given.as_slice() {
        let hint = format!("keep either `{}` or `{}`", first.name(), second.name());
        return Err(Problem::new("a cluster has one provider", hint));
    }
    let provider = given.pop().map_or_else(|| read_local(&Default::default()), Ok)?;
    match recorded.and_then(|recorded| fixed_field(recorded, &provider)) {
        Some(field) => Err(Problem::new(
            format!("{field} cannot be changed once the cluster exists"),
            "put it back, or give this cluster another name",
        )),
        None => Ok(provider),
    }
}

/// The first that differs, of those that may not.
fn fixed_field(old: &ProviderSpec, new: &ProviderSpec) -> Option<&'static str> {
    let fields = match (old, new) {
        (ProviderSpec::Aws(old), ProviderSpec::Aws(new)) => vec![
            ("provider.aws.region", old.region == new.region),
            ("provider.aws.subnetIds", old.subnet_ids == new.subnet_ids),
            ("provider.aws.securityGroupIds", old.security_group_ids == new.security_group_ids),
        ],
        (ProviderSpec::Azure(old), ProviderSpec::Azure(new)) => vec![
            ("provider.azure.location", old.location == new.location),
            ("provider.azure.resourceGroup", old.resource_group == new.resource_group),
            ("provider.azure.subnetId", old.subnet_id == new.subnet_id),
        ],
        _ => vec![("the provider", old.name() == new.name())],
    };
    fields.into_iter().find(|(_, is_same)| !is_same).map(|(field, _)| field)
}

fn read_aws(written: &syntax::Aws) -> Checked<Aws> {
    let hint = "write one such as `region: us-east-2`";
    let region =
        written.region.as_ref().ok_or(Problem::new("provider.aws needs a `region`", hint))?;
    let ids = |given, prefix| set(listed(given).iter().map(|id| aws_id(id, prefix)));
    let aws = Aws {
        region: region.read("cannot be an AWS region", hint, aws_region)?,
        account: optional(&written.account, aws_account)?,
        endpoint: optional(&written.endpoint, endpoint)?,
        vpc_id: optional(&written.vpc_id, |id| aws_id(id, "vpc"))?,
        subnet_ids: ids(&written.subnet_ids, "subnet")?,
        security_group_ids: ids(&written.security_group_ids, "sg")?,
        key_pair: optional(&written.key_pair, |name| {
            let hint = "copy it from EC2's console";
            name.check("cannot be a key pair's name", hint, |name| is_printable(name, 255))
        })?,
        tags: tags(written.tags.as_ref())?,
    };
    if aws.subnet_ids.is_empty() && (aws.vpc_id.is_some() || !aws.security_group_ids.is_empty()) {
        let hint = "add `subnetIds`, or leave this out to get a network of the cluster's own";
        return Err(Problem::new("what is borrowed needs subnets to go with it", hint)
            .at(&written.vpc_id, "")
            .at(&written.security_group_ids, ""));
    }
    Ok(aws)
}

fn read_azure(written: &syntax::Azure) -> Checked<Azure> {
    let hint = "write one such as `location: swedencentral`";
    let missing = Problem::new("provider.azure needs a `location`", hint);
    let location = written.location.as_ref().ok_or(missing)?;
    Ok(Azure {
        location: location.read("cannot be an Azure location", hint, azure_location)?,
        subscription: optional(&written.subscription, |id| {
            let hint = "copy it from `az account show --query id`";
            id.read("cannot be a subscription's id", hint, subscription_id)
        })?,
        endpoint: optional(&written.endpoint, endpoint)?,
        resource_group: optional(&written.resource_group, |name| {
            let hint = "use up to 90 letters, digits and `-_.()`";
            name.check("cannot be a resource group's name", hint, is_azure_name)
        })?,
        subnet_id: optional(&written.subnet_id, |id| {
            let hint = format!("write {}", SUBNET_ID.replace('*', "…"));
            id.check("cannot be a subnet's id", &hint, is_subnet_id)
        })?,
        tags: tags(written.tags.as_ref())?,
    })
}

fn aws_account(given: &Text) -> Checked<String> {
    given.read("cannot be an account's id", "write its 12 digits", |text| {
        let digits = text.replace('-', "");
        (digits.len() == 12 && digits.bytes().all(|it| it.is_ascii_digit())).then_some(digits)
    })
}

pub fn subscription_id(text: &str) -> Option<String> {
    let is_hex = |part: &&str| part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let lengths = text.split('-').filter(is_hex).map(str::len);
    (text.len() == 36 && lengths.eq([8, 4, 4, 4, 12])).then(|| text.to_lowercase())
}

/// It becomes part of a host's name.
pub fn aws_region(text: &str) -> Option<String> {
    let region = text.to_lowercase();

    let has_form = region.split('-').count() >= 3 && region.ends_with(|c: char| c.is_ascii_digit());
    (is_made_of(&region, "-") && has_form && region.len() <= 32).then_some(region)
}

/// Also as the portal shows it, such as `West Europe`.
pub fn azure_location(text: &str) -> Option<String> {
    let location = text.to_lowercase().replace(' ', "");
    (is_made_of(&location, "") && (1..=40).contains(&location.len())).then_some(location)
}

pub fn cloud_endpoint(text: &str) -> Option<String> {
    let host = text.strip_prefix("https://").or(text.strip_prefix("http://"))?;
    let host = host.trim_end_matches('/');
    (is_made_of(host, "-.:[]") && !host.is_empty()).then(|| text.trim_end_matches('/').into())
}

fn endpoint(given: &Text) -> Checked<String> {
    given.read("cannot be an endpoint", "write https://HOST or https://HOST:PORT", cloud_endpoint)
}

pub fn is_aws_id(text: &str, prefix: &str) -> bool {
    let digits = text.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('-'));
    digits.is_some_and(|it| {
        (8..=17).contains(&it.len()) && it.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

fn aws_id(given: &Text, prefix: &str) -> Checked<String> {
    let hint = format!("write an id such as {prefix}-0123456789abcdef0, not a name");
    given.read(&format!("cannot be the id of a {prefix}"), &hint, |text| {
        Some(text.to_lowercase()).filter(|id| is_aws_id(id, prefix))
    })
}

pub fn is_azure_name(name: &str) -> bool {
    (1..=90).contains(&name.len()) && !name.ends_with('.') && is_made_of(name, "-_.()")
}

fn is_subnet_id(id: &str) -> bool {
    let form = SUBNET_ID.split('/');
    let fits = |(part, fixed): (&str, &str)| match fixed {
        "*" => is_azure_name(part),
        _ => part.eq_ignore_ascii_case(fixed),
    };
    id.split('/').count() == form.clone().count() && id.split('/').zip(form).all(fits)
}

fn is_printable(text: &str, limit: usize) -> bool {
    (1..=limit).contains(&text.chars().count()) && !text.contains(char::is_control)
}

/// Only those that every service of both clouds takes.
fn tags(given: Option<&At<BTreeMap<Text, Text>>>) -> Checked<Tags> {
    let title = format!("a cluster can have {TAG_LIMIT} tags of yours at most");
    refuse(given.filter(|tags| tags.value.len() > TAG_LIMIT), title, "take some out")?;
    let is_plain = |c: char| c.is_alphanumeric() || " _.:=+-@".contains(c);
    let mut tags = Tags::new();
    for (key, value) in given.iter().flat_map(|tags| &tags.value) {
        let name = key.value.to_lowercase();
        let is_taken = name == "name"
            || ["hullwright:", "aws:"].iter().any(|start| name.starts_with(start))
            || tags.keys().any(|other| other.to_lowercase() == name);
        if is_taken || !is_printable(&name, 128) || !name.chars().all(is_plain) {
            let hint = "use up to 128 letters, digits, spaces and `_.:=+-@`, once in any letter \
                        case; `Name`, `hullwright:…` and `aws:…` are taken";
            return key.reject("cannot be a tag's name", hint);
        }
        if value.value.chars().count() > 256
            || !value.value.chars().all(|c| is_plain(c) || c == '/')
        {
            let hint = "use up to 256 letters, digits, spaces and `_.:/=+-@`";
            return value.reject("cannot be a tag's value", hint);
        }
        tags.insert(key.value.clone(), value.value.clone());
    }
    Ok(tags)
}
