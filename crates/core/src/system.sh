# shellcheck shell=sh disable=SC1091
echo "machine $(uname -m)"
(. /etc/os-release && printf '%s\n' "id $ID" "release ${VERSION_ID-}" "name ${PRETTY_NAME-$ID}")
for tool in apt-get gzip ip iptables nft tar; do
  command -v "$tool" >/dev/null && echo "tool $tool"
done
[ -e /usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf ] && echo 'kubeadm packaged'
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then echo 'cgroup v2'; else echo 'cgroup v1'; fi
version=$(containerd --version) && echo "containerd $version"
[ -d /etc/NetworkManager/conf.d ] && echo 'network-manager installed'

if [ -e /sys/fs/selinux/enforce ]; then
  grep -qx 1 /sys/fs/selinux/enforce && echo 'selinux enforcing'
  grep -qiE '^\s*SELINUX="?enforcing' /etc/selinux/config && echo 'selinux-at-boot enforcing'
fi

if command -v firewall-cmd >/dev/null; then
  systemctl --quiet is-enabled firewalld && echo 'firewalld-at-boot on'
  systemctl --quiet is-active firewalld && echo "firewalld running $(firewall-cmd --get-policies)"
fi
if [ -e /etc/hullwright/node-ports.sh ] && nft list table ip hullwright-node-ports >/dev/null 2>&1; then
  echo 'node-ports closed'
fi
if command -v ufw >/dev/null && grep -qix 'ENABLED=yes' /etc/ufw/ufw.conf; then
  echo 'ufw on'
  ufw show added | sed -n "s/^ufw \(.* comment 'hullwright .*\)/ufw-rule \1/p"
fi

# The rest is slow to ask, and the assembled bundle has no use for it.
[ -e /etc/hullwright/software ] || exit 0
kubeadm config images list --kubernetes-version "$(kubeadm version --output short)" | sed 's/^/image /'
sed 's/^/coredns /' /var/lib/hullwright/coredns
dpkg-query --show --showformat '${db:Status-Want} ${Package}\n' kubeadm kubectl kubelet | grep '^hold '
