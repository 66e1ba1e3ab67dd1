# shellcheck shell=sh disable=SC2154
rm -rf "$next" "$next.new"
install -d -m 700 "$next.new"
kubeadm init phase certs "$phase" --cert-dir "$next.new" --kubernetes-version "$version"
sync "$next.new"/*
mv "$next.new" "$next"
