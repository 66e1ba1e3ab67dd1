# shellcheck shell=sh disable=SC2154
# Prints MODE, SHA-256, content and path of what is declared. A secret stays on the node.
list=/var/lib/hullwright/settings/watched
present "$list" || absent
load "$list" || exit
kinds=
while read -r kind path; do
  if [ -z "$path" ] || [ -L "$path" ] || ! present "$path" || [ ! -f "$path" ]; then continue; fi
  kinds=$kinds$kind$nl
  set -- "$@" "$path"
done <<END
$text
END
[ $# -gt 0 ] || exit 0
# A line for each file, in turn.
sums=$(sha256sum "$@")$nl && modes=$(stat -c '%a %s' "$@")$nl || exit
for path; do
  sum=${sums%% *} mode=${modes%%"$nl"*} content=-
  if [ "${kinds%%"$nl"*}" != open ]; then
    :
  elif [ "${mode#* }" -le 1048576 ]; then
    content=$(base64 -w 0 "$path")
  else
    content=$(head -c 1048576 "$path" | base64 -w 0)
  fi
  printf '%s %s %s %s\n' "${mode% *}" "${sum#\\}" "$content" "$path"
  sums=${sums#*"$nl"} modes=${modes#*"$nl"} kinds=${kinds#*"$nl"}
done
