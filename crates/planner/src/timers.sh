# shellcheck shell=sh
for unit in /etc/systemd/system/hullwright-*.timer; do
  if [ -e "$unit" ] && ! is_active "${unit##*/}"; then printf '%s\n' "${unit##*/}"; fi
done
