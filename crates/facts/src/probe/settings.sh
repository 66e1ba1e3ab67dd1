# shellcheck shell=sh disable=SC2154,SC2086
# What every apply needs to know. The arguments are the /proc/sys files to read.

# These files must be read in one call: the shell's byte-wise read gets only their first digit.
frame kernel
over /proc/sys/kernel/hostname /proc/sys/kernel/random/boot_id /proc/swaps "$@" -- grep -H ''
grep -HE '^MemTotal:|overlay$' /proc/meminfo /proc/filesystems

frame cpus
nproc
frame container
if has systemd-detect-virt; then allowing 1 systemd-detect-virt --container; else (absent); fi
frame addresses
if has ip; then ip -o addr show; else (absent); fi
frame units
(
    has systemctl || absent
    export TZ=UTC
    systemctl show kubelet.service containerd.service crio.service docker.service $more_units \
        -p Id,LoadState,ActiveState,SubState,UnitFileState,MainPID,NRestarts,ExecMainStartTimestamp
)

frame modules
for path in /sys/module/*; do
    if [ -e "$path/initstate" ]; then
        echo "${path##*/} loaded"
    elif [ -d "$path" ]; then
        echo "${path##*/} built-in"
    fi
done
if [ -r /proc/modules ]; then sed 's/ .*/ loaded/' /proc/modules; fi
if [ -d /proc/sys/net/bridge ]; then echo 'br_netfilter present'; fi

# /run is left out: it does not outlive a reboot.
for folder in /usr/lib /usr/local/lib /etc; do
    files "$folder"/modules-load.d/*.conf "$folder"/sysctl.d/*.conf "$folder/systemd/zram-generator.conf"
done
[ -L /lib ] || files /lib/modules-load.d/*.conf /lib/sysctl.d/*.conf
files /etc/modules /etc/fstab /etc/waagent.conf

frame swap-units
existing /etc/systemd/system/*.wants/*.swap /etc/systemd/system/*.requires/*.swap \
    /run/systemd/generator.late/swap.target.*/*.swap \
    /etc/systemd/system/*.wants/dphys-swapfile.service /etc/systemd/system/*.wants/zramswap.service \
    /etc/systemd/system/*.wants/zram-config.service
frame masked-units
for path in /etc/systemd/system/*swap* /etc/systemd/system/*zram*; do
    if [ -c "$path" ]; then printf '%s\n' "${path##*/}"; fi
done
frame swap-scripts
if [ -d /etc/cloud ] || [ -x /etc/rc.local ]; then
    over /etc/cloud/cloud.cfg /etc/cloud/cloud.cfg.d/*.cfg /var/lib/cloud/scripts/per-boot/* /etc/rc.local -- \
        allowing 1 grep -d skip -IHnE '^[^#]*(ephemeral[0-9.]*[", ]+none[", ]+swap|swapon +(-a|/))'
fi

# No key is printed: only what lies between a certificate's own markers, and three kinds of line.
certificates() {
    for path; do
        [ -f "$path" ] || continue
        frame "certificate $path"
        [ -r "$path" ] || failed "$path cannot be read" || continue
        is_inside='' count=0 line=
        while IFS= read -r line || [ -n "$line" ]; do
            count=1
            case $line in *'BEGIN CERTIFICATE'*) is_inside=yes ;; esac
            if [ -n "$is_inside" ]; then printf '%s\n' "$line"; fi
            case $line in *'END CERTIFICATE'*) is_inside= ;; esac
        done <"$path"
        if [ -s "$path" ] && [ $count = 0 ]; then failed "$path cannot be read"; fi
    done
}
kubeconfigs() {
    for path; do
        [ -f "$path" ] || continue
        frame "kubeconfig $path"
        allowing 1 grep -aE '^ *(server|certificate-authority-data|client-certificate-data): [^ @]+ *$' "$path"
    done
}
case $layout in
kubeadm)
    certificates /etc/kubernetes/pki/*.crt /etc/kubernetes/pki/etcd/*.crt /var/lib/kubelet/pki/kubelet-client-current.pem
    kubeconfigs /etc/kubernetes/*.conf
    ;;
microk8s)
    # A worker keeps the certificates of the cluster of one that it used to be, and never uses them.
    if [ -e $snap/var/lock/clustered.lock ]; then
        certificates $snap/certs/ca.remote.crt $snap/certs/kubelet.crt $snap/certs/proxy.crt
    else
        certificates $snap/certs/*.crt
    fi
    ;;
openshift3)
    for name in ca master.server admin openshift-master master.kubelet-client master.etcd-client master.proxy-client; do
        certificates /etc/origin/master/$name.crt
    done
    certificates /etc/etcd/server.crt /etc/etcd/peer.crt /etc/origin/node/certificates/kubelet-client-current.pem
    kubeconfigs /etc/origin/node/node.kubeconfig
    ;;
esac
