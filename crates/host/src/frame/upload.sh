# shellcheck shell=sh disable=SC2154
# The bytes end with their SHA-256, and wait in a file with no name until they have matched it.
work() {
  until [ "${line-}" = "$0:upload" ]; do read -r line || return; done
  file=$(mktemp "${TMPDIR:-/var/lib}/hullwright-upload.XXXXXX") || return
  exec 7<"$file"
  rm -f "$file"
  cat >/dev/fd/7 || return
  sum=$(tail -c 64 /dev/fd/7)
  truncate -s -64 /dev/fd/7 || return
  if [ "$(sha256sum </dev/fd/7)" != "$sum  -" ]; then
    echo 'the upload did not arrive whole, so it was not used' >&2
    return 1
  fi
  PATH=$own_path sh -c "$script" <&7 7<&-
}
