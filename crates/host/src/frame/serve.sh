# shellcheck shell=sh
# Runs the bootstrap ($1) for the request whose mark is $0, and then for each that is announced.
sh -c "$1" "$0" || exit
while read -r word mark key; do [ "$word" = "$0:next" ] || continue; HULLWRIGHT_KEY=$key sh -c "$1" "$mark" || echo "$mark:left"; done
