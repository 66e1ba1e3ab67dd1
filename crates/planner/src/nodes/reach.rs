//! How a node's services reach registries: through the cluster's mirror and its proxy.

use hullwright_model::Proxy;
use hullwright_model::software::upstream::REGISTRIES;

use crate::Setup;
use crate::cloud_integration;
use crate::prelude::*;

const PROXY_FILE: &str = "/etc/hullwright/proxy.env";

/// Each registry, with containerd's `hosts.toml` for it if there is a mirror.
pub fn registry_hosts(cluster: &Cluster) -> Vec<(&'static str, Option<String>)> {
    let mirror = cluster.software.mirrors.registry_api();
    let of_cloud = cloud_integration::registry(cluster).map(|registry| (registry, registry));
    let hosts = REGISTRIES.into_iter().chain(of_cloud).map(|(registry, server)| {
        // The registry itself is asked second, for the images that the mirror lacks.
        let hosts = mirror.as_ref().map(|api| {
            format!(
                "server = \"https://{server}\"\n\n[host.\"{api}\"]\n\
                 capabilities = [\"pull\", \"resolve\"]\noverride_path = true\n"
            )
        });
        (registry, hosts)
    });
    hosts.collect()
}

/// containerd reads `folder` at each pull, and so needs no restart.
pub fn ensure_mirror(setup: &mut Setup, cluster: &Cluster, folder: &str) {
    for (registry, hosts) in registry_hosts(cluster) {
        let path = format!("{folder}/{registry}/hosts.toml");
        match hosts {
            Some(hosts) => setup.file(&path, &hosts),
            None => setup.withdraw(&path),
        };
    }
}

/// Says whether the units must restart for it.
pub fn ensure_proxy(setup: &mut Setup, cluster: &Cluster, units: &[&str]) -> Result<bool> {
    let proxy = cluster.proxy()?;
    let mut changed = match &proxy {
        Some(Proxy { url, exceptions }) => {
            let (url, exceptions) = (url.reveal(), exceptions.join(","));
            let variables = format!("HTTP_PROXY={url}\nHTTPS_PROXY={url}\nNO_PROXY={exceptions}\n");
            // In a file of its own, as systemd shows a unit's `Environment` to every user.
            setup.private_file(PROXY_FILE, &variables)
        }
        None => setup.withdraw(PROXY_FILE),
    };
    for unit in units {
        let path = format!("/etc/systemd/system/{unit}.service.d/hullwright-proxy.conf");
        changed |= match proxy {
            Some(_) => setup.file(&path, &format!("[Service]\nEnvironmentFile=-{PROXY_FILE}\n")),
            None => setup.withdraw(&path),
        };
    }
    if changed {
        setup.script.run(["systemctl", "daemon-reload"]);
    }
    Ok(changed)
}
