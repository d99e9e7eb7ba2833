apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: own}
spec:
  path: /a/b
  sidecar: web:1
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: web}
subjects: [{kind: ServiceAccount, name: other}, {kind: User, name: default}]
