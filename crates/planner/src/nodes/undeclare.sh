# shellcheck shell=sh disable=SC2154
# put_back ORIGINAL PATH: with no original, the path was ours alone.
put_back() {
  if [ -e "$1" ] || [ -L "$1" ]; then
    mkdir -p -- "${2%/*}/"
    cp -aT --remove-destination -- "$1" "$2"
  else
    rm -f -- "$2"
  fi
}

# Declared files, which may hold secrets, and sysctls go back to what they replaced.
undeclare() {
  [ -f "$ledger/settings/watched" ] || return 0
  while read -r _ path; do
    original=$ledger/settings/originals/$(printf %s "$path" | sha256sum | cut -c -16)-${path##*/}
    if [ "$path" != "${path#/proc/sys/}" ]; then
      if [ -e "$original" ] && [ -e "$path" ]; then cat "$original" >"$path"; fi
    else
      put_back "$original" "$path"
    fi
  done <"$ledger/settings/watched"
  # Only those that are empty, the deepest first.
  cat "$ledger"/settings/originals/*.folders 2>/dev/null | sort -ru | xargs -rd '\n' rmdir -- 2>/dev/null || true
  systemctl daemon-reload
}
