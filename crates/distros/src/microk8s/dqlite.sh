# shellcheck shell=sh disable=SC2154
# MicroK8s's own commands have this shell dial every member at once, and it gives up if one stays
# silent for two seconds. So each is asked alone, this node first; a spare knows of no leader.
dqlite() (
  for server in $(sed -n 's/^[- ]*Address: *//p' "$backend/info.yaml" "$backend/cluster.yaml" | tr -d '"'); do
    if said=$(/snap/microk8s/current/bin/dqlite -s "$server" -c "$backend/cluster.crt" \
      -k "$backend/cluster.key" k8s "$1" </dev/null 2>&1); then
      echo "$said"
      exit
    fi
  done
  echo "${said-no member is known}"
  exit 1
)
# Leaves a line `ID|ADDRESS:PORT|ROLE` for each in $members.
list_members() {
  until members=$(dqlite .cluster 2>&1); do
    pause_or "dqlite does not answer: $(echo "$members" | head -n 1)"
  done
}
