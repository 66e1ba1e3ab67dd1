apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-server
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: {{ .Release.Name }}-server}
  ports:
    - {name: gossip, port: 8301}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-server
spec:
  serviceName: {{ .Release.Name }}-server
  selector:
    matchLabels: {app: {{ .Release.Name }}-server}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}-server}
    spec:
      containers:
        - name: consul
          image: {{ .Values.image | quote }}
          args:
            - agent
            - -server
            - -bootstrap-expect=1
            - -bind=$(POD_IP)
            - -data-dir=/data
            - -hcl=disable_update_check=true
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          readinessProbe:
            tcpSocket: {port: 8301}
            periodSeconds: 2
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
