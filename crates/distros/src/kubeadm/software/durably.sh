# shellcheck shell=sh disable=SC2154,SC2046
# containerd takes an image for unpacked before its files have reached the disk. So each is noted
# with the boot until it is flushed, and one that a power cut has caught is fetched anew.
drop_cut_image() {
  cut=$(cut_image)
  [ -n "$cut" ] || return 0
  digest=$(ctr --namespace k8s.io images list "name==$cut" | awk 'NR == 2 { print $3 }')
  cut_leases | xargs -r ctr --namespace k8s.io leases delete --sync
  [ -z "$digest" ] ||
    ctr --namespace k8s.io images delete --sync $(ctr --namespace k8s.io images list --quiet "target.digest==$digest")
  rm "$unflushed"
}
# The lease of the fetch that was cut would keep its layers for a day. It was made after the note,
# and before this containerd started, unless the boot has set the clock back.
cut_leases() {
  noted=$(date -u -r "$unflushed" +%FT%TZ) started=$(date -u -r /run/containerd/containerd.sock +%FT%TZ)
  TZ=UTC ctr --namespace k8s.io leases list 'labels."containerd.io/gc.expire"' |
    awk -v noted="$noted" -v started="$started" 'NR > 1 && $2 >= noted && ($2 <= started || started < noted) { print $1 }'
}
begin_image() {
  read -r boot </proc/sys/kernel/random/boot_id
  install -d -m 700 "${unflushed%/*}"
  echo "$boot $1" >"$unflushed"
  sync "$unflushed"
}
end_image() {
  flush
  rm "$unflushed"
  sync "${unflushed%/*}"
}
