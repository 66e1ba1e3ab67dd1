# shellcheck shell=sh disable=SC2154
# await SECONDS COMMAND...; what it last printed is left in $said.
await() {
  end=$(($(date +%s) + $1))
  shift
  until said=$("$@" 2>&1); do
    [ "$(date +%s)" -lt "$end" ] || return 1
    sleep 1
  done
}
fail() {
  printf '%s\n' "$said" "$1"
  exit 1
}
all_serve() { etcdctl --command-timeout 5s endpoint health --cluster; }
new_one_serves() { now=$(etcd_process) && [ "$now" != "$old" ] && all_serve; }
# kubeadm tells that etcd has restarted by a change to this Pod, so it must not lag.
api_shows_it() {
  kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 5s --namespace kube-system \
    get pod "etcd-$node" --output 'jsonpath={.spec.containers[0].image}' | grep -xF "$image"
}
# The kubelet passes over a name that starts with a dot.
next=${manifest%/*}/.etcd.yaml.hullwright-new
write_manifest() {
  cp -p "$manifest" "$next"
  printf '%s\n' "$1" >"$next"
  sync "$next"
  mv "$next" "$manifest"
}

await 120 all_serve || fail 'etcd was left as it is, since not all of its members are healthy'
old=$(etcd_process)
before=$(cat "$manifest")
after=$(printf '%s\n' "$before" | sed "s#$old_image#$image#g")
[ "$after" != "$before" ] || fail "$manifest no longer names $old_image; apply again"
if has_peers; then begin_restarts; fi
write_manifest "$after"
if ! await 240 new_one_serves; then
  # Patches of one minor share their data's format.
  write_manifest "$before"
  fail "etcd did not become healthy on $image in four minutes, so it has its old image again"
fi
await 180 api_shows_it || fail "etcd runs on $image, but the API does not show it; apply again"
