# shellcheck shell=sh disable=SC2154
roll_out() {
  microk8s kubectl apply -f "$1" >/dev/null &&
    microk8s kubectl rollout status -n kube-system daemonset/calico-node --timeout "${seconds}s" &&
    microk8s kubectl rollout status -n kube-system deployment/calico-kube-controllers --timeout 300s
}
draft=$manifest.new
trap 'rm -f "$draft"' EXIT
cp -p "$manifest" "$draft"
if ! newer_calico >"$draft"; then
  echo 'Calico has been changed meanwhile, or the API does not answer; apply again'
  exit 1
fi
# Its pods are replaced one at a time, so one that does not start stops the rest.
if ! roll_out "$draft"; then
  roll_out "$manifest" || true
  echo "the snap's Calico did not start, and the old manifest was applied again. To stay with that,"
  echo "create $data/var/lock/no-manage-calico on this node"
  exit 1
fi
cp -p "$manifest" "$manifest.backup"
mv "$draft" "$manifest"
