# shellcheck shell=sh disable=SC2154
install -d -m 700 "${path%/*}"
trap 'rm -f "$path.new"' EXIT
printf '%s' "$text" | (umask 077 && cat >"$path.new")
sync "$path.new"
mv "$path.new" "$path"
sync "${path%/*}"
