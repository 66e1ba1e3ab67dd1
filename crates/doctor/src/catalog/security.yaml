title: Security
rules:
- id: secret-in-code
  kind: risk
  cause: A credential or a join token is written into code, where everyone who can read the
    repository or the machine's user data has it.
  evidence: A cloud key, a private key or a token as a literal in Terraform, a script or a manifest.
  fix: Revoke it, and pass its replacement through the environment or a secret store.
  signatures:
  - summary: a join token is written to {file}, a plain file that outlives the join
    source: kubernetes/kubernetes cmd/kubeadm/app/cmd/token.go
    set-up: true
    cluster-wide: true
    incidental: true
    phrases: [kubeadm token create, microk8s add-node, microk8s.add-node]
    matching: '(?:[^2]> ?|\| (?:sudo )?tee (?:-a )?)(?P<file>[\w/~$.{}-]{3,})'
    unless: [/dev/null]
    without: [[umask 077, umask 0077, chmod 600, chmod 0600]]
    fix: Hand the token straight to the joining node, give it a short life, and keep any file that
      holds it to its owner (`umask 077`).

- id: kubelet-open
  cause: A kubelet accepts anonymous requests and allows every request, so whoever reaches port 10250
    can run commands in its pods and read their Secrets. Both are the defaults of a kubelet that has
    no configuration file.
  evidence: A live kubelet's flags and configuration file, or a pasted KubeletConfiguration.
  fix: Set `authentication.anonymous.enabled` to false and `authorization.mode` to Webhook, drop any
    flag that says otherwise, and restart the kubelet. If the port could be reached, replace the
    credentials that its pods hold.

- id: network-policy-not-enforced
  cause: The API accepts a NetworkPolicy whether or not anything enforces it. Flannel and the plain
    bridge and ptp plugins do not, so all traffic passes.
  evidence: A live cluster's policies, a network that is known not to enforce them, and no ready pod
    of an enforcer.
  fix: Run an enforcer such as kube-network-policies on every node, or use a network that has one,
    such as Calico or Cilium. If one is installed, find out why its pods are not ready.
  commands: [kubectl get daemonsets -A]
