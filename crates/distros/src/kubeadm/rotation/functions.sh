# shellcheck shell=sh disable=SC2154,SC2034
pki=/etc/kubernetes/pki
# replace PATH MODE TEXT. The kubelet passes over a name that starts with a dot.
replace() {
  beside=${1%/*}/.${1##*/}.hullwright-new
  (umask 077 && printf '%s' "$3" >"$beside")
  chmod "$2" "$beside"
  sync "$beside"
  mv -f "$beside" "$1"
  sync "${1%/*}"
}
# edit PATH SED_SCRIPT
edit() {
  edited=$(sed "$2" "$1")
  replace "$1" 600 "$edited
"
}
keep_pair() {
  install -d -m 700 "${1%/*}"
  replace "$2" 600 "$private"
  replace "$1" 600 "$public"
}
# trust PEM. ca.crt comes last, as it tells the phase.
trust() {
  encoded=$(printf '%s' "$1" | base64 -w 0)
  for name in kubelet admin super-admin controller-manager scheduler; do
    [ ! -e "/etc/kubernetes/$name.conf" ] || edit "/etc/kubernetes/$name.conf" "s#\(certificate-authority-data:\).*#\1 $encoded#"
  done
  replace "$pki/ca.crt" 644 "$1"
}
# The controller manager signs only with a file that holds one certificate.
sign_with() {
  edit /etc/kubernetes/manifests/kube-controller-manager.yaml "s#\(--cluster-signing-cert-file=\)[^\"]*#\1$1#"
}
# within SECONDS WHAT COMMAND...
within() {
  deadline=$(($(date +%s) + $1)) what=$2
  shift 2
  until "$@"; do
    if [ "$(date +%s)" -gt "$deadline" ]; then
      echo "gave up waiting for $what"
      return 1
    fi
    sleep 0.5
  done
}
api() { kubectl --kubeconfig /etc/kubernetes/admin.conf --cache-dir /run/hullwright/kubectl --request-timeout 60s "$@"; }
