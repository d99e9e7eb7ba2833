apiVersion: v1
kind: ConfigMap
metadata:
  name: main
  labels: {{ toJson .Values.commonLabels }}
data:
  revision: "{{ .Release.Revision }}"
  {{- with .Values.extra }}
  {{ . }}: here
  {{- end }}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: {{ .Values.password }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec: {containers: [{name: shop, image: "shop:1"}]}
{{- with .Values.extra }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ . }}}
{{- end }}
{{- if .Values.migrate }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate-{{ .Release.Revision }}
  annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-succeeded}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: migrate, image: "migrate:1"}]}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: passing
  annotations: {helm.sh/hook: "post-install,post-upgrade,pre-delete", helm.sh/hook-delete-policy: hook-succeeded}
{{- end }}
