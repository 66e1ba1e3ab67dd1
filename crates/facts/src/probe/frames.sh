# shellcheck shell=sh
# The probe's framing. $1 is the marker that opens each section.
marker=$1
export LC_ALL=C SYSTEMD_COLORS=0 SYSTEMD_PAGER=
PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
nl='
'

# The leading newline belongs to the frame, so a section's bytes arrive exactly.
frame() { printf '\n%s %s\n' "$marker" "$1"; }

# Makes the open section unknown. Descriptor 3 leads out of any pipeline or substitution.
failed() {
    frame "failed ${1%%"$nl"*}" >&3
    return 1
}

# Ends a section that has a subshell of its own.
absent() {
    frame absent >&3
    exit 0
}

frame begin
