title: Networks
rules:
- id: firewall-source-port
  breaks: [api]
  cause: An inbound rule fixes the source port. Clients pick theirs at random, so the rule never
    matches.
  evidence: An inbound allow rule whose source ports leave out the ephemeral range.
  fix: Set the source port to `*`, and put the service's port in the destination.

- id: br-netfilter-missing
  breaks: [network-plugin, bootstrap]
  cause: The `br_netfilter` module is not loaded, so bridged traffic skips the packet filter.
    Flannel exits, or Services fail between pods on one node.
  evidence: /proc/sys/net/bridge is absent, `lsmod` lacks the module, or `bridge-nf-call-iptables`
    is 0.
  fix: Load the module, list it in modules-load.d, and set `net.bridge.bridge-nf-call-iptables` to
    1.
  commands: [modprobe br_netfilter, echo br_netfilter >> /etc/modules-load.d/br_netfilter.conf]
  signatures:
  - summary: Flannel has not started, perhaps as br_netfilter is not loaded
    source: flannel-io/cni-plugin flannel.go; report
      https://github.com/flannel-io/flannel/issues/2253
    phrases:
    - "/run/flannel/subnet.env: no such file"
    - failed to load flannel subnet.env file
    - loadflannelsubnetenv failed
    without: [[modprobe br_netfilter, bridge-nf-call-iptables = 1]]
    until: [own-pods-run, {said: [wrote subnet file, started container]}, {pods-run: flannel}]
    cluster-wide: true
    maybe:
      rank: 2
      lacks: Flannel's log
      command: kubectl -n kube-flannel logs -l app=flannel --tail 20

- id: ip-forward-off
  breaks: [network-plugin, bootstrap]
  cause: "`net.ipv4.ip_forward` is 0, so kubeadm's preflight fails, or pod traffic never leaves the
    node."
  evidence: The preflight error, or the running value.
  fix: Set it to 1 in the sysctl.d file that is read last, and apply it.

- id: pod-cidr-mismatch
  breaks: [network-plugin]
  cause: The nodes' pod ranges lie outside Flannel's `Network`. New Flannel exits; old Flannel
    misroutes.
  evidence: Flannel's refusal, or the two ranges side by side. Its stock manifest says
    10.244.0.0/16.
  fix: Set `Network` in the kube-flannel-cfg ConfigMap to the cluster's pod range, and restart
    Flannel's pods.
  commands:
  - kubectl -n kube-flannel edit configmap kube-flannel-cfg
  - kubectl -n kube-flannel rollout restart daemonset kube-flannel-ds
  signatures:
  - summary: the nodes' pod ranges lie outside Flannel's network
    source: flannel-io/flannel pkg/subnet/kube/kube.go
    phrases:
    - specified in the flannel net config doesnt contain
    - flannel net config does not contain
    cluster-wide: true
    after-checks: true
    until: [{pods-run: flannel}]
  - summary: Flannel has not started, perhaps as its network is not the cluster's pod range
    source: flannel-io/cni-plugin flannel.go; report
      https://github.com/flannel-io/flannel/issues/2253
    phrases:
    - "/run/flannel/subnet.env: no such file"
    - failed to load flannel subnet.env file
    - loadflannelsubnetenv failed
    with:
    - phrases: [pod-network-cidr, "podsubnet:"]
      matching: '(?:pod-network-cidr[= ]|podsubnet: )\d'
      unless: ["10.244."]
    until: [own-pods-run, {said: [wrote subnet file, started container]}, {pods-run: flannel}]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: Flannel's log
      command: kubectl -n kube-flannel logs -l app=flannel --tail 20
  - summary: pods cannot reach the API, and the cluster's pod range is not Flannel's stock one
    source: k8snetworkplumbingwg/multus-cni e2e/test-dra-integration.sh; a public report
    call: {to: [api-service, cluster-dns], how: [timeout, no-route]}
    with:
    - [flannel]
    - phrases: [pod-network-cidr, "podsubnet:", cluster-cidr]
      matching: '(?:pod-network-cidr[= ]|podsubnet: |cluster-cidr[= ])\d'
      unless: ["10.244.", "10.42."]
    without: [{phrases: ["network: 1"], matching: '^network: 1', unless: ["10.244."]}]
    until: [own-pods-run]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: Flannel's `Network`
      command: cat /run/flannel/subnet.env
  - summary: flannel keeps exiting in a cluster whose pod range is not flannel's default
    source: report https://github.com/flannel-io/flannel/issues/1607
    phrases: [kube-flannel- * crashloopbackoff]
    with:
    - phrases: [pod-network-cidr, "podsubnet:"]
      matching: '(?:pod-network-cidr[= ]|podsubnet: )\d'
    without:
    - [10.244.0.0/16]
    until: [{pods-run: kube-flannel}]
    cluster-wide: true
    pasted: true
    maybe:
      rank: 1
      lacks: flannel's log
      command: kubectl -n kube-flannel logs -l app=flannel --tail 20

- id: pod-cidr-unassigned
  breaks: [network-plugin]
  cause: Nodes have no `podCIDR`, because the controller manager was not told to allocate them.
    Flannel exits.
  evidence: '"pod cidr not assigned", or Flannel on nodes without a range.'
  fix: Add `--allocate-node-cidrs=true` and `--cluster-cidr` to the controller manager's manifest on
    each control plane, and the same range as `podSubnet` to the kubeadm-config ConfigMap, so that
    an upgrade keeps them. The nodes get their ranges within a minute.
  commands: ["kubectl get nodes -o custom-columns=NAME:.metadata.name,RANGE:.spec.podCIDR"]
  signatures:
  - summary: nodes are given no pod range, so the network plugin cannot start
    source: flannel-io/flannel pkg/subnet/kube/kube.go; report
      https://github.com/cilium/cilium/issues/20370; report
      https://github.com/cilium/cilium/issues/12956; report
      https://github.com/flannel-io/flannel/issues/1125; recalled
    phrases:
    - pod cidr not assigned
    - required ipv4 podcidr not available
    - kubenet does not have netconfig * lack of podcidr
    - node.spec.podcidr not set
    - no podcidr for node
    - required ipv4 pod cidr not present
    cluster-wide: true
    until: [{pods-run: flannel}, {said: [received own node information]}]
  - summary: Flannel has not started, perhaps as the nodes have no pod range
    source: flannel-io/cni-plugin flannel.go; report
      https://github.com/flannel-io/flannel/issues/2253
    phrases:
    - "/run/flannel/subnet.env: no such file"
    - failed to load flannel subnet.env file
    - loadflannelsubnetenv failed
    without: [[pod-network-cidr, "podsubnet:"]]
    until: [own-pods-run, {said: [wrote subnet file, started container]}, {pods-run: flannel}]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: Flannel's log
      command: kubectl -n kube-flannel logs -l app=flannel --tail 20
  - summary: the network plugin is to use the node's pod range, and the node has none
    source: projectcalico/calico cni-plugin/pkg/k8s/k8s.go; recalled
    phrases:
    - node doesnt have podcidr
    - failed to get pod cidr from node spec
    - spec.podcidr is empty for node
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true

- id: coredns-loop
  breaks: [dns]
  cause: The resolv.conf that pods are given names a loopback resolver, so CoreDNS forwards to
    itself and exits.
  evidence: CoreDNS's loop plugin, or a failing CoreDNS beside such a resolv.conf.
  fix: Point the kubelet's `resolvConf` at a file with real servers (with systemd-resolved,
    /run/systemd/resolve/resolv.conf), restart the kubelet and recreate CoreDNS's pods.
  commands:
  - grep resolvConf /var/lib/kubelet/config.yaml
  - kubectl -n kube-system rollout restart deployment coredns
  signatures:
  - summary: CoreDNS forwards queries to itself, and exits
    source: coredns/coredns plugin/loop/loop.go; report
      https://github.com/coredns/coredns/issues/2087
    phrases:
    - "plugin/loop: loop"
    - "plugin/loop: seen"
    - forwarding loop detected
    - "[fatal] * detected for zone"
    - coredns.io/plugins/loop#troubleshooting * hinfo
    cluster-wide: true
    until: [{pods-run: coredns}]
  - summary: CoreDNS forwards queries to its own pod's loopback
    source: a public report; recalled
    phrases: ["plugin/errors: * ->127.0.0.", "unreachable backend: * ->127.0.0."]
    matching: '->127\.0\.0\.(?:1|53):53'
    until: [{said: [reloading complete]}]
    cluster-wide: true

- id: network-ranges-overlap
  breaks: [network-plugin, bootstrap]
  cause: The pod or service range overlaps the machines' network, or the other. Creation is refused,
    or replies go astray.
  evidence: The refusal, or the ranges and addresses side by side.
  fix: "Choose ranges that overlap neither each other nor any network that the machines reach. On a
    running cluster, move the pods: give the network plugin a new pool (Calico: add an IPPool and
    disable the old one; Weave: `IPALLOC_RANGE`), set kube-proxy's `clusterCIDR` to match, and
    recreate the pods node by node."
  signatures:
  - summary: the cluster's address ranges overlap another network
    source: weaveworks/weave net/route.go; recalled
    phrases:
    - cidroverlap
    - cidr * is conflicted with an existing subnet
    - overlaps with existing route
    - cidr * overlaps with * vpc
    - cidr * must not overlap
    - network * overlaps with * machine network
    - service network must not overlap
    - subnet * overlaps with * service
    cluster-wide: true
    after-checks: true
    until: [api-answers]
  - summary: the pod range 192.168.0.0/16 holds the machines' own addresses
    source: report https://github.com/coredns/coredns/issues/2284
    phrases: [pod-network-cidr=192.168.0.0/16, pod-network-cidr 192.168.0.0/16]
    with:
    - phrases: [apiserver-advertise-address, kubeadm join 192.168., control-plane-endpoint]
      matching: '(?:address[= ]|join |endpoint[= ])192\.168\.'
    - [i/o timeout, no route to host, no servers could be reached]
    cluster-wide: true
    after-checks: true
    set-up: true
    maybe: {rank: 1, lacks: the network plugin's pool, command: kubectl get ippools -o yaml}
  - summary: the pod range lies inside kubeadm's default range for Services
    source: report https://github.com/coredns/coredns/issues/3704
    phrases: [pod-network-cidr=10., pod-network-cidr 10.]
    matching: 'pod-network-cidr[= ]10\.(?:9[6-9]|10\d|11[01])\.\d+\.0/'
    with:
    - [no servers could be reached, i/o timeout, no route to host, connection timed out]
    without:
    - [service-cidr, servicesubnet]
    cluster-wide: true
    pasted: true
    set-up: true

- id: firewall-blocks-overlay
  breaks: [pod-network]
  cause: The nodes reach each other over TCP, but the overlay's UDP is dropped (8472 for Flannel and
    Cilium, 4789 for Calico). Only pods on one node can talk.
  evidence: A VXLAN network, and a firewall that admits the nodes' TCP but not that port.
  fix: Allow that UDP port between all nodes.
  signatures:
  - summary: the host's firewall drops the overlay's packets
    source: a public report; recalled
    phrases: ["[ufw block] * proto=udp", "_reject: * proto=udp", "_drop: * proto=udp"]
    matching: 'dpt=(?:8472|4789|8285|6081|6783|6784|51820|51871) '
  - summary: pods on different nodes cannot talk, as when the overlay's UDP port is closed
    source: systemd/systemd-stable test/units/testsuite-75.sh; projectcalico/calico
      felix/fv/xdp_test.go; coredns/coredns plugin/errors/README.md; recalled
    phrases: &packets-lost
    - no servers could be reached
    - 100% packet loss
    - 100.0% packet loss
    - ":53: i/o timeout"
    - "wget: download timed out"
    - "curl: (28)"
    - cant connect to remote host * timed out
    with:
    - [flannel, vxlan, canal, k3s, rke2, cilium]
    - &between-nodes
      - different node
      - other node
      - another node
      - across nodes
      - between nodes
      - cross-node
      - same node
      - cross node
      - inter-node
      - different host
      - different worker
      - other worker
      - across hosts
      - between hosts
      - same host
      - their own node
    without: [[8472/udp, udp 8472, 4789/udp, host-gw, vagrant, virtualbox]]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: whether the overlay's packets arrive
      command: tcpdump -ni any -c 10 udp port 8472 or udp port 4789

- id: firewall-blocks-port
  breaks: [api, node-health]
  cause: "A node's own packet filter drops a port that the cluster needs: the API's, etcd's or
    10250; on MicroK8s also 19001 and 25000."
  evidence: An iptables or nftables rule that drops or rejects the port from everyone, on a live
    node.
  fix: Put a rule that admits the port from the other nodes before that one, and do the same in
    whatever restores rules at boot.
  commands: [iptables -S; nft -a list ruleset]

- id: firewall-open-to-world
  kind: risk
  cause: An inbound rule exposes every port, etcd or the kubelet to any address.
  evidence: An allow rule from `0.0.0.0/0`, `::/0`, `*` or `Internet`. Outbound, deny, self-only and
    web-port rules do not count.
  fix: Admit the cluster's ports only from the nodes themselves, and SSH and the API only from known
    addresses.

- id: cni-programs-missing
  breaks: [network-plugin]
  cause: The network configuration names a CNI plugin that is not in the runtime's plugin folder.
  evidence: '"failed to find plugin", or a live node''s CNI configuration beside that folder.'
  fix: Install the CNI plugins (`kubernetes-cni` or `containernetworking-plugins`), or point
    containerd's `bin_dir` at them. Debian's containerd looks in /usr/lib/cni, most others in
    /opt/cni/bin.
  signatures:
  - summary: the CNI plugin {plugin} is not installed
    source: containerd/containerd vendor/github.com/containernetworking/cni/pkg/invoke/find.go
    phrases: [failed to find plugin * in path]
    after-checks: true
    until: [own-pods-run]
    matching: 'failed to find plugin (?P<plugin>[a-z0-9_-]+) in path'
  - summary: a CNI plugin is not installed
    source: containerd/containerd vendor/github.com/containernetworking/cni/pkg/invoke/find.go
    phrases: [failed to find plugin * in path]
    after-checks: true
    until: [own-pods-run]

- id: cni-not-installed
  side-effect: true
  breaks: [node-health]
  follows: [network-plugin, runtime, control-plane]
  cause: No network plugin was applied, so nodes stay NotReady and CoreDNS stays Pending.
  evidence: '"cni plugin not initialized" or an empty /etc/cni/net.d, with no plugin''s pods in the
    cluster.'
  fix: Apply one network plugin, such as Flannel or Calico, with the cluster's pod range. If the
    cluster had one, restore its file in /etc/cni/net.d.

- id: pod-route-missing
  breaks: [pod-network]
  cause: With a plain bridge network, each node needs a route to every other node's pod range, and
    one is missing.
  evidence: A live node whose routing table lacks a peer's `podCIDR`. On a cloud, the network's own
    route table may carry these, so it is not checked.
  fix: Add the route, and make it return at boot. `hullwright apply` does both on a cluster that it
    built.

- id: coredns-scaled-to-zero
  breaks: [dns]
  cause: CoreDNS has no replicas, so no name resolves inside the cluster.
  evidence: Its Deployment wants 0 pods.
  fix: Scale it up again.
  commands: [kubectl -n kube-system scale deployment coredns --replicas 2]

- id: cni-config-leftover
  breaks: [network-plugin]
  instead-of:
  - cni-agent-not-running
  - cni-credentials-stale
  - service-address-unreachable
  - kubeconfig-stale
  - cni-programs-missing
  cause: The runtime uses the first file in /etc/cni/net.d, and that one belongs to a plugin that
    was removed or to the runtime's own sample bridge. Pods fail with its errors, or get addresses
    that other nodes cannot reach.
  evidence: Sandbox errors of one plugin while only another's pods run, or pods with addresses of a
    sample bridge.
  fix: On every node, move the old plugin's file out of /etc/cni/net.d, restart the runtime, and
    recreate the pods that are not on the host's network.
  commands: [ls -l /etc/cni/net.d; kubectl get daemonsets -A]
  signatures:
  - summary: pods are still set up by Calico, though another plugin runs in its place
    source: projectcalico/calico cni-plugin/pkg/plugin/plugin.go
    phrases:
    - error getting clusterinformation
    - "/var/lib/calico/nodename: no such file"
    - check that the calico/node container is running
    - plugin type=calico failed (add)
    with:
    - phrases: [kube-flannel-, cilium-, weave-net-, aws-node-, kube-router-, antrea-agent-]
      matching: '(?:^|[ /])(?:kube-flannel-|cilium-|weave-net-|aws-node-|kube-router-|antrea-agent-)[a-z0-9-]* \d/\d running'
    without:
    - phrases: [calico-node-, canal-]
      matching: '(?:^|[ /])(?:calico-node-|canal-)[a-z0-9-]* \d/\d'
    until: [{said: [started container]}, {pods-run: coredns}]
    cluster-wide: true
  - summary: pods are still set up by Calico, which was removed
    source: projectcalico/calico cni-plugin/pkg/plugin/plugin.go
    phrases:
    - error getting clusterinformation
    - "/var/lib/calico/nodename: no such file"
    - check that the calico/node container is running
    - plugin type=calico failed (add)
    with:
    - - delete -f * calico
      - uninstall calico
      - uninstalled calico
      - removed calico
      - removing calico
      - deleted calico
      - uninstalling calico
      - from calico to
      - replaced calico with
    without:
    - phrases: [calico-node-, canal-]
      matching: '(?:^|[ /])(?:calico-node-|canal-)[a-z0-9-]* \d/\d'
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true
  - summary: pods are still set up by Flannel, though another plugin runs in its place
    source: flannel-io/cni-plugin flannel.go; report
      https://github.com/flannel-io/flannel/issues/2253
    phrases:
    - "/run/flannel/subnet.env: no such file"
    - failed to load flannel subnet.env file
    - loadflannelsubnetenv failed
    with:
    - phrases: [calico-node-, cilium-, weave-net-, aws-node-, kube-router-, antrea-agent-]
      matching: '(?:^|[ /])(?:calico-node-|cilium-|weave-net-|aws-node-|kube-router-|antrea-agent-)[a-z0-9-]* \d/\d running'
    without:
    - phrases: [kube-flannel-, canal-]
      matching: '(?:^|[ /])(?:kube-flannel-|canal-)[a-z0-9-]* \d/\d'
    until: [{said: [started container]}, {pods-run: coredns}]
    cluster-wide: true
  - summary: pods are still set up by Flannel, which was removed
    source: flannel-io/cni-plugin flannel.go; report
      https://github.com/flannel-io/flannel/issues/2253
    phrases:
    - "/run/flannel/subnet.env: no such file"
    - failed to load flannel subnet.env file
    - loadflannelsubnetenv failed
    with:
    - - delete -f * flannel
      - uninstall flannel
      - uninstalled flannel
      - removed flannel
      - removing flannel
      - deleted flannel
      - uninstalling flannel
      - from flannel to
      - replaced flannel with
    without:
    - phrases: [kube-flannel-, canal-]
      matching: '(?:^|[ /])(?:kube-flannel-|canal-)[a-z0-9-]* \d/\d'
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true
  - summary: pods are still set up by Cilium, though another plugin runs in its place
    source: cilium/cilium-cli vendor/github.com/cilium/cilium/pkg/client/client.go; report
      https://github.com/cilium/cilium/issues/27715
    phrases:
    - unable to connect to cilium daemon
    - unable to connect to cilium agent
    - failed to create cilium agent client
    with:
    - phrases: [kube-flannel-, calico-node-, weave-net-, aws-node-, kube-router-, antrea-agent-]
      matching: '(?:^|[ /])(?:kube-flannel-|calico-node-|weave-net-|aws-node-|kube-router-|antrea-agent-)[a-z0-9-]* \d/\d running'
    without: [{phrases: [cilium-], matching: '(?:^|[ /])(?:cilium-)[a-z0-9-]* \d/\d'}]
    until: [{said: [started container]}, {pods-run: coredns}]
    cluster-wide: true
  - summary: pods are still set up by Cilium, which was removed
    source: cilium/cilium-cli vendor/github.com/cilium/cilium/pkg/client/client.go; report
      https://github.com/cilium/cilium/issues/27715
    phrases:
    - unable to connect to cilium daemon
    - unable to connect to cilium agent
    - failed to create cilium agent client
    with:
    - - delete -f * cilium
      - uninstall cilium
      - uninstalled cilium
      - removed cilium
      - removing cilium
      - deleted cilium
      - uninstalling cilium
      - from cilium to
      - replaced cilium with
      - cilium uninstall
    without: [{phrases: [cilium-], matching: '(?:^|[ /])(?:cilium-)[a-z0-9-]* \d/\d'}]
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true
  - summary: pods are still set up by Weave, though another plugin runs in its place
    source: weaveworks/weave site/kubernetes/kube-addon.md
    phrases:
    - "127.0.0.1:6784: connect: connection refused"
    - "127.0.0.1:6784: getsockopt: connection refused"
    with:
    - phrases: [kube-flannel-, calico-node-, cilium-, aws-node-, kube-router-, antrea-agent-]
      matching: '(?:^|[ /])(?:kube-flannel-|calico-node-|cilium-|aws-node-|kube-router-|antrea-agent-)[a-z0-9-]* \d/\d running'
    without: [{phrases: [weave-net-], matching: '(?:^|[ /])(?:weave-net-)[a-z0-9-]* \d/\d'}]
    until: [{said: [started container]}, {pods-run: coredns}]
    cluster-wide: true
  - summary: pods are still set up by Weave, which was removed
    source: weaveworks/weave site/kubernetes/kube-addon.md
    phrases:
    - "127.0.0.1:6784: connect: connection refused"
    - "127.0.0.1:6784: getsockopt: connection refused"
    with:
    - - delete -f * weave
      - uninstall weave
      - uninstalled weave
      - removed weave
      - removing weave
      - deleted weave
      - uninstalling weave
      - from weave to
      - replaced weave with
    without: [{phrases: [weave-net-], matching: '(?:^|[ /])(?:weave-net-)[a-z0-9-]* \d/\d'}]
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true
  - summary: pods are still set up by Multus, which was removed
    source: k8snetworkplumbingwg/multus-cni pkg/server/api/api.go
    phrases: [plugin type=multus * failed (add), failed to send cni request]
    with:
    - - delete -f * multus
      - uninstall multus
      - uninstalled multus
      - removed multus
      - removing multus
      - deleted multus
      - uninstalling multus
      - from multus to
      - replaced multus with
    without:
    - phrases: [kube-multus-, multus-]
      matching: '(?:^|[ /])(?:kube-multus-|multus-)[a-z0-9-]* \d/\d'
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true
  - summary: pods get addresses from the runtime's sample bridge, not from the network plugin
    source: kubeedge/kubeedge docs/proposals/sig-cluster-lifecycle/edgepodgetandrestart.md; recalled
    phrases: [running * 10.85.0., running * 10.88.0.]
    matching: '\d/\d running .* 10\.8[58]\.0\.\d+ '
    with:
    - phrases:
      - kube-flannel-
      - calico-node-
      - cilium-
      - weave-net-
      - aws-node-
      - kube-router-
      - antrea-agent-
      matching: '(?:^|[ /])(?:kube-flannel-|calico-node-|cilium-|weave-net-|aws-node-|kube-router-|antrea-agent-)[a-z0-9-]* \d/\d running'
    without: [[10.85.0.0/16, 10.88.0.0/16]]
    cluster-wide: true
    warning: true
  - summary: Calico's file on the node trusts the CA of an earlier cluster
    source: projectcalico/calico cni-plugin/pkg/plugin/plugin.go
    phrases: ["error getting clusterinformation * x509: certificate signed by unknown authority"]
    without:
    - phrases: [calico-node-, canal-]
      matching: '(?:^|[ /])(?:calico-node-|canal-)[a-z0-9-]* \d/\d'
    until: [own-pods-run, {said: [started container]}, {pods-run: calico-node}]
    cluster-wide: true
  - summary: Calico's file is in use on a node where Calico may no longer run
    source: projectcalico/calico cni-plugin/pkg/plugin/plugin.go
    phrases:
    - error getting clusterinformation * resource does not exist
    - "/var/lib/calico/nodename: no such file"
    without:
    - phrases: [calico-node-, canal-]
      matching: '(?:^|[ /])(?:calico-node-|canal-)[a-z0-9-]* \d/\d'
    until: [own-pods-run, {said: [started container]}, {pods-run: calico-node}]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: whether Calico is meant to run here
      command: ls -l /etc/cni/net.d; kubectl get daemonsets -A
  - summary: Flannel's file is in use on a node where Flannel may no longer run
    source: flannel-io/cni-plugin flannel.go; report
      https://github.com/flannel-io/flannel/issues/2253
    phrases:
    - "/run/flannel/subnet.env: no such file"
    - failed to load flannel subnet.env file
    - loadflannelsubnetenv failed
    without:
    - phrases: [kube-flannel-, canal-]
      matching: '(?:^|[ /])(?:kube-flannel-|canal-)[a-z0-9-]* \d/\d'
    until: [own-pods-run, {said: [wrote subnet file, started container]}, {pods-run: flannel}]
    cluster-wide: true
    maybe:
      rank: 3
      lacks: whether Flannel is meant to run here
      command: ls -l /etc/cni/net.d; kubectl get daemonsets -A
  - summary: a plugin's file is in use on a node where its agent may no longer run
    source: report https://github.com/cilium/cilium/issues/27715; weaveworks/weave
      site/kubernetes/kube-addon.md
    phrases:
    - unable to connect to cilium daemon
    - unable to connect to cilium agent
    - failed to create cilium agent client
    - "127.0.0.1:6784: connect: connection refused"
    - "127.0.0.1:6784: getsockopt: connection refused"
    near: [sandbox, cni]
    without:
    - phrases: [cilium-, weave-net-]
      matching: '(?:^|[ /])(?:cilium-|weave-net-)[a-z0-9-]* \d/\d'
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true
    maybe:
      rank: 2
      lacks: whether that plugin is meant to run here
      command: ls -l /etc/cni/net.d; kubectl get daemonsets -A
  - summary: Calico still handles pods' networks, though flannel is what runs
    source: report https://github.com/kubernetes/kubernetes/issues/86766
    phrases: [using calico ipam, calico cni releasing ip address]
    with:
    - phrases: [kube-flannel-]
      matching: 'kube-flannel-[a-z0-9-]* \d/\d running'
    - [containercreating, error deleting, error adding]
    without:
    - [calico-node-, canal-]
    until: [own-pods-run]
    pasted: true

- id: cni-result-empty
  breaks: [network-plugin]
  cause: A power cut emptied the note that the runtime keeps of a pod's network. The runtime cannot
    end that pod's sandbox, so the pod stays `Unknown` or `Terminating` for good.
  evidence: A sandbox's network is not destroyed, as its cached result is not whole JSON.
  fix: Remove the empty files under /var/lib/cni/results on that node. The kubelet then carries on.
  commands: [find /var/lib/cni/results -type f -empty -ls]
  signatures:
  - summary: the runtime's note of a pod's network is empty
    source: containernetworking/cni libcni/api.go
    phrases: [failed to get network * cached result * unexpected end of json input]

- id: cni-credentials-stale
  breaks: [network-plugin]
  instead-of: [service-account-key-mismatch, credentials-rejected]
  cause: The network plugin keeps a token in a kubeconfig of its own on the node, and the API server
    no longer accepts it. New pods there fail as Unauthorized, while kubectl works.
  evidence: '"Unauthorized" in a sandbox error from Calico, Multus or Istio.'
  fix: Restart the plugin's pod on that node, which writes the file again. Upgrade to a release that
    refreshes the token, and check the node's clock.
  commands: [kubectl get pods -A -o wide | grep -E "calico-node|canal|multus|istio-cni"]
  signatures:
  - summary: the token of Calico's CNI plugin is no longer accepted
    source: projectcalico/calico cni-plugin/pkg/plugin/plugin.go; projectcalico/calico
      libcalico-go/lib/errors/errors.go
    phrases:
    - "clusterinformation: connection is unauth"
    - "connection is unauthorized: unauthorized"
    - error getting clusterinformation * unauthorized
    unless: [is forbidden]
    until: [{said: [started container]}]
  - summary: the token of the CNI plugin is no longer accepted
    source: k8snetworkplumbingwg/multus-cni pkg/multus/multus.go; report
      https://github.com/k8snetworkplumbingwg/multus-cni/issues/852; report
      https://github.com/projectcalico/calico/issues/7171; recalled
    phrases:
    - multus * error getting pod * unauthorized
    - "multus * error waiting for pod: unauthorized"
    - multus * failed to get pod * unauthorized
    - "failed (add): unauthorized"
    - "failed (delete): unauthorized"
    - failed to destroy network for sandbox * unauthorized
    - network for sandbox * asked for the client to provide credentials
    - networkplugin cni failed * asked for the client to provide credentials
    - multus * asked for the client to provide credentials
    - clusterinformation * asked for the client to provide credentials
    - "networkplugin cni failed to set up pod * network: unauthorized"
    - failed to setup network for sandbox * unauthorized
    - error adding container to network * unauthorized
    unless: [is forbidden, unauthorizedoperation]
    until: [{said: [started container]}]

- id: cni-bridge-address-stale
  breaks: [network-plugin]
  cause: The node's bridge keeps the address of an earlier pod range, after a rejoin or a change of
    range, and the plugin will not replace it.
  evidence: '"already has an IP address different from" in a sandbox error.'
  fix: Drain the node and reboot it, or delete the bridge there with `ip link delete`, which cuts
    off the pods still on it until they are recreated. If it comes back wrong, another file in
    /etc/cni/net.d makes the same bridge.
  commands: [ip address show type bridge; cat /run/flannel/subnet.env; ls /etc/cni/net.d]
  signatures:
  - summary: the bridge {bridge} still has the address of an earlier pod range
    source: containernetworking/plugins plugins/main/bridge/bridge.go
    phrases: [already has an ip address different from]
    matching: '(?:(?P<bridge>[a-z0-9.-]+) )?already has an ip'
    until: [own-pods-run, {said: [started container]}]
  - summary: the pods' bridge cannot take its address
    source: containernetworking/plugins plugins/main/bridge/bridge.go
    phrases: ["failed to set bridge addr: * already has an"]
    until: [own-pods-run, {said: [started container]}]
  - summary: the pods' bridge cannot take the address that the plugin gives it
    source: containernetworking/plugins plugins/main/bridge/bridge.go at v0.8.7
    phrases: ["failed to set bridge addr: could not add ip address * file exists"]
    until: [own-pods-run, {said: [started container]}]
  - summary: cni0 has {bridge}, but the node's pod range is now {subnet}
    source: flannel-io/flannel pkg/subnet/subnet.go
    pasted: true
    phrases: [scope global cni0]
    matching: 'inet (?P<bridge>[\d.]+/\d+)'
    with: [{phrases: [flannel_subnet=], matching: 'flannel_subnet=(?P<subnet>[\d.]+/\d+)'}]
    differ: [bridge, subnet]
    warning: true

- id: cni-version-incompatible
  breaks: [network-plugin]
  instead-of: [cni-not-installed]
  cause: The network configuration has no `cniVersion`, or one that the installed plugins or the
    runtime do not speak.
  evidence: A refusal of the version in a sandbox error or the kubelet's log.
  fix: Install current CNI plugins, or set `cniVersion` to one that the error lists, in the file
    under /etc/cni/net.d and in the ConfigMap that it is copied from. containerd 1.6.0 to 1.6.3 need
    plugins of 1.0 or later.
  commands: [grep -r cniVersion /etc/cni/net.d, CNI_COMMAND=VERSION /opt/cni/bin/loopback]
  signatures:
  - summary: the CNI plugins do not speak the configuration's version
    source: containerd/containerd
      vendor/github.com/containernetworking/cni/pkg/version/reconcile.go; containerd/containerd
      vendor/github.com/containernetworking/cni/libcni/api.go; containerd/containerd
      vendor/github.com/containernetworking/cni/pkg/types/internal/create.go
    phrases:
    - incompatible cni versions
    - plugin * does not support config version
    - unsupported cni result version
    until: [own-pods-run, {said: [started container]}]
  - summary: the kubelet refuses flannel's configuration, which may lack `cniVersion`
    source: report https://github.com/kubernetes/kubernetes/issues/82997
    phrases: [error validating cni config * cbr0]
    without:
    - [failed to find plugin]
    until: [node-ready]
    pasted: true
    maybe:
      rank: 1
      lacks: the end of that line, or the file
      command: grep -r cniVersion /etc/cni/net.d

- id: cni-config-invalid
  breaks: [network-plugin]
  instead-of: [cni-not-installed]
  cause: The first file in /etc/cni/net.d is empty, does not parse or lacks a field, so the runtime
    has no network.
  evidence: The runtime's or the kubelet's complaint about that file.
  fix: Move the file aside and restart the network plugin's pod on the node, which writes it again.
    A file with a `plugins` list must be named `.conflist`, and one without it `.conf`.
  commands: [head -50 /etc/cni/net.d/*.conf*]
  signatures:
  - summary: the node's CNI configuration cannot be loaded
    source: containerd/containerd vendor/github.com/containerd/go-cni/opts.go; containerd/containerd
      vendor/github.com/containernetworking/cni/libcni/conf.go; containerd/containerd
      vendor/github.com/containernetworking/cni/pkg/skel/skel.go; report
      https://github.com/flannel-io/flannel/issues/1082; recalled
    phrases:
    - failed to load cni config list file
    - failed to load cni config file
    - error loading cni config file
    - error loading cni config list file
    - "error parsing configuration list: "
    - "error parsing configuration: missing type"
    - "failed (add): missing network name"
    unless: [no such file]
    until: [node-ready, own-pods-run]

- id: pod-range-too-small
  breaks: [network-plugin]
  instead-of: [pod-cidr-unassigned, cni-not-installed, cni-agent-not-running]
  cause: The cluster's pod range holds too few node-sized slices, so the nodes that joined last get
    none.
  evidence: "`CIDRNotAvailable` on a node, or the controller manager's refusal of the sizes."
  fix: Widen `--cluster-cidr` of the controller manager to a range that contains the present one,
    and make the same change in the network plugin, in kube-proxy and in kubeadm's `podSubnet`. Each
    node takes a /24 unless `--node-cidr-mask-size` says otherwise.
  commands: ["kubectl get nodes -o custom-columns=NAME:.metadata.name,RANGE:.spec.podCIDR"]
  signatures:
  - summary: the pod range has no slice left for another node
    source: report https://github.com/k3s-io/k3s/issues/5556; report
      https://github.com/projectcalico/calico/issues/7722
    phrases: [no remaining cidrs left, "status is now: cidrnotavailable", normal cidrnotavailable]
    without: [[calico-node, calico-system, calico-ipam]]
    cluster-wide: true
  - summary: the pod range has no slice left for another node, which Calico's own addressing survives
    source: report https://github.com/projectcalico/calico/issues/7722
    phrases: [no remaining cidrs left, "status is now: cidrnotavailable", normal cidrnotavailable]
    cluster-wide: true
    warning: true
  - summary: the pod range is smaller than one node's slice
    source: openshift/microshift
      deps/github.com/openshift/kubernetes/pkg/controller/nodeipam/node_ipam_controller.go;
      openshift/microshift
      deps/github.com/openshift/kubernetes/cmd/kubeadm/app/apis/kubeadm/validation/validation.go
    phrases:
    - mask size of cluster cidr must be less than
    - size of pod subnet with mask * is smaller than the size of node subnet
    until: [bootstrapped]
    cluster-wide: true
  - summary: the pod range is a single node's slice, so other nodes get none
    source: flannel-io/flannel pkg/subnet/kube/kube.go
    phrases: [pod cidr not assigned]
    with:
    - phrases: [pod-network-cidr, "podsubnet:", cluster-cidr]
      matching: '(?:pod-network-cidr[= ]|podsubnet: |cluster-cidr=)[0-9.]+/2[4-9]'
    until: [{pods-run: flannel}]
    cluster-wide: true

- id: pod-addresses-exhausted
  breaks: [pods]
  cause: The node's pod range or the cloud's subnet has no address left for a new pod. Either pods
    use them all, or dead sandboxes left reservations behind.
  evidence: The address allocator's refusal in a sandbox error.
  fix: Compare the reservations with the pods on the node. If there are far more, drain the node,
    stop the kubelet, move the network's folder out of /var/lib/cni/networks and reboot. Otherwise
    add addresses, or lower `maxPods` to what fits.
  commands: [kubectl get pods -A -o wide --field-selector spec.nodeName=NODE]
  signatures:
  - summary: the node's pod range has no free address
    source: containernetworking/plugins plugins/ipam/host-local/backend/allocator/allocator.go;
      report https://github.com/deckhouse/deckhouse/pull/4306
    phrases:
    - no ip addresses available in range set
    - no ip addresses available in network
    - failed to allocate for range * no ip addresses
    until: [own-pods-run, {said: [started container]}]
    commands: [ls /var/lib/cni/networks/* | wc -l]
  - summary: the subnet has no free address for pods
    source: aws/amazon-vpc-cni-k8s pkg/ipamd/ipamd.go; aws/amazon-vpc-cni-k8s
      pkg/ipamd/datastore/data_store.go; report https://github.com/aws/amazon-vpc-cni-k8s/issues/59
    phrases:
    - insufficientfreeaddressesinsubnet
    - insufficientcidrblocks
    - no available ip/prefix addresses
    - "assignpodipv4address: no available ip"
    - "datastore: no available ip addresses"
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true
    fix: Add a subnet or a secondary range for pods, or lower `WARM_IP_TARGET` and
      `WARM_ENI_TARGET`. Prefix delegation needs whole free /28 blocks.
  - summary: the AWS network plugin has no address to give to a pod
    source: aws/amazon-vpc-cni-k8s cmd/routed-eni-cni-plugin/cni.go
    phrases: [failed to assign an ip address to container]
    without:
    - - unauthorizedoperation
      - missingiampermissions
      - eniconfig is not available
      - while retrieving eniconfig
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true
    fix: Check the free addresses of the node's subnet, and that `maxPods` fits the instance type's
      interfaces. Add a subnet, or turn on prefix delegation. /var/log/aws-routed-eni/ipamd.log on
      the node has the reason.
  - summary: Calico's pools have no free address
    source: projectcalico/calico libcalico-go/lib/ipam/ipam.go; recalled
    phrases:
    - assigned 0 out of 1 requested ipv
    - no more free affine blocks
    - ipam allocated only 0
    - no ips available in pools
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true
    fix: "`calicoctl ipam check` lists leaked addresses, and `calicoctl ipam release` frees them. If
      none leaked, add an IPPool."
    commands: [calicoctl ipam show --show-blocks]
  - summary: Cilium has no free address on the node
    source: report https://github.com/cilium/cilium/issues/10627; report
      https://github.com/cilium/cilium/issues/46598; recalled
    phrases:
    - postipamfailure * range is full
    - all cidr ranges are exhausted
    - no ips currently available on the node
    - postipamfailure * no more ips available
    until: [own-pods-run, {said: [started container]}]
    fix: "`cilium-dbg status --verbose` in the node's agent lists who holds each address, and
      restarting the agent frees leaked ones. Otherwise add a range to the pool, or addresses to the
      cloud's subnet."
  - summary: the network's address pool is used up
    source: report https://github.com/Azure/azure-container-networking/issues/176; recalled
    phrases:
    - "failed to allocate address: no available addresses"
    - failed to allocate pool * no available addresses
    - could not allocate ip in range
    - ipaminvoker * not enough ips available
    - allocateipconfig failed * no ips available
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true
  - summary: the node's pod range has no free address
    source: containernetworking/plugins plugins/ipam/host-local/backend/allocator/allocator.go
    phrases: [no ip addresses available]
    near: [sandbox, cni, kubelet]
    until: [own-pods-run, {said: [started container]}]

- id: network-module-missing
  breaks: [network-plugin]
  instead-of: [kube-proxy-rules-rejected, cni-agent-not-running, service-address-unreachable]
  cause: The running kernel lacks a module that the pod network or kube-proxy needs, such as
    `vxlan`, `ipip`, `ip_set`, `ip_vs` or an iptables extension.
  evidence: '"operation not supported" as a link is made, a rule refused for its extension, or
    `modprobe` finding no such module.'
  fix: Install the running kernel's extra modules (`linux-modules-extra-$(uname -r)` or
    `linux-modules-extra-raspi` on Ubuntu, `kernel-modules-extra` on Red Hat) and reboot. After a
    kernel update, the reboot alone may do. A vendor's kernel may have to be replaced.
  commands: [uname -r; ls /lib/modules, modinfo -n vxlan ipip ip_set ip_vs xt_comment]
  signatures:
  - summary: the kernel has no {module} module
    source: report https://github.com/flannel-io/flannel/issues/1502
    phrases: ["fatal: module * not found"]
    unless: [level=warn, "[warning", running modprobe]
    matching: 'module (?P<module>vxlan|ipip|geneve|ip_set\w*|ip_vs(?:_w?rr|_sh)?|xt_\w+|ip_tables|iptable_(?:nat|filter|mangle|raw)|ipt_\w+|nft_\w+|sch_ingress|cls_bpf|openvswitch|nf_tables|nf_conntrack|veth) not found'
    until: [node-ready]
  - summary: the kernel cannot make Flannel's VXLAN link
    source: flannel-io/flannel main.go; flannel-io/flannel pkg/backend/vxlan/device.go; report
      https://github.com/flannel-io/flannel/issues/905; report
      https://github.com/flannel-io/flannel/issues/441
    phrases:
    - "error registering network: operation not supported"
    - "flannel exited: operation not supported"
    - "failed to register flannel network: operation not supported"
    - failed to create vxlan * operation not supported
    - "vxlan init: operation not supported"
    until: [{pods-run: flannel}]
  - summary: the kernel cannot make the network plugin's links
    source: projectcalico/calico felix/dataplane/linux/ipip_mgr.go at v3.26.0; report
      https://github.com/cilium/cilium/issues/11294; report
      https://github.com/projectcalico/calico/issues/7028; report
      https://github.com/cilium/cilium/issues/20858; report
      https://github.com/cilium/cilium/issues/20901; recalled
    phrases:
    - failed to add ipip tunnel device
    - vxlan tunnel device * operation not supported
    - vxlan device * operation not supported
    - cilium_vxlan * operation not supported
    - "failed to make veth pair: operation not supported"
    - "rtnetlink answers: operation not supported subsys=datapath"
    - failed to create bridge * operation not supported
    - error while creating daemon * protocol not supported
    until: [{pods-run: calico-node}, {pods-run: cilium}]
  - summary: the kernel lacks the modules of kube-proxy's IPVS mode
    source: openshift/sdn vendor/k8s.io/kubernetes/cmd/kube-proxy/app/server_linux.go; recalled
    phrases:
    - cant use the ipvs proxier
    - ipvs proxier will not be used because
    - cant determine whether to use ipvs proxy
    warning: true
    fix: Load `ip_vs`, `ip_vs_rr`, `ip_vs_wrr`, `ip_vs_sh` and `nf_conntrack`, list them in
      modules-load.d, install ipset and restart kube-proxy. Or use its iptables mode.
  - summary: the kernel lacks an iptables or ipset module
    source: report https://github.com/cilium/little-vm-helper-images/issues/40; report
      https://github.com/projectcalico/calico/issues/7028; report
      https://github.com/projectcalico/felix/issues/2607; report
      https://github.com/projectcalico/calicoctl/issues/910; recalled
    phrases:
    - extension * revision 0 not supported, missing kernel module
    - couldnt load match * no such file
    - cant initialize iptables table * table does not exist
    - "kernel error received: set type not supported"
    - "ipset * kernel error received: invalid argument"
    - ipset * cannot open session to kernel
    - "failed to initialize nft: protocol not supported"
    - "cannot initialize: iptables who?"
    unless: [ip6tables, kube-mark, permission denied]
    until: [{said: [syncproxyrules complete]}, {pods-run: flannel}, {pods-run: calico-node}]
  - summary: Calico cannot write IP sets, and found no module for them
    source: report https://github.com/projectcalico/felix/issues/2083
    phrases: [failed to update ip sets after multiple retries]
    with:
    - [unable to detect the xt_set module, unable to detect the ip_set module]
    until: [own-pods-run]
    pasted: true

- id: iptables-backend-mixed
  breaks: [pod-network]
  instead-of: [kube-proxy-rules-rejected, service-address-unreachable, network-module-missing]
  cause: The host and the network's pods write packet rules through different backends, legacy and
    nft, or through versions that cannot read each other's rules. Some rules are missed, or none can
    be changed.
  evidence: iptables calling a table incompatible, or warning of legacy tables while pods' traffic
    fails.
  fix: "Use one backend on the host and in every pod: `update-alternatives --config iptables` on
    Debian and Ubuntu, and `FELIX_IPTABLESBACKEND` for Calico. Keep rules written with `nft` in a
    table of their own. Then reboot, so that the other backend's rules go."
  commands: [iptables --version; iptables-legacy-save | wc -l; iptables-nft-save | wc -l]
  signatures:
  - summary: iptables cannot read rules that were written another way
    source: projectcalico/calico felix/iptables/table.go; report
      https://github.com/ubicloud/ubicloud/issues/2966
    phrases: ["is incompatible, use nft tool", there are incompatible nft rules]
  - summary: rules lie in both iptables backends while pods' traffic fails
    source: report zhangguanzhang/zhangguanzhang.github.io 2022/07/28/redhat84-vxlan-esxi/index.html
    phrases: [iptables-legacy tables present]
    pasted: true
    with:
    - - i/o timeout
      - no route to host
      - no servers could be reached
      - 100% packet loss
      - connection timed out
    maybe:
      rank: 1
      lacks: which backend holds the rules of kube-proxy and of the plugin
      command: iptables-legacy-save | grep -c KUBE; iptables-nft-save | grep -c KUBE
  - summary: a container's legacy iptables finds no tables on a host that uses nftables
    source: report https://github.com/kubernetes/kubernetes/issues/71305
    phrases:
    - iptables v1.6. * table does not exist
    - iptables v1.4. * table does not exist
    - (legacy) * table does not exist
    with:
    - [(nf_tables)]
    until: [own-pods-run]
    pasted: true
  - summary: Calico's legacy iptables fails, perhaps on a host that has only nftables
    source: report https://github.com/projectcalico/calico/issues/8831
    phrases: [iptables-legacy-save command failed after retries]
    until: [{pods-run: calico-node}]
    pasted: true
    maybe:
      rank: 1
      lacks: the host's iptables backend
      command: iptables --version

- id: ipset-version-mismatch
  breaks: [network-plugin]
  instead-of: [cni-agent-not-running]
  cause: The host made IP sets with a newer revision than the `ipset` in the plugin's image can
    read, so Calico or kube-proxy fails on listing them.
  evidence: '"Kernel and userspace incompatible" from ipset.'
  fix: Upgrade the network plugin, or kube-proxy, to a release with a newer ipset.
  commands: [uname -r; ipset version]
  signatures:
  - summary: the plugin's ipset is too old for the sets in this kernel
    source: report https://github.com/projectcalico/calico/issues/4739
    phrases: [kernel and userspace incompatible]
    until: [{pods-run: calico-node}]

- id: cni-kernel-too-old
  breaks: [network-plugin]
  instead-of: [cni-agent-not-running]
  cause: The kernel lacks eBPF features that this release of Cilium needs, so its agent exits.
  evidence: The agent's check of the kernel at its start.
  fix: Boot a kernel that meets this release's system requirements, or use a release or a plugin
    that supports the one you have.
  commands: [uname -r]
  signatures:
  - summary: the kernel is too old for Cilium
    source: report https://github.com/cilium/cilium/issues/20726; recalled
    phrases:
    - "kernel version: not ok"
    - minimal supported kernel version is
    - requirements failed * require support for
    - bpf nodeport services needs kernel
    - bpf host reachable services * needs kernel
    unless: [level=warn, level=info]
    until: [{pods-run: cilium}]

- id: cni-wrong-interface
  breaks: [pod-network]
  instead-of: [bgp-or-ipip-blocked, cni-agent-not-running]
  cause: The network plugin chose an interface that other nodes cannot reach, such as a NAT adapter,
    a Docker bridge or a VPN, or found none to use.
  evidence: An address in the plugin's log or among BGP's peers that is no node's, or that several
    nodes share.
  fix: "Name the interface that joins the nodes: `--iface` for Flannel, `--flannel-iface` for k3s,
    `devices` for Cilium, and for Calico `IP_AUTODETECTION_METHOD=kubernetes-internal-ip` or the
    operator's `nodeAddressAutodetectionV4`."
  commands:
  - kubectl get nodes -o wide
  - kubectl describe nodes | grep -E 'flannel.*public-ip|projectcalico.org/IPv4Address'
  signatures:
  - summary: the network plugin uses VirtualBox's NAT address, which every machine has
    source: flannel-io/flannel pkg/ipmatch/match.go; projectcalico/calico
      node/pkg/lifecycle/startup/autodetection/autodetection_methods.go; report
      https://github.com/geerlingguy/raspberry-pi-dramble/issues/107; recalled
    phrases:
    - using interface with name * and address 10.0.2.15
    - defaulting external address to interface address (10.0.2.15)
    - "flannel.alpha.coreos.com/public-ip: 10.0.2.15"
    - flannel.alpha.coreos.com/public-ip=10.0.2.15
    - flannel.alpha.coreos.com/public-ip:10.0.2.15
    - vxlan id 1 local 10.0.2.15
    - dev flannel.1 dst 10.0.2.15
    - dst 10.0.2.15 self permanent
    - using autodetected ipv4 address * 10.0.2.15
    - "projectcalico.org/ipv4address: 10.0.2.15"
    - bgp not established with 10.0.2.15
    with: [["192.168.", "172.16.", "172.42.", private_network, private network, host-only, vagrant]]
    without: [[minikube]]
    until: [{said: [using interface with name * and address 192.168.]}]
    cluster-wide: true
  - summary: two nodes gave Calico the same address, {address}
    source: projectcalico/calico node/pkg/lifecycle/startup/startup.go
    phrases: [is already using the ipv4 address]
    matching: 'ipv4 address (?P<address>10\.0\.2\.15|172\.(?:1[7-9]|2\d)\.0\.1|192\.168\.122\.1)\b'
    until: [{pods-run: calico-node}]
    cluster-wide: true
  - summary: Calico took its address from {interface}, which does not join the nodes
    source: projectcalico/calico node/pkg/lifecycle/startup/autodetection/autodetection_methods.go
    phrases: [using autodetected ipv4 address on interface]
    matching: 'on interface (?P<interface>br-[0-9a-f]{12}|docker\w+|vboxnet\d|mpqemubr\d|lxcbr\d|virbr\d+|lxdbr\d|nerdctl\d|podman\d|nodelocaldns|kube-ipvs0|cni\d)'
    until: [{pods-run: calico-node}]
    cluster-wide: true
  - summary: a Calico node peers from {peer}, a container bridge's address
    source: projectcalico/calico node/pkg/health/health.go; report
      https://github.com/projectcalico/calico/issues/3541
    phrases: [bgp not established with]
    matching: 'established with (?:[0-9.]+,)*(?P<peer>172\.(?:1[7-9]|2\d|3[01])\.0\.1|192\.168\.(?:122|49)\.1|10\.(?:4|88)\.0\.1)\b'
    until: [{pods-run: calico-node}, own-pods-run]
    cluster-wide: true
  - summary: a BGP peer calls from another address than the one that it registered
    source: report https://github.com/projectcalico/calico/issues/3541
    phrases: ["bgp: unexpected connect from unknown address"]
    with: [[bgp not established with]]
    until: [{pods-run: calico-node}, own-pods-run]
    cluster-wide: true
  - summary: the network plugin finds no interface to use
    source: flannel-io/flannel main.go; projectcalico/calico node/pkg/lifecycle/startup/startup.go;
      recalled
    phrases:
    - failed to find any valid interface to use
    - failed to find interface to use that matches
    - could not find valid interface matching
    - couldnt autodetect an ipv4 address
    - unable to auto-detect an ipv4 address
    - invalid ip autodetection method
    - unable to determine direct routing device
    until:
    - {pods-run: flannel}
    - {pods-run: calico-node}
    - {pods-run: cilium}
    - {said: [using interface with name, using autodetected ipv4]}
    cluster-wide: true
  - summary: BGP does not come up, perhaps as Calico chose the wrong interface
    source: projectcalico/calico node/pkg/health/health.go
    phrases: [bgp not established with]
    with:
    - &calico-unready {phrases: [calico-node-], matching: 'calico-node-\w+ 0/1 '}
    until: [{pods-run: calico-node}, own-pods-run]
    cluster-wide: true
    maybe:
      rank: 2
      lacks: whether these peers are the nodes' own addresses
      command: kubectl get nodes -o wide
  - summary: BGP does not come up, perhaps as Calico chose the wrong interface
    source: projectcalico/calico node/pkg/health/health.go
    phrases: [bgp not established with]
    without:
    - &calico-ready {phrases: [calico-node-], matching: 'calico-node-\w+ 1/1 running'}
    until: [{pods-run: calico-node}, own-pods-run]
    cluster-wide: true
    maybe:
      rank: 2
      lacks: whether these peers are the nodes' own addresses
      command: kubectl get nodes -o wide
  - summary: pods on different nodes cannot talk, as when the plugin uses Vagrant's NAT adapter
    source: systemd/systemd-stable test/units/testsuite-75.sh; projectcalico/calico
      felix/fv/xdp_test.go; coredns/coredns plugin/errors/README.md; recalled
    phrases: *packets-lost
    with: [[vagrant, virtualbox], [flannel, canal], *between-nodes]
    without: [[--iface, flannel-iface]]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: the address that Flannel chose on each node
      command: kubectl describe nodes | grep public-ip
  - summary: flannel uses VirtualBox's NAT address, which every such machine has
    source: report https://github.com/geerlingguy/raspberry-pi-dramble/issues/107
    phrases: [using interface with name enp0s3 and address 10.0.2.15]
    without:
    - [minikube]
    pasted: true
    maybe:
      rank: 1
      lacks: whether the cluster has a second node
      command: kubectl get nodes -o wide

- id: bgp-or-ipip-blocked
  breaks: [pod-network]
  instead-of: [cni-agent-not-running]
  cause: Calico's nodes have the right addresses, but TCP 179 or IP-in-IP (protocol 4) is dropped
    between them. Azure never carries IP-in-IP.
  evidence: BGP sessions that stay down or dropped packets on that port, beside a firewall.
  fix: Allow TCP 179 and IP protocol 4 between all nodes, in the hosts' firewalls and in the
    cloud's. Where that cannot be done, switch the IPPool to VXLAN, which needs UDP 4789.
  commands: [calicoctl node status, nc -vz -w 3 PEER 179]
  signatures:
  - summary: the host's firewall drops Calico's BGP or IP-in-IP packets
    source: a public report; recalled
    phrases:
    - "[ufw block] * dpt=179"
    - "[ufw block] * proto=4"
    - "_reject: * dpt=179"
    - "_reject: * proto=4"
    matching: 'dpt=179 |proto=4(?: |$)'
  - summary: Calico's BGP connections are rejected on the way
    source: a public report; recalled
    phrases:
    # calicoctl wraps the last column of its table.
    - "active socket: no route"
    - "connect socket: no route"
    - "active socket: host is"
    - "connect socket: host is"
    - "socket: connection timed"
    - ":179: i/o timeout"
    - "port 179: no route to host"
    - "port 179: connection timed out"
    - 179/tcp filtered
    - "port 179 (tcp) failed: connection timed out"
    - "port 179 (tcp) failed: no route"
    - port 179 (tcp) timed out
    with: [[calico, bird]]
    until: [{pods-run: calico-node}, own-pods-run]
    cluster-wide: true
  - summary: BGP does not come up, and the host's firewall has no opening for it
    source: projectcalico/calico node/pkg/health/health.go
    phrases: [bgp not established with]
    with:
    - &firewall-on
      phrases:
      - "firewalld.service - "
      - firewalld is active
      - firewalld is running
      - firewalld is enabled
      - firewalld is on
      - firewalld running
      - firewalld enabled
      - firewalld active
      - firewalld service is running
      - with firewalld
      - start firewalld
      - enable firewalld
      - firewall-cmd --
      - reject-with icmp-host-prohibited
      - reject with icmpx admin-prohibited
      - public (active)
      - fedoraserver (active)
      - firewalld * active (running)
      - started firewalld
      - "firewalld: active"
      - "firewalld: running"
      - ufw allow
      - ufw enable
      - ufw is enabled
      - ufw is active
      - ufw firewall enabled
      - ufw firewall is enabled
      - ufw enabled
      - firewalld is turned on
      - ufw status
      - deny (routed)
      unless: [not running, disabled, inactive, stopped]
    without:
    - &firewall-off
      phrases:
      - "status: inactive"
      - firewalld is not running
      - firewalld.service; disabled
      - firewalld is disabled
      - firewalld is off
      - firewalld is stopped
      - firewalld disabled
      - stop firewalld
      - disable firewalld
      - disable --now firewalld
      - ufw disable
      - no firewall
      unless: [dont want, do not want]
    - [179/tcp, service=bgp]
    until: [{pods-run: calico-node}, own-pods-run]
    cluster-wide: true
  - summary: BGP does not come up between nodes at their own addresses
    source: projectcalico/calico node/pkg/health/health.go
    phrases: [bgp not established with]
    with:
    - - security group
      - securitygroup
      - aws_security_group
      - network security
      - ec2
      - gcp
      - azure
      - openstack
      - aws
      - ip-172-31-
      - compute.internal
      - oracle cloud
      - google cloud
    until: [{pods-run: calico-node}, own-pods-run]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: whether TCP 179 is open between the nodes
      command: nc -vz -w 3 PEER 179
  - summary: BGP does not come up, perhaps as TCP 179 is closed
    source: projectcalico/calico node/pkg/health/health.go
    phrases: [bgp not established with]
    with: [*calico-unready]
    until: [{pods-run: calico-node}, own-pods-run]
    cluster-wide: true
    maybe:
      rank: 3
      lacks: whether TCP 179 is open between the nodes
      command: nc -vz -w 3 PEER 179
  - summary: BGP does not come up, perhaps as TCP 179 is closed
    source: projectcalico/calico node/pkg/health/health.go
    phrases: [bgp not established with]
    without: [*calico-ready]
    until: [{pods-run: calico-node}, own-pods-run]
    cluster-wide: true
    maybe:
      rank: 3
      lacks: whether TCP 179 is open between the nodes
      command: nc -vz -w 3 PEER 179
  - summary: pods on different nodes cannot talk, as when IP-in-IP is dropped
    source: systemd/systemd-stable test/units/testsuite-75.sh; projectcalico/calico
      felix/fv/xdp_test.go; coredns/coredns plugin/errors/README.md; recalled
    phrases: *packets-lost
    with:
    - [tunl0, "ipipmode: always", ipip]
    - *between-nodes
    cluster-wide: true
    maybe:
      rank: 1
      lacks: whether IP-in-IP packets arrive
      command: tcpdump -ni any -c 10 ip proto 4
  - summary: a BGP session of Calico's never opens
    source: report https://github.com/projectcalico/calico/issues/1073
    phrases: [node-to-node mesh | start]
    matching: '\| (?:connect|active) \|'
    until: [{said: [node-to-node mesh | up]}]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: whether TCP 179 is open between the nodes
      command: nc -vz -w 3 PEER 179
  - summary: pods on different nodes cannot talk, and Azure does not carry IP-in-IP
    source: systemd/systemd-stable test/units/testsuite-75.sh; projectcalico/calico
      felix/fv/xdp_test.go; coredns/coredns plugin/errors/README.md; recalled
    phrases: *packets-lost
    with:
    - ["ipipmode: always", "encapsulation: ipip", via * dev tunl0 proto bird]
    - [azure vm, on azure, in azure, cloudapp.net, cloudapp.azure.com]
    without: [["ipipmode: never"]]
    cluster-wide: true

- id: calico-node-address-taken
  breaks: [network-plugin]
  instead-of: [cni-agent-not-running]
  cause: Calico still has a record of another node with this address, usually the same machine under
    an earlier name, so calico-node exits.
  evidence: '"is already using the IPv4 address" in its log.'
  fix: "If the node that is named is gone, save its record with `calicoctl get node NAME -o yaml`
    and delete it. If it is a live machine, the two chose an interface whose address they share: set
    `IP_AUTODETECTION_METHOD`."
  commands: [kubectl get nodes -o wide]
  signatures:
  - summary: Calico's node {node} already has this address
    source: projectcalico/calico node/pkg/lifecycle/startup/startup.go
    phrases: [is already using the ipv4 address]
    unless: [address 10.0.2.15, ".0.1.", ".122.1."]
    matching: '(?:calico node (?P<node>\S+) )?is already using'
    until: [{pods-run: calico-node}]
    cluster-wide: true

- id: calico-pool-unusable
  breaks: [network-plugin]
  instead-of: [cni-not-installed, cni-agent-not-running]
  cause: Calico has no IPPool that this node may use, or the pool that it is to create is invalid or
    lies outside the cluster's pod range.
  evidence: The complaint of Calico's allocator, of calico-node or of the Tigera operator.
  fix: Give the pool a range inside the cluster's `podSubnet`, in the Installation's `ipPools` or in
    `CALICO_IPV4POOL_CIDR`. The stock files say 192.168.0.0/16. Check that it is not disabled, and
    that its `nodeSelector` fits.
  commands: [kubectl get ippools -o yaml; kubectl get tigerastatus]
  signatures:
  - summary: Calico's pool is not inside the cluster's pod range
    source: tigera/operator pkg/controller/ippool/defaults.go; tigera/operator
      pkg/controller/ippool/kubeadm.go
    phrases:
    - is not within the platforms configured pod network cidr
    - kubeadm configuration is missing required podsubnet field
    until: [{pods-run: calico-node}]
    cluster-wide: true
  - summary: Calico has no usable address pool
    source: projectcalico/calico libcalico-go/lib/ipam/ipam.go; projectcalico/calico
      node/pkg/lifecycle/startup/startup.go
    phrases:
    - no configured calico pools
    - invalid cidr specified in calico_ipv4pool_cidr
    - failed to create default ipv4 ip pool
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true

- id: calico-typha-unreachable
  breaks: [network-plugin]
  instead-of: [cni-agent-not-running]
  cause: calico-node gets its data through Typha, which has no ready pod or whose TCP 5473 is closed
    between the nodes.
  evidence: Felix's or confd's failure to find or reach Typha.
  fix: Allow TCP 5473 between all nodes. If calico-typha has no ready pod, its events say why.
  commands: [kubectl get pods -A -o wide -l k8s-app=calico-typha]
  signatures:
  - summary: calico-node cannot reach Typha
    source: projectcalico/calico felix/daemon/daemon.go; projectcalico/calico
      typha/pkg/discovery/discovery.go; projectcalico/calico typha/pkg/syncclient/sync_client.go
    phrases:
    - failed to connect to typha
    - didnt find any ready typha
    - typha discovery enabled but discovery failed
    - ":5473: i/o timeout"
    - ":5473: connect: no route to host"
    until: [{pods-run: calico-node}, {said: [connected to typha]}]
    cluster-wide: true

- id: flannel-config-invalid
  breaks: [network-plugin]
  instead-of: [cni-agent-not-running]
  cause: Flannel's net-conf.json is absent, does not parse or has no usable `Network`, so Flannel
    exits.
  evidence: Flannel's complaint at its start.
  fix: Correct net-conf.json in the kube-flannel-cfg ConfigMap, and restart Flannel's pods. A
    Flannel that runs outside the cluster reads the same JSON from etcd, through the v3 API since
    0.18.
  commands: [kubectl -n kube-flannel get configmap kube-flannel-cfg -o yaml]
  signatures:
  - summary: Flannel cannot use its network configuration
    source: flannel-io/flannel pkg/subnet/kube/kube.go; flannel-io/flannel pkg/subnet/config.go;
      flannel-io/flannel main.go; flannel-io/flannel pkg/backend/vxlan/vxlan.go
    phrases:
    - error parsing subnet config
    - failed to read net conf
    - please define a correct network parameter
    - please define a correct ipv6network parameter
    - network is too small. minimum useful
    - network must be able to accommodate at least four
    - error decoding vxlan backend config
    - "couldnt fetch network config: * key not found"
    - "couldnt fetch network config: * not found in etcd"
    until: [{pods-run: flannel}, {said: [found network config]}]
    cluster-wide: true

- id: overlay-link-conflict
  breaks: [network-plugin]
  instead-of: [cni-agent-not-running]
  cause: A VXLAN link that another network plugin left behind holds the overlay's UDP port, so this
    plugin cannot bring up its own.
  evidence: '"address already in use" as the overlay''s link is set up.'
  fix: Make sure that the other plugin is uninstalled, then drain and reboot the node, which removes
    its links.
  commands: [ip -d link show type vxlan]
  signatures:
  - summary: another link holds the overlay's UDP port
    source: flannel-io/flannel pkg/backend/vxlan/device.go; report
      https://github.com/tkestack/tke/issues/1279; recalled
    phrases:
    - "to up state: address already in use"
    - cilium_vxlan * address already in use
    - setting up vxlan device * address already in use
    until: [{pods-run: flannel}, {pods-run: cilium}]

- id: nodes-not-on-one-link
  breaks: [pod-network]
  cause: The plugin routes pod packets straight to the other nodes, which works only within one
    network segment, and a node lies beyond a router or NAT.
  evidence: A route to another node's pods that the kernel refuses.
  fix: "Encapsulate between segments: Flannel's `vxlan` backend with `DirectRouting`, or Cilium's
    tunnel mode."
  commands: [ip route get PEER]
  signatures:
  - summary: there is no direct path to another node for its pods' route
    source: flannel-io/flannel pkg/backend/route_network.go; flannel-io/flannel
      pkg/backend/hostgw/hostgw.go; recalled
    phrases:
    - error adding route to * network is unreachable
    - which is not supported by host-gw backend
    - contains gateway * must be directly reachable
    cluster-wide: true

- id: weave-peers-disagree
  breaks: [pod-network]
  cause: Weave's nodes hold conflicting records of who owns which addresses, since one was part of
    another cluster or started alone. They refuse each other's connections.
  evidence: Weave's log or `status connections`.
  fix: Drain the node that differs, move /var/lib/weave/weave-netdata.db aside and reboot it. Weave
    Net is no longer maintained, so plan to replace it.
  commands:
  - kubectl -n kube-system exec ds/weave-net -c weave -- /home/weave/weave --local status connections
  signatures:
  - summary: Weave's peers disagree on who owns which addresses
    source: weaveworks/weave ipam/allocator.go; weaveworks/weave ipam/ring/ring.go
    phrases:
    - ip allocation was seeded by different peers
    - received update for ip range i own
    - inconsistent entries for * owned by
    cluster-wide: true

- id: aws-eni-config-missing
  breaks: [network-plugin]
  instead-of: [cni-agent-not-running, pod-addresses-exhausted]
  cause: The AWS network plugin is set to custom networking, but no ENIConfig matches the node, so
    it gives out no addresses.
  evidence: ipamd's complaint about the ENIConfig.
  fix: Create an ENIConfig named after each availability zone and set `ENI_CONFIG_LABEL_DEF` to
    `topology.kubernetes.io/zone`, or turn `AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG` off.
  commands: [kubectl get eniconfigs]
  signatures:
  - summary: no ENIConfig matches the node
    source: aws/amazon-vpc-cni-k8s pkg/eniconfig/eniconfig.go; aws/amazon-vpc-cni-k8s
      pkg/ipamd/ipamd.go
    phrases:
    - eniconfig is not available
    - error while retrieving eniconfig
    - no eniconfig could be found
    until: [{pods-run: aws-node}]
    cluster-wide: true

- id: network-attachment-invalid
  breaks: [pods]
  cause: A pod asks Multus for an extra network that its namespace does not define, or whose parent
    interface the node lacks.
  evidence: Multus's or the attached plugin's error in a sandbox event.
  fix: Create the NetworkAttachmentDefinition in the pod's namespace, or name it as
    `NAMESPACE/NAME`. Its `master` must be an interface of every node that the pod may run on.
  commands: [kubectl get network-attachment-definitions -A]
  signatures:
  - summary: a pod names the network attachment {name}, which its namespace lacks
    source: k8snetworkplumbingwg/multus-cni pkg/k8sclient/k8sclient.go
    phrases: [cannot find a network-attachment-definition]
    matching: 'attachment-definition(?: \((?P<name>[^)]+)\))?'
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true
  - summary: the node lacks the parent interface of a pod's extra network
    source: containernetworking/plugins plugins/main/ipvlan/ipvlan.go; recalled
    phrases: [failed to lookup master, error adding container to network * link not found]
    until: [own-pods-run, {said: [started container]}]
    cluster-wide: true

- id: firewall-blocks-pod-traffic
  breaks: [pod-network]
  instead-of: [service-address-unreachable, coredns-upstream-unreachable]
  cause: The host's firewall rejects what pods send, even within one node. firewalld and ufw both
    refuse forwarded traffic that they were not told of.
  evidence: '"no route to host" or timeouts from pods beside a running firewall, or its log of
    dropped pod packets.'
  fix: "Keep the firewall on, and trust the pod and service ranges on every node. With firewalld:
    `firewall-cmd --permanent --zone=trusted --add-source=RANGE`, then `firewall-cmd --reload`. With
    ufw: `ufw allow from RANGE` and `ufw route allow from RANGE`. With plain iptables, accept them
    before the closing REJECT."
  commands: [firewall-cmd --list-all-zones; ufw status verbose; iptables -S FORWARD]
  signatures:
  - summary: the host's firewall drops packets from pods
    source: a public report
    phrases: ["[ufw block] in=", "_reject: in="]
    unless: [dst=224., dst=ff02, " ack ", " rst "]
    matching: '(?:block\]|_reject:) in=(?:cni0|cali[0-9a-f]+|flannel\.1|vxlan\.calico|tunl0|weave|lxc[0-9a-f]+|cilium_\w+|kube-bridge|cbr0|antrea-gw0|flannel-wg) '
  - summary: the host's firewall rejects pods' calls to {address}
    source: report https://github.com/kubernetes/minikube/issues/4350
    call: {to: [api-service, cluster-dns, pod], how: [no-route]}
    with:
    - *firewall-on
    without:
    - *firewall-off
    until: [own-pods-run]
    cluster-wide: true
  - summary: the host's firewall rejects CoreDNS's queries
    source: report https://github.com/kubernetes/kubeadm/issues/1056
    phrases: ["plugin/errors: * no route to host", "unreachable backend: * no route to host"]
    with:
    - *firewall-on
    without:
    - *firewall-off
    until: [own-pods-run]
    cluster-wide: true
  - summary: pods' calls to {address} time out, with a firewall running on the host
    source: report https://github.com/coredns/coredns/issues/6996
    call: {to: [api-service], how: [timeout]}
    unless: [tls handshake timeout]
    with:
    - *firewall-on
    without:
    - *firewall-off
    until: [own-pods-run]
    cluster-wide: true
  - summary: CoreDNS does not become ready, with a firewall running on the host
    source: report https://github.com/coredns/coredns/issues/4714
    phrases:
    - "still waiting on: kubernetes"
    - "plugins not ready: kubernetes"
    - "readiness probe failed: http probe failed with statuscode: 503"
    near: [coredns, plugin/ready]
    with:
    - *firewall-on
    without:
    - *firewall-off
    until: [{pods-run: coredns}]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: whether the firewall trusts the pod range
      command: firewall-cmd --list-all-zones; ufw status verbose
  - summary: a node's packet filter prohibits pods' packets
    source: report elatov/elatov.github.io
      _posts/2017-11-22-manually-deploying-openstack-ocata-on-fedora-25.md; recalled
    phrases: [unreachable - admin prohibited, destination host prohibited, " packet filtered"]
    matching: 'icmp'
    with: [[flannel, calico, cni0, coredns, cilium, weave, kubectl exec]]
    cluster-wide: true
  - summary: pods' calls fail on a node whose FORWARD chain drops by default
    source: systemd/systemd-stable test/units/testsuite-75.sh; projectcalico/calico
      felix/fv/xdp_test.go; coredns/coredns plugin/errors/README.md; recalled
    phrases: *packets-lost
    with: [[chain forward (policy drop, -p forward drop, ":forward drop ["]]
    without: [[-p forward accept, flannel-fwd, cali-forward]]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: whether any rule accepts the pod range
      command: iptables -nvL FORWARD
  - summary: '"no route to host" on a Red Hat system, where firewalld is on by default'
    source: k8snetworkplumbingwg/multus-cni e2e/test-dra-integration.sh
    call: {to: [api-service, cluster-dns], how: [no-route]}
    with: [[centos, rhel, red hat, rocky, almalinux, oracle linux, fedora, .el7., .el8, .el9]]
    without: [*firewall-off]
    until: [own-pods-run]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: whether firewalld runs and trusts the pod range
      command: firewall-cmd --list-all-zones

- id: cloud-drops-pod-routes
  breaks: [pod-network]
  cause: Pod packets travel between nodes unencapsulated, and the cloud drops what does not carry a
    machine's own address.
  evidence: Failing traffic between nodes, beside direct routing and the cloud's check of addresses.
  fix: "Turn the check off for every node: source/destination check on AWS, IP forwarding on Azure
    and Google, allowed address pairs for the pod range on OpenStack. Or encapsulate always, with
    VXLAN."
  commands: [ip route]
  signatures:
  - summary: pod packets are routed directly, and the cloud's address check is on
    source: a setting
    phrases:
    - "sourcedestcheck: true"
    - source_dest_check = true
    - "enableipforwarding: false"
    - enable_ip_forwarding = false
    - ip_forwarding_enabled = false
    - "canipforward: false"
    - can_ip_forward = false
    - "source/dest. check: true"
    - "source/destination check: enabled"
    - port_security_enabled | true
    - port_security_enabled = true
    - "port_security_enabled: true"
    with:
    - - host-gw
      - crosssubnet
      - "ipipmode: never"
      - "encapsulation: none"
      - "routingmode: native"
      - auto-direct-node-routes
      - autodirectnoderoutes
      - kube-router
      - kubenet
      - proto bird
      - ippool * true never never
      - "directrouting: true"
      - "tunnel: disabled"
      - routingmode=native
    - - no servers could be reached
      - 100% packet loss
      - ":53: i/o timeout"
      - connection timed out
      - operation timed out
      - download timed out
      - different node
      - other node
      - another node
      - across nodes
      - between nodes
      - cross-node
      - same node
      - cross node
      - inter-node
      - different host
      - different worker
      - other worker
      - across hosts
      - between hosts
      - same host
      - their own node
      - never arrive
      - destination host unreachable
    without: [["sourcedestcheck: false", no-source-dest-check, allowed_address_pairs | ip_address]]
    cluster-wide: true
    set-up: true
  - summary: pods on different nodes cannot talk, as when a cloud drops unencapsulated packets
    source: systemd/systemd-stable test/units/testsuite-75.sh; projectcalico/calico
      felix/fv/xdp_test.go; coredns/coredns plugin/errors/README.md; recalled
    phrases: *packets-lost
    with:
    - - host-gw
      - crosssubnet
      - "ipipmode: never"
      - "encapsulation: none"
      - "routingmode: native"
      - kube-router
    - [ec2, aws, azure, openstack, gce, gcp, compute.internal]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: whether the cloud checks the nodes' source addresses
      command: aws ec2 describe-instance-attribute --attribute sourceDestCheck --instance-id ID

- id: mtu-too-large
  breaks: [pod-network]
  cause: The pods' MTU plus the overlay's header is more than the link between nodes carries. Pings
    and handshakes pass, and large packets vanish.
  evidence: '"fragmentation needed" between pods, or TLS handshakes that time out on a link with a
    small MTU.'
  fix: Set the plugin's MTU to the smallest on the path, less 50 for VXLAN, 20 for IP-in-IP or 80
    for WireGuard. Restart the plugin, and recreate the pods.
  commands: [ip link, ping -c 1 -M do -s 1472 OTHER-NODE]
  signatures:
  - summary: packets of the pods' size do not fit the path between nodes
    source: public code; recalled
    phrases: [frag needed and df set, need to frag (mtu, "local error: message too long"]
    with:
    - [flannel, calico, cilium, weave, vxlan, tunl0, cni0]
    - [i/o timeout, handshake timeout, timed out, hangs, "hang ", stall, stuck]
  - summary: the pods' links have an MTU too large for the node's {mtu}
    source: ibuildthecloud/k3s pkg/agent/flannel/flannel.go; kubernetes-sigs/kubespray
      docs/CNI/flannel.md; recalled
    phrases:
    - "flannel.1: * mtu"
    - "vxlan.calico: * mtu"
    - "cni0: * mtu"
    - "cilium_vxlan: * mtu"
    - "tunl0@none: * mtu"
    - "tunl0: * mtu"
    - "cilium_host@cilium_net: * mtu"
    - "kube-bridge: * mtu"
    - flannel_mtu=
    - "veth_mtu: 1"
    matching: '[<,]up[,>].* mtu (?:14[5-9]\d|1500)(?: |$)|_mtu(?:=|: )(?:14[4-9]\d|1500)'
    set-up: true
    with:
    - phrases: ["> mtu 1"]
      unless: ["eth0@if"]
      matching: '(?:eth|ens|enp|eno)[a-z0-9.@]+: (?:flags=\d+)?<[^ ]*> mtu (?P<mtu>1[23]\d\d|14[0-5]\d)(?: |$)'
    - [handshake timeout, timed out, hangs, "hang ", hanging, stall, client hello]
  - summary: connections from pods open, but their TLS handshakes hang
    source: report https://github.com/flannel-io/flannel/issues/1999; report
      https://github.com/kubeovn/kube-ovn/issues/4254
    phrases: [".0.1:443 * tls handshake timeout", "10.152.183.1:443 * tls handshake timeout"]
    matching: '(?:10\.(?:96|43|233|0|100|32|254)\.0|10\.152\.183|172\.(?:20|30)\.0)\.1:443'
    cluster-wide: true
    maybe:
      rank: 1
      lacks: the MTU of the path between the nodes
      command: ping -c 1 -M do -s 1472 OTHER-NODE
  - summary: TLS handshakes hang on a network with a lowered MTU
    source: report https://github.com/flannel-io/flannel/issues/1614; recalled
    phrases: [tls handshake timeout, ssl connection timeout, "tls handshake, client hello (1)"]
    with:
    - phrases: [mtu 1, "mtu: 1", mtu=1, mtu of 1, mtu is 1]
      matching: 'mtu(?:[:=]| of| is)? ?1[2-4]\d\d'
    - [flannel, calico, cilium, weave, vxlan]
    without: [[server hello (2)]]
    until: [own-pods-run, api-answers]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: the MTU of the path between the nodes
      command: ping -c 1 -M do -s 1472 OTHER-NODE

- id: vxlan-checksum-offload
  breaks: [pod-network]
  instead-of: [firewall-blocks-overlay]
  cause: The kernel or the network card gives VXLAN packets a wrong checksum, and the other node
    drops them. Pings pass, while Services across nodes fail or stall for 63 seconds.
  evidence: Bad checksums on the overlay's port, or a connection that takes 63 seconds.
  fix: On every node run `ethtool -K flannel.1 tx-checksum-ip-generic off`, or the same for
    vxlan.calico or cilium_vxlan, and repeat it from a udev rule, as the link is made anew at boot.
    A newer kernel cures it for good.
  commands: [ethtool -k flannel.1 | grep tx-checksum]
  signatures:
  - summary: the kernel drops VXLAN packets for their checksums
    source: report https://github.com/flannel-io/flannel/issues/1279
    phrases: ["udp: bad checksum. from"]
    matching: ':(?:8472|4789) '
  - summary: VXLAN packets carry a wrong checksum
    source: report https://github.com/projectcalico/calico/issues/3145
    phrases:
    - ".8472: [bad udp cksum"
    - ".4789: [bad udp cksum"
    - ".otv: [bad udp cksum"
    - ".vxlan: [bad udp cksum"
    with:
    - - no servers could be reached
      - 100% packet loss
      - ":53: i/o timeout"
      - connection timed out
      - operation timed out
      - download timed out
      - different node
      - other node
      - another node
      - across nodes
      - between nodes
      - cross-node
      - same node
      - cross node
      - inter-node
      - different host
      - different worker
      - other worker
      - across hosts
      - between hosts
      - same host
      - their own node
      - delay
      - timeout
      - bad udp cksum 0xffff
    cluster-wide: true
  - summary: connections across the overlay stall for 63 seconds
    source: report https://github.com/projectcalico/calico/issues/3145
    phrases: [real 1m3., real 1m03., 63 second, 63s delay, 63-second]
    matching: 'real 1m0?3\.|\b63[ -]?s'
    with: [[flannel, vxlan], [curl, service, clusterip, nodeport]]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: whether turning offload off cures it
      command: ethtool -k flannel.1 | grep tx-checksum
  - summary: Services across nodes fail on VMware's network card
    source: systemd/systemd-stable test/units/testsuite-75.sh; coredns/coredns
      plugin/errors/README.md
    phrases: [no servers could be reached, ":53: i/o timeout"]
    with: [[vmxnet3, vsphere, vmware, esxi], [flannel, vxlan, canal]]
    cluster-wide: true
    maybe:
      rank: 2
      lacks: whether turning offload off cures it
      command: ethtool -k flannel.1 | grep tx-checksum

- id: network-policy-blocks
  breaks: [dns]
  cause: A NetworkPolicy selects the pod and does not allow this traffic. Most often a default deny
    of egress leaves out DNS.
  evidence: The plugin's verdict on a packet, or timeouts beside such a policy.
  fix: "Add a policy that allows that peer and port. For DNS, allow UDP and TCP 53 to the pods
    labelled `k8s-app: kube-dns` in kube-system."
  commands: [kubectl describe networkpolicies -A]
  signatures:
  - summary: a network policy drops a pod's packets
    source: cilium/cilium-cli vendor/github.com/cilium/cilium/pkg/monitor/api/drop.go;
      weaveworks/weave npc/metrics/metrics.go; recalled
    phrases:
    - drop (policy denied
    - policy denied dropped
    - policy denied by denylist dropped
    - dropped (policy denied
    - policy-verdict:none * denied
    - blocked by weave npc
    cluster-wide: true
  - summary: a policy limits the pods' egress, and does not let DNS out
    source: canonical/snapd httputil/retry.go; report stibbons1990/hex
      docs/blog/posts/2024-09-22-kubernetes-cluster-dns-issues.md; Debian/apt methods/connect.cc;
      recalled
    phrases:
    - no servers could be reached
    - temporary failure in name resolution
    - could not resolve host
    - "wget: bad address"
    - ":53: i/o timeout"
    - getaddrinfo eai_again
    - resolving timed out
    - temporary failure resolving
    - unknownhostexception
    - "nc: bad address"
    - "ping: bad address"
    - could not translate host name
    with:
    - ["kind: networkpolicy", "policy types: * egress"]
    - ["- egress", "policy types: * egress", "policytypes: [ * egress"]
    without: [["port: 53", 53/udp, "egress: [{}]"]]
    until:
    - said:
      - networkpolicy.networking.k8s.io * deleted
      - networkpolicy.networking.k8s.io/ * configured
    cluster-wide: true
  - summary: calls time out where a NetworkPolicy is in force
    source: systemd/systemd-stable test/units/testsuite-75.sh; nginx/nginx
      src/http/ngx_http_header_filter_module.c; recalled
    phrases:
    - no servers could be reached
    - download timed out
    - connection timed out
    - ": i/o timeout"
    - upstream timed out (110
    - operation timed out
    - "curl: (28)"
    - connect etimedout
    - connect timed out
    - 504 gateway time
    unless: ["6443", "2379", "2380"]
    with:
    - - "kind: networkpolicy"
      - "kind: ciliumnetworkpolicy"
      - "kind: globalnetworkpolicy"
      - name pod-selector age
      - networkpolicy.networking.k8s.io/
      - default-deny
      - deny-all
    until: [{said: [networkpolicy.networking.k8s.io * deleted]}]
    cluster-wide: true
    maybe:
      rank: 1
      lacks: which policies select the two pods
      command: kubectl describe networkpolicies -A

- id: conntrack-table-full
  breaks: [services]
  cause: The kernel's table of tracked connections is full, so it drops new ones at random.
  evidence: The kernel's log.
  fix: Raise `conntrack.maxPerCore` or `conntrack.min` in kube-proxy's configuration, since
    kube-proxy overwrites the sysctl at its start. Then find the workload that opens so many
    connections.
  commands: [sysctl net.netfilter.nf_conntrack_count net.netfilter.nf_conntrack_max]
  signatures:
  - summary: the connection tracking table is full, and packets are dropped
    source: report https://github.com/kubernetes/kubernetes/issues/71261
    phrases:
    - "nf_conntrack: table full"
    - "ip_conntrack: table full"
    - "conntrack: table full, dropping"
  - summary: the connection tracking table is nearly full
    source: kubernetes/node-problem-detector config/network-problem-monitor.json;
      kubernetes/node-problem-detector config/plugin/network_problem.sh
    phrases: [warning conntrackfull, conntrack table usage over]
    warning: true
  - summary: the instance has used up the connections that AWS tracks for it
    source: a public report
    phrases: ["conntrack_allowance_exceeded:"]
    matching: 'exceeded: [1-9]\d\d'
    warning: true
    fix: Use a larger instance type, or spread the connections over more nodes. This limit is the
      cloud's, and no sysctl raises it.
  - summary: the table holds all the {limit} connections that it may
    source: report sirzzang/sirzzang.github.io
      _posts/2026-01-18-Kubernetes-Networking-Linux-Stack.md
    pasted: true
    phrases: [nf_conntrack_count =]
    matching: 'nf_conntrack_count = (?P<count>\d+)'
    with: [{phrases: [nf_conntrack_max =], matching: 'nf_conntrack_max = (?P<limit>\d+)'}]
    equal: [count, limit]

- id: neighbour-table-full
  breaks: [pod-network]
  cause: The kernel's ARP table is too small for so many pods and nodes, so packets to new
    neighbours are dropped.
  evidence: The kernel's log.
  fix: Raise `net.ipv4.neigh.default.gc_thresh1`, `gc_thresh2` and `gc_thresh3` in sysctl.d, to
    4096, 8192 and 16384 for example.
  commands: [ip -4 neigh | wc -l; sysctl net.ipv4.neigh.default.gc_thresh3]
  signatures:
  - summary: the ARP table is full, and packets are dropped
    source: report https://github.com/kubernetes/kops/issues/4533
    phrases: [neighbor table overflow, neighbour table overflow]

- id: cni-agent-not-running
  kind: symptom
  breaks: [network-plugin]
  follows: [network-plugin, pod-network]
  cause: "The node has a network plugin's configuration, but the plugin's own pod is not ready
    there. Possible causes: pod-cidr-unassigned, pod-cidr-mismatch, br-netfilter-missing,
    service-address-unreachable or cni-config-leftover."
  evidence: Sandbox errors about the agent's file or socket, or its failing readiness probe.
  fix: The log of the plugin's pod on that node says why it does not start. If the node has no such
    pod, its file in /etc/cni/net.d is left over.
  commands:
  - kubectl get pods -A -o wide | grep -E "flannel|calico-node|cilium|weave|aws-node|multus"
  signatures:
  - summary: Flannel has not started on the node, so pods get no network
    source: flannel-io/cni-plugin flannel.go; report
      https://github.com/flannel-io/flannel/issues/2253
    phrases:
    - "/run/flannel/subnet.env: no such file"
    - failed to load flannel subnet.env file
    - loadflannelsubnetenv failed
    until: [own-pods-run, {said: [wrote subnet file, started container]}, {pods-run: flannel}]
    commands: [kubectl -n kube-flannel logs -l app=flannel --tail 20]
  - summary: calico-node has not started on the node, so pods get no network
    source: projectcalico/calico cni-plugin/pkg/plugin/plugin.go
    phrases:
    - "/var/lib/calico/nodename: no such file"
    - check that the calico/node container is running
    until: [own-pods-run, {said: [started container]}, {pods-run: calico-node}]
  - summary: calico-node is not ready
    source: projectcalico/calico node/pkg/health/health.go
    phrases: [calico/node is not ready]
    with:
    - phrases: [calico-node-, canal-]
      matching: '(?:^|[ /])(?:calico-node-|canal-)[a-z0-9-]* (?:0/1|1/2) '
    until: [{pods-run: calico-node}, own-pods-run]
  - summary: Cilium's agent does not answer on the node, so pods get no network
    source: cilium/cilium-cli vendor/github.com/cilium/cilium/pkg/client/client.go; report
      https://github.com/cilium/cilium/issues/40345
    phrases:
    - unable to connect to cilium daemon
    - unable to connect to cilium agent
    - failed to create cilium agent client
    until: [own-pods-run, {said: [started container]}, {pods-run: cilium}]
  - summary: Weave does not answer on the node, so pods get no network
    source: weaveworks/weave site/kubernetes/kube-addon.md
    phrases:
    - "127.0.0.1:6784: connect: connection refused"
    - "127.0.0.1:6784: getsockopt: connection refused"
    until: [own-pods-run, {said: [started container]}, {pods-run: weave-net}]
  - summary: aws-node's address daemon does not answer on the node
    source: aws/amazon-vpc-cni-k8s cmd/grpc-health-probe/main.go; aws/amazon-vpc-cni-k8s
      cmd/aws-vpc-cni/main.go; recalled
    phrases:
    - "127.0.0.1:50051: connect: connection refused"
    - "timeout: failed to connect service :50051"
    - failed to wait for ipam daemon
    near: [cni, ipam, aws, sandbox, probe]
    until: [own-pods-run, {said: [started container]}, {pods-run: aws-node}]
    fix: /var/log/aws-routed-eni/ipamd.log on the node says why. Most often the node's role lacks
      AmazonEKS_CNI_Policy, or kube-proxy does not run.
  - summary: Multus or the network behind it is not ready on the node
    source: k8snetworkplumbingwg/multus-cni pkg/multus/multus.go; k8snetworkplumbingwg/multus-cni
      pkg/server/api/api.go
    phrases: [still waiting for readinessindicatorfile, failed to send cni request]
    until: [own-pods-run, {said: [started container]}]

harmless:
- why: Flannel finds no file from an earlier run at its first start.
  phrases: ["no subnet found for key: flannel_", couldnt fetch previous flannel_]
- why: Flannel restores its own rules and link, and waits for its first list of nodes.
  phrases:
  - some iptables rules are missing; deleting and recreating
  - already exists with incompatible configuration
  - node controller sync not completed within
  - current network or subnet ( * is not equal to previous one
- why: Calico's probes fail for the seconds in which BIRD and Felix start.
  phrases:
  - "calico/node is not ready: bird is not ready: error querying bird"
  - "calico/node is not ready: felix is not ready"
  - "calico/node is not ready: bird is not ready: failed to stat() nodename file"
  - "bird: unable to open configuration file /etc/calico/confd/config/bird"
- why: BGP takes a few probes to come up. Rules judge it unless calico-node is shown ready.
  phrases: ["bird is not ready: bgp not established with"]
- why: Calico cleans up after a pod that is already gone.
  phrases:
  - cni_containerid does not match workloadendpoint
  - asked to release address but it doesnt exist
  - workloadendpoint does not exist in the datastore
  - workloads veth was already gone
  - netns doesnt exist, skipping
- why: Felix meets a pod's interface as it comes or goes, and tries again.
  phrases:
  - failed to access interface because it doesnt exist
  - interface down, will retry if it goes up
  - interface missing, will retry if it appears
  - failed to get interface; its down/gone
  - failed to apply configuration to interface
  - failed to program iptables, will retry
  - failed to synchronize routing table, will retry
- why: Calico probes for optional features and objects.
  phrases:
  - failed to auto-detect host mtu
  - failed to cleanup preexisting xdp state
  - cant enable xdp acceleration
  - failed to wipe the xdp state
  - failed to get iptables version, assuming old
  - failed to query kubeadms config map * not found
  - kubeadm_config * not found
  - failed to remove /host/
  - is not writeable, skipping
  - unable to remove shutdown timestamp file
  - error getting resource key=globalfelixconfig
- why: Calico's watches end, and are opened again.
  phrases: [watch error received from upstream, watch channel closed by remote]
- why: BIRD notes routes and links that are not its own.
  phrases:
  - "bird: kif: received address message for unknown interface"
  - "bird: netlink: file exists"
  - "bird: netlink: no such process"
  - "bird: krt: received route * with strange next-hop"
- why: Cilium notes optional features that it goes without.
  phrases:
  - "bpf system config check: not ok"
  - falling back to legacy host routing
  - bpf host routing requires
  - unable to ensure that bpf jit compilation is enabled
  - auto-disabling * feature
  - kernel config file not found
  - iptables modules could not be initialized
- why: Cilium's agent waits at its start, and cleans up after pods that are gone.
  phrases:
  - waiting for k8s node information
  - unable to get node resource * not found
  - errors encountered while deleting endpoint
  - deleteendpointidnotfound
  - unable to release ip * not found
  - "startup probe failed: * 127.0.0.1:9879/healthz * connection refused"
- why: Weave's nodes each try to connect to themselves and to one another at once.
  phrases: [cannot connect to ourself, multiple connections to * added to]
- why: The AWS plugin is asked to free the address of a pod that never had one.
  phrases: ["datastore: unknown pod", "unassignpodipaddress: failed to find sandbox"]
- why: NetworkManager, udev and networkd notice pods' links as they come and go.
  phrases:
  - "link_config: autonegotiation is unset or enabled"
  - could not generate persistent mac address for veth
  - could not generate persistent mac address for cali
  - networkd-dispatcher * unknown index
  - "ethtool: could not get ethtool features for veth"
- why: iptables notes that the other backend has tables, which may be empty.
  phrases: [iptables-legacy tables present, ip6tables-legacy tables present]
- why: Kernels from 4.19 have this module's code in nf_conntrack.
  phrases: [module nf_conntrack_ipv4 not found]
