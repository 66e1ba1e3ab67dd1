# The layout of openshift-azure.yaml as a new kubeadm cluster: a master, an infra node and a compute
# node, whose claims get Azure's disks. See docs/cloud-integration.md.
# The workers have one vCPU each, so that all three fit in a free trial's four.
apiVersion: hullwright/v1
kind: Cluster
name: azure-infra-compute
provider:
  azure: {location: swedencentral}
access:
  allowFrom: [203.0.113.7] # your own public address
version: "1.34"
cloudIntegration: {azure: {}}
pools:
  - name: master
    role: control-plane
    machine: {type: Standard_B2s_v2, diskType: Premium_LRS}
  # For routers, registries and monitoring, which must tolerate its taint.
  - name: infra
    role: worker
    machine: {type: Standard_F1as_v7, diskType: Premium_LRS}
    labels: {node-role.kubernetes.io/infra: "true"}
    taints: [{key: node-role.kubernetes.io/infra, effect: NoSchedule}]
  - name: compute
    role: worker
    machine: {type: Standard_F1as_v7, diskType: Premium_LRS}
    labels: {node-role.kubernetes.io/compute: "true"}
