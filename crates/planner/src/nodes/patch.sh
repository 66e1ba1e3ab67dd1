# shellcheck shell=sh
export LC_ALL=C DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
# Kubernetes moves only by an upgrade, also on a host where nobody has held it.
spared='kubeadm kubectl kubelet cri-tools kubernetes-cni'
pins=$(mktemp)
trap 'rm -f "$pins"' EXIT
has_apt() { command -v apt-get >/dev/null; }
apt_upgrade() {
  { cat /etc/apt/preferences 2>/dev/null; printf '\nPackage: %s\nPin: version *\nPin-Priority: -1\n' "$spared"; } >"$pins" || true
  apt-get -y -o DPkg::Lock::Timeout=300 -o Dir::Etc::Preferences="$pins" -o Dpkg::Options::=--force-confold \
    --with-new-pkgs "$@" upgrade
}
dnf_sparing() { dnf -q -y --exclude="$(printf '%s' "$spared" | tr ' ' ,)" "$@"; }

list_updates() {
  if has_apt; then
    # A source that cannot be read must not pass for one that has nothing new.
    apt-get -qq -o DPkg::Lock::Timeout=300 update --error-on=any >&2
    listed=$(apt_upgrade --simulate)
    printf '%s\n' "$listed" | sed -n 's/^Inst \([^ ]*\) .*/package \1/p'
  else
    listed=$(dnf_sparing --refresh repoquery --upgrades --latest-limit 1 --queryformat 'package %{name}\n')
    printf '%s\n' "$listed" | sort -u
  fi
}
download_updates() {
  if has_apt; then apt_upgrade -qq --download-only; else dnf_sparing --downloadonly upgrade; fi
}
install_updates() {
  if has_apt; then
    dpkg --force-confold --configure --pending
    apt_upgrade -qq
  else
    dnf_sparing upgrade
  fi
}

why_reboot() {
  # Unlike the kernel's boot, the first process's start is a container's own too.
  booted=$(($(date +%s) - $(ps -o etimes= -p 1)))
  if [ -e /run/reboot-required ]; then
    echo 'its system asks for a reboot'
  elif find /boot -maxdepth 1 -name 'vmlinuz-*' -newerct "@$booted" 2>/dev/null | grep -q .; then
    echo 'it has a newer kernel than it runs'
  else
    for process in /proc/[0-9]*; do
      # shellcheck disable=SC3013
      [ "$process/root" -ef / ] || continue
      if grep -qsE ' r-xp .* /(usr/)?(s?bin|lib)[^ ]* \(deleted\)$' "$process/maps"; then
        echo "$(cat "$process/comm") still runs code that has been replaced"
        return
      fi
    done
  fi
}
