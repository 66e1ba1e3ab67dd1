# shellcheck shell=sh
# A kubelet that has no certificate asks for one, here with the one that it had.
current=/var/lib/kubelet/pki/kubelet-client-current.pem bootstrap=/etc/kubernetes/bootstrap-kubelet.conf
if [ -L "$current" ]; then
  earlier=$(sed "s#$current#$(readlink -f "$current")#" /etc/kubernetes/kubelet.conf)
  replace "$bootstrap" 600 "$earlier"
fi
systemctl stop kubelet
rm -f "$current" /var/lib/kubelet/pki/kubelet-server-current.pem
systemctl start kubelet
within 180 "the kubelet's new certificate" test -e "$current"
sync --file-system "$current"
rm "$bootstrap"
