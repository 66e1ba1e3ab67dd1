# shellcheck shell=sh disable=SC2154,SC2086
# Writes what `hullwright backup` does, if one is due or the first argument is `now`.
export LC_ALL=C
umask 077
exec 9>/run/hullwright-backup.lock
flock 9
if [ "${1-}" != now ] && read -r last _ 2>/dev/null <"$notes/good"; then
  age=$(($(date +%s) - last))
  # One from the future is from before the clock was set back.
  if [ "$age" -ge 0 ] && [ "$age" -lt "$least_age" ]; then exit 0; fi
fi
note() {
  mkdir -p "$notes"
  printf '%s %s\n' "$1" "$3" >"$notes/new"
  mv "$notes/new" "$notes/$2"
}
work=/var/lib/hullwright/backup-work began=$(date +%s)
finish() {
  if [ "$1" != 0 ]; then
    cat "$work/said" >&3
    why=$(grep . "$work/said" | tail -n 1 | tr -cd ' -~' | cut -c -300)
  fi
  rm -rf "$work"
  if [ "$1" = 0 ]; then rm -f "$notes/failed"; else note "$began" failed "$why"; fi
}
rm -rf "$work"
mkdir -p "$work/pki/etcd"
cd "$work" || exit
exec 3>&2 2>said
trap 'finish $?' EXIT

# A full disk would stop etcd, which is worse than a backup that is late.
needed=$((4 * $(du -k /var/lib/etcd/member/snap/db | cut -f1) + 1048576))
if [ "$(df -Pk . | awk 'NR == 2 { print $4 }')" -lt "$needed" ]; then
  echo "its disk has less than $((needed / 1024)) MiB free" >&2
  exit 1
fi
cp "$record" record.json
for part in $parts; do cp "/etc/kubernetes/$part" "$part"; done
if [ -e "$keys" ]; then cp "$keys" pki && parts="$parts pki/${keys##*/}"; fi
snapshot >snapshot.db
if [ -e "$keys" ] && ! cmp -s "$keys" "pki/${keys##*/}"; then
  echo "the Secrets' keys changed meanwhile" >&2
  exit 1
fi
set -- record.json $parts snapshot.db
sha256sum "$@" >sums
awk -v taken="$(date -u -d "@$began" +%FT%TZ)" '
  BEGIN { printf "{\"format\": 1, \"taken\": \"%s\", \"files\": {", taken }
  { printf "%s\"%s\": \"%s\"", (NR > 1 ? ", " : ""), $2, $1 }
  END { print "}}" }' sums >manifest.json

name=$stem-$(date -u -d "@$began" +%Y%m%dT%H%M%SZ).tar
tar --format gnu --create --file "$name" --remove-files manifest.json "$@"
if [ -n "$recipients" ]; then
  printf '%s\n' $recipients >recipients
  age --encrypt --recipients-file recipients --output "$name.age" "$name"
  rm "$name"
  name=$name.age
fi
store "$name"
note "$began" good "$place/$name"

# Only this node's own, and only once a newer one is safe.
list_stored >stored
for old in $(grep -xE "$stem-[0-9]{8}T[0-9]{6}Z\.tar(\.age)?" stored | grep -vxF "$name" | sort -r | tail -n "+$keep"); do
  remove_stored "$old"
done
