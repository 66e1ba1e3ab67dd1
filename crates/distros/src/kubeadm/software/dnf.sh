# shellcheck shell=sh disable=SC2154
install_plain() {
  patiently dnf -q -y --disableexcludes=kubernetes --setopt=install_weak_deps=false install "$@"
}
install_if_offered() {
  (install_plain "$1") || true
}
offered() {
  dnf -q -y repoquery --latest-limit 1 --queryformat '%{version}\n' "$1" | sort -V | tail -n 1
}
trust_repository() {
  choose_key repodata/repomd.xml.key
  put "$keyring" 644 <"$work/best"
  # rpm keeps the copy that it first imported, and from RHEL 10 it minds that copy's expiry.
  imported=gpg-pubkey-$(printf '%s' "$fingerprint" | cut -c 33- | tr A-F a-f)
  if ! has_expired && rpm --quiet --query "$imported"; then
    patiently rpm --erase --allmatches "$imported"
    patiently rpm --import "$keyring"
  fi
  look_again
}
# Takes packages' names, and then dnf's options.
dnf_install_exactly() {
  names=$1
  shift
  # Given a version, dnf goes down to it as well as up.
  for name in $names; do set -- "$@" "$name-$version"; done
  install_plain --setopt=kubernetes.metadata_expire=0 "$@" ||
    refused "dnf cannot install $names $version from $repository."
}
# The repository's `exclude` is the hold.
install_held() {
  dnf_install_exactly "$*"
}
download() {
  dnf_install_exactly "$*" --downloadonly --destdir "$staged"
}
install_downloaded() {
  set -- "$staged"/*.rpm
  # dnf downloads nothing that is installed already.
  if [ -e "$1" ]; then install_plain --disablerepo='*' --setopt=localpkg_gpgcheck=1 "$@"; fi
}
# RHEL 10 has br_netfilter in a package that its cloud images lack. Asked for by name alone, dnf
# would bring a newer kernel's, and none for the kernel that runs.
install_modules() {
  modprobe --dry-run --quiet br_netfilter && return
  at_boot=$(rpm --query --queryformat '%{version}-%{release}.%{arch}\n' kernel-core | sort -V | tail -n 1)
  install_plain "kernel-modules-extra-$(uname -r)" "kernel-modules-extra-$at_boot" ||
    fail "This host's kernel lacks br_netfilter, and dnf has no kernel-modules-extra for it." \
      'Install the newest kernel with that package, and reboot.'
}
