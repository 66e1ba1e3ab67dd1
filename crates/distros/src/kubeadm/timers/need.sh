# shellcheck shell=sh
# Each is also the name of its package.
need() {
  for program; do
    command -v "$program" >/dev/null && continue
    if command -v apt-get >/dev/null; then
      apt-get -qq -o DPkg::Lock::Timeout=300 update || true
      DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
        apt-get -qq -y -o DPkg::Lock::Timeout=300 --no-remove --no-install-recommends install "$program" && continue
    else
      dnf -q -y install "$program" && continue
    fi
    echo "this host lacks $program, and its package cannot be had; install it there"
    exit 1
  done
}
