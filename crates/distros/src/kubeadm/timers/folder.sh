# shellcheck shell=sh disable=SC2154
store() {
  mkdir -p "$place"
  cp "$1" "$place/.$stem.new"
  sync "$place/.$stem.new"
  mv "$place/.$stem.new" "$place/$1"
  sync "$place"
}
list_stored() { ls "$place"; }
remove_stored() { rm -- "$place/$1"; }
