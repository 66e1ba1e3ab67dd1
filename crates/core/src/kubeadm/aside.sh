# shellcheck shell=sh
# Nothing is erased: what kubeadm could not use is moved here.
aside=/var/lib/hullwright/aside/$(date +%s)
move_aside() {
  [ -e "$1" ] || return 0
  install -d -m 700 "$aside${1%/*}"
  mv "$1" "$aside$1"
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
