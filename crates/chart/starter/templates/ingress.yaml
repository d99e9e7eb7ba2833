{{- $ingress := .Values.ingress }}
{{- if $ingress.enabled -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "<CHARTNAME>.metadata" . | nindent 2 }}
  {{- with $ingress.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - secretName: {{ quote . }}
      hosts: [{{ quote $ingress.host }}]
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "<CHARTNAME>.fullname" . | quote }}
                port:
                  name: http
{{- end }}
