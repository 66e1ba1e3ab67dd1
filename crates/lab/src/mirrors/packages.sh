#!/bin/sh
# Makes a signed apt repository in upstream's layout, of packages laid out as upstream's are.
set -eu
umask 022
root=$1 version=$2 programs=$3 node=$4
repository=$root/apt/core:/stable:/v${version%.*}/deb
mkdir -p "$repository/amd64"
cd "$root"

# package NAME VERSION [DEPENDS], of what lies in ./tree
package() {
  mkdir -p tree/DEBIAN
  printf 'Package: %s\nVersion: %s\nArchitecture: amd64\nMaintainer: lab\nDescription: %s\n%s\n' \
    "$1" "$2" "$1" "${3:+Depends: $3}" >tree/DEBIAN/control
  dpkg-deb -Znone --root-owner-group --build tree "$repository/amd64/$1_$2_amd64.deb" >/dev/null
  rm -r tree
}
program() {
  mkdir -p tree/usr/bin
  cp "$programs/$1" tree/usr/bin
}

program kubectl
package kubectl "$version-1.1"

program kubeadm
install -D /dev/stdin -m 644 tree/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf <<'END'
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=
ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
END
package kubeadm "$version-1.1"

program kubelet
install -D /dev/null -m 644 tree/etc/kubernetes/manifests/.kubelet-keep
install -D /dev/null -m 644 tree/var/lib/kubelet/.kubelet-keep
printf '%s\n' '[Service]' ExecStart=/usr/bin/kubelet Restart=always RestartSec=10 '[Install]' WantedBy=multi-user.target |
  install -D /dev/stdin -m 644 tree/usr/lib/systemd/system/kubelet.service
package kubelet "$version-2.1" 'iptables, kubernetes-cni, mount, util-linux'

mkdir -p tree/opt/cni/bin
for plugin in bridge host-local loopback portmap; do cp "$node/usr/lib/cni/$plugin" tree/opt/cni/bin; done
package kubernetes-cni 1.6.0-1.1

# An older patch, with nothing in it, so that taking the wrong one shows.
for name in kubeadm kubectl kubelet; do package "$name" "${version%.*}.0-1.1"; done

cd "$repository"
apt-ftparchive -o APT::FTPArchive::MD5=false -o APT::FTPArchive::SHA1=false -o APT::FTPArchive::SHA512=false packages . >Packages
apt-ftparchive release . >../Release
mv ../Release .
gpg --batch --clearsign --output InRelease Release
gpg --batch --armor --export >Release.key
