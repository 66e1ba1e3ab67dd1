//! The sections `software`, `releases` and `storage`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{At, Changes, Text, TextOrSecret, Tree};

pub const MOST_VOLUMES: u32 = 110;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Changes("in-place"))]
pub struct Software {
    /// `upstream`: the Kubernetes project's packages and images. `bundle`: files that are pushed to
    /// the nodes. The default is `bundle` with a `bundle` path, and for a local cluster whose host
    /// cannot reach upstream.
    #[schemars(extend("enum" = ["upstream", "bundle", null], "x-change" = "never"))]
    pub source: Option<Text>,
    /// An archive of `hullwright bundle`. Without one, the bundle is assembled, for trials.
    pub bundle: Option<Text>,
    pub mirrors: Option<Mirrors>,
    /// The HTTP proxy for downloads and image pulls.
    #[schemars(extend("x-change" = "restart"))]
    pub proxy: Option<At<TextOrSecret>>,
    /// Names, domains and ranges to reach without the proxy, beside the cluster's own.
    #[schemars(extend("x-change" = "restart"))]
    pub no_proxy: Option<Vec<Text>>,
    /// A BusyBox for the pods of `verify` and of the health gate, in place of the usual one.
    pub probe_image: Option<Text>,
    /// For MicroK8s without the store: the .snap and .assert files of `snap download`.
    #[schemars(extend("x-change" = "restart"))]
    pub snaps: Option<At<Vec<Text>>>,
    /// Installs those of them that have no .assert, with no check of who made them.
    pub allow_unsigned_snaps: Option<At<bool>>,
    /// `permissive` stops SELinux from enforcing on kubeadm's hosts. The default is `unchanged`.
    #[schemars(extend("enum" = ["unchanged", "permissive", null]))]
    pub selinux: Option<Text>,
    /// For MicroK8s without a registry: image archives that every node loads before it joins.
    pub images: Option<At<Vec<Text>>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Mirrors {
    /// In place of https://pkgs.k8s.io, for Debian and Ubuntu.
    pub apt: Option<Text>,
    /// In place of https://pkgs.k8s.io, for the systems that use dnf.
    pub rpm: Option<Text>,
    /// The key that signs those repositories, if it is not upstream's.
    pub key_fingerprint: Option<Text>,
    /// Asked before registry.k8s.io, docker.io, ghcr.io and quay.io.
    pub registry: Option<Text>,
    /// Serves each download of https://HOST/PATH at HOST/PATH.
    pub files: Option<Text>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Release {
    pub name: Text,
    /// Made if it is missing. The default is `default`.
    pub namespace: Option<Text>,
    /// The address of a chart repository, or of a folder in a registry as oci://HOST/PATH.
    pub repo: Option<Text>,
    /// With `repo`, the chart's name. Otherwise oci://HOST/PATH, or the path of a folder or archive.
    pub chart: Text,
    /// The chart's. Without it, the newest at installation is kept.
    #[schemars(extend("type" = ["string", "number"]))]
    pub version: Option<Text>,
    /// Any value may be a secret, as `{fromEnv: NAME}` or `{fromFile: PATH}`.
    pub values: Option<Tree>,
    /// Read in order, before `values`.
    pub values_files: Option<Vec<Text>>,
    /// Image archives to load on every node, as `docker save` writes them.
    pub images: Option<Vec<Text>>,
    /// Lets the release's DaemonSets run on every node, whatever its pool's taints.
    pub every_node: Option<bool>,
    /// Takes over a release of this name that hullwright did not install.
    pub take_over: Option<bool>,
    /// How long it may take to be healthy, such as 90s. The default is 5m.
    pub timeout: Option<Text>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Storage {
    /// `local-path` makes a volume for each claim, and is the default with upstream's software.
    /// `none` needs no image: the volumes are made in advance.
    #[schemars(extend("enum" = ["local-path", "none"]))]
    pub provisioner: Option<Text>,
    /// With no provisioner, how many volumes each node has, bound or free. The default is 8.
    #[schemars(with = "Option<u32>", range(min = 1, max = MOST_VOLUMES))]
    pub volumes_per_node: Option<Text>,
}
