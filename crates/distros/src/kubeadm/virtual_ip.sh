# shellcheck shell=sh
manifests=/etc/kubernetes/manifests
signal_static_pod() {
  ctr --namespace k8s.io containers list --quiet \
    "labels.\"io.kubernetes.pod.namespace\"==kube-system,labels.\"io.cri-containerd.kind\"==container,labels.\"io.kubernetes.pod.name\"~=\"^$2-\"" |
    xargs -rn1 ctr --namespace k8s.io tasks kill --signal "$1" 2>/dev/null || true
}
# kube-vip reads its certificate only once. Asked to end, it hands the address on first.
# The second name is that of upstream's manifest, which an adopted cluster may have.
restart_kube_vip() {
  for pod in hullwright-virtual-ip kube-vip; do
    if grep -qsF admin.conf "$manifests/$pod.yaml"; then signal_static_pod SIGTERM "$pod"; fi
  done
}
# The address that our pod is set up to hold, if there is one.
virtual_ip() {
  sed -sn -e '/"name": "address"/{n;s/.*"value": "\([0-9.]*\)".*/\1/p}' -e 's#^ *\([0-9.]*\)/32$#\1#p' \
    "$manifests/hullwright-virtual-ip.yaml" /etc/hullwright/keepalived.conf \
    /etc/hullwright/virtual-ip/keepalived.conf 2>/dev/null | head -n 1
}
# A holder that is killed leaves the address on the link for good, and one that lives puts it back.
drop_virtual_ip() {
  [ -n "$1" ] || return 0
  signal_static_pod SIGKILL hullwright-virtual-ip
  ip -4 -o address show to "$1/32" | while read -r _ link _ held _; do
    if [ "$held" = "$1/32" ]; then ip address delete "$held" dev "$link" || true; fi
  done
}
