# shellcheck shell=sh
# Nothing is erased: what kubeadm could not use is moved here.
aside=/var/lib/hullwright/aside/$(date +%s)
move_aside() {
  [ -e "$1" ] || return 0
  install -d -m 700 "$aside${1%/*}"
  mv "$1" "$aside$1"
}
# Only kubeadm's own: the API server may need the user's files beside them to start at all.
move_kubernetes_aside() {
  for own in pki manifests tmp admin.conf super-admin.conf kubelet.conf bootstrap-kubelet.conf \
    controller-manager.conf scheduler.conf; do
    move_aside "/etc/kubernetes/$own"
  done
}
# Declared files may also lie among kubeadm's. The copies outlast a job that is killed.
spared=/var/lib/hullwright/spared
spare_declared() {
  [ -e /var/lib/hullwright/settings/watched ] || return 0
  install -d -m 700 "$spared"
  while read -r _ declared; do
    case $declared in /etc/kubernetes/*) ;; *) continue ;; esac
    if [ -f "$declared" ]; then (cd / && cp -a --parents "${declared#/}" "$spared"); fi
  done </var/lib/hullwright/settings/watched
  sync --file-system "$spared"
}
put_back_declared() {
  if [ -d "$spared/etc/kubernetes" ]; then
    mkdir -p /etc/kubernetes
    cp -a "$spared/etc/kubernetes/." /etc/kubernetes
    sync --file-system /etc/kubernetes
  fi
  rm -rf "$spared"
}
# Ends the containers that match a filter, or all of them. etcd loses nothing by it.
end_containers() {
  ctr --namespace k8s.io containers list --quiet "$@" |
    xargs -rn1 ctr --namespace k8s.io tasks kill --signal SIGKILL 2>/dev/null || true
}
end_static_pods() {
  for name; do
    end_containers "labels.\"io.kubernetes.pod.namespace\"==kube-system,labels.\"io.kubernetes.container.name\"==$name"
  done
}
# A new kubelet starts them at once, however often they have failed.
restart_static_pods() {
  systemctl stop kubelet
  end_static_pods "$@"
  systemctl start kubelet
}
