# shellcheck shell=sh disable=SC2154
for path; do
  mkdir -p "${path%/*}"
  (umask 077 && printf '%s' "$keys" >"$path.new")
  sync "$path.new"
  mv "$path.new" "$path"
  sync "${path%/*}"
done
