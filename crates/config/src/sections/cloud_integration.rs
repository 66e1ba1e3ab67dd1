//! The `cloudIntegration` section.

use hullwright_model::{Cluster, Given, InTreeAzure, ProviderSpec, Source};

use super::provider::{azure_location, cloud_endpoint, is_azure_name, subscription_id};
use super::{optional, text_or_secret};
use crate::problem::{At, Checked, Problem, Text, refuse};
use crate::syntax::{AzureIntegration, CloudIntegration, TextOrSecret};

const KUBELET_FLAGS: [&str; 3] = ["cloud-provider", "cloud-config", "provider-id"];
const CLOUDS: [(&str, &str); 3] = [
    ("AzurePublicCloud", "https://management.azure.com"),
    ("AzureUSGovernmentCloud", "https://management.usgovcloudapi.net"),
    ("AzureChinaCloud", "https://management.chinacloudapi.cn"),
];

/// For the controllers that run as pods, on machines that the provider made.
pub fn check_provider(given: &At<CloudIntegration>, provider: &ProviderSpec) -> Checked<()> {
    let name = provider.name();
    let hint = match (&given.value.aws, &given.value.azure, provider) {
        (_, None, ProviderSpec::Aws(_)) | (None, None, ProviderSpec::Azure(_)) => return Ok(()),
        (None, Some(azure), ProviderSpec::Azure(_)) => return refuse_fields(azure),
        _ if provider.is_cloud() => &format!("write `cloudIntegration: {{{name}: {{}}}}`"),
        _ => "it needs machines that the aws or azure provider made; take it out",
    };
    given.fail(format!("this cloudIntegration does not go with the {name} provider"), hint)
}

/// What cannot go with it.
pub fn check_cluster(given: &At<CloudIntegration>, cluster: &Cluster) -> Checked<()> {
    if cluster.storage.is_some() {
        return given.fail(
            "`cloudIntegration` and `storage` would each make the default StorageClass",
            "take `storage` out; volumes that hold data stay, and new claims get the cloud's disks",
        );
    }
    if matches!(cluster.software.source, Source::Archive(_)) {
        return given.fail(
            "an offline bundle holds neither the cloud's controller nor its disk driver",
            "take out `software.bundle` or `cloudIntegration`; `software.mirrors` serves a closed network",
        );
    }
    if cluster.provider.borrows_firewall() {
        return given.fail(
            "the cloud's controller would add its rules to a borrowed security group",
            "take out `securityGroupIds`, to get a group of the cluster's own",
        );
    }
    for (pool, settings) in cluster.pools.iter().map(|pool| (&pool.name, &pool.settings)) {
        let flag = KUBELET_FLAGS.into_iter().find(|it| settings.kubelet_args.contains_key(*it));
        let field = settings.kubelet.contains_key("providerID").then_some("providerID");
        if let Some(name) = flag.or(field) {
            let title =
                format!("pool {pool} sets the kubelet's {name}, which `cloudIntegration` sees to");
            return given.fail(title, "take it out of that pool");
        }
    }
    Ok(())
}

/// But for OpenShift's, the machines have an identity of their own.
fn refuse_fields(given: &AzureIntegration) -> Checked<()> {
    let title = "only OpenShift's cloudIntegration has fields";
    let hint =
        "write `cloudIntegration: {azure: {}}`; the azure provider gives its machines an identity";
    let logins = [&given.tenant_id, &given.subscription_id, &given.client_id, &given.client_secret];
    let places = [&given.resource_group, &given.location, &given.cloud, &given.endpoint];
    let names =
        [&given.vnet_name, &given.security_group_name, &given.primary_availability_set_name];
    refuse(logins.into_iter().flatten().next(), title, hint)?;
    refuse(places.into_iter().chain(names).flatten().next(), title, hint)
}

/// OpenShift's. `section` is where a missing field is shown.
pub fn in_tree(given: &AzureIntegration, section: &At<CloudIntegration>) -> Checked<InTreeAzure> {
    let missing = |field: &str| {
        let hint =
            "it needs tenantId, subscriptionId, clientId, clientSecret, resourceGroup and location";
        Problem::new(format!("cloudIntegration.azure has no `{field}`"), hint).at(section, "")
    };
    let id = |field: &str, given: &Option<At<TextOrSecret>>, read: fn(&str) -> _, hint: &str| {
        let given = given.as_ref().ok_or_else(|| missing(field))?;
        let Given::Plain(text) = text_or_secret(given)? else { return text_or_secret(given) };
        given.with(text).read(&format!("cannot be a {field}"), hint, read).map(Given::Plain)
    };
    let word = |text: &str| is_azure_name(text).then(|| text.to_owned());
    let name = |it: &Text| {
        it.read("cannot be a name in Azure", "use up to 90 letters, digits and `_-.()`", word)
    };
    let location = |it: &Text| {
        it.read("cannot be an Azure location", "write one such as swedencentral", azure_location)
    };
    let endpoint = |it: &Text| {
        let secure = |text: &str| cloud_endpoint(text).filter(|it| it.starts_with("https://"));
        it.read("cannot be an endpoint", "write https://HOST or https://HOST:PORT", secure)
    };
    let cloud = optional(&given.cloud, |it| it.choice::<String>("cloud", &CLOUDS.map(|it| it.0)))?;
    let usual = CLOUDS.iter().find(|it| Some(it.0) == cloud.as_deref()).unwrap_or(&CLOUDS[0]).1;
    let ask = |query: &str| format!("copy it from `az account show --query {query}`");
    Ok(InTreeAzure {
        tenant_id: id("tenantId", &given.tenant_id, word, &ask("tenantId"))?,
        subscription_id: id("subscriptionId", &given.subscription_id, subscription_id, &ask("id"))?,
        client_id: id("clientId", &given.client_id, word, "copy the service principal's appId")?,
        client_secret: secret(
            given.client_secret.as_ref().ok_or_else(|| missing("clientSecret"))?,
        )?,
        resource_group: name(
            given.resource_group.as_ref().ok_or_else(|| missing("resourceGroup"))?,
        )?,
        location: location(given.location.as_ref().ok_or_else(|| missing("location"))?)?,
        endpoint: optional(&given.endpoint, endpoint)?.unwrap_or(usual.into()),
        cloud,
        vnet_name: optional(&given.vnet_name, name)?,
        security_group_name: optional(&given.security_group_name, name)?,
        primary_availability_set_name: optional(&given.primary_availability_set_name, name)?,
    })
}

fn secret(given: &At<TextOrSecret>) -> Checked<Given> {
    // With no mark, as that would print the secret.
    Some(text_or_secret(given)?).filter(Given::is_secret).ok_or(Problem::new(
        "cloudIntegration.azure.clientSecret is written out, and the cluster file is stored on the masters",
        "write `clientSecret: {fromEnv: AZURE_CLIENT_SECRET}`, or `{fromFile: PATH}`",
    ))
}
