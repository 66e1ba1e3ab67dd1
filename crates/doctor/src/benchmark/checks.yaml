# The scored checks of sections 1 to 4, in order. check.rs explains the fields.
- number: '1.1.1'
  of: kube-apiserver
  title: only its owner can open the API server's manifest
  test: {mode: [manifest, '600']}
- number: '1.1.2'
  of: kube-apiserver
  title: root owns the API server's manifest
  test: {owner: [manifest, 'root:root']}
- number: '1.1.3'
  of: kube-controller-manager
  title: only its owner can open the controller manager's manifest
  test: {mode: [manifest, '600']}
- number: '1.1.4'
  of: kube-controller-manager
  title: root owns the controller manager's manifest
  test: {owner: [manifest, 'root:root']}
- number: '1.1.5'
  of: kube-scheduler
  title: only its owner can open the scheduler's manifest
  test: {mode: [manifest, '600']}
- number: '1.1.6'
  of: kube-scheduler
  title: root owns the scheduler's manifest
  test: {owner: [manifest, 'root:root']}
- number: '1.1.7'
  of: etcd
  title: only its owner can open etcd's manifest
  test: {mode: [manifest, '600']}
- number: '1.1.8'
  of: etcd
  title: root owns etcd's manifest
  test: {owner: [manifest, 'root:root']}
- number: '1.1.11'
  of: etcd
  title: only its owner can open etcd's data folder
  test: {mode: [data, '700']}
- number: '1.1.12'
  of: etcd
  title: the user etcd owns etcd's data folder
  test: {owner: [data, 'etcd:etcd']}
- number: '1.1.13'
  of: kube-apiserver
  title: only their owner can open the administrators' kubeconfigs
  test: {mode: [administrator, '600']}
- number: '1.1.14'
  of: kube-apiserver
  title: root owns the administrators' kubeconfigs
  test: {owner: [administrator, 'root:root']}
- number: '1.1.15'
  of: kube-scheduler
  title: only its owner can open the scheduler's kubeconfig
  test: {mode: [kubeconfig, '600']}
- number: '1.1.16'
  of: kube-scheduler
  title: root owns the scheduler's kubeconfig
  test: {owner: [kubeconfig, 'root:root']}
- number: '1.1.17'
  of: kube-controller-manager
  title: only its owner can open the controller manager's kubeconfig
  test: {mode: [kubeconfig, '600']}
- number: '1.1.18'
  of: kube-controller-manager
  title: root owns the controller manager's kubeconfig
  test: {owner: [kubeconfig, 'root:root']}
- number: '1.1.19'
  of: kube-apiserver
  title: root owns the cluster's keys and certificates
  test: {owner: [certificates, 'root:root']}
- number: '1.2.2'
  of: kube-apiserver
  title: no one logs in with a token from a fixed list
  test:
    settings:
    - {flag: token-auth-file, want: unset}
  caution: First give its users other credentials.
- number: '1.2.4'
  of: kube-apiserver
  title: the API server shows kubelets a certificate
  test:
    settings:
    - {flag: kubelet-client-certificate, want: set}
    - {flag: kubelet-client-key, want: set}
- number: '1.2.5'
  of: kube-apiserver
  title: the API server verifies the kubelets' certificates
  test:
    settings:
    - {flag: kubelet-certificate-authority, want: set}
  caution: First have that CA sign each kubelet's serving certificate (`serverTLSBootstrap`), or logs and exec stop working.
- number: '1.2.6'
  of: kube-apiserver
  title: the API server does not allow every request
  test:
    settings:
    - {flag: authorization-mode, key: authorizers.type, want: {lacks: AlwaysAllow}, default: 'AlwaysAllow'}
- number: '1.2.7'
  of: kube-apiserver
  title: a kubelet may read only what its own pods need
  test:
    settings:
    - {flag: authorization-mode, key: authorizers.type, want: {has: Node}, default: 'AlwaysAllow'}
- number: '1.2.8'
  of: kube-apiserver
  title: roles decide who may do what
  test:
    settings:
    - {flag: authorization-mode, key: authorizers.type, want: {has: RBAC}, default: 'AlwaysAllow'}
- number: '1.2.10'
  of: kube-apiserver
  title: the plugin that admits everything is off
  test:
    settings:
    - {flag: enable-admission-plugins, want: {lacks: AlwaysAdmit}}
- number: '1.2.12'
  of: kube-apiserver
  title: admission gives each pod a service account
  test:
    settings:
    - {flag: disable-admission-plugins, want: {lacks: ServiceAccount}}
- number: '1.2.13'
  of: kube-apiserver
  title: nothing is created in a namespace that is missing or ending
  test:
    settings:
    - {flag: disable-admission-plugins, want: {lacks: NamespaceLifecycle}}
- number: '1.2.14'
  of: kube-apiserver
  title: a kubelet may change only its own node and pods
  test:
    settings:
    - {flag: enable-admission-plugins, want: {has: NodeRestriction}}
- number: '1.2.15'
  of: kube-apiserver
  title: the API server serves no profiles
  test:
    settings:
    - {flag: profiling, want: {is: false}, default: 'true'}
- number: '1.2.16'
  of: kube-apiserver
  title: the API server writes an audit log
  test:
    settings:
    - {flag: audit-log-path, want: set}
  caution: It logs nothing without `--audit-policy-file`.
- number: '1.2.17'
  of: kube-apiserver
  title: old audit logs are kept for 30 days or more
  test:
    settings:
    - {flag: audit-log-maxage, want: {at-least: 30}}
- number: '1.2.18'
  of: kube-apiserver
  title: 10 or more old audit logs are kept
  test:
    settings:
    - {flag: audit-log-maxbackup, want: {at-least: 10}}
- number: '1.2.19'
  of: kube-apiserver
  title: an audit log grows to 100 MB or more before it is rotated
  test:
    settings:
    - {flag: audit-log-maxsize, want: {at-least: 100}}
- number: '1.2.21'
  of: kube-apiserver
  title: a deleted service-account token stops working
  test:
    settings:
    - {flag: service-account-lookup, want: {is: true}, default: 'true'}
- number: '1.2.22'
  of: kube-apiserver
  title: service-account tokens are verified with a key of their own
  test:
    settings:
    - {flag: service-account-key-file, want: set}
- number: '1.2.23'
  of: kube-apiserver
  title: the API server shows etcd a certificate
  test:
    settings:
    - {flag: etcd-certfile, want: set}
    - {flag: etcd-keyfile, want: set}
- number: '1.2.24'
  of: kube-apiserver
  title: the API server is given its serving certificate
  test:
    settings:
    - {flag: tls-cert-file, want: set}
    - {flag: tls-private-key-file, want: set}
- number: '1.2.25'
  of: kube-apiserver
  title: the API server verifies its clients' certificates
  test:
    settings:
    - {flag: client-ca-file, want: set}
- number: '1.2.26'
  of: kube-apiserver
  title: the API server verifies etcd's certificate
  test:
    settings:
    - {flag: etcd-cafile, want: set}
- number: '1.2.30'
  of: kube-apiserver
  title: a pod's token is not made to last a year
  test:
    settings:
    - {flag: service-account-extend-token-expiration, want: {is: false}, default: 'true'}
  caution: A client that never rereads its token then fails after an hour.
- number: '1.3.2'
  of: kube-controller-manager
  title: the controller manager serves no profiles
  test:
    settings:
    - {flag: profiling, want: {is: false}, default: 'true'}
- number: '1.3.3'
  of: kube-controller-manager
  title: each controller has a service account of its own
  test:
    settings:
    - {flag: use-service-account-credentials, want: {is: true}, default: 'false'}
- number: '1.3.4'
  of: kube-controller-manager
  title: the controller manager has a key to sign tokens with
  test:
    settings:
    - {flag: service-account-private-key-file, want: set}
- number: '1.3.5'
  of: kube-controller-manager
  title: pods are given the CA that verifies the API server
  test:
    settings:
    - {flag: root-ca-file, want: set}
- number: '1.3.6'
  of: kube-controller-manager
  title: kubelets' serving certificates can be renewed
  test:
    settings:
    - {flag: feature-gates, want: {gate: RotateKubeletServerCertificate}}
- number: '1.3.7'
  of: kube-controller-manager
  title: the controller manager listens on loopback alone
  test:
    settings:
    - {flag: bind-address, want: loopback, default: '0.0.0.0'}
- number: '1.4.1'
  of: kube-scheduler
  title: the scheduler serves no profiles
  test:
    settings:
    - {flag: profiling, want: {is: false}, default: 'true'}
- number: '1.4.2'
  of: kube-scheduler
  title: the scheduler listens on loopback alone
  test:
    settings:
    - {flag: bind-address, want: loopback, default: '0.0.0.0'}
- number: '2.1'
  of: etcd
  title: etcd speaks TLS to its clients
  test:
    settings:
    - {flag: cert-file, key: client-transport-security.cert-file, want: set}
    - {flag: key-file, key: client-transport-security.key-file, want: set}
- number: '2.2'
  of: etcd
  title: etcd demands a certificate of its clients
  test:
    settings:
    - {flag: client-cert-auth, key: client-transport-security.client-cert-auth, want: {is: true}, default: 'false'}
- number: '2.3'
  of: etcd
  title: etcd shows its clients no self-signed certificate
  test:
    settings:
    - {flag: auto-tls, key: client-transport-security.auto-tls, want: {is: false}, default: 'false'}
- number: '2.4'
  of: etcd
  title: etcd speaks TLS to its peers
  test:
    settings:
    - {flag: peer-cert-file, key: peer-transport-security.cert-file, want: set}
    - {flag: peer-key-file, key: peer-transport-security.key-file, want: set}
- number: '2.5'
  of: etcd
  title: etcd demands a certificate of its peers
  test:
    settings:
    - {flag: peer-client-cert-auth, key: peer-transport-security.client-cert-auth, want: {is: true}, default: 'false'}
- number: '2.6'
  of: etcd
  title: etcd shows its peers no self-signed certificate
  test:
    settings:
    - {flag: peer-auto-tls, key: peer-transport-security.auto-tls, want: {is: false}, default: 'false'}
- number: '4.1.1'
  of: kubelet
  title: only their owner can open the kubelet's unit and drop-ins
  test: {mode: [unit, '600']}
- number: '4.1.2'
  of: kubelet
  title: root owns the kubelet's unit and drop-ins
  test: {owner: [unit, 'root:root']}
- number: '4.1.5'
  of: kubelet
  title: only its owner can open the kubelet's kubeconfig
  test: {mode: [kubeconfig, '600']}
- number: '4.1.6'
  of: kubelet
  title: root owns the kubelet's kubeconfig
  test: {owner: [kubeconfig, 'root:root']}
- number: '4.1.9'
  of: kubelet
  title: only its owner can open the kubelet's configuration
  test: {mode: [config, '600']}
- number: '4.1.10'
  of: kubelet
  title: root owns the kubelet's configuration
  test: {owner: [config, 'root:root']}
- number: '4.2.1'
  of: kubelet
  title: the kubelet refuses anonymous requests
  test:
    settings:
    - {flag: anonymous-auth, key: authentication.anonymous.enabled, want: {is: false}, default: 'false', bare-default: 'true'}
- number: '4.2.2'
  of: kubelet
  title: the kubelet does not allow every request
  test:
    settings:
    - {flag: authorization-mode, key: authorization.mode, want: {not: AlwaysAllow}, default: 'Webhook', bare-default: 'AlwaysAllow'}
  caution: The other mode is Webhook.
- number: '4.2.3'
  of: kubelet
  title: the kubelet verifies its clients' certificates
  test:
    settings:
    - {flag: client-ca-file, key: authentication.x509.clientCAFile, want: set}
- number: '4.2.6'
  of: kubelet
  title: the kubelet sets up its own iptables chains
  test:
    settings:
    - {flag: make-iptables-util-chains, key: makeIPTablesUtilChains, want: {is: true}, default: 'true'}
- number: '4.2.10'
  of: kubelet
  title: the kubelet renews its client certificate
  test:
    settings:
    - {flag: rotate-certificates, key: rotateCertificates, want: {is: true}, default: 'false'}
- number: '4.3.1'
  of: kube-proxy
  title: kube-proxy serves its metrics on loopback alone
  test:
    settings:
    - {flag: metrics-bind-address, key: metricsBindAddress, want: loopback, default: '127.0.0.1:10249'}
