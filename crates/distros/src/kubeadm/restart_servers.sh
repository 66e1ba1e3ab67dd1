# shellcheck shell=sh
# A new kubelet starts them at once, however often they have failed.
systemctl stop kubelet
if has_peers; then step_aside; fi
restart_kube_vip
end_static_pods kube-apiserver kube-controller-manager kube-scheduler etcd
systemctl start kubelet
