# shellcheck shell=sh disable=SC2015
# A containerd that is down lists nothing.
[ -S /run/containerd/containerd.sock ] && has ctr && is_active containerd || absent
cut=$(cut_image)
run ctr --connect-timeout 5s --namespace k8s.io images list --quiet ${cut:+"name!=$cut"}
