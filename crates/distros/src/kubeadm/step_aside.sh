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
# After has_peers. Nothing here may keep the node from going on with what it was asked to do.
step_aside() {
  # Only the leader can give its place away; anyone else is refused at once.
  for peer in $peers; do
    if etcdctl --command-timeout 2s move-leader "$peer" 2>/dev/null; then break; fi
  done
  held=$(virtual_ip)
  if [ "$held" ] && [ "$(ip -4 -o address show to "$held/32")" ]; then
    signal_static_pod SIGTERM hullwright-virtual-ip
  fi
  # It leaves the `kubernetes` Service at once, and serves on while that news spreads.
  server=$(api_process) || return 0
  kill -TERM "$server" || return 0
  timeout "$drain_seconds" tail --pid "$server" --sleep-interval 0.1 -f /dev/null || kill -KILL "$server" || true
}
# An API server asks only its own etcd, and would keep its clients waiting while that restarts. So it
# is kept down until a new etcd serves, its own manifest changes, or `etcd_has_restarted` is called.
etcd_will_restart() {
  keeper=
  has_peers || return 0
  step_aside
  keep_api_down "$(etcd_process)" "$(cksum "$manifests/kube-apiserver.yaml")" >/dev/null 2>&1 &
  keeper=$!
}
keep_api_down() {
  while [ "$(cksum "$manifests/kube-apiserver.yaml")" = "$2" ]; do
    if now=$(etcd_process) && [ "$now" != "$1" ] && etcdctl --command-timeout 1s endpoint health; then
      # This ends the kubelet's back-off.
      systemctl restart kubelet
      return
    fi
    if server=$(api_process); then kill -KILL "$server" || true; fi
    sleep 0.3
  done
}
etcd_has_restarted() {
  if [ "$keeper" ] && kill "$keeper" 2>/dev/null; then systemctl restart kubelet; fi
}
