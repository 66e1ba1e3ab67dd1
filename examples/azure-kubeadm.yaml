# One control plane and two workers on Azure, which outlast a reboot. See docs/azure.md.
# The workers have one vCPU each, so that all three fit in a free trial's four.
apiVersion: hullwright/v1
kind: Cluster
name: azure-kubeadm
provider:
  azure: {location: swedencentral}
access:
  allowFrom: [203.0.113.7] # your own public address
version: "1.33"
network: {plugin: flannel, machineCidr: 10.0.1.0/24, podCidr: 10.244.0.0/16}
pools:
  - name: master
    role: control-plane
    count: 1
    machine: {type: Standard_B2s_v2, image: ubuntu-22.04, diskType: Premium_LRS}
  - name: worker
    role: worker
    count: 2
    machine: {type: Standard_F1as_v7, image: ubuntu-22.04, diskType: Premium_LRS}
