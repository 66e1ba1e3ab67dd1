# A master and its workers on EC2, in a subnet and a security group that exist already.
# Put in your own ids, key pair and address. See docs/aws.md.
apiVersion: hullwright/v1
kind: Cluster
name: k8s
provider:
  aws:
    region: ap-south-1
    subnetIds: [subnet-0123456789abcdef0]
    securityGroupIds: [sg-0123456789abcdef0]
    keyPair: k8s
access:
  allowFrom: [192.0.2.1]
  identityFile: ~/.ssh/k8s.pem
network: {plugin: flannel, podCidr: 10.240.0.0/16}
pools:
  # A t3.micro is too small for a control plane.
  - {name: master, role: control-plane, machine: {type: t3.small, image: amazon-linux-2023}}
  # A new account's 5 vCPUs leave room for one. Three need a quota of 8.
  - {name: worker, role: worker, count: 1, machine: {type: t3.micro, image: amazon-linux-2023}}
