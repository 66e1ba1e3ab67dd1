# shellcheck shell=sh disable=SC2154
if [ -e "$log" ]; then
  # The times sort as text.
  grep -aF k8s.io/removed-release "$log" | awk -v since="$(date -u -d '1 hour ago' +%FT%T)" '
    match($0, /"stageTimestamp":"[^"]*/) && substr($0, RSTART + 18, 19) > since' | tail -n 2000
else
  kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 20s get --raw /metrics |
    grep '^apiserver_requested_deprecated_apis' || true
fi
