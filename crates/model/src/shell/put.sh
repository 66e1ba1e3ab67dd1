# shellcheck shell=sh
ledger=/var/lib/hullwright
# Notes a path as ours, first keeping the bytes that were there.
note_path() {
  grep -qsxF -- "$1" "$ledger/written" && return
  install -d -m 700 "$ledger" "$ledger/replaced"
  if [ -e "$1" ]; then
    cp -a --parents -- "$1" "$ledger/replaced"
    [ -L "$1" ] || sync -- "$ledger/replaced$1"
  fi
  printf '%s\n' "$1" >>"$ledger/written"
}
claim() {
  note_path "$1"
  sync -- "$ledger/written"
}
put() {
  note_path "$1"
  mkdir -p -- "${1%/*}"
  # The kubelet would take any other name in its folder for a second manifest.
  set -- "$1" "$2" "${1%/*}/.${1##*/}.hullwright-new"
  (umask 077 && cat >"$3")
  chmod "$2" -- "$3"
  sync -- "$ledger/written" "$3"
  mv -f -- "$3" "$1"
  sync -- "${1%/*}"
}
