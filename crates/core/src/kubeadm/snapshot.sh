# shellcheck shell=sh
# etcd's folder is the only one of the host's that its etcdctl can write to.
snapshot=/var/lib/etcd/hullwright-snapshot
trap 'rm -f "$snapshot" "$snapshot.part"' EXIT
etcdctl snapshot save "$snapshot" >&2
exec <"$snapshot"
rm -f "$snapshot"
cat
