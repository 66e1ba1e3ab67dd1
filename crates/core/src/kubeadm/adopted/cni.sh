# shellcheck shell=sh
# The container runtime uses the first by name.
for file in /etc/cni/net.d/*; do
  case $file in *.conf | *.conflist | *.json) exec cat "$file" ;; esac
done
