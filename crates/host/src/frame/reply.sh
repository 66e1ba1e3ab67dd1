# shellcheck shell=sh
echo "$0:taken"
outcome() {
  { said=$(work 2>&1 >&3 3>&- 4>&- 5>&- 6>&-; echo "$0:status $?"); } 3>&1
  printf '%s:stderr %s\n' "$0" "$said"
}
# Each line is one write, short enough that no other writer can come between its bytes.
lines() { base64 -w 3072 | GREP_OPTIONS='' grep --line-buffered -H --label="$0:data" ''; }
{ sum=$({ { outcome | tee /dev/fd/4 | sha256sum >&5; } 4>&1 | lines >&6; } 5>&1); } 6>&1
echo "$0:end ${sum%% *}"
