# shellcheck shell=sh disable=SC2154
ledger=/var/lib/hullwright

if [ -e "$ledger/transaction/armed" ]; then /bin/sh "$ledger/transaction/undo.sh" || true; fi
sh -c "$reset"
undeclare
for unit in /etc/systemd/system/hullwright-*; do
  if [ -f "$unit" ]; then systemctl --quiet disable --now "${unit##*/}" || true; fi
done

ip -4 route flush proto "$protocol" 2>/dev/null || true
for table in 'ip hullwright' 'ip kube-proxy' 'ip6 kube-proxy'; do
  nft "delete table $table" 2>/dev/null || true
done
if [ "$(readlink /root/.kube/config)" = /etc/kubernetes/admin.conf ]; then
  rm /root/.kube/config
  rmdir /root/.kube 2>/dev/null || true
fi

# Takes the # off the lines that were in force in the copy.
uncomment() {
  [ -f "$1" ] || return 0
  cp -a -- "$1" "$1.hullwright-new"
  awk 'FILENAME == ARGV[1] { was[$0]; next }
    /^# / && !($0 in was) && substr($0, 3) in was { $0 = substr($0, 3) }
    { print }' "$ledger/replaced$1" "$1" >"$1.hullwright-new"
  sync -- "$1.hullwright-new"
  mv -f -- "$1.hullwright-new" "$1"
}
if [ -f "$ledger/written" ]; then
  while IFS= read -r path; do
    case $path in
      "$ledger"/*) continue ;;
      # In these only swap's lines were ours to change, and a disk may have been added since.
      /etc/fstab | /etc/waagent.conf | /etc/rc.local | /etc/cloud/* | /var/lib/cloud/*) uncomment "$path"; continue ;;
    esac
    put_back "$ledger/replaced$path" "$path"
  done <"$ledger/written"
  systemctl daemon-reload
  if grep -q '^/etc/containerd/' "$ledger/written"; then systemctl try-restart containerd || true; fi
fi
if grep -qF '# hullwright' /etc/hosts; then sed -i '/# hullwright/d' /etc/hosts; fi
rm -rf /etc/hullwright
if [ -z "$keep_etcd" ]; then rm -rf "$ledger/aside"; fi
