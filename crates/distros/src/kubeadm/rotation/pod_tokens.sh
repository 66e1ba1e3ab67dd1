# shellcheck shell=sh
# The kubelet keeps tokens only in its memory, so a new one asks for each again.
began=$(mktemp)
trap 'rm -f "$began"' EXIT
systemctl restart kubelet
are_new() {
  for token in /var/lib/kubelet/pods/*/volumes/kubernetes.io~projected/kube-api-access-*/token; do
    # shellcheck disable=SC3013
    if [ -e "$token" ] && [ ! "$token" -nt "$began" ]; then return 1; fi
  done
}
within 180 "every pod's new token" are_new
