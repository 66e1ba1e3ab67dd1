# A Consul agent on every node, the master too, and no other pod there.
#
#   examples/consul/build-image.sh
#   sudo hullwright apply -f examples/consul.yaml
#   kubectl -n consul exec consul-server-0 -- consul members
apiVersion: hullwright/v1
kind: Cluster
name: consul
pools:
  - {name: master, role: control-plane, count: 1}
  - {name: worker, role: worker, count: 3}
storage: {}
releases:
  - name: consul
    namespace: consul
    chart: consul/chart
    images: [consul/image.tar]
    everyNode: true
