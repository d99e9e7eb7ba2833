apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "<CHARTNAME>.fullname" . | trunc 58 | printf "%s-test" | quote }}
  annotations:
    helm.sh/hook: test
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: request
          image: busybox:1.37
          command: [wget, --spider]
          args: ["http://{{ include "<CHARTNAME>.fullname" . }}:{{ int .Values.service.port }}{{ .Values.healthPath }}"]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
