{{- define "metadata" -}}
name: {{ printf "%s-%s" .root.Release.Name .name | trunc 63 | trimSuffix "-" }}
labels:
  app: {{ .name }}
  chart: {{ printf "%s-%s" .root.Chart.Name .root.Chart.Version | quote }}
{{- end }}

{{- range $name, $own := .Values.services }}
{{- $service := mergeOverwrite (deepCopy $.Values.defaults) $own }}
{{- $metadata := include "metadata" (dict "root" $ "name" $name) }}
{{- $settings := tpl (toYaml $service.settings) $ }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- $metadata | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- $metadata | nindent 2 }}
data: {{- $settings | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata: {{- $metadata | nindent 2 }}
spec:
  clusterIP: None
  selector: {app: {{ $name }}}
  ports:
  - port: {{ $service.port }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- $metadata | nindent 2 }}
spec:
  replicas: {{ $service.replicas | default 1 }}
  selector:
    matchLabels: {app: {{ $name }}}
  template:
    metadata:
      labels: {app: {{ $name }}}
      annotations:
        checksum: {{ sha256sum $settings | quote }}
    spec:
      containers:
      - name: main
        image: {{ required "an image is needed" $service.image }}:{{ $service.tag }}
        ports:
        - containerPort: {{ $service.port }}
        envFrom:
        - configMapRef: {name: {{ $.Release.Name }}-{{ $name }}}
        {{- with $service.resources }}
        resources: {{- toYaml . | nindent 10 }}
        {{- end }}
{{- end }}
