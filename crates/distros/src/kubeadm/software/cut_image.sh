# shellcheck shell=sh
unflushed=/var/lib/hullwright/unflushed-image
# Prints the image that was on its way to the disk as an earlier boot ended.
cut_image() {
  [ -s "$unflushed" ] || return 0
  read -r boot </proc/sys/kernel/random/boot_id
  read -r noted image <"$unflushed" || true
  [ "$noted" = "$boot" ] || echo "$image"
}
