{{- $name := "metrics-server" }}
{{- $namespace := .Release.Namespace }}
{{- /* The API server verifies it by a CA of its own, which is made once and whose key is not kept. */}}
{{- $tls := (lookup "v1" "Secret" $namespace $name).data }}
{{- if not $tls }}
{{- $ca := genCA "metrics-server-ca" 3650 }}
{{- $own := genSignedCert $name nil (list (printf "%s.%s.svc" $name $namespace)) 3650 $ca }}
{{- $tls = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $own.Cert) "tls.key" (b64enc $own.Key) }}
{{- end }}
{{- $account := list (dict "kind" "ServiceAccount" "name" $name "namespace" $namespace) | toJson }}
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }}}
type: kubernetes.io/tls
data: {{ toJson $tls }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $name }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "hullwright:metrics-server"}
rules:
  - {apiGroups: [""], resources: [nodes/metrics], verbs: [get]}
  - {apiGroups: [""], resources: [nodes, pods], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "hullwright:metrics-reader"
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - {apiGroups: [metrics.k8s.io], resources: [nodes, pods], verbs: [get, list, watch]}
{{- range $binding, $role := dict "metrics-server" "hullwright:metrics-server" "metrics-delegator" "system:auth-delegator" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "hullwright:{{ $binding }}"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "{{ $role }}"}
subjects: {{ $account }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "hullwright:metrics-server"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects: {{ $account }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}}
spec:
  selector: {k8s-app: {{ $name }}}
  ports: [{name: https, port: 443, targetPort: https}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}}
spec:
  selector: {matchLabels: {k8s-app: {{ $name }}}}
  template:
    metadata: {labels: {k8s-app: {{ $name }}}}
    spec:
      serviceAccountName: {{ $name }}
      priorityClassName: system-cluster-critical
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: {{ $name }}
          image: {{ toJson .Values.image }}
          args:
            - --secure-port=10250
            - --tls-cert-file=/tls/tls.crt
            - --tls-private-key-file=/tls/tls.key
            - --kubelet-preferred-address-types=InternalIP
            - --kubelet-use-node-status-port
            - --metric-resolution=15s
          ports: [{name: https, containerPort: 10250}]
          readinessProbe: {httpGet: {scheme: HTTPS, port: https, path: /readyz}, periodSeconds: 3}
          livenessProbe: {httpGet: {scheme: HTTPS, port: https, path: /livez}, initialDelaySeconds: 60}
          resources: {requests: {cpu: 50m, memory: 100Mi}}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts: [{name: tls, mountPath: /tls, readOnly: true}]
      volumes: [{name: tls, secret: {secretName: {{ $name }}}}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: {{ $name }}, namespace: {{ $namespace }}}
  caBundle: {{ index $tls "ca.crt" }}
