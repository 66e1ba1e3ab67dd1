# shellcheck shell=sh disable=SC2154
work() { printf '{\n%s\n} </dev/null\n' "$script" | PATH=$own_path sh -s; }
