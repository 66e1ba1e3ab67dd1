# shellcheck shell=sh disable=SC2154,SC2086
# The files and services of MicroK8s.
common=/var/snap/microk8s/common
tokens=$snap/credentials/cluster-tokens.txt

frame snap
if listed=$(within 10 snap list microk8s); then
    printf '%s\n' "$listed"
    case $listed in *held*) ;; *) within 10 snap refresh --time ;; esac
fi
state_folders $snap/certs $snap/var/kubernetes/backend $common/var/lib/kubelet
disks $snap/ $common/var/lib/kubelet $common/var/lib/containerd

paths $snap/args/* $snap/var/lock/* $snap/credentials/*
checksums $snap/args/kube* $tokens
for name in kubelite kubelet kube-apiserver kube-controller-manager kube-scheduler kube-proxy; do
    configs $snap/args/$name
done
files $snap/var/kubernetes/backend/cluster.yaml

# Of each token, only its line and the time at which it ends.
for path in $tokens $snap/credentials/persistent-cluster-tokens.txt; do
    [ -f $path ] || continue
    frame "tokens $path"
    sed -E 's/^[^|]*[^|[:space:]][^|]*/token/; s/[|].*[^0-9[:space:]].*/|0/' $path
done

journals snap.microk8s.daemon-containerd snap.microk8s.daemon-k8s-dqlite
# kubelite's wrapper traces itself for seconds before each start, so a crash loop is mostly caught
# there, and the last words are those of the run before.
frame kubelite
if [ "$(property $kubelet ActiveState)" != inactive ] &&
    within 5 journalctl -q -b -o cat --since=-20s UNIT=$kubelet.service | grep -qi 'main process exited'; then
    frame "log journal of $kubelet"
    within 5 journalctl -q -b -o cat -n 3000 --since=-30s -u $kubelet.service | grep -avE '^(\+| {2})' | tail -n 400 | cut -c 1-2000
else
    journals $kubelet
fi
