# shellcheck shell=sh
# Prints how a kubeadm control plane's components stand, etcd's alarms, and the forward chains.
kube=/etc/kubernetes nl='
'
has() { command -v "$1" >/dev/null; }

# What a component said of its flags as it last exited, unless its manifest has changed since.
rejection() {
  newest=$(find /var/log/pods/kube-system_"$1"-*/"$1" -name '*.log' -size +0 -newer "$kube/manifests/$1.yaml" \
    -printf '%T@ %p\n' 2>/dev/null | sort -n | tail -n 1)
  [ -n "$newest" ] || return 0
  { head -n 20 "${newest#* }"; tail -n 5 "${newest#* }"; } | cut -d ' ' -f 4- |
    grep -E '^Error: (unknown|invalid|flag|bad flag|.*does not take)|^flag (provided but|needs)|^invalid .*value .* for|"command failed" err=.*(--[a-z]|unrecognized|is unknown|not a valid)' |
    head -n 1 | cut -c -300 | sed "s/^/rejects $1 /"
}
down() {
  echo "down $1 $2"
  rejection "$1"
}
# Leaves the last value of this flag in $value.
flag() {
  value=${arguments##*"$nl--$1="}
  if [ "$value" = "$arguments" ]; then value=; else value=${value%%"$nl"*}; fi
}

# NAME, part of a flag that it always has, its usual port, and its health's path.
component() {
  status=0
  if ! process=$(static_process "$1" "$2"); then
    down "$1" 'is not running'
    return
  fi
  arguments=$(tr '\0' '\n' 2>/dev/null <"/proc/$process/cmdline")
  flag leader-elect
  if [ "$value" = false ]; then echo "unelected $1"; fi
  flag secure-port && port=$value
  flag bind-address && address=$value
  case $address in '' | 0.0.0.0 | ::) address=127.0.0.1 ;; *:*) address="[$address]" ;; esac
  if [ $# -lt 3 ] || [ "$port" = 0 ]; then return; fi
  if ! has curl; then
    echo "unasked $1"
    return
  fi
  code=$(curl --disable --silent --insecure --globoff --noproxy '*' --max-time 4 --output /dev/null \
    --write-out '%{http_code}' "https://$address:${port:-$3}$4") || status=$?
  case $status:$code in
    7:*) down "$1" 'does not listen' ;;
    28:*) down "$1" 'does not answer' ;;
    0:5*) down "$1" 'reports that it is not healthy' ;;
  esac
}

alarms() {
  if listed=$(etcdctl --dial-timeout 2s --command-timeout 3s alarm list 2>/dev/null); then
    [ -z "$listed" ] || printf '%s\n' "$listed" | sed -n 's/.*alarm:\([A-Z]*\).*/alarm \1/p' | sort -u
  else
    echo 'alarms unread'
  fi
}

forward_chains() {
  # These take pods' packets past the kernel's forward hook.
  if [ -e /sys/class/net/cilium_host ] || [ -e /sys/class/net/ovs-system ]; then return; fi
  if has nft && chains=$(timeout 3 nft list chains 2>/dev/null); then
    printf '%s\n' "$chains" |
      awk '$1 == "table" { family = $2; table = $3 } $1 == "chain" { chain = $2 }
        / hook forward / && family ~ /^(ip|inet)$/ && table != "kube-proxy" { print family, table, chain }' |
      while read -r family table chain; do
        echo "chain nft $family $table $chain"
        timeout 3 nft list chain "$family" "$table" "$chain" 2>/dev/null | sed -n '1,100s/^[[:space:]]*/rule /p'
      done
  elif has nft; then
    echo 'chains unread'
  fi
  # Asking for a table that is not there would load it.
  if grep -qsx filter /proc/net/ip_tables_names; then
    if has iptables-legacy; then program=iptables-legacy; else program=iptables; fi
    if rules=$(timeout 3 "$program" -w -S FORWARD 2>/dev/null); then
      echo 'chain iptables FORWARD'
      printf '%s\n' "$rules" 'end' | sed -n '1,100s/^/rule /p'
    fi
  fi
}

if [ -e $kube/controller-manager.conf ] || [ -e $kube/manifests/kube-apiserver.yaml ]; then
  if [ -r /proc/1/cgroup ]; then
    component kube-apiserver etcd-servers 6443 /readyz &
    component kube-controller-manager kubeconfig 10257 /healthz &
    component kube-scheduler config 10259 /healthz &
    if [ -e $kube/manifests/etcd.yaml ]; then component etcd data-dir & fi
    if etcd_process >/dev/null; then alarms & fi
    wait
  else
    echo 'processes unread'
  fi
fi
forward_chains
echo end
