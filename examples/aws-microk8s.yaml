# MicroK8s for the edge: a master and its workers on small EC2 machines, with DNS and Calico.
# It needs EC2 rights only (docs/policies/aws-machines.json). Put in your own address.
# See docs/microk8s.md.
apiVersion: hullwright/v1
kind: Cluster
name: edge
provider:
  aws:
    region: us-east-2
access:
  allowFrom: [192.0.2.1]
distribution: microk8s
version: "1.34"
pools:
  - {name: master, role: control-plane, machine: {type: t3.small}}
  # A new account's 5 vCPUs leave room for one. Two need a quota of 6.
  - {name: worker, role: worker, count: 1, machine: {type: t3.small}}
