# shellcheck shell=sh disable=SC2154
allow 120
for address; do
  while list_members; member=$(echo "$members" | cut -d'|' -f2 | grep "^$address:"); do
    said=$(dqlite ".remove $member" 2>&1) || pause_or "dqlite still has $member: $(echo "$said" | head -n 1)"
  done
done
# The agent goes by this file, which dqlite rewrites every 30 s, and refuses an address that it lists.
allow 90
for address; do
  while grep -qF " $address:" "$backend/cluster.yaml"; do
    pause_or "$backend/cluster.yaml still lists $address"
  done
done
# It exits 1 when it finds no Node, and also leaves the Node if another member is down.
microk8s remove-node "$node" --force || microk8s kubectl delete node "$node" --ignore-not-found
