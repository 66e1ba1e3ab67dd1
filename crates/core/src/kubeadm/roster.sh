# shellcheck shell=sh
[ -e /var/lib/etcd/member ] && etcd_process >/dev/null || exit 0
# etcdctl's list needs a quorum, so its answer proves that this member serves. The gateway's needs none.
if etcdctl --command-timeout 3s member list --write-out json; then
  echo serving
else
  cd /etc/kubernetes/pki/etcd &&
    curl --silent --noproxy '*' --max-time 2 --cacert ca.crt --cert peer.crt --key peer.key --data '{}' \
      https://127.0.0.1:2379/v3/cluster/member/list
fi
