# shellcheck shell=sh
# The ends of the logs of containers that have lately been started again. Each run has a number.
find /var/log/pods -type f -name '[1-9]*.log' -mmin -10 2>/dev/null | sort | head -n 20 |
  while read -r log; do
    echo "==> $log"
    tail -n 50 "$log"
  done
