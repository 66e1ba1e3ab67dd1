# shellcheck shell=sh disable=SC2086,SC2016
# Runs $1 as root, and tells it who logged in, with which key ($2) and to which address.
if [ -n "$3" ]; then stty $3; echo "$4 $(tty)"; else echo "$4"; fi
user=$(id -un)
# Some systems' sudo leaves /usr/local out of the path.
set -- env "HULLWRIGHT_USER=$user" "HULLWRIGHT_KEY=$2" "SSH_CONNECTION=$SSH_CONNECTION" PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin sh -c "$1"
if [ "$user" = root ]; then exec "$@"; else exec sudo -n -H -- "$@"; fi
