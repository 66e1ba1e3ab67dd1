# shellcheck shell=sh disable=SC2154,SC2086,SC2016,SC2046
# How each component was started, and who may read its files. It goes by the processes, so that it
# fits any installer.

# The first process of that name. A pod from the API, whose id has dashes, is none of the cluster's
# own components, unless it is kube-proxy.
process_of() {
    for process in /proc/[0-9]*; do
        read -r comm <"$process/comm" || continue
        [ "$comm" = "${1%-manager}" ] || continue
        if [ "$1" = kube-proxy ] || ! grep -qE 'kubepods.*pod[0-9a-f]{8}[-_]' "$process/cgroup"; then return 0; fi
    done
    process=
    return 1
}

# One flag on each line, with its value. etcd also takes flags from its environment.
flags_of() {
    if [ "$1" = etcd ]; then
        allowing 0 tr '\0' '\n' <"$process/environ" | allowing 0 awk -F= '
            /^ETCD_[A-Z_]*(_FILE|_AUTH|_TLS|_DIR)=/ { print "--" tolower(substr($1, 6)) substr($0, length($1) + 1) }' |
            allowing 0 sed -E ':a; s/^(--[a-z-]*)_/\1-/; ta'
    fi
    allowing 0 tr '\0' '\n' <"$process/cmdline" | allowing 0 awk '
        /^-/ { if (flag != "") print flag; flag = $0; next }
        flag != "" && flag !~ /=/ { flag = flag "=" $0 }
        END { if (flag != "") print flag }'
}

# The path that a flag names, as the process sees it.
named_by() {
    value=$(printf '%s\n' "$flags" | sed -nE "s/^--?$1=//p" | tail -n 1)
    case $value in
    /*) printf '%s\n' "$process/root$value" ;;
    ?*) printf '%s\n' "$process/cwd/$value" ;;
    esac
}

# Sends each of the configuration files on standard input.
settings_in() {
    while IFS= read -r path; do
        [ -n "$path" ] || continue
        frame "config-$name $path"
        allowing 0 head -c 262144 "$path" | withholding
    done
}

# modes KIND PATH...
modes() {
    frame "modes $name $1"
    shift
    over "$@" -- allowing 0 stat -Lc '%a %U:%G %n'
}

frame etcd-user
if allowing 2 getent passwd etcd >/dev/null; then echo present; else echo absent; fi

rke2=/var/lib/rancher/rke2
for name in kube-apiserver kube-controller-manager kube-scheduler etcd kubelet kube-proxy; do
    flags=
    if process_of $name; then
        frame "program $name"
        flags=$(flags_of $name)
        printf '%s\n' "$flags" | withholding
    fi
    case $name in
    kubelet | kube-proxy) ;;
    *) modes manifest /etc/kubernetes/manifests/$name.yaml /etc/kubernetes/manifests/$name.yml \
        /etc/kubernetes/manifests/$name.manifest $rke2/agent/pod-manifests/$name.yaml $snap/args/$name ;;
    esac
    case $name in
    kube-apiserver)
        named_by authorization-config | settings_in
        modes administrator /etc/kubernetes/admin.conf /etc/kubernetes/super-admin.conf \
            /etc/rancher/rke2/rke2.yaml $snap/credentials/client.config /etc/origin/master/admin.kubeconfig
        frame "modes $name certificates"
        over /etc/kubernetes/pki/ $rke2/server/tls/ $snap/certs/ -- allowing 0 sh -c \
            'find "$@" -exec stat -Lc "%a %U:%G %n" {} +' sh
        ;;
    kube-controller-manager | kube-scheduler)
        path=$(named_by kubeconfig) short=${name#kube-}
        modes kubeconfig "${path:-/etc/kubernetes/$short.conf}" $snap/credentials/${short%-manager}.config
        ;;
    etcd)
        path=$(named_by config-file)
        printf '%s\n' "$path" | settings_in
        if [ -n "$path" ]; then flags=$(sed -nE "s/^data-dir: *[\"']?([^\"' ]+).*/--data-dir=\1/p" "$path"); fi
        modes data "$(named_by data-dir)"
        ;;
    kubelet)
        config=$(named_by config) folder=$(named_by config-dir)
        printf '%s\n' "$config" | settings_in
        drop_ins=
        if [ -n "$folder" ]; then
            frame "config-$name $folder"
            drop_ins=$(allowing 0 find "$folder/" -name '*.conf' ! -type d | sort)
            printf '%s\n' "$drop_ins" | settings_in
        fi
        modes config "$config" $drop_ins $snap/args/kubelet
        modes kubeconfig "$(named_by kubeconfig)" $snap/credentials/kubelet.config
        # A drop-in for every service is the system's, and not the kubelet's.
        modes unit "$(property $kubelet FragmentPath)" \
            $(property $kubelet DropInPaths | tr ' ' '\n' | grep -F "/$kubelet.service.d/")
        ;;
    kube-proxy) named_by config | settings_in ;;
    esac
done
