# shellcheck shell=sh disable=SC2154
manifest=$data/args/cni-network/cni.yaml
images_in() { sed -n 's/^[ -]*image: *//p' "$1" | tr -d '"' | sort -u; }
# Prints the snap's manifest, with the changes that this node's has against an earlier revision's.
# Fails if it has no newer images, or if that would undo anything that someone has changed.
newer_calico() (
  stock=upgrade-scripts/000-switch-to-calico/resources/calico.yaml
  new=/snap/microk8s/current/$stock
  set -- /snap/microk8s/*/"$stock"
  [ $# -gt 2 ] && [ -e "$manifest" ] && [ ! -e "$data/var/lock/no-manage-calico" ] || exit 1
  has=$(images_in "$manifest")
  [ "$has" != "$(images_in "$new")" ] || exit 1
  for old; do
    [ "$has" = "$(images_in "$old")" ] || continue
    merged=$(diff3 --merge "$new" "$old" "$manifest") || continue
    timeout 20 microk8s kubectl diff -f "$manifest" >/dev/null || exit 1
    printf '%s\n' "$merged"
    exit
  done
  exit 1
)
