apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  containers:
  - name: a
    env:
    - {name: A, value: patched}
    ports:
    - {containerPort: 80, name: web}
    volumeMounts:
    - {name: a, $patch: delete}
  volumes:
  - {name: a, $patch: replace}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, $patch: replace}
