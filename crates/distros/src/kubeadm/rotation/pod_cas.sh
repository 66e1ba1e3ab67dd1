# shellcheck shell=sh disable=SC2154
have_it() {
  for file in /var/lib/kubelet/pods/*/volumes/kubernetes.io~projected/kube-api-access-*/ca.crt; do
    [ -e "$file" ] || continue
    case $(cat "$file") in *"$new"*) ;; *) return 1 ;; esac
  done
}
# Left alone, the kubelet takes a minute or two to bring a running pod's copy up to date.
have_it || systemctl restart kubelet
within 180 "the new CA in every pod's volume" have_it
