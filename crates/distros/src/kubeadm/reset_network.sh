# shellcheck shell=sh
# kubeadm leaves Flannel's state, from which the next pod would get an address of the old range.
rm -rf /etc/cni/net.d/10-flannel.conflist /run/flannel /var/lib/cni/flannel /var/lib/cni/networks/cbr0 \
  /var/lib/cni/results/cbr0-*
ip link delete flannel.1 2>/dev/null || true

# The chains of Flannel, kube-proxy, kube-router and the kubelet, with the jumps to them, and no other rule.
drop_chains() {
  "$1" --wait --table "$2" --list-rules 2>/dev/null | awk -v table="$2" '
    $2 ~ /^(FLANNEL|KUBE)-/ { if ($1 == "-N") { flush = flush "-F " $2 "\n"; drop = drop "-X " $2 "\n" }; next }
    / -[jg] (FLANNEL|KUBE)-[A-Z0-9-]+$/ { sub(/^-A/, "-D"); jumps = jumps $0 "\n" }
    END { if (drop) printf "*%s\n%s%s%sCOMMIT\n", table, jumps, flush, drop }' |
    "$1-restore" --wait --noflush || echo "the cluster's rules stay in the $2 table of $1 until a reboot"
}
for table in filter nat mangle; do
  # The kubelet writes chains for IPv6 too.
  for ip in ip ip6; do
    if command -v "${ip}tables-nft" >/dev/null; then drop_chains "${ip}tables-nft" "$table"; fi
    # To list a table of this kind would create it.
    if command -v "${ip}tables-legacy" >/dev/null && grep -qsx "$table" "/proc/net/${ip}_tables_names"; then
      drop_chains "${ip}tables-legacy" "$table"
    fi
  done
done
if command -v ipset >/dev/null; then
  ipset list -name | grep -E '^(inet6:)?(KUBE-(SRC|DST)-|kube-router-)' | xargs -rn1 ipset destroy || true
fi
