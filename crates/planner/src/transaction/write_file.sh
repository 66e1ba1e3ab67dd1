# shellcheck shell=sh
write_file() {
  mkdir -p -- "${1%/*}/"
  rm -f -- "$(beside "$1")"
  (umask 077 && base64 -d >"$(beside "$1")")
  if [ "$2" != same ]; then
    chmod "$2" -- "$(beside "$1")"
  elif [ -e "$1" ]; then
    chown --reference="$1" -- "$(beside "$1")"
    chmod --reference="$1" -- "$(beside "$1")"
  fi
  move_into_place "$1"
}
