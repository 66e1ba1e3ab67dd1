# shellcheck shell=sh disable=SC2154
info=$(api --namespace kube-public get configmap cluster-info --output yaml)
printf '%s\n' "$info" | sed "s#\(certificate-authority-data:\) [A-Za-z0-9+/=]*#\1 $(base64 -w 0 "$pki/ca.crt")#" |
  api replace --filename -
# The API servers only ever add to this list, by which others such as metrics-server admit clients.
api --namespace kube-system delete configmap extension-apiserver-authentication --ignore-not-found --wait=false
is_back() { api --namespace kube-system get configmap extension-apiserver-authentication >/dev/null 2>&1; }
within 120 'the API server to list its client CAs again' is_back
