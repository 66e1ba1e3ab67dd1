# shellcheck shell=sh disable=SC2154
is_published() {
  published=$(api --namespace kube-system get configmap kube-root-ca.crt --output 'jsonpath={.data.ca\.crt}') || return
  case $published in *"$new"*) ;; *) return 1 ;; esac
}
within 180 'the controller manager to publish the new CA' is_published
