# shellcheck shell=sh
# Has `find` print those that are more open than 600, of the files that the CIS benchmark wants so.
over_closed() {
  given=$#
  for path in /var/lib/kubelet/config.yaml /etc/kubernetes/admin.conf /etc/kubernetes/super-admin.conf \
    /etc/kubernetes/kubelet.conf /etc/kubernetes/controller-manager.conf /etc/kubernetes/scheduler.conf \
    /etc/kubernetes/manifests/etcd.yaml /etc/kubernetes/manifests/kube-apiserver.yaml \
    /etc/kubernetes/manifests/kube-controller-manager.yaml /etc/kubernetes/manifests/kube-scheduler.yaml \
    /etc/kubernetes/pki/ca.key /etc/kubernetes/pki/sa.key /etc/kubernetes/pki/front-proxy-ca.key \
    /etc/kubernetes/pki/etcd/ca.key /etc/kubernetes/pki/hullwright-encryption.yaml \
    /etc/systemd/system/kubelet.service /etc/systemd/system/kubelet.service.d/10-kubeadm.conf \
    /usr/lib/systemd/system/kubelet.service /usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf; do
    if [ -f "$path" ]; then set -- "$@" "$path"; fi
  done
  [ $# = "$given" ] || "$@" -maxdepth 0 -type f -perm /177
}
