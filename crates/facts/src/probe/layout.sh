# shellcheck shell=sh disable=SC2034
# Whose files this machine holds. Another's leftovers do not outrank a kubelet that kubeadm set up.
frame layout
snap=/var/snap/microk8s/current
layout=kubeadm kubelet=kubelet more_units=
if [ -d $snap/args ]; then
    layout=microk8s kubelet=snap.microk8s.daemon-kubelite
    for name in kubelite containerd k8s-dqlite cluster-agent apiserver-proxy; do
        more_units="$more_units snap.microk8s.daemon-$name.service"
    done
elif [ -d /etc/origin/node ]; then
    layout=openshift3 kubelet=origin-node
    if [ -f /etc/sysconfig/atomic-openshift-node ]; then kubelet=atomic-openshift-node; fi
    more_units='origin-node.service atomic-openshift-node.service'
fi
if [ $layout != kubeadm ] && [ -f /etc/kubernetes/pki/ca.crt ] &&
    is_enabled kubelet.service && ! is_active $kubelet.service; then
    layout=kubeadm kubelet=kubelet
fi
echo $layout
