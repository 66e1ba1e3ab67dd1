# shellcheck shell=sh
# kubeadm and containerd sync nothing that they write.
flush() {
  # The sync of RHEL 7 takes no flags. /proc has nothing to write, so it can fail in no other way.
  sync --file-system /proc 2>/dev/null || { sync; return; }
  set --
  for folder in /etc /opt /usr/local /var/lib/kubelet /var/lib/containerd /var/snap; do
    if [ -d "$folder" ]; then set -- "$@" "$folder"; fi
  done
  sync --file-system "$@"
}
