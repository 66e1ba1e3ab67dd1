# shellcheck shell=sh disable=SC2154
pull() {
  ctr --namespace k8s.io images check --quiet "name==$1" 2>/dev/null | grep -qxF "$1" && return
  begin_image "$1"
  for attempt in 1 2 3; do
    said=$(ctr --namespace k8s.io images pull --local --hosts-dir "$hosts" "$1" 2>&1 >/dev/null) && { end_image; return; }
    case $said in *': not found') break ;; esac
    sleep "$attempt"
  done
  end_image
  fail "$said" "cannot pull $1. $advice"
}
