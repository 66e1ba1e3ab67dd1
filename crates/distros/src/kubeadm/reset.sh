# shellcheck shell=sh disable=SC2154
# With no credentials, kubeadm does not wait for a control plane that may be gone.
systemctl stop kubelet
rm -f /etc/kubernetes/kubelet.conf /etc/kubernetes/bootstrap-kubelet.conf
if [ -e /etc/kubernetes/manifests/etcd.yaml ] || [ -e /var/lib/etcd/member ]; then
  end_static_pods etcd kube-apiserver
  move_aside /var/lib/etcd/member
  move_aside /etc/kubernetes/admin.conf
  move_aside /var/lib/hullwright/pki
fi
for own in encryption.yaml next-ca next-sa; do move_aside "/var/lib/hullwright/$own"; done
# The kubelet writes this for its graceful shutdown.
rm -f /etc/systemd/logind.conf.d/99-kubelet.conf
rmdir /etc/systemd/logind.conf.d 2>/dev/null || true
spare_declared
# Each upgrade leaves a copy of etcd's data there.
move_aside /etc/kubernetes/tmp
# Keys that a killed job may have left.
rm -rf /run/hullwright/pki.* /etc/kubernetes/.*.hullwright-new
kubeadm reset --force --cri-socket unix:///run/containerd/containerd.sock
put_back_declared
# kubeadm leaves these, and the node may get another pod range.
rm -rf "$cni_config" /run/cni-leases/hullwright
ip link delete cni0 2>/dev/null || true
