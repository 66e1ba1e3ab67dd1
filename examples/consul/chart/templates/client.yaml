apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-client
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}-client}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}-client}
    spec:
      # The agent has its node's name and address, and serves the node on 127.0.0.1:8500.
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      containers:
        - name: consul
          image: {{ .Values.image | quote }}
          args:
            - agent
            - -bind=$(HOST_IP)
            - -retry-join={{ .Release.Name }}-server.{{ .Release.Namespace }}.svc.cluster.local
            - -retry-interval=2s
            - -data-dir=/data
            - -hcl=disable_update_check=true
          env:
            - name: HOST_IP
              valueFrom: {fieldRef: {fieldPath: status.hostIP}}
          # This answers only once the agent has found a server.
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: 8500, path: /v1/status/leader}
            periodSeconds: 2
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - {name: data, emptyDir: {}}
