apiVersion: hullwright/v1
kind: Cluster
name: lab-313c38a0
version: 1.34.3
network: {podCidr: 10.240.0.0/16}
api:
  extraNames: [k8s.example.com]
  args: {apiServer: {event-ttl: 2h}}
storage: {volumesPerNode: 1}
releases:
  - {name: app, chart: app, values: {word: plain, token: {fromFile: token}}}
pools:
  - {name: master, role: control-plane}
  - name: worker
    role: worker
    labels: {tier: web}
    taints: [{key: only, value: web, effect: PreferNoSchedule}]
    kubelet: {maxPods: 50}
    kubeletArgs: {kube-api-qps: 42}
    containerd: {plugins: {io.containerd.grpc.v1.cri: {max_concurrent_downloads: 7}}}
    sysctls: {net.core.somaxconn: 999}
    files:
      - {path: /etc/example/motd, content: hello}
      - {path: /etc/example/token, content: {fromFile: token}}
