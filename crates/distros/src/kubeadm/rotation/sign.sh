# shellcheck shell=sh disable=SC2154
replace "$pki/ca.key" 600 "$private"
trust "$both"
sed -i "s#@STAGING@#$pki#" "$config"
kubeadm certs renew all --config "$config"
sync --file-system "$pki"
# kubeadm has left only the first in the kubeconfigs.
trust "$both"
replace "$signer" 644 "$public"
