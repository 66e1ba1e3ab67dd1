//! cloud-provider-aws and the EBS driver.

use super::objects::{CONFIG_KEY, container, give_config, on_control_planes, pod, push, set_flag};
use super::{Cloud, Integration, pins};
use crate::prelude::*;

const CONTROLLER: &str = "aws-cloud-controller-manager";
const CONFIG: &str = "aws-cloud-config";
const DISK_CONTROLLER: &str = "ebs-csi-controller";
const DISK_AGENT: &str = "ebs-csi-node";
const PLUGIN: &str = "ebs-plugin";

pub const CLOUD: Cloud = Cloud {
    controller: pins::AWS_CONTROLLER,
    disks: pins::AWS_DISKS,
    driver: "ebs.csi.aws.com",
    registry: "public.ecr.aws",
    workloads: &[CONTROLLER, DISK_CONTROLLER, DISK_AGENT],
    // Not every release has an image in registry.k8s.io. These do.
    releases: &[(33, "v1.33.4"), (34, "v1.34.3"), (35, "v1.35.2")],
    class_parameters: |_| json!({"type": "gp3", "encrypted": "true"}),
    fit_controller,
    fit_disks: |integration, objects| fit_disks(integration, objects),
};

fn region(integration: &Integration) -> Option<&str> {
    let ProviderSpec::Aws(aws) = &integration.cluster.provider else { return None };
    Some(&aws.region)
}

fn fit_controller(integration: &Integration, objects: &mut Vec<Value>) -> Option<()> {
    let (cluster, region) = (&integration.cluster, region(integration)?);
    let config = format!("[Global]\nRegion = {region}\nKubernetesClusterID = {}\n", cluster.id);
    objects.push(json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": CONFIG},
        "data": {CONFIG_KEY: config},
    }));
    let pod = on_control_planes(objects, CONTROLLER)?;
    give_config(pod, CONTROLLER, json!({"configMap": {"name": CONFIG}}))?;
    let controller = container(pod, CONTROLLER)?;
    let release = CLOUD.release(cluster);
    controller["image"] =
        format!("registry.k8s.io/provider-aws/cloud-controller-manager:{release}").into();
    set_flag(controller, "cluster-name", &cluster.id);
    set_flag(controller, "configure-cloud-routes", "false");
    // The role that comes with the manifest is the controller's own, and no other account's.
    set_flag(controller, "use-service-account-credentials", "false");
    Some(())
}

fn fit_disks(integration: &Integration, objects: &mut [Value]) -> Option<()> {
    let controller = container(on_control_planes(objects, DISK_CONTROLLER)?, PLUGIN)?;
    set_flag(controller, "k8s-tag-cluster-id", &integration.cluster.id);
    push(&mut controller["env"], json!({"name": "AWS_REGION", "value": region(integration)?}));
    // It is not on the host's network, so the metadata service would only keep it waiting.
    set_flag(container(pod(objects, DISK_AGENT)?, PLUGIN)?, "metadata-sources", "kubernetes");
    Some(())
}
