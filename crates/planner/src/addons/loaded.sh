# shellcheck shell=sh disable=SC2154,SC2086
# The list of loaded images is the file $stem$count. No image's name has a blank or a wildcard.

note() {
  flush
  mkdir -p "${stem%/*}"
  { cat "$stem"[0-9]* 2>/dev/null || true; printf '%s\n' $names; } | sort -u >"${stem}new"
  sync "${stem}new"
  mv "${stem}new" "$stem$count"
  for old in "$stem"[0-9]*; do [ "$old" = "$stem$count" ] || rm "$old"; done
}

# Prints a line with the names of those that are still there, and then their archive.
give() {
  all=$(k8s_ctr images ls --quiet)
  names=$(printf '%s\n' "$all" | grep -Fx -f "$stem$count" | tr '\n' ' ')
  echo "$names"
  [ -z "$names" ] || k8s_ctr images export - $names
}

take() {
  read -r names
  [ -z "$names" ] || k8s_ctr images import -
  note
}
