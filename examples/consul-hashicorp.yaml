# HashiCorp's own Consul chart: a client agent on every node, and Services synced into the catalogue.
# The nodes pull its images, so they need the outside world.
#
#   sudo hullwright apply -f examples/consul-hashicorp.yaml
apiVersion: hullwright/v1
kind: Cluster
name: consul-hashicorp
provider:
  local: {uplink: true}
pools:
  - {name: master, role: control-plane, count: 1}
  - {name: worker, role: worker, count: 3}
storage: {}
releases:
  - name: consul
    namespace: consul
    repo: https://helm.releases.hashicorp.com
    chart: consul
    version: 2.0.3
    # In place of `client.tolerations`, which this chart wants as YAML inside a string.
    everyNode: true
    values:
      global: {name: consul}
      # The chart has no agents unless they are asked for.
      client: {enabled: true}
      syncCatalog: {enabled: true}
      connectInject: {enabled: false}
