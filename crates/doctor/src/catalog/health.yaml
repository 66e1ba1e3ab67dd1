title: Whether a new workload can run and be reached
rules:
- id: etcd-alarm
  breaks: [control-plane]
  cause: etcd has raised an alarm, and takes no writes until it is disarmed. NOSPACE means that its
    database has reached `quota-backend-bytes`, and CORRUPT that a member's data is damaged.
  evidence: "`etcdctl alarm list` on a live control plane."
  fix: For NOSPACE, take a backup, then compact and defragment etcd, or raise the quota under
    `api.args.etcd`; then run `etcdctl alarm disarm`. For CORRUPT, see etcd-data-corrupt.

- id: forwarding-dropped
  breaks: [pod-network]
  cause: A forward chain of nftables or iptables drops what a node's pods send or are sent. An
    accept in another table does not overrule it.
  evidence: A live node's chain that drops the pod range by a rule or by its policy, with nothing
    before that could accept it.
  fix: Accept the pod range in that chain, as source and as destination, or remove the chain. Do the
    same in the file that loads it at boot.

- id: pods-not-admitted
  breaks: [pods]
  cause: "The API server admits no new workload. Most often an admission webhook with
    `failurePolicy: Fail` has lost its backend."
  evidence: The server's answer to a dry run in the namespace `default`. A refusal by a quota or
    another policy does not count.
  fix: Bring the webhook's pods back. Or save its configuration with `-o yaml` and delete it, which
    ends its checks. `kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations`
    lists them.

- id: etcd-member-down
  kind: symptom
  follows: [etcd]
  cause: "A member of the data store does not serve, so it is nearer to losing its quorum. Possible
    causes: a control plane that is down or cut off, or a join that did not finish."
  evidence: The list of members, and each control plane's own answer.
  fix: "`hullwright plan` shows whether `apply` can bring it back. Remove a member that never
    started with `etcdctl member remove`."
  signatures:
  - summary: an etcd member cannot reach a peer
    source: etcd-io/etcd server/etcdserver/api/rafthttp/probing_status.go; etcd-io/etcd
      rafthttp/probing_status.go (release-3.3)
    phrases: [prober detected unhealthy status, health check for peer * could not connect]
    until:
    - api-answers
    - {said: [became active, ready to serve client requests, established tcp streaming connection]}
    pasted: true
    cluster-wide: true

- id: no-schedulable-node
  kind: symptom
  breaks: [scheduling]
  follows: [scheduling]
  cause: No node would take a new pod. Each is cordoned, not Ready, or has a taint that the cluster
    file does not declare.
  evidence: The Nodes of a live cluster.
  fix: Uncordon a node or remove its taint. Declare a taint that is meant to stay in its pool's
    `taints`.

- id: pod-network-broken
  kind: symptom
  breaks: [pod-network]
  follows: [pod-network]
  cause: "Packets do not pass between nodes' pods. Possible causes: forwarding-dropped,
    pod-route-missing, ip-forward-off, or a firewall between the nodes."
  evidence: No answer to a packet from one node to running pods of another.
  fix: Look at the forward chains of the node that was not reached, and at the sender's routes.
    `hullwright verify` tries every path.
  signatures:
  - summary: "{call}"
    call: {to: [pod], how: [timeout, no-route, unreachable]}
    pasted: true
    cluster-wide: true
    until: [own-pods-run]
    fix: Call the same pod from its own node, and then from another. If only the second fails, the
      fault is between the nodes, most often a firewall on the overlay's port.
    commands: [kubectl get pods -A -o wide]

- id: dns-broken
  kind: symptom
  breaks: [dns]
  follows: [dns]
  cause: "Services' names do not resolve. Possible causes: a Corefile that CoreDNS rejects,
    coredns-loop, or a broken pod network."
  evidence: No ready pod behind the Service kube-dns, or no address in its answer to a node.
  fix: "`kubectl -n kube-system logs -l k8s-app=kube-dns` shows CoreDNS's own complaint."
  signatures:
  - summary: "{call}"
    source: a public report
    call: {to: [cluster-dns]}
    pasted: true
    cluster-wide: true
    until: [own-pods-run, {said: ["name: kubernetes.default"]}]
    fix: Ask one of CoreDNS's pods by its own address. If it answers, the fault is in kube-proxy's
      rules; if only a pod on the same node does, in the pod network.
    commands: [kubectl -n kube-system get pods -l k8s-app=kube-dns -o wide]

- id: kubelet-unreachable
  kind: symptom
  follows: [node-health]
  cause: "The API server cannot use a kubelet, so `kubectl logs` and `exec` fail. Possible causes: a
    firewall on port 10250, or `serverTLSBootstrap` with no approved certificate."
  evidence: The answer to a request for the kubelet's health, through the API server.
  fix: Open the port to the control planes. If `kubectl get csr` shows the kubelet's request as
    Pending, approve it or turn `serverTLSBootstrap` off.
  signatures:
  - summary: the API server cannot connect to the kubelet at {address}
    source: kubernetes/apimachinery pkg/util/proxy/upgradeaware.go; kubernetes/client-go
      transport/websocket/roundtripper.go
    phrases: ["error dialing backend * :10250", "error from server * :10250/containerlogs"]
    matching: 'dial tcp (?P<address>\S+:10250): .*(?:timeout|timed out|no route|refused)'
    pasted: true
  - summary: "{call}"
    source: a public report
    call: {to: [kubelet], how: [refused, timeout, no-route, unreachable]}
    pasted: true
    cluster-wide: true
    until: [own-pods-run]
    commands: [kubectl get nodes -o wide]
  - summary: k3s or RKE2 has no tunnel to the kubelet at {address}
    source: report https://github.com/k3s-io/k3s/issues/11846
    phrases: ["proxy error from * while dialing * :10250"]
    matching: 'while dialing (?P<address>\S+:10250)'
    pasted: true
    fix: Each agent opens that tunnel to every server. Read the agent's journal, and open the
      servers' port to it at the addresses that they advertise.

- id: addon-not-ready
  kind: symptom
  follows: [pods]
  cause: kube-proxy, the network plugin, a cloud's controller or an `everyNode` release lacks ready
    pods.
  evidence: The status of its DaemonSet or Deployment.
  fix: The log and the events of the pod that is not ready say why.

- id: backup-overdue
  cause: A control plane has not taken its scheduled backup.
  evidence: The notes that its timer leaves of each try.
  fix: Deal with what the last try says, then take one now.
  commands: [journalctl -u hullwright-backup.service -n 20, systemctl start hullwright-backup.service]
