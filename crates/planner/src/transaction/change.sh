# shellcheck shell=sh disable=SC2154
lock
if [ -e "$home/armed" ]; then
  echo 'an earlier change has been neither confirmed nor undone'
  exit 1
fi
rm -rf "$home"
install -d -m 700 "${home%/*}" "$home" "$home/old"
echo "$id" >"$home/id"
: >"$home/new-folders"
: >"$home/were-active"
printf '%s\n' "$originals" "${originals%/*}" >"$home/spare-folders"

missing_folders() {
  folder=${1%/*}
  while [ -n "$folder" ] && [ ! -e "$folder" ]; do
    printf '%s\n' "$folder"
    folder=${folder%/*}
  done
}
keep_file() {
  if [ -d "$2" ]; then
    echo "$2 is a folder"
    exit 1
  fi
  if [ -e "$2" ] || [ -L "$2" ]; then cp -aT -- "$2" "$home/old/$1"; fi
  missing_folders "$2" >>"$home/new-folders"
}
keep_sysctl() {
  if [ ! -e "$2" ]; then
    echo "this kernel has no $2"
    exit 1
  fi
  cat "$2" >"$home/old/$1"
}
keep_unit() {
  case $(systemctl is-active -- "$1") in
    active | activating | reloading) printf '%s\n' "$1" >>"$home/were-active" ;;
  esac
}

start_timer() {
  set -- --quiet --unit "$(timer)" --on-active="$delay" --timer-property=AccuracySec=1s /bin/sh "$home/undo.sh"
  # Before 236, systemd has no --collect.
  systemd-run --collect "$@" 2>/dev/null || systemd-run "$@"
}

# A restart may take longer than the timer runs.
restart_by() {
  timeout 70 "$@" >"$home/said" 2>&1 9>&- &
  while kill -0 $! 2>/dev/null; do
    wind_timer
    sleep 1
  done
  if ! wait $!; then
    echo "$* fails: $(tail -n 3 "$home/said")"
    exit 1
  fi
}

write_sysctl() {
  if ! printf '%s\n' "$2" 2>/dev/null >"$1"; then
    echo "the kernel refuses $2 for $1"
    exit 1
  fi
  now=$(tr -s '\t ' ' ' <"$1")
  if [ "$now" != "$2" ]; then
    echo "$1 reads back as $now, not as $2; declare it in that form"
    exit 1
  fi
}
set_file_aside() {
  mirror "$1" "$2"
  mkdir -p "${2%/*}"
  missing_folders "$1" >"$2.folders"
}
give_file_back() {
  mirror "$1" "$2"
  if [ -e "$1.folders" ]; then cat "$1.folders" >>"$home/spare-folders"; fi
  rm -f "$1" "$1.folders"
}
set_sysctl_aside() {
  mkdir -p "${2%/*}"
  cat "$1" >"$2"
}
give_sysctl_back() {
  if [ -e "$1" ]; then cat "$1" >"$2"; fi
  rm -f "$1"
}
