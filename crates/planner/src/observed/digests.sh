# shellcheck shell=sh disable=SC2154
# Programs are left out for their size; their versions are asked instead.
present /var/lib/hullwright/written || absent
load /var/lib/hullwright/written || exit
set -f --
IFS=$nl
for path in $text; do set -- "$@" "$path"; done
set +f
unset IFS
for path; do
  shift
  if [ ! -L "$path" ] && present "$path" && [ -f "$path" ]; then set -- "$@" "$path"; fi
done
[ $# -gt 0 ] || absent
sums=$(find "$@" -maxdepth 0 '(' -size -1024k -exec sha256sum {} + -o -printf 'large\n' ')') || exit
printf '%s\n' "${sums:-none}"
