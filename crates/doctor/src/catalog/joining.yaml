title: init, join and upgrade
rules:
- id: upgrade-skips-minor
  breaks: [bootstrap]
  instead-of: [version-skew, kubeadm-config-outdated]
  cause: An upgrade is asked to cross more than one minor version, which kubeadm does not do.
  evidence: kubeadm's refusal of the target version, or of a cluster two versions behind it.
  fix: "Upgrade one minor version at a time, each with that version's kubeadm: control planes first,
    then kubelets."
  commands: [kubeadm version -o short, kubectl version]
  signatures:
  - summary: the upgrade would cross more than one minor version
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: [kubeadm can upgrade only * minor version, kubeadm can downgrade only * minor version]
    until: [{said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: this kubeadm is more than one minor version ahead of the cluster that it should upgrade
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: [only supports deploying clusters with the control plane version]
    with: [["[upgrade/config]", kubeadm upgrade, "[upgrade", upgrade plan, upgrade apply]]
    until: [{said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: the provider refuses an upgrade across more than one minor version
    source: report sirzzang/sirzzang.github.io
      _posts/2026-04-23-Kubernetes-EKS-Upgrade-02-01-01-In-Place-Control-Plane-Upgrade.md; recalled
    phrases:
    - unsupported kubernetes minor version update
    - cannot be upgraded more than one minor version
    fix: Upgrade the control plane one minor version at a time, and the nodes after each step.
    pasted: true

- id: version-skew
  breaks: [bootstrap]
  cause: kubeadm, the kubelet or kubectl is of a version that does not work with this control plane.
    An unpinned install or a routine package update is the usual reason.
  evidence: kubeadm's refusal, a joining node that is forbidden another version's ConfigMap, or a
    kubelet that asks for an API which the server lacks.
  fix: Install kubeadm and the kubelet of the control plane's minor version, and hold the packages.
    A Forbidden here needs no new rights.
  commands: [kubeadm version -o short; kubelet --version, kubectl version]
  signatures:
  - summary: the kubelet is newer than the control plane
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: [kubelet version is higher than the control plane version]
    unless: ["[warning"]
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: the kubelet is too old for this kubeadm or upgrade
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: [is lower than kubeadm can support, kubelets in this cluster that are too old]
    unless: ["[warning"]
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: this node's kubeadm is of version {version}, and the cluster is not
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.17.5 binary)
    phrases: [kubelet-config-1. * is forbidden, kubelet-config-1. * not found]
    matching: 'kubelet-config-(?P<version>1\.\d+)'
    until: [bootstrapped, joined]
    pasted: true
  - summary: this node's kubeadm is of another minor version than the cluster
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); recalled
    phrases:
    - "configmaps kubelet-config is forbidden: user system:bootstrap"
    - "configmaps kube-proxy is forbidden: user system:bootstrap"
    - failed to get component configs * kubelet-config not found
    - clusterstatus key value pair missing
    - failed to decode cluster configuration data * no kind
    - "cannot get node * user system:bootstrap: * cannot get resource nodes"
    unless: [falling back]
    until: [bootstrapped, joined]
    pasted: true
  - summary: this kubeadm does not support the control plane's version
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: [only supports deploying clusters with the control plane version]
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: kubeadm is older than the version that it should upgrade to
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - minor release higher than the kubeadm minor release
    - is higher than the kubeadm version
    until: [{said: ["[upgrade/successful]", "[upgrade] success!"]}]
    fix: Install the kubeadm of the target version first, then run the upgrade again.
    pasted: true
  - summary: the kubelet asks for an API that this control plane's version lacks
    source: kubernetes/kubernetes cmd/kubelet (strings of the 1.34.3 binary)
    phrases:
    - failed to initialize csinode * could not find the requested resource
    - error updating csinode annotation * could not find the requested resource
    - ".csidriver: the server could not find the requested resource"
    - ".runtimeclass: the server could not find the requested resource"
    near: [kubelet, csi_plugin.go, csinode]
    until: [node-ready]
    pasted: true
  - summary: the kubelet is newer than the API server
    source: kubernetes/kubernetes cmd/kube-apiserver (strings of the 1.34.3 binary)
    phrases: ["field label not supported: spec.clusterip"]
    until: [node-ready]
    pasted: true
  - summary: a kubelet of 1.31 or later cannot list Services from this older control plane
    source: kubernetes/kubernetes pkg/kubelet/kubelet_pods.go
    phrases: [services have not yet been read at least once]
    with:
    - {phrases: [ready, kubelet, kubernetes v1.3], matching: 'v1\.(?:3[1-9]|[4-9]\d)\.\d'}
    - phrases: [control-plane, master, server version]
      matching: '(?:ready.* (?:control-plane|master)|server version).*v1\.(?:2\d|30)\.\d'
    until: [own-pods-run]
    pasted: true
  - summary: the kubelet cannot list Services, as when it is newer than the API server
    source: kubernetes/kubernetes pkg/kubelet/kubelet_pods.go
    phrases: [services have not yet been read at least once]
    with: [[createcontainerconfigerror]]
    until: [own-pods-run]
    pasted: true
    maybe: {rank: 1, lacks: the nodes' versions, command: kubectl get nodes}
  - summary: the kubelet cannot read the configuration that a kubeadm of another version wrote
    source: kubernetes/apimachinery pkg/runtime/error.go
    phrases: [no kind kubeletconfiguration is registered for version]
    with: [[kubeadm join, kubeadm upgrade]]
    until: [kubelet-runs]
    pasted: true
    maybe: {rank: 2, lacks: the two versions, command: kubeadm version -o short; kubelet --version}
  - summary: kubectl is too old to read this server's schema
    source: report https://github.com/k3s-io/k3s/issues/409
    phrases: [invalid object doesnt have additional properties]
    fix: Install a kubectl within one minor version of the server, and check that no older one comes
      first in PATH.
    commands: [which -a kubectl]
    pasted: true
  - summary: kubectl is too many versions away from the server
    source: kubernetes/kubectl pkg/cmd/version/skew_warning.go
    phrases: [exceeds the supported minor version skew]
    with:
    - - the server could not find the requested resource
      - cannot parse invalid wire-format
      - (notacceptable)
      - unknown command
      - unknown flag
    maybe:
      rank: 2
      lacks: the same command's result with a matching kubectl
      command: kubectl version
    fix: Install a kubectl within one minor version of the server, and check that no older one comes
      first in PATH.
    pasted: true
  - summary: kubectl cannot fetch this server's schema, as when it is far older
    source: report https://github.com/rancher/rancher/issues/20606
    phrases: ["error validating data: the server could not find the requested resource"]
    pasted: true
    maybe:
      rank: 1
      lacks: the two versions
      command: kubectl version
    fix: Install a kubectl within one minor version of the server.

- id: upgrade-health-check-failed
  breaks: [bootstrap]
  follows: [images, runtime]
  cause: Before an upgrade, kubeadm wants every control plane Ready and a test Job to finish. One of
    these failed, and nothing was changed.
  evidence: A preflight error of `ControlPlaneNodesReady`, `CreateJob` or `APIServerHealth`.
  fix: Bring back the control plane that is NotReady, or uncordon a node that can run the Job and
    pull the pause image. Then upgrade again.
  commands: [kubectl get nodes, kubectl -n kube-system get events --sort-by=.lastTimestamp]
  signatures:
  - summary: a control plane is NotReady, so kubeadm will not upgrade
    source: kubernetes/kubernetes cmd/kubeadm/app/phases/upgrade/health.go; report
      https://github.com/kubernetes/kubeadm/issues/539
    phrases:
    - there are notready control-planes
    - there are notready masters
    - not in an upgradeable state * notready nodes
    - "[error controlplanenodesready]"
    unless: ["[warning"]
    until: [{said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: the upgrade's test Job did not finish
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: ["[error createjob]", job upgrade-health-check * did not complete in]
    unless: ["[warning"]
    until: [{said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: the cluster failed the upgrade's health check
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.17.5 binary); recalled
    phrases: ["[error apiserverhealth]", "[error staticpodmanifest]", "[error mastersready]"]
    until: [{said: ["[upgrade/successful]", "[upgrade] success!"]}]
    maybe:
      rank: 2
      lacks: the state of the control plane
      command: kubectl get --raw '/readyz?verbose'
    pasted: true

- id: coredns-upgrade-refused
  breaks: [bootstrap]
  cause: "kubeadm cannot migrate CoreDNS: its image is of a version that this kubeadm does not know,
    or its Corefile has a plugin that it does not."
  evidence: A preflight error of `CoreDNSMigration` or `CoreDNSUnsupportedPlugins`.
  fix: Save the Corefile. Then set CoreDNS's image to the version that this release ships, or skip
    the `addon/coredns` phase and upgrade CoreDNS yourself.
  commands: [kubectl -n kube-system get configmap coredns -o yaml, kubeadm config images list]
  signatures:
  - summary: kubeadm cannot migrate this CoreDNS
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: ["[error corednsunsupportedplugins]", "[error corednsmigration]"]
    until: [{said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true

- id: kubeadm-config-outdated
  breaks: [bootstrap]
  instead-of: [kubeadm-config-invalid, api-version-removed]
  cause: The configuration file is written in an API version that this kubeadm no longer reads. A
    version that is only deprecated still works.
  evidence: '"old API spec", or a kind that is not registered for a `kubeadm.k8s.io` version.'
  fix: Convert the file with `kubeadm config migrate` of the older kubeadm that the message names,
    or rewrite it from this kubeadm's defaults.
  commands: [kubeadm config print init-defaults]
  signatures:
  - summary: this kubeadm no longer reads {api}
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - your configuration file uses an old api spec
    - no kind * is registered for version kubeadm.k8s.io/v1
    unless: [failed to decode cluster configuration data]
    matching: '(?P<api>kubeadm\.k8s\.io/v1(?:alpha\d|beta[12]))'
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: this kubeadm no longer reads the file's API version
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: [uses an old api spec]
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: the file is written in {api}, which kubeadm {version} no longer reads
    source: kubernetes/kubernetes cmd/kubeadm/app/util/config/common.go
    phrases: ["apiversion: kubeadm.k8s.io/v1"]
    set-up: true
    matching: '(?P<api>kubeadm\.k8s\.io/v1(?:alpha[123]|beta1))\b'
    with:
    - phrases: [kubeadm version, v1.2, v1.3]
      matching: '(?:^|kubeadm version.*gitversion:)(?P<version>v1\.(?:2[2-9]|3\d)\.\d+)(?:$|,)'
    - [kubeadm version]
    without: [[config migrate, has initialized successfully, "[init] using"]]
    pasted: true
    maybe:
      rank: 1
      lacks: kubeadm's own verdict on the file
      command: kubeadm config images list --config FILE

- id: join-token-malformed
  breaks: [bootstrap]
  instead-of: [kubeadm-config-invalid]
  cause: "The join command's token is not a token: a placeholder was left in, a variable was empty,
    or the command was cut at a line break."
  evidence: kubeadm's complaint about the token's form, or about a join with no way of discovery.
  fix: Print a whole join command on a control plane, and run it as one line.
  commands: [kubeadm token create --print-join-command]
  signatures:
  - summary: the join command has no well-formed token
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - the bootstrap token is invalid
    - the bootstrap token * was not of the form
    - bootstraptoken or file must be set
    - token secret is invalid
    until: [bootstrapped, joined]
    pasted: true

- id: join-ca-hash-mismatch
  breaks: [bootstrap]
  instead-of: [kubeadm-config-invalid, join-endpoint-unreachable]
  cause: The hash in the join command is not that of this cluster's CA. The command is from an
    earlier cluster, or lost its end when it was copied.
  evidence: Discovery's refusal of the CA's public key, or of the hash's form.
  fix: Print a new join command on a control plane and use all of it. Keep the verification on.
  commands: [kubeadm token create --print-join-command]
  signatures:
  - summary: the pinned hash is not that of the cluster's CA
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); recalled
    phrases:
    - cluster ca found in cluster-info configmap is invalid
    - none of the public keys * are pinned
    - "public key sha256: * not pinned"
    until: [bootstrapped, joined]
    pasted: true
  - summary: the join command's CA hash is cut short, malformed or absent
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); kubernetes/kubernetes
      cmd/kubeadm (strings of the 1.17.5 binary)
    phrases:
    - invalid discovery token ca certificate hash
    - byte sha-256 hash, found
    - invalid public key hash, expected
    - "invalid hash, expected format:"
    - using token-based discovery without * can be unsafe
    unless: [warning]
    until: [bootstrapped, joined]
    pasted: true
  - summary: the join command's CA hash is not valid hexadecimal
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: ["encoding/hex: odd length hex string", "encoding/hex: invalid byte"]
    near: [validate the identity, discovery-token-ca-cert-hash]
    without: [["--certificate-key", download-certs]]
    until: [bootstrapped, joined]
    pasted: true
  - summary: the k3s or RKE2 token holds the hash of another cluster's CA
    source: report https://github.com/k3s-io/k3s/issues/3727
    phrases: [token ca hash does not match]
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}, node-ready]
    pasted: true
    fix: Give the node the token in /var/lib/rancher/k3s/server/token (for RKE2, under rke2) on the
      first server.
    commands: [sudo ls -l /var/lib/rancher/k3s/server/token]

- id: certificate-key-expired
  breaks: [bootstrap]
  instead-of: [kubeadm-config-invalid, config-reference-missing]
  cause: The Secret `kubeadm-certs` is deleted two hours after an upload, and each upload has a key
    of its own. A joining control plane finds it gone or cannot decrypt it. No certificate has
    expired.
  evidence: An error in the join's `download-certs` phase.
  fix: Upload the certificates again on a working control plane, and join with the key that this
    prints.
  commands: [kubeadm init phase upload-certs --upload-certs]
  signatures:
  - summary: the uploaded certificates are gone
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - secret kubeadm-certs was not found
    - this secret might have expired
    - "secrets kubeadm-certs is forbidden: user system:bootstrap"
    - error downloading the secret * not found
    until: [bootstrapped, joined]
    pasted: true
  - summary: the certificate key does not open the uploaded certificates
    source: kubernetes/kubernetes cmd/kubeadm/app/phases/copycerts/copycerts.go; recalled
    phrases:
    - error decoding secret data with provided key
    - error downloading certs * message authentication failed
    - error decoding certificate key
    - certificate key must be * hex
    - "certificatekey: invalid value"
    until: [bootstrapped, joined]
    pasted: true

- id: control-plane-endpoint-missing
  breaks: [bootstrap]
  instead-of: [control-plane-certs-not-copied]
  cause: The cluster was made without `controlPlaneEndpoint`, so kubeadm adds no second control
    plane to it.
  evidence: The join's refusal for want of a stable endpoint.
  fix: Set `controlPlaneEndpoint` to a name or address that will front every control plane, in the
    ConfigMap `kubeadm-config`. Add it to the API server's certificate, `cluster-info` and the
    kubeconfigs, then join.
  commands: [kubectl -n kube-system get configmap kubeadm-config -o yaml]
  signatures:
  - summary: the cluster has no stable endpoint, so it takes no second control plane
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: [doesnt have a stable controlplaneendpoint, unable to add a new control plane instance]
    until: [bootstrapped, joined]
    pasted: true
  - summary: a control plane's join is refused, and the cluster's configuration shows no endpoint
    source: kubernetes/kubernetes cmd/kubeadm/app/cmd/phases/join/preflight.go
    phrases: [the cluster has a stable controlplaneendpoint address]
    with: [["kind: clusterconfiguration"]]
    without:
    - [failure loading]
    - {phrases: ["controlplaneendpoint:"], matching: 'controlplaneendpoint: \S'}
    until: [bootstrapped, joined]
    pasted: true
  - summary: kubeadm will not add a control plane
    source: kubernetes/kubernetes cmd/kubeadm/app/cmd/phases/join/preflight.go
    phrases:
    - conditions for hosting a new control plane instance is not satisfied
    - the cluster has a stable controlplaneendpoint address
    without: [[failure loading]]
    until: [bootstrapped, joined]
    pasted: true
    maybe:
      rank: 1
      lacks: the condition that the join names
      command: kubectl -n kube-system get configmap kubeadm-config -o yaml

- id: control-plane-certs-not-copied
  breaks: [bootstrap]
  instead-of: [kubernetes-files-missing, ca-key-missing, certificate-san-missing]
  cause: A control plane joins without the CAs and the service account key that all control planes
    share.
  evidence: The join cannot load a shared file from /etc/kubernetes/pki.
  fix: Upload the certificates on a working control plane, and join with `--certificate-key`. Or
    copy ca, front-proxy-ca, etcd/ca and sa, each with its key.
  commands: [kubeadm init phase upload-certs --upload-certs]
  signatures:
  - summary: the joining control plane lacks the shared certificates
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - failure loading certificate for * no such file
    - failure loading key for * no such file
    with:
    - - hosting a new control plane instance
      - kubeadm join
      - certificates that must be shared
      - "--control-plane"
      - "--experimental-control-plane"
    until: [bootstrapped, joined]
    pasted: true
  - summary: the joining control plane lacks the shared certificates
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); recalled
    phrases:
    - "failure loading certificate for ca: * no such file"
    - failure loading key for service account
    - failure loading certificate for front-proxy ca * no such file
    - failure loading certificate for etcd ca * no such file
    until: [bootstrapped, joined]
    pasted: true
  - summary: the uploaded Secret lacks a certificate that the joining control plane needs
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: [the secret does not include the required certificate or key]
    until: [bootstrapped, joined]
    pasted: true
  - summary: another control plane's own certificates were copied here with the CAs
    source: report https://github.com/kubernetes/kubernetes/issues/84644
    phrases: ["is invalid: x509: certificate is valid for"]
    with: [[control-plane-prepare/certs]]
    until: [bootstrapped, joined]
    pasted: true
    fix: Move everything in /etc/kubernetes/pki aside but for ca, front-proxy-ca, etcd/ca and sa
      with their keys, and join again. kubeadm makes the rest for each machine.

- id: cluster-info-forbidden
  breaks: [bootstrap]
  instead-of: [anonymous-request, join-endpoint-unreachable]
  cause: "A joining node reads `cluster-info` before it has credentials, and the API server refuses
    that: anonymous requests are off, or init stopped before it granted them."
  evidence: Discovery is Forbidden or Unauthorized for the ConfigMap `cluster-info`.
  fix: If init did not finish, fix that and run its `bootstrap-token` phase. Where anonymous
    requests are off by design, join with `--discovery-file`.
  commands: ["kubectl -n kube-public get configmap,role,rolebinding"]
  signatures:
  - summary: the API server does not show cluster-info to a joining node
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - configmaps cluster-info is forbidden
    - configmaps cluster-info not found
    - failed to request * cluster-info * unauthorized
    unless: [kube-system]
    until: [bootstrapped, joined]
    pasted: true

- id: kubeadm-cluster-config-missing
  breaks: [bootstrap]
  cause: The ConfigMap `kubeadm-config` is absent or cannot be read by a joining node. init stopped
    before it uploaded it, or kubeadm did not build this cluster.
  evidence: A join or an upgrade finds no `kubeadm-config`, or is forbidden it.
  fix: "Upload the configuration that the cluster was made with: `kubeadm init phase upload-config
    all --config FILE` on a control plane. A cluster of another installer is joined with that
    installer."
  commands: ["kubectl -n kube-system get configmap,role,rolebinding"]
  signatures:
  - summary: the cluster has no kubeadm-config that this node may read
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); kubernetes/kubernetes
      cmd/kubeadm (strings of the 1.17.5 binary)
    phrases:
    - configmaps kubeadm-config not found
    - "configmaps kubeadm-config is forbidden: user system:bootstrap"
    - the configmap kubeadm-config in the kube-system namespace * not found
    unless: ["[reset]", falling back]
    until: [joined, bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true

- id: kubeadm-node-record-missing
  breaks: [bootstrap]
  follows: [kubelet]
  cause: kubeadm reads a node's socket from its Node and its endpoints from its static pods'
    annotations, and one is absent. The Node was deleted or renamed, or its pods were never
    registered.
  evidence: An upgrade or a join that finds no Node, annotation or endpoint for a machine.
  fix: Compare the machine's name with its Node's. Restart its kubelet to register a deleted Node
    again, and put back the annotation that the message names.
  commands: [kubectl get nodes, kubectl -n kube-system get pods -l tier=control-plane -o wide]
  signatures:
  - summary: the cluster lacks kubeadm's record of a node
    source: kubernetes/kubernetes cmd/kubeadm/app/util/config/cluster.go;
      kubernetes/kubernetes cmd/kubeadm/app/util/etcd/etcd.go; recalled
    phrases:
    - doesnt have kubeadm.alpha.kubernetes.io/cri-socket annotation
    - could not retrieve api endpoints for node
    - could not retrieve the list of etcd endpoints
    - "failed to get node registration * nodes * not found"
    - failed to get apiendpoint information for this node
    unless: ["[reset]", falling back, refused, timeout, x509, unauthorized]
    without: [["[reset]"]]
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true

- id: kubeadm-config-invalid
  breaks: [bootstrap]
  cause: kubeadm's configuration file or flags do not parse or validate, so it stops before it
    changes anything.
  evidence: kubeadm's refusal, which names the field, the line or the flags.
  fix: Correct what the message names. With `--config`, settings go in the file and not in flags.
  commands: [kubeadm config validate --config FILE]
  signatures:
  - summary: "--config is mixed with flags that it excludes"
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: [can not mix --config with arguments]
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    fix: Move those flags' settings into the file, and pass `--config` alone.
    pasted: true
  - summary: kubeadm refuses the value of {field}
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: ["invalid value:", required value]
    matching: '(?:^|[ \[.])(?P<field>podsubnet|servicesubnet|dnsdomain|controlplaneendpoint|apiserver\.certsans|certsans|apiserver-advertise-address|advertiseaddress|localapiendpoint\.\w+|bindport|apiserverendpoint|imagerepository|certificatesdir|noderegistration\.\w+|crisocket|kubernetesversion|tlsbootstraptoken|featuregates|etcd\.(?:external|local)[\w.]*|kubeproxyconfiguration\.[\w.]+): (?:invalid|required) value'
    with: [[kubeadm, to see the stack trace of this error, couldnt parse subnet]]
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: the pod or service range is of a size that kubeadm refuses
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - the size of pod subnet with mask
    - pod subnet with mask * is * than
    - specified service subnet is too large
    - subnet with * address(es) is too small
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: kubeadm's configuration file lacks a kind or an API version
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); report
      https://github.com/kubernetes/kubernetes/issues/69242
    phrases:
    - kind and apiversion is mandatory information
    - invalid configuration for groupversionkind
    - "invalid configuration: kinds * are mutually exclusive"
    - no initconfiguration or clusterconfiguration kind was found
    - "invalid configuration: kind * is specified twice"
    - experimental api spec * is not allowed
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: kubeadm's configuration file does not parse
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - error converting yaml to json
    - cannot unmarshal * into go struct field
    - could not interpret groupversionkind
    - is registered for version kubeadm.k8s.io
    unless: [strict.go, failed to decode cluster configuration data, /var/lib/kubelet]
    near:
    - kubeadm init
    - kubeadm join
    - kubeadm config
    - kubeadm upgrade
    - kubeadm.k8s.io
    - clusterconfiguration
    - initconfiguration
    - joinconfiguration
    - groupversionkind
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: kubeadm's configuration file does not parse
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - error converting yaml to json
    - "yaml: line * did not find expected"
    - "yaml: line * mapping values are not allowed"
    unless: [strict.go, error parsing, kubelet]
    with: [[to see the stack trace of this error]]
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: kubeadm cannot open its configuration file
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: [unable to read config from]
    unless: [path, /etc/kubernetes/manifests]
    with: [[kubeadm, to see the stack trace of this error]]
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: kubeadm is given an address or a version that is not one
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - couldnt use * as apiserver-advertise-address
    - cannot use * as the bind address for the api server
    - must be a valid ip address or a valid rfc-1123 dns subdomain
    - doesnt match patterns for neither semantic version nor labels
    - couldnt parse kubernetes version
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
  - summary: kubeadm does not understand its command line
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - "unknown flag: --"
    - unknown command * for kubeadm
    - accepts at most 1 arg(s), received
    - unknown shorthand flag
    unless: [kubelet]
    near: [kubeadm init, kubeadm join, kubeadm upgrade, for kubeadm, kubeadm alpha]
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true
    fix: Check the command against `kubeadm COMMAND --help`. A dash or a line break from a web page,
      or a flag of an older version, is the usual fault.
  - summary: kubeadm's configuration file does not parse
    source: report https://github.com/ReSearchITEng/kubeadm-playbook/issues/52; report
      https://github.com/kubernetes-retired/kube-batch/pull/404
    phrases:
    - unable to decode config from bytes
    - cannot unmarshal string into go value of type runtime.typemeta
    unless: [kubelet, error parsing, error validating]
    with: [[kubeadm, unable to decode config from bytes]]
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true

- id: kubeadm-version-lookup-failed
  breaks: [bootstrap]
  cause: With no version given, kubeadm asks dl.k8s.io for the latest, and this machine cannot reach
    it. Newer versions fall back to their own, which is harmless.
  evidence: A fatal error about a `stable` file on dl.k8s.io.
  fix: Give the version with `--kubernetes-version`, or `kubernetesVersion` in the file.
  commands: [kubeadm version -o short]
  signatures:
  - summary: kubeadm cannot look up the latest version
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - unable to get url https://dl.k8s.io/release/stable
    - unable to get url https://storage.googleapis.com/kubernetes-release
    unless: [could not fetch a kubernetes version]
    without: [[falling back to the local client version, using kubernetes version]]
    until: [bootstrapped, {said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true

- id: no-default-route
  breaks: [bootstrap]
  instead-of: [kubeadm-config-invalid, static-pod-invalid]
  cause: kubeadm and the API server take their address from the interface of the default route, and
    this machine has none.
  evidence: '"no default routes found", or "unable to select an IP".'
  fix: Add a default route, or give the address with `--apiserver-advertise-address` and the
    kubelet's `--node-ip`.
  commands: [ip route; ip -br addr]
  signatures:
  - summary: the machine has no default route to take its address from
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); kubernetes/apiserver
      pkg/server/options/server_run_options.go
    phrases:
    - no default routes found in
    - unable to select an ip from default routes
    - unable to find suitable network address
    - unable to select an ip from lo network interface
    unless: [could not obtain a bind address, "[reset]", warning]
    until: [api-answers, bootstrapped]
    pasted: true
  - summary: the machine has no default route to take its address from
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: [cannot use 0.0.0.0 as the bind address]
    with: [[could not obtain a bind address]]
    until: [bootstrapped]
    pasted: true

- id: advertise-address-not-local
  breaks: [etcd]
  instead-of: [node-address-changed]
  cause: init was told to advertise an address that no interface holds, usually a public one that
    the provider translates. etcd cannot bind it, so the control plane never starts.
  evidence: '"cannot assign requested address" from etcd during a first `kubeadm init`.'
  fix: Advertise the machine's own address. Give the public one as `--control-plane-endpoint` or in
    `--apiserver-cert-extra-sans`.
  commands: [ip -br addr]
  signatures:
  - summary: etcd cannot bind {address}, which init was told to advertise
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - ":2380: bind: cannot assign requested address"
    - ":2379: bind: cannot assign requested address"
    matching: 'listen tcp (?P<address>\S+):23(?:79|80)'
    with:
    - - wait-control-plane
      - couldnt initialize a kubernetes cluster
      - initial timeout of 40s passed
      - "--apiserver-advertise-address"
      - "[init] using kubernetes version"
      - serving cert is signed for
      - api server is not healthy after
      - kubeadm init
    without:
    - - has initialized successfully
      - after a reboot
      - after reboot
      - ip changed
      - address changed
      - was working
      - used to work
    - {phrases: [dhcp], unless: [proto dhcp]}
    until: [api-answers, bootstrapped]
    pasted: true
  - summary: init timed out, and was told to advertise the public address {address}
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.17.5 binary)
    phrases:
    - couldnt initialize a kubernetes cluster
    - initial timeout of 40s passed
    - error execution phase wait-control-plane
    - api server is not healthy after
    with:
    - phrases: [apiserver-advertise-address, "advertiseaddress:", etcd/peer serving cert is signed]
      matching: '(?:advertise-?address[=: ]+|and ips \[)(?P<address>(?:[1-9]|1[1-9]|[2-9]\d|10[1-9]|11\d|12[0-6]|12[89]|1[3-6]\d|17[013-9]|18\d|19[013-9]|2[0-2]\d)\.\d+\.\d+\.\d+)'
    without: [["10248/healthz: dial", kubelet is not healthy]]
    until: [bootstrapped]
    maybe: {rank: 1, lacks: the machine's own addresses, command: ip -br addr}
    pasted: true
  - summary: k3s or RKE2 was installed with an address that no interface holds
    source: a public report; recalled
    phrases:
    - ":2380: bind: cannot assign requested address"
    - ":2379: bind: cannot assign requested address"
    with: [[install_k3s_exec, get.k3s.io, get.rke2.io], [node-ip, advertise-address]]
    without: [[after a reboot, after reboot, was working, already initialized as member]]
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}, node-ready]
    pasted: true
    fix: Set `node-ip` to an address of the machine. Give a public one as `node-external-ip` and
      `tls-san`.
  - summary: etcd has never run here, and cannot bind its address
    source: a public report; recalled
    phrases:
    - ":2380: bind: cannot assign requested address"
    - ":2379: bind: cannot assign requested address"
    with: [["etcdmain: go os/arch"], ["embed: peertls"]]
    without: [[already initialized, after a reboot, after reboot, was working]]
    until: [api-answers, bootstrapped]
    pasted: true

- id: wrong-node-address
  breaks: [bootstrap]
  instead-of: [join-endpoint-unreachable, kubelet-unreachable, service-address-unreachable]
  cause: A machine with several interfaces advertises one that the others cannot reach, such as the
    10.0.2.15 that VirtualBox gives every guest. Joins dial themselves, and logs and exec go to the
    wrong kubelet.
  evidence: A join to 10.0.2.15 or to loopback, or a failed call to a kubelet on nodes that show
    that address.
  fix: Give each kubelet its reachable address with `--node-ip`, and the control plane with
    `--apiserver-advertise-address`.
  commands: [kubectl get nodes -o wide, ip -br addr]
  signatures:
  - summary: the join dials 10.0.2.15, which is every VirtualBox guest's own address
    source: report sirzzang/sirzzang.github.io _posts/2026-01-25-Kubernetes-Kubespray-02.md
    phrases: ["dial tcp 10.0.2.15:6443"]
    near:
    - cluster-info
    - validate the identity
    - "[discovery]"
    - kubeadm-config configmap
    - kubeadm join
    - configmaps/kubeadm-config
    - configmaps/kubelet-config
    until: [bootstrapped, joined]
    pasted: true
  - summary: the cluster tells joining nodes to dial their own loopback address
    source: report sirzzang/sirzzang.github.io _posts/2026-01-25-Kubernetes-Kubespray-02.md
    phrases: ["dial tcp 127.0.0.1:6443"]
    near: [kubeadm-config configmap]
    until: [bootstrapped, joined]
    maybe:
      rank: 1
      lacks: whether a local proxy should listen there
      command: kubectl -n kube-public get configmap cluster-info -o yaml
    pasted: true
  - summary: a node advertises 10.0.2.15, which other machines cannot reach
    source: a public report; recalled
    phrases:
    - "dial tcp 10.0.2.15:10250"
    - "dial tcp 10.0.2.15:2379"
    - "dial tcp 10.0.2.15:2380"
    - "while dialing 10.0.2.15:10250"
    with: [[error dialing backend, error from server, check-etcd, prober detected]]
    pasted: true
  - summary: the API server reaches the wrong kubelet at 10.0.2.15
    source: kubernetes/kubernetes cmd/kubelet (strings of the 1.34.3 binary)
    phrases:
    - "unable to upgrade connection: pod does not exist"
    - the server could not find the requested resource ( pods/log
    with: [[10.0.2.15, vagrant, virtualbox, vbox]]
    pasted: true
  - summary: a worker calls the API server at 10.0.2.15, which is its own address
    source: report sirzzang/sirzzang.github.io _posts/2026-01-25-Kubernetes-Kubespray-02.md
    phrases: ["dial tcp 10.0.2.15:6443"]
    with: [[kubeadm join 10.0.2.15]]
    until: [bootstrapped, joined]
    pasted: true
  - summary: the kubelet that the API server reaches does not know the pod
    source: kubernetes/kubernetes cmd/kubelet (strings of the 1.34.3 binary)
    phrases:
    - "unable to upgrade connection: pod does not exist"
    - the server could not find the requested resource ( pods/log
    maybe: {rank: 1, lacks: the nodes' addresses, command: kubectl get nodes -o wide}
    pasted: true
  - summary: the Service kubernetes leads to 10.0.2.15, which is each guest's own address
    source: k8snetworkplumbingwg/multus-cni e2e/test-dra-integration.sh
    phrases: ["dial tcp 10.96.0.1:443"]
    with: [{phrases: ["10.0.2.15:6443", advertise-address=10.0.2.15]}]
    until: [own-pods-run]
    pasted: true
    maybe: {rank: 1, lacks: the Service's endpoint, command: kubectl get endpoints kubernetes}
  - summary: the kubeconfig names 10.0.2.15, which only the guest itself can reach
    source: report https://github.com/canonical/microk8s/issues/4476
    phrases: ["dial tcp 10.0.2.15: * connectex", "dial tcp 10.0.2.15: * i/o timeout"]
    matching: '10\.0\.2\.15:1?6443'
    near: [api group list, unable to connect to the server]
    until: [api-answers]
    pasted: true
    fix: Give the guest a host-only or bridged address, list it in the API server's certificate, and
      put it in the kubeconfig.
  - summary: the agent registered, but cannot reach the address that its server advertises
    source: report https://github.com/k3s-io/k3s/issues/727
    phrases: [failed to connect to proxy * timed out, failed to connect to proxy * no route to host]
    with: [[updating load balancer * server addresses]]
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}, node-ready]
    pasted: true
    maybe:
      rank: 1
      lacks: the address that the server advertises
      command: kubectl get endpoints kubernetes
    fix: Set the server's `advertise-address` or `node-external-ip` to one that its agents can
      reach.

- id: kube-vip-lacks-rights
  breaks: [api, bootstrap]
  instead-of:
  - user-forbidden
  - load-balancer-misconfigured
  - join-endpoint-unreachable
  - leader-lease-lost
  cause: From 1.29, admin.conf has no rights until init grants them through the API. kube-vip uses
    that file, so it cannot take its lease, and the address that init waits for never comes up.
  evidence: "`kubernetes-admin` is forbidden kube-vip's lease."
  fix: On the first control plane, mount super-admin.conf in kube-vip's manifest for the time of
    init, then change it back to admin.conf.
  commands: [grep -n admin.conf /etc/kubernetes/manifests/kube-vip.yaml]
  signatures:
  - summary: kube-vip may not take its lease, so the virtual address stays down
    source: kube-vip/kube-vip cmd/kube-vip.go
    phrases:
    - "plndr-cp-lock is forbidden: user kubernetes-admin"
    - "plndr-svcs-lock is forbidden: user kubernetes-admin"
    until: [bootstrapped, {said: [successfully acquired lease * plndr]}]
    pasted: true
  - summary: kube-vip may not take its lease, so the virtual address stays down
    source: kubernetes/apiserver pkg/endpoints/handlers/responsewriters/errors.go
    phrases: [user kubernetes-admin cannot get resource leases]
    with: [[kube-vip, kube_vip]]
    until: [bootstrapped, {said: [successfully acquired lease * plndr]}]
    pasted: true
  - summary: init waits in vain for an address that kube-vip should raise
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.17.5 binary); kubernetes/kubernetes
      cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - couldnt initialize a kubernetes cluster
    - unable to create clusterrolebinding
    - error execution phase wait-control-plane
    - api server is not healthy after
    - initial timeout of 40s passed
    with:
    - [kube-vip, kube_vip]
    - phrases: [kubernetes version, super-admin.conf, kubeadm version, "gitversion:"]
      matching: 'v1\.(?:29|[3-9]\d)\.|super-admin'
    until: [bootstrapped]
    maybe:
      rank: 1
      lacks: kube-vip's log
      command: tail /var/log/pods/kube-system_kube-vip-*/*/*.log
    pasted: true

- id: proxy-intercepts-cluster-traffic
  breaks: [api, bootstrap]
  instead-of:
  - join-endpoint-unreachable
  - load-balancer-misconfigured
  - webhook-unreachable
  - kubelet-unreachable
  - service-address-unreachable
  - api-service-unavailable
  cause: Proxy variables do not exempt the cluster's own addresses, so calls to the API server, a
    kubelet or a Service go to the proxy, which refuses or drops them.
  evidence: A bare Forbidden, a gateway's error or `proxyconnect` on a call within the cluster, or
    kubeadm's warning about a proxy before a timeout.
  fix: Add the nodes' addresses, the endpoint, the pod and service ranges and `.svc` to `NO_PROXY`
    and `no_proxy`. kubeadm copies these variables into the control plane's manifests, so correct
    them there too.
  commands: [env | grep -i _proxy, grep -i -A1 _proxy /etc/kubernetes/manifests/*.yaml]
  signatures:
  - summary: a call within the cluster goes to a proxy
    source: report imroc/kubernetes-guide docs/images/podman.md
    phrases: [proxyconnect tcp]
    unless: [pull, /v2/, dl.k8s.io]
    matching: ':6443|:8443|:10250|10\.96\.0\.1\b|\.svc\b|unable to connect to the server|/apis?[/?]'
    until: [api-answers, bootstrapped]
    pasted: true
  - summary: a proxy refuses the connection to the API server
    source: kubernetes/kubectl pkg/cmd/util/helpers.go; kubernetes/kubernetes cmd/kubeadm (strings
      of the 1.34.3 binary); recalled
    phrases:
    - "unable to connect to the server: forbidden"
    - "unable to connect to the server: proxy authentication required"
    - "unable to connect to the server: authenticationrequired"
    - "unable to connect to the server: tunnel or ssl forbidden"
    without: [[unset http_proxy, unset https_proxy]]
    until: [{said: [this node has joined the cluster, has initialized successfully]}]
    pasted: true
  - summary: a proxy refuses a call within the cluster
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); report
      https://github.com/kubernetes/kubernetes/issues/123596; report
      https://github.com/k3s-io/k3s/issues/6123
    phrases: [": forbidden", ": proxy authentication required"]
    matching: '(?:get|post|put|patch) https://[^ ]*(?::6443|:8443|:10250|10\.96\.0\.1:443|\.svc:\d+)/[^ ]*: (?:forbidden|proxy authentication required)(?:$|[ ,;])'
    until: [api-answers, bootstrapped]
    pasted: true
  - summary: a proxy answers in place of the cluster
    source: cilium/cilium-cli vendor/github.com/go-openapi/runtime/statuses.go; recalled
    phrases: [": service unavailable", ": bad gateway", ": gateway timeout", ": gateway time-out"]
    matching: '(?:(?:get|post|put|patch) https://[^ ]*(?::6443|:8443|:10250|10\.96\.0\.1:443|\.svc:\d+)/[^ ]*|unable to connect to the server): (?:service unavailable|bad gateway|gateway time)'
    until: [api-answers, bootstrapped]
    pasted: true
  - summary: kubeadm reaches the API server through a proxy, and times out
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: ["[warning httpproxy]: connection to"]
    with:
    - - couldnt initialize a kubernetes cluster
      - initial timeout of 40s passed
      - couldnt validate the identity
      - api server is not healthy
      - failed to request
    without: [["10248/healthz: dial", "[error"]]
    until: [bootstrapped, joined]
    pasted: true
  - summary: a proxy is set, and the API server's answer does not come
    source: kubernetes/kubectl pkg/cmd/util/helpers.go; kubernetes/kubernetes cmd/kube-apiserver
      (strings of the 1.34.3 binary)
    phrases:
    - unable to connect to the server * tls handshake timeout
    - "unable to connect to the server: eof"
    - unable to connect to the server * context deadline exceeded
    - couldnt get current server api group list * tls handshake timeout
    - couldnt get current server api group list * eof
    with: [{phrases: [http_proxy, https_proxy, uses proxy, httpproxy], unless: ["unset "]}]
    until: [api-answers]
    maybe:
      rank: 1
      lacks: the same call without the proxy
      command: env -u https_proxy -u HTTPS_PROXY kubectl get nodes
    pasted: true
  - summary: a proxy's error page comes back in place of the API server's answer
    source: report huataihuang/cloud-atlas-draft service/proxy/deploy_squid_on_macos.md; recalled
    phrases: [err_access_denied, err_connect_fail, the requested url could not be retrieved]
    near: [kubectl, kubeadm, helm, error from server, an error on the server]
    unless: [pull, /v2/]
    until: [api-answers, bootstrapped]
    pasted: true
  - summary: a proxy refuses the tunnel to the cluster's own address
    source: public code; recalled
    phrases: [from proxy after connect, "connect tunnel failed, response"]
    near: [":6443", ":10250", 10.96.0.1]
    until: [api-answers, bootstrapped]
    pasted: true
  - summary: init or a join times out, and the cluster's ranges are not exempt from the proxy
    source: kubernetes/kubernetes cmd/kubeadm/app/preflight/checks.go
    phrases: ["[warning httpproxycidr]"]
    with:
    - - couldnt initialize a kubernetes cluster
      - api server is not healthy
      - couldnt validate the identity
      - "dial tcp 10.96.0.1:443"
    without: [["10248/healthz: dial", "[error"]]
    until: [bootstrapped, joined]
    pasted: true
    maybe: {rank: 2, lacks: the proxy's exemptions, command: env | grep -i _proxy}
  - summary: "{call}, and a proxy is set"
    source: a public report
    call: {to: [api-service, webhook, kubelet], how: [timeout, reset, handshake]}
    with:
    - {phrases: [http_proxy, https_proxy], matching: 'https?_proxy(?:=|: )https?://', unless: ["unset "]}
    without:
    - {phrases: [no_proxy], matching: 'no_proxy.*(?:10\.96\.|10\.0\.0\.0/8|\.svc)'}
    until: [own-pods-run]
    pasted: true
    cluster-wide: true
    maybe:
      rank: 2
      lacks: the caller's own proxy variables
      command: grep -i -A1 _proxy /etc/kubernetes/manifests/*.yaml
  - summary: something other than the kubelet answers for it
    source: report https://github.com/k3s-io/k3s/issues/5712; report
      https://github.com/k3s-io/k3s/issues/11952
    phrases:
    - ":10250/containerlogs/ * : not found"
    - "unable to upgrade connection: <html"
    - "unable to upgrade connection: <!doctype"
    pasted: true
    maybe:
      rank: 1
      lacks: the API server's proxy variables
      command: grep -ris _proxy /etc/kubernetes/manifests /etc/systemd/system/k3s.service.env

- id: load-balancer-misconfigured
  breaks: [api, bootstrap]
  follows: [control-plane]
  instead-of: [join-endpoint-unreachable, kubeconfig-server-wrong]
  cause: "The control plane's endpoint does not pass connections on to the API servers: it has no
    backend, the wrong port, or speaks HTTP where it should pass TCP through."
  evidence: A balancer with no server available, or an endpoint that closes, garbles or never
    answers connections.
  fix: Forward TCP from the endpoint to port 6443 of each control plane, without ending TLS. Compare
    an answer through the endpoint with one from the node itself.
  commands:
  - kubectl --kubeconfig /etc/kubernetes/admin.conf --server https://NODE:6443 get --raw /livez
  signatures:
  - summary: the endpoint speaks plain HTTP, where it should pass TLS through
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - server gave http response to https client
    - first record does not look like a tls handshake
    unless: [pull, /v2/, probe, proxyconnect]
    matching: ':\d?6443|:8443|unable to connect to the server|cluster-info|/healthz|/livez'
    with:
    - - haproxy
      - load balancer
      - loadbalancer
      - load-balancer
      - keepalived
      - control-plane-endpoint
      - controlplaneendpoint
      - nginx stream
      - default_backend
      - proxy_pass
      - target group
    until: [api-answers, bootstrapped]
    pasted: true
  - summary: the load balancer has no API server to send to
    source: report sirzzang/sirzzang.github.io _posts/2026-02-02-Kubernetes-Kubespray-05-01.md;
      recalled
    phrases: [has no server available, no live upstreams while connecting to upstream]
    unless: [ingress, "request:"]
    matching: 'kube|k8s|apiserver|api-server|master|control|6443'
    until: [api-answers, bootstrapped, {said: ["is up, reason: layer"]}]
    pasted: true
  - summary: the API server answers on its node, but not through the endpoint
    source: kubernetes/kubectl pkg/cmd/util/helpers.go; kubernetes/kubernetes cmd/kubeadm (strings
      of the 1.34.3 binary); kubernetes/kubernetes cmd/kubeadm (strings of the 1.17.5 binary);
      kubernetes/client-go discovery/cached/memory/memcache.go
    phrases:
    - unable to connect to the server
    - failed to request
    - validate the identity of the api server
    - couldnt initialize a kubernetes cluster
    - couldnt get current server api group list
    with:
    - - haproxy
      - load balancer
      - loadbalancer
      - load-balancer
      - keepalived
      - control-plane-endpoint
      - controlplaneendpoint
      - nginx stream
      - default_backend
      - proxy_pass
      - target group
    - {phrases: ["is down, reason: layer", has no server available, mode http], unless: ["#"]}
    until: [bootstrapped, joined]
    maybe:
      rank: 1
      lacks: an answer from the API server on its own address
      command: ss -ltnp sport = :6443
    pasted: true
  - summary: the load balancer's check of its API servers fails
    source: a public report
    phrases: ["is down, reason: layer"]
    unless: [ingress]
    matching: '(?:kube|k8s|apiserver|api-server|master|control).* is down, reason: layer[67]'
    until: [api-answers, bootstrapped, {said: ["is up, reason: layer"]}]
    pasted: true
    maybe:
      rank: 1
      lacks: an answer from the API server on its own address
      command: ss -ltnp sport = :6443
  - summary: the load balancer may not bind or reach the API server's port
    source: a public report; recalled
    phrases:
    - cannot bind socket * 6443
    - "bind() to * 6443 failed"
    - "connect() to * :6443 failed (13"
    unless: [already in use]
    until: [api-answers, bootstrapped, {said: ["is up, reason: layer"]}]
    pasted: true
    fix: Under SELinux, allow the port (`setsebool -P haproxy_connect_any 1`). To bind a virtual
      address that is on another machine just now, set `net.ipv4.ip_nonlocal_bind`.
  - summary: the endpoint accepts connections and closes them
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); kubernetes/kubectl
      pkg/cmd/util/helpers.go; recalled
    phrases:
    - "https:// * : eof"
    - https:// * connection reset by peer
    - "unable to connect to the server: eof"
    matching: '(?::\d?6443|:8443|:443)/[^ ]*:? (?:eof|.*connection reset by peer)|unable to connect to the server: eof'
    with:
    - - haproxy
      - load balancer
      - loadbalancer
      - load-balancer
      - keepalived
      - control-plane-endpoint
      - controlplaneendpoint
      - nginx stream
      - default_backend
      - proxy_pass
      - target group
    until: [api-answers, bootstrapped]
    pasted: true
    maybe:
      rank: 1
      lacks: an answer from the API server on its own address
      command: ss -ltnp sport = :6443
  - summary: the control plane is healthy on its node, but kubeadm cannot use the endpoint
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: [unable to create clusterrolebinding, could not bootstrap the admin user]
    with:
    - - haproxy
      - load balancer
      - loadbalancer
      - load-balancer
      - keepalived
      - control-plane-endpoint
      - controlplaneendpoint
      - nginx stream
      - default_backend
      - proxy_pass
      - target group
    - [kube-apiserver is healthy after]
    without: [[kube-vip]]
    until: [bootstrapped]
    pasted: true
  - summary: init times out with a healthy kubelet, behind an endpoint
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.17.5 binary); kubernetes/kubernetes
      cmd/kubeadm (strings of the 1.34.3 binary); recalled
    phrases:
    - couldnt initialize a kubernetes cluster
    - api server is not healthy after
    - kube-apiserver is not healthy after
    with:
    - - haproxy
      - load balancer
      - loadbalancer
      - load-balancer
      - keepalived
      - control-plane-endpoint
      - controlplaneendpoint
      - nginx stream
      - default_backend
      - proxy_pass
      - target group
    without: [["10248/healthz: dial", kubelet is not healthy]]
    until: [bootstrapped]
    maybe:
      rank: 3
      lacks: an answer from the API server on its own address
      command: ss -ltnp sport = :6443
    pasted: true
  - summary: the API server listens, and the endpoint closes connections
    source: report https://github.com/opsnull/follow-me-install-kubernetes-cluster/issues/562
    phrases: ["unable to connect to the server: eof"]
    with: [[":6443 * listen * kube-apiserver"]]
    until: [api-answers]
    pasted: true
    maybe:
      rank: 1
      lacks: the address that kubectl uses
      command: kubectl config view --minify

- id: join-endpoint-unreachable
  breaks: [bootstrap]
  follows: [api, trust]
  cause: The joining node cannot connect to the address in its join command. A firewall or a missing
    route is the usual reason.
  evidence: Discovery times out, finds no route, or is refused.
  fix: Open the API server's port, normally TCP 6443, to this node in the host's and the cloud's
    firewalls. Check that the address is the control plane's, and that the API server listens there.
  commands: [ip route get ADDRESS, nc -vz -w 5 ADDRESS 6443]
  signatures:
  - summary: the joining node cannot connect to {address}
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); kubernetes/kubernetes
      cmd/kubeadm (strings of the 1.17.5 binary); recalled
    phrases:
    - couldnt validate the identity of the api server
    - failed to request cluster-info
    - failed to request cluster info
    - failed to request the cluster-info configmap
    - /kube-public/configmaps/cluster-info
    unless: [jws, x509, forbidden, no such host, unauthorized, pinned, proxyconnect]
    matching: 'dial tcp (?P<address>\S+:\d+): .*(?:timeout|timed out|no route|refused|unreachable)'
    until: [bootstrapped, joined]
    pasted: true
  - summary: the joining node gets no answer from the API server
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); kubernetes/kubernetes
      cmd/kubeadm (strings of the 1.17.5 binary); report
      https://github.com/kubernetes/kubernetes/issues/95477
    phrases:
    - couldnt validate the identity of the api server
    - failed to request cluster-info
    - failed to request cluster info
    - failed to request the cluster-info configmap
    - /kube-public/configmaps/cluster-info
    unless: [jws, x509, forbidden, no such host, unauthorized, pinned, proxyconnect]
    matching: 'client\.timeout|i/o timeout|no route to host|connection refused|request canceled|https://.*deadline exceeded|network is unreachable'
    without: [[jws signature]]
    until: [bootstrapped, joined]
    pasted: true
  - summary: discovery ran out of time
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); kubernetes/kubernetes
      cmd/kubeadm (strings of the 1.17.5 binary); recalled
    phrases:
    - couldnt validate the identity of the api server
    - failed to request cluster-info
    - failed to request cluster info
    - failed to request the cluster-info configmap
    - /kube-public/configmaps/cluster-info
    unless: [jws, x509, forbidden, no such host, unauthorized, pinned, proxyconnect]
    matching: 'rate limiter|abort connecting|timed out waiting|failed to request.*deadline exceeded'
    without: [[jws signature]]
    until: [bootstrapped, joined]
    maybe:
      rank: 1
      lacks: the reason for each try
      command: kubeadm join phase preflight ARGUMENTS --v=5
    pasted: true
  - summary: the join hangs, and the API server's port does not answer this machine
    source: a public report; recalled
    phrases: [port 6443 * timed out, port 6443 * no route to host, "6443: no route to host"]
    with: [[kubeadm join]]
    without: [[wait-control-plane]]
    until: [bootstrapped, joined]
    pasted: true
  - summary: discovery went through, but the address that the cluster advertises does not answer
    source: kubernetes/kubernetes cmd/kubeadm/app/cmd/join.go
    phrases: [unable to fetch the kubeadm-config configmap]
    unless: ["[reset]", "[upgrade"]
    matching: 'i/o timeout|no route to host|client\.timeout|connection refused|network is unreachable'
    without: [[kubeadm reset, "[reset]", kubeadm upgrade, "[upgrade"]]
    until: [bootstrapped, joined]
    pasted: true
    fix: After discovery, a join uses the address in `cluster-info` and not the one that was typed.
      Make that one reachable, or give the cluster a `controlPlaneEndpoint` that is.
    commands: [kubectl -n kube-public get configmap cluster-info -o yaml]
  - summary: the k3s or RKE2 node cannot reach its server
    source: report https://github.com/k3s-io/k3s/issues/2427; report
      https://github.com/k3s-io/k3s/issues/9980; report https://github.com/k3s-io/k3s/issues/5459
    phrases:
    - failed to get ca certs
    - ca cert validation failed * /cacerts
    - failed to retrieve configuration from server * deadline exceeded
    unless: [x509]
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}, node-ready]
    pasted: true
    fix: Check that the server's name resolves here, and that its URL has port 6443 for k3s or 9345
      for RKE2. Open that port from the node, and exempt the address from any proxy. 127.0.0.1:6444
      is only the node's own relay to that server.
  - summary: the port on which k3s or RKE2 nodes join does not answer
    source: report https://github.com/k3s-io/k3s/issues/6159; report
      https://github.com/rancher/rke2/issues/4777
    phrases: [no route to host, connection timed out]
    matching: 'port (?:6443|9345)\b'
    with: [["/cacerts", port 9345]]
    until: [{said: [k3s is up and running, k3s agent is up and running, rke2 is up and running,
      rke2 agent is up and running]}, node-ready]
    pasted: true
    fix: Check that the server's name resolves here, and that its URL has port 6443 for k3s or 9345
      for RKE2. Open that port from the node, and exempt the address from any proxy. 127.0.0.1:6444
      is only the node's own relay to that server.
  - summary: the joining node gets no answer from the API server
    source: report https://github.com/kubernetes/kubeadm/issues/789
    phrases: [configmaps/cluster-info * i/o timeout, configmaps/cluster-info * no route to host]
    unless: [/kube-public/]
    with: [["[discovery]"]]
    until: [bootstrapped, joined]
    pasted: true
  - summary: the joining node cannot reach the MicroK8s control plane on port 25000
    source: canonical/microk8s scripts/wrappers/join.py
    phrases: [please ensure the master node is reachable]
    until: [bootstrapped, joined]
    pasted: true
    fix: Open TCP 25000 and 16443 from the joining node, and use an address of the control plane
      that it can reach.

- id: port-held-by-other-program
  breaks: [bootstrap]
  instead-of: [leftover-state, static-pod-invalid]
  cause: "Another program listens on a port that Kubernetes needs: k3s, MicroK8s, a load balancer or
    a packaged etcd. Resetting kubeadm does not free it."
  evidence: A port in use, and a listener or an installation that is not kubeadm's.
  fix: Stop that program or move it to another port. A load balancer on a control plane needs a port
    other than 6443.
  commands: [ss -ltnp]
  signatures:
  - summary: "{program} holds a port that Kubernetes needs"
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); kubernetes/apiserver
      pkg/server/options/serving.go
    phrases:
    - port 6443 is in use
    - port 1025 * is in use
    - port 2379 is in use
    - port 2380 is in use
    - ":6443: bind: address already in use"
    - ":2379: bind: address already in use"
    - ":2380: bind: address already in use"
    - ":10250: bind: address already in use"
    - ":10257: bind: address already in use"
    - ":10259: bind: address already in use"
    - ":10248: bind: address already in use"
    unless: ["[warning"]
    with:
    - phrases: [listen]
      matching: ':(?:6443|1025\d|10248|2379|2380)\b.*(?:\d/|\(\()(?P<program>k3s[\w-]*|kubelite|haproxy|nginx|rke2|k0s|docker-prox\w*|envoy|traefik|k8s-dqlite|rootlessport|rootlesskit|apache2|httpd|caddy|socat|sshd|java)'
    until: [bootstrapped]
    pasted: true
  - summary: "{program} holds a port that Kubernetes needs"
    source: kubernetes/kubernetes cmd/kubeadm/app/preflight/checks.go
    phrases: ["[error port-", "bind: address already in use"]
    with:
    - phrases: ["(listen)"]
      matching: '^(?P<program>k3s[\w-]*|kubelite|haproxy|nginx|rke2|k0s|docker-pr\w*|envoy|traefik) .*:(?:6443|sun-sr-https|1025\d|10248|2379|2380) '
    until: [bootstrapped]
    pasted: true
  - summary: another Kubernetes on this machine holds the ports
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); kubernetes/apiserver
      pkg/server/options/serving.go
    phrases:
    - port 6443 is in use
    - port 1025 * is in use
    - port 2379 is in use
    - port 2380 is in use
    - ":6443: bind: address already in use"
    - ":2379: bind: address already in use"
    - ":2380: bind: address already in use"
    - ":10250: bind: address already in use"
    - ":10257: bind: address already in use"
    - ":10259: bind: address already in use"
    - ":10248: bind: address already in use"
    unless: ["[warning"]
    with:
    - [microk8s, kubelite, k3s.service, k3s-server, k3s server, rke2-server, minikube start,
      rke2-agent, k3s-agent, k0scontroller, k0sworker]
    - [kubeadm, "[preflight]"]
    without: [[fileavailable--etc-kubernetes, .conf already exists, .yaml already exists]]
    until: [bootstrapped]
    pasted: true
  - summary: a load balancer on this machine holds the API server's port
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary); kubernetes/apiserver
      pkg/server/options/serving.go
    phrases: [port 6443 is in use, ":6443: bind: address already in use"]
    unless: ["[warning"]
    with: [[haproxy, nginx stream]]
    without: [[fileavailable--etc-kubernetes-manifests, port 10259 is in use, port 10257 is in use]]
    until: [bootstrapped]
    pasted: true
  - summary: a packaged etcd holds etcd's ports
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases: [port 2379 is in use, port 2380 is in use]
    unless: ["[warning"]
    with: [[etcd.service, install etcd, etcd-server]]
    without: [[fileavailable--etc-kubernetes-manifests]]
    until: [bootstrapped]
    pasted: true
  - summary: a port that the control plane or the kubelet needs is taken
    source: kubernetes/apiserver pkg/server/options/serving.go; kubernetes/kubernetes cmd/kubeadm
      (strings of the 1.34.3 binary)
    phrases:
    - ":6443: bind: address already in use"
    - ":2379: bind: address already in use"
    - ":2380: bind: address already in use"
    - ":10250: bind: address already in use"
    - ":10257: bind: address already in use"
    - ":10259: bind: address already in use"
    - ":10248: bind: address already in use"
    until: [api-answers, kubelet-runs]
    pasted: true
    maybe: {rank: 1, lacks: the listener's name, command: ss -ltnp}
  - summary: a port that a Kubernetes component needs is taken
    source: report https://github.com/canonical/microk8s/issues/257; report
      https://github.com/kubernetes/kubernetes/issues/18495
    phrases:
    - ":10249: bind: address already in use"
    - ":10251: bind: address already in use"
    - ":10252: bind: address already in use"
    - ":10255: bind: address already in use"
    - ":10256: bind: address already in use"
    - ":16443: bind: address already in use"
    - ":6444: bind: address already in use"
    until: [api-answers, kubelet-runs]
    pasted: true
    maybe:
      rank: 1
      lacks: the listener's name
      command: ss -ltnp

- id: static-pod-duplicate
  breaks: [control-plane]
  instead-of: [static-pod-not-restarted]
  cause: A second file in /etc/kubernetes/manifests defines the same pod. The kubelet reads every
    file there whose name has no leading dot, so a backup can win over an edit or an upgrade.
  evidence: A copy of a manifest in that folder, beside a change that does not take.
  fix: Move the copy to a folder outside /etc/kubernetes/manifests.
  commands: [ls -la /etc/kubernetes/manifests]
  signatures:
  - summary: "{file} lies among the manifests, and defines a pod twice"
    source: a setting
    phrases:
    - kube-apiserver.yaml
    - kube-controller-manager.yaml
    - kube-scheduler.yaml
    - etcd.yaml
    - "-backup.yaml"
    - "-old.yaml"
    - "-bak.yaml"
    - "-orig.yaml"
    - "-original.yaml"
    - "-copy.yaml"
    - _backup.yaml
    - _old.yaml
    - _bak.yaml
    - .backup.yaml
    - .old.yaml
    - .bak.yaml
    - .orig.yaml
    unless: [removed, renamed, no such file, .swp, kubeadm-backup]
    near: [/etc/kubernetes/manifests]
    matching: '(?:^| |/etc/kubernetes/manifests/)(?P<file>(?:kube-apiserver|kube-controller-manager|kube-scheduler|etcd)(?:\.yaml[._~-][\w.-]*\w|\.yaml~|[._-](?:bak|backup|old|orig|copy)[\w.-]*))(?: |$)'
    without:
    - phrases: [manifests, kube-apiserver, .yaml]
      matching: '\b(?:mv|rm) .*(?:\.yaml[._~-]|bak|old|orig)'
    - phrases: ["/root:", "/tmp:", /home/, backup]
      matching: '^/(?:root|tmp|home|opt|var|backup)[\w/.-]*:$'
    pasted: true
  - summary: "{file} lies beside the manifests, and defines a pod twice"
    source: a setting
    phrases: [kube-controller-manager.yaml * kube-scheduler.yaml]
    matching: '(?:^| )(?P<file>(?:kube-apiserver|kube-controller-manager|kube-scheduler|etcd)(?:\.yaml[._~-][\w.-]*\w|\.yaml~|[._-](?:bak|backup|old|orig|copy)[\w.-]*))(?: |$)'
    without:
    - phrases: [manifests, kube-apiserver, .yaml]
      matching: '\b(?:mv|rm) .*(?:\.yaml[._~-]|bak|old|orig)'
    pasted: true

- id: static-pod-not-restarted
  kind: symptom
  breaks: [bootstrap]
  follows: [bootstrap]
  cause: During an upgrade kubeadm wrote a new manifest, and the kubelet did not bring the new pod
    up in time. kubeadm has put the old one back.
  evidence: The upgrade's wait for a static pod's hash times out.
  fix: "The kubelet's log says why: a slow pull, a manifest that it rejects, or a second copy of
    one. Pull the images first, then upgrade again."
  commands: [journalctl -u kubelet -n 100 --no-pager, ls -la /etc/kubernetes/manifests]
  signatures:
  - summary: an upgraded static pod did not come up in time
    source: kubernetes/kubernetes cmd/kubeadm (strings of the 1.34.3 binary)
    phrases:
    - static pod hash for component * did not change after
    - couldnt upgrade control plane. kubeadm has tried to recover
    - fatal error when trying to upgrade the etcd cluster
    - failed to obtain static pod hash
    until: [{said: ["[upgrade/successful]", "[upgrade] success!"]}]
    pasted: true

- id: drain-blocked-by-budget
  instead-of: [api-overloaded]
  cause: A PodDisruptionBudget allows no eviction of a pod, so the drain tries for ever.
  evidence: An eviction that is refused for the pod's disruption budget.
  fix: Add a replica on another node, fix the replica that is not ready, or loosen the budget.
  commands: [kubectl get poddisruptionbudgets -A]
  signatures:
  - summary: a disruption budget forbids the eviction of {pod}
    source: kubernetes/kubernetes pkg/registry/core/pod/storage/eviction.go
    phrases: [would violate the pods disruption budget]
    matching: 'evicting pods?[/ ]+(?P<pod>[a-z0-9][\w.-]+)'
    until: [{said: [node/ * drained]}]
    pasted: true
    cluster-wide: true
  - summary: a disruption budget forbids an eviction
    source: kubernetes/kubernetes cmd/kube-apiserver (strings of the 1.34.3 binary); recalled
    phrases:
    - would violate the pods disruption budget
    - has more than one poddisruptionbudget
    - podevictionfailure
    until: [{said: [node/ * drained]}]
    pasted: true
    cluster-wide: true
  - summary: the drain ran out of time, and the budget {budget} allows no disruption
    source: kubernetes/kubectl pkg/drain/drain.go; recalled
    phrases: [error when evicting pod * global timeout reached, drain did not complete within]
    with:
    - [allowed disruptions]
    - {phrases: [n/a], matching: '(?P<budget>[a-z][\w.-]*) (?:\d+%? n/a|n/a \d+%?) 0 \d+[smhdy]'}
    until: [{said: [node/ * drained]}]
    pasted: true
    cluster-wide: true
  - summary: the drain ran out of time while it asked for an eviction
    source: kubernetes/kubectl pkg/drain/drain.go
    phrases: [error when evicting pod * global timeout reached]
    until: [{said: [node/ * drained]}]
    pasted: true
    cluster-wide: true
    maybe: {rank: 1, lacks: the budgets, command: kubectl get poddisruptionbudgets -A}

- id: drain-needs-consent
  cause: kubectl cordoned the node but evicts nothing, since it runs pods of a DaemonSet, pods with
    `emptyDir` data, or pods that no controller would make again.
  evidence: The drain's list of pods that it will not delete.
  fix: "`--ignore-daemonsets` loses nothing. The other flags that it names delete emptyDir data and
    bare pods for good, so copy the data and save those pods' manifests first."
  commands: [kubectl get pods -A -o wide --field-selector spec.nodeName=NODE]
  signatures:
  - summary: the drain stops at pods that it may not delete unasked
    source: kubernetes/kubectl pkg/cmd/drain/drain.go; kubernetes/kubectl pkg/drain/filters.go;
      recalled
    phrases:
    - cannot delete daemonset-managed pods
    - cannot delete pods with local storage
    - cannot delete pods not managed by
    - cannot delete pods that declare no controller
    - cannot delete pods declare no controller
    until: [{said: [node/ * drained]}]
    pasted: true
    warning: true
    cluster-wide: true

- id: node-name-unresolved
  instead-of: [kubelet-unreachable, api-name-unresolved, coredns-upstream-unreachable, dns-broken]
  cause: The API server calls kubelets by their host names, and cannot resolve one. Logs and exec
    fail for the pods of that node.
  evidence: A failed lookup in the answer to `kubectl logs` or `exec`.
  fix: Put `InternalIP` first in the API server's `--kubelet-preferred-address-types`, and see that
    the node has such an address. Or add the nodes' names to the control planes' /etc/hosts.
  commands: [kubectl get nodes -o wide]
  signatures:
  - summary: the API server cannot resolve the node {node}
    source: report https://github.com/kubernetes/kubernetes/issues/22770; report
      https://github.com/k3s-io/k3s/issues/3883; report https://github.com/rancher/rke2/issues/662
    phrases: ["error dialing backend: dial tcp: lookup", ":10250/containerlogs/ * dial tcp: lookup"]
    matching: 'lookup (?P<node>[^ :]+)'
    pasted: true

harmless:
- why: kubeadm goes on with its own version when it cannot look up the latest.
  phrases:
  - could not fetch a kubernetes version from the internet
  - falling back to the local client version
  - remote version is much newer
- why: kubeadm's warnings, after which it goes on.
  phrases:
  - "[warning systemverification]"
  - "[warning fileexisting-"
  - "[warning hostname]"
  - "[warning service-docker]"
  - "[warning isdockersystemdcheck]"
  - "[warning kubernetesversion]"
  - "[warning httpproxycidr]"
  - uses a deprecated api spec
  - cannot validate component configs
  - cannot validate kube-proxy config
  - cannot validate kubelet config
  - usage of cri endpoints without url scheme
  - is inconsistent with that used by kubeadm
  - could not find officially supported version of etcd
  - "the recommended value for * is:"
  - port specified in controlplaneendpoint overrides
  - joincontrolpane.controlplane settings will be ignored
- why: kubeadm's hints, which name no fault of their own.
  phrases:
  - to see the stack trace of this error
  - if you know what you are doing, you can make a check non-fatal
- why: A reset or a renewal works from the node's files when the cluster does not answer.
  phrases:
  - "[reset] unable to fetch the kubeadm-config"
  - "[reset] no kubeadm config"
  - error reading configuration from the cluster. falling back
  - failed to evaluate the /var/lib/kubelet directory
