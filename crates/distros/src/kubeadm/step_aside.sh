# shellcheck shell=sh disable=SC2154
api_process() { static_process kube-apiserver --etcd-servers=; }
# Prints the ids of etcd's other members that answer.
list_peers() {
  own=$(etcdctl --command-timeout 2s endpoint status | cut -d, -f2)
  etcdctl --dial-timeout 1s --command-timeout 2s endpoint status --cluster | cut -d, -f2 | grep -vxF -- "$own"
}
has_peers() {
  peers=$(list_peers 2>/dev/null) && etcdctl --command-timeout 2s endpoint health >/dev/null 2>&1
}
release_virtual_ip() {
  held=$(virtual_ip)
  if [ "$held" ] && [ "$(ip -4 -o address show to "$held/32")" ]; then
    # Answers that are under way still need it as their source. The kernel takes this copy away.
    # kube-vip's next holder may take over four seconds to notice, and until then this node serves.
    if grep -qs keepalived "$manifests/hullwright-virtual-ip.yaml"; then stays=2; else stays=5; fi
    ip address replace "$held/32" dev lo valid_lft "$stays" preferred_lft "$stays" || true
    signal_static_pod SIGTERM hullwright-virtual-ip
  fi
}
# await_end PID SECONDS; after those it is killed.
await_end() { timeout "$2" tail --pid "$1" --sleep-interval 0.1 -f /dev/null || kill -KILL "$1" || true; }
# After has_peers. Nothing here may keep the node from going on with what it was asked to do.
step_aside() {
  # Only the leader can give its place away; anyone else is refused at once.
  for peer in $peers; do
    if etcdctl --command-timeout 2s move-leader "$peer" 2>/dev/null; then break; fi
  done
  release_virtual_ip
  # It leaves the `kubernetes` Service at once, and serves on while that news spreads.
  if server=$(api_process) && kill -TERM "$server"; then await_end "$server" "$drain_seconds"; fi
}
