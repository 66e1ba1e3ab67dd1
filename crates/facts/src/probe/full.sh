# shellcheck shell=sh
# What doctor needs beyond the settings. No private key, token or password leaves the node.

kube=/etc/kubernetes

# A value that may be a credential is replaced here, before it is sent.
configs() {
    for path; do
        [ -f "$path" ] || continue
        frame "file $path"
        head -c 262144 "$path" | sed -E \
            -e 's/((password|passwd|secret|token|auth|authorization|access_?key)"?[ ]*[=:][ ]*)[^ {].{5,}/\1"(withheld)"/I' \
            -e '/name:.*(password|secret|token|key)/I{n;s/(value:).*/\1 "(withheld)"/;}' \
            -e 's#://[^/@ ]+@#://(withheld)@#'
    done
}

frame clock
date +%s
frame cgroups
stat -fc %T /sys/fs/cgroup
frame vendor
cat /sys/class/dmi/id/sys_vendor /sys/class/dmi/id/product_name /sys/class/dmi/id/chassis_asset_tag \
    /sys/class/dmi/id/bios_version
frame versions
timeout 5 kubelet --version
timeout 5 containerd --version

kubelet_pid=$(systemctl show kubelet.service -p MainPID | cut -d= -f2)
frame kubelet-command
if [ "${kubelet_pid:-0}" -gt 0 ]; then tr '\0' ' ' <"/proc/$kubelet_pid/cmdline"; fi
frame processes
cat /proc/[0-9]*/comm | grep -E '^(etcd|kube-|kubelite|flanneld)' | sort -u
frame listeners
cat /proc/net/tcp /proc/net/tcp6 | grep -E '^ *[0-9]+: [0-9A-F:]+ [0:]+ 0A ' | head -n 500
frame routes
ip route show | head -n 10000
frame firewall
{ timeout 5 iptables-save -t filter; timeout 5 nft list ruleset; } |
    grep -E 'dport.*(DROP|REJECT|drop|reject)' | grep -vE 'KUBE-|cali' | head -n 100

frame mounts
grep -vE ' /(proc|sys|dev|run|snap|var/lib/kubelet/p[a-z]+|var/lib/docker)/' /proc/self/mounts | head -n 500
frame mount-units
systemctl show sysinit.target 'var*.mount' 'etc*.mount' -p Id,Where,UnitFileState,ActiveEnterTimestampMonotonic |
    head -n 20000
frame state-folders
for path in $kube /var/lib/etcd /var/lib/kubelet /var/lib/containerd; do
    if [ -d "$path" ]; then printf '%s %s\n' "$path" "$(readlink -f "$path")"; fi
done
frame temporary-disks
existing /mnt/DATALOSS_WARNING_README.txt /mnt/resource/DATALOSS_WARNING_README.txt
frame disks
timeout 5 df -Pk / /var/lib/kubelet /var/lib/containerd /var/lib/etcd
timeout 5 df -Pi / /var/lib/kubelet /var/lib/containerd /var/lib/etcd

frame paths
stat -Lc '%Y %n' $kube $kube/*.conf $kube/manifests/* $kube/pki/* $kube/pki/etcd/* /var/lib/etcd/member \
    /var/lib/kubelet/config.yaml /var/lib/kubelet/kubeadm-flags.env /var/lib/kubelet/pki/* \
    /etc/default/kubelet /etc/sysconfig/kubelet /etc/containerd/config.toml /etc/cni/net.d/*
configs /var/lib/kubelet/config.yaml /var/lib/kubelet/kubeadm-flags.env /etc/default/kubelet \
    /etc/sysconfig/kubelet /etc/containerd/config.toml $kube/manifests/*.yaml \
    /etc/cni/net.d/*.conf /etc/cni/net.d/*.conflist /etc/cni/net.d/*.json
files /etc/hostname /etc/resolv.conf /run/systemd/resolve/resolv.conf /run/flannel/subnet.env

# containerd merges its imports and defaults itself, and knows best whether its file parses.
if command -v containerd >/dev/null; then
    if dump=$(timeout 5 containerd config dump 2>&1); then
        frame containerd-config
        dump=$(printf '%s\n' "$dump" | grep -E '^ *(\[|(disabled_plugins|SystemdCgroup|default_runtime_name|bin_dirs?|conf_dir) =)')
        printf '%s\n' "$dump"
        frame cni-programs
        for folder in $(printf '%s\n' "$dump" | grep -E '^ *bin_dirs? =' | grep -oE '/[A-Za-z0-9_./-]+'); do
            echo "$folder/"
            existing "$folder"/*
        done
    else
        frame containerd-config-error
        printf '%s\n' "$dump" | tail -n 1
    fi
fi

kubeconfigs /root/.kube/config /home/*/.kube/config
api_host=$(sed -nE 's#^ *server: https://([^]:/[]+).*#\1#p' $kube/kubelet.conf | head -n 1)
if [ -n "$api_host" ] && command -v getent >/dev/null; then
    frame api-address
    timeout 2 getent ahosts "$api_host" | head -n 1
fi

if [ -d /var/lib/cloud/data ] && [ ! -e /etc/cloud/cloud-init.disabled ]; then
    files /var/lib/cloud/data/set-hostname
    frame preserve-hostname
    grep -hE '^preserve_hostname:' /etc/cloud/cloud.cfg /etc/cloud/cloud.cfg.d/*.cfg \
        /var/lib/cloud/instance/cloud-config.txt
fi
frame package-sources
grep -HnE '^[^#]*(apt\.kubernetes\.io|yum\.kubernetes\.io|packages\.cloud\.google\.com/.*kubernetes)' \
    /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources /etc/yum.repos.d/*.repo

# Only a service's latest run says anything about the present. Of one that still runs,
# only the last minute does.
for unit in kubelet containerd; do
    frame "log journal of $unit"
    pid=$(systemctl show "$unit.service" -p MainPID | cut -d= -f2)
    if [ "${pid:-0}" -gt 0 ]; then
        timeout 5 journalctl -q -b -o cat -n 200 --since=-60s "_PID=$pid"
    elif ! systemctl show "$unit.service" -p ActiveState | grep -q '=inactive$'; then
        timeout 5 journalctl -q -b -o cat -n 400 -u "$unit.service" | tac | sed '/^Start\(ed\|ing\) .*\(service\|Agent\|runtime\)/q' | tac
    fi | cut -c 1-2000
done
for name in etcd kube-apiserver kube-controller-manager kube-scheduler; do
    [ -f "$kube/manifests/$name.yaml" ] || continue
    if grep -qx "$(printf '%.15s' "$name")" /proc/[0-9]*/comm; then continue; fi
    newest=$(stat -c '%Y %n' /var/log/pods/kube-system_"$name"-*/"$name"/*.log | sort -n | tail -n 1)
    [ -n "$newest" ] || continue
    frame "log container $name"
    # A program that rejects a flag says so first, and may then print pages of usage.
    { head -n 5 "${newest#* }"; tail -n +6 "${newest#* }" | tail -n 40; } | cut -c 1-2000
done
