# shellcheck shell=sh disable=SC2154
# dqlite rewrites this file twice a minute, and only while it has a quorum. Until then the last to
# join lists itself as a spare, which is all that would be known of it if the others were lost.
allow 120
while voters=$(grep -c 'Role: *0' "$backend/cluster.yaml") || true; [ "${voters:-0}" -lt 3 ]; do
  pause_or "dqlite has ${voters:-0} voters, and needs 3 to outlive a control plane"
done
