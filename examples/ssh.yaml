# Three machines of your own, behind a bastion. See docs/ssh.md.
apiVersion: hullwright/v1
kind: Cluster
name: own-hosts
protect: true
provider:
  ssh: {}
access:
  user: ops
  bastion: jump@bastion.example.com
version: "1.37"
pools:
  - name: master
    role: control-plane
    hosts: [192.0.2.10]
  - name: worker
    role: worker
    hosts:
      - 192.0.2.11
      - {address: gpu.example.com, port: 2222, privateAddress: 192.0.2.12, name: gpu-1}
