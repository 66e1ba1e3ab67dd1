title: Other distributions
rules:
- id: k3s-node-password-rejected
  breaks: [bootstrap, kubelet]
  instead-of: [duplicate-node-name, join-endpoint-unreachable]
  cause: >-
    The server holds another password for this node's name: two machines share a host name, or the
    node was reinstalled and lost /etc/rancher/node/password.
  evidence: >-
    "Node password rejected". Where k3s suggests a duplicate host name and nothing tells of a
    reinstall, it is duplicate-node-name.
  fix: >-
    Give each machine a name of its own. For a reinstalled one, restore its old password file, or
    delete its old Node, which also drops its labels and the stored password: save it with `kubectl
    get node -o yaml` first.
  commands: [hostname; kubectl get nodes]
  signatures:
  - summary: the server knows this node name with another password
    source: ibuildthecloud/k3s pkg/agent/config/config.go; ibuildthecloud/k3s
      pkg/nodepassword/nodepassword.go; report https://github.com/k3s-io/k3s/issues/746
    phrases:
    - node password rejected
    - node password validation failed
    - unable to verify hash for node
    - unable to verify password for node * hash does not match
    without:
    - [duplicate hostname]
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}]
  - summary: the server still holds the password from before the reinstall
    source: ibuildthecloud/k3s pkg/agent/config/config.go
    phrases: [node password rejected]
    with:
    - [reinstall, re-install, uninstall, reimage, reflash, re-flash, rebuilt, recreated, rejoin,
      re-join]
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}]

- id: k3s-token-mismatch
  breaks: [bootstrap, kubelet]
  instead-of: [join-endpoint-unreachable]
  cause: The token given to k3s or RKE2 is missing, or is not this cluster's.
  evidence: A refusal of the token, or of the bootstrap data that it should decrypt.
  fix: Give the node the token in /var/lib/rancher/k3s/server/token (for RKE2, under rke2) on the
    first server. A datastore or snapshot opens only with the token that it was made with.
  signatures:
  - summary: the token is not the one that the datastore was made with
    source: ibuildthecloud/k3s pkg/cluster/storage.go
    phrases: [bootstrap data already found and encrypted with different token]
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}]
  - summary: the token is missing or malformed
    source: ibuildthecloud/k3s pkg/cli/agent/agent.go; ibuildthecloud/k3s pkg/cluster/storage.go
    phrases:
    - --token is required
    - failed to normalize token
    - failed to normalize server token
    - token must not be empty
    - defaulted k3s exec command to agent * k3s_token
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}]
  - summary: the server refuses the token
    source: recalled; report https://github.com/k3s-io/k3s/issues/4174
    phrases:
    - failed to retrieve configuration from server * 401 unauthorized
    - "failed to retrieve configuration from server: not authorized"
    - "/v1-k3s/config: 401 unauthorized"
    - "/v1-rke2/config: 401 unauthorized"
    - "failed to validate token: not authorized"
    - "preparing server: * 401 unauthorized"
    - token is not valid * 401 unauthorized
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}]

- id: k3s-server-unreachable
  breaks: [bootstrap, kubelet]
  cause: A k3s or RKE2 node is given a server URL that it cannot use. A server that does not answer
    is join-endpoint-unreachable.
  evidence: The installer's refusal of the URL.
  fix: Write the server's URL with `https://`, and with port 6443 for k3s or 9345 for RKE2.
  signatures:
  - summary: the server's URL is not https
    source: ibuildthecloud/k3s install.sh
    phrases: ["only https:// urls are supported"]
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}, node-ready]
    warning: true

- id: k3s-servers-disagree
  breaks: [bootstrap, kubelet]
  cause: A k3s server joins with other cluster-wide settings than the first, such as its ranges,
    network backend or disabled parts.
  evidence: '"critical configuration value mismatch".'
  fix: Give every server the same values for those flags, in config.yaml or in its unit.
  signatures:
  - summary: this server's settings differ from the cluster's
    source: report https://github.com/k3s-io/k3s/issues/4676
    phrases: [critical configuration value mismatch, critical configuration mismatched]
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}, node-ready]

- id: k3s-files-newer-than-datastore
  breaks: [kubelet]
  cause: Certificates or credentials on a server's disk differ from those in the datastore and are
    newer, so k3s will not start.
  evidence: '"newer than datastore and could cause a cluster outage".'
  fix: Move the files that the message lists to another folder, and restart k3s; it writes the
    datastore's copies in their place.
  signatures:
  - summary: files on disk are newer than the datastore's copies
    source: a public report
    phrases: [newer than datastore and could cause]
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}, node-ready]

- id: k3s-selinux-policy-missing
  breaks: [bootstrap]
  cause: On a system with SELinux, the k3s installer needs the `k3s-selinux` and `container-selinux`
    policies.
  evidence: The installer's failure to find or apply the policy.
  fix: Install both packages, and run the installer again.
  signatures:
  - summary: the SELinux policy for k3s is not installed
    source: ibuildthecloud/k3s install.sh
    phrases: [failed to find the k3s-selinux policy, failed to apply container_runtime_exec_t]
    unless: ["[warn]"]
    until: [{said: ["systemd: starting k3s"]}]
    pasted: true

- id: k3s-datastore-unusable
  breaks: [etcd, kubelet]
  instead-of: [etcd-unreachable]
  cause: k3s cannot use the database in `datastore-endpoint`. The URL is malformed, or the database
    does not answer, refuses the login or cannot make k3s's table.
  evidence: A fatal error about the storage endpoint, which ends in the database's own words.
  fix: Check the URL's form, and log in with it from this machine with the database's own client.
    Then fix what the end of the message names.
  commands: [journalctl -u k3s -n 50 --no-pager]
  signatures:
  - summary: k3s cannot open its datastore
    source: report https://github.com/k3s-io/k3s/issues/1281; report
      https://github.com/k3d-io/k3d/issues/1001
    phrases:
    - "creating storage endpoint: building kine"
    - "creating storage endpoint: failed to create driver"
    unless: [disk image is malformed, no space left, read-only file system]
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}, node-ready]
    pasted: true

- id: k3s-setting-invalid
  breaks: [bootstrap, kubelet]
  cause: k3s or RKE2 exits over a flag that it does not know, or an address or interface that is not
    one of this machine's.
  evidence: A usage error, or a fatal error that names the setting.
  fix: Correct the setting in config.yaml or in the unit. An agent takes none of the flags that are
    only for servers.
  commands: [systemctl cat k3s k3s-agent]
  signatures:
  - summary: k3s or RKE2 does not know a flag
    source: report https://github.com/k3s-io/k3s/issues/9598
    phrases: ["incorrect usage: flag provided but not defined"]
    near: [k3s, rke2]
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}, node-ready]
    pasted: true
  - summary: the node's address or interface is not usable
    source: report https://github.com/k3s-io/k3s/issues/8425; report
      https://github.com/k3s-io/k3s/issues/8424; report https://github.com/k3s-io/k3s/issues/7190
    phrases:
    - "invalid node-ip: invalid ip format"
    - does not have a correct global unicast ip
    - ipv6 was enabled but no ipv6 address was found on node
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}, node-ready]
    pasted: true

harmless:
- why: k3s waits for its own parts while it starts.
  phrases:
  - waiting to retrieve kube-proxy configuration; server is not ready
  - waiting for control-plane node * startup
  - waiting for master node * startup
  - waiting for api server to become available
  - waiting for containerd startup
  - waiting for cri startup
  - runtime core not ready
  - unable to set control-plane role label
  - waiting for cloud-controller-manager privileges
  - failed to list * helm.cattle.io * not found
- why: k3s opens its tunnel to the server again after a restart.
  phrases:
  - remotedialer proxy error
  - error in remotedialer server [400]
  - "proxy error: write failed"
- why: The k3s installer and unit probe for things that need not be there.
  phrases:
  - failed to get unit file state for nm-cloud-setup
  - host iptables-save/iptables-restore tools not found
  - host ip6tables-save/ip6tables-restore tools not found
  - skipping installation of selinux rpm
