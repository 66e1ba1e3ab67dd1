# shellcheck shell=sh disable=SC2154
if command -v crictl >/dev/null; then exec cat >/dev/null; fi
tar -xzO crictl | put "$folder/crictl" 755
