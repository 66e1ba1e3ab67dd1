#!/bin/sh
# Makes a repository of signed rpm packages in upstream's layout.
set -eu
umask 022
root=$1 version=$2 programs=$3
repository=$root/rpm/core:/stable:/v${version%.*}/rpm
mkdir -p "$repository"
for name in kubeadm kubectl kubelet; do
  cat >package.spec <<END
Name: $name
Version: $version
Release: 150500.1.1
Summary: $name
License: none
AutoReqProv: no
%description
%install
install -D $programs/$name %{buildroot}/usr/bin/$name
printf '[Service]\nExecStart=/usr/bin/kubelet\n[Install]\nWantedBy=multi-user.target\n' |
  install -D -m 644 /dev/stdin %{buildroot}/usr/lib/systemd/system/kubelet.service
install -D -m 644 /dev/null %{buildroot}/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf
%files
/usr/bin/$name
/usr/lib/systemd/system/kubelet.service*
END
  rpmbuild --quiet -bb package.spec -D "_topdir $PWD/rpmbuild" -D "_rpmdir $repository" \
    -D '_binary_payload w.ufdio' -D '__os_install_post %{nil}' -D '_build_id_links none'
done
rpmsign --addsign -D '_gpg_name lab' -D "__gpg $(command -v gpg)" "$repository"/*/*.rpm >/dev/null
createrepo_c --quiet "$repository"
gpg --batch --armor --export >"$repository/repodata/repomd.xml.key"
