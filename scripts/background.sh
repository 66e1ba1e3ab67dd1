# shellcheck shell=bash
# Sourced by scripts/test: runs a function beside the rest, and keeps its output for its end.

declare -A background_pids
background_logs=${CARGO_TARGET_DIR:-target}/background

start() {
  mkdir -p "$background_logs"
  (
    # Or it would ignore Ctrl-C.
    trap - INT
    "$1"
  ) >"$background_logs/$1.log" 2>&1 &
  background_pids[$1]=$!
}

# Waits for it, and fails if it failed.
finish() {
  local status=0
  wait "${background_pids[$1]}" || status=$?
  cat "$background_logs/$1.log" >&2
  ((status == 0)) || echo "error: $1 failed, as shown above" >&2
  return "$status"
}
