# shellcheck shell=sh disable=SC2154
# What doctor needs of any machine beyond the settings, and the tools for each layout's own part.
# No private key, token or password leaves the node.

# A value that may be a credential is replaced here, before it is sent.
withholding() {
    allowing 0 sed -E \
        -e 's/((password|passwd|secret|token|auth|authorization|access_?key)"?[ ]*[=:][ ]*)[^ {].{5,}/\1"(withheld)"/I' \
        -e '/name:.*(password|secret|token|key)/I{n;s/(value:).*/\1 "(withheld)"/;}' \
        -e 's#://[^/@ ]+@#://(withheld)@#'
}

configs() {
    for path; do
        [ -f "$path" ] || continue
        frame "file $path"
        allowing 0 head -c 262144 "$path" | withholding
    done
}

# Lets a cure change single lines of a file that is not sent whole. It comes before the file is read.
checksums() {
    frame checksums
    sha256sum "$@"
}

# A path that is not listed counts as missing.
paths() {
    frame paths
    over "$@" -- allowing 0 stat -Lc '%Y %n'
}

state_folders() {
    frame state-folders
    for path; do
        if [ -d "$path" ]; then printf '%s %s\n' "$path" "$(readlink -f "$path")"; fi
    done
}

disks() {
    frame disks
    within 5 df -Pk / "$@"
    within 5 df -Pi / "$@"
}

property() { systemctl show "$1.service" -p "$2" | cut -d= -f2; }

# Only a service's latest run says anything about the present. Of one that still runs,
# only the last minute does.
journals() {
    for unit; do
        frame "log journal of $unit"
        pid=$(property "$unit" MainPID)
        if [ "${pid:-0}" -gt 0 ]; then
            within 5 journalctl -q -b -o cat -n 200 --since=-60s "_PID=$pid"
        elif [ "$(property "$unit" ActiveState)" != inactive ]; then
            within 5 journalctl -q -b -o cat -n 400 -u "$unit.service" | tac |
                sed '/^Start\(ed\|ing\) .*\([Ss]ervice\|Agent\|runtime\|OpenShift\)/q' | tac
        fi | grep -av '^+' | cut -c 1-2000
    done
}

# Prints the newest of these logs. A program that rejects a flag says so first, and may then print pages of usage.
newest_log() {
    newest=$(stat -Lc '%Y %n' "$@" | sort -n | tail -n 1)
    [ -n "$newest" ] || return 1
    { head -n 5 "${newest#* }"; tail -n +6 "${newest#* }" | tail -n 40; } | cut -c 1-2000
}

# Looks up the server that this kubeconfig names.
api_address() {
    frame api-name
    api_host=$(sed -nE 's#^ *server: https://([^]:/[]+).*#\1#p' "$1" | head -n 1)
    if [ -n "$api_host" ] && has getent; then
        frame api-address
        # A name that takes longer does not resolve for the kubelet either.
        ask 2 '2 137' getent ahosts "$api_host" | head -n 1
    fi
}

frame clock
date +%s
frame cgroups
stat -fc %T /sys/fs/cgroup
frame vendor
cat /sys/class/dmi/id/sys_vendor /sys/class/dmi/id/product_name /sys/class/dmi/id/chassis_asset_tag \
    /sys/class/dmi/id/bios_version
frame processes
# On kubeadm's control plane, a pod from the API may be called like a static one. Its id has dashes.
is_workload() {
    [ -f /etc/kubernetes/manifests/kube-apiserver.yaml ] || return 1
    while read -r cgroup; do
        case $cgroup in *kubepods*pod????????[-_]????[-_]*) return 0 ;; esac
    done <"$1/cgroup"
    return 1
}
processes=
for path in /proc/[0-9]*; do
    read -r name <"$path/comm" || continue
    case $name in
    etcd* | kube-apiserver | kube-controller | kube-scheduler) ! is_workload "$path" || continue ;;
    kube-* | kubelite* | flanneld*) ;;
    *) continue ;;
    esac
    processes=$processes$name$nl
done
printf '%s' "$processes"
frame listeners
over /proc/net/tcp /proc/net/tcp6 -- allowing 1 grep -m 500 -hE '^ *[0-9]+: [0-9A-F:]+ [0:]+ 0A '
frame routes
ip route show | head -n 10000
frame firewall
{ within 5 iptables-save -t filter; within 5 nft list ruleset; } |
    grep -E 'dport.*(DROP|REJECT|drop|reject)' | grep -vE 'KUBE-|cali' | head -n 100

frame mounts
grep -vE ' /(proc|sys|dev|run|snap|var/snap/microk8s/common/run|[^ ]*/(kubelet|openshift.local.volumes)/p[a-z]+|var/lib/docker|var/lib/containers)/' /proc/self/mounts | head -n 500
frame mount-units
systemctl show sysinit.target 'var*.mount' 'etc*.mount' -p Id,Where,UnitFileState,ActiveEnterTimestampMonotonic |
    head -n 20000
frame temporary-disks
existing /mnt/DATALOSS_WARNING_README.txt /mnt/resource/DATALOSS_WARNING_README.txt
files /etc/hostname /etc/resolv.conf /run/systemd/resolve/resolv.conf

frame package-sources
grep -HnE '^[^#]*(apt\.kubernetes\.io|yum\.kubernetes\.io|packages\.cloud\.google\.com/.*kubernetes)' \
    /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources /etc/yum.repos.d/*.repo
