# shellcheck shell=sh
# A power cut may have left kubeadm's files there, and empty. It would neither use nor replace them.
for path; do
  if [ -f "$path" ] && [ ! -s "$path" ]; then rm "$path"; fi
done
# It holds only the token of a join that was cut short.
rm -f /etc/kubernetes/bootstrap-kubelet.conf
