{{- with .Values.externalDatabase }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $.Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ $.Release.Name }}}}
  template:
    metadata: {labels: {app: {{ $.Release.Name }}}}
    spec:
      containers:
      - name: app
        image: registry.example/{{ $.Chart.Name }}:1
        env:
        - {name: URL, value: "db://{{ .user }}@{{ .host }}:{{ .port }}/{{ .database }}"}
        - {name: PASSWORD, valueFrom: {secretKeyRef: {name: {{ .existingSecret | default "private" }}, key: db-password}}}
{{- end }}
