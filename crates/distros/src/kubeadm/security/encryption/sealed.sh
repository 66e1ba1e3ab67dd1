# shellcheck shell=sh disable=SC2154
# Says `yes` if etcd holds Secrets under keys of ours that this node no longer has.
data=/var/lib/etcd/member/snap/db manifest=/etc/kubernetes/manifests/kube-apiserver.yaml
if [ -s "$keys" ] || [ -s "$spare" ] || ! present "$data"; then absent; fi
# The data may be gigabytes.
if [ -s "$manifest" ] && ! allowing 1 grep -qF "$keys" "$manifest"; then absent; fi
if allowing 1 grep -qaF k8s:enc:secretbox:v1:hullwright- "$data"; then echo yes; fi
