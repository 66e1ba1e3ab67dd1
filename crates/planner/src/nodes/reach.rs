//! How a node's services reach registries: through the cluster's mirror and its proxy.

use hullwright_model::software::upstream::REGISTRIES;
use hullwright_model::{HostLinks, Proxy};
use itertools::chain;

use crate::Setup;
use crate::cloud_integration;
use crate::prelude::*;

const PROXY_FILE: &str = "/etc/hullwright/proxy.env";

/// Stands for every registry that has no folder of its own.
const ANY: &str = "_default";
const LOCALHOST: &str = "localhost:";

/// Each registry, with containerd's `hosts.toml` for it if it is not simply asked itself.
pub fn registry_hosts(cluster: &Cluster) -> Vec<(String, Option<String>)> {
    let host = |url: &str| format!("[host.\"{url}\"]\ncapabilities = [\"pull\", \"resolve\"]\n");
    let links = cluster.host_links();
    let cache = links.and_then(|it| it.image_cache.as_ref());
    let cache = cache.map(|_| host(&format!("http://{}", HostLinks::IMAGE_CACHE)));
    let mirror =
        cluster.software.mirrors.registry_api().map(|api| host(&api) + "override_path = true\n");
    let first = chain!(&cache, &mirror).join("\n");
    let of_cloud = cloud_integration::registry(cluster).map(|registry| (registry, registry));
    let known = REGISTRIES.into_iter().chain(of_cloud).map(|(registry, server)| {
        // The registry itself is asked last, for the images that the others lack.
        let hosts = mirror.as_ref().map(|_| format!("server = \"https://{server}\"\n\n{first}"));
        (registry.into(), hosts)
    });
    let own = links.and_then(|it| it.registry).map(|port| {
        // containerd 1.7 ignores a file with no `host`.
        let url = format!("http://{}", HostLinks::REGISTRY);
        (format!("{LOCALHOST}{port}"), Some(format!("server = \"{url}\"\n\n{}", host(&url))))
    });
    chain!(known, [(ANY.into(), cache.clone())], own).collect()
}

/// containerd reads `folder` at each pull, and so needs no restart.
pub fn ensure_mirror(setup: &mut Setup, cluster: &Cluster, folder: &str) {
    let mut wanted = registry_hosts(cluster);
    let written = setup.host.digests.keys().filter_map(|path| {
        path.strip_prefix(folder)?.strip_prefix('/')?.strip_suffix("/hosts.toml")
    });
    // The local registry may have had another port.
    let is_former =
        |name: &&str| name.starts_with(LOCALHOST) && wanted.iter().all(|it| it.0 != *name);
    let former = written.filter(is_former).map(|name| (name.to_owned(), None)).collect_vec();
    wanted.extend(former);
    for (registry, hosts) in wanted {
        let path = format!("{folder}/{registry}/hosts.toml");
        // A pool's own `files` come first.
        if registry == ANY
            && cluster.pools.iter().any(|pool| pool.settings.files.contains_key(&path))
        {
            continue;
        }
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
