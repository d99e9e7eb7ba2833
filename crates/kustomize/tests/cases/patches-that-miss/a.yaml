apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  containers:
  - name: a
    env: [{name: A, value: first}, {name: B}, {name: A, value: last}]
    ports: [{containerPort: 80, protocol: TCP}]
    volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /b}]
  volumes: [{name: a, emptyDir: {}}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}
