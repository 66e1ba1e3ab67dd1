# shellcheck shell=sh disable=SC2154
# Ends the script unless the certificates were renewed.
ends_within() {
  for file in $renewed; do
    file=/etc/kubernetes/$file
    [ -e "$file" ] || continue
    case $file in
      *.conf) pem=$(sed -n 's/^ *client-certificate-data: //p' "$file" | base64 -d) ;;
      *) pem=$(cat "$file") ;;
    esac
    if printf '%s\n' "$pem" | openssl x509 -noout -checkend "$1" 2>/dev/null | grep -q 'will expire'; then return 0; fi
  done
  return 1
}
day=86400
# All control planes' certificates end on one day, so each picks a moment of its own in two weeks.
own=$(cksum </etc/machine-id | cut -d' ' -f1)
ends_within $((31 * day + own % (14 * day))) || exit 0
# A change that is under way goes first.
for sign in /var/lib/hullwright/transaction/armed /run/systemd/transient/hullwright-job-*.service; do
  if [ -e "$sign" ]; then exit 0; fi
done
if ! ends_within $((7 * day)) && ! etcdctl endpoint health --cluster >/dev/null 2>&1; then
  echo 'the renewal waits until every member of etcd is healthy'
  exit 1
fi
kubeadm certs renew all
# kubeadm writes only the first of the CAs that a rotation has the node trust.
trusted=$(base64 -w 0 /etc/kubernetes/pki/ca.crt)
for file in $renewed; do
  case $file in *.conf) [ ! -e "/etc/kubernetes/$file" ] ||
    sed -i "s#\(certificate-authority-data:\).*#\1 $trusted#" "/etc/kubernetes/$file" ;;
  esac
done
sync --file-system /etc/kubernetes
