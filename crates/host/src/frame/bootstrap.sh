# shellcheck shell=sh disable=SC2034
# Takes a request from its input, and runs it only if it is whole. $0 is the request's mark.
# It is sent as one line, which any login shell must be able to quote: no backslash, no `!`.
own_path=$PATH PATH=/usr/bin:/bin:$PATH
read -r word size sum
[ "$word" = "$0:request" ] || echo "$0:again"
until [ "$word" = "$0:request" ]; do read -r word size sum || exit; done
request=$(head -c "$size")
[ "$(printf %s "$request" | sha256sum)" = "$sum  -" ] || { echo "$0:damaged"; exit 1; }
eval "$request"
