# shellcheck shell=sh
# The running etcd's own etcdctl, with this node's member and certificate. Later flags win.
pki=/etc/kubernetes/pki/etcd
if ! pid=$(static_process etcd "--peer-cert-file=$pki/"); then
  echo "etcdctl: found no running etcd; are you root?" >&2
  exit 1
fi
[ -n "${ETCDCTL_CACERT-}" ] || set -- --cacert "$pki/ca.crt" "$@"
[ -n "${ETCDCTL_CERT-}" ] || set -- --cert "$pki/peer.crt" --key "$pki/peer.key" "$@"
exec "/proc/$pid/root/usr/local/bin/etcdctl" "$@"
