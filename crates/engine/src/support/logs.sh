# shellcheck shell=sh disable=SC2154
# Prints the end of the journal and of each container's log, each after a line with $marker and its path.
printf '\n%s journal.log\n' "$marker"
journalctl --no-pager --output short-iso --lines "$lines" 2>&1 | tail -c "$journal_bytes"
cd /var/log 2>/dev/null || exit 0
find -L pods -type f -name '*.log' 2>/dev/null | while read -r path; do
  printf '\n%s %s\n' "$marker" "$path"
  tail -c "$log_bytes" "$path" || true
done
