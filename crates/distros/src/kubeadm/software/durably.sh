# shellcheck shell=sh disable=SC2154,SC2046
# containerd takes an image for unpacked before its files have reached the disk. So each is noted
# with the boot until it is flushed, and one that a power cut has caught is fetched anew.
drop_cut_image() {
  cut=$(cut_image)
  [ -n "$cut" ] || return 0
  digest=$(ctr --namespace k8s.io images list "name==$cut" | awk 'NR == 2 { print $3 }')
  # The lease of the fetch that was cut would keep its layers for a day.
  ctr --namespace k8s.io leases list --quiet 'labels."containerd.io/gc.expire"' |
    xargs -r ctr --namespace k8s.io leases delete --sync
  [ -z "$digest" ] ||
    ctr --namespace k8s.io images delete --sync $(ctr --namespace k8s.io images list --quiet "target.digest==$digest")
  rm "$unflushed"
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
