{{/* The chart's name, in the form that the name of an object needs. */}}
{{- define "<CHARTNAME>.name" -}}
{{ regexReplaceAll "[^a-z0-9]+" (lower .Chart.Name) "-" | trunc 63 | trimAll "-" }}
{{- end }}

{{/* The name of every object. A Service's may have 63 characters, and no dots. */}}
{{- define "<CHARTNAME>.fullname" -}}
{{- $chart := include "<CHARTNAME>.name" . }}
{{- $both := ternary .Release.Name (printf "%s-%s" .Release.Name $chart) (contains $chart .Release.Name) }}
{{- .Values.fullnameOverride | default $both | replace "." "-" | trunc 63 | trimAll "-" }}
{{- end }}

{{/* What selects the pods. A Deployment's selector cannot change, so no version belongs here. */}}
{{- define "<CHARTNAME>.selectorLabels" -}}
app.kubernetes.io/name: {{ include "<CHARTNAME>.name" . | quote }}
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "<CHARTNAME>.labels" -}}
{{ include "<CHARTNAME>.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* What every object has below `metadata:`. */}}
{{- define "<CHARTNAME>.metadata" -}}
name: {{ include "<CHARTNAME>.fullname" . | quote }}
labels:
  {{- include "<CHARTNAME>.labels" . | nindent 2 }}
{{- end }}
