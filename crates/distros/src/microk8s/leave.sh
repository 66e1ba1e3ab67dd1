# shellcheck shell=sh disable=SC2154
roles() { echo "$members" | cut -d'|' -f3 | tr '\n' ' '; }
endpoints() { microk8s kubectl get endpoints kubernetes -o 'jsonpath={..ip}' 2>/dev/null | wc -w; }

# `leave` erases this node's copy of the data, of which the others keep theirs.
touch "$joins"
for _ in 1 2 3; do
  # Just after a third has gone both of two members vote, and one that left would take the quorum.
  allow 120
  while list_members; [ "$(roles)" = 'voter voter ' ]; do
    pause_or 'both members of dqlite still vote, so neither can leave'
  done
  # `leave` would wait for one that has gone, and give up halfway.
  while [ "$(grep -c Address "$backend/cluster.yaml")" -gt "$(echo "$members" | wc -l)" ]; do
    pause_or "$backend/cluster.yaml still lists a member that has gone"
  done
  status=0
  microk8s leave || status=$?
  # Of two members only one votes, and may not leave. It hands that over as it stops.
  [ "$status" = 3 ] || break
  snap restart microk8s.daemon-k8s-dqlite
  sleep 15
  # Workers copy the API's endpoints twice a minute, and for a moment this node may have been the only one.
  allow 120
  until [ "$(endpoints)" -ge 2 ]; do
    pause_or "the other control plane is not among the API's endpoints"
  done
  sleep 35
done
exit "$status"
