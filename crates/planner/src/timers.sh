# shellcheck shell=sh disable=SC2154
for unit in /etc/systemd/system/hullwright-*.timer; do
  if [ -e "$unit" ]; then set -- "$@" "${unit##*/}"; fi
done
[ $# -gt 0 ] || exit 0
# A line for each, in turn.
states=$(allowing '3 4' systemctl is-active "$@")$nl
for unit; do
  case ${states%%"$nl"*} in
    active) ;;
    inactive | failed | activating | deactivating | unknown) printf '%s\n' "$unit" ;;
    *) failed "systemctl does not say whether $unit runs" ;;
  esac
  states=${states#*"$nl"}
done
