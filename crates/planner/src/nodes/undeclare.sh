# shellcheck shell=sh disable=SC2154
# Declared files, which may hold secrets, and sysctls go back to what they replaced.
undeclare() {
  [ -f "$ledger/settings/watched" ] || return 0
  while read -r _ path; do
    original=$ledger/settings/originals/$(printf %s "$path" | sha256sum | cut -c -16)-${path##*/}
    if [ "$path" != "${path#/proc/sys/}" ]; then
      if [ -e "$original" ] && [ -e "$path" ]; then cat "$original" >"$path"; fi
    elif [ -e "$original" ] || [ -L "$original" ]; then
      mkdir -p -- "${path%/*}/"
      cp -aT --remove-destination -- "$original" "$path"
    else
      rm -f -- "$path"
    fi
  done <"$ledger/settings/watched"
  # Only those that are empty, the deepest first.
  cat "$ledger"/settings/originals/*.folders 2>/dev/null | sort -ru | xargs -rd '\n' rmdir -- 2>/dev/null || true
  systemctl daemon-reload
}
