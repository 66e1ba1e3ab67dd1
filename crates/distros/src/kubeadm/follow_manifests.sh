# shellcheck shell=sh disable=SC2154
# For a script that is about to replace the control plane's manifests, etcd's first. Left alone, the
# kubelet takes over ten seconds to start each new pod, and an API server whose etcd is restarting
# keeps its clients waiting, the kubelet among them.
begin_restarts() {
  follower='' api_seconds=1
  trap end_restarts EXIT
  if has_peers; then
    api_seconds=$drain_seconds
    systemctl stop kubelet
    step_aside
  fi
  follow_manifests "$(manifest_sums)" >/dev/null 2>&1 &
  follower=$!
}
end_restarts() {
  [ -z "$follower" ] || kill "$follower" 2>/dev/null || true
  systemctl start kubelet
}
manifest_sums() {
  cd "$manifests" && cksum etcd.yaml kube-apiserver.yaml kube-controller-manager.yaml kube-scheduler.yaml
}
follow_manifests() {
  set +e
  seen=$1
  while sleep 0.2; do
    # Each is missing for a moment as it is replaced.
    now=$(manifest_sums) || continue
    changed=$(printf '%s\n' "$now" | grep -vxF "$seen" | sed 's/.* //; s/\.yaml$//')
    seen=$now
    for name in $changed; do end_old "$name"; done
    [ -z "$changed" ] || systemctl restart kubelet
  done
}
end_old() {
  case $1 in
    etcd)
      if server=$(api_process); then kill -KILL "$server"; fi
      old=$(etcd_process) seconds=10
      ;;
    kube-apiserver)
      [ "$api_seconds" = 1 ] || release_virtual_ip
      old=$(api_process) seconds=$api_seconds
      ;;
    *) old=$(static_process "$1" --kubeconfig=) seconds=5 ;;
  esac
  [ "$old" ] || return
  # A kubelet that runs has asked it to end already, and a second signal would cut that short.
  systemctl --quiet is-active kubelet || kill -TERM "$old"
  await_end "$old" "$seconds"
}
