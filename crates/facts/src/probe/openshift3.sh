# shellcheck shell=sh disable=SC2154,SC2086
# The files and services of OpenShift 3.10 and 3.11.
origin=/etc/origin
settings="$origin/node/node-config.yaml $origin/master/master-config.yaml"

state_folders $origin /var/lib/etcd /var/lib/origin
disks /var/lib/origin /var/lib/docker /var/lib/containers /var/lib/etcd
paths $settings $origin/node/*.kubeconfig $origin/node/pods/* /etc/sysconfig/$kubelet
checksums $settings /etc/sysconfig/$kubelet
configs $settings $origin/node/pods/apiserver.yaml $origin/node/pods/controller.yaml
frame node-group
grep -n BOOTSTRAP_CONFIG_NAME= /etc/sysconfig/$kubelet
api_address $origin/node/node.kubeconfig

# A cloud's file holds a secret, so only its time, the names of its settings and its outline are
# sent. In the outline, every word is an x.
frame cloud-files
for path in $({
    grep -hA2 cloud-config $settings $origin/node/tmp/node-config.yaml /etc/sysconfig/$kubelet | grep -oE '/[A-Za-z0-9_./@+-]+'
    existing $origin/cloudprovider/* /etc/azure/*
} | sort -u | head -n 50); do
    frame "cloud-file $path"
    [ -f "$path" ] || continue
    stat -Lc %Y "$path"
    head -c 65536 "$path" | sed -E "s/(^|[[:space:]])#.*//; s/: *(false|null|\"\"|'')/:,/g" |
        grep -oiE "\b(tenantId|subscriptionId|resourceGroup|location|aadClient(Id|Secret|CertPath)|use[A-Z]+IdentityExtension)([\"'] *:|:[[:space:]])[[:space:]]*[^[:space:],}]" |
        sed 's/[^A-Za-z].*//' | tr '\n' ' '
    echo
    head -c 65536 "$path" | sed -E '1s/^\xEF\xBB\xBF//; s/\\./x/g; s/:\t/: /g' | tr -d '\r' |
        tr -c "][{}:,\"'#@%* \t\n-" x | sed -E 's/x[-x@%*]*/x/g'
done

journals $kubelet
for pod in etcd:etcd api:apiserver controllers:controller; do
    name=${pod%:*}
    [ -f $origin/node/pods/${pod#*:}.yaml ] || continue
    frame "log container master-$name"
    # With Docker's journald driver there is no file.
    newest_log /var/log/containers/master-$name-*_kube-system_$name-*.log ||
        within 5 sh -c "master-logs $name $name 2>&1" | tail -n 40 | cut -c 1-2000
done
