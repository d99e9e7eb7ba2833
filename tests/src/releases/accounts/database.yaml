{{- $isPostgres := eq .Chart.Name "postgresql" }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
data:
  {{ ternary "postgres-password" "mariadb-root-password" $isPostgres }}: {{ .Values.adminPassword | b64enc }}
  password: {{ .Values.auth.password | default (randAlphaNum 12) | b64enc }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
spec: {clusterIP: None, selector: {app: {{ .Release.Name }}}, ports: [{port: {{ ternary 5432 3306 $isPostgres }} }]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  volumeClaimTemplates:
  - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      imagePullSecrets: [{name: registry}]
      volumes: [{name: passwords, secret: {secretName: {{ .Release.Name }}}}]
      containers:
      - name: server
        image: registry.example/{{ .Chart.Name }}:1
        volumeMounts: [{name: passwords, mountPath: /passwords/}]
        env:
        - {name: DATABASE, value: {{ .Values.auth.database }}}
        {{- if $isPostgres }}
        - {name: POSTGRES_USER, value: {{ .Values.auth.username }}}
        - {name: POSTGRES_PASSWORD_FILE, value: /passwords/password}
        - {name: POSTGRES_POSTGRES_PASSWORD_FILE, value: /passwords/postgres-password}
        {{- else }}
        - {name: MARIADB_USER, value: {{ .Values.auth.username }}}
        - {name: MARIADB_ROOT_PASSWORD, valueFrom: {secretKeyRef: {name: {{ .Release.Name }}, key: mariadb-root-password}}}
        {{- end }}
