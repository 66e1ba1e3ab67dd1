#!/usr/bin/env bash
# The usual way to look after a kubeadm cluster by hand, in the order of upstream's guides.
# usage: KEY=FILE MASTERS='ADDRESS...' WORKERS='ADDRESS...' BUNDLE=FOLDER VERSION=PATCH upkeep.sh STEP
set -euo pipefail
read -ra masters <<<"${MASTERS:?}"
read -ra workers <<<"${WORKERS:?}"

on() {
  ssh -i "$KEY" -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR \
    -o ConnectTimeout=2 "root@$1" "${@:2}"
}
retry() {
  for _ in {1..300}; do
    "$@" && return
    sleep 0.5
  done
  return 1
}
kube() { retry "$BUNDLE/kubectl" "$@"; }
drain() { kube drain "$1" --ignore-daemonsets --delete-emptydir-data; }
install_program() { on "$1" install /dev/stdin "/usr/local/bin/$2" <"$BUNDLE/$2"; }
api_is_ready() { on "$1" curl -fsk --max-time 2 https://127.0.0.1:6443/readyz; }

upgrade() {
  local action="apply v$VERSION --yes" images name
  for node in "${masters[@]}" "${workers[@]}"; do
    name=$(on "$node" hostname) images=(kube-proxy pause)
    [[ " $MASTERS " != *" $node "* ]] || images+=(kube-apiserver kube-controller-manager kube-scheduler)
    install_program "$node" kubeadm
    for image in "${images[@]}"; do on "$node" ctr --namespace k8s.io images import - <"$BUNDLE/$image.tar"; done
    # What the lab's containers and its old CoreDNS need.
    on "$node" "kubeadm upgrade $action --patches /etc/hullwright/patches --skip-phases addon/coredns \
      --ignore-preflight-errors SystemVerification,CreateJob,CoreDNSUnsupportedPlugins,CoreDNSMigration"
    action=node
    drain "$name"
    install_program "$node" kubelet
    install_program "$node" kubectl
    on "$node" 'systemctl daemon-reload && systemctl restart kubelet'
    kube wait "node/$name" --for "jsonpath={.status.nodeInfo.kubeletVersion}=v$VERSION"
    kube wait "node/$name" --for condition=Ready
    kube uncordon "$name"
  done
}

has_rebooted() {
  boot=$(on "$1" cat /proc/sys/kernel/random/boot_id) && [[ $boot != "$2" ]]
}
reboot() {
  local name before boot
  for node in "${workers[@]}" "${masters[@]}"; do
    name=$(on "$node" hostname) before=$(on "$node" cat /proc/sys/kernel/random/boot_id)
    drain "$name"
    on "$node" systemctl reboot || true
    retry has_rebooted "$node" "$before"
    [[ " $MASTERS " != *" $node "* ]] || retry api_is_ready "$node"
    kube wait "node/$name" --for "jsonpath={.status.nodeInfo.bootID}=$boot"
    kube wait "node/$name" --for condition=Ready
    kube uncordon "$name"
  done
}

# The guide has the manifests taken away for 20 seconds.
renew() {
  for node in "${masters[@]}"; do
    on "$node" 'kubeadm certs renew all && cd /etc/kubernetes && mkdir away &&
      mv manifests/{etcd,kube-*}.yaml away && sleep 20 && mv away/* manifests && rmdir away'
    retry api_is_ready "$node"
  done
}

"$1"
