# shellcheck shell=sh
# Prints MODE, SHA-256, content and path of what is declared. A secret stays on the node.
list=/var/lib/hullwright/settings/watched
[ -s "$list" ] || exit 0
while read -r kind path; do
  if [ ! -f "$path" ] || [ -L "$path" ]; then continue; fi
  content=-
  if [ "$kind" = open ]; then content=$(head -c 1048576 "$path" | base64 -w 0); fi
  printf '%s %s %s %s\n' "$(stat -c %a "$path")" "$(sha256sum <"$path" | cut -c -64)" "$content" "$path"
done <"$list"
