# shellcheck shell=sh
# Who a host is, one fact a line. Ours are JSON, which needs none of its line ends.
echo "hostname $(uname -n)"
echo "boot $(cat /proc/sys/kernel/random/boot_id)"
echo "connection $SSH_CONNECTION"
ip -4 -o address show scope global | while read -r _ device _ address _; do echo "address ${address%/*} $device"; done
ip -4 route get 192.0.2.1 2>/dev/null | sed -n 's/.* src \([0-9.]*\).*/outward \1/p'
for name in node record lease; do
  if [ -s "/var/lib/hullwright/$name.json" ]; then
    printf '%s ' "$name"
    tr -d '\n' <"/var/lib/hullwright/$name.json"
    echo
  fi
done
