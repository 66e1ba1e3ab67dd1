# shellcheck shell=sh
# kubeadm and containerd sync nothing that they write. The sync of RHEL 7 takes no flags.
flush() {
  set --
  for folder in /etc /opt /usr/local /var/lib/kubelet /var/lib/containerd /var/snap; do
    if [ -d "$folder" ]; then set -- "$@" "$folder"; fi
  done
  sync --file-system "$@" 2>/dev/null || sync
}
