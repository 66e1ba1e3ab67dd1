# Who did what, and when. No object's body is logged but RBAC's: even a pod can hold a password.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  # Every use of a credential, whoever asks.
  - level: Metadata
    resources:
      - resources: [secrets, serviceaccounts/token, pods/exec, pods/attach, pods/portforward]
  - level: None
    nonResourceURLs: [/healthz*, /livez*, /readyz*, /version, /metrics]
  # What Kubernetes does every few seconds would crowd out the rest.
  - level: None
    users: [system:apiserver, system:kube-controller-manager, system:kube-scheduler]
    verbs: [get, list, watch]
  - level: None
    userGroups: [system:nodes]
    verbs: [get, list, watch]
  - level: None
    verbs: [get, update, patch]
    resources:
      - {group: coordination.k8s.io, resources: [leases]}
  - level: None
    verbs: [create, update, patch]
    resources:
      - resources: [events, nodes/status, pods/status]
      - {group: events.k8s.io}
  - level: Request
    verbs: [create, update, patch]
    resources:
      - {group: rbac.authorization.k8s.io}
  - level: Metadata
